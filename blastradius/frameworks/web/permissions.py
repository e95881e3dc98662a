"""What the permission classes of the REST framework demand of a route's caller."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from blastradius.frameworks.web.protocol import Grounds, Guard
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.views import code_of
from blastradius.semantic.call_tree import calls_in, frames_from
from blastradius.semantic.definitions import classes_named
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import nodes_in
from blastradius.syntax.nodes import is_prose, is_true, last_name, string_of, uncalled
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.symbols import Symbol
from blastradius.syntax.vocabulary import ROLE_WORDS, words_in, words_of

_FETCHING_ACTIONS = ("retrieve", "update", "partial_update", "destroy")
_ADMIT_ALL = ("AllowAny", "BasePermission", "object", "ABC", "")
_ALIAS_DEPTH = 4


def permission_demands(program: Program, route: Route, classes: list[ast.expr]) -> list[Guard]:
    """The permissions that can refuse a request to the route."""
    written = [*classes]
    if chooser := route.view and program.classes.lookup(route.view, "get_permissions"):
        displays = nodes_in(chooser, ast.List), nodes_in(chooser, ast.Tuple)
        written += [
            node for kind in displays for display in kind for node in display.elts if not string_of(node)
        ]
    return [demand for node in written for demand in _demands(program, route, node)]


def _demands(
    program: Program, route: Route, node: ast.expr, is_negated: bool = False, aliases: int = _ALIAS_DEPTH
) -> list[Guard]:
    node = uncalled(node)
    if isinstance(node, ast.UnaryOp):
        return _demands(program, route, node.operand, not is_negated, aliases)
    if isinstance(node, ast.BinOp):
        left, right = (
            _demands(program, route, side, is_negated, aliases) for side in (node.left, node.right)
        )
        return _either(left, right) if isinstance(node.op, ast.BitOr) != is_negated else left + right
    values = sources_of(program, node) if aliases else []
    if len(values) == 1 and isinstance(values[0], ast.BinOp | ast.UnaryOp):
        return _demands(program, route, values[0], is_negated, aliases - 1)
    name = (string_of(node) or real_name(node)).rpartition(".")[2]
    own = next(iter(classes_named(program, node)), None)
    grounds = _request_grounds(program, route, name, own)
    if is_negated:
        if name and not grounds:
            return [Guard(f"~{name}", "role")]  # the opposite of admitting all
        return (
            [Guard(f"~{name}", "login")] if words_of(name) & {"anonymous", "guest", "unauthenticated"} else []
        )
    if own and program.classes.lookup(own, "has_object_permission") and _checks_object(program, route):
        return [Guard(name, "object")]
    return [Guard(name, grounds)] if grounds else []


def _either(left: list[Guard], right: list[Guard]) -> list[Guard]:
    """A caller needs to satisfy only the side that asks for less."""
    if not (left and right):
        return []
    lenient = [side for side in (left, right) if all(guard.grounds == "login" for guard in side)]
    return lenient[0] if len(lenient) == 1 else left + right


def _request_grounds(program: Program, route: Route, name: str, own: Symbol | None) -> Grounds | None:
    """What `has_permission` asks for; None if it admits everyone."""
    if name in _ADMIT_ALL or (name.endswith("OrReadOnly") and not route.has_write_method):
        return None
    words = words_of(name)
    if own and (method := program.classes.lookup(own, "has_permission")):
        if _always_admits(method):
            return None
        words |= words_in([method.node] if method.node else []) - {"permission"}
    elif own:
        bases = {base.rpartition(".")[2] for base in program.classes.outside_bases(own)} - {*_ADMIT_ALL}
        if not bases:
            return None
        words = words_of(" ".join(bases))
    return "role" if words & ROLE_WORDS or "authenticated" not in words else "login"


def _always_admits(method: Symbol) -> bool:
    body = (
        [statement for statement in method.function.body if not is_prose(statement)]
        if method.function
        else []
    )
    return len(body) == 1 and isinstance(body[0], ast.Return) and is_true(body[0].value)


def _checks_object(program: Program, route: Route) -> bool:
    """Whether `has_object_permission` is ever asked: only `get_object` does that by itself."""
    if route.view is None:
        return False
    getter = program.classes.lookup(route.view, "get_object")
    calls = _calls_from(program, (code for code in code_of(program, route) if code is not getter))
    if any(refers_to(call, ".check_object_permissions") for call in calls):
        return True
    fetches = (route.handler is route.view and route.action in _FETCHING_ACTIONS) or any(
        refers_to(call, ".get_object") or _is_inherited_fetch(program, route.view, call) for call in calls
    )
    asks = (
        refers_to(call, ".get_object", ".check_object_permissions")
        for call in _calls_from(program, filter(None, [getter]))
    )
    return fetches and (getter is None or any(asks))


def _is_inherited_fetch(program: Program, view: Symbol, call: ast.Call) -> bool:
    action, receiver = last_name(call), last_name(getattr(call.func, "value", None))
    return action in _FETCHING_ACTIONS and (
        receiver == "super" or (receiver == "self" and not program.classes.lookup(view, action))
    )


def _calls_from(program: Program, functions: Iterable[Symbol]) -> list[ast.Call]:
    frames = [frame for function in functions for frame in frames_from(program, function, 2)]
    return [call for frame in frames for call in calls_in(program, frame.function)]
