"""Sends faster than `limits.rate` allows, to see where a provider draws the line."""

from sutler.agents.conformance.case_io import CaseIO
from sutler.agents.conformance.checkers import Checker
from sutler.agents.conformance.verdicts import Breach, NoReply, Skip
from sutler.agents.runtime.context import BURST_SECONDS
from sutler.protocols.cases.script import Talk

LONGEST_FLOOD = 10.0
BYSTANDERS = 5
"""Messages of each kind that the limit must spare. One alone might pass on rate that had just come back."""


async def flood(io: CaseIO, checker: Checker) -> None:
    """Repeat the dialogue's first message until that gets `not-understood`."""
    rate, began, part = io.session.coalition.limits.rate, io.clock(), checker.talk.part
    allowed, served, batch = rate * io.session.saved_up(part), 0, int(rate)

    def repeat() -> None:
        checker.inbox.clear()
        for _ in range(batch):
            io.post(part, checker.address, checker.sent[0])

    async def count_served() -> int:
        if not await io.until(lambda: len(checker.inbox) >= batch, io.session.reply_timeout):
            raise NoReply("some messages of the flood got no reply")
        count = sum(said.move != "not-understood" for said in checker.inbox)
        checker.inbox.clear()
        return count

    with io.off_the_record():
        while served % batch == 0:
            elapsed = io.clock() - began
            if served > rate * (BURST_SECONDS + elapsed + 1):
                raise Breach(f"it served {served} messages in {elapsed:.1f} s")
            if elapsed > LONGEST_FLOOD:
                raise Skip("the agent is too slow for the limit to be reached")
            repeat()
            served += (more := await count_served())
            if not more:
                break
        if served < allowed:
            raise Breach(f"it served only {served} messages, where {allowed:.0f} were saved up")
        repeat()
        releases = [io.opening(checker.talk) for _ in range(BYSTANDERS)]
        others = [io.opening(Talk("bystander", checker.talk.protocol)) for _ in range(BYSTANDERS)]
        for release, other in zip(releases, others, strict=True):
            await io.say(release, "release")
            await io.send(other, {**checker.sent[0], "dialogue": other.id})
        await count_served()
    for release, other in zip(releases, others, strict=True):
        await io.hear(release, "ack")
        await io.hear(other, "refuse")
