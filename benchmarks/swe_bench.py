"""Classifies SWE-bench Verified fixes, and counts those with a caller that none of their tests reaches.

The manifest is a JSON list of objects with `id`, `project` (`owner/name`), `base` and `head`.
CLONES holds a clone of each project under its name.
"""

from __future__ import annotations

import argparse
import gc
import json
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

from blastradius.engine.history import summarized, surveyed
from blastradius.engine.workspace import Workspace


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("clones", type=Path, metavar="CLONES")
    parser.add_argument("--rows", type=Path, metavar="FILE", help="also write each fix's result here")
    arguments = parser.parse_args()
    gc.set_threshold(500_000, 1, 2)  # as the command line does
    fixes = sorted(json.loads(arguments.manifest.read_text()), key=lambda fix: (fix["project"], fix["id"]))
    rows = []
    for project, same_project in groupby(fixes, key=lambda fix: fix["project"]):
        with Workspace(arguments.clones / project.partition("/")[2]) as workspace:
            rows += [
                surveyed(workspace, f"{task['base']}..{task['head']}", task["head"], task["id"])
                for task in same_project
            ]
    if arguments.rows:
        arguments.rows.write_text(json.dumps([asdict(row) for row in rows], indent=1))
    print(json.dumps(asdict(summarized(rows)), indent=1))


if __name__ == "__main__":
    main()
