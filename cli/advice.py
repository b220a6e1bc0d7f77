"""Advice before asking, for the terminal."""

from collections.abc import Iterable

from sutler.agents.seeker.advice import Advice, Lead
from sutler.cli.terminal import table


def show_advice(advice: Iterable[Advice]) -> None:
    rows = []
    for row in advice:
        cells = [_cells(lead) for lead in row.leads] or [["no one offers it"]]
        rows += [["" if place else row.task, *lead] for place, lead in enumerate(cells)]
    table(["task", "provider", ">chance", ">dialogues", "would volunteer", "may ask for", ">cost"], rows)


def _cells(lead: Lead) -> list[str]:
    facts = ", ".join(lead.volunteer), ", ".join(lead.may_ask)
    return [
        lead.provider,
        f"{lead.chance:.0%}",
        str(lead.dialogues or "none yet"),
        *facts,
        f"{lead.cost:.1f}",
    ]
