"""Code as parts of a sentence: a condition, and what one edit replaced."""

import ast
from collections.abc import Sequence

from blastradius.model.text import clipped
from blastradius.syntax.nodes import string_of
from blastradius.syntax.structure import structure_key

_LONGEST = 70
_MOST_PARTS = 3
_OPPOSITES: dict[type, type] = {ast.Is: ast.IsNot, ast.Eq: ast.NotEq, ast.In: ast.NotIn, ast.Lt: ast.GtE}
_OPPOSITES |= {ast.Gt: ast.LtE}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def quoted(*nodes: ast.AST) -> str:
    """The code on one short line, in backticks."""
    return f"`{clipped(_code(nodes), _LONGEST)}`"


def _code(nodes: Sequence[ast.AST]) -> str:
    try:
        return ", ".join(ast.unparse(node).strip().partition("\n")[0] for node in nodes).replace("`", "'")
    except (RecursionError, ValueError):
        return "…"


def holding(test: ast.expr, outcome: bool) -> str:
    """The test as it must come out."""
    if outcome:
        return quoted(test)
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return quoted(test.operand)
    if isinstance(test, ast.Compare) and len(test.ops) == 1:
        return quoted(ast.Compare(test.left, [_OPPOSITES[type(test.ops[0])]()], test.comparators))
    return quoted(ast.UnaryOp(ast.Not(), test))


def message_in(node: ast.AST) -> str:
    """The first text in the node that is meant for a person, in quotes."""
    for inner in ast.walk(node):
        parts = inner.values if isinstance(inner, ast.JoinedStr) else [inner]
        text = "".join(string_of(part) or "…" for part in parts).strip()
        if " " in text:
            return f'"{clipped(" ".join(text.split()), _LONGEST)}"'
    return ""


def replacement(old: ast.AST, new: ast.AST) -> str:
    """The smallest parts in which two statements or expressions differ, as in "`b` in place of `a`"."""
    while True:
        before, now = _parts(old), _parts(new)
        kept = {*map(structure_key, before)} & {*map(structure_key, now)}
        gone, come = ([part for part in parts if structure_key(part) not in kept] for parts in (before, now))
        is_same_kind = type(old) is type(new) and all(
            getattr(old, field, None) == getattr(new, field, None) for field in ("attr", "arg")
        )
        # Of two calls that differ in the callee and in the arguments, the parts would be hard to read.
        is_same_kind &= not (isinstance(new, ast.Call) and new.func in come and len(gone + come) > 2)
        if not is_same_kind or not (gone or come) or (not kept and len(now) > 1):
            return _instead([old], [new])
        if len(gone) != 1 or len(come) != 1 or (isinstance(new, ast.keyword) and not _parts(come[0])):
            return _instead([old], [new]) if isinstance(new, ast.keyword) else _instead(gone, come)
        old, new = gone[0], come[0]


def _instead(gone: Sequence[ast.AST], come: Sequence[ast.AST]) -> str:
    before, now = _code(gone[:_MOST_PARTS]), _code(come[:_MOST_PARTS])
    same = next((at for at, pair in enumerate(zip(before, now, strict=False)) if len({*pair}) > 1), 0)
    shared = now.rfind(".", 0, same) if len(gone) == len(come) == 1 else 0
    if shared > 0 and max(len(before), len(now)) > _LONGEST:
        before, now = f"…{before[shared:]}", f"…{now[shared:]}"
    before, now = (f"`{clipped(text, _LONGEST)}`" for text in (before, now))
    if not gone or not come:
        return f"with {now}" if come else f"without {before}"
    return f"with {now} in place of {before}" if now != before else ""


def _parts(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.Dict):
        return (
            [ast.Dict([key], [value]) for key, value in zip(node.keys, node.values, strict=True)]
            if node.keys[1:]
            else [*filter(None, node.keys), *node.values]
        )
    if isinstance(node, ast.JoinedStr):
        return []
    fields = [
        value for name, value in ast.iter_fields(node) if name not in _BLOCKS or isinstance(node, ast.expr)
    ]
    children = [child for value in fields for child in (value if isinstance(value, list) else [value])]
    return [child for child in children if isinstance(child, ast.AST) and child._fields]
