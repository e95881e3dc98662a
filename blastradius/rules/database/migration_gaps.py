"""What a changed model needs from the migrations, and does not get."""

import re

from blastradius.diff.patch import Patch
from blastradius.frameworks.orm.migrations import all_steps, migrations_of
from blastradius.frameworks.orm.models import Model
from blastradius.frameworks.orm.protocol import Step
from blastradius.rules.database.schema_changes import (
    ColumnChange,
    changed_migrations,
    column_changes,
    stored_columns,
)
from blastradius.syntax.ancestry import module_of

_VERBS = {"added": "adds", "removed": "drops", "altered": "alters"}


def gaps_of(patch: Patch, old: Model | None, new: Model) -> list[str]:
    """Each as a phrase, such as "adds 'pinned'". Empty also if the model has no migrations at all."""
    old = old if old and old.is_migrated else None
    tool = new.orm.migrations
    table = tool.table_key(new)
    is_renamed = old is not None and old.table != new.table
    changes = (
        list(column_changes(old, new))
        if old
        else [ColumnChange("added", column) for column in stored_columns(new)]
    )
    migrations = migrations_of(new) if table and (changes or is_renamed or not old) else []
    if not migrations:
        return []
    edited = {migration.module for migration in changed_migrations(patch)}
    steps = all_steps(patch.head, migrations)
    fresh = [step for step in steps if module_of(step.node) in edited]
    if any(
        step.kind == "unknown" or not (step.table or step.kind in ("data", "constraint")) for step in fresh
    ):
        return []
    columns = _columns_after(steps, table)
    is_new_name = is_renamed and not any(step.kind in ("rename-table", "create") for step in fresh)
    lacks_table = (columns is None and (old is None or is_renamed)) or (is_new_name and tool.tracks_state)
    if lacks_table and not _is_in_sql(steps, new.table or table):
        return [f"{'renames' if old else 'creates'} its table '{new.table}'"]
    if columns is None and not tool.tracks_state and not _is_known(steps, table):
        return []  # a table that no migration ever made is looked after in some other way
    return [
        f"{_VERBS[change.kind]} '{change.name}'"
        for change in changes
        if not _is_covered(change, columns, [step for step in fresh if step.table in (table, "")], new)
        and not _is_in_sql(fresh, change.name)
    ]


def _columns_after(steps: list[Step], table: str) -> set[str] | None:
    """The table's columns once all steps have run; None if they leave no such table."""
    tables: dict[str, set[str]] = {}
    for step in steps:
        if step.kind == "create":
            tables[step.table] = set()
        elif step.kind in ("delete", "rename-table"):
            columns = tables.pop(step.table, set())
            tables.update({step.new_name: columns} if step.new_name else {})
        elif step.table in tables and step.kind in ("add", "drop", "rename"):
            tables[step.table].discard(step.column)
            tables[step.table].update([] if step.kind == "drop" else [step.new_name or step.column])
    return tables.get(table)


def _is_known(steps: list[Step], table: str) -> bool:
    return any(step.table == table for step in steps) or not any(
        step.kind in ("create", "unknown") for step in steps
    )


def _is_covered(change: ColumnChange, columns: set[str] | None, fresh: list[Step], model: Model) -> bool:
    if any(
        change.name in (step.column, step.new_name) or (step.kind == "add" and not step.column)
        for step in fresh
    ):
        return True
    if change.kind == "altered":
        return any(step.kind == "constraint" for step in fresh) and not model.orm.migrations.tracks_state
    # The migration may have come first, in an earlier patch.
    return columns is not None and (change.name in columns) == (change.kind == "added")


def _is_in_sql(steps: list[Step], name: str) -> bool:
    modules = dict.fromkeys(module_of(step.node) for step in steps if step.runs_sql)
    statement = re.compile(rf"(?:alter|create)\s+table\b[^;]{{0,400}}?\b{re.escape(name)}\b", re.IGNORECASE)
    return any(statement.search(module.text) for module in modules)
