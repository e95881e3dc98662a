"""The `record` command's work. The suite runs in the checkout with the user's variables, as by hand."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from blastradius.engine.workspace import Workspace
from blastradius.execution.record.assembly import Assembly, Results
from blastradius.execution.verify.guest.suite_trace import JOB_VARIABLE
from blastradius.execution.verify.isolation import Isolation, lacks_pytest, refuse_windows, search_path
from blastradius.execution.verify.revisions import Revisions
from blastradius.execution.verify.run_environment import boot_command
from blastradius.execution.verify.runner_choice import RunnerChoice
from blastradius.execution.verify.scratch_folder import scratch_folder
from blastradius.model.errors import BlastradiusError
from blastradius.semantic.program import Program
from blastradius.storage.recording import Recording, write_recording
from blastradius.storage.snapshot.tree import Comparison, differing_paths

_SECONDS_TO_END = 5


class Recorded(NamedTuple):
    recording: Recording
    has_failures: bool


def record_suite(workspace: Workspace, python: str | None, output: Path) -> Recorded:
    refuse_windows()
    repository = workspace.repository
    root = repository.root.resolve()
    if output.is_dir() or not os.access(output.absolute().parent, os.W_OK):
        raise BlastradiusError(f"cannot write {output}. Give --output a file in a folder that exists.")
    interpreter = Isolation(python).interpreter(root / repository.prefix)
    before = repository.working_tree()
    commit = repository.revisions.resolve("HEAD").commit
    with scratch_folder() as scratch:
        status = _run(interpreter, workspace.program(before), root, repository.prefix.rstrip("/"), scratch)
        results = Results(scratch / "results")
        _refuse_empty(results, interpreter)
        after = repository.working_tree()
        assembly = Assembly(
            results, workspace.program(after), set(differing_paths(before.files, after.files))
        )
        files = {path: blob for path, blob in before.files.items() if root / path != output.resolve()}
        recording = assembly.recording(root, commit, files)
    write_recording(recording, output)
    return Recorded(recording, bool(status or results.subjects("failed")))


def _run(interpreter: str, program: Program, root: Path, folder: str, scratch: Path) -> int:
    """The exit status, which is 0 unless the runner crashed."""
    snapshot = program.snapshot
    choice = RunnerChoice(snapshot, program.layout)
    runner = choice.for_folder(folder)
    command = boot_command(interpreter, scratch / "tools", "suite_start")
    (scratch / "results").mkdir()
    added = [*program.pytest.added_options(folder, "-p"), os.environ.get("PYTEST_ADDOPTS", "")]
    job = {
        "root": str(root),
        "files": list(snapshot.files),
        "runner": runner.kind,
        "test_files": choice.test_files(folder),
        "has_cache": not any("no:cacheprovider" in option for option in added),
        "scripts": _scripts_beside(interpreter),
        "results": str(scratch / "results"),
        "spare": str(_spare_coverage(scratch / "spare")),
    }
    (scratch / "job.json").write_text(json.dumps(job))
    # The checkout goes first, or an installed copy of the project would run in its place.
    roots = Revisions(Comparison(snapshot, snapshot), program.settings).import_roots[0]
    path = [*(str(root / name) for name in roots), os.environ.get("PYTHONPATH"), str(scratch / "tools")]
    own = {
        JOB_VARIABLE: str(scratch / "job.json"),
        "PYTHONPATH": os.pathsep.join(filter(None, path)),
        "PATH": search_path(interpreter),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    cwd = root / (runner.folder if runner.kind == "django" else folder)
    try:
        suite = subprocess.Popen(
            command, cwd=cwd, env=os.environ | own, stdin=subprocess.DEVNULL, stdout=sys.stderr
        )
    except OSError as error:
        raise BlastradiusError(f"cannot start {interpreter}: {error.strerror}. Check --python.") from error
    try:
        return suite.wait()
    finally:
        _end(suite)


def _end(suite: subprocess.Popen[bytes]) -> None:
    suite.terminate()
    try:
        suite.wait(_SECONDS_TO_END)
    except subprocess.TimeoutExpired:
        suite.kill()
        suite.wait()


def _scripts_beside(interpreter: str) -> list[str]:
    """The commands of a virtual environment, among which are the project's own."""
    folder = Path(interpreter).parent
    return os.listdir(folder) if (folder.parent / "pyvenv.cfg").exists() else []


def _spare_coverage(folder: Path) -> Path:
    """Ours, for an interpreter that has none. Another version of Python runs it without its C part."""
    spec = find_spec("coverage")
    if spec and spec.origin:
        shutil.copytree(Path(spec.origin).parent, folder / "coverage")
    return folder


def _refuse_empty(results: Results, interpreter: str) -> None:
    if reasons := results.subjects("no-coverage"):
        raise BlastradiusError(
            f"{interpreter} has no coverage.py that works ({min(reasons)}). Install `coverage` there."
        )
    if results.events["no-pytest"]:
        raise lacks_pytest(interpreter)
    if not results.events["ended"]:
        raise BlastradiusError(
            "no test ran, so nothing was recorded; the runner's output is above. "
            f"Check that {interpreter} has the project's dependencies, or name another with --python."
        )
