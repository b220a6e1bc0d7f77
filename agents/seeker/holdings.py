"""A task's holdings: what goes back, what has arrived, and what providers say of them."""

from sutler.agents.files.spelling import fold
from sutler.agents.runtime.context import Context
from sutler.agents.seeker.negotiator import Negotiator
from sutler.agents.seeker.notifier import ProviderNotifier
from sutler.agents.seeker.records import Holding, TaskRecord
from sutler.protocols.booking import Lowering, Statement
from sutler.protocols.errors import BadInput


class Holdings:
    def __init__(self, context: Context, negotiator: Negotiator, notifier: ProviderNotifier) -> None:
        self._context, self._negotiator, self._notifier = context, negotiator, notifier

    def lower(self, record: TaskRecord, holding: Holding, units: int, cause: Lowering = "lowered") -> int:
        """Give back up to so many loose units. The result is how many went.

        A provider at the core level can only have a whole booking released.
        """
        units = min(units, holding.loose)
        if units <= 0 or not (holding.full or units == holding.held):
            return 0
        holding.keep, holding.cause = holding.held - units, cause
        if holding.full:
            self._notifier.tell(record, holding.provider)
        else:
            self._release(record, holding)
        return units

    def give_back_surplus(self, record: TaskRecord) -> None:
        """Substitutes go first, then what isn't firm, then the newest."""
        surplus = record.held - record.task.quantity
        if surplus < 0 or (not surplus and all(holding.counts for holding in record.holdings)):
            return
        for holding in sorted(record.holdings, key=lambda each: (-each.worth, not each.firm))[::-1]:
            if holding.counts:
                surplus -= self.lower(record, holding, surplus)
            elif not holding.review:
                self.lower(record, holding, holding.loose)

    def release_all(self, record: TaskRecord) -> None:
        for holding in list(record.holdings):
            holding.review = False
            if not holding.returning and not holding.former:
                self._release(record, holding)

    def released(self, record: TaskRecord, dialogue: str, kept: Holding | None) -> bool:
        """A release is confirmed, and `kept` had been handed over. The result is whether that is news."""
        holding = self.find(record, dialogue)
        if holding is None and kept and (holding := self.find(record, dialogue, kept.provider, kept.booking)):
            return False  # it was to be decided again, and its statement follows
        if holding is None:
            if kept:
                kept.handed_over, kept.counts = kept.quantity, _serves(record, kept)
                record.holdings.append(kept)
            return kept is not None
        holding.quantity, holding.returning = kept.quantity if kept else 0, False
        holding.received = min(holding.received, holding.quantity)
        if not holding.full or holding.fixed < holding.quantity:
            holding.handed_over = holding.quantity
        holding.keep = 0
        if not holding.quantity:
            record.holdings.remove(holding)
        return True

    def make_firm(self, record: TaskRecord, firm: bool) -> None:
        held = [holding for holding in record.holdings if holding.held and not holding.former]
        if not held or record.released:
            raise BadInput(f"task {record.task.id} holds nothing")
        for holding in held:
            holding.firm = firm
            self._notifier.tell(record, holding.provider)

    def receive(self, record: TaskRecord, quantity: int | None) -> None:
        """What is known to be on its way arrives first. More may, if a depot is behind with its books."""
        held, due, sent = to_receive(record)
        if quantity is None:
            quantity = sent if any(holding.fixed for holding in held) else due
            if due and not quantity:
                raise BadInput(
                    f"all that was handed over for {record.task.id} has arrived; say how many more did"
                )
        if not 0 < quantity <= due:
            raise BadInput(f"task {record.task.id} has {due} left to receive")
        for limit in ("handed_over", "held"):
            for holding in held:
                if (units := min(quantity, getattr(holding, limit) - holding.received)) > 0:
                    holding.received, quantity = holding.received + units, quantity - units
                    self._notifier.tell(record, holding.provider)

    def unreceive(self, record: TaskRecord, quantity: int | None) -> None:
        held = [holding for holding in reversed(record.holdings) if holding.received and not holding.former]
        received = sum(holding.received for holding in held)
        quantity = quantity or received
        if not 0 < quantity <= received:
            raise BadInput(f"task {record.task.id} has received {received}")
        for holding in held:
            units = min(quantity, holding.received)
            holding.received, quantity = holding.received - units, quantity - units
            self._notifier.tell(record, holding.provider)

    def take_statement(self, record: TaskRecord, holding: Holding, statement: Statement) -> int:
        """The result is how many more units the provider has cut."""
        newly_cut = statement.cut - holding.cut
        holding.dialogue, holding.booking = statement.dialogue, statement.booking
        holding.revision = statement.revision
        holding.quantity, holding.cut = statement.quantity, statement.cut
        holding.lent, holding.full = statement.lent, True
        holding.handed_over = min(statement.handed_over, statement.quantity)
        holding.returned = min(statement.returned, holding.handed_over)
        holding.received = min(holding.received, holding.quantity)
        if not holding.returning and not record.released:
            if holding.held < holding.quantity:
                self._notifier.tell(record, holding.provider)
            else:
                holding.keep = None
        if not (holding.quantity or holding.cut or holding.returning):
            record.holdings.remove(holding)
        return newly_cut

    @staticmethod
    def find(
        record: TaskRecord, dialogue: str, provider: str = "", booking: int | None = None
    ) -> Holding | None:
        """By its dialogue, or else by its provider's number."""
        by_dialogue = (each for each in record.holdings if each.dialogue == dialogue)
        by_number = (each for each in record.holdings if (each.provider, each.booking) == (provider, booking))
        return next(by_dialogue, None) or (next(by_number, None) if booking else None)

    def _release(self, record: TaskRecord, holding: Holding) -> None:
        if holding.provider in self._context.coalition.members:
            holding.returning = True
            self._negotiator.release(holding.dialogue)
        else:
            self.write_off(record, holding)

    def write_off(self, record: TaskRecord, holding: Holding) -> None:
        record.remark = f"{holding.provider} has left the coalition, so it could not be told"
        holding.quantity, holding.returning = holding.fixed, False
        if not holding.quantity:
            record.holdings.remove(holding)


def to_receive(record: TaskRecord) -> tuple[list[Holding], int, int]:
    """The holdings that can be received, how many units have yet to arrive, and how many are on the way."""
    held = [holding for holding in record.holdings if not holding.former and not holding.returning]
    due = sum(holding.held - holding.received for holding in held)
    return held, due, sum(max(0, holding.handed_over - holding.received) for holding in held)


def _serves(record: TaskRecord, holding: Holding) -> bool:
    return holding.worth < 1 or fold(holding.resource) == fold(record.task.resource)
