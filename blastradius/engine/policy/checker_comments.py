"""Comments that overrule a type checker. They also accept the findings that rest on declared types."""

import re
from collections.abc import Iterator, Sequence

from blastradius.engine.policy.comments import Ignore, ignores_in
from blastradius.engine.policy.files import Trust
from blastradius.engine.policy.suppressions import added_claims
from blastradius.model.report import Finding, Silencer
from blastradius.storage.snapshot.tree import Comparison, Snapshot

_DIRECTIVE = re.compile(r"#\s*()((?:type|pyright):\s*ignore\b(?:\[[^\]]*\])?)")
_PATTERNS = (
    "unresolved-name",
    "none-unguarded",
    "library-api-misuse",
    "unsupported-operation",
    "wrong-argument-type",
)


class CheckerComments:
    """Most such comments have nothing to do with us, so only those on a finding are ever shown."""

    def __init__(self, comparison: Comparison, findings: Sequence[Finding], trust: Trust) -> None:
        self._trust = trust
        base, head = comparison.base, comparison.head
        findings = [finding for finding in findings if finding.pattern in _PATTERNS]
        paths = list(dict.fromkeys(finding.path for finding in findings))
        by_line = {(comment.path, comment.line): comment for comment in _comments(head, paths)}
        self._on = {
            finding: by_line[finding.path, line]
            for finding in findings
            for line in (finding.line, finding.end_line)
            if (finding.path, line) in by_line
        }
        deleted = [path for path in comparison.changed_paths() if path not in head.files]
        earlier = _comments(base, [*paths, *deleted]) if self._on else []
        claims = [[(comment, "") for comment in side] for side in (by_line.values(), earlier)]
        self._added = {comment for comment, _ in added_claims(*claims)}

    def covering(self, finding: Finding) -> Ignore | None:
        """The comment that accepts the finding, if it is obeyed."""
        comment = self._on.get(finding)
        return None if self._trust == "base" and comment in self._added else comment

    def silencers(self) -> Iterator[Silencer]:
        """The comments that the patch puts on a finding."""
        for finding, comment in self._on.items():
            if comment in self._added:
                detail = f"{comment.reason} on a finding of {finding.pattern}"
                yield Silencer("comment", comment.path, comment.line, detail, self._trust == "head")


def _comments(snapshot: Snapshot, paths: list[str]) -> list[Ignore]:
    """An import that fails does so whatever the types are."""
    return [
        comment
        for path in paths
        if path in snapshot.files and path.endswith((".py", ".pyi"))
        for comment in ignores_in(path, snapshot.read(path), _DIRECTIVE)
        if comment.statement_words[:1] not in (("from",), ("import",))
    ]
