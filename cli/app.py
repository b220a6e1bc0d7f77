"""Every command, in the order of `--help`. Each imports what it needs only when it runs."""

from typing import Annotated

import typer

from sutler.cli import (
    bench,
    conformance,
    demo,
    deploying,
    files,
    learned,
    running,
    study_faults,
    study_resourcing,
    study_sharing,
    viewing,
    work,
)


def _group(help: str) -> typer.Typer:
    return typer.Typer(
        help=help,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )


app = _group("Agents that learn whom to ask, how little to reveal, and when to interrupt a person.")
study = _group("Rebuild a paper's tables and figures, or test resilience.")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        print(metadata.version("sutler"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


app.command()(demo.demo)
app.command()(files.init)
app.command()(files.check)
app.command()(files.policy)
app.command()(files.simulate)
app.command()(running.up)
app.command()(running.server)
app.command()(running.run)
app.command()(running.credentials)
app.command()(work.request)
app.command()(work.release)
app.command()(work.stock)
app.command()(work.results)
app.command()(learned.beliefs)
app.command()(learned.why)
app.command()(viewing.dashboard)
app.command()(viewing.report)
app.command()(deploying.invite)
app.command()(deploying.compose)
app.command()(deploying.health)
app.command()(conformance.conformance)
app.command()(bench.bench)
study.command()(study_sharing.sharing)
study.command()(study_resourcing.resourcing)
study.command()(study_faults.faults)
app.add_typer(study, name="study")
