"""`blastradius init`: settings and a CI job for a repository."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from blastradius.frontends.cli.options import Repo
from blastradius.frontends.cli.streams import emit


class Forge(StrEnum):
    github = "github"
    gitlab = "gitlab"


def register(app: typer.Typer) -> None:
    app.command()(init)


def init(
    source: Annotated[
        str | None,
        typer.Option(
            "--source",
            metavar="SOURCE",
            help="Where CI installs from: OWNER/blastradius@REF, or a git URL (default: as this copy was).",
        ),
    ] = None,
    forge: Annotated[
        Forge | None,
        typer.Option("--forge", help="Default: gitlab if there is a .gitlab-ci.yml, else github."),
    ] = None,
    forks: Annotated[
        bool, typer.Option("--forks", help="Write two GitHub workflows, so that forks get the comment too.")
    ] = False,
    repo: Repo = Path(),
) -> None:
    """Write the settings and a CI workflow. Nothing is overwritten."""
    from blastradius.frontends.forge.scaffold import set_up
    from blastradius.frontends.render.safe_text import plain
    from blastradius.storage.snapshot.repository import Repository

    with Repository.open(repo) as repository:
        for line in set_up(repository, forge, source, forks, _ask):
            emit(plain(line) + "\n")


def _ask(question: str) -> str:
    """Nothing where nobody can answer."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return ""
    print(question, end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()
