"""The Python API. `blastradius` re-exports it."""

from __future__ import annotations

import os
from pathlib import Path

from blastradius.engine.workspace import Options, Workspace
from blastradius.model.report import Report
from blastradius.storage.snapshot.selection import ChangeSpec


def analyze(
    change: str | None = None,
    *,
    repo: str | os.PathLike[str] = ".",
    staged: bool = False,
    diff: str | bytes | None = None,
    base: str | None = None,
    deep: bool = False,
    cache: bool = True,
    python: str | os.PathLike[str] | None = None,
    fetch: bool = False,
) -> Report:
    """What `blastradius analyze` reports. `diff` is the text of a patch, not a file name.

    Raises `BlastradiusError` where the command would exit with status 2 for bad input.
    """
    spec = ChangeSpec(change, staged, diff.encode() if isinstance(diff, str) else diff, base)
    with Workspace(Path(repo), cache, python=python, fetch=fetch) as workspace:
        return workspace.analyze(workspace.compare(spec), Options(deep=deep))
