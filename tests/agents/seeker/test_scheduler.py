from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from sutler.agents.seeker.records import ENCOUNTERS
from sutler.agents.seeker.strategy import Choice, Option, Strategy
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import Share, Task
from tests.stage import CONSULT, REPAIR, Stage

CREW = "members/crew.toml"


class InOrder(Strategy):
    """Asks providers in the coalition's order."""

    volunteer = ()

    def __init__(self, setting, rng):
        super().__init__(setting, rng)
        self.seen = []

    def choose(self, need):
        option = Option(need.providers[0], self.volunteer, 0.5, 0, need.benefit - 10)
        return Choice(None if self.setting.abstain and option.utility <= 0 else option, (option,))

    def learn(self, encounter):
        self.seen.append(encounter)


class Blabbing(InOrder):
    volunteer = ("purpose", "place", "day")


def staged(folder, *others, settings="", disclosure="place = 4", strategy="InOrder"):
    text = f'strategy = "{__name__}:{strategy}"\n{settings}\n[disclosure]\n{disclosure}\n'
    return Stage(folder, "crew", *others, changes={CREW: text + "[substitutes]\npump = { sandbags = 0.5 }"})


def submit(stage, *tasks, seconds=0, **options):
    stage.seeker("crew").intake.submit(list(tasks), **options)
    stage.run(seconds=seconds)


def test_a_large_quantity_is_filled_from_several_providers(tmp_path):
    stage = staged(tmp_path, "yard", "store")
    submit(stage, Task("t", "sandbags", 200, 80, REPAIR))
    result = stage.result("t")
    assert result.grants == [Share("yard", "sandbags", 100), Share("store", "sandbags", 50)]
    assert (result.outcome, result.shortfall, result.messages) == ("partial", 50, 5 + 3)
    assert result.utility == 80 * 150 / 200 - 1
    assert result.why == "queued at yard, store; yard: gave only 100; store: gave only 50"


def test_a_listed_substitute_brings_its_share_and_an_unlisted_one_is_rejected(tmp_path):
    task = Task("t", "pump", 1, 90, {"purpose": "repair", "place": "farm"})
    stage = staged(tmp_path, "yard", "store")
    submit(stage, task)
    assert (stage.result("t").outcome, stage.result("t").utility) == ("alternative", 45 - 5)
    stage = Stage(tmp_path, "rival", "yard", "store")
    stage.resource("rival", [task])
    assert stage.result("t", "rival").outcome == "unresourced"
    assert "The farm has no power." in stage.result("t", "rival").why
    assert stage.free("sandbags") == 100


def test_attempts_limit_the_providers_asked(tmp_path):
    stage = staged(tmp_path, "yard", "store", settings="attempts = 1")
    submit(stage, Task("t", "sandbags", facts={"purpose": "survey"}))
    assert (stage.result("t").outcome, stage.result("t").messages) == ("unresourced", 6)


def test_a_seeker_that_may_abstain_skips_and_withholds(tmp_path):
    stage = staged(tmp_path, "yard", "store", settings="abstain = true", disclosure="place = 60")
    submit(stage, Task("cheap", "pump", benefit=5, facts=REPAIR), Task("dear", "pump", facts=REPAIR))
    assert (stage.result("cheap").outcome, stage.result("cheap").messages) == ("skipped", 0)
    assert "place, which was not worth revealing" in stage.result("dear").why
    assert stage.result("dear").disclosure_cost == 1


@pytest.mark.parametrize("disclosure", ['place = "never"', 'place = { yard = "never" }'])
def test_a_fact_marked_never_is_not_sent_whatever_the_strategy_says(tmp_path, disclosure):
    stage = staged(tmp_path, disclosure=disclosure, strategy="Blabbing", settings="attempts = 1")
    submit(stage, Task("t", "pump", facts=REPAIR))
    [request] = stage.take("yard")
    assert request["facts"] == {"purpose": "repair"}
    reply = stage.ask("yard", "crew", request["dialogue"], 0, "question", attribute="place")
    assert reply == {"move": "withhold", "attribute": "place"}


def test_marking_a_fact_never_stops_the_repeats_that_hold_it(tmp_path):
    stage = staged(tmp_path, strategy="Blabbing")
    submit(stage, Task("t", "pump", facts=REPAIR))
    assert "dike" in str(stage.take("yard"))
    stage.edit("crew", {CREW: '[disclosure]\nplace = "never"'})
    stage.run(seconds=10)
    assert stage.mail["yard"]
    assert "dike" not in str(stage.mail)


def test_the_same_plan_books_nothing_twice_and_a_bad_row_changes_nothing(tmp_path):
    stage = staged(tmp_path, "yard", "store")
    task = Task("t", "pump", 2, facts=REPAIR)
    submit(stage, task)
    stage.restart("crew")
    submit(stage, task, retry=True)
    with pytest.raises(BadInput, match="not one of the coalition's resources"):
        submit(stage, Task("t", "pump", 3, facts=REPAIR), Task("new", "crane", facts=REPAIR))
    stage.run(seconds=1)
    assert stage.free("pump") == 1


def test_retry_goes_after_the_shortfall_alone_where_there_is_no_queue(tmp_path):
    stage = staged(tmp_path, "yard", "store")
    crew = stage.seeker("crew")
    crew.configure(stage.coalition, replace(crew.config, queue=False))
    task = Task("t", "boat", 3, facts=REPAIR)
    submit(stage, task)
    stage.command("yard", "restock", change="add", resource="boat", quantity=5)
    stage.run(seconds=5)
    submit(stage, task)
    assert stage.result("t").shortfall == 1
    submit(stage, task, retry=True)
    assert (stage.result("t").outcome, stage.free("boat")) == ("granted", 4)


def test_urgent_tasks_get_scarce_stock_first(tmp_path):
    stage = staged(tmp_path, "yard", "store")
    asks_less = {"purpose": "repair"}
    submit(
        stage,
        Task("low", "sandbags", 150, facts=asks_less, priority="low"),
        Task("top", "sandbags", 150, facts=asks_less, priority="urgent"),
    )
    assert [stage.result(id).outcome for id in ("top", "low")] == ["granted", "unresourced"]


def test_a_silent_provider_holds_up_only_its_own_dialogues(tmp_path):
    stage = staged(tmp_path, "store", settings="concurrency = 2")
    submit(stage, *(Task(f"t{number}", "sandbags") for number in range(10)), seconds=2)
    outcomes = [stage.result(f"t{number}").outcome for number in range(10)]
    assert outcomes.count("pending") <= 3
    stage.run(seconds=40)
    assert {stage.result(f"t{number}").outcome for number in range(10)} == {"granted"}
    assert stage.take("yard")[-1]["move"] == "release"


def test_a_task_stays_pending_until_some_provider_is_heard(tmp_path):
    stage = staged(tmp_path)
    submit(stage, Task("t", "pump", facts=REPAIR), seconds=300)
    assert stage.result("t").outcome == "pending"
    provider = Stage(tmp_path / "other", "yard").cores["yard"]
    stage.start("yard", provider.config, provider.context.journal.in_memory())
    stage.run(seconds=5)
    assert (stage.result("t").outcome, stage.free("pump")) == ("granted", 2)


def test_a_deadline_ends_a_task_and_releases_its_dialogue(tmp_path):
    stage = staged(tmp_path)
    submit(stage, Task("t", "pump", deadline=datetime.fromtimestamp(stage.now + 5, UTC)), seconds=6)
    assert (stage.result("t").outcome, stage.result("t").why) == ("unresourced", "the deadline passed")
    assert stage.take("yard")[-1]["move"] == "release"


def test_release_returns_all_but_what_was_handed_over(tmp_path):
    stage = staged(tmp_path, "yard", "store")
    submit(stage, Task("t", "sandbags", 120, facts=REPAIR))
    stage.command("yard", "issue", booking=1, quantity=30)
    [result] = stage.command("crew", "give-back", task="t")["tasks"]
    assert (result["outcome"], result["why"]) == ("released", "yard had handed over 30 sandbags")
    assert (stage.free("sandbags"), stage.free("sandbags", provider="store")) == (70, 50)


@pytest.mark.parametrize(
    "reply",
    [
        {"move": "grant", "resource": "boat", "quantity": 1},
        {"move": "grant", "resource": "pump", "quantity": 9},
        {"move": "alternative", "resource": "pump", "quantity": 9},
        {"move": "explain", "cause": "none"},
        {"move": "not-understood", "reason": "?"},
    ],
)
def test_a_reply_that_breaks_the_protocol_gets_release(tmp_path, reply):
    stage = staged(tmp_path)
    submit(stage, Task("t", "pump"))
    assert stage.ask("yard", "crew", stage.take("yard")[0]["dialogue"], 0, **reply) == {"move": "release"}
    assert stage.result("t").grants == []


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ({"move": "reply", "answer": "dike"}, "granted"),
        ({"move": "declined", "cause": "unknown"}, "unresourced"),
    ],
)
def test_a_blank_fact_is_taken_to_the_coordinator(tmp_path, reply, outcome):
    stage = staged(tmp_path, "yard", "store", settings='coordinator = "piet"')
    submit(stage, Task("t", "pump", benefit=80, facts={"purpose": "repair"}))
    [consult] = stage.take("piet")
    assert (consult["options"], consult["value"], consult["required"]) == (
        ["dike", "town", "farm"],
        36,
        False,
    )
    stage.restart("crew")
    stage.ask("piet", "crew", consult["dialogue"], 0, protocol=CONSULT, **reply)
    assert stage.result("t").outcome == outcome


def test_an_unanswered_approval_is_not_learned_as_policy_even_if_unexplained(tmp_path):
    stage = staged(tmp_path, "yard", "store")
    stage.edit("yard", {"members/yard.toml": ("explain = true", "")})
    submit(stage, Task("t", "boat", facts={"purpose": "rescue", "place": "town"}), seconds=900)
    assert next(stage.seeker("crew").context.journal.records(ENCOUNTERS)).cause == "unanswered"


def test_what_was_learned_survives_a_restart(tmp_path):
    stage = staged(tmp_path, "yard", "store")
    submit(stage, Task("a", "pump", facts=REPAIR), Task("b", "boat", facts={"purpose": "survey"}))
    submit(stage, Task("c", "sandbags", facts=REPAIR), rehearse="store")
    before = stage.seeker("crew").negotiator.learner.strategy.seen
    stage.restart("crew")
    assert stage.seeker("crew").negotiator.learner.strategy.seen == before
    assert sorted(encounter.ending for encounter in before) == ["grant", "refuse", "withheld"]


def test_an_approval_outlasts_a_long_outage_of_the_coordinator(tmp_path):
    stage = staged(tmp_path, "yard", "store", "olga")
    submit(stage, Task("t", "boat", facts={"purpose": "rescue", "place": "town"}), seconds=1)
    assert stage.result("t").why == "waiting for an approval at yard"
    olga = stage.cores.pop("olga")
    stage.run(seconds=200)
    stage.cores["olga"] = olga
    stage.restart("olga")
    stage.send("olga-phone", "olga", "yes")
    assert stage.result("t").outcome == "granted"


def test_lifting_a_never_keeps_the_plan_and_lets_a_retry_use_the_fact(tmp_path):
    stage, task = (
        staged(tmp_path, "yard", "store", disclosure='place = "never"'),
        Task("t", "pump", facts=REPAIR),
    )
    submit(stage, task, Task("blank", "pump"))
    assert stage.result("t").outcome == "unresourced"
    stage.edit("crew", {})
    submit(stage, task, retry=True)
    assert stage.result("t").outcome == "granted"
    submit(stage, Task("blank", "pump", facts=REPAIR))
    assert stage.result("blank").outcome == "granted"


@pytest.mark.parametrize(("first", "second"), [("t1", "T1"), ("T1", "t1"), ("Ab", "aB")])
def test_an_id_in_another_letter_case_books_nothing_twice(tmp_path, first, second):
    stage = staged(tmp_path, "yard", "store")
    submit(stage, Task(first, "pump", facts=REPAIR))
    with pytest.raises(BadInput, match="only in spelling"):
        submit(stage, Task(second, "pump", facts=REPAIR))


def test_units_handed_over_under_a_lost_grant_are_reported(tmp_path):
    stage = staged(tmp_path)
    submit(stage, Task("t", "pump", 2))
    stage.seeker("crew").scheduler.release("t")
    stage.run(seconds=0)
    stage.ask("yard", "crew", stage.take("yard")[0]["dialogue"], 1, "ack", kept=1)
    assert stage.result("t").grants == [Share("yard", "pump", 1)]


def test_another_provider_may_leave_while_a_task_is_in_flight(tmp_path):
    stage = Stage(tmp_path, "crew")
    submit(stage, Task("t", "pump", facts=REPAIR))
    [(asked, _)] = stage.mail.items()
    dialogue, other = stage.take(asked)[0]["dialogue"], {"yard": "store", "store": "yard"}[asked]
    stage.edit("crew", {"coalition.toml": (f"{other} = ", f"# {other} = ")})
    assert stage.ask(asked, "crew", dialogue, 0, "alternative", resource="sandbags", quantity=1) == {
        "move": "accept"
    }
