"""A task's page: all that has happened to it in order, and what would get it the rest."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from sutler.agents.provider.agenda import Waiter, asked_for_room, stock_today, waiters
from sutler.agents.provider.records import Booking
from sutler.agents.provider.stock import folded
from sutler.agents.seeker import transcript
from sutler.agents.seeker.asks import GIVE_WAY
from sutler.agents.seeker.records import AttemptSummary
from sutler.agents.seeker.results import last_answers
from sutler.agents.seeker.steps import TaskStep
from sutler.agents.seeker.story import TaskStory
from sutler.dashboard.dialogues import Exchange
from sutler.dashboard.formatting import figure
from sutler.dashboard.questions import OwnerQuestion, asked_about
from sutler.dashboard.roster import Agent, Roster

_RISES = {
    "released": "Released.",
    "dropped": "Left the plan. It keeps what it holds.",
    "held": "Booked {units} {resource} at {provider}.",
    "firm": "Made {units} {resource} at {provider} firm.",
    "handed over": "{provider} handed over {units} {resource}.",
    "received": "Received {units} {resource} from {provider}.",
    "returned": "{provider} took back {units} {resource}.",
    "queued": "Queued at {provider}.",
}
_FALLS = {
    "dropped": "Wanted again.",
    "held": "No longer holds {units} {resource} at {provider}, which leaves {total} there.",
    "firm": "{units} {resource} at {provider} are no longer firm.",
    "handed over": "{provider} reversed a hand-over of {units} {resource}.",
    "received": "Reversed a receipt of {units} {resource} from {provider}.",
    "returned": "{provider} reversed a return of {units} {resource}.",
    "queued": "No longer queued.",
}
_REMEDIES = {
    "policy": "A change to its policy, or to the task's facts.",
    "unavailable": "A delivery there, or a booking that is given back.",
    "unanswered": "Its owner's approval.",
}


@dataclass
class Event:
    time: float
    text: str = ""
    exchange: Exchange | None = None
    number: int = 0
    """Which attempt the exchange is."""
    questions: list[OwnerQuestion] = field(default_factory=list)


@dataclass
class Obstacle:
    """What stands in the way at one provider."""

    provider: str
    why: str
    remedy: str
    queued: bool
    waiter: Waiter | None
    """The task in its queue, if its journal is here."""
    could_give_way: int
    asked: list[Booking]
    """Those whose holders it is asking to make room for the task."""


def events(roster: Roster, story: TaskStory) -> list[Event]:
    seeker, address = story.result.seeker, roster.address_of(story.result.seeker)
    abouts: dict[str, list[str]] = defaultdict(list)
    for dialogue in story.dialogues:
        abouts[seeker] += [dialogue.id, GIVE_WAY + dialogue.id]
        abouts[dialogue.note.provider].append(f"{address} {dialogue.id}")
    attempts = {
        dialogue.id: Event(dialogue.opened, "", Exchange(seeker, dialogue.note.provider, dialogue), number)
        for number, dialogue in enumerate(story.dialogues, 1)
    }
    found = [*_told(story.record.steps, roster), *attempts.values()]
    for asker, dialogues in abouts.items():
        for about, question in asked_about(roster, asker, dialogues):
            if about.startswith(GIVE_WAY):
                found.append(Event(question.dialogue.opened, questions=[question]))
            else:
                attempts[about.rpartition(" ")[2]].questions.append(question)
    return sorted(found, key=lambda event: event.time)


def _told(steps: list[TaskStep], roster: Roster) -> list[Event]:
    told: list[Event] = []
    held: Counter[tuple[str, str]] = Counter()
    wanted, asked, queues, note = 0, False, 0, ""
    for step in steps:
        text, units, place = "", abs(step.units), (step.provider, step.resource)
        held[place] += step.units * (step.kind == "held")
        queues += step.units * (step.kind == "queued")
        if step.kind == "note":
            is_name = step.text.partition(" ")[0] in roster.agents
            text = f"{step.text if is_name else step.text[:1].upper() + step.text[1:]}."
        elif step.kind == "wanted":
            if not wanted:  # any other change has a note that says more
                text = f"Asked {'afresh ' * asked}for {units:,} {step.resource}."
            wanted, asked = wanted + step.units, True
        elif step.kind == "held" and step.units < 0 and _explains(note, step):
            told[-1].text += f" That leaves {held[place]:,} at {step.provider}."
        elif not (step.kind == "queued" and step.units < 0 and queues):  # unless it is now queued elsewhere
            form = (_RISES if step.units > 0 else _FALLS).get(step.kind, "")
            numbers = {"units": f"{units:,}", "total": f"{held[place]:,}"}
            text = form.format(resource=step.resource, provider=step.provider, **numbers)
        told += [Event(step.time, text)] if text else []
        note = step.text
    return told


def _explains(note: str, loss: TaskStep) -> bool:
    """A move, a cut or giving way has a note, just before the loss that it causes."""
    return f" {-loss.units} {loss.resource} " in note and loss.provider in note.split()


def remedies(roster: Roster, story: TaskStory) -> Iterator[str]:
    """What keeps the task short, apart from any one provider's answer."""
    record, seeker = story.record, story.result.seeker
    if record.plan == "dropped":
        yield "It has left the plan, and seeks no more. Put its row back, or request it again."
    if record.task.deadline and record.task.deadline.timestamp() <= time.time():
        yield "Its deadline has passed. Give it a later one."
    if not record.standing:
        yield "It finished under an older Sutler, and joins no queue. Request it again with --retry."
    if short := [task.id for task in story.linked if task.shortfall]:
        yield f"Its set, {record.task.together}, must be whole. Also short: {', '.join(short)}."
    if record.abstained:
        yield "Asking further was not worth the facts that it would reveal. Raise the task's benefit."
    elif record.remark and record.wanted(time.time()):
        yield f"{'It is ' if record.remark.startswith('waiting') else ''}{record.remark}."
    if roster.presence(seeker) != "online":
        yield f"{seeker} is {roster.presence(seeker)}, and nothing is sought until it is online."


def obstacles(roster: Roster, story: TaskStory) -> Iterator[Obstacle]:
    """A task that waits only for the rest of its set has none."""
    record, address = story.record, roster.address_of(story.result.seeker)
    for provider, answer in () if record.blocked else last_answers(record).items():
        agent, queued = roster.agents.get(provider), provider in record.places
        waiter, asked = _place(agent, address, record.ticket) if agent and queued else (None, [])
        remedy = _said_remedy(story, answer, waiter) or _stock_remedy(roster, story, provider)
        yield Obstacle(provider, answer.why, remedy, queued, waiter, answer.could_give_way, asked)


def _place(provider: Agent, seeker: str, ticket: str) -> tuple[Waiter | None, list[Booking]]:
    queue = (
        each for each in provider.recall(waiters) or () if (each.seeker, each.ticket) == (seeker, ticket)
    )
    asked = provider.recall(asked_for_room) or ()
    return next(queue, None), [each for each in asked if each.ask and each.ask.waiter == f"{seeker} {ticket}"]


def _said_remedy(story: TaskStory, answer: AttemptSummary, waiter: Waiter | None) -> str:
    """From what the provider said, if that tells."""
    if answer.silent:
        return "That it comes online."
    said = next((each for each in story.dialogues if each.id == answer.dialogue), None)
    if not (said and answer.messages):
        return ""
    encounter = transcript.evidence(said)
    if encounter.ending == "withheld" and encounter.questions:
        return f"Telling it the {encounter.questions[-1]}."
    if encounter.offered not in (None, encounter.resource) and said.state != "granted":
        return f"Taking {encounter.offered} as a substitute."
    pressed = transcript.request_of(said).press  # and so it waited for room, not for a person
    refused = said.note.waited and not pressed and encounter.cause == "policy"
    if encounter.cause != "unanswered" and (refused or (waiter and waiter.denied)):
        return "Its owner's approval. Request it again with --retry to have them asked anew."
    return _REMEDIES.get(encounter.cause or "", "")


def _stock_remedy(roster: Roster, story: TaskStory, provider: str) -> str:
    """From what the provider has, if its journal is here."""
    stock = roster.read(provider, stock_today, roster.today)
    resource = folded(story.result.resource)
    own = next((each for each in stock or () if folded(each.resource) == resource), None)
    if stock is None or (own and own.lent):
        return "More stock there, or a change to its policy."
    free = own.free() if own else 0
    if free == 0:
        return "A delivery there, or a booking that is given back, if its policy permits the task."
    return f"It has {figure(free)} free, so its rules or another task stand in the way."
