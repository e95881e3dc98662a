"""The result goes to standard output or a file; everything else goes to standard error."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from blastradius.frontends.cli.outlets import complain as complain
from blastradius.frontends.cli.outlets import write_result
from blastradius.model.errors import BlastradiusError
from blastradius.model.progress import Progress, silent

if TYPE_CHECKING:
    import rich.progress
    from _typeshed import DataclassInstance

    from blastradius.model.report import Report

_QUIET_SECONDS = 0.5


def emit(text: str | Iterable[str], output: Path | None = None) -> None:
    parts = (part.encode("utf-8", "backslashreplace") for part in ([text] if isinstance(text, str) else text))
    if output is not None:
        try:
            with output.open("wb") as file:
                file.writelines(parts)
        except OSError as error:
            raise BlastradiusError(
                f"cannot write {output}: {error.strerror}. Give --output a file in a folder that exists "
                "and has room."
            ) from error
        return
    for part in parts:
        write_result(part)


def emit_json(record: DataclassInstance, output: Path | None = None) -> None:
    from blastradius.frontends.render.safe_text import inert_json

    emit(inert_json(asdict(record)) + "\n", output)


def say_if_nothing_changed(report: Report) -> None:
    """For commands that do not print the report: an empty comparison is most often a forgotten range."""
    if not report.changed_files:
        for notice in report.notices:
            complain(notice.message)


def await_client(client: str) -> None:
    """A server that was started by hand says what it waits for, and ends on Ctrl-C."""
    if sys.stdin.isatty():
        import signal

        # The thread that reads standard input would outlive a KeyboardInterrupt, and keep the process.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        complain(f"this is a server, which {client} should start. It waits for messages; Ctrl-C ends it.")


def wants_colour(output: Path | None = None) -> bool:
    if output is not None or os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal, shown only once the run has been slow enough to need one."""
    if not sys.stderr.isatty():
        yield silent
        return
    started = time.monotonic()
    bar: rich.progress.Progress | None = None

    def advance(task: str, done: int, total: int) -> None:
        nonlocal bar
        if bar is None:
            if time.monotonic() - started < _QUIET_SECONDS:
                return
            bar = _start_bar()
        bar.update(bar.task_ids[0], description=task, completed=done, total=total)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.stop()


def _start_bar() -> rich.progress.Progress:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task("")
    bar.start()
    return bar
