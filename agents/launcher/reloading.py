"""Has a running member take up edits. A broken one is reported, and the old files stay in force."""

import asyncio
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from sutler.agents.coalition.public import load_coalition
from sutler.agents.files.toml import Document
from sutler.agents.files.watching import POLL_SECONDS, Watcher
from sutler.agents.launcher.memory import take_up_names
from sutler.agents.launcher.roles import load_config
from sutler.agents.provider.config import ProviderConfig
from sutler.agents.provider.queries import refuse_if_cut_short
from sutler.agents.runtime.core import Core
from sutler.agents.seeker.config import load_own_plan
from sutler.agents.seeker.core import Seeker
from sutler.agents.xmpp.shell import Shell
from sutler.protocols.errors import BadInput, Failure

PLAN_POLLS = 4


class Reloader:
    """Reads the coalition, and notices every edit from before that reading on."""

    def __init__(self, folder: Path, name: str) -> None:
        self._public = Watcher(folder / "coalition.toml")
        self.coalition = load_coalition(folder)
        self.name = self.coalition.find(name)
        self._private = Watcher(self.coalition.member_path(self.name))
        self._table = self._watch_table()
        self._plan: Watcher | None = None

    def follow(self, core: Core[Any]) -> None:
        """Have a seeker take up its plan, and watch that."""
        if isinstance(core, Seeker):
            self._plan = Watcher(core.config.plan) if core.config.plan else None
            self._read_plan(core)

    async def watch(self, core: Core[Any], shell: Shell) -> None:
        """A plan is looked at more often than the rest, since catching one half written loses nothing."""
        for tick in count(1):
            await asyncio.sleep(POLL_SECONDS / PLAN_POLLS if self._plan else POLL_SECONDS)
            if self._plan and isinstance(core, Seeker) and self._plan.edited():
                shell.commit_and_send(partial(self._read_plan, core))
            if not self._plan or tick % PLAN_POLLS == 0:
                watchers = filter(None, (self._public, self._private, self._table))
                if [watcher for watcher in watchers if watcher.edited()]:
                    shell.commit_and_send(partial(self._reload, core))

    def _watch_table(self) -> Watcher | None:
        """The stock or travel table that the private file names, even if it is missing or broken."""
        with suppress(BadInput):
            data = Document(self.coalition.member_path(self.name)).data
            if isinstance(written := data.get("stock") or data.get("travel"), str):
                return Watcher(self.coalition.folder / written)
        return None

    def _read_plan(self, seeker: Seeker) -> None:
        seeker.follow_plan(load_own_plan(seeker.context.coalition, seeker.config))

    def _reload(self, core: Core[Any]) -> None:
        was, self._table = self.coalition.members[self.name], self._watch_table()
        try:
            coalition = load_coalition(self.coalition.folder)
            if self.name not in coalition.members:
                raise Failure(f"{self.name} is no longer in {coalition.path}")
            core.drop_former_members(coalition)  # even if our own file still names someone who has left
            member = coalition.members[self.name]
            if (member.role, member.jid) != (was.role, was.jid):
                raise BadInput(f"{coalition.path}: a running member's role and address can't change")
            config = load_config(coalition, self.name)
            if isinstance(config, ProviderConfig):
                refuse_if_cut_short(config, core.context.journal)
            take_up_names(coalition, self.name, core.context.journal)
        except BadInput as error:
            core.context.log.error("an edit was not taken up, and the old files stay in force:\n%s", error)
            core.report_problem(str(error))
        else:
            core.configure(coalition, config)
            self.follow(core)
            core.context.log.info("took up the edited files")
