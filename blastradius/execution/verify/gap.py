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
        self._changes = [it for it in report.changes if not it.is_test and it.kind != "removed"]
        self._impacted = [it for it in report.impacted if not revisions.layout.is_test(it.path)]
        self._lines: dict[str, set[tuple[str, int]]] = {"executable": set(), "executed": set()}

    def plugin(self, tests: list[str]) -> dict[str, object]:
        paths = {it.path for it in self._changes} | {it.path for it in self._impacted}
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
                changes.append(ChangedLines(change.id, hit, tuple(it for it in lines if it not in hit)))
        callers = (
            Caller(it.id, it.use_line, (it.path, it.use_line) in executed)
            for it in self._impacted
            if (it.path, it.use_line) in executable
        )
        return Gap(tuple(changes), tuple(callers))
