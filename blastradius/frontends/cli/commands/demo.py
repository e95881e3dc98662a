"""`blastradius demo`: analyzes a sample project's patch."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from blastradius.frontends.cli import options
from blastradius.frontends.cli.commands.analyze import Format
from blastradius.frontends.cli.exit_status import exit_as
from blastradius.frontends.cli.options import Threshold
from blastradius.frontends.cli.streams import complain, emit, progress_bar, wants_colour

Name = Annotated[str | None, typer.Argument(metavar="[NAME]", help="The sample (default: contract-change).")]
List = Annotated[bool, typer.Option("--list", help="Only list the samples.")]
Verify = Annotated[
    bool, typer.Option("--verify", help="Also run the patch's tests, and write one that exposes the fault.")
]
Kept = Annotated[
    Path | None,
    typer.Option("--repo", metavar="DIR", help="Build the sample in this new or empty folder, and keep it."),
]


def register(app: typer.Typer) -> None:
    app.command()(demo)


def demo(
    name: Name = None,
    only_list: List = False,
    verify: Verify = False,
    repo: Kept = None,
    format: Annotated[Format, typer.Option("--format", help="The form of the report.")] = Format.text,
    output: options.Output = None,
    fail_on: options.FailOn = Threshold.never,
    no_cache: options.NoCache = False,
) -> None:
    """Build a sample project with a faulty patch, and analyze it."""
    from blastradius.engine.workspace import Workspace
    from blastradius.execution.verify.scratch_folder import scratch_folder
    from blastradius.frontends import samples
    from blastradius.frontends.cli import demo_story as story
    from blastradius.storage.snapshot.selection import ChangeSpec

    colour = wants_colour(output)
    if only_list:
        emit(story.listing(format.value, colour), output)
        return
    sample = samples.sample_named(name or samples.DEFAULT)
    if verify:
        story.check_provable(sample, format.value)
    with ExitStack() as stack:
        if repo is not None and repo.is_dir() and any(repo.iterdir()):
            complain(f"{repo} is not empty, so the sample is built in a temporary folder")
            repo = None
        folder = repo or stack.enter_context(scratch_folder()) / sample.name
        sample.build(folder)
        progress = stack.enter_context(progress_bar())
        workspace = stack.enter_context(Workspace(folder, not no_cache, progress))
        report = workspace.analyze(workspace.compare(ChangeSpec(samples.CHANGE)))
        proof = story.prove(workspace, progress) if verify else None
    emit(story.told(sample, report, proof, format.value, colour, names_others=name is None), output)
    exit_as(report, fail_on)
