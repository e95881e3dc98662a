"""A migration that works only on an empty database, or takes a column away from code that uses it."""

from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.orm.migration_paths import migration_paths
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.syntax.ancestry import module_of


@detector("unsafe-migration")
def unsafe_migrations(patch: Patch) -> Iterator[Evidence]:
    if migration_paths(patch.head, patch.changed_paths):
        from blastradius.rules.database.migration_risks import risks_of

        for step, risk in risks_of(patch):
            yield Evidence(step.node, risk, module_of(step.node).scope)
