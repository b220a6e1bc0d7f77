"""Recounts and reversals, in every order, leave the count right and the ledger adding up."""

import pytest

from sutler.protocols.control import Firm, GiveBack, Issue, Receive, Restock, Return, Undo
from sutler.protocols.errors import BadInput
from tests.agents.test_bookings import HEAD
from tests.office import Office


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path)


def entry(office, movement):
    return [line.entry for line in office.ledger() if line.movement == movement][-1]


def test_goods_that_had_arrived_before_a_recount_are_not_taken_off_it_again(office):
    office.submit(HEAD + "t,sandbags,400")
    office.do("crew", Receive("t", 300))
    office.do("yard", Restock("count", "sandbags", 700))
    office.do("yard", Issue(1))
    assert (office.result("t").handed_over, office.level("sandbags")) == (400, (600, 0))


@pytest.mark.parametrize("change", ["add", "count"])
def test_a_reversal_does_not_spoil_a_later_recount(office, change):
    office.do("yard", Restock(change, "pump", 40))
    mistake = entry(office, change)
    office.do("yard", Restock("count", "pump", 50))
    with pytest.raises(BadInput, match="recounted since"):
        office.do("yard", Undo(mistake))
    office.do("yard", Undo(entry(office, "count")))
    office.do("yard", Undo(mistake))
    assert office.level("pump") == (4, 0)


def test_a_hand_over_or_return_that_is_reversed_after_a_recount_leaves_the_count_alone(office):
    office.submit(HEAD + "t,sandbags,400\nu,sandbags,100")
    for command in (Issue(office.number("t")), Issue(office.number("u")), Return(office.number("u"))):
        office.do("yard", command)
    mistakes = entry(office, "issue") - 1, entry(office, "return")
    office.do("yard", Restock("count", "sandbags", 900))
    for mistake in mistakes:
        office.do("yard", Undo(mistake))
    assert office.level("sandbags") == (900, 400)
    assert (office.result("t").handed_over, office.result("u").returned) == (0, 0)


def recounted_after_a_mistaken_hand_over(office):
    """The numbers of the two entries."""
    office.submit(HEAD + "t,sandbags,400")
    office.do("yard", Issue(1, 300))
    office.do("yard", Restock("count", "sandbags", 1000))
    return entry(office, "issue"), entry(office, "count")


def test_the_ledger_still_adds_up_after_a_reversal_that_leaves_the_count_alone(office):
    mistake, recount = recounted_after_a_mistaken_hand_over(office)
    office.do("yard", Undo(mistake))
    assert [(line.movement, line.units) for line in office.ledger()[1:]] == [
        ("issue", 300),
        ("count", 300),
        ("issue", -300),
        ("count", -300),
    ]
    for number, cause in ((recount, "recounted since"), (entry(office, "count"), "only balances")):
        with pytest.raises(BadInput, match=cause):
            office.do("yard", Undo(number))
    assert office.level("sandbags") == (1000, 400)


@pytest.mark.parametrize("mistake", ["issue", "receive"])
def test_a_loan_that_a_recount_spared_as_being_out_is_cut_once_it_proves_not_to_be(office, mistake):
    office.submit(HEAD + "t,boat,1,,2027-03-01")
    office.do(*(("yard", Issue(1)) if mistake == "issue" else ("crew", Receive("t"))))
    office.do("yard", Restock("count", "boat", 0))
    assert office.held("t") == [1]
    office.do(
        *(("yard", Undo(entry(office, "issue"))) if mistake == "issue" else ("crew", Receive("t", undo=True)))
    )
    assert office.held("t") == [0]


def test_undoing_the_hand_over_of_goods_that_arrived_takes_nothing_from_another_booking(office):
    office.submit(HEAD + "t,pump,2\nu,pump,2")
    for name, command in (("yard", Issue(1)), ("crew", Receive("t")), ("crew", GiveBack("t"))):
        office.do(name, command)
    office.do("yard", Restock("count", "pump", 2))
    with pytest.raises(BadInput, match="only 0 pump are free"):
        office.do("yard", Undo(entry(office, "issue")))
    assert office.held("u") == [2]


def test_an_entry_that_only_balances_is_no_recount(office):
    mistake, _ = recounted_after_a_mistaken_hand_over(office)
    office.do("yard", Issue(1, 50))
    second = entry(office, "issue")
    for number in (mistake, second):
        office.do("yard", Undo(number))
    assert office.level("sandbags") == (1000, 400)


def test_the_ledger_adds_up_when_more_has_arrived_elsewhere_than_was_counted(office):
    office.do("yard", Restock("add", "pump", 6))
    office.submit(HEAD + "t,pump,10")
    office.do("crew", Receive("t"))
    office.do("yard", Undo(entry(office, "add")))
    office.do("yard", Restock("count", "pump", 1))
    signs = {"add": 1, "count": 1, "issue": -1}
    assert 4 + sum(signs.get(line.movement, 0) * line.units for line in office.ledger()) == 1


def test_reversing_a_recount_restores_the_bookings_that_it_shrank_ahead_of_the_queue(office):
    office.submit(HEAD + "t,pump,4,low")
    office.do("crew", Firm("t"))
    office.submit(HEAD + "waiting,pump,4,urgent", "rival")
    office.do("yard", Restock("count", "pump", 0))
    office.do("yard", Undo(entry(office, "count")))
    assert [(each.booking, each.quantity, each.stage) for each in office.result("t").bookings] == [
        (1, 4, "firm")
    ]
    assert office.held("waiting", seeker="rival") == [0]
