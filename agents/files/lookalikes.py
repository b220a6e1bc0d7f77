"""Guards a plan's defaults by the table's own shape.

No list of synonyms knows every heading for a quantity. So where a column with a default is absent, and an
unread one holds what it would hold, the plan is refused: else 400 tents would be read as 1.
"""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import islice

from sutler.agents.files.cells import as_text, read_number
from sutler.agents.files.dates import speaks_of_a_date
from sutler.agents.files.sheets import Sheet
from sutler.agents.files.text import quoted

SAMPLE = 200

_UNIT = re.compile(r"(?<=\d) ?[^\W\d]+\.?$")
_LEVEL = re.compile(r"urgent|routine|low|high|medium|normal|critical|p[0-4]", re.IGNORECASE)


def _is_number(text: str) -> bool:
    """But not a telephone number or a code."""
    try:
        return read_number(text, grouping_marks=",") >= 0 and not re.match(r"\+|0\d", text)
    except ValueError:
        return False


def _is_count(text: str) -> bool:
    """A number with any unit, or a text that begins with a short one: 0400, ~400, 10-20 or 3 boxes of 10."""
    begins = re.fullmatch(r"[~≈<>x×]? ?\d[^:]*", text) and sum(map(str.isdigit, text)) <= 6
    return _is_number(text) or (
        bool(begins or _is_number(_UNIT.sub("", text))) and not speaks_of_a_date(text)
    )


_SHAPES: dict[str, tuple[str, Callable[[str], object], float]] = {
    "deadline": ("dates", speaks_of_a_date, 1 / 2),
    "until": ("dates", speaks_of_a_date, 1 / 2),
    "quantity": ("numbers", _is_count, 1 / 4),
    "benefit": ("numbers", _is_number, 1 / 2),
    "priority": ("levels", _LEVEL.fullmatch, 1 / 2),
}
"""What a column holds, a test for one cell, and the share that must pass, since people write 'tbc' too."""
_INDEX_HEADING = re.compile(r"number 1|'(#|no\.?|nr\.?|n[°º]|s/n|row|line|index|unnamed: 0)'", re.IGNORECASE)
_URGENCY_HEADING = re.compile(r"'urgen\w+\W*'", re.IGNORECASE)
"""No shape tells a priority of 1 or 'yes' from a team's number or a tick, so only the heading can."""


def lookalikes(sheet: Sheet, guarded: Collection[str]) -> Iterator[str]:
    """A fault for each unread column that could be an absent one. Complains of single rows too."""
    for heading, cells in sheet.unread.items():
        texts = list(map(as_text, islice(cells.values(), SAMPLE)))
        if not texts or (_INDEX_HEADING.fullmatch(heading) and _counts_up(texts)):
            continue
        fitting = [
            name
            for name, (_, test, share) in _SHAPES.items()
            if name in guarded and sum(bool(test(text)) for text in texts) >= share * len(texts)
        ]
        if _URGENCY_HEADING.fullmatch(heading) and "priority" not in sheet.cells:
            fitting = ["priority"]
        if absent := [name for name in fitting if name not in sheet.cells]:
            name, *others = sorted(absent, key=lambda name: name not in sheet.blank)
            also = "".join(f" (or '{other}')" for other in others)
            yield (
                f"the column {heading} holds {_SHAPES[name][0]} and could be '{name}'{also}, which is absent "
                f"or blank; rename it, or map it to '{name}' or 'ignore' under [columns] in the seeker's file"
            )
        for name in () if absent else fitting:
            _guard_gaps(sheet, name, heading)


def _guard_gaps(sheet: Sheet, name: str, heading: str) -> None:
    """Complains where the unread column fills a gap in the named one, unless the two mostly differ."""
    own, other = sheet.cells[name], sheet.unread[heading]
    agreements = (text == as_text(cell) for index, cell in other.items() if (text := as_text(own[index])))
    sample = list(islice(agreements, SAMPLE))
    alike = 2 * sum(sample) >= len(sample) if sample else name == "quantity"
    for index, cell in other.items() if alike else ():
        if not as_text(own[index]) and _SHAPES[name][1](text := as_text(cell)):
            advice = "fill it in, or map that column to 'ignore' under [columns] in the seeker's file"
            sheet.complain(index, name, f"is blank, but the column {heading} has {quoted(text)}; {advice}")


def _counts_up(texts: list[str]) -> bool:
    return any(texts == list(map(str, range(start, start + len(texts)))) for start in (0, 1))
