"""What stands around a handler and may be a guard, although we cannot tell that it is."""

from __future__ import annotations

import ast

from blastradius.frameworks.web.auth_rejections import CALLER_WORDS, tests_in
from blastradius.frameworks.web.guards import (
    NOT_GUARDS,
    functions_in,
    guards_in,
    is_optional,
    may_give_nobody,
)
from blastradius.frameworks.web.interceptors import interceptors
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.views import view_decorators
from blastradius.semantic.call_tree import calls_in
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import nodes_in
from blastradius.syntax.nodes import uncalled
from blastradius.syntax.qualified import qualified_name, real_name
from blastradius.syntax.symbols import Symbol
from blastradius.syntax.vocabulary import words_in, words_of

# Packages whose guards we know by name, or that have none.
_KNOWN = frozenset(
    "django rest_framework flask flask_restful flask_restx flask_sqlalchemy werkzeug quart fastapi starlette "
    "aiohttp sqlalchemy sqlmodel pydantic builtins functools contextlib typing abc asgiref".split()
)
# What the names of decorators and mixins say that have another job.
_OTHER_JOBS = NOT_GUARDS | frozenset(
    "route get post put patch delete cache cached memoize schema doc docs swag swagger openapi response "
    "marshal expect args arguments kwargs input output validate log logging trace traced span timed time "
    "timer metrics counter inject atomic transaction transactional retry ratelimit limits origin gzip "
    "compress paginate pagination filter deprecated db database".split()
)
_CHECKING = frozenset("verify decode authenticate authorize enforce validate check require ensure".split())


@memoized
def unread_guards(program: Program, route: Route) -> list[str]:
    """The names of the route's decorators, dependencies, mixins and middleware that may refuse a caller."""
    written = view_decorators(program, route) + route.framework.dependencies(program, route)
    found = [real_name(node) for node in written if _may_guard(program, route, node)]
    bases = program.classes.outside_bases(route.view) if route.view else []
    around = [hook for hook in interceptors(program, route) if isinstance(hook, str)]
    return found + [name.rpartition(".")[2] for name in (*bases, *around) if _is_strange(name)]


def _may_guard(program: Program, route: Route, node: ast.expr, depth: int = 2) -> bool:
    if guards_in(program, node) or words_of(real_name(node)) & NOT_GUARDS:
        return False
    for origin in sources_of(program, node):
        if isinstance(origin, ast.Call) and is_optional(program, origin):
            continue
        named = uncalled(origin)
        own = [symbol for symbol in program.named(named) if symbol.kind in ("function", "class")]
        if own:
            functions = [function for symbol in own for function in functions_in(symbol)]
            if any(_may_refuse(program, route, function, depth) for function in functions):
                return True
        elif _is_strange(next(iter(program.outside_names(named)), qualified_name(named) or real_name(named))):
            return True
    return False


def _may_refuse(program: Program, route: Route, function: Symbol, depth: int) -> bool:
    """Whether the project's own wrapper judges the caller, or leaves that to something unknown."""
    inner = [*decorators_of(function), *route.framework.parameter_dependencies(program, function)]
    if depth and any(_may_guard(program, route, node, depth - 1) for node in inner):
        return True
    if may_give_nobody(function):
        return False
    stops = nodes_in(function, ast.Raise, ast.Assert) or len(nodes_in(function, ast.Return)) > 1
    checks = [call for call in calls_in(program, function) if words_of(real_name(call)) & _CHECKING]
    return bool(words_in([*checks, *(tests_in(function) if stops else ())]) & CALLER_WORDS)


def _is_strange(dotted: str) -> bool:
    name = dotted.removesuffix("()").rpartition(".")[2]
    return bool(name) and dotted.partition(".")[0] not in _KNOWN and not words_of(name) & _OTHER_JOBS
