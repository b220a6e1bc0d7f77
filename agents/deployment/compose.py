"""A Compose file: the server, a container for each agent, and the dashboard.

Each container has the coalition's folder as its working directory, with only its own part of it mounted.
"""

import hashlib
import os
import posixpath
import re
import shutil
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from sutler import __version__
from sutler.agents.coalition.public import Coalition
from sutler.agents.deployment.image import write_sources
from sutler.agents.deployment.member_files import referenced_files
from sutler.agents.processes.hosting import local_accounts
from sutler.protocols.errors import BadInput
from sutler.server.files import explained

HEADER = "# Written by `sutler compose`. Put changes of your own in docker-compose.override.yml.\n"
FOLDER = "/coalition"
# Each is the same inside and outside, so an address that a container prints holds on the host too.
XMPP_PORT = "${SUTLER_XMPP_PORT:-15222}"  # Debian's own Prosody takes 5222
DASHBOARD_PORT = "${SUTLER_DASHBOARD_PORT:-8642}"

Service = dict[str, Any]


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


# PyYAML quotes what it would itself misread. Compose also takes 1e3 and 0o7 for numbers, and y for yes.
_Dumper.add_implicit_resolver("!ambiguous", re.compile(r"[-+.]?\d|[yYnN]$"), None)


def as_yaml(document: Service) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=200)


@dataclass(frozen=True)
class Composition:
    coalition: Coalition
    output: Path
    uid: int
    """The containers' user, who must be able to read the mounted files."""
    checkout: Path | None = None
    """To build from, in place of a copy of this installation."""

    @property
    def members(self) -> list[str]:
        """Those that get a container. The others have their files on other machines."""
        ours = local_accounts(self.coalition, self.coalition.domain)
        names = (name for name in ours if name in self.coalition.members)
        return [name for name in names if self.coalition.member_path(name).exists()]

    @property
    def _made(self) -> Path:
        """Holds what is written besides the Compose file."""
        return self.coalition.folder / ".compose"

    def service_name(self, member: str) -> str:
        name = member
        while name in ("server", "dashboard") or (name != member and name in self.coalition.members):
            name += "-agent"
        return name

    def write(self) -> None:
        self._check()
        extracts: dict[Path, bytes] = {}
        text = self.text(extracts)
        with explained(self.output):
            if extracts or not self.checkout:
                self._made.mkdir(mode=0o700, exist_ok=True)
                (self._made / ".gitignore").write_bytes(b"*\n")
            shutil.rmtree(self._made / "rows", ignore_errors=True)
            for path, content in extracts.items():
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(content)
                path.chmod(0o644)  # for the container's user; the folder above keeps everyone else out
            if not self.checkout:
                write_sources(self._made / "source")
            self.output.write_text(text, encoding="ascii")

    def _check(self) -> None:
        if self.coalition.sites:
            raise BadInput(f"{self.coalition.path} has [sites]; run a federated site with `sutler up --site`")
        if not self.members:
            raise BadInput(f"{self.coalition.folder / 'members'} holds the file of no member")
        if self.checkout and not (self.checkout / "server" / "Dockerfile").is_file():
            raise BadInput(f"{self.checkout} is not a checkout of Sutler: it has no server/Dockerfile")
        with explained(self.output):
            if self.output.exists() and not self.output.read_bytes().startswith(HEADER.rstrip().encode()):
                raise BadInput(f"{self.output} was not written by this command; name another file with -o")

    def text(self, extracts: dict[Path, bytes]) -> str:
        """The Compose file. `extracts` is given the further files that it mounts, to be written."""
        members = self.members
        arguments = {"USER_ID": str(self.uid), "MEMBERS": " ".join(members)}
        # Other arguments make another tag, so that Compose builds again by itself.
        tag = hashlib.sha256(repr((__version__, arguments)).encode()).hexdigest()[:12]
        common: Service = {
            "image": f"sutler:{tag}",
            "pull_policy": "never",
            "init": True,
            "restart": "unless-stopped",
            "cap_drop": ["ALL"],
            "security_opt": ["no-new-privileges:true"],
        }
        services = {
            "server": self._server(members, arguments),
            **{self.service_name(name): self._agent(name, extracts) for name in members},
            "dashboard": self._dashboard(members),
        }
        volumes = [
            "server",
            "public",
            *(f"{kind}-{name}" for name in members for kind in ("secret", "journal")),
        ]
        document: Service = {
            "services": {name: common | service for name, service in services.items()},
            "networks": {"dashboard": {}},
            "volumes": {name: {} for name in volumes},
        }
        return HEADER + as_yaml(document)

    def _server(self, members: list[str], arguments: dict[str, str]) -> Service:
        context = self._from_output(self.checkout or self._made / "source")
        return {
            "build": {"context": context, "dockerfile": "server/Dockerfile", "args": arguments},
            "command": ["server", ".", "--listen", "0.0.0.0", "--port", XMPP_PORT],
            "ports": [f"${{SUTLER_LISTEN:-127.0.0.1}}:{XMPP_PORT}:{XMPP_PORT}"],
            "healthcheck": {
                "test": ["CMD", "sutler", "health", "."],
                "interval": "5s",
                "timeout": "20s",
                "start_period": "60s",
            },
            "volumes": [
                self._bind(self.coalition.path, "coalition.toml"),
                _volume("server", ""),
                _volume("public", "public"),
                *(_volume(f"secret-{name}", f"secrets/{name}") for name in members),
            ],
        }

    def _agent(self, name: str, extracts: dict[Path, bytes]) -> Service:
        return {
            "command": ["run", ".", name, "--wait", "600"],
            "environment": {"SUTLER_HOST": "server"},
            "depends_on": {"server": {"condition": "service_healthy"}},
            "volumes": [
                self._bind(self.coalition.path, "coalition.toml"),
                self._bind(self.coalition.member_path(name), f"members/{name}.toml"),
                *{bind["target"]: bind for bind in self._referenced_files(name, extracts)}.values(),
                _volume("public", "public", read_only=True),
                _volume(f"secret-{name}", f"secrets/{name}", read_only=True),
                _volume(f"journal-{name}", f"journals/{name}"),
            ],
        }

    def _referenced_files(self, name: str, extracts: dict[Path, bytes]) -> Iterator[Service]:
        for number, referenced in enumerate(referenced_files(self.coalition, name), 1):
            source = self.coalition.folder / referenced.written
            if not referenced.extract:
                yield self._bind(source, referenced.written)
            elif source.suffix.lower() in (".xlsx", ".xls"):
                raise BadInput(
                    f"{source} holds several people's rows; save it as CSV, so that it can be split"
                )
            else:
                source = self._made / "rows" / f"{name}-{number}.csv"
                extracts[source] = referenced.extract
                yield self._mount(source, referenced.written)

    def _dashboard(self, members: list[str]) -> Service:
        return {
            "command": ["dashboard", ".", "--listen", "0.0.0.0", "--port", DASHBOARD_PORT],
            "ports": [f"127.0.0.1:{DASHBOARD_PORT}:{DASHBOARD_PORT}"],
            # It shows every journal, so it shares no network with the agents.
            "networks": ["dashboard"],
            "depends_on": ["server"],
            # Not read-only: even a reader of a WAL file must be able to make its -shm and -wal files.
            "volumes": [
                self._bind(self.coalition.path, "coalition.toml"),
                *(_volume(f"journal-{name}", f"journals/{name}") for name in members),
            ],
        }

    def _bind(self, source: Path, target: str) -> Service:
        status = source.stat()
        if status.st_uid != self.uid and not status.st_mode & stat.S_IROTH and not self.checkout:
            raise BadInput(
                f"user {self.uid}, whom the containers run as, can't read {source}. "
                "Make it that user's, or name its owner with --uid."
            )
        return self._mount(source, target)

    def _mount(self, source: Path, target: str) -> Service:
        target = posixpath.normpath(posixpath.join(FOLDER, target))
        return {
            "type": "bind",
            "source": self._from_output(source),
            "target": _literal(target),
            "read_only": True,
        }

    def _from_output(self, path: Path) -> str:
        relative = os.path.relpath(path.parent.resolve() / path.name, self.output.parent.resolve())
        return _literal(relative if relative == "." else f"./{relative}")


def _volume(name: str, place: str, read_only: bool = False) -> str:
    return f"{name}:{Path(FOLDER, 'state', place)}{':ro' * read_only}"


def _literal(text: str) -> str:
    """Compose would take a lone $ to start a variable."""
    return text.replace("$", "$$")
