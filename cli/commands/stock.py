"""`sutler stock`."""

from enum import StrEnum
from typing import Annotated

import typer

from sutler.agents.launcher import calls
from sutler.agents.provider.queries import read_inventory
from sutler.cli.inventory import show_inventory
from sutler.cli.options import Folder, Json, Provider, State, locate
from sutler.cli.terminal import print_json
from sutler.protocols.control import Cancel, Issue, Restock
from sutler.protocols.errors import BadInput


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
    """\b
    add RESOURCE QUANTITY      a delivery
    count RESOURCE QUANTITY    a recount of all that is on hand
    issue BOOKING [QUANTITY]   a hand-over, by default of all that the booking has left
    cancel BOOKING             frees the booking of a seeker that has left the coalition
    """

    coalition, state = locate(folder, state)
    provider = coalition.find(provider, "provider")
    if change:
        from sutler.agents.launcher.control_client import call_running  # slow, and only a change needs it

        command = _command(change, subject, quantity)
        call_running(coalition, state, provider, lambda client: calls.send(client, command))
    inventory = read_inventory(coalition, state, provider)
    if as_json:
        print_json(inventory)
    else:
        show_inventory(inventory)


def _command(change: str, subject: str | None, quantity: int | None) -> Restock | Issue | Cancel:
    """The command that the words after `sutler stock DIR PROVIDER` mean."""
    if change in ("add", "count"):
        if subject is None or quantity is None:
            raise BadInput(f"{change} takes a resource and a quantity, such as: {change} blankets 200")
        return Restock("add" if change == "add" else "count", calls.name(subject), quantity)
    number = (subject or "").removeprefix("#")
    if not number.isdecimal() or len(number) > 15:
        raise BadInput(f"{change} takes a booking's number, as `sutler stock` lists it")
    if quantity == 0 or (quantity and change == "cancel"):
        raise BadInput("issue takes a quantity of 1 or more, and cancel takes none")
    return Issue(int(number), quantity) if change == "issue" else Cancel(int(number))
