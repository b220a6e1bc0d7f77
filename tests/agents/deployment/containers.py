"""Runs a Compose file's services without Docker, each as its user in a root that holds only its mounts."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import yaml

from sutler.agents.deployment.image import PACKAGES
from tests.network import SUTLER

CHECKOUT = Path(__file__).resolve().parents[3]
SYSTEM = ["/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64", "/dev", "/proc", sys.prefix, sys.base_prefix]
PROGRAM = [str(CHECKOUT / package) for package in ("sutler", *PACKAGES) if package != "examples"]
PROVIDERS = ("air-wing", "navy", "warehouse", "port-depot")


class Project:
    def __init__(self, file, scratch):
        """Compose itself reads the file, and so fills in variables and paths."""
        config = subprocess.run(["docker-compose", "-f", file, "config"], capture_output=True, check=True)
        self.services = yaml.safe_load(config.stdout)["services"]
        self._scratch = scratch
        self._arguments = self.services["files"]["build"]["args"]
        dockerfile = (CHECKOUT / "server" / "Dockerfile").read_text().replace("\\\n", "")
        self._workdir, layout = re.search(r"WORKDIR (.*)\nRUN (.*)", dockerfile).groups()
        self._environment = re.search(r"ENV (.*)", dockerfile)[1].split()
        self._image = scratch / "image"
        (folder := self._image / self._workdir[1:]).mkdir(parents=True)
        subprocess.run(
            ["sh", "-ec", layout], cwd=folder, env=self._arguments | {"PATH": "/usr/bin:/bin"}, check=True
        )
        (scratch / "hosts").write_text("127.0.0.1 localhost server\n")
        (scratch / "volumes").mkdir()
        for service in self.services.values():  # Compose creates every container before it starts any
            for entry in service["volumes"]:
                self._mount(entry, create=True)

    def command(self, name, *instead):
        """The service's own command, or another in its place, as with `docker compose exec`."""
        service, root = self.services[name], self._scratch / name
        uid = service.get("user", self._arguments["USER_ID"])
        root.mkdir(exist_ok=True)
        steps = [
            ["mount", "-t", "tmpfs", "-o", "mode=755", "none", root],
            ["cp", "-a", f"{self._image}/.", root],
        ]
        (tmp := self._scratch / f"{name}-tmp").mkdir(exist_ok=True)
        tmp.chmod(0o1777)
        mounts = [(tmp, "/tmp", False)]
        mounts += [(path, path, False) for path in SYSTEM + PROGRAM if Path(path).exists()]
        mounts += [(self._scratch / "hosts", "/etc/hosts", True)]
        for source, target, read_only in mounts + sorted(
            map(self._mount, service["volumes"]), key=lambda mount: mount[1]
        ):
            place = Path(f"{root}{target}")
            steps.append(["mkdir", "-p", place if Path(source).is_dir() else place.parent])
            if Path(source).is_file() and target != "/etc/hosts":
                steps.append(["touch", place])
            steps.append(["mount", "--rbind", *(["-o", "ro"] * read_only), source, place])
        variables = [f"{key}={value}" for key, value in service.get("environment", {}).items()]
        last = ["exec", "chroot", f"--userspec={uid}:{uid}", root, "env", "-i", "-C", self._workdir]
        last += [f"PATH={Path(SUTLER).parent}:/usr/bin:/bin", *self._environment, *variables]
        if uid == "0":
            last += ["setpriv", "--bounding-set", ",+".join(["-all", *service["cap_add"]]).lower()]
        words = instead or [*service.get("entrypoint", ["sutler"]), *service["command"]]
        last += [word.replace("$$", "$") for word in words]
        script = "\n".join(shlex.join(map(str, step)) for step in [["umask", "022"], *steps, last])
        return "unshare", "--mount", "sh", "-ec", script

    def _mount(self, entry, create=False):
        """An empty volume becomes a copy of the image's folder, or else stays root's, as under Docker."""
        if isinstance(entry, dict):
            return entry["source"], entry["target"], entry["read_only"]
        name, target, mode = entry.split(":")
        volume, pattern = self._scratch / "volumes" / name, self._image / target[1:]
        volume.mkdir(exist_ok=True)
        if create and pattern.exists() and not any(volume.iterdir()):
            subprocess.run(["cp", "-a", f"{pattern}/.", volume], check=True)
        return volume, target, mode == "ro"

    def health_check(self, name):
        return self.command(name, "sh", "-c", self.services[name]["healthcheck"]["test"][1])


def plan_for(task):
    return f"id,resource,purpose,location,day\n{task},tarpaulins,shelter,port,monday\n"


def outcome(results):
    return json.loads(results)["tasks"][0]["outcome"]


def close_depots(starter):
    """Have every provider forbid everything. Each file is saved by replacing it, as many editors do."""
    for name in PROVIDERS:
        path, draft = starter / "members" / f"{name}.toml", starter / "draft"
        draft.touch(mode=0o600)
        draft.write_text(f'{path.read_text()}\n[[rules]]\nname = "closed"\neffect = "forbid"\n')
        draft.replace(path)
