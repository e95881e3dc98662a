"""A model's table changed, and the migrations do not know."""

from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.rules.shared.evidence import Evidence, detector


@detector("migration-drift")
def migration_drift(patch: Patch) -> Iterator[Evidence]:
    if not any(
        change.symbol.kind == "class" or (change.symbol.owner and change.symbol.kind == "variable")
        for change in patch.source_changes
    ):
        return
    from blastradius.rules.database.schema_changes import changed_models

    for old, new in changed_models(patch):
        from blastradius.rules.database.migration_gaps import gaps_of

        if new.is_migrated and (gaps := gaps_of(patch, old, new)):
            message = f"{new.name} changed, and no migration {' or '.join(gaps)}"
            yield Evidence(new.symbol, message, new.symbol)
