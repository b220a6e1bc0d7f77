"""Finds a strategy or an estimator by its built-in name, or as `module:object`."""

import ast
import pkgutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from importlib.util import resolve_name
from itertools import accumulate
from pathlib import Path
from typing import Any

from sutler.protocols.errors import BadInput


def seek_in(folder: Path) -> None:
    """From now on, seek modules in a coalition's folder too: after installed packages, before the current."""
    if (entry := str(folder.absolute())) not in sys.path:
        sys.path.insert(len(sys.path) - (sys.path[-1] == ""), entry)


def resolve(kind: str, name: str, built_in: Mapping[str, Any]) -> Any:
    """The callable called `name`. A module is sought in the current folder last."""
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


def source_files(name: str, find: Callable[[str], Path]) -> list[str]:
    """The files in a folder that `module:object` needs: its module, and all that is imported on the way.

    `find` turns a path within the folder into one that can be opened. No code is run.
    """
    modules, files = [name.partition(":")[0]], list[str]()
    for module in modules:
        parts = module.split(".")
        if parts[0] == "sutler" or not all(part.isidentifier() for part in parts):
            continue
        for stem in accumulate(parts, "{}/{}".format):
            for file in (f"{stem}/__init__.py", f"{stem}.py"):
                if file not in files and find(file).is_file():
                    files.append(file)
                    modules += imports(find(file), package=".".join(Path(file).parent.parts))
    return files


def imports(path: Path, package: str = "") -> Iterator[str]:
    """The full names of what a file imports, if it is Python. Some may be objects, not modules."""
    with suppress(OSError, SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):
                    yield (module := resolve_name("." * node.level + (node.module or ""), package))
                    yield from (f"{module}.{alias.name}" for alias in node.names)
