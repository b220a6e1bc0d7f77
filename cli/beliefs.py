"""What a seeker has learned, for the terminal."""

from collections.abc import Mapping

from sutler.agents.seeker.strategy import Beliefs
from sutler.cli.terminal import say, table


def show_beliefs(beliefs: Mapping[str, Beliefs]) -> None:
    rows = [
        [provider, rule.resource, rule.text, f"{rule.confidence:.0%}"]
        for provider, held in beliefs.items()
        for rule in held.rules
    ]
    if rows:
        table(["provider", "resource", "believed rule", ">confidence"], rows)
    else:
        say("No rule has been learned yet.")
