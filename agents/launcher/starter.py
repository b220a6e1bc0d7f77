"""Writes out a coalition that ships with Sutler."""

import shutil
from importlib import resources
from pathlib import Path

from sutler.protocols.errors import BadInput


def write_starter(folder: Path, example: str = "starter") -> None:
    """Never over anything that is there."""
    source = Path(str(resources.files("sutler.examples") / example))
    files = [path.relative_to(source) for path in source.rglob("*") if path.suffix in (".toml", ".csv")]
    if taken := [folder / file for file in [*files, Path("state")] if (folder / file).exists()]:
        raise BadInput(f"{min(taken)} exists already, so nothing was written; name a new or empty folder")
    try:
        for file in files:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / file, folder / file)
    except OSError as error:
        raise BadInput(f"can't write {error.filename}: {error.strerror}") from None
