"""A member's files for `invite` and `compose`, which refuse what wouldn't run at the other end."""

from pathlib import Path

from sutler.agents.coalition.plugins import source_files
from sutler.agents.coalition.public import Coalition
from sutler.agents.deployment.member_files import MemberFiles
from sutler.agents.launcher.check import load_configs
from sutler.protocols.errors import BadInput


def pack(coalition: Coalition, name: str) -> MemberFiles:
    if coalition.member_path(name).exists():
        load_configs(coalition, [name])
    files = MemberFiles(coalition.folder, name)
    strays = [
        f"{coalition.member_path(name)}: move {stray} into {coalition.folder}, so that it travels with {name}"
        for plugin in files.plugins
        for stray in source_files(plugin, Path)
        if Path(stray) not in files.copies
    ]
    if files.problems or strays:
        raise BadInput(*files.problems, *strays)
    return files
