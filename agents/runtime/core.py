"""What the three roles have in common: a message or a timer in, messages out, and no I/O of their own."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Generic, TypeVar

from sutler.agents.coalition.public import Coalition
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.status import STATUS, Status, version
from sutler.protocols.errors import BadInput

Config = TypeVar("Config")

ENCRYPTED = "\0encrypted"
"""Stands in for the body of an end-to-end encrypted message. No real body holds a NUL."""


class Endpoint(ABC):
    """One side of one kind of conversation."""

    @abstractmethod
    def receive(self, sender: str, peer: str, body: str) -> None:
        """Take a body from the full JID `sender`, whose bare JID is `peer`."""

    def connected(self) -> None:  # noqa: B027 (optional)
        """The link is up, and anything sent earlier may have been lost."""


class Core(ABC, Generic[Config]):
    """A role. Each member that may talk to it has one endpoint; anyone else gets nothing."""

    def __init__(self, context: Context, config: Config) -> None:
        self.context = context
        self.config = config
        self.endpoints: list[Endpoint] = []
        self._routes: Mapping[str, Endpoint] = {}
        self._statuses = context.journal.table(STATUS)
        role = context.coalition.members[context.name].role
        self.status = self._statuses.get("") or Status(context.name, role, created=context.clock())
        if self.status.role != role:
            cause = f"{context.name} is now a {role}; give the new member a new name"
            raise BadInput(f"{context.journal.name} is a {self.status.role}'s journal, but {cause}")

    @abstractmethod
    def routes(self) -> Mapping[str, Endpoint]:
        """The endpoint for each bare JID that may talk to this agent."""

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
        self._routes = self.routes()
        self.status.version, self.status.seed = version(), coalition.seed
        self.report_problem("")

    def shut_out_all_but(self, coalition: Coalition) -> None:
        """Stop hearing the members that `coalition` no longer has."""
        gone = self.context.coalition.by_address.keys() - coalition.by_address.keys()
        self._routes = {peer: endpoint for peer, endpoint in self._routes.items() if peer not in gone}

    def receive(self, sender: str, body: str) -> None:
        peer = sender.partition("/")[0]
        if endpoint := self._routes.get(peer):
            endpoint.receive(sender, peer, body)

    def set_online(self, online: bool) -> None:
        self.context.online = self.status.online = online
        self._statuses.put("", self.status)
        if online:
            for endpoint in self.endpoints:
                endpoint.connected()

    def report_problem(self, problem: str) -> None:
        self.status.problem = problem
        self._statuses.put("", self.status)

    def stop(self) -> None:
        """Write down anything that was put off."""
        self.set_online(False)
