"""What the comment says, and when a patch deserves none."""

import re

from blastradius.frontends.forge.comment_memory import memory_in
from blastradius.frontends.render import markdown_report
from blastradius.frontends.render.remarks import review_remarks
from blastradius.frontends.render.wording import has_gaps
from blastradius.model.grades import Level
from blastradius.model.report import Report

MARKER = "<!-- blastradius -->"

_TASK = re.compile(r"^- \[([ xX])\] \[?(`[^`\n]+`)", re.MULTILINE)


def deserves_comment(report: Report, level: Level) -> bool:
    """A bump that was checked does too: its reviewer has nothing else to read."""
    is_bump = any(moved.checked in ("both", "new") for moved in report.dependencies)
    return report.has_findings(level) or bool(review_remarks(report)) or is_bump


def comment_text(
    report: Report, files_url: str, max_bytes: int = markdown_report.MAX_BYTES, old: str = ""
) -> str:
    """The text that replaces `old`. The marker opens the first line, which makes that line HTML."""
    is_clean = report.changed_files and not (deserves_comment(report, "warning") or has_gaps(report))
    clean = " This patch is clean." if is_clean else ""
    first_line = f"{MARKER}<h3>{markdown_report.title(report)}{clean}</h3>"
    memory = memory_in(old).after(report)
    last_line = memory.line(max_bytes // 3)
    body = markdown_report.body(report, files_url, max_bytes - len(last_line), memory.news(report))
    return f"{first_line}\n\n{_with_ticks_of(old, body)}\n{last_line}".rstrip()


def _with_ticks_of(old: str, new: str) -> str:
    """The new text, with the targets still ticked that a reviewer had ticked."""
    ticked = {name for mark, name in _TASK.findall(old) if mark != " "}
    return _TASK.sub(lambda task: task[0].replace("[ ]", "[x]", 1) if task[2] in ticked else task[0], new)
