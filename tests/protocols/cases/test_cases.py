import pytest

from sutler.protocols.booking import BOOKING
from sutler.protocols.cases import cases_for, provider, seeker
from sutler.protocols.cases.requirements import REQUIREMENTS
from sutler.protocols.cases.script import Expect, Reach, Send
from sutler.protocols.codec import PROTOCOLS
from sutler.protocols.moves import name_of
from sutler.protocols.resourcing import RESOURCING, ResourcingState

CASES = {role: cases_for(role) for role in ("provider", "seeker", "coordinator")}
EVERY_CASE = [case for cases in CASES.values() for case in cases]


def exchanges(cases):
    """Each move that the kit says, with the one reply that must follow."""
    for case in cases:
        for step, after in zip(case.steps, (*case.steps[1:], None), strict=True):
            if isinstance(step, Reach):
                yield step.move, step.reply
            elif isinstance(step, Send) and isinstance(after, Expect) and len(after.moves) == 1:
                yield step.move, after.moves[0]


def test_just_the_requirements_that_are_marked_as_tested_have_cases():
    tested = {id for id, requirement in REQUIREMENTS.items() if requirement.tested}
    assert {case.requirement for case in EVERY_CASE} == tested


def test_the_full_levels_requirements_bind_no_core_agent():
    assert {case.feature for case in EVERY_CASE if case.requirement[0] in "BPTM"} == {"full"}


@pytest.mark.parametrize("role", CASES)
def test_a_title_names_one_case(role):
    titles = [case.title for case in CASES[role]]
    assert sorted(titles) == sorted(set(titles))


def test_every_legal_resourcing_exchange_is_asked_of_a_provider():
    legal = {
        (name_of(move), name_of(reply))
        for moves in RESOURCING.transitions.values()
        for move, replies in moves.items()
        for reply in replies
    }
    assert legal <= set(exchanges(CASES["provider"]))


def test_a_provider_is_brought_to_every_state():
    reached = {state for state, _, _ in provider.POINTS.values()}
    assert reached == set(ResourcingState) - {
        ResourcingState.NEW,
        ResourcingState.OFFER_LAPSED,
    }  # those two have cases of their own


def test_the_seekers_cases_know_the_same_replies_as_the_table():
    legal = {}
    for moves in RESOURCING.transitions.values():
        for move, replies in moves.items():
            waits = {"wait"} if move in RESOURCING.slow else set()
            legal.setdefault(name_of(move), waits).update(map(name_of, replies))
    assert {move: set(replies) for move, (_, replies) in seeker.POINTS.items()} == legal


@pytest.mark.parametrize("protocol", PROTOCOLS.values(), ids=PROTOCOLS)
def test_every_move_of_every_protocol_is_said(protocol):
    steps = [step for case in EVERY_CASE for step in case.steps if isinstance(step, Send)]
    answered_only = {"ack", "amended", "wait"} if protocol is BOOKING else set()
    said = {step.move for step in steps if step.talk.protocol is protocol}
    assert said >= set(map(name_of, protocol.moves)) - answered_only
