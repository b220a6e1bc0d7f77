"""Approvals on the real cores, in memory, with the test as the owner."""

from dataclasses import replace

import pytest

from sutler.agents.provider.approval import APPROVALS
from sutler.agents.runtime.chat.events import Arrived, Said
from sutler.protocols.control import GiveBack, Restock, Submit
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import Task
from tests.coalitions import FLOOD, load, write
from tests.stage import Stage

OWNER, YARD = "olga-phone@localhost", "members/yard.toml"
ASK = '{ name = "all", effect = "ask" }'
ABOVE_800 = (
    '{ name = "few", effect = "permit" }, { name = "many", effect = "ask", quantity = { above = 800 } }'
)
LAPSE = 820


def yard(stock, rules=ASK, explain="true"):
    head = f'coordinator = "olga"\nexplain = {explain}\n'
    return {YARD: f"{head}stock = {{ sandbags = {stock} }}\nrules = [{rules}]"}


class Depot(Stage):
    def __init__(self, folder, changes):
        seeker = 'strategy = "nl+dt"\ncoordinator = "olga"'
        files = {
            "coalition.toml": ('store = { role = "provider", organisation = "blue" }', ""),
            "members/crew.toml": seeker,
            "members/rival.toml": seeker,
        }
        self.lines = []
        super().__init__(folder, "crew", "rival", "yard", "olga", changes=files | changes)

    def deliver(self, letter):
        if letter[1].startswith(OWNER):
            self.lines.append(letter[2])
            self.cores["olga"].contacts.receive(f"{OWNER}/phone", OWNER, Arrived(letter[2].id))
        else:
            super().deliver(letter)

    def after(self, seconds=20):
        """What the owner reads meanwhile."""
        self.run(seconds=seconds)
        lines, self.lines = self.lines, []
        return "\n".join(lines)

    def give(self, name, command):
        self.cores[name].commands.execute(command)
        return self.after()

    def need(self, quantity, seeker="crew", id="t", retry=False, **fields):
        return self.give(seeker, Submit([Task(id, "sandbags", quantity, **fields)], retry))

    def add(self, quantity):
        return self.give("yard", Restock("add", "sandbags", quantity))

    def say(self, text):
        self.cores["olga"].contacts.receive(f"{OWNER}/phone", OWNER, Said(text))
        return self.after()

    def held(self, seeker="crew", id="t"):
        return sum(share.quantity for share in self.result(id, seeker).grants)


def test_the_question_shows_priority_facts_stock_and_who_else_waits(tmp_path):
    depot = Depot(tmp_path, yard(50, '{ name = "all", effect = "ask", show = ["Purpose"] }'))
    survey = depot.need(50, "rival", priority="low", facts={"purpose": "survey"})
    assert "rival (blue) asks for 50 sandbags (purpose: survey), low priority. We have 50 free. Our" in survey
    rescue = depot.need(40, priority="urgent", facts={"purpose": "rescue"})
    assert "(purpose: rescue), urgent priority. We have 50 free. Also waiting: rival for 50 (low)." in rescue


def test_a_fact_to_show_that_is_withheld_disturbs_no_one(tmp_path):
    secret = {"members/crew.toml": 'disclosure = { place = "never" }'}
    depot = Depot(tmp_path, yard(50, '{ name = "all", effect = "ask", show = "place" }') | secret)
    assert depot.need(10, facts={"place": "town"}) + depot.add(10) == ""
    assert depot.result("t").outcome == "unresourced" and depot.at_rest()


@pytest.mark.parametrize(
    ("rule", "problem"),
    [
        ('effect = "ask", show = ["purpse"]', "did you mean 'purpose'"),
        ('effect = "ask", show = 3', "must be an attribute, or a list"),
        ('effect = "permit", show = "place"', 'only a rule with effect = "ask"'),
    ],
)
def test_a_faulty_show_is_named(tmp_path, rule, problem):
    with pytest.raises(BadInput, match=problem):
        load(write(tmp_path, yard(1, f'{{ name = "all", {rule} }}')), "yard")


def test_approving_both_tells_each_outcome_and_the_second_yes_waits_for_stock(tmp_path):
    depot = Depot(tmp_path, yard(50))
    depot.need(50), depot.need(50, "rival")
    assert "#1: Booked 50 sandbags for crew (booking 1)." in depot.say("#1 yes")
    second = depot.say("#2 yes")
    assert "#2: Nothing was booked for rival" in second and "Your yes stands for 50" in second
    depot.restart("yard")
    assert (
        depot.add(30)
        == "#2: Booked 30 sandbags for rival (booking 2). Your yes stands for 20 more while they wait."
    )
    assert depot.add(99) == "#2: Booked 20 sandbags for rival (booking 3)."
    assert depot.held("rival") == 50 and not depot.cores["yard"].context.journal.live(APPROVALS)


def test_a_part_is_all_that_is_ever_booked(tmp_path):
    depot = Depot(tmp_path, yard(150))
    depot.need(900)
    assert "Booked 150 sandbags for crew (booking 1). Your yes stands for 50 more" in depot.say("yes 200")
    assert depot.add(1000) == "#1: Booked 50 sandbags for crew (booking 2)."
    assert depot.add(1000) == "" and depot.held() == 200 and depot.result("t").queued


@pytest.mark.parametrize(("answer", "held"), [("no", 800), ("yes 200", 800), ("yes 850", 850), ("yes", 900)])
def test_what_needs_no_approval_is_said_and_given(tmp_path, answer, held):
    depot = Depot(tmp_path, yard(1000, ABOVE_800))
    assert "Even with a no they get 800." in depot.need(900)
    outcome = depot.say(answer)
    assert f"Booked {held} sandbags" in outcome and ("without approval" in outcome) == (held == 800)
    assert depot.add(500) == "" and depot.held() == held


def test_a_no_is_not_asked_again_at_deliveries_but_is_on_a_retry_or_a_higher_priority(tmp_path):
    depot = Depot(tmp_path, yard(50))
    depot.need(100)
    assert "#1: crew was refused." in depot.say("no, we need them here")
    assert "we need them here" in depot.result("t").why
    depot.restart("yard")
    assert depot.add(10) + depot.add(500) + depot.after(3600) == ""
    assert "#2 from yard" in depot.need(100, retry=True)
    depot.say("no")
    assert "#3 from yard" in depot.need(100, priority="urgent")
    assert "Booked 100" in depot.say("yes")


def test_a_no_holds_when_a_permitted_share_brings_the_task_back(tmp_path):
    rules = (
        '{ name = "few", effect = "permit" }, { name = "many", effect = "ask", quantity = { above = 20 } }'
    )
    depot = Depot(tmp_path, yard(30, rules))
    depot.need(100), depot.need(30, "rival", priority="urgent")
    depot.say("#2 yes")
    assert "crew was refused" in depot.say("#1 no")
    assert depot.add(500) == "" and depot.held() == 20


def test_a_reason_stays_private_unless_the_provider_explains(tmp_path):
    depot = Depot(tmp_path, yard(50, explain="false"))
    depot.need(10)
    assert "Your reason stays with us" in depot.say("no, they lost the last lot")
    assert "lot" not in depot.result("t").why


@pytest.mark.parametrize(("answer", "held"), [("yes", 40), ("yes 25", 25), ("no", 0)])
def test_a_late_answer_counts_while_the_task_waits(tmp_path, answer, held):
    depot = Depot(tmp_path, yard(50))
    depot.need(40)
    assert "you can still reply" in depot.after(LAPSE)
    assert depot.result("t").outcome == "unresourced" and depot.add(5) == ""
    for name in depot.cores:
        depot.restart(name)
    assert depot.after(2 * 3600) == ""
    outcome = depot.say(f"#1 {answer}")
    assert (f"#1: Booked {held} sandbags" if held else "#1: crew's request stays refused") in outcome
    assert depot.held() == held and depot.add(100) == "" and depot.held() == held


def test_a_late_yes_waits_for_stock_and_ends_with_the_task(tmp_path):
    depot = Depot(tmp_path, yard(50))
    depot.need(40), depot.after(LAPSE), depot.give("yard", Restock("count", "sandbags", 0))
    assert "Nothing is booked for crew yet. Your yes stands for 40" in depot.say("#1 yes")
    assert "#1: crew is no longer waiting" in depot.give("crew", GiveBack("t"))
    depot.add(50)
    assert "#2 from yard" in depot.need(40)


def test_an_overdue_question_closes_when_its_task_leaves_the_queue(tmp_path):
    depot = Depot(tmp_path, yard(50))
    depot.need(40), depot.after(LAPSE)
    assert depot.give("crew", GiveBack("t")) == "#1 is no longer needed."
    assert "#1 is not open" in depot.say("#1 yes") and depot.free("sandbags") == 50


@pytest.mark.parametrize("edit", [{"quantity": 90}, {"facts": {"place": "farm"}}, {"priority": "low"}])
def test_a_yes_covers_only_what_the_owner_saw(tmp_path, edit):
    depot = Depot(tmp_path, yard(10, '{ name = "all", effect = "ask", show = "place" }'))
    terms = {"quantity": 40, "facts": {"place": "town"}}
    depot.need(**terms), depot.give("yard", Restock("count", "sandbags", 0)), depot.say("yes")
    assert "#2 from yard" in depot.need(**terms | edit) + depot.add(100)
    assert depot.held() == 0


def test_a_seeker_must_repeat_the_facts_that_were_approved(tmp_path):
    depot = Depot(tmp_path, yard(10))
    del depot.cores["crew"]
    fields = {"resource": "sandbags", "quantity": 5, "ticket": "1"}
    depot.ask("crew", "yard", "a", 0, "request", facts={"place": "town"}, **fields)
    depot.give("yard", Restock("count", "sandbags", 0)), depot.say("yes"), depot.add(10), depot.take("crew")
    assert depot.ask("crew", "yard", "b", 0, "request", **fields)["attribute"] == "place"
    assert depot.ask("crew", "yard", "b", 1, "answer", attribute="place", value="farm") == {"move": "wait"}
    assert "#2 from yard" in depot.after()


def test_with_the_coordinator_down_the_request_ends_unanswered(tmp_path):
    depot = Depot(tmp_path, yard(50))
    del depot.cores["olga"]
    depot.need(40), depot.after(1000)
    assert depot.at_rest() and depot.held() == 0 and "answer" in depot.result("t").why


@pytest.mark.parametrize(
    ("answer", "outcome", "kept"),
    [("yes", "gave up 30", 20), ("yes 10", "gave up 10", 40), ("no", "keeps its 50", 50)],
)
def test_whoever_is_asked_to_give_way_hears_the_outcome(tmp_path, answer, outcome, kept):
    depot = Depot(tmp_path, yard(50, '{ name = "all", effect = "permit" }'))
    depot.need(50, priority="low")
    assert "Will you give up 30" in depot.need(30, "rival", "u", priority="urgent")
    assert f"#1: Task t {outcome} sandbags at yard" in depot.say(f"#1 {answer}")
    assert (depot.held(), depot.held("rival", "u")) == (kept, 50 - kept)


def test_nothing_more_is_said_to_a_coordinator_that_has_left(tmp_path):
    depot = Depot(tmp_path, yard(50))
    depot.need(40), depot.after(LAPSE), depot.need(5, "rival")
    core = depot.cores["yard"]
    members = {name: member for name, member in depot.coalition.members.items() if name != "olga"}
    del depot.cores["olga"]
    core.configure(replace(depot.coalition, members=members), core.config)
    depot.after(700), depot.give("crew", GiveBack("t"))
    assert not core.consulter.open and depot.result("t", "rival").outcome == "unresourced"


def test_an_approver_is_told_when_a_yes_would_make_room(tmp_path):
    rules = '{ name = "all", effect = "permit" }, { name = "blue", effect = "ask", organisation = "blue" }'
    depot = Depot(tmp_path, yard(50, rules))
    depot.need(50, priority="low")
    assert "0 free. A yes has other tasks asked to make room." in depot.need(30, "rival", priority="urgent")
    assert "Will you give up 30" in depot.say("#1 yes")
    assert "#1: Booked 30 sandbags for rival" in depot.say("#2 yes")


@pytest.mark.parametrize("wait", [900, 100])
@pytest.mark.parametrize(("asked_first", "down_for"), [(False, 5), (False, 0.8), (True, 5)])
def test_an_approval_reaches_the_owner_when_the_coordinator_is_back(tmp_path, wait, asked_first, down_for):
    depot = Depot(tmp_path, yard(50) | {"coalition.toml": timeouts(wait)})
    if asked_first:
        depot.need(40)
    olga = depot.cores.pop("olga")
    depot.need(40), depot.after(down_for * wait), depot.restart("yard")
    depot.cores["olga"] = olga
    depot.restart("olga")
    assert " from yard: crew (red) asks for 40" in (lines := depot.after(wait / 2))
    assert "no longer needed" not in lines and depot.held() == 0
    assert "Booked 40" in depot.say("yes") and depot.held() == 40
    assert depot.after() == "" and not depot.cores["yard"].consulter.open


def timeouts(wait):
    store = 'store = { role = "provider", organisation = "blue" }'
    return FLOOD["coalition.toml"].replace(store, "") + f"\n[timeouts]\nwait = {wait}\n"


def test_a_coordinator_that_stays_down_is_seldom_asked(tmp_path):
    depot = Depot(tmp_path, yard(50))
    del depot.cores["olga"]
    depot.need(40), depot.after(1000), depot.take("olga"), depot.after(3000)
    assert 0 < len(depot.take("olga")) <= 100


def test_a_yes_does_not_cover_a_rule_whose_facts_the_owner_never_saw(tmp_path):
    big = '{ name = "big", effect = "ask", quantity = { above = 800 }, show = "purpose", reason = "A lot." }'
    depot = Depot(tmp_path, yard(50, f"{ASK}, {big}"))
    assert "A lot." in depot.need(1000, facts={"purpose": "survey"})
    depot.say("yes")
    assert "#2 from yard: crew (red) asks for 950 sandbags (purpose: survey)" in depot.add(2000)
    assert depot.held() == 50 and "Booked 950" in depot.say("yes")


def test_an_approver_is_warned_of_making_room_even_if_some_are_free(tmp_path):
    rules = '{ name = "all", effect = "permit" }, { name = "red", effect = "ask", organisation = "red" }'
    depot = Depot(tmp_path, yard(100, rules))
    depot.need(80, "rival", priority="low")
    assert "20 free. A yes may have other tasks asked to make room." in depot.need(100, priority="urgent")


def test_a_seeker_learns_of_every_silence_however_many(tmp_path):
    depot = Depot(tmp_path, yard(50) | {"members/crew.toml": ""})
    for id in "abcd":
        depot.need(5, id=id), depot.after(LAPSE)
        assert "its owner did not answer" in depot.result(id).why
