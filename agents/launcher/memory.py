"""A member's journal on this machine: finds it under any earlier name, and tells whether it is current."""

import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sutler.agents.coalition.public import ACCOUNT, Coalition, Role
from sutler.agents.coalition.renamed import successors
from sutler.agents.files.spelling import fold
from sutler.agents.launcher.edits import HAS_BOOKED, VOCABULARY, Edit, merging
from sutler.agents.provider.records import BOOKINGS, STOCK_LEVELS
from sutler.agents.runtime.journal import Journal, in_use, journal_names, journal_path
from sutler.agents.runtime.notices import PEER_LEVELS, peer_levels
from sutler.agents.runtime.recovery import read_recovery, record_doubt
from sutler.agents.runtime.status import STATUS
from sutler.agents.runtime.watermark import Watermark, find_loss, mark_invited, watermark_path
from sutler.agents.seeker.records import TASKS
from sutler.agents.xmpp.login import Displaced
from sutler.protocols.errors import BadInput, Failure
from sutler.server.access import Access
from sutler.server.files import explained

_PEER_ROLE: dict[Role, Role] = {"seeker": "provider", "provider": "seeker"}
"""The roles that have bookings, and with whom."""


class RestartNeeded(Failure):
    """A running agent must start again to take up new names."""


@contextmanager
def open_journal(coalition: Coalition, state: Path, name: str) -> Iterator[tuple[Journal, Watermark]]:
    path, role = journal_path(state, name), coalition.members[name].role
    for problems in (_unclaimed, _merged, _refused_renaming):
        if found := problems(coalition, state, name):
            raise BadInput(*found)
    if not path.exists():
        _inherit(coalition, state, name)
    with Journal.open(path) as journal:
        Edit(coalition, name, journal).apply()
        watermark = Watermark(watermark_path(state, name), journal)
        if role in _PEER_ROLE:
            _check_memory(coalition, state, name, journal, watermark)
        try:
            yield journal, watermark
        except Displaced:
            journal.discard()
            if role in _PEER_ROLE:
                record_doubt(journal, "another copy of it has been running", recount=role == "provider")
            raise
        finally:
            with suppress(Failure):
                journal.discard()
                watermark.update()


@contextmanager
def read_with_new_names(coalition: Coalition, state: Path, name: str) -> Iterator[Journal]:
    """A member's journal as its agent will have it when it next starts. It is empty if it has never run."""
    path = _find(coalition, state, name)
    with Journal.read(path) if path else Journal.in_memory() as journal:
        if not Edit(coalition, name, journal).renaming:
            yield journal
            return
        with Journal.in_memory() as copy:
            journal.connection.backup(copy.connection)
            with suppress(BadInput):  # the agent refuses such an edit too, and keeps the old names
                Edit(coalition, name, copy).apply()
            yield copy


def take_up_names(coalition: Coalition, name: str, journal: Journal) -> None:
    """For a running agent. Raises `BadInput` if the edit is refused."""
    edit = Edit(coalition, name, journal)
    if edit.renaming and not edit.problems():
        if problems := _mergers(coalition, Path(journal.name).parents[2]):
            raise BadInput(*problems)
        raise RestartNeeded(f"{coalition.path} has new names, which {name} takes up when it starts again")
    edit.apply()


def edit_problems(coalition: Coalition, state: Path) -> list[str]:
    """What the journals on this machine have against the coalition as it now reads."""
    problems = []
    for name in coalition.members:
        problems += _merged(coalition, state, name)
        if path := _find(coalition, state, name):
            with Journal.read(path) as journal:
                problems += Edit(coalition, name, journal).problems(removals=True)
        else:
            problems += _unclaimed(coalition, state, name)
    return list(dict.fromkeys(problems))


def doubts(coalition: Coalition, state: Path, names: Iterable[str] | None = None) -> list[str]:
    """What each member that has lost memory needs of a person. By default, all that would run here."""
    if names is None:
        names = (name for name in coalition.members if coalition.member_path(name).exists())
    advice = []
    for name in (name for name in names if coalition.members[name].role in _PEER_ROLE):
        path = _find(coalition, state, name)
        with Journal.read(path) if path else Journal.in_memory() as journal:
            record = read_recovery(journal)
            if not (path and in_use(path)) and (loss := _find_loss(coalition, state, name, journal)):
                record.cause, record.advice = f"{loss[0]}, so its figures here may be wrong", ""
        if record.cause:
            advice.append(record.advice or f"{name}: {record.cause}. It compares bookings when it next runs.")
    return advice


def pack_memory(coalition: Coalition, state: Path, name: str, guest: Access) -> None:
    """For an invitation. A member that moved without its journal would grant the same stock again."""
    path, copy = _find(coalition, state, name), journal_path(guest.state, name)
    if path and in_use(path):
        raise Failure(
            f"{name} is running here, and its journal must move with it. Stop it first: "
            "`sutler up --only` runs the others, and `sutler server` runs none."
        )
    with Journal.read(path) if path else Journal.in_memory() as journal:
        if path:
            guest.make_folder(*copy.parent.relative_to(guest.state).parts)
            copy.touch(mode=0o600)
            with closing(sqlite3.connect(copy)) as target:
                journal.connection.backup(target)
        if find_loss(mark := _watermark(coalition, state, name), journal):  # the guest must know that too
            shutil.copy(mark, guest.make_folder("watermarks") / f"{name}.json")


def note_invitation(coalition: Coalition, state: Path, name: str) -> None:
    """From now on a provider's stock may be promised and counted elsewhere, and what is here may be old."""
    if name in coalition.named("provider") and coalition.member_path(name).exists():
        with explained(state):
            mark_invited(_watermark(coalition, state, name))


def _check_memory(
    coalition: Coalition, state: Path, name: str, journal: Journal, watermark: Watermark
) -> None:
    has_dealings = bool(journal.last_number(BOOKINGS) or peer_levels(journal))
    if loss := _find_loss(coalition, state, name, journal):
        record_doubt(journal, *loss)
    elif watermark.is_copy(has_dealings):
        record_doubt(journal, "its journal is a copy, and may be an old one", recount=None)
    elif not (has_dealings or watermark_path(state, name).exists() or Access(state).server_folder.exists()):
        # Away from the server, a first start looks like one after a total loss, so it greets every peer.
        for peer in coalition.named(_PEER_ROLE[coalition.members[name].role]):
            journal.table(PEER_LEVELS).put(coalition.address(peer), "unknown")
        journal.commit()


def _find_loss(coalition: Coalition, state: Path, name: str, journal: Journal) -> tuple[str, bool] | None:
    """As `find_loss`. With neither journal nor watermark, a peer's journal here may still know the member."""
    mark, member = _watermark(coalition, state, name), coalition.members[name]
    if mark.exists() or journal.last_number(STATUS):
        return find_loss(mark, journal)
    for peer in coalition.named(_PEER_ROLE[member.role]):
        if path := _find(coalition, state, peer):
            with suppress(Failure), Journal.read(path) as theirs:
                if peer_levels(theirs).get(member.jid) == "full":
                    return "it has run elsewhere, or its journal was lost", member.role == "provider"
    return None


def _names(coalition: Coalition, name: str) -> list[str]:
    """The member's name, and then its earlier ones. No other text may become part of a path."""
    followed = successors(coalition.renamed.members, coalition.members)
    earlier = (old for old in followed if followed[old] == name and ACCOUNT.fullmatch(old))
    return list(dict.fromkeys((name, *earlier)))


def _journals(coalition: Coalition, state: Path, name: str) -> list[Path]:
    return [path for each in _names(coalition, name) if (path := journal_path(state, each)).exists()]


def _watermark(coalition: Coalition, state: Path, name: str) -> Path:
    paths = [watermark_path(state, each) for each in _names(coalition, name)]
    return next(filter(Path.exists, paths), paths[0])


def _find(coalition: Coalition, state: Path, name: str) -> Path | None:
    return next(iter(_journals(coalition, state, name)), None)


def _merged(coalition: Coalition, state: Path, name: str) -> list[str]:
    names = [path.parent.name for path in _journals(coalition, state, name)]
    return [merging(coalition, names, "each has a journal")] if len(names) > 1 else []


def _refused_renaming(coalition: Coalition, state: Path, name: str) -> list[str]:
    """Found before anything moves, so that undoing the edit is enough."""
    if path := _find(coalition, state, name):
        with suppress(Failure), Journal.read(path) as journal:
            if (edit := Edit(coalition, name, journal)).renaming:
                return edit.problems() or _mergers(coalition, state)
    return []


def _mergers(coalition: Coalition, state: Path) -> list[str]:
    """A new name that one journal here can't take is taken by none."""
    problems = []
    for name in coalition.members:
        if path := _find(coalition, state, name):
            with suppress(Failure, sqlite3.Error), Journal.read(path) as journal:
                problems += Edit(coalition, name, journal).mergers()
    return problems


def _inherit(coalition: Coalition, state: Path, name: str) -> None:
    """Take over what the member kept under an earlier name. Its watermark may be all that is left."""
    old, mark = _find(coalition, state, name), _watermark(coalition, state, name)
    if old and in_use(old):
        raise Failure(f"{name} is still running as {old.parent.name}; stop that first")
    with explained(state):
        if old:
            old.parent.rename(journal_path(state, name).parent)
        if mark.exists():
            mark.replace(watermark_path(state, name))


def _unclaimed(coalition: Coalition, state: Path, name: str) -> list[str]:
    """A new member may be a former one by another name, and would promise its stock or book its plan anew."""
    role = coalition.members[name].role
    if role not in _PEER_ROLE or _find(coalition, state, name):
        return []
    known = {*coalition.members, *map(fold, (*coalition.retired, *coalition.renamed.members))}
    problems = []
    for former in journal_names(state):
        if former not in known:
            with Journal.read(journal_path(state, former)) as journal:
                names = journal.find(VOCABULARY, "")  # a format 1 journal has none
                served_together = (name in names.addresses) if names else (role == "seeker")
                if not served_together and (kept := _worth_keeping(journal, role)):
                    problems.append(
                        f"{coalition.path}: {name} is new, and {former}, which has {kept}, is gone. If "
                        f'they are one, add `members = {{ "{former}" = "{name}" }}` under [renamed]; if not, '
                        f'add `retired = ["{former}"]` at the top'
                    )
    return problems


def _worth_keeping(journal: Journal, role: Role) -> str:
    """What a member of the role would get wrong if it started without this journal."""
    if role == "seeker":
        had = f"SELECT 1 FROM {TASKS.name} WHERE {HAS_BOOKED} LIMIT 1"
        return "had bookings" if journal.query(TASKS, had) else ""
    if journal.last_number(BOOKINGS):
        return "bookings"
    levels = journal.rows(STOCK_LEVELS)
    counted = [resource for _, resource, level in levels if level.on_hand not in (None, level.opening)]
    return f"a count of {', '.join(counted)}" if counted else ""
