"""Field staff and storekeepers, on the real cores in memory."""

from datetime import UTC, date, datetime
from itertools import count
from random import Random

import pytest

from sutler.agents.coalition.public import load_coalition
from sutler.agents.provider.records import LEDGER
from sutler.agents.runtime.chat.events import Arrived, Line, Said
from sutler.agents.runtime.core import ENCRYPTED
from sutler.agents.seeker.chat.needs import read_need
from sutler.protocols.control import Cancel, Issue, Restock, Submit
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import Task
from tests.coalitions import load, write
from tests.stage import Stage

ANA, BEN = "olga-phone", "visitor"
OPERATORS = f'operators = ["{ANA}@localhost", "{BEN}@localhost"]\n'
ANYTHING = 'rules = [{ name = "all", effect = "permit" }]\n'
FILES = {
    "coalition.toml": ("[members]", '[words]\nyes = ["eny"]\nno = ["tsia"]\n[members]'),
    "members/crew.toml": OPERATORS + 'strategy = "nl+dt"',
    "members/rival.toml": 'strategy = "nl+dt"\ndisclosure = { purpose = { store = "never" } }',
    "members/yard.toml": OPERATORS
    + ANYTHING
    + 'stock = { sandbags = 300, boat = { quantity = 2, per = "day" } }',
    "members/store.toml": 'rules = [{ name = "ours", effect = "permit", organisation = "red" }]',
}
IDS = count()


class Field(Stage):
    def __init__(self, folder, changes=()):
        self.signal = True
        super().__init__(folder, "crew", "rival", "yard", "store", changes=FILES | dict(changes))

    def deliver(self, letter):
        super().deliver(letter)
        if isinstance(letter[2], Line) and self.signal:
            self.do(letter[0].partition("@")[0], Arrived(letter[2].id), letter[1].partition("@")[0])

    def do(self, member, event, person):
        address = f"{person}@localhost"
        self.cores[member].router.people[address](f"{address}/phone", address, event)

    def say(self, member, text, person=ANA, **fields):
        self.do(member, Said(text, **{"id": str(next(IDS))} | fields), person)
        self.run(seconds=0)
        self.lines = self.take(person)
        return "\n".join(self.lines)

    def order(self, member, text, person=ANA):
        assert "Reply yes or no" in self.say(member, text, person)
        return self.say(member, "yes", person)

    def news(self, seconds=120, person=ANA):
        self.run(seconds=seconds)
        return self.take(person)

    def give(self, member, command):
        self.cores[member].commands.execute(command)
        self.run(seconds=0)

    def on_hand(self):
        return self.cores["yard"].stock.level("sandbags").on_hand


@pytest.fixture
def field(tmp_path):
    return Field(tmp_path)


def test_a_need_from_asking_to_arrival(field):
    asked = field.say("crew", "Need 200 sandbags urgent Town")
    assert asked == "Ask for 200 sandbags, urgent priority (place: town)? Reply yes or no."
    assert field.news() == [] and field.free("sandbags") == 300
    assert "It is task chat1" in field.say("crew", "Eny")
    assert field.news(3) == ["chat1 (200 sandbags): all booked; 200 sandbags at yard, booking 1."]
    assert field.say("yard", "bookings", BEN) == "Booking 1: 200 sandbags for crew (urgent)."
    assert "firm" in field.order("crew", "firm 1")
    assert "150 handed over" in field.order("yard", "issue 1 150", BEN)
    assert "150 handed over" in field.news()[0]
    assert "100 received" in field.order("crew", "received CHAT1 100")
    assert "Record that 50 arrived" in field.say("crew", "received 1")
    assert "Not done" in field.say("crew", "tsia")
    assert field.say("crew", "where") == field.say("crew", "where is chat1?", BEN)
    assert "cancelled; 150 sandbags at yard" in field.order("crew", "cancel chat1")
    assert field.say("yard", "stock").startswith("boat: 2, lent by day; 0 out.\nsandbags: 150 on hand, 0 res")
    assert field.news() == field.news(person=BEN) == [] and "no task" in field.say("crew", "where")


def test_a_storekeeper_adds_counts_lends_and_takes_back(field):
    field.order("crew", "need 2 boats 2027-03-01 until 2027-03-03"), field.order("crew", "need 250 sandbags")
    assert "1500 on hand" in field.order("yard", "add sandbags 1,200", BEN)
    assert "Bookings would be cut by 50" in field.say("yard", "count 200 sandbags", BEN)
    field.say("yard", "yes", BEN)
    assert "it has 0 out" in field.say("yard", "return 1", BEN)
    assert "it has 2 left to hand over" in field.say("yard", "issue 1 3", BEN)
    field.order("yard", "issue #1", BEN)
    assert "2027-03-01 to 2027-03-03), 2 handed over, 2 returned" in field.order("yard", "return 1", BEN)
    field.order("yard", "cancel 2 20", BEN)
    assert field.result("chat2").shortfall == 70


def test_a_repeat_does_nothing_twice_even_across_restarts(field):
    for _ in range(2):
        field.say("yard", "add sandbags 500", id="order"), field.restart("yard")
        field.say("yard", "yes", id="yes"), field.restart("yard")
    assert "Nothing is waiting" in field.say("yard", "yes")
    for person, who in ((ANA, "You"), (BEN, ANA)):
        assert f"{who} did this already" in field.say("yard", "add 500 Sandbags", person)
        assert "reply: again" in field.say("yard", "yes", person)
    assert field.on_hand() == 800
    field.say("yard", "again"), field.say("yard", "again")
    assert field.on_hand() == 1300


def test_an_edit_mends_a_proposal_but_not_what_was_done(field):
    field.say("yard", "add sandbags 5000", id="order")
    assert field.say("yard", "add sandbags 500", corrects="order").startswith("Add 500 sandbags")
    field.say("yard", "yes", id="yes")
    assert "stands" in field.say("yard", "add sandbags 50", corrects="order")
    field.say("yard", "add sandbags 7", id="next")
    assert "stands" in field.say("yard", "Yes!", corrects="yes")
    assert field.say("yard", "", corrects="next") == "Nothing was changed."
    assert "Nothing is waiting" in field.say("yard", "yes") and field.on_hand() == 800


def test_a_yes_that_may_be_for_something_else_is_asked_for_again(field):
    field.say("yard", "add sandbags 1")
    replaced = field.lines[0].id
    assert "Not done: add 1 sandbags" in field.say("yard", "add sandbags 20")
    assert field.say("yard", "👍", points_at=replaced, reaction=True) == ""
    assert "To be sure" in field.say("yard", "yes", points_at=replaced)
    assert "To be sure" in field.say("yard", "yes", written=field.now - 5)
    assert "To be sure" in field.say("yard", "yes", quote="> Add 1 sandbags to the stock?")
    field.say("yard", "stock")
    assert "To be sure" in field.say("yard", "ok")
    assert "didn't follow" in field.say("yard", "yes but only 10")
    assert "To be sure" in field.say("yard", "yes")
    proposal = field.lines[0].id
    assert "Nothing is waiting" in field.say("yard", "yes", BEN) and field.on_hand() == 300
    assert "320 on hand" in field.say("yard", "👍", points_at=proposal, reaction=True)
    field.say("yard", "add sandbags 4"), field.news(3700)
    assert "Nothing is waiting" in field.say("yard", "yes")


def test_what_has_become_impossible_is_not_done(field):
    field.order("crew", "need 100 sandbags"), field.say("yard", "issue 1", BEN)
    field.give("yard", Issue(1, 30))
    assert field.say("yard", "yes", BEN) == "Not done: booking 1 has 70 sandbags left to hand over"


def test_news_is_batched_and_outlasts_a_restart_and_a_lost_signal(field):
    for quantity in (100, 150, 80):
        field.order("crew", f"need {quantity} sandbags")
    [first] = field.news(3)
    assert first.count("all booked") == 2 and "chat3 (80 sandbags): 30 short" in first
    for _ in range(5):
        field.give("yard", Issue(1, 10))
    field.give("yard", Cancel(2, 40))
    assert field.news(30) == []
    field.signal = False
    field.restart("crew")
    lost = field.news(100)
    field.signal = True
    field.restart("crew")
    [second] = field.news()
    assert set(lost) == {second} and "50 handed over" in second and "yard can no longer supply 40" in second
    field.restart("crew")
    assert field.news() == field.news(person=BEN) == []


def test_whoever_asked_hears_of_a_move_a_delivery_and_anothers_cancelling(field):
    field.order("crew", "need 300 sandbags"), field.news()
    field.give("store", Restock("add", "sandbags", 100))
    field.give("rival", Submit([Task("r", "sandbags", 100)]))
    [moved] = field.news()
    assert "moved 100 sandbags from yard to store" in moved
    field.order("crew", "need 5 pumps")
    assert "5 short" in field.news()[0]
    field.give("yard", Restock("add", "pump", 5))
    assert "all booked" in field.news()[0]
    field.order("crew", "cancel 2", BEN)
    assert field.news() == ["chat2 (5 pump): cancelled."]


def test_anyone_else_gets_nothing_and_so_does_a_former_operator(field):
    assert field.send("stranger", "yard", "stock") == field.send("stranger", "crew", "help") == []
    field.order("crew", "need 5 pumps"), field.say("crew", "need 1 boat")
    field.edit("crew", FILES | {"members/crew.toml": f'operators = "{BEN}@localhost"'})
    assert field.send(ANA, "crew", "yes") == field.news() == []
    field.edit("crew", FILES)
    assert "Nothing is waiting" in field.say("crew", "yes")


def test_a_secret_fact_is_left_out_and_a_plans_id_is_not_taken(tmp_path):
    field = Field(tmp_path, {"members/crew.toml": OPERATORS + 'disclosure = { place = "never" }'})
    field.give("crew", Submit([Task("Chat1", "pump")]))
    assert "I left out the place" in field.say("crew", "need 1 sandbags farm")
    journal = field.cores["crew"].context.journal
    journal.commit()
    assert "farm" not in "".join(row for row in journal.connection.iterdump() if "proposals" in row)
    assert "task chat2" in field.say("crew", "yes")


def test_any_text_gets_a_reply_and_changes_nothing(field):
    field.order("crew", "need 10 sandbags"), field.news()
    verbs = "need where received cancel firm stock bookings booking issue return add count help"
    words = "1 0 -1 1.5 1e400 nan ² ٣ #1 chat1 sandbags boat by until day= place"
    words += " : , = ? tomorrow 25:00 9999-12-31 <a>"
    rng, entries = Random(0), field.cores["yard"].context.journal.last_number(LEDGER)
    texts = [
        " ".join([rng.choice(verbs.split()), *rng.choices(words.split(), k=rng.randrange(5))])
        for _ in range(400)
    ]
    for text in [*texts, ENCRYPTED, "9" * 600, "issue " + "9" * 400, "need " + "9" * 400]:
        field.run(seconds=2)
        assert field.say("crew", text) and field.say("yard", text), text
    assert (
        field.cores["yard"].context.journal.last_number(LEDGER) == entries and field.free("sandbags") == 290
    )


@pytest.mark.parametrize("address", ["ana", "yard@localhost", "ana@localhost/phone"])
def test_an_operator_needs_a_persons_address(tmp_path, address):
    with pytest.raises(BadInput, match=r"crew\.toml.*address"):
        load(write(tmp_path, {"members/crew.toml": f'operators = ["{address}"]'}), "crew")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    coalition = """
        name = "x"
        timezone = "UTC"
        resources = ["water", "water tanks", "boat"]
        members = { crew = { role = "seeker", organisation = "red" } }
        [attributes]
        place = ["Nosy Be", "Vatomandry", "low"]
        origin = ["Nosy Be"]
        day = { type = "date" }
        weight = { type = "number" }
    """
    folder = write(tmp_path_factory.mktemp("needs"), {"coalition.toml": coalition})
    now = datetime(2027, 3, 1, 9, tzinfo=UTC).timestamp()
    return lambda text: read_need(text, load_coalition(folder), now)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "water tanks 1.200, for vatomandry, URGENT",
            ("water tanks", 1200, "urgent", {"place": "Vatomandry"}),
        ),
        ("a water tank place: nosy be", ("water tanks", 1, "routine", {"place": "Nosy Be"})),
        ("weight 5 200 water priority low", ("water", 200, "low", {"weight": 5})),
        ("2 boats tomorrow place=low", ("boat", 2, "routine", {"place": "low", "day": "2027-03-02"})),
        ("boat day 4 March 2027 3", ("boat", 3, "routine", {"day": "2027-03-04"})),
        ("3 Water-tanks vatomandrý", ("water tanks", 3, "routine", {"place": "Vatomandry"})),
        ("boat monday", ("boat", 1, "routine", {"day": "2027-03-08"})),
        ("tomorrow 3 boats", ("boat", 3, "routine", {"day": "2027-03-02"})),
        ("day tomorrow 3 boats", ("boat", 3, "routine", {"day": "2027-03-02"})),
    ],
)
def test_needs_as_people_type_them(read, text, expected):
    task = read(text)
    assert (task.resource, task.quantity, task.priority, task.facts) == expected


def test_deadlines_and_spans(read):
    assert read("5 water by tomorrow 14:00").deadline == datetime(2027, 3, 2, 14, tzinfo=UTC)
    assert read("by 5pm 5 water").deadline == datetime(2027, 3, 1, 17, tzinfo=UTC)
    assert read("boat today until tomorrow").until == date(2027, 3, 2)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("5 water vatomandri", "did you mean 'Vatomandry'"),
        ("5 water nosy be", "place Nosy Be or origin Nosy Be"),
        ("5 water low", "place low or priority low"),
        ("5 water 2 boats", "two values"),
        ("1 200 water", "two values"),
        ("5 water not urgent", "'not' is unknown"),
        ("2.5 water", "whole number"),
        ("5 water by 08:00", "has passed"),
        ("boat until tomorrow", "first day"),
        ("5 water day 03/04/2027", "ambiguous"),
        ("boat 03/04/2027", "ambiguous"),
        ("boat friday until tomorrow", "before it starts"),
        ("200", "say what is needed"),
    ],
)
def test_a_doubtful_need_is_not_guessed_at(read, text, problem):
    with pytest.raises(ValueError, match=problem):
        read(text)


def test_a_count_is_confirmed_anew_if_units_have_left_meanwhile(field):
    field.order("crew", "need 100 sandbags"), field.say("yard", "count sandbags 290")
    field.order("yard", "issue 1", BEN)
    assert "changed since I asked" in field.say("yard", "yes") and field.on_hand() == 200
    assert "290 on hand" in field.say("yard", "yes")


def test_received_twice_records_only_what_was_handed_over(field):
    field.order("crew", "need 200 sandbags"), field.order("yard", "issue 1 150", BEN), field.news()
    assert "150 received" in field.order("crew", "received 1")
    assert "say how many" in field.say("crew", "received 1")


def test_a_task_is_over_whoever_records_its_arrival(field):
    field.order("crew", "need 100 sandbags"), field.order("yard", "issue 1", BEN), field.news()
    field.order("crew", "received chat1", BEN)
    assert field.news() == [] and "no task" in field.say("crew", "where")
    field.order("crew", "need 5 sandbags"), field.news()
    assert field.order("crew", "cancel 2") == "Done. chat2 (5 sandbags): cancelled."


def test_a_no_to_an_earlier_proposal_and_thanks_leave_the_present_one(field):
    field.say("crew", "Please, we need 5 sandbags")
    earlier = field.lines[0].id
    assert "Ask for 7 sandbags" in field.say("crew", "need: 7 sandbags")
    assert "To be sure" in field.say("crew", "no", points_at=earlier)
    assert field.say("crew", "Thanks!") == "" and "task chat1" in field.say("crew", "yes")
