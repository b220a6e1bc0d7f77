import shutil

import pytest

from tests.dashboard.scenes import COOKIE, SECRET, Scene, chromium, dashboard


@pytest.fixture
def scene(tmp_path):
    with Scene(tmp_path) as scene:
        yield scene.play()


@pytest.fixture
def operation(tmp_path):
    with Scene(tmp_path) as scene:
        yield scene.operate()


@pytest.fixture
def url(scene):
    with dashboard(scene.folder, scene.state) as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    """Playwright runs an event loop, which must be gone before another module's tests start theirs."""
    if not shutil.which("chromium"):
        pytest.skip("no chromium on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tab that fails the test if a script throws, or if anything is fetched from elsewhere."""
    faults = []
    with browser.new_context() as context:
        context.add_cookies([{"name": COOKIE, "value": SECRET, "url": "http://127.0.0.1"}])
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on(
            "request",
            lambda sent: sent.url.startswith(("http://127.0.0.1:", "file:", "data:")) or faults.append(sent),
        )
        yield page
    assert not faults
