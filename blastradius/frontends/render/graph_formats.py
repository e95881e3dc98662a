"""The call graph as JSON, DOT or GraphML."""

import json

from blastradius.engine.graph.whole import CallGraph
from blastradius.frontends.render.safe_text import inert_json, without_log_commands


def as_json(graph: CallGraph, skipped: dict[str, str]) -> str:
    document = {
        "nodes": [
            {"id": node.id, "kind": node.kind, "path": node.path, "line": node.line} for node in graph.nodes
        ],
        "edges": [edge._asdict() for edge in graph.edges],
        "skipped": [{"path": path, "reason": reason} for path, reason in sorted(skipped.items())],
    }
    return inert_json(document, indent=None) + "\n"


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
