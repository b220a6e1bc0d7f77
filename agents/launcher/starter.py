"""Writes out a coalition to start from: one that ships with Sutler, or one made from a table of stock."""

import csv
import io
import json
import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from itertools import count
from pathlib import Path
from zoneinfo import available_timezones

from sutler.agents.files.depots import Depots
from sutler.agents.files.spelling import unaccented
from sutler.agents.files.stock import Count
from sutler.agents.files.text import printable, spreadsheet_cell
from sutler.protocols.errors import BadInput
from sutler.protocols.tasks import MAX_NAME

PUBLIC = "coalition.toml"
SEEKER = "field-team"
MAX_DEPOTS = 200

_COALITION = """\
# Public: every member holds a copy.
name = {name}
domain = "localhost"
resources = {resources}

# What a provider may ask about a request, in the order in which it asks.
[attributes]
purpose = ["relief", "training"]

# A provider is asked only for what it offers, so list an item here when you add it to a stock table.
[members]
{seeker} = {{ role = "seeker", organisation = "{seeker}" }}
"""
_PROVIDER = """\
# Private to {title}.
stock = "stock/{name}.csv"  # a changed number there is a recount
explain = true

# Forbid beats permit, and with no matching rule the answer is no.
[[rules]]
name = "anything for relief work"
effect = "permit"
purpose = "relief"
# quantity = {{ max = 500 }}  # a cap on what one organisation may have of each item

[[tests]]
name = "nothing for training"
resource = {resource}
purpose = "training"
expect = "forbid"
"""
_SEEKER = f"""\
# Private to this seeker. Paths are relative to the coalition's folder.
plan = "plans/{SEEKER}.csv"

# The cost of revealing a fact, where a task is worth about 100. "never" is never sent.
[disclosure]
purpose = 1
"""


def write_starter(folder: Path, example: str = "starter") -> None:
    source = Path(str(resources.files("sutler.examples") / example))
    paths = (path for path in source.rglob("*") if path.suffix in (".toml", ".csv"))
    _write(folder, {str(path.relative_to(source)): path.read_text(encoding="utf-8") for path in paths})


def write_from_stock(folder: Path, depots: Depots) -> None:
    """A provider for each depot, and a seeker with a small plan that they can fill. The folder names it."""
    if len(depots.stock) > MAX_DEPOTS:
        raise BadInput(f"the table has over {MAX_DEPOTS} depots, and each is a process. {depots.reading[0]}")
    files: dict[str, str] = {}
    members, totals = [], dict[str, int]()
    for name, (title, items) in zip(_member_names(list(depots.stock)), depots.stock.items(), strict=True):
        # An item's name goes into tables that people open, where it must not be a formula.
        stock: dict[str, Count] = {spreadsheet_cell(item): units for item, units in items.items()}
        for item, units in stock.items():
            totals[item] = totals.get(item, 0) + (100 if units == "unlimited" else units)
        members.append(
            f'{name} = {{ role = "provider", organisation = "{name}", offers = {_toml(list(stock))} }}\n'
        )
        sample = _toml(next(iter(stock)))
        files[f"members/{name}.toml"] = _PROVIDER.format(title=title, name=name, resource=sample)
        files[f"stock/{name}.csv"] = _csv([("resource", "quantity"), *stock.items()])
    title = printable(folder.resolve().name)[:MAX_NAME].strip() or "relief"
    public = _COALITION.format(name=_toml(title), resources=_toml(list(totals)), seeker=SEEKER)
    files[PUBLIC] = public + "".join(members)
    files[f"members/{SEEKER}.toml"] = _SEEKER
    files[f"plans/{SEEKER}.csv"] = _plan(totals)
    _write(folder, files)


def _member_names(titles: Sequence[str]) -> list[str]:
    """A different account name for each depot, less an ending that all share, such as ', Vanuatu'."""
    if len({title.rpartition(",")[2] for title in titles}) == 1 < len(titles):
        titles = [title.rpartition(",")[0] for title in titles]
    names = [SEEKER]
    for title in titles:
        stem = "-".join(re.findall("[a-z0-9]+", unaccented(title)))[:50].rstrip("-") or "depot"
        choices = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        names.append(next(name for name in choices if name not in names))
    return names[1:]


def _plan(totals: Mapping[str, int]) -> str:
    """Two tasks for each of the three most plentiful items: a tenth of all there is, and a half."""
    wanted = [
        (item, min(totals[item] // share, 10**6) or 1, priority)
        for item in sorted(totals, key=lambda item: -totals[item])[:3]
        for share, priority in ((10, "urgent"), (2, "routine"))[: totals[item]]
    ]
    rows = ((f"t{number}", *task, "relief") for number, task in enumerate(wanted, 1))
    return _csv([("id", "resource", "quantity", "priority", "purpose"), *rows])


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def _csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _write(folder: Path, files: dict[str, str]) -> None:
    """Never over anything that is there. All but the public file is for this user's eyes only."""
    if taken := [folder / file for file in [*files, "state"] if os.path.lexists(folder / file)]:
        raise BadInput(f"{min(taken)} exists already, so nothing was written; name a new or empty folder")
    files[PUBLIC] = files[PUBLIC].replace("\nresources =", f"\n{_zone_line()}\nresources =", 1)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file, text in files.items():
            (folder / file).parent.mkdir(mode=0o700, exist_ok=True)
            (folder / file).touch(mode=0o666 if file == PUBLIC else _private_mode((folder / file).parent))
            (folder / file).write_text(text, encoding="utf-8")
    except OSError as error:
        raise BadInput(f"can't write {error.filename}: {error.strerror}") from None


def _private_mode(folder: Path) -> int:
    """Containers never run as root, so root's files are left readable where their folder shuts others out."""
    return 0o644 if os.getuid() == 0 and not folder.stat().st_mode & 0o077 else 0o600


def _zone_line() -> str:
    """This machine's zone, if it goes by a name that other machines know."""
    setting = os.environ.get("TZ", "/etc/localtime").removeprefix(":")
    name = re.sub(".*/zoneinfo[^/]*/", "", os.path.realpath(setting)) if setting[:1] == "/" else setting
    known = available_timezones() - {"localtime"}
    if name not in known and not (time.timezone or time.altzone):
        name = "UTC"
    meaning = "what a bare date or time means, on every machine"
    if name in known:
        return f'timezone = "{name}"  # {meaning}'
    return f'# timezone = "Africa/Nairobi"  # set this: {meaning}'
