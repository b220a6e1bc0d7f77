"""How questions and answers are put to people."""

import re
from datetime import tzinfo

from sutler.agents.coordinator.records import Question
from sutler.agents.files.text import printable
from sutler.agents.runtime.chat.wording import moment
from sutler.protocols.consult import Declined, Reply

OPTIONS_SHOWN = 12
HELP = (
    "Answer a question with yes, no or a value; with several open, reply to it or add its number, as in: "
    "#3 yes. Approve part with: yes 200. Give a reason with: no, we need them here. "
    "You can also say: later, don't know, status, away 2h, back, help. "
    "Tell me how busy you are with: free, busy, very busy, or busy 0 to 100."
)
_FREE_FORM = {"choice": "your answer", "date": "a date, such as 2027-03-04", "number": "a number"}


def question(asked: Question, now: float, zone: tzinfo | None) -> str:
    """It names a time of day, which unlike a time left is still true whenever the message is read."""
    consult = asked.consult
    shown = consult.options[:OPTIONS_SHOWN] + ["…"] * (len(consult.options) > OPTIONS_SHOWN)
    if consult.quantity > 1 and "yes" in consult.options:
        shown.append("or yes and a number for part of it")
    when = (
        "The time is up, but you can still reply"
        if asked.overdue
        else f"Reply by {moment(asked.due, now, zone)}"
    )
    choices = printable(", ".join(shown)) or _FREE_FORM[consult.kind]
    return f"#{asked.label} from {asked.asker}: {printable(consult.text)} {when}: {choices}."


def reminder(asked: Question) -> str:
    """Its first sentence, for someone who has had the rest."""
    opening = re.split(r"(?<=[.?]) (?=[A-Z])(?![^(]*\))", printable(asked.consult.text))[0]
    return f"#{asked.label} from {asked.asker}: {opening}"


def answer(given: Reply | Declined) -> str:
    if isinstance(given, Declined):
        return "don't know"
    return printable(
        given.answer
        + (f", for {given.quantity}" if given.quantity else "")
        + (f" ({given.reason})" if given.reason else "")
    )
