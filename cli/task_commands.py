"""What `release`, `firm` and `receive` have in common."""

from pathlib import Path

from sutler.agents.launcher import calls
from sutler.agents.launcher.control_client import call_running
from sutler.cli.options import locate
from sutler.cli.outcomes import show_bookings
from sutler.cli.terminal import print_json, say
from sutler.protocols.control import Firm, GiveBack, Receive


def run_task_command(
    folder: Path, state: Path | None, seeker: str, command: GiveBack | Firm | Receive, as_json: bool
) -> None:
    coalition, state = locate(folder, state)
    name = coalition.find(seeker, "seeker")
    result = call_running(coalition, state, name, lambda client: calls.about_task(client, command))
    if as_json:
        print_json(result)
    elif isinstance(command, GiveBack):
        say(f"{result.id} is released" + (f", but {result.why}." if result.why else "."))
    else:
        show_bookings(result)
