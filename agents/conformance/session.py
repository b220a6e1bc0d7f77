"""What every case of one run shares: the agent under test, and the voices in which the kit speaks to it."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from msgspec import Struct

from sutler.agents.coalition.public import Coalition, Role
from sutler.agents.conformance.accounts import Risk
from sutler.agents.conformance.verdicts import Skip
from sutler.agents.runtime.context import BURST_SECONDS
from sutler.protocols.cases.script import Part

REPLY_TIMEOUT = 5.0
"""Seconds to wait for a reply."""


class Letter(Struct, frozen=True):
    """A message that came to one of the kit's voices."""

    part: Part
    sender: str
    body: str
    metadata: Mapping[str, str]


class Voice(Struct, frozen=True):
    account: str
    send: Callable[[str, str, Mapping[str, str]], None]
    """Takes an address, a body and metadata."""


@dataclass
class Session:
    coalition: Coalition
    name: str
    fixture: bool
    reply_timeout: float = REPLY_TIMEOUT
    voices: dict[Part, Voice] = field(default_factory=dict)
    absences: dict[Part, str] = field(default_factory=dict)
    """Why a part has no voice."""
    mail: "asyncio.Queue[Letter]" = field(default_factory=asyncio.Queue)
    risk: Risk = field(default=lambda resource, facts: False)
    finished: set[str] = field(default_factory=set)
    """The ids of the kit's earlier dialogues."""
    quantities: set[str] = field(default_factory=set)
    """Those of the tasks that the kit has given a seeker, by which it tells their requests from real ones."""
    heard: bool = False
    tickets: dict[str, str] = field(default_factory=dict)
    """The task for which a seeker has used each."""
    _paid_until: dict[str, float] = field(default_factory=dict)

    @property
    def role(self) -> Role:
        return self.coalition.members[self.name].role

    @property
    def address(self) -> str:
        return self.coalition.address(self.name)

    def voice(self, part: Part) -> Voice:
        if part not in self.voices:
            raise Skip(self.absences.get(part, f"the coalition has no account to play the {part}"))
        return self.voices[part]

    def saved_up(self, part: Part) -> float:
        """How many seconds' worth of messages the kit may send at once: at most half of the limit's burst.

        The rival begins with none, since an earlier run may have just ended with its flood.
        """
        now = asyncio.get_running_loop().time()
        paid_until = self._paid_until.setdefault(self.voice(part).account, now if part == "rival" else 0)
        return min(now - paid_until, BURST_SECONDS / 2)

    async def keep_to_rate(self, part: Part) -> None:
        left = self.saved_up(part) - 1 / self.coalition.limits.rate
        self._paid_until[self.voice(part).account] = asyncio.get_running_loop().time() - left
        if left < 0:
            await asyncio.sleep(-left)

    def is_present(self, part: Part) -> bool:
        """Presence takes an account's stored mail, which in a real coalition may be irreplaceable."""
        return part == "member" or (self.fixture and part in ("rival", "colleague", "peer", "owner"))
