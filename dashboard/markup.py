"""Fills the templates. Every value is escaped, so text from files and peers stays text."""

import re
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from sutler.agents.files.text import printable
from sutler.agents.provider.agenda import as_day
from sutler.agents.runtime.endings import ENDINGS
from sutler.agents.runtime.narration import spell
from sutler.dashboard import charts, depot, tasks
from sutler.protocols.tasks import URGENCY

_LETTER = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
_RIGHT_TO_LEFT = re.compile(rf"{_LETTER}(?:[ \d\u200c\u200d_-]*{_LETTER})*(?:[ _-]?\d+$)?")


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
        finalize=_harmless,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        figure=_figure,
        percent=_percent,
        when=_when,
        spell=spell,
        count=_count,
        tick=_tick,
        exact=_exact,
    )
    environment.globals.update(
        charts=charts,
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


def _harmless(value: object) -> object:
    """Escaping leaves in the characters that would reverse the text around them.

    Right-to-left words would still draw the numbers beside them out of order, so each run is isolated.
    """
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    text = printable(value)
    return text if text.isascii() else _RIGHT_TO_LEFT.sub("\u2068\\g<0>\u2069", text)


def _exact(text: str) -> Markup:
    """For an attribute whose value is sent back or compared."""
    return escape(printable(text))


def _figure(number: float | None, places: int = 0) -> str:
    """None is a stock's way to say unlimited."""
    return "unlimited" if number is None else f"{number:z,.{places}f}".replace("-", "−")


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
    text = datetime.fromtimestamp(seconds, UTC).astimezone(context["roster"].coalition.zone).strftime(form)
    return text.removeprefix("0") if form.startswith("%d") else text


@pass_context
def _zone(context: Context) -> str:
    zone = context["roster"].coalition.zone
    now = datetime.now(UTC).astimezone(zone)
    return f"{zone or now.tzname()} (UTC{now:%z})".replace(" (UTC+0000)", "")
