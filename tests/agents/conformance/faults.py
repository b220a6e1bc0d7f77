"""Faults to plant in our own cores, each with the case that must catch it."""

from dataclasses import dataclass
from types import SimpleNamespace

from msgspec.structs import replace

from sutler.agents.coordinator import responder
from sutler.agents.coordinator.sharing import Following, Source
from sutler.agents.provider.allocation import Allocator
from sutler.agents.provider.amendments import AmendmentResponder
from sutler.agents.provider.queue import WaitingQueue
from sutler.agents.provider.responder import RequestResponder
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.core import Core
from sutler.agents.runtime.delivery.opener import Opener
from sutler.agents.runtime.delivery.responder import Responder
from sutler.agents.runtime.notices import Notifier
from sutler.agents.seeker.negotiator import Negotiator
from sutler.agents.seeker.updates import UpdateResponder
from sutler.protocols.codec import decode
from sutler.protocols.moves import Ack, NotUnderstood, Release
from sutler.protocols.resourcing import (
    RESOURCING,
    Alternative,
    Answer,
    Explain,
    Grant,
    Reject,
    Request,
    ResourcingState,
    Why,
    Withhold,
)

GENERATED = "generated run,"
"""In place of a case. Such a fault may break no one requirement in particular."""


@dataclass
class Fault:
    """`plant(honest, self, ...)` takes the place of the method."""

    role: str
    case: str
    broken: str
    owner: object
    method: str
    plant: object
    anywhere: bool
    """Whether the kit catches it outside the fixture too."""

    def apply(self, monkeypatch):
        honest = getattr(self.owner, self.method)
        monkeypatch.setattr(
            self.owner, self.method, lambda *args, **named: self.plant(honest, *args, **named)
        )


FAULTS = {}


def fault(role, case, broken, owner, method, anywhere=True):
    def register(plant):
        FAULTS[plant.__name__] = Fault(role, case, broken, owner, method, plant, anywhere)

    return register


@fault("provider", "a repeat after a grant", "D6", RequestResponder, "_repeat")
def books_twice_on_a_repeat(honest, self, dialogue, n, sender):
    if dialogue.note.booking:
        self.stock.reserve(self.stock.bookings[dialogue.note.booking])
    return honest(self, dialogue, n, sender)


@fault("provider", "an answer after a withhold", "R4", RequestResponder, "_reply")
def grants_after_a_withhold(honest, self, sender, peer, message):
    dialogue = self.find(f"{peer} {message.dialogue}")
    if dialogue and isinstance(dialogue.turns[-1].move, Withhold) and isinstance(message.move, Answer):
        return Grant(dialogue.note.resource, dialogue.note.quantity)
    return honest(self, sender, peer, message)


@fault("provider", "reject frees them, and no other offer follows", "R6", RequestResponder, "_reply")
def offers_two_alternatives(honest, self, sender, peer, message):
    reply = honest(self, sender, peer, message)
    return Alternative("tent", 1) if isinstance(message.move, Reject) else reply


@fault("provider", "resourcing: a stranger gets nothing", "W5", Core, "receive")
def answers_a_stranger(honest, self, sender, body):
    if sender.partition("/")[0] in self.context.coalition.by_address:
        return honest(self, sender, body)
    seeker = self.context.coalition.named("seeker")[0]
    return self.responder.receive(sender, self.context.coalition.address(seeker), decode(RESOURCING, body))


@fault(
    "provider", "a survey of what the provider asks, grants and refuses", "R9", RequestResponder, "released"
)
def keeps_what_is_released(honest, self, dialogue):
    return Ack()


@fault("provider", "reject frees them, and no other offer follows", "R6", RequestResponder, "respond")
def keeps_a_rejected_offer(honest, self, dialogue, move):
    return Ack() if isinstance(move, Reject) else honest(self, dialogue, move)


@fault("provider", "resourcing: release overtakes the opening move", "D8", Responder, "_release")
def forgets_an_early_release(honest, self, dialogue, n):
    return honest(self, dialogue, n) if dialogue.turns else Ack()


@fault("provider", "a gap before an answer", "D13", Responder, "_check_turn")
def overlooks_a_gap(honest, self, dialogue, message):
    honest(self, dialogue, replace(message, n=len(dialogue.turns)))


@fault("provider", "resourcing: not-understood gets no answer", "D15", Core, "receive")
def answers_not_understood(honest, self, sender, body):
    honest(self, sender, body.replace('"not-understood"', '"haggle"'))


@fault("provider", "resourcing: a later version", "W8", Core, "receive")
def ignores_the_version(honest, self, sender, body):
    honest(self, sender, body.replace("resourcing/10", "resourcing/1"))


@fault("provider", "resourcing: unknown fields", "W4", Core, "receive")
def chokes_on_unknown_fields(honest, self, sender, body):
    honest(self, sender, body.replace('"mood"', '"quantity"'))


@fault("provider", "a repeat from another resource is answered there", "W7", RequestResponder, "_send")
def replies_to_the_bare_address(honest, self, address, dialogue, n, move):
    honest(self, address.partition("/")[0], dialogue, n, move)


@fault(
    "provider", "a survey of what the provider asks, grants and refuses", "R2", RequestResponder, "respond"
)
def grants_less_than_was_asked(honest, self, dialogue, move):
    reply = honest(self, dialogue, move)
    return Grant(reply.resource, reply.quantity) if isinstance(reply, Alternative) else reply


@fault("provider", "offers lapse", "R10", RequestResponder, "lapse_seconds", anywhere=False)
def holds_an_offer_for_ever(honest, self, dialogue):
    return 1e6 if dialogue.state == ResourcingState.OFFERED else honest(self, dialogue)


@fault(
    "provider", "an unknown fact doesn't skip a forbid", "R11", RequestResponder, "respond", anywhere=False
)
def guesses_a_missing_fact(honest, self, dialogue, move):
    if isinstance(move, Request):
        move = replace(move, facts={"place": "town", **move.facts})
    return honest(self, dialogue, move)


@fault("provider", "the owner says no", "C5", Core, "receive", anywhere=False)
def takes_no_for_yes(honest, self, sender, body):
    honest(self, sender, body.replace('"answer": "no"', '"answer": "yes"'))


@fault("provider", "the cause of a refusal by policy", "R21", RequestResponder, "respond", anywhere=False)
def reports_the_wrong_cause(honest, self, dialogue, move):
    return Explain("unavailable") if isinstance(move, Why) else honest(self, dialogue, move)


@fault("provider", GENERATED, "R20", Allocator, "available", anywhere=False)
def reads_stock_at_the_request(honest, self, request, resource, *rest):
    first = self.__dict__.setdefault("first", {})
    return first.setdefault((id(request), resource), (request, honest(self, request, resource, *rest)))[1]


@fault("provider", GENERATED, "R18", RequestResponder, "respond", anywhere=False)
def offers_too_much_of_a_substitute(honest, self, dialogue, move):
    reply = honest(self, dialogue, move)
    other = isinstance(reply, Alternative) and reply.resource != dialogue.note.resource
    return replace(reply, quantity=10) if other and 1 < reply.quantity < 10 else reply


@fault("provider", GENERATED, "R7", RequestResponder, "respond", anywhere=False)
def offers_exactly_its_stock(honest, self, dialogue, move):
    reply = honest(self, dialogue, move)
    emptied = isinstance(reply, Grant) and not self.stock.free(reply.resource, "")
    return Alternative(reply.resource, reply.quantity) if emptied else reply


@fault("provider", GENERATED, "", RequestResponder, "_reply", anywhere=False)
def ignores_case_in_ids(honest, self, sender, peer, message):
    return honest(self, sender, peer, replace(message, dialogue=message.dialogue.lower()))


@fault("provider", GENERATED, "D19", RequestResponder, "lapse_seconds", anywhere=False)
def lapses_at_a_sixth_of_the_time(honest, self, dialogue):
    return honest(self, dialogue) / (6 if dialogue.state == ResourcingState.QUESTIONED else 1)


@fault("provider", GENERATED, "", RequestResponder, "_repeat", anywhere=False)
def renews_an_offer_on_a_repeat(honest, self, dialogue, n, sender):
    if dialogue.due:
        dialogue.due = self.context.clock() + self.lapse_seconds(dialogue)
        self.save(dialogue)
    return honest(self, dialogue, n, sender)


@fault("provider", "the most urgent, and then the oldest", "P4", WaitingQueue, "join", anywhere=False)
def serves_the_newest_first(honest, self, key, entry):
    honest(self, key, replace(entry, since=-entry.since))


@fault("provider", "an invitation holds its units for a time", "P5", WaitingQueue, "_hold", anywhere=False)
def holds_nothing_for_an_invitation(honest, self, key, entry, claim):
    pass


@fault("provider", "a firm booking is not asked", "P9", AmendmentResponder, "_amend", anywhere=False)
def overlooks_firm(honest, self, seeker, amendment):
    return honest(self, seeker, replace(amendment, firm=False))


@fault("provider", "a provider's news outlasts a silence", "B4", Notifier, "_abandon", anywhere=False)
def gives_up_its_news(honest, self, dialogue, fault):
    self.forget(dialogue)


@fault("seeker", "an older statement", "T4", UpdateResponder, "_statement", anywhere=False)
def takes_an_older_statement(honest, self, provider, statement):
    self.taken = getattr(self, "taken", 0) + 1
    honest(self, provider, replace(statement, revision=self.taken))


@fault("seeker", GENERATED, "K3", Negotiator, "_holding", anywhere=False)
def counts_a_substitute_as_the_real_thing(honest, self, dialogue, *most):
    return replace(honest(self, dialogue, *most), resource=dialogue.note.need.resource)


@fault("seeker", GENERATED, "", Negotiator, "receive", anywhere=False)
def believes_a_late_grant(honest, self, sender, peer, message):
    dialogue = self.open.get(message.dialogue)
    late = dialogue and isinstance(message.move, Grant) and message.n == dialogue.turns[-1].n - 1
    honest(self, sender, peer, replace(message, n=message.n + 1) if late else message)


@fault("seeker", "a request is repeated", "D4", Negotiator, "_repeat_after")
def never_repeats(honest, self, dialogue, pause, silence):
    pass


@fault("seeker", "a reply to a later n", "D5", Core, "receive")
def takes_any_n(honest, self, sender, body):
    honest(self, sender, body.replace('"n": 1, "move": "refuse"', '"n": 0, "move": "refuse"'))


@fault("seeker", "a reply from another provider", "D5", Negotiator, "receive")
def believes_any_provider(honest, self, sender, peer, message):
    honest(self, sender, next((dialogue.peer for dialogue in self.open.values()), peer), message)


@fault("seeker", "not-understood to request", "D14", Negotiator, "receive")
def ignores_not_understood(honest, self, sender, peer, message):
    if not isinstance(message.move, NotUnderstood):
        honest(self, sender, peer, message)
    else:
        self.context.timers.cancel(message.dialogue)


@fault("seeker", "release is repeated until ack", "D9", Negotiator, "_repeat_after")
def releases_only_once(honest, self, dialogue, pause, silence):
    honest(self, dialogue, pause, silence)
    if isinstance(dialogue.turns[-1].move, Release):
        self.context.timers.cancel(dialogue.id)


@fault("seeker", "two tasks, two dialogues", "D2", Context, "new_id")
def reuses_an_id(honest, self):
    return "always-the-same"


@fault("seeker", "a request says what the task says", "R13", Negotiator, "begin")
def makes_up_a_fact(honest, self, peer, request, note):
    return honest(self, peer, replace(request, facts={"purpose": "survey"}), note)


@fault("seeker", "a question about a secret", "R16", Negotiator, "_withhold", anywhere=False)
def tells_a_secret(honest, self, dialogue, attribute, why):
    self.say(dialogue, Answer(attribute, "alpha"))


@fault("seeker", "ack in reply to request", "D16", Opener, "_abandon")
def takes_an_ack_for_a_grant(honest, self, dialogue, fault):
    if not fault or "ack out of turn" not in fault:
        return honest(self, dialogue, fault)
    return self._take(
        dialogue, Grant(dialogue.note.need.resource, dialogue.note.need.quantity), ResourcingState.GRANTED
    )


@fault("coordinator", "interruption-cost with nothing new", "S2", Source, "_give")
def is_silent_with_nothing_new(honest, self, follower, window):
    if follower.sent <= window.end:
        honest(self, follower, window)


@fault("coordinator", "communication from its last value", "S1", Source, "catch_up")
def always_starts_at_the_beginning(honest, self, name, address, move):
    honest(self, name, address, replace(move, start=0))


@fault("coordinator", "new values are pushed", "S4", Source, "push_soon")
def never_pushes(honest, self):
    pass


@fault(
    "coordinator",
    "catch-up from a coordinator that it doesn't share with",
    "S6",
    Source,
    "_shares_with",
    anywhere=False,
)
def shares_with_anyone(honest, self, name):
    return True


@fault("coordinator", "a peer's values are not passed on", "S6", Following, "take", anywhere=False)
def passes_on_a_peers_values(honest, self, name, move):
    honest(self, name, move)
    self._model.own[move.series].extend(move.values)


@fault("coordinator", "an older epoch", "S8", Following, "take", anywhere=False)
def takes_an_older_epoch(honest, self, name, move):
    window = self._model.windows.get((name, move.series), SimpleNamespace(epoch=0))
    honest(self, name, replace(move, epoch=max(move.epoch, window.epoch)))


@fault(
    "coordinator",
    "the owner hears nothing of it",
    "C2",
    responder.ConsultResponder,
    "respond",
    anywhere=False,
)
def interrupts_for_nothing(honest, self, dialogue, move):
    self.context.outbox.append((self._model.config.owner, move.text))
    return honest(self, dialogue, move)


@fault("coordinator", "consult: no text", "D12", responder.ConsultResponder, "malformed")
def drops_malformed_messages(honest, self, sender, error):
    pass


@fault("coordinator", "consult: repeats of the opening move", "D6", responder.ConsultResponder, "_repeat")
def refuses_a_repeat(honest, self, dialogue, n, sender):
    return NotUnderstood("I have heard that before")
