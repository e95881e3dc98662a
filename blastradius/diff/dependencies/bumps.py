"""Each package whose pin a patch moves, with what that does to the project."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from blastradius.diff.dependencies.gathering import Gathering, Pair, requirements_of, top_levels_of
from blastradius.diff.dependencies.moves import Move, governs, moves_of
from blastradius.diff.dependencies.survey import Survey, survey
from blastradius.diff.dependencies.verdict import Judged, Verdict
from blastradius.diff.dependencies.view import View, Views
from blastradius.diff.patch import Patch
from blastradius.model.report import Notice
from blastradius.semantic.memo import memoized
from blastradius.semantic.packages.import_names import (
    all_outside_imports,
    importers_of,
    installed_names,
    is_named_after,
)
from blastradius.storage.packages.release import Release, Unavailable
from blastradius.syntax.symbols import Module

# How often a survey is made again with the further packages that it asked for.
_MOST_ROUNDS = 3
UNUSED = Unavailable("the project does not import it")


class Bump(NamedTuple):
    pair: Pair
    # The names under which the project imports it. Without a release in hand they are a guess.
    top_levels: set[str]
    importers: list[Module]
    # None if it was not checked.
    views: Views | None
    uses: list[Judged]
    names: list[Verdict]

    @property
    def move(self) -> Move:
        return self.pair.move

    @property
    def requires(self) -> set[str]:
        return set(requirements_of(self.pair.new, self.move.pin.path))

    @property
    def label(self) -> str:
        """As in `flask 2.2.5 → 2.3.3`."""
        ends = (self.move.old, self.pair.old), (self.move.new, self.pair.new)
        said = [it.version if isinstance(it, Release) else pin.written for pin, it in ends if pin]
        return f"{self.move.package} {' → '.join(said)}"


@memoized
def bumps_of(patch: Patch) -> list[Bump]:
    """With the pins that the patch drops or adds, which are not surveyed."""
    projects = groupby(moves_of(patch), lambda move: move.home)
    return [bump for _, moves in projects for bump in _bumps(patch, list(moves))]


def _bumps(patch: Patch, moves: list[Move]) -> Iterator[Bump]:
    gathering = Gathering(patch, moves)
    surveys = _surveys(patch, gathering)
    for _ in range(_MOST_ROUNDS - 1):
        wanted = {top for views, _ in surveys.values() for view in views if view for top in view.wanted}
        if not gathering.fetch_wanted(wanted):
            break
        surveys = _surveys(patch, gathering)
    pairs = {move.package: Pair(move, UNUSED, UNUSED) for move in moves} | gathering.pairs
    for package, pair in pairs.items():
        if pair.move not in moves and package not in surveys:
            if isinstance(pair.new, Unavailable):
                message = f"what a moved package takes from {package} was not checked: {pair.new}"
                patch.notices.append(Notice("blind-spot", message))
            continue
        tops = top_levels_of(pair) or _guessed_names(patch, package)
        importers = [it for it in importers_of(patch.head, tops) if governs(patch.head, pair.move, it.path)]
        if package not in surveys:
            yield Bump(pair, tops, importers, None, [], [])
            continue
        views, found = surveys[package]
        uses = [use for use in found.uses if _package_of(views, use.verdict) == package]
        uses = [use for use in uses if governs(patch.head, pair.move, use.path)]
        names = [verdict for verdict in found.names if _package_of(views, verdict) == package]
        if pair.move in moves or uses or names:
            yield Bump(pair, tops, importers, views, uses, names)


def _surveys(patch: Patch, gathering: Gathering) -> dict[str, tuple[Views, Survey]]:
    """By package. One survey is for all that have both releases, and one for those with only the new."""
    pairs, program = gathering.pairs, patch.head
    old = {package: pair.old for package, pair in pairs.items() if isinstance(pair.old, Release)}
    new = {package: pair.new for package, pair in pairs.items() if isinstance(pair.new, Release)}
    moved = [it for it in new if pairs[it].move.old and pairs[it].move.new]
    both = [package for package in moved if package in old and old[package].version != new[package].version]
    alone = [package for package in moved if package not in old]
    # A package that the patch adds is not in the old view, and one that it drops not in the new.
    after = {package: release for package, release in new.items() if pairs[package].move.new}
    before = after | {package: release for package, release in old.items() if package in new}
    before = {package: release for package, release in before.items() if pairs[package].move.old}
    found: dict[str, tuple[Views, Survey]] = {}
    for packages, has_old in ((both, True), (alone, False)):
        if packages:
            views = Views(View(program, before) if has_old else None, View(program, after))
            in_view = after if has_old else packages
            tops = {top for package in in_view for top in top_levels_of(pairs[package])}
            paths = {path for path in program.files.blobs if governs(program, pairs[packages[0]].move, path)}
            found |= dict.fromkeys(packages, (views, survey(views, tops, paths)))
    return found


def _package_of(views: Views, verdict: Verdict) -> str:
    """The one whose definition it is or was, or else whose module was asked."""
    paths = [symbol.path for symbol in (verdict.new, verdict.old) if symbol and verdict.outcome != "broken"]
    owners = (view.packages.get(path) for path in (*paths, verdict.path) for view in views if view)
    inside = (
        package
        for view in views
        if view
        for path, package in view.packages.items()
        if path.startswith(f"{verdict.path}/")
    )
    return next(filter(None, owners), "") or next(inside, "")


def _guessed_names(patch: Patch, package: str) -> set[str]:
    imported = all_outside_imports(patch.head)
    return {*installed_names(patch.head, package)} or {
        top for top in imported if is_named_after(package, top)
    }
