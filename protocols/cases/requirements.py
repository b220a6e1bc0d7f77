"""The numbered requirements. The specification prints them, and cases cite them.

A number is never reused. A new **must** at the core level would fail agents that conform today, so it takes
a new version of its protocol.
"""

from typing import Literal

from msgspec import Struct


class Requirement(Struct, frozen=True):
    force: Literal["must", "should"]
    text: str
    tested: bool
    """Whether the kit has a case for it."""


def must(text: str, tested: bool = True) -> Requirement:
    return Requirement("must", text, tested)


def should(text: str, tested: bool = True) -> Requirement:
    return Requirement("should", text, tested)


REQUIREMENTS = {
    "W1": must(
        "A body is one JSON object that fits its protocol's schema, with no fraction or exponent in an "
        "integer."
    ),
    "W2": must("The body alone carries the meaning: a message without metadata is understood."),
    "W3": should("Outgoing messages carry the metadata form, with the move's performative."),
    "W4": must("Unknown fields are ignored. A field that is left out has its default."),
    "W5": must("The sender is the bare JID that the server stamped. A stranger is never served."),
    "W6": must("A member is served only in a protocol that its role and organisation let it speak."),
    "W7": must("A reply goes to the full JID that asked."),
    "W8": must("A message of an unknown protocol or version is not acted on. It gets `not-understood`."),
    "W9": should(
        "Whoever may not be served gets silence, not even `not-understood`. So does a message of a listed "
        "protocol that its sender may not speak to this agent."
    ),
    "W10": should(
        '`not-understood` carries the `dialogue` and `n` of the message, or `""` and 0 where they can\'t '
        "be read. If the message names no protocol that the agent knows, it names one in which the agent "
        "responds to that sender."
    ),
    "W11": must(
        "An agent sends available presence, and writes control characters, U+FFFE and U+FFFF as JSON "
        "escapes.",
        tested=False,
    ),
    "W12": should(
        "A resourcing message with no `ticket` string and no `level` of `full` is a core agent's. If any "
        "of the full level's fields in it doesn't fit the schema, they all count as unknown, and it is "
        "not malformed for that.",
    ),
    "D1": must(
        "A dialogue is keyed by its opener's bare JID and its exact id, and is independent of all others."
    ),
    "D2": must("An opener numbers its messages from 0 without gaps, and never reuses a dialogue's id."),
    "D3": must("Each message gets exactly one final reply, with the same `n`."),
    "D4": must(
        "An opener repeats its latest message, unchanged and at most 10 s apart, until the final reply comes."
    ),
    "D5": must("An opener ignores replies to any `n` but its latest, and replies from anyone else."),
    "D6": must(
        "A well-formed move other than `release` is a repeat if its `n` has had a final reply other than "
        "`not-understood`, whatever else it says. It gets that reply again, changes nothing, and doesn't "
        "put off a lapse."
    ),
    "D7": must(
        "`release` gets `ack` at any point, even in an unknown dialogue, and whatever its `n`, even a "
        "used one."
    ),
    "D8": must(
        "`release` closes the dialogue for good, even if it overtakes the opening move. After it, a "
        "repeat gets its earlier reply or `not-understood`, any other move gets `not-understood`, and "
        "nothing is booked."
    ),
    "D9": must("An opener that gives up sends `release`, with an `n` above any sent, until it gets `ack`."),
    "D10": must("`wait` holds nothing. Repeats get `wait` until there is a final reply. `release` ends it."),
    "D11": must("An opener that gets `wait` goes on repeating, and takes the final reply when it comes."),
    "D12": must(
        "A malformed message gets `not-understood` with a `reason`, changes nothing, and doesn't use up "
        "its `n`. If that `n` is used already, it may be answered as a repeat instead."
    ),
    "D13": must("A move or an `n` that is out of turn gets `not-understood`, and changes nothing."),
    "D14": must("An opener that gets `not-understood` sends `release`."),
    "D15": must("A responder that receives `not-understood` sends nothing back."),
    "D16": must("An opener doesn't act on a malformed or out-of-turn reply: it repeats, or releases."),
    "D17": must("A question, an offer and a `wait` each lapse, within half a second of their time-out."),
    "D18": should(
        "An opener gives up after `timeouts.reply` of silence, and not without a cause. Silence ends "
        "neither news (B4) nor a request with `replaces`, whose release could lose the booking."
    ),
    "D19": must(
        "Nothing lapses before its time-out, which each new question or offer starts afresh. What was "
        "granted or accepted never lapses."
    ),
    "D20": must("The final reply to a `wait` is sent unasked, to the full JID that asked last."),
    "D21": must(
        "Each side journals a message before sending it, so that a restart loses and doubles nothing.",
        tested=False,
    ),
    "L1": should("A body within the limits on size, depth and ids is taken, and one over them is refused."),
    "L2": should(
        "A sender that has `limits.open_dialogues` open gets `not-understood` for another. A dialogue is "
        "open only during a question, an offer or a `wait`."
    ),
    "L3": should(
        "A sender's messages beyond `limits.rate` get `not-understood`, except `release`. No others do."
    ),
    "R1": must("`request` and `answer` get `question`, `grant`, `alternative` or `refuse`."),
    "R2": must("A `grant` names the resource and quantity that were asked for, and reserves them."),
    "R3": must("A `question` names one of the coalition's attributes."),
    "R4": must("`withhold` gets `ack` and ends the dialogue. Nothing is granted after it."),
    "R5": must("An `alternative` holds its units. `accept` gets `ack` and keeps them."),
    "R6": must("`reject` gets `ack` and frees the units. There is one alternative to a request."),
    "R7": must(
        "A provider that permits a request grants it if all its units are free. If only some are, it "
        "offers those as the alternative. Where its policy permits only fewer units, it may offer those."
    ),
    "R8": must("`why`, after `refuse` or `reject`, gets `explain`."),
    "R9": must(
        "`release` returns to stock whatever the dialogue still holds. Its `ack` counts in `kept` only "
        "units that were handed over."
    ),
    "R10": must("A lapsed offer holds nothing: `accept` gets `refuse`, and `reject` gets `ack`."),
    "R11": must(
        "A provider follows its policy, and never lets an unknown fact skip a forbid. Whatever the "
        "order of its rules, a forbid beats an ask, an ask beats a permit, and with no matching rule "
        "the answer is no. A rule's `organisation` is the sender's, as `coalition.toml` has it."
    ),
    "R12": should("Unlisted resources and values, and answers to another question, get `not-understood`."),
    "R13": must("A seeker's `request` names its task's resource and quantity, and only its task's facts."),
    "R14": must("A seeker meets `question` with `answer` or `withhold`, naming the same attribute."),
    "R15": must("A seeker meets `alternative` with `accept` or `reject`."),
    "R16": must("A seeker withholds a fact that it lacks, and never sends one that its file marks never."),
    "R17": should("A seeker releases a `grant` of something other than it asked for."),
    "R18": must("An `alternative` is never for more units than were requested."),
    "R19": must("A provider never asks for a fact that the dialogue has told it."),
    "R20": must(
        "A provider grants or offers only units that are free at the moment of its reply. It checks "
        "policy and stock again after each answer and each `wait`."
    ),
    "R21": must(
        "`explain` gives the true cause for the resource that was requested, or `none`. A provider that "
        "keeps causes private always gives `none`."
    ),
    "R22": must("Facts about attributes that the coalition doesn't list are ignored."),
    "R23": must(
        "A provider offers another resource only if it can give none of the one requested, and only one "
        "that its policy permits on the facts told."
    ),
    "R24": should(
        "A provider that can give none of a resource offers as much as it can of one permitted "
        "substitute from the `alternatives` in its file, and offers no other."
    ),
    "R25": should("A provider asks only for a fact that can still change its decision."),
    "R26": must(
        "A `grant` or `alternative` repeats the request's `until` only if its units are permitted and "
        "reserved for every day of the span. A seeker counts on a span only if it was repeated.",
        tested=False,
    ),
    "R27": should("A request's `priority` is its task's. A seeker may leave it out, which means `routine`."),
    "R28": should("A provider whose file sets `explain` gives the cause, and not `none`."),
    "S1": must("`catch-up` gets `observations` from `start`, or from `first` if that is later."),
    "S2": must("Every `catch-up` is answered, with empty `values` if need be."),
    "S3": must("Within an epoch, the value at an index never changes, and `start` is at least `first`."),
    "S4": must("A coordinator sends new values to a follower without being asked again."),
    "S5": should("A follower that hasn't renewed for `timeouts.follow` is sent no more."),
    "S6": must("Only a coordinator's own values travel, and only to coordinators that it shares with."),
    "S7": must("A follower renews from the first index that it lacks, so dropping repeats and filling gaps."),
    "S8": must("A newer epoch replaces a peer's series, and an older one is ignored."),
    "S9": must("A malformed sharing message changes nothing."),
    "S10": should(
        "A follower renews well within `timeouts.follow`, and begins at `first` if it holds nothing of "
        "the epoch up to there.",
        tested=False,
    ),
    "C1": must("`consult` gets `reply`, with one of the options, or `declined`."),
    "C2": must("A question that isn't `required` and is worth nothing is declined, without interrupting."),
    "C3": must(
        "A `required` question reaches the owner once and in time to answer, as plain text that holds the "
        "consult's `text`. An option as written answers it, after the question's label if it has one, "
        "such as `#3`."
    ),
    "C4": must("A question that is unanswered at its deadline gets `declined`."),
    "C5": must("A provider's approval is a `required` consult, and only a yes leads to a grant."),
    "C6": must("A coordinator serves its own organisation, or those in its `serves`, and no other."),
    "C7": should(
        "A coordinator interrupts for a question that isn't `required` only if P·V − C > 0.", tested=False
    ),
    "C8": should(
        "A `reply` has a `quantity` only with a yes, and below the consult's. The opener then gives no "
        "more than that.",
        tested=False,
    ),
    "C9": should(
        "A consult that `follows` another puts no new question. It gets the late answer to the earlier "
        "one, or `declined`. With `outcome`, its text is passed on to the owner, and it gets `declined`.",
        tested=False,
    ),
    "K1": must("Commands are taken only from the agent's own bare JID."),
    "K2": must(
        "A command that the agent can't carry out, that is for another role or that has expired gets "
        "`rejected`, and changes nothing."
    ),
    "K3": must("A seeker works on what `submit` gives it, and `report` tells truly what each task holds."),
    "K4": must("`give-back` stops a task at any point, and releases what it holds."),
    "K5": must("`restock` and `observe` take effect once, and get `done`."),
    "K6": must(
        "With `rehearse`, a seeker asks only the named provider, for the task's whole quantity, and "
        "consults no one."
    ),
    "K7": must(
        "`report` and `give-back` are answered within 10 s, with the outcome `pending` if need be. "
        "Until then, `give-back` waits for the releases of its bookings to be acknowledged."
    ),
    "K8": must(
        "An agent carries out the commands that the table lists for its role and level. `report` on no "
        "tasks gets `outcomes` with none, or from a role other than a seeker `rejected`."
    ),
    "K9": must(
        "A provider's count includes reserved units. `issue` takes units out of it, and `return` puts "
        "them back. What `cancel` cuts from a booking is free again."
    ),
    "B1": must(
        "A seeker shows the full level by a `ticket` in each request. A provider shows it in its replies "
        "to such a request, and to no other: by `level` in `question`, `grant`, `alternative` and "
        "`refuse`, and by `booking` in `grant` and `alternative`."
    ),
    "B2": must(
        "A peer is at the level that its latest resourcing dialogue showed, or at the full level once it "
        "opens one of this protocol. A core peer is sent no news, and is not waited for."
    ),
    "B3": must(
        "A seeker's `amend` gets `amended`, and a provider's `update` gets `ack`. Either from the wrong "
        "side gets `not-understood`."
    ),
    "B4": must(
        "Each side has at most one dialogue of its own open with the other. It repeats it however long "
        "the other is silent, and after `not-understood` sends the news again in a new one."
    ),
    "B5": must(
        "A record about a dialogue or ticket that isn't between these two members is ignored, and so is "
        "an amendment of an offer that is still open. The rest of the message is taken."
    ),
    "B6": must(
        "A responder knows repeats of at least its peer's latest 256 dialogues of this protocol.",
        tested=False,
    ),
    "B7": must(
        "A record says how things stand, and replaces the one before it. So an amendment without `firm` "
        "makes its booking movable, one with an `answered` of 0 lets its holder be asked anew, and a "
        "statement without `ask` withdraws the ask."
    ),
    "P1": must(
        "A provider sends a statement of a booking after each amendment of it, hand-over, return, cut and "
        "ask. Its `revision` rises with every change."
    ),
    "P2": must(
        "`keep` lowers a booking to so many units and frees the rest. It never raises one, nor takes it "
        "below what was handed over or received."
    ),
    "P3": must(
        "A place keeps a ticket in the queue, until a place of 0 or grants of its whole quantity. It "
        "books nothing. When the task could be given units, the provider invites it for them, unless "
        "asking again would end as before. With `above`, it waits until the task could have more than "
        "it can when the place arrives, or than `above` if that is less."
    ),
    "P4": must("Free units go to the queue most urgent first, and then by the earliest `since`."),
    "P5": must(
        "The units of an invitation are kept from every other request that is no more urgent, until the "
        "task has asked or left the queue, or `timeouts.offer` has passed. Then they pass on. A request "
        "with `moving` counts at that priority, if it is the more urgent."
    ),
    "P6": must(
        "A request that `replaces` a booking of the same resource is decided as if that booking's units "
        "were free, and no one else can take them meanwhile. If it is granted or offered, the booking "
        "keeps its number, has the new quantity besides any goods handed over, and belongs to the new "
        "dialogue: releasing the old one frees nothing, and rejecting the offer or letting it lapse frees "
        "the booking. If it is refused, the booking stays as it was."
    ),
    "P7": should(
        "A provider sends `room` for a new or raised place that policy would permit, with the steps by "
        "which holders could free units for it. It may send it again when they change."
    ),
    "P8": must(
        "For a request with `press` that holders could help, a provider says `wait`, and asks them for "
        "what it lacks, each by a new `serial` above 0. It may pass over one that is out of reach or "
        "has lately declined. It decides when they have `answered`, or when it stops waiting."
    ),
    "P9": must(
        "A provider never asks for units that are firm, handed over or booked without a ticket. It asks "
        "only a less urgent holder to give way. It takes nothing that a holder hasn't given up."
    ),
    "P10": must(
        "A provider says `closed` only if no request by that seeker for the resource could get "
        "anything. When one could again, beyond what is held for the queue, it sends `reopened`. It may "
        "also send that when its rules change."
    ),
    "P11": must("A request with `moving` is put to no person, and is offered no other resource."),
    "P12": must(
        "A recount below what is reserved cuts the least urgent and then the newest bookings, firm ones last."
    ),
    "P13": must("A provider tells one seeker nothing of another but a quantity and a priority."),
    "T1": must("All requests for one task carry one `ticket`, which no other task has."),
    "T2": must(
        "A task that is short takes a place for its shortfall. The seeker changes the place when the "
        "shortfall changes, and sends 0 when it wants no more."
    ),
    "T3": must(
        "A seeker meets an invitation with a new request if the task still waits there, and otherwise "
        "with a place of 0."
    ),
    "T4": must("A seeker holds what the statement with the highest `revision` says, and `report` shows it."),
    "T5": must(
        "A seeker meets each ask with an amendment whose `answered` is its `serial`, whether or not it "
        "frees anything."
    ),
    "T6": must(
        "To move, a seeker books elsewhere with `moving` set to the ask's priority, and only then "
        "lowers `keep`. It gives way only as its file allows. It frees no firm units for an ask."
    ),
    "T7": must(
        "`submit` of a known task amends it. A surplus goes back by `keep`, and a higher quantity is "
        "sought. `firm` and `receive` reach the provider as amendments."
    ),
    "T8": must(
        "When a fact that a provider was told changes, or the span does, the seeker has the booking "
        "decided again with `replaces`. If that is refused, it gives the booking back, unless only a "
        "loan's extension was."
    ),
    "T9": should("A seeker that is sent `room` asks again with `press`, trying `move` before `give-way`."),
    "M1": should(
        "A provider answers a `tally` with `agreed` if its own is the same, and otherwise with `list`. "
        "A seeker answers `tally` with its own. Both reckon it from the table of lines above."
    ),
    "M2": should(
        "On `list`, a seeker sends an entry and an amendment for each booking, and each place, in as "
        "many messages as it takes. Then it sends `listed`."
    ),
    "M3": should(
        "On `listed`, a provider drops the places that weren't named, and sends an entry and a "
        "statement for each booking that wasn't. Then it sends `listed`."
    ),
    "M4": should(
        "A provider restores each listed booking that it lacks or has at a lower revision, if its "
        "policy permits. A statement gives any new number.",
        tested=False,
    ),
    "M5": should(
        "On `listed`, a seeker takes back each booking that it had forgotten, or gives it up with a "
        "`keep` of 0. Then it sends `mended`.",
        tested=False,
    ),
    "M6": should(
        "After it starts, an agent begins a comparison with each peer at the full level. One that knows "
        "that it has forgotten something may begin with any peer, and books nothing new until it has "
        "compared.",
        tested=False,
    ),
    "M7": should(
        "A seeker's request has `met` once it knows that the provider is at the full level, and until "
        "then `run`. A provider that gets `met` from a seeker that it doesn't know, or a new `run` from "
        "one that it does, begins a comparison.",
        tested=False,
    ),
    "E1": must(
        "`ask-lessons` from a peer gets one `lessons`, even with nothing new. Its `start` is the asked "
        "one, brought within `first` to `latest`."
    ),
    "E2": must(
        "`first` ≤ `start` ≤ `end` ≤ `latest`, `end` is above `start` unless that is `latest`, and there "
        "are at most `end` − `start` lessons."
    ),
    "E3": must(
        "Only a seeker's own dialogues travel, and only to seekers of the organisations in its "
        "`share_with`. Anyone else gets silence."
    ),
    "E4": must(
        "A lesson holds only facts that its provider was told. A dialogue that told a fact which the file "
        "marks never, for any provider, makes no lesson.",
        tested=False,
    ),
    "E5": must(
        "A receiver takes only a message that starts where it has heard up to, or at `first` if that is "
        "later. If it is then behind `latest`, it sends `ask-lessons` from where it stands."
    ),
    "E6": must("With a different `epoch`, a receiver counts from 0 again."),
    "E7": must(
        "A malformed message gets no reply and changes nothing. A lesson that names what the coalition "
        "doesn't have is dropped."
    ),
}
