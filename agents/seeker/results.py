"""A task's record as people and programs see it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime

from msgspec.structs import asdict, replace

from sutler.agents.seeker.records import AttemptSummary, Holding, TaskRecord, TaskSummary
from sutler.agents.seeker.steps import NAMES_LISTED, name_providers
from sutler.protocols.booking import stage
from sutler.protocols.tasks import BookingResult, Share, TaskResult

EVENTS_SHOWN = 3
NOTHING_TO_GIVE = ("none available", "had nothing for us")
_UNHELPFUL = (*NOTHING_TO_GIVE, "refused", "refused without saying why", "refused by policy")


def summarise(record: TaskRecord) -> TaskSummary:
    task, messages, cost, units = record.task, 0, 0.0, 0.0
    for attempt in record.attempts:
        messages += attempt.messages
        cost += attempt.cost
    for holding in record.holdings:
        units += holding.held * holding.worth if holding.counts else 0
    return TaskSummary(
        id=task.id,
        outcome=record.outcome,
        resource=task.resource,
        quantity=task.quantity,
        shortfall=0 if record.released else record.shortfall,
        priority=task.priority,
        messages=messages,
        disclosure_cost=cost,
        utility=task.benefit * min(units, task.quantity) / task.quantity - cost,
        submitted=datetime.fromtimestamp(record.submitted, UTC),
        finished=None if record.finished is None else datetime.fromtimestamp(record.finished, UTC),
        queued=bool(record.places) or record.blocked,
        dropped=record.plan == "dropped",
    )


def task_result(
    record: TaskRecord, seeker: str, may_move: bool, providers: Collection[str] | None = None
) -> TaskResult:
    """`may_move` and `providers` are as in the seeker's `Status`."""
    holdings = [
        holding for holding in record.holdings if not holding.former and (holding.held or holding.cut)
    ]
    bookings = [_booking(holding, may_move and record.plan != "dropped") for holding in holdings]
    handed_over = received = returned = 0
    movable = late = False
    for each in bookings:
        handed_over += each.handed_over
        received += each.received
        returned += each.returned
        movable, late = movable or each.movable, late or each.late
    summary = summarise(record)
    return TaskResult(
        seeker=seeker,
        grants=[Share(each.provider, each.resource, each.quantity) for each in bookings if each.quantity],
        why="" if summary.outcome == "granted" else "; ".join(_reasons(record, holdings)),
        handed_over=handed_over,
        received=received,
        returned=returned,
        movable=movable,
        late=late,
        bookings=bookings,
        notes=[*_stranded(holdings, providers), *_notes(record, holdings)],
        **asdict(summary),
    )


def last_answers(record: TaskRecord) -> dict[str, AttemptSummary]:
    """By provider, its latest word on the task, or its silence."""
    silent = {attempt.provider: attempt for attempt in record.attempts[record.round :] if attempt.silent}
    answers = silent | record.answers()
    for provider, answer in answers.items():
        if re.fullmatch(r"gave only \d+", answer.why):  # in that dialogue, but there may have been others
            held = sum(each.held for each in record.holdings if each.provider == provider and each.counts)
            answers[provider] = replace(answer, why=f"gave only {held}") if held else answer
    return answers


def _booking(holding: Holding, may_move: bool) -> BookingResult:
    moved = (holding.handed_over, holding.received, holding.returned, holding.cut)
    return BookingResult(
        holding.provider,
        holding.booking,
        holding.resource,
        holding.held,
        stage(holding.held, holding.firm, *moved),
        *moved,
        movable=may_move and holding.full and not holding.firm and holding.loose > 0,
        late=holding.late and holding.received < holding.held,
    )


def _stranded(holdings: Sequence[Holding], providers: Collection[str] | None) -> Iterator[str]:
    for holding in holdings:
        if providers is not None and holding.provider not in providers and holding.loose > 0:
            what = f"{holding.loose} {holding.resource}"
            yield f"{holding.provider} has left the coalition without recording the hand-over of {what}"


def _notes(record: TaskRecord, holdings: Sequence[Holding]) -> Iterator[str]:
    """What a person should know whatever the outcome."""
    if record.plan == "dropped":
        yield "no longer in the plan: it seeks no more, and keeps what it holds until it is released"
    if not record.released:
        yield from _booking_notes(record, holdings)
    if record.events:
        yield from dict.fromkeys(text for _, text in record.events[-EVENTS_SHOWN:])


def _booking_notes(record: TaskRecord, holdings: Sequence[Holding]) -> Iterator[str]:
    late: dict[str, int] = defaultdict(int)
    outdated: dict[str, int] = defaultdict(int)
    spare = record.held - record.task.quantity
    for holding in holdings:
        what = f"{holding.resource} from {holding.provider}"
        if holding.late and holding.held > holding.received:
            late[what] += holding.held - holding.received
        if holding.counts:
            spare -= holding.returned
        elif not holding.review and holding.held > holding.returned:
            outdated[what] += holding.held - holding.returned
    for what, units in late.items():
        yield f"{units} {what} can't arrive by the deadline"
    for what, units in outdated.items():
        yield f"{units} {what} are held for the task as it was before the change, and don't count"
    if spare > 0:
        yield f"{spare} more than it needs, which can't be given back"


def _reasons(record: TaskRecord, holdings: Sequence[Holding]) -> Iterator[str]:
    """What a person can act on comes first, and the providers with nothing to say last."""
    if record.released:
        for holding in holdings:
            if holding.returning:
                yield f"{holding.provider} has yet to confirm"
            elif holding.held:
                yield f"{holding.provider} had handed over {holding.held} {holding.resource}"
        yield from filter(None, [record.remark])
        return
    if record.blocked:
        yield f"holds nothing while another task of the set {record.task.together} is short"
        return
    answers = list(last_answers(record).values())
    telling = [
        answer
        for answer in answers
        if answer.why not in _UNHELPFUL and not answer.why.startswith("gave only")
    ]
    yield from _grouped(telling)
    yield from filter(None, [record.remark])
    if record.had:
        yield f"the set {record.task.together} must be whole, so it gave back what it held"
    for answer in answers if record.shortfall else ():
        if answer.could_give_way:
            units = min(answer.could_give_way, record.shortfall)
            yield f"less urgent tasks hold {units} at {answer.provider}, and could give way"
    if record.places and record.finished is not None:
        yield f"queued at {name_providers(list(record.places))}"
    yield from _grouped([answer for answer in answers if answer not in telling])


def _grouped(answers: Sequence[AttemptSummary]) -> Iterator[str]:
    by_why: dict[str, list[str]] = {}
    many = sum(answer.why in NOTHING_TO_GIVE for answer in answers) > NAMES_LISTED
    for answer in answers:
        if answer.why:
            why = NOTHING_TO_GIVE[1] if many and answer.why in NOTHING_TO_GIVE else answer.why
            by_why.setdefault(why, []).append(answer.provider)
    return (f"{name_providers(providers)}: {why}" for why, providers in by_why.items())
