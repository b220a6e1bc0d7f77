"""The pages in headless Chromium."""

import re

from playwright.sync_api import expect

from sutler.dashboard.report import write_report
from sutler.dashboard.views import PAGE
from tests.coalitions import write
from tests.dashboard.scenes import MARKUP, dashboard, task
from tests.network import background, sutler

expect.set_options(timeout=30_000)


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
            plan.write_text("id,resource,purpose,place\nt1,pump,rescue,dike\nt2,pump,survey,dike\n")
            sutler("request", tmp_path, "crew", plan)
            expect(page.locator("#plans")).to_contain_text("1 of 2 resourced")
            expect(page.locator("#short")).to_contain_text("t2")
            expect(page.locator("#stock")).to_contain_text("2 of 3")

            plan.write_text("id,resource,purpose,place,day\nt3,boat,rescue,town,2031-05-17\n")
            with background("request", tmp_path, "crew", plan, log=log):
                expect(page.locator("#questions")).to_contain_text("Do you approve?")
            assert page.evaluate("window.loadedOnce")
            page.locator("#questions").get_by_role("link", name="olga").click()
            expect(page.get_by_role("img", name="Estimated distribution")).to_be_visible()
            expect(page.get_by_role("group", name="Decisions")).to_contain_text("100.0")
        expect(page.locator("h1")).to_contain_text("stopped")
    expect(page.locator("#pulse")).to_have_text("Not connected")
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


def test_text_stays_text_and_fits_a_narrow_screen(scene, page):
    scene.work("crew", task("x" * 200, "boat", purpose="survey"))
    for name, private in [("public.html", False), ("private.html", True)]:
        write_report(scene.coalition, scene.state, scene.folder / name, private)
    page.set_viewport_size({"width": 320, "height": 640})
    with dashboard(scene.folder, scene.state) as url:
        telling = [
            url,
            f"{url}tasks",
            f"{url}dialogues",
            *(path.as_uri() for path in scene.folder.glob("*.html")),
        ]
        for address in [*telling, *(f"{url}members/{name}" for name in ["crew", "yard", "olga"])]:
            page.goto(address)
            page.evaluate("document.querySelectorAll('details').forEach((one) => one.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") <= 320, address
            assert page.locator("img").count() == 0
            assert (MARKUP in page.locator("main").inner_text()) == (address in telling)


def test_a_private_report_filters_its_dialogues_offline(scene, page):
    path = scene.folder / "report.html"
    write_report(scene.coalition, scene.state, path, private=True)
    page.context.set_offline(True)
    page.goto(path.as_uri())
    page.locator("[name=outcome]").select_option("open")
    expect(page.locator(".dialogue:visible")).to_contain_text(["task approval"])
    expect(page.locator(".dialogue:visible")).to_have_count(1)
    page.locator("[name=seeker]").select_option("rival")
    expect(page.get_by_text("No dialogue matches")).to_be_visible()
