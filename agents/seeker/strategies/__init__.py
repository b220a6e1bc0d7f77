"""The built-in strategies, by name."""

import tomllib
from collections.abc import Callable, Iterable
from functools import partial
from inspect import signature
from random import Random

from sutler.agents.coalition.plugins import resolve
from sutler.agents.seeker.strategies.paper import LookupTable, RulesAlone, RulesAndUtility, TunedCovering
from sutler.agents.seeker.strategy import Setting, Strategy
from sutler.protocols.errors import BadInput

Builder = Callable[[Setting, Random], Strategy]


def _bayes(setting: Setting, rng: Random, exploration: float = 1.0) -> Strategy:
    """Imports NumPy only in a process that needs it."""
    from sutler.agents.seeker.strategies.bayes.seeker import BayesianSeeker

    return BayesianSeeker(setting, rng, exploration)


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
    _check_parameters(bare.strip(), builder, parameters)
    return partial(builder, **parameters)


def _check_parameters(name: str, builder: Builder, given: Iterable[str]) -> None:
    try:
        taken = list(signature(builder).parameters.values())
    except ValueError:  # it isn't written in Python, and building it will tell
        return
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in taken):
        return
    known = [parameter.name for parameter in taken[2:]]
    for key in given:
        if key not in known:
            hint = f"it takes {', '.join(known)}" if known else "it takes none"
            raise BadInput(f"the strategy {name} has no parameter {key!r}: {hint}")
