"""Turns a member's name into its role's file and core. A role's code is imported only when it is needed."""

import pkgutil
from typing import Any

from sutler.agents.common.context import Context
from sutler.agents.common.core import Core
from sutler.agents.common.files.coalition import Coalition


def load_file(coalition: Coalition, name: str) -> Any:
    """The member's private file, as its role reads it."""
    role = coalition.members[name].role
    return pkgutil.resolve_name(f"sutler.agents.{role}.file:load_{role}")(coalition, name)


def start_core(context: Context, file: Any) -> Core[Any]:
    role = context.coalition.members[context.name].role
    core: Core[Any] = pkgutil.resolve_name(f"sutler.agents.{role}.core:{role.title()}")(context, file)
    core.start()
    return core
