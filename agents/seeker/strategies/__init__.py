"""The built-in strategies, by name."""

from collections.abc import Callable
from random import Random

from sutler.agents.common.plugins import resolve
from sutler.agents.seeker.strategies.paper import LookupTable, RulesAlone, RulesAndUtility
from sutler.agents.seeker.strategy import Setting, Strategy

Builder = Callable[[Setting, Random], Strategy]

DEFAULT_STRATEGY = "rl+dt"
STRATEGIES: dict[str, Builder] = {"rl+dt": RulesAndUtility, "rl-dt": RulesAlone, "nl+dt": LookupTable}


def find_strategy(name: str) -> Builder:
    """The built-in strategy called `name`, or the user's own `module:object`."""
    builder: Builder = resolve("strategy", name, STRATEGIES)
    return builder
