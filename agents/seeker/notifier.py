"""What a seeker tells providers over `sutler.booking/1`."""

from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from sutler.agents.runtime.context import Context
from sutler.agents.runtime.notices import CompareStep, Notifier
from sutler.agents.seeker.config import SeekerConfig
from sutler.agents.seeker.records import TaskRecord
from sutler.agents.seeker.tasks import TaskStore
from sutler.protocols.booking import Amend, Amendment, Entry, Place
from sutler.protocols.moves import Move
from sutler.protocols.resourcing import Request


class ProviderNotifier(Notifier):
    """A subject is a task's id. It stands for the task's place and all its bookings at one provider."""

    def __init__(self, context: Context, config: SeekerConfig, tasks: TaskStore) -> None:
        super().__init__(context)
        self.config, self._tasks = config, tasks
        self.on_answered: Callable[[str, Iterable[str], Move | None], None] = lambda peer, tasks, reply: None
        self._run = context.new_id()

    def introduce(self, request: Request, provider: str) -> Request:
        """Say whether we have dealt before, so that the provider can tell if one of us has forgotten it."""
        if not self.config.queue:
            return request
        met = self.is_full(self.context.coalition.address(provider))
        return replace(request, met=met, run=None if met else self._run)

    def tell(self, record: TaskRecord, provider: str, linger: float = 0) -> None:
        if member := self.context.coalition.members.get(provider):
            self.post(member.jid, record.task.id, linger)

    def describe(self, peer: str, subject: str) -> Sequence[object]:
        record, provider = self._tasks.find(subject), self.context.coalition.by_address[peer]
        priority = self.config.priority_told(provider, record.task.priority) or "routine"
        place = Place(record.ticket, record.task.resource, 0)
        if kept := record.places.get(provider):
            place = Place(
                record.ticket,
                kept.resource,
                kept.quantity,
                record.submitted,
                priority,
                kept.request or None,
                kept.above,
            )
        amendments = (
            Amendment(each.dialogue, each.keep, each.cause, each.firm, each.received, priority, each.answered)
            for each in record.holdings
            if each.provider == provider
        )
        return [place, *amendments]

    def compose(self, records: Sequence[object]) -> Move:
        return Amend(
            [record for record in records if isinstance(record, Place)],
            [record for record in records if isinstance(record, Amendment)],
            next((record for record in records if isinstance(record, int)), None),
            [record for record in records if isinstance(record, Entry)],
            [record.name for record in records if isinstance(record, CompareStep)],
            next((record for record in records if isinstance(record, str)), None),
        )

    def answered(self, peer: str, subjects: Iterable[str], reply: Move | None) -> None:
        self.on_answered(peer, subjects, reply)
