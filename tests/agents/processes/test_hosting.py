"""Changing accounts while the coalition runs."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from urllib.request import urlopen

import pytest

from sutler.agents.coalition.public import load_coalition
from sutler.agents.processes.hosting import Host
from sutler.agents.xmpp.login import find_credentials
from sutler.agents.xmpp.stream import Stream
from sutler.protocols.errors import BadInput, Failure
from sutler.server import prosody
from sutler.server.embedded import Embedded
from tests.coalitions import write
from tests.network import background, eventually, sutler


async def log_in(credentials):
    stream = Stream(f"{credentials.jid}/test", lambda *_: True, lambda: None)
    try:
        await stream.log_in(credentials)
    finally:
        await stream.hang_up()


async def test_a_password_is_changed_and_a_member_removed_while_all_runs(tmp_path):
    folder, log = write(tmp_path / "flood"), tmp_path / "up.log"
    coalition = load_coalition(folder)

    def provider_for(task):
        (folder / "plan.csv").write_text(f"id,resource,purpose,place\n{task},pump,repair,dike\n")
        done = sutler("request", folder, "crew", folder / "plan.csv", "--json")
        return [grant["provider"] for grant in json.loads(done.stdout)["tasks"][0]["grants"]]

    with background("up", folder, "--only", "crew,yard,store", log=log) as up:
        await eventually(lambda: "members ready" in log.read_text())
        with urlopen(re.search(r"dashboard: (\S+)", log.read_text())[1]) as page:
            assert b"flood" in page.read()

        old = find_credentials(coalition, folder / "state", "yard")
        await log_in(old)
        new = json.loads(sutler("credentials", folder, "yard", "--change", "--json").stdout)["password"]
        await eventually(lambda: "yard: connected again" in log.read_text())
        with pytest.raises(Failure, match="refused the password"):
            await log_in(old)
        assert provider_for("t1") == ["yard"]

        leaver = find_credentials(coalition, folder / "state", "store")
        await log_in(leaver)
        write(folder, {"coalition.toml": ('store = { role = "provider", organisation = "blue" }', "")})
        await eventually(lambda: not (folder / "state" / "secrets" / "store").exists())
        with pytest.raises(Failure, match="refused the password"):
            await log_in(leaver)
        await eventually(lambda: "store left the coalition" in log.read_text())
        assert provider_for("t2") == ["yard"]
        assert up.poll() is None
    assert not {old.password, new, leaver.password} & set(re.findall(r"\w+", log.read_text()))


@pytest.mark.parametrize(
    ("sites", "cause"),
    [
        ('a = { host = "a.test", organisations = ["red"] }', "yard@localhost is at none of the"),
        ('localhost = { host = "a.test:5269" }', "with no port"),
        ('localhost = { host = "a.test", organisations = ["gren"] }', "green"),
        ('localhost = { host = "a", organisations = ["red", "Red"] }', "at two sites"),
    ],
)
def test_sites_that_cannot_work_are_refused(tmp_path, sites, cause):
    write(tmp_path, {"coalition.toml": ("[members]", f"[sites]\n{sites}\n[members]")})
    with pytest.raises(BadInput, match=cause):
        load_coalition(tmp_path)


def test_a_prosody_that_is_too_old_is_named_and_the_fallback_stands_in(tmp_path, monkeypatch, caplog):
    """The installed Prosody is made to give an older version."""
    write(tmp_path)
    plugins = tmp_path / "plugins"
    shutil.copytree(prosody.PLUGINS, plugins)
    module = plugins / "mod_auth_sutler.lua"
    module.write_text(f'prosody.version = "0.11.9";\n{module.read_text()}')
    monkeypatch.setattr(prosody, "PLUGINS", plugins)
    coalition = load_coalition(tmp_path)
    with pytest.raises(Failure, match=r"Prosody 0\.11\.9 is too old"), Host(coalition, tmp_path / "state"):
        pass
    with Host(coalition, tmp_path / "state", fallback=True) as host:
        assert isinstance(host.server, Embedded)
    assert "Prosody 0.11.9 is too old, so the embedded" in caplog.text


def test_a_run_leaves_nothing_in_the_temporary_folder(tmp_path):
    folder = write(tmp_path, {"members/crew.toml": ""})
    with tempfile.TemporaryDirectory() as scratch:  # its path must be short enough for a socket
        sutler("up", folder, "--once", "--only", "crew", env={"PATH": os.devnull, "TMPDIR": scratch})
        assert not list(Path(scratch).glob("pyjabber*"))
