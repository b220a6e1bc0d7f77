"""`sutler check`."""

from sutler.agents.launcher.check import check as check_coalition
from sutler.cli.options import Folder, locate
from sutler.cli.terminal import say
from sutler.protocols.errors import Failure


def check(folder: Folder) -> None:
    coalition, _ = locate(folder)
    findings = check_coalition(coalition)
    for warning in findings.warnings:
        say(f"warning: {warning}", "yellow")
    if findings.absent:
        absent = ", ".join(f"{name}.toml" for name in findings.absent)
        say(f"Not checked, since {folder / 'members'} lacks them: {absent}", "yellow")
    if findings.failures:
        raise Failure("\n".join(findings.failures))
    tasks = sum(map(len, findings.files.plans.values()))
    members = len(findings.files.members)
    counts = f"Members: {members}. Tasks: {tasks}. Policy tests passed: {findings.cases}."
    say(f"{coalition.name} is valid. {counts}", "green")
