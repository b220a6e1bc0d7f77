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


class Project:
    def __init__(self, file, scratch):
        """Compose itself reads the file, and so fills in variables and paths."""
        config = subprocess.run(["docker-compose", "-f", file, "config"], capture_output=True, check=True)
        self.services = yaml.safe_load(config.stdout)["services"]
        self._scratch = scratch
        self._arguments = self.services["server"]["build"]["args"]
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

    def command(self, name, *instead):
        """The service's own command, or another in its place, as with `docker compose exec`."""
        service, root, uid = self.services[name], self._scratch / name, self._arguments["USER_ID"]
        root.mkdir(exist_ok=True)
        steps = [
            ["mount", "-t", "tmpfs", "-o", "mode=755", "none", root],
            ["cp", "-a", f"{self._image}/.", root],
        ]
        steps.append(["mkdir", "-m", "1777", f"{root}/tmp"])
        mounts = [(path, path, False) for path in SYSTEM + PROGRAM if Path(path).exists()]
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
        last += instead or ["sutler", *service["command"]]
        script = "\n".join(shlex.join(map(str, step)) for step in [["umask", "022"], *steps, last])
        return "unshare", "--mount", "sh", "-ec", script

    def _mount(self, entry):
        """A new volume is a copy of the image's folder, or else an empty one of root's, as under Docker."""
        if isinstance(entry, dict):
            return entry["source"], entry["target"], entry["read_only"]
        name, target, mode = entry.split(":")
        volume, pattern = self._scratch / "volumes" / name, self._image / target[1:]
        if not volume.exists():
            subprocess.run(
                ["cp", "-a", pattern, volume] if pattern.exists() else ["mkdir", volume], check=True
            )
        return volume, target, mode == "ro"

    def health_check(self, name):
        return self.command(name, *self.services[name]["healthcheck"]["test"][1:])


def parsed(done):
    return json.loads(done.stdout)
