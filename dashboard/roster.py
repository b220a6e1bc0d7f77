"""Who is in the coalition, and what can be read of each. One bad journal never takes the others down."""

import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal, TypeVar

from sutler.agents.coalition.public import Coalition, Role
from sutler.agents.runtime.heartbeat import is_beating
from sutler.agents.runtime.journal import Journal, in_use, journal_names, journal_path
from sutler.agents.runtime.recovery import read_recovery
from sutler.agents.runtime.status import STATUS, Status
from sutler.protocols.errors import Failure

Found = TypeVar("Found")
Presence = Literal["online", "connecting", "not responding", "stopped", "not here", "unreadable"]

SETTLING_SECONDS = 5
"""A file is written before its commit can be read, so its times vouch only for reads made this much later."""


@dataclass
class Memory:
    """What outlasts a request, so that a long journal isn't summed up again for each."""

    summaries: dict[tuple[Path, Hashable], tuple[object, Any]] = field(default_factory=dict)
    """By journal and reader: the files' stamp with the reader's arguments, and what was found."""
    tallies: dict[Path, Any] = field(default_factory=dict)


@dataclass
class Agent:
    name: str
    role: Role | None
    organisation: str
    """Empty for a former member, whose journal remains."""
    path: Path
    memory: Memory
    presence: Presence = "not here"
    status: Status | None = None
    trouble: str = ""
    """Why the journal can't be read."""
    doubt: str = ""
    """If the agent knows that its journal has lost something: what happened, and what a person can do."""
    mended: Sequence[tuple[float, str]] = ()
    """When, and what, it restored or gave back after such a loss."""

    @property
    def readable(self) -> bool:
        return self.presence not in ("not here", "unreadable")

    def look(self) -> None:
        try:
            if not self.path.exists():
                return
            running = in_use(self.path)
            frozen = running and not is_beating(self.path)
        except OSError as error:
            self.presence, self.trouble = "unreadable", f"can't read {self.path}: {error.strerror}"
            return
        self.presence = "connecting" if running else "stopped"
        self.status = self.read(lambda journal: journal.find(STATUS, ""))
        if recovery := self.read(read_recovery):
            self.doubt, self.mended = recovery.advice or recovery.cause, recovery.notes
        if self.status:
            self.role = self.role or self.status.role
            if running and self.status.online:
                self.presence = "not responding" if frozen else "online"

    def read(self, reader: Callable[[Journal], Found]) -> Found | None:
        """What `reader` finds in the journal as it stands at one moment, or None if it can't be read."""
        if not self.readable:
            return None
        try:
            with Journal.read(self.path) as journal:
                return reader(journal)
        except Failure as error:
            self.presence, self.trouble = "unreadable", str(error)
            return None

    def recall(self, reader: Callable[..., Found], *arguments: object, use: Hashable = None) -> Found | None:
        """`reader(journal, *arguments)`, read anew only if the arguments or the files have changed.

        One result is kept for each reader and `use`.
        """
        stamp, key = self._stamp(), (self.path, (reader, use))
        found: Found | None
        known, found = self.memory.summaries.get(key, (None, None))
        if stamp is None or found is None or known != (stamp, arguments):
            found = self.read(lambda journal: reader(journal, *arguments))
            self.memory.summaries[key] = ((stamp, arguments), found)
        return found

    def _stamp(self) -> Hashable:
        try:
            files = [path.stat() for path in sorted(self.path.parent.glob("*.sqlite*")) if _holds_data(path)]
        except OSError:
            return None
        if not files or any(time.time() - file.st_mtime < SETTLING_SECONDS for file in files):
            return None
        return tuple((file.st_ino, file.st_mtime_ns, file.st_size) for file in files)


def _holds_data(path: Path) -> bool:
    """Readers write to SQLite's shared-memory file, and leave an empty log behind them."""
    return not path.name.endswith("-shm") and path.stat().st_size > 0


class Roster:
    """The members in the coalition's order, and then former members whose journals remain."""

    def __init__(
        self, coalition: Coalition, state: Path, memory: Memory | None = None, problems: Sequence[str] = ()
    ) -> None:
        self.coalition = coalition
        self.problems = problems
        """What is wrong with the latest edit of `coalition.toml`."""
        self.agents: dict[str, Agent] = {}
        for name in dict.fromkeys([*coalition.members, *journal_names(state)]):
            member = coalition.members.get(name)
            role, organisation = (member.role, member.organisation) if member else (None, "")
            self.agents[name] = Agent(name, role, organisation, journal_path(state, name), memory or Memory())
            self.agents[name].look()

    def named(self, role: Role) -> list[Agent]:
        return [agent for agent in self.agents.values() if agent.role == role]

    def here(self, role: Role) -> list[Agent]:
        return [agent for agent in self.named(role) if agent.readable]

    def elsewhere(self, role: Role) -> list[Agent]:
        """Those whose journals can't be read here, and so are missing from any total."""
        return [agent for agent in self.named(role) if not agent.readable]

    def read(self, name: str, reader: Callable[..., Found], *arguments: object) -> Found | None:
        """`reader(journal, *arguments)`, or None unless that member's journal can be read here."""
        agent = self.agents.get(name)
        return agent.read(lambda journal: reader(journal, *arguments)) if agent else None

    def presence(self, name: str) -> Presence:
        return self.agents[name].presence if name in self.agents else "not here"

    @property
    def today(self) -> date:
        return datetime.now(self.coalition.zone).date()

    def address_of(self, name: str) -> str:
        return self.coalition.address(name) if name in self.coalition.members else name

    def whose(self, presence: Presence) -> list[Agent]:
        return [agent for agent in self.agents.values() if agent.presence == presence]

    def name_at(self, address: str) -> str:
        return self.coalition.by_address.get(address, address)
