"""`blastradius catalog`: the patterns."""

from pathlib import Path
from typing import Annotated

import typer

from blastradius.frontends.cli import options
from blastradius.frontends.cli.streams import complain, emit

_WIDTH = 100


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, help="List and explain the patterns.")
    group.command("list")(list_patterns)
    group.command()(show)
    app.add_typer(group, name="catalog")


def list_patterns(repo: options.Repo = Path(), format: options.PlainFormat = options.TextOrJson.text) -> None:
    """List every pattern with its highest level."""
    from blastradius.frontends.render.json_report import to_data
    from blastradius.frontends.render.safe_text import inert_json
    from blastradius.rules.catalog import entries, plugins
    from blastradius.rules.catalog.record import by_change_type

    plugins.distrust(repo)
    patterns = entries.entries()
    for failure in plugins.failures().values():
        complain(failure)
    if format == options.TextOrJson.json:
        emit(inert_json({"patterns": to_data(patterns)}) + "\n")
        return
    width = max(len(pattern.id) for pattern in patterns)
    for change_type, group in by_change_type(patterns).items():
        rows = [f"  {pattern.id:{width}}  {pattern.level:7}  {pattern.title}\n" for pattern in group]
        emit(f"{change_type}\n{''.join(rows)}\n")
    emit("`blastradius catalog show ID` explains one.\n")


def show(
    pattern: Annotated[str, typer.Argument(metavar="ID", help="The pattern, such as params-renamed.")],
    repo: options.Repo = Path(),
    format: options.PlainFormat = options.TextOrJson.text,
) -> None:
    """Say when a pattern fires and what to do, with examples."""
    from textwrap import fill, indent

    from blastradius.frontends.render.json_report import to_data
    from blastradius.frontends.render.safe_text import inert_json
    from blastradius.rules.catalog import entries, plugins

    plugins.distrust(repo)
    entry = entries.entry(pattern)
    if format == options.TextOrJson.json:
        emit(inert_json(to_data(entry)) + "\n")
        return
    prose = [
        fill(
            text,
            _WIDTH,
            initial_indent=f"{heading + ':':8}",
            subsequent_indent=" " * 8,
            break_on_hyphens=False,
        )
        for heading, text in entry.explanation().items()
    ]
    blocks = [
        f"{entry.id} ({entry.change_type}, {entry.level})\n{entry.title}",
        "\n".join(prose),
        *(f"{heading}:\n{indent(example, '    ')}" for heading, example in entry.examples().items()),
    ]
    emit("\n\n".join(blocks) + "\n")
