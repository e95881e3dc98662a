"""A bounded store of bytes by key, where anything that goes wrong is a miss."""

from __future__ import annotations

import time
from contextlib import suppress
from zlib import crc32

from blastradius.storage.cache.database import Database
from blastradius.storage.cache.folder import MEGABYTE, cache_folder, database_file, max_bytes, our_files
from blastradius.storage.cache.provenance import may_be_shipped

_MAX_BUFFERED_BYTES = 32 * MEGABYTE
_USE_RESOLUTION_SECONDS = 3600  # uses are recorded this coarsely, so that most warm runs write nothing
_FILL_AFTER_EVICTION = 0.8


class Cache:
    """A key may have numbered parts, which are evicted together. Loading part 0 counts as using the key."""

    def __init__(self, digest: str, database: Database | None, bound: int) -> None:
        self._digest = digest
        self._database = database
        self._bound = bound
        self._unwritten: dict[tuple[str, int], bytes] = {}
        self._unwritten_bytes = 0
        self._used: set[str] = set()
        self._discarded: set[str] = set()

    @classmethod
    def open(cls, digest: str, enabled: bool = True) -> Cache:
        """The cache of whatever `digest` names. Values saved under another digest are never seen."""
        bound = max_bytes() if enabled else 0
        folder = cache_folder()
        if not bound or may_be_shipped(folder):
            return cls(digest, None, 0)
        return cls(digest, Database(database_file(folder, digest)), bound)

    def __enter__(self) -> Cache:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def load(self, key: str, part: int = 0) -> bytes | None:
        if (key, part) in self._unwritten:
            return self._unwritten[key, part]
        if self._database is None or key in self._discarded:
            return None
        used, checksum, value = self._database.read(key, part) or (None, None, None)
        if not isinstance(value, bytes) or checksum != self._checksum(key, part, value):
            return None
        if part == 0 and not (isinstance(used, int) and abs(time.time() - used) < _USE_RESOLUTION_SECONDS):
            self._used.add(key)
        return value

    def load_parts(self, key: str) -> dict[int, bytes]:
        """The sound parts of a key that an earlier run wrote. Asking does not count as using it."""
        rows = self._database.read_parts(key) if self._database and key not in self._discarded else []
        return {
            part: value
            for part, checksum, value in rows
            if isinstance(part, int)
            and isinstance(value, bytes)
            and checksum == self._checksum(key, part, value)
        }

    def save(self, key: str, value: bytes, part: int = 0) -> None:
        if self._database is None:
            return
        if self._unwritten_bytes > _MAX_BUFFERED_BYTES and part == 0:
            self.flush()
        self._unwritten[key, part] = value
        self._unwritten_bytes += len(value)

    def discard(self, key: str) -> None:
        if self._database is not None:
            self._discarded.add(key)
            self._unwritten = {place: value for place, value in self._unwritten.items() if place[0] != key}

    def keys(self, prefix: str) -> list[str]:
        """The keys with this prefix, last saved first."""
        unwritten = [key for key, part in reversed(self._unwritten) if part == 0 and key.startswith(prefix)]
        written = self._database.keys(prefix) if self._database else []
        return list(dict.fromkeys(unwritten + [key for key in written if key not in self._discarded]))

    def flush(self) -> None:
        if self._database is None:
            return
        if self._unwritten or self._used or self._discarded:
            rows = [
                (key, part, self._checksum(key, part, value), value)
                for (key, part), value in self._unwritten.items()
            ]
            self._database.write(rows, self._used, self._discarded, int(time.time()))
            self._unwritten, self._unwritten_bytes, self._used, self._discarded = {}, 0, set(), set()
        self._keep_within_bound(self._database)
        self._database.close()  # an idle server must not hold on to a file that was cleared

    def close(self) -> None:
        self.flush()

    def _checksum(self, key: str, part: int, value: bytes) -> int:
        """It covers the value's place too, since a damaged file can answer with the wrong row."""
        return crc32(value, crc32(f"{self._digest} {key} {part}".encode()))

    def _keep_within_bound(self, database: Database) -> None:
        sizes = our_files(database.file.parent)
        total = sum(sizes.values())
        for file, size in sizes.items():
            if total > self._bound and file.stem != database.file.stem:
                with suppress(OSError):
                    file.unlink()
                total -= size
        if (own := sizes.get(database.file, 0)) > self._bound:
            database.evict(1 - _FILL_AFTER_EVICTION * self._bound / own)
