"""The pages in headless Chromium."""

import os
import re
from urllib.parse import urlencode

from playwright.sync_api import expect

from sutler.agents.runtime.journal import journal_path
from sutler.dashboard.report import write_report
from sutler.dashboard.views import PAGE
from sutler.protocols.control import Issue
from tests.coalitions import FLOOD, write
from tests.dashboard.scenes import CHANGES, MARKUP, Scene, dashboard, task
from tests.network import background, sutler

expect.set_options(timeout=30_000)

A4 = 703
"""Pixels between the margins. Letter is wider."""
CUT_OFF = """() => [...document.querySelectorAll("html, .scroll, .card, .tile, td")]
    .filter((part) => part.scrollWidth > part.clientWidth + 1).map((part) => part.innerText.slice(0, 60))"""
PLACES = """(element, words) => words.map((word) => {
    const node = element.lastChild, range = new Range(), start = node.data.indexOf(word);
    range.setStart(node, start);
    range.setEnd(node, start + word.length);
    return range.getBoundingClientRect().left;
})"""


def test_a_running_coalition_is_followed_without_reloading(tmp_path, page):
    sensors = "\n[sensors]\ninterruption-cost = { rectangles = [[0, 20, 1.0]] }"
    write(tmp_path, {"members/olga.toml": ('serves = "coalition"', f'serves = "coalition"{sensors}')})
    plan, log = tmp_path / "plan.csv", tmp_path / "log"
    with background("dashboard", tmp_path, "--port", 0, log=log) as dashboard:
        page.goto(re.search(r"http://\S+", dashboard.stdout.readline())[0])
        expect(page.locator("#notices")).to_contain_text("No member has a journal")
        page.evaluate("window.loadedOnce = true")
        with background("up", tmp_path, "--processes", 1, log=log):
            expect(page.locator("#members .online")).to_have_count(6)
            lock = journal_path(tmp_path / "state", "yard").with_suffix(".lock")
            os.utime(lock, (0, 0))
            plan.write_text("id,resource,purpose,place\nt1,pump,rescue,dike\nt2,pump,survey,dike\n")
            sutler("request", tmp_path, "crew", plan)
            expect(page.locator("#plans")).to_contain_text("1 of 2 resourced")
            expect(page.locator("#short")).to_contain_text("t2")
            expect(page.locator("#stock")).to_contain_text("2 of 3")

            plan.write_text("id,resource,purpose,place,day\nt3,boat,rescue,town,2031-05-17\n")
            with background("request", tmp_path, "crew", plan, log=log):
                expect(page.locator("#questions")).to_contain_text("Do you approve?")
            assert page.evaluate("window.loadedOnce")
            page.reload()
            expect(page.locator("#members .online")).to_have_count(6)  # so yard's heart has beaten since
            page.locator("#questions").get_by_role("link", name="olga").click()
            expect(page.get_by_role("img", name="Estimated distribution")).to_be_visible()
            expect(page.get_by_role("group", name="Decisions")).to_contain_text("100.0")
        expect(page.locator("h1")).to_contain_text("stopped")
    expect(page.get_by_role("alert")).to_contain_text("Not connected")
    assert dashboard.returncode == 0
    assert "Traceback" not in log.read_text()


def test_a_reader_with_only_a_keyboard_is_not_disturbed_by_changes(scene, url, page):
    page.goto(f"{url}dialogues")
    for key in ["Tab", "Enter", "Tab", "c", "Tab", "y", "Tab", "Tab", "Tab"]:  # skip the menu; crew and yard
        page.keyboard.press(key)
    page.wait_for_url("**/dialogues?seeker=crew&provider=yard")
    expect(page.locator(".dialogue")).to_have_count(6)
    for key in ["Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    opened = page.locator("details[open]")
    expect(opened.locator(".sequence")).to_contain_text("The farm has no power.")
    expect(opened.locator(".reason")).to_contain_text(
        "highest expected utility: 60.0, against 59.0 for store"
    )
    before = opened.inner_text()

    scene.work("crew", *(task(f"more-{number}", "boat", place="farm") for number in range(PAGE)))
    scene.work("crew", task("last", "pump"))
    expect(page.locator(".dialogue").first).to_contain_text("task last")
    assert opened.inner_text() == before
    expect(opened.locator("summary")).to_be_focused()
    expect(page.locator("[name=provider]")).to_have_value("yard")

    page.locator("[name=task]").press_sequentially("swap")
    expect(page.locator(".dialogue")).to_have_count(1)
    expect(page.locator("[name=task]")).to_be_focused()
    expect(page.get_by_text("I can offer 1 sandbags instead.")).to_be_visible()


def test_an_opened_dialogue_keeps_its_place_and_shows_how_it_ended(scene, url, page):
    page.set_viewport_size({"width": 1280, "height": 1200})
    page.goto(f"{url}dialogues?provider=yard")
    page.locator("summary").first.click()
    opened = page.locator("details[open]")
    top = opened.bounding_box()["y"]
    scene.work("crew", *(task(f"more-{number}", "sandbags") for number in range(20)))
    expect(page.locator(".dialogue").first).to_contain_text("task more-")
    assert abs(opened.bounding_box()["y"] - top) < 2
    scene.work("crew", *(task(f"flood-{number}", "sandbags") for number in range(60)))  # it is now the last
    expect(page.locator(".dialogue").first).to_contain_text("task flood-")
    assert abs(opened.bounding_box()["y"] - top) < 2

    page.goto(f"{url}dialogues?outcome=open")
    page.locator("summary").click()
    scene.answer("#1 yes")
    expect(opened).to_contain_text("Yes, 1 boat reserved for you.")
    page.locator("summary").click()
    expect(page.locator(".dialogue.gone")).to_have_count(1)
    expect(page.locator("summary")).to_be_focused()
    page.locator("[name=task]").focus()
    scene.work("crew", task("again", "boat", place="town", day="2031-06-01"))
    expect(page.locator(".dialogue")).to_have_text([re.compile("task again")])


def test_back_and_pause_keep_the_controls_and_the_list_in_step(scene, url, page):
    page.goto(f"{url}tasks")
    for key in ["Tab", "Enter", "Tab", "r"]:
        page.keyboard.press(key)
    expect(page.locator("#sum")).to_contain_text("2 tasks")
    page.emulate_media(media="print")
    expect(page.locator("[name=seeker]")).to_be_visible()  # or a part would pass for the whole list
    page.emulate_media(media="screen")
    page.go_back()
    expect(page.locator("#sum")).to_contain_text("8 tasks")
    expect(page.locator("[name=seeker]")).to_have_value("")
    page.go_forward()
    expect(page.locator("#sum")).to_contain_text("2 tasks")
    expect(page.locator("[name=seeker]")).to_have_value("rival")

    page.get_by_role("button", name="Pause").click()
    page.get_by_role("link", name="plenty").click()
    expect(page.locator("h1")).to_contain_text("Task plenty")
    expect(page.get_by_role("alert")).to_contain_text("Paused")
    page.get_by_role("button", name="Resume").click()
    scene.do("store", Issue(1, 7))
    expect(page.locator("#story")).to_contain_text("store handed over 7 sandbags.")
    expect(page.locator("#warning")).to_be_hidden()


def test_a_server_that_hangs_is_announced_wherever_the_reader_is(url, page):
    page.set_viewport_size({"width": 320, "height": 640})
    page.clock.install()
    page.goto(url)
    page.locator("#members").scroll_into_view_if_needed()
    held = []
    page.route(url, lambda route: held.append(route))
    while not held:
        page.wait_for_timeout(50)
    page.clock.fast_forward(6000)
    expect(page.get_by_role("alert")).to_contain_text("can't reach its server")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    assert page.title().startswith("Not connected")
    held[0].continue_()
    expect(page.locator("#pulse")).to_have_text("Live")


def test_text_stays_text_and_fits_a_narrow_screen_a_wide_one_and_paper(tmp_path, page):
    name, seeker = "مضخة", "a-seeker-with-a-name-that-is-far-too-long-for-any-column-at-all"
    changes = {
        "coalition.toml": FLOOD["coalition.toml"]
        .replace('"pump"', f'"{name}", "pump"')
        .replace("rival", seeker),
        f"members/{seeker}.toml": "",
        "members/store.toml": ("sandbags = 50", f'"{name}" = 795000'),
    }
    with Scene(tmp_path, changes=CHANGES | changes) as scene, dashboard(tmp_path, scene.state) as url:
        scene.work(seeker, task(MARKUP, name, quantity=10**9), task("x" * 200, "boat", place="town"))
        for private in (False, True):
            write_report(scene.coalition, scene.state, tmp_path / f"{private}.html", private)
        story = "task?" + urlencode({"seeker": seeker, "task": MARKUP})
        telling = [url + path for path in ["", "tasks", "dialogues", story, "members/store"]]
        telling += [path.as_uri() for path in tmp_path.glob("*.html")]
        for address in [*telling, f"{url}members/{seeker}", f"{url}members/olga"]:
            page.goto(address)
            page.evaluate("document.querySelectorAll('details').forEach((one) => one.open = true)")
            for media, width in [("print", A4), ("screen", 1280), ("screen", 970), ("screen", 320)]:
                page.emulate_media(media=media)
                page.set_viewport_size({"width": width, "height": 640})
                assert page.evaluate(CUT_OFF) == [], (address, width)
            assert page.locator("td.n:not([data-label], .loose, .quiet, :empty)").count() == 0, address
            assert page.locator("img").count() == 0
            assert (MARKUP in page.locator("main").inner_text()) == (address in telling)

        page.goto(url + story)
        page.set_viewport_size({"width": 1280, "height": 640})
        places = page.locator("#story .what", has_text="offered").evaluate(
            PLACES, ["1,000", name, ";", "795"]
        )
        assert places == sorted(places)
        page.goto(f"{url}tasks")
        page.locator("[name=resource]").select_option(index=1)
        expect(page.locator("#sum")).to_contain_text("1 task,")


def test_a_report_is_filtered_offline_and_prints_every_row(scene, page):
    scene.work("crew", *(task(f"Évac-{number}", "boat", "survey") for number in range(510)), seconds=5)
    path = scene.folder / "report.html"
    write_report(scene.coalition, scene.state, path)
    page.context.set_offline(True)
    page.goto(path.as_uri())
    rows = page.locator("#lacking tbody tr:visible")
    expect(rows).to_have_count(500)
    page.emulate_media(media="print")
    expect(rows).to_have_count(514)
    page.emulate_media(media="screen")
    page.locator("[name=words]").fill("evac-509")
    expect(rows).to_have_count(1)
    expect(page.get_by_role("status")).to_contain_text("Filtered by words: evac-509. 1 of")


def test_a_private_report_filters_its_dialogues_even_after_back(scene, page):
    path = scene.folder / "report.html"
    write_report(scene.coalition, scene.state, path, private=True)
    page.goto(path.as_uri())
    page.locator("#dialogues [name=outcome]").select_option("open")
    expect(page.locator(".dialogue:visible")).to_have_text([re.compile("task approval")])
    page.goto("data:text/html,")
    page.go_back()
    chosen = page.locator("#dialogues [name=outcome]").input_value()
    expect(page.locator(".dialogue:visible")).to_have_count(
        1 if chosen else page.locator(".dialogue").count()
    )
