"""Times the dashboard in Chromium while a long journal grows: `python -m tests.dashboard.measure`."""

import itertools
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from sutler.agents.seeker.records import ATTEMPTS
from sutler.protocols.tasks import Task
from tests.dashboard.scenes import Scene, chromium

DIALOGUES = int(sys.argv[1]) if sys.argv[1:] else 100_000
RUNS = 5
PAGES = ["", "tasks", "task?seeker=crew&task=t5", "dialogues", "dialogues?task=t5"]
PAGES += ["members/crew", "members/yard", "members/olga"]
SERVE = """
import pathlib, sys, time
from sutler.dashboard.live import serving
with serving(pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[1], "state"), 0) as url:
    print(url, flush=True)
    for _ in sys.stdin:
        print(time.process_time(), flush=True)
"""
CHANGES = {
    "members/crew.toml": 'strategy = "tests.dashboard.scenes:InTurn"',
    "members/yard.toml": ("sandbags = 100", "sandbags = 10000000"),
    "members/store.toml": ("sandbags = 50", "sandbags = 10000000"),
}


def with_path(url, path):
    base, _, secret = url.partition("?")
    return f"{base}{path}{'&' if '?' in path else '?'}{secret}"


class Writer(threading.Thread):
    """Fills the journals through the real cores, and then commits a new task ten times a second."""

    def __init__(self, folder):
        super().__init__(daemon=True)
        self.folder, self.filled, self.done = folder, threading.Event(), threading.Event()
        self.commits = {}
        """When each number of tasks was reached."""

    def run(self):
        rng, numbers = random.Random(0), itertools.count(1)

        def work(count):
            tasks = []
            for number in itertools.islice(numbers, count):
                facts = {name: rng.choice(attributes[name].values) for name in ("purpose", "place")}
                tasks.append(Task(f"t{number}", "sandbags", rng.randint(1, 9), facts=facts))
            scene.work("crew", *tasks)
            self.commits[number] = time.monotonic()

        with Scene(self.folder, changes=CHANGES) as scene:
            attributes, journal = scene.coalition.attributes, scene.cores["crew"].context.journal
            while (journal.query(ATTEMPTS, "SELECT max(number) FROM attempts")[0][0] or 0) < DIALOGUES:
                work(500)
            print(f"{DIALOGUES:,} dialogues for {max(self.commits):,} tasks")
            self.filled.set()
            while not self.done.wait(0.1):
                work(1)


def opening(page, address):
    page.goto(address)
    return page.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart") / 1000


def longest_lag(page, commits):
    """Over five seconds, the longest that any commit went unseen."""

    def tasks_shown():
        return int(re.search(r"of ([\d,]+)", page.locator(".tile").first.inner_text())[1].replace(",", ""))

    lags, seen, end = [], tasks_shown(), time.monotonic() + 5
    while time.monotonic() < end:
        page.wait_for_timeout(50)
        if (shown := tasks_shown()) > seen:
            lags.append(time.monotonic() - commits[seen + 1])
            seen = shown
    return max(lags)


@contextmanager
def fresh_dashboard(folder):
    """A new process that has loaded nothing yet, as in `sutler up`. Yields its address and its CPU clock."""
    command = [sys.executable, "-c", SERVE, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def clock():
            print(file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield process.stdout.readline().strip(), clock


def measure(page, path, writer):
    times = defaultdict(list)
    for _ in range(RUNS):
        with fresh_dashboard(writer.folder) as (url, clock):
            start = clock()
            times["first"].append(opening(page, with_path(url, path)))
            times["its CPU"].append(clock() - start)
            page.wait_for_selector("text=Counting…", state="detached")
            times["again"].append(opening(page, with_path(url, path)))
            if path in ("", "members/crew"):
                times["change"].append(longest_lag(page, writer.commits))
            page.goto("about:blank")
    return [f"{name} {statistics.median(runs):.2f} ({max(runs):.2f})" for name, runs in times.items()]


def main():
    with tempfile.TemporaryDirectory() as folder:
        writer = Writer(Path(folder))
        writer.start()
        writer.filled.wait()
        print(f"Seconds, as the median and the worst of {RUNS}")
        with chromium() as browser:
            page = browser.new_page()
            for path in PAGES:
                figures = measure(page, path, writer)
                print(f"/{path:20}", *figures, f"load {os.getloadavg()[0]:.1f}", sep="  ", flush=True)
        writer.done.set()
        writer.join()


if __name__ == "__main__":
    main()
