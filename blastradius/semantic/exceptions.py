"""The exceptions that escape from code, through its callees, and the handlers in their way."""

import ast
import builtins
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from blastradius.semantic.inference.values import ClassValue, External, Instance, Literal
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import SHALLOW, Program
from blastradius.syntax.ancestry import ancestors, is_within, nodes_in, parent
from blastradius.syntax.handlers import CATCH_ALL, Handler, handler_of, handlers_around
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Symbol

_DEPTH = 3
# The bases of well-known exceptions from outside, by their own name or their package's.
_OUTSIDE_BASES = {
    "JSONDecodeError": ("ValueError",),
    "DoesNotExist": ("ObjectDoesNotExist",),
    "ModuleNotFoundError": ("ImportError",),
    "InvalidOperation": ("ArithmeticError",),
    "pydantic": ("ValueError",),
    "requests": ("RequestException", "OSError"),
    "httpx": ("HTTPError",),
    "sqlalchemy": ("SQLAlchemyError",),
    "sqlite3": ("Error", "DatabaseError"),
    "werkzeug": ("HTTPException",),
}


class Error(NamedTuple):
    """A class of exception. Names stand for classes, so that two revisions can be compared."""

    name: str
    # Its own name and those of its ancestors.
    family: frozenset[str]


class Raised(NamedTuple):
    error: Error
    statement: ast.Raise


class Catcher(NamedTuple):
    """An `except` clause, or a `suppress`, `raises` or `assertRaises` around some code."""

    node: ast.ExceptHandler | ast.Call
    errors: tuple[Error, ...]

    @property
    def names(self) -> list[str]:
        return [error.name for error in self.errors]

    def overlaps(self, error: Error) -> bool:
        """Whether it catches the class, or one of its subclasses."""
        return self.catches(error) or any(error.name in caught.family for caught in self.errors)

    def catches(self, error: Error) -> bool:
        return not error.family.isdisjoint(self.names)

    @property
    def is_broad(self) -> bool:
        return any(name in CATCH_ALL for name in self.names)


def builtin_error(name: str) -> Error:
    """The built-in class of this name; any other name counts as a direct subclass of `Exception`."""
    found = getattr(builtins, name, None)
    line = found.__mro__[:-1] if isinstance(found, type) else Exception.__mro__[:-1]
    return Error(
        found.__name__ if isinstance(found, type) else name,
        frozenset([name, *(base.__name__ for base in line)]),
    )


def class_error(program: Program, cls: Symbol) -> Error:
    """One of the project's exception classes, with its ancestors."""
    order = program.classes.order(cls)
    lines = [[base.name] if isinstance(base, Symbol) else _outside_error(base).family for base in order]
    return Error(cls.name, frozenset(name for line in lines for name in line))


def errors_named(program: Program, node: ast.expr) -> list[Error]:
    """The classes that an operand of `raise` or `except` stands for; empty where that is not known."""
    if isinstance(node, ast.Tuple):
        return [error for part in node.elts for error in errors_named(program, part)]
    found = []
    for value in program.inference.evaluate(node, SHALLOW + 1):
        if isinstance(value, ClassValue | Instance):
            found.append(class_error(program, value.symbol))
        elif (
            isinstance(value, Literal)
            and isinstance(value.node, ast.Tuple)
            and not is_within(node, value.node)
        ):
            found += errors_named(program, value.node)
        elif isinstance(value, External) and value.name.rpartition(".")[2][:1].isupper():
            found.append(_outside_error(value.name))
    return found or ([_outside_error(real_name(node))] if real_name(node)[:1].isupper() else [])


def _outside_error(dotted: str) -> Error:
    name = dotted.removesuffix("()").rpartition(".")[2]
    bases = (*_OUTSIDE_BASES.get(name, ()), *_OUTSIDE_BASES.get(dotted.partition(".")[0], ()))
    own = builtin_error(name)
    return own._replace(family=own.family.union(*(builtin_error(base).family for base in bases)))


def catcher_of(program: Program, node: ast.AST) -> Catcher | None:
    """`handler_of`, with its classes resolved."""
    handler = handler_of(node, program.outside_names)
    return _catcher(program, handler) if handler else None


def catchers_around(program: Program, node: ast.AST) -> Iterator[Catcher]:
    """`handlers_around`, with their classes resolved."""
    return (_catcher(program, handler) for handler in handlers_around(node, program.outside_names))


def _catcher(program: Program, handler: Handler) -> Catcher:
    anything = [builtin_error("BaseException")]  # what we cannot name may catch anything
    named = [errors_named(program, cls) or anything for cls in handler.caught or ()]
    return Catcher(handler.node, tuple(anything if handler.caught is None else chain(*named)))


def stopper(program: Program, node: ast.AST, error: Error) -> Catcher | None:
    """What keeps an error at this node from leaving the function as it is."""
    passed: list[ast.AST | None] = []
    for catcher in catchers_around(program, node):
        if catcher.catches(error) and parent(catcher.node) not in passed:
            if not _reraises(catcher.node):
                return catcher
            passed.append(parent(catcher.node))
    return None


def _reraises(handler: ast.AST) -> bool:
    return any(isinstance(inner, ast.Raise) and is_reraise(inner) for inner in ast.walk(handler))


def is_reraise(statement: ast.Raise) -> bool:
    """Whether the statement raises what a handler around it caught."""
    caught = [above.name for _, above in ancestors(statement) if isinstance(above, ast.ExceptHandler)]
    return statement.exc is None or (isinstance(statement.exc, ast.Name) and statement.exc.id in caught)


@memoized
def escaping(program: Program, function: Symbol, depth: int = _DEPTH) -> list[Raised]:
    """What `raise` statements in the function and its callees can send to its caller."""
    calls = program.cuts.first(nodes_in(function, ast.Call), "many", f"calls in {function.qualname}")
    nodes: list[ast.AST] = [*nodes_in(function, ast.Raise), *calls]
    found = [
        raised
        for node in nodes
        for raised in raised_at(program, node, depth)
        if not stopper(program, node, raised.error)
    ]
    return list(dict.fromkeys(found))


def raised_at(program: Program, node: ast.AST, depth: int = _DEPTH) -> list[Raised]:
    """For a `raise` or a call, whatever handlers are around it."""
    if isinstance(node, ast.Raise) and node.exc and not is_reraise(node):
        errors = errors_named(program, node.exc)
        # Of a stored error, `Exception` is only the declared type: its class may be any.
        return [
            Raised(error, node)
            for error in errors
            if error.name not in CATCH_ALL or error.name == real_name(node.exc)
        ]
    if isinstance(node, ast.Call) and depth > 0:
        callees = [callee.symbol for callee in program.callees(node, SHALLOW + 1) if callee.symbol.function]
        return [raised for callee in callees for raised in escaping(program, callee, depth - 1)]
    return []
