"""What an analysis could not see or left out, said aloud."""

from __future__ import annotations

from collections.abc import Iterator

from blastradius.diff.impact.patch_impact import Impact
from blastradius.diff.patch import Patch
from blastradius.model.report import Notice, Skipped
from blastradius.model.settings import FolderSettings
from blastradius.model.text import some
from blastradius.semantic.cuts import Cut
from blastradius.semantic.layout import PYTHON_SUFFIXES
from blastradius.semantic.program import Program


def skipped_files(patch: Patch) -> list[Skipped]:
    """Files that cannot be read, among those that changed or that hold a name which mattered."""
    reasons = {path: f"{reason} (in the base)" for path, reason in patch.base.files.unreadable.items()}
    for snapshot in (patch.base.snapshot, patch.head.snapshot):
        for path, skipped in snapshot.missing.items():
            if path in patch.changed_paths:
                snapshot.read(path)  # raises: a change that cannot be read cannot be judged
            reasons[path] = skipped.reason
    return [Skipped(*it) for it in sorted({**reasons, **patch.head.files.unreadable}.items())]


def notices(patch: Patch, impact: Impact) -> Iterator[Notice]:
    yield from unresolved_imports(patch.head)
    for fault in patch.settings.faults if isinstance(patch.settings, FolderSettings) else ():
        yield Notice("blind-spot", f"a settings file was passed over: {fault}")
    excluded = [
        path
        for path in patch.changed_paths
        if path.endswith(PYTHON_SUFFIXES) and patch.settings.excludes(path)
    ]
    if excluded:
        yield Notice("info", f"changed but excluded by the settings: {some(excluded)}")
    if patch.head.second_opinion and (left := patch.head.second_opinion.unanswered):
        yield Notice("cut", f"--deep left {left} possible edges as they were: jedi was not asked, or failed")
    yield from _cut_searches(patch.cuts.made)
    if unparsed := sorted(patch.base.unparsed | patch.head.unparsed):
        yield Notice("blind-spot", f"not fully read, since their syntax was not understood: {some(unparsed)}")
    walk = impact.walk
    if walk.partly_searched:
        names = some([symbol.qualname for symbol in walk.partly_searched])
        yield Notice(
            "cut",
            f"the impact lists only the nearest users of {names}; --all lists the rest. "
            "Calls that a changed signature breaks were searched for everywhere",
        )
    elif walk.is_cut:
        yield Notice(
            "cut",
            "the walk stopped before the farthest callers; --all goes further, `callers --depth` to the end",
        )


def _cut_searches(cuts: list[Cut]) -> Iterator[Notice]:
    """One notice for all the patterns that share their gaps."""
    gaps: dict[str, dict[str, None]] = {}
    for cut in cuts:
        gaps.setdefault(cut.pattern or "the impact and targets", {})[cut.what] = None
    askers: dict[tuple[str, ...], list[str]] = {}
    for pattern, whats in gaps.items():
        askers.setdefault(tuple(whats), []).append(pattern)
    for left_out, patterns in askers.items():
        yield Notice(
            "cut",
            f"for {', '.join(patterns)}, only the nearest {some(left_out)} were searched; --all searches all",
        )


def unresolved_imports(program: Program) -> Iterator[Notice]:
    imports = program.names.own_imports
    lost = sorted({module for (_, module), is_found in imports.items() if not is_found})
    if lost and sum(imports.values()) * 2 <= len(imports):
        yield Notice(
            "blind-spot",
            f"most imports that look like the project's own were not found ({some(lost)}), so callers may be "
            "missing. Name the folders that are on sys.path in the import-roots setting",
        )
