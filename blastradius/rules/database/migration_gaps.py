"""What a changed model needs from the migrations, and does not get."""

import ast
import re

from blastradius.diff.patch import Patch
from blastradius.frameworks.orm.migration_paths import is_above, is_in_history
from blastradius.frameworks.orm.migrations import all_steps, migrations_of
from blastradius.frameworks.orm.models import Model, model_of, model_of_table
from blastradius.frameworks.orm.protocol import Migration, Step, Stored
from blastradius.rules.database.schema_changes import (
    ColumnChange,
    changed_migrations,
    column_changes,
    stored_columns,
)
from blastradius.syntax.ancestry import module_of
from blastradius.syntax.nodes import argument, is_true, string_of
from blastradius.syntax.qualified import real_name

_COMPOSED_SQL = re.compile(r"(?:alter|create)\s+table\b[^;\n]*(?:\{|%s)", re.IGNORECASE)
_VERBS = {"added": "adds", "removed": "drops", "altered": "alters"}


def gaps_of(patch: Patch, old: Model | None, new: Model) -> list[str]:
    """Each as a phrase, such as "adds 'pinned'". Empty also if the model has no migrations at all."""
    tool = new.orm.migrations
    table = tool.table_key(new)
    if old is None and table and not tool.tracks_state:  # a renamed class, or one that shares a table
        old = model_of_table(patch.base, table, new.symbol.path)
    old = old if old and old.is_migrated else None
    is_renamed = old is not None and bool(old.table and new.table) and old.table != new.table
    changes = (
        list(column_changes(old, new))
        if old
        else [ColumnChange("added", column) for column in stored_columns(new)]
    )
    migrations = migrations_of(new) if table and (changes or is_renamed or not old) else []
    if not migrations:
        return []
    steps = all_steps(patch.head, migrations)
    # A revision of another Alembic environment may look after the table too.
    edited = [
        one for one in changed_migrations(patch) if one in migrations or not (one.app or tool.tracks_state)
    ]
    fresh = all_steps(patch.head, edited)
    if any(
        step.kind == "unknown" or not (step.table or step.kind in ("data", "constraint")) for step in fresh
    ):
        return []
    columns = _columns_after(steps, table)
    if columns is None and not tool.tracks_state and not _looks_after(patch, migrations, steps, old, new):
        return []
    is_new_name = is_renamed and not any(step.kind in ("rename-table", "create") for step in fresh)
    lacks_table = (columns is None and (old is None or is_renamed)) or (is_new_name and tool.tracks_state)
    if lacks_table:
        is_made = _is_in_sql(steps, new.table or table) or (
            columns is None
            and any(step.kind == "unknown" and table in module_of(step.node).text.lower() for step in steps)
        )
        return [] if is_made else [f"{'renames' if old else 'creates'} its table '{new.table}'"]
    return [
        f"{_VERBS[change.kind]} '{change.name}'"
        for change in changes
        if not _is_covered(change, columns, [step for step in fresh if step.table in (table, "")], new)
        and not _is_in_sql(fresh, change.name)
        and not _is_of_unstored_kind(patch, change, new)
        and not _was_migrated_before(change, [step for step in steps if step.table == table], new)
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


def _looks_after(
    patch: Patch, migrations: list[Migration], steps: list[Step], old: Model | None, new: Model
) -> bool:
    """Whether a history that does not create the table is still the one to change it.

    It may be that of a plug-in or of another database, or leave new tables to `create_all`.
    """
    named, creates = {step.table for step in steps}, any(step.kind in ("create", "unknown") for step in steps)
    is_at_home = is_above(migrations[0].folder, new.symbol.path)
    if old:
        return bool({old.table, new.table} & named) or (is_at_home and not creates)
    if not creates:
        return is_at_home and all(map(patch.head.layout.is_test, patch.head.files.containing("create_all")))
    module = patch.base.module(new.symbol.path)
    beside = [model_of(patch.base, cls) for cls in module.symbols_of_kind("class")] if module else []
    tables = {model.table for model in beside if model and model.table}
    is_apart = "create_all" in new.symbol.module.text or new.symbol.member("__bind_key__")
    return bool(tables & named) or not (tables or is_apart)


def _is_covered(change: ColumnChange, columns: set[str] | None, fresh: list[Step], model: Model) -> bool:
    if any(
        change.name in (step.column, step.new_name)
        or (step.kind in ("add", "drop", "alter", "rename") and not step.column)
        for step in fresh
    ):
        return True
    if change.kind == "altered":
        return any(step.kind == "constraint" for step in fresh) and not model.orm.migrations.tracks_state
    # The migration may have come first, in an earlier patch.
    return columns is not None and (change.name in columns) == (change.kind == "added")


def _is_of_unstored_kind(patch: Patch, change: ColumnChange, model: Model) -> bool:
    """Whether its class is no part of the ORM, and was in use in its file without any migration naming it."""
    column = stored_columns(model).get(change.name) if model.orm.migrations.tracks_state else None
    if not (column and column.call) or model.orm.stored(model.program, column).type:
        return False
    users = patch.base.files.containing(real_name(column.call))
    return model.symbol.path in users and not any(map(is_in_history, users))


def _was_migrated_before(change: ColumnChange, steps: list[Step], model: Model) -> bool:
    """Whether the model only catches up with what the history has made of the column."""
    own = [step for step in steps if change.name == (step.new_name or step.column)]
    if change.kind != "altered":
        return bool(own) and (own[-1].kind == "drop") == (change.kind == "removed")
    said = [model.orm.migrations.stored_by(model.program, step) for step in own]
    last = Stored._make(
        next((part for part in reversed(parts) if part is not None), None)
        for parts in zip(Stored(), *said, strict=True)
    )
    if change.parts.unique and any(_makes_unique(step, change.name) for step in steps):
        last = last._replace(unique=True)
    return change.parts != Stored() and all(
        now is None or now == there for now, there in zip(change.parts, last, strict=True)
    )


def _makes_unique(step: Step, column: str) -> bool:
    calls = (node for node in ast.walk(step.node) if isinstance(node, ast.Call))
    return any(
        ("unique" in real_name(call).lower() or is_true(argument(call, "unique")))
        and column in map(string_of, ast.walk(call))
        for call in calls
    )


def _is_in_sql(steps: list[Step], name: str) -> bool:
    """Whether a file that changes tables by SQL spells the name, in a statement or in what goes into one."""
    modules = dict.fromkeys(module_of(step.node) for step in steps if step.kind == "data")
    spelled = rf"\b{re.escape(name)}\b"
    statement = re.compile(rf"(?:alter|create)\s+table\b[^;]{{0,400}}?{spelled}", re.IGNORECASE)
    return any(
        statement.search(module.text)
        or (_COMPOSED_SQL.search(module.text) and re.search(spelled, module.text))
        for module in modules
    )
