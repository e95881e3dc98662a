"""Which tests `verify` runs."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from posixpath import dirname

from blastradius.execution.verify.guest.selectors import selects
from blastradius.execution.verify.revisions import Revisions
from blastradius.execution.verify.run_environment import RunEnvironment
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Change, Report
from blastradius.semantic.layout import Layout
from blastradius.semantic.pytest_settings import matches_name

OUTSIDE_FOLDER = "blastradius_tests"


def own_tests(report: Report, revisions: Revisions) -> list[str]:
    """The tests that the patch adds or edits, and whole files of which the analysis could not say."""
    head = revisions.snapshots["head"]
    unread = {skipped.path for skipped in report.skipped}
    files = [
        path
        for path in revisions.changed_test_paths
        if path in head.files and revisions.layout.is_test_file(path)
    ]
    return [*report.patch_tests, *(path for path in files if path in unread)]


def edited_base_tests(report: Report, revisions: Revisions, reached: list[str]) -> list[str]:
    """The base's tests whose outcome the patch could have changed by editing test code."""
    base = revisions.snapshots["base"]
    edited: list[str] = []
    for path in revisions.changed_test_paths:
        if not revisions.layout.is_test_file(path):  # a conftest, test data or settings
            edited += [*reached, *report.patch_tests]
        elif path in base.files:
            edited += _edited_in(path, report, revisions.layout)
    return list(dict.fromkeys(edited))


def without_covered(selectors: list[str], covering: list[str]) -> list[str]:
    return [selector for selector in selectors if not any(selects(other, selector) for other in covering)]


def named_tests(environment: RunEnvironment, written: str) -> str:
    """The selector for a --test argument. Files that head lacks, as `synth` writes them, go to both sides."""
    path, separator, rest = written.partition("::")
    head = environment.revisions.snapshots["head"]
    try:
        inside = environment.path_in_repository(path, "--test")
        on_disk = environment.repository / inside
    except BlastradiusError:
        on_disk = Path(path).resolve()
        inside = f"{environment.revisions.test_folder}/{OUTSIDE_FOLDER}/{on_disk.name}".lstrip("/")
        for candidate in (Path(environment.prefix, path).as_posix(), Path(path).as_posix()):
            if any(selects(candidate, file) for file in head.files):
                return candidate + separator + rest
        if not on_disk.exists():
            raise
    for file in sorted(on_disk.glob("*.py")) if on_disk.is_dir() else [on_disk]:
        name = Path(inside, file.relative_to(on_disk)).as_posix()
        is_test = environment.revisions.layout.is_test(name) or file == on_disk
        if is_test and name not in head.files:
            environment.extra_files[name] = _read(file)
    return inside + separator + rest


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise BlastradiusError(f"cannot read {file}: {error.strerror}. Check what --test names.") from error


def _edited_in(path: str, report: Report, layout: Layout) -> Iterator[str]:
    changes = [change for change in report.changes if (change.old_id or change.id).startswith(f"{path}::")]
    if any(skipped.path == path for skipped in report.skipped) or not all(
        _is_of_one_test(change, path, layout) for change in changes
    ):
        yield path
        return
    for change in changes:
        if change.kind != "added":
            yield f"{path}::{(change.old_id or change.id).partition('::')[2].replace('.', '::')}"


def _is_of_one_test(change: Change, path: str, layout: Layout) -> bool:
    *owners, name = (change.old_id or change.id).partition("::")[2].split(".")
    if any(layout.is_test_name(owner, path) for owner in owners):
        return False
    if change.symbol_kind == "class":
        return matches_name(name, layout.pytest.collection_in(dirname(path)).python_classes)
    return layout.is_test_name(name, path)
