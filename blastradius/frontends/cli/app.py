"""Assembles the typer application from the modules in `commands/`."""

import importlib
import os
from typing import Annotated

import typer

from blastradius.frontends.cli import commands
from blastradius.frontends.cli.outlets import write_result
from blastradius.model.version import VERSION

_FIRST_IN_HELP = ("analyze", "demo", "tests", "callers", "fix", "synth", "verify", "comment")


def build_app(wanted: str) -> typer.Typer:
    """The application, with the wanted command alone if there is one of that name."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_common_options)
    names = _command_names()
    for name in [wanted] if wanted in names else names:
        importlib.import_module(f"{commands.__name__}.{name}").register(app)
    return app


def _command_names() -> list[str]:
    files = os.listdir(commands.__path__[0])
    names = {file.removesuffix(".py") for file in files if file.endswith(".py") and file[0] != "_"}
    return [name for name in _FIRST_IN_HELP if name in names] + sorted(names.difference(_FIRST_IN_HELP))


def _show_version(asked: bool) -> None:
    if asked:
        write_result(f"blastradius {VERSION}\n".encode())
        raise typer.Exit


def _common_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Find the callers that a Python patch breaks, and the tests that it needs.

    Start with `blastradius demo`, then run `blastradius analyze main...HEAD` in your repository.
    """
