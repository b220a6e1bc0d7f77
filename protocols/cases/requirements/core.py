"""The core level: the wire, delivery, limits, resourcing, sharing, consult and control."""

from sutler.protocols.cases.requirements.force import must, should

CORE = {
    "W1": must(
        "A message is a `chat` stanza whose body is one JSON object that fits its protocol's schema. An "
        "integer is below 2⁵³ and is written with no fraction or exponent, though a receiver may take `1.0` "
        "for one."
    ),
    "W2": must("The body alone carries the meaning: a message without metadata is understood."),
    "W3": should("Outgoing messages carry the metadata form, with the move's performative."),
    "W4": must("Unknown fields are ignored. A field that is left out has its default."),
    "W5": must("The sender is the bare JID that the server stamped. A stranger is never served."),
    "W6": must("A member is served only in a protocol that its role and organisation let it speak."),
    "W7": must("A reply goes to the full JID that asked."),
    "W8": must(
        "A message of an unknown protocol or version is not acted on. It gets `not-understood`, if its "
        "sender may open dialogues with this agent. But a seeker need complain to a provider only of one "
        "that names `sutler.booking/`, since any other was meant as a reply."
    ),
    "W9": should(
        "Whoever may not be served gets silence, not even `not-understood`. So does a message of a listed "
        "protocol that its sender may not speak to this agent. An agent that doesn't speak booking or "
        "lessons may count them as unknown instead."
    ),
    "W10": should(
        '`not-understood` carries the `dialogue` and `n` of the message, or `""` and 0 where they can\'t be '
        "read. If the message names no protocol that the agent knows, it names one in which the agent "
        "responds to that sender."
    ),
    "W11": must(
        "An agent sends available presence, and writes characters below U+0020, U+FFFE and U+FFFF as JSON "
        "escapes.",
        tested=False,
    ),
    "W12": should(
        "A resourcing message with no `ticket` string and no `level` of `full` is a core agent's. If "
        "`priority`, `until` or any of the full level's fields in it doesn't fit the schema, they all count "
        "as unknown, and it is not malformed for that."
    ),
    "W13": should(
        "Sharing and lessons have no dialogues. There `dialogue` and `n` may be left out and are ignored, "
        "and a malformed message gets no reply."
    ),
    "D1": must(
        "A dialogue is keyed by its opener's bare JID and its exact id, and is independent of all others."
    ),
    "D2": must("An opener numbers its messages from 0 without gaps, and never reuses a dialogue's id."),
    "D3": must("Each message gets exactly one final reply, with the same `n`."),
    "D4": must(
        "An opener repeats its latest message, unchanged and at most 10 s apart, until the final reply comes."
    ),
    "D5": must(
        "An opener ignores replies to any `n` but its latest, replies in no open dialogue, and replies from "
        "anyone else."
    ),
    "D6": must(
        "A well-formed move other than `release` is a repeat if its `n` has had a final reply other than "
        "`not-understood`, whatever else it says. It gets that reply again, changes nothing, and doesn't "
        "put off a lapse."
    ),
    "D7": must(
        "`release` gets `ack` at any point, even in an unknown dialogue, and whatever its `n`, even a used "
        "one."
    ),
    "D8": must(
        "`release` closes the dialogue for good, even if it overtakes the opening move. After it, a repeat "
        "gets its earlier reply or `not-understood`, any other move gets `not-understood`, and nothing is "
        "booked."
    ),
    "D9": must("An opener that gives up sends `release`, with an `n` above any sent, until it gets `ack`."),
    "D10": must(
        "`wait` holds nothing, except as R20 allows. Repeats get `wait` until there is a final reply. "
        "`release` ends it."
    ),
    "D11": must("An opener that gets `wait` goes on repeating, and takes the final reply when it comes."),
    "D12": must(
        "A malformed message to a responder gets `not-understood` with a `reason`, changes nothing, and "
        "doesn't use up its `n`. If that `n` is used already, it may be answered as a repeat instead."
    ),
    "D13": must(
        "A move or an `n` that is out of turn gets `not-understood`, and changes nothing. In turn are only "
        "the next `n`, and a move that the protocol's table of states lists for the dialogue's state. "
        "During a `wait`, none is."
    ),
    "D14": must("An opener that gets `not-understood` sends `release`."),
    "D15": must("A responder that receives `not-understood` sends nothing back."),
    "D16": must("An opener doesn't act on a malformed or out-of-turn reply: it repeats, or releases."),
    "D17": must("A question, an offer and a `wait` each lapse, within half a second of their time-out."),
    "D18": should(
        "An opener gives up after `timeouts.reply` of silence, and not without a cause. It may hold on for "
        "as long as a `wait` or a `required` consult could last. Silence ends neither news (B4) nor a "
        "request with `replaces`, whose release could lose the booking."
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
        "A provider that permits a request grants it if all its units are free. If only some are, it offers "
        "those as the alternative. Where its policy permits only fewer units, it may offer those."
    ),
    "R8": must("`why`, after `refuse` or `reject`, gets `explain`."),
    "R9": must(
        "`release` returns to stock whatever the dialogue still holds. Its `ack` counts in `kept` only "
        "units that were handed over."
    ),
    "R10": must("A lapsed offer holds nothing: `accept` gets `refuse`, and `reject` gets `ack`."),
    "R11": must(
        "A provider follows its policy, and never lets an unknown fact skip a forbid. Whatever the order of "
        "its rules, a forbid beats an ask, an ask beats a permit, and with no matching rule the answer is "
        "no. A rule's `organisation` is the sender's, as `coalition.toml` has it."
    ),
    "R12": should(
        "A fact's value is one of its attribute's listed values, an ISO date or a number, as the "
        "attribute's type says. Other values, unlisted resources and answers to another question get "
        "`not-understood`."
    ),
    "R13": must(
        "A seeker's `request` names its task's resource, the quantity that it still seeks, and only its "
        "task's facts."
    ),
    "R14": must("A seeker meets `question` with `answer` or `withhold`, naming the same attribute."),
    "R15": must("A seeker meets `alternative` with `accept` or `reject`."),
    "R16": must("A seeker withholds a fact that it lacks, and never sends one that its file marks never."),
    "R17": should("A seeker releases a `grant` of something other than it asked for."),
    "R18": must("An `alternative` is never for more units than were requested."),
    "R19": must("A provider never asks for a fact that the dialogue has told it."),
    "R20": must(
        "A provider grants or offers only units that are *free* at the moment of its reply: usable, and "
        "held by no grant, open offer or invitation (P5). While a request is in a question or a `wait`, the "
        "provider may keep its units from less urgent ones. It checks policy and stock again after each "
        "answer and each `wait`."
    ),
    "R21": must(
        "`explain` gives the true cause for the resource that was requested, from the table of causes, or "
        "`none`. A provider that keeps causes private always gives `none`."
    ),
    "R22": must("Facts about attributes that the coalition doesn't list are ignored."),
    "R23": must(
        "A provider offers another resource only if it can give none of the one requested, and only one "
        "that its policy permits on the facts told."
    ),
    "R24": should(
        "A provider that can give none of a resource offers as much as it can of one permitted substitute "
        "from the `alternatives` in its file, and offers no other. It need offer none to a request with "
        "`press` or `moving`."
    ),
    "R25": should("A provider asks only for a fact that can still change its decision."),
    "R26": must(
        "`until` asks for a loan from the request's date fact to that day, inclusive. A `grant` or "
        "`alternative` repeats it only if its units are permitted and reserved for every day of the span, "
        "or are given and not lent. A seeker counts on a span only if it was repeated.",
        tested=False,
    ),
    "R27": should("A request's `priority` is its task's. A seeker may leave it out, which means `routine`."),
    "R28": should("A provider whose file sets `explain` gives the cause, and not `none`."),
    "S1": must("`catch-up` gets `observations` from `start`, or from `first` if that is later."),
    "S2": must("Every `catch-up` is answered, with empty `values` if need be."),
    "S3": must(
        "`values[i]` has the index `start + i`. Within an epoch, the value at an index never changes, and "
        "`start` is at least `first`."
    ),
    "S4": must("A coordinator sends new values to a follower without being asked again."),
    "S5": should("A follower that hasn't renewed for `timeouts.follow` is sent no more."),
    "S6": must("Only a coordinator's own values travel, and only to coordinators that it shares with."),
    "S7": must("A follower renews from the first index that it lacks, so dropping repeats and filling gaps."),
    "S8": must("A newer epoch replaces a peer's series, and an older one is ignored."),
    "S9": must("A malformed sharing message changes nothing."),
    "S10": should(
        "A follower renews well within `timeouts.follow`, and begins at `first` if it holds nothing of the "
        "epoch up to there.",
        tested=False,
    ),
    "C1": must("`consult` gets `reply`, with one of the options, or `declined`."),
    "C2": must("A question that isn't `required` and is worth nothing is declined, without interrupting."),
    "C3": must(
        "A `required` question reaches the owner once and in time to answer, as plain text that holds the "
        "consult's `text`. An option as written answers it, after the question's label if it has one, such "
        "as `#3`."
    ),
    "C4": must("A question that is unanswered at its deadline gets `declined`."),
    "C5": must(
        "A provider's approval is a `required` consult, with the coordinator that its file names, and only "
        "a yes leads to a grant."
    ),
    "C6": must("A coordinator serves its own organisation, or those in its `serves`, and no other."),
    "C7": should(
        "A coordinator interrupts for a question that isn't `required` only if P·V − C > 0.", tested=False
    ),
    "C8": should(
        "A `reply` has a `quantity` only with a yes, and below the consult's. The opener then gives no more "
        "than that. A coordinator may ignore the consult's `quantity`, and an opener the reply's `reason`.",
        tested=False,
    ),
    "C9": should(
        "A consult that `follows` another puts no new question. It gets the late answer to the earlier one, "
        "or `declined`. With `outcome`, its text is passed on to the owner, and it gets `declined`. A "
        "coordinator may instead ignore `late`, `follows` and `outcome`, so such a consult has a `value` of "
        "0 and isn't `required`.",
        tested=False,
    ),
    "C10": should(
        "While it awaits a late answer, an opener may repeat far less often than D4 says. So, despite D3, a "
        "coordinator sends a late answer several times, unasked, to the opener's bare JID.",
        tested=False,
    ),
    "K1": must("Commands are taken only from the agent's own bare JID."),
    "K2": must(
        "A command that the agent can't carry out, that is for another role or whose `expires` (in Unix "
        "time) has passed gets `rejected`, and changes nothing."
    ),
    "K3": must("A seeker works on what `submit` gives it, and `report` tells truly what each task holds."),
    "K4": must("`give-back` stops a task at any point, and releases what it holds."),
    "K5": must("`restock` and `observe` take effect once, and get `done`."),
    "K6": must(
        "With `rehearse`, a seeker asks only the named provider, for the task's whole quantity, and "
        "consults no one."
    ),
    "K7": must(
        "`report` and `give-back` are answered within 10 s, with the outcome `pending` if need be. Until "
        "then, `give-back` waits for the releases of its bookings to be acknowledged. A `report` changes "
        "nothing, so it needn't be journalled, and an old one's repeat may be answered afresh."
    ),
    "K8": must(
        "An agent carries out the commands that the table lists for its role and level. A core agent may "
        "answer the full level's with `not-understood`, and may leave a known task as it is. `report` on no "
        "tasks gets `outcomes` with none, or from a role other than a seeker `rejected`."
    ),
    "K9": must(
        "A provider's count includes reserved units. `issue` takes units out of it, and `return` puts them "
        "back. What `cancel` cuts from a booking is free again."
    ),
}
