"""Which request hooks and middleware see a route's requests."""

from __future__ import annotations

import ast

from blastradius.frameworks.web.route_record import Route
from blastradius.semantic.constants import text
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import elements
from blastradius.syntax.ancestry import nodes_in, parent
from blastradius.syntax.nodes import is_none, unawaited
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.symbols import Symbol

# What middleware, by convention, calls the rest of the chain.
_NEXT_IN_CHAIN = ("call_next", "get_response", "handler")


def interceptors(program: Program, route: Route) -> list[Symbol | str]:
    """The hooks and middleware that see the route's requests; those from outside by their dotted name."""
    found = route.framework.interceptors(program, route)
    return [symbol for symbol in found if isinstance(symbol, str) or _covers(program, symbol, route.path)]


def _covers(program: Program, hook: Symbol, path: str) -> bool:
    """False where the hook lets the path through, as `if request.path.startswith("/public"): return` does."""
    return all(skips != path.startswith(prefixes) for prefixes, skips in _prefix_tests(program, hook))


@memoized
def _prefix_tests(program: Program, hook: Symbol) -> list[tuple[tuple[str, ...], bool | None]]:
    """The paths that the hook tests for, each with the outcome for which it does nothing."""
    functions = [function for function in (hook, *hook.members) if function.kind == "function"]
    calls = [
        call
        for function in functions
        for call in nodes_in(function, ast.Call)
        if refers_to(call, ".startswith") and call.args
    ]
    tests = [
        (tuple(text(program, element) for element in elements(program, call.args[0])), call) for call in calls
    ]
    return [
        (prefixes, _skips_when(call))
        for prefixes, call in tests
        if all(prefix.startswith("/") for prefix in prefixes)
    ]


def _skips_when(test: ast.expr) -> bool | None:
    """The outcome of the test for which the hook does nothing, if one decides that alone."""
    above = parent(test)
    if isinstance(above, ast.UnaryOp):
        inner = _skips_when(above)
        return None if inner is None else not inner
    if isinstance(above, ast.BoolOp):
        outer = _skips_when(above)
        return outer if outer == isinstance(above.op, ast.Or) else None
    if not isinstance(above, ast.If) or above.orelse:
        return None
    first = above.body[0]
    value = first.value if isinstance(first, ast.Return) else first
    passed_on = unawaited(value)
    return passed_on is None or real_name(passed_on) in _NEXT_IN_CHAIN or is_none(passed_on)
