"""Which pins a patch moves, adds or drops, and which files each one speaks for."""

from posixpath import dirname
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from blastradius.diff.patch import Patch
from blastradius.semantic.memo import memoized
from blastradius.semantic.packages.listings import is_lock, listings
from blastradius.semantic.packages.pin import Pin
from blastradius.semantic.packages.requirements import pins_in
from blastradius.semantic.program import Program


class Move(NamedTuple):
    package: str
    # The folder of the project whose pin it is.
    home: str
    old: Pin | None
    new: Pin | None

    @property
    def pin(self) -> Pin:
        either = self.new or self.old
        assert either is not None
        return either


class Choice(NamedTuple):
    """The release that stands for a pin: the newest that `allowed` admits. `why` is empty for one version."""

    allowed: SpecifierSet
    why: str = ""


@memoized
def moves_of(patch: Patch) -> list[Move]:
    """Outermost project first. A workspace's member that moves with the root's lock is not told twice."""
    sides = patch.base, patch.head
    changed = [(side, path) for side in sides for path in patch.changed_paths if path in listings(side)]
    found: list[Move] = []
    for home in sorted({_home_of(side, path) for side, path in changed}):
        before, after = (pins_at(side, home) for side in sides)
        unread = patch.base.unparsed | patch.head.unparsed
        for package in sorted(before.keys() | after.keys()):
            old, new = (
                [pin for pin in it.get(package, ()) if pin.path not in unread] for it in (before, after)
            )
            move = Move(package, home, _leading(old, new), _leading(new, old))
            is_told = any(_ends(other) == _ends(move) and is_in(other.home, home) for other in found)
            if _asked(move.old) != _asked(move.new) and not is_told:
                found.append(move)
    return found


@memoized
def pins_at(program: Program, home: str) -> dict[str, list[Pin]]:
    """By package: the project's own pins, and what the lock file of a workspace around it says of those."""
    found: dict[str, list[Pin]] = {}
    for path in (path for path, folder in listings(program).items() if folder == home):
        for pin in pins_in(program, path):
            found.setdefault(pin.package, []).append(pin)
    own = set(found)
    for path, folder in listings(program).items():
        is_around = is_lock(path) and is_in(folder, home)
        if folder != home and (is_around or _home_of(program, path) == home):
            for pin in pins_in(program, path):
                if (pin.package in own) == is_around:
                    found.setdefault(pin.package, []).append(pin)
    return found


@memoized
def homes_above(program: Program, folder: str) -> list[str]:
    """The projects that hold the folder and list packages, innermost first."""
    homes = {_home_of(program, path) for path in listings(program)}
    return sorted((home for home in homes if is_in(home, folder)), reverse=True)


def governs(program: Program, move: Move, path: str) -> bool:
    """Whether the file gets the package by this pin, and not by a version of a nearer project's own."""
    nearer = [home for home in homes_above(program, dirname(path)) if len(home) > len(move.home)]
    return is_in(move.home, path) and not any(
        pin.version and pin.version != move.pin.version
        for home in nearer
        for pin in pins_at(program, home).get(move.package, ())
    )


def is_in(folder: str, path: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


def choices(old: Pin, new: Pin) -> tuple[Choice, Choice]:
    """An installer takes a range's newest release. Where the ceiling stays, only the oldest ones differ."""
    before, after = (Choice(pin.allowed, "the newest release") for pin in (old, new))
    if old.allowed != new.allowed and (not old.ceiling or old.ceiling == new.ceiling):
        below = Choice(old.allowed & f"<{new.floor}", "the last excluded release") if new.floor else before
        before = _oldest(old) or below
    if old.allowed != new.allowed and old.ceiling == new.ceiling:
        after = _oldest(new) or after
    return _exact(old) or before, _exact(new) or after


def _exact(pin: Pin) -> Choice | None:
    return Choice(SpecifierSet(f"=={pin.version}")) if pin.version else None


def _oldest(pin: Pin) -> Choice | None:
    return Choice(SpecifierSet(f"=={pin.floor}"), "the oldest release") if pin.floor else None


@memoized
def _home_of(program: Program, listing: str) -> str:
    """A folder without Python, such as `docker/`, lists the packages of the code around it."""
    home = listings(program)[listing]
    while home and not any(path.startswith(f"{home}/") for path in program.files.blobs):
        home = dirname(home)
    return home


def _leading(pins: list[Pin], others: list[Pin]) -> Pin | None:
    """The pin that the other revision lacks or, if that is a range, the version or address that fills it."""
    kept = {(other.path, _asked(other)) for other in others}
    moved = [pin for pin in pins if (pin.path, _asked(pin)) not in kept] or pins
    best = max(moved, key=_precision, default=None)
    if best is None or best.version or best.origin:
        return best
    filling = [
        pin
        for pin in pins
        if (pin.origin and is_lock(pin.path))
        or (pin.version and best.allowed.contains(pin.version, prereleases=True))
    ]
    return max(filling, key=_precision, default=best)


def _precision(pin: Pin) -> tuple[bool, Version, bool, bool]:
    return bool(pin.origin), pin.version or Version("0"), is_lock(pin.path), bool(pin.allowed)


def _asked(pin: Pin | None) -> object:
    return pin and (pin.allowed, pin.origin)


def _ends(move: Move) -> object:
    return move.package, _asked(move.old), _asked(move.new)
