"""All that a core knows of the world. The network's shell and the in-memory driver each supply one."""

import logging
import secrets
from collections.abc import Callable, Hashable
from random import Random
from typing import Any

from sutler.agents.coalition.public import Coalition
from sutler.agents.runtime.journal import Journal
from sutler.agents.runtime.timers import Timers
from sutler.protocols.codec import Message

Offload = Callable[[Callable[[], Any], Callable[[Any], None]], None]
Outgoing = tuple[str, Message | str]
"""An address, and a protocol message or plain text for a person."""

BURST_SECONDS = 10
"""A sender that was quiet may spend this many seconds of its rate at once."""


def new_id(now: float) -> str:
    """Never reused, whatever the seed.

    The time comes first, to the microsecond, so that a commit changes one page of an index and not dozens.
    """
    return f"{int(now * 1e6):x}{secrets.token_hex(7)}"


class Context:
    def __init__(self, coalition: Coalition, name: str, journal: Journal, clock: Callable[[], float]) -> None:
        self.coalition = coalition
        self.name = name
        self.journal = journal
        self.clock = clock
        self.timers = Timers(clock)
        self.outbox: list[Outgoing] = []
        self.online = False
        self.log = logging.getLogger(f"sutler.{name}")
        self.offload: Offload = lambda work, then: then(work())
        """Does slow work. A shell replaces this with one that doesn't hold up its loop."""
        self._paid_until: dict[str, float] = {}

    def random(self, purpose: str) -> Random:
        """A stream of its own for each member and purpose, all decided by the coalition's seed."""
        return Random(f"{self.coalition.seed}/{self.name}/{purpose}")

    def new_id(self) -> str:
        return new_id(self.clock())

    def after(self, seconds: float, key: Hashable, action: Callable[[], None]) -> None:
        self.timers.set(key, self.clock() + seconds, action)

    def within_rate(self, sender: str) -> bool:
        """Charge one message to a sender, unless it is over the coalition's limit."""
        now = self.clock()
        paid_until = self._paid_until.get(sender, now)
        if not now <= paid_until <= now + 2 * BURST_SECONDS:  # it was quiet, or the clock was set back
            paid_until = now
        elif paid_until >= now + BURST_SECONDS:
            return False
        self._paid_until[sender] = paid_until + 1 / self.coalition.limits.rate
        return True

    def drain(self) -> list[Outgoing]:
        """Commit the journal, and hand over what may be sent only once that is on the disk."""
        self.journal.commit()
        if self.outbox:
            self.journal.sync()
        outgoing, self.outbox = self.outbox, []
        return outgoing
