"""`blastradius record`: runs the suite once, for `--recording`."""

from pathlib import Path
from typing import Annotated

import typer

from blastradius.frontends.cli import options
from blastradius.frontends.cli.commands import _isolation as running
from blastradius.frontends.cli.streams import complain
from blastradius.model.text import count

Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Where to write (default: blastradius-recording.json.gz)."
    ),
]


def register(app: typer.Typer) -> None:
    app.command()(record)


def record(python: running.Python = None, output: Output = None, repo: options.Repo = Path()) -> None:
    """Note which test runs which function. Runs project code.

    The whole suite runs once, in the checkout. Exits 1 if a test failed; the recording is still written.
    """
    from blastradius.engine.workspace import Workspace
    from blastradius.execution.record.suite_run import record_suite
    from blastradius.storage.recording import DEFAULT_NAME

    output = output or Path(DEFAULT_NAME)
    with Workspace(repo) as workspace:
        recording, has_failures = record_suite(workspace, python, output)
    complain(f"recorded {count(len(recording.tests), 'test')} in {output}")
    if partial := recording.partial.bit_count():
        complain(
            f"{partial:,} of them failed, were skipped or did not finish: the static graph selects those"
        )
    raise typer.Exit(int(has_failures))
