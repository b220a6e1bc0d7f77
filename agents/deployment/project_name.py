"""The name of a Compose project, which decides whose volumes, and so whose journals, its containers get.

Compose's default is the folder's name, which two coalitions can share. Ours goes in the `.env` beside the
Compose file, since Compose 1 refuses a file that has `name`. A comment there says which folder it was made
for, so that a coalition that has moved keeps its journals, and a copy gets its own.
"""

import hashlib
import os
import re
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from sutler.agents.coalition.public import Coalition
from sutler.protocols.errors import BadInput

_OURS = re.compile(
    rb"^# `sutler compose` named the project of (\S+)\r?\nCOMPOSE_PROJECT_NAME=(\S+)\r?$", re.M
)
_ANY = re.compile(rb"^\s*(export\s+)?COMPOSE_PROJECT_NAME\s*=", re.M)


def name_project(coalition: Coalition, directory: Path, has_run: bool) -> None:
    """A name that the user chose stands. So does the directory's, if a project `has_run` under it."""
    env, folder = directory / ".env", coalition.folder.resolve()
    text = env.read_bytes() if env.exists() else b""
    words = re.findall(r"[a-z0-9]+", coalition.name.lower()[:30]) or ["sutler"]
    name = "-".join([*words, hashlib.sha256(bytes(folder)).hexdigest()[:8]])
    if ours := _OURS.search(text):
        earlier = Path(os.fsdecode(unquote_to_bytes(ours[1])))
        if earlier.resolve() == folder or not (earlier / "coalition.toml").exists():
            name = ours[2].decode()
        elif not directory.resolve().is_relative_to(folder):
            raise BadInput(f"{directory} holds the Compose project of {earlier}; name another folder with -o")
        text = text[: ours.start()] + text[ours.end() + 1 :]
    elif _ANY.search(text) or (has_run and re.search(r"[A-Za-z0-9]", directory.resolve().name)):
        return
    lines = f"# `sutler compose` named the project of {quote(bytes(folder))}\nCOMPOSE_PROJECT_NAME={name}\n"
    env.write_bytes(lines.encode() + text)
