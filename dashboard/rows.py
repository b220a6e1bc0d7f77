"""The rows of a report's long tables, and the pieces of them that the templates share.

A report may have 150,000 rows. A template would escape every value of each anew, which takes several times as
long as reading the journals. Here each word is escaped once, by `_text`, and no other text enters a row.
"""

from collections.abc import Iterable
from datetime import tzinfo
from functools import lru_cache

from markupsafe import Markup, escape

from sutler.dashboard.formatting import exact, figure, harmless, local_time
from sutler.dashboard.situation import BookingRow, MovementRow, TaskRow, by_provider
from sutler.protocols.tasks import TaskResult

_remembered = lru_cache(maxsize=4096)
_figure = _remembered(figure)


@_remembered
def _text(words: str) -> str:
    return str(escape(harmless(words)))


@_remembered
def badge(word: str) -> Markup:
    return Markup(f'<span class="badge {_text(word.replace(" ", "-"))}">{_text(word)}</span>')


@_remembered
def flag(words: str) -> Markup:
    return Markup(f' <span class="flag">{_text(words)}</span>')


@_remembered
def priority(word: str) -> Markup:
    return flag(word) if word == "urgent" else Markup(' <span class="flag calm">low</span>' * (word == "low"))


def standing(task: TaskRow | TaskResult) -> Markup:
    queued, dropped = (
        f" {badge('queued')}" if task.queued else "",
        flag("not in plan") if task.dropped else "",
    )
    return Markup(f"{badge(task.outcome)}{queued}{dropped}")


def given(task: TaskRow | TaskResult) -> Markup:
    shares = by_provider(task.grants)
    return Markup(", ".join(f"{_units(s.quantity, s.resource)} from {_text(s.provider)}" for s in shares))


def tasks(rows: Iterable[TaskRow], zone: tzinfo | None) -> Markup:
    return _joined(
        f'<tr{_keys(row.seeker, row.resource)}><th scope="row">{_text(row.id)}{priority(row.priority)}</th>'
        f"<td>{_text(row.seeker)}</td><td>{_units(row.quantity, row.resource)}</td><td>{standing(row)}</td>"
        f'<td class="wide">{given(row)}{_paragraph(row.why)}</td>'
        f'<td class="n" data-label="Received">{_figure(row.received) if row.received else ""}</td>'
        f'<td class="n" data-label="Short">{_figure(row.shortfall) if row.shortfall else ""}</td>'
        f'<td class="n quiet" data-label="Since">{_minute(row.submitted // 60, zone)}</td></tr>'
        for row in rows
    )


def movements(rows: Iterable[MovementRow], zone: tzinfo | None) -> Markup:
    return _joined(
        f'<tr{_keys(row.seeker, row.resource)}><td class="quiet time">{_minute(row.time // 60, zone)}</td>'
        f'<th scope="row">{_text(row.movement)}{flag("reversed") if row.units < 0 else ""}</th>'
        f"<td>{_units(row.units, row.resource)}</td>"
        f"<td>{_text(row.provider)}{_small('#', str(row.booking or ''))}</td>{_for(row)}</tr>"
        for row in rows
    )


def bookings(rows: Iterable[BookingRow], zone: tzinfo | None) -> Markup:
    return _joined(
        f'<tr{_keys(row.seeker, row.resource)}><th scope="row">{_text(row.provider)} #{row.booking:d}</th>'
        f"{_for(row)}<td>{_units(row.quantity, row.resource)}{_small('', row.days)}</td>"
        f'<td>{badge(row.stage)}</td><td class="n" data-label="Handed over">{_figure(row.handed_over)}</td>'
        f'<td class="n quiet" data-label="Since">{_minute(row.since // 60, zone)}</td></tr>'
        for row in rows
    )


def _joined(rows: Iterable[str]) -> Markup:
    return Markup("\n".join(rows))


@_remembered
def _keys(seeker: str, resource: str) -> str:
    """What the report's own filters compare."""
    return f' data-seeker="{exact(seeker)}" data-resource="{exact(resource)}"'


@_remembered
def _minute(minutes: float, zone: tzinfo | None) -> str:
    return local_time(60 * minutes, zone, "%d %b %H:%M")


def _units(quantity: int, resource: str) -> str:
    return f"{_figure(quantity)} {_text(resource)}"


def _for(row: BookingRow | MovementRow) -> str:
    return f'<td data-label="For">{_text(row.seeker)}{_small("task ", row.task)}</td>'


def _small(label: str, words: str) -> str:
    return words and f" <small>{label}{_text(words)}</small>"


def _paragraph(words: str) -> str:
    return words and f'<p class="quiet">{_text(words)}</p>'
