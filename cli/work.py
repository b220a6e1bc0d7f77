"""Commands for the day's work: tasks, stock and outcomes."""

import logging
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sutler.cli.options import Folder, Json, Provider, Seeker, State, TaskId, locate
from sutler.protocols.errors import BadInput


def request(
    folder: Folder,
    seeker: Seeker,
    plan: Annotated[Path, typer.Argument(metavar="PLAN", help="A CSV or xlsx file of tasks.")],
    retry: Annotated[
        bool, typer.Option("--retry", help="Go after the shortfalls of known tasks too.")
    ] = False,
    as_json: Json = False,
    state: State = None,
) -> None:
    """Give a running seeker more tasks, and wait for the outcome."""
    import asyncio

    from sutler.agents.launcher import orders
    from sutler.agents.launcher.results import Results
    from sutler.agents.processes.logs import log_to_terminal
    from sutler.agents.runtime.status import version
    from sutler.agents.seeker.config import load_plan, load_seeker
    from sutler.cli.outcomes import show
    from sutler.cli.terminal import progress

    coalition, state = locate(folder, state)
    seeker = coalition.find(seeker, "seeker")
    config = load_seeker(coalition, seeker)
    tasks = load_plan(plan, coalition, config)
    log_to_terminal(logging.INFO)
    try:
        with progress("Resourcing", len(tasks)) as done:
            outcomes = asyncio.run(orders.request(coalition, state, seeker, tasks, retry, done))
    except BadInput as error:
        raise BadInput(*(f"{plan}: {problem}" for problem in error.problems)) from None
    show(Results(version(), coalition.seed, {seeker: config.strategy}, outcomes), as_json)


def release(folder: Folder, seeker: Seeker, task: TaskId, as_json: Json = False, state: State = None) -> None:
    """Return what a task holds."""
    import asyncio

    from sutler.agents.launcher import orders
    from sutler.cli.terminal import print_json, say

    coalition, state = locate(folder, state)
    result = asyncio.run(orders.release(coalition, state, coalition.find(seeker, "seeker"), task))
    if as_json:
        print_json(result)
    else:
        say(f"{result.id} is released" + (f", but {result.why}." if result.why else "."))


class Change(StrEnum):
    ADD = "add"
    COUNT = "count"
    ISSUE = "issue"
    CANCEL = "cancel"


def stock(
    folder: Folder,
    provider: Provider,
    change: Annotated[
        Change | None, typer.Argument(metavar="[add|count|issue|cancel]", case_sensitive=False)
    ] = None,
    subject: Annotated[str | None, typer.Argument(metavar="[RESOURCE|BOOKING]")] = None,
    quantity: Annotated[int | None, typer.Argument(metavar="[QUANTITY]", min=0, max=10**12)] = None,
    as_json: Json = False,
    state: State = None,
) -> None:
    """Show stock and bookings, or record a change.

    \b
    add RESOURCE QUANTITY      a delivery
    count RESOURCE QUANTITY    a recount of all that is on hand
    issue BOOKING [QUANTITY]   a hand-over, by default of all that the booking has left
    cancel BOOKING             frees the booking of a seeker that has left the coalition
    """
    from sutler.agents.provider.queries import read_inventory
    from sutler.cli.inventory import show_inventory
    from sutler.cli.terminal import print_json

    coalition, state = locate(folder, state)
    provider = coalition.find(provider, "provider")
    if change:
        import asyncio

        from sutler.agents.launcher import orders

        asyncio.run(
            orders.change_stock(coalition, state, provider, orders.stock_change(change, subject, quantity))
        )
    inventory = read_inventory(coalition, state, provider)
    if as_json:
        print_json(inventory)
    else:
        show_inventory(inventory)


def results(
    folder: Folder,
    as_json: Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the tasks as CSV.")] = False,
    state: State = None,
) -> None:
    """Show the outcomes so far, from the journals."""
    from sutler.agents.launcher.results import read_results
    from sutler.cli.outcomes import show, write_csv

    if as_json and as_csv:
        raise BadInput("choose one of --json and --csv")
    found = read_results(*locate(folder, state))
    if as_csv:
        write_csv(found.tasks)
    else:
        show(found, as_json)
