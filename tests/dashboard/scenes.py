"""Journals on disk, written by the real cores, and ways to look at them."""

import hashlib
import html
import http.client
import re
import shutil
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from sutler.agents.runtime.journal import Journal, journal_path
from sutler.agents.seeker.strategy import Choice, Option, Strategy
from sutler.agents.simulation.network import InMemoryNetwork
from sutler.dashboard.live import serving
from sutler.protocols.tasks import Task
from sutler.server.access import Access
from tests.coalitions import FLOOD, load, write

MARKUP = '<img src=x onerror="document.title=`hacked`"></script>'
SECRET = "knowntoallthetests"
COOKIE = f"sutler-{hashlib.sha256(SECRET.encode()).hexdigest()[:8]}"
DAY = "2031-05-17"
CHANGES = {
    "members/crew.toml": """
        strategy = "tests.dashboard.scenes:InTurn"

        [disclosure]
        place = 4.25

        [substitutes]
        pump = { sandbags = 0.5 }
    """,
    "members/rival.toml": 'strategy = "tests.dashboard.scenes:InTurn"\ndisclosure = { purpose = "never" }',
    "members/yard.toml": FLOOD["members/yard.toml"]
    .replace("boat = 2", 'boat = { quantity = 2, per = "day" }')
    .replace('resource = "pump"', 'resource = ["pump", "boat"]'),
}


class InTurn(Strategy):
    """Asks providers in the coalition's order and volunteers nothing, so that every scene plays alike."""

    def choose(self, need):
        options = tuple(Option(name, (), 0.5, 1, 60 - rank) for rank, name in enumerate(need.providers))
        return Choice(options[0], options)

    def learn(self, encounter):
        pass


def task(id, resource, purpose="rescue", place="dike", quantity=1):
    return Task(id, resource, quantity, 137.5, {"purpose": purpose, "place": place, "day": DAY})


class Scene(InMemoryNetwork):
    """The members `names`, or all, running in memory and writing their journals to disk."""

    def __init__(self, folder, *names, changes=CHANGES, now=None):
        coalition, files = load(write(folder, changes), *names)
        super().__init__(coalition, {}, now)
        self.folder, self.state = folder, folder / "state"
        for name, file in files.items():
            self.start(name, file, Journal.open(journal_path(self.state, name)))
        self.commit()

    def work(self, seeker, *tasks, seconds=2):
        self.seeker(seeker).intake.submit(list(tasks))
        self.wait(seconds)

    def wait(self, seconds):
        self.run(seconds=seconds)
        self.commit()

    def commit(self):
        for core in self.cores.values():
            core.context.journal.commit()

    def play(self):
        """A dialogue with each kind of ending. The last waits for the owner of olga."""
        self.work("crew", task("pumping", "pump"), task("ferry", "boat"), task("returned", "pump"))
        self.work("crew", task("swap", "pump", place="farm"))
        self.work("crew", task(MARKUP, "boat", place="farm"))
        self.work("rival", task("secretive", "pump"), task("plenty", "sandbags", quantity=60))
        self.seeker("crew").scheduler.release("returned")
        self.work("crew", task("approval", "boat", place="town"))
        return self

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for core in self.cores.values():
            core.context.journal.close()


@contextmanager
def dashboard(folder, state):
    """Its address without the secret, as for a browser that has been there before."""
    (Access(state).make_folder("dashboard") / "secret").write_text(SECRET)
    with serving(folder, state, 0) as url:
        yield url.partition("?")[0]


def fetch(url, path="/", method="GET", **headers):
    """The response, with its body as `text`."""
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)) as connection:
        if secret := urlsplit(url).query:
            path += ("&" if "?" in path else "?") + secret
        connection.request(method, path, headers={"Cookie": f"{COOKIE}={SECRET}"} | headers)
        response = connection.getresponse()
        response.text = response.read().decode()
    return response


def words(page):
    return " ".join(html.unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", page)).split())


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))
