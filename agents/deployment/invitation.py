"""An archive with all that one account needs to join from another machine, and nothing else.

It unpacks to a coalition's folder, named after the account, whose state folder is marked as a guest's.
"""

import io
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from sutler.agents.coalition.public import Coalition, is_host
from sutler.agents.deployment.packing import pack
from sutler.agents.files.sheets import WORKBOOK_STARTS
from sutler.agents.files.text import quoted
from sutler.agents.files.workbooks import read_workbook
from sutler.agents.launcher.memory import note_invitation, pack_memory
from sutler.agents.processes.hosting import require_local
from sutler.agents.xmpp.login import STANDARD_PORT
from sutler.protocols.errors import BadInput, Failure
from sutler.server.access import EVERY_ADDRESS, Access
from sutler.server.files import explained, write_private
from sutler.server.ports import is_loopback

FORMATS = {".zip": "zip", ".tar": "tar"}
"""By suffix. Any other makes a gzipped tar."""

_FOR_A_MEMBER = """\
This folder runs {name}, a {role} of {coalition}. It holds a password: keep it to yourself.

{before}With Sutler installed, run this here:

    sutler up .

The agent logs in as {jid} at {host}, port {port}.
From then on state/journals is its memory: never unpack an invitation over it.
"""
_FOR_A_PERSON = """\
This is your login to {coalition}. Keep it to yourself.

Add an account to an XMPP chat client that lets you set a host and a port:

    address   {jid}
    password  {password}
    host      {host}
    port      {port}

The server's certificate is signed by ca.crt, in this folder. Have the client trust that file.
It is limited to vouching for {domain}.
Turn end-to-end encryption (OMEMO) off in the chat with an agent, which can't read it.

Monal (iPhone, Mac): install ca.crt on the device and give it full trust in Settings. Add the account with
the advanced form, and turn on "Allow MITM-prone PLAIN authentication". The password still travels encrypted.
The server sends no push notifications, so an iPhone gets messages only while Monal is open.

Dino (Linux): add ca.crt to the system's authorities. Dino has no setting for a host or a port, so it needs
{dino}.
"""


class Invitation(Struct, frozen=True):
    host: str
    port: int
    files: list[str]


def invite(coalition: Coalition, state: Path, name: str, output: Path, host: str | None) -> Invitation:
    """Write the archive, readable by its owner alone. `host` is how the other machine reaches the server."""
    access = Access(state)
    require_local(coalition, state, name)
    host, port = _address(coalition, access, name, host)
    if output.exists():
        raise BadInput(f"{output} exists already, so nothing was written; name another file")
    with explained(output), TemporaryDirectory() as scratch:
        folder = Path(scratch, "staged", name)
        folder.mkdir(mode=0o700, parents=True)
        facts = {"coalition": coalition.name, "jid": coalition.address(name), "host": host, "port": port}
        if name in coalition.members:
            _pack_login(access, name, Access(folder / "state"), host, port)
            before = _pack_member(coalition, state, name, folder)
            text = _FOR_A_MEMBER.format(name=name, role=coalition.members[name].role, before=before, **facts)
        else:
            shutil.copyfile(access.ca, folder / "ca.crt")
            domain, password = coalition.home(name), access.ensure_password(name)
            text = _FOR_A_PERSON.format(
                password=password, domain=domain, dino=_route(domain, host, port), **facts
            )
        write_private(folder / "README.txt", text.encode())
        kind = FORMATS.get(output.suffix.lower(), "gztar")
        archive = shutil.make_archive(
            f"{scratch}/archive", kind, folder.parent, name, owner="root", group="root"
        )
        if not output.parent.is_dir():
            raise BadInput(f"can't write {output}: there is no folder {output.parent}")
        write_private(output, Path(archive).read_bytes())
        files = sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())
    note_invitation(coalition, state, name)
    return Invitation(host, port, files)


def _route(domain: str, host: str, port: int) -> str:
    """What a client needs that finds its server by the domain alone (RFC 6120, section 3.2)."""
    if port == STANDARD_PORT:
        return f"the name {domain} to lead to {host}, in DNS or in /etc/hosts"
    return (
        f"an SRV record _xmpp-client._tcp.{domain} that leads to {host}, port {port}.\n"
        f"Otherwise ask for the server to be moved to port {STANDARD_PORT}"
    )


def _address(coalition: Coalition, access: Access, name: str, host: str | None) -> tuple[str, int]:
    recorded = access.address()
    if not recorded:
        raise Failure(
            f"an invitation names the server, so start it first: sutler server {coalition.folder} "
            "--listen ADDRESS --port N"
        )
    listen, port = recorded
    if host is not None:
        if not is_host(host) or host in EVERY_ADDRESS:
            raise BadInput(f"--host takes the IP address or name of this machine, with no port, not {host!r}")
        return host, port
    if is_loopback(listen):
        raise BadInput(
            f"the server listens on {listen}, which no other machine can reach. Start it with --listen, "
            f"or give --host {listen} if the guest comes through a tunnel."
        )
    if listen not in EVERY_ADDRESS:
        return listen, port
    if site := coalition.sites.get(coalition.home(name)):
        return site.host, port
    raise BadInput("the server listens on every address: say with --host which one the guest can reach")


def _pack_login(access: Access, name: str, guest: Access, host: str, port: int) -> None:
    guest.record_address(host, port)
    guest.make_folder("secrets", name)
    write_private(guest.ca, access.ca.read_bytes())
    write_private(guest.password_file(name), f"{access.ensure_password(name)}\n".encode())
    write_private(guest.guest_mark, b"This folder came in an invitation, so its server is elsewhere.\n")


def _pack_member(coalition: Coalition, state: Path, name: str, folder: Path) -> str:
    """Returns what the guest must do before it can start, if anything."""
    files = pack(coalition, name)
    for written in files.tables:
        _refuse_other_sheets(coalition.folder / written, name)
    for place, copy in files.copies.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        write_private(folder / place, copy.content, mode=0o700 if copy.executable else 0o600)
    if not coalition.member_path(name).exists():
        (folder / "members").mkdir()
        return f"First put its private file at members/{name}.toml.\n"
    pack_memory(coalition, state, name, Access(folder / "state"))
    return ""


def _refuse_other_sheets(table: Path, name: str) -> None:
    """A workbook travels whole, and its other sheets may be meant for no guest."""
    if not (content := table.read_bytes()).startswith(WORKBOOK_STARTS):
        return
    try:
        visible = read_workbook(content)
    except ValueError as error:
        raise BadInput(f"{table}: {error}") from None
    from python_calamine import CalamineWorkbook

    names = CalamineWorkbook.from_filelike(io.BytesIO(content)).sheet_names
    # Those that are hidden, or not empty.
    used = [quoted(sheet) for sheet in names if sheet not in visible or visible[sheet]]
    if len(used) > 1:
        raise BadInput(
            f"{table} has the sheets {', '.join(used)}, and {name} would get them all; "
            "save its table in a file of its own"
        )
