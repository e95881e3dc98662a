"""A report as the rows of a tree view. They are worded here, so that a client only lays them out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from blastradius.frontends.lsp.places import Places
from blastradius.frontends.render import dependencies, wording
from blastradius.frontends.render.faults import faults_of
from blastradius.frontends.render.impact_tree import ImpactTree, Node, worth_a_line
from blastradius.frontends.render.safe_text import plain
from blastradius.model.report import Change, Report


@dataclass(frozen=True)
class Row:
    """`kind` says which icon fits. `line` counts from 0, as in the protocol."""

    kind: str
    label: str
    detail: str = ""
    children: Sequence[Row] = ()
    uri: str | None = None
    line: int = 0


def outline_of(report: Report, places: Places) -> list[Row]:
    """The verdict, and below it each section that has something to say."""
    rows = _Rows(report, places)
    sections = {
        "Findings": rows.findings(),
        "Radius": rows.radius(),
        dependencies.HEADING: rows.pins(),
        "Tests to write": rows.targets(),
        wording.LEFT_OUT: (rows.row("remark", text, label) for label, text in wording.caveats(report)),
    }
    return [
        rows.row(wording.mood(report), wording.verdict(report), wording.comparison(report)),
        *(Row("section", title, children=found) for title, made in sections.items() if (found := list(made))),
    ]


class _Rows:
    def __init__(self, report: Report, places: Places) -> None:
        self._report = report
        self._places = places

    def row(
        self, kind: str, label: str, detail: str, children: Sequence[Row] = (), path: str = "", line: int = 1
    ) -> Row:
        uri = self._places.uri(path) if self._places.exists(path) else None
        return Row(kind, plain(label), plain(detail), children, uri, max(line - 1, 0))

    def findings(self) -> Iterator[Row]:
        for fault in faults_of(self._report):
            places = []
            for place in fault.places:
                line = place.line if place.side == "head" else 1
                places.append(self.row("place", wording.place_of(place), place.message, (), place.path, line))
            yield self.row(fault.level, wording.name_of(fault.cause), fault.pattern, places)

    def radius(self) -> Iterator[Row]:
        """From each change outward. Those that reach nothing come last."""
        tree = ImpactTree(self._report, worth_a_line(self._report))
        yield from map(self._branch, tree.roots)
        for change in self._report.changes:
            if not change.is_test and change.id not in tree.nodes:
                yield self._change(change, list(self._entries(change.id)))

    def pins(self) -> Iterator[Row]:
        for moved, label, sentence in dependencies.dependency_rows(self._report):
            yield self.row("package", label, sentence, (), moved.path, moved.line)
        if unused := dependencies.unused_sentence(self._report):
            yield self.row("remark", unused, "")

    def targets(self) -> Iterator[Row]:
        for target in self._report.targets:
            told = [
                self.row("remark", f"{label}: {text}", "")
                for label, text in wording.target_rows(target, None)
            ]
            name = wording.name_of(target.id)
            yield self.row("target", name, wording.target_line(target), told, target.path, target.line)

    def _branch(self, node: Node) -> Row:
        below = [*self._entries(node.id), *map(self._branch, node.children)]
        if node.change:
            return self._change(node.change, below)
        name, user = wording.name_of(node.id), node.impacted
        if user is None:
            return self.row("user" if node.parent else "change", name, "", below, node.id.partition("::")[0])
        line = user.use_line or user.line
        doubt = "" if user.confidence == "certain" else f" ({user.confidence})"
        return self.row("user", name, f"{user.path}:{line}{doubt}", below, user.path, line)

    def _change(self, change: Change, below: Sequence[Row]) -> Row:
        line = 1 if change.kind == "removed" else change.line
        return self.row(
            "change", wording.name_of(change.id), wording.what_changed(change), below, change.path, line
        )

    def _entries(self, symbol_id: str) -> Iterator[Row]:
        for entry in self._report.entry_points:
            if entry.id == symbol_id:
                yield self.row("entry", entry.label, entry.kind, (), entry.path, entry.line)
