"""What a framework runs around a route's handler: decorators, request hooks and middleware."""

from __future__ import annotations

import ast

from blastradius.frameworks.web import django
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routers import receiver_routers
from blastradius.semantic.constants import text
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import class_setting, elements
from blastradius.semantic.word_search import source_modules
from blastradius.syntax.ancestry import call_of, decorated_by, defined_by, module_of, nodes_in, parent
from blastradius.syntax.nodes import argument, is_none, last_name, string_of, unawaited
from blastradius.syntax.symbols import Binding, Symbol

HOOKS = ("before_request", "before_app_request", "middleware", "add_middleware")


def view_decorators(program: Program, route: Route) -> list[ast.expr]:
    """Every decorator that applies: the handler's, the view class's, and the wrappers of the URL table."""
    own = decorators_of(route.handler) if route.handler.kind == "function" else []
    # Flask has registered the function before a decorator above the route's own can wrap it.
    written = [*(own[own.index(route.layers[0]) + 1 :] if route.layers[0] in own else own), *route.wrappers]
    for cls in program.classes.lineage(route.view) if route.view else ():
        written += [
            decorator for decorator in decorators_of(cls) if _wraps(decorator, route)
        ] + decorators_of(cls.member("dispatch"))
    for name in ("decorators", "method_decorators"):
        written += elements(program, class_setting(program, route.view, name))
        written += [element for layer in route.layers for element in elements(program, argument(layer, name))]
    return [
        expression
        for node in written
        for expression in _unwrapped(program, node)
        if last_name(expression) != "as_view"
    ]


def interceptors(program: Program, route: Route) -> list[Symbol | str]:
    """The hooks and middleware that see the route's requests; those from outside by their dotted name."""
    if route.framework in ("flask", "fastapi"):
        found = [
            symbol
            for routers, symbol in _hooks(program)
            if not routers or not {*routers}.isdisjoint(route.layers)
        ]
    elif "login_not_required" in map(last_name, view_decorators(program, route)):
        found = []
    else:
        values = django.setting(program, "MIDDLEWARE", route.handler.path)
        listed = [element for value in values for element in elements(program, value)]
        found = [_named_by_text(program, node) for node in listed]
        if route.framework == "rest_framework":  # it exempts its views from this one
            found = [
                symbol
                for symbol in found
                if not str(symbol).endswith("auth.middleware.LoginRequiredMiddleware")
            ]
    return [symbol for symbol in found if isinstance(symbol, str) or _covers(program, symbol, route.path)]


def _wraps(class_decorator: ast.expr, route: Route) -> bool:
    name = string_of(argument(class_decorator, "name", 1)) if isinstance(class_decorator, ast.Call) else None
    return name in (None, "dispatch", route.action, route.methods[0].lower() if route.methods else None)


def _unwrapped(program: Program, node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.Call) and last_name(node) == "method_decorator":
        return elements(program, argument(node, "decorator", 0))
    return [node]


@memoized
def _hooks(program: Program) -> list[tuple[list[ast.Call], Symbol | str]]:
    """Each hook with the routers that it is attached to; none where it applies to all, or is out of sight."""
    found: list[tuple[list[ast.Call], Symbol | str]] = []
    for module in source_modules(program, *HOOKS):
        for node in (
            mention
            for name in HOOKS
            for mention in module.mentions(name, ".")
            if isinstance(mention, ast.Attribute)
        ):
            routers = [] if node.attr == "before_app_request" else receiver_routers(program, node)
            call = call_of(node)
            if definition := decorated_by(call or node):
                found.append((routers, defined_by(definition)))
            elif call:
                outer = call_of(call)  # `app.middleware("http")(check)`
                given = [*(outer or call).args[:1], *filter(None, [argument(call, "dispatch")])]
                found += [
                    (routers, next(iter(program.named(expression)), last_name(expression)))
                    for expression in given
                ]
    return found


def _named_by_text(program: Program, node: ast.expr) -> Symbol | str:
    name = text(program, node)
    found, rest = program.names.dotted_path(name, module_of(node).path)
    return found[0].symbol if found and not rest and isinstance(found[0], Binding) else name


def _covers(program: Program, hook: Symbol, path: str) -> bool:
    """False where the hook lets the path through, as `if request.path.startswith("/public"): return` does."""
    for function in (hook, *hook.members):
        for call in nodes_in(function, ast.Call) if function.kind == "function" else ():
            if last_name(call) != "startswith" or not call.args:
                continue
            prefixes = tuple(text(program, element) for element in elements(program, call.args[0]))
            if all(prefix.startswith("/") for prefix in prefixes) and _skips_when(call) == path.startswith(
                prefixes
            ):
                return False
    return True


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
    return passed_on is None or last_name(passed_on) in ("call_next", "get_response") or is_none(passed_on)
