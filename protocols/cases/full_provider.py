"""Cases for the bookings of a provider at the full level. The kit plays two seekers, and the storekeeper."""

from collections.abc import Iterator

from msgspec.structs import replace

from sutler.protocols.booking import BOOKING
from sutler.protocols.cases.booking_steps import (
    TENTS,
    amend,
    booked,
    change,
    free,
    full_case,
    queued,
    record,
    release,
    request,
    stated,
    third,
)
from sutler.protocols.cases.delivery import Responding
from sutler.protocols.cases.provider import PERMITTED, recount, rival, second, talk
from sutler.protocols.cases.samples import sample
from sutler.protocols.cases.script import (
    ABSENT,
    Case,
    Count,
    Deaf,
    Gauge,
    Known,
    Persists,
    Shows,
    Talk,
    Told,
    case,
    fresh,
)
from sutler.protocols.control import CONTROL

PROBE = case("B1", "it shows the full level", booked(talk, 1), Shows(talk, "level", "full"))


def levels() -> Iterator[Case]:
    yield full_case(
        "B1",
        "each reply to a request with a ticket shows the level",
        booked(talk, 1),
        request(second, TENTS),
        second.agent("alternative"),
        request(third, 1, resource="pump", facts={"purpose": "rescue"}),
        third.agent("question"),
        third.kit("answer", attribute="place", value="farm"),
        third.agent("refuse"),
    )
    yield full_case(
        "B1",
        "a reply to a request without a ticket doesn't",
        request(talk, 1, ticket=ABSENT),
        talk.agent("grant", level=None),
    )
    yield full_case(
        "B2",
        "a core seeker hears nothing of a cut",
        booked(rival, 5, ticket=ABSENT),
        recount("tent", 2),
        stated(rival, never=True),
    )
    yield full_case(
        "B2",
        "a core holder is not asked, nor waited for",
        booked(rival, TENTS, ticket=ABSENT, priority="low"),
        request(talk, 7, press="give-way", priority="urgent"),
        talk.agent("refuse"),
        stated(rival, never=True),
    )
    news = fresh(BOOKING, "member")
    yield full_case("B3", "update from a seeker", news.kit("update"), news.agent("not-understood"))
    yield full_case(
        "B4",
        "a provider's news outlasts a silence",
        booked(talk, 9),
        Deaf(),
        record("cancel", talk, 1),
        record("cancel", talk, 2),
        Persists(),
        stated(talk, quantity=6, cut=3),
    )
    yield full_case(
        "B4",
        "an invitation outlasts a silence",
        booked(rival, TENTS),
        queued(talk, 5, since=1),
        queued(second, 5, since=2),
        Deaf(),
        change(rival, keep=TENTS - 5),
        release(rival),
        Persists(),
    )
    yield full_case(
        "B5",
        "an amendment of an open offer",
        request(talk, TENTS + 1),
        talk.agent("alternative"),
        change(talk, keep=1),
        talk.kit("accept"),
        talk.agent("ack"),
        free(0),
    )
    yield full_case(
        "B7",
        "an amendment without firm makes a booking movable",
        booked(rival, TENTS, priority="low"),
        change(rival, firm=True, priority="low"),
        change(rival, priority="low"),
        request(talk, 7, press="move"),
        talk.agent("wait"),
        stated(rival, ask={}),
    )
    yield full_case(
        "K9",
        "the count after a hand-over, a cut and a return",
        booked(talk, 9),
        record("issue", talk, 4),
        record("cancel", talk, 2),
        record("return", talk, 1),
        free(TENTS - 6),
        recount("tent", 10),
        free(7),
    )
    yield full_case(
        "B5",
        "an amendment of another seeker's booking",
        booked(talk, 9),
        booked(rival, 9),
        amend(rival, bookings=[{"dialogue": talk.id, "keep": 0}, {"dialogue": rival.id, "keep": 4}]),
        stated(rival, quantity=4),
        free(TENTS - 13),
    )
    for move in ("return", "undo", "firm", "receive"):
        command = fresh(CONTROL, "self")
        yield full_case(
            "K2", f"{move} of something unknown", sample(command, move), command.agent("rejected")
        )


def bookings() -> Iterator[Case]:
    yield full_case(
        "P1", "an amendment gets a statement", booked(talk, 9), change(talk), stated(talk, quantity=9)
    )
    yield full_case(
        "P1",
        "a hand-over, a cut and a return",
        booked(talk, 9),
        record("issue", talk, 4),
        stated(talk, booking=Known("booking", talk), quantity=9, handed_over=4),
        record("cancel", talk, 2),
        stated(talk, quantity=7, handed_over=4, cut=2),
        record("return", talk, 1),
        stated(talk, quantity=7, handed_over=4, cut=2, returned=1),
    )
    yield full_case(
        "P2",
        "keep lowers once, and never raises",
        booked(talk, 9),
        change(talk, keep=5),
        stated(talk, quantity=5),
        change(talk, keep=5),
        change(talk, keep=8),
        free(TENTS - 5),
        release(talk),
        free(TENTS),
    )
    yield full_case(
        "P2",
        "what was handed over stays",
        booked(talk, 9),
        record("issue", talk, 4),
        change(talk, keep=1),
        stated(talk, quantity=4),
        release(talk, kept=4),
        free(TENTS - 4),
    )
    yield full_case(
        "P6",
        "a booking is decided again with its own units",
        booked(talk, TENTS),
        request(second, TENTS - 3, ticket=talk.id, replaces=talk.id),
        second.agent("grant", booking=Known("booking", talk)),
        release(talk),
        free(3),
        release(second),
        free(TENTS),
    )
    yield full_case(
        "P6",
        "a booking that is refused the second time stays",
        Gauge("pump"),
        booked(talk, 5, resource="pump", facts=PERMITTED),
        request(
            second, 5, resource="pump", facts={**PERMITTED, "place": "farm"}, ticket=talk.id, replaces=talk.id
        ),
        second.agent("refuse"),
        Count(needed=True),
    )
    yield full_case(
        "P6",
        "a booking goes with the offer that replaced it",
        booked(talk, 9),
        request(second, TENTS + 1, ticket=talk.id, replaces=talk.id),
        second.agent("alternative", quantity=TENTS),
        second.kit("reject"),
        second.agent("ack"),
        free(TENTS),
    )
    yield full_case(
        "P11",
        "a move gets no substitute and troubles no one",
        request(talk, 1, resource="drone", facts={**PERMITTED, "place": "farm"}, moving="routine"),
        talk.agent("refuse"),
        request(second, 1, resource="crane", moving="routine"),
        second.agent("wait", "refuse", move="refuse"),
        second.kit("why"),
        second.agent("explain"),
    )
    yield full_case(
        "P12",
        "a recount cuts in order",
        booked(talk, 10, priority="low"),
        change(talk, firm=True, priority="low"),
        booked(second, 10),
        booked(third, 10),
        booked(rival, 10, priority="urgent"),
        recount("tent", 26),
        stated(third, quantity=0, cut=10),
        stated(second, quantity=6, cut=4),
    )


def comparing() -> Iterator[Case]:
    yield full_case("M1", "a tally that differs", amend(talk, tally=1), Told("compare", "list"))
    yield full_case(
        "M3",
        "a booking that the seeker forgot",
        booked(talk, 9),
        amend(talk, tally=1),
        Told("compare", "list"),
        amend(talk, compare=["listed"]),
        Told("entries", {"dialogue": talk.id, "resource": "tent", "quantity": 9}),
        Told("compare", "listed"),
        amend(talk, compare=["mended"]),
    )


_amending = Responding(Talk("amendment", BOOKING), "amend")

CASES = [
    *levels(),
    *(replace(each, fixture=True, feature="full") for each in _amending.addressed()),
    *bookings(),
    *comparing(),
]
