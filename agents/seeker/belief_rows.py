"""Beliefs laid out for a person, alike in the terminal and on the page."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sutler.agents.seeker.strategy import Belief, Beliefs


class BeliefRow(NamedTuple):
    provider: str
    resource: str
    text: str
    evidence: str = ""
    confidence: float | None = None


def policy_rows(beliefs: Mapping[str, Beliefs]) -> Iterator[BeliefRow]:
    """By provider and resource: what it asks for, and then its rules in their order."""
    for provider, held in beliefs.items():
        rows = [BeliefRow(provider, name, f"asks for {', '.join(asks)}") for name, asks in held.asks.items()]
        rows += [_row(provider, rule) for rule in held.rules if rule.kind == "policy"]
        yield from sorted(rows, key=lambda row: row.resource)


def stock_rows(beliefs: Mapping[str, Beliefs]) -> Iterator[BeliefRow]:
    """Empty shelves, and the refusals that can't be told from them."""
    for provider, held in beliefs.items():
        yield from (_row(provider, rule) for rule in held.rules if rule.kind != "policy")


def _row(provider: str, rule: Belief) -> BeliefRow:
    counted = f"{rule.agreeing} of {rule.dialogues}" if rule.kind == "policy" else f"last {rule.dialogues}"
    confidence = None if rule.kind == "unclear" else rule.confidence
    return BeliefRow(provider, rule.resource, rule.text, counted if rule.dialogues else "", confidence)
