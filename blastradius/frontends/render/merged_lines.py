"""A merge is no commit that anyone can open, so its lines are shown as those of the branch or the target."""

from dataclasses import replace

from blastradius.model.report import Change, Finding, Report, Side, Silencer


def committed_place(report: Report, path: str, line: int, side: Side = "head") -> tuple[str, int, Side]:
    for lines in report.merged_lines if side == "head" else ():
        if lines.path == path and lines.line <= line <= lines.end_line:
            return lines.side_path, lines.side_line + line - lines.line, lines.side
    return path, line, side


def place_name(report: Report, path: str, line: int) -> str:
    path, line, side = committed_place(report, path, line)
    return f"{path}:{line}" + (" (in the base)" if side == "base" else "")


def as_committed(report: Report) -> Report:
    """Moves the findings, changes and silencers. Other records have no side, so `place_name` says theirs."""

    def finding(one: Finding) -> Finding:
        path, line, side = committed_place(report, one.path, one.line, one.side)
        return replace(one, path=path, line=line, end_line=one.end_line + line - one.line, side=side)

    def change(one: Change) -> Change:
        path, line, _ = committed_place(report, one.path, one.line)
        lines = tuple(committed_place(report, one.path, changed)[1] for changed in one.changed_lines)
        return one if one.kind == "removed" else replace(one, path=path, line=line, changed_lines=lines)

    def silencer(one: Silencer) -> Silencer:
        path, line, _ = committed_place(report, one.path, one.line)
        return replace(one, path=path, line=line)

    return replace(
        report,
        findings=tuple(map(finding, report.findings)),
        changes=tuple(map(change, report.changes)),
        silencers=tuple(map(silencer, report.silencers)),
    )
