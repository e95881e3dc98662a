"""Times blastradius beside ty and pyrefly on the newest commits of each clone, as whole processes.

To say what a commit broke, a checker must check the whole project twice: at the base and at the head. Neither
keeps a cache between runs, and no dependency is installed. blastradius runs with an empty cache, and with one
that has seen the base.
"""

from __future__ import annotations

import argparse
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import analyzed, commits_touching, git, measured, warmed
from benchmarks.peers import installed

_CHECKERS = ("ty", "pyrefly")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--peers", type=Path, required=True, help="where to install the checkers")
    parser.add_argument("--count", type=int, default=2)
    options = parser.parse_args()
    programs = {name: installed(options.peers, name) for name in _CHECKERS}
    rows = []
    for clone in (clone.resolve() for clone in options.clones):
        for commit in commits_touching(clone, options.count, "*.py"):
            rows.append(_seconds(clone, commit, programs))
            print(clone.name, commit[:10], *(f"{name} {it:.1f} s" for name, it in rows[-1].items()), sep="  ")
    for name in rows[0]:
        seconds = statistics.median(row[name] for row in rows)
        ratio = statistics.median(row[name] / row["warm"] for row in rows)
        print(f"{name}: a median of {seconds:.1f} s, and {ratio:.1f} times our warm run")


def _seconds(clone: Path, commit: str, programs: dict[str, str]) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        scratch, change = Path(folder), f"{commit}^..{commit}"
        warmed(clone, f"{commit}^", scratch / "warm")
        found = {cache: analyzed(clone, change, scratch / cache).seconds for cache in ("warm", "cold")}
        git(scratch, "clone", "-q", "--shared", "--no-checkout", str(clone), "tree")
        git(scratch / "tree", "sparse-checkout", "set", "--no-cone", "*.py", "*.pyi")
        for side in (f"{commit}^", commit):
            git(scratch / "tree", "checkout", "-q", "--force", side)
            for name in (
                "pyrefly.toml",
                "ty.toml",
            ):  # in place of the project's own, which may leave much out
                (scratch / "tree" / name).write_text("", encoding="utf-8")
            for name, program in programs.items():
                cost = measured([program, "check"], scratch / "tree")
                if cost.status not in (0, 1):
                    raise SystemExit(f"{name} exited with status {cost.status} in {clone.name}")
                found[name] = found.get(name, 0) + cost.seconds
    return found


if __name__ == "__main__":
    main()
