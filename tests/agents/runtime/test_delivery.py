"""Real cores, with a network that loses, repeats and delays, and members that crash at any point."""

from random import Random

import pytest

from sutler.agents.runtime.journal import Journal
from sutler.protocols.tasks import Task
from sutler.studies.faults import audit
from tests.stage import Stage

HASTY = "[timeouts]\nreply = 3\nquestion = 9\noffer = 2\nwait = 12\n[members]"
QUICK = 'strategy = "nl+dt"\ncoordinator = "olga"\n[substitutes]\npump = { sandbags = 0.5 }'
OPENING = {"yard": {"pump": 3, "boat": 2, "sandbags": 100}, "store": {"sandbags": 50}}


class Storm(Stage):
    def __init__(self, folder, rng):
        self.rng, self.raging, self.delayed, self.stragglers = rng, False, [], []
        changes = {
            "coalition.toml": ("[members]", HASTY),
            "members/crew.toml": QUICK,
            "members/rival.toml": QUICK,
        }
        super().__init__(folder, "crew", "rival", "yard", "store", "olga", changes=changes)

    def happens(self, chance):
        return self.raging and self.rng.random() < chance

    def collect(self, core):
        journal = core.context.journal
        if self.happens(0.03):  # a crash before the commit
            journal.connection.rollback()
        else:
            journal.commit()
            if not self.happens(0.03):  # a crash after the commit, before anything is sent
                return super().collect(core)
        return self.start(core.context.name, core.config, Journal(journal.connection, "reopened"))

    def deliver(self, letter):
        if self.happens(0.25):
            self.rng.choice([self.delayed, self.stragglers]).append(letter)
        if self.delayed and self.rng.random() < 0.2:
            self.in_transit.append(self.delayed.pop(self.rng.randrange(len(self.delayed))))
        if self.happens(0.3):
            return
        if letter[1].startswith("olga-phone") and " from " in letter[2]:
            words = self.rng.choice(["yes", "yes", "no", "dike", "don't know", "later"])
            self.in_transit.append((letter[1], letter[0], f"{letter[2].split()[0]} {words}"))
        super().deliver(letter)


def weather(folder, seed):
    rng = Random(seed)
    storm = Storm(folder, rng)
    submitted = {"crew": [], "rival": []}
    for number in range(30):
        name = rng.choice(list(submitted))
        seeker = storm.seeker(name)
        if submitted[name] and rng.random() < 0.3:
            seeker.scheduler.release(rng.choice(submitted[name]))
        facts = {
            "purpose": rng.choice(["rescue", "repair", "survey"]),
            "place": rng.choice(["dike", "town", "farm"]),
        }
        resource, quantity = rng.choice([("pump", 1), ("pump", 2), ("boat", 1), ("sandbags", 35)])
        seeker.intake.submit(
            [Task(f"t{number}", resource, quantity, facts=dict(list(facts.items())[: rng.randint(1, 2)]))]
        )
        submitted[name].append(f"t{number}")
        seeker.context.journal.commit()
        storm.raging = True
        storm.run(seconds=rng.uniform(0, 3))
    storm.raging = False
    storm.run(seconds=100)
    storm.in_transit.extend(storm.delayed + storm.stragglers)
    storm.delayed.clear()
    storm.run(seconds=100)
    return storm, submitted


def problems(storm, submitted):
    journals = {name: core.context.journal.connection for name, core in storm.cores.items()}
    return [
        *audit.audit_tasks(journals, submitted),
        *audit.audit_grants(journals),
        *audit.audit_stock(journals, OPENING),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_every_dialogue_ends_both_sides_agree_and_stock_is_conserved(tmp_path, seed):
    storm, submitted = weather(tmp_path, seed)
    assert problems(storm, submitted) == []
    for name, tasks in submitted.items():  # an unanswered approval stays open while its task is in the queue
        for task in tasks:
            storm.seeker(name).scheduler.release(task)
    storm.run(seconds=100)
    assert not storm.cores["olga"].responder.open
    assert not any(storm.cores[name].consulter.open for name in ("crew", "rival", "yard"))


@pytest.mark.parametrize(
    ("member", "tampering", "found"),
    [
        ("crew", "DELETE FROM results WHERE number = 1", "was lost"),
        ("crew", "UPDATE results SET body = json_set(body, '$.outcome', 'pending')", "no outcome"),
        ("store", "DELETE FROM requests", "gave None"),
        ("yard", "UPDATE stock SET body = json_set(body, '$.reserved.x', 1)", "are held"),
    ],
)
def test_the_audit_can_fail(tmp_path, member, tampering, found):
    storm, submitted = weather(tmp_path, 0)
    storm.cores[member].context.journal.connection.execute(tampering)
    assert found in " ".join(problems(storm, submitted))
