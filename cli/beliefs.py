"""What a seeker has learned, for the terminal."""

from collections.abc import Mapping

from sutler.agents.seeker.belief_rows import BeliefRow, policy_rows, stock_rows
from sutler.agents.seeker.strategy import Beliefs
from sutler.cli.terminal import say, table


def show_beliefs(beliefs: Mapping[str, Beliefs]) -> None:
    policy, stock = list(policy_rows(beliefs)), list(stock_rows(beliefs))
    if policy:
        _show_rows("believed rule", policy)
    else:
        say("No rule has been learned yet.")
    if stock:
        say()
        _show_rows("stock and quotas", stock)


def _show_rows(title: str, rows: list[BeliefRow]) -> None:
    table(
        ["provider", "resource", title, ">dialogues", ">confidence"],
        ([*cells, "" if confidence is None else f"{confidence:.0%}"] for *cells, confidence in rows),
    )
