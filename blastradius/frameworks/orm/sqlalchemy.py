"""The models of SQLAlchemy, Flask-SQLAlchemy and SQLModel."""

from __future__ import annotations

import ast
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
from blastradius.frameworks.orm.sqlalchemy_columns import (
    column_templates,
    is_column_call,
    is_sqlalchemy,
    stored_column,
)
from blastradius.semantic.constants import string_value
from blastradius.semantic.definitions import (
    classes_named,
    declaration,
    declared_value,
    functions_named,
    results,
)
from blastradius.semantic.inference.type_hints import unquoted
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.flow import is_for_type_checkers
from blastradius.syntax.nodes import argument, dotted, is_none, is_true, string_of
from blastradius.syntax.qualified import is_name_of, real_name, refers_to
from blastradius.syntax.symbols import Symbol
from blastradius.syntax.vocabulary import snake_case

if TYPE_CHECKING:
    from blastradius.frameworks.orm.models import Model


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
        return self._column_of(program, member, value, annotation)

    def table(self, model: Model) -> str | None:
        cls = model.symbol
        owners = [cls, *passed_bases(model.program, cls)]
        names = (model.program.classes.lookup(owner, "__tablename__") for owner in owners)
        if named := next(filter(None, names), None):
            only_hands_down = named.kind == "function" and named.owner is cls
            return None if only_hands_down else string_value(model.program, declared_value(named))
        if isinstance(table := declared_value(cls.member("__table__")), ast.Call) and table.args:
            return string_of(table.args[0]) or ""
        return snake_case(cls.name) if _is_flask_model(model.program, cls) else None

    def is_abstract(self, model: Model) -> bool:
        return is_true(declared_value(model.symbol.member("__abstract__"))) or model.table is None

    def stored(self, program: Program, column: Column) -> Stored:
        annotation = declaration(column.symbol)[1]
        # A plain `Column` takes nothing from its annotation.
        is_plain = not annotation or is_sqlalchemy(column.call, "Column")
        return stored_column(
            program, column.calls, None if is_plain else _mapped_type(annotation) or annotation
        )

    def _column_of(
        self, program: Program, member: Symbol, value: ast.expr | None, annotation: ast.expr | None
    ) -> Declared:
        hint = _mapped_type(annotation)
        if isinstance(value, ast.Call) and (is_column_call(value) or _makes_a_column(program, value)):
            return _column(program, member, value, hint if is_sqlalchemy(value, "mapped_column") else None)
        is_bare = hint and value is None and member.node and not is_for_type_checkers(member.node)
        return _column(program, member, None, hint) if is_bare else (None, None)


class SqlModel(SqlAlchemy):
    checks_keywords = False

    def is_model(self, program: Program, cls: Symbol) -> bool:
        return any(is_name_of(base, "sqlmodel.SQLModel") for base in ancestry(program, cls)[1:])

    def table(self, model: Model) -> str | None:
        keywords = getattr(model.symbol.node, "keywords", ())
        if not any(keyword.arg == "table" and is_true(keyword.value) for keyword in keywords):
            return None
        named = model.program.classes.lookup(model.symbol, "__tablename__")
        return string_value(model.program, declared_value(named)) if named else model.name.lower()

    def _column_of(
        self, program: Program, member: Symbol, value: ast.expr | None, annotation: ast.expr | None
    ) -> Declared:
        is_setting = refers_to(annotation, "typing.ClassVar") or member.name.startswith(("_", "model_config"))
        if annotation is None or member.kind != "variable" or is_setting:
            return None, None
        is_field = refers_to(value, "sqlmodel.Field") or (
            isinstance(value, ast.Call) and _makes_a_column(program, value)
        )
        field = value if isinstance(value, ast.Call) and is_field else None
        if field and isinstance(own := argument(field, "sa_column"), ast.Call):
            return _column(program, member, own, None)
        column = _column(program, member, field, annotation)[0]
        key = field and argument(field, "foreign_key")
        return column, _foreign_key(member, field, key) if field and key else None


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


def _mapped_type(annotation: ast.expr | None) -> ast.expr | None:
    written = annotation and unquoted(annotation)
    return written.slice if isinstance(written, ast.Subscript) and is_sqlalchemy(written, "Mapped") else None


def _makes_a_column(program: Program, call: ast.Call) -> bool:
    """Whether it calls a helper that returns a column, a `partial` of one, or a subclass."""
    made = [value for helper in functions_named(program, call.func) for value in results(helper)]
    made = [origin for value in made for origin in sources_of(program, value)]
    made += [arg for origin in sources_of(program, call.func) for arg in getattr(origin, "args", ())[:1]]
    return any(
        is_sqlalchemy(node, "Column", "mapped_column") or refers_to(node, "sqlmodel.Field") for node in made
    ) or any(program.classes.inherits(cls, "Column") for cls in classes_named(program, call.func))


def _is_column(program: Program, member: Symbol) -> bool:
    value, annotation = declaration(member)
    is_named_so = isinstance(value, ast.Call) and real_name(value).endswith(("Column", "_column"))
    origins = dotted_origins(program, value.func) if isinstance(value, ast.Call) and is_named_so else []
    return bool(_mapped_type(annotation)) or any(
        "sqlalchemy." in name and name.endswith("olumn") for name in origins
    )


def _is_flask_model(program: Program, cls: Symbol) -> bool:
    return any(
        dotted(base).endswith("db.Model")
        or any("SQLAlchemy().Model" in origin for origin in dotted_origins(program, base))
        for ancestor in program.classes.lineage(cls)
        for base in getattr(ancestor.node, "bases", ())
        if isinstance(base, ast.Attribute) and base.attr == "Model" and dotted(base) != "models.Model"
    )


def _column(
    program: Program, member: Symbol, call: ast.Call | None, hint: ast.expr | None
) -> tuple[Column, Relation | None]:
    templates = column_templates(program, hint) if hint else []
    column = Column(member.name, member, member.name, call, False, False, (*templates,))
    is_key = is_true(column.option("primary_key"))
    column = column._replace(primary_key=is_key, unique=is_key or is_true(column.option("unique")))
    if call and not refers_to(call, "sqlmodel.Field"):
        column = column._replace(db_name=_name_in(program, call, member.name))
    for key in (arg for written in column.calls for arg in written.args):
        if isinstance(key, ast.Call) and is_sqlalchemy(key, "ForeignKey"):
            return column, _foreign_key(member, key, argument(key, "column", 0))
    return column, None


def _name_in(program: Program, call: ast.Call, attribute: str) -> str:
    first = argument(call, "name", 0)
    is_computed = argument(call, "name") or isinstance(first, ast.JoinedStr | ast.BinOp)
    return (
        (string_value(program, first) or ("" if is_computed else attribute)) if is_column_call(call) else ""
    )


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
        is_view=is_true(argument(call, "viewonly")),
        through=argument(call, "secondary", 1) or argument(call, "link_model"),
    )


def _innermost(annotation: ast.expr | None) -> ast.expr | None:
    """`Order` for `Mapped[list[Order] | None]`."""
    if isinstance(annotation, ast.BinOp):
        return _innermost(annotation.right if is_none(annotation.left) else annotation.left)
    if isinstance(annotation, ast.Tuple) and annotation.elts:
        return _innermost(annotation.elts[0])
    return _innermost(annotation.slice) if isinstance(annotation, ast.Subscript) else annotation
