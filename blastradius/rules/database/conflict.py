"""A migration history with two ends, or with a hole."""

from __future__ import annotations

from collections.abc import Iterator
from posixpath import dirname
from typing import TYPE_CHECKING

from blastradius.diff.patch import Patch
from blastradius.frameworks.orm.migration_paths import migration_paths
from blastradius.model.grades import Level
from blastradius.model.text import quoted
from blastradius.rules.shared.evidence import Evidence, detector

if TYPE_CHECKING:
    from blastradius.frameworks.orm.protocol import Migration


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
        if not missing and all(migration.is_plain for migration in after):
            yield from _forks(folder, before, after)


def _forks(folder: str, before: list[Migration], after: list[Migration]) -> Iterator[Evidence]:
    from blastradius.frameworks.orm.migrations import heads_of

    if before:  # a history that starts in a new folder is that of another database
        apart = {new.folder for new in after if not new.parents} - {old.folder for old in before}
        kept = {old.name for old in before}
        after = [new for new in after if new.folder not in apart or new.name in kept]
    heads, had = heads_of(after), {head.name for head in heads_of(before)}
    known = {old.name: {*old.parents} for old in before}
    moved = [new for new in after if known.get(new.name) != {*new.parents} and new.folder == folder]
    if len(heads) <= max(1, len(had)) or any(new.is_branch for new in moved):
        return
    # The fault is where the new line leaves the old one, unless only new lines part.
    ends = had | {new.name for new in moved}
    forks = [new for new in moved if ends.isdisjoint(new.parents)]
    forks = forks or [new for new in moved if new in heads][-1:]
    message = f"the history now has {len(heads)} heads, {quoted(head.name for head in heads)}"
    level: Level = "warning" if any(old.is_branch for old in before) else "error"
    for migration in forks:
        own = [dependency.node for dependency in migration.dependencies if dependency.app == migration.app]
        yield Evidence(own[0] if own else migration.anchor, message, migration.module.scope, at_most=level)
