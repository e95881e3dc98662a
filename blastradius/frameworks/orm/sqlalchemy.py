"""The models of SQLAlchemy, Flask-SQLAlchemy and SQLModel."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from blastradius.frameworks.orm.origins import ancestry, dotted_origins
from blastradius.frameworks.orm.protocol import Column, Declared, MigrationTool, Relation, RelationKind
from blastradius.semantic.definitions import classes_named, declaration, declared_value
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.nodes import argument, dotted, is_none, is_true, string_of
from blastradius.syntax.qualified import is_name_of, real_name, refers_to
from blastradius.syntax.symbols import Symbol
from blastradius.syntax.vocabulary import snake_case

if TYPE_CHECKING:
    from blastradius.frameworks.orm.models import Model

_NOT_TYPES = ("ForeignKey", "Sequence", "Identity", "Computed", "CheckConstraint")
_STORED_AS = {"str": "String", "int": "Integer", "bool": "Boolean", "float": "Float", "datetime": "DateTime"}
_STORED_AS |= {"date": "Date", "time": "Time", "Decimal": "Numeric", "bytes": "LargeBinary", "UUID": "Uuid"}
_STORED_AS |= {"EmailStr": "String"}


class SqlAlchemy:
    has_session = True
    checks_keywords = True
    row_relation: RelationKind = "relationship"

    @property
    def migrations(self) -> MigrationTool:
        from blastradius.frameworks.orm.alembic import ALEMBIC

        return ALEMBIC

    def is_model(self, program: Program, cls: Symbol) -> bool:
        if program.classes.lookup(cls, "__tablename__") or _is_flask_model(program, cls):
            return True
        members = (member for ancestor in program.classes.lineage(cls) for member in ancestor.members)
        return any(_is_column(program, member) for member in members if member.kind == "variable")

    def declared_by(self, program: Program, member: Symbol) -> Declared:
        value, annotation = declaration(member)
        if isinstance(value, ast.Call) and is_sqlalchemy(value, "deferred") and value.args:
            value = value.args[0]
        call = value if isinstance(value, ast.Call) else None
        if call and is_sqlalchemy(call, "relationship", "Relationship"):
            return None, _relationship(member, call, annotation)
        return self._column_of(member, value, annotation)

    def table(self, model: Model) -> str | None:
        cls = model.symbol
        owners = [cls, *passed_bases(model.program, cls)]
        names = (model.program.classes.lookup(owner, "__tablename__") for owner in owners)
        if named := next(filter(None, names), None):
            only_hands_down = named.kind == "function" and named.owner is cls
            return None if only_hands_down else string_of(declared_value(named)) or ""
        if isinstance(table := declared_value(cls.member("__table__")), ast.Call) and table.args:
            return string_of(table.args[0]) or ""
        return snake_case(cls.name) if _is_flask_model(model.program, cls) else None

    def is_abstract(self, model: Model) -> bool:
        return is_true(declared_value(model.symbol.member("__abstract__"))) or model.table is None

    def stored_type(self, model: Model, column: Column) -> tuple[str | None, list[ast.expr | None]]:
        written = _type_in(column.call) if column.call else None
        sizes = [*map(column.option, ("max_length", "max_digits", "decimal_places"))]
        if isinstance(written, ast.Call) and not is_sqlalchemy(written, "Enum"):
            length = argument(written, "length", 0) or argument(written, "precision")
            sizes = [length, argument(written, "scale", 1), None]
        is_inferred = column.name in model.relations or (written is None and column.type not in _STORED_AS)
        return None if is_inferred else _STORED_AS.get(column.type, column.type), sizes

    def _column_of(self, member: Symbol, value: ast.expr | None, annotation: ast.expr | None) -> Declared:
        mapped = annotation if _is_mapped(annotation) else None
        if isinstance(value, ast.Call) and is_sqlalchemy(value, "Column", "mapped_column"):
            return _column(member, value, mapped)
        return _column(member, None, mapped) if mapped and value is None else (None, None)


class SqlModel(SqlAlchemy):
    checks_keywords = False

    def is_model(self, program: Program, cls: Symbol) -> bool:
        return any(is_name_of(base, "sqlmodel.SQLModel") for base in ancestry(program, cls)[1:])

    def table(self, model: Model) -> str | None:
        keywords = getattr(model.symbol.node, "keywords", ())
        if not any(keyword.arg == "table" and is_true(keyword.value) for keyword in keywords):
            return None
        named = model.program.classes.lookup(model.symbol, "__tablename__")
        return (string_of(declared_value(named)) or "") if named else model.name.lower()

    def _column_of(self, member: Symbol, value: ast.expr | None, annotation: ast.expr | None) -> Declared:
        is_setting = refers_to(annotation, "typing.ClassVar") or member.name.startswith(("_", "model_config"))
        if annotation is None or member.kind != "variable" or is_setting:
            return None, None
        field = value if isinstance(value, ast.Call) and refers_to(value, "sqlmodel.Field") else None
        if field and isinstance(own := argument(field, "sa_column"), ast.Call):
            return _column(member, own, None)
        column = _column(member, field, annotation)[0]._replace(db_name=member.name)
        key = field and argument(field, "foreign_key")
        return column, _foreign_key(member, field, key) if field and key else None


def is_sqlalchemy(node: ast.AST | None, *names: str) -> bool:
    """Whether it is one of SQLAlchemy's names, also as Flask-SQLAlchemy's `db` offers them."""
    return refers_to(node, *(f"{package}.{name}" for name in names for package in ("sqlalchemy", "")))


@memoized
def passed_bases(program: Program, cls: Symbol) -> list[Symbol]:
    """The classes in `declarative_base(cls=...)` and `SQLAlchemy(model_class=...)`."""
    written = [base for above in program.classes.lineage(cls) for base in getattr(above.node, "bases", ())]
    written += [base.value for base in written if isinstance(base, ast.Attribute)]
    calls = [call for base in written for call in sources_of(program, base) if isinstance(call, ast.Call)]
    passed = [argument(call, "cls") or argument(call, "model_class") for call in calls]
    return [
        mixin
        for value in filter(None, passed)
        for item in getattr(value, "elts", [value])
        for mixin in classes_named(program, item)
    ]


def _is_mapped(annotation: ast.expr | None) -> bool:
    return isinstance(annotation, ast.Subscript) and is_sqlalchemy(annotation, "Mapped")


def _is_column(program: Program, member: Symbol) -> bool:
    value, annotation = declaration(member)
    is_named_so = isinstance(value, ast.Call) and real_name(value).endswith(("Column", "_column"))
    origins = dotted_origins(program, value.func) if isinstance(value, ast.Call) and is_named_so else []
    return _is_mapped(annotation) or any("sqlalchemy." in name and name.endswith("olumn") for name in origins)


def _is_flask_model(program: Program, cls: Symbol) -> bool:
    return any(
        dotted(base).endswith("db.Model")
        or any("SQLAlchemy().Model" in origin for origin in dotted_origins(program, base))
        for ancestor in program.classes.lineage(cls)
        for base in getattr(ancestor.node, "bases", ())
        if isinstance(base, ast.Attribute) and base.attr == "Model" and dotted(base) != "models.Model"
    )


def _type_in(call: ast.Call) -> ast.expr | None:
    """The type among the arguments of `Column(...)`."""
    written = [arg for arg in call.args if real_name(arg) and not is_sqlalchemy(arg, *_NOT_TYPES)]
    return argument(call, "type_") or argument(call, "sa_type") or next(iter(written), None)


def _column(
    member: Symbol, call: ast.Call | None, annotation: ast.expr | None
) -> tuple[Column, Relation | None]:
    options = {keyword.arg: keyword.value for keyword in call.keywords} if call else {}
    primary_key = is_true(options.get("primary_key"))
    nullable = not primary_key and (annotation is None or _is_optional(annotation))
    column = Column(
        member.name,
        member,
        (call and string_of(argument(call, "name", 0))) or member.name,
        real_name(call and _type_in(call)) or real_name(_innermost(annotation)),
        call,
        nullable=is_true(options["nullable"]) if "nullable" in options else nullable,
        primary_key=primary_key,
        unique=primary_key or is_true(options.get("unique")),
    )
    for key in call.args if call else ():
        if isinstance(key, ast.Call) and is_sqlalchemy(key, "ForeignKey"):
            return column, _foreign_key(member, key, argument(key, "column", 0))
    return column, None


def _foreign_key(member: Symbol, call: ast.Call, points_at: ast.expr | None) -> Relation:
    rule = (string_of(argument(call, "ondelete")) or "").upper().replace(" ", "_")
    return Relation(member.name, member, "foreign-key", call, points_at, on_delete=rule)


def _deletes_related(call: ast.Call) -> bool:
    """For `relationship(...)`, `backref(...)` or SQLModel's `Relationship(...)`."""
    cascade = argument(call, "cascade")
    if isinstance(passed := argument(call, "sa_relationship_kwargs"), ast.Dict):
        cascade = dict(zip(map(string_of, passed.keys), passed.values, strict=True)).get("cascade")
    if cascade is None:
        return is_true(argument(call, "cascade_delete"))
    rules = string_of(cascade)  # a named constant is there to say more than the default
    return rules is None or bool({"all", "delete"} & {part.strip() for part in rules.split(",")})


def _relationship(member: Symbol, call: ast.Call, annotation: ast.expr | None) -> Relation:
    reverse = argument(call, "back_populates") or argument(call, "backref")
    backref = reverse if isinstance(reverse, ast.Call) else None
    is_written_out = isinstance(argument(call, "cascade"), ast.Constant)
    return Relation(
        member.name,
        member,
        "relationship",
        call,
        argument(call, "argument", 0) or _innermost(annotation),
        reverse_name=string_of(argument(backref, "name", 0) if backref else reverse) or "",
        deletes_related=_deletes_related(call),
        dies_with_related=backref is not None and _deletes_related(backref),
        deletes_orphans="delete-orphan" in ast.unparse(call) or (False if is_written_out else None),
        is_passive=argument(call, "passive_deletes") is not None,
    )


def _innermost(annotation: ast.expr | None) -> ast.expr | None:
    """`Order` for `Mapped[list[Order] | None]`."""
    if isinstance(annotation, ast.BinOp):
        return _innermost(annotation.right if is_none(annotation.left) else annotation.left)
    if isinstance(annotation, ast.Tuple) and annotation.elts:
        return _innermost(annotation.elts[0])
    return _innermost(annotation.slice) if isinstance(annotation, ast.Subscript) else annotation


def _is_optional(annotation: ast.expr) -> bool:
    return any(
        is_none(node) or refers_to(node, "typing.Optional") or "None" in (string_of(node) or "")
        for node in ast.walk(annotation)
    )
