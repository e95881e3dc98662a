"""Whom a patch reaches, and which tests arrive there."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial

from blastradius.diff.dependencies.gate import bumps_in
from blastradius.diff.impact.dependents import Dependent, Step, step_from
from blastradius.diff.impact.reaching_tests import ReachingTests
from blastradius.diff.impact.recorded_tests import RecordedTests
from blastradius.diff.impact.walk import Reached, Walk
from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.frameworks.templates.locations import is_template
from blastradius.frameworks.testing.collection import files_named_after, looks_like_test, node_id, node_ids
from blastradius.frameworks.web.routes import has_routes
from blastradius.model.limits import Bounds, Limits
from blastradius.semantic.definitions import source_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.references.reference import TextReference
from blastradius.semantic.references.uses import Budget, Use
from blastradius.syntax.ancestry import chunks_of, holder_of
from blastradius.syntax.nodes import FunctionNode
from blastradius.syntax.symbols import Symbol

_NO_WALK = Bounds(first_chunks=0, further_chunks=0)
_NEVER_READ = ("__all__", "__slots__", "__author__", "__doc__")


@memoized
def impact_of(patch: Patch) -> Impact:
    """The one walk outward from the patch's changes."""
    return Impact(patch, patch.cuts.limits.walk if patch.walks else _NO_WALK)


class Impact:
    def __init__(self, patch: Patch, bounds: Bounds) -> None:
        self._patch = patch
        edited = [
            change.head for change in patch.test_changes if change.head and change.head.kind == "function"
        ]
        # The tests that the patch adds or edits.
        self.patch_tests = list(dict.fromkeys(filter(None, map(self._test_around, edited))))
        searched = patch.cuts.first(edited, "many", "tests that the patch edits")
        # The words of a URL nominate too many files for the limits of the walk.
        if patch.changes and has_routes(patch.head):
            searched += [*self._helpers_of(searched), *self._likely_tests()]
        always = dict.fromkeys(chunk for symbol in searched for chunk in chunks_of(symbol))
        self.walk = Walk(patch.head, bounds, always)
        self.walk.run(self._starts())
        self.reaching = (
            RecordedTests(self.walk, self.patch_tests, patch, patch.replay)
            if patch.replay
            else ReachingTests(self.walk, self.patch_tests)
        )

    @cached_property
    def impacted(self) -> list[Reached]:
        """The unchanged symbols outside test code, best first."""
        patch = self._patch
        found = [
            reached
            for reached in self.walk.reached.values()
            if reached.distance and not patch.head.is_test(reached.symbol)
        ]
        unchanged = [reached for reached in found if not patch.change_of(reached.symbol)]
        return sorted(
            unchanged,
            key=lambda reached: (reached.confidence == "possible", -reached.score, reached.symbol.id),
        )

    @cached_property
    def tests(self) -> list[Symbol]:
        """Every test that the walk arrived at, nearest first."""
        found = [
            reached
            for reached in self.walk.reached.values()
            if looks_like_test(self._patch.head, reached.symbol)
        ]
        found.sort(
            key=lambda reached: (reached.confidence == "possible", reached.distance, reached.symbol.id)
        )
        walked = [reached.symbol for reached in found]
        return self.reaching.of_patch(walked) if isinstance(self.reaching, RecordedTests) else walked

    def dependents_of(self, symbol: Symbol) -> list[Dependent]:
        reached = self.walk.reached.get(symbol)
        return reached.dependents if reached else []

    def tests_reaching(self, symbol: Symbol) -> list[Symbol]:
        """The tests from which `certain` and `likely` edges lead to the symbol, nearest first."""
        return self.reaching.of(symbol)

    def patch_tests_reaching(self, symbol: Symbol) -> list[Symbol]:
        return [test for test in self.tests_reaching(symbol) if test in self.patch_tests]

    def ids_of(self, tests: list[Symbol]) -> list[str]:
        program = self._patch.head
        found = (
            node_ids(program, test, 0) or node_ids(program, test, program.cuts.limits.few) or [node_id(test)]
            for test in tests
        )
        return list(dict.fromkeys(test_id for several in found for test_id in several))

    def _helpers_of(self, tests: list[Symbol]) -> list[Symbol]:
        """The methods that these tests call on themselves, which often send their requests."""
        called = dict.fromkeys(
            (test.owner, name)
            for test in tests
            if test.owner
            for name in re.findall(r"self\.(\w+)\(", source_of(test))
        )
        return list(filter(None, (self._patch.head.classes.lookup(*call) for call in called)))

    def _likely_tests(self) -> Iterator[Symbol]:
        """The first tests and helpers of the files that are named after the first changed symbols."""
        program, few = self._patch.head, Limits().few
        changed = [change.head for change in self._patch.source_changes if change.head][:few]
        paths = dict.fromkeys(path for symbol in changed for path in files_named_after(program, symbol)[:1])
        for module in program.files.modules(paths):
            yield from module.symbols_of_kind("function")[: few // 2]

    def _test_around(self, symbol: Symbol) -> Symbol | None:
        while symbol.is_local and symbol.parent:
            symbol = symbol.parent
        return symbol if looks_like_test(self._patch.head, symbol) else None

    def _starts(self) -> Iterator[tuple[Symbol, float, Callable[[Budget], Step] | None]]:
        head = self._patch.head
        for path in self._patch.changed_paths:
            if is_template(head, path):
                holder = head if path in head.snapshot.files else self._patch.base
                yield holder.files.any_file(path).scope, 0.4, None
        for definition, dependents in _users_of_packages(self._patch).items():
            yield definition, 0.8, partial(_given_step, dependents)
        for change in self._patch.source_changes:
            symbol = change.symbol
            if symbol.name in _NEVER_READ or not (change.changes_behaviour or change.kind != "modified"):
                continue
            if symbol.kind == "module":
                if change.rebound:
                    yield symbol, 0.5, partial(self._users_of_imports, change)
            elif change.kind == "removed":
                yield symbol, 0.8, partial(self._former_users, symbol)
            elif change.kind == "modified":
                yield symbol, 1.0 if symbol.kind == "function" else 0.8, None
            elif change.base:
                yield (
                    symbol,
                    1.0 if change.changes_behaviour else 0.3,
                    partial(self._users_on_both_sides, change),
                )
            else:
                yield (
                    symbol,
                    0.9 if symbol.owner and self._patch.head.classes.overridden(symbol) else 0.5,
                    None,
                )

    def _former_users(self, removed: Symbol, budget: Budget) -> Step:
        step = step_from(self._patch.base, removed, budget._replace(always=()))
        return step._replace(dependents=list(filter(None, map(self._in_head, step.dependents))))

    def _in_head(self, dependent: Dependent) -> Dependent | None:
        """A dependent of the base as the head has it, unless the patch took its reference away."""
        patch, use = self._patch, dependent.use
        if isinstance(use, Use):
            symbol, node = patch.counterpart(dependent.symbol), patch.counterpart_node(use.node)
            return Dependent(symbol, dependent.relation, use._replace(node=node)) if symbol and node else None
        if use.span.path not in patch.head.snapshot.files:
            return None
        file, written = patch.head.files.any_file(use.span.path), use.user.module.lines[use.span.line - 1]
        if written not in file.lines:
            return None
        line = file.lines.index(written) + 1
        user, span = file.symbol_at(line), use.span._replace(line=line, end_line=line)
        moved = TextReference(use.target, user, span, use.kind, use.confidence, use.origin)
        return Dependent(user, dependent.relation, moved)

    def _users_on_both_sides(self, change: SymbolChange, budget: Budget) -> Step:
        assert change.base and change.head
        now, before = (
            step_from(self._patch.head, change.head, budget),
            self._former_users(change.base, budget),
        )
        followed = {dependent.symbol for dependent in now.dependents}
        left_behind = [dependent for dependent in before.dependents if dependent.symbol not in followed]
        # Those that followed a mere move behave as before, so only tests among them are of interest.
        moved_along = [
            dependent
            for dependent in now.dependents
            if change.changes_behaviour or self._patch.head.is_test(dependent.symbol)
        ]
        return Step(moved_along + left_behind, now.unsearched, now.cost + before.cost)

    def _users_of_imports(self, change: SymbolChange, budget: Budget) -> Step:
        module = change.symbol.module
        nodes = [node for name in change.rebound for node in module.mentions(name)]
        users = {holder_of(node): node for node in nodes if holder_of(node) is not module.scope}
        uses = [(user, Use(module.scope, node, "reference", "certain")) for user, node in users.items()]
        return Step([Dependent(user, "uses an import of", use) for user, use in uses], 0, len(uses))


def _users_of_packages(patch: Patch) -> dict[Symbol, list[Dependent]]:
    """By each definition of a library that a bump changes."""
    found: dict[Symbol, dict[Symbol, Dependent]] = {}
    for node, verdict in (use for bump in bumps_in(patch) for use in bump.uses):
        definition = verdict.old or verdict.new
        if definition and verdict.outcome != "same":
            use = Use(definition, node, "reference", "certain" if verdict.is_proved else "likely")
            relation = "overrides" if isinstance(node, FunctionNode) else "uses"
            found.setdefault(definition, {}).setdefault(
                holder_of(node), Dependent(holder_of(node), relation, use)
            )
    return {definition: list(users.values()) for definition, users in found.items()}


def _given_step(dependents: list[Dependent], budget: Budget) -> Step:
    return Step(dependents, 0, 0)
