"""`sutler up`."""

import logging
from contextlib import ExitStack, nullcontext, suppress
from typing import Annotated

import typer

from sutler.agents.launcher.results import read_results
from sutler.agents.processes.logs import log_to_terminal
from sutler.agents.processes.running import Newcomers, members_here, running, server_address
from sutler.cli.options import Folder, Json, Listen, Once, Port, Site, State, locate
from sutler.cli.outcomes import fail_if_refused, show


def up(
    folder: Folder,
    once: Once = False,
    as_json: Json = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="Run just these members, with commas between.")
    ] = None,
    processes: Annotated[
        int | None,
        typer.Option(min=1, help="Share this many among the members. [default: one each, up to 32]"),
    ] = None,
    port: Port = None,
    listen: Listen = "127.0.0.1",
    site: Site = None,
    state: State = None,
) -> None:
    coalition, state = locate(folder, state)
    log_to_terminal(logging.INFO)
    log = logging.getLogger("sutler")
    chosen = [name for names in only or () for name in names.split(",")]
    names = members_here(coalition, state, chosen, listen, site)
    with (
        nullcontext() if once else suppress(KeyboardInterrupt),
        running(coalition, state, names, port, listen, processes, site) as members,
        ExitStack() as extras,
    ):
        log.info("server: %s", server_address(state, coalition.domain))
        if not once:
            from sutler.dashboard.live import serving  # slow, so not before the members have started

            log.info("dashboard: %s", extras.enter_context(serving(folder, state)))
        if not once and not chosen:
            members.periodic.append(Newcomers(coalition, state, members).start_any)
        log.info("members ready: %d.%s", len(members.kept), "" if once else " Ctrl-C stops them.")
        members.run_until(members.plans_finished if once else lambda: False)

    results = read_results(coalition, state)
    show(results, as_json)
    if once:
        fail_if_refused([name for name in results.refused_plans if name in members.seekers])
