"""The test cases of one change: under which condition its lines run, and what a test can then observe."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.engine.targets.conditions import (
    condition_of,
    edited_test,
    either,
    holding,
    narrowed_test,
    when,
)
from blastradius.engine.targets.edits import (
    MOST_DECIDED,
    MOST_STATEMENTS,
    former_of,
    has_moved,
    shifts_of,
    subject_of,
)
from blastradius.engine.targets.effects import (
    ANSWER,
    CALL,
    DEED,
    LOG,
    NOTHING_FURTHER,
    REFUSAL,
    Effect,
    branches_apart,
    effect_of,
    own_effect,
)
from blastradius.engine.targets.phrases import new_filters, quoted, replacement
from blastradius.frameworks.callbacks.declared_fields import declared_field
from blastradius.frameworks.orm.migration_paths import is_in_history
from blastradius.frameworks.web.routes import has_routes
from blastradius.model.report import Case
from blastradius.semantic.definitions import declared_value, returned_values, source_of
from blastradius.semantic.memo import memoized
from blastradius.syntax.ancestry import ancestors, holder_of, is_within, nodes_in, statement_of
from blastradius.syntax.edited_code import calls_among, head_text
from blastradius.syntax.flow import can_finish
from blastradius.syntax.nodes import class_names, end, last_name, start, string_of
from blastradius.syntax.symbols import Symbol

_MOST_CASES = 3
_SOME_RESULT = "a result"
# What a case loses for each better one with the same kind of effect.
_SAME_KIND = 0.75


class _Draft(NamedTuple):
    points: float
    case: Case
    # The plainness of its effect, where other statements may have the same one.
    kind: float = 0


@memoized
def cases_of(patch: Patch, change: SymbolChange) -> list[Case]:
    """Those that a test sees most plainly come first."""
    symbol = change.symbol
    if symbol.kind == "variable":
        return _of_value(patch, change)
    if not symbol.function:
        return []
    drafts = [*_of_defaults(change), *_of_added(patch, change), *_of_shifts(patch, change)]
    said = " ".join(draft.case.outcome for draft in drafts)
    drafts += _of_dropped(patch, change, said)
    if has_routes(patch.head) and change.heads_changed:
        from blastradius.engine.targets.web_cases import new_methods, new_refusals

        drafts += [_Draft(REFUSAL + 2, case) for case in new_refusals(patch, symbol)]
        drafts += [_Draft(ANSWER, case) for case in new_methods(patch, symbol)]
    return _joined(_best_first(drafts))


def _best_first(drafts: list[_Draft]) -> list[Case]:
    """Each outcome once, and different kinds of effect before more of the same."""
    if any(" and saved" in draft.case.outcome for draft in drafts):
        drafts = [draft for draft in drafts if not re.fullmatch(r"an? `\w+` row updated", draft.case.outcome)]
    best: dict[str, _Draft] = {}
    seen = Counter[float]()
    for points, case, kind in sorted(drafts, key=lambda draft: -draft.points):
        if not (twin := best.get(case.outcome)):
            best[case.outcome] = _Draft(points - _SAME_KIND * seen[kind], case, kind)
            seen[kind] += 1
        elif kind and twin.kind and case.condition and twin.case.condition not in ("", case.condition):
            best[case.outcome] = _Draft(
                twin.points, replace(twin.case, condition=either(twin.case.condition, case.condition))
            )
    ranked = sorted(best.values(), key=lambda draft: -draft.points)
    # Beside anything plainer, a line of the debugging log is not worth a test.
    return [draft.case for draft in ranked if draft.points >= CALL or draft is ranked[0]]


def _joined(cases: list[Case]) -> list[Case]:
    """The first few, in which two outcomes under one condition make one test."""
    tests: dict[object, list[Case]] = {}
    for case in cases:
        tests.setdefault(case.condition or case, []).append(case)
    return [
        Case(alike[0].condition, "; also ".join(case.outcome for case in alike[:2]), alike[0].line)
        for alike in [*tests.values()][:_MOST_CASES]
    ]


def is_routine(patch: Patch, symbol: Symbol) -> bool:
    """Whether its cases seldom get a test of their own: a constructor, a constant or a migration."""
    is_constant = symbol.kind == "variable" and not declared_field(patch.head, symbol)
    return is_constant or symbol.name == "__init__" or is_in_history(symbol.path)


def _of_value(patch: Patch, change: SymbolChange) -> list[Case]:
    symbol, old, new = change.symbol, declared_value(change.base), declared_value(change.head)
    edit = replacement(old, new) if old and new else ""
    field = declared_field(patch.head, symbol)
    if field and field.is_list:
        before, now = ([*filter(None, map(string_of, getattr(side, "elts", ())))] for side in (old, new))
        outcomes = [field.outcome.format(field=name) for name in now if name not in before]
        outcomes += [f"no longer {field.outcome.format(field=name)}" for name in before if name not in now]
    elif field:
        outcomes = [", ".join(filter(None, [field.outcome.format(field=symbol.name), edit]))]
    else:
        outcomes = [f"`{symbol.name}` {edit}"] if edit else []
    return [Case("", outcome, symbol.line) for outcome in outcomes[:_MOST_CASES]]


def _of_defaults(change: SymbolChange) -> Iterator[_Draft]:
    for old, new in change.signatures.changed_defaults if change.signatures else ():
        if old.default and new.default:
            outcome = f"the result for {quoted(new.default)}, no longer that for {quoted(old.default)}"
            yield _Draft(ANSWER, Case(f"without `{new.name}`", outcome, change.symbol.line))


def _of_added(patch: Patch, change: SymbolChange) -> Iterator[_Draft]:
    """A case for each statement in which edits show, told by the edit that shows there most plainly."""
    function = change.symbol
    added = [clause for clause in change.added if holder_of(clause) is function]
    fresh = [clause for clause in added if not patch.counterpart_node(clause)]
    variables = {name.id for name in nodes_in(function, ast.Name) if isinstance(name.ctx, ast.Store)}
    known = {*re.findall(r"\w+", source_of(change.base)), *variables} if change.base else None
    best: dict[tuple[ast.AST, str], _Draft] = {}
    for clause in (fresh or added)[:MOST_STATEMENTS]:
        old = former_of(change, clause) if fresh else None
        effect = effect_of(patch.head, function, clause)
        if not effect and old and returned_values(function):
            effect = Effect(LOG, _SOME_RESULT, clause)
        if not effect:
            continue
        is_direct = is_within(effect.statement, clause)
        # What a new branch puts into a value is a case of its own.
        is_choice = not hasattr(clause, "body") and not set(fresh).isdisjoint(
            branches_apart(clause, effect.statement)
        )
        is_told = bool(old) or is_choice or not (is_direct or effect.statement in added)
        draft = _narrowed(patch, effect, old, clause) or _drafted(patch, change, effect, old, clause, is_told)
        is_novel = known is not None and not known.issuperset(re.findall(r"\w+", head_text(clause)))
        points = draft.points + is_direct / 2 + is_novel / 3 + (bool(old) + is_choice + bool(effect.keys)) / 8
        points -= hasattr(clause, "body") and not is_direct and not old  # its statements say more
        key = effect.statement, draft.case.condition * is_choice
        if key not in best or points > best[key].points:
            best[key] = draft._replace(points=points)
    chosen = {statement for statement, choice in best if choice}
    yield from (
        draft
        for (statement, choice), draft in best.items()
        if choice or statement not in chosen or statement in added
    )


def _drafted(
    patch: Patch, change: SymbolChange, effect: Effect, old: ast.AST | None, clause: ast.AST, is_told: bool
) -> _Draft:
    condition = _condition(effect, old, clause, change.added)
    outcome = _outcome(effect, old, clause) if is_told else effect.text
    points = effect.plainness + bool(condition) / 4 + isinstance(old, ast.If | ast.ExceptHandler) / 2
    if is_within(effect.statement, clause) and (skipped := _skipped_by(patch, change, effect.statement)):
        outcome = skipped if outcome == NOTHING_FURTHER else f"{outcome}, and {skipped}"
        points += max(ANSWER - effect.plainness, 0)
    points -= not condition and bool(re.fullmatch(r"the result `\w+`", outcome))
    return _Draft(points, Case(condition, outcome, start(clause)[0]), effect.plainness)


def _narrowed(patch: Patch, effect: Effect, old: ast.AST | None, clause: ast.AST) -> _Draft | None:
    """The input that a test with one more demand no longer lets in."""
    if not (isinstance(old, ast.If) and isinstance(clause, ast.If)):
        return None
    condition = narrowed_test(old.test, clause.test)
    if not condition or any(is_within(effect.statement, step) for step in clause.orelse):
        return None
    if is_within(effect.statement, clause):
        outcome = effect.absence or f"no longer {effect.text}"
    else:
        outcome = _told_with(effect, f"without {quoted(clause.body[0])}")
    function = holder_of(clause)
    rest = [step for step in nodes_in(function, ast.Expr, ast.Assign) if start(step) > end(clause)]
    later = [own_effect(patch.head, function, step) for step in rest[:MOST_DECIDED]]
    deeds = [found.text for found in later if found and DEED <= found.plainness < REFUSAL]
    outcome += f", but {deeds[0]}" if deeds and not can_finish(clause.body) else ""
    return _Draft(effect.plainness + 1, Case(condition, outcome, start(clause)[0]))


def _condition(effect: Effect, old: ast.AST | None, clause: ast.AST, added: list[ast.AST]) -> str:
    if isinstance(old, ast.If) and isinstance(clause, ast.If):
        is_taken = not any(is_within(effect.statement, step) for step in clause.orelse)
        return edited_test(old.test, clause.test, is_taken)
    if isinstance(old, ast.ExceptHandler) and isinstance(clause, ast.ExceptHandler) and old.type:
        caught = getattr(clause.type, "elts", ())
        return condition_of(
            clause, caught=[cls for cls in caught if last_name(cls) not in class_names(old.type)]
        )
    if is_within(effect.statement, clause):
        return condition_of(clause if old else effect.statement, added)
    taken = holding(clause.test, True) if isinstance(clause, ast.If) else ""
    further = condition_of(effect.statement) if branches_apart(effect.statement, clause) else ""
    return when(condition_of(clause), taken, further)


def _outcome(effect: Effect, old: ast.AST | None, clause: ast.AST) -> str:
    """The effect, and what the clause makes different about it."""
    if isinstance(clause, ast.If | ast.While | ast.ExceptHandler):
        if is_within(effect.statement, clause) or effect.plainness == REFUSAL:
            return effect.text
        edit = f"with {quoted(clause.body[0])}"
    elif filters := new_filters(old, clause) if old else []:
        edit = f"without the items for which {' or '.join(holding(test, False) for test in filters)}"
    else:
        edit = replacement(old, clause) if old else f"with {quoted(clause)}"
    now, _, before = edit.removeprefix("with ").partition(" in place of ")
    value = getattr(clause, "value", None)
    is_said = effect.text.endswith(
        before or (quoted(value) if isinstance(value, ast.AST) and not old else now)
    )
    if not edit or is_said:  # the value only got a name
        return effect.text
    if before and effect.text.endswith(now):
        return f"{effect.text}, no longer {before}"
    return _told_with(effect, edit)


def _told_with(effect: Effect, edit: str) -> str:
    keys = ", ".join(f"`{key}`" for key in effect.keys)
    # A variable's name, or the start of a long expression, would say nothing.
    if re.fullmatch(r"the result `(\w+|.*…)`|" + _SOME_RESULT, effect.text):
        return f"{keys} in the result computed {edit}" if keys else f"{_SOME_RESULT} computed {edit}"
    return f"{effect.text}, and {keys} in it computed {edit}" if keys else f"{effect.text}, {edit}"


def _skipped_by(patch: Patch, change: SymbolChange, way_out: ast.AST) -> str:
    """What no longer happens where a new guard leaves by this statement."""
    guard = next((above for _, above in ancestors(way_out) if isinstance(above, ast.If)), None)
    if not guard or way_out is not guard.body[-1] or can_finish(guard.body):
        return ""
    skipped = [
        effect
        for (test, _), is_gained, effect in shifts_of(patch, change)
        if is_gained
        and effect.absence
        and statement_of(test) is guard
        and not is_within(effect.statement, guard)
        and isinstance(effect.statement, ast.Expr | ast.Assign)
        and CALL + isinstance(way_out, ast.Raise) <= effect.plainness < REFUSAL
    ]
    deeds = [effect for effect in skipped if effect.plainness == DEED]
    others = [effect for effect in skipped if effect not in deeds and (effect.plainness > CALL or not deeds)]
    return " and ".join(effect.absence for effect in [*deeds[:1], *others[:1]])


def _of_shifts(patch: Patch, change: SymbolChange) -> Iterator[_Draft]:
    """Old code that a new test keeps from running, or that a dropped one no longer does."""
    told = set[ast.expr]()
    for (test, outcome), is_gained, effect in shifts_of(patch, change):
        is_behind_guard = is_gained and not is_within(effect.statement, statement_of(test))

        # That a refusal is gone is a case already.
        was_refusal = not is_gained and isinstance(getattr(statement_of(test), "body", [None])[-1], ast.Raise)
        if test in told or is_behind_guard or was_refusal or (is_gained and not effect.absence):
            continue
        told.add(test)
        own = condition_of(effect.statement).replace(holding(test, outcome), holding(test, not outcome))
        said = effect.absence if is_gained else f"{effect.text}, which was skipped before"
        case = Case(when(own, holding(test, not outcome)), said, start(effect.statement)[0])
        yield _Draft(effect.plainness + 1.25, case)


def _of_dropped(patch: Patch, change: SymbolChange, said: str) -> Iterator[_Draft]:
    """What the function no longer does at all, unless `said` has that it now does so in another way."""
    program, base = patch.base, change.base
    if not base or not change.dropped:
        return
    kept = [step for step in nodes_in(change.symbol, ast.stmt) if type(step) is not ast.Raise]
    now = {subject_of(statement) for statement in (*kept, *change.added)}
    now |= {(ast.Expr, last_name(call)) for call in calls_among(change.added)}
    for clause in change.dropped[:MOST_STATEMENTS]:
        is_gone = (
            not patch.counterpart_node(clause)
            and subject_of(clause) not in now
            and not has_moved(patch, change, clause)
        )
        is_plain = isinstance(clause, ast.Raise | ast.Expr | ast.Return) or not change.added
        effect = own_effect(program, base, clause) if is_gone and is_plain else None
        if not effect or effect.text == NOTHING_FURTHER or effect.text in said:
            continue
        if effect.plainness == REFUSAL or isinstance(clause, ast.Expr) or not change.added:
            case = Case(condition_of(clause), f"no longer {effect.text}", change.symbol.line)
            yield _Draft(effect.plainness - (0.5 if change.added else -0.5), case)
