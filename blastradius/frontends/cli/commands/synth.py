"""`blastradius synth`: writes the tests that the patch lacks."""

from pathlib import Path
from typing import Annotated

import typer

from blastradius.frontends.cli import options
from blastradius.frontends.cli.commands import _isolation as running
from blastradius.frontends.cli.streams import emit, progress_bar, say_if_nothing_changed, wants_colour

Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="Where to write. No file is overwritten.")]
Budget = Annotated[
    float, typer.Option("--budget", metavar="SECONDS", min=1, help="The longest search for inputs.")
]
Generator = Annotated[
    str | None,
    typer.Option("--generator", metavar="CMD", help="Also ask CMD: it reads a target and prints a test."),
]


def register(app: typer.Typer) -> None:
    app.command()(synth)


def synth(
    out: Out,
    change: options.Change = None,
    staged: options.Staged = False,
    diff: options.Diff = None,
    base: options.Base = None,
    budget: Budget = 60,
    generator: Generator = None,
    repeat: running.Repeat = 2,
    python: running.Python = None,
    env: running.Env = None,
    copy: running.Copy = None,
    sandbox: running.Sandbox = None,
    timeout: running.Timeout = 60,
    memory: running.Memory = 4096,
    format: options.PlainFormat = options.TextOrJson.text,
    output: options.Output = None,
    repo: options.Repo = Path(),
    no_cache: options.NoCache = False,
) -> None:
    """Write the tests that a change lacks. Runs project code.

    Each test is verified on base and head.
    """
    from blastradius.engine.workspace import Workspace
    from blastradius.execution.synth.synthesis import Synthesizer
    from blastradius.execution.verify.isolation import Isolation, words_of
    from blastradius.execution.verify.setup import open_change
    from blastradius.frontends.render import synth_text
    from blastradius.frontends.render.json_report import to_data
    from blastradius.frontends.render.safe_text import inert_json

    spec = options.change_spec(change, staged, diff, base)
    isolation = Isolation(python, tuple(env or ()), tuple(copy or ()), sandbox, timeout, memory)
    command = [] if generator is None else words_of(generator, "--generator")
    with (
        progress_bar() as progress,
        Workspace(repo, use_cache=not no_cache, progress=progress) as workspace,
        open_change(workspace, spec, isolation) as (environment, report, patch),
    ):
        done = Synthesizer(environment, report, patch.head, out, repeat, progress).run(budget, command)
    say_if_nothing_changed(report)
    if format == "json":
        emit(inert_json(to_data(done)) + "\n", output)
    else:
        emit(synth_text.render(done, wants_colour(output)), output)
