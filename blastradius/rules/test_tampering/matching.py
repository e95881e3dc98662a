"""Follows each check of the base into the head, across moves, splits, merges and conversions."""

import ast
import builtins
from collections.abc import Callable, Hashable
from difflib import SequenceMatcher
from functools import cached_property, partial

from blastradius.diff.patch import Patch
from blastradius.rules.test_tampering.normalize import (
    Terms,
    constants_in,
    contains,
    is_literal,
    skeleton,
    words_in,
)
from blastradius.rules.test_tampering.pairs import is_collected, touched_tests
from blastradius.rules.test_tampering.strength import always_holds, is_weaker
from blastradius.rules.test_tampering.subjects import may_behave_differently
from blastradius.rules.test_tampering.test_steps import Check, Script, script_of
from blastradius.semantic.memo import memoized
from blastradius.syntax.structure import head_key, structure_key
from blastradius.syntax.symbols import Symbol

_ALIKE_NAMES = 0.8
_ALIKE_CODE = 0.7
BATCH_OF_CHECKS = 3


class Lineage:
    """A test of the base, and what became of its checks."""

    def __init__(self, old: Script, new: Script | None) -> None:
        self.old = old
        self.new = new
        # For each check that is still made in some form: the head's check, and the test that makes it.
        self.successors: dict[Check, tuple[Check, Script]] = {}

    @property
    def lost(self) -> list[Check]:
        return [check for check in self.old.checks if check not in self.successors]


class Matching:
    def __init__(self, patch: Patch) -> None:
        self._patch = patch
        base, head, pairs = patch.base, patch.head, touched_tests(patch)
        self.lineages = [
            Lineage(
                script_of(base, pair.old),
                script_of(head, pair.new) if pair.new and is_collected(head, pair.new) else None,
            )
            for pair in pairs
            if pair.old and pair.is_edited and is_collected(base, pair.old)
        ]
        # The head's checks that carry on no check of the base, by test.
        self.fresh: dict[Script, list[Check]] = {
            lineage.new: list(lineage.new.checks) for lineage in self.lineages if lineage.new
        }
        self.added: list[Script] = []
        self._within_tests(lambda check: check.key)
        if any(lineage.lost or lineage.new is None for lineage in self.lineages):
            self._gather_other_tests()
            self._follow_moves()
            self._pair_rewritten_tests()
            self._within_tests(lambda check: check.key)
            self._by_subject()
            self._within_tests(lambda check: (head_key(check.node), check.claim.relation))
            self._within_tests(_by_shape)
            self._within_tests(_by_telling_expectation)
            self._by_overlap()
            self._within_tests(lambda check: (skeleton(check.claim.subject), check.claim.relation))

    @cached_property
    def gains(self) -> list[Check]:
        return [check for checks in self.fresh.values() for check in checks if not always_holds(check.claim)]

    @cached_property
    def gains_by_word(self) -> dict[str, set[ast.AST]]:
        found: dict[str, set[ast.AST]] = {}
        for check in self.gains:
            for word in _called(check):
                found.setdefault(word, set()).add(check.node)
        return found

    def _gather_other_tests(self) -> None:
        base, head = self._patch.base, self._patch.head
        for pair in touched_tests(self._patch):
            is_touched = pair.new and (pair.is_edited or self._patch.change_of(pair.new))
            if not (pair.new and is_touched and is_collected(head, pair.new)):
                continue
            if (script := script_of(head, pair.new)) not in self.fresh:
                before = script_of(base, pair.old) if pair.old and is_collected(base, pair.old) else None
                had = {check.key for check in before.checks} if before else set()
                self.fresh[script] = [check for check in script.checks if check.key not in had]
                self.added += [] if before else [script]

    def _within_tests(self, key: Callable[[Check], Hashable]) -> None:
        for lineage in self.lineages:
            if lineage.new and (lost := lineage.lost):
                waiting: dict[Hashable, list[Check]] = {}
                for new in self.fresh[lineage.new]:
                    waiting.setdefault(key(new), []).append(new)
                for old in lost:
                    if same := waiting.get(key(old)):
                        self._link(lineage, old, same.pop(0), lineage.new)

    def _follow_moves(self) -> None:
        """One check of the head may stand for several of the base, as when tests are merged."""
        places: dict[Hashable, list[tuple[Check, Script]]] = {}
        for script, checks in self.fresh.items():
            for check in (check for check in checks if not check.setting.muted):
                places.setdefault(check.key, []).append((check, script))
        for lineage in self.lineages:
            for old in lineage.lost:
                if same := places.get(old.key):
                    name = lineage.old.test.name
                    ranks = [(test.test.name != name, new not in self.fresh[test]) for new, test in same]
                    self._link(lineage, old, *same[ranks.index(min(ranks))])

    def _pair_rewritten_tests(self) -> None:
        orphans = [
            lineage
            for lineage in self.lineages
            if lineage.new is None and (lineage.lost or not lineage.old.checks)
        ]
        rivals = [script for script in self.added if self.fresh[script] or not script.checks]
        namesakes: dict[str, list[Script]] = {}
        by_path: dict[str, list[Script]] = {}
        for script in rivals:
            namesakes.setdefault(script.test.name, []).append(script)
            by_path.setdefault(script.test.path, []).append(script)
        scored = []
        for lineage in orphans:
            test = lineage.old.test
            nearest = dict.fromkeys([*namesakes.get(test.name, ()), *by_path.get(test.path, ()), *rivals])
            for script in self._patch.head.cuts.first(nearest, "some", "new tests that may replace old ones"):
                if score := self._likeness(lineage, script):
                    scored.append((score, lineage, script))
        taken: set[Script] = set()
        for _, lineage, script in sorted(scored, key=lambda match: -match[0]):
            if lineage.new is None and (script not in taken or script.has_unseen_rows or script.rows):
                lineage.new = script
                taken.add(script)
        self.added = [script for script in self.added if script not in taken]

    def _likeness(self, lineage: Lineage, new: Script) -> float:
        old = lineage.old
        subjects = {structure_key(check.claim.subject) for check in self.fresh[new]}
        shares = any(structure_key(check.claim.subject) in subjects for check in lineage.lost) or any(
            script is new for _, script in lineage.successors.values()
        )
        # A rewritten test overlaps from its start.
        shares = shares or any(
            _overlap(check, other) for check in lineage.lost[:5] for other in self.fresh[new][:5]
        )
        names = SequenceMatcher(None, old.test.name[4:], new.test.name[4:]).ratio()
        mine, theirs = _vocabulary(self._patch, old.test), _vocabulary(self._patch, new.test)
        code = 2 * len(mine & theirs) / (len(mine) + len(theirs) or 1)
        is_absorbed = (
            new.has_unseen_rows and {skeleton(check.claim.subject) for check in old.checks} and code > 0.3
        )
        is_named_alike = names == 1 or (names >= _ALIKE_NAMES and code > 0.25)
        is_alike = shares or is_absorbed or is_named_alike or code >= _ALIKE_CODE
        return shares + names + code if is_alike else 0

    def _by_subject(self) -> None:
        """Of several checks on the same thing, the one that is no weaker carries the old one on."""
        for lineage in self.lineages:
            about: dict[Hashable, list[Check]] = {}
            for new in self.fresh[lineage.new] if lineage.new else ():
                about.setdefault(structure_key(new.claim.subject), []).append(new)
            for old in lineage.lost:
                same = about.get(structure_key(old.claim.subject))
                if same and lineage.new and not is_literal(old.claim.subject):
                    ranks = {
                        check: (self._is_weaker(old, check), check.claim.relation != old.claim.relation)
                        for check in self._rivals(same, lineage)
                    }
                    best = min(ranks, key=ranks.__getitem__)
                    same.remove(best)
                    self._link(lineage, old, best, lineage.new)

    def _by_overlap(self) -> None:
        for lineage in self.lineages:
            for old in lineage.lost if lineage.new else ():
                assert lineage.new is not None
                if near := [
                    new for new in self._rivals(self.fresh[lineage.new], lineage) if _overlap(old, new)
                ]:
                    self._link(lineage, old, min(near, key=partial(self._is_weaker, old)), lineage.new)

    def _rivals(self, checks: list[Check], lineage: Lineage) -> list[Check]:
        return self._patch.head.cuts.first(checks, "some", f"new checks of {lineage.old.test.qualname}")

    def _is_weaker(self, old: Check, new: Check) -> bool:
        return is_weaker(self._patch.head, old.claim, new.claim)

    def _link(self, lineage: Lineage, old: Check, new: Check, script: Script) -> None:
        lineage.successors[old] = new, script
        if new in self.fresh[script]:
            self.fresh[script].remove(new)


@memoized
def matching_of(patch: Patch) -> Matching:
    return Matching(patch)


def is_deliberate(patch: Patch, test: Symbol, lost: list[Check]) -> bool:
    """Whether checks go in the open, for a batch of similar ones."""
    is_changed = may_behave_differently(patch, test)
    wanted = max(BATCH_OF_CHECKS, 0 if is_changed else len({check.node for check in lost}))
    gains = matching_of(patch).gains_by_word
    fresh: set[ast.AST] = set()
    words = {word for check in lost for word in _called(check)}
    for node in (node for word in words for node in gains.get(word, ())):
        fresh.add(node)
        if len(fresh) >= wanted:
            return True
    return False


def _called(check: Check) -> set[str]:
    return words_in(check.claim.subject) - vars(builtins).keys()


def _by_shape(check: Check) -> Hashable:
    claim = check.claim
    return claim.relation, structure_key(claim.expected or claim.subject), skeleton(claim.subject)


def _by_telling_expectation(check: Check) -> Hashable:
    """The same exact value, expected of something that is spelled in another way."""
    claim = check.claim
    return structure_key(claim.expected) if claim.relation == "==" and claim.truth is None else check


def _overlap(old: Check, new: Check) -> bool:
    first, second = old.claim.subject, new.claim.subject
    return (contains(first, second) and not is_literal(second)) or (
        contains(second, first) and not is_literal(first)
    )


@memoized
def _vocabulary(patch: Patch, test: Symbol) -> set[object]:
    """The words and literals of a test's body, those of the test framework aside."""
    body = [Terms().copy(statement) for statement in test.function.body] if test.function else []
    words = {word for word in words_in(*body) if not word.startswith("assert")} - {"self", "pytest", "raises"}
    renamed = {
        change.base.name: change.symbol.name
        for change in patch.source_changes
        if change.base and change.kind == "renamed"
    }
    return {*(renamed.get(word, word) for word in words), *map(repr, constants_in(*body))}
