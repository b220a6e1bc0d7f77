"""Turns a member's name into its role's file and core. A role's code is imported only when it is needed."""

import pkgutil
from typing import Any

from sutler.agents.coalition.public import Coalition
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.core import Core


def load_config(coalition: Coalition, name: str) -> Any:
    """The member's private file, as its role reads it."""
    role = coalition.members[name].role
    return pkgutil.resolve_name(f"sutler.agents.{role}.config:load_{role}")(coalition, name)


def start_core(context: Context, config: Any) -> Core[Any]:
    role = context.coalition.members[context.name].role
    core: Core[Any] = pkgutil.resolve_name(f"sutler.agents.{role}.core:{role.title()}")(context, config)
    core.start()
    return core
