"""A Compose file: the server, a container for each agent, and the dashboard.

Each container has a copy of its own part of the coalition's folder as its working directory. The `files`
service keeps the copies up to date: see delivery.py.
"""

import hashlib
import json
import os
import re
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import yaml

from sutler import __version__
from sutler.agents.coalition.public import Coalition
from sutler.agents.coalition.renamed import successors
from sutler.agents.deployment import delivery
from sutler.agents.deployment.image import write_sources
from sutler.agents.deployment.packing import pack
from sutler.agents.deployment.project_name import REQUIRE_NAME, name_project
from sutler.agents.files.spelling import fold
from sutler.agents.processes.hosting import local_accounts
from sutler.protocols.errors import BadInput
from sutler.server.files import explained

HEADER = "# Written by `sutler compose`. Put changes of your own in docker-compose.override.yml.\n"
FOLDER = "/coalition"
OWN_SERVICES = ("files", "server", "dashboard")
# Each is the same inside and outside, so an address that a container prints holds on the host too.
XMPP_PORT = "${SUTLER_XMPP_PORT:-15222}"  # Debian's own Prosody takes 5222
DASHBOARD_PORT = "${SUTLER_DASHBOARD_PORT:-8642}"
# STARTTLS with a verified certificate, as `sutler health` does it, but without starting Python each time.
HEALTH = (
    f"openssl s_client -brief -connect 127.0.0.1:{XMPP_PORT} -starttls xmpp "
    '-xmpphost "$$(cat state/server/domain)" '
    "-CAfile state/public/ca.pem -verify_return_error </dev/null"
)

Service = dict[str, Any]


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


# PyYAML quotes what it would itself misread. Compose also takes 1e3 and 0o7 for numbers, and y for yes.
_Dumper.add_implicit_resolver("!ambiguous", re.compile(r"[-+.]?\d|[yYnN]$"), None)


def _represent_list(dumper: _Dumper, items: list[object]) -> yaml.Node:
    """A short list on one line, and a long one with a line for each item."""
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=len(str(items)) < 100)


_Dumper.add_representer(list, _represent_list)


def as_yaml(document: Service) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=200)


@dataclass(frozen=True)
class Composition:
    coalition: Coalition
    output: Path
    uid: int
    """The containers' user, to whom the volumes belong."""
    checkout: Path | None = None
    """To build from, in place of a copy of this installation."""
    zone: str = "UTC"
    """The containers' time zone, which counts where the coalition names none."""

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
        while name in OWN_SERVICES or (name != member and name in self.coalition.members):
            name += "-agent"
        return name

    @property
    def shared(self) -> bool:
        """Whether this is a checkout's own file, which is for everyone who clones it."""
        return self.checkout is not None and self.checkout.resolve() == self.output.parent.resolve()

    def write(self, project: str | None = None) -> str | None:
        """Returns the project's name, unless that is left to Compose."""
        self._check()
        text, directory = self.text(), self.output.parent
        with explained(self.output):
            if project or not self.shared:
                unnamed = self.output.exists() and REQUIRE_NAME.encode() not in self.output.read_bytes()
                has_run = unnamed and bool(self.checkout or self._made.exists())
                _make_ignored(directory / self._made.name)
                project = name_project(self.coalition, directory, project, has_run)
            if not self.checkout:
                _make_ignored(self._made)
                write_sources(self._made / "source")
            self.output.write_text(text, encoding="ascii")
        return project

    def _check(self) -> None:
        if self.coalition.sites:
            raise BadInput(f"{self.coalition.path} has [sites]; run a federated site with `sutler up --site`")
        if not self.members:
            raise BadInput(f"{self.coalition.folder / 'members'} holds the file of no member")
        if self.checkout and not (self.checkout / "server" / "Dockerfile").is_file():
            raise BadInput(f"{self.checkout} is not a checkout of Sutler: it has no server/Dockerfile")
        if not self.output.parent.is_dir():
            raise BadInput(f"can't write {self.output}: there is no folder {self.output.parent}")
        with explained(self.output):
            if self.output.exists() and not self.output.read_bytes().startswith(HEADER.rstrip().encode()):
                raise BadInput(f"{self.output} was not written by this command; name another file with -o")

    def text(self) -> str:
        members = self.members
        arguments = {"USER_ID": str(self.uid), "MEMBERS": " ".join(members)}
        # Another recipe makes another tag, so that Compose builds again by itself.
        recipe = resources.files("sutler.server").joinpath("Dockerfile").read_text(encoding="utf-8")
        tag = hashlib.sha256(repr((__version__, recipe, arguments)).encode()).hexdigest()[:12]
        common: Service = {
            "image": f"sutler:{tag}",
            "pull_policy": "never",
            "init": True,
            "restart": "unless-stopped",
            "cap_drop": ["ALL"],
            "security_opt": ["no-new-privileges:true"],
            "environment": self._environment,
        }
        services = {
            "files": self._files(members, arguments),
            "server": self._server(members),
            **{self.service_name(name): self._agent(name) for name in members},
            "dashboard": self._dashboard(members),
        }
        volumes = ["coalition", "server", "public", "dashboard"]
        for name in members:
            volumes += [f"files-{name}", f"state-{name}", f"secret-{name}", self._journal_volume(name)]
        document: Service = {
            "services": {name: common | service for name, service in services.items()},
            "networks": {"dashboard": {}},
            "volumes": {name: {} for name in volumes},
        }
        return HEADER + as_yaml(document)

    @property
    def _environment(self) -> dict[str, str]:
        return {"TZ": f"${{TZ:-{'UTC' if self.shared else self.zone}}}"}

    def _files(self, members: list[str], arguments: dict[str, str]) -> Service:
        context = self._from_output(self.checkout or self._made / "source")
        outside = self._outside(members)
        folders = dict.fromkeys(path.parent for path in outside.values())
        places = {folder: f"/outside/{number}" for number, folder in enumerate(folders, 1)}
        elsewhere = {written: f"{places[path.parent]}/{path.name}" for written, path in outside.items()}
        return {
            "build": {"context": context, "dockerfile": "server/Dockerfile", "args": arguments},
            "entrypoint": ["python", "-P", "-m", delivery.__name__],
            "command": ["/original", "/deliveries", _literal(json.dumps(elsewhere))],
            # Private files belong to the host's user, whose number in here depends on how Docker is run.
            "user": "0",
            "cap_add": ["DAC_OVERRIDE"],
            "network_mode": "none",
            **({} if self.shared else {"labels": {"sutler.folder": REQUIRE_NAME}}),
            "tmpfs": [str(delivery.READY.parent)],
            "healthcheck": _health(f"test -e {delivery.READY}"),
            "volumes": [
                self._bind(self.coalition.folder, "/original"),
                *(self._bind(folder, place) for folder, place in places.items()),
                "coalition:/deliveries/_public",
                *(f"files-{name}:/deliveries/{name}" for name in members),
            ],
        }

    def _outside(self, members: list[str]) -> dict[str, Path]:
        """The files that aren't simply in the coalition's folder, by their paths as written."""
        folder = self.coalition.folder.resolve()
        return {
            written: source.resolve()
            for name in members
            for written, source in pack(self.coalition, name).sources.items()
            if source.is_file() and (Path(written).is_absolute() or source.resolve() != folder / written)
        }

    def _server(self, members: list[str]) -> Service:
        return {
            "command": ["server", ".", "--listen", "0.0.0.0", "--port", XMPP_PORT],
            "ports": [f"${{SUTLER_LISTEN:-127.0.0.1}}:{XMPP_PORT}:{XMPP_PORT}"],
            "healthcheck": _health(HEALTH),
            "depends_on": _after("files"),
            "volumes": [
                f"coalition:{FOLDER}:ro",
                _volume("server", ""),
                _volume("public", "public"),
                *(_volume(f"secret-{name}", f"secrets/{name}") for name in members),
            ],
        }

    def _agent(self, name: str) -> Service:
        return {
            "command": ["run", ".", name, "--wait", "600"],
            "environment": self._environment | {"SUTLER_HOST": "server"},
            "depends_on": _after("files") | _after("server"),
            "volumes": [
                f"files-{name}:{FOLDER}:ro",
                _volume(f"state-{name}", ""),
                _volume("public", "public", read_only=True),
                _volume(f"secret-{name}", f"secrets/{name}", read_only=True),
                _volume(self._journal_volume(name), f"journals/{name}"),
            ],
        }

    def _dashboard(self, members: list[str]) -> Service:
        return {
            "command": ["dashboard", ".", "--listen", "0.0.0.0", "--port", DASHBOARD_PORT],
            "ports": [f"127.0.0.1:{DASHBOARD_PORT}:{DASHBOARD_PORT}"],
            # It shows every journal, so it shares no network with the agents.
            "networks": ["dashboard"],
            "depends_on": _after("files"),
            # Not read-only: even a reader of a WAL file must be able to make its -shm and -wal files.
            "volumes": [
                f"coalition:{FOLDER}:ro",
                _volume("dashboard", ""),
                *(_volume(self._journal_volume(name), f"journals/{name}") for name in members),
            ],
        }

    def _journal_volume(self, name: str) -> str:
        """A journal's volume keeps its name when its member is renamed."""
        renames = self.coalition.renamed.members
        followed, later = successors(renames, self.coalition.members), set(map(fold, renames.values()))
        first = next((old for old, new in followed.items() if new == name and old not in later), name)
        return f"journal-{first}"

    def _bind(self, folder: Path, target: str) -> Service:
        return {"type": "bind", "source": self._from_output(folder), "target": target, "read_only": True}

    def _from_output(self, path: Path) -> str:
        relative = os.path.relpath(path.resolve(), self.output.parent.resolve())
        return _literal(relative if relative == "." else f"./{relative}")


def _make_ignored(folder: Path) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    (folder / ".gitignore").write_bytes(b"*\n")


def _health(command: str) -> Service:
    return {"test": ["CMD-SHELL", command], "interval": "3s", "timeout": "20s", "start_period": "60s"}


def _after(service: str) -> Service:
    return {service: {"condition": "service_healthy"}}


def _volume(name: str, place: str, read_only: bool = False) -> str:
    return f"{name}:{Path(FOLDER, 'state', place)}{':ro' * read_only}"


def _literal(text: str) -> str:
    """Compose would take a lone $ to start a variable."""
    return text.replace("$", "$$")
