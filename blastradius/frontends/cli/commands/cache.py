"""`blastradius cache`: inspects, empties or fills the cache."""

from pathlib import Path

import typer

from blastradius.frontends.cli import options
from blastradius.frontends.cli.streams import complain, emit, progress_bar
from blastradius.model.errors import BlastradiusError

_SHIPPED = (
    "git tracks files there, or cannot say that it does not, and a cache that a repository ships is never "
    "used. Untrack them, or set BLASTRADIUS_CACHE_DIR to a folder outside the repository."
)


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, help="Inspect, empty or fill the cache.")
    for command in (info, clear, warm):
        group.command()(command)
    app.add_typer(group, name="cache")


def info(repo: options.Repo = Path(), format: options.PlainFormat = options.TextOrJson.text) -> None:
    """Show where the cache is and how full. All repositories share it."""
    from blastradius.frontends.render.safe_text import inert_json, plain
    from blastradius.storage.cache.folder import cache_folder, max_bytes, our_files
    from blastradius.storage.cache.provenance import may_be_shipped

    folder = cache_folder()
    size, bound = sum(our_files(folder).values()), max_bytes()
    is_shipped = may_be_shipped(folder)
    if format == options.TextOrJson.json:
        facts = {
            "folder": str(folder),
            "bytes": size,
            "max_bytes": bound,
            "enabled": bound > 0 and not is_shipped,
        }
        emit(inert_json(facts) + "\n")
        return
    emit(f"Folder: {plain(str(folder))}\nSize:   {_megabytes(size)} of at most {_megabytes(bound)}\n")
    if is_shipped:
        emit(f"Not in use: {_SHIPPED}\n")


def clear(repo: options.Repo = Path()) -> None:
    """Delete the cache, for all repositories."""
    from blastradius.storage.cache import folder
    from blastradius.storage.cache.provenance import may_be_shipped

    place = folder.cache_folder()
    if may_be_shipped(place):
        raise BlastradiusError(f"nothing was deleted from {place}: {_SHIPPED}")
    emit(f"Cleared the cache: {_megabytes(folder.clear(place))} freed.\n")


def warm(repo: options.Repo = Path(), rev: options.Rev = None) -> None:
    """Read every Python file now, so that the next analysis is fast."""
    from blastradius.engine.workspace import Workspace
    from blastradius.model.text import count
    from blastradius.storage.cache.folder import cache_folder, our_files
    from blastradius.storage.cache.provenance import may_be_shipped

    folder = cache_folder()
    if may_be_shipped(folder):
        raise BlastradiusError(f"cannot fill {folder}: {_SHIPPED}")
    with progress_bar() as progress, Workspace(repo, progress=progress) as workspace:
        files = workspace.warm(workspace.snapshot(rev))
    size = sum(our_files(folder).values())
    if files and not size:
        complain(f"nothing was stored. Check that {folder} is writable, and BLASTRADIUS_CACHE_MAX_MB.")
    emit(f"Read {count(files, 'file')}. The cache holds {_megabytes(size)}.\n")


def _megabytes(size: int) -> str:
    from blastradius.storage.cache.folder import MEGABYTE

    return f"{size / MEGABYTE:,.1f} MB"
