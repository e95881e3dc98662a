"""What packaging and deployment files say: dotted paths to code, and dependencies."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.semantic.plain_files import file_text
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import Span

_PACKAGING = ("pyproject.toml", "setup.cfg", "setup.py", "entry_points.txt")
_DEPLOYMENT = r"Procfile|Dockerfile.*|(docker-)?compose.*\.ya?ml|(tox|pytest|uwsgi)\.ini|app\.yaml"
_PATH = r"(?<![\w./:@-])[A-Za-z_]\w*(?:[.:][A-Za-z_]\w*)+(?![\w/:-])"
_DECLARES_ENTRIES = r"\[.*(entry.points|scripts|plugins)"


class WrittenPath(NamedTuple):
    text: str
    span: Span
    is_packaging: bool


def written_paths(program: Program) -> Iterator[WrittenPath]:
    """Each `module:name`, and each dotted name in a table of entry points."""
    is_deployment = re.compile(_DEPLOYMENT).fullmatch
    for path in program.snapshot.files:
        name = path.rpartition("/")[2]
        if (name in _PACKAGING or is_deployment(name)) and not program.layout.is_test(path):
            yield from _paths_in(path, file_text(program, path), name in _PACKAGING)


def is_dependency(program: Program, package: str) -> bool:
    """Whether the project now installs a package of this name, as after dropping its own copy."""
    listed = re.compile(
        rf"""(?im)(?:^\s*|["']){re.escape(package).replace("_", "[-_]")}\s*(?:[=<>~\[]=?\s*["^\d]|$|["'],)"""
    )
    return any(map(listed.search, dependency_lists(program)))


def dependency_lists(program: Program) -> list[str]:
    """The texts of the files that say what the project installs."""
    names = {path: path.rpartition("/")[2] for path in program.snapshot.files}
    paths = [it for it, name in names.items() if name in _PACKAGING or name.startswith("requirements")]
    return [file_text(program, path) for path in paths]


def _paths_in(path: str, text: str, is_packaging: bool) -> Iterator[WrittenPath]:
    in_entries = False
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("["):
            in_entries = re.match(_DECLARES_ENTRIES, line) is not None
            continue
        for found in re.finditer(_PATH, line.partition("#")[0]):
            before = line[: found.start()]
            # A plain string in `setup.py` is read as Python, like any other.
            if (":" in found[0] or (in_entries and "=" in before)) and (
                "=" in before or not path.endswith(".py")
            ):
                span = Span(path, number, found.start() + 1, number, found.end() + 1)
                yield WrittenPath(found[0], span, is_packaging)
