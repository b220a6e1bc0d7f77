"""What the three roles have in common: a message or a timer in, messages out, and no I/O of their own."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Generic, TypeVar

from sutler import __version__
from sutler.agents.coalition.public import Coalition
from sutler.agents.runtime.chat.contacts import Contacts
from sutler.agents.runtime.commands import Commands
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.recovery import Recovery
from sutler.agents.runtime.routing import Endpoint, Router
from sutler.agents.runtime.status import STATUS, Status
from sutler.protocols.errors import BadInput

Config = TypeVar("Config")

ENCRYPTED = "\0encrypted"
"""Stands in for the body of an end-to-end encrypted message. No real body holds a NUL."""


class Core(ABC, Generic[Config]):
    """A role. A subclass sets up its endpoints, and says who may talk to each."""

    commands: Commands
    contacts: Contacts | None = None
    """The people whom it chats with."""
    recovery: Recovery | None = None
    """For a role that has bookings."""

    def __init__(self, context: Context, config: Config) -> None:
        self.context = context
        self.config = config
        self.router = Router()
        self._statuses = context.journal.table(STATUS)
        role = context.coalition.members[context.name].role
        self.status = self._statuses.get("") or Status(context.name, role, created=context.clock())
        if self.status.role != role:
            cause = f"{context.name} is now a {role}; give the new member a new name"
            raise BadInput(f"{context.journal.name} is a {self.status.role}'s journal, but {cause}")

    @abstractmethod
    def routes(self) -> Mapping[Endpoint, Iterable[str]]:
        """Every endpoint, with the names of the members who may talk to it."""

    @abstractmethod
    def apply_config(self) -> None:
        """Bring everything into line with `self.config` and the coalition."""

    def start(self) -> None:
        """Pick up where the journal left off."""
        self.configure(self.context.coalition, self.config)
        self.set_online(False)

    def configure(self, coalition: Coalition, config: Config) -> None:
        self.context.coalition, self.config = coalition, config
        self.apply_config()
        self.router = Router()
        for endpoint, names in self.routes().items():
            self.router.add(endpoint, map(coalition.address, names))
        if self.contacts:
            for person in self.contacts.people:
                self.router.add_person(person, self.contacts.receive)
        self.status.name, self.status.version, self.status.seed = (
            self.context.name,
            __version__,
            coalition.seed,
        )
        self.report_problem("")

    def drop_former_members(self, coalition: Coalition) -> None:
        """Stop hearing the members that `coalition` no longer has."""
        self.router.remove(self.context.coalition.by_address.keys() - coalition.by_address.keys())

    def receive(self, sender: str, body: str) -> None:
        self.router.receive(sender, body)

    def set_online(self, online: bool) -> None:
        self.context.online = self.status.online = online
        self._statuses.put("", self.status)
        if online:
            for endpoint in self.routes():
                endpoint.connected()
            if self.contacts:
                self.contacts.connected()

    def report_problem(self, problem: str) -> None:
        self.status.problem = problem
        self._statuses.put("", self.status)

    def stop(self) -> None:
        """Write down anything that was put off."""
        self.set_online(False)
