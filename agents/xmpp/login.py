"""Where an account logs in, and with what: from the environment, or else from the state folder."""

import os
from pathlib import Path
from typing import Literal

from sutler.agents.coalition.public import Coalition
from sutler.protocols.errors import BadInput, Failure
from sutler.server.access import Access, Credentials

STANDARD_PORT = 5222


class NoServerYet(Failure):
    """No server has run on this state folder, and the environment names none."""


def whose_server(state: Path) -> Literal["inviter", "named", "ours"]:
    """Whose server members use: an inviter's, the one that SUTLER_HOST names, or the state folder's own."""
    if Access(state).guest_mark.exists():
        return "inviter"
    return "named" if os.environ.get("SUTLER_HOST") else "ours"


def find_server(state: Path) -> tuple[str, int, str | None]:
    """The host (empty if nothing names one), the port, and the CA to trust in place of the system's."""
    access = Access(state.absolute())
    host, port = access.local_address() or ("", STANDARD_PORT)
    return (
        os.environ.get("SUTLER_HOST") or host,
        _read_port(os.environ.get("SUTLER_PORT") or str(port)),
        os.environ.get("SUTLER_CA") or (str(access.ca) if access.ca.exists() else None),
    )


def find_credentials(coalition: Coalition, state: Path, account: str) -> Credentials:
    access, jid = Access(state.absolute()), coalition.address(account)
    host, port, ca = find_server(state)
    password = os.environ.get("SUTLER_PASSWORD")
    password_file = os.environ.get("SUTLER_PASSWORD_FILE")
    if not password and not password_file and not host:
        raise NoServerYet(
            f"no server has been started for {coalition.folder}: run `sutler server {coalition.folder}`, "
            "or name another with SUTLER_HOST and SUTLER_PASSWORD"
        )
    return Credentials(
        jid=jid,
        password=password or _read_password(Path(password_file or access.password_file(account))),
        host=host or jid.partition("@")[2],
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
