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
    _paid_until: float = 0.0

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

    async def keep_to_rate(self) -> None:
        """Spend at most half of the burst that the coalition's limit allows."""
        now = asyncio.get_running_loop().time()
        self._paid_until = max(self._paid_until, now - BURST_SECONDS / 2) + 1 / self.coalition.limits.rate
        if self._paid_until > now:
            await asyncio.sleep(self._paid_until - now)
