"""Code as parts of a sentence: a message, and what one edit replaced."""

import ast
import re
from collections.abc import Sequence
from itertools import islice

from blastradius.model.text import clipped
from blastradius.syntax.nodes import dotted, string_of
from blastradius.syntax.structure import head_nodes, structure_key

_LONGEST = 70
_MOST_PARTS = 3
# In code that is taken apart to find what differs.
_MOST_NODES = 400
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def quoted(*nodes: ast.AST) -> str:
    """The code on one short line, in backticks."""
    return f"`{clipped(_code(nodes), _LONGEST)}`"


def _code(nodes: Sequence[ast.AST]) -> str:
    try:
        return ", ".join(ast.unparse(node).strip().partition("\n")[0] for node in nodes).replace("`", "'")
    except (RecursionError, ValueError):
        return "…"


def fits_a_line(node: ast.AST) -> bool:
    """Whether `quoted` shows all of it."""
    return not _is_large([node], _LONGEST) and len(_code([node])) <= _LONGEST


def _is_large(nodes: Sequence[ast.AST], most: int) -> bool:
    return any(islice((inner for node in nodes for inner in ast.walk(node)), most, None))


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


def new_filters(old: ast.AST, new: ast.AST) -> list[ast.expr]:
    """The tests that the statement's comprehensions gained, if they lost none."""
    before, now = (
        {
            structure_key(test): test
            for node in head_nodes(side)
            if isinstance(node, ast.comprehension)
            for test in node.ifs
        }
        for side in (old, new)
    )
    had_loop = any(isinstance(node, ast.comprehension) for node in head_nodes(old))
    return [now[key] for key in now if key not in before] if had_loop and before.keys() < now.keys() else []


def _instead(gone: Sequence[ast.AST], come: Sequence[ast.AST]) -> str:
    before, now = _code(gone[:_MOST_PARTS]), _code(come[:_MOST_PARTS])
    if max(len(before), len(now)) > _LONGEST:
        before, now = _differing_pieces(gone, come) or _without_shared_start(before, now)
    old, new = (f"`{clipped(text, _LONGEST)}`" for text in (before, now))
    if not before or not now:
        return f"with {new}" if now else f"without {old}"
    return f"with {new} in place of {old}" if new != old else ""


def _without_shared_start(before: str, now: str) -> tuple[str, str]:
    same = next((at for at, pair in enumerate(zip(before, now, strict=False)) if len({*pair}) > 1), 0)
    shared = max(now.rfind(mark, 0, same) for mark in ".( ")
    return (f"…{before[shared:]}", f"…{now[shared:]}") if shared > 0 else (before, now)


def _differing_pieces(gone: Sequence[ast.AST], come: Sequence[ast.AST]) -> tuple[str, str] | None:
    """None unless the two sides share some pieces and differ in others."""
    if _is_large([*gone, *come], _MOST_NODES):
        return None
    old, new = _pieces(gone), _pieces(come)
    before, now = (", ".join(_smallest(*sides)[:_MOST_PARTS]) for sides in ((old, new), (new, old)))
    return (before, now) if (before or now) and not {*old}.isdisjoint(new) else None


def _pieces(nodes: Sequence[ast.AST]) -> list[str]:
    """The parts that can be read by themselves: keywords, comparisons, and calls without their receivers."""
    found = []
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and not dotted(node.func):
            found.append(f".{node.func.attr}({_code([*node.args, *node.keywords])})")
        elif isinstance(node, ast.Call | ast.keyword | ast.Compare):
            found.append(_code([node]))
    return found


def _smallest(pieces: list[str], others: list[str]) -> list[str]:
    """The pieces that the other side lacks, and that hold no other such piece. A keyword stays whole."""
    own = [piece for piece in dict.fromkeys(pieces) if piece not in others]
    named = [piece for piece in own if re.match(r"\w+=[^=]", piece) and len(piece) <= _LONGEST]
    own = [piece for piece in own if not any(piece in whole for whole in named if whole != piece)]
    return [piece for piece in own if not any(inner in piece for inner in own if inner != piece)]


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
