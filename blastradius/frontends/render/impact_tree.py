"""The impacted symbols as trees that grow from the changes, and which branches to show when few fit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from blastradius.frontends.render.faults import changes_by_id, holder_id
from blastradius.model.report import Change, EntryPoint, Impacted, Report

# The walk stops far short of this; only a forged report goes deeper.
_MAX_DEPTH = 40


def without_route_tables(impacted: Sequence[Impacted]) -> list[Impacted]:
    """Nor what only such a table leads to."""
    tables = {one.id for one in impacted if one.is_route_table}
    return [one for one in impacted if tables.isdisjoint(one.via)]


def worth_a_line(report: Report) -> list[Impacted]:
    """A way up ends at its first entry point. A name alone links only where nothing surer is known."""
    entries = {entry.id for entry in report.entry_points}
    near = [one for one in without_route_tables(report.impacted) if entries.isdisjoint(one.via[1:-1])]
    return [one for one in near if one.confidence != "possible"] or near


@dataclass(eq=False)
class Node:
    """A symbol on a way up from a change. A root has a `change`, a branch has `impacted`."""

    id: str
    parent: Node | None
    change: Change | None
    impacted: Impacted | None
    entry_points: list[EntryPoint]
    children: list[Node] = field(default_factory=list)

    def way_down(self) -> list[Node]:
        return [self, *(self.parent.way_down() if self.parent else ())]

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()


class ImpactTree:
    """The ways to errors and warnings come first."""

    def __init__(self, report: Report, impacted: Sequence[Impacted]) -> None:
        faulty = {holder_id(finding) for finding in report.findings if finding.level != "note"}
        impacted = sorted(impacted, key=lambda one: one.id not in faulty)
        self.nodes: dict[str, Node] = {}
        self.roots: list[Node] = []
        self._changes = changes_by_id(report)
        self._records = {one.id: one for one in impacted}
        self._entry_points: dict[str, list[EntryPoint]] = {}
        for entry in report.entry_points:
            self._entry_points.setdefault(entry.id, []).append(entry)
        for one in impacted:
            parent = None
            for id in reversed(one.via or (one.id,)):
                parent = self._node(id, parent)
        self._ranked = [self.nodes[id] for id in self._records if id in self.nodes]

    def _node(self, id: str, parent: Node | None) -> Node:
        if id not in self.nodes:
            parent = parent if parent and len(parent.way_down()) < _MAX_DEPTH else None
            node = Node(
                id, parent, self._changes.get(id), self._records.get(id), self._entry_points.get(id, [])
            )
            (parent.children if parent else self.roots).append(node)
            self.nodes[id] = node
        return self.nodes[id]

    def best(self, most: int | None) -> set[Node]:
        """At most so many nodes, roots included: whole ways up for the best direct callers, then by rank."""
        if most is None or len(self.nodes) <= most:
            return set(self.nodes.values())
        direct = [node for node in self._ranked if node.parent and not node.parent.parent]
        chosen: set[Node] = set()
        ways_up = [_top_of_best_way_up(node) for node in direct[:most]]
        for candidates, room in (ways_up, most * 3 // 4), (self._ranked, most):
            for node in candidates:
                if len(grown := chosen.union(node.way_down())) <= room:
                    chosen = grown
        return chosen


def _top_of_best_way_up(caller: Node) -> Node:
    """The nearest entry point above the caller, or else the end of its best-ranked branches."""
    if entries := [node for node in caller.walk() if node.entry_points]:
        return min(entries, key=lambda node: len(node.way_down()))
    while caller.children:
        caller = caller.children[0]
    return caller
