"""Feeds `Habits` from chat, for each series that has no sensor, while the owner shares their presence."""

from sutler.agents.coordinator.habits import Habits
from sutler.agents.coordinator.interruption import communication_for
from sutler.agents.coordinator.owner_model import OwnerModel
from sutler.agents.coordinator.records import Question
from sutler.agents.coordinator.sampling import Sampling
from sutler.agents.runtime.chat.contacts import Contacts
from sutler.agents.runtime.chat.events import Show
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.journal import Schema
from sutler.protocols.sharing import Series

HABITS = Schema("habits", Habits)


class Learning:
    def __init__(self, context: Context, model: OwnerModel, sampling: Sampling, contacts: Contacts) -> None:
        self._context = context
        self._model = model
        self._sampling = sampling
        self._contacts = contacts
        self._table = context.journal.table(HABITS)

    def costs(self) -> tuple[float, float] | None:
        """What interrupting costs under the owner's presence now, and under the cheapest, if it is shown."""
        owner = self._model.config.owner or ""
        show = self._show(owner, "interruption-cost")
        if not show:
            return None
        habits, series = self._habits(owner), self._model.estimate("interruption-cost")
        return habits.cost(show, series), habits.cheapest(series)

    def arrived(self, question: Question, person: str) -> None:
        """Start timing. A question that never reached the owner says nothing of them."""
        if (show := self._show(person, "interruption-cost")) and not question.overdue:
            question.watched = question.watched or (self._context.clock(), show)

    def responded(self, question: Question) -> None:
        """The owner has responded, or has stayed silent for as long as the question was open."""
        owner = self._model.config.owner or ""
        if question.watched and self._show(owner, "interruption-cost"):
            (since, show), question.watched = question.watched, None
            cost = self._habits(owner).responded(show, max(0.0, self._context.clock() - since))
            self._sampling.observe("interruption-cost", cost)

    def answered(self, question: Question, person: str, knew: bool) -> None:
        """An approval is a decision, and says nothing of what the owner knows."""
        if not question.consult.required and self._show(person, "communication"):
            chance, scale = self._habits(person).answered(knew), self._model.config.communication_scale
            self._sampling.observe("communication", communication_for(chance, scale))

    def _show(self, person: str, series: Series) -> Show | None:
        """Their presence, if it may be read for this series."""
        config = self._model.config
        return (
            self._contacts.show(person) if person == config.owner and series not in config.sensors else None
        )

    def _habits(self, owner: str) -> Habits:
        habits = self._table.get(owner) or Habits()
        self._table.put(owner, habits)
        return habits
