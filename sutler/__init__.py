"""Agents that learn whom to ask for a resource, how little to reveal, and when to interrupt a person.

Each name here is imported on first use, so `import sutler` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from sutler.agents.coordinator.estimation import Estimate, Estimator, Pool, Unknown, estimate
    from sutler.agents.launcher.member import (
        CoordinatorMember,
        Member,
        ProviderMember,
        SeekerMember,
        open_member,
    )
    from sutler.agents.launcher.results import Results
    from sutler.agents.provider.queries import BookingLine, Inventory, LedgerLine, StockLine, WaitingLine
    from sutler.agents.seeker.advice import Advice, DryRun, Lead
    from sutler.agents.seeker.revisions import Change
    from sutler.agents.seeker.strategy import (
        Belief,
        Beliefs,
        Choice,
        Encounter,
        Need,
        Option,
        Setting,
        Strategy,
    )
    from sutler.agents.simulation.run import simulate
    from sutler.protocols.consult import Declined, Reply
    from sutler.protocols.errors import BadInput, Failure, SutlerError
    from sutler.protocols.lessons import Lesson
    from sutler.protocols.tasks import BookingResult, Share, Task, TaskResult

_HOMES = {
    "agents.launcher.member": "open_member Member SeekerMember ProviderMember CoordinatorMember",
    "agents.launcher.results": "Results",
    "agents.simulation.run": "simulate",
    "agents.coordinator.estimation": "estimate Estimate Estimator Pool Unknown",
    "agents.seeker.strategy": "Strategy Setting Need Option Choice Encounter Belief Beliefs",
    "protocols.tasks": "Task TaskResult Share BookingResult",
    "agents.seeker.advice": "DryRun Advice Lead",
    "protocols.lessons": "Lesson",
    "agents.seeker.revisions": "Change",
    "agents.provider.queries": "Inventory StockLine BookingLine WaitingLine LedgerLine",
    "protocols.consult": "Reply Declined",
    "protocols.errors": "SutlerError BadInput Failure",
}
__all__ = [
    "Advice",
    "BadInput",
    "Belief",
    "Beliefs",
    "BookingLine",
    "BookingResult",
    "Change",
    "Choice",
    "CoordinatorMember",
    "Declined",
    "DryRun",
    "Encounter",
    "Estimate",
    "Estimator",
    "Failure",
    "Inventory",
    "Lead",
    "LedgerLine",
    "Lesson",
    "Member",
    "Need",
    "Option",
    "Pool",
    "ProviderMember",
    "Reply",
    "Results",
    "SeekerMember",
    "Setting",
    "Share",
    "StockLine",
    "Strategy",
    "SutlerError",
    "Task",
    "TaskResult",
    "Unknown",
    "WaitingLine",
    "__version__",
    "estimate",
    "open_member",
    "simulate",
]

if not TYPE_CHECKING:  # a type checker would take any name for valid

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"sutler.{module}"), name)
        raise AttributeError(f"module 'sutler' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
