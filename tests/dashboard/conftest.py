import shutil

import pytest

from sutler.dashboard.live import serving
from tests.dashboard.scenes import Scene, chromium


@pytest.fixture
def scene(tmp_path):
    with Scene(tmp_path) as scene:
        yield scene.play()


@pytest.fixture
def url(scene):
    with serving(scene.folder, scene.state, 0) as url:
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
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on(
            "request",
            lambda sent: sent.url.startswith(("http://127.0.0.1:", "file:", "data:")) or faults.append(sent),
        )
        yield page
    assert not faults
