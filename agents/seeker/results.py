"""A task's record as people and programs see it."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime

from msgspec.structs import asdict

from sutler.agents.seeker.records import AttemptSummary, Holding, TaskRecord, TaskSummary
from sutler.agents.seeker.steps import NAMES_LISTED, name_providers
from sutler.protocols.booking import stage
from sutler.protocols.tasks import BookingResult, Share, TaskResult

EVENTS_SHOWN = 3
NOTHING_TO_GIVE = ("none available", "had nothing for us")
_UNHELPFUL = (*NOTHING_TO_GIVE, "refused", "refused without saying why", "refused by policy")


def summarise(record: TaskRecord) -> TaskSummary:
    task = record.task
    cost = sum(attempt.cost for attempt in record.attempts)
    units = sum(holding.held * holding.worth for holding in record.holdings if holding.counts)
    return TaskSummary(
        id=task.id,
        outcome=record.outcome,
        resource=task.resource,
        quantity=task.quantity,
        shortfall=0 if record.released else record.shortfall,
        priority=task.priority,
        messages=sum(attempt.messages for attempt in record.attempts),
        disclosure_cost=float(cost),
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
    summary = summarise(record)
    holdings = [
        holding for holding in record.holdings if not holding.former and (holding.held or holding.cut)
    ]
    bookings = [_booking(holding, may_move and record.plan != "dropped") for holding in holdings]
    return TaskResult(
        seeker=seeker,
        grants=[
            Share(holding.provider, holding.resource, holding.held) for holding in holdings if holding.held
        ],
        why="" if summary.outcome == "granted" else "; ".join(_reasons(record, holdings)),
        handed_over=sum(holding.handed_over for holding in holdings),
        received=sum(holding.received for holding in holdings),
        returned=sum(holding.returned for holding in holdings),
        movable=any(booking.movable for booking in bookings),
        late=any(booking.late for booking in bookings),
        bookings=bookings,
        notes=[*_stranded(holdings, providers), *_notes(record, holdings)],
        **asdict(summary),
    )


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
        if holding.loose > 0 and providers is not None and holding.provider not in providers:
            what = f"{holding.loose} {holding.resource}"
            yield f"{holding.provider} has left the coalition without recording the hand-over of {what}"


def _notes(record: TaskRecord, holdings: Sequence[Holding]) -> Iterator[str]:
    """What a person should know whatever the outcome."""
    if record.plan == "dropped":
        yield "no longer in the plan: it seeks no more, and keeps what it holds until it is released"
    late, outdated = Counter[str](), Counter[str]()
    for holding in holdings if not record.released else ():
        what = f"{holding.resource} from {holding.provider}"
        late[what] += (holding.held - holding.received) * holding.late
        outdated[what] += (holding.held - holding.returned) * (not holding.counts and not holding.review)
    yield from (f"{units} {what} can't arrive by the deadline" for what, units in (+late).items())
    for what, units in (+outdated).items():
        yield f"{units} {what} are held for the task as it was before the change, and don't count"
    returned = sum(holding.returned for holding in holdings if holding.counts)
    if not record.released and (spare := record.held - returned - record.task.quantity) > 0:
        yield f"{spare} more than it needs, which can't be given back"
    yield from dict.fromkeys(text for _, text in record.events[-EVENTS_SHOWN:])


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
    latest = {attempt.provider: attempt for attempt in record.attempts[record.round :] if attempt.silent}
    answers = list((latest | record.answers()).values())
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
