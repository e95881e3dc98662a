"""The call graph as JSON, DOT or GraphML."""

import json
from collections.abc import Iterator
from itertools import islice

from blastradius.engine.graph.whole import CallGraph, Edge
from blastradius.frontends.render.safe_text import inert_json, without_log_commands

_RECORDS_AT_ONCE = 2000


def as_json(graph: CallGraph, skipped: dict[str, str]) -> Iterator[str]:
    """In parts, since the whole text of a large project's graph takes more memory than the graph."""
    lists: dict[str, Iterator[object]] = {
        "nodes": ({"id": it.id, "kind": it.kind, "path": it.path, "line": it.line} for it in graph.nodes),
        "edges": map(Edge._asdict, graph.edges),
        "skipped": ({"path": path, "reason": reason} for path, reason in sorted(skipped.items())),
    }
    for opening, (name, records) in zip(("{", "], ", "], "), lists.items(), strict=True):
        yield f'{opening}"{name}": ['
        separator = ""
        while some := list(islice(records, _RECORDS_AT_ONCE)):
            yield separator + inert_json(some, indent=None)[1:-1]
            separator = ", "
    yield "]}\n"


def as_dot(graph: CallGraph) -> str:
    styles = {"certain": "solid", "likely": "dashed", "possible": "dotted"}
    arrows = dict.fromkeys(
        f"  {_quoted(edge.caller)} -> {_quoted(edge.callee)} "
        f"[style={styles[edge.confidence]}, tooltip={edge.kind}];"
        for edge in graph.edges
    )
    return "\n".join(["digraph calls {", "  rankdir=LR;", "  node [shape=box];", *arrows, "}", ""])


def as_graphml(graph: CallGraph) -> str:
    import networkx

    network: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    for node in graph.nodes:
        network.add_node(_printable(node.id), kind=node.kind, path=_printable(node.path), line=node.line)
    for number, edge in enumerate(graph.edges):
        ends = _printable(edge.caller), _printable(edge.callee)
        network.add_edge(*ends, f"e{number}", line=edge.line, kind=edge.kind, confidence=edge.confidence)
    return "\n".join([*networkx.generate_graphml(network), ""])


def _printable(text: str) -> str:
    """Unlike in prose, a tab does not become a space, which could make one node of two."""
    return without_log_commands("".join(char if char.isprintable() else ascii(char)[1:-1] for char in text))


def _quoted(text: str) -> str:
    return json.dumps(_printable(text), ensure_ascii=False)
