"""The models and the migrations that a patch changes."""

import ast
from collections.abc import Hashable, Iterator
from typing import Literal, NamedTuple

from blastradius.diff.patch import Patch
from blastradius.frameworks.orm.migration_paths import migration_paths
from blastradius.frameworks.orm.migrations import migration_in
from blastradius.frameworks.orm.models import Model, may_declare_column, may_hold_models, model_of
from blastradius.frameworks.orm.protocol import Column, Migration
from blastradius.semantic.memo import memoized
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol


class ModelChange(NamedTuple):
    old: Model | None
    new: Model


class ColumnChange(NamedTuple):
    kind: Literal["added", "removed", "altered"]
    # As migrations name it.
    name: str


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
    yield from (ColumnChange("added", name) for name in after if name not in before)
    yield from (ColumnChange("removed", name) for name in before if name not in after)
    for name in filter(before.__contains__, after):
        pairs = zip(_definition(old, before[name]), _definition(new, after[name]), strict=True)
        if any(was != now and None not in (was, now) for was, now in pairs):
            yield ColumnChange("altered", name)


def stored_columns(model: Model) -> dict[str, Column]:
    """Those of its own table, by the names that migrations use."""
    return {model.orm.migrations.column_key(column): column for column in model.own_columns.values()}


def _definition(model: Model, column: Column) -> tuple[Hashable, ...]:
    """What the database knows of the column; None for a part that we cannot compare."""
    relation = model.relations.get(column.name)
    target = model.target(relation) if relation else None
    stored_type, sizes = model.orm.stored_type(model, column)
    return (
        stored_type.lower() if stored_type else None,
        column.db_name,
        column.nullable,
        column.unique,
        column.primary_key,
        *(
            structure_key(size) or "" if size is None or isinstance(size, ast.Constant) else None
            for size in sizes
        ),
        target.table if target else None if relation else "",
    )
