"""`record` and `tests --recording` beside pytest-testmon, on the newest commits that touch SOURCE.

Both tools record a commit's parent and select for the commit. A test is needed if pytest-cov sees it run a
line that the commit adds or, on the parent, one that it removes. The commits are checked out in CLONE, which
must be installed as editable in an environment with pytest-cov and pytest-testmon.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from coverage import CoverageData

from benchmarks.measuring import PRODUCT, commits_touching, git, processor_seconds
from blastradius.execution.verify.guest.selectors import selects

TOOLS = ("blastradius", "testmon")
_HUNK = re.compile(r"@@ -(\d+),?(\d*) \+(\d+),?(\d*) @@")


class Replay:
    def __init__(self, clone: Path, python: str, scratch: Path) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self._clone = clone
        self._python = python
        self._pytest = [python, "-m", "pytest", "-q"]
        self._scratch = scratch

    def sets_for(self, commit: str) -> dict[str, set[str]]:
        """The commit's tests: `all`, `needed`, and what each tool selects."""
        recording = str(self._scratch / "recording.json.gz")
        for file in self._scratch.iterdir():
            file.unlink()
        git(self._clone, "checkout", f"{commit}^")
        needed = self._running_lines(commit, is_head=False)
        self._run("suite", *self._pytest)
        self._run("testmon records", *self._pytest, "--testmon")
        self._run("blastradius records", PRODUCT, "record", "--python", self._python, "--output", recording)
        git(self._clone, "checkout", commit)
        needed |= self._running_lines(commit, is_head=True)
        tests = self._collected("collection")
        selectors = self._run("blastradius selects", PRODUCT, "tests", "HEAD^!", "--recording", recording)
        return {
            "all": tests,
            "needed": needed & tests,
            "blastradius": {test for test in tests if any(selects(it, test) for it in selectors)},
            "testmon": self._collected("testmon selects", "--testmon", "--testmon-nocollect"),
        }

    def _collected(self, step: str, *options: str) -> set[str]:
        return {line for line in self._run(step, *self._pytest, "--collect-only", *options) if "::" in line}

    def _running_lines(self, commit: str, is_head: bool) -> set[str]:
        self._run("", *self._pytest, "--cov=.", "--cov-context=test", "--cov-report=")
        data = CoverageData(str(self._scratch / "coverage"))
        data.read()
        return {
            context.rpartition("|")[0]
            for path, lines in changed_lines(self._clone, commit, is_head)
            for line, contexts in data.contexts_by_lineno(str(self._clone / path)).items()
            for context in (contexts if line in lines else ())
        }

    def _run(self, step: str, *command: str) -> list[str]:
        files = {"TESTMON_DATAFILE": "testmon", "COVERAGE_FILE": "coverage"}
        variables = os.environ | {name: str(self._scratch / file) for name, file in files.items()}
        before = processor_seconds()
        done = subprocess.run(command, cwd=self._clone, env=variables, capture_output=True, text=True)
        if done.returncode not in (0, 1, 5):  # tests may fail, and none may be selected
            raise SystemExit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
        self.seconds[step].append(processor_seconds() - before)
        return done.stdout.splitlines()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("source", help="a folder of the clone")
    parser.add_argument("--python", required=True, help="the interpreter that runs the project's tests")
    parser.add_argument("--commits", type=int, default=10)
    options = parser.parse_args()
    clone, totals = options.clone.resolve(), Counter[str]()
    start = git(clone, "rev-parse", "HEAD").strip()
    with tempfile.TemporaryDirectory() as scratch:
        replay = Replay(clone, options.python, Path(scratch))
        try:
            for commit in commits_touching(clone, options.commits, options.source):
                sets = replay.sets_for(commit)
                sets |= {f"missed by {tool}": sets["needed"] - sets[tool] for tool in TOOLS}
                sizes = {name: len(tests) for name, tests in sets.items()}
                totals.update(sizes)
                print(commit[:8], *(f"{name} {size}" for name, size in sizes.items()), sep="  ", flush=True)
        finally:
            git(clone, "checkout", start)
    for name, size in totals.items():
        print(f"{name}: {size:,} ({size / totals['all']:.1%})")
    for step in filter(None, replay.seconds):
        print(f"{step}: median {median(replay.seconds[step]):.1f} s of processor time")


def changed_lines(clone: Path, commit: str, is_head: bool) -> Iterator[tuple[str, range]]:
    path = ""
    for line in git(clone, "diff", "-U0", "--no-renames", f"{commit}^", commit, "--", "*.py").splitlines():
        if line.startswith("diff --git "):
            path = line.rpartition(" b/")[2]
        elif hunk := _HUNK.match(line):
            first, count = hunk.group(3, 4) if is_head else hunk.group(1, 2)
            yield path, range(int(first), int(first) + int(count or 1))


if __name__ == "__main__":
    main()
