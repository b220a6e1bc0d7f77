"""Reads a task from a line such as `200 blankets urgent vatomandry by tomorrow 14:00`.

Words may come in any order, and every word must be understood. A listed value needs no attribute's name
before it, unless two attributes have it.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from sutler.agents.coalition.public import Coalition
from sutler.agents.files.dates import in_zone, read_date, read_moment
from sutler.agents.files.spelling import Names, fold, suggest
from sutler.agents.files.text import quoted
from sutler.agents.runtime.chat.orders import TypedNames, find_resource, read_quantity, spell_out_day
from sutler.agents.runtime.narration import spell, spell_facts
from sutler.agents.seeker.revisions import date_attributes
from sutler.protocols.tasks import URGENCY, Task

LONGEST_PHRASE = 8
_FILLERS = {"a", "an", "and", "at", "for", "from", "in", "of", "on", "please", "priority", "the", "to", "x"}
_SEPARATORS = re.compile(r"=|[,;](?!\d)|(?<!\d)[,;]|:(?!\d\d)|(?<!\d):")

Field = tuple[str, bool]
"""A name, and whether it is an attribute's rather than a task's own field."""


def read_need(text: str, coalition: Coalition, now: float) -> Task:
    """The task, whose id is yet to be given, or a ValueError."""
    reader = _Reader(coalition, datetime.fromtimestamp(now, coalition.zone).date())
    found: dict[Field, Any] = {}
    words = text.split()
    while words:
        field, value, words = reader.next(words)
        if field and found.setdefault(field, value) != value:
            raise ValueError(f"that gives two values for the {field[0]}; ask for one thing at a time")
    own = {name: value for (name, is_fact), value in found.items() if not is_fact}
    if "resource" not in own:
        raise ValueError(f"say what is needed, as in: need 200 {coalition.resources[0]} urgent")
    facts = {name: found[name, True] for name in coalition.attributes if (name, True) in found}
    task = Task("new", facts=facts, **own)
    if task.deadline and task.deadline.timestamp() <= now:
        raise ValueError(f"the deadline, {task.deadline:%Y-%m-%d %H:%M}, has passed")
    days = [str(value) for name, value in facts.items() if coalition.attributes[name].kind == "date"]
    if task.until and not days:
        raise ValueError("a loan needs its first day as well as its last")
    if task.until and task.until.isoformat() < min(days):
        raise ValueError(f"the loan would end on {task.until}, before it starts on {min(days)}")
    return task


def describe_need(task: Task) -> str:
    terms = dict(task.facts)
    if task.until:
        terms["until"] = task.until.isoformat()
    if task.deadline:
        terms["by"] = f"{task.deadline:%Y-%m-%d %H:%M}"
    listed = f" ({spell_facts(terms)})" if terms else ""
    return f"{task.quantity} {task.resource}, {task.priority} priority{listed}"


class _Reader:
    def __init__(self, coalition: Coalition, today: date) -> None:
        self._coalition, self._today = coalition, today
        self._attributes, self._resources = coalition.attributes, TypedNames(coalition.resources)
        self._values = {
            name: TypedNames(each.values) for name, each in self._attributes.items() if each.values
        }
        self._dates = date_attributes(coalition)

    def next(self, words: Sequence[str]) -> tuple[Field | None, Any, list[str]]:
        """What the longest phrase at the start means, and the words after it."""
        for length in range(min(len(words), LONGEST_PHRASE), 0, -1):
            if meanings := self._meanings(" ".join(words[:length]).strip(",;")):
                (field, value), *rivals = meanings
                if rivals:
                    shown = spell(value) if isinstance(value, str | float) else value
                    ways = " or ".join(f"{name} {shown}" for (name, _), _ in meanings)
                    raise ValueError(f"say which you mean: {ways}")
                return field, value, list(words[length:])
        first = words[0].strip(",;")
        if fold(first) in _FILLERS or not first:
            return None, None, list(words[1:])
        raise ValueError(self._complaint(first, words[1:]))

    def _meanings(self, phrase: str) -> list[tuple[Field, Any]]:
        if named := self._named(phrase):
            return [named]
        meanings: list[tuple[Field, Any]] = [
            ((name, True), value) for name, values in self._values.items() if (value := values.find(phrase))
        ]
        # A listed value wins over a resource's plural or singular.
        if resource := self._resources.find(phrase) if meanings else find_resource(phrase, self._resources):
            meanings.append((("resource", False), resource))
        if fold(phrase) in URGENCY:
            meanings.append((("priority", False), fold(phrase)))
        with suppress(ValueError):
            if " " not in phrase:
                return [*meanings, (("quantity", False), read_quantity(phrase))]
        with suppress(ValueError):
            if not meanings and " " not in phrase:  # a longer date could swallow a quantity
                day = read_date(self._dated(phrase)).isoformat()
                return [((name, True), day) for name in self._dates]
        return meanings

    def _named(self, phrase: str) -> tuple[Field, Any] | None:
        """A phrase such as `place town`, `place=town` or `by tomorrow`."""
        words = _SEPARATORS.sub(" ", phrase).split()
        for length in range(1, len(words)):
            if found := self._reader(" ".join(words[:length])):
                with suppress(ValueError):
                    return found[0], found[1](" ".join(words[length:]))
        return None

    def _reader(self, name: str) -> tuple[Field, Callable[[str], Any]] | None:
        if known := Names(self._attributes).find(name):
            attribute = self._attributes[known]
            if known in self._values:
                return (known, True), self._values[known].match
            return (known, True), lambda text: attribute.read(
                self._dated(text) if attribute.kind == "date" else _one_word(text)
            )
        own: dict[str, tuple[str, Callable[[str], Any]]] = {
            "by": ("deadline", self._deadline),
            "until": ("until", lambda text: read_date(self._dated(text))),
            "quantity": ("quantity", lambda text: read_quantity(_one_word(text))),
            "resource": ("resource", self._resources.match),
            "priority": ("priority", Names(URGENCY).match),
        }
        if fold(name) not in own:
            return None
        field, read = own[fold(name)]
        return (field, False), read

    def _deadline(self, text: str) -> datetime:
        if re.fullmatch(r"\d\d?(:\d\d)? ?([ap]m)?", fold(text)) and not text.isdecimal():
            text = f"today {text}"
        return in_zone(read_moment(self._dated(text)), self._coalition.zone)

    def _dated(self, text: str) -> str:
        return spell_out_day(text, self._today)

    def _complaint(self, word: str, rest: Sequence[str]) -> str:
        if self._dates and re.fullmatch(r"\d+([-/.])\d+\1\d+", word):
            read_date(word)  # it says what is wrong
        if re.fullmatch(r"[-\d.,]+", word):
            return f"{quoted(word)} is no quantity, which is a whole number from 1"
        name, *values = [*_SEPARATORS.sub(" ", word).split(), *rest] or [word]
        if values and (found := self._reader(name)):
            try:
                found[1](values[0])
            except ValueError as error:
                return f"for the {found[0][0]}, {error}"
        known = [
            *self._resources.exact,
            *URGENCY,
            *(x for names in self._values.values() for x in names.exact),
        ]
        return f"{quoted(word)} is unknown; {suggest(word, known)}"


def _one_word(text: str) -> str:
    """Or `weight 5 200 blankets` would be read as a weight of 5200."""
    if " " in text:
        raise ValueError(f"{quoted(text)} is not one number")
    return text
