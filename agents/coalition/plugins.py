"""Finds a strategy or an estimator by its built-in name, or as `module:object`."""

import pkgutil
import sys
from collections.abc import Mapping
from typing import Any

from sutler.protocols.errors import BadInput


def resolve(kind: str, name: str, built_in: Mapping[str, Any]) -> Any:
    """The callable called `name`. A module is sought among installed packages, then in the current folder."""
    if name in built_in:
        return built_in[name]
    if ":" not in name:
        raise BadInput(f"unknown {kind} {name!r}: use {', '.join(built_in)} or module:object")
    if "" not in sys.path:
        sys.path.append("")
    try:
        found = pkgutil.resolve_name(name)
    except Exception as error:  # importing runs the user's own code, which may raise anything
        raise BadInput(f"can't load the {kind} {name!r}: {error}") from error
    if not callable(found):
        raise BadInput(f"the {kind} {name!r} is not a class or a function")
    return found
