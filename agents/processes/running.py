"""A coalition on this machine: its server, unless another is named, and its members."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sutler.agents.coalition.public import Coalition, load_coalition
from sutler.agents.files.watching import Watcher
from sutler.agents.processes.federation import own_domain
from sutler.agents.processes.hosting import LOOPBACK, Host
from sutler.agents.processes.supervisor import Supervisor
from sutler.agents.xmpp.login import find_server, whose_server
from sutler.protocols.errors import BadInput
from sutler.server.access import Access
from sutler.server.ports import is_loopback

log = logging.getLogger("sutler")


def members_here(
    coalition: Coalition, state: Path, only: Sequence[str], listen: str = LOOPBACK, site: str | None = None
) -> list[str]:
    """The members to run: those named in `only`, or else all that belong on this machine."""
    access = Access(state)
    if whose_server(state) == "inviter":
        ours = [name for name in coalition.members if access.password_file(name).exists()]
        where = f"{state} holds no password for"
    elif coalition.sites and whose_server(state) == "ours":
        domain = own_domain(coalition, state, site)
        ours = [name for name in coalition.members if coalition.home(name) == domain]
        where = f"{domain} is not the site of"
    else:
        ours, where = list(coalition.members), ""
    names = list(dict.fromkeys(map(coalition.find, only)))
    if strangers := [name for name in names if name not in ours]:
        raise BadInput(f"{where} {', '.join(strangers)}")
    return names or _with_files(coalition, ours, access, listen)


def _with_files(coalition: Coalition, names: list[str], access: Access, listen: str) -> list[str]:
    """If other machines can reach the server, a member whose file isn't here runs on one of them."""
    address = access.address() if access.serving() else None
    if is_loopback(address[0] if address else listen):
        return names
    absent = [name for name in names if not coalition.member_path(name).exists()]
    if absent:
        log.info("left to other machines, since their files aren't here: %s", ", ".join(absent))
    return [name for name in names if name not in absent]


@contextmanager
def running(
    coalition: Coalition,
    state: Path,
    names: Sequence[str],
    port: int | None = None,
    listen: str = LOOPBACK,
    processes: int | None = None,
    site: str | None = None,
) -> Iterator[Supervisor]:
    """Yields once the members `names` are all ready. Nothing that it started outlives the block."""
    with ExitStack() as stack:
        server = stack.enter_context(ExitStack())  # entered first, so that it outlasts the members
        supervisor = stack.enter_context(Supervisor(coalition, state, names, processes))
        _check(coalition, names)
        if whose_server(state) == "ours" and not Access(state).serving():
            host = server.enter_context(Host(coalition, state, port, listen, fallback=True, site=site))
            supervisor.periodic.append(host.poll)
        elif port or listen != LOOPBACK:
            log.warning("--port and --listen have no effect, since the members join a server that exists")
        supervisor.start()
        yield supervisor


class Newcomers:
    """Starts each member that joins the coalition, once its private file and its password are both here."""

    def __init__(self, coalition: Coalition, state: Path, supervisor: Supervisor) -> None:
        self._coalition, self._access, self._supervisor = coalition, Access(state), supervisor
        self._watcher = Watcher(coalition.path)
        self._known = set(coalition.members)

    def start_any(self) -> None:
        if self._watcher.edited():
            with suppress(BadInput):  # the running members report it
                self._coalition = load_coalition(self._coalition.folder)
        self._known &= self._coalition.members.keys() | self._supervisor.kept
        for name in self._coalition.members.keys() - self._known:
            if self._coalition.member_path(name).exists() and self._access.password_file(name).exists():
                log.info("%s has joined the coalition; starting it", name)
                self._known.add(name)
                self._supervisor.add(name)


def server_address(state: Path, domain: str = "") -> str:
    """Where the server listens, as people write it."""
    host, port, _ = find_server(state, domain)
    if whose_server(state) == "ours":
        host, _ = Access(state).address() or (host, port)
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _check(coalition: Coalition, names: Sequence[str]) -> None:
    """Report all problems before anything starts. Importing here overlaps with the fork server's imports."""
    from sutler.agents.launcher.check import load_configs

    load_configs(coalition, names)
