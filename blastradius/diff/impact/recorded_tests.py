"""What a recording says of the tests that reach a symbol."""

from functools import cached_property

from blastradius.diff.impact.reaching_tests import ReachingTests
from blastradius.diff.impact.walk import Walk
from blastradius.diff.patch import Patch
from blastradius.diff.replay import Replay
from blastradius.frameworks.testing.collection import looks_like_test
from blastradius.semantic.layout import shared_depth
from blastradius.storage.recording import Trace
from blastradius.syntax.symbols import Symbol

# Each costs the outline of its file, and no report lists more.
_MOST_TESTS = 200


class RecordedTests(ReachingTests):
    def __init__(self, walk: Walk, patch_tests: list[Symbol], patch: Patch, replay: Replay) -> None:
        super().__init__(walk, patch_tests)
        self._patch = patch
        self._replay = replay
        self._recording = replay.recording
        self._resolved: dict[str, Symbol | None] = {}

    def of_patch(self, walked: list[Symbol]) -> list[Symbol]:
        patch = self._patch
        changed = [change.symbol for change in patch.changes]
        ran = [test for symbol in changed for test in self.of(symbol)]
        traces = [self._trace(symbol) for symbol in changed]
        # The walk also arrives at tests that ran none of the change, and that no part of it can turn.
        is_explained = len(patch.changed_modules) == len(patch.changed_paths) and all(
            trace and not trace.imports for trace in traces
        )
        kept = [test for test in walked if not is_explained or self._may_have_run(test, 0)]
        return list(dict.fromkeys([*ran, *kept]))

    def of(self, symbol: Symbol) -> list[Symbol]:
        """The tests that ran it, and those found by calls that may have changed their way since."""
        trace, found = self._trace(symbol), super().of(symbol)
        if trace is None:
            return found
        kept = [test for test in found if self._may_have_run(test, trace.tests)]
        kept += [test for test in self._patch_tests if self._bits.get(test.id, 0) & trace.tests]
        ran = sorted(self._recording.named(trace.tests), key=lambda test: -shared_depth(test, symbol.path))
        return list(dict.fromkeys([*kept, *filter(None, map(self._function, ran[:_MOST_TESTS]))]))

    def gap(self, symbol: Symbol) -> str:
        """None is left where every test is recorded, and none can have turned toward the symbol since."""
        trace = self._trace(symbol)
        since = (*self._replay.drift.test_changes, *self._patch.test_changes)
        has_new_tests = any(
            change.head and change.head.id not in self._recording.functions for change in since
        )
        if trace is None or trace.imports or has_new_tests or self._diverted & ~trace.tests:
            return super().gap(symbol)
        return ""

    def _may_have_run(self, test: Symbol, seen: int) -> bool:
        return test.id not in self._bits or bool(self._bits[test.id] & (seen | self._unsure))

    def _trace(self, symbol: Symbol) -> Trace | None:
        return self._recording.functions.get(symbol.id) or self._recording.data.get(symbol.path)

    @cached_property
    def _bits(self) -> dict[str, int]:
        """By the id that the test's function has, unless it is inherited."""
        parts = (test.partition("::") for test in self._recording.tests)
        return {f"{path}::{name.replace('::', '.')}": 1 << bit for bit, (path, _, name) in enumerate(parts)}

    @cached_property
    def _unsure(self) -> int:
        return self._diverted | self._recording.partial

    @cached_property
    def _diverted(self) -> int:
        """The tests whose way on head may differ from the recorded one."""
        drift, recording = self._replay.drift, self._recording
        since = [*drift.changes, *(self._patch.changes if drift.head is not self._patch.head else ())]
        if self._replay.unseen:
            return -1  # every bit
        tests = recording.spawning
        for old in (change.base for change in since if change.base):
            if old.id not in recording.functions:  # a constant or a class may turn any test
                return -1
            tests |= recording.functions[old.id].tests
        return tests

    def _function(self, test: str) -> Symbol | None:
        if test not in self._resolved:
            program = self._patch.head
            path, *names = test.split("::")
            found = module.scope if (module := program.module(path)) else None
            for name in names:
                if found:
                    found = (
                        program.classes.lookup(found, name) if found.kind == "class" else found.member(name)
                    )
            self._resolved[test] = found if found and looks_like_test(program, found) else None
        return self._resolved[test]
