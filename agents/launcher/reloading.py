"""Has a running member take up edits. A broken one is reported, and the old files stay in force."""

import asyncio
from functools import partial
from pathlib import Path
from typing import Any

from sutler.agents.coalition.public import load_coalition
from sutler.agents.files.watching import POLL_SECONDS, Watcher
from sutler.agents.launcher.roles import load_config
from sutler.agents.runtime.core import Core
from sutler.agents.xmpp.shell import Shell
from sutler.protocols.errors import BadInput, Failure


class Reloader:
    """Reads the coalition, and notices every edit from before that reading on."""

    def __init__(self, folder: Path, name: str) -> None:
        self._public = Watcher(folder / "coalition.toml")
        self.coalition = load_coalition(folder)
        self.name = self.coalition.find(name)
        self._private = Watcher(self.coalition.member_path(self.name))

    async def watch(self, core: Core[Any], shell: Shell) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            edited = self._public.edited() | self._private.edited()
            if edited:
                shell.commit_and_send(partial(self._reload, core))

    def _reload(self, core: Core[Any]) -> None:
        was = self.coalition.members[self.name]
        try:
            coalition = load_coalition(self.coalition.folder)
            if self.name not in coalition.members:
                raise Failure(f"{self.name} is no longer in {coalition.path}")
            core.drop_former_members(coalition)  # even if our own file still names someone who has left
            member = coalition.members[self.name]
            if (member.role, member.jid) != (was.role, was.jid):
                raise BadInput(f"{coalition.path}: a running member's role and address can't change")
            config = load_config(coalition, self.name)
        except BadInput as error:
            core.context.log.error("an edit was not taken up, and the old files stay in force:\n%s", error)
            core.report_problem(str(error))
        else:
            core.configure(coalition, config)
            core.context.log.info("took up the edited files")
