"""A merge is no commit that anyone can open, so its lines are shown as those of the branch or the target."""

from dataclasses import replace
from typing import TypeVar

from blastradius.model.report import Change, EntryPoint, Finding, Impacted, Report, Side, Silencer, Target

_Placed = TypeVar("_Placed", Change, EntryPoint, Impacted, Silencer, Target)


def committed_place(report: Report, path: str, line: int, side: Side = "head") -> tuple[str, int, Side]:
    for lines in report.merged_lines if side == "head" else ():
        if lines.path == path and lines.line <= line <= lines.end_line:
            return lines.side_path, lines.side_line + line - lines.line, lines.side
    return path, line, side


def as_committed(report: Report) -> Report:
    """For the formats that name places without linking to them."""

    def line_of(path: str, line: int) -> int:
        return committed_place(report, path, line)[1]

    def moved(record: _Placed) -> _Placed:
        path, line, _ = committed_place(report, record.path, record.line)
        return replace(record, path=path, line=line)

    def finding(one: Finding) -> Finding:
        path, line, side = committed_place(report, one.path, one.line, one.side)
        return replace(one, path=path, line=line, end_line=one.end_line + line - one.line, side=side)

    def change(one: Change) -> Change:
        lines = tuple(line_of(one.path, line) for line in one.changed_lines)
        return one if one.kind == "removed" else replace(moved(one), changed_lines=lines)

    return replace(
        report,
        findings=tuple(map(finding, report.findings)),
        changes=tuple(map(change, report.changes)),
        impacted=tuple(
            replace(moved(one), use_line=line_of(one.path, one.use_line)) for one in report.impacted
        ),
        targets=tuple(map(moved, report.targets)),
        entry_points=tuple(map(moved, report.entry_points)),
        silencers=tuple(map(moved, report.silencers)),
        merged_lines=(),
    )
