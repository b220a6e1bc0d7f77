"""`[renamed]` in `coalition.toml`: the old names of members, organisations, resources and values."""

from collections.abc import Collection, Iterator, Mapping

from msgspec import Struct

from sutler.agents.files.spelling import Names, UnknownName, fold
from sutler.protocols.tasks import Name


class Renamed(Struct, frozen=True, forbid_unknown_fields=True):
    """Each old name, with its new one."""

    members: dict[Name, Name] = {}
    organisations: dict[Name, Name] = {}
    resources: dict[Name, Name] = {}
    values: dict[Name, dict[Name, Name]] = {}
    """By attribute."""


def successors(renames: Mapping[str, str], current: Collection[str]) -> dict[str, str | None]:
    """By folded old name, the name that it now goes by, however often it has been renamed."""
    steps, names = {fold(old): new for old, new in renames.items()}, Names(current)
    found = {}
    for old, new in steps.items():
        for _ in steps:
            new = new if names.find(new) else steps.get(fold(new), new)
        found[old] = names.find(new)
    return found


def renaming_faults(
    keys: list[str], renames: Mapping[str, str], current: Collection[str]
) -> Iterator[tuple[list[str], str]]:
    names, ends = Names(current), successors(renames, current)
    for old, new in renames.items():
        if ends[fold(old)] is None:
            yield [*keys, old], f"the new name {UnknownName(new, current)}"
        elif names.find(old) not in (None, names.find(new)):
            yield [*keys, old], f"{old} is still in use: rename it in the rest of this file, or delete this"
