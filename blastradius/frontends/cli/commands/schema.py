"""`blastradius schema`: the JSON Schema of the report."""

from pathlib import Path

import typer

from blastradius.frontends.cli.options import Output, Repo
from blastradius.frontends.cli.streams import emit


def register(app: typer.Typer) -> None:
    app.command()(schema)


def schema(output: Output = None, repo: Repo = Path()) -> None:
    """Print the JSON Schema of `analyze --format json`."""
    from blastradius.frontends.render.json_schema import report_schema
    from blastradius.frontends.render.safe_text import inert_json

    emit(inert_json(report_schema()) + "\n", output)
