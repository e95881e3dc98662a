"""Runs one build over the listed histories. A commit's results are kept, so a run can stop and go on."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.measuring import git

ROOT = Path(__file__).parents[2]
WORK_TREE = "."
_WORKER = Path(__file__).with_name("worker.py")
_BATCH = 20
SHORT_ID = 10


class History(NamedTuple):
    clone: Path
    commits: list[str]


class Place(NamedTuple):
    """What a label is attached to."""

    project: str
    commit: str
    pattern: str
    path: str
    line: int


class Said(NamedTuple):
    level: str
    message: str


def histories(listing: Path, clones: Sequence[Path], newest: int | None) -> list[History]:
    """For each clone, the listed number of first-parent commits that touch Python, back from its tip."""
    rows = map(json.loads, listing.read_text(encoding="utf-8").splitlines())
    listed = {row["repository"].partition("/")[2]: row for row in rows}
    found = []
    for clone in clones:
        if (row := listed.get(clone.name)) is None:
            sys.exit(
                f"{listing} lists no history for {clone.name}. Name the clone one of: {', '.join(listed)}"
            )
        count = min(row["commits"], newest or row["commits"])
        commits = git(
            clone, "rev-list", "--first-parent", "--min-parents=1", f"-{count}", row["tip"], "--", "*.py"
        )
        found.append(History(clone, commits.split()))
    return found


def findings_of(build: str, listed: Sequence[History], kept: Path, jobs: int) -> dict[Place, Said]:
    """`build` is a revision of this project, or WORK_TREE, whose results are never kept."""
    with TemporaryDirectory() as scratch:
        source, results = ROOT, Path(scratch, "results")
        if build != WORK_TREE:
            revision = git(ROOT, "rev-parse", "--verify", f"{build}^{{commit}}").strip()
            source, results = Path(scratch, "build"), kept / revision
            git(ROOT, "clone", "--quiet", "--shared", "--no-checkout", ".", str(source))
            git(source, "checkout", "--quiet", revision)
        results.mkdir(parents=True, exist_ok=True)
        batches = [batch for history in listed for batch in _batches_to_do(history, results)]
        with ThreadPoolExecutor(jobs) as pool:
            list(pool.map(partial(_analyze, source, results), batches))
        return {place: said for history in listed for place, said in _read(history, results).items()}


def _batches_to_do(history: History, results: Path) -> list[History]:
    commits = [commit for commit in history.commits if not (results / f"{commit}.json").exists()]
    return [History(history.clone, commits[at : at + _BATCH]) for at in range(0, len(commits), _BATCH)]


def _analyze(source: Path, results: Path, batch: History) -> None:
    command = [sys.executable, "-P", str(_WORKER), str(batch.clone), *batch.commits]
    environment = {**os.environ, "PYTHONPATH": str(source)}
    printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    for line in printed.splitlines():
        (results / f"{json.loads(line)['commit']}.json").write_text(line, encoding="utf-8")


def _read(history: History, results: Path) -> dict[Place, Said]:
    found: dict[Place, Said] = {}
    for commit in history.commits:
        result = json.loads((results / f"{commit}.json").read_text(encoding="utf-8"))
        for failure in result["failures"]:
            print(f"failed: {history.clone.name} {commit[:SHORT_ID]} {failure}")
        for finding in result["findings"]:
            place = Place(history.clone.name, commit[:SHORT_ID], *(finding[key] for key in Place._fields[2:]))
            found.setdefault(place, Said(finding["level"], finding["message"]))
    return found
