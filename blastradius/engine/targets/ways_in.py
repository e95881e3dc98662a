"""How a test gets to a symbol: the way that a user of the code takes, and the call that does without it."""

import ast
from collections.abc import Sequence

from blastradius.diff.impact.patch_impact import Impact
from blastradius.engine.targets.phrases import quoted
from blastradius.frameworks.callbacks.class_hooks import hook_of
from blastradius.frameworks.signals import subscriptions
from blastradius.frameworks.web.routes import has_routes, routes_of
from blastradius.model.report import EntryPoint
from blastradius.semantic.inference.values import takes_class
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import nodes_in
from blastradius.syntax.flow import conditions_at
from blastradius.syntax.nodes import dotted, string_of
from blastradius.syntax.signatures import Signature
from blastradius.syntax.symbols import Symbol

_MOST_USERS = 30


def way_in(
    program: Program, impact: Impact, symbol: Symbol, line: int, entry_points: Sequence[EntryPoint]
) -> str:
    """Its own entry point or hook; else the call of it, if it is public, and the nearest door above it."""
    above = impact.reaching.above(_outermost(symbol))[:_MOST_USERS]
    functions = [user for user in above if user.kind == "function" and not program.is_test(user)]
    own, hook = above[0], ""
    direct = f"`{_call(program, own)}`" if own is symbol and own.function and _is_public(own) else ""
    for door in functions:
        users = impact.reaching.users(door)
        is_tested = any(program.is_test(user.symbol) and user.confidence != "possible" for user in users)
        if points := [
            point for point in entry_points if point.id == door.id and _serves(program, door, point, own)
        ]:
            way = _entry(program, door, points[0], _method_needed(impact, door, above, line))
        elif not hook and has_routes(program) and (found := hook_of(program, door)):
            way = hook = found.trigger
            direct = "" if door is own else direct
            if found.data and not is_tested:
                continue
        elif is_tested and (door is symbol or (_is_public(door) and not (direct and door.is_special))):
            way = f"`{_call(program, door)}`"
        else:
            continue
        return f"{direct}, or {way} above it" if direct and door is not own else way
    door = next(filter(_is_public, functions), own)
    if hook or door.function:
        return hook or f"`{_call(program, door)}`"
    return f"code that uses `{door.qualname}`" if door.main else f"an import of `{door.path}`"


def reach(program: Program, impact: Impact, symbol: Symbol, entry_points: Sequence[EntryPoint]) -> str:
    """The shortest way for a test to get there: from outside if there is one, and else by import."""
    outer = _outermost(symbol)
    ways = [f"the {point.kind} {point.label}" for point in entry_points if point.id == outer.id]
    module = program.layout.module_name(outer.path)
    direct = f"from {module} import {outer.qualname.partition('.')[0]}" if outer.main else f"import {module}"
    direct += f"; {_call(program, outer)}" if outer.function else ""
    if not _is_public(outer):
        callers = [user.symbol for user in impact.dependents_of(outer) if user.confidence != "possible"]
        public = [
            caller
            for caller in callers
            if caller.kind == "function" and caller.name[0] != "_" and not program.is_test(caller)
        ]
        direct += f", or through {public[0].qualname}" if public else ""
    inner = f", which defines {symbol.name}" if outer is not symbol else ""
    return ", or ".join([*ways[:1], direct + inner])


def _outermost(symbol: Symbol) -> Symbol:
    while symbol.is_local and symbol.parent:
        symbol = symbol.parent
    return symbol


def _is_public(symbol: Symbol) -> bool:
    return not symbol.is_local and (symbol.is_special or not symbol.name.startswith("_"))


def _serves(program: Program, door: Symbol, point: EntryPoint, symbol: Symbol) -> bool:
    """A base view has the routes of all its subclasses, of which only some lead to one subclass's method."""
    owner, is_below = symbol.owner, program.classes.is_subclass
    if point.kind != "route" or not (owner and door.owner and is_below(owner, door.owner)):
        return True
    views = [route.view for route in routes_of(program, door) if route.label == point.label]
    return any(view is None or is_below(view, owner) for view in views)


def _entry(program: Program, door: Symbol, point: EntryPoint, method: str) -> str:
    if point.kind == "signal":
        senders = [known.sender for known in subscriptions(program, door) if known.sender]
        return f"the `{point.label}` signal" + (f" of {quoted(senders[0])}" if senders else "")
    if point.kind != "route":
        return f"the `{point.label}` {point.kind}"
    methods, _, path = point.label.partition(" ")
    return f"`{method or methods} {path}`"


def _method_needed(impact: Impact, view: Symbol, above: list[Symbol], line: int) -> str:
    """The one method for which a view that takes several gets to the line, or calls what leads to it."""
    places: list[ast.AST | None] = [
        user.use.node for below in above for user in impact.reaching.users(below) if user.symbol is view
    ]
    if view is above[0]:
        places = [statement for statement in nodes_in(view, ast.stmt) if statement.lineno == line]
    for test, outcome in conditions_at(places[0]) if places and places[0] else ():
        is_about_method = isinstance(test, ast.Compare) and dotted(test.left).endswith(".method")
        if (
            isinstance(test, ast.Compare)
            and is_about_method
            and isinstance(test.ops[0], ast.Eq if outcome else ast.NotEq)
        ):
            return string_of(test.comparators[0]) or ""
    return ""


@memoized
def _call(program: Program, symbol: Symbol) -> str:
    owner, is_static = symbol.owner, "staticmethod" in symbol.decorators
    call = _required_arguments(symbol, skip=owner is not None and not is_static)
    if owner and symbol.name in ("__init__", "__new__"):
        return f"{owner.qualname}{call}"
    awaited = "await " if isinstance(symbol.function, ast.AsyncFunctionDef) else ""
    if owner is None or is_static or takes_class(symbol):
        return f"{awaited}{symbol.qualname}{call}"
    constructor = program.classes.lookup(owner, "__init__")
    built = _required_arguments(constructor, skip=True) if constructor else "()"
    if built == "()" and (owner.decorators or program.classes.outside_bases(owner)):
        built = "(...)"
    return f"{awaited}{owner.qualname}{built}.{symbol.name}{'' if symbol.is_property else call}"


def _required_arguments(function: Symbol, skip: bool) -> str:
    params = Signature.of(function.function).params[skip:] if function.function else ()
    required = [
        param.name if param.takes_position else f"{param.name}=..." for param in params if param.is_required
    ]
    return f"({', '.join(required)})"
