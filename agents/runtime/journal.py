"""An agent's durable memory: one SQLite file of typed JSON records.

A core changes records as it works. Its shell commits once per loop turn, and syncs to disk before it sends
what the core said, so nothing is ever promised that the journal doesn't hold.

Every table has the same columns: `number` (the order of first writing), `key`, `live` (whether the agent
loads the record at start) and `body`. Adding a table, or a field with a default, keeps the format version.
Any other change needs a step in `migrations`.
"""

import fcntl
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Generic, Self, TypeVar

import msgspec

from sutler.agents.runtime.migrations import FORMAT, migrate, migrated_copy
from sutler.protocols.errors import Failure
from sutler.server.files import flush_to_disk, is_locked

APPLICATION_ID = int.from_bytes(b"Sutl")

Record = TypeVar("Record")
Key = str | int
_encode = msgspec.json.Encoder().encode
_WRITING = (
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA checkpoint_fullfsync = ON; "
    "PRAGMA wal_autocheckpoint = 2000"
)
"""A checkpoint holds a reply up for milliseconds, so there is one in some hundreds of commits."""
_TROUBLE = (sqlite3.Error, msgspec.DecodeError, UnicodeError)


@dataclass(frozen=True)
class Schema(Generic[Record]):
    """A table's name and the type of its records."""

    name: str
    type: type[Record]
    numbered: bool = False
    """Whether a record's key is its row's number, which spares the table an index."""

    @property
    def key_column(self) -> str:
        return "number" if self.numbered else "key"

    @cached_property
    def decoder(self) -> msgspec.json.Decoder[Record]:
        return msgspec.json.Decoder(self.type)


def journal_path(state: Path, member: str) -> Path:
    """Each journal has a folder to itself, so that a container can mount just that."""
    return state / "journals" / member / "journal.sqlite"


def journal_names(state: Path) -> list[str]:
    """The members, past or present, that have a journal here."""
    return sorted(path.parent.name for path in state.glob(str(journal_path(Path(), "*"))))


class Journal:
    def __init__(self, connection: sqlite3.Connection, name: str, lock: IO[bytes] | None = None) -> None:
        self.connection = connection
        self.name = name
        self._lock = lock
        self.inode = Path(name).stat().st_ino if lock else 0
        """Tells the file from a copy of it."""
        self._log: IO[bytes] | None = None
        self._synced = -1
        self._tables: dict[str, Table[Any]] = {}

    @classmethod
    def in_memory(cls) -> Self:
        return cls(sqlite3.connect(":memory:"), "the journal")

    @classmethod
    def open(cls, path: Path) -> Self:
        """Open or create the journal for its one writer."""
        with journal_errors(path), ExitStack() as on_failure:
            for folder in reversed(path.parents[:3]):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = on_failure.enter_context(_take_lock(path))
            if not path.exists():
                _create(path)
            with closing(_connect_to_read(path)) as reader:
                (verdict,) = reader.execute("PRAGMA quick_check(1)").fetchone()
            if verdict != "ok":
                raise sqlite3.DatabaseError(verdict.splitlines()[-1])
            connection = on_failure.enter_context(closing(sqlite3.connect(path)))
            connection.executescript(_WRITING)
            migrate(connection)
            on_failure.pop_all()
        return cls(connection, str(path), lock)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Open the journal read-only and as it stands at one moment, whether or not its agent is running."""
        with journal_errors(path):
            connection = _connect_to_read(path)
            if connection.execute("PRAGMA user_version").fetchone()[0] < FORMAT:
                with closing(connection) as old:
                    connection = migrated_copy(path, old)
        return cls(connection, str(path))

    def table(self, schema: Schema[Record]) -> "Table[Record]":
        """The table to write, made if need be."""
        if schema.name not in self._tables:
            self._tables[schema.name] = Table(self, schema)
        return self._tables[schema.name]

    def rows(
        self, schema: Schema[Record], clause: str = "", *values: object
    ) -> Iterator[tuple[int, str, Record]]:
        """Number, key and record for each row that an SQL `clause` selects; by default all, oldest first."""
        query = f"SELECT number, key, body FROM {schema.name} {clause or 'ORDER BY number'}"
        for number, key, body in self.query(schema, query, *values):
            try:
                yield number, key, schema.decoder.decode(body)
            except _TROUBLE as error:
                raise _failure(self.name, error) from error

    def records(self, schema: Schema[Record], clause: str = "", *values: object) -> Iterator[Record]:
        return (record for _, _, record in self.rows(schema, clause, *values))

    def find(self, schema: Schema[Record], key: Key) -> Record | None:
        return next(self.records(schema, f"WHERE {schema.key_column} = ?", key), None)

    def live(self, schema: Schema[Record]) -> list[Record]:
        return list(self.records(schema, "WHERE live = 1 ORDER BY number"))

    def last_number(self, schema: Schema[Any]) -> int:
        """That of the newest row, or 0."""
        rows = self.query(schema, f"SELECT max(number) FROM {schema.name}")
        return (rows and rows[0][0]) or 0

    def query(self, schema: Schema[Any], query: str, *values: object) -> Sequence[Any]:
        """The rows of any SQL `query` about `schema`; none if the journal has no such table."""
        with journal_errors(self.name):
            if table := self._tables.get(schema.name):
                table.flush()
            elif not self.connection.execute("SELECT 1 FROM pragma_table_info(?)", [schema.name]).fetchone():
                return []
            return self.connection.execute(query, values).fetchall()

    def commit(self) -> None:
        """From here on the changes outlast the process. Only `sync` makes them outlast a power cut."""
        try:
            for table in self._tables.values():
                if table.changed or table.deleted:
                    table.flush()
            self.connection.commit()
        except _TROUBLE as error:
            raise _failure(self.name, error) from error

    def discard(self) -> None:
        """Drop whatever wasn't committed."""
        with journal_errors(self.name):
            self.connection.rollback()
        for table in self._tables.values():
            table.cursor.close()
        self._tables.clear()

    def require_in_place(self) -> None:
        """What is written to a file that has been deleted or replaced is lost."""
        with suppress(OSError):
            if not self._lock or Path(self.name).stat().st_ino == self.inode:
                return
        raise Failure(f"{self.name} was deleted or replaced while in use")

    def sync(self) -> None:
        """Flush the write-ahead log, which is all that `synchronous = FULL` would add to each commit.

        Agents that share a disk would queue for it, though most of a coordinator's commits promise nothing.
        """
        if self._lock and self._synced != self.connection.total_changes:
            try:
                self._log = self._log or Path(f"{self.name}-wal").open("rb")  # noqa: SIM115 (closed with us)
                flush_to_disk(self._log.fileno())
            except OSError as error:
                raise _failure(self.name, error) from error
            self._synced = self.connection.total_changes

    def close(self) -> None:
        """Whatever wasn't committed is dropped."""
        for table in self._tables.values():
            table.cursor.close()  # or SQLite would put off closing, and leave the write-ahead log unmerged
        self.connection.close()
        for file in filter(None, (self._log, self._lock)):
            file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Table(Generic[Record]):
    """Records by key. A record that was `put` is stored as it stands at the next commit."""

    def __init__(self, journal: Journal, schema: Schema[Record]) -> None:
        self.journal = journal
        self.schema = schema
        self.changed: dict[Key, tuple[Record, bool]] = {}
        self.deleted: set[Key] = set()
        self.version = 0
        """Rises with each `flush` that writes."""
        self.cursor = journal.connection.cursor()
        self._select = f"SELECT body FROM {schema.name} WHERE {schema.key_column} = ?"
        self._upsert = (
            f"INSERT INTO {schema.name} (number, key, live, body) "
            f"VALUES ({'?1' if schema.numbered else 'NULL'}, ?1, ?2, CAST(?3 AS TEXT)) "
            f"ON CONFLICT ({schema.key_column}) DO UPDATE SET live = excluded.live, body = excluded.body"
        )
        with journal_errors(journal.name):
            self.cursor.execute(
                f"CREATE TABLE IF NOT EXISTS {schema.name} (number INTEGER PRIMARY KEY, key TEXT NOT NULL"
                f"{'' if schema.numbered else ' UNIQUE'}, live INTEGER NOT NULL, body TEXT NOT NULL)"
            )
            self.cursor.execute(
                f"CREATE INDEX IF NOT EXISTS {schema.name}_live ON {schema.name} (live) WHERE live = 1"
            )

    def get(self, key: Key) -> Record | None:
        if change := self.changed.get(key):
            return change[0]
        if key in self.deleted:
            return None
        try:
            if not self.journal.connection.in_transaction:
                self.cursor.execute("BEGIN")  # takes the file's locks once for the turn, not for each read
            row = self.cursor.execute(self._select, (key,)).fetchone()
            return self.schema.decoder.decode(row[0]) if row else None
        except _TROUBLE as error:
            raise _failure(self.journal.name, error) from error

    def __getitem__(self, key: Key) -> Record:
        record = self.get(key)
        if record is None:
            raise _failure(self.journal.name, sqlite3.DatabaseError(f"{self.schema.name} lacks {key!r}"))
        return record

    def put(self, key: Key, record: Record, live: bool = False) -> None:
        self.changed[key] = (record, live)

    def delete(self, key: Key) -> None:
        self.changed.pop(key, None)
        self.deleted.add(key)

    def live(self) -> dict[str, Record]:
        rows = self.journal.rows(self.schema, "WHERE live = 1 ORDER BY number")
        return {key: record for _, key, record in rows}

    def flush(self) -> None:
        self.version += bool(self.changed or self.deleted)
        if self.deleted:
            deletion = f"DELETE FROM {self.schema.name} WHERE {self.schema.key_column} = ?"
            self.cursor.executemany(deletion, [(key,) for key in self.deleted])
            self.deleted.clear()
        rows = [(key, int(live), _encode(record)) for key, (record, live) in self.changed.items()]
        self.cursor.executemany(self._upsert, rows)
        self.changed.clear()


def _connect_to_read(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
    connection.execute("BEGIN")
    kind, format = connection.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    if kind != APPLICATION_ID or format < 1:
        raise sqlite3.DatabaseError("it is not a Sutler journal")
    if format > FORMAT:
        raise Failure(
            f"{path} has format {format}, and this Sutler reads up to {FORMAT}. "
            "It was left untouched: upgrade Sutler to open it."
        )
    return connection


def in_use(path: Path) -> bool:
    """Whether an agent on this machine has the journal open."""
    return is_locked(path.with_suffix(".lock"))


def _take_lock(path: Path) -> IO[bytes]:
    lock_path = path.with_suffix(".lock")
    lock_path.touch(mode=0o600)
    lock = lock_path.open("rb")
    for _ in range(10):  # `in_use` holds the lock for an instant
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.02)
        else:
            return lock
    lock.close()
    raise Failure(f"{path.parent.name} is already running: another process holds {path}")


def _create(path: Path) -> None:
    """A journal appears whole or not at all, so an empty file is damage and never a fresh start."""
    draft = path.with_suffix(".new")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    with closing(sqlite3.connect(draft)) as connection:
        connection.execute("PRAGMA page_size = 16384")  # each page of a commit costs two system calls
        connection.executescript(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}")
    draft.rename(path)


@contextmanager
def journal_errors(name: Path | str) -> Iterator[None]:
    try:
        yield
    except (*_TROUBLE, OSError) as error:
        raise _failure(name, error) from error


def _failure(name: Path | str, error: Exception) -> Failure:
    if isinstance(error, sqlite3.ProgrammingError) and "closed" in str(error):
        return Failure(f"{name} is closed: its agent was stopped")
    if isinstance(error, OSError | sqlite3.OperationalError):
        return Failure(
            f"can't use {name}: {error}. Check that the disk has room and the file may be written."
        )
    return Failure(f"{name} is damaged ({error}). Restore it from a backup.")
