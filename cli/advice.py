"""Advice before asking, for the terminal."""

from collections.abc import Sequence

from sutler.agents.seeker.advice import Advice, Lead
from sutler.cli.terminal import say, table


def show_advice(advice: Sequence[Advice]) -> None:
    if not advice:
        return
    rows = []
    for row in advice:
        cells = [_cells(lead) for lead in row.leads] or [["no one offers it"]]
        rows += [["" if place else row.task, *lead] for place, lead in enumerate(cells)]
    say()
    table(["task", "provider", ">chance", ">dialogues", "would volunteer", "may ask for", ">cost"], rows)


def _cells(lead: Lead) -> list[str]:
    facts = ", ".join(lead.volunteer), ", ".join(lead.may_ask)
    return [
        lead.provider,
        "nothing now" if lead.closed else f"{lead.chance:.0%}",
        str(lead.dialogues or "none yet"),
        *facts,
        f"{lead.cost:.1f}",
    ]
