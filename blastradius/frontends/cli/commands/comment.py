"""`blastradius comment`: the one comment on a pull or merge request."""

from __future__ import annotations

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from blastradius.frontends.cli import options
from blastradius.frontends.cli.exit_status import exit_as
from blastradius.frontends.cli.options import Threshold
from blastradius.frontends.cli.streams import complain, emit, progress_bar
from blastradius.model.errors import BlastradiusError

if TYPE_CHECKING:
    from blastradius.model.report import Report
    from blastradius.storage.snapshot.selection import ChangeSpec

_MAX_REPORT_BYTES = 64 * 2**20


class CommentOn(StrEnum):
    warning = "warning"
    note = "note"


def register(app: typer.Typer) -> None:
    app.command()(comment)


def comment(
    change: Annotated[
        str | None,
        typer.Argument(metavar="[CHANGE]", help="As for analyze. Without it, the merge of CI's request."),
    ] = None,
    staged: options.Staged = False,
    diff: options.Diff = None,
    base: options.Base = None,
    merge: options.Merge = False,
    saved: Annotated[
        Path | None, typer.Option("--report", metavar="FILE", help="Use this JSON report; analyze nothing.")
    ] = None,
    number: Annotated[
        int | None, typer.Option("--pr", metavar="NUMBER", min=1, help="The request, if CI does not name it.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the comment and do nothing else.")
    ] = False,
    no_post: Annotated[
        bool, typer.Option("--no-post", help="Write only the log, the job summary and the annotations.")
    ] = False,
    comment_on: Annotated[
        CommentOn, typer.Option("--comment-on", help="The mildest finding that starts a comment.")
    ] = CommentOn.warning,
    fail_on: options.FailOn = Threshold.error,
    trust: options.Trust = options.Trusted.base,
    output: options.Output = None,
    repo: options.Repo = Path(),
    python: options.Python = None,
    fetch: options.Fetch = False,
    no_cache: options.NoCache = False,
) -> None:
    """Create or update the one comment on a pull or merge request.

    For GitHub and GitLab. The request and the range come from CI's variables, the token from
    GITHUB_TOKEN or GITLAB_TOKEN.
    """
    from blastradius.frontends.forge.comment_text import comment_text
    from blastradius.frontends.forge.job import host_of, log_text, request_range, write_summary
    from blastradius.frontends.forge.posting import post

    host = host_of(os.environ)
    if host is None and not (dry_run or no_post):
        raise BlastradiusError(
            "this is neither a GitHub Actions job nor a GitLab CI job. To see the comment, add --dry-run."
        )
    is_named = bool(change or staged or diff or base)
    if saved and is_named:
        raise BlastradiusError("--report stands in for a CHANGE. Give only one of them.")
    if host and not (saved or is_named):
        change, merge = request_range(host, repo), True
    spec = options.change_spec(change, staged, diff, base, merge)
    report = _opened(saved) if saved else _analyzed(spec, repo, trust, no_cache, python, fetch)
    if dry_run:
        emit(comment_text(report, host.files_url if host else "") + "\n", output)
    else:
        emit(log_text(host, report), output)
        write_summary(host, report)
        if host and not no_post:
            complain(post(host, report, number=number, level=comment_on.value))
    exit_as(report, fail_on)


def _opened(file: Path) -> Report:
    from blastradius.frontends.render.json_report import from_json

    try:
        with file.open("rb") as stream:
            text = stream.read(_MAX_REPORT_BYTES + 1)
    except OSError as error:
        raise BlastradiusError(
            f"cannot read the report {file}: {error.strerror}. Write it with `analyze --format json`."
        ) from error
    if len(text) > _MAX_REPORT_BYTES:
        raise BlastradiusError(f"the report {file} is larger than 64 MiB. Write it without --all.")
    return from_json(text)


def _analyzed(
    spec: ChangeSpec, repo: Path, trust: options.Trusted, no_cache: bool, python: str | None, fetch: bool
) -> Report:
    from blastradius.engine.workspace import Options, Workspace

    with (
        progress_bar() as progress,
        Workspace(repo, not no_cache, progress, python, fetch=fetch) as workspace,
    ):
        return workspace.analyze(workspace.compare(spec), Options(trust=trust.value))
