"""A repository, its cache and its settings: what every edge of the product works through."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from blastradius.diff.patch import Patch
from blastradius.diff.replay import Replay
from blastradius.engine.drift import drift_of, without_file
from blastradius.engine.pipeline import Options, report_on
from blastradius.engine.policy.loading import settings_for
from blastradius.engine.policy.review import review
from blastradius.model.limits import UNLIMITED, Limits
from blastradius.model.progress import Progress, silent
from blastradius.model.report import Finding, Notice, Report
from blastradius.model.settings import Settings
from blastradius.rules.catalog import plugins
from blastradius.semantic.loader import Loader
from blastradius.semantic.program import Program
from blastradius.storage.cache.store import Cache
from blastradius.storage.recording import read_recording
from blastradius.storage.snapshot.environment import Environment, activated_environment, named_environment
from blastradius.storage.snapshot.repository import Repository
from blastradius.storage.snapshot.selection import ChangeSpec, compare
from blastradius.storage.snapshot.tree import Comparison, Snapshot
from blastradius.syntax.facts.digest import extractor_digest

__all__ = ["Options", "Workspace"]


class Workspace:
    """It may be kept for many questions, one at a time; files that did not change stay parsed."""

    def __init__(
        self,
        repo: Path | Repository,
        use_cache: bool = True,
        progress: Progress = silent,
        python: str | os.PathLike[str] | None = None,
        recording: Path | None = None,
        fetch: bool = False,
        downstream: Sequence[Path] = (),
    ) -> None:
        self._downstream = downstream
        self._fetcher = None
        if fetch:
            from blastradius.storage.packages.fetcher import Fetcher

            self._fetcher = Fetcher(use_cache, progress)
        self._recording_file = recording
        self._recording = None if recording is None else read_recording(recording)
        self._named_environment = None if python is None else named_environment(python)
        self.repository = repo if isinstance(repo, Repository) else Repository.open(repo)
        plugins.distrust(self.repository.root)
        self._cache = Cache.open(extractor_digest(), use_cache)
        self._loader = Loader(self._cache, progress)
        self._opinions = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._opinions.close()
        self._loader.close()
        self._cache.close()
        self.repository.close()

    @cached_property
    def environment(self) -> Environment | None:
        """Where the installed packages are read: as `python` says, or else the activated one."""
        return self._named_environment or activated_environment(self.repository)

    def compare(self, spec: ChangeSpec) -> Comparison:
        return self.without_recording(compare(self.repository, spec))

    def snapshot(self, rev: str | None) -> Snapshot:
        """A revision or, without one, the working tree."""
        return self.repository.revision(rev) if rev else self.repository.working_tree()

    def patch(self, comparison: Comparison, options: Options = Options()) -> Patch:
        settings = settings_for(self.repository, comparison, options.trust)
        drift, unseen = self._drift(comparison)
        snapshots = [comparison.base, comparison.head, *([drift.base] if drift else [])]
        base, head, *recorded = self._programs(snapshots, settings, options.limits)
        base.environment = head.environment = self.environment
        if options.deep:
            self._deepen(head)
        patch = Patch(base, head, comparison.changed_paths(), options.walks)
        patch.fetcher = self._fetcher
        if drift and self._recording:
            near = base if drift.head is comparison.base else head
            patch.replay = Replay(self._recording, Patch(recorded[0], near, drift.changed_paths()), unseen)
            patch.notices.append(Notice("info", patch.replay.summary))
        return patch

    def analyze(self, comparison: Comparison, options: Options = Options()) -> Report:
        return self.report(self.patch(comparison, options), comparison, options)

    def report(self, patch: Patch, comparison: Comparison, options: Options = Options()) -> Report:
        """Like `analyze`, for an asker that keeps the patch for further questions."""
        judge = partial(
            review,
            comparison=comparison,
            settings=patch.settings,
            trust=options.trust,
            repository=self.repository,
        )
        return report_on(patch, comparison, options, judge, self._in_checkouts(patch, comparison, options))

    def program(self, snapshot: Snapshot, deep: bool = False) -> Program:
        (program,) = self._programs(
            [snapshot], settings_for(self.repository, Comparison(snapshot, snapshot), "head"), UNLIMITED
        )
        if deep:
            self._deepen(program)
        return program

    def warm(self, snapshot: Snapshot) -> int:
        """Put the facts of every Python file into the cache, and say how many there are."""
        files = self.program(snapshot).files
        files.containing("import")
        self._loader.warm(snapshot, files.blobs)
        return len(files.blobs)

    def without_recording(self, comparison: Comparison) -> Comparison:
        return without_file(self._recording_file, comparison, self.repository.root)

    def _in_checkouts(self, own: Patch, comparison: Comparison, options: Options) -> list[Finding]:
        if not self._downstream:
            return []
        from blastradius.engine.downstream import downstream_findings, read_checkouts

        def patch_of(joined: Comparison) -> Patch:
            base, head = Program.of([joined.base, joined.head], own.settings, self._loader, options.limits)
            return Patch(base, head, own.changed_paths, walks=False)

        checkouts = read_checkouts(self._downstream, self.repository)
        return list(downstream_findings(checkouts, own, comparison, patch_of))

    def _drift(self, comparison: Comparison) -> tuple[Comparison | None, list[str]]:
        if self._recording is None or self._recording_file is None:
            return None, []
        return drift_of(self._recording, self._recording_file, comparison, self.repository)

    def _programs(self, snapshots: list[Snapshot], settings: Settings, limits: Limits) -> list[Program]:
        self._opinions.close()
        self._cache.flush()
        self._loader.keep_only(snapshots)
        return Program.of(snapshots, settings, self._loader, limits)

    def _deepen(self, program: Program) -> None:
        from blastradius.semantic.deep.opinion import JediOpinion

        program.second_opinion = self._opinions.enter_context(closing(JediOpinion(program)))
