"""What a provider may ask about a request, and the values that answer it."""

import sys
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

from sutler.agents.files.cells import as_text, read_number
from sutler.agents.files.dates import read_date
from sutler.agents.files.spelling import Names
from sutler.protocols.tasks import Value


@dataclass(frozen=True)
class Attribute:
    """A choice among listed `values`, a date or a number."""

    name: str
    kind: Literal["choice", "date", "number"]
    values: tuple[str, ...] = ()

    def read(self, raw: object) -> Value:
        """The value that a person meant: a listed spelling, an ISO date or a float. Else a ValueError."""
        if self.kind == "number":
            return read_number(raw)
        if self.kind == "date":
            return read_date(raw).isoformat()
        if isinstance(raw, str) and raw in self._names.exact:
            return raw
        if isinstance(raw, bool) and (word := self._names.find("yes" if raw else "no")):
            return word
        return self._names.match(as_text(raw))

    def admits(self, value: Value) -> bool:
        """Whether a peer's value is exactly one that `read` could have given."""
        if not isinstance(value, str):
            return self.kind == "number" and not isinstance(value, bool) and abs(value) <= sys.float_info.max
        if self.kind == "choice":
            return value in self._names.exact
        try:
            return self.kind == "date" and date.fromisoformat(value).isoformat() == value
        except ValueError:
            return False

    @cached_property
    def _names(self) -> Names:
        return Names(self.values)
