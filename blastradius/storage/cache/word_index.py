"""Which blobs hold a word, from stored segments where there are any and from the blobs where not."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice

from blastradius.storage.cache.segments import KEY_PREFIX, Segment, blobs_of
from blastradius.storage.cache.store import Cache

WordsOf = Callable[[Sequence[str]], Iterable[tuple[str, Collection[bytes]]]]

_BLOBS_PER_SEGMENT = 4096  # bounds the memory that building takes
_SPARE_SEGMENTS = 12  # each one costs every query a look-up
_SMALL_SEGMENT_BLOBS = 64
_IDLE_SMALL_SEGMENTS = 64  # every saved edit leaves one behind, and each costs every run a look-up

# Each segment in use, and the blobs that it answers for.
_Shares = dict[Segment, set[str]]


class WordIndex:
    """`words_of` yields each blob with its words, which hold no whitespace."""

    def __init__(self, cache: Cache, blobs: Collection[str], words_of: WordsOf) -> None:
        self._cache = cache
        self._blobs = blobs
        self._words_of = words_of
        self._shares: _Shares | None = None

    def blobs_with(self, word: bytes) -> set[str]:
        if self._shares is None:
            self._shares = self._cover()
        found: set[str] = set()
        if word.split() != [word]:
            return found
        waiting = list(self._shares)
        while waiting:
            segment = waiting.pop()
            holders = segment.blobs_with(word)
            if holders is not None:
                found |= self._shares[segment].intersection(holders)
                continue
            self._cache.discard(segment.key)
            rebuilt = self._index(self._shares[segment])
            del self._shares[segment]
            self._shares.update(rebuilt)
            waiting.extend(rebuilt)
        return found

    def _cover(self) -> _Shares:
        lacking = set(self._blobs)
        most_segments = _SPARE_SEGMENTS + len(lacking) // _BLOBS_PER_SEGMENT
        shares: _Shares = {}
        idle = []
        for key in self._cache.keys(KEY_PREFIX):  # newest first, so a merged segment displaces its sources
            if not lacking:
                break
            blobs = blobs_of(self._cache, key)
            share = lacking.intersection(blobs)
            if share and (segment := Segment.load(self._cache, key, blobs)):
                shares[segment] = share
                lacking -= share
            elif len(blobs) <= _SMALL_SEGMENT_BLOBS:
                idle.append(key)
        for key in idle[_IDLE_SMALL_SEGMENTS:]:
            self._cache.discard(key)
        if len(shares) > most_segments:
            lacking |= self._dissolve_smallest(shares, len(shares) - most_segments + _SPARE_SEGMENTS // 2)
        return shares | self._index(lacking)

    def _dissolve_smallest(self, shares: _Shares, count: int) -> set[str]:
        """Give up the segments that answer for least. Their blobs are indexed again, together."""
        freed: set[str] = set()
        for segment in sorted(shares, key=lambda segment: len(shares[segment]))[:count]:
            freed |= shares.pop(segment)
            if len(segment.blobs) <= _SMALL_SEGMENT_BLOBS:  # a large one may serve another repository
                self._cache.discard(segment.key)
        return freed

    def _index(self, blobs: set[str]) -> _Shares:
        shares: _Shares = {}
        words = iter(self._words_of(sorted(blobs)) if blobs else ())
        while (segment := Segment.build(self._cache, islice(words, _BLOBS_PER_SEGMENT))).blobs:
            segment.save()
            shares[segment] = blobs.intersection(segment.blobs)
        return shares
