"""Times `analyze --fetch` on commits that move a pin, with the wheels cached, as a ratio to B."""

import argparse
import statistics
from pathlib import Path

from benchmarks.measuring import PRODUCT, measured, yardstick

_RUNS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("commits", nargs="+")
    options = parser.parse_args()
    for commit in options.commits:
        command = [PRODUCT, "analyze", f"{commit}^!", "--fetch", "--fail-on", "never"]
        if measured(command, options.clone).status:  # which fills the cache
            raise SystemExit(f"blastradius analyze {commit}^! --fetch failed")
        runs = [(measured(command, options.clone).seconds, yardstick(options.clone)) for _ in range(_RUNS)]
        seconds, unit = (statistics.median(column) for column in zip(*runs, strict=True))
        print(f"{commit}: {seconds:.1f} s, or {seconds / unit:.2f} B (B = {unit:.1f} s)")


if __name__ == "__main__":
    main()
