"""`blastradius mcp`: the server for coding agents."""

from pathlib import Path
from typing import Annotated

import typer

from blastradius.frontends.cli import options as shared
from blastradius.frontends.cli.commands import _isolation as running
from blastradius.frontends.cli.streams import await_client
from blastradius.model.errors import BlastradiusError

AllowRun = Annotated[
    bool, typer.Option("--allow-run", help="Also offer the tools that run project code: verify and synth.")
]
Python = Annotated[
    str | None,
    typer.Option(
        "--python",
        metavar="PATH",
        help="The project's environment or interpreter. Its packages are read; only --allow-run runs it.",
    ),
]


def register(app: typer.Typer) -> None:
    app.command()(mcp)


def mcp(
    repo: shared.Repo = Path(),
    allow_run: AllowRun = False,
    python: Python = None,
    fetch: shared.Fetch = False,
    env: running.Env = None,
    copy: running.Copy = None,
    sandbox: running.Sandbox = None,
    timeout: running.Timeout = 60,
    memory: running.Memory = 4096,
    no_cache: shared.NoCache = False,
) -> None:
    """Give a coding agent the analysis as tools. Speaks MCP on standard input and output."""
    from blastradius.execution.verify.isolation import Isolation

    isolation = Isolation(python, tuple(env or ()), tuple(copy or ()), sandbox, timeout, memory)
    if not allow_run and isolation != Isolation(python):
        raise BlastradiusError(
            "--env, --copy, --sandbox, --timeout and --memory say how project code is run. "
            "Add --allow-run, or drop them."
        )
    from blastradius.frontends.mcp.server import serve
    from blastradius.storage.snapshot.environment import named_environment

    try:
        if python is not None:
            named_environment(python)
    except BlastradiusError:
        if not allow_run:
            raise
        python = None  # a wrapper, or one that only the sandbox has: it can be run, but not read

    await_client("your coding agent")
    serve(repo, not no_cache, isolation if allow_run else None, python, fetch)
