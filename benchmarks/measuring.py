"""Times whole processes, and weighs all of a command's processes together."""

from __future__ import annotations

import os
import re
import resource
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

PRODUCT = str(Path(sys.executable).with_name("blastradius"))
_PARSE_EVERYTHING = """
import ast, sys
for name in filter(None, sys.stdin.read().split("\\0")):
    with open(name, "rb") as file:
        try:
            ast.parse(file.read())
        except (SyntaxError, ValueError):
            continue
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    status: int


def git(repo: Path, *arguments: str) -> str:
    return subprocess.run(
        ["git", "-C", str(repo), *arguments], check=True, capture_output=True, errors="replace"
    ).stdout


def commits_touching(repo: Path, count: int, *paths: str) -> list[str]:
    """The newest ones along first parents, oldest first."""
    listed = git(repo, "rev-list", "--first-parent", "--min-parents=1", f"-{count}", "HEAD", "--", *paths)
    return listed.split()[::-1]


def edited_lines(clone: Path, commit: str) -> set[tuple[str, int]]:
    """The base's lines that the commit changes, or adds something after."""
    found, path = set(), ""
    for line in git(clone, "diff", "-U0", "--no-renames", f"{commit}^!", "--", "*.py").split("\n"):
        if line.startswith("--- a/"):
            path = line.removeprefix("--- a/")
        elif hunk := re.match(r"@@ -(\d+)(?:,(\d+))?", line):
            first = int(hunk[1])
            found |= {(path, number) for number in range(first, first + max(int(hunk[2] or 1), 1))}
    return found


def measured(
    command: Sequence[str], folder: Path, environment: Mapping[str, str] | None = None, weigh: bool = False
) -> Cost:
    """Weighing takes a little processor time, so the runs that are timed do without. It needs Linux."""
    peak, started, null = [0.0], time.perf_counter(), subprocess.DEVNULL
    process = subprocess.Popen(
        command, cwd=folder, env={**os.environ, **(environment or {})}, stdout=null, stderr=null
    )

    def watch() -> None:
        while process.returncode is None:
            peak[0] = max(peak[0], _resident_megabytes(process.pid))
            time.sleep(0.02)

    if weigh:
        threading.Thread(target=watch, daemon=True).start()
    status = process.wait()
    return Cost(time.perf_counter() - started, peak[0], status)


def processor_seconds() -> float:
    """Of all child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def analyzed(repo: Path, change: str, cache: Path, weigh: bool = False) -> Cost:
    command = [PRODUCT, "analyze", change, "--format", "json", "--fail-on", "never"]
    cost = measured(command, repo, {"BLASTRADIUS_CACHE_DIR": str(cache)}, weigh)
    if cost.status:
        sys.exit(f"blastradius analyze {change} failed in {repo}")
    return cost


def warmed(repo: Path, rev: str, cache: Path, weigh: bool = False) -> Cost:
    return measured(
        [PRODUCT, "cache", "warm", "--rev", rev], repo, {"BLASTRADIUS_CACHE_DIR": str(cache)}, weigh
    )


def yardstick(repo: Path) -> float:
    """B: the seconds that one process takes to read and parse every Python file of the checkout."""
    names, started = git(repo, "ls-files", "-z", "*.py"), time.perf_counter()
    command = [sys.executable, "-I", "-W", "ignore", "-c", _PARSE_EVERYTHING]
    subprocess.run(command, cwd=repo, input=names, text=True, check=True)
    return time.perf_counter() - started


def megabytes_in(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 2**20


def _resident_megabytes(pid: int) -> float:
    total = 0.0
    with suppress(OSError, IndexError):
        total = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(_resident_megabytes(int(child)) for child in children.read_text().split())
    return total
