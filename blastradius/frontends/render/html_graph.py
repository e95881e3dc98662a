"""The graph of the HTML page, as a list of nodes that name their parents by position."""

from typing import Any

from blastradius.frontends.render import wording
from blastradius.frontends.render.faults import signature_diff
from blastradius.frontends.render.impact_tree import ImpactTree, Node
from blastradius.frontends.render.safe_text import plain
from blastradius.model.grades import LEVELS
from blastradius.model.report import Finding, Report

Json = dict[str, Any]

_OPEN_AT_FIRST = 24


def graph_data(report: Report) -> list[Json]:
    """Parents come before their children, and siblings run best first."""
    tree = ImpactTree(report)
    for change in report.changes:
        if not change.is_test:
            tree.add(change.id)
    for finding in report.findings:
        if finding.symbol and finding.level != "note":
            tree.add(finding.symbol, finding.cause)
    findings: dict[str, list[Finding]] = {}
    for finding in sorted(report.findings, key=lambda finding: LEVELS.index(finding.level)):
        findings.setdefault(finding.symbol, []).append(finding)
    checks = {target.id: target.check for target in report.targets}
    best = tree.best(_OPEN_AT_FIRST)
    gravest = [finding.symbol for finding in report.findings if finding.level != "note"][:_OPEN_AT_FIRST]
    numbers = {node: number for number, node in enumerate(tree.nodes.values())}
    return [
        _inert(
            {
                "parent": numbers[node.parent] if node.parent else None,
                "best": node in best or node.id in gravest,
                "check": checks.get(node.id, ""),
                **_facts(node),
                **_findings(findings.get(node.id, [])),
            }
        )
        for node in numbers
    ]


def _facts(node: Node) -> Json:
    facts: Json = {
        "id": node.id,
        "name": wording.name_of(node.id),
        "place": node.id.partition("::")[0],
        "entries": [wording.entry_name(entry).replace("`", "") for entry in node.entry_points],
        "confidence": "certain",
        "changed": node.change.kind if node.change else "",
    }
    if change := node.change:
        facts["place"] = f"{change.path}:{change.line}"
        facts["summary"] = wording.what_changed(change, None)
        facts["diff"] = [f"{sign} {signature}" for sign, signature in signature_diff(change)]
    elif impacted := node.impacted:
        facts["place"] = f"{impacted.path}:{impacted.use_line or impacted.line}"
        facts["summary"] = f"{impacted.relation} {wording.name_of(node.parent.id) if node.parent else ''}"
        facts["confidence"] = impacted.confidence
        facts["source"] = impacted.source.strip()
        facts["patchTests"] = list(impacted.patch_tests)
        if impacted.existing_tests or impacted.all_tests_seen:
            facts["tests"] = [test for test in impacted.existing_tests if test not in impacted.patch_tests]
    return facts


def _findings(findings: list[Finding]) -> Json:
    return {
        "level": findings[0].level if findings else "",
        "findings": [
            {"level": one.level, "message": one.message, "pattern": one.pattern, "source": one.source.strip()}
            for one in findings
        ],
    }


def _inert(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _inert(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_inert(item) for item in data]
    return plain(data) if isinstance(data, str) else data
