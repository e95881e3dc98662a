"""From the lines and events that the suite's processes left to a recording."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from blastradius.execution.record.functions import Functions, Store
from blastradius.semantic.program import Program
from blastradius.storage.recording import OUTSIDE, Recording, Trace
from blastradius.syntax.facts.outline import UnreadableError
from blastradius.syntax.facts.source import parse
from blastradius.syntax.symbols import MODULE

_IMPORT = "import:"


class Results:
    """What all processes left. A context is as the guest's `SuiteTrace` names it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.events: dict[str, list[list[Any]]] = defaultdict(list)
        self.processes = 0
        for file in sorted(folder.glob("*.events")):
            kinds = set()
            for line in file.read_bytes().splitlines():
                with suppress(ValueError):  # a process that was killed leaves half a line
                    kind, *details = json.loads(line)
                    self.events[kind].append(details)
                    kinds.add(kind)
            self.processes += "ended" in kinds

    def subjects(self, *kinds: str) -> set[str]:
        return {details[0] for kind in kinds for details in self.events[kind]}

    def lines(self, root: Path) -> Iterable[tuple[str, Mapping[int, list[str]]]]:
        """For each file and process, the contexts in which each line ran."""
        from coverage import CoverageData

        for file in sorted(self._folder.glob("*.lines")):
            data = CoverageData(str(file))
            data.read()
            for measured in map(Path, data.measured_files()):
                if measured.is_relative_to(root):
                    yield measured.relative_to(root).as_posix(), data.contexts_by_lineno(str(measured))


class Assembly:
    """`program` holds the files as the run saw them, but for those in `edited`, which changed meanwhile."""

    def __init__(self, results: Results, program: Program, edited: set[str]) -> None:
        self._results = results
        self._program = program
        self._edited = edited
        files = program.snapshot.files
        self._tests = sorted(
            test for test in results.subjects("collected") if test.partition("::")[0] in files
        )
        self._bits = {f"test:{test}": 1 << number for number, test in enumerate(self._tests)}
        self._members: dict[str, int] = defaultdict(int, self._bits)
        for test, shared in results.events["shares"]:
            self._members[shared] |= self._bits.get(f"test:{test}", 0)
        self._parsed: dict[str, Functions | None] = {}
        self._ran: dict[str, set[str]] = defaultdict(set)
        self._stored: dict[tuple[str, Store], set[str]] = defaultdict(set)
        self._used: dict[str, set[str]] = defaultdict(set)

    def recording(self, root: Path, commit: str | None, files: Mapping[str, str]) -> Recording:
        events = self._results.events
        for path, lines in self._results.lines(root):
            self._take(path, lines)
        for path, context, *_ in (*events["rendered"], *events["opened"]):
            self._used[path].add(context)
        return Recording(
            commit,
            files,
            tuple(self._tests),
            self._partial(),
            self._trace(self._results.subjects("spawned")).tests,
            {function: self._trace(contexts) for function, contexts in self._ran.items()},
            self._fills(),
            {path: self._trace(contexts) for path, contexts in self._used.items()},
            self._askers(),
        )

    def _take(self, path: str, lines: Mapping[int, list[str]]) -> None:
        if not path.endswith(".py") and path in self._program.snapshot.files:  # a compiled template
            self._results.events["rendered"] += [[path, context] for context in set().union(*lines.values())]
        elif lines and (functions := self._functions(path)):
            for line, qualname in functions.by_line.items():
                defining = [_IMPORT + path] if line in functions.shared_lines else []
                self._ran[f"{path}::{qualname}"] |= set(lines.get(line, ())).difference(defining)
            for qualname, stores in functions.stores.items():
                for store in stores:
                    contexts = (
                        self._ran[f"{path}::{qualname}"] if store.is_around else lines.get(store.line, ())
                    )
                    self._stored[f"{path}::{qualname}", store].update(contexts)

    def _functions(self, path: str) -> Functions | None:
        if path not in self._parsed:
            self._parsed[path] = None
            if path not in self._edited and (module := self._program.module(path)):
                with suppress(UnreadableError):  # its functions are then left to the static graph
                    self._parsed[path] = Functions(parse(module.text))
        return self._parsed[path]

    def _trace(self, contexts: Iterable[str]) -> Trace:
        tests, imports = 0, set()
        for context in contexts:
            tests |= self._members.get(context, 0)
            if not context or context.startswith(_IMPORT):
                imports.add(context.removeprefix(_IMPORT))
        return Trace(tests, tuple(sorted(imports)))

    def _partial(self) -> int:
        results = self._results
        ended = results.subjects("ended")
        tests = results.subjects("failed", "skipped")
        tests |= {test for test, case in results.events["collected"] if case not in ended}
        partial = self._trace([*(f"test:{test}" for test in tests), *results.subjects("untraced")])
        return (1 << len(self._tests)) - 1 if partial.imports else partial.tests

    def _fills(self) -> dict[str, int]:
        """Only the stores that another test may have lived on."""
        fills: dict[str, int] = defaultdict(int)
        for (function, store), contexts in self._stored.items():
            tests = self._trace(contexts).tests
            has_hits = store.is_around or self._trace(self._ran[function]).tests & ~tests
            is_lasting = not store.is_on_instance or self._has_lasting_instance(function, store, contexts)
            if tests and has_hits and is_lasting:
                fills[function] |= tests
        return fills

    def _has_lasting_instance(self, method: str, store: Store, filling: set[str]) -> bool:
        """One that was made on import, or that needed filling just once in each process."""
        symbol = self._program.symbol(method)
        constructor = symbol and symbol.owner and self._program.classes.lookup(symbol.owner, "__init__")
        made_in = self._trace(self._ran.get(constructor.id, ())).imports if constructor else ()
        layout = self._program.layout
        # A property is filled once per instance, so many fills mean that the tests make their own.
        is_of_tests = layout.is_test if store.is_around else layout.is_test_file
        return len(filling) <= self._results.processes or not all(map(is_of_tests, made_in))

    def _askers(self) -> dict[str, tuple[str, ...]]:
        results = self._results
        askers: dict[str, set[str]] = defaultdict(set)
        opened = [(path, file, line) for path, _, file, line in results.events["opened"]]
        rendered = results.subjects("rendered")
        for path, file, line in (*results.events["loaded"], *opened):
            functions = self._functions(file) if file else None
            if file:
                askers[path].add(f"{file}::{functions.by_line.get(line, MODULE) if functions else MODULE}")
            # A library that opens a file anew for each test keeps no copy that would hide its users.
            elif path not in rendered and len(self._used.get(path, ())) <= results.processes:
                askers[path].add(OUTSIDE)
        return {path: tuple(sorted(symbols)) for path, symbols in askers.items()}
