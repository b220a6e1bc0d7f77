"""Both sides of `sutler.lessons/1`.

A seeker pushes its news to its peers after a pause. A peer that finds a gap asks for what it lacks, so a
lost message is made good by the next one, and seekers with no news send nothing.
"""

import math
from collections import defaultdict
from functools import partial

import msgspec
from msgspec import Struct

from sutler.agents.coalition.public import Coalition
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.journal import Journal, Schema
from sutler.agents.runtime.routing import Endpoint
from sutler.agents.seeker.config import SeekerConfig
from sutler.agents.seeker.learner import Learner
from sutler.agents.seeker.records import ENCOUNTERS
from sutler.agents.seeker.strategy import Strategy
from sutler.protocols.codec import MAX_BODY, Message
from sutler.protocols.lessons import LESSONS, MAX_LESSONS, MAX_QUESTIONS, AskLessons, Lesson, Lessons

MAX_PEERS = 8
KEPT = 1000
"""The latest lessons that are offered, and that are stored from each peer."""
PUSH_PAUSE, ASK_PAUSE = 2.0, 0.25
_LONGEST = MAX_BODY // MAX_LESSONS - 100
"""In bytes. A longer lesson isn't shared, so that a full message always fits."""


class PeerProgress(Struct):
    epoch: float | None = None
    end: int = 0
    """How many of the peer's dialogues have been heard of."""
    stored: int = 0


class HeardLesson(Struct, frozen=True):
    peer: str
    number: int
    lesson: Lesson


PEERS = Schema("lesson_peers", PeerProgress)
HEARD = Schema("lessons", HeardLesson)
"""By peer and number modulo `KEPT`, so that a new lesson replaces the oldest.

A space parts the two, which is how `renaming` finds the peer.
"""


def peers_of(coalition: Coalition, seeker: str, config: SeekerConfig) -> list[str]:
    """The other seekers that it shares with: the nearest in the coalition's file, if there are too many."""
    names = [
        name
        for name in coalition.named("seeker")
        if name == seeker or coalition.members[name].organisation in config.share_with
    ]
    ring = names[names.index(seeker) + 1 :] + names[: names.index(seeker)]
    return list(dict.fromkeys(ring[: MAX_PEERS // 2] + ring[-MAX_PEERS // 2 :]))


def stored_lessons(journal: Journal) -> dict[str, list[Lesson]]:
    """By peer, oldest first."""
    stored = defaultdict(list)
    for heard in sorted(journal.records(HEARD), key=lambda heard: heard.number):
        stored[heard.peer].append(heard.lesson)
    return stored


def teach(strategy: Strategy, coalition: Coalition, seeker: str, peer: str, lessons: list[Lesson]) -> None:
    """Give a seeker's strategy those of a peer's lessons whose facts the coalition knows."""
    members, attributes = coalition.members, coalition.attributes
    known = [
        lesson
        for lesson in lessons
        if all(name in attributes and attributes[name].admits(value) for name, value in lesson.facts.items())
    ]
    strategy.hear(peer, members[peer].organisation == members[seeker].organisation, known)


class LessonExchange(Endpoint):
    protocol = LESSONS

    def __init__(self, context: Context, epoch: float, learner: Learner) -> None:
        self._context, self._epoch, self._learner = context, epoch, learner
        self._progress = context.journal.table(PEERS)
        self._heard = context.journal.table(HEARD)
        self._pushed = context.journal.last_number(ENCOUNTERS)
        self.peers: list[str] = []
        self._taught: set[str] = set()
        """The peers whose stored lessons the learner has had."""

    def apply_config(self, config: SeekerConfig, learner: Learner) -> None:
        if learner is not self._learner:
            self._learner, self._taught = learner, set()
        learner.on_learned = self._push_soon
        before, self.peers = self.peers, peers_of(self._context.coalition, self._context.name, config)
        if untaught := set(self.peers) - self._taught:
            self._taught |= untaught
            for peer, lessons in stored_lessons(self._context.journal).items():
                if peer in untaught:
                    self._teach(peer, lessons)
        if self.peers != before:
            self.connected()

    def connected(self) -> None:
        for peer in self.peers:
            self._give(peer, self._pushed)
            self._ask(peer)

    def receive(self, sender: str, peer: str, message: Message) -> None:
        name = self._context.coalition.by_address[peer]
        move = message.move if name in self.peers and self._context.within_rate(peer) else None
        if isinstance(move, AskLessons):
            self._give(name, move.start)
        elif isinstance(move, Lessons):
            self._take(name, move)

    def _push_soon(self) -> None:
        if self.peers and self not in self._context.timers:
            self._context.after(PUSH_PAUSE, self, self._push)

    def _push(self) -> None:
        for peer in self.peers:
            self._give(peer, self._pushed)
        self._pushed = self._context.journal.last_number(ENCOUNTERS)

    def _give(self, peer: str, start: int) -> None:
        """Only our own dialogues, and none that told a fact which the file keeps from any provider."""
        journal = self._context.journal
        latest = journal.last_number(ENCOUNTERS)
        first = max(latest - KEPT, 0)
        start = min(max(start, first), latest)
        end = min(start + MAX_LESSONS, latest)
        setting = self._learner.setting
        public = {
            name
            for name in setting.attributes
            if max((cost[name] for cost in setting.costs.values()), default=math.inf) < math.inf
        }
        lessons = [
            lesson
            for encounter in journal.records(ENCOUNTERS, "WHERE number > ? AND number <= ?", start, end)
            for lesson in [encounter.lesson()]
            if public.issuperset(lesson.facts)
            and len(lesson.questions) <= MAX_QUESTIONS
            and len(msgspec.json.encode(lesson)) <= _LONGEST
        ]
        self._send(peer, Lessons(self._epoch, first, start, end, latest, lessons))

    def _take(self, peer: str, move: Lessons) -> None:
        progress = self._progress.get(peer) or PeerProgress()
        if move.epoch != progress.epoch:
            progress.epoch, progress.end = move.epoch, 0
        progress.end = min(progress.end, move.latest)  # its journal may be an older copy
        if max(progress.end, move.first) == move.start < move.end:
            progress.end = move.end
            for lesson in move.lessons:
                self._heard.put(
                    f"{peer} {progress.stored % KEPT}", HeardLesson(peer, progress.stored, lesson)
                )
                progress.stored += 1
            self._teach(peer, move.lessons)
        self._progress.put(peer, progress)
        if progress.end < move.latest:
            self._context.after(ASK_PAUSE, (self, peer), partial(self._ask, peer))

    def _teach(self, peer: str, lessons: list[Lesson]) -> None:
        teach(self._learner.strategy, self._context.coalition, self._context.name, peer, lessons)

    def _ask(self, peer: str) -> None:
        self._send(peer, AskLessons((self._progress.get(peer) or PeerProgress()).end))

    def _send(self, peer: str, move: AskLessons | Lessons) -> None:
        if self._context.online and peer in self.peers:
            address = self._context.coalition.address(peer)
            self._context.outbox.append((address, Message(LESSONS.name, "", 0, move)))
