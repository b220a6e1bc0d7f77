"""Where an account logs in, and with what: from the environment, or else from the state folder."""

import os
from pathlib import Path
from typing import Literal

from sutler.agents.coalition.public import Coalition
from sutler.protocols.errors import BadInput, Failure
from sutler.server import srv
from sutler.server.access import Access, Credentials
from sutler.server.ports import is_loopback

STANDARD_PORT = 5222


class Displaced(Failure):
    """Another copy of the agent is logged in."""


class NoServerYet(Failure):
    """No server has run on this state folder, and the environment names none."""


def whose_server(state: Path) -> Literal["inviter", "named", "ours"]:
    """Whose server members use: an inviter's, the one that SUTLER_HOST names, or the state folder's own."""
    if Access(state).guest_mark.exists():
        return "inviter"
    return "named" if os.environ.get("SUTLER_HOST") else "ours"


def find_server(state: Path, domain: str = "") -> tuple[str, int, str | None]:
    """The host (empty if nothing names one), the port, and the CA to trust in place of the system's.

    Where only the `domain` is known, DNS may say where it is served.
    """
    access = Access(state.absolute())
    named, named_port = os.environ.get("SUTLER_HOST", ""), os.environ.get("SUTLER_PORT")
    if named.count(":") == 1:
        raise BadInput(f"SUTLER_HOST takes a name or an address, not {named!r}; a port goes in SUTLER_PORT")
    # What a server left here when it stopped says nothing about the one that is named now.
    stale = named and access.server_folder.exists() and not access.serving()
    recorded = None if stale else access.local_address()
    host, port = recorded or (domain, STANDARD_PORT)
    host = named or host
    if domain and host.lower() == domain and not (recorded or named_port or is_loopback(domain)):
        host, port = srv.look_up(domain) or (host, port)
    own_ca = str(access.ca) if access.ca.exists() and not stale else None
    return host, _read_port(named_port or str(port)), os.environ.get("SUTLER_CA") or own_ca


def find_credentials(coalition: Coalition, state: Path, account: str) -> Credentials:
    access, jid = Access(state.absolute()), coalition.address(account)
    password = os.environ.get("SUTLER_PASSWORD")
    password_file = os.environ.get("SUTLER_PASSWORD_FILE")
    if not password and not password_file and not find_server(state)[0]:
        raise NoServerYet(
            f"no server has been started for {coalition.folder}: run `sutler server {coalition.folder}`, "
            "or name another with SUTLER_HOST and SUTLER_PASSWORD"
        )
    host, port, ca = find_server(state, coalition.home(account))
    return Credentials(
        jid=jid,
        password=password or _read_password(Path(password_file or access.password_file(account))),
        host=host,
        port=port,
        ca=ca,
    )


def _read_password(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise NoServerYet(f"can't read the password in {path}: {error.strerror}") from None


def _read_port(text: str) -> int:
    if not (text.isdecimal() and len(text) < 6 and 0 < int(text) < 65536):
        raise BadInput(f"SUTLER_PORT must be a number from 1 to 65535, not {text!r}")
    return int(text)
