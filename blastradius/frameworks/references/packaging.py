"""Dotted paths to code in packaging, deployment and configuration files."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.model.grades import Confidence
from blastradius.semantic.layout import stem_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import texts_named
from blastradius.semantic.program import Program
from blastradius.semantic.references.links import Links
from blastradius.semantic.references.reference import TextReference
from blastradius.semantic.references.uses import Budget
from blastradius.syntax.ancestry import Span
from blastradius.syntax.symbols import Symbol

PACKAGING_FILES = ("pyproject.toml", "setup.cfg", "setup.py", "entry_points.txt")
CONFIGURATION_FILES = (
    r"(?!.*[-.]lock\.)(.*\.(ya?ml|ini|toml|cfg|conf|service|sh|env)|\.env.*|Procfile.*|"
    r".*(Docker|Container)file.*|[Mm]akefile|setup\.py|entry_points\.txt)"
)
_PATH = r"(?:(?<=ext://)|(?<![\w./:@$-]))[A-Za-z_]\w*(?:(?:[.:]| : )[A-Za-z_]\w*)+(?![\w/:-]|\.\w)"
_DECLARES_ENTRIES = r"\[.*(entry.points|scripts|plugins)"
# What stands before a path that is imported, and before one that is only a label.
_LOADS = (
    r"""(?i)((\(\)|class|factory|callable|handler|_target_|entry_?point|module|backend|flask_app|wsgi_app)"""
    r"""["']?\s*[:= ]|ext://|!!python/\w+:|(?<![\w-])(-m|-A|--app|--settings|--factory)["',]*[= ]|"""
    r"""\b(gunicorn|uvicorn|daphne|hypercorn|granian|waitress-serve)(\s.*)?\s)[\s"']*$"""
)
_LABELS = r"(?i).*(name|logger|file|path|host|url|domain|queue|topic|key|id|title|label|description|image)s?"
_WHOLE_VALUE = r"""(?:^\s*-|[:=\[,]|^)\s*["']?$""", r"""["']?\s*(?:$|[,\]}])"""


class WrittenPath(NamedTuple):
    text: str
    span: Span
    is_packaging: bool
    # What it is assigned to, such as the name of a script.
    key: str
    # Whether its place shows that something imports it.
    is_loaded: bool


def dotted_paths(program: Program, symbol: Symbol, _: Budget) -> Iterator[TextReference]:
    """The entry points, start commands and settings that name the symbol."""
    for written in _paths_to(program, symbol):
        user = program.files.any_file(written.span.path).symbol_at(written.span.line)
        confidence: Confidence = "certain" if written.is_packaging else "likely"
        yield TextReference(symbol, user, written.span, "string", confidence, "packaging")


def script_names(program: Program, symbol: Symbol) -> list[str]:
    """The names under which the project's packaging declares the symbol as an entry point."""
    declared = [written for written in _paths_to(program, symbol) if written.is_packaging]
    return [written.key for written in declared if written.key and ":" in written.text]


@memoized
def declared_scripts(program: Program) -> dict[str, str]:
    """The `module:name` behind each script that the project's packaging declares."""
    paths = [path for path in _texts(program) if path.endswith(PACKAGING_FILES)]
    found = [written for path in paths for written in paths_in(program, path)]
    return {written.key: written.text for written in found if written.key and ":" in written.text}


@memoized
def paths_with(program: Program, name: str) -> list[WrittenPath]:
    """The written paths of which the name is a part, whether or not they lead anywhere."""
    files = [path for path, text in _texts(program).items() if name in text]
    return [
        written
        for path in files
        for written in paths_in(program, path)
        if name in re.split("[.:]", written.text)
    ]


@memoized
def paths_in(program: Program, path: str) -> list[WrittenPath]:
    """Each `module:name` of the file, and each dotted name that is a value of its own or is imported."""
    return list(_scan(path, _texts(program).get(path, "")))


def importer_of(program: Program, written: WrittenPath) -> str:
    """The file from which to resolve the path. A project `shop/shop/` is run from within its outer folder."""
    top = re.split("[.:]", written.text)[0]
    is_nested = f"{top}/{top}/__init__.py" in program.files and f"{top}/__init__.py" not in program.files
    return f"{top}/{top}/__init__.py" if is_nested else written.span.path


@memoized
def _texts(program: Program) -> dict[str, str]:
    return texts_named(program, CONFIGURATION_FILES)


def _paths_to(program: Program, symbol: Symbol) -> list[WrittenPath]:
    name = symbol.name if symbol.main else stem_of(symbol.path)
    return [
        written
        for written in paths_with(program, name)
        if written.text.endswith(name)
        and Links(program.inference).by_path(written.text, importer_of(program, written), symbol)
    ]


def _scan(path: str, text: str) -> Iterator[WrittenPath]:
    in_entries, is_packaging = False, path.rpartition("/")[2] in PACKAGING_FILES
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("["):
            in_entries = is_packaging and re.match(_DECLARES_ENTRIES, line) is not None
            continue
        code, equals = "" if line.startswith(";") else line.partition("#")[0], line.find("=")
        for found in re.finditer(_PATH, code):
            before, is_value = code[max(0, found.start() - 200) : found.start()], 0 <= equals < found.start()
            key = _key(before)
            is_loaded = (in_entries and is_value) or re.search(_LOADS, before) is not None
            if path.endswith(".py"):  # a plain string in `setup.py` is read as Python, like any other
                is_path = is_loaded = ":" in found[0] and is_value and bool(key)
            elif is_loaded or ":" in found[0]:
                is_path = True
            else:
                is_whole = re.search(_WHOLE_VALUE[0], before) and re.match(
                    _WHOLE_VALUE[1], code[found.end() : found.end() + 200]
                )
                is_path = bool(is_whole) and not is_packaging and not re.fullmatch(_LABELS, key)
            if is_path:
                span = Span(path, number, found.start() + 1, number, found.end() + 1)
                yield WrittenPath(found[0].replace(" ", ""), span, is_packaging, key, is_loaded)


def _key(before: str) -> str:
    key = re.search(r"""(?<![\w.-])([\w.-]+|\(\))["']?\s*[=:]\s*["']?$""", before)
    return key[1] if key else ""
