"""Both sides of `sutler.sharing/1`. Traffic is paced by the number of peers, so it doesn't grow with them."""

from collections import Counter, deque
from functools import partial

from msgspec import Struct

from sutler.agents.coordinator.owner_model import OwnerModel
from sutler.agents.coordinator.records import Window
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.routing import Endpoint
from sutler.protocols.codec import Message
from sutler.protocols.sharing import SERIES, SHARING, CatchUp, Observations, Series

PUSH_PAUSE = 1 / 80
"""Seconds, times the square of the messages in the last push: 0.05 s after 2, and 20 s after 40."""
RENEWAL_PAUSE_PER_PEER = 3.0
FIRST_RETRY = 1.0
TRIES_PER_CANDIDATE = 6
"""A peer that has never answered this many catch-ups makes way for another, if another is waiting."""


class _Follower(Struct):
    address: str
    sent: int
    until: float


def _send(context: Context, address: str, move: CatchUp | Observations) -> None:
    if context.online:
        context.outbox.append((address, Message(SHARING.name, move.series, 0, move)))


class Sharing(Endpoint):
    protocol = SHARING

    def __init__(self, context: Context, model: OwnerModel) -> None:
        self._context = context
        self.source = Source(context, model)
        self.following = Following(context, model)

    def connected(self) -> None:
        self.following.renew_all()

    def receive(self, sender: str, peer: str, message: Message) -> None:
        move = message.move if self._context.within_rate(peer) else None
        name = self._context.coalition.by_address[peer]
        if isinstance(move, CatchUp):
            self.source.catch_up(name, sender, move)
        elif isinstance(move, Observations):
            self.following.take(name, move)


class Source:
    """Gives our own values, and no one else's, to those whom we share with."""

    def __init__(self, context: Context, model: OwnerModel) -> None:
        self._context = context
        self._model = model
        self._followers: dict[tuple[str, Series], _Follower] = {}
        self._next_push = 0.0

    def catch_up(self, name: str, address: str, move: CatchUp) -> None:
        if self._shares_with(name):
            until = self._context.clock() + self._context.coalition.timeouts.follow
            follower = self._followers[name, move.series] = _Follower(address, move.start, until)
            self._give(follower, self._model.own[move.series])

    def push_soon(self) -> None:
        if self._followers and self not in self._context.timers:
            self._context.timers.set(self, max(self._next_push, self._context.clock()), self._push)

    def _push(self) -> None:
        now, sent = self._context.clock(), 0
        for (name, series), follower in list(self._followers.items()):
            window = self._model.own[series]
            if follower.until < now or not self._shares_with(name):
                del self._followers[name, series]
            elif follower.sent < window.end:
                self._give(follower, window)
                sent += 1
        self._next_push = now + PUSH_PAUSE * sent**2

    def _give(self, follower: _Follower, window: Window) -> None:
        start = min(max(follower.sent, window.first), window.end)
        values = window.values[start - window.first :]
        _send(
            self._context,
            follower.address,
            Observations(window.series, window.epoch, window.first, start, values),
        )
        follower.sent = window.end

    def _shares_with(self, name: str) -> bool:
        member = self._context.coalition.members.get(name)
        return member is not None and member.organisation in self._model.config.share_with


class Following:
    """Keeps up with a bounded number of peers, holding each of their values exactly once."""

    def __init__(self, context: Context, model: OwnerModel) -> None:
        self._context = context
        self._model = model
        self.followed: list[str] = []
        self._candidates: deque[str] = deque()
        self._unanswered: Counter[tuple[str, Series]] = Counter()

    def apply_config(self) -> None:
        """Prefer peers whose values we hold, then our own organisation, then those after us in the file.

        Each coordinator starts from a different place in the file, so that none is followed by everyone.
        """
        coalition, me = self._context.coalition, self._context.name
        names = coalition.named("coordinator")
        ring = names[names.index(me) + 1 :] + names[: names.index(me)]
        held = {name for name, _ in self._model.windows}
        ours = coalition.members[me].organisation
        order = sorted(
            ring, key=lambda name: (name not in held, coalition.members[name].organisation != ours)
        )
        limit = self._model.config.max_peers
        self.followed, self._candidates = order[:limit], deque(order[limit:])
        self._model.keep_only(self.followed)
        self.renew_all()

    def renew_all(self) -> None:
        self._unanswered.clear()
        for place, name in enumerate(self.followed):
            for series in SERIES:
                self._renew_after(0.2 * place, name, series)

    def take(self, name: str, move: Observations) -> None:
        if name not in self.followed or move.start < move.first:
            return
        window = self._model.windows.get((name, move.series))
        if window and move.epoch < window.epoch:
            return
        if not window or move.epoch > window.epoch or move.first > window.end:
            window = Window(name, move.series, move.epoch, move.first)
            self._model.save(window)
        if move.start > window.end:  # a gap
            self._renew_after(0.1, name, move.series)
            return
        if fresh := move.values[window.end - move.start :]:
            window.extend(fresh)
            self._model.save(window)
        if self._unanswered.pop((name, move.series), 0):
            self._renew_after(self._renewal_pause(), name, move.series)

    def _renewal_pause(self) -> float:
        return min(RENEWAL_PAUSE_PER_PEER * len(self.followed), self._context.coalition.timeouts.follow / 3)

    def _renew_after(self, pause: float, name: str, series: Series) -> None:
        self._context.after(pause, (self, name, series), partial(self._renew, name, series))

    def _renew(self, name: str, series: Series) -> None:
        if name not in self.followed or not self._context.online:
            return
        windows, tries = self._model.windows, self._unanswered[name, series]
        if (
            tries >= TRIES_PER_CANDIDATE
            and self._candidates
            and not any((name, kind) in windows for kind in SERIES)
        ):
            self._replace(name)
            return
        window = windows.get((name, series))
        _send(
            self._context, self._context.coalition.address(name), CatchUp(series, window.end if window else 0)
        )
        self._unanswered[name, series] += 1
        self._renew_after(min(FIRST_RETRY * 2 ** min(tries, 10), self._renewal_pause()), name, series)

    def _replace(self, name: str) -> None:
        self._candidates.append(name)
        newcomer = self.followed[self.followed.index(name)] = self._candidates.popleft()
        for series in SERIES:
            del self._unanswered[name, series]
            self._renew_after(0, newcomer, series)
