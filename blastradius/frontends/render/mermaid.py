"""A small Mermaid graph of the blast radius."""

import re

from blastradius.frontends.render.faults import holder_id
from blastradius.frontends.render.impact_tree import ImpactTree, Node, worth_a_line
from blastradius.frontends.render.wording import name_of
from blastradius.model.report import Report
from blastradius.model.text import clipped, visible

# Past this many characters GitLab hides a diagram behind a warning.
_MAX_CHARACTERS = 1900
_MAX_NODES = 14
_MAX_LABEL = 44
_STYLES = {
    "changed": "fill:#ddf4ff,stroke:#0969da,color:#1f2328",
    "warning": "fill:#fff8c5,stroke:#9a6700,color:#1f2328",
    "error": "fill:#ffebe9,stroke:#cf222e,color:#1f2328",
}
# Labels are read as Markdown and HTML, so only what means nothing in either stays as it is.
_NOT_LITERAL = re.compile(r"[^\w ./…]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.|(?<=\d)\.", re.IGNORECASE)


def diagram(report: Report) -> str:
    """The best branches that fit. Empty if the change reaches nothing."""
    tree = ImpactTree(report, worth_a_line(report))
    for most in range(_MAX_NODES, 1, -1):
        shown = tree.best(most)
        text = _flowchart(report, [node for node in tree.nodes.values() if node in shown])
        if len(text) <= _MAX_CHARACTERS:
            return text if shown else ""
    return ""


def _flowchart(report: Report, nodes: list[Node]) -> str:
    names = {node: f"n{number}" for number, node in enumerate(nodes)}
    styles = {node.id: "changed" for node in nodes if node.change or not node.parent}
    for level in "warning", "error":
        styles.update((holder_id(one), level) for one in report.findings if one.level == level)
    rows = ["flowchart LR"]
    for node, name in names.items():
        rows.append(f'{name}["{_label(_end_of(name_of(node.id)))}"]')
        if node.parent:
            is_certain = node.impacted is None or node.impacted.confidence == "certain"
            rows.append(f"{names[node.parent]} {'-->' if is_certain else '-.->'} {name}")
        if node.entry_points:
            rows.append(f'{name} --> {name}e(["{_label(node.entry_points[0].label)}"])')
    by_id = {node.id: node for node in nodes}
    for edge in report.edges:
        user, used = by_id.get(edge.caller), by_id.get(edge.callee)
        if user and used and user.parent is not used:
            rows.append(f"{names[used]} {'-->' if edge.confidence == 'certain' else '-.->'} {names[user]}")
    for style, colours in _STYLES.items():
        if members := [name for node, name in names.items() if styles.get(node.id) == style]:
            rows += [f"classDef {style} {colours}", f"class {','.join(members)} {style}"]
    return "\n".join(rows)


def _end_of(name: str) -> str:
    """It is the end that tells the files of a folder apart, or the methods of a class."""
    return name if len(name) <= _MAX_LABEL else f"…{name[1 - _MAX_LABEL :]}"


def _label(text: str) -> str:
    return (
        _NOT_LITERAL.sub(lambda found: f"#{ord(found[0])};", clipped(visible(text).strip(), _MAX_LABEL))
        or "?"
    )
