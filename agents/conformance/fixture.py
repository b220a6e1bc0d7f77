"""The coalition that ships for implementers, in which the kit knows every rule and may leave marks."""

import tomllib
from importlib import resources
from pathlib import Path
from typing import Any

from sutler.agents.coalition.public import Coalition, load_coalition
from sutler.protocols.cases.provider import FIXTURE_STOCK
from sutler.protocols.errors import BadInput

FOLDER = Path(str(resources.files("sutler.examples") / "conformance"))
VOICE = "kit-"
"""The kit speaks only as the members whose names start so."""
COLLEAGUE = "kit-colleague"
NEEDED_RESOURCES = 5
"""A copy written by version 0.1.0 has only the first so many, and no colleague. No listed case needs more."""
NEEDS_APPROVAL = "crane"
"""Left to the listed cases."""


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


def check_provider_file(copy: Coalition) -> None:
    """Raise `BadInput` for an edit that the cases or the model can't follow, which would fail any agent."""
    file = provider_file(copy)
    stock, plain = file.get("stock", {}), {"name", "effect", "reason", "resource", "organisation"}
    flaws = [
        f"stock.{name} must be {units}" for name, units in FIXTURE_STOCK.items() if stock.get(name) != units
    ]
    flaws += [f"stock.{name} must be a count" for name, units in stock.items() if type(units) is not int]
    flaws += [
        f"rule {number} has a {key} that the kit can't follow"
        for number, rule in enumerate(file.get("rules", []), 1)
        for key, value in rule.items()
        if key not in {*plain, *copy.attributes} or not isinstance(value, str | list)
    ]
    flaws += [] if file.get("rules") else ["there are no rules"]
    if flaws:
        raise BadInput(
            f"{copy.member_path('provider')}: in the fixture, {flaws[0]}; --init writes a new copy"
        )
