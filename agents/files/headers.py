"""Finding a table's header among title rows, and its columns among extra ones."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, zip_longest

from sutler.agents.files.cells import as_text
from sutler.agents.files.spelling import fold, nearest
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
    """What may be the header. `row` is the number, from 1, of its last row."""

    row: int = 0
    headings: Sequence[str] = ()
    names: Sequence[str | None] = ()
    """The column that each heading stands for: None if it is unknown, and empty if ignored on purpose."""

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names) if name}

    def headings_for(self, name: str | None) -> list[str]:
        return [heading for heading, each in zip(self.headings, self.names, strict=True) if each == name]


@dataclass(frozen=True)
class Columns:
    """The columns that a kind of table has."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Headings and HXL tags that stand for a column, if the table has none by its own name."""
    headings: Mapping[str, str] | None = None
    """A member's own headings, each with its column or IGNORE, if it can map any. They come first."""
    guarded: bool = True
    """Whether a heading that resembles an absent optional column is a fault."""

    def find_header(self, rows: Iterable[Sequence[object]]) -> Header:
        """The first row that has every required column, or else the one that comes closest."""
        best = header = Header()
        for number, cells in top_rows(rows):
            if self._continues(header, cells):
                header = self._extended(header, number, cells)
            elif self.complete(header):
                break
            else:
                header = self._extended(Header(), number, cells)
            best = max(best, header, key=self.fit)
        return header if self.complete(header) else best

    def complete(self, header: Header) -> bool:
        return all(name in header.places for name in self.required)

    def fit(self, header: Header) -> tuple[bool, int]:
        """A key that is greater for the likelier header."""
        return self.complete(header), len(header.places)

    @property
    def sought(self) -> str:
        return f"the columns {', '.join(self.required)}"

    def without_blanks(self, header: Header, is_blank: Callable[[int], bool], has_rows: bool) -> Header:
        """A wholly blank column counts as absent if it is optional, or if another has its name."""
        names = list(header.names)
        for place, name in enumerate(names):
            optional = has_rows and name in self.optional
            spare = self._named(header.headings[place]) if names.count(name) > 1 else optional
            if spare and is_blank(place):
                names[place] = ""
        return Header(header.row, header.headings, names)

    def faults(self, header: Header) -> Iterator[str]:
        """Why reading by this header would fail, or give a wrong result."""
        if len(header.headings) > MAX_COLUMNS:
            yield f"there are more than the limit of {MAX_COLUMNS:,} columns"
            return
        unknown, blank = header.headings_for(None), set(map(self._named, header.headings_for("")))
        remedy = "" if self.headings is None else ", or map {} under [columns] in the member's file"
        for name in (*self.required, *self.optional):
            if len(found := header.headings_for(name)) > 1:
                first, second = map(quoted, found[:2])
                advice = "keep one" + remedy.format(f"one to '{name}' and the other to '{IGNORE}'")
                yield f"the column '{name}' appears more than once, as {first} and {second}; {advice}"
            elif found or not (name in self.required or (self.guarded and name not in blank)):
                continue
            elif slip := next((text for text in unknown if _resembles(text, name)), None):
                otherwise = remedy.format(f"it to '{name}' or '{IGNORE}'")
                yield f"the column {quoted(slip)} looks like '{name}'; rename it{otherwise}"
            elif name in self.required:
                yield f"the column '{name}' is missing"

    def _continues(self, header: Header, cells: Sequence[str]) -> bool:
        """Whether the next row has no data in the known columns, as with merged headings or HXL tags."""
        split = self._split(header, cells)
        return bool(header.places) and all(
            place in split or HXL_TAG.fullmatch(cell) or self._named(cell) or self._aliased(cell)
            for place, (name, cell) in enumerate(zip(header.names, cells, strict=False))
            if name and cell
        )

    def _split(self, header: Header, cells: Sequence[str]) -> dict[int, str]:
        """The column at each place where its heading spans several words, as over Requested and Approved."""
        split: dict[int, str] = {}
        for place in range(1, min(len(cells), len(header.names))) if self.complete(header) else ():
            name = split.get(place - 1, header.names[place - 1])
            spans = (
                not header.headings[place] and cells[place - 1][:1].isalpha() and cells[place][:1].isalpha()
            )
            if spans and name and name != self.required[0]:
                split[place - 1] = split[place] = name
        return split

    def _extended(self, header: Header, number: int, cells: Sequence[str]) -> Header:
        """The header with one more row. A heading replaces the one above it, and a tag only fills a gap."""
        headings = [
            cell if cell and not (above and HXL_TAG.fullmatch(cell)) else above
            for above, cell in zip_longest(header.headings, cells, fillvalue="")
        ]
        names = list(map(self._named, headings))
        aliases = (enumerate(map(self._aliased, texts)) for texts in (headings, cells))
        for guesses in (self._split(header, cells).items(), *aliases):
            settled = set(names)
            for place, alias in guesses:
                if names[place] is None and alias not in settled:
                    names[place] = alias
        return Header(number, headings, names)

    def _named(self, heading: str) -> str | None:
        return self._by_spelling.get(fold(heading), self._by_spelling.get(_words(heading)))

    def _aliased(self, heading: str) -> str | None:
        """By a listed alias, or by the last word of a tag."""
        key = _words(heading).replace(" +", "+")
        name = next((name for name, others in self.aliases.items() if key in others), None)
        return name or (self._named(re.split("[#+]", key)[-1]) if HXL_TAG.fullmatch(heading) else None)

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        known = {name: name for name in (*self.required, *self.optional)}
        own = {heading: known.get(name, "") for heading, name in (self.headings or {}).items()}
        pairs = [
            (spell(text), table[text]) for table in (known, own) for spell in (_words, fold) for text in table
        ]
        return {key: name for key, name in pairs if key}


def top_rows(rows: Iterable[Sequence[object]]) -> Iterator[tuple[int, list[str]]]:
    """The number and texts of each row that could be a header."""
    for number, row in enumerate(islice(rows, SEARCHED_ROWS), 1):
        if any(cells := [as_text(cell)[:MAX_NAME] for cell in row[: MAX_COLUMNS + 1]]):
            yield number, cells


def _words(heading: str) -> str:
    """A heading without its punctuation, so that 'Needed by:' is the column needed-by."""
    return re.sub(r"[\s_\-.:*()\[\]/,?]+", " ", fold(heading)).strip()


def _resembles(heading: str, name: str) -> bool:
    found, wanted = _words(heading), _words(name)
    return (
        any(f" {form} " in f" {found} " for form in (wanted, f"{wanted}s"))
        or sorted(found) == sorted(wanted)
        or nearest(found, [wanted], MISSPELLING) is not None
    )
