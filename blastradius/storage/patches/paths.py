"""Works out which paths of the repository the names in a patch stand for."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from blastradius.model.errors import BlastradiusError
from blastradius.storage.patches.records import FilePatch, Series, Side
from blastradius.storage.snapshot.listing import Listing, stays_inside

_OLD, _NEW = 0, 1
_DEEPEST_PREFIX = 32
_GIT_PREFIXES = frozenset("abciwo12")  # the usual two, and those of diff.mnemonicPrefix


class _Named(NamedTuple):
    file: FilePatch
    parts: tuple[list[str], list[str]]


class _Reading(NamedTuple):
    """Take the name on `side`, drop its first `strip` parts, and put `folder` before the rest."""

    side: int
    strip: int
    folder: str

    def paths(self, named: _Named) -> tuple[str, str]:
        old, new = (self.folder + "/".join(parts[self.strip :]) for parts in named.parts)
        if named.file.moves:
            return old, new
        return (new, new) if self.side == _NEW else (old, old)


def readings(series: Series, listing: Listing, root: Path, folder: str) -> Iterator[Series]:
    """The series with repository paths for names, in each way that finds the most files, likeliest first."""
    separator = "\\" if any(_is_from_windows(file) for commit in series for file in commit) else "/"

    def parts(side: Side) -> list[str]:
        return _parts(side.name.replace(separator, "/"), root)

    commits = [[_Named(file, (parts(file.old), parts(file.new))) for file in commit] for commit in series]
    files = [named for commit in commits for named in commit]

    scores = {reading: _files_found(reading, files, listing) for reading in _candidates(files, folder)}
    best = max(scores.values())
    likely = [reading for reading, score in scores.items() if score == best]
    if not best:  # only new files, or none that is there: nothing speaks for an unusual prefix
        likely = [reading for reading in likely if reading._replace(folder=likely[0].folder) == likely[0]]
        likely.sort(key=lambda reading: -_homes_found(reading, files, listing))
    seen = []
    for reading in likely:
        paths = [reading.paths(named) for named in files]
        if paths not in seen:
            seen.append(paths)
            yield [[named.file.named(*reading.paths(named)) for named in commit] for commit in commits]


def _files_found(reading: _Reading, files: list[_Named], listing: Listing) -> int:
    paths = (reading.paths(named) for named in files if named.file.action != "create")
    return sum(any(map(listing.entry, pair)) for pair in paths)


def _homes_found(reading: _Reading, files: list[_Named], listing: Listing) -> int:
    """How many of the new files, and of their folders, are there already."""
    folders = {path.rpartition("/")[0] for path in listing.files} | {"", reading.folder.rstrip("/")}
    paths = [reading.paths(named)[_NEW] for named in files]
    return sum((path in listing.files) + (path.rpartition("/")[0] in folders) for path in paths)


def _is_from_windows(file: FilePatch) -> bool:
    """A name with a slash in it, or the same on both sides, may hold a backslash of its own."""
    old, new = file.old.name, file.new.name
    return old != new and not file.moves and "\\" in old + new and "/" not in old + new


def _parts(name: str, root: Path) -> list[str]:
    """An absolute name keeps an empty first part, unless it lies in the repository."""
    first, *rest = name.removeprefix(f"{root.as_posix()}/").split("/")
    parts = [part for part in (first, *filter(None, rest)) if part != "."]
    leading = next((at for at, part in enumerate(parts) if part != ".."), len(parts))
    if ".." in parts[leading:]:
        raise _outside(repr(name))
    return parts


def _outside(quoted_name: str) -> BlastradiusError:
    return BlastradiusError(
        f"the patch names {quoted_name}, which lies outside the repository's files. "
        "Make the patch in the repository, with relative paths."
    )


def _candidates(files: list[_Named], folder: str) -> list[_Reading]:
    from_git = all(map(_has_git_prefixes, files))
    candidates = []
    for side in [_NEW] if from_git else [_NEW, _OLD]:
        natural = 1 if from_git else max(_prefix_depth(named, side) for named in files)
        # Dropping parts must not turn a path that leads outside into one that does not.
        if any(
            _escaping(_Reading(side, min(natural, len(named.parts[side]) - 1), ""), [named])
            for named in files
        ):
            continue
        deepest = min(_DEEPEST_PREFIX, *(len(named.parts[side]) for named in files))
        for strip in [natural] if from_git else [natural, *range(deepest)]:
            # git writes paths from the top wherever it is run; other tools write them from where they run.
            for start in dict.fromkeys(("", folder) if from_git else (folder, "")):
                if not _escaping(reading := _Reading(side, strip, start), files):
                    candidates.append(reading)
    if not candidates:
        raise _outside(_escaping(_Reading(_NEW, int(from_git), ""), files) or repr(files[0].file.new.name))
    return candidates


def _escaping(reading: _Reading, files: list[_Named]) -> str | None:
    """The first name that this reading puts outside, in quotes."""
    for named in files:
        for side, path in zip((named.file.old, named.file.new), reading.paths(named), strict=True):
            if not stays_inside(path):
                return repr(side.name)
    return None


def _has_git_prefixes(named: _Named) -> bool:
    old, new = named.parts
    if min(len(old), len(new)) < 2 or old[0] == new[0] or not _GIT_PREFIXES.issuperset((old[0], new[0])):
        return False
    return named.file.moves or old[1:] == new[1:]


def _prefix_depth(named: _Named, side: int) -> int:
    """How many leading parts tell the two sides apart, and so cannot belong to the path."""
    old, new = named.parts
    shared = 0
    while shared < min(len(old), len(new)) and old[-1 - shared] == new[-1 - shared]:
        shared += 1
    if shared and not named.file.moves:
        return len(named.parts[side]) - shared
    return int(old[:1] == ["a"] and new[:1] == ["b"] and not named.file.moves)
