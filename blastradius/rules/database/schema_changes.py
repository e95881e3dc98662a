"""The models and the migrations that a patch changes."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator
from typing import Literal, NamedTuple

from blastradius.diff.patch import Patch
from blastradius.frameworks.orm.fields import Column, sqlalchemy_type
from blastradius.frameworks.orm.migration_paths import migration_paths
from blastradius.frameworks.orm.migrations import Migration, migration_in
from blastradius.frameworks.orm.models import Model, model_of
from blastradius.semantic.memo import memoized
from blastradius.syntax.nodes import argument, last_name
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Module, Symbol

_MOST_SUBCLASS_FILES = 30
_MODEL_WORDS = ("models.", "Model", "Column(", "Mapped[", "relationship(", "__tablename__", "Field(")
_SIZES = ("max_length", "max_digits", "decimal_places")
# Django stores all of these as text, so that only a difference in length reaches the database.
_ALIKE = {"EmailField": "CharField", "SlugField": "CharField", "URLField": "CharField", "str": "String"}
_ALIKE |= {"int": "Integer", "bool": "Boolean", "float": "Float", "datetime": "DateTime", "date": "Date"}
_ALIKE |= {"Decimal": "Numeric", "bytes": "LargeBinary", "EmailStr": "String", "UUID": "Uuid", "time": "Time"}


class ModelChange(NamedTuple):
    old: Model | None
    new: Model


class ColumnChange(NamedTuple):
    kind: Literal["added", "removed", "altered"]
    # As migrations name it: the field for Django, the column for Alembic.
    name: str


@memoized
def changed_models(patch: Patch) -> list[ModelChange]:
    """The head's models whose class, or a class that they inherit from, changed in more than its methods."""
    classes: dict[Symbol, None] = {}
    for change in patch.source_changes:
        symbol = change.symbol
        holder = symbol if symbol.kind == "class" else symbol.owner
        if holder is None or (symbol.kind == "function" and "declared_attr" not in symbol.decorators):
            continue
        holder = holder.owner if holder.name == "Meta" and holder.owner else holder
        cls = holder if patch.is_in_head(holder.module) else patch.counterpart(holder)
        if cls and not cls.is_local and (_may_hold_models(cls.module) or _may_hold_models(symbol.module)):
            classes[cls] = None
    found = []
    for cls in list(classes):
        old = patch.counterpart(cls)
        model = model_of(patch.head, cls) or (old and model_of(patch.base, old))
        if model and model.is_abstract and old:
            classes.update(dict.fromkeys(patch.head.classes.subclasses(cls, _MOST_SUBCLASS_FILES)))
    for cls in classes:
        if not patch.head.is_test(cls) and (new := model_of(patch.head, cls)):
            old = patch.counterpart(cls)
            found.append(ModelChange(model_of(patch.base, old) if old else None, new))
    return found


@memoized
def changed_migrations(patch: Patch) -> list[Migration]:
    """Added or edited, in the order of their names."""
    paths = migration_paths(patch.head, sorted(patch.changed_paths))
    return [migration for path in paths if (migration := migration_in(patch.head, path))]


def column_changes(old: Model, new: Model) -> Iterator[ColumnChange]:
    before, after = stored_columns(old), stored_columns(new)
    yield from (ColumnChange("added", name) for name in after if name not in before)
    yield from (ColumnChange("removed", name) for name in before if name not in after)
    for name in (it for it in after if it in before):
        pairs = zip(_definition(old, before[name]), _definition(new, after[name]), strict=True)
        if any(was != now and None not in (was, now) for was, now in pairs):
            yield ColumnChange("altered", name)


def stored_columns(model: Model) -> dict[str, Column]:
    return {
        column.name if model.orm == "django" else column.db_name: column
        for column in model.own_columns.values()
    }


def _may_hold_models(module: Module) -> bool:
    return "django/db/" not in module.path and any(word in module.text for word in _MODEL_WORDS)


def _definition(model: Model, column: Column) -> tuple[Hashable, ...]:
    """What the database knows of the column; None for a part that we cannot compare."""
    relation = model.relations.get(column.name)
    target = model.target(relation) if relation else None
    written = sqlalchemy_type(column.call) if column.call and model.orm != "django" else None
    sizes = [column.option(size) for size in _SIZES]
    if isinstance(written, ast.Call) and last_name(written) != "Enum":
        sizes = [
            argument(written, "length", 0) or argument(written, "precision"),
            argument(written, "scale", 1),
            None,
        ]
    is_inferred = model.orm != "django" and (
        relation is not None or (written is None and column.type not in _ALIKE)
    )
    made_by = model.program.named(column.call.func) if column.call and model.orm == "django" else []
    is_custom = any("django/" not in symbol.path for symbol in made_by)
    return (
        None if is_inferred or is_custom or not column.type else _ALIKE.get(column.type, column.type).lower(),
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
