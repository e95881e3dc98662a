"""What the declaration of a SQLAlchemy or SQLModel column comes to in the database."""

import ast
import sys
from collections.abc import Sequence

from blastradius.frameworks.annotations import read_annotation
from blastradius.frameworks.orm.protocol import Stored
from blastradius.frameworks.orm.written_options import is_spelled_out, known_sizes, option, switch
from blastradius.semantic.constants import constant, string_value
from blastradius.semantic.definitions import classes_named, declared_value
from blastradius.semantic.inference.type_hints import unquoted
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.nodes import argument, is_none, uncalled
from blastradius.syntax.qualified import qualified_name, real_name, refers_to

_NOT_TYPES = ("ForeignKey", "Sequence", "Identity", "Computed", "CheckConstraint")
# Each type with its other spellings, in lower case: SQLAlchemy's, the databases' and Python's.
_SPELLINGS = (
    "string unicode varchar str emailstr autostring, text unicodetext, integer int, biginteger bigint, "
    "smallinteger smallint, boolean bool, float, numeric decimal, datetime timestamp, date, time, "
    "interval timedelta, largebinary bytes bytea blob, uuid, json, jsonb, enum, array"
)
_TYPES = {name: group.split()[0] for group in _SPELLINGS.split(",") for name in group.split()}
_SIZES = {"string": ("length",), "numeric": ("precision", "scale")}
_SIZES_OF_A_FIELD = {"string": ("max_length",), "numeric": ("max_digits", "decimal_places")}
_DEEPEST = 5
_NONE = ast.Constant(None)


def is_sqlalchemy(node: ast.AST | None, *names: str) -> bool:
    """Whether it is one of SQLAlchemy's names, also as Flask-SQLAlchemy's `db` offers them."""
    return refers_to(node, *(f"{package}.{name}" for name in names for package in ("sqlalchemy", "")))


def is_column_call(node: ast.AST | None) -> bool:
    """Whether it is `Column(...)` or `mapped_column(...)`."""
    return isinstance(node, ast.Call) and is_sqlalchemy(node, "Column", "mapped_column")


def stored_column(program: Program, calls: Sequence[ast.Call], hint: ast.expr | None) -> Stored:
    """`calls` declare the column, the nearest first; `hint` is the Python type that it is annotated with."""
    if not all(is_column_call(call) or refers_to(call, "sqlmodel.Field") for call in calls):
        return Stored()
    parts = _alternatives(program, hint) if hint else []
    kinds = [part for part in parts if not is_none(part)]
    # An alias that we cannot see, as a library's is, may hold a whole `mapped_column`.
    is_seen = all(_is_plain_type(program, kind) for kind in kinds)
    primary_key, unique = (
        switch(program, calls, name, False if is_seen else None) for name in ("primary_key", "unique")
    )
    implied = (
        (not hint or len(kinds) < len(parts)) if primary_key is False else False if primary_key else None
    )
    written = next(filter(None, (_type_in(program, call) for call in calls)), None)
    found = Stored()
    if written:
        found = stored_type(program, written)
    elif len(kinds) == 1 and _may_follow_the_hint(program, calls):
        kind = _TYPES.get(real_name(kinds[0]).lower())
        sizes = (option(program, calls, name) for name in _SIZES_OF_A_FIELD.get(kind or "", ()))
        found = Stored(kind, known_sizes(*sizes) if kind else None)
    return found._replace(
        nullable=switch(program, calls, "nullable", implied),
        unique=True if primary_key else unique,
        primary_key=primary_key,
    )


def stored_type(program: Program, written: ast.expr, depth: int = _DEEPEST) -> Stored:
    """The type and the sizes that the database sees, also behind a name or a `TypeDecorator`."""
    written, *others = sources_of(program, written)
    if others or not depth:
        return Stored()
    call = written if isinstance(written, ast.Call) else None
    kind = _TYPES.get(real_name(written).lower())
    if own := classes_named(program, uncalled(written)):
        classes, cls = program.classes, own[0]
        below = declared_value(classes.lookup(cls, "impl"))
        if not below or any(classes.lookup(cls, name) for name in ("load_dialect_impl", "get_col_spec")):
            return Stored()
        found = stored_type(program, below, depth - 1)
        if classes.lookup(cls, "__init__") or isinstance(below, ast.Call):
            return found._replace(sizes=None) if classes.lookup(cls, "__init__") else found
        kind = found.type  # the arguments go to `impl`
    elif not kind or not (
        is_sqlalchemy(written, real_name(written)) or "sqlmodel" in qualified_name(written)
    ):
        return Stored()
    if not kind or (call and not is_spelled_out(call)):
        return Stored(kind)
    given = (call and argument(call, name, at) for at, name in enumerate(_SIZES.get(kind, ())))
    return Stored(kind, known_sizes(*(size and constant(program, size) for size in given)))


def _type_in(program: Program, call: ast.Call) -> ast.expr | None:
    listed = call.args if is_column_call(call) else []
    written = [
        arg for arg in listed if not string_value(program, arg) and not is_sqlalchemy(arg, *_NOT_TYPES)
    ]
    return argument(call, "type_") or argument(call, "sa_type") or next(iter(written), None)


def _may_follow_the_hint(program: Program, calls: Sequence[ast.Call]) -> bool:
    """A key has the type of what it points at, and a project may map Python's types in its own way."""
    is_key = any(
        argument(call, "foreign_key") or any(is_sqlalchemy(arg, "ForeignKey") for arg in call.args)
        for call in calls
    )
    return (
        not is_key and all(map(is_spelled_out, calls)) and not program.files.containing("type_annotation_map")
    )


def _is_plain_type(program: Program, hint: ast.expr) -> bool:
    is_standard = qualified_name(hint).partition(".")[0] in sys.stdlib_module_names
    return is_standard or real_name(hint).lower() in _TYPES or bool(classes_named(program, hint))


def column_templates(program: Program, hint: ast.expr, depth: int = _DEEPEST) -> list[ast.Call]:
    """The `mapped_column` and `Field` calls that `Annotated` puts into the type, the nearest first."""
    read = read_annotation(program, hint)
    found = [
        extra
        for extra in reversed(read.extras)
        if isinstance(extra, ast.Call) and (is_column_call(extra) or refers_to(extra, "sqlmodel.Field"))
    ]
    inner = _united(read.type) if depth else []
    return found[:1] or [call for part in inner for call in column_templates(program, part, depth - 1)]


def _alternatives(program: Program, hint: ast.expr, depth: int = _DEEPEST) -> list[ast.expr]:
    plain = read_annotation(program, hint).type
    inner = _united(plain) if depth else []
    return [kind for part in inner for kind in _alternatives(program, part, depth - 1)] or [plain]


def _united(hint: ast.expr) -> list[ast.expr]:
    hint = unquoted(hint)
    if isinstance(hint, ast.BinOp):
        return [hint.left, hint.right]
    if isinstance(hint, ast.Subscript) and refers_to(hint, "typing.Optional"):
        return [hint.slice, _NONE]
    return (
        getattr(hint.slice, "elts", [])
        if isinstance(hint, ast.Subscript) and refers_to(hint, "typing.Union")
        else []
    )
