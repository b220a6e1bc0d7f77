"""The built-in strategies, by name."""

import tomllib
from collections.abc import Callable
from functools import partial
from random import Random

from sutler.agents.coalition.plugins import resolve
from sutler.agents.seeker.strategies.paper import LookupTable, RulesAlone, RulesAndUtility, TunedCovering
from sutler.agents.seeker.strategy import Setting, Strategy
from sutler.protocols.errors import BadInput

Builder = Callable[[Setting, Random], Strategy]


def _bayes(setting: Setting, rng: Random, **parameters: float) -> Strategy:
    """Imports NumPy only in a process that needs it."""
    from sutler.agents.seeker.strategies.bayes.seeker import BayesianSeeker

    return BayesianSeeker(setting, rng, **parameters)


DEFAULT_STRATEGY = "bayes"
STRATEGIES: dict[str, Builder] = {
    "bayes": _bayes,
    "covering": TunedCovering,
    "rl+dt": RulesAndUtility,
    "rl-dt": RulesAlone,
    "nl+dt": LookupTable,
}


def find_strategy(name: str) -> Builder:
    """A built-in strategy or the user's own `module:object`, perhaps followed by `(key=value, ...)`."""
    bare, bracket, written = name.partition("(")
    builder: Builder = resolve("strategy", bare.strip(), STRATEGIES)
    if not bracket:
        return builder
    try:
        parameters = tomllib.loads(f"parameters = {{{written.removesuffix(')')}}}")["parameters"]
    except tomllib.TOMLDecodeError as error:
        example = f'{bare}(rate=0.5, mode="fast")'
        raise BadInput(f"can't read the parameters of {name!r}: write them as in {example}") from error
    return partial(builder, **parameters)
