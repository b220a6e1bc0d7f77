"""Finding a table's header among title rows, and its columns among extra ones."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, zip_longest

from sutler.agents.files.cells import as_text
from sutler.agents.files.spelling import Names, fold, nearest
from sutler.agents.files.text import quoted
from sutler.protocols.tasks import MAX_NAME

SEARCHED_ROWS = 100
MAX_COLUMNS = 1000
MISSPELLING = 0.82
"""The similarity from which a heading counts as a slip: 'benifit' is one, but 'quality' is not."""
IGNORE = "ignore"
"""What a member's file maps a heading to, for its column to be left unread."""
HXL_TAG = re.compile(r"#([a-z][\w -]*)?( ?\+\w+)*", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """What may be the header: its last row's number from 1, its headings, and where each known column is."""

    row: int = 0
    headings: Sequence[str] = ()
    places: Mapping[str, list[int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Columns:
    """The columns that a kind of table has."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Headings and HXL tags that stand for a column, if the table has none by its own name."""
    headings: Mapping[str, str] = field(default_factory=dict)
    """A member's own headings, each with its column or IGNORE. They come before all else."""
    guarded: bool = True
    """Whether a heading that resembles an absent optional column is a fault."""

    def find_header(self, rows: Iterable[Sequence[object]]) -> Header:
        """The first row that has every required column, or else the one that comes closest.

        A header goes on into the next row if that holds no data, as with merged headings or HXL tags.
        """
        best = last = Header()
        for number, row in enumerate(islice(rows, SEARCHED_ROWS), 1):
            cells = headings_in(row)
            if last.places and all(map(self._is_heading, _beneath(last, cells))):
                last = self._extended(last, number, cells) if any(cells) else last
            elif self.complete(last):
                break
            else:
                last = self._extended(Header(), number, cells)
            best = max(last, best, key=self.fit) if self.complete(last) else max(best, last, key=self.fit)
        return best

    def complete(self, header: Header) -> bool:
        return all(name in header.places for name in self.required)

    def fit(self, header: Header) -> tuple[bool, int]:
        """A key that is greater for the likelier header."""
        return self.complete(header), len(header.places)

    @property
    def sought(self) -> str:
        return f"the columns {', '.join(self.required)}"

    def unread(self, header: Header) -> list[int]:
        """The places of the columns that are neither known nor ignored on purpose."""
        taken = {place for places in header.places.values() for place in places}
        headings = enumerate(header.headings)
        return [place for place, text in headings if place not in taken and words(text) not in self._mapped]

    def faults(self, header: Header) -> Iterator[str]:
        """Why reading by this header would fail, or give a wrong result."""
        if len(header.headings) > MAX_COLUMNS:
            yield f"there are more than the limit of {MAX_COLUMNS:,} columns"
            return
        extra = [header.headings[place] for place in self.unread(header)]
        for name in (*self.required, *self.optional):
            if len(places := header.places.get(name, ())) > 1:
                first, second, *_ = (quoted(header.headings[place]) for place in places)
                yield f"the column '{name}' appears more than once, as {first} and {second}"
            elif places or not (self.guarded or name in self.required):
                continue
            elif slip := next((text for text in extra if _resembles(text, name)), None):
                otherwise = "" if name in self.required else f", or add a column '{name}' if it is another"
                yield f"the column {quoted(slip)} looks like '{name}'; rename it{otherwise}"
            elif name in self.required:
                yield f"the column '{name}' is missing"

    def _extended(self, header: Header, number: int, cells: Sequence[str]) -> Header:
        """The header with one more row. A heading replaces the one above it, and a tag only fills a gap."""
        headings = [
            cell if cell and not (above and HXL_TAG.fullmatch(cell)) else above
            for above, cell in zip_longest(header.headings, cells, fillvalue="")
        ]
        places: dict[str, list[int]] = {}
        for place, name in enumerate(map(self._named, headings)):
            if name:
                places.setdefault(name, []).append(place)
        for texts in (headings, cells):
            settled = set(places)
            for place in self.unread(Header(number, headings[: len(texts)], places)):
                if (name := self._aliased(texts[place])) and name not in settled:
                    places.setdefault(name, []).append(place)
        return Header(number, headings, places)

    def _named(self, heading: str) -> str | None:
        name = self._mapped.get(words(heading), heading)
        return self._names.find(name) or self._by_words.get(words(name))

    def _aliased(self, heading: str) -> str | None:
        key = words(heading).replace(" +", "+")
        name = next((name for name, others in self.aliases.items() if key in others), None)
        return name or (self._named(re.split("[#+]", key)[-1]) if HXL_TAG.fullmatch(heading) else None)

    def _is_heading(self, cell: str) -> bool:
        return not cell or bool(HXL_TAG.fullmatch(cell) or self._named(cell) or self._aliased(cell))

    @cached_property
    def _names(self) -> Names:
        return Names([*self.required, *self.optional])

    @cached_property
    def _by_words(self) -> dict[str, str]:
        return {words(name): name for name in self._names.exact if words(name)}

    @cached_property
    def _mapped(self) -> dict[str, str]:
        return {words(heading): name for heading, name in self.headings.items()}


def headings_in(row: Sequence[object]) -> list[str]:
    return [as_text(cell)[:MAX_NAME] for cell in row[: MAX_COLUMNS + 1]]


def words(heading: str) -> str:
    """A heading without its punctuation, so that 'Needed by:' is the column needed-by."""
    return re.sub(r"[\s_\-.:*()\[\]/,?]+", " ", fold(heading)).strip()


def _beneath(header: Header, cells: Sequence[str]) -> list[str]:
    """A row's cells in the known columns, less those that repeat their heading."""
    places = (place for places in header.places.values() for place in places if place < len(cells))
    return [cells[place] for place in places if cells[place] != header.headings[place]]


def _resembles(heading: str, name: str) -> bool:
    found, wanted = words(heading), words(name)
    return (
        any(f" {form} " in f" {found} " for form in (wanted, f"{wanted}s"))
        or sorted(found) == sorted(wanted)
        or nearest(found, [wanted], MISSPELLING) is not None
    )
