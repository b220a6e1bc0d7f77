"""The sources from which Docker builds Sutler: a copy of this very installation, however that was made."""

import json
import shutil
from importlib import metadata, resources
from pathlib import Path

import sutler

PACKAGES = ("protocols", "server", "agents", "studies", "dashboard", "cli", "examples")

_PROJECT = """\
[build-system]
requires = ["setuptools>=68"]
build-backend = "setuptools.build_meta"

[project]
name = "sutler"
version = "{version}"
dependencies = {dependencies}
scripts = {{ sutler = "{script}" }}

[tool.setuptools]
package-data = {{ "*" = ["**/*"] }}

[tool.setuptools.package-dir]
"sutler" = "sutler"
"""


def write_sources(folder: Path) -> None:
    """Replace the folder with one that the Dockerfile can build, as it does a checkout."""
    shutil.rmtree(folder, ignore_errors=True)
    for package in PACKAGES:
        source = Path(str(resources.files(f"sutler.{package}")))
        ignored = ("__pycache__", "state", "starter", ".*")
        shutil.copytree(source, folder / package, ignore=shutil.ignore_patterns(*ignored))
    (folder / "sutler").mkdir()
    shutil.copy(sutler.__file__, folder / "sutler")
    installed = metadata.distribution("sutler")
    project = _PROJECT.format(
        version=installed.version,
        dependencies=json.dumps([line for line in installed.requires or () if "extra ==" not in line]),
        script=installed.entry_points["sutler"].value,
    )
    mapping = "".join(f'"sutler.{package}" = "{package}"\n' for package in PACKAGES)
    (folder / "pyproject.toml").write_text(project + mapping, encoding="utf-8")
