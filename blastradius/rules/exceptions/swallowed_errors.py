"""A handler now keeps from callers a failure that they used to see."""

import ast
import re
from collections.abc import Hashable, Iterator

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.rules.exceptions.idleness import is_idle, is_logged, is_risky
from blastradius.rules.exceptions.propagation import arrivals
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.exceptions import Catcher, Error, catcher_of, catchers_around, escaping, raised_at
from blastradius.semantic.inference.attributes import is_task
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import ancestors, is_within, nodes_in, parent, statement_of, symbol_of
from blastradius.syntax.edited_code import calls_among, nodes_among
from blastradius.syntax.handlers import handler_of
from blastradius.syntax.nodes import end, start, targets_of, unawaited, uncalled
from blastradius.syntax.qualified import real_name
from blastradius.syntax.structure import clauses, structure_key
from blastradius.syntax.symbols import Symbol

_NO_FAILURES = frozenset(
    "ImportError ModuleNotFoundError StopIteration StopAsyncIteration KeyboardInterrupt CancelledError "
    "NotImplementedError".split()
)
# What libraries and projects alike call whatever ends the program, the request or the task.
_END = ("exit", "abort", "fail", "retry", "reraise")
# A comment of two words or more that is no directive to a tool.
_REMARK = r"(^|\s)# *(?!noqa|nosec|type:|pylint|pragma|pyright|ruff|blastradius)\w\S* +\w"
# A caller's handler for these says nothing of which call it is for.
_ANY_CODE_RAISES = ("AttributeError", "TypeError")
_CLEAN_UP = ("__del__", "__repr__", "__exit__", "__aexit__")


@detector("error-swallowed")
def error_swallowed(patch: Patch) -> Iterator[Evidence]:
    for change in patch.source_changes:
        function = change.head
        if not (function and function.function and change.body_changed):
            continue
        for node, guarded in _discarding(patch.head, function):
            catcher = catcher_of(patch.head, node)
            if catcher and (evidence := _judged(patch, function, catcher, guarded)):
                yield evidence


def _discarding(program: Program, function: Symbol) -> Iterator[tuple[ast.AST, list[ast.stmt]]]:
    for clause in nodes_in(function, ast.ExceptHandler):
        attempt = parent(clause)
        if isinstance(attempt, ast.Try | ast.TryStar) and not _passes_on(clause):
            if not _is_retried(attempt, function):
                yield clause, attempt.body
    for item in nodes_in(function, ast.withitem):
        if (handler := handler_of(item.context_expr, program.outside_names)) and not handler.is_expectation:
            yield item.context_expr, getattr(parent(item), "body", [])


def _passes_on(handler: ast.ExceptHandler) -> bool:
    """Whether it raises, ends the program or the request, or does more with the exception than log it."""
    nodes = list(ast.walk(handler))
    kept = [node for node in nodes if isinstance(node, ast.Name) and node.id == handler.name]
    return any(isinstance(node, ast.Raise) or real_name(node) in _END for node in nodes) or not all(
        is_idle(statement_of(name)) and isinstance(statement_of(name), ast.Expr | ast.If) for name in kept
    )


def _is_retried(attempt: ast.stmt, function: Symbol) -> bool:
    """Whether success leaves early, and the code further down reports the failure or tries again."""
    if not any(isinstance(node, ast.Return | ast.Break) for node in ast.walk(attempt)):
        return False
    if any(start(later) > end(attempt) for later in nodes_in(function, ast.Raise)):
        return True
    results = [unawaited(statement.value) for statement in nodes_in(function, ast.Return) if statement.value]
    tried = {real_name(result) for result in results if is_risky(result) and is_within(result, attempt)}
    return any(start(result) > end(attempt) and real_name(result) in tried for result in results)


def _judged(patch: Patch, function: Symbol, catcher: Catcher, guarded: list[ast.stmt]) -> Evidence | None:
    nodes = nodes_among(clause for clause, _ in clauses(guarded))
    risks = [node for node in nodes if is_risky(node) and not is_logged(node)]
    held = _held_before(patch, catcher)
    exposed = {
        risk: old for risk in risks if (old := held.get(_action(risk)) or _in_base(patch, function, risk))
    }
    now = {raised.error.name for node in exposed for raised in raised_at(patch.head, node)}
    # What the guarded code only begins to raise has never reached a caller.
    fresh = now - {raised.error.name for old in exposed.values() for raised in raised_at(patch.base, old)}
    failures = [error for error in catcher.errors if error.name not in _NO_FAILURES | fresh]
    newly = [
        failure for failure in failures if any(_got_out(patch, old, failure) for old in exposed.values())
    ]
    if not newly or function.name in _CLEAN_UP:
        return None
    own = [
        raised.error
        for node, old in exposed.items()
        for raised in raised_at(patch.head, node)
        if next((near for near in catchers_around(patch.head, node) if near.catches(raised.error)), None)
        == catcher
        and raised.error.name not in fresh
        and _got_out(patch, old, raised.error)
    ]
    body = getattr(catcher.node, "body", [])
    does_nothing = all(map(is_idle, body))
    # A fallback may raise a library's error just as the first attempt did.
    has_fallback = not does_nothing and any(map(is_risky, calls_among(clause for clause, _ in clauses(body))))
    awaited = [error for error in newly if not has_fallback and error.name not in _ANY_CODE_RAISES]
    for error in dict.fromkeys([*own, *awaited]):
        if waiting := _waiting_caller(patch, function, error):
            message = (
                f"this discards {error.name}, which {waiting.name}() still expects from {function.name}()"
            )
            return Evidence(catcher.node, message, function)
    # A new result that the patch's callers or tests take up is a new contract.
    takers = [change for change in patch.changes if _calls_anew(change, function)]
    if not does_nothing or _is_raised_by_callers(patch, function):
        return None
    what = own[0].name if own else "every exception" if catcher.is_broad else newly[0].name
    is_silent = not any(isinstance(statement, ast.Return | ast.Assign) for statement in body)
    has_raised = is_silent and any(
        isinstance(old, ast.ExceptHandler) and _passes_on(old) for old in patch.origins(catcher.node)
    )
    is_grave = catcher.is_broad or has_raised or (bool(own) and (is_silent or not takers))
    is_known = bool(own) or has_raised
    # Code that only looks something up, if it can, leaves nothing undone when it fails.
    is_probe = is_silent and not is_known and not any(map(_acts, exposed))
    # A stand-in value, or a handler written along with the code that it guards, is part of a design.
    is_fallback = len(exposed) < len(risks) or any(isinstance(statement, ast.Assign) for statement in body)
    return Evidence(
        catcher.node,
        f"this discards {what}, which used to reach the callers of {function.name}()",
        function,
        at_most="warning" if is_grave else "note",
        often_unwanted=is_probe
        or (is_fallback and not has_raised)
        or _is_chosen(function, catcher, is_known),
    )


def _acts(node: ast.AST) -> bool:
    statement = statement_of(node)
    sets_variables = targets_of(statement) and all(isinstance(it, ast.Name) for it in targets_of(statement))
    return not (sets_variables or isinstance(statement, ast.If | ast.For | ast.While))


def _is_chosen(function: Symbol, catcher: Catcher, is_known: bool) -> bool:
    """Whether a comment explains the handler, or it logs and hides nothing that callers are known to need.

    A loop or a background job that logs a failure and goes on does its best, whatever the failure.
    """
    node, lines = catcher.node, function.module.lines
    attempt = statement_of(node) if isinstance(node, ast.Call) else parent(node)
    assert isinstance(attempt, ast.stmt)
    around = [lines[attempt.lineno - 2], *lines[node.lineno - 1 : end(node)[0]]]
    if any(re.search(_REMARK, line) for line in around):
        return True
    logs = any(isinstance(inner, ast.Call) and is_logged(inner) for inner in ast.walk(node))
    goes_on = any(isinstance(above, ast.For | ast.AsyncFor | ast.While) for _, above in ancestors(node))
    return logs and (goes_on or is_task(function) or not is_known)


def _is_raised_by_callers(patch: Patch, function: Symbol) -> bool:
    """For a helper of the patch: whether each of its callers got a `raise` for when it fails."""
    callers = [change for change in patch.source_changes if _calls_anew(change, function)]
    return (
        not patch.counterpart(function)
        and bool(callers)
        and all(any(isinstance(node, ast.Raise) for node in caller.added) for caller in callers)
    )


def _calls_anew(change: SymbolChange, function: Symbol) -> bool:
    return function.name in map(real_name, calls_among(change.added))


def _held_before(patch: Patch, catcher: Catcher) -> dict[Hashable, ast.AST]:
    """What the same handler guarded in the base, wherever it stood."""
    attempts = [
        parent(origin) for origin in patch.origins(catcher.node) if isinstance(origin, ast.ExceptHandler)
    ]
    nodes = [node for attempt in attempts for line in getattr(attempt, "body", ()) for node in ast.walk(line)]
    return {_action(node): node for node in nodes if isinstance(node, ast.Call | ast.Subscript)}


def _action(node: ast.AST) -> Hashable:
    return structure_key(uncalled(node))


def _in_base(patch: Patch, function: Symbol, node: ast.AST) -> ast.AST | None:
    """The same code or a call of the same function, in its old revision or in a caller that it came from."""
    if (twin := patch.counterpart_node(node)) or not isinstance(node, ast.Call):
        return twin
    if old := patch.counterpart(function):
        calls = nodes_in(old, ast.Call)
    else:
        callers = [change for change in patch.source_changes if _calls_anew(change, function)]
        kept = {_action(call) for caller in callers for call in calls_among(caller.added)}
        dropped = [call for caller in callers for call in calls_among(caller.dropped)]
        calls = [call for call in dropped if _action(call) not in kept]
    alike = [call for call in calls if structure_key(call.func) == structure_key(node.func)]
    # Of several, one that had a handler already shows that this one is not new.
    return max(alike, key=lambda call: len([*catchers_around(patch.base, call)]), default=None)


def _got_out(patch: Patch, old: ast.AST, error: Error) -> bool:
    """Whether the error, or one that a handler turned it into, used to leave the function."""
    catcher = next((handler for handler in catchers_around(patch.base, old) if handler.catches(error)), None)
    return catcher is None or isinstance((getattr(catcher.node, "body", None) or [None])[-1], ast.Raise)


def _waiting_caller(patch: Patch, function: Symbol, error: Error) -> Symbol | None:
    for node, confidence in arrivals(patch, function, error):
        for catcher in catchers_around(patch.head, node) if confidence != "possible" else ():
            if catcher.catches(error) and not catcher.is_broad and patch.counterpart_node(catcher.node):
                if not any(raised.error == error for raised in escaping(patch.head, function)):
                    return symbol_of(node)
    return None
