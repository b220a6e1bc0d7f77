"""A task's page: all that has happened to it in order, and what would get it the rest."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from sutler.agents.provider.agenda import Waiter, waiters
from sutler.agents.seeker import transcript
from sutler.agents.seeker.records import AttemptSummary
from sutler.agents.seeker.steps import TaskStep, Total
from sutler.agents.seeker.story import TaskStory
from sutler.agents.seeker.updates import GIVE_WAY
from sutler.dashboard.dialogues import Exchange
from sutler.dashboard.questions import OwnerQuestion, asked_about
from sutler.dashboard.roster import Roster

_RISES = {
    "released": "Released.",
    "dropped": "Left the plan. It keeps what it holds.",
    "held": "Booked {units} {resource} at {provider}.",
    "firm": "Made {units} {resource} at {provider} firm.",
    "handed over": "{provider} handed over {units} {resource}.",
    "received": "Received {units} {resource} from {provider}.",
    "returned": "{provider} took back {units} {resource}.",
    "queued": "Joined the queue at {provider}.",
}
_FALLS = {
    "released": "Asked for afresh.",
    "dropped": "Wanted again.",
    "held": "No longer holds {units} {resource} at {provider}, which leaves {total} there.",
    "firm": "{units} {resource} at {provider} are no longer firm.",
    "handed over": "{provider} reversed a hand-over of {units} {resource}.",
    "received": "Reversed a receipt of {units} {resource} from {provider}.",
    "returned": "{provider} reversed a return of {units} {resource}.",
    "queued": "Left the queue at {provider}.",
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
    found = [*_told(story.record.steps), *attempts.values()]
    for asker, dialogues in abouts.items():
        for about, question in asked_about(roster, asker, dialogues):
            if about.startswith(GIVE_WAY):
                found.append(Event(question.dialogue.opened, questions=[question]))
            else:
                attempts[about.rpartition(" ")[2]].questions.append(question)
    return sorted(found, key=lambda event: event.time)


def _told(steps: list[TaskStep]) -> Iterator[Event]:
    """A later change to what is wanted has a note that says more."""
    totals: Counter[Total] = Counter()
    for index, step in enumerate(steps):
        total = step.kind, step.resource, step.provider
        totals[total] += step.units
        if step.kind == "wanted" and index == 0:
            yield Event(step.time, f"Asked for {step.units:,} {step.resource}.")
        elif step.kind == "note":
            own = step.text.startswith(("changed", "moved", "gave", "did not"))  # and so not a member's name
            yield Event(step.time, f"{step.text[:1].upper() if own else step.text[:1]}{step.text[1:]}.")
        elif step.kind != "wanted":
            form = (_RISES if step.units > 0 else _FALLS)[step.kind]
            numbers = {"units": f"{abs(step.units):,}", "total": f"{totals[total]:,}"}
            yield Event(step.time, form.format(resource=step.resource, provider=step.provider, **numbers))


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
    record, address = story.record, roster.address_of(story.result.seeker)
    silent = {each.provider: each for each in record.attempts[record.round :] if each.silent}
    for provider, answer in (silent | record.answers()).items():
        queue = (
            roster.agents[provider].recall(waiters)
            if provider in record.places.keys() & roster.agents.keys()
            else None
        )
        place = (each for each in queue or () if (each.seeker, each.ticket) == (address, record.ticket))
        yield Obstacle(
            provider,
            answer.why,
            _remedy(story, answer),
            provider in record.places,
            next(place, None),
            answer.could_give_way,
        )


def _remedy(story: TaskStory, answer: AttemptSummary) -> str:
    if answer.silent:
        return "That it comes online."
    said = next((each for each in story.dialogues if each.id == answer.dialogue), None)
    if said and answer.messages:
        encounter = transcript.evidence(said)
        if encounter.ending == "withheld" and encounter.questions:
            return f"Telling it the {encounter.questions[-1]}."
        if encounter.offered not in (None, encounter.resource) and said.state != "granted":
            return f"Taking {encounter.offered} as a substitute."
        if said.note.waited and encounter.cause == "policy":
            return "Its owner's approval. Request it again with --retry to have them asked anew."
        if encounter.cause in _REMEDIES:
            return _REMEDIES[encounter.cause]
    return "More stock there, or a change to its policy."
