"""How many real fixes get a generated test that fails before and passes after, and how fast.

FIXES is a JSON list of objects with `id`, `base` and `head`, the last two being commits of CLONE. Options
that are not known here go to `synth`.
"""

from __future__ import annotations

import argparse
import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.measuring import git, processor_seconds
from blastradius.model.settings import Settings
from blastradius.semantic.layout import Layout
from blastradius.storage.snapshot.tree import Snapshot

SECONDS_ALLOWED = 120
# Starts a script or, after -m, a module. It needs time-machine in the project's environment.
_A_YEAR_AHEAD = """
import runpy, sys, time, time_machine
time_machine.travel(time.time() + 366 * 86400).start()
is_module = sys.argv.pop(1) if sys.argv[1] == "-m" else None
del sys.argv[0]
(runpy.run_module if is_module else runpy.run_path)(sys.argv[0], run_name="__main__")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("fixes", type=Path)
    parser.add_argument("--python", required=True, help="the interpreter that runs the project's tests")
    parser.add_argument("--without-tests", action="store_true", help="withhold the fix's edits to test code")
    parser.add_argument("--keep", type=Path, help="a folder for the generated tests and the reports")
    parser.add_argument("--into", help="a new folder of the project, where its runner finds tests")
    parser.add_argument(
        "--runner", help="with --into: 'manage.py test' or '-m pytest', to run them a year ahead"
    )
    options, passed_on = parser.parse_known_args()
    fixes = json.loads(options.fixes.read_text(encoding="utf-8"))
    told_apart = files = sound_files = 0
    for fix in fixes:
        with tempfile.TemporaryDirectory() as temporary:
            repo = checkout(fix, options, Path(temporary, "repo"))
            out = repo / options.into if options.into else Path(temporary, "out")
            started, used = time.monotonic(), processor_seconds()
            synthesis = synthesize(repo, out, ["--python", options.python, *passed_on])
            seconds, processor = time.monotonic() - started, processor_seconds() - used
            counts = seconds <= SECONDS_ALLOWED and any(
                result["verdict"] == "proves-change" for result in synthesis["results"]
            )
            told_apart += counts
            print(f"{fix['id']}  {'yes' if counts else 'no'}  {seconds:.0f} s ({processor:.0f} s CPU)")
            print(*details(synthesis), sep="\n", flush=True)
            if options.runner and synthesis["results"]:
                files += len(synthesis["files"])
                sound_files += len(synthesis["files"]) * pass_a_year_ahead(repo, synthesis, options)
            if options.keep and out.exists():
                shutil.copytree(out, options.keep / fix["id"], dirs_exist_ok=True)
    print(f"{told_apart} of {len(fixes)} fail before and pass after, within {SECONDS_ALLOWED} s")
    if options.runner:
        print(f"{sound_files} of {files} files are collected and pass a year ahead")


def checkout(fix: dict[str, str], options: argparse.Namespace, repo: Path) -> Path:
    """A clone whose last commit is the fix."""
    git(options.clone, "clone", "--shared", "--no-checkout", ".", str(repo))
    git(repo, "checkout", fix["base"])
    layout = Layout({}, Settings(), Snapshot.of({}))
    paths = git(repo, "diff", "--no-renames", "--name-only", "-z", fix["base"], fix["head"]).split("\0")[:-1]
    kept = [path for path in paths if not (options.without_tests and layout.is_test(path))]
    git(repo, "restore", "--source", fix["head"], "--staged", "--worktree", "--", *kept)
    git(repo, "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.org", "commit", "-m", "Fix")
    return repo


def synthesize(repo: Path, out: Path, options: list[str]) -> Any:
    command = [sys.executable, "-P", "-m", "blastradius", "synth", "HEAD^!", "--format", "json"]
    done = subprocess.run([*command, "--repo", str(repo), "--out", str(out), *options], capture_output=True)
    if done.returncode:
        return {"results": [], "untested": [{"target": "synth", "reason": done.stderr.decode().strip()}]}
    out.mkdir(parents=True, exist_ok=True)
    (out / "synth.json").write_bytes(done.stdout)
    return json.loads(done.stdout)


def pass_a_year_ahead(repo: Path, synthesis: Any, options: argparse.Namespace) -> bool:
    """Whether the project's own runner finds just these tests in the folder, and all of them pass."""
    command = [options.python, "-c", _A_YEAR_AHEAD, *shlex.split(options.runner), options.into]
    done = subprocess.run(command, cwd=repo, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    tests = len(synthesis["results"])
    is_sound = not done.returncode and bool(re.search(rf"Ran {tests} test|\b{tests} passed", done.stdout))
    if not is_sound:
        print("    a year ahead:", *done.stdout.splitlines()[-4:], sep="\n      ")
    return is_sound


def details(synthesis: Any) -> list[str]:
    tests = [
        f"    {result['verdict']}, {result['kind']}, {result['origin']}: {result['example'][:100]}"
        for result in synthesis["results"]
    ]
    return tests or [f"    {target['target']}: {target['reason']}" for target in synthesis["untested"][:3]]


if __name__ == "__main__":
    main()
