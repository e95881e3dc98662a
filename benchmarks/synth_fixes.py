"""How many real fixes get a generated test that tells base and head apart, and how fast.

FIXES is a JSON list of objects with `id`, `base` and `head`, the last two being commits of CLONE.
"""

from __future__ import annotations

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from blastradius.model.settings import Settings
from blastradius.semantic.layout import Layout
from blastradius.storage.snapshot.tree import Snapshot

SECONDS_ALLOWED = 120


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("fixes", type=Path)
    parser.add_argument("--python", required=True, help="the interpreter that runs the project's tests")
    parser.add_argument("--without-tests", action="store_true", help="withhold the fix's edits to test code")
    parser.add_argument("--keep", type=Path, help="a folder for the generated tests and the reports")
    options = parser.parse_args()
    fixes = json.loads(options.fixes.read_text(encoding="utf-8"))
    told_apart = 0
    with tempfile.TemporaryDirectory() as temporary:
        for fix in fixes:
            out = (options.keep or Path(temporary)) / fix["id"]
            started, used = time.monotonic(), processor_seconds()
            synthesis = synthesize(fix, options, out)
            seconds = time.monotonic() - started
            counts = bool(synthesis["results"]) and seconds <= SECONDS_ALLOWED
            told_apart += counts
            processor = processor_seconds() - used
            print(f"{fix['id']}  {'yes' if counts else 'no'}  {seconds:.0f} s ({processor:.0f} s CPU)")
            print(*details(synthesis), sep="\n", flush=True)
    print(f"{told_apart} of {len(fixes)} told apart within {SECONDS_ALLOWED} s")


def synthesize(fix: dict[str, str], options: argparse.Namespace, out: Path) -> Any:
    change, patch = [f"{fix['base']}..{fix['head']}"], b""
    if options.without_tests:
        change, patch = ["--diff", "-", "--base", fix["base"]], source_patch(options.clone, fix)
    command = [sys.executable, "-P", "-m", "blastradius", "synth", *change, "--format", "json"]
    command += ["--repo", str(options.clone), "--python", options.python, "--out", str(out)]
    done = subprocess.run(command, input=patch, capture_output=True)
    if done.returncode:
        return {"results": [], "untested": [{"target": "synth", "reason": done.stderr.decode().strip()}]}
    out.mkdir(parents=True, exist_ok=True)
    (out / "synth.json").write_bytes(done.stdout)
    return json.loads(done.stdout)


def details(synthesis: Any) -> list[str]:
    tests = [
        f"    {result['verdict']}, {result['kind']}, {result['origin']}: {result['example'][:100]}"
        for result in synthesis["results"]
    ]
    return tests or [f"    {target['target']}: {target['reason']}" for target in synthesis["untested"][:3]]


def source_patch(clone: Path, fix: dict[str, str]) -> bytes:
    diff = ["git", "-C", str(clone), "diff", "--no-renames", fix["base"], fix["head"]]
    paths = subprocess.check_output([*diff, "--name-only", "-z"], text=True).split("\0")[:-1]
    layout = Layout({}, Settings(), Snapshot.of({}))
    return subprocess.check_output([*diff, "--", *(path for path in paths if not layout.is_test(path))])


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    main()
