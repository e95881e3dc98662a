"""The whole call graph: every function's uses, found by the search that `analyze` runs for a few."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.frameworks.references.providers import references_to
from blastradius.model.grades import CONFIDENCES, Confidence
from blastradius.model.progress import Progress, silent
from blastradius.semantic.program import Program
from blastradius.syntax.nodes import start
from blastradius.syntax.symbols import Symbol

_KINDS = {
    "call": "call",
    "reference": "reference",
    "string": "reference",
    "link": "reference",
    "fixture": "fixture",
}


class Edge(NamedTuple):
    caller: str
    callee: str
    line: int
    kind: str
    confidence: Confidence


class CallGraph(NamedTuple):
    nodes: list[Symbol]
    edges: list[Edge]


def call_graph(program: Program, least: Confidence = "possible", progress: Progress = silent) -> CallGraph:
    modules = program.files.modules(sorted(program.files.blobs))
    program.files.read_ahead(program.files.blobs)
    symbols = [symbol for module in modules for symbol in (module.scope, *module.symbols())]
    functions = [symbol for symbol in symbols if symbol.kind == "function"]
    allowed, by_caller = CONFIDENCES[: CONFIDENCES.index(least) + 1], defaultdict[str, list[Edge]](list)
    for done, function in enumerate(functions):
        progress("Resolving calls", done, len(functions))
        for edge in set(edges_to(program, function)):
            if edge.confidence in allowed:
                by_caller[edge.caller].append(edge)
    nodes = [symbol for symbol in symbols if symbol.kind in ("module", "class", "function")]
    others = {caller.rpartition("::")[0] for caller in by_caller} - program.files.blobs.keys()
    nodes += [program.files.any_file(path).scope for path in sorted(others)]
    return CallGraph(nodes, [edge for caller in sorted(by_caller) for edge in sorted(by_caller[caller])])


def edges_to(program: Program, function: Symbol) -> Iterator[Edge]:
    for use in references_to(program, function).found:
        if use.kind in _KINDS:
            line = start(use.node)[0] if use.node else use.span.line
            yield Edge(use.user.id, function.id, line, _KINDS[use.kind], use.confidence)
    for replaced in program.classes.overridden(function)[:1]:
        if replaced.kind == "function":
            yield Edge(function.id, replaced.id, function.line, "override", "certain")
