"""Django, SQLAlchemy, Flask-SQLAlchemy and SQLModel models: tables, columns, relations and uniqueness."""

from __future__ import annotations

import ast
import re
from functools import cached_property
from posixpath import basename, dirname

from blastradius.frameworks.orm.fields import Column, Orm, Relation, ancestry, declared_by, dotted_origins
from blastradius.semantic.definitions import declaration, declared_value
from blastradius.semantic.layout import shared_depth
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import dotted, is_true, last_name, string_of
from blastradius.syntax.symbols import Symbol
from blastradius.syntax.vocabulary import snake_case

_DJANGO_MODEL = re.compile(
    r"django\.(contrib\.gis\.)?db\.models\.(base\.)?Model$|django\.contrib\..*models\."
)
_NEAREST_FILES = 12


class Model:
    def __init__(self, program: Program, symbol: Symbol, orm: Orm) -> None:
        self.program = program
        self.symbol = symbol
        self.name = symbol.name
        self.orm = orm

    def __repr__(self) -> str:
        return f"<{self.orm} model {self.symbol.id}>"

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
        if self.orm == "django":
            return is_true(self.meta("abstract"))
        return is_true(declared_value(self.symbol.member("__abstract__"))) or self.table is None

    @property
    def is_migrated(self) -> bool:
        """Whether migrations look after a table of this very model."""
        unmanaged = isinstance(managed := self.meta("managed"), ast.Constant) and not managed.value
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
        """Empty if the name is computed; None if SQLAlchemy maps the class to no table."""
        if self.orm == "django":
            return string_of(self.meta("db_table")) or f"{self.app_label}_{self.name.lower()}"
        classes, node = self.program.classes, self.symbol.node
        assert isinstance(node, ast.ClassDef)
        named = classes.lookup(self.symbol, "__tablename__")
        if self.orm == "sqlmodel":
            if not any(keyword.arg == "table" and is_true(keyword.value) for keyword in node.keywords):
                return None
            return (string_of(declared_value(named)) or "") if named else self.name.lower()
        if named:
            only_hands_down = named.kind == "function" and named.owner is self.symbol
            return None if only_hands_down else string_of(declared_value(named)) or ""
        if isinstance(table := declared_value(self.symbol.member("__table__")), ast.Call) and table.args:
            return string_of(table.args[0]) or ""
        return snake_case(self.name) if _is_flask_model(self.program, self.symbol) else None

    def meta(self, option: str) -> ast.expr | None:
        """What the class's own `Meta` says."""
        meta = self.symbol.member("Meta")
        return declared_value(meta.member(option)) if meta else None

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
            if last_name(rule) == "UniqueConstraint" or is_true(options.get("unique")):
                names = _strings(options.get("fields")) or tuple(filter(None, map(string_of, rule.args)))
                found.append(names[last_name(rule) == "Index" :])
        return [it for it in found if it]

    def target(self, relation: Relation) -> Model | None:
        """The model that a relation leads to, if it is in the repository."""
        written, program = relation.points_at, self.program
        if isinstance(written, ast.Lambda):
            written = written.body
        if self.orm != "django" and relation.kind == "foreign-key":
            if name := string_of(written):
                return model_of_table(program, name.split(".")[-2:][0], self.symbol.path)
            written = getattr(written, "value", None) if isinstance(written, ast.Attribute) else None
        if name := string_of(written):
            label, _, name = name.partition("|")[0].strip().rpartition(".")
            return self if name == "self" else _model_named(program, name, self.symbol.path, label)
        named = program.named(written) if written else []
        if named and named[0].kind == "class":
            return model_of(program, named[0])
        name = "User" if last_name(written) in ("AUTH_USER_MODEL", "get_user_model") else last_name(written)
        return _model_named(program, name, self.symbol.path) if name else None

    @cached_property
    def referrers(self) -> list[tuple[Model, Relation]]:
        """The relations, of any model, that lead to this one."""
        files = self.program.files
        paths = files.containing(self.name) | (files.containing(self.table) if self.table else frozenset())
        declaring = [files.containing(it) for it in ("ForeignKey", "OneToOneField", "ManyToManyField")]
        declaring += [files.containing(it) for it in ("relationship", "Relationship", "foreign_key")]
        is_test = self.program.layout.is_test
        wanted = [
            path
            for path in sorted(paths)
            if any(path in it for it in declaring) and "migrations" not in path.split("/")
            if not is_test(path) or dirname(path) == dirname(self.symbol.path)
        ]
        return [
            (model, relation)
            for module in files.modules(wanted)
            for cls in module.symbols_of_kind("class")
            if (model := model_of(self.program, cls)) and not model.is_abstract
            for relation in model.relations.values()
            if model.target(relation) is self
        ]

    @cached_property
    def _declared(self) -> list[tuple[Column | None, Relation | None]]:
        lineage = [cls for cls in self.program.classes.lineage(self.symbol) if not _is_django_itself(cls)]
        if self.orm == "django":  # Django ignores the fields of a mixin that is no model
            lineage = [cls for cls in lineage if model_of(self.program, cls)]
        members = {member.name: member for cls in reversed(lineage) for member in cls.members}
        return [
            declared_by(self.program, self.orm, member)
            for member in members.values()
            if member.kind == "variable" or "declared_attr" in member.decorators
        ]


@memoized
def model_of(program: Program, cls: Symbol) -> Model | None:
    """The class as a model, an abstract one or a mixin of columns; None for any other symbol."""
    orm = _orm_of(program, cls) if cls.kind == "class" and not _is_django_itself(cls) else None
    return Model(program, cls, orm) if orm else None


@memoized
def model_of_table(program: Program, table: str, near: str) -> Model | None:
    files = program.files
    paths = files.containing(table, WordContext.AFTER_QUOTE) & files.containing("__tablename__")
    for spelling in (table.title().replace("_", ""), table.capitalize()):
        paths |= files.containing(spelling, WordContext.DEFINED)
    if not paths:  # SQLModel's `OrderItem` is `orderitem`
        paths = files.containing("table") & files.containing("sqlmodel")
    for module in files.modules(_nearest(paths, near)):
        for cls in module.symbols_of_kind("class"):
            if (model := model_of(program, cls)) and model.table == table and not model.is_abstract:
                return model
    return None


@memoized
def app_label(program: Program, folder: str) -> str:
    config = program.module(f"{folder}/apps.py")
    labels = [string_of(declared_value(symbol)) for symbol in config.named("label")] if config else []
    return next(filter(None, labels), basename(folder))


def _orm_of(program: Program, cls: Symbol) -> Orm | None:
    above = ancestry(program, cls)[1:]
    if any(it.startswith("sqlmodel.") and it.endswith(".SQLModel") for it in above):
        return "sqlmodel"
    if any(_DJANGO_MODEL.match(it) for it in above if not it.endswith(("Manager", "Mixin", "QuerySet"))):
        return "django"
    if program.classes.lookup(cls, "__tablename__") or _is_flask_model(program, cls):
        return "sqlalchemy"
    for member in (symbol for ancestor in program.classes.lineage(cls) for symbol in ancestor.members):
        value, annotation = declaration(member) if member.kind == "variable" else (None, None)
        if isinstance(annotation, ast.Subscript) and last_name(annotation.value) == "Mapped":
            return "sqlalchemy"
        if isinstance(value, ast.Call) and last_name(value).endswith(("Column", "_column", "Field", "Key")):
            sources = dotted_origins(program, value.func)
            if any("sqlalchemy." in source and source.endswith("olumn") for source in sources):
                return "sqlalchemy"
            # A base from a library, such as `TimeStampedModel`, is known by the fields that it is given.
            if program.classes.outside_bases(cls) and any(
                "django.db.models." in source for source in sources
            ):
                return "django" if any(it.endswith(("Model", "Page", "User")) for it in above) else None
    return None


def _is_flask_model(program: Program, cls: Symbol) -> bool:
    return any(
        dotted(base).endswith("db.Model")
        or any("SQLAlchemy().Model" in origin for origin in dotted_origins(program, base))
        for ancestor in program.classes.lineage(cls)
        for base in getattr(ancestor.node, "bases", ())
        if isinstance(base, ast.Attribute) and base.attr == "Model" and dotted(base) != "models.Model"
    )


def _is_django_itself(cls: Symbol) -> bool:
    return "django/db/models/" in cls.path


def _nearest(paths: frozenset[str], near: str, label: str = "") -> list[str]:
    def distance(path: str) -> tuple[bool, int, str]:
        return label not in path.split("/"), -shared_depth(path, near), path

    return sorted(paths, key=distance)[:_NEAREST_FILES]


def _strings(display: ast.AST | None) -> tuple[str, ...]:
    return tuple(filter(None, map(string_of, getattr(display, "elts", ()))))


@memoized
def _model_named(program: Program, name: str, near: str, label: str = "") -> Model | None:
    """The model of this name in the app of this label or else, as far as paths go, the nearest."""
    for module in program.files.modules(
        _nearest(program.files.containing(name, WordContext.DEFINED), near, label)
    ):
        cls = module.symbol(name)
        if model := cls and model_of(program, cls):
            return model if model.orm != "django" or label in ("", model.app_label) else None
    return None
