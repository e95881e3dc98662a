"""Which changed lines and impacted callers the patch's own tests executed, and which they did not."""

from __future__ import annotations

from dataclasses import dataclass

from blastradius.execution.verify.revisions import Revisions
from blastradius.execution.verify.run_environment import Event
from blastradius.model.report import Report


@dataclass(frozen=True)
class ChangedLines:
    """The changed lines of one symbol that hold code."""

    id: str
    executed: tuple[int, ...]
    missed: tuple[int, ...]


@dataclass(frozen=True)
class Caller:
    """`line` is where the impacted symbol uses what leads to the change."""

    id: str
    line: int
    executed: bool


@dataclass(frozen=True)
class Gap:
    changes: tuple[ChangedLines, ...] = ()
    callers: tuple[Caller, ...] = ()


class GapMeter:
    """Listens to a run that has the guest's coverage plug-in."""

    def __init__(self, report: Report, revisions: Revisions) -> None:
        self._changes = [
            change for change in report.changes if not change.is_test and change.kind != "removed"
        ]
        self._impacted = [
            impacted
            for impacted in report.impacted
            if impacted.path.endswith(".py")
            and not (impacted.is_route_table or revisions.layout.is_test(impacted.path))
        ]
        self._lines: dict[str, set[tuple[str, int]]] = {"executable": set(), "executed": set()}

    def plugin(self, tests: list[str]) -> dict[str, object]:
        paths = {change.path for change in self._changes} | {impacted.path for impacted in self._impacted}
        return {"coverage": {"paths": sorted(paths), "tests": tests}}

    def take(self, event: Event) -> None:
        if event["event"] in self._lines:
            self._lines[event["event"]].update(map(tuple, event["lines"]))

    def gap(self) -> Gap:
        executable, executed = self._lines["executable"], self._lines["executed"]
        changes = []
        for change in self._changes:
            lines = [line for line in change.changed_lines if (change.path, line) in executable]
            hit = tuple(line for line in lines if (change.path, line) in executed)
            if lines:
                changes.append(ChangedLines(change.id, hit, tuple(line for line in lines if line not in hit)))
        callers = (
            Caller(impacted.id, impacted.use_line, (impacted.path, impacted.use_line) in executed)
            for impacted in self._impacted
            if (impacted.path, impacted.use_line) in executable
        )
        return Gap(tuple(changes), tuple(callers))
