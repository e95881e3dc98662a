"""Analyzes the working tree with the editor's buffers laid over it. One thread at a time may use it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from blastradius.diff.patch import Patch
from blastradius.engine.fixing.plan import plan_edits
from blastradius.engine.policy.loading import SETTINGS_FILES
from blastradius.engine.workspace import Options, Workspace
from blastradius.frontends.lsp.buffers import Buffer, Overlay, encoded
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Finding, Report
from blastradius.storage.snapshot.revisions import Resolved, split_range
from blastradius.storage.snapshot.tree import Comparison


@dataclass(frozen=True)
class Outcome:
    patch: Patch
    report: Report


class Checker:
    """`base` is a revision, or `REV...` for the merge base of that revision and HEAD."""

    def __init__(self, folder: Path, base: str, use_cache: bool, python: str | None) -> None:
        self._python = python
        self._folder = folder
        self._base = base
        self._use_cache = use_cache
        self._overlay = Overlay()
        self._commits: tuple[str, str] | None = None
        self._on_disk: Comparison | None = None
        self._comparison: Comparison | None = None

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(self._folder, self._use_cache, python=self._python)

    def close(self) -> None:
        if "workspace" in vars(self):
            self.workspace.close()

    def look(self, buffers: Mapping[str, Buffer], rescan: bool) -> bool:
        """Take in the present state, and say whether it is a new one.

        Listing the working tree is too slow for every keystroke. Asking where HEAD stands is not, and it
        keeps a buffer that was reloaded after a checkout from being compared with the old branch.
        """
        repository = self.workspace.repository
        head = repository.revisions.resolve("HEAD")
        base = self._resolved_base(head)
        if rescan or self._on_disk is None or self._commits != (base.id, head.id):
            disk = repository.working_tree(near=base)
            self._on_disk = Comparison(repository.revision(base), disk, disk.notices, disk.skipped)
            self._commits = base.id, head.id
        on_disk, before = self._on_disk, self._comparison
        # What is on disk and yet not listed is ignored by git, such as a library in .venv.
        # Settings count once they are saved, since half of one would stop the analysis.
        ours = {
            path: buffer
            for path, buffer in buffers.items()
            if path in on_disk.head.files or not (repository.root / path).exists()
            if not path.endswith(SETTINGS_FILES)
        }
        edited = on_disk.head.overlaid(self._overlay.contents(ours, on_disk.head), "the editor")
        self._comparison = Comparison(on_disk.base, edited, on_disk.notices, on_disk.skipped)
        return before is None or (before.base.files, before.head.files) != (on_disk.base.files, edited.files)

    def check(self, walk: bool) -> Outcome:
        """Without the walk, broken calls are still sought everywhere, but notes and counts are unsound."""
        assert self._comparison is not None
        options = Options(walks=walk, hears_witness=walk)
        patch = self.workspace.patch(self._comparison, options)
        return Outcome(patch, self.workspace.report(patch, self._comparison, options))

    def held(self) -> frozenset[str]:
        return self._overlay.held()

    def warm(self) -> None:
        """Build the index of names before the first edit has to wait for it."""
        assert self._comparison is not None
        self.workspace.patch(self._comparison).head.files.containing("import")

    def fixable(
        self, findings: Sequence[Finding], outcome: Outcome, buffers: Mapping[str, Buffer]
    ) -> list[Finding]:
        """Those whose edits fit together, and fit the files as they are now."""
        if not self.held().isdisjoint(outcome.report.changed_files):
            return []  # an earlier text speaks for a part of the change, which may be gone from the buffer

        def present(path: str) -> bytes | None:
            buffer = buffers.get(path)
            return encoded(buffer.text) if buffer else self.workspace.repository.read_working_file(path)

        return plan_edits(findings, outcome.patch.head.snapshot, present).fixed

    def branches(self) -> list[str]:
        """Local and remote ones, the latest first."""
        listed = self.workspace.repository.git(
            "for-each-ref", "--sort=-committerdate", "--format=%(refname:short)", "refs/heads", "refs/remotes"
        )
        return listed.decode(errors="replace").splitlines()

    def _resolved_base(self, head: Resolved) -> Resolved:
        revisions = self.workspace.repository.revisions
        left, dots, right = split_range(self._base)
        if not dots:
            return head if left == "HEAD" else revisions.resolve(left)
        if (dots, right) != ("...", "HEAD"):
            raise BlastradiusError(
                f"the base {self._base} is a range, but the editor's files are always the head. "
                f"Give {left}, or {left}... for its merge base with HEAD."
            )
        return revisions.merge_bases(revisions.commit(left), head)[0]
