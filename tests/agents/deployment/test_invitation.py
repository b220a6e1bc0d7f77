import shutil
import stat

import openpyxl
import pytest

from sutler.agents.coalition.public import load_coalition
from sutler.agents.deployment.invitation import invite
from sutler.agents.processes.hosting import Host, change_password
from sutler.agents.processes.running import members_here
from sutler.agents.runtime.journal import Journal, journal_path
from sutler.agents.runtime.status import STATUS, Status
from sutler.agents.xmpp.login import find_credentials
from sutler.protocols.errors import BadInput, Failure
from sutler.server.access import Access
from sutler.server.certificates import ensure_certificates
from tests.coalitions import load, write
from tests.network import sutler


@pytest.fixture
def base(tmp_path):
    """A coalition whose server last listened on every address."""
    (tmp_path / "all.csv").write_text("owner,step,value\npiet,2,12\nolga,1,777\npiet,1,11\n")
    sensor = "sensors.communication = { replay = '../all.csv', owner = 'piet' }"
    coalition = load_coalition(write(tmp_path / "base", {"members/piet.toml": sensor}))
    access = Access(coalition.folder / "state")
    ensure_certificates(access, "localhost")
    access.record_address("0.0.0.0", 5333)
    access.ensure_password("olga")
    return coalition, access.state


def unpacked(base, name, archive):
    invite(*base, name, archive, "base.test")
    assert stat.S_IMODE(archive.stat().st_mode) == 0o600
    shutil.unpack_archive(archive, archive.parent)
    folder = archive.parent / name
    return folder, {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_a_member_gets_its_own_files_rows_and_password_and_nothing_else(base, tmp_path):
    folder, files = unpacked(base, "piet", tmp_path / "piet.tgz")
    login = {"state/guest", "state/public/ca.pem", "state/public/address.json", "state/secrets/piet/password"}
    own = {"coalition.toml", "members/piet.toml", "members/file-1.csv"}
    assert files == {"README.txt", "state/.gitignore", *login, *own}
    assert "777" not in (folder / "members/file-1.csv").read_text()
    coalition, private = load(folder, "piet")
    assert private["piet"].sensors["communication"].values == [11, 12]
    ours, theirs = find_credentials(*base, "piet"), find_credentials(coalition, folder / "state", "piet")
    assert (ours.host, theirs.host, theirs.port, theirs.password) == (
        "127.0.0.1",
        "base.test",
        5333,
        ours.password,
    )
    assert members_here(coalition, folder / "state", []) == ["piet"]
    with pytest.raises(BadInput, match="came in an invitation"):
        Host(coalition, folder / "state")
    with pytest.raises(BadInput, match="came in an invitation"):
        change_password(coalition, folder / "state", "piet")


def test_a_person_gets_a_login_and_the_authority(base, tmp_path):
    folder, files = unpacked(base, "olga-phone", tmp_path / "olga.zip")
    assert files == {"README.txt", "ca.crt"}
    assert find_credentials(*base, "olga-phone").password in (folder / "README.txt").read_text()


def test_a_journal_moves_with_its_member_once_that_has_stopped(base, tmp_path):
    with Journal.open(journal_path(base[1], "yard")) as journal:
        journal.table(STATUS).put("", Status("yard", "provider", created=7))
        journal.commit()
        with pytest.raises(Failure, match="Stop it first"):
            invite(*base, "yard", tmp_path / "yard.tgz", "base.test")
    folder, _ = unpacked(base, "yard", tmp_path / "yard.tgz")
    with Journal.read(journal_path(folder / "state", "yard")) as journal:
        assert journal.find(STATUS, "").created == 7


@pytest.mark.parametrize(
    ("listen", "host", "cause"),
    [("0.0.0.0", None, "--host"), ("127.0.0.1", None, "--listen"), ("0.0.0.0", "base:5222", "no port")],
)
def test_an_address_that_the_guest_could_not_use_is_refused(base, tmp_path, listen, host, cause):
    Access(base[1]).record_address(listen, 5333)
    with pytest.raises(BadInput, match=cause):
        invite(*base, "crew", tmp_path / "crew.tgz", host)
    assert not (tmp_path / "crew.tgz").exists()


def test_a_strategy_travels_with_only_what_it_imports_or_is_refused(base, tmp_path):
    folder = base[0].folder
    needed = {
        "ours/__init__.py": "",
        "ours/mine.py": "from . import near\nBandit = near.Bandit",
        "ours/near.py": "from helping.inner import Bandit",
        "helping/inner.py": "from sutler.agents.seeker.strategies import LookupTable as Bandit",
    }
    others = dict.fromkeys(["ours/rival.py", "helping/rival.py", "unrelated.py"], "")
    write(folder, {"members/crew.toml": 'strategy = "ours.mine:Bandit"', **needed, **others})
    sutler("invite", folder, "crew", "--host", "base.test", cwd=tmp_path)
    shutil.unpack_archive(tmp_path / "crew.tgz", tmp_path)
    guest = tmp_path / "crew"
    assert {str(path.relative_to(guest)) for path in guest.rglob("*.py")} == set(needed)
    sutler("check", guest, cwd=tmp_path)
    (folder / "helping/inner.py").unlink()
    write(folder, {"members/crew.toml": 'strategy = "helping.inner:Bandit"'})
    assert "move helping/inner.py into" in sutler("compose", folder, cwd=guest, status=2).stderr


def test_a_workbook_travels_only_if_it_holds_nothing_but_the_table(base, tmp_path):
    folder, book = base[0].folder, openpyxl.Workbook()
    book.active.append(["resource", "quantity"])
    book.active.append(["pump", 3])
    spare = book.create_sheet("Rival")
    book.save(folder / "stock.xlsx")
    (folder / "members/yard.toml").write_text('stock = "stock.xlsx"')
    assert "stock.xlsx" in unpacked(base, "yard", tmp_path / "yard.tgz")[1]
    spare.append(["notes"])
    for spare.sheet_state in ("visible", "hidden"):
        book.save(folder / "stock.xlsx")
        with pytest.raises(BadInput, match="'Rival', and yard would get them all"):
            invite(*base, "yard", tmp_path / "again.tgz", "base.test")
