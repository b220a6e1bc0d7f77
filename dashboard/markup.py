"""Fills the templates. Every value is escaped, so text from files and peers stays text."""

from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from sutler.agents.files.text import printable
from sutler.agents.runtime.endings import ENDINGS
from sutler.agents.runtime.narration import spell
from sutler.dashboard import charts, tasks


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
        figure=_figure, percent="{:.0%}".format, when=_when, spell=spell, count=_count, tick=_tick
    )
    environment.globals.update(
        charts=charts, zip=zip, OUTCOMES=tasks.OUTCOMES, ENDINGS=list(ENDINGS), zone=_zone
    )
    return environment


def _harmless(value: object) -> object:
    """Escaping leaves in the characters that would reverse the text around them."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _figure(number: float | None, places: int = 0) -> str:
    """None is a stock's way to say unlimited."""
    return "unlimited" if number is None else f"{number:z,.{places}f}".replace("-", "−")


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
