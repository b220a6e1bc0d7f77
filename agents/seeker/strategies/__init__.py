"""The built-in strategies, by name."""

from collections.abc import Callable
from random import Random

from sutler.agents.coalition.plugins import resolve
from sutler.agents.seeker.strategies.paper import LookupTable, RulesAlone, RulesAndUtility, TunedCovering
from sutler.agents.seeker.strategy import Setting, Strategy

Builder = Callable[[Setting, Random], Strategy]


def _bayes(setting: Setting, rng: Random) -> Strategy:
    """Imports NumPy only in a process that needs it."""
    from sutler.agents.seeker.strategies.bayes.seeker import BayesianSeeker

    return BayesianSeeker(setting, rng)


DEFAULT_STRATEGY = "bayes"
STRATEGIES: dict[str, Builder] = {
    "bayes": _bayes,
    "covering": TunedCovering,
    "rl+dt": RulesAndUtility,
    "rl-dt": RulesAlone,
    "nl+dt": LookupTable,
}


def find_strategy(name: str) -> Builder:
    """The built-in strategy called `name`, or the user's own `module:object`."""
    builder: Builder = resolve("strategy", name, STRATEGIES)
    return builder
