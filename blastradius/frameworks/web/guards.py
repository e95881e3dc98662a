"""What stands between an anonymous caller and a route's handler."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from blastradius.frameworks.web.auth_rejections import refusals_in, tests_in
from blastradius.frameworks.web.interceptors import interceptors
from blastradius.frameworks.web.protocol import Grounds, Guard
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import frameworks_in
from blastradius.frameworks.web.supported import GUARDS
from blastradius.frameworks.web.views import code_of, view_decorators
from blastradius.model.globs import name_matches
from blastradius.semantic.call_tree import calls_in, frames_from
from blastradius.semantic.constants import text
from blastradius.semantic.definitions import decorators_of, is_one_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import module_of, nodes_in
from blastradius.syntax.nodes import argument, is_none, uncalled
from blastradius.syntax.qualified import key_of, real_name
from blastradius.syntax.symbols import Symbol
from blastradius.syntax.vocabulary import ROLE_WORDS, words_in, words_of

_LOGIN_WORDS = frozenset(
    "login logged auth authenticate authenticated authorize authorized jwt oauth oauth2 bearer basic".split()
)
_DEMANDS = frozenset("required require requires verify check ensure protected only current active".split())
NOT_GUARDS = frozenset("optional maybe not exempt skip csrf rate limit limiter throttle cors form".split())


@memoized
def guards_of(program: Program, route: Route) -> list[Guard]:
    """Every guard of the route, declared or inline."""
    return list(dict.fromkeys([*declared_guards(program, route), *_inline(program, route)]))


@memoized
def declared_guards(program: Program, route: Route) -> list[Guard]:
    """The guards around the handler: decorators, dependencies, hooks, mixins and permissions."""
    framework = route.framework
    written = view_decorators(program, route) + framework.dependencies(program, route)
    found = [guard for node in written for guard in guards_in(program, node)]
    for interceptor in interceptors(program, route):
        found += _of_interceptor(program, interceptor, route.handler.path)
    for base in program.classes.order(route.view)[1:] if route.view else ():
        if isinstance(base, str) and base.endswith("Mixin"):
            found += _by_name(program, base, route.handler.path)
        elif isinstance(base, str) and base in framework.guarding_bases:
            found.append(Guard(base.rpartition(".")[2], framework.guarding_bases[base]))
        elif isinstance(base, Symbol) and (dispatch := base.member("dispatch")):
            found += [Guard(base.name, ground) for ground in _grounds_in(program, dispatch)]
    return found + framework.permissions(program, route)


@memoized
def guards_in(program: Program, node: ast.expr, depth: int = 3) -> list[Guard]:
    """What a decorator, a wrapper or a dependency demands: by its code if that is ours, else by its name."""
    name, path = real_name(node), module_of(node).path
    if is_one_of(program, node, "guards"):
        return [Guard(name, "role" if words_of(name) & ROLE_WORDS else "login")]
    found = []
    for origin in sources_of(program, node):
        if isinstance(origin, ast.Call) and is_optional(program, origin):
            return []
        if key := key_of(origin, GUARDS):
            return [Guard(name, GUARDS[key])]
        named = program.named(uncalled(origin))
        own = [symbol for symbol in named if symbol.kind in ("function", "class")]
        grounds = [ground for symbol in own for ground in _grounds_in(program, symbol, depth)]
        if "csrf" not in words_of(name):
            found += [Guard(name, ground) for ground in grounds]
        if grounds or not any(map(may_give_nobody, own)):
            found += [guard._replace(name=name) for guard in _by_name(program, real_name(origin), path)]
    return found or ([] if any(map(may_give_nobody, program.named(node))) else _by_name(program, name, path))


def lost_guard(base: Program, old: Route, head: Program, new: Route) -> str:
    """The name of a guard that the route had, and that nothing replaces. A login does not replace a role."""
    before, now = guards_of(base, old), guards_of(head, new)
    if not before or any(guard not in before and guard.grounds != "login" for guard in now):
        return ""
    left = {guard.grounds for guard in now if not (guard.is_inline and guard.grounds == "object")}
    for guard in (old for old in before if old not in now):
        is_owner_check = guard.is_inline and guard.grounds == "object"
        if now and guard.is_inline and guard.grounds == "role" and _asks_for_a_role(head, new):
            continue
        if not now or (not is_owner_check and (not left or (guard.grounds == "role" and left == {"login"}))):
            return guard.name
    return ""


def _asks_for_a_role(program: Program, route: Route) -> bool:
    """A check may have become a condition around the write, which refuses nobody aloud."""
    return any(words_in(tests_in(symbol)) & ROLE_WORDS for symbol in code_of(program, route))


def _inline(program: Program, route: Route) -> Iterator[Guard]:
    for frame in (frame for code in code_of(program, route) for frame in frames_from(program, code, 2)):
        name = "a check in the handler" if frame.caller is None else frame.function.name
        yield from (Guard(name, refusal, True) for refusal in refusals_in(program, frame.function))
        for decorator in decorators_of(frame.function) if frame.caller else ():
            yield from (guard._replace(is_inline=True) for guard in guards_in(program, decorator))
        for call in calls_in(program, frame.function):
            words = words_of(real_name(call))
            if is_one_of(program, call, "guards"):
                yield Guard(real_name(call), "login", True)
            elif words & {"verify", "check", "validate", "valid"} and words & {
                "signature",
                "webhook",
                "hmac",
            }:
                yield Guard(real_name(call), "signature", True)
            elif words & {"require", "ensure", "verify"} and call not in frame.below:
                yield from (
                    guard._replace(is_inline=True)
                    for guard in _by_name(program, real_name(call), route.handler.path)
                )


@memoized
def _grounds_in(program: Program, symbol: Symbol, depth: int = 3) -> list[Grounds]:
    found: list[Grounds] = []
    for function in functions_in(symbol):
        found += [
            refusal
            for frame in frames_from(program, function, 2)
            for refusal in refusals_in(program, frame.function)
        ]
        wrapping = [
            call
            for call in calls_in(program, function)
            if "required" in real_name(call) or "passes" in real_name(call)
        ]
        needed = [
            node
            for framework in frameworks_in(program)
            for node in framework.parameter_dependencies(program, function)
        ]
        inner = [*needed, *decorators_of(function), *wrapping]
        found += [guard.grounds for node in inner if depth for guard in guards_in(program, node, depth - 1)]
    return list(dict.fromkeys(found))


def functions_in(symbol: Symbol) -> list[Symbol]:
    """The function and those nested in it, or the methods of a class."""
    inner = [
        function
        for member in symbol.members
        if member.kind in ("function", "class")
        for function in functions_in(member)
    ]
    return [symbol, *inner] if symbol.kind == "function" else inner


def _of_interceptor(program: Program, interceptor: Symbol | str, path: str) -> list[Guard]:
    if isinstance(interceptor, Symbol):
        if name_matches(program.dotted_name(interceptor), program.settings.at(path).guards):
            return [Guard(interceptor.name, "login")]
        return [Guard(interceptor.name, ground) for ground in _grounds_in(program, interceptor)]
    # `AuthenticationMiddleware` only finds out who asks.
    is_guard = "Required" in interceptor or name_matches(interceptor, program.settings.at(path).guards)
    return _by_name(program, interceptor, path) if is_guard else []


def _by_name(program: Program, dotted: str, path: str) -> list[Guard]:
    name = dotted.rpartition(".")[2]
    words = words_of(name)
    demanded = words & _DEMANDS
    if name_matches(dotted, program.settings.at(path).guards):
        return [Guard(name, "role" if words & ROLE_WORDS else "login")]
    if words & NOT_GUARDS or words & {"classes", "service", "repository", "repo", "client"}:
        return []
    if (
        "passes" in words
        or "apikey" in words
        or (words & ROLE_WORDS and (demanded or words & {"accepted", "view", "has"}))
    ):
        return [Guard(name, "role")]
    if words & {"signature", "signed", "hmac"}:
        return [Guard(name, "signature")]
    is_login = words & _LOGIN_WORDS or (
        demanded and words & {"user", "token", "account", "session", "member"}
    )
    return [Guard(name, "login")] if is_login or name == "protected" else []


def is_optional(program: Program, call: ast.Call) -> bool:
    """Whether an argument tells the guard to let anonymous callers through."""
    optional, strict = (text(program, argument(call, keyword)) for keyword in ("optional", "auto_error"))
    return optional == "True" or (strict == "False" and not program.named(call.func))


def may_give_nobody(symbol: Symbol) -> bool:
    """Whether the function answers None at times, as one that only finds out who asks does."""
    returned = nodes_in(symbol, ast.Return) if symbol.kind == "function" else []
    return any(statement.value is None or is_none(statement.value) for statement in returned)
