"""Rewrites the names in a journal, so that bookings, counts and caps follow what has been renamed.

Like a migration it sees only plain JSON, and is one transaction. It knows a name by the field that holds it,
so a new field that holds one must be listed here unless it is called as an existing one is. An address is
known by its form, wherever it stands.
"""

import json
import re
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sutler.agents.files.spelling import fold
from sutler.agents.runtime.journal import Journal

_MEMBERS = {"provider", "providers", "invited", "tried", "coordinator", "asker", "peer", "name"}
_RESOURCES = {"resource", "offered", "reopened"}
_SLOTS = {"slot", "slots", "outdated"}
_BY_MEMBER = {"places", "had", "shares"}
_BY_RESOURCE = {"chances", "asks", "above"}
_FACTS = {"facts", "supplied"}
_ROWS = {
    "presses": {1: "provider"},
    "never": {0: "provider"},
    "substitutes": {0: "resource", 1: "resource"},
    "steps": {3: "resource", 4: "provider"},
    "bookings": {0: "provider", 1: "resource"},
}
"""Lists of rows whose fields have a position and no name."""
_KEYED_BY_MEMBER = {"beliefs", "closures", "windows", "lesson_peers", "lessons"}
_KEYED_BY_RESOURCE = {"stock", "told_closed"}
_ADDRESS = re.compile(r"(?<!\S)[^\s@/]+@[^\s@/]+")


@dataclass(frozen=True)
class Renaming:
    """New names by folded old ones. Addresses are exact."""

    members: Mapping[str, str]
    organisations: Mapping[str, str]
    resources: Mapping[str, str]
    values: Mapping[str, Mapping[str, str]]
    """By attribute."""
    addresses: Mapping[str, str]

    def __bool__(self) -> bool:
        return any((self.members, self.organisations, self.resources, *self.values.values(), self.addresses))


def rewrite(journal: Journal, renaming: Renaming) -> None:
    """Raises `sqlite3.IntegrityError` if two records would get one key. The caller commits."""
    connection = journal.connection
    tables = _tables(connection)
    rewriter = _Rewriter(connection, renaming, "stock" in tables)
    for table in tables:
        for number, key, body in connection.execute(f"SELECT number, key, body FROM {table}").fetchall():
            before = json.loads(body)
            new_key, after = rewriter.row(table, key, before)
            if (new_key, after) != (key, before):
                text = json.dumps(after, ensure_ascii=False, separators=(",", ":"))
                connection.execute(
                    f"UPDATE {table} SET key = ?, body = ? WHERE number = ?", [new_key, text, number]
                )


def clashes(journal: Journal, renaming: Renaming) -> list[list[str]]:
    """Each old name and new one that `rewrite` would find to have a record of their own already."""
    if not renaming:
        return []
    found, rewriter = set(), _Rewriter(journal.connection, renaming, has_stock=False)
    for table in _tables(journal.connection):
        keys = {key for (key,) in journal.connection.execute(f"SELECT key FROM {table}")}
        moves = {key: new for key in keys if (new := rewriter.key(table, key)) != key}
        for pair in moves.items():
            if pair[1] in keys and pair[1] not in moves:
                found.add(tuple(_name_in(table, key) for key in pair))
    return sorted(map(list, found))


def _tables(connection: sqlite3.Connection) -> list[str]:
    return [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]


def _name_in(table: str, key: str) -> str:
    return key if table in _KEYED_BY_RESOURCE else key.partition(" ")[0].partition("@")[0]


def renamed(names: Mapping[str, str], name: str) -> str:
    return names.get(fold(name), name)


class _Rewriter:
    def __init__(self, connection: sqlite3.Connection, renaming: Renaming, has_stock: bool) -> None:
        self._new = renaming
        levels = connection.execute("SELECT key, json_extract(body, '$.per') FROM stock") if has_stock else ()
        self._lent_by = {fold(resource): per for resource, per in levels}

    @cached_property
    def _slots(self) -> dict[str, dict[str, str]]:
        """By folded resource. Slots are stored folded."""
        return {
            resource: {old: fold(new) for old, new in self._new.values.get(per, {}).items()}
            for resource, per in self._lent_by.items()
        }

    def row(self, table: str, key: str, body: Any) -> tuple[str, Any]:
        if table == "unsent" and body[1].startswith("reopened "):
            body = [body[0], f"reopened {renamed(self._new.resources, body[1].partition(' ')[2])}"]
            key = " ".join(body)
        return self.key(table, key), self._value("", body, key if table == "stock" else "")

    def key(self, table: str, key: str) -> str:
        if table in _KEYED_BY_RESOURCE:
            key = renamed(self._new.resources, key)
        elif table in _KEYED_BY_MEMBER:
            member, space, rest = key.partition(" ")
            key = renamed(self._new.members, member) + space + rest
        return key if table in ("tasks", "results") else self._addresses(key)

    def _addresses(self, text: str) -> str:
        if "@" not in text:
            return text
        return _ADDRESS.sub(lambda found: self._new.addresses.get(found[0], found[0]), text)

    def _value(self, field: str, value: Any, resource: str) -> Any:
        new = self._new
        if isinstance(value, dict):
            return self._object(field, value, resource)
        if isinstance(value, list):
            if field in _ROWS and all(isinstance(row, list) for row in value):
                columns = _ROWS[field]
                return [
                    [self._value(columns.get(at, ""), x, "") for at, x in enumerate(row)] for row in value
                ]
            return [self._value(field, item, resource) for item in value]
        if not isinstance(value, str) or field in ("id", "task", "together"):
            return value
        if field in _RESOURCES:
            return renamed(new.resources, value)
        if field in _SLOTS:
            return self._slots.get(fold(resource), {}).get(value, value)
        if field == "organisation":
            return renamed(new.organisations, value)
        return self._addresses(renamed(new.members, value) if field in _MEMBERS else value)

    def _object(self, field: str, fields: dict[str, Any], resource: str) -> dict[str, Any]:
        new = self._new
        if field in _FACTS:
            return {name: self._fact(name, value) for name, value in fields.items()}
        if field == "reserved":
            return self._counts({}, fields, resource)
        if field == "taken":
            taken: dict[str, Any] = {}
            for organisation, counts in fields.items():
                self._counts(
                    taken.setdefault(fold(renamed(new.organisations, organisation)), {}), counts, resource
                )
            return taken
        if field in _BY_MEMBER or field in _BY_RESOURCE:
            names = new.members if field in _BY_MEMBER else new.resources
            return {renamed(names, name): self._value("", value, resource) for name, value in fields.items()}
        if fields.get("move") == "answer":
            return {**fields, "value": self._fact(fields["attribute"], fields["value"])}
        resource = own if isinstance(own := fields.get("resource"), str) else resource
        return {self._addresses(name): self._value(name, value, resource) for name, value in fields.items()}

    def _fact(self, attribute: str, value: Any) -> Any:
        return renamed(self._new.values.get(attribute, {}), value) if isinstance(value, str) else value

    def _counts(self, totals: dict[str, int], counts: dict[str, int], resource: str) -> dict[str, int]:
        """Two names may have become one."""
        for slot, units in counts.items():
            slot = self._value("slot", slot, resource)
            totals[slot] = totals.get(slot, 0) + units
        return totals
