"""`analyze --watch`: the report again whenever it changes."""

from __future__ import annotations

import gc
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from blastradius.engine.drift import without_file
from blastradius.engine.policy.baseline import baseline_for
from blastradius.engine.policy.loading import settings_for
from blastradius.engine.workspace import Options, Workspace
from blastradius.frontends.cli.streams import complain, emit, wants_colour
from blastradius.frontends.render.formats import render
from blastradius.frontends.render.json_report import to_json
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Notice, Report
from blastradius.storage.snapshot.selection import ChangeSpec
from blastradius.storage.snapshot.tree import Comparison

_PAUSE_SECONDS = 0.3, 3.0  # the least and the most between two looks
_BUSY_SHARE = 1 / 10  # of one core, while nothing changes
_CLEAR_SCREEN = "\x1b[H\x1b[2J"


def report_until_stopped(
    open_workspace: Callable[[], Workspace],
    spec: Callable[[], ChangeSpec],
    options: Options,
    format: str,
    output: Path | None,
) -> None:
    """Until Ctrl-C, or until the reader of standard output has gone."""
    if format not in ("text", "json") and output is None:
        raise BlastradiusError(
            f"--watch cannot print {format} reports in a row. Add --output FILE, or use --format json."
        )
    with suppress(KeyboardInterrupt), open_workspace() as workspace:
        reader, shown = os.fstat(sys.stdout.fileno()), None
        for report in _reports(workspace, spec, options, output):
            text = _text(report, format, output, options.unbounded)
            if text != shown:
                emit(text, output)
                shown = text
            if not os.path.samestat(reader, os.fstat(sys.stdout.fileno())):  # `emit` met a closed pipe
                return


def _reports(
    workspace: Workspace, spec: Callable[[], ChangeSpec], options: Options, output: Path | None
) -> Iterator[Report]:
    """Bad input ends the watch only at its start. Later it yields a report that says why it is empty."""
    seen: object = None
    errors: list[str] = []
    least, most = _PAUSE_SECONDS
    while True:
        pause, started = least, time.monotonic()
        try:
            comparison = without_file(output, workspace.compare(spec()), workspace.repository.root)
            inputs = _inputs(workspace, comparison, options)
            pause = min(max((time.monotonic() - started) / _BUSY_SHARE, least), most)
            if inputs != seen or errors:
                yield workspace.analyze(comparison, options)
                gc.collect()
            seen, errors = inputs, []
        except BlastradiusError as error:
            if seen is None:
                raise
            # Only an error that lasts is told: one that comes once is a file caught in mid-write.
            if errors.count(str(error)) == 1 and errors[-1] == str(error):
                complain(f"error: {error}")
                yield Report(notices=(Notice("failure", str(error)),))
            errors = [*errors[-1:], str(error)]
        time.sleep(pause)


def _inputs(workspace: Workspace, comparison: Comparison, options: Options) -> object:
    """All that a report follows from. Settings and the baseline may be read from the disk for any change."""
    settings = settings_for(workspace.repository, comparison, options.trust)
    holders = {settings.at(path).baseline: settings.at(path) for path in comparison.changed_paths()}
    baselines = [
        baseline_for(workspace.repository, comparison, holder, options.trust)
        for holder in (settings, *holders.values())
    ]
    sides = [(side.commit, side.files) for side in (comparison.base, comparison.head)]
    installed = workspace.environment and workspace.environment.record()
    return sides, installed, comparison.notices, comparison.skipped, settings, baselines


def _text(report: Report, format: str, output: Path | None, full: bool) -> str:
    if format == "json":
        return to_json(report, indent=None) + "\n"
    text = render(report, format, colour=wants_colour(output), full=full)
    if output:
        return text
    return _CLEAR_SCREEN + text if sys.stdout.isatty() and os.environ.get("TERM") != "dumb" else text + "\n"
