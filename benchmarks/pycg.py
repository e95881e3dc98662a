"""Precision and recall on the micro-benchmark of PyCG (Salis et al., ICSE 2021), from a clone of it.

Its expected graphs name lambdas, built-ins and outside modules, which are no symbols here. So the figures
are given twice: for calls of the snippets' own functions, and with every other expected edge as a miss.
"""

from __future__ import annotations

import argparse
import json
import re
from collections import Counter
from pathlib import Path

from blastradius.engine.graph.whole import call_graph
from blastradius.model.settings import Settings
from blastradius.semantic.loader import Loader
from blastradius.semantic.program import Program
from blastradius.storage.cache.store import Cache
from blastradius.storage.snapshot.tree import Snapshot


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("-v", "--verbose", action="store_true", help="list each wrong and each missed edge")
    arguments = parser.parse_args()
    counts: Counter[str] = Counter()
    for file in sorted(arguments.clone.glob("micro-benchmark/snippets/*/*/callgraph.json")):
        expected = {
            (_owner(caller), callee)
            for caller, callees in json.loads(file.read_text()).items()
            for callee in callees
        }
        functions, found = _our_graph(file.parent)
        own = {edge for edge in expected if edge[1] in functions}
        counts.update(
            snippets=1, expected=len(expected), own=len(own), found=len(found), right=len(found & own)
        )
        if arguments.verbose and found != own:
            snippet = "/".join(file.parts[-3:-1])
            print(f"{snippet}: wrong {sorted(found - own)}, missed {sorted(own - found)}")
    print(f"{counts['snippets']} snippets, certain and likely calls")
    for label, whole in (
        ("precision", "found"),
        ("recall, own functions", "own"),
        ("recall, all edges", "expected"),
    ):
        print(f"{label}: {counts['right']}/{counts[whole]} = {counts['right'] / counts[whole]:.1%}")


def _owner(name: str) -> str:
    return re.sub(r"\.<lambda\d+>", "", name)


def _our_graph(folder: Path) -> tuple[set[str], set[tuple[str, str]]]:
    files = {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*.py")}
    (program,) = Program.of([Snapshot.of(files)], Settings(), Loader(Cache.open("", enabled=False)))
    graph = call_graph(program, "likely")
    names = {node.id: program.dotted_name(node) for node in graph.nodes}
    calls = {(names[edge.caller], names[edge.callee]) for edge in graph.edges if edge.kind == "call"}
    return {names[node.id] for node in graph.nodes if node.kind == "function"}, calls


if __name__ == "__main__":
    main()
