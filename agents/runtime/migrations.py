"""Brings a journal of an earlier format up to date.

All steps and the new `user_version` are one SQLite transaction, so a kill at any point leaves the old format
whole. A step sees only SQL and plain JSON, never today's record types, so it keeps working as those change.
"""

import json
import secrets
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
_COLUMNS = "number INTEGER PRIMARY KEY, key TEXT NOT NULL, live INTEGER NOT NULL, body TEXT NOT NULL"
_KEYED_COLUMNS = _COLUMNS.replace("key TEXT NOT NULL", "key TEXT NOT NULL UNIQUE")


def migrate(connection: sqlite3.Connection) -> None:
    (found,) = connection.execute("PRAGMA user_version").fetchone()
    if found == FORMAT:
        return
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        try:
            for step in STEPS[found - 1 :]:
                step(connection)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise sqlite3.DatabaseError(f"a record of format {found} can't be read: {error!r}") from error
        connection.execute(f"PRAGMA user_version = {FORMAT}")


_copies: dict[Path, tuple[object, str, sqlite3.Connection]] = {}
"""By journal: its files' stamp, and the address of the copy with a connection that keeps it alive."""


def migrated_copy(path: Path, old: sqlite3.Connection) -> sqlite3.Connection:
    """For a reader, which must leave the file alone: a copy in memory, made anew when the file changes."""
    files = [file.stat() for file in (path, path.with_name(f"{path.name}-wal")) if file.exists()]
    stamp = [(file.st_ino, file.st_mtime_ns, file.st_size) for file in files if file.st_size]
    if path not in _copies or _copies[path][0] != stamp:
        address = f"file:{secrets.token_hex(8)}?mode=memory&cache=shared"
        copy = sqlite3.connect(address, uri=True, check_same_thread=False)
        old.rollback()  # so that the copy is no older than its stamp
        old.backup(copy)
        migrate(copy)
        _copies[path] = stamp, address, copy
    return sqlite3.connect(_copies[path][1], uri=True)


def _to_format_2(connection: sqlite3.Connection) -> None:
    """Dialogues name their protocol, bookings and holdings become records, and tables get plain names."""
    tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    for old, new in {"petitions": "requests", "shelves": "stock", "jobs": "tasks", "line": "chat"}.items():
        if old in tables:
            connection.execute(f"DROP INDEX IF EXISTS {old}_live")
            connection.execute(f"ALTER TABLE {old} RENAME TO {new}")
            tables.add(new)
    protocols = {
        "requests": "resourcing",
        "attempts": "resourcing",
        "consults": "consult",
        "consultations": "consult",
        "commands": "control",
    }
    for table in tables & protocols.keys():
        connection.execute(
            f"UPDATE {table} SET body = json_set(CAST(body AS TEXT), '$.protocol', ?)",
            [f"sutler.{protocols[table]}/1"],
        )
    if "requests" in tables:
        _extract_bookings(connection)
    if "tasks" in tables:
        _rewrite(connection, "tasks", _extract_holdings)
        connection.execute("UPDATE tasks SET body = json_set(body, '$.ticket', CAST(number AS TEXT))")
    for table in tables & {"requests", "attempts"}:  # either side may by now speak sutler.booking/1
        connection.execute(f"CREATE TABLE peers ({_KEYED_COLUMNS})")
        connection.execute(
            "INSERT INTO peers (key, live, body) "
            f"""SELECT DISTINCT json_extract(body, '$.peer'), 0, '"unknown"' FROM {table}"""
        )
    if "results" in tables:
        connection.execute("UPDATE results SET body = json_remove(body, '$.seeker', '$.grants', '$.why')")


def _extract_bookings(connection: sqlite3.Connection) -> None:
    """A booking keeps the number of its request's row.

    A released booking left no trace but that row. So the last row gets a booking even if it must be an empty
    one, and no number is used twice.
    """
    connection.execute(f"CREATE TABLE bookings ({_COLUMNS})")
    connection.execute(f"CREATE TABLE unsent ({_KEYED_COLUMNS})")
    rows = connection.execute(
        "SELECT number, key, body FROM requests "
        "WHERE json_type(body, '$.note.booking') = 'object' OR number = (SELECT max(number) FROM requests)"
    )
    for number, key, body in rows.fetchall():
        request = json.loads(body)
        booking = {
            "number": number,
            "request": key,
            "seeker": request["peer"],
            "organisation": request["note"].get("organisation", ""),
            "since": request["opened"],
            "firm": True,
            "state": state if (state := request.get("state")) in ("offered", "granted") else "released",
            **(request["note"].get("booking") or {"resource": "", "quantity": 0}),
        }
        on_loan = bool(booking.get("slot") and booking.get("issued"))
        connection.execute("INSERT INTO bookings VALUES (?1, ?1, ?2, ?3)", [number, on_loan, _text(booking)])
        if booking["quantity"]:  # its seeker has yet to hear its number, and what was handed over
            notice = [request["peer"], f"booking {number}"]
            connection.execute("INSERT INTO unsent VALUES (NULL, ?, 1, ?)", [" ".join(notice), _text(notice)])
    connection.execute(
        "UPDATE requests SET body = json_set(body, '$.note.booking', number) "
        "WHERE json_type(body, '$.note.booking') = 'object'"
    )


def _extract_holdings(task: Json) -> None:
    task.pop("blank", None)
    if task.get("finished") is not None:
        task["standing"] = False
    if "tried" in task:
        task["attempts"] = task.pop("tried")
    for attempt in task.get("attempts", ()):
        if task.get("finished") is None:
            attempt["queues"] = True
        holding = {name: attempt.pop(name) for name in ("worth", "returning") if name in attempt}
        if share := attempt.pop("share", None):
            holding["firm"] = True
            if task.get("released") and not holding.get("returning"):
                holding["handed_over"] = share["quantity"]
            task.setdefault("holdings", []).append({"dialogue": attempt["dialogue"], **share, **holding})


def _rewrite(connection: sqlite3.Connection, table: str, change: Callable[[Json], None]) -> None:
    for number, body in connection.execute(f"SELECT number, body FROM {table}").fetchall():
        record = json.loads(body)
        change(record)
        connection.execute(f"UPDATE {table} SET body = ? WHERE number = ?", [_text(record), number])


def _text(record: object) -> str:
    return json.dumps(record, ensure_ascii=False, separators=(",", ":"))


STEPS = [_to_format_2]
FORMAT = len(STEPS) + 1
