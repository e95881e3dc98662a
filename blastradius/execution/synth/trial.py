"""Runs tests that exist in neither revision, at the place where they will be written."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from posixpath import join

from blastradius.execution.synth.drafts import Draft
from blastradius.execution.synth.placement import Placement
from blastradius.execution.synth.style import Style
from blastradius.execution.synth.writing import Sheet, node_of, text_of
from blastradius.execution.verify.guest.selectors import selects
from blastradius.execution.verify.run_environment import RunEnvironment
from blastradius.execution.verify.runs import Outcomes, Run, run_tests
from blastradius.execution.verify.verdicts import Result, judge
from blastradius.model.progress import Progress

_SESSION_FIXTURE = re.compile(rb"scope=.(session|package)")


class Trial:
    def __init__(
        self, environment: RunEnvironment, placement: Placement, repeats: int, progress: Progress
    ) -> None:
        self.placement = placement
        self._environment = environment
        self._repeats = repeats
        self._progress = progress
        self._style = Style(environment.revisions)

    def text_of(self, sheet: Sheet, results: Mapping[str, Result]) -> str:
        return text_of(sheet, results, self.placement.prelude_lines, self._style)

    def verdicts(self, files: Mapping[str, str]) -> dict[str, list[Result]]:
        """By file name."""
        results = [
            result
            for paths in self._batches(files)
            for result in judge(self._environment, paths, Run("head"), self._repeats, self._progress)
        ]
        return {
            name: [result for result in results if selects(self.path_of(name), result.test)] for name in files
        }

    def on_head(self, groups: list[list[Draft]]) -> list[tuple[str, ...]]:
        """For each draft, why it did not pass: the empty string if it did. A group shares one file."""
        sheets = [
            Sheet(f"test_blastradius_trial_{number}.py", tuple(group)) for number, group in enumerate(groups)
        ]
        outcomes: dict[str, Outcomes] = {}
        for paths in self._batches({sheet.name: self.text_of(sheet, {}) for sheet in sheets}):
            outcomes |= dict.fromkeys(paths, run_tests(self._environment, Run("head"), paths))
        paths = [self.path_of(sheet.name) for sheet in sheets]
        return [
            tuple(_failure(outcomes[path], path, draft) for draft in group)
            for path, group in zip(paths, groups, strict=True)
        ]

    def path_of(self, name: str) -> str:
        return join(self.placement.folder, name)

    def _batches(self, files: Mapping[str, str]) -> Iterator[list[str]]:
        """Lays the files out. One with its own copy of a session's fixture must run alone."""
        self._environment.extra_files = {self.path_of(name): text.encode() for name, text in files.items()}
        alone = [
            path for path, text in self._environment.extra_files.items() if _SESSION_FIXTURE.search(text)
        ]
        yield from ([path] for path in alone)
        yield [path for path in self._environment.extra_files if path not in alone]
        self._environment.extra_files = {}


def without_place(reason: str, path: str) -> str:
    """A line of a file on trial is none that the user could look up."""
    return re.sub(rf" at {re.escape(path)}:\d+", "", reason)


def _failure(outcomes: Outcomes, path: str, draft: Draft) -> str:
    node = f"{path}::{node_of(draft)}"
    cases = [test for test in outcomes.tests if selects(node, test)] or [node]
    failed = (outcome for outcome in map(outcomes.of, cases) if outcome.status != "passed")
    return next((without_place(outcome.detail, path) or outcome.status for outcome in failed), "")
