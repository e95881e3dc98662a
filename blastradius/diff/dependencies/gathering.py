"""Gets the releases that one project's moves are judged by: fetched, or else as they are installed."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from blastradius.diff.dependencies.moves import Move, choices, pins_at
from blastradius.diff.dependencies.view import ANY_NEW_PACKAGE
from blastradius.diff.patch import Patch
from blastradius.semantic.packages.import_names import (
    all_outside_imports,
    is_imported,
    is_named_after,
    may_provide,
)
from blastradius.semantic.packages.pin import Pin
from blastradius.storage.packages.fetcher import Fetcher, Order
from blastradius.storage.packages.release import Release, Unavailable
from blastradius.syntax.facts.words import WordContext

_MOST_HOSTS = 3


class Pair(NamedTuple):
    move: Move
    old: Release | Unavailable
    new: Release | Unavailable
    # Why these releases stand for the pins, where one is a range.
    why: tuple[str, str] = ("", "")


class Gathering:
    """`pairs` grows: by the moves that the project may use, and then by what those need."""

    def __init__(self, patch: Patch, moves: list[Move]) -> None:
        self._patch = patch
        self._moves = {move.package: move for move in moves}
        self._home = moves[0].home
        self._pins = [pins_at(side, self._home) for side in (patch.base, patch.head)]
        self.pairs: dict[str, Pair] = {}
        if patch.fetcher:
            self._fetch_used(patch.fetcher)
        else:
            self.pairs = {move.package: self._installed(move) for move in moves if move.new}

    def fetch_wanted(self, top_levels: set[str]) -> bool:
        """Adds what the libraries require under these names. Whether there was any."""
        wanted = [
            move
            for move, is_new in self._required()
            if any(may_provide(move.package, top) for top in top_levels - {ANY_NEW_PACKAGE})
            or (is_new and ANY_NEW_PACKAGE in top_levels)
        ]
        return self._patch.fetcher is not None and self._fetch(self._patch.fetcher, wanted)

    def _fetch_used(self, fetcher: Fetcher) -> None:
        moves = list(self._moves.values())
        self._fetch(fetcher, [move for move in moves if self._is_named(move.package)])
        provided = {top for pair in self.pairs.values() for top in top_levels_of(pair)}
        pinned = self._pins[1].keys() - self._moves.keys()
        # Only its wheel tells the name under which a package such as Pillow is imported.
        unexplained = all_outside_imports(self._patch.head) - provided
        if any(not any(is_named_after(it, top) for it in pinned) for top in unexplained):
            self._fetch(fetcher, moves)
        # A part that a release splits off comes back with a package that the patch adds.
        added = [move for move in moves if not move.old]
        self._fetch(fetcher, [it for it in added if any(may_provide(it.package, top) for top in provided)])
        for move in moves:
            if move.old and move.new and not self._is_named(move.package):
                self._fetch(fetcher, self._hosts_of(move)[:_MOST_HOSTS])
        while self._fetch(fetcher, [move for move, _ in self._required() if self._matters(move)]):
            pass

    def _is_named(self, package: str) -> bool:
        spelled = package.replace("-", "_")
        in_strings = self._patch.head.files.containing(spelled, WordContext.AFTER_QUOTE)
        return bool(in_strings - {"setup.py"}) or is_imported(self._patch.head, package)

    def _matters(self, required: Move) -> bool:
        """Whether it moves too: by its own pin, or because the new release requires another version."""
        if required.package in self._moves:
            return True
        before, after = required.old, required.new
        if not before or not after or before.allowed == after.allowed:
            return False
        is_forced = after.floor is not None and not before.allowed.contains(after.floor, prereleases=True)
        return is_forced or self._is_named(required.package)

    def _hosts_of(self, move: Move) -> list[Move]:
        """The packages that the project imports and that build on this one, as Flask does on Werkzeug."""
        pins = [pin for several in self._pins[1].values() for pin in several if move.package in pin.needs]
        return [
            self._moves.get(pin.package) or Move(pin.package, self._home, pin, pin)
            for pin in pins
            if self._is_named(pin.package)
        ]

    def _required(self) -> Iterator[tuple[Move, bool]]:
        """What the releases in hand require and is not in hand, and whether only the new ones do."""
        for pair in list(self.pairs.values()):
            before, after = (requirements_of(it, pair.move.pin.path) for it in (pair.old, pair.new))
            for package in sorted((before.keys() | after.keys()) - self.pairs.keys()):
                own = sorted(self._pins[1].get(package, ()), key=lambda pin: pin.version is None)
                old, new = (own[0], own[0]) if own else (before.get(package), after.get(package))
                move = self._moves.get(package) or Move(package, self._home, old or new, new or old)
                yield move, package not in before

    def _fetch(self, fetcher: Fetcher, moves: Iterable[Move]) -> bool:
        fresh = {move.package: move for move in moves if move.package not in self.pairs}
        plans = {package: self._plan(move) for package, move in fresh.items()}
        got = fetcher.fetch(order for plan in plans.values() for order, _ in plan if order)
        elsewhere = Unavailable("it is pinned to a URL or path, and only an index is asked")
        for package, ((before, old_why), (after, new_why)) in plans.items():
            old, new = (got[order] if order else elsewhere for order in (before, after))
            self.pairs[package] = Pair(fresh[package], old, new, (old_why, new_why))
        return bool(fresh)

    def _plan(self, move: Move) -> list[tuple[Order | None, str]]:
        pins = move.old or move.pin, move.new or move.pin
        return [
            (None if pin.origin else Order(move.package, allowed, pin.hashes), why)
            for pin, (allowed, why) in zip(pins, choices(*pins), strict=True)
        ]

    def _installed(self, move: Move) -> Pair:
        environment, new = self._patch.head.environment, Unavailable("--fetch compares the two releases")
        for found in environment.distributions() if environment else ():
            if found.name == move.package and move.new and not move.new.origin:
                with suppress(ValueError, Unavailable):
                    if move.new.allowed.contains(found.version, prereleases=True):
                        return Pair(move, new, Release.installed(found))
                return Pair(move, new, Unavailable(f"{found.version} is installed; {new}"))
        return Pair(move, new, new)


def top_levels_of(pair: Pair) -> set[str]:
    return {top for it in (pair.old, pair.new) if isinstance(it, Release) for top in it.top_levels}


def requirements_of(release: Release | Unavailable, path: str) -> dict[str, Pin]:
    """Without those of its extras. They count as pins of the file that pins the release."""
    found = {}
    for line in release.requires if isinstance(release, Release) else ():
        with suppress(InvalidRequirement):
            asked = Requirement(line)
            if "extra" not in str(asked.marker or "") and "===" not in line:
                package = canonicalize_name(asked.name)
                found[str(package)] = Pin(package, asked.specifier, path, origin=asked.url or "")
    return found
