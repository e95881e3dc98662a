"""A URL's variables against the view that gets them, and against the calls that build the URL."""

import ast
import re
from collections.abc import Iterator

from blastradius.frameworks.callbacks.verdicts import Verdict, called_with
from blastradius.frameworks.web.requests import request_of, routes_reached
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import routes_of, routes_spelling
from blastradius.frameworks.web.supported import FRAMEWORKS
from blastradius.frameworks.web.views import view_decorators
from blastradius.semantic.constants import HOLE, text
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.inference.decorators import passes_arguments_on
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_containing
from blastradius.syntax.ancestry import nodes_in, parent
from blastradius.syntax.nodes import argument, dotted, string_of
from blastradius.syntax.qualified import qualified_name, real_name, refers_to
from blastradius.syntax.signatures import Arguments, Kind, Param, Signature
from blastradius.syntax.symbols import Symbol

# Their decorators and base classes hand a view's arguments on as they are.
_TRANSPARENT = (
    "django",
    "rest_framework",
    "drf_spectacular",
    "flask",
    "flask_login",
    "flask_restful",
    "aiohttp",
)
_DISPATCHERS = ("as_view", "setup", "dispatch", "dispatch_request")
_SCALARS = ("", "int", "str", "float", "UUID")


def view_verdicts(program: Program, place: Symbol) -> Iterator[Verdict]:
    """For a view function or class, under each of its routes."""
    routes = routes_of(program, place)
    judged = {route: list(_call_verdicts(program, route)) for route in routes}
    fitting = [route for route in routes if not any(verdict.problem for verdict in judged[route])]
    for route in routes:
        if route in fitting or not any(other.layers == route.layers for other in fitting):
            yield from judged[route]
        else:
            # The URL may be meant for the class's other method alone, above all if this one has its own.
            is_meant = _is_loose(program, route) or any(other.handler is route.handler for other in fitting)
            hint = None if is_meant else ""
            yield from (verdict._replace(needs_precedent=True, suspicion=hint) for verdict in judged[route])
        yield from _lookup_verdicts(program, route)
        if route.framework.validates_by_annotation:
            yield from _injection_verdicts(program, route, routes)


def url_verdicts(program: Program, call: ast.Call) -> Iterator[Verdict]:
    """For a call that builds a URL from a route's name."""
    request = request_of(program, call)
    words = re.findall(r"\w+", request.name) if request and not request.is_sent else []
    routes = (
        routes_reached(program, request, routes_spelling(program, words[-1])) if request and words else []
    )
    if not request or not routes or not routes[0].framework.url_name(call):
        return
    framework = routes[0].framework
    if expects(program, call, *framework.url_errors):
        return
    given = framework.url_values(call)
    if framework.builds_query and source_containing(program, "url_defaults"):
        return
    problems = [_url_problem(program, route, given) for route in routes]
    problem = f"the route '{request.name}' is {routes[0].path}; {problems[0]}" if all(problems) else ""
    yield Verdict(("url", request.name), call, routes[0].place, problem)


def _url_problem(program: Program, route: Route, given: Arguments) -> str:
    held = route.framework.url_variables(program, route)
    if held.unpacks_keywords or given.unpacks_keywords or given.unpacks_at is not None:
        return ""
    names = [name for name, default in held.keywords if default is None]
    count = len(names) + len(held.positional)
    is_loose = _is_loose(program, route)
    if given.positional or held.positional:
        passed = len(given.positional)
        is_wrong = passed > count or (passed < count and not is_loose)
        return f"it takes {count} value{'s' * (count != 1)}, and this gives {passed}" if is_wrong else ""
    written = dict(given.keywords)
    unknown = [name for name in written if name not in dict(held.keywords)]
    if unknown and not route.framework.builds_query:
        return f"it has no variable '{unknown[0]}'"
    lacking = [name for name in names if name not in written]
    return f"this gives no '{lacking[0]}'" if lacking and not is_loose else ""


def _is_loose(program: Program, route: Route) -> bool:
    """Whether a group of a regular expression is optional, or lies within another."""
    patterns = [text(program, argument(layer, "route", 0)) for layer in route.layers]
    return any(re.search(r"\)[?*{]|\([^)]*\(", pattern) for pattern in patterns)


def _call_verdicts(program: Program, route: Route) -> Iterator[Verdict]:
    arguments = route.framework.view_arguments(program, route)
    if arguments is None or (route.handler.is_method and not route.view):
        return
    if not all(
        _is_transparent(program, node) for node in view_decorators(program, route) if node not in route.layers
    ):
        return
    functions = [route.handler]
    if route.view:
        if not all(
            base.startswith((*_TRANSPARENT, "builtins", "typing"))
            for base in program.classes.outside_bases(route.view)
        ):
            return
        overrides = [
            own
            for cls in program.classes.lineage(route.view)
            for name in _DISPATCHERS
            if (own := cls.member(name))
        ]
        meddling = [own for own in overrides if own is not route.handler and not _forwards(own)]
        # What the first of them does with the arguments is not followed.
        functions = (
            [own for own in meddling[:1] if own.name == "dispatch" and own is overrides[0]]
            if meddling
            else functions
        )
    for function in functions:
        yield from called_with(
            function,
            arguments,
            ("view", function),
            route.layers[0],
            f"the route {route.path}",
        )


def _lookup_verdicts(program: Program, route: Route) -> Iterator[Verdict]:
    view, wanted = route.view, route.framework.lookup_variables(program, route)
    if not view or not wanted or HOLE in "".join(wanted):
        return
    held = route.framework.url_variables(program, route)
    # Code of the view, or of a library's mixin, may supply the record or the variable.
    is_sure = not held.unpacks_keywords and not any(
        program.classes.lookup(view, name) for name in _DISPATCHERS
    )
    is_sure &= all(base.startswith(_TRANSPARENT) for base in program.classes.outside_bases(view))
    problem = f"{view.name} finds its record by '{wanted[0]}', which the route {route.path} does not have"
    fits = any(name in wanted for name, _ in held.keywords)
    yield Verdict(
        ("lookup", view),
        route.layers[0],
        view,
        "" if fits else problem,
        "certain" if is_sure else "likely",
        not is_sure,
    )


def _is_transparent(program: Program, decorator: ast.expr) -> bool:
    package = qualified_name(decorator).partition(".")[0]
    return package in _TRANSPARENT or passes_arguments_on(program.inference, decorator)


def _forwards(method: Symbol) -> bool:
    """Whether it takes any arguments, and hands them to `super()` untouched."""
    node = method.function
    if not node or not node.args.kwarg or len(node.args.args) > 2 or node.args.kwonlyargs:
        return False
    uses = [parent(name) for name in nodes_in(method, ast.Name) if name.id == node.args.kwarg.arg]
    ups = [call for call in nodes_in(method, ast.Call) if real_name(call) == method.name]
    is_plain = all(
        [keyword.arg for keyword in call.keywords] == [None] and len(call.args) <= 2 for call in ups
    )
    return bool(ups) and is_plain and all(_only_reads(use) for use in uses)


def _only_reads(use: ast.AST | None) -> bool:
    if isinstance(use, ast.Subscript):
        return isinstance(use.ctx, ast.Load)
    return isinstance(use, ast.keyword) or getattr(use, "attr", "") == "get"


def _injection_verdicts(program: Program, route: Route, routes: list[Route]) -> Iterator[Verdict]:
    """A parameter that the path does not name is asked of the query string, so the request gets a 422."""
    function, held = route.handler.function, route.framework.url_variables(program, route)
    if not function or held.unpacks_keywords:
        return
    params, names = Signature.of(function).params, dict(held.keywords)
    dependencies = [
        own for node in route.framework.dependencies(program, route) for own in program.named(node)
    ]
    taken = {param.name for param in params}
    taken |= {
        param.name for own in dependencies if own.function for param in Signature.of(own.function).params
    }
    unused = [name for name in names if name not in taken]
    elsewhere = {
        name for other in routes for name, _ in other.framework.url_variables(program, other).keywords
    }
    for param in params:
        markers = [node for part in (param.default, param.annotation) if part for node in ast.walk(part)]
        declared = [
            node for node in markers if isinstance(node, ast.Call) and refers_to(node, "fastapi.Path")
        ]
        if any(argument(call, "alias") for call in declared):
            continue
        fine = Verdict(("path", route.handler, param.name), route.layers[0], route.handler)
        problem = (
            f"{route.handler.qualname}() requires '{param.name}', which the route {route.path} does not have"
        )
        if param.name in names:
            yield fine
        elif declared:
            yield fine._replace(problem=problem)
        elif unused and _is_plain(param) and param.name not in elsewhere:
            problem += (
                f", and does not take its '{unused[0]}'; requests without that query parameter get a 422"
            )
            yield fine._replace(problem=problem, confidence="likely")


def _is_plain(param: Param) -> bool:
    is_named = param.annotation is None or isinstance(param.annotation, ast.Name | ast.Attribute)
    return (
        param.is_required
        and is_named
        and real_name(param.annotation) in _SCALARS
        and param.name not in ("self", "request")
    )


def read_verdicts(program: Program, function: Symbol) -> Iterator[Verdict]:
    """For `self.kwargs["pk"]` and its like, which fail where no route of the function has the variable."""
    reads = [node for node in nodes_in(function, ast.Subscript) if string_of(node.slice)]
    rest = function.function.args.kwarg if function.function else None
    usual = {
        "kwargs",
        rest and rest.arg,
        *(framework.path_part for framework in FRAMEWORKS if framework.path_part),
    }
    reads = [node for node in reads if real_name(node.value) in usual]
    routes = routes_of(program, function) if reads and function.function else []
    if not routes or not function.function:
        return
    framework, signature = routes[0].framework, Signature.of(function.function)
    holders = {f"{owner}request.{framework.path_part}" for owner in ("", "self.") if framework.path_part}
    if framework.view_arguments(program, routes[0]) and not framework.validates_by_annotation:
        holders |= {"self.kwargs"} if function.owner and "kwargs" not in function.owner.stores else set()
        if function is routes[0].handler and any(_call_verdicts(program, routes[0])):
            holders |= {param.name for param in signature.params if param.kind is Kind.REST_KEYWORDS}
    held = [route.framework.url_variables(program, route) for route in routes]
    known = {name: number for one in held for number, (name, _) in enumerate(one.keywords)}
    for read in reads:
        name = string_of(read.slice) or ""
        if dotted(read.value) not in holders or not isinstance(read.ctx, ast.Load):
            continue
        is_guarded = sum(string_of(node) == name for node in nodes_in(function, ast.Constant)) > sum(
            string_of(other.slice) == name and isinstance(other.ctx, ast.Load) for other in reads
        )
        if is_guarded or expects(program, read, "KeyError"):
            continue
        problem = "" if name in known else f"the route {routes[0].path} has no variable '{name}'"
        # Other routes, subclasses and middleware may supply it.
        is_open = any(one.unpacks_keywords for one in held) or bool(
            function.owner and program.classes.subclasses(function.owner)
        )
        yield Verdict(
            ("variable", function, name),
            read,
            function,
            problem,
            "likely" if is_open else "certain",
            is_open,
            name=name,
            spelled=read.slice,
            known=known,
        )
