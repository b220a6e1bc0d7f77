"""The numbered requirements. The specification prints them, and every case cites one."""

from typing import Literal

from msgspec import Struct


class Requirement(Struct, frozen=True):
    level: Literal["must", "should"]
    text: str


def must(text: str) -> Requirement:
    return Requirement("must", text)


def should(text: str) -> Requirement:
    return Requirement("should", text)


REQUIREMENTS = {
    "W1": must("A body is one JSON object that fits its protocol's schema."),
    "W2": must("The body alone carries the meaning: a message without metadata is understood."),
    "W3": should("Outgoing messages carry the metadata form, with the move's performative."),
    "W4": must("Unknown fields are ignored."),
    "W5": must("The sender is the bare JID that the server stamped. A stranger is never served."),
    "W6": must("A member is served only in a protocol that its role and organisation let it speak."),
    "W7": must("A reply goes to the full JID that asked."),
    "W8": must("A message of an unknown protocol or version is not acted on. It gets `not-understood`."),
    "D1": must("A dialogue is keyed by its opener's bare JID and its id, and is independent of all others."),
    "D2": must("An opener numbers its messages from 0 without gaps, and never reuses a dialogue's id."),
    "D3": must("Each message gets exactly one final reply, with the same `n`."),
    "D4": must("An opener repeats its latest message, unchanged, until the final reply comes."),
    "D5": must("An opener ignores replies to any `n` but its latest, and replies from anyone else."),
    "D6": must("A responder answers a repeat with the reply that it gave before, and does nothing twice."),
    "D7": must("`release` gets `ack` at any point, even in an unknown dialogue, whatever its `n`."),
    "D8": must("`release` closes the dialogue for good, even if it overtakes the opening move."),
    "D9": must("An opener that gives up sends `release`, with an `n` above any sent, until it gets `ack`."),
    "D10": must("`wait` holds nothing. Repeats get `wait` until there is a final reply. `release` ends it."),
    "D11": must("An opener that gets `wait` goes on repeating, and takes the final reply when it comes."),
    "D12": must("A malformed message gets `not-understood` with a `reason`, and changes nothing."),
    "D13": must("A move or an `n` that is out of turn gets `not-understood`, and changes nothing."),
    "D14": must("An opener that gets `not-understood` sends `release`."),
    "D15": must("A responder never answers `not-understood`."),
    "D16": must("An opener doesn't act on a malformed or out-of-turn reply: it repeats, or releases."),
    "D17": must("A question, an offer and a `wait` each lapse."),
    "D18": should("An opener gives up after `timeouts.reply` of silence, and not without a cause."),
    "L1": should("A body within the limits on size, depth and ids is taken, and one over them is refused."),
    "L2": should("A sender's dialogues beyond `limits.open_dialogues` get `not-understood`."),
    "L3": should("A sender's messages beyond `limits.rate` get `not-understood`, except `release`."),
    "R1": must("`request` and `answer` get `question`, `grant`, `alternative` or `refuse`."),
    "R2": must("A `grant` names the resource and quantity that were asked for, and reserves them."),
    "R3": must("A `question` names one of the coalition's attributes."),
    "R4": must("`withhold` gets `ack` and ends the dialogue. Nothing is granted after it."),
    "R5": must("An `alternative` holds its units. `accept` gets `ack` and keeps them."),
    "R6": must("`reject` gets `ack` and frees the units. There is one alternative to a request."),
    "R7": must("A provider that permits a request but is short offers what remains as the alternative."),
    "R8": must("`why`, after `refuse` or `reject`, gets `explain`."),
    "R9": must("`release` returns to stock whatever the dialogue still holds."),
    "R10": must("A lapsed offer holds nothing: `accept` gets `refuse`, and `reject` gets `ack`."),
    "R11": must("A provider follows its policy, and never lets an unknown fact skip a forbid."),
    "R12": should("Unlisted resources and values, and answers to another question, get `not-understood`."),
    "R13": must("A seeker's `request` names its task's resource and quantity, and only its task's facts."),
    "R14": must("A seeker meets `question` with `answer` or `withhold`, naming the same attribute."),
    "R15": must("A seeker meets `alternative` with `accept` or `reject`."),
    "R16": must("A seeker withholds a fact that it lacks, and never sends one that its file marks never."),
    "R17": should("A seeker releases a `grant` of something other than it asked for."),
    "S1": must("`catch-up` gets `observations` from `start`, or from `first` if that is later."),
    "S2": must("Every `catch-up` is answered, with empty `values` if need be."),
    "S3": must("Within an epoch, the value at an index never changes, and `start` is at least `first`."),
    "S4": must("A coordinator sends new values to a follower without being asked again."),
    "S5": should("A follower that hasn't renewed for `timeouts.follow` is sent no more."),
    "S6": must("Only a coordinator's own values travel, and only to coordinators that it shares with."),
    "S7": must("A follower renews from the first index that it lacks, so dropping repeats and filling gaps."),
    "S8": must("A newer epoch replaces a peer's series, and an older one is ignored."),
    "S9": must("A malformed sharing message changes nothing."),
    "C1": must("`consult` gets `reply`, with one of the options, or `declined`."),
    "C2": must("A question that isn't `required` and is worth nothing is declined, without interrupting."),
    "C3": must("A `required` question reaches the owner once, as plain text, in time to answer."),
    "C4": must("A question that is unanswered at its deadline gets `declined`."),
    "C5": must("A provider's approval is a `required` consult, and only a yes leads to a grant."),
    "K1": must("Commands are taken only from the agent's own bare JID."),
    "K2": must("A command that the agent can't carry out gets `rejected`, and changes nothing."),
    "K3": must("A seeker works on what `submit` gives it, and `report` tells truly what each task holds."),
    "K4": must("`give-back` stops a task at any point, and releases what it holds."),
    "K5": must("`restock` and `observe` take effect once, and get `done`."),
}
