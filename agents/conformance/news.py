"""What the agent says over `sutler.booking/1`, whether in a dialogue of its own or in a reply."""

from collections.abc import Iterator
from typing import Any

from sutler.agents.conformance.checkers import Body, Said, fits
from sutler.agents.conformance.verdicts import Breach
from sutler.protocols.booking import BOOKING
from sutler.protocols.cases.script import Part

REPLIES = {"amend": "amended", "update": "ack", "release": "ack"}
"""The kit's answer to each move with which the agent opens or gives up a dialogue."""


class News:
    def __init__(self) -> None:
        self.heard: list[Said] = []
        self.unanswered: list[Said] | None = None
        """A list while the kit plays deaf."""
        self._statements: dict[int, Body] = {}

    def find(self, part: Part, kind: str, expected: Any) -> Any:
        """The first record that fits, or None."""
        record = next(self._fitting(part, kind, expected), None)
        if record and kind == "statements":
            before = self._statements.get(record["booking"], record)
            if record != before and record["revision"] <= before["revision"]:
                raise Breach("the booking changed, and its revision did not rise", "P1")
            self._statements[record["booking"]] = record
        return record

    def _fitting(self, part: Part, kind: str, expected: Any) -> Iterator[Any]:
        for said in self.heard:
            said.check_schema(BOOKING)
            if said.letter.part != part:
                continue
            if kind == "anything" and expected in said.letter.body:
                yield said.fields
            yield from (record for record in said.fields.get(kind, ()) if fits(record, expected))
