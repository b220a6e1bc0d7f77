import hashlib
import html
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from sutler.agents.runtime.journal import journal_path
from sutler.dashboard import live, roster
from sutler.dashboard.live import serving
from sutler.dashboard.web import Pages
from sutler.protocols.errors import Failure
from tests.coalitions import write
from tests.dashboard.scenes import COOKIE, SECRET, Scene, fetch, format_1, task, words

PAGES = ["/", "/tasks", "/dialogues", "/members/crew", "/members/yard", "/members/olga"]
PAGES += ["/members/yard/ledger", "/members/crew/facts"]


def test_only_local_host_names_are_answered(url):
    for host in ["localhost", "LOCALHOST:80", "127.0.0.1:9", "[::1]", "[::1]:8642"]:
        assert fetch(url, Host=host).status == 200
    for host in ["example.org", "localhost.example.org", "127.0.0.1.example.org:80", "a@localhost", ""]:
        for path in ["/", "/live.js"]:
            response = fetch(url, path, Host=host)
            assert response.status == 403
            assert "flood" not in response.text


def test_nothing_is_shown_without_the_secret(url):
    for path in [*PAGES, "/live.js", "/?token=", "/?token=%C3%A9", f"/?token={SECRET}x"]:
        for cookie in ["", f"{COOKIE}=", f"{COOKIE}=é"]:
            response = fetch(url, path, Cookie=cookie)
            assert (response.status, response.headers["Set-Cookie"]) == (403, None)
            assert "flood" not in response.text


def test_the_printed_address_lets_a_browser_in_and_each_dashboard_keeps_its_own_cookie(scene, page):
    with (
        serving(scene.folder, scene.state, 0) as first,
        serving(scene.folder, scene.folder / "other", 0) as second,
    ):
        pages = [url.partition("?")[0] + "tasks" for url in (first, second)]
        assert [page.goto(url).status for url in (*pages, first, second, *pages)] == [403] * 2 + [200] * 4
        assert page.evaluate("document.cookie") == f"{COOKIE}={SECRET}"  # the fixture's own, and no other
        assert urlsplit(first).query.removeprefix("token=") not in fetch(first, "/tasks").text


def test_the_address_stays_even_if_the_usual_port_was_taken(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as other:
        monkeypatch.setattr(live, "USUAL_PORT", other.getsockname()[1])
        with serving(tmp_path, tmp_path) as first, serving(tmp_path, tmp_path) as meanwhile:
            assert meanwhile != first
    with serving(tmp_path, tmp_path) as again:
        assert again == first
    (tmp_path / "dashboard" / "secret").write_text("")
    with pytest.raises(Failure, match="no usable secret"), serving(tmp_path, tmp_path):
        pass


def test_nothing_is_written(scene, url):
    def digest():
        files = [*scene.state.glob("journals/*/*.sqlite"), *scene.state.glob("journals/*/*-wal")]
        return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}

    before = digest()
    assert {fetch(url, path).status for path in PAGES} == {200}
    assert fetch(url, method="POST").status == 501
    assert digest() == before


def test_wrong_addresses_get_a_page(url):
    missing = [
        "/members/nobody",
        "/../coalition.toml",
        "/members/crew/ledger",
        "/task?seeker=crew&task=no",
        "/task",
    ]
    assert "Pages are numbered from 1" in fetch(url, "/tasks?page=0").text
    assert (
        "Nothing matches" in fetch(url, "/members/yard?booking=%27x&day=%00&seeker=%22&page=999999999").text
    )
    for path, status in [*((path, 404) for path in missing), ("/tasks?page=0", 400)]:
        response = fetch(url, path)
        assert response.status == status
        assert "No such page" in response.text
    assert "No dialogue matches" in fetch(url, "/dialogues?task=%27%22%ff%00&outcome=%3Cb%3E").text


def test_an_unchanged_page_is_not_sent_again(scene, url):
    known = {"If-None-Match": fetch(url).headers["ETag"]}
    assert fetch(url, **known).status == 304
    scene.work("crew", task("more", "sandbags"))
    assert fetch(url, **known).status == 200


def test_what_was_remembered_gives_way_to_a_change(scene, url, monkeypatch):
    monkeypatch.setattr(roster, "SETTLING_SECONDS", -1)
    assert "crew 3 of 5 resourced" in words(fetch(url).text)
    assert "ferry" in fetch(url, "/tasks?outcome=granted").text
    assert "ferry" not in fetch(url, "/tasks?outcome=released").text
    scene.seeker("crew").scheduler.release("ferry")
    scene.wait(1)
    assert "crew 2 of 4 resourced" in words(fetch(url).text)
    assert "ferry" in fetch(url, "/tasks?outcome=released").text


def test_it_starts_before_any_journal_and_follows_the_coalition(tmp_path):
    write(tmp_path)
    shutil.rmtree(tmp_path / "members")
    with serving(tmp_path, tmp_path / "state", 0) as url:
        for path in PAGES:
            assert "No member has a journal on this machine yet" in fetch(url, path).text
        assert not (tmp_path / "state" / "journals").exists()
        with Scene(tmp_path, "crew", "yard"):
            assert "No journal on this machine: rival, store, olga, piet." in words(fetch(url).text)
            assert "crew seeker · red online" in words(fetch(url).text)
        assert "crew seeker · red stopped" in words(fetch(url).text)

        write(tmp_path, {"coalition.toml": ("crew = ", "gang = ")})
        assert "gang seeker · red not here" in words(fetch(url).text)
        assert "crew seeker · former member" in words(fetch(url).text)
        write(tmp_path, {"coalition.toml": "name = "})
        assert "coalition.toml was not adopted" in fetch(url).text
        assert fetch(url, "/members/gang").status == 200


def test_bad_journals_are_named_and_the_rest_is_shown(tmp_path):
    with Scene(tmp_path) as scene:
        scene.play().cores["piet"].report_problem("piet.toml, line 3: no such key")
        scene.commit()
    journal_path(scene.state, "store").write_bytes(b"not a database" * 100)
    for name, damage in [("rival", "UPDATE results SET body = '{'"), ("olga", "PRAGMA user_version = 99")]:
        with closing(sqlite3.connect(journal_path(scene.state, name))) as connection:
            connection.executescript(damage)
    with serving(tmp_path, scene.state, 0) as url:
        assert {fetch(url, path).status for path in [*PAGES, "/members/rival", "/members/store"]} == {200}
        overview = words(fetch(url).text)
    for name in ["store", "rival", "olga"]:
        assert f"The journal of {name} can't be read" in overview
    assert "upgrade Sutler" in overview
    assert "piet.toml, line 3: no such key" in overview
    assert "crew 3 of 5 resourced" in overview
    assert "Do you approve?" in overview  # from the provider's journal, since the coordinator's is unreadable


def test_the_port_is_held_only_for_the_block(tmp_path):
    with serving(tmp_path, tmp_path, 0) as url:
        address = urlsplit(url)
        assert address.hostname == "127.0.0.1"
        with pytest.raises(Failure, match="already in use"), serving(tmp_path, tmp_path, address.port):
            pass
        idle = socket.create_connection((address.hostname, address.port))
        assert "holds no coalition.toml" in fetch(url).text
    with idle, serving(tmp_path, tmp_path, address.port) as again:
        assert again == url


def test_serving_loads_nothing_heavy_until_asked(tmp_path):
    script = """
import pathlib, sys
from sutler.dashboard.live import serving
with serving(pathlib.Path(), pathlib.Path(), 0):
    assert not {"jinja2", "sqlite3", "http.server"} & set(sys.modules)
import sutler.dashboard.web
assert not {"numpy", "spade", "slixmpp"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)


def reachable(folder, state):
    """The text of every page that the overview leads to, by address."""
    pages, found, unseen = Pages(folder, state), {}, {"/"}
    while unseen:
        response = pages.respond(address := unseen.pop())
        assert response.status == 200, address
        found[address] = words(response.text)
        unseen |= (
            set(map(html.unescape, re.findall(r'<a [^>]*href="(/[^"#]*)', response.text))) - found.keys()
        )
    return found


def test_every_link_leads_to_a_page(operation):
    operation.work("crew", *(task(id, "pump") for id in ["..", "a/b?c#d&e", "50% + 1"]))
    assert sum(address.startswith("/task?") for address in reachable(operation.folder, operation.state)) == 10


def test_tasks_from_an_old_journal_have_stories_too(tmp_path):
    sample = format_1(tmp_path)
    stories = [text for address, text in reachable(sample, tmp_path).items() if address.startswith("/task?")]
    assert any("Booked 99 sandbags at yard." in story for story in stories)
    assert all(re.search(r"oldest first \d+ \w+ [\d:]+ Asked for", story) for story in stories)
