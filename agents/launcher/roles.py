"""Each role's code, by the role's name. It is imported only when a member needs it."""

from collections.abc import Callable
from typing import Any, NamedTuple, assert_never

from sutler.agents.coalition.plugins import seek_in
from sutler.agents.coalition.public import Coalition, Role
from sutler.agents.runtime.context import Context
from sutler.agents.runtime.core import Core


class _RoleCode(NamedTuple):
    load_config: Callable[[Coalition, str], Any]
    core: Callable[[Context, Any], Core[Any]]


def _code(role: Role) -> _RoleCode:
    match role:
        case "seeker":
            from sutler.agents.seeker.config import load_seeker
            from sutler.agents.seeker.core import Seeker

            return _RoleCode(load_seeker, Seeker)
        case "provider":
            from sutler.agents.provider.config import load_provider
            from sutler.agents.provider.core import Provider

            return _RoleCode(load_provider, Provider)
        case "coordinator":
            from sutler.agents.coordinator.config import load_coordinator
            from sutler.agents.coordinator.core import Coordinator

            return _RoleCode(load_coordinator, Coordinator)
    assert_never(role)


def load_config(coalition: Coalition, name: str) -> Any:
    """The member's private file, as its role reads it."""
    seek_in(coalition.folder)
    return _code(coalition.members[name].role).load_config(coalition, name)


def start_core(context: Context, config: Any) -> Core[Any]:
    core = _code(context.coalition.members[context.name].role).core(context, config)
    core.start()
    return core
