"""Runs two builds over the merged commits of histories.jsonl, and prints the findings that came and went.

Each is shown with its label from labels.jsonl: `useful`, `unwanted` or `false`. Label those that have none,
by the code and by what the author did next. A note counts only if it was lowered as often unwanted.
"""

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from tempfile import gettempdir

from benchmarks.findings.runs import ROOT, WORK_TREE, Place, Said, findings_of, histories

_HERE = Path(__file__).parent
_TRACK_RECORD = ROOT / "catalog" / "track-record.json"
_UNLABELLED = "unlabelled"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.findings", description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+", help="each named like its repository")
    parser.add_argument("--old", default="HEAD", help="a revision of this project (default: HEAD)")
    parser.add_argument("--new", default=WORK_TREE, help="another (default: the work tree)")
    parser.add_argument("--newest", type=int, metavar="N", help="only the newest N commits of each history")
    parser.add_argument("--histories", type=Path, default=_HERE / "histories.jsonl")
    parser.add_argument("--labels", type=Path, default=_HERE / "labels.jsonl")
    parser.add_argument(
        "--keep", type=Path, default=Path(gettempdir(), "blastradius-findings"), metavar="FOLDER"
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument(
        "--publish", action="store_true", help="write the new build's figures into the catalog"
    )
    options = parser.parse_args()
    listed = histories(options.histories, [clone.resolve() for clone in options.clones], options.newest)
    commits = sum(len(history.commits) for history in listed)
    rows = map(json.loads, options.labels.read_text(encoding="utf-8").splitlines())
    labels = {Place(*(row[field] for field in Place._fields)): row["label"] for row in rows}
    old, new = (
        findings_of(build, listed, options.keep, options.jobs) for build in (options.old, options.new)
    )
    for place in sorted(old.keys() | new.keys()):
        was, now = (said[place].level if place in said else "none" for said in (old, new))
        if was != now or place not in labels:
            verb = (
                "came" if was == "none" else "went" if now == "none" else "stays" if was == now else "moved"
            )
            project, commit, pattern, path, line = place
            print(
                f"{verb:5} {was} -> {now} [{labels.get(place, _UNLABELLED)}] {pattern} {project} {commit}",
                end=" ",
            )
            print(f"{path}:{line} {(new.get(place) or old[place]).message}")
    records = _track_records(new, labels)
    for pattern, record in records.items():
        print(f"{pattern}: {record['useful']} of {record['findings']} useful;", end=" ")
        print(f"lowered to notes, {record['lowered_useful']} of {record['lowered']}")
    for name, found in (("old", old), ("new", new)):
        print(f"{name}: {_summary(found, labels, commits)}")
    if options.publish:
        if unlabelled := new.keys() - labels.keys():
            sys.exit(f"Not published: label the {len(unlabelled)} findings in {options.labels} first.")
        text = json.dumps({"commits": commits, "projects": len(listed), "patterns": records}, indent=1)
        _TRACK_RECORD.write_text(text + "\n", encoding="utf-8")


def _track_records(found: Mapping[Place, Said], labels: Mapping[Place, str]) -> dict[str, dict[str, int]]:
    records: dict[str, dict[str, int]] = {}
    for place, said in found.items():
        record = records.setdefault(
            place.pattern, dict.fromkeys(("findings", "useful", "lowered", "lowered_useful"), 0)
        )
        total, useful = ("lowered", "lowered_useful") if said.level == "note" else ("findings", "useful")
        record[total] += 1
        record[useful] += labels.get(place) == "useful"
    return dict(sorted(records.items()))


def _summary(found: Mapping[Place, Said], labels: Mapping[Place, str], commits: int) -> str:
    alarms = [place for place, said in found.items() if said.level != "note"]
    drawn = len({(place.project, place.commit) for place in alarms})
    counts = Counter(f"{found[place].level} {labels.get(place, _UNLABELLED)}" for place in alarms)
    tally = ", ".join(f"{number} {kind}" for kind, number in sorted(counts.items()))
    return (
        f"{drawn} of {commits} commits ({drawn / commits:.1%}) draw an error or a warning: {tally or 'none'}"
    )


if __name__ == "__main__":
    main()
