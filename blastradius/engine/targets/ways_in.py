"""How a test gets to a symbol: the way that a user of the code takes, and the call that does without it."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from blastradius.diff.impact.patch_impact import Impact
from blastradius.engine.targets.phrases import quoted
from blastradius.frameworks.callbacks.class_hooks import Hook, hook_of, view_trigger
from blastradius.frameworks.callbacks.declared_fields import declared_field
from blastradius.frameworks.callbacks.registrations import trigger_of
from blastradius.frameworks.signals import subscriptions
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import has_routes, routes_of
from blastradius.model.report import EntryPoint
from blastradius.semantic.constants import HOLE
from blastradius.semantic.inference.values import takes_class
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.references.uses import Budget
from blastradius.syntax.ancestry import holder_of, nodes_in
from blastradius.syntax.flow import conditions_at
from blastradius.syntax.nodes import dotted, string_of
from blastradius.syntax.signatures import Signature
from blastradius.syntax.symbols import Symbol

_MOST_USERS = 30
_MOST_DOORS = 2
_MOST_ALIKE = 4
# So many calls away, a door that no test takes says little about the change.
_FAR = 3
_NEAREST_NAMERS = Budget(4, 6, 0, 0, follows_values=False, asks_callers=False)


class _Step(NamedTuple):
    """One symbol on the way up."""

    symbol: Symbol
    # The class whose object runs it: a base's method leads to an override only in that subclass.
    cls: Symbol | None
    # Where it uses the step below.
    place: ast.AST | None
    distance: int = 0


class _Door(NamedTuple):
    text: str
    step: _Step
    # Whether users come this way, and not only other code.
    is_outer: bool
    is_tested: bool = False
    hook: Hook | None = None
    # A command or event of the project's own making, which tests often go round.
    is_registered: bool = False


def way_in(
    program: Program,
    impact: Impact,
    symbol: Symbol,
    line: int,
    entry_points: Sequence[EntryPoint],
    may_search: bool,
) -> str:
    """Its own entry point, hook or call, and the nearest doors above it, first those that tests take."""
    place = next((step for step in nodes_in(symbol, ast.stmt) if step.lineno == line), None)
    steps = [_Step(symbol, symbol.owner, place)]
    doors = list(_doors(program, impact, steps, entry_points))
    if may_search and not any(door.is_outer for door in doors):
        doors += [found for door in doors if door.hook for found in _namers(program, door)][:_MOST_USERS]
    outer = _outermost(symbol)
    first = next((door for door in doors if door.step.symbol in (symbol, outer)), None)
    own = [first.text] if first else []
    above = [door for door in doors if door.text not in own and not (first and first.is_outer and door.hook)]
    is_hidden = not _is_public(outer) and any(door.is_outer and not door.is_registered for door in above[:1])
    if not own and outer.function and not is_hidden:
        own = [f"`{_call(program, outer)}`"]
    others = _listed(above)
    if not doors and not (outer.function and _is_public(outer)):
        public = [step for step in steps[1:] if step.symbol.function and _is_public(step.symbol)]
        others = f"`{_call(program, public[0].symbol, public[0].cls)}`" if public else ""
    if own or others:
        return f"{own[0]}, or {others} above it" if own and others else others or own[0]
    return f"code that uses `{outer.qualname}`" if outer.main else f"an import of `{outer.path}`"


def _listed(doors: list[_Door]) -> str:
    """The nearest, and the best of those that users take. Others of its kind only add their names."""
    outer = [door for door in doors if door.is_outer and (door.is_tested or door.step.distance <= _FAR)]
    outer.sort(key=lambda door: not door.is_tested)
    inner = [door for door in doors if not door.is_outer]
    if outer and inner and inner[0].step.distance > outer[0].step.distance:
        inner = []
    texts = [*dict.fromkeys(door.text for door in [*inner[:1], *outer, *inner[1:]] or doors[:1])]
    chosen = texts[:_MOST_DOORS]
    for number, text in enumerate(chosen):
        kind = text.partition("`")[0]
        alike = [other.removeprefix(kind) for other in texts if re.fullmatch(f"{kind}`\\w+`", other)]
        if kind and alike[1:] and text.removeprefix(kind) in alike:
            *names, last = alike[:_MOST_ALIKE]
            return " or ".join([*chosen[:number], f"{kind}{', '.join(names)} or {last}"])
    return " or ".join(chosen)


def _doors(
    program: Program, impact: Impact, steps: list[_Step], entry_points: Sequence[EntryPoint]
) -> Iterator[_Door]:
    """Nearest first. `steps` grows as the users are climbed, up to where users come in."""
    seen = {steps[0].symbol}
    for step in steps:
        symbol, cls, _, distance = step
        users = [user for user in impact.reaching.users(symbol) if user.confidence != "possible"]
        is_tested = any(program.is_test(user.symbol) for user in users)
        triggers = {
            user: trigger_of(program, user.use.node) for user in users if not program.is_test(user.symbol)
        }
        door = _door_at(program, step, entry_points, is_tested)
        yield from filter(None, [door])
        for user, trigger in triggers.items():
            if trigger:
                yield _Door(trigger, _Step(user.symbol, None, None, distance), True, is_registered=True)
        if door and ((door.is_outer and distance) or symbol.kind == "variable"):
            continue
        callers = [(user.symbol, user.use.node) for user, trigger in triggers.items() if not trigger]
        if symbol.is_local and symbol.parent and not door and not any(triggers.values()):
            callers.append((symbol.parent, None))
        for caller, place in callers:
            if caller not in seen and len(steps) < _MOST_USERS:
                seen.add(caller)
                owner = _outermost(caller).owner
                is_inherited = cls and owner and program.classes.is_subclass(cls, owner)
                steps.append(_Step(caller, cls if is_inherited else owner, place, distance + 1))


def _door_at(
    program: Program, step: _Step, entry_points: Sequence[EntryPoint], is_tested: bool
) -> _Door | None:
    """The symbol as an entry point, as a library's hook or field, or as a function that tests call."""
    symbol, cls, _, distance = step
    if text := _entry(program, step, entry_points):
        return _Door(text, step, True, is_tested)
    if field := declared_field(program, symbol):
        return _Door(
            field.hook.trigger, step._replace(cls=field.cls), field.hook.is_request, is_tested, field.hook
        )
    if symbol.kind == "variable" and cls and (routes := routes_of(program, cls)):
        return _Door(_request(program, routes, ""), step, True, is_tested)
    if has_routes(program) and symbol.function and (hook := hook_of(program, symbol, cls)):
        return _Door(hook.trigger, step, hook.is_request, is_tested, hook)
    is_called = not distance or (_is_public(symbol) and not symbol.is_special)
    if is_tested and is_called and symbol.function and not symbol.is_local:
        return _Door(f"`{_call(program, symbol, cls)}`", step, False, True)
    return None


def _namers(program: Program, door: _Door) -> Iterator[_Door]:
    """The views and resolvers that name the class of a form, serializer, filter set or loader."""
    cls, verb = door.step.cls, door.hook.verb if door.hook else ""
    with program.cuts.withheld():  # nothing is called absent for want of a door
        for use in program.search(cls, _NEAREST_NAMERS).uses if cls and verb else ():
            holder = holder_of(use.node)
            view = holder.owner if holder.kind == "variable" else holder
            if not view or view is cls or use.kind not in ("call", "reference"):
                continue
            routes = [route for route in routes_of(program, view) if verb == "*" or verb in route.methods]
            hook = hook_of(program, view)
            if routes:
                text = _request(program, routes, verb.strip("*"))
            elif hook:
                text = hook.trigger if hook.is_request and verb == "*" else ""
            else:
                text = view_trigger(program, view, verb) if view.kind == "class" and verb != "*" else ""
            if text:
                yield _Door(text, _Step(view, None, None, door.step.distance + 1), True)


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


def _entry(program: Program, step: _Step, entry_points: Sequence[EntryPoint]) -> str:
    symbol, cls, place, _ = step
    point = next((point for point in entry_points if point.id == symbol.id), None)
    if point is None or symbol.kind != "function":
        return ""
    if point.kind == "signal":
        senders = [known.sender for known in subscriptions(program, symbol) if known.sender]
        return f"the `{point.label}` signal" + (f" of {quoted(senders[0])}" if senders else "")
    if point.kind != "route":
        return f"the `{point.label}` {point.kind}"
    # A base view has the routes of all its subclasses, of which only some lead to one subclass's method.
    routes = [
        route
        for route in routes_of(program, symbol)
        if not (cls and route.view) or program.classes.is_subclass(route.view, cls)
    ]
    return _request(program, routes, _method_needed(place)) if routes else ""


def _request(program: Program, routes: list[Route], method: str) -> str:
    """To the plainest of the paths."""
    ways = [
        (path, route)
        for route in routes[:_MOST_USERS]
        for path in route.framework.usual_paths(program, route)
    ]
    path, route = min(ways, key=lambda way: (HOLE in way[0], way[0].count("/"), len(way[0])))
    return f"`{method or '|'.join(route.methods)} {path}`"


def _method_needed(place: ast.AST | None) -> str:
    """The one method for which a view that takes several gets to the place."""
    for test, outcome in conditions_at(place) if place else ():
        is_about_method = isinstance(test, ast.Compare) and dotted(test.left).endswith(".method")
        if (
            isinstance(test, ast.Compare)
            and is_about_method
            and isinstance(test.ops[0], ast.Eq if outcome else ast.NotEq)
        ):
            return string_of(test.comparators[0]) or ""
    return ""


@memoized
def _call(program: Program, symbol: Symbol, cls: Symbol | None = None) -> str:
    owner, is_static = cls or symbol.owner, "staticmethod" in symbol.decorators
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
