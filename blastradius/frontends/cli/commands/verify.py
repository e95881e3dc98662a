"""`blastradius verify`: runs tests on base and head."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from blastradius.frontends.cli import options
from blastradius.frontends.cli.commands import _isolation as running
from blastradius.frontends.cli.streams import emit, progress_bar, say_if_nothing_changed, wants_colour
from blastradius.model.errors import BlastradiusError


class Scope(StrEnum):
    own = "own"
    near = "near"
    all = "all"


Tests = Annotated[
    list[str] | None,
    typer.Option("--test", metavar="NODE", help="Run only this test, file or folder. Repeatable."),
]
Select = Annotated[
    Scope,
    typer.Option("--select", help="The patch's own tests, also the near ones, or all that `tests` lists."),
]
NoBaseTests = Annotated[
    bool, typer.Option("--no-base-tests", help="Do not run the base's text of the edited tests against head.")
]


def register(app: typer.Typer) -> None:
    app.command()(verify)


def verify(
    change: options.Change = None,
    staged: options.Staged = False,
    diff: options.Diff = None,
    base: options.Base = None,
    tests: Tests = None,
    select: Select = Scope.near,
    no_base_tests: NoBaseTests = False,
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
    """Run tests on base and head, and say what each proves. Runs project code.

    Exits 1 on a regression, and 2 if no test could be run.
    """
    from blastradius.engine.workspace import Workspace
    from blastradius.execution.verify import verification
    from blastradius.execution.verify.isolation import Isolation
    from blastradius.execution.verify.setup import open_change
    from blastradius.frontends.render import verify_text
    from blastradius.frontends.render.json_report import to_data
    from blastradius.frontends.render.safe_text import inert_json

    spec = options.change_spec(change, staged, diff, base)
    isolation = Isolation(python, tuple(env or ()), tuple(copy or ()), sandbox, timeout, memory)
    request = verification.Request(tests or (), select.value, not no_base_tests, repeat)
    with (
        progress_bar() as progress,
        Workspace(repo, use_cache=not no_cache, progress=progress) as workspace,
        open_change(workspace, spec, isolation) as (environment, report, patch),
    ):
        done = verification.verify(environment, report, patch, request, progress)
    say_if_nothing_changed(report)
    if format == "json":
        emit(inert_json(to_data(done)) + "\n", output)
    elif done.results or done.base_tests_run:
        # Tests that could not start executed nothing, which is not a gap of theirs.
        shown = done if done.ran_anything else replace(done, gap=None)
        emit(verify_text.render(shown, wants_colour(output)), output)
    if not done.ran_anything:
        raise BlastradiusError(
            f"no test could be run ({done.results[0].reason}). "
            "Give --python the interpreter that has the project's dependencies, and check --env and --copy."
            if done.results
            else "no test to run: the patch has none, and none was found that reaches it. "
            "Name one with --test, or let `blastradius synth` write some."
        )
    raise typer.Exit(int(done.has_regression))
