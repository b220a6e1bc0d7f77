"""Finding a table's header among title rows, and its columns among extra ones."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from sutler.agents.files.spelling import Names, fold, nearest
from sutler.agents.files.text import quoted
from sutler.protocols.tasks import MAX_NAME

SEARCHED_ROWS = 100
MAX_COLUMNS = 1000
MISSPELLING = 0.82
"""The similarity from which a heading counts as a slip: 'benifit' is one, but 'quality' is not."""


@dataclass(frozen=True)
class Header:
    """A row that may be the header: its number from 1, its headings, and where each known column is."""

    row: int = 0
    headings: Sequence[str] = ()
    places: Mapping[str, list[int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Columns:
    """The columns that a kind of table has, and other words that people use for them."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    synonyms: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def find_header(self, rows: Iterable[Sequence[object]]) -> Header:
        """The first row that has every required column, or else the one that comes closest."""
        known = [*self.required, *self.optional]
        names, by_words = Names(known), {_words(name): name for name in known}
        best = Header()
        for number, row in enumerate(islice(rows, SEARCHED_ROWS), 1):
            headings = [str(cell)[:MAX_NAME] for cell in row[: MAX_COLUMNS + 1]]
            places: dict[str, list[int]] = {}
            for place, heading in enumerate(headings):
                if name := names.find(heading) or by_words.get(_words(heading)):
                    places.setdefault(name, []).append(place)
            best = max(best, Header(number, headings, places), key=self.fit)
            if self.complete(best):
                break
        return best

    def complete(self, header: Header) -> bool:
        return all(name in header.places for name in self.required)

    def fit(self, header: Header) -> tuple[bool, int]:
        """A key that is greater for the likelier header."""
        return self.complete(header), len(header.places)

    def faults(self, header: Header) -> Iterator[str]:
        """Why reading by this header would fail, or give a wrong result."""
        if len(header.headings) > MAX_COLUMNS:
            yield f"there are more than the limit of {MAX_COLUMNS:,} columns"
            return
        taken = {place for places in header.places.values() for place in places}
        extra = [heading for place, heading in enumerate(header.headings) if place not in taken]
        for name in (*self.required, *self.optional):
            if name in header.places:
                if len(header.places[name]) > 1:
                    yield f"the column '{name}' appears more than once"
            elif slip := next((heading for heading in extra if self._resembles(heading, name)), None):
                otherwise = "" if name in self.required else f", or add a column '{name}' if it is another"
                yield f"the column {quoted(slip)} looks like '{name}'; rename it{otherwise}"
            elif name in self.required:
                yield f"the column '{name}' is missing"

    def _resembles(self, heading: str, name: str) -> bool:
        words, wanted = _words(heading), _words(name)
        return (
            any(f" {form} " in f" {words} " for form in (wanted, f"{wanted}s"))
            or any(f"{words} ".startswith(f"{synonym} ") for synonym in self.synonyms.get(name, ()))
            or sorted(words) == sorted(wanted)
            or nearest(words, [wanted], MISSPELLING) is not None
        )


def _words(heading: str) -> str:
    """A heading without its punctuation, so that 'Needed by:' is the column needed-by."""
    return re.sub(r"[\s_\-.:*()\[\]/,?]+", " ", fold(heading)).strip()
