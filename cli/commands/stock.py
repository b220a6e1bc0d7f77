"""`sutler stock`."""

import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import astuple

from sutler.agents.coalition.public import Coalition
from sutler.agents.files.cells import notation
from sutler.agents.files.spelling import Names
from sutler.agents.files.text import quoted
from sutler.agents.launcher import calls
from sutler.agents.launcher.memory import doubts
from sutler.agents.provider.queries import (
    LedgerLine,
    StockLine,
    awaits_requests,
    ledger_lines,
    read_inventory,
)
from sutler.agents.runtime.journal import Journal, journal_path
from sutler.cli.inventory import show_all_stock, show_inventory, show_ledger
from sutler.cli.options import Folder, Json, State, locate
from sutler.cli.terminal import note, print_csv, print_json
from sutler.protocols.control import Cancel, Issue, Restock, Return, Undo
from sutler.protocols.errors import BadInput
from sutler.protocols.moves import Move
from sutler.protocols.tasks import MAX_QUANTITY

QUEUE_SECONDS = 1.0


class Verb(StrEnum):
    ADD = "add"
    COUNT = "count"
    ISSUE = "issue"
    RETURN = "return"
    CANCEL = "cancel"
    LEDGER = "ledger"
    UNDO = "undo"


def stock(
    folder: Folder,
    provider: Annotated[
        str | None, typer.Argument(metavar="[PROVIDER]", help="[default: all on this machine]")
    ] = None,
    verb: Annotated[Verb | None, typer.Argument(metavar="[VERB]", case_sensitive=False)] = None,
    subject: Annotated[str | None, typer.Argument(metavar="[RESOURCE|BOOKING|ENTRY]")] = None,
    amount: Annotated[str | None, typer.Argument(metavar="[N]")] = None,
    as_json: Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the stock, or the ledger, as CSV.")] = False,
    state: State = None,
) -> None:
    """\b
    add RESOURCE N      a delivery
    count RESOURCE N    a recount of all that is on hand, or out on loan
    issue BOOKING [N]   a hand-over, by default of all that the booking has left
    return BOOKING [N]  a loan's return, or goods that came back
    cancel BOOKING [N]  units that can't be supplied after all; the seeker is told
    ledger              shows every movement
    undo ENTRY          reverses an entry of the ledger
    """
    if as_json and as_csv:
        raise BadInput("choose one of --json and --csv")
    coalition, state = locate(folder, state)
    names = _providers_here(coalition, state) if provider is None else [coalition.find(provider, "provider")]
    for doubt in doubts(coalition, state, names):
        note(f"warning: {doubt}")
    if verb is Verb.LEDGER:
        if subject:
            raise BadInput("ledger takes nothing more")
        _ledger(coalition, journal_path(state, names[0]), as_json, as_csv)
        return
    if verb:
        from sutler.agents.launcher.control_client import call_running  # slow, and only a change needs it

        command = _command(verb, subject, None if amount is None else _quantity(amount))
        call_running(coalition, state, names[0], lambda client: calls.send(client, command))
        _await_queue(journal_path(state, names[0]))
        if verb is Verb.CANCEL:
            note("Cancelled units stay in the count, and may go to other tasks. If they are gone, recount.")
    found = {name: read_inventory(coalition, state, name) for name in names}
    for name, each in found.items():
        _note_unoffered(coalition, name, each.stock)
    if as_csv:
        rows = ([name, *astuple(line)] for name, each in found.items() for line in each.stock)
        print_csv(["provider", *StockLine.__struct_fields__], rows)
    elif as_json:
        print_json(found[names[0]] if provider else found)
    elif provider:
        show_inventory(found[names[0]], coalition.zone)
    else:
        show_all_stock(found)


def _providers_here(coalition: Coalition, state: Path) -> list[str]:
    providers = coalition.named("provider")
    here = [
        name
        for name in providers
        if journal_path(state, name).exists() or coalition.member_path(name).exists()
    ]
    if absent := [name for name in providers if name not in here]:
        note(f"Left out, being on other machines: {', '.join(absent)}.")
    return here


def _note_unoffered(coalition: Coalition, provider: str, lines: list[StockLine]) -> None:
    offers = coalition.members[provider].offers
    free = dict.fromkeys(line.resource for line in lines if line.free != 0)
    if offers is not None and (idle := [name for name in free if not Names(offers).find(name)]):
        note(f"No one asks {provider} for {', '.join(idle)}: its `offers` in {coalition.path} lacks that.")


def _ledger(coalition: Coalition, path: Path, as_json: bool, as_csv: bool) -> None:
    with Journal.read(path) if path.exists() else Journal.in_memory() as journal:
        lines = ledger_lines(coalition, journal)
    if as_csv:
        print_csv(LedgerLine.__struct_fields__, map(astuple, lines))
    elif as_json:
        print_json(lines)
    else:
        show_ledger(lines, coalition.zone)


def _await_queue(path: Path) -> None:
    """What a change has freed would be shown as free, in the moment before those waiting book it."""
    end = time.monotonic() + QUEUE_SECONDS
    while path.exists() and time.monotonic() < end:
        with Journal.read(path) as journal:
            if not awaits_requests(journal):
                return
        time.sleep(0.05)


def _quantity(text: str) -> int:
    try:
        number = notation([text], ".", whole=True)(text)
    except ValueError as error:
        raise BadInput(f"the quantity {error}") from None
    if not (number.is_integer() and 0 <= number <= MAX_QUANTITY):
        raise BadInput(f"the quantity {quoted(text)} must be a whole number from 0 to {MAX_QUANTITY:,}")
    return int(number)


def _command(verb: Verb, subject: str | None, quantity: int | None) -> Move:
    """The command that the words after `sutler stock DIR PROVIDER` mean."""
    if verb in (Verb.ADD, Verb.COUNT):
        if subject is None or quantity is None:
            raise BadInput(f"{verb} takes a resource and a quantity, such as: {verb} blankets 200")
        return Restock("add" if verb is Verb.ADD else "count", calls.name(subject), quantity)
    number = (subject or "").removeprefix("#")
    valid = number.isdecimal() and len(number) <= 15
    if verb is Verb.UNDO:
        if not valid or quantity is not None:
            raise BadInput("undo takes just an entry's number, as the ledger lists it")
        return Undo(int(number))
    if not valid or quantity == 0:
        raise BadInput(f"{verb} takes a booking's number from `sutler stock`, and perhaps a quantity above 0")
    move = Issue if verb is Verb.ISSUE else Return if verb is Verb.RETURN else Cancel
    return move(int(number), quantity)
