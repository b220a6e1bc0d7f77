"""Journals on disk, written by the real cores, and ways to look at them."""

import hashlib
import html
import http.client
import re
import shutil
import sqlite3
from contextlib import closing, contextmanager
from datetime import date, timedelta
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from sutler.agents.runtime.heartbeat import beat
from sutler.agents.runtime.journal import Journal, journal_path
from sutler.agents.seeker.strategy import Choice, Option, Strategy
from sutler.agents.simulation.network import InMemoryNetwork
from sutler.dashboard.live import serving
from sutler.dashboard.web import Pages
from sutler.protocols.control import GiveBack, Issue, Receive, Restock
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


def task(id, resource, purpose="rescue", place="dike", quantity=1, day=DAY, **more):
    return Task(id, resource, quantity, 137.5, {"purpose": purpose, "place": place, "day": str(day)}, **more)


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

    def deliver(self, letter):
        self.now += 1e-4  # so that no two things happen at once
        super().deliver(letter)

    def do(self, name, command):
        self.cores[name].commands.execute(command)
        self.wait(1)

    def answer(self, text):
        """As olga's owner."""
        self.in_transit.append(("olga-phone@localhost/phone", "olga@localhost", text))
        self.wait(1)

    def wait(self, seconds):
        self.run(seconds=seconds)
        self.commit()

    def commit(self):
        for core in self.cores.values():
            core.context.journal.commit()
            beat(journal_path(self.state, core.context.name))

    def play(self):
        """A dialogue with each kind of ending. The last waits for the owner of olga."""
        self.work("crew", task("pumping", "pump"), task("ferry", "boat"), task("returned", "pump"))
        self.work("crew", task("swap", "pump", place="farm"))
        self.work("crew", task(MARKUP, "boat", place="farm"))
        self.work("rival", task("secretive", "pump"), task("plenty", "sandbags", quantity=60))
        self.seeker("crew").scheduler.release("returned")
        self.work("crew", task("approval", "boat", place="town"))
        return self

    def operate(self):
        """Yard's first bookings are 1 levee, 2 drain, 3 launch, 4 patrol, 5 cellar and 6 evacuate."""
        today = date.today()
        self.work("crew", task("levee", "sandbags", quantity=30), task("drain", "pump", priority="low"))
        self.work("crew", task("launch", "boat", day=today))
        self.work("crew", task("patrol", "boat", day=today + timedelta(2), until=today + timedelta(9)))
        self.work("crew", task("cellar", "pump", priority="urgent"))
        self.work("crew", task("evacuate", "boat", place="town", day=today + timedelta(3)), seconds=20)
        self.answer("yes")
        self.work("crew", task("levee", "sandbags", quantity=200))
        self.do("yard", Issue(1, 25))
        self.do("crew", Receive("levee", 20))
        self.do("yard", Restock("add", "sandbags", 15))
        self.do("yard", Issue(3))
        self.do("crew", GiveBack("launch"))
        self.work("rival", task("Évacuation-школа", "sandbags", quantity=795, priority="urgent"))
        return self

    def stop(self, name):
        self.commit()
        self.cores.pop(name).context.journal.close()

    def move_away(self, *names):
        """As if they ran on another machine."""
        for name in names:
            self.stop(name)
            shutil.rmtree(journal_path(self.state, name).parent)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for core in self.cores.values():
            core.context.journal.close()


def format_1(state):
    """Writes the journals of the sample from 0.1.0. The result is its coalition's folder."""
    sample = Path(__file__).parents[1] / "samples" / "format-1"
    for dump in (sample / "journals").iterdir():
        journal_path(state, dump.stem).parent.mkdir(parents=True)
        with closing(sqlite3.connect(journal_path(state, dump.stem))) as connection:
            connection.executescript(dump.read_text())
    return sample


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
    text = re.sub(r"(?s)<style>.*?</style>|<script>.*?</script>|<[^>]*>", " ", page)
    return " ".join(html.unescape(text).split())


def shown(scene, target, part=""):
    """The words of a page, or of its section with this id, with each time left out."""
    page = Pages(scene.folder, scene.state).respond(target).text
    text = words(re.search(rf'(?s)id="{part}">(.*?)</section>', page)[1] if part else page)
    return re.sub(r"(\d+ [A-Z][a-z]{2} )?\d\d:\d\d(:\d\d)?", "…", text)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))
