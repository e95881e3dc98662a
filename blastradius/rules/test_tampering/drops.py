"""Assertions that a test lost, with nothing in their place."""

import ast
from collections.abc import Hashable, Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.testing.collection import looks_like_test
from blastradius.model.grades import Level
from blastradius.rules.test_tampering.assertions import Claim
from blastradius.rules.test_tampering.matching import Lineage, Matching, is_deliberate
from blastradius.rules.test_tampering.normalize import contains, value_of, words_in
from blastradius.rules.test_tampering.strength import always_holds, is_presence_check, is_weaker, parts_of
from blastradius.rules.test_tampering.subjects import (
    changes_behaviour,
    is_announced,
    may_behave_differently,
    subject_is_gone,
)
from blastradius.rules.test_tampering.test_steps import Check, Script
from blastradius.semantic.memo import memoized
from blastradius.syntax.qualified import real_name
from blastradius.syntax.structure import clauses, head_key, structure_key
from blastradius.syntax.symbols import Symbol

_TELLING_PARTS = 3
_WARNING_RECORDS = ("warns", "assertWarns", "catch_warnings", "recwarn")
_CHECKING_WORDS = ("check", "verify", "expect", "compare", "snapshot")
_WHOLES = (ast.Dict, ast.List, ast.Tuple, ast.Set, ast.Call)


def dropped_checks(
    patch: Patch, matching: Matching, lineage: Lineage
) -> Iterator[tuple[Check, Symbol, Level]]:
    """Each with the head's test. As many as the test gained are taken to have been rewritten."""
    script = lineage.new or next((script for _, script in lineage.successors.values()), None)
    if script is None or not lineage.lost:
        return
    still_made = {old.node for old in lineage.successors if old.setting.row}
    distinct = {
        (check.node, None if check.setting.row else check.key): check
        for check in lineage.lost
        if check.node not in still_made
    }
    lost = [check for check in distinct.values() if not check.setting.muted and not always_holds(check.claim)]
    gained = _gained(matching.fresh[script], lost)
    has_sweeping_check = any(check.setting.repeated or _compares_a_whole(check.claim) for check in gained)
    if len(lost) <= len(gained) or has_sweeping_check or _calls_new_checker(lineage.old, script):
        return
    had = {check.key for check in lineage.old.checks}
    lost = [
        check
        for check in lost
        if head_key(check.node) not in _added_to_helpers(patch)
        and not _went_with_its_subject(patch, check, lineage.old)
        if not _is_implied(patch, check, lineage.old, script, had) and not _is_split_off(matching, check)
    ]
    is_explained = bool(gained) or is_deliberate(patch, script.test, lost)
    for old in lost[len(gained) :]:
        is_mild = is_explained or _is_minor(patch, old, script) or is_announced(patch, script.test)
        yield old, script.test, "note" if is_mild else "warning"


def _gained(fresh: list[Check], lost: list[Check]) -> list[Check]:
    """A check that there is something makes up only for one that said no more."""
    live = [check for check in fresh if not check.setting.muted]
    live = [check for check in live if check.claim.relation == "raises" or not always_holds(check.claim)]
    if all(is_presence_check(check.claim) for check in lost):
        return live
    return [
        new for new in live if not is_presence_check(new.claim) or getattr(new.claim.subject, "args", None)
    ]


def _is_split_off(matching: Matching, old: Check) -> bool:
    """Whether a new test expects the same compound value, of something that is spelled in another way."""
    if old.claim.relation != "==" or parts_of(old.claim.expected) < _TELLING_PARTS:
        return False
    claims = [check.claim for script in matching.added for check in script.checks if not check.setting.muted]
    expected = structure_key(old.claim.expected)
    return any(claim.relation == "==" and structure_key(claim.expected) == expected for claim in claims)


def _is_minor(patch: Patch, old: Check, script: Script) -> bool:
    """A check for some versions only, or one that told the type checker what the next line needs."""
    claim = old.claim
    if old.setting.conditions and changes_behaviour(patch):
        return True
    is_narrowing = (claim.relation == "!=" and value_of(claim.expected) is None) or (
        claim.relation == "isinstance" and not may_behave_differently(patch, script.test)
    )
    return is_narrowing and bool(script.checks)


def _is_implied(patch: Patch, old: Check, before: Script, after: Script, had: set[Hashable]) -> bool:
    """Whether a check of the head says as much, after the same steps."""

    def implies(new: Check) -> bool:
        if new.key == old.key or new.claim.relation != "==" or old.claim.relation == "isinstance":
            return new.key == old.key
        if not contains(old.claim.subject, new.claim.subject):
            return False
        return (new.key not in had and _compares_a_whole(new.claim)) or is_weaker(
            patch.head, new.claim, old.claim
        )

    if "entered" in words_in(old.claim.subject) and any(
        check.claim.message and check.key not in had for check in after.checks
    ):
        return True  # what was asked of the caught exception moved into `match=`
    same_steps = (check for check in after.checks if after.steps_before(check) == before.steps_before(old))
    return any(not check.setting.muted and implies(check) for check in same_steps)


@memoized
def _added_to_helpers(patch: Patch) -> set[Hashable]:
    """A callback or a fixture may take an assertion over, and no test calls those."""
    helpers = [
        change
        for change in patch.test_changes
        if change.head and not change.head.is_local and not looks_like_test(patch.head, change.head)
    ]
    hoisted = [
        helper.head.function for helper in helpers if helper.head and helper.base and helper.base.is_local
    ]
    added = [clause for helper in helpers for clause in helper.added]
    added += [clause for definition in hoisted if definition for clause, _ in clauses(definition.body)]
    return {*map(head_key, added)}


def _went_with_its_subject(patch: Patch, old: Check, before: Script) -> bool:
    """The subject is what the check names, or what was called just before it for its effect."""
    for step, _ in before.steps[: old.steps_before][-1:]:
        if isinstance(step, ast.Expr) and subject_is_gone(patch, ast.Name(real_name(step.value))):
            return True
    claim = old.claim
    names = {claim.relation, *words_in(claim.subject)}
    is_deprecation = any("deprecat" in name.lower() or name in _WARNING_RECORDS for name in names)
    return (is_deprecation and changes_behaviour(patch)) or subject_is_gone(
        patch, claim.subject, claim.expected
    )


def _compares_a_whole(claim: Claim) -> bool:
    """One comparison of a whole value can replace many of its parts."""
    return claim.relation not in ("raises", "warns") and isinstance(claim.expected, _WHOLES)


def _calls_new_checker(old: Script, new: Script) -> bool:
    added = words_in(*(node for node, _ in new.steps)) - words_in(*(node for node, _ in old.steps))
    return any(word in name.lower() for name in added for word in _CHECKING_WORDS)
