"""Replays real commits that moved a pin, with `--fetch` and with nothing but their changes to the pins.

bumps.jsonl lists them. Some commits also changed Python code; their subject names the package,
and they are not about a linter, stubs or the project's own version. Each is model-labelled from its diff,
before any run, by what the old code does with the new release: `name` if a name or an argument is gone,
`behaviour` if it fails or goes wrong in another way, `nothing` if it still works. `alone` commits changed
only files that list packages; they are evenly spaced among those of each application.

A hit is an error or a warning at a line that the commit edited. The baseline flags every import of a package
whose pin moved, which takes no download.
"""

from __future__ import annotations

import argparse
import gc
import json
from collections import Counter
from pathlib import Path

from benchmarks.measuring import edited_lines
from blastradius.engine.workspace import Options, Workspace
from blastradius.model.report import Finding, Report
from blastradius.semantic.packages.listings import listings
from blastradius.storage.snapshot.selection import ChangeSpec
from blastradius.storage.snapshot.tree import Comparison

LIST = Path(__file__).with_suffix(".jsonl")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--labels", nargs="+", default=["name", "behaviour", "nothing", "alone"])
    options = parser.parse_args()
    gc.set_threshold(200_000)  # syntax trees make the usual collections slow
    rows = [json.loads(line) for line in LIST.read_text(encoding="utf-8").splitlines()]
    counts: Counter[tuple[str, str]] = Counter()
    for clone in (clone.resolve() for clone in options.clones):
        with Workspace(clone, fetch=True) as workspace:
            for row in rows:
                if row["repository"] == clone.name and row["label"] in options.labels:
                    counts.update((row["label"], fact) for fact in replay(workspace, clone, row["commit"]))
    facts = ("commits", "compared", "hit", "error", "warning", "baseline hit", "baseline flags")
    print(f"\n{'':10}", *(f"{fact:>15}" for fact in facts))
    for label in options.labels:
        print(f"{label:10}", *(f"{counts[label, fact]:15}" for fact in facts))


def replay(workspace: Workspace, clone: Path, commit: str) -> list[str]:
    """Prints the commit's errors and warnings, and answers with what it counts for."""
    report, edited = _pins_alone(workspace, commit), edited_lines(clone, commit)
    loud = [finding for finding in report.findings if finding.level != "note"]
    imports = [user.rpartition(":") for moved in report.dependencies for user in moved.users]
    facts = {
        "commits": True,
        "compared": any(moved.checked == "both" for moved in report.dependencies),
        "hit": any(_is_at(finding, edited) for finding in loud),
        "error": any(finding.level == "error" for finding in loud),
        "warning": any(finding.level == "warning" for finding in loud),
        "baseline hit": any((path, int(line)) in edited for path, _, line in imports),
        "baseline flags": bool(imports),
    }
    found = [fact for fact, holds in facts.items() if holds]
    print(clone.name, commit[:10], *found[1:], sep="  ", flush=True)
    for finding in {finding.message: finding for finding in loud}.values():
        mark = "*" if _is_at(finding, edited) else " "
        print(f"  {mark} {finding.level} {finding.path}:{finding.line} {finding.message}")
    return found


def _pins_alone(workspace: Workspace, commit: str) -> Report:
    whole = workspace.compare(ChangeSpec(f"{commit}^!", False, None, None))
    listed = {path for side in (whole.base, whole.head) for path in listings(workspace.program(side))}
    pins = {
        path: whole.head.read(path) if path in whole.head.files else None
        for path in whole.changed_paths()
        if path in listed
    }
    comparison = Comparison(whole.base, whole.base.overlaid(pins, "pins alone"))
    return workspace.analyze(comparison, Options(walks=False, hears_witness=False))


def _is_at(finding: Finding, lines: set[tuple[str, int]]) -> bool:
    return any((finding.path, line) in lines for line in range(finding.line, finding.end_line + 1))


if __name__ == "__main__":
    main()
