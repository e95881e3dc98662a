"""The test cases of one change: under which condition its lines run, and what a test can then observe."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.engine.targets.phrases import holding, message_in, quoted, replacement
from blastradius.frameworks.web.routes import has_routes, routes_of
from blastradius.frameworks.web.statuses import aborts, status_of
from blastradius.model.report import Case
from blastradius.semantic.definitions import declared_value, functions_named, returned_values
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import (
    ancestors,
    chunk_of,
    holder_of,
    is_within,
    nodes_in,
    parent,
    statement_of,
)
from blastradius.syntax.edited_code import calls_among
from blastradius.syntax.flow import assigned_expressions, conditions_at, reaching
from blastradius.syntax.nodes import dotted, is_none, last_name, start, targets_of, unawaited
from blastradius.syntax.structure import head_nodes
from blastradius.syntax.symbols import Symbol

_MOST_CASES = 3
_MOST_STATEMENTS = 12
_MOST_STEPS = 4
_MOST_TESTS = 3
# How plainly a test sees an effect.
_REFUSAL, _ANSWER, _STATE, _CALL, _LOG = 5, 4, 3, 2, 1
_SOME_RESULT = "a result"
_PAGES = ("Response", "render", "render_template")
_LOGGING = re.compile(r"(?i)(^|[._])(log|logger|logging)\.\w+$")
_COLLECTING = (
    "append",
    "extend",
    "add",
    "update",
    "insert",
    "setdefault",
    "remove",
    "discard",
    "pop",
    "sort",
)


class _Effect(NamedTuple):
    plainness: float
    text: str
    statement: ast.AST


@memoized
def cases_of(patch: Patch, change: SymbolChange) -> list[Case]:
    """Those that a test sees most plainly come first."""
    symbol = change.symbol
    if symbol.kind == "variable":
        return _of_value(change)
    if not symbol.function:
        return []
    found = [*_of_defaults(change), *_of_added(patch, change), *_of_dropped(patch, change)]
    if has_routes(patch.head) and change.heads_changed:
        from blastradius.engine.targets.web_cases import new_refusals

        found += [(_REFUSAL + 1, case) for case in new_refusals(patch, symbol)]
    best: dict[str, Case] = {}
    for _, case in sorted(found, key=lambda pair: -pair[0]):
        best.setdefault(case.outcome, case)
    return list(best.values())[:_MOST_CASES]


def _of_value(change: SymbolChange) -> list[Case]:
    old, new = declared_value(change.base), declared_value(change.head)
    edit = replacement(old, new) if old and new else ""
    return [Case("", f"`{change.symbol.name}` {edit}", change.symbol.line)] if edit else []


def _of_defaults(change: SymbolChange) -> Iterator[tuple[float, Case]]:
    for old, new in change.signatures.changed_defaults if change.signatures else ():
        if old.default and new.default:
            outcome = f"the result for {quoted(new.default)}, no longer that for {quoted(old.default)}"
            yield _ANSWER, Case(f"without `{new.name}`", outcome, change.symbol.line)


def _of_added(patch: Patch, change: SymbolChange) -> Iterator[tuple[float, Case]]:
    """One case for each statement in which edits show, told by the edit that shows there most plainly."""
    program, function = patch.head, change.symbol
    added = [clause for clause in change.added if holder_of(clause) is function]
    fresh = [clause for clause in added if not patch.counterpart_node(clause)]
    best: dict[ast.AST, tuple[float, Case]] = {}
    for clause in (fresh or added)[:_MOST_STATEMENTS]:
        old = _former(change, clause) if fresh else None
        effect = _effect_of(program, function, clause, _MOST_STEPS)
        if not effect and old and returned_values(function):
            effect = _Effect(_LOG, _SOME_RESULT, clause)
        if not effect:
            continue
        is_direct = is_within(effect.statement, clause)
        condition = _condition(effect.statement if is_direct else clause, added)
        if is_direct and isinstance(old, ast.If) and isinstance(clause, ast.If):
            is_taken = any(is_within(effect.statement, step) for step in clause.body)
            condition = f"when {holding(clause.test, is_taken)} (was {holding(old.test, is_taken)})"
        elif effect.plainness == _REFUSAL and not is_direct:
            first = f"when {holding(clause.test, True)}" if isinstance(clause, ast.If) else condition
            both = dict.fromkeys(filter(None, [first, _condition(effect.statement, added)]))
            condition = " and ".join(both).replace(" and when ", " and ")
        is_told = bool(old) or not (is_direct or effect.statement in added)
        outcome = _outcome(effect, old, clause) if is_told else effect.text
        points = effect.plainness + is_direct / 2 + bool(condition) / 4 + bool(old) / 8
        if points > best.get(effect.statement, (0,))[0]:
            best[effect.statement] = points, Case(condition, outcome, start(clause)[0])
    yield from best.values()


def _outcome(effect: _Effect, old: ast.AST | None, clause: ast.AST) -> str:
    """The effect, and what the clause makes different about it."""
    if isinstance(clause, ast.If | ast.While | ast.ExceptHandler):
        return effect.text
    edit = replacement(old, clause) if old else f"with {quoted(clause)}"
    now, _, before = edit.removeprefix("with ").partition(" in place of ")
    if before and effect.text.endswith(before):  # the value only got a name
        return effect.text
    if before and effect.text.endswith(now):
        return f"{effect.text}, no longer {before}"
    # A variable's name, or the start of a long expression, would say nothing.
    if edit and re.fullmatch(r"the result `(\w+|.*…)`|" + _SOME_RESULT, effect.text):
        return f"{_SOME_RESULT} computed {edit}"
    return ", ".join(filter(None, [effect.text, edit]))


def _of_dropped(patch: Patch, change: SymbolChange) -> Iterator[tuple[float, Case]]:
    """What the function no longer does at all."""
    program, base = patch.base, change.base
    now = (
        {_subject(statement) for statement in nodes_in(change.symbol, ast.stmt)} if change.dropped else set()
    )
    now |= {(ast.Expr, last_name(call)) for call in calls_among(change.added)} if change.dropped else set()
    for clause in change.dropped[:_MOST_STATEMENTS] if base else ():
        is_gone = not patch.counterpart_node(clause) and _subject(clause) not in now
        effect = _own_effect(program, base, clause) if base and is_gone else None
        if effect and (effect.plainness in (_REFUSAL, _CALL) or not change.added):
            outcome = f"no longer {effect.text}"
            yield effect.plainness - 1, Case(_condition(clause, []), outcome, change.symbol.line)


def _subject(clause: ast.AST) -> tuple[type, str]:
    """What two versions of one statement have in common."""
    targets = targets_of(clause)
    value = targets[0] if targets else getattr(clause, "exc", None) or getattr(clause, "value", None)
    is_plain_return = isinstance(clause, ast.Return) and not last_name(value)[:1].isupper()
    return type(clause), "" if is_plain_return or not value else last_name(unawaited(value))


def _former(change: SymbolChange, clause: ast.AST) -> ast.AST | None:
    """The dropped statement that this one is an edit of."""
    twins = change.alignment.twins if change.alignment else {}

    def likeness(first: ast.AST, second: ast.AST) -> float:
        ours, theirs = ({last_name(node) for node in head_nodes(side)} - {""} for side in (first, second))
        return len(ours & theirs) / len(ours | theirs) if ours or theirs else 1.0

    olds, news = (
        [
            other
            for other in side[: _MOST_STATEMENTS * 2]
            if other not in twins and _subject(other) == _subject(clause)
        ]
        for side in (change.dropped, change.added)
    )
    old = max(olds, key=lambda other: likeness(other, clause), default=None)
    if old is None or clause not in news:
        return None
    if len(olds) == len(news):
        old = olds[news.index(clause)]
        return old if likeness(old, clause) or not hasattr(clause, "body") else None
    return (
        old if max(news, key=lambda other: likeness(old, other)) is clause and likeness(old, clause) else None
    )


def _condition(statement: ast.AST, added: list[ast.AST]) -> str:
    """The branches around it, or else a new test before it. Older early exits go without saying."""
    around = [above for _, above in ancestors(statement)]
    if handler := next((above for above in around if isinstance(above, ast.ExceptHandler)), None):
        tried = getattr(parent(handler), "body", ())
        calls = [node for step in tried for node in ast.walk(step) if isinstance(node, ast.Call)]
        raiser = f"`{last_name(calls[0])}()`" if len(calls) == 1 else "the `try` block"
        return f"when {raiser} raises {quoted(handler.type) if handler.type else 'an exception'}"
    known = [(statement_of(test), test, outcome) for test, outcome in conditions_at(statement)]
    own = [(asker, test, outcome) for asker, test, outcome in known if asker in around]
    # The branches above an `elif` go without saying too.
    own = [
        step for step in own if step[0] is own[0][0] or {*getattr(step[0], "orelse", ())}.isdisjoint(around)
    ]
    own = own or [step for step in known if step[0] in added and step[0] is not statement][:1]
    parts = [holding(test, outcome) for _, test, outcome in own[:_MOST_TESTS]]
    return f"when {' and '.join(reversed(parts))}" if parts else ""


@memoized
def _effect_of(program: Program, function: Symbol, clause: ast.AST, steps: int) -> _Effect | None:
    """The plainest thing that the clause does or decides, or that the value which it computes ends up in."""
    if isinstance(clause, ast.If | ast.While | ast.For | ast.ExceptHandler | ast.match_case):
        inner = [*clause.body, *getattr(clause, "orelse", ())][:_MOST_STEPS]
        found = [_effect_of(program, function, step, steps - 1) for step in inner if steps]
        return _plainest([effect for effect in found[: len(clause.body)] if effect] or found)
    if own := _own_effect(program, function, clause):
        return own
    name = _variable_changed_by(clause)
    if not name or not steps:
        return None
    later = [
        statement_of(use)
        for use in chunk_of(clause).named.get(name, ())
        if isinstance(use, ast.Name)
        and isinstance(use.ctx, ast.Load)
        and start(use) > start(clause)
        and (isinstance(clause, ast.Expr) or not is_within(use, clause))
        and (
            not isinstance(clause, ast.Assign)
            or not isinstance(clause.targets[0], ast.Name)
            or any(is_within(binding, clause) for binding in reaching(use))
        )
    ]
    users = sorted({user for user in later if user is not clause and holder_of(user) is function}, key=start)
    return _plainest(
        [_effect_of(program, function, user, steps - 1) for user in dict.fromkeys([*users[:1], *users[-1:]])]
    )


def _plainest(effects: list[_Effect | None] | list[_Effect]) -> _Effect | None:
    return max(filter(None, effects), key=lambda effect: effect.plainness, default=None)


def _variable_changed_by(clause: ast.AST) -> str:
    """The local name that it assigns, or whose container it fills."""
    value = getattr(clause, "value", None)
    if isinstance(clause, ast.Expr) and isinstance(value, ast.Call) and last_name(value) in _COLLECTING:
        changed: ast.AST | None = getattr(value.func, "value", None)
    else:
        changed = next(iter(targets_of(clause)), None)
    return changed.id if isinstance(changed, ast.Name) else ""


def _own_effect(program: Program, function: Symbol, clause: ast.AST) -> _Effect | None:
    value = clause.exc if isinstance(clause, ast.Raise) else getattr(clause, "value", None)
    value = unawaited(value) if isinstance(value, ast.expr) else None
    if isinstance(clause, ast.Raise):
        return _Effect(_REFUSAL, _raised(program, function, value), clause)
    if isinstance(clause, ast.Return) or aborts(clause):
        return _answer(program, function, clause, value)
    if isinstance(value, ast.Yield | ast.YieldFrom) and value.value:
        return _Effect(_ANSWER, f"{quoted(value.value)} among the results", clause)
    if isinstance(clause, ast.Continue):
        return _Effect(_CALL, "that item skipped", clause)
    stored = [target for target in targets_of(clause) if not isinstance(target, ast.Name)]
    if stored and value:
        verb = "changed by" if isinstance(clause, ast.AugAssign) else "set to"
        saved = " and saved" if _is_saved(function, stored[0]) else ""
        return _Effect(_STATE + bool(saved), f"{quoted(stored[0])} {verb} {quoted(value)}{saved}", clause)
    if (
        isinstance(value, ast.Call)
        and last_name(value) == "append"
        and value.args
        and last_name(value.args[0]).endswith("Error")
    ):
        return _Effect(_REFUSAL, f"the error {_raised(program, function, value.args[0])}", clause)
    if isinstance(clause, ast.Expr) and isinstance(value, ast.Call) and not _variable_changed_by(clause):
        return _called(program, clause, value)
    if isinstance(value, ast.Call) and has_routes(program) and status_of(program, value) == 404:
        return _Effect(_REFUSAL, f"status 404 if {quoted(value)} finds nothing", clause)
    if isinstance(value, ast.Call) and (written := _written(program, value)):
        return _Effect(_STATE, written, clause)
    return None


def _raised(program: Program, function: Symbol, error: ast.expr | None) -> str:
    if error is None:
        return "the exception passed on"
    status = status_of(program, error) if has_routes(program) else None
    is_shown = status and (status != 400 or routes_of(program, function))
    codes = [node for node in ast.walk(error) if isinstance(node, ast.keyword) and node.arg == "code"]
    name = quoted(error.func if isinstance(error, ast.Call) else error)
    parts = [
        name,
        message_in(error),
        *(f"and {quoted(code)}" for code in codes[:1]),
        f"(status {status})" * bool(is_shown),
    ]
    return " ".join(filter(None, parts))


def _answer(program: Program, function: Symbol, clause: ast.AST, value: ast.expr | None) -> _Effect:
    if value is None or is_none(value):
        return _Effect(_ANSWER - 1, "None, and nothing further done", clause)
    status = status_of(program, value) if has_routes(program) else None
    if status:
        where = (
            f"to {quoted(value.args[0])}"
            if 300 <= status < 400 and isinstance(value, ast.Call) and value.args
            else ""
        )
        return _Effect(
            _REFUSAL if status >= 400 else _ANSWER,
            f"status {status} {where or message_in(value)}".strip(),
            clause,
        )
    is_view = routes_of(program, function) or _takes_request(function)
    if is_view and isinstance(value, ast.Call) and last_name(value).endswith(_PAGES):
        pages = [page for page in value.args if str(getattr(page, "value", "")).endswith(".html")]
        shown = pages or value.args[-1:]
        return _Effect(_ANSWER, f"status 200{f' and {quoted(*shown)}' * bool(shown)}", clause)
    given = assigned_expressions(value) if isinstance(value, ast.Name) else []
    is_computed_once = len(given) == 1 and isinstance(given[0], ast.Call | ast.BinOp | ast.JoinedStr)
    return _Effect(_ANSWER, f"the result {quoted(given[0] if is_computed_once else value)}", clause)


def _called(program: Program, clause: ast.AST, call: ast.Call) -> _Effect:
    name, message = last_name(call), message_in(call)
    if _LOGGING.search(dotted(call.func)):
        return _Effect(_LOG if name == "debug" else _CALL, f"the log entry {message or quoted(call)}", clause)
    if name.startswith("print"):
        return _Effect(_STATE, f"the output {message or quoted(*call.args)}", clause)
    if message and re.search("error|warn", name):
        return _Effect(_ANSWER, f"the {'error' if 'error' in name else 'warning'} {message}", clause)
    if written := _written(program, call):
        return _Effect(_STATE, written, clause)
    if re.match("_?(raise|validate|check|ensure|require|assert|verify)", name):
        for check in functions_named(program, call.func)[:1]:
            for refusal in nodes_in(check, ast.Raise)[:1]:
                error = _raised(program, check, refusal.exc)
                return _Effect(_REFUSAL, f"{error} if {quoted(call)} refuses", clause)
    return _Effect(_CALL, f"a call of {quoted(call)}", clause)


def _written(program: Program, call: ast.Call) -> str:
    if not has_routes(program):
        return ""
    from blastradius.engine.targets.web_cases import row_written

    return row_written(program, call)


def _takes_request(function: Symbol) -> bool:
    return function.function is not None and any(
        arg.arg == "request" for arg in function.function.args.args[:2]
    )


def _is_saved(function: Symbol, target: ast.expr) -> bool:
    owner = dotted(getattr(target, "value", None))
    return any(dotted(call.func) == f"{owner}.save" for call in nodes_in(function, ast.Call))
