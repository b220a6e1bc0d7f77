"""The coalition that ships for implementers, in which the kit knows every rule and may leave marks."""

import tomllib
from importlib import resources
from pathlib import Path
from typing import Any

from sutler.agents.coalition.public import Coalition, load_coalition

FOLDER = Path(str(resources.files("sutler.examples") / "conformance"))
VOICE = "kit-"
"""The kit speaks only as the members whose names start so."""
COLLEAGUE = "kit-colleague"
NEEDED_RESOURCES = 5
"""Listed cases use only the first so many. Generated runs use all that a copy has."""


def is_fixture(coalition: Coalition, name: str) -> bool:
    """Whether `name` is under test in a copy of the fixture. Its addresses may differ."""

    def essence(copy: Coalition) -> object:
        roles = {
            name: (each.role, each.organisation) for name, each in copy.members.items() if name != COLLEAGUE
        }
        return copy.name, copy.resources[:NEEDED_RESOURCES], copy.attributes, roles, copy.limits

    return not name.startswith(VOICE) and essence(coalition) == essence(load_coalition(FOLDER))


def provider_file(copy: Coalition) -> dict[str, Any]:
    """As the copy has it, or else as it ships."""
    path = copy.member_path("provider")
    return tomllib.loads((path if path.exists() else FOLDER / "members" / path.name).read_text("utf-8-sig"))
