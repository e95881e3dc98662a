"""How soon diagnostics follow an unsaved edit, as a share of the time to parse every Python file.

Usage: python -m benchmarks.editor_latency REPOSITORY

An LSP client gives functions a required parameter, one at a time and unsaved, and waits until the errors that
name it have arrived in all other files. The functions are the module-level ones that most files
import by name, which is the slow end, and the cache is warm. Nothing is written to the repository.
Exits 1 if the median is above a tenth.
"""

from __future__ import annotations

import argparse
import ast
import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient

from benchmarks.measuring import yardstick

BAR = 0.1


def python_files(root: Path) -> dict[str, bytes]:
    listed = subprocess.run(["git", "ls-files", "-z", "*.py"], cwd=root, capture_output=True, check=True)
    paths = os.fsdecode(listed.stdout).split("\0")[:-1]
    return {path: (root / path).read_bytes() for path in paths if (root / path).is_file()}


def import_counts(files: dict[str, bytes]) -> Counter[tuple[str, str]]:
    """How many files import each (module, name) at their top."""
    imported = Counter[tuple[str, str]]()
    for content in files.values():
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            tree = ast.parse(content)
            imports = (
                statement
                for statement in tree.body
                if isinstance(statement, ast.ImportFrom) and statement.module
            )
            imported.update({(str(node.module), alias.name) for node in imports for alias in node.names})
    return imported


def most_imported(
    files: dict[str, bytes], imported: Counter[tuple[str, str]], count: int
) -> list[tuple[str, ast.FunctionDef]]:
    """Undecorated functions with a positional parameter, so that a further one breaks their calls."""
    found: list[tuple[str, ast.FunctionDef]] = []
    for module, name in sorted(imported, key=lambda key: (-imported[key], key)):
        ending = f"/{module.replace('.', '/')}.py"
        for path in (file for file in files if f"/{file}".endswith(ending)):
            found += [
                (path, statement)
                for statement in ast.parse(files[path]).body
                if isinstance(statement, ast.FunctionDef) and statement.name == name
                if statement.args.args and not statement.decorator_list
            ]
        if len(found) >= count:
            break
    return found[:count]


def with_parameter(source: bytes, function: ast.FunctionDef, name: str) -> str:
    """The parameter goes after the last one that has no default."""
    required = function.args.args[: len(function.args.args) - len(function.args.defaults)]
    lines = source.splitlines(keepends=True)
    if required:
        line, column, text = required[-1].end_lineno or 0, required[-1].end_col_offset, f", {name}"
    else:
        line, column, text = function.args.args[0].lineno, function.args.args[0].col_offset, f"{name}, "
    lines[line - 1] = lines[line - 1][:column] + text.encode() + lines[line - 1][column:]
    return b"".join(lines).decode()


class Typist(LanguageClient):
    def __init__(self) -> None:
        super().__init__("benchmark", "1")
        self._arrivals: asyncio.Queue[types.PublishDiagnosticsParams] = asyncio.Queue()

        @self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def arrived(params: types.PublishDiagnosticsParams) -> None:
            self._arrivals.put_nowait(params)

    async def settle(self, uri: str) -> None:
        await self.text_document_code_lens_async(types.CodeLensParams(types.TextDocumentIdentifier(uri)))

    async def seconds_to_error(self, uri: str, version: int, text: str, name: str) -> float | None:
        change = types.TextDocumentContentChangeWholeDocument(text)
        document = types.VersionedTextDocumentIdentifier(version, uri)
        started, latest = time.perf_counter(), None
        self.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        settled, reached = asyncio.create_task(self.settle(uri)), set[str]()
        while not (settled.done() and self._arrivals.empty()):
            with suppress(TimeoutError):
                arrival = await asyncio.wait_for(self._arrivals.get(), 0.05)
                errors = (
                    diagnostic
                    for diagnostic in arrival.diagnostics
                    if diagnostic.severity == types.DiagnosticSeverity.Error
                )
                if arrival.uri not in {uri, *reached} and any(
                    f"'{name}'" in error.message for error in errors
                ):
                    reached.add(arrival.uri)
                    latest = time.perf_counter() - started
        return latest


async def measure(
    root: Path, files: dict[str, bytes], functions: list[tuple[str, ast.FunctionDef]], edits: int
) -> list[list[float]]:
    """For each function whose callers broke, the seconds that each edit took."""
    typist, measured = Typist(), []
    await typist.start_io(sys.executable, "-P", "-m", "blastradius", "lsp")
    await typist.initialize_async(types.InitializeParams(types.ClientCapabilities(), root_uri=root.as_uri()))
    typist.initialized(types.InitializedParams())
    for path, function in functions:
        uri = (root / path).as_uri()
        item = types.TextDocumentItem(uri, "python", 0, files[path].decode())
        typist.text_document_did_open(types.DidOpenTextDocumentParams(item))
        await typist.settle(uri)
        times = []
        for version in range(1, edits + 1):
            name = f"added{version}"
            text = with_parameter(files[path], function, name)
            if (seconds := await typist.seconds_to_error(uri, version, text, name)) is not None:
                times.append(seconds)
        typist.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri)))
        shown = " ".join(f"{seconds:.2f}" for seconds in times) or "no error in another file; not counted"
        print(f"{path}::{function.name}: {shown}", flush=True)
        measured += [times] if len(times) == edits else []
    await typist.shutdown_async(None)
    typist.exit(None)
    await typist.stop()  # type: ignore[no-untyped-call]
    return measured


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--functions", type=int, default=8, help="how many functions to edit")
    arguments = parser.parse_args()
    root = arguments.repository.resolve()
    files = python_files(root)
    baseline, imported = yardstick(arguments.repository), import_counts(files)
    functions = most_imported(files, imported, arguments.functions)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["BLASTRADIUS_CACHE_DIR"] = cache
        warm = [sys.executable, "-P", "-m", "blastradius", "cache", "warm", "--repo", str(root)]
        subprocess.run(warm, check=True, capture_output=True)
        measured = asyncio.run(measure(root, files, functions, edits=4))
    if not measured:
        sys.exit("no edit broke a caller in another file, so there is nothing to measure")
    print(f"parsing {len(files):,} files: {baseline:.2f} s; load average {os.getloadavg()[0]:.1f}")
    first, later = [run[0] for run in measured], [seconds for run in measured for seconds in run[1:]]
    for label, times in ("first edit", first), ("later edits", later), ("all edits", first + later):
        median, worst = statistics.median(times), max(times)
        print(f"{label}: median {median:.2f} s, ratio {median / baseline:.3f}; worst {worst / baseline:.3f}")
    return int(statistics.median(first + later) / baseline > BAR)


if __name__ == "__main__":
    sys.exit(main())
