"""Where code turns a caller away, and on what grounds."""

from __future__ import annotations

import ast

from blastradius.frameworks.web.protocol import Grounds
from blastradius.frameworks.web.statuses import status_of
from blastradius.frameworks.web.supported import CHECKS
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import ancestors, nodes_in, symbol_of
from blastradius.syntax.flow import assigned_expressions, can_finish
from blastradius.syntax.qualified import key_of, real_name
from blastradius.syntax.symbols import Symbol
from blastradius.syntax.vocabulary import ROLE_WORDS, USER_WORDS, words_in, words_of

_CREDENTIALS = frozenset(
    "auth authorization token jwt bearer credentials session login logged key secret".split()
)
CALLER_WORDS = USER_WORDS | ROLE_WORDS | _CREDENTIALS
_SIGNATURE_WORDS = frozenset("signature sig signed hmac digest".split())
_CHECKS: dict[str, Grounds] = {**CHECKS, ".construct_event": "signature", ".unsign": "signature"}


def conditions_of(node: ast.AST) -> list[ast.expr]:
    """The tests that decide whether the node runs: those around it, or else those that leave before it."""
    around = [inner.test for _, inner in ancestors(node) if isinstance(inner, ast.If | ast.IfExp)]
    line = getattr(node, "lineno", 0)
    return (
        around
        or [
            statement.test
            for statement in nodes_in(symbol_of(node), ast.If)
            if statement.lineno < line and not can_finish(statement.body)
        ][-1:]
    )


@memoized
def statuses_in(program: Program, function: Symbol) -> list[tuple[ast.AST, int]]:
    """Each status that the function's own code answers with or raises."""
    nodes = [
        *nodes_in(function, ast.Call, ast.Tuple),
        *(statement.exc for statement in nodes_in(function, ast.Raise) if statement.exc),
    ]
    return [(node, code) for node in dict.fromkeys(nodes) if (code := status_of(program, node))]


@memoized
def refusals_in(program: Program, function: Symbol) -> list[Grounds]:
    """On which grounds the function's own code refuses someone for who they are."""
    calls = nodes_in(function, ast.Call)
    found = [_CHECKS[key] for call in calls if (key := key_of(call, _CHECKS))]
    coded = dict(statuses_in(program, function))
    raised = [statement.exc for statement in nodes_in(function, ast.Raise) if statement.exc]
    for node in dict.fromkeys([*coded, *raised]):
        code = coded.get(node) or _guessed_status(node)
        if code and code < 302:
            continue
        tests = conditions_of(node)
        spelled = words_in(tests)
        behind = spelled | words_in(_behind(tests))
        if behind & _SIGNATURE_WORDS - {"digest"}:
            found.append("signature")
        elif "csrf" in behind:
            continue
        elif code in (401, 403) or (code in (302, 307) and "login" in words_in([node]) and tests):
            is_about_caller = code != 403 or not tests or behind & CALLER_WORDS
            found += [_grounds(tests, spelled, code)] if is_about_caller else []
        elif code and code >= 302 and spelled & {"authenticated", "anonymous", "staff", "superuser", "admin"}:
            found += [] if _is_for_members(node) else [_grounds(tests, spelled, 401)]
    return list(dict.fromkeys(found))


def _is_for_members(answer: ast.AST) -> bool:
    """As in `if user.is_authenticated: return redirect("home")` on a sign-up page."""
    for child, above in ancestors(answer):
        if isinstance(above, ast.If):
            is_negated = any(isinstance(node, ast.Not | ast.Is | ast.NotEq) for node in ast.walk(above.test))
            return (child in above.body) != (is_negated or "anonymous" in words_in([above.test]))
    return False


def _grounds(tests: list[ast.expr], spelled: set[str], code: int) -> Grounds:
    compares_users = any(
        isinstance(node, ast.Compare)
        and all(
            words_in([side]) & {*USER_WORDS, "owner", "author", "id"}
            for side in (node.left, *node.comparators)
        )
        for test in tests
        for node in ast.walk(test)
    )
    if compares_users:
        return "object"
    if spelled & (ROLE_WORDS - {"owner"}) or spelled & {"environ", "secret", "digest"}:
        return "role"
    return "login" if code != 403 or not spelled & {"owner", "author", "can"} else "object"


def _guessed_status(raised: ast.AST) -> int | None:
    words = words_of(real_name(raised))
    if words & {"auth", "authentication", "unauthorized", "unauthenticated", "credentials"}:
        return 401
    return 403 if words & {"permission", "forbidden", "denied", "authorized", "authorization"} else None


def _behind(tests: list[ast.expr]) -> list[ast.expr]:
    names = [node for test in tests for node in ast.walk(test) if isinstance(node, ast.Name)]
    return [value for name in names for value in assigned_expressions(name)]


def tests_in(function: Symbol) -> list[ast.expr]:
    """What the function's `if` and `assert` statements ask."""
    return [statement.test for statement in nodes_in(function, ast.If)] + [
        statement.test for statement in nodes_in(function, ast.Assert)
    ]
