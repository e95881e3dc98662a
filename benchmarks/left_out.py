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
_QUESTIONS = (
    "half done, flagged at a place left out",
    "whole, flagged at a line with the old name",
    "whole, flagged anywhere",
)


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
    print(f"\n{'of ' + str(counts['commits']) + ' commits':44} blastradius  grep")
    for question in _QUESTIONS:
        print(f"{question:44} {counts[f'ours: {question}']:11} {counts[f'grep: {question}']:5}")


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
    stale = [alarm for alarm in alarms if rename.old in alarm.source]
    spelled = lines_spelling(clone, rename.commit, rename.old, *searched_files())
    answers = {"ours": (hits, stale, alarms), "grep": (rename.places, spelled, spelled)}
    labels = [
        f"{tool}: {question}"
        for tool, found in answers.items()
        for question, places in zip(_QUESTIONS, found, strict=True)
        if places
    ]
    for alarm in alarms:
        print(f"     whole: {alarm.path}:{alarm.line} {alarm.level} {alarm.pattern}")
    return [*groups, *(f"flagged {group}" for group in groups if hits), *labels]


def _alarms(workspace: Workspace, comparison: Comparison) -> list[Finding]:
    findings = detect(workspace.patch(comparison), hears_witness=False)
    return [finding for finding in findings if finding.level != "note" and finding.side == "head"]


if __name__ == "__main__":
    main()
