"""Guards a plan's defaults by the table's own shape.

No list of synonyms knows every heading for a quantity. So where a column with a default is absent, and an
unread one holds what it would hold, the plan is refused: else 400 tents would be read as 1.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from sutler.agents.files.cells import as_text, read_number
from sutler.agents.files.dates import DoubtfulDate, read_moment
from sutler.agents.files.spelling import fold

_LEVELS = re.compile(r"urgent|routine|low|high|medium|normal|critical|p[0-4]")
_WORDED_DATE = re.compile(r"(\w+,? )?\d\d?\w{0,2}\.? (de )?[^\W\d]+\.? (de )?20\d\d")
"""In a language that we don't read."""
_CODE = re.compile(r"\+|0\d")
"""How telephone numbers and the like begin."""


def lookalikes(unread: Mapping[str, Sequence[object]], absent: Sequence[str]) -> Iterator[str]:
    """A fault for each unread column that could be an absent one."""
    kinds: list[tuple[str, str, Callable[[object], bool]]] = [
        ("deadline", "dates", is_date),
        ("until", "dates", is_date),
        ("quantity", "numbers", _is_count),
        ("benefit", "numbers", is_number),
        ("priority", "levels", lambda cell: bool(_LEVELS.fullmatch(fold(as_text(cell))))),
    ]
    for heading, cells in unread.items():
        fitting = [
            (name, noun)
            for name, noun, test in kinds
            if name in absent and mostly(test, cells, name == "quantity")
        ]
        if fitting and not _numbers_the_rows(heading, cells):
            name, noun = fitting[0]
            others = "".join(f" (or '{other}')" for other, alike in fitting[1:] if alike == noun)
            yield (
                f"the column {heading} holds {noun} and could be '{name}'{others}, which is absent or blank; "
                f"rename it, or map it to '{name}' or 'ignore' under [columns] in the seeker's file"
            )


def mostly(test: Callable[[object], bool], cells: Sequence[object], warily: bool = False) -> bool:
    """Whether at least half pass, or `warily` a quarter, since people write 'tbc' among their numbers."""
    return (4 if warily else 2) * sum(map(test, cells)) >= len(cells) > 0


def is_number(cell: object) -> bool:
    try:
        return read_number(cell, grouping_marks=",") >= 0 and not _CODE.match(as_text(cell))
    except ValueError:
        return False


def is_date(cell: object) -> bool:
    try:
        read_moment(cell)
    except ValueError as error:
        return isinstance(error, DoubtfulDate) or bool(_WORDED_DATE.fullmatch(as_text(cell)))
    return True


def _is_count(cell: object) -> bool:
    """As in 400, 0400, ~400 or 400 pcs."""
    return is_number(re.sub(r"^[~x×]? ?0*(?=\d{1,6}(?!\d))|(?<=\d) ?[^\W\d]+\.?$", "", as_text(cell)))


def _numbers_the_rows(heading: str, cells: Sequence[object]) -> bool:
    """An index as scripts and people add one: it counts up by one, under no heading or a sign for number."""
    if not re.fullmatch(r"number 1|'(#|no\.?|nr\.?|n[°º]|s/n|row|line|index|unnamed: 0)'", heading.lower()):
        return False
    texts = list(map(as_text, cells))
    return any(texts == list(map(str, range(start, start + len(texts)))) for start in (0, 1))
