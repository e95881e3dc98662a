"""The models and the migrations that a patch changes."""

import ast
from collections.abc import Iterator
from typing import Literal, NamedTuple

from blastradius.diff.patch import Patch
from blastradius.frameworks.orm.attributes import is_implicit_field
from blastradius.frameworks.orm.library_bases import is_library_field, may_inherit_fields
from blastradius.frameworks.orm.migration_paths import migration_paths
from blastradius.frameworks.orm.migrations import migration_in
from blastradius.frameworks.orm.models import Model, may_declare_column, may_hold_models, model_of
from blastradius.frameworks.orm.protocol import Column, Migration, Stored
from blastradius.semantic.definitions import declaration, source_of
from blastradius.semantic.memo import memoized
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Symbol


class ModelChange(NamedTuple):
    old: Model | None
    new: Model


class ColumnChange(NamedTuple):
    kind: Literal["added", "removed", "altered"]
    # As migrations name it.
    name: str
    # For an altered one: what each part that changed has become. Empty if only its name or target did.
    parts: Stored = Stored()


@memoized
def changed_models(patch: Patch) -> list[ModelChange]:
    """The head's models whose class, or a class that they inherit from, changed in more than its methods."""
    classes: dict[Symbol, None] = {}
    for change in patch.source_changes:
        symbol = change.symbol
        holder = symbol if symbol.kind == "class" else symbol.owner
        if holder is None or (symbol.kind == "function" and not may_declare_column(symbol)):
            continue
        holder = holder.owner if holder.name == "Meta" and holder.owner else holder
        cls = holder if patch.is_in_head(holder.module) else patch.counterpart(holder)
        if cls and not cls.is_local and (may_hold_models(cls.module) or may_hold_models(symbol.module)):
            classes[cls] = None
    found = []
    for cls in list(classes):
        old = patch.counterpart(cls)
        model = model_of(patch.head, cls) or (old and model_of(patch.base, old))
        if model and model.is_abstract and old:
            classes.update(dict.fromkeys(patch.head.classes.subclasses(cls)))
    for cls in classes:
        is_stand_in = patch.head.is_test(cls) or (
            migration_paths(patch.head, [cls.path]) and migration_in(patch.head, cls.path)
        )
        if not is_stand_in and (new := model_of(patch.head, cls)):
            old = patch.counterpart(cls)
            found.append(ModelChange(model_of(patch.base, old) if old else None, new))
    return found


@memoized
def changed_migrations(patch: Patch) -> list[Migration]:
    """Added or edited, in the order of their names."""
    paths = migration_paths(patch.head, sorted(patch.changed_paths))
    return [migration for path in paths if (migration := migration_in(patch.head, path))]


def column_changes(old: Model, new: Model) -> Iterator[ColumnChange]:
    """The differences that the database would see."""
    before, after = stored_columns(old), stored_columns(new)
    for name, column in after.items():
        if name not in before and not _may_have(old, column):
            yield ColumnChange("added", name)
    for name, column in before.items():
        if name not in after and not _may_have(new, column) and not _is_inherited_now(old, new):
            yield ColumnChange("removed", name)
    for name in filter(before.__contains__, after):
        was, now = before[name], after[name]
        pairs = zip(_stored(old, was), _stored(new, now), strict=True)
        parts = Stored._make(last if _differ(first, last) else None for first, last in pairs)
        if _differ(was.db_name or None, now.db_name or None) or _differ(_target(old, was), _target(new, now)):
            yield ColumnChange("altered", name)
        elif parts != Stored():
            yield ColumnChange("altered", name, parts)


def stored_columns(model: Model) -> dict[str, Column]:
    """Those of its own table, by the names that migrations use."""
    key = model.orm.migrations.column_key
    return {key(column): column for column in model.own_columns.values() if key(column)}


def _may_have(model: Model, column: Column) -> bool:
    """Whether the model has the other revision's column in some way that is not among its stored ones."""
    name, classes = column.name, model.program.classes
    if own := model.own_columns.get(name):
        return not model.orm.migrations.column_key(own)
    value, annotation = (
        declaration(member) if (member := classes.lookup(model.symbol, name)) else (None, None)
    )
    is_unread = isinstance(value, ast.Call) or (annotation and not value and model.orm.has_session)
    if is_unread and name not in model.columns and name not in model.relations:
        return True
    if not model.orm.has_session:
        is_implicit = (
            name == "id" and real_name(column.call).endswith("AutoField") and is_implicit_field(model, name)
        )
        return is_implicit or is_library_field(model, name)
    # A table may be declared apart from its class, and shared with the classes above and below.
    kin = (
        model_of(model.program, cls)
        for cls in (*classes.lineage(model.symbol), *classes.subclasses(model.symbol))
    )
    is_shared = any(other and other.table == model.table and name in other.columns for other in kin)
    return is_shared or bool(classes.lookup(model.symbol, "__table__"))


def _is_inherited_now(old: Model, new: Model) -> bool:
    """Whether the model has a new base from a library, which may declare the column."""
    was, now = (model.program.classes.outside_bases(model.symbol) for model in (old, new))
    return was != now and may_inherit_fields(new)


def _stored(model: Model, column: Column) -> Stored:
    """With what the table's constraints say of the column."""
    found = model.orm.stored(model.program, column)
    if _has_constraint(model, "PrimaryKeyConstraint"):
        return found._replace(nullable=None, unique=None, primary_key=None)
    return (
        found._replace(unique=True) if {(column.name,), (column.db_name,)} & {*model.unique_sets} else found
    )


def _has_constraint(model: Model, kind: str) -> bool:
    listed = model.program.classes.lookup(model.symbol, "__table_args__")
    return listed is not None and kind in source_of(listed)


def _target(model: Model, column: Column) -> str | None:
    """The table that the column points at; None if we cannot tell."""
    if relation := model.relations.get(column.name):
        return (target.table or None) if (target := model.target(relation)) else None
    is_read = column.db_name and _stored(model, column).primary_key is not None
    return "" if is_read and not _has_constraint(model, "ForeignKeyConstraint") else None


def _differ(was: object, now: object) -> bool:
    return was != now and None not in (was, now)
