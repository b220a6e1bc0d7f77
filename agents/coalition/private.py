"""What reading any member's private file has in common: names checked against the coalition."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from sutler.agents.coalition.public import ADDRESS, Coalition
from sutler.agents.files.headers import IGNORE
from sutler.agents.files.source import capped
from sutler.agents.files.spelling import fold, match
from sutler.agents.files.toml import Document
from sutler.protocols.errors import BadInput

Keys = Sequence[str | int]
Item = TypeVar("Item")


class PrivateFile:
    """A member's document, which collects problems so that they are all reported at once."""

    def __init__(self, coalition: Coalition, name: str) -> None:
        self.coalition = coalition
        self._organisation = coalition.members[name].organisation
        self.document = Document(coalition.member_path(name))
        self._problems: list[str] = []

    def complain(self, keys: Keys, cause: str) -> None:
        self._problems.append(self.document.problem(keys, cause))

    def attempt(self, keys: Keys, read: Callable[[], Item]) -> Item | None:
        """What `read` gives, or None after noting why it failed."""
        try:
            return read()
        except (ValueError, BadInput) as error:
            self.complain(keys, str(error))
            return None

    def name(self, keys: Keys, text: str, known: Iterable[str]) -> str:
        """The known name that is meant. After a complaint, the text as it is."""
        return self.attempt(keys, lambda: match(text, known)) or text

    def entries(
        self, keys: Keys, table: Mapping[str, Item], known: Collection[str]
    ) -> Iterator[tuple[str, Keys, Item]]:
        """The known name, place and item of each entry in a table."""
        seen = set()
        for text, item in table.items():
            place = [*keys, text]
            name = self.name(place, text, known)
            if name in seen:
                self.complain(place, f"{name!r} is set twice")
            elif name in known:
                yield name, place, item
            seen.add(name)

    def headings(self, table: Mapping[str, str], columns: Sequence[str]) -> dict[str, str]:
        """`[columns]`: each of the member's own headings, with the column of a table that it stands for."""
        known = columns if IGNORE in map(fold, columns) else [*columns, IGNORE]
        return {heading: self.name(["columns", heading], text, known) for heading, text in table.items()}

    def coordinator(self, text: str | None) -> str | None:
        return None if text is None else self.name(["coordinator"], text, self.coalition.named("coordinator"))

    def organisations(self, key: str, written: str | list[str] | None) -> frozenset[str]:
        """One organisation, a list of them, or "coalition" for all. By default, the member's own."""
        known = self.coalition.organisations
        if written is None:
            return frozenset([self._organisation])
        if isinstance(written, list):
            return frozenset(self.name([key], text, known) for text in written)
        if fold(written) == "coalition":
            return frozenset(known)
        return frozenset([self.name([key], written, ["coalition", *known])])

    def people(self, key: str, written: str | Sequence[str]) -> tuple[str, ...]:
        """One chat address or several, each once."""
        texts, coalition = [written] if isinstance(written, str) else written, self.coalition
        addresses = tuple(dict.fromkeys(text.strip().lower() for text in texts))
        for address in addresses:
            if not ADDRESS.fullmatch(address):
                example = f"ada-phone@{coalition.domain}"
                self.complain([key], f"must be a chat address such as {example}, with no /resource")
            if address in coalition.by_address:
                self.complain(
                    [key], "this is an agent's address; a person needs a login of their own in `accounts`"
                )
        return addresses

    def finish(self) -> None:
        if self._problems:
            raise BadInput(*capped(self._problems, str(self.document.path)))
