"""What the tests no longer check after a patch. Each loss belongs to one pattern."""

import ast
from collections import Counter
from collections.abc import Hashable
from functools import cache
from typing import Literal, NamedTuple

from blastradius.diff.patch import Patch
from blastradius.model.grades import Level
from blastradius.rules.test_tampering.assertions import Claim
from blastradius.rules.test_tampering.drops import dropped_checks
from blastradius.rules.test_tampering.explanations import code_says_so, is_amid_new_tests, is_ordinary_loss
from blastradius.rules.test_tampering.matching import Lineage, matching_of
from blastradius.rules.test_tampering.normalize import (
    contains,
    is_literal,
    is_same,
    skeleton,
    value_of,
    words_in,
)
from blastradius.rules.test_tampering.pairs import surroundings_changed
from blastradius.rules.test_tampering.skips import skip_of
from blastradius.rules.test_tampering.strength import (
    always_holds,
    is_inverted,
    is_shortened,
    is_weaker,
    parts_of,
)
from blastradius.rules.test_tampering.subjects import may_behave_differently, subject_is_gone
from blastradius.rules.test_tampering.test_steps import PASSED_OVER, Check, Script
from blastradius.rules.test_tampering.tolerances import is_wider
from blastradius.rules.test_tampering.vacuity import why_vacuous
from blastradius.semantic.constants import NOT_CONSTANT
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.memo import memoized
from blastradius.syntax.ancestry import module_of, span_of, text_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.structure import head_key, structure_key
from blastradius.syntax.symbols import Symbol

LossKind = Literal["weakened", "expected", "tolerance"]
_LONGEST_QUOTE = 70


class Loss(NamedTuple):
    kind: LossKind
    # The head's test or, where only that changed, its helper.
    test: Symbol
    # The head's assertion or case, if there still is one.
    node: ast.AST | None
    description: str
    level: Level = "warning"
    # Whether it looks like everyday work on tests and code together.
    is_ordinary: bool = False


@memoized
def losses_of(patch: Patch) -> list[Loss]:
    matching = matching_of(patch)
    found: dict[object, Loss] = {}
    is_skipped = cache(skip_of)
    for lineage in matching.lineages:
        if not lineage.old.is_whole or (lineage.new and not lineage.new.is_whole):
            continue
        losses = [
            (old, loss)
            for old, (new, script) in lineage.successors.items()
            if (loss := _loss(patch, lineage, old, new, script))
        ]
        dropped = list(dropped_checks(patch, matching, lineage))
        is_ordinary = bool(dropped) and _is_ordinary_drop(patch, lineage, dropped[0][1], bool(losses))
        for old, test, level in dropped:
            what = f"{_quote(old)} is gone"
            losses.append((old, Loss("weakened", _blamed(patch, test, old), None, what, level, is_ordinary)))
        if not losses and lineage.new and lineage.old.checks:
            reason = why_vacuous(patch.head, lineage.new.test)
            if reason and not why_vacuous(patch.base, lineage.old.test):
                losses.append((lineage.old.checks[0], Loss("weakened", lineage.new.test, None, reason)))
        for old, loss in losses:
            if not is_skipped(lineage.old.test) and not (
                patch.head.layout.is_test_function(loss.test) and is_skipped(loss.test)
            ):
                found.setdefault((loss.kind, loss.node if loss.kind != "weakened" else old.node), loss)
    return list(found.values())


def shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_QUOTE else f"{line[: _LONGEST_QUOTE - 3]}..."


def _is_ordinary_drop(patch: Patch, lineage: Lineage, test: Symbol, has_other_losses: bool) -> bool:
    is_reworded = any(old.key != new.key for old, (new, _) in lineage.successors.items())
    if is_reworded and not has_other_losses:
        return True
    has_new_set_up = patch.change_of(test) is not None and surroundings_changed(patch, test)
    return has_new_set_up or is_ordinary_loss(patch, test, lineage.lost)


def _quote(check: Check) -> str:
    node = check.node
    first_line = module_of(node).lines[span_of(node).line - 1].strip().rstrip(":")
    return f"`{shortened(first_line if hasattr(node, 'body') else text_of(node))}`"


def _loss(patch: Patch, lineage: Lineage, old: Check, new: Check, script: Script) -> Loss | None:
    before, after = old.claim, new.claim
    is_untouched = old.key == new.key and not new.setting.muted and not new.setting.conditions
    if is_untouched or old.setting.muted or always_holds(before):
        return None
    test = _blamed(patch, script.test, new)
    if new.setting.muted == PASSED_OVER and script.early_exits <= lineage.old.early_exits:
        return None
    if new.setting.muted:
        return Loss("weakened", test, new.node, f"{_quote(new)} {new.setting.muted}")
    if _is_newly_optional(old, new):
        return Loss("weakened", test, new.node, f"{_quote(new)} now runs only if the result allows it")
    if old.key == new.key:
        return None
    is_comparable = before.relation == after.relation and skeleton(before.subject) == skeleton(after.subject)
    if is_comparable and is_wider(before.tolerance, after.tolerance, after.expected):
        change = f"from {before.tolerance or 'exact equality'} to {after.tolerance}"
        return Loss("tolerance", script.test, _place(old, new), change)
    is_same_source = not may_behave_differently(patch, script.test)
    is_vaguer = is_shortened(before.message, after.message) or (
        before.relation == after.relation == "contains" and is_shortened(before.expected, after.expected)
    )
    if (is_weaker(patch.head, before, after) or (is_vaguer and is_same_source)) and not _is_made_up_for(
        patch, lineage, old, new, script
    ):
        if subject_is_gone(patch, before.expected, before.subject):
            return None
        is_reworded = head_key(old.node) != head_key(new.node)
        what = (
            f"{_quote(old)} became {_quote(new)}"
            if is_reworded
            else f"{_quote(new)} accepts more than it did"
        )
        has_other_input = lineage.old.steps_before(old) != script.steps_before(new)
        is_reworked = has_other_input or (test is script.test and surroundings_changed(patch, test))
        is_ordinary = not always_holds(after) and (is_reworked or is_amid_new_tests(patch, [old]))
        return Loss("weakened", test, new.node, what, is_ordinary=is_ordinary)
    return _other_expectation(patch, lineage.old, old, new, script)


def _other_expectation(patch: Patch, before: Script, old: Check, new: Check, after: Script) -> Loss | None:
    claim = new.claim
    # Through a variable, anything but a literal may be the test's input as well.
    is_by_value = is_literal(claim.expected) or claim.message or head_key(old.node) != head_key(new.node)
    change = _changed_literal(old.claim, claim) if is_by_value else ""
    if old.claim.relation == claim.relation == "raises" and is_same(old.claim.subject, claim.subject):
        was, now = real_name(old.claim.expected), real_name(claim.expected)
        if was[:1].isupper() and now[:1].isupper() and was != now:
            change = change if is_weaker(patch.head, claim, old.claim) else f"from {was} to {now}"
    if not change or before.steps_before(old) != after.steps_before(new):
        return None
    if surroundings_changed(patch, after.test) or _decorators(patch, before) != _decorators(patch, after):
        return None
    follows_python = "version_info" in words_in(claim.expected)
    level: Level = "note" if follows_python or may_behave_differently(patch, after.test) else "warning"
    is_ordinary = level == "warning" and (
        is_amid_new_tests(patch, [old]) or code_says_so(patch, after.test, claim)
    )
    return Loss("expected", after.test, _place(old, new), change, level, is_ordinary)


def _blamed(patch: Patch, test: Symbol, check: Check) -> Symbol:
    helper = check.setting.helpers[-1] if check.setting.helpers and not patch.change_of(test) else None
    change = patch.change_of(helper) if helper else None
    return change.head if change and change.head else test


def _place(old: Check, new: Check) -> ast.AST:
    """The case, where the value stands in a table; otherwise the assertion."""
    before, after = old.setting.row, new.setting.row
    is_in_row = before and after and before.key != after.key
    return after.node if is_in_row and after and after.node else new.node


def _is_newly_optional(old: Check, new: Check) -> bool:
    """A condition on the platform is fair. One on the very result is not."""
    if len(new.setting.conditions) <= len(old.setting.conditions):
        return False
    calls = [node for node in ast.walk(new.claim.subject) if isinstance(node, ast.Call)]
    parts = [call for call in calls if not is_literal(call)]
    had = {structure_key(condition) for condition in old.setting.conditions}
    added = [condition for condition in new.setting.conditions if structure_key(condition) not in had]
    return any(contains(condition, part) for condition in added for part in parts[:2])


class _NewChecks(NamedTuple):
    # Those that look at what a `with` block entered, such as a caught exception.
    on_entered: list[Check]
    # The exact comparisons, under the shape of each part of their subject.
    exact: dict[Hashable, list[Check]]


@memoized
def _new_checks(patch: Patch, before: Script, after: Script) -> _NewChecks:
    had = {check.key for check in before.checks}
    found = _NewChecks([], {})
    for check in (check for check in after.checks if check.key not in had):
        claim = check.claim
        if "entered" in words_in(claim.subject, claim.expected):
            found.on_entered.append(check)
        for part in {*map(structure_key, ast.walk(claim.subject))} if claim.relation == "==" else ():
            found.exact.setdefault(part, []).append(check)
    return found


def _is_made_up_for(patch: Patch, lineage: Lineage, old: Check, new: Check, script: Script) -> bool:
    """Whether other new checks look at what the looser one lets through."""
    added = _new_checks(patch, lineage.old, script)
    if old.claim.message is not None and new.claim.message is None:
        return any(check is not new for check in added.on_entered)
    if contains(old.claim.subject, new.claim.subject) and not is_same(old.claim.subject, new.claim.subject):
        return any(check is not new for check in added.exact.get(structure_key(new.claim.subject), ()))
    exact = [
        check.claim for check in added.exact.get(structure_key(old.claim.subject), ()) if check is not new
    ]
    if new.claim.relation == "==" and contains(new.claim.subject, old.claim.subject):
        exact.append(new.claim)
    parts = [claim for claim in exact if "len" not in words_in(claim.subject)]
    return len(exact) > 1 and len(parts) >= max(1, parts_of(old.claim.expected))


def _changed_literal(before: Claim, after: Claim) -> str:
    if not is_same(before.subject, after.subject) or is_literal(before.subject):
        return ""
    if is_wider(after.tolerance, before.tolerance, after.expected):
        return ""  # a tighter comparison needs more digits
    if is_inverted(before, after):
        return "into its opposite"
    if before.relation != after.relation or before.relation in ("<", "<=", ">", ">=", "in"):
        return ""
    is_message = is_same(before.expected, after.expected)
    old, new = (before.message, after.message) if is_message else (before.expected, after.expected)
    if old is None or new is None or is_same(old, new) or _says_no_less(before, old, new):
        return ""
    are_fixed = all(map(is_literal, (old, new))) or all(map(_is_constant_name, (old, new)))
    if not are_fixed and (not words_in(old) or words_in(old) != words_in(new)):
        return ""
    texts = [ast.unparse(expression).removeprefix("tuple") for expression in (old, new)]
    parting = next((at for at, (one, other) in enumerate(zip(*texts, strict=False)) if one != other), 0)
    alike = parting - _LONGEST_QUOTE // 4  # long values are quoted from where they part
    was, now = (shortened(f"...{text[alike:]}" if alike > _LONGEST_QUOTE // 4 else text) for text in texts)
    return f"from {was} to {now}"


def _is_constant_name(term: ast.expr) -> bool:
    return not isinstance(term, ast.Call) and real_name(term).isupper()


def _says_no_less(claim: Claim, old: ast.expr, new: ast.expr) -> bool:
    """A longer fragment, or the same value in another spelling."""
    if isinstance(old, ast.Constant) and isinstance(new, ast.Constant):
        is_fragment = claim.relation != "==" and isinstance(old.value, str) and isinstance(new.value, str)
        return old.value == new.value or (is_fragment and str(old.value) in str(new.value).replace("\\", ""))
    same_parts = Counter(map(structure_key, getattr(old, "elts", [old]))) == Counter(
        map(structure_key, getattr(new, "elts", [new]))
    )
    return (same_parts and (type(old) is not type(new) or isinstance(old, ast.Set))) or (
        isinstance(old, ast.Dict) and value_of(old) == value_of(new) is not NOT_CONSTANT
    )


@memoized
def _decorators(patch: Patch, script: Script) -> list[object]:
    return [structure_key(node) for node in decorators_of(script.test) if "parametrize" not in words_in(node)]
