"""A migration history with two ends, or with a hole."""

from __future__ import annotations

from collections.abc import Iterator
from posixpath import dirname
from typing import TYPE_CHECKING

from blastradius.diff.patch import Patch
from blastradius.frameworks.orm.migration_paths import migration_paths
from blastradius.model.grades import Level
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.shared.wording import quoted

if TYPE_CHECKING:
    from blastradius.frameworks.orm.migrations import Migration


@detector("migration-conflict")
def migration_conflicts(patch: Patch) -> Iterator[Evidence]:
    paths = migration_paths(patch.head, patch.changed_paths)
    folders = dict.fromkeys(map(dirname, paths))
    for folder in folders:
        from blastradius.frameworks.orm.migrations import missing_dependencies, whole_history

        before, after = whole_history(patch.base, folder), whole_history(patch.head, folder)
        known = {
            (dependency.app, dependency.name) for _, dependency in missing_dependencies(patch.base, before)
        }
        missing = missing_dependencies(patch.head, after)
        for migration, needed in missing:
            if (needed.app, needed.name) not in known and migration.folder == folder:
                message = f"{migration.name} depends on '{needed.name}', and there is no such migration"
                yield Evidence(needed.node, message, migration.module.scope)
        if not missing and all(it.is_plain for it in after):
            yield from _forks(folder, before, after)


def _forks(folder: str, before: list[Migration], after: list[Migration]) -> Iterator[Evidence]:
    from blastradius.frameworks.orm.migrations import heads_of

    heads, had = heads_of(after), {head.name for head in heads_of(before)}
    known = {it.name: _parents(it) for it in before}
    moved = [it for it in after if known.get(it.name) != _parents(it) and it.folder == folder]
    if len(heads) <= max(1, len(had)) or any(it.is_branch for it in moved):
        return
    # The fault is where the new line leaves the old one, unless only new lines part.
    ends = had | {it.name for it in moved}
    forks = [it for it in moved if not _parents(it) & ends] or [it for it in moved if it in heads][-1:]
    message = f"the history now has {len(heads)} heads, {quoted(head.name for head in heads)}"
    level: Level = "warning" if any(it.is_branch for it in before) else "error"
    for migration in forks:
        own = [dependency.node for dependency in migration.dependencies if dependency.app == migration.app]
        yield Evidence(own[0] if own else migration.anchor, message, migration.module.scope, at_most=level)


def _parents(migration: Migration) -> set[str]:
    return {dependency.name for dependency in migration.dependencies if dependency.app == migration.app}
