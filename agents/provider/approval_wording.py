"""What an approver reads: the question, and what came of the answer."""

from collections.abc import Sequence

from sutler.agents.provider.records import Booking, RequestRecord
from sutler.agents.runtime.narration import spell_facts
from sutler.protocols.consult import Reply
from sutler.protocols.moves import MAX_TEXT
from sutler.protocols.tasks import MAX_QUANTITY, URGENCY

RIVALS_NAMED = 3


def question(
    seeker: str,
    request: RequestRecord,
    reason: str | None,
    free: int,
    may_press: bool,
    permitted: int,
    rivals: Sequence[tuple[str, RequestRecord]],
) -> str:
    """`permitted` units need no approval. If the text is too long, the reason and then the facts are cut."""
    until = {"until": request.until.isoformat()} if request.until else {}
    head = f"{seeker} ({request.organisation}) asks for {request.quantity} {request.resource}"
    stock = "Our stock is unlimited." if free >= MAX_QUANTITY else f"We have {free} free."
    share = f" Even with a no they get {permitted}." if permitted else ""
    verb = "has" if request.press else "may have"
    pressing = f" A yes {verb} other tasks asked to make room." if request.press or may_press else ""
    situation = f", {request.priority} priority. {stock}{share}{pressing}{_waiting(rivals)} "
    ending = " Do you approve?"
    room = MAX_TEXT - len(head + situation + ending)
    facts = spell_facts(until | request.facts)
    facts = f" ({_cut(facts, room - 50)})" if facts else ""
    reason = _cut(reason or "Our policy leaves this to you.", room - len(facts))
    return head + facts + situation + reason + ending


def outcome(
    seeker: str, request: RequestRecord, answer: Reply, booking: Booking | None, left: int, explain: bool
) -> str:
    """`left` approved units are still to be booked."""
    if booking and booking.state == "granted":
        beyond_approval = 0 < answer.quantity < booking.quantity
        unapproved = answer.answer != "yes" or booking.resource != request.resource or beyond_approval
        text = (
            f"Booked {booking.quantity} {booking.resource} for {seeker} (booking {booking.number})"
            f"{', which our rules allow without approval' if unapproved else ''}."
        )
    elif answer.answer != "yes":
        text = f"{seeker} was refused."
    elif booking:
        text = f"Nothing was booked: {seeker} did not take the {booking.resource} that we offered."
    elif request.cause == "unavailable":
        text = f"Nothing was booked for {seeker}: we have no {request.resource} free for them now."
    elif request.cause == "policy":
        text = f"Nothing was booked for {seeker}: our rules don't allow it now."
    else:
        text = f"Nothing was booked: {seeker}'s request has ended."
    if left:
        text += f" Your yes stands for {left}{' more' if booking else ''} while they wait."
    if answer.reason and not explain:
        text += " Your reason stays with us, since our file doesn't say explain = true."
    return text


def late_outcome(seeker: str, left: int, waiting: bool) -> str:
    if not left:
        return f"{seeker}'s request stays refused."
    if waiting:
        return f"Nothing is booked for {seeker} yet. Your yes stands for {left} while they wait."
    return f"{seeker} is not in our queue now. Your yes stands for {left} if they join it soon."


def _waiting(rivals: Sequence[tuple[str, RequestRecord]]) -> str:
    ordered = sorted(rivals, key=lambda rival: URGENCY[rival[1].priority])
    named = [f"{name} for {other.quantity} ({other.priority})" for name, other in ordered[:RIVALS_NAMED]]
    if rest := ordered[RIVALS_NAMED:]:
        named.append(f"and {len(rest)} more for {sum(other.quantity for _, other in rest)}")
    return f" Also waiting: {', '.join(named)}." if named else ""


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
