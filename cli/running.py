"""Commands that start servers and agents."""

import logging
from contextlib import ExitStack, nullcontext, suppress
from typing import Annotated

import typer

from sutler.cli.options import Folder, Json, Listen, Once, Port, State, locate

Site = Annotated[
    str | None,
    typer.Option(metavar="DOMAIN", help="Which of the coalition's [sites] this is. Needed only once."),
]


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
    """Run the server and all members that belong on this machine."""
    from sutler.agents.processes.logs import log_to_terminal
    from sutler.agents.processes.running import Newcomers, members_here, running, server_address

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
        log.info("server: %s", server_address(state))
        if not once:
            from sutler.dashboard.live import serving

            log.info("dashboard: %s", extras.enter_context(serving(folder, state)))
        if not once and not chosen:
            members.periodic.append(Newcomers(coalition, state, members).start_any)
        log.info("members ready: %d.%s", len(names), "" if once else " Ctrl-C stops them.")
        members.run_until(members.plans_finished if once else lambda: False)

    from sutler.agents.launcher.results import read_results
    from sutler.cli.outcomes import show

    show(read_results(coalition, state), as_json)


def server(
    folder: Folder, port: Port = None, listen: Listen = "127.0.0.1", site: Site = None, state: State = None
) -> None:
    """Run the server alone, with a login for each member and account."""
    import time

    from sutler.agents.files.watching import POLL_SECONDS
    from sutler.agents.processes.hosting import Host
    from sutler.agents.processes.logs import log_to_terminal

    coalition, state = locate(folder, state)
    log_to_terminal(logging.INFO)
    with suppress(KeyboardInterrupt), Host(coalition, state, port, listen, site=site) as host:
        domain = host.server.site.domain
        print(f"Serving {domain} on {listen}:{host.server.port}. Ctrl-C stops it.", flush=True)
        while True:
            time.sleep(POLL_SECONDS)
            host.poll()


def run(
    folder: Folder,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    once: Once = False,
    wait: Annotated[
        float, typer.Option(min=0, help="Seconds to keep trying a server that is down at first.")
    ] = 20,
    state: State = None,
) -> None:
    """Run one agent, in the foreground."""
    import asyncio
    import signal

    from sutler.agents.processes.logs import log_to_terminal

    coalition, state = locate(folder, state)
    name = coalition.find(name)
    log_to_terminal(logging.INFO)
    log = logging.getLogger(f"sutler.{name}")
    with suppress(KeyboardInterrupt):
        from sutler.agents.processes.worker import run_member, until_signalled

        work = run_member(folder, state, name, once, wait, lambda news: log.info(news.event))
        asyncio.run(until_signalled(work, [signal.SIGINT, signal.SIGTERM]))
    if once and coalition.members[name].role == "seeker":
        from sutler.agents.launcher.results import read_results
        from sutler.cli.outcomes import show_tasks

        show_tasks([task for task in read_results(coalition, state).tasks if task.seeker == name])


def credentials(
    folder: Folder,
    account: Annotated[str, typer.Argument(metavar="ACCOUNT", help="A member, or a name in `accounts`.")],
    change: Annotated[bool, typer.Option("--change", help="Make a new password first.")] = False,
    as_json: Json = False,
    state: State = None,
) -> None:
    """Show how a chat client or a foreign agent logs in."""
    from sutler.agents.xmpp.login import find_credentials
    from sutler.cli.terminal import print_json, say

    coalition, state = locate(folder, state)
    account = coalition.find_account(account)
    if change:
        from sutler.agents.processes.hosting import change_password

        change_password(coalition, state, account)
    found = find_credentials(coalition, state, account)
    if as_json:
        print_json(found)
    else:
        for field in found.__struct_fields__:
            say(f"{field:9}{getattr(found, field)}")
