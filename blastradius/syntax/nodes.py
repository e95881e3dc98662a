"""Small questions about syntax trees that need no knowledge of names."""

import ast
from collections.abc import Callable, Iterator
from typing import TypeVar

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
DefinitionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
E = TypeVar("E", bound=ast.AST | None)


def dotted(node: ast.AST | None) -> str:
    """`a.b.c` for a chain of attributes on a name; otherwise the empty string."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else ""


def last_name(node: ast.AST | None) -> str:
    """`c` for `c`, `a.b.c` and `a.b.c(...)`; otherwise the empty string."""
    if isinstance(node, ast.Call):
        node = node.func
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def string_of(node: ast.AST | None) -> str | None:
    """The text of a string literal; None for any other node."""
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def is_none(node: ast.AST | None) -> bool:
    """Whether the node is the literal `None`."""
    return isinstance(node, ast.Constant) and node.value is None


def argument(call: ast.Call, keyword: str, position: int | None = None) -> ast.expr | None:
    """What a call passes under this keyword or, failing that, at this position."""
    for passed in call.keywords:
        if passed.arg == keyword:
            return passed.value
    if position is None or not -len(call.args) <= position < len(call.args):
        return None
    unpacked = any(isinstance(passed, ast.Starred) for passed in call.args[: position + 1])
    return None if unpacked else call.args[position]


def first_line(statement: ast.stmt) -> int:
    """The line on which the statement starts, decorators included."""
    decorators = getattr(statement, "decorator_list", None)
    return decorators[0].lineno if decorators else statement.lineno


def start(node: ast.AST) -> tuple[int, int]:
    """The line and byte offset at which the node starts; zeros if it has no place."""
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def end(node: ast.AST) -> tuple[int, int]:
    """The line and byte offset at which the node ends; zeros if it has no place."""
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)


def blocks(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    """The lists of statements directly inside a compound statement."""
    for clause in (statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
        for field in ("body", "orelse", "finalbody"):
            if block := getattr(clause, field, None):
                yield block


def targets_of(statement: ast.AST | None) -> list[ast.expr]:
    """Everything that the statement itself assigns to."""
    if isinstance(statement, ast.Assign):
        written = statement.targets
    elif isinstance(statement, ast.AnnAssign | ast.AugAssign | ast.For | ast.AsyncFor):
        written = [statement.target]
    elif isinstance(statement, ast.With | ast.AsyncWith):
        written = [item.optional_vars for item in statement.items if item.optional_vars]
    elif type(statement).__name__ == "TypeAlias":  # Python 3.12 and later
        written = [vars(statement)["name"]]
    else:
        return []
    return [single for target in written for single in _assigned(target)]


def is_prose(statement: ast.AST) -> bool:
    """A docstring, or any other statement that does nothing."""
    return isinstance(statement, ast.Pass) or (
        isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    )


def is_true(node: ast.expr | None) -> bool:
    """Whether the node is the literal `True`."""
    return isinstance(node, ast.Constant) and node.value is True


def uncalled(node: E) -> E | ast.expr:
    """`f` for both `f` and `f(...)`, as a decorator may be either."""
    return node.func if isinstance(node, ast.Call) else node


def unawaited(node: E) -> E | ast.expr:
    """The expression without an `await` before it."""
    return node.value if isinstance(node, ast.Await) else node


def unsubscripted(node: E) -> E | ast.expr:
    """`list` for both `list` and `list[int]`."""
    return node.value if isinstance(node, ast.Subscript) else node


def passed_values(call: ast.Call) -> list[ast.expr]:
    """The arguments by position, then those by keyword."""
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def class_names(node: ast.expr | None) -> set[str]:
    """The last names in `Error` or `(Error, errors.Other)`, as `except` and `isinstance` take them."""
    return {last_name(element) for element in getattr(node, "elts", [node])}


def import_source(statement: ast.ImportFrom) -> str:
    """What stands between `from` and `import`."""
    return f"{'.' * statement.level}{statement.module or ''}"


def outcome_of(test: ast.expr, of_operand: Callable[[ast.expr], bool | None]) -> bool | None:
    """What `not`, `and` and `or` make of their operands' outcomes. None is an unknown one."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        inner = outcome_of(test.operand, of_operand)
        return None if inner is None else not inner
    if isinstance(test, ast.BoolOp):
        deciding, parts = (
            isinstance(test.op, ast.Or),
            [outcome_of(value, of_operand) for value in test.values],
        )
        return deciding if deciding in parts else None if None in parts else not deciding
    return of_operand(test)


def _assigned(target: ast.expr) -> Iterator[ast.expr]:
    """The single targets in a possibly nested tuple of targets."""
    if isinstance(target, ast.Tuple | ast.List):
        for element in target.elts:
            yield from _assigned(element)
    elif isinstance(target, ast.Starred):
        yield from _assigned(target.value)
    else:
        yield target
