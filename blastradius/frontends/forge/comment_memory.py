"""What the comment remembers of the last two pushes, in a line at its end that forges do not show.

Anyone who may edit the comment can change that line. So it decides only the words "new" and "resolved", and
one that does not read as this version is taken for none.
"""

import base64
import json
import re
from dataclasses import asdict, dataclass, replace
from typing import Any

from blastradius.frontends.render.markdown_report import News
from blastradius.frontends.render.merged_lines import as_committed
from blastradius.model.report import Report

VERSION = 1

_LINE = re.compile(r"^<!-- blastradius memory ([A-Za-z0-9+/=]+) -->\s*\Z", re.MULTILINE)


@dataclass(frozen=True)
class Push:
    """A commit's errors and warnings: for each fingerprint, a label to call it by once it is gone."""

    commit: str
    findings: dict[str, str]


@dataclass(frozen=True)
class Memory:
    """`earlier` is kept so that a second run on the same commit says the same as the first."""

    latest: Push | None = None
    earlier: Push | None = None

    def after(self, report: Report) -> "Memory":
        """An incomplete report proves nothing gone, so the next push is compared with the last whole one."""
        if not report.is_complete:
            return self
        grave = [finding for finding in as_committed(report).findings if finding.level != "note"]
        labels = {one.fingerprint: f"{one.pattern} at {one.path}:{one.line}" for one in grave}
        push = Push(report.head.commit or "", labels)
        return Memory(
            push, self.earlier if self.latest and self.latest.commit == push.commit else self.latest
        )

    def news(self, report: Report) -> News | None:
        """What became a note, or was silenced, is still there and so was not resolved."""
        if not (self.latest and self.earlier and report.is_complete):
            return None
        present = {one.fingerprint for one in (*report.findings, *(it.finding for it in report.suppressed))}
        before = self.earlier.findings
        gone = tuple(label for fingerprint, label in before.items() if fingerprint not in present)
        return News(self.earlier.commit, frozenset(self.latest.findings.keys() - before), gone)

    def line(self, max_bytes: int) -> str:
        """For lack of room the labels go first, and then all of it."""
        for memory in self, Memory(_unlabelled(self.latest), _unlabelled(self.earlier)):
            data = json.dumps({"version": VERSION, **asdict(memory)}, separators=(",", ":"))
            line = f"<!-- blastradius memory {base64.b64encode(data.encode()).decode()} -->"
            if len(line) <= max_bytes:
                return line
        return ""


def memory_in(comment: str) -> Memory:
    found = _LINE.search(comment)
    try:
        data = json.loads(base64.b64decode(found[1])) if found else None
    except (ValueError, RecursionError):
        return Memory()
    if not isinstance(data, dict) or data.get("version") != VERSION:
        return Memory()
    return Memory(_push(data.get("latest")), _push(data.get("earlier")))


def _push(data: Any) -> Push | None:
    match data:
        case {"commit": str(commit), "findings": dict(findings)}:
            return Push(commit, findings) if all(type(label) is str for label in findings.values()) else None
    return None


def _unlabelled(push: Push | None) -> Push | None:
    return push and replace(push, findings=dict.fromkeys(push.findings, ""))
