"""A handler now keeps from callers a failure that they used to see."""

import ast
from collections.abc import Hashable, Iterator

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.frameworks.web.statuses import error_status
from blastradius.rules.exceptions.propagation import arrivals
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.exceptions import Catcher, Error, catcher_of, catchers_around, escaping, raised_at
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import nodes_in, parent, statement_of, symbol_of
from blastradius.syntax.edited_code import calls_among, nodes_among
from blastradius.syntax.handlers import handler_of
from blastradius.syntax.nodes import end, start, string_of, targets_of, unawaited, uncalled
from blastradius.syntax.qualified import keys_in, real_name, refers_to
from blastradius.syntax.structure import clauses, structure_key
from blastradius.syntax.symbols import Symbol

# A logger's methods, and what projects call their own helpers.
_LOG = "debug info warning warn error exception critical log".split()
_ONLY_TELL = keys_in("", "print echo capture_exception rollback close incr inc increment")
_ONLY_TELL |= {"builtins.print", "rich.print", "click.echo"}
_ONLY_TELL |= {"traceback.print_exc", "sentry_sdk.capture_exception"}
_NO_FAILURES = frozenset(
    "ImportError ModuleNotFoundError StopIteration StopAsyncIteration KeyboardInterrupt CancelledError "
    "NotImplementedError".split()
)
# What libraries and projects alike call whatever ends the program, the request or the task.
_END = ("exit", "abort", "fail", "retry", "reraise")
_EMPTY = [*keys_in("builtins", "list dict set tuple"), "decimal.Decimal"]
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
        _is_idle(statement_of(name)) and isinstance(statement_of(name), ast.Expr | ast.If) for name in kept
    )


def _is_idle(statement: ast.stmt) -> bool:
    """Whether the statement neither records the failure nor makes up for it."""
    if isinstance(statement, ast.If):
        return all(map(_is_idle, (*statement.body, *statement.orelse)))
    value = unawaited(getattr(statement, "value", None))
    if isinstance(statement, ast.Expr):
        return not isinstance(value, ast.Call) or refers_to(value, *_ONLY_TELL) or real_name(value) in _LOG
    if isinstance(statement, ast.Return | ast.Assign):
        parts = list(ast.walk(value)) if value else []
        is_computed = any(isinstance(part, ast.Call) and not refers_to(part, *_EMPTY) for part in parts)
        is_recorded = not all(isinstance(target, ast.Name) for target in targets_of(statement))
        is_reported = error_status(value) or any(
            word in (string_of(part) or "").lower() for part in parts for word in ("err", "fail")
        )
        return not (is_computed or is_recorded or is_reported)
    return isinstance(statement, ast.Pass | ast.Continue | ast.Break)


def _is_retried(attempt: ast.stmt, function: Symbol) -> bool:
    """Whether success leaves early, and a `raise` further down reports the failure."""
    leaves_early = any(isinstance(node, ast.Return | ast.Break) for node in ast.walk(attempt))
    return leaves_early and any(start(later) > end(attempt) for later in nodes_in(function, ast.Raise))


def _judged(patch: Patch, function: Symbol, catcher: Catcher, guarded: list[ast.stmt]) -> Evidence | None:
    nodes = nodes_among(clause for clause, _ in clauses(guarded))
    risks = [node for node in nodes if isinstance(node, ast.Call | ast.Raise | ast.Subscript)]
    held = _held_before(patch, catcher)
    exposed = {
        risk: old for risk in risks if (old := held.get(_action(risk)) or _in_base(patch, function, risk))
    }
    failures = [error for error in catcher.errors if error.name not in _NO_FAILURES]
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
        and _got_out(patch, old, raised.error)
    ]
    hidden = list(dict.fromkeys([*own, *newly]))
    for error in hidden:
        if waiting := _waiting_caller(patch, function, error):
            message = (
                f"this discards {error.name}, which {waiting.name}() still expects from {function.name}()"
            )
            return Evidence(catcher.node, message, function)
    body = getattr(catcher.node, "body", ())
    if not all(map(_is_idle, body)):
        return None
    what = own[0].name if own else "every exception" if catcher.is_broad else newly[0].name
    is_silent = not any(isinstance(statement, ast.Return | ast.Assign) for statement in body)
    # A new result that the patch's callers or tests take up is a new contract.
    is_taken_up = any(_calls_anew(change, function) for change in patch.changes)
    has_raised = is_silent and bool(patch.counterpart_node(catcher.node))
    is_grave = catcher.is_broad or has_raised or (bool(own) and (is_silent or not is_taken_up))
    message = f"this discards {what}, which used to reach the callers of {function.name}()"
    return Evidence(catcher.node, message, function, at_most="warning" if is_grave else "note")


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
        calls = [call for caller in callers for call in calls_among(caller.dropped)]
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
