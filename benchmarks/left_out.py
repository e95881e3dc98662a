"""Replays real renames without their edits to templates, strings and scripts, and counts those that we flag.

The commits are those of left_out.jsonl whose repository has the name of one of the CLONES. `--select` makes
that list anew. The baseline is a grep for the old name. It finds every place by construction, once it is told
the name, so the two differ in what they flag when nothing is left out.
"""

from __future__ import annotations

import argparse
import json
from collections import Counter
from pathlib import Path

from benchmarks.left_out_selection import Rename, lines_spelling, renames_in, searched_files, user_kind
from blastradius.engine.findings import detect
from blastradius.engine.workspace import Workspace
from blastradius.model.report import Finding
from blastradius.storage.snapshot.selection import ChangeSpec
from blastradius.storage.snapshot.tree import Comparison

LIST = Path(__file__).with_suffix(".jsonl")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument(
        "--select", action="store_true", help="search the clones' histories, and write the list"
    )
    options = parser.parse_args()
    clones = [clone.resolve() for clone in options.clones]
    if options.select:
        lines = [json.dumps(rename._asdict()) + "\n" for clone in clones for rename in renames_in(clone)]
        LIST.write_text("".join(lines), encoding="utf-8")
        print(f"{len(lines)} commits")
        return
    renames = [Rename(**json.loads(line)) for line in LIST.read_text(encoding="utf-8").splitlines()]
    counts: Counter[str] = Counter()
    for clone in clones:
        with Workspace(clone) as workspace:
            for rename in renames:
                if rename.repository == clone.name:
                    counts.update(replay(workspace, clone, rename))
    for label in sorted(label for label in counts if label.startswith("commits")):
        print(
            f"{label}: {counts[f'flagged {label}']} of {counts[label]} flagged at a place that was left out"
        )
    for label in ("we flag anything", "we flag a line with the old name", "grep flags a line"):
        print(f"with nothing left out, {label}: {counts[label]} of {counts['commits']}")


def replay(workspace: Workspace, clone: Path, rename: Rename) -> list[str]:
    """Prints the commit's result, and answers with the labels that it counts for."""
    whole = workspace.compare(ChangeSpec(f"{rename.commit}^..{rename.commit}"))
    kept_back = {path: whole.base.read(path, whole=True) for path in rename.places}
    partial = Comparison(whole.base, whole.head.overlaid(kept_back, "half done"))
    hits = {
        finding.pattern
        for finding in _alarms(workspace, partial)
        if any(finding.line <= line <= finding.end_line for line in rename.places.get(finding.path, ()))
    }
    alarms = _alarms(workspace, whole)
    users = sorted({user_kind(path) for path in rename.places})
    print(
        f"{'hit ' if hits else 'MISS'} {clone.name} {rename.commit[:9]}",
        f"{rename.kind}: {rename.old} -> {rename.new} ({', '.join(users)})",
        *sorted(hits),
        flush=True,
    )
    groups = ["commits", f"commits of {clone.name}", *(f"commits with a {user} left out" for user in users)]
    outcomes = {
        "we flag anything": alarms,
        "we flag a line with the old name": [alarm for alarm in alarms if rename.old in alarm.source],
        "grep flags a line": lines_spelling(clone, rename.commit, rename.old, *searched_files()),
    }
    flagged = [f"flagged {group}" for group in groups if hits]
    return [*groups, *flagged, *(label for label, found in outcomes.items() if found)]


def _alarms(workspace: Workspace, comparison: Comparison) -> list[Finding]:
    findings = detect(workspace.patch(comparison), hears_witness=False)
    return [finding for finding in findings if finding.level != "note" and finding.side == "head"]


if __name__ == "__main__":
    main()
