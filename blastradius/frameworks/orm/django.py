"""Django's models."""

from __future__ import annotations

import ast
import re
from posixpath import basename
from typing import TYPE_CHECKING

from blastradius.frameworks.orm.origins import ancestry, dotted_origins
from blastradius.frameworks.orm.protocol import (
    Column,
    Declared,
    MigrationTool,
    Relation,
    RelationKind,
    Stored,
)
from blastradius.frameworks.orm.written_options import known_sizes, option, switch
from blastradius.semantic.constants import NOT_CONSTANT, string_value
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
_SWITCHES = ("null", "unique", "primary_key")
# These are stored as a `CharField`, and have a length of their own.
_LENGTHS = {"EmailField": 254, "SlugField": 50, "URLField": 200, "CharField": None}
_LENGTHS |= dict.fromkeys(("FileField", "ImageField", "FilePathField"), 100)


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
        if written := model.meta("db_table"):
            return string_value(model.program, written)
        return f"{model.app_label}_{model.name.lower()}"

    def is_abstract(self, model: Model) -> bool:
        return is_true(model.meta("abstract"))

    def stored(self, program: Program, column: Column) -> Stored:
        return stored_field(program, column.call) if column.call else Stored()


def stored_field(program: Program, call: ast.Call) -> Stored:
    """What a field stores, in a model or in a migration."""
    made_by = [symbol for symbol in program.named(call.func) if "django/" not in symbol.path]
    is_djangos = not made_by and any("django." in origin for origin in dotted_origins(program, call.func))
    kind = real_name(call)
    if kind.endswith("ManyToManyField"):
        return Stored("ManyToManyField")
    if not is_djangos:  # its constructor may set any option that the call leaves out
        return Stored(None, None, *(switch(program, [call], name, None) for name in _SWITCHES))
    nullable, unique, primary_key = (switch(program, [call], name) for name in _SWITCHES)
    unique = True if primary_key or kind == "OneToOneField" else unique
    if kind in _LENGTHS:
        kind, sizes = "CharField", known_sizes(option(program, [call], "max_length", _LENGTHS[kind]))
    elif kind == "DecimalField":
        sizes = known_sizes(*(option(program, [call], name) for name in ("max_digits", "decimal_places")))
    else:
        kind, sizes = "ForeignKey" if kind in _KEYS else kind, ()
    return Stored(kind, sizes, nullable, unique, primary_key)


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
    db_name = option(program, [call], "db_column") or (f"{name}_id" if is_key else name)
    column = Column(
        name,
        member,
        "" if db_name is NOT_CONSTANT else str(db_name),
        call,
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
