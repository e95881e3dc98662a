"""Cold and warm time, memory and cache size on a clone's newest commits, and the same for other tools."""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks import peers
from benchmarks.measuring import (
    PRODUCT,
    analyzed,
    commits_touching,
    git,
    measured,
    megabytes_in,
    warmed,
    yardstick,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path, help="a clone with its files checked out")
    parser.add_argument("--count", type=int, default=40, help="commits to time warm; a fifth are timed cold")
    parser.add_argument(
        "--peers", type=Path, metavar="DIR", help="also time other tools, installed under DIR"
    )
    parser.add_argument("--package", help="the folder that the other tools read (default: the clone's name)")
    arguments = parser.parse_args()
    repo = arguments.repo.resolve()
    first, *commits = commits_touching(repo, arguments.count + 1, "*.py")
    yardsticks = [yardstick(repo)]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        cold = [analyzed(repo, f"{commit}^!", scratch / commit).seconds for commit in commits[::5]]
        yardsticks.append(yardstick(repo))
        filling = warmed(repo, first, scratch / "warm")
        warm = [analyzed(repo, f"{commit}^!", scratch / "warm").seconds for commit in commits]
        slowest = commits[warm.index(max(warm))]
        memory = analyzed(repo, f"{slowest}^!", scratch / "weighed", weigh=True).megabytes
        prose = [analyzed(repo, f"{commit}^!", scratch / commit).seconds for commit in _without_python(repo)]
        unit = statistics.median([*yardsticks, yardstick(repo)])
        print(f"B = {unit:.2f} s")
        for label, seconds in (
            ("warm cache, median", statistics.median(warm)),
            ("warm cache, 95th percentile", statistics.quantiles(warm, n=20, method="inclusive")[-1]),
            ("empty cache, median", statistics.median(cold)),
            ("no Python in the patch, empty cache", statistics.median(prose or [float("nan")])),
            ("cache warm", filling.seconds),
        ):
            print(f"{label}: {seconds / unit:.2f} B")
        print(f"peak memory of all processes, slowest commit, empty cache: {memory:.0f} MB")
        print(f"cache size: {megabytes_in(scratch / 'warm'):.0f} MB")
        _start_up(repo)
        if arguments.peers:
            for label, result in peers.timed(
                repo, arguments.package or repo.name, arguments.peers, scratch, unit
            ):
                print(f"{label}: {result}", flush=True)


def _without_python(repo: Path) -> list[str]:
    others = commits_touching(repo, 60, ":!*.py")
    return [
        other
        for other in others
        if not git(repo, "diff-tree", "-r", "--name-only", f"{other}^", other, "--", "*.py")
    ][-5:]


def _start_up(repo: Path) -> None:
    commands = {
        "--version": (PRODUCT, "--version"),
        "--help": (PRODUCT, "--help"),
        "importing typer alone": (sys.executable, "-c", "import typer"),
    }
    bare = sys.executable, "-c", "pass"
    for label, command in commands.items():
        # In pairs, since a machine's pace drifts by more than these runs differ.
        ratios = [measured(command, repo).seconds / measured(bare, repo).seconds for _ in range(15)]
        print(f"{label}: {statistics.median(ratios):.1f} times python -c pass")


if __name__ == "__main__":
    main()
