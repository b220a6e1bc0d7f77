"""The report: one HTML file that opens offline.

Reports get forwarded. The ordinary one is made from `Settled` and `Booked` alone, which have no room for a
secret: no fact, no reason, and no figure from which a benefit or a cost could be worked out.
"""

import base64
import hashlib
from collections import Counter
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct, convert

from sutler.agents.coalition.public import Coalition
from sutler.agents.provider.queries import BookingLine, booking_lines
from sutler.agents.runtime.journal import Journal
from sutler.dashboard import tasks, views
from sutler.dashboard.markup import render, static
from sutler.dashboard.roster import Roster
from sutler.dashboard.search import Search
from sutler.protocols.errors import BadInput, Failure
from sutler.protocols.tasks import Outcome, Share
from sutler.server.files import write_private

LATEST = 1000
"""How many dialogues a private report holds, and how many of each coordinator's decisions."""
_OPENING = b"<!doctype html>"


class Settled(Struct):
    """What partners may know of a task. Its `why` can quote a rule or betray a fact, so it stays out."""

    seeker: str
    id: str
    resource: str
    quantity: int
    outcome: Outcome
    grants: list[Share]
    shortfall: int


class Booked(Struct):
    """What partners may know of a booking. The day for which something is lent is a fact, so it stays out."""

    booking: int
    seeker: str
    resource: str
    quantity: int
    issued: int
    state: str
    since: datetime


def write_report(
    coalition: Coalition, state: Path, path: Path, private: bool = False, since: datetime | None = None
) -> Roster:
    """The result says whose journals were missing or unreadable."""
    roster = Roster(coalition, state)
    content = _text(roster, private, since and since.astimezone()).encode(errors="replace")
    try:
        _check(path)
        if private and (path.is_file() or not path.exists()):
            write_private(path.resolve(), content)
        else:
            path.write_bytes(content)
    except OSError as error:
        raise Failure(f"can't write the report to {path}: {error.strerror}") from error
    return roster


def _check(path: Path) -> None:
    """A slip in the name must not cost a plan or a journal."""
    if path.is_dir() or not path.parent.is_dir():
        cause = "it is a folder" if path.is_dir() else f"there is no folder {path.parent}"
        raise BadInput(f"can't write the report to {path}: {cause}")
    if path.is_file() and path.suffix.lower() not in (".html", ".htm"):
        with path.open("rb") as file:
            if not _OPENING.startswith(file.read(len(_OPENING))):
                raise BadInput(f"{path} exists and is no report, so it was left alone; choose another name")


def _text(roster: Roster, private: bool, since: datetime | None) -> str:
    results = [
        task
        for agent in roster.named("seeker")
        for task in agent.read(partial(tasks.tasks_since, since=since)) or ()
    ]
    bookings = [
        (agent.name, entry)
        for agent in roster.named("provider")
        for entry in agent.read(partial(_bookings, roster.coalition, since)) or ()
    ]
    plans: dict[str, tasks.Progress] = {}
    for (seeker, outcome), count in Counter((task.seeker, task.outcome) for task in results).items():
        plans.setdefault(seeker, tasks.Progress()).outcomes[outcome] = count
    shown: dict[str, Any] = {"results": results, "bookings": bookings, "views": []}
    if private:
        shown["views"] = [
            views.overview(roster),
            views.dialogue_list(roster, Search(), LATEST, since),
            *(
                views.member(roster, agent, Search(), LATEST)
                for agent in roster.agents.values()
                if agent.readable
            ),
        ]
    else:
        shown["results"] = convert(results, list[Settled], from_attributes=True)
        shown["bookings"] = convert(bookings, list[tuple[str, Booked]], from_attributes=True)
    style, script = static("style.css"), static("filter.js") if private else ""
    return render(
        "report.html",
        **shown,
        roster=roster,
        plans=plans,
        total=tasks.combined(list(plans.values())),
        private=private,
        since=since,
        now=datetime.now(UTC),
        live=False,
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}",
    )


def _bookings(coalition: Coalition, since: datetime | None, journal: Journal) -> list[BookingLine]:
    return [entry for entry in booking_lines(coalition, journal) if not since or entry.since >= since]


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
