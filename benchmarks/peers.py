"""The tools that a user would pick instead, each on its nearest job and in an environment of its own."""

from __future__ import annotations

import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import commits_touching, git, measured

_STEPS = 5
_TIME_LIMIT = 40  # in B


def timed(source: Path, package: str, home: Path, scratch: Path, unit: float) -> Iterator[tuple[str, str]]:
    """Cold on one commit; warm on each of the next few, with whatever the tool kept."""
    repo = scratch / "for-peers"  # some of them write into the repository
    git(scratch, "clone", "-q", "--shared", str(source), repo.name)
    first, *later = commits_touching(repo, _STEPS + 1, f"{package}/*.py")

    def ratio(commit: str, *commands: list[str]) -> float:
        git(repo, "checkout", "-q", commit)
        costs = [measured(["timeout", str(int(_TIME_LIMIT * unit)), *command], repo) for command in commands]
        if failed := [cost.status for cost in costs if cost.status not in (0, 1, 124)]:
            sys.exit(f"{commands[0][0]} exited with status {failed[0]}")
        return sum(cost.seconds for cost in costs) / unit

    def said(figure: float) -> str:
        return f"{figure:.2f} B" if figure < _TIME_LIMIT * 0.97 else f"stopped at {_TIME_LIMIT} B"

    graph = installed(home, "code-review-graph")
    detect = [graph, "detect-changes", "--base", "HEAD~1"]
    yield "code-review-graph, cold", said(ratio(first, [graph, "build", "--skip-flows"], detect))
    updates = [ratio(commit, [graph, "update", "--skip-flows"], detect) for commit in later]
    yield "code-review-graph, warm", said(statistics.median(updates))

    mypy = [installed(home, "mypy"), "--ignore-missing-imports", "--check-untyped-defs", "-p", package]
    yield f"mypy on {package}/, cold", said(ratio(first, mypy))
    yield f"mypy on {package}/, warm", said(statistics.median(ratio(commit, mypy) for commit in later))

    griffe = [installed(home, "griffe"), "check", package, "--against", "HEAD~1"]
    yield "griffe check (keeps no cache)", said(ratio(first, griffe))
    pyan = [installed(home, "pyan3"), *git(repo, "ls-files", f"{package}/*.py").split(), "--uses", "--dot"]
    yield f"pyan3 on {package}/ (keeps no cache)", said(ratio(first, pyan))


def installed(home: Path, name: str) -> str:
    program = home.resolve() / name / "bin" / name
    if not program.exists():
        subprocess.run([sys.executable, "-m", "venv", home / name], check=True)
        subprocess.run([home / name / "bin" / "pip", "install", "--quiet", name], check=True)
    return str(program)
