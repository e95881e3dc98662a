"""`blastradius callers`: who reaches a symbol."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from blastradius.frontends.cli import options as shared
from blastradius.frontends.cli.options import TextOrJson
from blastradius.frontends.cli.streams import emit, emit_json, progress_bar

if TYPE_CHECKING:
    from blastradius.engine.graph.callers import Callers


def register(app: typer.Typer) -> None:
    app.command()(callers)


def callers(
    symbol: Annotated[
        str,
        typer.Argument(
            metavar="SYMBOL",
            help="An id (shop/tax.py::rate), a dotted name, FILE:LINE, a template, a URL name or a route.",
        ),
    ],
    rev: shared.Rev = None,
    depth: Annotated[int, typer.Option(min=1, metavar="N", help="Follow callers this many steps.")] = 1,
    repo: shared.Repo = Path(),
    format: shared.PlainFormat = TextOrJson.text,
    deep: shared.Deep = False,
    output: shared.Output = None,
    no_cache: shared.NoCache = False,
) -> None:
    """List who reaches a function, class, constant, template or route."""
    from blastradius.engine.graph.callers import callers_named
    from blastradius.engine.workspace import Workspace
    from blastradius.frontends.render.safe_text import plain

    with progress_bar() as progress, Workspace(repo, not no_cache, progress) as workspace:
        program = workspace.program(workspace.snapshot(rev), deep)
        found = callers_named(program, symbol, workspace.repository.prefix, depth)
    if format is TextOrJson.json:
        emit_json(found, output)
    else:
        emit("".join(f"{plain(line)}\n" for line in _lines(found)), output)


def _lines(found: Callers) -> Iterator[str]:
    yield found.symbol
    below: dict[str, list[int]] = {}
    for number, caller in enumerate(found.callers):
        below.setdefault(caller.via[1], []).append(number)
    pending = below.get(found.symbol, [])[::-1]
    while pending:
        caller = found.callers[pending.pop()]
        remarks = [name for name in (caller.relation, caller.confidence) if name not in ("calls", "certain")]
        place = f"{caller.path}:{caller.use_line}"
        yield "  " * caller.distance + "  ".join([caller.id.rpartition("::")[2], place, *remarks])
        pending += below.pop(caller.id, [])[::-1]
    if not found.callers:
        yield "  no caller found; a framework, a template or code elsewhere may still call it"
    yield from (f"reached from the {entry.kind} {entry.label}" for entry in found.entry_points)
    yield from (f"skipped {skipped.path}: {skipped.reason}" for skipped in found.skipped)
    yield from (notice.message for notice in found.notices)
