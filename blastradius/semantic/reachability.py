"""Which statements can run: for the arguments of one call, and past calls that never return."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Mapping
from typing import Any

from blastradius.syntax.ancestry import chunk_of
from blastradius.syntax.flow import conditions_at, is_parameter
from blastradius.syntax.nodes import dotted, outcome_of
from blastradius.syntax.signatures import Arguments, Signature
from blastradius.syntax.symbols import Symbol

# What each parameter is in one call: the argument, or else the default.
Given = Mapping[str, ast.expr]

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}


def given_by(function: Symbol, arguments: Arguments | None) -> Given:
    if arguments is None or function.function is None:
        return {}
    signature = Signature.of(function.function)
    is_spelled_out = arguments.unpacks_at is None and not arguments.unpacks_keywords
    defaults = {param.name: param.default for param in signature.params if is_spelled_out}
    return {name: node for name, node in {**defaults, **signature.bind(arguments).given}.items() if node}


def may_run(node: ast.AST, given: Given) -> bool:
    return not given or all(truth(test, given) in (None, outcome) for test, outcome in conditions_at(node))


def truth(test: ast.expr, given: Given) -> bool | None:
    """The outcome of a test, if the literals among the arguments decide it."""
    return outcome_of(test, lambda node: _plain_truth(node, given))


def is_unconditional(node: ast.AST) -> bool:
    return not any(conditions_at(node))


def _plain_truth(test: ast.expr, given: Given) -> bool | None:
    written = [test.left, *test.comparators] if isinstance(test, ast.Compare) else [test]
    sides = [given.get(dotted(node), node) if is_parameter(node) else node for node in written]
    compare = _OPERATORS[type(test.ops[0])] if isinstance(test, ast.Compare) else bool
    if len(sides) == 2 and sides != written and dotted(sides[0]) == dotted(sides[1]) != "":
        # A sentinel as the default. An argument of the same name is the caller's own variable.
        is_default = all(chunk_of(side) is chunk_of(test) and not is_parameter(side) for side in sides)
        return bool(compare(0, 0)) if is_default and compare in (operator.is_, operator.is_not) else None
    try:
        return bool(compare(*map(ast.literal_eval, sides)))
    except (ValueError, TypeError, RecursionError):
        return None
