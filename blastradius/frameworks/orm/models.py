"""The models of any ORM: tables, columns, relations and uniqueness."""

from __future__ import annotations

import ast
from functools import cached_property
from posixpath import dirname

from blastradius.frameworks.orm.django import DjangoOrm, app_label, is_django_itself
from blastradius.frameworks.orm.migration_paths import is_in_history, may_be_migration
from blastradius.frameworks.orm.protocol import Column, Declared, Orm, Relation
from blastradius.frameworks.orm.sqlalchemy import SqlAlchemy, SqlModel, passed_bases
from blastradius.frameworks.orm.sqlalchemy_columns import is_sqlalchemy
from blastradius.semantic.constants import constant
from blastradius.semantic.definitions import declared_value
from blastradius.semantic.layout import nearest_first
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import is_true, string_of
from blastradius.syntax.qualified import qualified_name, real_name, refers_to
from blastradius.syntax.symbols import Module, Symbol

_ORMS: tuple[Orm, ...] = (SqlModel(), DjangoOrm(), SqlAlchemy())
RELATION_WORDS = "ForeignKey OneToOneField ManyToManyField relationship Relationship foreign_key".split()
_UNIQUE_RULES = ("django.UniqueConstraint", "sqlalchemy.UniqueConstraint", ".UniqueConstraint")
_MODEL_WORDS = ("models.", "Model", "Column", "Mapped", "relationship", "__tablename__", "Field")


class Model:
    def __init__(self, program: Program, symbol: Symbol, orm: Orm) -> None:
        self.program = program
        self.symbol = symbol
        self.name = symbol.name
        self.orm = orm

    def __repr__(self) -> str:
        return f"<model {self.symbol.id}>"

    @cached_property
    def columns(self) -> dict[str, Column]:
        """By attribute name, inherited ones included. Django's implicit `id` is not among them."""
        return {column.name: column for column, _ in self._declared if column}

    @cached_property
    def relations(self) -> dict[str, Relation]:
        return {relation.name: relation for _, relation in self._declared if relation}

    @cached_property
    def own_columns(self) -> dict[str, Column]:
        """The columns of this model's own table: those of a concrete parent are in the parent's."""
        above = [model_of(self.program, cls) for cls in self.program.classes.lineage(self.symbol)[1:]]
        theirs = {
            column.symbol
            for model in above
            if model and not model.is_abstract
            for column in model.columns.values()
        }
        return {name: column for name, column in self.columns.items() if column.symbol not in theirs}

    @cached_property
    def is_abstract(self) -> bool:
        """Whether the class only hands columns down, as an abstract base or a mixin does."""
        return self.orm.is_abstract(self)

    @property
    def is_plain_record(self) -> bool:
        """Whether it only validates data, as a SQLModel without a table does."""
        return not self.orm.checks_keywords and self.table is None

    @property
    def is_migrated(self) -> bool:
        """Whether migrations look after a table of this very model."""
        managed = self.meta("managed")
        unmanaged = managed is not None and constant(self.program, managed) is not True
        return not (self.is_abstract or unmanaged or is_true(self.meta("proxy")))

    @cached_property
    def app_folder(self) -> str:
        """For Django: the folder that holds `models.py` or the package `models`."""
        folders = self.symbol.path.split("/")[:-1]
        last = max((at for at, name in enumerate(folders) if name == "models"), default=len(folders))
        return "/".join(folders[:last])

    @property
    def app_label(self) -> str:
        return string_of(self.meta("app_label")) or app_label(self.program, self.app_folder)

    @cached_property
    def table(self) -> str | None:
        """Empty if the name is computed; None if the class is mapped to no table."""
        return self.orm.table(self)

    def meta(self, option: str) -> ast.expr | None:
        """What `Meta` says: the class's own with its bases or, without one, that of an abstract base."""
        classes, meta = self.program.classes, self.symbol.member("Meta")
        if option != "abstract":
            above = (model_of(self.program, cls) for cls in classes.lineage(self.symbol)[1:])
            handed_down = (model.symbol.member("Meta") for model in above if model and model.is_abstract)
            meta = meta or next(filter(None, handed_down), None)
        found = classes.lookup(meta, option) if meta else None
        # Django takes `abstract` out of a model's `Meta` before another can inherit it.
        is_reset = (
            option == "abstract" and found and found.owner is not meta and found.owner and found.owner.owner
        )
        return None if is_reset else declared_value(found)

    @cached_property
    def unique_sets(self) -> list[tuple[str, ...]]:
        """Each group of columns whose values no two rows share, single columns included."""
        keys = tuple(name for name, column in self.columns.items() if column.primary_key)
        found = [keys] if keys else []
        found += [
            (name,) for name, column in self.columns.items() if column.unique and not column.primary_key
        ]
        if isinstance(together := self.meta("unique_together"), ast.Tuple | ast.List | ast.Set):
            found += [_strings(together), *map(_strings, together.elts)]
        table_arguments = declared_value(self.program.classes.lookup(self.symbol, "__table_args__"))
        for rule in getattr(self.meta("constraints") or table_arguments, "elts", ()):
            options = {keyword.arg: keyword.value for keyword in getattr(rule, "keywords", ())}
            if refers_to(rule, *_UNIQUE_RULES) or is_true(options.get("unique")):
                names = _strings(options.get("fields")) or tuple(filter(None, map(string_of, rule.args)))
                found.append(names[is_sqlalchemy(rule, "Index") :])
        return list(filter(None, found))

    def target(self, relation: Relation) -> Model | None:
        """The model that a relation leads to, if it is in the repository."""
        written, program = relation.points_at, self.program
        if isinstance(written, ast.Lambda):
            written = written.body
        if relation.kind == "foreign-key" != self.orm.row_relation:  # it names a column
            if name := string_of(written):
                return model_of_table(program, name.split(".")[-2:][0], self.symbol.path)
            written = getattr(written, "value", None) if isinstance(written, ast.Attribute) else None
        if name := string_of(written):
            label, _, name = name.partition("|")[0].strip().rpartition(".")
            return self if name == "self" else _model_named(program, name, self.symbol.path, label)
        named = program.named(written) if written else []
        if named and named[0].kind == "class":
            return model_of(program, named[0])
        if refers_to(written, ".AUTH_USER_MODEL", "django.get_user_model"):
            label, _, name = _user_model(program).rpartition(".")
            return _model_named(program, name, self.symbol.path, label)
        name = "" if qualified_name(written).startswith("django.") else real_name(written)
        return _model_named(program, name, self.symbol.path) if name else None

    def neighbour(self, name: str) -> Model | None:
        """The nearest model of this name."""
        return _model_named(self.program, name, self.symbol.path)

    def relations_to(self, other: Model | None) -> list[Relation]:
        """Its relations that lead to the other model."""
        return [relation for relation in self.relations.values() if self.target(relation) is other]

    @cached_property
    def referrers(self) -> list[tuple[Model, Relation]]:
        """The relations, of any model, that lead to this one."""
        files = self.program.files
        paths = files.containing(self.name) | (files.containing(self.table) if self.table else frozenset())
        declaring = [*map(files.containing, RELATION_WORDS)]
        is_test = self.program.layout.is_test
        wanted = [
            path
            for path in sorted(paths)
            if any(path in holders for holders in declaring) and not is_in_history(path)
            if not is_test(path) or dirname(path) == dirname(self.symbol.path)
        ]
        return [
            (model, relation)
            for module in files.modules(wanted)
            for cls in module.symbols_of_kind("class")
            if (model := model_of(self.program, cls)) and not model.is_abstract
            for relation in model.relations_to(self)
        ]

    @cached_property
    def _declared(self) -> list[Declared]:
        lineage = [cls for cls in self.program.classes.lineage(self.symbol) if not is_django_itself(cls.path)]
        if self.orm.has_session:
            passed = passed_bases(self.program, self.symbol)
            lineage += [cls for mixin in passed for cls in self.program.classes.lineage(mixin)]
        members = {member.name: member for cls in reversed(lineage) for member in cls.members}
        return [
            self.orm.declared_by(self.program, member)
            for member in members.values()
            if may_declare_column(member) and not member.is_special
        ]


@memoized
def model_of(program: Program, cls: Symbol) -> Model | None:
    """The class as a model, an abstract one or a mixin of columns; None for any other symbol."""
    orms = _ORMS if cls.kind == "class" else ()
    return next((Model(program, cls, orm) for orm in orms if orm.is_model(program, cls)), None)


def may_hold_models(module: Module) -> bool:
    """A cheap test of the file's text."""
    return not is_django_itself(module.path) and any(word in module.text for word in _MODEL_WORDS)


def may_declare_column(member: Symbol) -> bool:
    """Whether an ORM looks at this kind of class member."""
    return member.kind == "variable" or "declared_attr" in member.decorators


@memoized
def model_of_table(program: Program, table: str, near: str) -> Model | None:
    """The nearest model that is mapped to the table."""
    files = program.files
    paths = files.containing(table, WordContext.AFTER_QUOTE) & files.containing("__tablename__")
    for spelling in (table.title().replace("_", ""), table.capitalize()):
        paths |= files.containing(spelling, WordContext.DEFINED)
    if not paths:  # SQLModel's `OrderItem` is `orderitem`
        paths = files.containing("table") & files.containing("sqlmodel")
    for module in map(files.module, nearest_first(paths, near)):
        for cls in module.symbols_of_kind("class"):
            if (model := model_of(program, cls)) and model.table == table and not model.is_abstract:
                return model
    return None


@memoized
def _user_model(program: Program) -> str:
    """What the setting `AUTH_USER_MODEL` says, or else the usual name."""
    paths = sorted(program.files.containing("AUTH_USER_MODEL", WordContext.BARE))
    settings = (module.symbol("AUTH_USER_MODEL") for module in program.files.modules(paths))
    names = {string_of(declared_value(setting)) for setting in settings if setting} - {None}
    return (len(names) == 1 and names.pop()) or "User"


def _strings(display: ast.AST | None) -> tuple[str, ...]:
    return tuple(filter(None, map(string_of, getattr(display, "elts", ()))))


@memoized
def _model_named(program: Program, name: str, near: str, label: str = "") -> Model | None:
    """The model of this name in the app of this label or else, as far as paths go, the nearest."""
    paths = nearest_first(program.files.containing(name, WordContext.DEFINED), near)
    # Migrations and tests declare stand-ins, which only their own file means.
    is_test = program.layout.is_test
    stand_ins = {path for path in paths if may_be_migration(path) or is_test(path) > is_test(near)} - {near}
    for path in sorted(paths, key=lambda path: (path in stand_ins, label not in path.split("/"))):
        cls = program.files.module(path).symbol(name)
        if model := cls and model_of(program, cls):
            return model if not isinstance(model.orm, DjangoOrm) or label in ("", model.app_label) else None
    return None
