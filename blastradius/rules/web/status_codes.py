"""The status codes that a route answers with, and the places where a client compares with one."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from blastradius.frameworks.web.auth_rejections import statuses_in
from blastradius.frameworks.web.guards import declared_guards, functions_in
from blastradius.frameworks.web.request_data import request_flow
from blastradius.frameworks.web.requests import Request, requests_behind
from blastradius.frameworks.web.route_record import METHODS, Route
from blastradius.frameworks.web.statuses import code_in, is_flag_computed, status_argument, status_of
from blastradius.frameworks.web.views import view_decorators
from blastradius.semantic.definitions import functions_named
from blastradius.semantic.program import Program
from blastradius.semantic.sources import class_setting, elements, sources_of
from blastradius.syntax.ancestry import chunk_of, module_of, nodes_in, parent, symbol_of
from blastradius.syntax.flow import can_finish, conditions_at
from blastradius.syntax.nodes import argument, is_true, last_name, string_of, uncalled
from blastradius.syntax.qualified import real_dotted, real_name, refers_to
from blastradius.syntax.symbols import Symbol

_OF_GENERIC_ACTIONS = {
    "create": (201, 400),
    "update": (200, 400, 404),
    "partial_update": (200, 400, 404),
    "destroy": (204, 404),
}
_STATUS_FIELDS = ("status_code", "status")
_EQUALITIES = (".assertEqual", ".assertEquals", ".assertIn")


def status_codes(program: Program, route: Route, method: str) -> set[int | None]:
    """With None among them if some answer's status is computed."""
    flow = request_flow(program, route)
    declared = argument(route.layers[0], "status_code")
    default = code_in(program, declared) if declared else 200
    found: set[int | None] = {
        route.framework.sent_status(program, route, node, code)
        for frame in flow.frames
        for node, code in statuses_in(program, frame.function)
        if (code >= 400 or isinstance(parent(node), ast.Raise)) and _runs_for(node, method)
    }
    if route.handler.kind == "class":
        if is_true(class_setting(program, route.handler, "permanent")):
            return found | {301}
        return found | {*_OF_GENERIC_ACTIONS.get(route.action, (200, 302, 404))}
    return found | {*_returned(program, route.handler, method, default)}


def new_refusals(base: Program, old: Route, head: Program, new: Route) -> set[int | None]:
    """What the permissions and decorators that the route gained answer before its handler runs."""
    is_guarded_anew = {*declared_guards(head, new)} - {*declared_guards(base, old)}
    return _refusals(head, new) - (set() if is_guarded_anew else _refusals(base, old))


def _refusals(program: Program, route: Route) -> set[int | None]:
    wrappers = [own for node in view_decorators(program, route) for own in program.named(uncalled(node))]
    return route.framework.refusal_statuses(program, route) | {
        route.framework.sent_status(program, route, node, code)
        for wrapper in wrappers
        for function in functions_in(wrapper)
        for node, code in statuses_in(program, function)
    }


def comparisons(program: Program, request: Request) -> Iterator[tuple[ast.expr, list[int]]]:
    """Where the status of the request's response is held against codes."""
    function = symbol_of(request.call)
    is_helper = not program.layout.is_test_function(function) and function.kind == "function"
    module = module_of(request.call)
    for field in _STATUS_FIELDS:
        for read in module.mentions(field, ".") if is_helper else chunk_of(request.call).named.get(field, ()):
            if isinstance(read, ast.Attribute) and request in requests_behind(program, read.value):
                yield from _compared(program, read)


def _compared(program: Program, status: ast.expr) -> Iterator[tuple[ast.expr, list[int]]]:
    above = parent(status)
    if isinstance(above, ast.Assign) and isinstance(target := above.targets[0], ast.Name):
        for use in chunk_of(status).named.get(target.id, ()):
            if isinstance(use, ast.Name) and use is not target and sources_of(program, use) == [status]:
                yield from _compared(program, use)
        return
    sides: list[ast.expr] = []
    if isinstance(above, ast.Compare) and isinstance(above.ops[0], ast.Eq | ast.NotEq | ast.In | ast.NotIn):
        sides = [above.left, *above.comparators]
    elif isinstance(above, ast.Call) and refers_to(above, *_EQUALITIES):
        sides = above.args[:2]
    codes = [
        code_in(program, element)
        for side in sides
        if side is not status
        for element in elements(program, side)
    ]
    if isinstance(above, ast.expr) and codes and all(codes):
        yield above, list(filter(None, codes))


def _returned(
    program: Program, function: Symbol, method: str, default: int | None, depth: int = 2
) -> Iterator[int | None]:
    assigned = [
        assignment
        for assignment in nodes_in(function, ast.Assign)
        if last_name(assignment.targets[0]) == "status_code"
    ]
    yield from (code_in(program, assignment.value) for assignment in assigned)
    if any(
        parent(assignment) is function.node and isinstance(assignment.targets[0], ast.Attribute)
        for assignment in assigned
    ):
        return
    if function.function and can_finish(body := function.function.body, program.flow(body[0])):
        yield default
    for statement in (returned for returned in nodes_in(function, ast.Return) if _runs_for(returned, method)):
        for value in sources_of(program, statement.value) if statement.value else [None]:
            helpers = functions_named(program, value.func) if isinstance(value, ast.Call) else []
            if helpers and depth:
                yield from (
                    code_in(program, arg) for arg in getattr(value, "args", ()) if code_in(program, arg)
                )
                yield from _returned(program, helpers[0], method, default, depth - 1)
            else:
                yield from _of_value(program, value, default)


def _of_value(program: Program, value: ast.expr | None, default: int | None) -> list[int | None]:
    if isinstance(value, ast.Tuple) and len(value.elts) > 1 and not isinstance(value.elts[1], ast.Dict):
        return [code_in(program, origin) for origin in sources_of(program, value.elts[1])]
    if not isinstance(value, ast.Call):
        return [default]
    if isinstance(value.func, ast.Attribute) and last_name(value.func.value) in ("super", "self"):
        return [*_OF_GENERIC_ACTIONS.get(value.func.attr, (None,))]
    if is_flag_computed(program, value):
        return [None]
    if (given := status_argument(value)) and not refers_to(value, "django.redirect"):
        return [code_in(program, origin) for origin in sources_of(program, given)]
    return [status_of(program, value) or (200 if real_name(value).endswith("Response") else default)]


def _runs_for(node: ast.AST, method: str) -> bool:
    """False in, or behind, a branch on `request.method` that a request of this method never gets past."""
    return all(_outcome(test, method) in (None, outcome) for test, outcome in conditions_at(node))


def _outcome(test: ast.expr, method: str) -> bool | None:
    if (
        method not in METHODS
        or not isinstance(test, ast.Compare)
        or not real_dotted(test.left).endswith("request.method")
    ):
        return None
    is_listed = method in map(string_of, ast.walk(test.comparators[0]))
    return is_listed == isinstance(test.ops[0], ast.Eq | ast.In)
