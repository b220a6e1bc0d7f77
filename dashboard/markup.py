"""Fills the templates. Every value is escaped, so text from files and peers stays text."""

from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from sutler.agents.provider.agenda import as_day, booking_state
from sutler.agents.runtime.endings import ENDINGS
from sutler.agents.runtime.narration import spell
from sutler.dashboard import charts, depot, rows, tasks
from sutler.dashboard.formatting import exact, figure, harmless, local_time
from sutler.protocols.tasks import URGENCY


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def prepare() -> None:
    """Compile the templates now, rather than while someone waits for a page."""
    for name in _environment().list_templates(["html"]):
        _environment().get_template(name)


@cache
def static(name: str) -> str:
    return (files("sutler.dashboard") / "static" / name).read_text(encoding="utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("sutler.dashboard"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=harmless,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        figure=figure,
        percent=_percent,
        when=_when,
        spell=spell,
        count=_count,
        tick=_tick,
        exact=exact,
    )
    environment.globals.update(
        charts=charts,
        cells=rows,
        booking_state=booking_state,
        zip=zip,
        OUTCOMES=tasks.OUTCOMES,
        ENDINGS=list(ENDINGS),
        zone=_zone,
        PRIORITIES=list(URGENCY),
        weeks=depot.weeks,
        named_slots=depot.named_slots,
        as_day=as_day,
    )
    return environment


def _percent(share: float) -> str:
    """Rounding must not pass for certainty."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _tick(number: float) -> str:
    """Short enough for a chart's margin."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(number) >= size:
            return _tick(number / size) + suffix
    return f"{number:z.4g}".replace("-", "−")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@pass_context
def _when(context: Context, moment: datetime | float, form: str = "%d %b %H:%M:%S") -> str:
    """In the coalition's zone. Every page has a roster."""
    seconds = moment.timestamp() if isinstance(moment, datetime) else moment
    return local_time(seconds, context["roster"].coalition.zone, form)


@pass_context
def _zone(context: Context) -> str:
    zone = context["roster"].coalition.zone
    now = datetime.now(UTC).astimezone(zone)
    return f"{zone or now.tzname()} (UTC{now:%z})".replace(" (UTC+0000)", "")
