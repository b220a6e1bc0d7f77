"""`sutler credentials`."""

from typing import Annotated

import typer

from sutler.agents.processes.hosting import change_password
from sutler.agents.xmpp.login import find_credentials
from sutler.cli.options import Folder, Json, State, locate
from sutler.cli.terminal import print_json, say


def credentials(
    folder: Folder,
    account: Annotated[str, typer.Argument(metavar="ACCOUNT", help="A member, or a name in `accounts`.")],
    change: Annotated[bool, typer.Option("--change", help="Make a new password first.")] = False,
    as_json: Json = False,
    state: State = None,
) -> None:
    coalition, state = locate(folder, state)
    account = coalition.find_account(account)
    if change:
        change_password(coalition, state, account)
    found = find_credentials(coalition, state, account)
    if as_json:
        print_json(found)
    else:
        for field in found.__struct_fields__:
            value = (found.ca or "(those that the system trusts)") if field == "ca" else getattr(found, field)
            say(f"{field:9}{value}")
