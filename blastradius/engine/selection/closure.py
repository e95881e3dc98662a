"""Follows every edge from the changes to the tests.

A test runs a method only if it reaches both a caller and a place that makes an instance, so the tests of
each symbol are computed as a fixed point, with sets of tests as bit masks.
"""

from collections import deque
from collections.abc import Iterable

from blastradius.diff.impact.dependents import step_from
from blastradius.engine.selection import doctests, suite
from blastradius.engine.selection.arguments import holders
from blastradius.engine.selection.recorded import Recorded
from blastradius.engine.selection.steps import Instances, Node, Steps, is_registered
from blastradius.frameworks.loading import is_loaded_at_start
from blastradius.semantic.program import Program
from blastradius.semantic.references.uses import UNBOUNDED
from blastradius.syntax.symbols import Symbol

# Past either, the answer is nearly every test, and following on would take minutes.
_MOST_CHUNKS = 100_000
_MOST_FILES = 400


class Closure:
    def __init__(self, program: Program, recorded: Recorded | None = None) -> None:
        self._recorded = recorded
        self._redefined: set[Symbol] = set()
        # Files that a framework loads, with no code of the project to say for which tests.
        self._ambient: set[Symbol] = set()
        self.reasons: list[str] = []
        self._program = program
        self._steps = Steps(program)
        self._starts: list[Node] = []
        self._onward: dict[Node, list[Node]] = {}
        self._needed: dict[Node, Instances] = {}
        self._own_tests: dict[Node, list[str]] = {}

    def add(self, symbol: Symbol) -> None:
        self._starts.append(symbol)

    def add_redefined(self, symbol: Symbol) -> None:
        """More than its body changed, so tests that did not run it may run it now, or read it."""
        self._redefined.add(symbol)
        self.add(symbol)

    def add_new(self, symbol: Symbol) -> None:
        """A new function that nothing names has no effect yet, unless something finds it by itself."""
        is_inert = symbol.owner is None and symbol.kind != "module" and not is_registered(symbol)
        if is_inert and not suite.served_by(self._program, symbol):
            self._starts += self._steps.named_by(step_from(self._program, symbol, UNBOUNDED).dependents)
        else:
            self.add(symbol)

    def tests(self) -> list[str]:
        """Folders, files and node ids, nearest first."""
        is_complete = self._explore()
        nearest = self._nearest_first()
        found = list(dict.fromkeys(test for node in nearest for test in self._own_tests.get(node, ())))
        if not is_complete:
            self.reasons.append(
                "the change reaches too much of the project to follow: every test is selected"
            )
            return [*found, *suite.tests_in(self._program, suite.EVERYTHING)]
        bits = {
            test: 1 << number
            for number, test in enumerate(
                dict.fromkeys(test for tests in self._own_tests.values() for test in tests)
            )
        }
        masks = self._solve(bits)
        selected = 0
        for start in self._starts:
            selected |= masks[start]
        loaded = [
            instances
            for instances in nearest
            if isinstance(instances, Symbol)
            and instances.kind == "module"
            and not masks[instances] & ~selected
        ]
        if ambient := next((symbol for symbol in loaded if symbol in self._ambient), None):
            self.reasons.append(
                f"the change reaches {ambient.path}, which a framework loads by itself: "
                "every test is selected"
            )
        elif widest := next(
            (symbol for symbol in loaded if masks[symbol] and not self._program.is_test(symbol)), None
        ):
            self.reasons.append(
                f"the change reaches code that runs when {widest.path} is imported: "
                "the tests that import it are selected"
            )
        return [test for test in dict.fromkeys([*found, *bits]) if bits[test] & selected]

    def _explore(self) -> bool:
        program, pending = self._program, deque(self._starts)
        files: set[str] = set()
        everything = set(suite.tests_in(program, suite.EVERYTHING))
        # The nodes whose tests are all selected, since no method on the way needs an instance.
        unconditional = set(pending)
        while pending and self._steps.cost < _MOST_CHUNKS and len(files) < _MOST_FILES:
            node = pending.popleft()
            if node in self._onward:
                continue
            if isinstance(node, Symbol) and node.kind == "module":
                self._own_tests[node] = [*self._loading(node), *self._examples(node)]
                self._onward[node] = [] if node in self._ambient else list(self._steps.onward(node))
            elif isinstance(node, Symbol) and self._is_settled(node):
                self._own_tests[node], self._onward[node] = suite.served_by(program, node), []
            else:
                self._own_tests[node] = suite.served_by(program, node) if isinstance(node, Symbol) else []
                self._onward[node] = list(dict.fromkeys(self._steps.onward(node)))
                files.update(it.path for it in self._onward[node] if isinstance(it, Symbol))
                is_plain = not self._own_tests[node] and node not in self._redefined
                if is_plain and (needed := self._steps.needed_by(node)):
                    self._needed[node] = needed
                    pending.append(needed)
                self._own_tests[node] = [*self._own_tests[node], *self._examples(node)]
            if self._recorded and isinstance(node, Symbol):
                self._own_tests[node] = [*self._own_tests[node], *self._recorded.tests(node)]
                self._onward[node] += self._recorded.onward(node)
            pending += self._onward[node]
            if node in unconditional and node not in self._needed:
                unconditional.update(self._onward[node])
                if 0 < len(everything) <= len(own := self._own_tests[node]) and everything.issubset(own):
                    for rest in pending:  # they can add no test
                        self._onward.setdefault(rest, [])
                    return True
        return not pending

    def _loading(self, module: Symbol) -> list[str]:
        """The tests for which the runner or a framework loads the file."""
        program, path = self._program, module.path
        if path in program.files and (self._recorded or not is_loaded_at_start(program, path)):
            return suite.run_with(program, path)
        self._ambient.add(module)
        everything = suite.tests_in(program, suite.EVERYTHING)
        return [test for test in everything if not program.layout.are_apart(test, path)]

    def _is_settled(self, symbol: Symbol) -> bool:
        return self._recorded is not None and self._recorded.settles(symbol) and symbol not in self._redefined

    def _examples(self, node: Node) -> list[str]:
        return doctests.spelling(self._program, node.cls if isinstance(node, Instances) else node)

    def _nearest_first(self) -> list[Node]:
        order = list(dict.fromkeys(self._starts))
        seen = set(order)
        for node in order:
            fresh = [instances for instances in self._onward.get(node, ()) if instances not in seen]
            seen.update(fresh)
            order += fresh
        return order

    def _solve(self, bits: dict[str, int]) -> dict[Node, int]:
        within = dict(bits)  # a folder, file or class also stands for each test in it
        for test, bit in bits.items():
            for outer in holders(test):
                if outer in within:
                    within[outer] |= bit
        masks = dict.fromkeys(self._onward, 0)
        is_growing = True
        while is_growing:
            is_growing = False
            for node in reversed(self._onward):
                mask = _any_of(masks[instances] for instances in self._onward[node])
                if node in self._needed:
                    mask &= masks[self._needed[node]]
                mask |= _any_of(within[test] for test in self._own_tests.get(node, ()))
                is_growing |= mask != masks[node]
                masks[node] = mask
        return masks


def _any_of(masks: Iterable[int]) -> int:
    union = 0
    for mask in masks:
        union |= mask
    return union
