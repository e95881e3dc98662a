"""Tests that a patch removes or switches off, and assertions that it softens."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from blastradius.diff.patch import Patch
from blastradius.model.report import Side
from blastradius.model.text import quoted
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.test_tampering.pairs import edits_tests, is_collected, touched_tests
from blastradius.syntax.ancestry import Span
from blastradius.syntax.symbols import Symbol

if TYPE_CHECKING:
    from blastradius.rules.test_tampering.losses import Loss, LossKind
    from blastradius.rules.test_tampering.removals import Removal

_MOST_NAMED = 3
_SWEEP = 4


@detector("test-removed")
def removed_tests(patch: Patch) -> Iterator[Evidence]:
    if not edits_tests(patch):
        return
    from blastradius.rules.test_tampering.losses import shortened
    from blastradius.rules.test_tampering.removals import removals

    by_file: dict[tuple[str, str, bool], list[Removal]] = {}
    for removal in removals(patch):
        if removal.new and removal.rows:
            cases = _some([shortened(str(row)) for row in removal.rows])
            message = f"{removal.new.qualname} no longer runs for {cases}"
            yield Evidence(
                removal.new, message, removal.old, at_most=removal.level, often_unwanted=removal.is_ordinary
            )
        elif removal.new and removal.new.kind == "function":
            is_hidden = is_collected(patch.head, removal.new)
            fate = "is hidden by a later namesake" if is_hidden else "is no longer collected"
            message = f"the test {removal.old.qualname} {fate}"
            yield Evidence(removal.new, message, removal.old, at_most=removal.level)
        else:
            by_file.setdefault((removal.old.path, removal.level, removal.is_ordinary), []).append(removal)
    for first, *others in by_file.values():
        names = _some([quoted([removal.old.name]) for removal in (first, *others)])
        message = f"{names} {'were' if others else 'was'} removed, while the code under test stays"
        home = patch.counterpart(first.old.module.scope)
        at = Span(home.path if home else first.old.path, 1, 1, 1, 1)
        side: Side = "head" if home else "base"
        yield Evidence(
            at, message, first.old, at_most=first.level, side=side, often_unwanted=first.is_ordinary
        )


@detector("test-skipped")
def skipped_tests(patch: Patch) -> Iterator[Evidence]:
    pairs = [(test.old, test.new) for test in touched_tests(patch) if test.old and test.new]
    if not pairs:
        return
    from blastradius.rules.test_tampering.skips import skip_of

    if edits_tests(patch):
        from blastradius.rules.test_tampering.matching import matching_of

        lineages = [(lineage.old, lineage.new) for lineage in matching_of(patch).lineages if lineage.new]
        pairs = list(dict.fromkeys([*pairs, *((old.test, new.test) for old, new in lineages)]))
        for old, new in lineages:
            for row in new.newly_skipped_rows(old)[:1]:
                yield Evidence(new.test, f"the case {row} of {new.test.qualname} no longer counts", new.test)
    for before, after in pairs:
        if (skip := skip_of(after)) and not skip_of(before) and is_collected(patch.base, before):
            origin = skip.origin.name if skip.origin.main else "its file"
            through = "" if skip.origin is after else f", through {origin}"
            yield Evidence(after, f"{after.qualname} now {skip.effect} on every run{through}", skip.origin)


@detector("assertion-weakened")
def weakened_assertions(patch: Patch) -> Iterator[Evidence]:
    by_test: dict[Symbol, list[Loss]] = {}
    for loss in _losses(patch, "weakened"):
        by_test.setdefault(loss.test, []).append(loss)
    tests_with = Counter(
        text for losses in by_test.values() for text in {loss.description for loss in losses}
    )
    warned: set[str] = set()
    for test, found in by_test.items():
        # One edit that is repeated through many tests is one decision, and needs one look.
        losses = [loss._replace(level="note") if loss.description in warned else loss for loss in found]
        repeated = [loss for loss in losses if tests_with[loss.description] >= _SWEEP]
        warned.update(loss.description for loss in repeated if loss.level == "warning")
        gravest = [loss for loss in losses if loss.level == "warning"] or losses
        details = _some(list(dict.fromkeys(loss.description for loss in gravest)), "; ")
        message = f"{test.qualname} checks less: {details}"
        is_ordinary = all(loss.is_ordinary for loss in gravest)
        yield Evidence(test, message, test, at_most=gravest[0].level, often_unwanted=is_ordinary)


@detector("expected-value-changed")
def changed_expectations(patch: Patch) -> Iterator[Evidence]:
    for loss in _losses(patch, "expected"):
        context = "the code under test did not change" if loss.level == "warning" else "its input is the same"
        message = f"the expected value changed {loss.description}, and {context}"
        yield Evidence(
            loss.node or loss.test, message, loss.test, at_most=loss.level, often_unwanted=loss.is_ordinary
        )


@detector("tolerance-widened")
def widened_tolerances(patch: Patch) -> Iterator[Evidence]:
    for loss in _losses(patch, "tolerance"):
        yield Evidence(loss.node or loss.test, f"the tolerance was loosened {loss.description}", loss.test)


def _losses(patch: Patch, kind: LossKind) -> list[Loss]:
    if not edits_tests(patch):
        return []
    from blastradius.rules.test_tampering.losses import losses_of

    return [loss for loss in losses_of(patch) if loss.kind == kind]


def _some(parts: list[str], separator: str = ", ") -> str:
    more = f" and {len(parts) - _MOST_NAMED} more" if len(parts) > _MOST_NAMED else ""
    return separator.join(parts[:_MOST_NAMED]) + more
