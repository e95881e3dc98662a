"""From a change that a user names to its report and an environment in which both sides can run."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from blastradius.diff.patch import Patch
from blastradius.engine.workspace import Workspace
from blastradius.execution.verify.isolation import Isolation, refuse_windows
from blastradius.execution.verify.revisions import Revisions
from blastradius.execution.verify.run_environment import RunEnvironment, open_environment
from blastradius.model.report import Report
from blastradius.storage.snapshot.selection import ChangeSpec


@contextmanager
def open_change(
    workspace: Workspace, spec: ChangeSpec, isolation: Isolation
) -> Iterator[tuple[RunEnvironment, Report, Patch]]:
    refuse_windows()
    comparison = workspace.compare(spec)
    patch = workspace.patch(comparison)
    report = workspace.report(patch, comparison)
    repository = workspace.repository
    with open_environment(
        repository.root, repository.prefix, Revisions(comparison, patch.settings), isolation
    ) as environment:
        yield environment, report, patch
