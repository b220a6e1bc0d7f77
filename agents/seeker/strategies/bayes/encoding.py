"""An encounter in the layout's terms: what the provider knew at each move, and what its last move showed."""

from sutler.agents.seeker.strategies.bayes.layout import UNKNOWN, Layout, Point
from sutler.agents.seeker.strategy import Encounter


class EncodedEncounter:
    def __init__(
        self, layout: Layout, encounter: Encounter, provider: int, resources: dict[str, int]
    ) -> None:
        self.provider, self.resource = provider, resources[encounter.resource]
        self.short = encounter.offered == encounter.resource
        self.offered_quantity = encounter.offered_quantity or encounter.quantity
        judged = self.offered_quantity if self.short else encounter.quantity
        self.point = layout.point(encounter.resource, judged, encounter.facts)
        self.substitute = None if self.short else resources.get(encounter.offered or "")
        self.asked = [layout.columns[name] for name in encounter.questions if name in layout.columns]
        answered = encounter.questions[:-1] if encounter.ending == "withheld" else encounter.questions
        told = [layout.columns.get(name) for name in (*encounter.volunteered, *answered)]
        self.legible = all(column is not None and self.point[column] != UNKNOWN for column in told)
        """Whether all that the provider was told still has a place in the setting."""
        known = [UNKNOWN] * layout.quantity + list(self.point[layout.quantity :])
        self.stages: list[Point] = []
        """What the provider knew at each of its moves."""
        for number, column in enumerate(told):
            if number >= len(encounter.volunteered):
                self.stages.append(tuple(known))
            if column is not None:
                known[column] = self.point[column]
        self.stages.append(tuple(known))
        self.present: bool | None = True
        """Whether the provider had the resource. None if that may have been why it refused."""
        self.permitted: bool | None = None
        if encounter.ending == "grant" or self.short:
            self.permitted = True
        elif encounter.cause == "unavailable":
            self.present = False
        elif encounter.ending == "withheld" or encounter.cause == "unanswered":
            pass
        elif encounter.cause == "policy" or encounter.questions:
            self.permitted = False
        else:
            self.present = None

    @property
    def blind(self) -> bool:
        """Whether the provider was told no fact."""
        return all(position == UNKNOWN for position in self.stages[-1][:-2])

    def overlaps(self, other: "EncodedEncounter") -> bool:
        """Whether some task fits the facts told in both. One policy then decides both alike, quotas aside."""
        told = zip(self.stages[-1][:-2], other.stages[-1][:-2], strict=True)
        return all(ours == theirs or UNKNOWN in (ours, theirs) for ours, theirs in told)

    @property
    def skipped(self) -> dict[int, bool]:
        """The columns that the policy's decision did without, each with that decision."""
        if self.permitted is None or not self.legible:
            return {}
        return {
            column: self.permitted for column, position in enumerate(self.stages[-1]) if position == UNKNOWN
        }
