"""`blastradius analyze`: the main job."""

from contextlib import ExitStack
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from blastradius.frontends.cli import options as shared
from blastradius.frontends.cli.exit_status import exit_as
from blastradius.frontends.cli.options import Threshold, Trusted
from blastradius.frontends.cli.streams import emit, progress_bar, wants_colour
from blastradius.model.errors import BlastradiusError
from blastradius.model.progress import silent


class Format(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"
    sarif = "sarif"
    github = "github"
    gitlab = "gitlab"
    html = "html"


def register(app: typer.Typer) -> None:
    app.command()(analyze)


def analyze(
    change: shared.Change = None,
    staged: shared.Staged = False,
    diff: shared.Diff = None,
    base: shared.Base = None,
    merge: shared.Merge = False,
    repo: shared.Repo = Path(),
    format: Annotated[Format, typer.Option("--format", help="The form of the report.")] = Format.text,
    output: shared.Output = None,
    fail_on: shared.FailOn = Threshold.error,
    trust: shared.Trust = Trusted.head,
    everything: Annotated[bool, typer.Option("--all", help="Walk much further and cut no list.")] = False,
    deep: shared.Deep = False,
    watch: Annotated[bool, typer.Option("--watch", help="Report again whenever the result changes.")] = False,
    python: shared.Python = None,
    recording: shared.Recording = None,
    fetch: shared.Fetch = False,
    downstream: shared.Downstream = None,
    no_cache: shared.NoCache = False,
) -> None:
    """Say what a patch changes, reaches and breaks, and what to test."""
    from blastradius.frontends.cli.preloading import importing_analysis
    from blastradius.frontends.render.formats import render
    from blastradius.storage.snapshot.repository import Repository
    from blastradius.storage.snapshot.selection import compare

    read_spec = partial(shared.change_spec, change, staged, diff, base, merge)
    inputs = python, recording, fetch, downstream or ()
    if watch:
        from blastradius.engine.workspace import Options, Workspace
        from blastradius.frontends.cli.watch import report_until_stopped

        if diff == "-":
            raise BlastradiusError("--watch cannot read standard input again. Give --diff a file.")
        opening = partial(Workspace, repo, not no_cache, silent, *inputs)
        report_until_stopped(opening, read_spec, Options(trust.value, deep, everything), format.value, output)
        return
    spec = read_spec()
    with ExitStack() as opened:
        with importing_analysis():
            repository = opened.enter_context(Repository.open(repo))
            comparison = compare(repository, spec)
        from blastradius.engine.workspace import Options, Workspace

        progress = opened.enter_context(progress_bar())
        workspace = opened.enter_context(Workspace(repository, not no_cache, progress, *inputs))
        report = workspace.analyze(
            workspace.without_recording(comparison), Options(trust.value, deep, everything)
        )
    emit(render(report, format.value, colour=wants_colour(output), full=everything), output)
    exit_as(report, fail_on)
