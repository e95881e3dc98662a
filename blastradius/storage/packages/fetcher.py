"""Gets releases from the cache, which holds them by their wheels' content, or else from the index."""

import hashlib
import json
import re
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from packaging.specifiers import SpecifierSet

from blastradius.model.progress import Progress
from blastradius.storage.cache.store import Cache
from blastradius.storage.packages.pip import download
from blastradius.storage.packages.release import Release, Unavailable

_AT_ONCE = 4
# The newest release of a range changes, so the index is asked again after this long.
_RANGE_SECONDS = 24 * 3600
_ALGORITHMS = ("sha256", "sha384", "sha512")


class Order(NamedTuple):
    package: str
    allowed: SpecifierSet
    # As `sha256:HEX`. If there are any, the wheel must have one of them.
    hashes: frozenset[str] = frozenset()

    @property
    def key(self) -> str:
        return f"order {self.package}{self.allowed}"

    def accepts(self, hashes: list[str]) -> bool:
        return not self.hashes or not self.hashes.isdisjoint(hashes)


class _Wheel(NamedTuple):
    hashes: list[str]
    release: Release
    fetched_at: float


class Fetcher:
    def __init__(self, use_cache: bool, progress: Progress) -> None:
        self._use_cache = use_cache
        self._progress = progress
        self._known: dict[Order, Release] = {}

    def fetch(self, orders: Iterable[Order]) -> dict[Order, Release | Unavailable]:
        """A failure is not remembered: a server that is asked again may be back online."""
        wanted, failures = list(dict.fromkeys(orders)), dict[Order, Unavailable]()
        with Cache.open("releases 1", self._use_cache) as cache, ThreadPoolExecutor(_AT_ONCE) as pool:
            stored = {order: _stored(cache, order) for order in wanted if order not in self._known}
            self._known |= {order: wheel.release for order, wheel in stored.items() if wheel}
            due = [order for order, wheel in stored.items() if not wheel or _is_old(order, wheel)]
            downloads = [(order, pool.submit(_downloaded, order)) for order in due]
            for done, (order, pending) in enumerate(downloads):
                self._progress("Fetching wheels", done, len(due))
                try:
                    wheel = pending.result()
                except Unavailable as reason:
                    failures[order] = reason
                else:
                    self._known[order] = wheel.release
                    cache.save(wheel.hashes[0], wheel.release.encode())
                    cache.save(order.key, json.dumps([wheel.hashes, wheel.fetched_at]).encode())
        return {order: self._known.get(order) or failures[order] for order in wanted}


def _stored(cache: Cache, order: Order) -> _Wheel | None:
    hashes, fetched_at = json.loads(cache.load(order.key) or b'[[""], 0]')
    encoded = cache.load(hashes[0]) if order.accepts(hashes) else None
    return _Wheel(hashes, Release.decode(encoded), fetched_at) if encoded else None


def _is_old(order: Order, wheel: _Wheel) -> bool:
    is_range = not re.fullmatch(r"==[^*,]+", str(order.allowed))
    return is_range and time.time() - wheel.fetched_at > _RANGE_SECONDS


def _downloaded(order: Order) -> _Wheel:
    with TemporaryDirectory(prefix="blastradius-wheel-") as folder:
        file = download(order.package, order.allowed, Path(folder))
        hashes = [_hash_of(file, algorithm) for algorithm in _ALGORITHMS]
        if not order.accepts(hashes):
            raise Unavailable(f"the hash of {file.name} is not among those that the project pins")
        return _Wheel(hashes, Release.in_wheel(file), time.time())


def _hash_of(file: Path, algorithm: str) -> str:
    with file.open("rb") as stream:
        return f"{algorithm}:{hashlib.file_digest(stream, algorithm).hexdigest()}"
