"""The seeker's side of comparing bookings. `runtime/recovery.py` describes the whole."""

import json
from collections.abc import Collection, Sequence

from sutler.agents.runtime.notices import COMPARING, TALLY, CompareStep
from sutler.agents.runtime.recovery import Recovery
from sutler.agents.seeker import transcript
from sutler.agents.seeker.records import ATTEMPTS, TASKS, Holding, TaskRecord
from sutler.agents.seeker.restoring import Restorer
from sutler.agents.seeker.scheduler import Scheduler
from sutler.protocols.booking import Entry, Update, tally

_HOLDINGS = """SELECT key, json_extract(body, '$.holdings') FROM tasks WHERE instr(body, '"holdings":[{')"""
_LATEST = """
    SELECT key FROM attempts
    WHERE number > (SELECT max(number) FROM attempts) - 10000 AND instr(body, '"peer":' || json_quote(?))
        AND json_extract(body, '$.turns[0].reply') IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM tasks WHERE tasks.key = json_extract(attempts.body, '$.note.task')
            AND json_extract(tasks.body, '$.rehearsal') IS NOT NULL)
    ORDER BY number DESC LIMIT 1
"""
"""The last dialogue that a provider answered. In a rehearsal, it was the conformance kit that did."""

_Tallied = tuple[str, int, int, int]


class SeekerRecovery(Recovery):
    """In doubt, a seeker pauses so as not to book its plan again. It promises nothing, so not for long."""

    peer_role = "provider"
    grace = 5.0

    def __init__(self, scheduler: Scheduler) -> None:
        super().__init__(scheduler.context, scheduler.notifier, scheduler.negotiator.open)
        self._scheduler, self._tasks = scheduler, scheduler.tasks
        self._restorer = Restorer(self, scheduler)
        self._held: tuple[int, dict[str, list[tuple[str, _Tallied]]]] = -1, {}

    def take_entries(self, peer: str, news: Update) -> None:
        if news.entries:
            self.expect(peer)
        self._restorer.restore(peer, news.entries)

    def take_steps(self, peer: str, news: Update) -> None:
        post, provider = self.notifier.post_last, self.name(peer)
        if "listed" in news.compare:
            post(peer, f"{COMPARING}mended")
        if "listed" in news.compare or "agreed" in news.compare:
            self.compared(peer)
        if "list" in news.compare:
            queued = (task for task, record in self._tasks.live.items() if provider in record.places)
            for task in dict.fromkeys([*(task for task, _ in self._holdings(provider)), *queued]):
                post(peer, f"{COMPARING}task {task}")
            post(peer, f"{COMPARING}listed")
        if "tally" in news.compare:
            post(peer, TALLY)

    def describe(self, peer: str, subject: str) -> Sequence[object]:
        provider = self.name(peer)
        if subject == TALLY:
            records = (record for record in self._tasks.live.values() if provider in record.places)
            places = ((record.ticket, record.places[provider].quantity) for record in records)
            return [tally((line for _, line in self._holdings(provider)), places), *self._latest(peer)]
        if " " not in subject:
            return [CompareStep(subject.removeprefix(COMPARING))]
        record = self._tasks.find(subject.partition(" ")[2])
        entries = (self._entry(record, each) for each in record.holdings if each.provider == provider)
        return [*entries, *self.notifier.describe(peer, record.task.id)]

    def wait_for(self, peers: Collection[str]) -> None:
        if self.record.cause:
            self._scheduler.paused = True
            self.context.after(self.grace, (self, "paused"), self.settled)

    def advise(self, absent: str) -> str:
        folder, name = self.context.coalition.folder, self.context.name
        return (
            "Requests and edits that it has forgotten must be made again. It has yet to compare bookings "
            f"with {absent}. Start them; or have them cancel what `sutler results` doesn't show, and run "
            f"`sutler resume {folder} {name}`."
        )

    def settled(self) -> None:
        self.context.timers.cancel((self, "paused"))
        self._scheduler.paused = False
        self._scheduler.work_soon()

    def _latest(self, peer: str) -> list[str]:
        """If it is recent enough to find quickly."""
        return [dialogue for (dialogue,) in self.context.journal.query(ATTEMPTS, _LATEST, peer)]

    def _holdings(self, provider: str) -> list[tuple[str, _Tallied]]:
        """Each with its task. One reading of the journal serves all providers."""
        table = self.context.journal.table(TASKS)
        table.flush()
        if self._held[0] != table.version:
            self._held = table.version, {}
            for task, holdings in self.context.journal.query(TASKS, _HOLDINGS):
                for each in json.loads(holdings):
                    revision = max(each.get("revision", 0), 0)
                    line = each["dialogue"], revision, each["quantity"], each.get("handed_over", 0)
                    self._held[1].setdefault(each["provider"], []).append((task, line))
        return self._held[1].get(provider, [])

    def _entry(self, record: TaskRecord, holding: Holding) -> Entry:
        dialogue = self._scheduler.negotiator.dialogue(holding.dialogue)
        request = transcript.request_of(dialogue)
        costs = self._scheduler.config.setting.costs.get(holding.provider, {})
        told = transcript.told(dialogue)
        return Entry(
            holding.dialogue,
            holding.resource,
            holding.quantity,
            holding.booking or 0,
            max(holding.revision, 0),
            holding.handed_over,
            holding.received,
            holding.returned,
            holding.cut,
            holding.firm,
            holding.lent,
            request.ticket,
            {name: value for name, value in told.items() if costs.get(name) not in (None, float("inf"))},
            request.until,
            request.replaces,
        )
