"""One SQLite file of rows. No operation raises: a failed read finds nothing and a failed write is lost."""

import sqlite3
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from blastradius.storage.cache.folder import prepare

_LOCK_WAIT_SECONDS = 2.0
_PAUSE_AFTER_LOCK_SECONDS = 30.0
_LOCKED = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
_NOT_THE_FILES_FAULT = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)

# A rollback journal, unlike a write-ahead log, can be read from a read-only or network folder.
# Nothing is synced, because the checksums catch what a power cut leaves behind.
_SET_UP = "PRAGMA synchronous = OFF; PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON"
_CREATE = """CREATE TABLE IF NOT EXISTS entries
    (key TEXT, part INTEGER, used INTEGER, checksum INTEGER, value BLOB, PRIMARY KEY (key, part))"""

# The key, the part, the checksum and the value.
Row = tuple[str, int, int, bytes]


class Database:
    def __init__(self, file: Path) -> None:
        self.file = file
        self._connection: sqlite3.Connection | None = None
        self._paused_until = 0.0

    def read(self, key: str, part: int) -> tuple[object, object, object] | None:
        """The time of last use, the checksum and the value: of any type, if the file is damaged."""
        rows = self._query("SELECT used, checksum, value FROM entries WHERE key = ? AND part = ?", key, part)
        return rows[0] if rows else None

    def read_parts(self, key: str) -> list[tuple[object, object, object]]:
        """The number, the checksum and the value of every part. One query locks the file only once."""
        return self._query("SELECT part, checksum, value FROM entries WHERE key = ?", key)

    def keys(self, prefix: str) -> list[str]:
        """The keys with this prefix, last written first."""
        query = "SELECT key FROM entries WHERE key >= ? AND key < ? AND part = 0 ORDER BY rowid DESC"
        rows = self._query(query, prefix, f"{prefix}\x7f")
        return [key.decode(errors="replace") for (key,) in rows if isinstance(key, bytes)]

    def write(self, rows: Sequence[Row], used: Collection[str], discarded: Collection[str], now: int) -> None:
        if self._is_paused():
            return
        with self._surviving(), self._transaction() as connection:
            connection.executemany("DELETE FROM entries WHERE key = ?", [(key,) for key in discarded])
            connection.executemany(
                "UPDATE entries SET used = ? WHERE key = ? AND part = 0", [(now, key) for key in used]
            )
            connection.executemany(
                "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)",
                [(key, part, now, checksum, value) for key, part, checksum, value in rows],
            )

    def evict(self, share: float) -> None:
        """Delete at least this share of the content, least recently used keys first."""
        # The constant stands for a row's own overhead, so that tiny values count too.
        sizes = self._query(
            "SELECT CAST(key AS TEXT), total(length(value) + 128) FROM entries"
            " GROUP BY key ORDER BY max(used), max(rowid)"
        )
        excess = share * sum(size for _, size in sizes)
        doomed = []
        for key, size in sizes:
            if excess <= 0:
                break
            doomed.append((key,))
            excess -= size
        if doomed:
            with self._surviving(), self._transaction() as connection:
                connection.executemany("DELETE FROM entries WHERE key = CAST(? AS TEXT)", doomed)

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(sqlite3.Error):
                connection.close()

    def _query(self, query: str, *parameters: object) -> list[Any]:
        with self._surviving():
            if not self._is_paused() and (self._connection is not None or self._has_content()):
                return self._connected().execute(query, parameters).fetchall()
        return []

    def _has_content(self) -> bool:
        """A file is empty while the run that creates it has not committed."""
        return self.file.is_file() and self.file.stat().st_size > 0

    def _is_paused(self) -> bool:
        return time.monotonic() < self._paused_until

    def _connected(self) -> sqlite3.Connection:
        if self._connection is None:
            if self.file.is_symlink():
                raise OSError("the cache is never read or written through a link")
            self._connection = sqlite3.connect(
                self.file, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._connection.text_factory = bytes
            self._connection.executescript(_SET_UP)
        return self._connection

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self.close()  # another run may have replaced the file since it was opened
        prepare(self.file.parent)
        connection = self._connected()
        if not self._has_content():
            connection.execute("PRAGMA auto_vacuum = FULL")  # so that eviction shrinks the file
        connection.execute("BEGIN IMMEDIATE")
        connection.execute(_CREATE)
        yield connection
        connection.execute("COMMIT")

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            self.close()
        except (sqlite3.Error, UnicodeError, MemoryError) as error:  # damage can raise any of them
            self.close()
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in _LOCKED:  # waiting anew for each of hundreds of reads would stall the run
                self._paused_until = time.monotonic() + _PAUSE_AFTER_LOCK_SECONDS
            elif code not in _NOT_THE_FILES_FAULT and "no such table: entries" not in str(error):
                with suppress(OSError):
                    self.file.unlink()
