"""Django's models."""

from __future__ import annotations

import ast
import re
from posixpath import basename
from typing import TYPE_CHECKING

from blastradius.frameworks.orm.origins import ancestry, dotted_origins
from blastradius.frameworks.orm.protocol import Column, Declared, MigrationTool, Relation, RelationKind
from blastradius.semantic.definitions import declared_value
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.nodes import argument, is_true, string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Symbol

if TYPE_CHECKING:
    from blastradius.frameworks.orm.models import Model

_MODEL = re.compile(r"django\.(contrib\.gis\.)?db\.models\.(base\.)?Model$|django\.contrib\..*models\.")
# Libraries and projects subclass Django's fields, and keep the ends of their names.
_KEYS = ("ForeignKey", "OneToOneField", "ParentalKey", "TreeForeignKey")
_VIRTUAL = ("GenericForeignKey", "GenericRelation", "CompositePrimaryKey", "ForeignObject")
# All are stored as text, so that only a difference in length reaches the database.
_STORED_AS = dict.fromkeys(("EmailField", "SlugField", "URLField"), "CharField")


class DjangoOrm:
    has_session = False
    checks_keywords = True
    row_relation: RelationKind = "foreign-key"

    @property
    def migrations(self) -> MigrationTool:
        from blastradius.frameworks.orm.django_migrations import DJANGO_MIGRATIONS

        return DJANGO_MIGRATIONS

    def is_model(self, program: Program, cls: Symbol) -> bool:
        return _is_model(program, cls)

    def declared_by(self, program: Program, member: Symbol) -> Declared:
        call = declared_value(member)
        # Django ignores the fields of a mixin that is no model.
        is_read = member.owner and _is_model(program, member.owner)
        return _field(program, member, call) if is_read and isinstance(call, ast.Call) else (None, None)

    def table(self, model: Model) -> str:
        return string_of(model.meta("db_table")) or f"{model.app_label}_{model.name.lower()}"

    def is_abstract(self, model: Model) -> bool:
        return is_true(model.meta("abstract"))

    def stored_type(self, model: Model, column: Column) -> tuple[str | None, list[ast.expr | None]]:
        made_by = model.program.named(column.call.func) if column.call else []
        is_custom = any("django/" not in symbol.path for symbol in made_by)
        sizes = [*map(column.option, ("max_length", "max_digits", "decimal_places"))]
        return None if is_custom else _STORED_AS.get(column.type, column.type), sizes


def is_django_itself(path: str) -> bool:
    """In a repository that holds Django, the base classes are no models and their methods no overrides."""
    return "django/db/" in path


@memoized
def app_label(program: Program, folder: str) -> str:
    """The label of the app in the folder."""
    config = program.module(f"{folder}/apps.py")
    labels = [string_of(declared_value(symbol)) for symbol in config.named("label")] if config else []
    return next(filter(None, labels), basename(folder))


@memoized
def _is_model(program: Program, cls: Symbol) -> bool:
    bases = [] if is_django_itself(cls.path) else ancestry(program, cls)[1:]
    if any(_MODEL.match(base) for base in bases if not base.endswith(("Manager", "Mixin", "QuerySet"))):
        return True
    # A base from a library, such as `TimeStampedModel`, is known by the fields that it is given.
    is_named_so = any(base.endswith(("Model", "Page", "User")) for base in bases)
    return is_named_so and any(
        "django.db.models." in origin
        for ancestor in (program.classes.lineage(cls) if program.classes.outside_bases(cls) else ())
        for call in map(declared_value, ancestor.members)
        if isinstance(call, ast.Call) and real_name(call).endswith(("Field", "Key"))
        for origin in dotted_origins(program, call.func)
    )


def _field(program: Program, member: Symbol, call: ast.Call) -> Declared:
    names = {real_name(call)}
    if not real_name(call).endswith(("Field", *_KEYS, *_VIRTUAL)) or program.named(call.func):
        names |= {origin.rpartition(".")[2] for origin in dotted_origins(program, call.func)}
    is_key, is_many = bool(names & {*_KEYS}), any(name.endswith("ManyToManyField") for name in names)
    if not is_key and (names & {*_VIRTUAL} or not any(name.endswith("Field") for name in names)):
        return None, None
    name, primary_key = member.name, is_true(argument(call, "primary_key"))
    column = Column(
        name,
        member,
        string_of(argument(call, "db_column")) or (f"{name}_id" if is_key else name),
        real_name(call),
        call,
        nullable=is_many or is_true(argument(call, "null")),
        primary_key=primary_key,
        unique=primary_key or "OneToOneField" in names or is_true(argument(call, "unique")),
    )
    if not is_key and not is_many:
        return column, None
    return column, Relation(
        name,
        member,
        "foreign-key" if is_key else "many-to-many",
        call,
        argument(call, "to", 0),
        on_delete=real_name(argument(call, "on_delete", 1)).removeprefix("DB_") if is_key else "",
        reverse_name=string_of(argument(call, "related_name")) or "",
    )
