"""Every command, in the order of `--help`. Only the one that runs is imported."""

from importlib import import_module
from inspect import getdoc
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from sutler import __version__

COMMANDS = {
    "demo": "Run the starter coalition, and show what happened.",
    "init": "Write the starter coalition, to edit.",
    "check": "Validate every file, and run the policies' own test cases.",
    "policy": "Show a policy's decision, the rules behind it, and what would still be asked.",
    "simulate": "Run the coalition in memory, from fresh state, writing nothing.",
    "up": "Run the server and all members that belong on this machine.",
    "server": "Run the server alone, with a login for each member and account.",
    "run": "Run one agent, in the foreground.",
    "credentials": "Show how a chat client or a foreign agent logs in.",
    "request": "Add or amend a running seeker's tasks, and wait.",
    "release": "Return what a task holds.",
    "firm": "Keep a task's bookings where they are.",
    "receive": "Record that a task's goods have arrived.",
    "stock": "Show stock and bookings, or record a change.",
    "resume": "Have a member whose journal was lost or old go on with it as it stands.",
    "results": "Show the outcomes so far, from the journals.",
    "beliefs": "Show what a seeker believes about each provider.",
    "why": "Show whom a seeker asked for a task, why, and what was said.",
    "dashboard": "Serve a live, read-only page from the journals on this machine.",
    "report": "Write outcomes, shortfalls and bookings as one HTML file that opens offline.",
    "invite": "Pack what one member or person needs to join from another machine.",
    "compose": "Write a Compose file: the server, a container for each agent, and the dashboard.",
    "health": "Check that the server answers, with a certificate that its members trust.",
    "conformance": "Test whatever is logged in as NAME, speaking as another member.",
    "bench": "Measure speed, beside a stock SPADE agent.",
}
STUDIES = {
    "sharing": "Rebuild the selective-sharing paper's tables and figures, beside Sutler's default estimator.",
    "resourcing": "Reproduce the resourcing paper, and compare seekers' strategies.",
    "allocation": "Compare allocation with a planner who sees every book, first come and a contract net.",
    "faults": "Kill, freeze and cut off a coalition at work, then audit its journals.",
}
_STYLE: dict[str, Any] = {
    "add_completion": False,
    "rich_markup_mode": None,
    "pretty_exceptions_enable": False,
}


class _LazyGroup(TyperGroup):
    """Lists its commands by their summaries. The command NAME is the function of that name in its module."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._summaries = STUDIES if self.name == "study" else COMMANDS
        listed = {name: TyperCommand(name, help=summary) for name, summary in self._summaries.items()}
        self.commands = {**listed, **self.commands}

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if name in self._summaries:
            module = f"study_{name}" if self.name == "study" else name
            function = getattr(import_module(f"sutler.cli.commands.{module}"), name)
            single = typer.Typer(**_STYLE)
            single.command(help=f"{self._summaries[name]}\n\n{getdoc(function) or ''}")(function)
            command = typer.main.get_command(single)
        return name, command, rest


def _group(name: str, help: str) -> typer.Typer:
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
    return typer.Typer(
        name=name, help=help, cls=_LazyGroup, no_args_is_help=True, context_settings=settings, **_STYLE
    )


app = _group("sutler", "Agents that learn whom to ask, how little to reveal, and when to interrupt a person.")
app.add_typer(_group("study", "Rebuild a paper's tables and figures, or test resilience."))


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass
