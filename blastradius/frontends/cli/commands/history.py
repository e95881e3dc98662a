"""`blastradius history`: what the tool would have said of past commits."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from blastradius.frontends.cli import options as shared
from blastradius.frontends.cli.options import TextOrJson, Threshold
from blastradius.frontends.cli.streams import emit, emit_json, progress_bar
from blastradius.model.errors import BlastradiusError

if TYPE_CHECKING:
    from blastradius.engine.history import Survey

_FINDINGS_PER_COMMIT = 5


def register(app: typer.Typer) -> None:
    app.command()(history)


def history(
    revisions: Annotated[str, typer.Argument(metavar="RANGE", help="As for git log: v1.0..HEAD, or main.")],
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the newest N commits.")] = None,
    repo: shared.Repo = Path(),
    format: shared.PlainFormat = TextOrJson.text,
    output: shared.Output = None,
    fail_on: shared.FailOn = Threshold.never,
    python: shared.Python = None,
    no_cache: shared.NoCache = False,
) -> None:
    """Analyze each commit of a range along first parents, and sum up."""
    from blastradius.engine.history import survey
    from blastradius.engine.workspace import Workspace
    from blastradius.frontends.render.safe_text import plain

    with progress_bar() as progress, Workspace(repo, not no_cache, python=python) as workspace:
        found = survey(workspace, revisions, limit, progress)
    if format is TextOrJson.json:
        emit_json(found, output)
    else:
        emit("".join(f"{plain(line)}\n" for line in _lines(found)), output)
    summary = found.summary
    reached = {
        "error": summary.with_errors,
        "warning": summary.with_errors + summary.with_warnings,
        "note": len(summary.patterns),
    }
    if reached.get(fail_on.value):
        raise typer.Exit(1)
    if found.summary.failed:
        raise BlastradiusError(
            f"{found.summary.failed} of the commits could not be analyzed; the result says why."
        )


def _lines(found: Survey) -> Iterator[str]:
    from blastradius.model.text import count

    for row in found.commits:
        yield f"{row.commit[:10]}  {', '.join(row.change_types) or 'none'}  {row.subject}"
        for finding in row.findings[:_FINDINGS_PER_COMMIT]:
            yield f"    {finding.level} {finding.pattern}  {finding.path}:{finding.line}  {finding.message}"
        if len(row.findings) > _FINDINGS_PER_COMMIT:
            more = len(row.findings) - _FINDINGS_PER_COMMIT
            yield f"    and {more} more: blastradius analyze '{row.commit[:10]}^!'"
        if row.skipped_files:
            yield f"    files that could not be read: {row.skipped_files}"
        if row.failure:
            yield f"    failed: {row.failure}"
    summary = found.summary
    totals = {
        "with an error": summary.with_errors,
        "with a warning": summary.with_warnings,
        "failed": summary.failed,
    }
    for title, counts in (
        (f"{count(summary.commits, 'commit')} analyzed", totals),
        ("By first change type", summary.change_types),
        ("By pattern, notes included", summary.patterns),
    ):
        if counts:
            yield from ("", title)
        yield from (f"  {many:5}  {many / summary.commits:6.1%}  {name}" for name, many in counts.items())
