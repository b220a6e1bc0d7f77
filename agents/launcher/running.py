"""A coalition on this machine: its server, unless another is named, and its members."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sutler.agents.common.files.coalition import Coalition
from sutler.agents.launcher.hosting import LOOPBACK, Host
from sutler.agents.launcher.supervisor import Supervisor
from sutler.server.access import Access


@contextmanager
def running(
    coalition: Coalition,
    state: Path,
    names: Sequence[str],
    port: int | None = None,
    listen: str = LOOPBACK,
    processes: int | None = None,
) -> Iterator[Supervisor]:
    """Yields once the members `names` are all ready. Nothing that it started outlives the block."""
    with ExitStack() as stack:
        server = stack.enter_context(ExitStack())  # entered first, so that it outlasts the members
        supervisor = stack.enter_context(Supervisor(coalition, state, names, processes))
        _check(coalition, names)
        if not os.environ.get("SUTLER_HOST") and not Access(state).serving():
            supervisor.chores.append(
                server.enter_context(Host(coalition, state, port, listen, fallback=True)).tend
            )
        supervisor.start()
        yield supervisor


def _check(coalition: Coalition, names: Sequence[str]) -> None:
    """Report all problems before anything starts. Importing here overlaps with the fork server's imports."""
    from sutler.agents.launcher.check import load_files

    load_files(coalition, names)
