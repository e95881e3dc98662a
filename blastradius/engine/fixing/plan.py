"""Works out, in memory, what the suggested edits make of the working files."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from blastradius.engine.fixing.source_file import Replacement, SourceFile, UnsafeEdit
from blastradius.engine.fixing.syntax import breaks_syntax
from blastradius.model.report import Edit, Finding
from blastradius.storage.snapshot.tree import Snapshot

OVERLAPS = "it overlaps another edit"
CAUSE_ABSENT = "the working tree does not hold the change that it follows from"
MISSING_FILE = "the file is not in the working tree, or lies behind a symlink"
MOVED_LINE = "the working file differs from the analyzed one at this line"

ReadFile = Callable[[str], bytes | None]
_ByPath = dict[str, set[Replacement]]


@dataclass
class Plan:
    """A finding's edits are all applied or all left, with the reason."""

    contents: dict[str, bytes] = field(default_factory=dict)
    fixed: list[Finding] = field(default_factory=list)
    left: dict[Finding, str] = field(default_factory=dict)


def plan_edits(
    findings: Sequence[Finding],
    head: Snapshot,
    read_working_file: ReadFile,
    still_holds: Callable[[Finding], bool] = lambda _: True,
) -> Plan:
    """`head` is the snapshot that the findings are about, which the working files may have left behind.

    `still_holds` says whether the working files, taken together, call for a finding's edits too.
    """
    planner = _Planner(head, read_working_file, still_holds)
    try:
        return planner.plan(findings, check_each=False)
    except UnsafeEdit:  # parsing is slow, so the culprit is looked for only when there is one
        return planner.plan(findings, check_each=True)


class _Planner:
    def __init__(
        self, head: Snapshot, read_working_file: ReadFile, still_holds: Callable[[Finding], bool]
    ) -> None:
        self._still_holds = still_holds
        self._head = head
        self._read = read_working_file
        self._working: dict[str, SourceFile] = {}
        self._analyzed: dict[str, SourceFile] = {}

    def plan(self, findings: Sequence[Finding], check_each: bool) -> Plan:
        plan = Plan()
        accepted: _ByPath = defaultdict(set)
        for finding in (finding for finding in findings if finding.edits):
            try:
                extended = self._extended(accepted, finding)
                if check_each:
                    plan.contents.update(self._contents(extended))
            except UnsafeEdit as reason:
                plan.left[finding] = str(reason)
            else:
                accepted.update(extended)
                plan.fixed.append(finding)
        if not check_each:
            plan.contents = self._contents({path: found for path, found in accepted.items() if found})
        return plan

    def _extended(self, accepted: _ByPath, finding: Finding) -> _ByPath:
        extended = {edit.path: set(accepted[edit.path]) for edit in finding.edits}
        for edit in finding.edits:
            replacement = self._located(edit)
            if any(map(replacement.collides, extended[edit.path])):
                raise UnsafeEdit(OVERLAPS)
            extended[edit.path].add(replacement)
        if not self._still_holds(finding):
            raise UnsafeEdit(CAUSE_ABSENT)
        return extended

    def _located(self, edit: Edit) -> Replacement:
        path = edit.path
        if path not in self._working:
            content = self._read(path)
            if content is None or path not in self._head.files:
                raise UnsafeEdit(MISSING_FILE)
            self._analyzed[path] = SourceFile(self._head.read(path))
            self._working[path] = SourceFile(content)
        replacement = self._working[path].replacement(edit)
        # The old text alone is not enough: `size` still stands there once it has become `size_bytes`.
        if replacement is None or self._working[path].lines_of(edit) != self._analyzed[path].lines_of(edit):
            raise UnsafeEdit(MOVED_LINE)
        return replacement

    def _contents(self, replacements: _ByPath) -> dict[str, bytes]:
        contents = {}
        for path, in_file in replacements.items():
            file = self._working[path]
            text = file.with_replacements(in_file)
            if path.endswith(".ipynb"):
                raise UnsafeEdit("notebooks are not edited")
            if path.endswith((".py", ".pyi", ".pyw")) and breaks_syntax(file.text, text):
                raise UnsafeEdit("the result would not be valid Python")
            contents[path] = file.encoded(text)
        return contents
