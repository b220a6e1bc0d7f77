import json
import math
from random import Random

import pytest
from msgspec.structs import replace

from sutler.agents.coalition.public import Coalition, Limits, MemberEntry
from sutler.agents.files.attributes import Attribute
from sutler.agents.launcher.member import open_member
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
from tests.coalitions import write
from tests.network import eventually, serving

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
    """Each seeker shares with the reds. The depot asks for the place. Tasks' sizes count up."""

    def __init__(self, place_cost=1.0, loss=0.0):
        members = {name: MemberEntry("seeker", ours, f"{name}@localhost") for name, ours in SEEKERS.items()}
        members |= {name: MemberEntry("provider", name, f"{name}@localhost") for name in ("depot", "army")}
        kinds = {name: Attribute(name, "choice", values) for name, values in VALUES.items()}
        coalition = Coalition("test", ("jeep",), members, kinds, limits=Limits(rate=1e9))
        costs = {"depot": dict.fromkeys(VALUES, 1.0), "army": {"place": place_cost, "purpose": math.inf}}
        setting = Setting(("depot", "army"), ("jeep",), VALUES, costs, {}, 2.0, abstain=False)
        self.config = SeekerConfig(setting, f"{__name__}:Listener", attempts=1, share_with=frozenset(["red"]))
        policy = Policy(coalition, [Rule("", "permit", {"place": ((0, 1),)})], {})
        depot = ProviderConfig(policy, {"jeep": Supply("unlimited")}, explain=True)
        self.bodies, self.loss, self.luck, self.tasks = [], loss, Random(0), 0
        super().__init__(coalition, {**dict.fromkeys(SEEKERS, self.config), "depot": depot}, now=0.0)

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


def test_an_edit_to_share_with_takes_effect_and_a_peer_that_returns_is_heard_once():
    network = Network()

    def share(name, *organisations):
        config = replace(network.config, share_with=frozenset(organisations))
        network.seeker(name).configure(network.coalition, config)

    network.work(2)
    share("ann", "blue")
    share("bob")
    network.work(2)
    assert (network.heard("cat"), network.heard("dan")) == (from_ann(1, 2), from_ann(1, 4))
    share("ann", "red")
    share("bob", "red")
    network.work(1)
    assert network.heard("bob") == network.heard("cat") == from_ann(1, 5)
    assert network.heard("dan") == from_ann(1, 4)


def test_a_peer_is_heard_after_its_count_or_its_clock_went_back():
    network = Network()

    def tell(epoch, start, size):
        move = Lessons(epoch, start, start, start + 1, start + 1, [Lesson("depot", "jeep", size, "grant")])
        network.seeker("bob").receive("ann@localhost", encode(Message(LESSONS.name, "", 0, move)))

    tell(9.0, 50, 1)
    network.seeker("bob").receive(
        "ann@localhost", encode(Message(LESSONS.name, "", 0, Lessons(9.0, 0, 20, 20, 20, [])))
    )
    tell(9.0, 20, 2)
    tell(3.0, 0, 3)
    assert network.heard("bob") == from_ann(1, 3)


async def test_through_prosody_lessons_inform_a_colleague_until_the_file_keeps_them_back(tmp_path):
    colleagues = (
        'rival = { role = "seeker", organisation = "blue"',
        'rival = { role = "seeker", organisation = "red"',
    )
    folder = write(tmp_path, {"coalition.toml": colleagues, "members/crew.toml": "concurrency = 1"})
    pump = Task("pump", "pump", facts={"purpose": "repair", "place": "farm"})

    def heard():
        return lessons.stored_lessons(rival.agent.core.context.journal)["crew"]

    with serving(folder):
        async with open_member(folder, "crew") as crew:
            async with open_member(folder, "yard"), open_member(folder, "store"):
                await crew.request([pump])
                async with open_member(folder, "rival") as rival:
                    await eventually(lambda: len(heard()) == 2)
                    (advice,) = (await rival.dry_run([pump])).advice
                    assert (
                        "place"
                        in {lead.provider: lead.volunteer + lead.may_ask for lead in advice.leads}["yard"]
                    )
                await crew.request([replace(pump, id="second", facts={"purpose": "repair", "place": "dike"})])
                await crew.request([Task("third", "boat", facts={"purpose": "survey"})])
            config = crew.agent.core.config
            (folder / "members/crew.toml").write_text('[disclosure]\nplace = { store = "never" }')
            await eventually(lambda: crew.agent.core.config is not config)
            async with open_member(folder, "rival") as rival:
                await eventually(lambda: any(lesson.resource == "boat" for lesson in heard()))
                assert {lesson.facts.get("place") for lesson in heard()} == {"farm", None}
