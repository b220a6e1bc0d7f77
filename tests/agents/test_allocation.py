"""Who gets what when stock is short: shares, places held, the nearest first, making room and giving way."""

from datetime import UTC, datetime

import pytest

from sutler.protocols.control import Firm, Issue, Restock
from sutler.protocols.tasks import Task
from tests.stage import Stage

CREW, RIVAL, YARD, STORE = (f"members/{name}.toml" for name in ("crew", "rival", "yard", "store"))
ANYTHING = '{ name = "anything", effect = "permit" }'
NO_RESCUE = '{ name = "no rescue", effect = "forbid", purpose = "rescue" }'
TRAVEL = 'travel = "hours.csv"\n'
HOURS = "provider,place,hours\nyard,dike,1\nstore,dike,5\nyard,farm,9\nstore,farm,2\n"


def depot(sandbags, *rules, more=""):
    return f"{more}\nstock = {{ sandbags = {sandbags} }}\nrules = [{', '.join(rules or [ANYTHING])}]"


def bags(id, quantity, priority="routine", purpose="repair", place="dike", **more):
    return Task(id, "sandbags", quantity, 100, {"purpose": purpose, "place": place}, priority, **more)


class Depots(Stage):
    """The yard is nearer to the dike, and only it serves a rescue."""

    def __init__(self, folder, files=()):
        self.sent, self.offline, self.answer = [], set(), None
        self.files = {CREW: TRAVEL, RIVAL: TRAVEL, YARD: depot(100), STORE: depot(100, ANYTHING, NO_RESCUE)}
        self.files |= {"hours.csv": HOURS, **dict(files)}
        super().__init__(folder, "crew", "rival", "yard", "store", "olga", changes=self.files)

    def deliver(self, letter):
        self.sent.append(letter)
        if self.answer and letter[1].startswith("olga-phone") and " from " in letter[2]:
            self.in_transit.append((letter[1], letter[0], f"{letter[2].split()[0]} {self.answer}"))
        if letter[1].partition("@")[0] not in self.offline:
            super().deliver(letter)

    def do(self, name, command):
        self.cores[name].commands.execute(command)
        self.run(seconds=1)

    def submit(self, seeker, *tasks, seconds=1):
        self.seeker(seeker).intake.submit(list(tasks))
        self.run(seconds=seconds)

    def held(self, task, seeker="crew"):
        grants = self.result(task, seeker).grants
        return {
            name: sum(each.quantity for each in grants if each.provider == name)
            for name in {each.provider for each in grants}
        }


def test_a_share_is_offered_where_fewer_units_are_permitted(tmp_path):
    capped = depot(500, '{ name = "a share", effect = "permit", quantity = { max = 60 } }')
    stage = Depots(tmp_path, {YARD: capped, STORE: capped})
    stage.submit("crew", bags("t", 100))
    assert stage.held("t") == {"yard": 60, "store": 40}


def needing_approval(stock, above):
    rule = f'{{ name = "large", effect = "ask", quantity = {{ above = {above} }} }}'
    return {YARD: depot(stock, ANYTHING, rule, more='coordinator = "olga"'), STORE: depot(0)}


@pytest.mark.parametrize("other", ["crew", "rival"])
def test_units_that_wait_for_an_approval_are_not_lost_to_a_less_urgent_task(tmp_path, other):
    stage = Depots(tmp_path, needing_approval(1000, 800))
    stage.submit("crew", bags("first", 900, "urgent"))
    stage.submit(other, bags("second", 700, "low"))
    stage.answer = "yes"
    stage.run(seconds=60)
    assert (stage.held("first"), stage.held("second", other)) == ({"yard": 900}, {"yard": 100})


CAPPED = '{ name = "a share", effect = "permit", quantity = { max = 100 } }'


def test_room_under_a_cap_that_waits_for_an_approval_is_not_lost_to_a_less_urgent_task(tmp_path):
    rescue = '{ name = "a rescue", effect = "ask", purpose = "rescue" }'
    stage = Depots(
        tmp_path, {YARD: depot(1000, CAPPED, rescue, more='coordinator = "olga"'), STORE: depot(0)}
    )
    stage.submit("crew", bags("first", 90, "urgent", "rescue"))
    stage.submit("crew", bags("second", 70, "low"))
    assert stage.held("second") == {"yard": 10}
    stage.seeker("crew").scheduler.release("first")
    stage.run(seconds=1)
    assert stage.held("second") == {"yard": 70}


def test_room_under_a_cap_brings_one_invitation_however_many_wait(tmp_path):
    stage = Depots(tmp_path, {YARD: depot(1000, CAPPED), STORE: depot(0)})
    stage.submit("crew", *(bags(f"t{number}", 10) for number in range(30)))
    stage.sent.clear()
    stage.seeker("crew").scheduler.release("t0")
    stage.run(seconds=1)
    assert stage.held("t10") == {"yard": 10}
    assert sum('"move":"request"' in body for _, _, body in stage.sent) == 1


def test_units_in_an_open_offer_end_no_other_task(tmp_path):
    offering = depot(100, more='alternatives = { pump = ["sandbags"] }')
    stage = Depots(tmp_path, {YARD: offering, STORE: depot(0)})
    stage.submit("crew", Task("pumps", "pump", 100, facts={"place": "dike"}), bags("bags", 100))
    assert (stage.held("pumps"), stage.held("bags")) == ({}, {"yard": 100})


@pytest.mark.parametrize(("concurrency", "waiting"), [(16, 200), (1, 1)])
def test_tasks_that_wait_for_a_person_hold_up_no_other(tmp_path, concurrency, waiting):
    asking = depot(
        1000, ANYTHING, '{ name = "ask", effect = "ask", purpose = "survey" }', more='coordinator = "olga"'
    )
    seeker = f'{TRAVEL}concurrency = {concurrency}\nstrategy = "nl+dt"'
    stage = Depots(tmp_path, {YARD: asking, STORE: depot(0), CREW: seeker})
    stage.submit("crew", *(bags(f"t{number}", 1, purpose="survey") for number in range(waiting)))
    assert "waiting for an approval" in stage.result("t0").why
    stage.submit("crew", bags("urgent", 5, "urgent"), bags("low", 5, "low"))
    assert stage.held("urgent") == stage.held("low") == {"yard": 5}


def test_the_nearest_provider_goes_first_and_one_that_would_be_late_is_said_to_be(tmp_path):
    stage = Depots(tmp_path)
    deadline = datetime.fromtimestamp(stage.now + 3 * 3600, UTC)
    stage.submit("crew", bags("dike", 10), bags("farm", 10, place="farm"))
    stage.submit("crew", bags("soon", 120, place="farm", deadline=deadline))
    assert (stage.held("dike"), stage.held("farm")) == ({"yard": 10}, {"store": 10})
    late = {each.provider: (each.quantity, each.late) for each in stage.result("soon").bookings}
    assert late == {"store": (90, False), "yard": (30, True)}


def test_a_provider_is_asked_only_for_what_it_offers(tmp_path):
    stage = Depots(
        tmp_path,
        {
            "coalition.toml": (
                '"provider", organisation = "green"',
                '"provider", organisation = "green", offers = ["pump"]',
            )
        },
    )
    stage.submit("crew", bags("t", 150))
    assert stage.held("t") == {"store": 100}
    assert not any(recipient.startswith("yard") for _, recipient, _ in stage.sent)


def late_rescue(stage, holder="rival", quantity=80, priority="low"):
    stage.submit(holder, bags("early", 100, priority))
    assert stage.held("early", holder) == {"yard": 100}
    stage.submit("crew", bags("late", quantity, "urgent", "rescue"))


@pytest.mark.parametrize("holder", ["crew", "rival"])
def test_a_holder_moves_to_make_room_and_is_told(tmp_path, holder):
    stage = Depots(tmp_path)
    late_rescue(stage, holder)
    assert (stage.held("late"), stage.held("early", holder)) == ({"yard": 80}, {"yard": 20, "store": 80})
    assert stage.result("early", holder).notes == ["moved 80 sandbags from yard to store, to make room"]


@pytest.mark.parametrize("how", ["opted out", "firm", "handed over"])
def test_some_units_stay_where_they_are(tmp_path, how):
    stage = Depots(tmp_path, {RIVAL: TRAVEL + "movable = false"} if how == "opted out" else {})
    stage.submit("rival", bags("early", 100, "low"))
    if how != "opted out":
        stage.do(*{"firm": ("rival", Firm("early")), "handed over": ("yard", Issue(1))}[how])
    assert not stage.result("early", "rival").movable
    stage.submit("crew", bags("late", 80, "urgent", "rescue"))
    assert (stage.held("late"), stage.held("early", "rival")) == ({}, {"yard": 100})


def test_requests_that_press_at_once_all_get_their_room(tmp_path):
    stage = Depots(tmp_path)
    stage.submit("rival", bags("early", 100, "low"))
    stage.submit("crew", *(bags(f"t{number}", 20, "urgent", "rescue") for number in range(5)))
    assert [stage.held(f"t{number}") for number in range(5)] == [{"yard": 20}] * 5


def test_room_is_made_under_a_cap_by_the_organisations_own_holders(tmp_path):
    stage = Depots(
        tmp_path, {YARD: depot(500, '{ name = "a share", effect = "permit", quantity = { max = 100 } }')}
    )
    stage.submit("rival", bags("theirs", 100, "low"))
    late_rescue(stage, "crew")
    assert (stage.held("late"), stage.held("theirs", "rival")) == ({"yard": 80}, {"yard": 100})


def test_room_is_made_when_a_rule_opens(tmp_path):
    stage = Depots(tmp_path, {YARD: depot(100, ANYTHING, NO_RESCUE)})
    stage.submit("crew", bags("late", 80, "urgent", "rescue"))
    stage.submit("rival", bags("early", 100, "low"))
    stage.edit("yard", stage.files | {YARD: depot(100)})
    stage.run(seconds=1)
    assert stage.held("late") == {"yard": 80}


def test_room_is_made_when_stock_arrives_where_the_holder_could_go(tmp_path):
    stage = Depots(tmp_path, {STORE: depot(0, ANYTHING, NO_RESCUE)})
    late_rescue(stage)
    assert stage.held("late") == {}
    stage.do("store", Restock("add", "sandbags", 100))
    assert (stage.held("late"), stage.held("early", "rival")) == ({"yard": 80}, {"yard": 20, "store": 80})


@pytest.mark.parametrize(
    ("setting", "priority", "answer", "gives"),
    [
        ("", "low", None, False),
        ('give_way = "low"', "low", None, True),
        ('give_way = "low"', "routine", None, False),
        ('give_way = "routine"', "routine", None, True),
        ('coordinator = "olga"', "routine", "yes", True),
        ('coordinator = "olga"', "routine", "no", False),
    ],
)
def test_a_holders_file_decides_whether_it_gives_way(tmp_path, setting, priority, answer, gives):
    stage = Depots(tmp_path, {RIVAL: TRAVEL + setting, STORE: depot(0)})
    stage.answer = answer
    late_rescue(stage, priority=priority)
    early = stage.result("early", "rival")
    assert (stage.held("late"), early.shortfall, early.queued) == (
        ({"yard": 80}, 80, True) if gives else ({}, 0, False)
    )
    if not gives:
        stage.submit("crew", bags("later", 30, "urgent", "rescue"))
        assert stage.result("late").why.startswith("less urgent tasks hold 80 at yard")
        assert stage.result("later").why.startswith("less urgent tasks hold 30 at yard")


def held_in_three_bookings(folder):
    stage = Depots(folder, {RIVAL: TRAVEL + 'coordinator = "olga"', YARD: depot(40), STORE: depot(0)})
    stage.submit("rival", bags("early", 100))
    for _ in range(2):
        stage.do("yard", Restock("add", "sandbags", 30))
    return stage


def questions_put(stage):
    return {body.partition("?")[0] for _, to, body in stage.sent if "phone" in to and "?" in body}


@pytest.mark.parametrize(("answer", "given"), [("yes", 80), ("yes 50", 50), ("no", 0)])
def test_an_owner_gets_one_question_for_all_of_a_tasks_bookings(tmp_path, answer, given):
    stage = held_in_three_bookings(tmp_path)
    stage.submit("crew", bags("late", 80, "urgent", "rescue"), seconds=10)
    stage.restart("rival")
    stage.answer = answer
    stage.run(seconds=200)
    assert ["give up 80 of the 100 sandbags" in each for each in questions_put(stage)] == [True]
    assert (stage.result("late").shortfall, stage.result("early", "rival").shortfall) == (80 - given, given)


def test_a_slow_yes_to_giving_way_still_serves_the_task(tmp_path):
    stage = Depots(tmp_path, {RIVAL: TRAVEL + 'coordinator = "olga"', STORE: depot(0)})
    late_rescue(stage)
    stage.run(seconds=10)
    assert stage.result("late").outcome == "unresourced"
    stage.answer = "yes"
    stage.run(seconds=120)
    assert stage.held("late") == {"yard": 80}


def test_a_holder_that_is_offline_delays_no_one_for_long_and_moves_when_it_is_back(tmp_path):
    stage = Depots(tmp_path)
    stage.submit("rival", bags("early", 100, "low"))
    stage.offline.add("rival")
    stage.submit("crew", bags("late", 80, "urgent", "rescue"), bags("other", 5, "low"), seconds=5)
    assert (stage.result("late").outcome, stage.held("other")) == ("unresourced", {"store": 5})
    stage.offline.clear()
    stage.run(seconds=10)
    assert stage.held("late") == {"yard": 80}


def test_a_holder_at_the_core_level_is_asked_nothing(tmp_path):
    stage = Depots(tmp_path)
    assert stage.request("a", "sandbags", 100, sender="rival")["move"] == "grant"
    stage.sent.clear()
    stage.submit("crew", bags("late", 80, "urgent", "rescue"), seconds=0.1)
    assert stage.result("late").outcome == "unresourced"
    assert not any(recipient.startswith("rival") for _, recipient, _ in stage.sent)


def test_a_hidden_priority_is_never_sent(tmp_path):
    stage = Depots(tmp_path, {CREW: TRAVEL + '[disclosure]\npriority = "never"'})
    late_rescue(stage)
    assert stage.held("late") == {"yard": 80}
    assert not any("urgent" in body for _, _, body in stage.sent)
