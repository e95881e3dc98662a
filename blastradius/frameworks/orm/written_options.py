"""The options of a column, as far as its declaration writes them out."""

import ast
from collections.abc import Sequence

from blastradius.semantic.constants import NOT_CONSTANT, constant
from blastradius.semantic.program import Program
from blastradius.syntax.nodes import argument


def is_spelled_out(call: ast.Call) -> bool:
    """Whether no `*` or `**` hides an argument."""
    return all(keyword.arg for keyword in call.keywords) and ast.Starred not in map(type, call.args)


def option(program: Program, calls: Sequence[ast.Call], keyword: str, default: object = None) -> object:
    """What the first call that has the keyword gives it, or `NOT_CONSTANT`."""
    for call in calls:
        if written := argument(call, keyword):
            return constant(program, written)
        if not is_spelled_out(call):
            return NOT_CONSTANT
    return default


def switch(
    program: Program, calls: Sequence[ast.Call], keyword: str, default: bool | None = False
) -> bool | None:
    """The option as true or false; None if it is computed."""
    value = option(program, calls, keyword)
    return None if value is NOT_CONSTANT else default if value is None else bool(value)


def known_sizes(*values: object) -> tuple[object, ...] | None:
    """None if one of them is computed."""
    return None if NOT_CONSTANT in values else values
