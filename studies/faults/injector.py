"""The faults. Each is aimed at a process or a link of the run's own."""

import asyncio
import os
import signal
from collections import Counter
from contextlib import suppress
from random import Random

from sutler.agents.processes.supervisor import Supervisor
from sutler.server.base import Server
from sutler.studies.faults.forgetting import Forgetting
from sutler.studies.faults.relay import Relay

KINDS = (
    "kill a seeker",
    "kill a provider",
    "kill a coordinator",
    "kill the server",
    "freeze a member",
    "freeze the server",
    "reset a link",
    "black-hole a link",
    "restore a journal",
    "delete a journal",
)
_WEIGHTS = (4, 4, 2, 1, 3, 0.5, 3, 1, 2, 1)


class FaultInjector:
    def __init__(
        self, server: Server, members: Supervisor, relay: Relay, forgetting: Forgetting, rng: Random
    ) -> None:
        self._forgetting = forgetting
        self._server, self._members, self._relay, self._rng = server, members, relay, rng
        self.counts: Counter[str] = Counter()
        self.frozen: set[int] = set()
        self.hold_server = False
        """Whether a dead server is to stay dead."""

    def poll(self) -> None:
        if not self.hold_server:
            self._server.start()

    async def strike(self) -> None:
        """One fault: first each kind in turn, then at random. A fault that finds no target isn't counted."""
        done = self.counts.total()
        kind = KINDS[done] if done < len(KINDS) else self._rng.choices(KINDS, _WEIGHTS)[0]
        while not self._try(kind):
            await asyncio.sleep(0.2)
            kind = kind if done < len(KINDS) else self._rng.choices(KINDS, _WEIGHTS)[0]
        self.counts[kind] += 1

    def thaw(self, pid: int) -> None:
        self.frozen.discard(pid)
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)

    def thaw_all(self) -> None:
        for pid in list(self.frozen):
            self.thaw(pid)

    def _try(self, kind: str) -> bool:
        action, _, target = kind.split(" ")
        if target == "link":
            links = [link for link in self._relay.links if not link.black_hole]
            if links and action == "reset":
                self._rng.choice(links).reset()
            elif links:
                self._rng.choice(links).black_hole = True
            return bool(links)
        if target == "journal":
            return self._lose_journal(restore=action == "restore")
        pids = [pid for pid in self._targets(target) if pid not in self.frozen]
        if not pids:
            return False
        pid = self._rng.choice(pids)
        try:
            os.kill(pid, signal.SIGKILL if action == "kill" else signal.SIGSTOP)
        except ProcessLookupError:
            return False
        if action == "freeze":
            self.frozen.add(pid)
            asyncio.get_running_loop().call_later(self._rng.uniform(0.5, 6), self.thaw, pid)
        return True

    def _lose_journal(self, restore: bool) -> bool:
        member = self._rng.choice(self._forgetting.members)
        pid = self._members.pids.get(member)
        if not pid or member not in self._members.ready or not self._forgetting.mended():
            return False
        with suppress(ProcessLookupError):
            self._forgetting.strike(member, pid, restore, with_watermark=self._rng.random() < 0.3)
        return True

    def _targets(self, target: str) -> list[int]:
        if target == "server":  # not while it is starting
            return [self._server.pid] if self._server.running and self._relay.links else []
        members = self._members
        chosen = [name for name in members.names if name.startswith(target) or target == "member"]
        return [pid for name in chosen if name in members.ready and (pid := members.pids.get(name))]
