"""A recording's answers to the closure: who ran a symbol, and where its effect may outlast those tests."""

from collections.abc import Iterator
from posixpath import dirname, splitext

from blastradius.diff.impact.dependents import step_from
from blastradius.engine.selection import suite
from blastradius.engine.selection.importers import importers
from blastradius.frameworks.templates.locations import is_template
from blastradius.model.globs import path_matches
from blastradius.semantic.program import Program
from blastradius.semantic.pytest_settings import CONFIG_FILES
from blastradius.semantic.references.uses import UNBOUNDED
from blastradius.storage.recording import OUTSIDE, Recording, Trace
from blastradius.syntax.symbols import MODULE, Module, Symbol

# A test that reads one of these is not the only one that it affects.
_SETS_UP_THE_RUN = (*CONFIG_FILES, "*requirements*", "*.lock", "Pipfile", ".env*")


class Recorded:
    def __init__(self, program: Program, recording: Recording) -> None:
        self.recording = recording
        self._program = program
        self._callers: dict[Symbol, list[Symbol]] = {}

    def knows(self, symbol: Symbol) -> bool:
        return symbol.kind == "function" and symbol.id in self.recording.functions

    def settles(self, symbol: Symbol) -> bool:
        """Whether its callers are of no interest. A cache around it answers them without running it."""
        return self.knows(symbol) and not (symbol.id in self.recording.fills and symbol.decorators)

    def explains(self, path: str) -> bool:
        """Whether every use of this file, which is not Python, was seen."""
        recording = self.recording
        if OUTSIDE in recording.askers.get(path, ()) or path_matches(path, _SETS_UP_THE_RUN):
            return False
        if path in recording.data:
            return True
        # No test rendered it, where renderings were seen. A new template may hide another.
        is_known_template = path in recording.files and is_template(self._program, path)
        return is_known_template and any(
            other not in recording.askers
            and splitext(other)[1] == splitext(path)[1]
            and is_template(self._program, other)
            for other in recording.data
        )

    def is_discovered(self, module: Module) -> bool:
        """For a module that comes or goes: whether a framework loads those in its folder, as migrations."""
        return (
            not self._is_collected(module.scope)
            and any(
                OUTSIDE in askers
                and dirname(path) == dirname(module.path)
                and path.endswith(".py")
                and not (path.endswith("__init__.py") or self._program.layout.is_test(path))
                for path, askers in self.recording.askers.items()
            )
            and not (module.path in self._program.files and importers(self._program, module.path))
        )

    def tests(self, symbol: Symbol) -> list[str]:
        if symbol.kind != "module":
            return self.tests_of(self.recording.functions.get(symbol.id, Trace()))
        is_ambient = OUTSIDE in self.recording.askers.get(symbol.path, ()) and not self._is_collected(symbol)
        return suite.tests_in(self._program, suite.EVERYTHING) if is_ambient else []

    def tests_of(self, trace: Trace) -> list[str]:
        everything = suite.tests_in(self._program, suite.EVERYTHING) if OUTSIDE in trace.imports else []
        return [*self.recording.named(trace.tests), *everything]

    def onward(self, symbol: Symbol) -> Iterator[Symbol]:
        if symbol.kind == "module":
            yield from self.askers(symbol.path)
        elif trace := self.recording.functions.get(symbol.id):
            yield from self.importing(trace)
            yield from self._keepers_above(symbol, trace.tests)

    def importing(self, trace: Trace) -> Iterator[Symbol]:
        return self._existing(tuple(f"{path}::{MODULE}" for path in trace.imports if path))

    def askers(self, path: str) -> Iterator[Symbol]:
        return self._existing(self.recording.askers.get(path, ()))

    def _existing(self, ids: tuple[str, ...]) -> Iterator[Symbol]:
        return filter(None, map(self._program.symbol, filter(None, ids)))

    def _is_collected(self, module: Symbol) -> bool:
        """Whether the runner loads it for some tests only."""
        layout, path = self._program.layout, module.path
        return layout.is_test_file(path) or (
            layout.is_test(path) and path.endswith(("__init__.py", "conftest.py"))
        )

    def _keepers_above(self, function: Symbol, tests: int) -> Iterator[Symbol]:
        """The callers, direct or not, that stored a result in a test in which they ran the function."""
        fills, functions = self.recording.fills, self.recording.functions
        filling = 0
        for keeper, filled in fills.items():
            filling |= filled if keeper != function.id else 0
        together = {function: tests & filling}
        for below in (pending := [function] if together[function] else []):
            for caller in self._callers_of(below):
                shared = together[below] & functions[caller.id].tests
                if shared & ~together.get(caller, 0):
                    together[caller] = shared | together.get(caller, 0)
                    pending.append(caller)
        yield from (caller for caller, shared in together.items() if shared & fills.get(caller.id, 0))

    def _callers_of(self, function: Symbol) -> list[Symbol]:
        if function not in self._callers:
            self._callers[function] = [
                dependent.symbol
                for dependent in step_from(self._program, function, UNBOUNDED).dependents
                if dependent.confidence != "possible" and self.knows(dependent.symbol)
            ]
        return self._callers[function]
