"""Dotted paths to code in packaging and deployment files."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.model.grades import Confidence
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_texts, paths_named
from blastradius.semantic.program import Program
from blastradius.semantic.references.links import Links
from blastradius.semantic.references.reference import TextReference
from blastradius.semantic.references.uses import Budget
from blastradius.syntax.ancestry import Span
from blastradius.syntax.symbols import Symbol

PACKAGING_FILES = ("pyproject.toml", "setup.cfg", "setup.py", "entry_points.txt")
_DEPLOYMENT = r"Procfile|Dockerfile.*|(docker-)?compose.*\.ya?ml|(tox|pytest|uwsgi)\.ini|app\.yaml"
_PATH = r"(?<![\w./:@-])[A-Za-z_]\w*(?:(?:[.:]| : )[A-Za-z_]\w*)+(?![\w/:-])"
_DECLARES_ENTRIES = r"\[.*(entry.points|scripts|plugins)"


class WrittenPath(NamedTuple):
    text: str
    span: Span
    is_packaging: bool
    # What it is assigned to, such as the name of a script.
    key: str


def dotted_paths(program: Program, symbol: Symbol, _: Budget) -> Iterator[TextReference]:
    """The entry points and start commands that name the symbol."""
    for written in _paths_to(program, symbol):
        user = program.files.any_file(written.span.path).symbol_at(written.span.line)
        confidence: Confidence = "certain" if written.is_packaging else "likely"
        yield TextReference(symbol, user, written.span, "string", confidence, "packaging")


def script_names(program: Program, symbol: Symbol) -> list[str]:
    """The names under which the project's packaging declares the symbol as an entry point."""
    declared = [written for written in _paths_to(program, symbol) if written.is_packaging]
    return [written.key for written in declared if written.key and ":" in written.text]


@memoized
def written_paths(program: Program) -> list[WrittenPath]:
    """Each `module:name`, and each dotted name in a table of entry points, whether or not it exists."""
    paths = paths_named(program, "|".join([*map(re.escape, PACKAGING_FILES), _DEPLOYMENT]))
    texts = file_texts(program, [path for path in paths if not program.layout.is_test(path)])
    return [written for path, text in texts.items() for written in _paths_in(path, text)]


def _paths_to(program: Program, symbol: Symbol) -> list[WrittenPath]:
    return [
        written
        for written in _by_last_part(program).get(symbol.name, ())
        if Links(program.inference).by_path(written.text, written.span.path, symbol)
    ]


@memoized
def _by_last_part(program: Program) -> dict[str, list[WrittenPath]]:
    found: dict[str, list[WrittenPath]] = {}
    for written in written_paths(program):
        found.setdefault(re.split("[.:]", written.text)[-1], []).append(written)
    return found


def _paths_in(path: str, text: str) -> Iterator[WrittenPath]:
    in_entries, is_packaging = False, path.rpartition("/")[2] in PACKAGING_FILES
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("["):
            in_entries = re.match(_DECLARES_ENTRIES, line) is not None
            continue
        equals = line.find("=")
        for found in re.finditer(_PATH, line.partition("#")[0]) if ":" in line or in_entries else ():
            is_value = 0 <= equals < found.start()
            # A plain string in `setup.py` is read as Python, like any other.
            if (":" in found[0] or (in_entries and is_value)) and (is_value or not path.endswith(".py")):
                span = Span(path, number, found.start() + 1, number, found.end() + 1)
                yield WrittenPath(found[0].replace(" ", ""), span, is_packaging, _key(line, found.start()))


def _key(line: str, value_start: int) -> str:
    key = re.search(r"""([\w.-]+)["']?\s*=\s*["']?$""", line[max(0, value_start - 100) : value_start])
    return key[1] if key else ""
