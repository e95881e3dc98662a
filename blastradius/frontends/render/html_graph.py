"""The graph of the HTML page: each symbol, file, package and entry point of the report, and their links."""

from itertools import pairwise
from typing import Any

from blastradius.frameworks.templates.locations import may_be_template
from blastradius.frontends.render import wording
from blastradius.frontends.render.dependencies import dependency_rows
from blastradius.frontends.render.faults import changes_by_id, holder_id, signature_diff
from blastradius.frontends.render.impact_tree import without_route_tables
from blastradius.frontends.render.reaching_tests import Tests, tests_of
from blastradius.model.report import Change, Dependency, Edge, EntryPoint, Finding, Report, Target

Json = dict[str, Any]

_CLIENT_SUFFIXES = (".js", ".jsx", ".mjs", ".ts", ".tsx", ".vue", ".svelte")


def entry_id(entry: EntryPoint) -> str:
    return f"{entry.kind} {entry.label}"


class Graph:
    """Nodes and edges run best first. A node's `toward` is its next step on the way to a change."""

    def __init__(self, report: Report) -> None:
        self.nodes: dict[str, Json] = {}
        self.edges: dict[tuple[str, str], Json] = {}
        self._report = report
        self._changes = changes_by_id(report)
        for change in report.changes:
            if not change.is_test:
                self._node(change.id)
        for moved, label, sentence in dependency_rows(report):
            self._add_package(moved, label, sentence)
        self._add_impact()
        for entry in report.entry_points:
            self._add_entry_point(entry)
        for finding in reversed(report.findings):  # the gravest has the last word
            self._add_finding(finding)
        for target in report.targets:
            self._add_target(target)

    def cause_of(self, finding: Finding) -> str | None:
        """Its node, which has the new id of what was renamed."""
        change = self._changes.get(finding.cause)
        return change.id if change else finding.cause if "::" in finding.cause else None

    def _node(self, id: str) -> Json:
        if id not in self.nodes:
            path = id.partition("::")[0]
            kind = (
                "template" if may_be_template(path) else "client" if path.endswith(_CLIENT_SUFFIXES) else ""
            )
            self.nodes[id] = {"id": id, "name": wording.name_of(id), "place": path, "kind": kind}
            if (change := self._changes.get(id)) and change.id == id:
                self.nodes[id] |= _change_facts(change)
            elif kind and path in self._report.changed_files:
                self.nodes[id]["changed"] = "changed"
        return self.nodes[id]

    def _link(self, edge: Edge, path: str = "") -> None:
        for id in edge.caller, edge.callee:
            self._node(id)
        path = path or edge.caller.partition("::")[0]
        self.edges[edge.caller, edge.callee] = {
            "user": edge.caller,
            "used": edge.callee,
            "relation": edge.relation,
            "confidence": edge.confidence,
            "place": f"{path}:{edge.line}" if edge.line else path,
            "source": edge.source.strip(),
        }

    def _add_package(self, moved: Dependency, label: str, sentence: str) -> None:
        """It leads to its definitions that differ or, without any, to the files that import it."""
        id = f"package {moved.package} {moved.path}:{moved.line}"
        facts = {"name": label, "place": f"{moved.path}:{moved.line}", "summary": sentence}
        self.nodes[id] = {"id": id, "kind": "package", "changed": "moved", "isPackage": True, **facts}
        for change in moved.changes:
            node = self._node(change.id)
            node |= {"kind": f"in {moved.package}", "toward": id, "tests": None}
            self._link(Edge(change.id, id, "is part of", "certain", change.line))
        for place in () if moved.changes else moved.users:
            importer = f"{place.rpartition(':')[0]}::<module>"
            self._node(importer).setdefault("toward", id)
            self._link(Edge(importer, id, "imports", "certain", 0), place)

    def _add_impact(self) -> None:
        for impacted in without_route_tables(self._report.impacted):
            node = self._node(impacted.id)
            node |= {"place": f"{impacted.path}:{impacted.line}", **_test_facts(tests_of(impacted))}
            # A report that an earlier release saved has these ways, and no edges.
            for user, used in pairwise(impacted.via):
                self._node(user).setdefault("toward", used)
                if user == impacted.id:
                    facts = impacted.relation, impacted.confidence, impacted.use_line, impacted.source
                    self._link(Edge(user, used, *facts))
                elif (user, used) not in self.edges:
                    self._link(Edge(user, used, "uses", impacted.confidence, 0))
        for edge in self._report.edges:
            if edge.caller in self.nodes and edge.callee in self.nodes:
                self._link(edge)

    def _add_entry_point(self, entry: EntryPoint) -> None:
        id, place = entry_id(entry), f"{entry.path}:{entry.line}"
        facts = {"name": entry.label, "place": place, "kind": entry.kind, "isEntry": True, "toward": entry.id}
        self.nodes.setdefault(id, {"id": id, **facts})
        self._link(Edge(id, entry.id, "runs", "certain", entry.line), entry.path)

    def _add_finding(self, finding: Finding) -> None:
        node, cause = self._node(holder_id(finding)), self.cause_of(finding)
        if cause is None or cause == node["id"]:
            return
        known = self.edges.get((node["id"], cause))
        if finding.level != "note" or not known:
            relation = known["relation"] if known else "is affected by"
            self._link(
                Edge(node["id"], cause, relation, finding.confidence, finding.line, finding.source),
                finding.path,
            )
        if "changed" not in node and (finding.level != "note" or "toward" not in node):
            node["toward"] = cause

    def _add_target(self, target: Target) -> None:
        is_new = target.id not in self.nodes
        node = self._node(target.id)
        rows = wording.target_rows(target, None) or [("why", target.reason), ("run", target.way_in)]
        node["target"] = {"rank": target.rank, "rows": [row for row in rows if row[1]]}
        node["place"] = f"{target.path}:{target.line}"
        if not (node.get("tests") or {}).get("names"):
            node |= _test_facts(tests_of(target))
        if is_new and target.via[1:]:
            node["toward"] = target.via[-1]
            self._link(Edge(target.id, target.via[-1], "is tied to", "possible", 0))


def _change_facts(change: Change) -> Json:
    facts = {
        "place": f"{change.path}:{change.line}",
        "changed": change.kind,
        "summary": wording.what_changed(change, None),
        "diff": _dedented(change.diff) or [sign + signature for sign, signature in signature_diff(change)],
    }
    if change.is_test:
        return {**facts, "kind": "test"}
    return facts if change.kind == "removed" else {**facts, **_test_facts(tests_of(change))}


def _dedented(diff: tuple[str, ...]) -> list[str]:
    code = [row[1:] for row in diff if row[:1] in " +-" and row[1:]]
    indent = min((len(text) - len(text.lstrip()) for text in code), default=0)
    return [(row[:1] + row[1 + indent :]).expandtabs(4) if row[:1] in " +-" else row for row in diff]


def _test_facts(tests: Tests) -> Json:
    names = list(dict.fromkeys([*tests.patch, *tests.nearest]))
    state = "found" if names else "none" if tests.is_whole else "unknown"
    return {
        "tests": {
            "state": state,
            "tally": tests.tally,
            "names": names,
            "inPatch": len(tests.patch),
            "unnamed": max(tests.number - len(names), 0),
            "doubt": tests.doubt,
        }
    }
