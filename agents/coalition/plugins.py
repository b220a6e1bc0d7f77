"""Finds a strategy or an estimator by its built-in name, or as `module:object`."""

import ast
import pkgutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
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
    """The files in a folder that `module:object` needs: its module or package, and those that they import.

    `find` turns a path within the folder into one that can be opened. No code is run.
    """
    modules, files = [name.partition(":")[0].partition(".")[0]], list[str]()
    for module in modules:
        if not module.isidentifier() or module == "sutler":
            continue
        package = find(module)
        found = [f"{module}/{path.relative_to(package)}" for path in sorted(package.glob("**/*.py"))]
        for file in [*found, f"{module}.py"]:
            if find(file).is_file():
                files.append(file)
                modules += sorted(set(_imports(find(file))) - set(modules))
    return files


def _imports(path: Path) -> Iterator[str]:
    with suppress(OSError, SyntaxError, ValueError):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]
