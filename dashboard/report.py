"""Writes the report, as one HTML file that opens offline, or one of its tables as CSV."""

import base64
import hashlib
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from sutler.agents.coalition.public import Coalition
from sutler.dashboard import export, tasks, views
from sutler.dashboard.markup import render, static
from sutler.dashboard.roster import Roster
from sutler.dashboard.search import Search
from sutler.dashboard.situation import Situation
from sutler.protocols.errors import BadInput, Failure
from sutler.server.files import write_private

LATEST = 1000
"""How many dialogues a private report holds, and how many rows of each list on a member's page."""
EVERYTHING = Search()
_OPENING = b"<!doctype html>"


def write_report(
    coalition: Coalition,
    state: Path,
    path: Path,
    private: bool = False,
    since: datetime | None = None,
    only: Search = EVERYTHING,
) -> Roster:
    """The result says whose journals were missing or unreadable."""
    situation = Situation(Roster(coalition, state), private, since and since.astimezone(), only)
    is_html = path.suffix.lower() in (".html", ".htm")
    _write(path, _text(situation).encode(errors="replace"), [b"" if is_html else _OPENING], private)
    return situation.roster


def write_export(situation: Situation, path: Path, table: export.CsvTable, hxl: bool, separator: str) -> None:
    content = export.export(situation, table, hxl, separator)
    _write(path, content, export.openings(table), situation.private)


def _write(path: Path, content: bytes, openings: list[bytes], private: bool) -> None:
    """Replaces only a file that has one of these openings: a slip in the name must not cost a plan."""
    try:
        if path.is_dir() or not path.parent.is_dir():
            cause = "it is a folder" if path.is_dir() else f"there is no folder {path.parent}"
            raise BadInput(f"can't write the report to {path}: {cause}")
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(len(openings[0]))
                if not any(opening.startswith(start) for opening in openings):
                    raise BadInput(
                        f"{path} exists and is no such report, so it was left alone; choose another name"
                    )
        if private and (path.is_file() or not path.exists()):
            write_private(path.resolve(), content)
        else:
            path.write_bytes(content)
    except OSError as error:
        raise Failure(f"can't write the report to {path}: {error.strerror}") from error


def _text(situation: Situation) -> str:
    roster, shown = situation.roster, []
    if situation.private:
        members = [agent for agent in roster.agents.values() if agent.readable]
        shown = [
            views.overview(roster),
            views.dialogue_list(roster, situation.only, LATEST, situation.since),
            *(views.member(roster, agent, EVERYTHING, size=LATEST) for agent in members),
        ]
    style, script = static("style.css"), static("filter.js")
    return render(
        "report.html",
        situation=situation,
        views=shown,
        roster=roster,
        total=tasks.Progress(Counter(task.outcome for task in situation.tasks)),
        private=situation.private,
        since=situation.since,
        now=datetime.now(UTC),
        live=False,
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}",
    )


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
