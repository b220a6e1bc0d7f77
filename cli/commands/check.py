"""`sutler check`."""

from sutler.agents.launcher.check import check as check_coalition
from sutler.agents.launcher.check import check_stock_tables, pending_changes
from sutler.agents.launcher.memory import doubts, edit_problems
from sutler.cli.options import Folder, State, locate
from sutler.cli.outcomes import show_changes
from sutler.cli.terminal import heading, say
from sutler.protocols.errors import BadInput, Failure


def check(folder: Folder, state: State = None) -> None:
    coalition, state = locate(folder, state)
    findings = check_coalition(coalition)
    if problems := edit_problems(coalition, state):
        raise BadInput(*problems)
    check_stock_tables(coalition, findings.files, state)
    plans = findings.files.plans.values()
    for warning in (*findings.warnings, *doubts(coalition, state)):
        say(f"warning: {warning}", "yellow")
    if findings.absent:
        absent = ", ".join(f"{name}.toml" for name in findings.absent)
        say(f"Not checked, since {folder / 'members'} lacks them: {absent}", "yellow")
    for seeker, changes in pending_changes(coalition, findings.files, state).items():
        if changes:
            heading(f"Where the plan of {seeker} differs from its journal")
            show_changes(changes)
    if problems := [problem for plan in plans for problem in plan.problems]:
        raise BadInput(*problems)
    if findings.failures:
        raise Failure("\n".join(findings.failures))
    tasks, members = sum(len(plan.tasks) for plan in plans), len(findings.files.members)
    counts = f"Members: {members}. Tasks: {tasks}. Policy tests passed: {findings.cases}."
    say(f"{coalition.name} is valid. {counts}", "green")
