"""The coalition that ships for implementers, in which the kit knows every rule and may leave marks."""

from importlib import resources
from pathlib import Path

from sutler.agents.coalition.public import Coalition, load_coalition

FOLDER = Path(str(resources.files("sutler.examples") / "conformance"))
VOICE = "kit-"
"""The kit speaks only as the members whose names start so."""


def is_fixture(coalition: Coalition, name: str) -> bool:
    """Whether `name` is under test in a copy of the fixture. Its addresses may differ."""

    def essence(copy: Coalition) -> object:
        roles = {name: (member.role, member.organisation) for name, member in copy.members.items()}
        return copy.name, copy.resources, copy.attributes, roles, copy.limits

    return not name.startswith(VOICE) and essence(coalition) == essence(load_coalition(FOLDER))
