"""The name of a Compose project, which decides whose volumes, and so whose journals, its containers get.

Compose's default is the folder's name, which two coalitions can share. Ours goes in the `.env` beside the
Compose file, since Compose 1 refuses a file that has `name`. With it go the inode and path of the coalition's
folder, so that a coalition that has moved keeps its journals, and a copy gets its own.
"""

import os
import re
import secrets
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from sutler.agents.coalition.public import Coalition
from sutler.protocols.errors import BadInput

NAME, FOLDER = "COMPOSE_PROJECT_NAME", "SUTLER_FOLDER"
REQUIRE_NAME = f"${{{FOLDER}:?the name of the project is missing from .env, so run sutler compose again}}"
"""Stops Compose, which would otherwise start the coalition under another name, with empty journals."""
SPARE = Path(".compose", "project.env")
"""A second copy of the two settings, since users write to `.env` too."""

_SETTING = re.compile(rf"""^[ \t]*(?:export +)?({NAME}|{FOLDER}) *= *["']?([^\s"']*).*\n?""", re.M)


def name_project(coalition: Coalition, directory: Path, chosen: str | None, unnamed: bool) -> str:
    """Settle the name and write it down. A project that has run `unnamed` goes on under Compose's default."""
    if chosen is not None and not re.fullmatch("[a-z0-9][a-z0-9_-]*", chosen):
        raise BadInput(f"--project takes a-z, digits, and after the first of those - and _, not {chosen!r}")
    env, spare, folder = directory / ".env", directory / SPARE, coalition.folder.resolve()
    text = _read(env)
    settings = {key: value for key, value in _SETTING.findall(_read(spare) + text) if value}
    name = settings.get(NAME, _default_name(directory) if unnamed else "")
    if not chosen and FOLDER in settings and _is_copy(folder, settings[FOLDER], directory, name):
        name = ""
    name = chosen or name or _new_name(coalition)
    lines = f"{NAME}={name}\n{FOLDER}={_inode(folder)}:{quote(bytes(folder))}\n"
    spare.write_bytes(os.fsencode(lines))
    env.write_bytes(os.fsencode(lines + _SETTING.sub("", text)))
    return name


def _is_copy(folder: Path, record: str, directory: Path, name: str) -> bool:
    """Whether the folder is another than the one on `record`. Where that can't be told, the user must say."""
    inode, _, path = record.partition(":")
    earlier = Path(os.fsdecode(unquote_to_bytes(path)))
    if earlier.resolve() == folder:
        return False
    if _inode(earlier) == inode:
        if not directory.resolve().is_relative_to(folder):
            raise BadInput(
                f"{directory.resolve()} holds the Compose project of {earlier}; name another folder with -o"
            )
        return True
    if _inode(folder) != inode:
        raise BadInput(
            f"{folder} may be the coalition that was at {earlier}, or a copy of it. "
            f"Add `--project {name}` to keep its journals, or --project with a new name to start afresh."
        )
    return False


def _default_name(directory: Path) -> str:
    return re.sub("[^a-z0-9_-]", "", directory.resolve().name.lower()).lstrip("_-")


def _new_name(coalition: Coalition) -> str:
    words = re.findall("[a-z0-9]+", coalition.name.lower()[:30]) or ["sutler"]
    return "-".join([*words, secrets.token_hex(4)])


def _inode(folder: Path) -> str | None:
    return str(folder.stat().st_ino) if folder.exists() else None


def _read(path: Path) -> str:
    return os.fsdecode(path.read_bytes()) if path.exists() else ""
