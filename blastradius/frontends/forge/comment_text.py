"""What the comment says, and when a patch deserves none."""

import re

from blastradius.frontends.forge.comment_memory import memory_in
from blastradius.frontends.render import markdown_report
from blastradius.frontends.render.remarks import review_remarks
from blastradius.frontends.render.wording import mood
from blastradius.model.grades import Level
from blastradius.model.report import Report

MARKER = "<!-- blastradius -->"

_TASK = re.compile(
    r"^- \[(?P<mark>[ xX])\] (?:`(?P<name>[^`\n]+)` at )?\[?`(?P<path>[^`\n]+):\d+`", re.MULTILINE
)


def deserves_comment(report: Report, level: Level) -> bool:
    """A bump that was checked does too: its reviewer has nothing else to read."""
    is_bump = any(moved.checked in ("both", "new") for moved in report.dependencies)
    return report.has_findings(level) or bool(review_remarks(report)) or is_bump


def comment_text(
    report: Report, files_url: str, max_bytes: int = markdown_report.MAX_BYTES, old: str = ""
) -> str:
    """The text that replaces `old`. The marker opens the first line, which makes that line HTML."""
    is_clean = report.changed_files and mood(report) == "good" and not deserves_comment(report, "warning")
    clean = " This patch is clean." if is_clean else ""
    first_line = f"{MARKER}<h3>{markdown_report.title(report)}{clean}</h3>"
    memory = memory_in(old).after(report)
    last_line = memory.line(max_bytes // 3)
    body = markdown_report.body(report, files_url, max_bytes - len(last_line), memory.news(report))
    return f"{first_line}\n\n{_with_ticks_of(old, body)}\n{last_line}".rstrip()


def _with_ticks_of(old: str, new: str) -> str:
    """The new text, with the targets still ticked that a reviewer had ticked, wherever their lines moved."""
    ticked = {task.group("name", "path") for task in _TASK.finditer(old) if task["mark"] != " "}

    def as_before(task: re.Match[str]) -> str:
        return task[0].replace("[ ]", "[x]", 1) if task.group("name", "path") in ticked else task[0]

    return _TASK.sub(as_before, new)
