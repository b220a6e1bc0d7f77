import pytest

from sutler.agents.seeker.advice import advise, read_experience
from sutler.agents.seeker.queries import beliefs
from sutler.protocols.control import GiveBack, Restock
from sutler.protocols.tasks import Task
from tests.office import Office

QUOTA = """
    stock = { pump = 100 }
    rules = [{ name = "a share", effect = "permit", quantity = { max = 4 } }]
"""


def short_of_pumps(folder, tasks, changes=()):
    office = Office(folder, {"members/crew.toml": "concurrency = 1", **dict(changes)})
    office.submit("id,resource\n" + "".join(f"t{number},pump\n" for number in range(tasks)))
    return office


def known(office):
    """The lead for one more pump from the yard, and what is said of its stock."""
    seeker = office.seeker("crew")
    journal = seeker.context.journal
    (advice,) = advise(office.coalition, "crew", seeker.config, read_experience(journal), [Task("n", "pump")])
    lead = next(lead for lead in advice.leads if lead.provider == "yard")
    return lead, [rule.text for rule in beliefs(journal)["yard"].rules if rule.kind != "policy"]


@pytest.mark.parametrize("changes", [{}, {"members/yard.toml": QUOTA}], ids=["stock", "quota"])
def test_units_that_went_to_the_queue_promise_nothing_to_a_newcomer(tmp_path, changes):
    office = short_of_pumps(tmp_path, 10, changes)
    for task in ("t0", "t1", "t2"):
        office.do("crew", GiveBack(task))
    assert office.held("t4", "t5", "t6", "t7") == [1, 1, 1, 0]
    for _ in range(2):
        lead, stock = known(office)
        assert (lead.closed, lead.chance) == (True, 0)
        assert len(stock) == 1 and "stock, a quota or a" in stock[0]
        assert beliefs(office.seeker("crew").context.journal)["yard"].chances["pump"] == 0
        office.restart_all()


def test_a_delivery_ends_the_belief_in_an_empty_shelf_with_no_dialogue(tmp_path):
    office = short_of_pumps(tmp_path, 5)
    office.do("crew", GiveBack("t4"))
    lead, stock = known(office)
    assert lead.closed and stock
    office.do("yard", Restock("add", "pump", 50))
    lead, stock = known(office)
    assert lead.chance > 0.7 and not lead.closed and not stock
    office.submit("id,resource,quantity\nall,pump,60")
    lead, stock = known(office)
    assert lead.closed and stock
