"""`blastradius graph`: the whole call graph."""

import gc
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from blastradius.frontends.cli import options as shared
from blastradius.frontends.cli.streams import complain, emit, progress_bar


class Format(StrEnum):
    json = "json"
    dot = "dot"
    graphml = "graphml"


class Least(StrEnum):
    certain = "certain"
    likely = "likely"
    possible = "possible"


def register(app: typer.Typer) -> None:
    app.command()(graph)


def graph(
    rev: shared.Rev = None,
    repo: shared.Repo = Path(),
    format: Annotated[Format, typer.Option("--format", help="The form of the graph.")] = Format.json,
    confidence: Annotated[Least, typer.Option(help="Leave out edges that are less sure.")] = Least.possible,
    deep: shared.Deep = False,
    output: shared.Output = None,
    no_cache: shared.NoCache = False,
) -> None:
    """Print the whole call graph."""
    from blastradius.engine.graph.whole import call_graph
    from blastradius.engine.workspace import Workspace
    from blastradius.frontends.render import graph_formats

    gc.disable()  # every tree is needed to the end, and each collection would go through them all
    with progress_bar() as progress, Workspace(repo, not no_cache, progress) as workspace:
        program = workspace.program(workspace.snapshot(rev), deep)
        whole = call_graph(program, confidence.value, progress)
    for path, reason in sorted(program.files.unreadable.items()):
        complain(f"skipped {path}: {reason}")
    if format is Format.json:
        emit(graph_formats.as_json(whole, program.files.unreadable), output)
    else:
        emit(graph_formats.as_dot(whole) if format is Format.dot else graph_formats.as_graphml(whole), output)
