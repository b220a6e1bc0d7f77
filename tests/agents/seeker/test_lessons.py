import json
import math
from random import Random

import pytest

from sutler.agents.coalition.public import Coalition, Limits, MemberEntry
from sutler.agents.files.attributes import Attribute
from sutler.agents.provider.config import ProviderConfig, Supply
from sutler.agents.provider.policy import Policy
from sutler.agents.provider.rules import Rule
from sutler.agents.runtime.journal import Journal
from sutler.agents.seeker import lessons
from sutler.agents.seeker.config import SeekerConfig
from sutler.agents.seeker.strategy import Choice, Option, Setting, Strategy
from sutler.agents.simulation.network import InMemoryNetwork
from sutler.protocols.codec import Message, encode
from sutler.protocols.lessons import LESSONS, Lesson, Lessons
from sutler.protocols.tasks import Task

VALUES = {"place": ("vik", "hofn"), "purpose": ("relief", "press")}
SEEKERS = {"ann": "red", "bob": "red", "cat": "red", "dan": "blue"}


class Listener(Strategy):
    def __init__(self, setting, rng):
        super().__init__(setting, rng)
        self.heard = []

    def choose(self, need):
        return Choice(Option("depot", (), 0.5, 0, 1))

    def learn(self, encounter):
        pass

    def hear(self, peer, colleague, lessons):
        self.heard += [(peer, lesson.quantity) for lesson in lessons]


class Network(InMemoryNetwork):
    """Each seeker shares with its own organisation. The depot asks for the place. Tasks' sizes count up."""

    def __init__(self, place_cost=1.0, loss=0.0):
        members = {name: MemberEntry("seeker", ours, f"{name}@localhost") for name, ours in SEEKERS.items()}
        members |= {name: MemberEntry("provider", name, f"{name}@localhost") for name in ("depot", "army")}
        kinds = {name: Attribute(name, "choice", values) for name, values in VALUES.items()}
        coalition = Coalition("test", ("jeep",), members, kinds, limits=Limits(rate=1e9))
        costs = {"depot": dict.fromkeys(VALUES, 1.0), "army": {"place": place_cost, "purpose": math.inf}}
        setting = Setting(("depot", "army"), ("jeep",), VALUES, costs, {}, 2.0, abstain=False)
        self.config = SeekerConfig(setting, f"{__name__}:Listener", attempts=1)
        policy = Policy(coalition, [Rule("", "permit", {"place": ((0, 1),)})], {})
        depot = ProviderConfig(policy, {"jeep": Supply("unlimited")}, explain=True)
        self.bodies, self.loss, self.luck, self.tasks = [], loss, Random(0), 0
        super().__init__(coalition, {**dict.fromkeys(SEEKERS, self.config), "depot": depot}, now=0.0)

    def start(self, name, config, journal):
        super().start(name, config, journal)
        if name in SEEKERS:
            core = self.seeker(name)
            exchange = lessons.LessonExchange(core.context, core.status.created, core.negotiator.learner)
            exchange.apply_config([SEEKERS[name]], core.negotiator.learner)
            core.router.add(exchange, map(self.coalition.address, SEEKERS))

    def deliver(self, letter):
        if LESSONS.name in letter[2]:
            self.bodies.append(letter[2])
            if self.luck.random() < self.loss:
                return
        for _ in range(1 + (self.luck.random() < self.loss)):
            super().deliver(letter)

    def work(self, count, seeker="ann"):
        sizes = range(self.tasks + 1, self.tasks + count + 1)
        self.tasks += count
        facts = {"place": "vik", "purpose": "press"}
        self.resource(seeker, [Task(f"task-{size}", "jeep", size, 77.0, facts) for size in sizes])
        self.run(seconds=30)

    def heard(self, name):
        return sorted(self.seeker(name).negotiator.learner.strategy.heard)


def from_ann(first, last):
    return [("ann", size) for size in range(first, last + 1)]


def test_a_lesson_holds_only_what_the_provider_heard_and_goes_once_to_colleagues_only():
    network = Network()
    network.work(60)
    assert network.heard("bob") == network.heard("cat") == from_ann(1, 60)
    assert network.heard("ann") == network.heard("dan") == []
    sent = [lesson for body in network.bodies for lesson in json.loads(body).get("lessons", [])]
    said = {"ending": "grant", "facts": {"place": "vik"}, "questions": ["place"]}
    assert sent[0] == {"provider": "depot", "resource": "jeep", "quantity": sent[0]["quantity"], **said}
    count = len(network.bodies)
    network.run(seconds=86_400)
    assert len(network.bodies) == count


def test_a_fact_that_is_kept_from_any_provider_is_kept_from_peers():
    network = Network(place_cost=math.inf)
    network.work(3)
    assert network.heard("bob") == []
    assert not any("vik" in body for body in network.bodies)


def test_lost_and_repeated_messages_are_made_good_by_the_next():
    network = Network(loss=0.4)
    for _ in range(8):
        network.work(9)
    network.loss = 0
    network.work(1)
    assert network.heard("bob") == network.heard("cat") == from_ann(1, 73)


def test_a_restart_recalls_a_bounded_store_and_a_new_journal_starts_again(monkeypatch):
    monkeypatch.setattr(lessons, "KEPT", 30)
    network = Network()
    for _ in range(4):
        network.work(20)
    network.start("bob", network.config, network.seeker("bob").context.journal)
    network.start("cat", network.config, Journal.in_memory())
    network.run(seconds=30)
    assert network.heard("bob") == network.heard("cat") == from_ann(51, 80)
    network.start("ann", network.config, Journal.in_memory())
    network.work(2)
    assert network.heard("bob") == from_ann(51, 82)


@pytest.mark.parametrize(("sender", "facts"), [("dan", {}), ("ann", {"place": 3.0}), ("ann", {"x": "vik"})])
def test_lessons_from_an_outsider_or_with_unknown_facts_are_dropped(sender, facts):
    network = Network()
    move = Lessons(5.0, 0, 0, 1, 1, [Lesson("depot", "jeep", 1, "grant", facts)])
    network.deliver((f"{sender}@localhost", "bob@localhost", encode(Message(LESSONS.name, "", 0, move))))
    assert network.heard("bob") == []
