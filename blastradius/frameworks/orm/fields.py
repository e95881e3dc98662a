"""What one line of a model's body declares: a column, a relation, or both."""

from __future__ import annotations

import ast
from typing import Literal, NamedTuple

from blastradius.semantic.definitions import declaration
from blastradius.semantic.inference.values import ClassValue, External
from blastradius.semantic.program import SHALLOW, Program
from blastradius.syntax.nodes import argument, is_none, is_true, last_name, string_of, unsubscripted
from blastradius.syntax.symbols import Symbol

Orm = Literal["django", "sqlalchemy", "sqlmodel"]
RelationKind = Literal["foreign-key", "many-to-many", "relationship"]

_DJANGO_KEYS = ("ForeignKey", "OneToOneField", "ParentalKey", "TreeForeignKey")
_DJANGO_VIRTUAL = ("GenericForeignKey", "GenericRelation", "CompositePrimaryKey", "ForeignObject")
_NOT_TYPES = ("ForeignKey", "Sequence", "Identity", "Computed", "CheckConstraint")


class Column(NamedTuple):
    """A stored field. A Django many-to-many field counts, since it takes a migration."""

    name: str
    # The class variable, which may be a base class's or a mixin's.
    symbol: Symbol
    db_name: str
    # `CharField`, `String`, or the annotation's `str`.
    type: str
    # None where an annotation alone declares the column.
    call: ast.Call | None
    nullable: bool
    primary_key: bool
    unique: bool

    def option(self, keyword: str) -> ast.expr | None:
        return argument(self.call, keyword) if self.call else None


class Relation(NamedTuple):
    """A foreign key or many-to-many field, or SQLAlchemy's `relationship()`."""

    name: str
    symbol: Symbol
    kind: RelationKind
    call: ast.Call
    # A class, a class's name (`"shop.Order"`, `"self"`), or for SQLAlchemy's foreign key `"table.column"`.
    points_at: ast.expr | None
    # `CASCADE`, `SET_NULL`, `PROTECT` ...; empty if the database is told nothing.
    on_delete: str = ""
    # Whether deleting the row that has this `relationship()` deletes the related rows.
    deletes_related: bool = False
    # `related_name`, `backref` or `back_populates`.
    reverse_name: str = ""


def dotted_origins(program: Program, called: ast.expr) -> list[str]:
    """The dotted names of what is called and, for a class of the repository, of its ancestors."""
    found: list[str] = []
    for value in program.values(called, SHALLOW + 1):
        if isinstance(value, External):
            found.append(value.name)
        elif isinstance(value, ClassValue):
            found += ancestry(program, value.symbol)
    return found


def ancestry(program: Program, cls: Symbol) -> list[str]:
    return [
        base if isinstance(base, str) else program.dotted_name(base) for base in program.classes.order(cls)
    ]


def declared_by(program: Program, orm: Orm, member: Symbol) -> tuple[Column | None, Relation | None]:
    value, annotation = declaration(member)
    if last_name(value) == "deferred" and isinstance(value, ast.Call) and value.args:
        value = value.args[0]
    call = value if isinstance(value, ast.Call) else None
    if member.is_special:
        return None, None
    if orm == "django":
        return _django(program, member, call) if call else (None, None)
    if call and last_name(call).lower() == "relationship":
        return None, _relationship(member, call, annotation)
    if orm == "sqlmodel":
        return _sqlmodel(member, call, annotation)
    is_mapped = isinstance(annotation, ast.Subscript) and last_name(annotation.value) == "Mapped"
    if last_name(call) in ("Column", "mapped_column") or (is_mapped and value is None):
        return _sqlalchemy(member, call, annotation if is_mapped else None)
    return None, None


def _django(program: Program, member: Symbol, call: ast.Call) -> tuple[Column | None, Relation | None]:
    names = {last_name(call)}
    if not last_name(call).endswith(("Field", *_DJANGO_KEYS, *_DJANGO_VIRTUAL)) or program.named(call.func):
        names |= {origin.rpartition(".")[2] for origin in dotted_origins(program, call.func)}
    is_key, is_many = bool(names & {*_DJANGO_KEYS}), any(it.endswith("ManyToManyField") for it in names)
    if not is_key and (names & {*_DJANGO_VIRTUAL} or not any(it.endswith("Field") for it in names)):
        return None, None
    name, primary_key = member.name, is_true(argument(call, "primary_key"))
    column = Column(
        name,
        member,
        string_of(argument(call, "db_column")) or (f"{name}_id" if is_key else name),
        last_name(call),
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
        on_delete=last_name(argument(call, "on_delete", 1)).removeprefix("DB_") if is_key else "",
        reverse_name=string_of(argument(call, "related_name")) or "",
    )


def sqlalchemy_type(call: ast.Call) -> ast.expr | None:
    """The type among the arguments of `Column(...)`."""
    written = [arg for arg in call.args if last_name(arg) and last_name(arg) not in _NOT_TYPES]
    return argument(call, "type_") or argument(call, "sa_type") or next(iter(written), None)


def _sqlalchemy(
    member: Symbol, call: ast.Call | None, annotation: ast.expr | None
) -> tuple[Column, Relation | None]:
    options = {keyword.arg: keyword.value for keyword in call.keywords} if call else {}
    primary_key = is_true(options.get("primary_key"))
    nullable = not primary_key and (annotation is None or _is_optional(annotation))
    column = Column(
        member.name,
        member,
        (call and string_of(argument(call, "name", 0))) or member.name,
        last_name(call and sqlalchemy_type(call)) or last_name(_innermost(annotation)),
        call,
        nullable=is_true(options["nullable"]) if "nullable" in options else nullable,
        primary_key=primary_key,
        unique=primary_key or is_true(options.get("unique")),
    )
    for key in call.args if call else ():
        if isinstance(key, ast.Call) and last_name(key) == "ForeignKey":
            return column, _foreign_key(member, key, argument(key, "column", 0))
    return column, None


def _sqlmodel(
    member: Symbol, call: ast.Call | None, annotation: ast.expr | None
) -> tuple[Column | None, Relation | None]:
    outermost = last_name(unsubscripted(annotation))
    is_setting = outermost == "ClassVar" or member.name.startswith(("_", "model_config"))
    if annotation is None or member.kind != "variable" or is_setting:
        return None, None
    field = call if last_name(call) == "Field" else None
    if field and isinstance(own := argument(field, "sa_column"), ast.Call):
        return _sqlalchemy(member, own, None)
    column = _sqlalchemy(member, field, annotation)[0]._replace(db_name=member.name)
    key = field and argument(field, "foreign_key")
    return column, _foreign_key(member, field, key) if field and key else None


def _foreign_key(member: Symbol, call: ast.Call, points_at: ast.expr | None) -> Relation:
    rule = (string_of(argument(call, "ondelete")) or "").upper().replace(" ", "_")
    return Relation(member.name, member, "foreign-key", call, points_at, on_delete=rule)


def deletes_related(call: ast.Call) -> bool:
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
    return Relation(
        member.name,
        member,
        "relationship",
        call,
        argument(call, "argument", 0) or _innermost(annotation),
        deletes_related=deletes_related(call),
        reverse_name=string_of(argument(reverse, "name", 0) if isinstance(reverse, ast.Call) else reverse)
        or "",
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
        is_none(node) or last_name(node) == "Optional" or "None" in (string_of(node) or "")
        for node in ast.walk(annotation)
    )
