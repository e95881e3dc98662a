"""`blastradius tests`: the existing tests that a change can affect."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from blastradius.frontends.cli import options as shared
from blastradius.frontends.cli.options import TextOrJson
from blastradius.frontends.cli.streams import complain, emit, emit_json, progress_bar


class Runner(StrEnum):
    pytest = "pytest"
    django = "django"


def register(app: typer.Typer) -> None:
    app.command()(tests)


def tests(
    change: shared.Change = None,
    staged: shared.Staged = False,
    diff: shared.Diff = None,
    base: shared.Base = None,
    repo: shared.Repo = Path(),
    quick: Annotated[bool, typer.Option("--quick", help="Only the nearest tests. May miss some.")] = False,
    runner: Annotated[
        Runner, typer.Option(help="Arguments for pytest, or labels for manage.py test.")
    ] = Runner.pytest,
    recording: shared.Recording = None,
    fetch: shared.Fetch = False,
    format: shared.PlainFormat = TextOrJson.text,
    output: shared.Output = None,
    no_cache: shared.NoCache = False,
) -> None:
    """List the existing tests that a change can affect, nearest first."""
    from blastradius.engine.selection.select import select_tests
    from blastradius.engine.workspace import Workspace
    from blastradius.frontends.render.safe_text import plain

    spec = shared.change_spec(change, staged, diff, base)
    with (
        progress_bar() as progress,
        Workspace(repo, not no_cache, progress, recording=recording, fetch=fetch) as workspace,
    ):
        comparison = workspace.compare(spec)
        patch = workspace.patch(comparison)
        selection = select_tests(patch, quick, for_django=runner is Runner.django)
    for message in (*(notice.message for notice in comparison.notices), *selection.widened):
        complain(message)
    if not selection.tests:
        complain("no test found for this change. A runner that is given no arguments runs everything.")
    if format is TextOrJson.json:
        emit_json(selection, output)
    else:
        # pytest would take a leading `-` for an option and a leading `@` for a file of arguments.
        lines = [f"./{test}" if test.startswith(("-", "@", ":", "#")) else test for test in selection.tests]
        emit("".join(f"{line if line.isprintable() else plain(line)}\n" for line in lines), output)
