"""What an agent need not speak: the full level, and lessons."""

from sutler.protocols.booking import MAX_PLACES
from sutler.protocols.cases.requirements.force import must, should

FEATURES = {
    "B1": must(
        "A seeker shows the full level by a `ticket` in each request. A provider shows it in its replies to "
        "such a request, and to no other: by `level` in `question`, `grant`, `alternative` and `refuse`, "
        "and by `booking` in `grant` and `alternative`."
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
        "Each side has at most one dialogue of its own open with the other. It repeats it however long the "
        "other is silent, and after `not-understood` sends the news again in a new one. A dialogue that "
        "holds no news, or only a tally, may be dropped with no `release`."
    ),
    "B5": must(
        "A record about a dialogue or ticket that isn't between these two members is ignored, and so is an "
        "amendment of an offer that is still open. The rest of the message is taken."
    ),
    "B6": must(
        "A responder knows repeats of at least its peer's latest 256 dialogues of this protocol.",
        tested=False,
    ),
    "B7": must(
        "A record says how things stand, and replaces the one before it. So an amendment without `firm` "
        "makes its booking movable, one with an `answered` of 0 lets its holder be asked anew, and a "
        "statement without `ask` withdraws the ask. A booking's priority is that of its request, and then "
        "of its latest amendment."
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
        "When a task in the queue could be given units, on the facts of its place's `request`, the provider "
        "invites it for them. It doesn't if asking would end as before: if policy forbids the task, if it "
        "withheld a fact that is needed, or if its booking was cancelled and no stock has arrived since. "
        "With `above`, it waits until the task could have more than it can when the place arrives, or than "
        "`above` if that is less."
    ),
    "P4": must("Free units go to the queue most urgent first, and then by the earliest `since`."),
    "P5": must(
        "The units of an invitation are kept from every other request that is no more urgent, until the "
        "task's request is decided, or it leaves the queue, or `timeouts.offer` passes with no request. "
        "Then they pass on. None need be kept for a seeker that is out of reach. A request with `moving` "
        "counts at that priority, if it is the more urgent."
    ),
    "P6": must(
        "A request that `replaces` a booking of the same resource is decided as if that booking's units "
        "were free, and no one else can take them meanwhile. If it is granted or offered, the booking keeps "
        "its number, has the new quantity besides any goods handed over, and belongs to the new dialogue: "
        "releasing the old one frees nothing, and rejecting the offer or letting it lapse frees the "
        "booking. If it is refused, the booking stays as it was."
    ),
    "P7": should(
        "A provider sends `room` for a new or raised place that policy would permit, with the steps by "
        "which holders could free units for it. It may send it again when they change."
    ),
    "P8": must(
        "For a request with `press` that holders could help, a provider says `wait`, and asks them for what "
        "it lacks, each by a new `serial` above 0. It may pass over one that is out of reach or has lately "
        "declined. It decides when they have `answered`, or when it stops waiting. An ask's quantity may "
        "fall while it keeps its `serial`."
    ),
    "P9": must(
        "A provider never asks for units that are firm, handed over or booked without a ticket. It asks "
        "only a less urgent holder to give way. It takes nothing that a holder hasn't given up."
    ),
    "P10": must(
        "A provider says `closed` only if no request by that seeker for the resource could get anything. "
        "When one could again, beyond what is held for the queue, it sends `reopened`. It may also send "
        "that when its rules change."
    ),
    "P11": must("A request with `moving` is put to no person, and is offered no other resource."),
    "P12": must(
        "A recount below what is reserved cuts the least urgent and then the newest bookings, firm ones last."
    ),
    "P13": must("A provider tells one seeker nothing of another but a quantity and a priority."),
    "P14": must(
        "A place books nothing. It keeps its ticket in the queue until a place of 0, or grants of its whole "
        "quantity. A provider may also drop it when a request with that ticket is released or lapses while "
        f"open, has `moving`, or names another resource. It need keep only {MAX_PLACES:,} places for one "
        "seeker."
    ),
    "T1": must("All requests for one task carry one `ticket`, which no other task has."),
    "T2": must(
        "A task that is short takes a place for its shortfall. The seeker changes the place when the "
        "shortfall changes, states it again if the provider may have dropped it (P14), and sends 0 when it "
        "wants no more."
    ),
    "T3": must(
        "A seeker meets an invitation with a new request if the task still waits there, and otherwise with "
        "a place of 0."
    ),
    "T4": must("A seeker holds what the statement with the highest `revision` says, and `report` shows it."),
    "T5": must(
        "A seeker meets each ask with an amendment whose `answered` is its `serial`, whether or not it "
        "frees anything."
    ),
    "T6": must(
        "To move, a seeker books elsewhere with `moving` set to the ask's priority (or to `routine`, if it "
        "keeps priorities private), and only then lowers `keep`. It gives way only as its file allows. It "
        "frees no firm units for an ask."
    ),
    "T7": must(
        "`submit` of a known task amends it. A surplus goes back by `keep`, and a higher quantity is "
        "sought. `firm` and `receive` reach the provider as amendments."
    ),
    "T8": must(
        "When a fact that a provider was told changes, or the span does, the seeker has the booking decided "
        "again with `replaces`. If that is refused, it gives the booking back, unless only a loan's "
        "extension was."
    ),
    "T9": should("A seeker that is sent `room` asks again with `press`, trying `move` before `give-way`."),
    "M1": should(
        "A provider answers a `tally` with `agreed` if its own is the same, and otherwise with `list`. A "
        "seeker answers `tally` with its own. Both reckon it from the table of lines above."
    ),
    "M2": should(
        "On `list`, a seeker sends an entry and an amendment for each booking, and each place, in as many "
        "messages as it takes. Then it sends `listed`."
    ),
    "M3": should(
        "On `listed`, a provider drops the places that weren't named, and sends an entry and a statement "
        "for each booking that wasn't. Then it sends `listed`."
    ),
    "M4": should(
        "A provider restores each listed booking that it lacks or has at a lower revision, if its policy "
        "permits. A statement gives any new number.",
        tested=False,
    ),
    "M5": should(
        "On `listed`, a seeker takes back each booking that it had forgotten, or gives it up with a `keep` "
        "of 0. Then it sends `mended`.",
        tested=False,
    ),
    "M6": should(
        "After it starts, an agent begins a comparison with each peer at the full level. One that may have "
        "forgotten something may begin with any peer. If it knows that it has, as a provider does that lacks "
        "a seeker's `latest`, it books nothing new until it has compared or is told to `resume`. A seeker "
        "may go on sooner, since it promises nothing.",
        tested=False,
    ),
    "M7": should(
        "A seeker's request has `met` once it knows that the provider is at the full level, and until then "
        "`run`. A provider that gets `met` from a seeker that it doesn't know, or a new `run` from one that "
        "it does, begins a comparison.",
        tested=False,
    ),
    "E1": must(
        "`ask-lessons` from a peer gets one `lessons`, even with nothing new. Its `start` is the asked one, "
        "brought within `first` to `latest`. It may go to the peer's bare JID."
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
        "marks never, for any provider, makes no lesson, and nor does a rehearsal.",
        tested=False,
    ),
    "E5": must(
        "A receiver takes only a message that starts where it has heard up to, or at `first` if that is "
        "later. If it is then behind `latest`, it sends `ask-lessons` from where it stands."
    ),
    "E6": must(
        "With a different `epoch`, a receiver counts from 0 again. If `latest` is below where it stands, it "
        "goes back to that."
    ),
    "E7": must(
        "A malformed message gets no reply and changes nothing. A lesson that names what the coalition "
        "doesn't have is dropped."
    ),
}
