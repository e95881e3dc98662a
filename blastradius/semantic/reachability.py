"""Which statements can run: for the arguments of one call, and past calls that never return."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Mapping
from typing import Any

from blastradius.semantic.inference.narrowing import known_conditions
from blastradius.semantic.program import SHALLOW, Program
from blastradius.syntax.ancestry import ancestors, chunk_of, nodes_in
from blastradius.syntax.nodes import dotted, last_name, outcome_of, unawaited
from blastradius.syntax.scopes import local_bindings, reaching
from blastradius.syntax.signatures import Arguments, Signature
from blastradius.syntax.symbols import Symbol

# What each parameter is in one call: the argument, or else the default.
Given = Mapping[str, ast.expr]

_NEVER_RETURN = {"abort", "exit", "_exit", "fail", "skip", "skipTest", "assert_never", "reraise", "die"}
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


def is_parameter(node: ast.AST) -> bool:
    """Whether the node is a name that still holds what the caller passed."""
    bindings = local_bindings(node) if isinstance(node, ast.Name) else []
    return bool(bindings) and [type(inner) for inner in reaching(node, bindings)] == [ast.arg]


def may_run(node: ast.AST, given: Given) -> bool:
    return not given or all(truth(test, given) in (None, outcome) for test, outcome in known_conditions(node))


def truth(test: ast.expr, given: Given) -> bool | None:
    """The outcome of a test, if the literals among the arguments decide it."""
    return outcome_of(test, lambda node: _plain_truth(node, given))


def can_finish(program: Program, block: list[ast.stmt]) -> bool:
    """Whether control can reach the end of the block."""
    last = block[-1] if block else None
    if isinstance(last, ast.If):
        return can_finish(program, last.body) or can_finish(program, last.orelse)
    if isinstance(last, ast.With | ast.AsyncWith):
        swallows = any(last_name(item.context_expr) == "suppress" for item in last.items)
        return swallows or can_finish(program, last.body)
    if isinstance(last, ast.Try):
        ways = [last.body + last.orelse, *(handler.body for handler in last.handlers)]
        return can_finish(program, last.finalbody) and any(can_finish(program, way) for way in ways)
    if isinstance(last, ast.Match):  # its cases are taken to cover everything
        return any(can_finish(program, case.body) for case in last.cases)
    if isinstance(last, ast.While | ast.For | ast.AsyncFor):
        if isinstance(last, ast.While):
            is_endless = isinstance(last.test, ast.Constant)
        else:
            is_endless = last_name(last.iter) in ("count", "cycle")
        return _is_broken_out_of(last) or (not is_endless and can_finish(program, last.orelse))
    if isinstance(last, ast.Assert):
        return not isinstance(last.test, ast.Constant)
    if isinstance(last, ast.Expr):
        call = unawaited(last.value)
        return not (isinstance(call, ast.Call) and _never_returns(program, call))
    return not isinstance(last, ast.Return | ast.Raise | ast.Continue | ast.Break)


def is_unconditional(node: ast.AST) -> bool:
    return not any(known_conditions(node))


def _is_broken_out_of(loop: ast.stmt) -> bool:
    loops = ast.While | ast.For | ast.AsyncFor
    return any(
        next((above for _, above in ancestors(node) if isinstance(above, loops)), None) is loop
        for node in ast.walk(loop)
        if isinstance(node, ast.Break)
    )


def _never_returns(program: Program, call: ast.Call) -> bool:
    name = last_name(call)
    if (
        name in _NEVER_RETURN
        or name.lstrip("_").startswith("raise_")
        or dotted(call.func).endswith("parser.error")
    ):
        return name != "raise_for_status"
    return any(
        isinstance(node.body[-1], ast.Raise) and not nodes_in(callee.symbol, ast.Return)
        for callee in program.callees(call, SHALLOW)
        if (node := callee.symbol.function)
    )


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
