"""A pin moved, and a use no longer fits the release, or meets a definition that changed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from blastradius.diff.dependencies.gate import bumps_in
from blastradius.diff.patch import Patch
from blastradius.rules.shared.evidence import Evidence, detector

if TYPE_CHECKING:
    from blastradius.diff.dependencies.bumps import Bump
    from blastradius.diff.dependencies.verdict import Judged

# The report's list of the package's changed definitions has the rest.
_MOST_MERELY_CHANGED = 5


@detector("dependency-break")
def dependency_break(patch: Patch) -> Iterator[Evidence]:
    for bump in bumps_in(patch):
        from blastradius.rules.dependencies.edits import edits_for

        for use in (use for use in bump.uses if use.verdict.outcome == "broken"):
            yield _evidence(bump, use)._replace(edits=edits_for(use))


@detector("dependency-changed")
def dependency_changed(patch: Patch) -> Iterator[Evidence]:
    """One note for a definition that merely changed, and one for each use that has something to mend."""
    for bump in bumps_in(patch):
        uses = sorted(bump.uses, key=lambda use: (patch.head.layout.is_test(use.path), use.path, use.line))
        yield from (
            _evidence(bump, use) for use in uses if use.verdict.outcome in ("deprecated", "new default")
        )
        first: dict[str, Judged] = {}
        for use in (use for use in uses if use.verdict.outcome == "changed"):
            first.setdefault(use.verdict.cause, use)
        # A function's change is nearer to its use than that of some member of a class.
        best = sorted(
            first.values(), key=lambda use: bool(use.verdict.new and use.verdict.new.kind == "class")
        )
        yield from (_evidence(bump, use) for use in best[:_MOST_MERELY_CHANGED])


def _evidence(bump: Bump, use: Judged) -> Evidence:
    verdict = use.verdict
    whereabouts = f" (import it from {verdict.new_home})" if verdict.new_home else ""
    whereabouts += "".join(f" (it is '{new}' now)" for _, new in verdict.renamed)
    message = f"{bump.label}: {verdict.name} {verdict.text}{whereabouts}"
    return Evidence(use.node, message, verdict.cause, "certain" if verdict.is_proved else "likely")
