"""The seeker's side of `sutler.resourcing/1`: one attempt at one task with one provider."""

import math
from collections.abc import Callable
from typing import Protocol

from msgspec.structs import replace

from sutler.agents.files.text import quoted
from sutler.agents.runtime.consulting import IN_TIME, ConsultOpener
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.delivery.dialogue import Dialogue
from sutler.agents.runtime.delivery.opener import Opener
from sutler.agents.seeker import transcript
from sutler.agents.seeker.config import SeekerConfig
from sutler.agents.seeker.learner import Learner
from sutler.agents.seeker.records import ATTEMPTS, Attempt, AttemptSummary, Holding, TaskRecord
from sutler.agents.seeker.revisions import date_attributes
from sutler.protocols.codec import Message
from sutler.protocols.consult import MAX_OPTIONS, Consult, Declined, Reply
from sutler.protocols.moves import MAX_TEXT, Ack, Move
from sutler.protocols.resourcing import (
    Accept,
    Alternative,
    Answer,
    Grant,
    Question,
    Reject,
    Request,
    ResourcingState,
    Why,
    Withhold,
)
from sutler.protocols.tasks import MAX_QUANTITY, Facts

_DECLINED = {
    "not-worth-it": "not worth interrupting the owner",
    "unknown": "the owner doesn't know",
    "deadline": "the owner did not answer in time",
}


class AttemptListener(Protocol):
    """What the negotiator tells the scheduler."""

    pending: dict[str, TaskRecord]

    def save(self, record: TaskRecord) -> None: ...
    def ended(
        self, dialogue: Dialogue[Attempt], summary: AttemptSummary, holding: Holding | None
    ) -> None: ...
    def stalled(self, attempt: Attempt, waiting_for: str | None) -> None:
        """For a person or for room, or with None for a provider that has gone quiet."""

    def heard(self, provider: str) -> None: ...
    def returned(self, task: str, dialogue: str, kept: Holding | None) -> None: ...


class Negotiator(Opener[Attempt]):
    def __init__(
        self,
        context: Context,
        config: SeekerConfig,
        listener: AttemptListener,
        answered: Callable[[str, Reply | Declined], None],
    ) -> None:
        super().__init__(context, ATTEMPTS)
        self.config = config
        self.learner = Learner(context, config)
        self.consulter = ConsultOpener(context, answered)
        self._listener = listener

    def attempt(self, record: TaskRecord, attempt: Attempt, purpose: Request) -> str:
        """Send the request, with the fields of `purpose` that say what it is for. The result is its id.

        Facts that the provider has had for this task are volunteered again, since they cost nothing now.
        """
        provider, need, config = attempt.provider, attempt.need, self.config
        costs, known = config.setting.costs[provider], self._told_before(record, provider)
        facts = {
            name: need.facts[name]
            for name in (*attempt.options[0].volunteer, *known)
            if name in need.facts
            and costs.get(name, math.inf) < math.inf
            and (name in attempt.options[0].volunteer or known[name] == need.facts[name])
        }
        attempt.revealed = {
            name: 0 if known.get(name) == value else costs[name] for name, value in facts.items()
        }
        request = replace(
            purpose,
            facts=facts,
            moving=purpose.moving and (config.priority_told(provider, purpose.moving) or "routine"),
            priority=config.priority_told(provider, record.task.priority),
            until=record.task.until if self._may_tell_days(provider, need.facts) else None,
            ticket=record.ticket if config.queue else None,
        )
        return self.begin(self.context.coalition.address(provider), request, attempt).id

    def dialogue(self, id: str) -> Dialogue[Attempt]:
        return self.open.get(id) or self.table[id]

    def give_up(self, id: str, why: str) -> None:
        """Stop an attempt that is in flight."""
        dialogue = self.open[id]
        if dialogue.note.consult:
            self.consulter.release(dialogue.note.consult)
        self.release(id)
        self._report(dialogue, why)

    def receive(self, sender: str, peer: str, message: Message) -> None:
        self._listener.heard(self.context.coalition.by_address[peer])
        super().receive(sender, peer, message)

    def fault(self, dialogue: Dialogue[Attempt], reply: Move) -> str | None:
        need = dialogue.note.need
        match reply:
            case Grant(resource, quantity) if (resource, quantity) != (need.resource, need.quantity):
                return "granted something other than was asked for"
            case Alternative(_, quantity) if quantity > need.quantity:
                return "offered more than was asked for"
            case Grant() | Alternative() if self._lacks_span(dialogue, reply):
                return "did not confirm that the loan lasts for all of its days"
            case Question(attribute) if attribute in dialogue.note.revealed:
                return f"asked for {attribute}, which it had been told"
        return None

    def replied(self, dialogue: Dialogue[Attempt], reply: Move) -> None:
        attempt = dialogue.note
        record = self._listener.pending.get(attempt.task)
        queued = record is not None and attempt.provider in record.places
        self.learner.closures.note_reply(attempt.provider, transcript.request_of(dialogue), reply, queued)
        if dialogue.state == ResourcingState.RELEASED:
            kept = reply.kept if isinstance(reply, Ack) else 0
            self._listener.returned(
                attempt.task, dialogue.id, self._holding(dialogue, kept) if kept else None
            )
        elif isinstance(reply, Question):
            self._consider(dialogue, reply.attribute)
        elif isinstance(reply, Alternative):
            self.say(dialogue, Accept() if self._wanted(attempt, reply) else Reject())
        elif dialogue.state == ResourcingState.REFUSED and self._asks_why(dialogue):
            self.say(dialogue, Why())
        else:
            self._conclude(dialogue)

    def delayed(self, dialogue: Dialogue[Attempt], promised: bool) -> None:
        if promised and not dialogue.note.waited:
            dialogue.note.waited = True
            self.save(dialogue)
        what = "room or an approval" if transcript.request_of(dialogue).press else "an approval"
        self._listener.stalled(dialogue.note, f"{what} at {dialogue.note.provider}" if promised else None)

    def abandoned(self, dialogue: Dialogue[Attempt], fault: str | None) -> None:
        self._report(dialogue, fault[:300] if fault else "no reply", silent=not fault, failed=bool(fault))

    def _abandon(self, dialogue: Dialogue[Attempt], fault: str | None) -> None:
        """To give up on a booking that is being decided again would lose it, so that request goes on."""
        if fault or not transcript.request_of(dialogue).replaces:
            super()._abandon(dialogue, fault)
        else:
            self.extend_wait(dialogue)
            self.repeat_now(dialogue)
            self._listener.stalled(dialogue.note, f"{dialogue.note.provider} to decide again")

    def _consider(self, dialogue: Dialogue[Attempt], attribute: str) -> None:
        """Answer a question, withhold, or have the owner asked."""
        attempt, setting = dialogue.note, self.config.setting
        record, need = self._listener.pending[attempt.task], attempt.need
        cost = setting.costs[attempt.provider].get(attribute, math.inf)
        if cost == math.inf:
            self._withhold(dialogue, attribute, "which we never tell it")
            return
        worth = 1.0
        if setting.abstain or attribute not in need.facts:
            worth = self.learner.strategy.worth(need, attempt.provider, attempt.revealed.keys(), attribute)
        if setting.abstain and worth <= 0:
            self._withhold(dialogue, attribute, "which was not worth revealing")
        elif attribute in need.facts:
            attempt.revealed[attribute] = cost
            self.say(dialogue, Answer(attribute, need.facts[attribute]))
        elif (
            self.config.coordinator
            and attribute not in record.consulted
            and not (record.rehearsal or attempt.moves)
        ):
            record.consulted.append(attribute)
            self._listener.save(record)
            consult = self._question_for_owner(record, attempt.provider, attribute, max(float(worth), 0.0))
            attempt.consult = self.consulter.ask(self.config.coordinator, consult, about=dialogue.id)
            self._listener.stalled(attempt, f"our owner to give the {attribute}")
        else:
            self._withhold(dialogue, attribute, "which the plan leaves blank")

    def _withhold(self, dialogue: Dialogue[Attempt], attribute: str, why: str) -> None:
        name = attribute if attribute in self.context.coalition.attributes else quoted(attribute)
        dialogue.note.remark = f"asked for {name}, {why}"
        self.say(dialogue, Withhold(attribute))

    def _question_for_owner(self, record: TaskRecord, provider: str, name: str, worth: float) -> Consult:
        coalition, task = self.context.coalition, record.task
        attribute = coalition.attributes[name]
        text = (
            f"What is the {name} for task {task.id} ({task.quantity} {task.resource})? "
            f"The plan leaves it blank, and {provider} won't decide without it."
        )
        options = list(attribute.values) if len(attribute.values) <= MAX_OPTIONS else []
        return Consult(
            text[:MAX_TEXT], options, worth, IN_TIME * coalition.timeouts.question, kind=attribute.kind
        )

    def owner_answered(self, id: str, answer: Reply | Declined) -> None:
        dialogue = self.open[id]
        attempt, question = dialogue.note, dialogue.turns[-1].reply
        assert isinstance(question, Question)
        attempt.consult, name = "", question.attribute
        if isinstance(answer, Declined):
            self._withhold(dialogue, name, f"which the plan leaves blank ({_DECLINED[answer.cause]})")
            return
        try:
            value = self.context.coalition.attributes[name].read(answer.answer)
        except (KeyError, ValueError):
            self._withhold(dialogue, name, "to which the owner gave no valid answer")
            return
        record = self._listener.pending[attempt.task]
        record.supplied[name] = value
        self._listener.save(record)
        attempt.need = replace(attempt.need, facts={**attempt.need.facts, name: value})
        self._consider(dialogue, name)

    def _wanted(self, attempt: Attempt, offer: Alternative) -> bool:
        need = attempt.need
        if offer.resource == need.resource:
            return True
        listed = not attempt.moves and offer.resource in self.config.setting.substitutes.get(
            need.resource, {}
        )
        return listed and self.learner.strategy.accept(need, attempt.provider, offer.resource, offer.quantity)

    def _asks_why(self, dialogue: Dialogue[Attempt]) -> bool:
        """After a wait, only `why` tells a person's no from their silence."""
        attempt = dialogue.note
        if transcript.request_of(dialogue).press or attempt.moves:
            return False
        return attempt.waited or self.learner.strategy.ask_why(attempt.provider)

    def _told_before(self, record: TaskRecord, provider: str) -> Facts:
        """The latest dialogue there has it all, since each volunteers what the one before it told."""
        for earlier in reversed(record.attempts) if self.config.queue else ():
            if earlier.provider == provider and earlier.messages and not earlier.silent:
                return transcript.told(self.dialogue(earlier.dialogue))
        return {}

    def _may_tell_days(self, provider: str, facts: Facts) -> bool:
        """A loan's last day would give away its first."""
        costs = self.config.setting.costs[provider]
        dates = date_attributes(self.context.coalition)
        tellable = {name for name in dates if costs[name] < math.inf}
        return bool(tellable) and tellable >= facts.keys() & dates

    def _lacks_span(self, dialogue: Dialogue[Attempt], reply: Grant | Alternative) -> bool:
        record = self._listener.pending[dialogue.note.task]
        current = dialogue.note.revision == record.revision
        until = record.task.until if current else transcript.request_of(dialogue).until
        return until is not None and reply.until != until

    def _conclude(self, dialogue: Dialogue[Attempt]) -> None:
        attempt, request = dialogue.note, transcript.request_of(dialogue)
        granted = dialogue.state == ResourcingState.GRANTED
        # A refusal for want of room, or of an approval that was not sought, looks like one by policy.
        misleading = (request.press or request.moving) and not granted
        if not (self._listener.pending[attempt.task].rehearsal or misleading):
            self.learner.learn(dialogue.id, transcript.evidence(dialogue))
        holding = self._holding(dialogue) if granted else None
        self._report(
            dialogue, transcript.shortcoming(dialogue), holding, queues=transcript.shows_full_level(dialogue)
        )

    def _holding(self, dialogue: Dialogue[Attempt], kept: int = 0) -> Holding:
        """What was granted; or after a release, what was `kept`. A new decision is on only part of that."""
        attempt, decision = dialogue.note, transcript.decision(dialogue)
        given = (
            decision
            if isinstance(decision, Grant | Alternative)
            else Grant(attempt.need.resource, attempt.need.quantity)
        )
        shares = self.config.setting.substitutes.get(attempt.need.resource, {})
        most = MAX_QUANTITY if transcript.request_of(dialogue).replaces else given.quantity
        return Holding(
            dialogue.id,
            attempt.provider,
            given.resource,
            min(kept, most) if kept else given.quantity,
            worth=1.0 if given.resource == attempt.need.resource else shares.get(given.resource, 0.0),
            full=given.level == "full",
            booking=given.booking,
            lent=given.lent,
            late=attempt.late,
        )

    def _report(
        self,
        dialogue: Dialogue[Attempt],
        why: str,
        holding: Holding | None = None,
        silent: bool = False,
        failed: bool = False,
        queues: bool = False,
    ) -> None:
        attempt, decision = dialogue.note, transcript.decision(dialogue)
        summary = AttemptSummary(
            attempt.provider,
            dialogue.id,
            transcript.messages(dialogue),
            sum(attempt.revealed.values()),
            why,
            silent,
            failed,
            queues,
            barred=queues and not (holding or attempt.moves or getattr(decision, "closed", False)),
            could_give_way=getattr(decision, "could_give_way", 0),
            for_move=bool(attempt.moves),
        )
        self._listener.ended(dialogue, summary, holding)
