"""A segment is the inverted index of one batch of blobs. It never changes, and its content names it.

In the cache, part 0 holds the number of buckets, part 1 the blob ids, and each further part a bucket:
for every word that hashes there, a newline, the word, and the positions of its blobs, each after a space.
"""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from zlib import crc32

from blastradius.storage.cache.store import Cache

KEY_PREFIX = "words:"
_BLOBS_PART = 1
_FIRST_BUCKET_PART = 2
_WORDS_PER_BUCKET = 256
_BUCKETS_READ_AT_ONCE = 96  # a typical run asks for most of these anyway


@dataclass(eq=False)
class Segment:
    cache: Cache
    key: str
    blobs: list[str]
    bucket_count: int
    buckets: dict[int, bytes] = field(default_factory=dict)

    @classmethod
    def build(cls, cache: Cache, words_by_blob: Iterable[tuple[str, Collection[bytes]]]) -> Segment:
        blobs: list[str] = []
        postings: defaultdict[bytes, list[bytes]] = defaultdict(list)
        for blob, words in words_by_blob:
            position = b" %d" % len(blobs)
            blobs.append(blob)
            for word in words:
                postings[word].append(position)
        count = len(postings) // _WORDS_PER_BUCKET + 1
        lines: list[list[bytes]] = [[b""] for _ in range(count)]
        for word, positions in postings.items():
            lines[crc32(word) % count].append(word + b"".join(positions))
        buckets = {number: b"\n".join([*bucket, b""]) for number, bucket in enumerate(lines)}
        name = hashlib.sha256(" ".join([str(count), *blobs]).encode()).hexdigest()[:32]
        return cls(cache, KEY_PREFIX + name, blobs, count, buckets)

    @classmethod
    def load(cls, cache: Cache, key: str, blobs: list[str]) -> Segment | None:
        count = cache.load(key)
        if count is None:
            return None
        parts = cache.load_parts(key) if int(count) <= _BUCKETS_READ_AT_ONCE else {}
        buckets = {part - _FIRST_BUCKET_PART: it for part, it in parts.items() if part >= _FIRST_BUCKET_PART}
        return cls(cache, key, blobs, int(count), buckets)

    def save(self) -> None:
        self.cache.save(self.key, b"%d" % self.bucket_count)
        self.cache.save(self.key, " ".join(self.blobs).encode(), _BLOBS_PART)
        for number, bucket in self.buckets.items():
            self.cache.save(self.key, bucket, _FIRST_BUCKET_PART + number)

    def blobs_with(self, word: bytes) -> list[str] | None:
        """None if the bucket is lost. Even an empty bucket is stored, so a loss never reads as "no blob"."""
        number = crc32(word) % self.bucket_count
        bucket = self.buckets.get(number) or self.cache.load(self.key, _FIRST_BUCKET_PART + number)
        if bucket is None:
            return None
        self.buckets[number] = bucket
        start = bucket.find(b"\n%b " % word)
        if start < 0:
            return []
        positions = bucket[start + len(word) + 1 : bucket.index(b"\n", start + 1)]
        return [self.blobs[int(position)] for position in positions.split()]


def blobs_of(cache: Cache, key: str) -> list[str]:
    """What a stored segment covers. Asking does not count as using it."""
    return (cache.load(key, _BLOBS_PART) or b"").decode().split()
