"""`blastradius lsp`: the language server."""

from pathlib import Path
from typing import Annotated

import typer

from blastradius.frontends.cli import options as shared
from blastradius.frontends.cli.streams import await_client

Base = Annotated[
    str,
    typer.Option("--base", metavar="REV", help="What to compare with. REV... is its merge base with HEAD."),
]
Repo = Annotated[
    Path | None, typer.Option("--repo", metavar="DIR", help="The repository (default: the editor's root).")
]
# Some clients add this flag of their own accord.
Stdio = Annotated[bool, typer.Option("--stdio", hidden=True)]


def register(app: typer.Typer) -> None:
    app.command()(lsp)


def lsp(
    base: Base = "HEAD",
    repo: Repo = None,
    python: shared.Python = None,
    no_cache: shared.NoCache = False,
    _: Stdio = False,
) -> None:
    """Show broken callers in an editor, as you type. Speaks LSP on standard input and output."""
    from blastradius.frontends.lsp.server import serve

    await_client("your editor")
    serve(repo, base, not no_cache, python)
