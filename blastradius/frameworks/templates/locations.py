"""Which files are templates or static files, and under which names the loaders find them."""

import ast
import re
from collections.abc import Iterator

from blastradius.semantic.constants import HOLE, text
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import elements, sources_of
from blastradius.semantic.word_search import nodes_near, source_containing, source_modules
from blastradius.syntax.nodes import argument, string_of, targets_of
from blastradius.syntax.qualified import real_name

PAGE_SUFFIXES = (".html", ".htm", ".jinja", ".jinja2", ".j2")
_SUFFIXES = (*PAGE_SUFFIXES, ".txt", ".xml", ".md", ".json", ".eml", ".svg", ".csv", ".ics", ".js", ".css")
_TEMPLATE_FOLDERS = ("templates", "jinja2")
_ENGINE_WORDS = ("django", "flask", "quart", "jinja2", "Jinja2Templates", "aiohttp_jinja2")
# For each call that is told a folder, the argument's keyword and position.
_LOADERS = {
    "FileSystemLoader": ("searchpath", 0),
    "PackageLoader": ("package_path", 1),
    "Jinja2Templates": ("directory", 0),
    "StaticFiles": ("directory", None),
}
_TEMPLATE_SETTINGS = ("DIRS", "template_folder", "FileSystemLoader", "PackageLoader", "Jinja2Templates")
_STATIC_SETTINGS = ("STATICFILES_DIRS", "static_folder", "StaticFiles")


def may_be_template(path: str) -> bool:
    """A test of the path alone."""
    return path.endswith(PAGE_SUFFIXES) or (path.endswith(_SUFFIXES) and _is_in_usual_folder(path))


def is_template(program: Program, path: str) -> bool:
    """Whether an engine of the project would load a file at this path."""
    if not may_be_template(path) or not has_engine(program) or program.settings.excludes(path):
        return False
    return _is_in_usual_folder(path) or bool(template_names(program, path))


@memoized
def has_engine(program: Program) -> bool:
    """Whether any Python file speaks of a template engine."""
    return any(map(program.files.containing, _ENGINE_WORDS))


@memoized
def template_paths(program: Program) -> list[str]:
    """All the templates that are read."""
    paths = [path for path in program.snapshot.files if path.endswith(_SUFFIXES)]
    return [path for path in paths if is_template(program, path)]


def template_names(program: Program, path: str) -> list[str]:
    """What `render` or `include` may call the file."""
    return _names(path, _folders(program, _TEMPLATE_SETTINGS).union(_TEMPLATE_FOLDERS))


def static_names(program: Program, path: str) -> list[str]:
    """What `static` may call the file."""
    return _names(path, _folders(program, _STATIC_SETTINGS) | {"static"})


def templates_named(program: Program, name: str) -> list[str]:
    """The files that a loader may find under the name."""
    return [path for path in files_ending_in(program, name) if name in template_names(program, path)]


def files_ending_in(program: Program, name: str) -> list[str]:
    """The files that would have this name if some folder above them were searched."""
    namesakes = _by_file_name(program).get(name.rpartition("/")[2], ())
    return [path for path in namesakes if f"/{path}".endswith(f"/{name}")]


@memoized
def static_prefixes(program: Program) -> frozenset[str]:
    """What entries such as `("docs", folder)` in `STATICFILES_DIRS` put before the names of their files."""
    pairs = [node for node in _configured(program, "STATICFILES_DIRS") if isinstance(node, ast.Tuple)]
    return frozenset(text(program, pair.elts[0]) for pair in pairs if pair.elts)


def _is_in_usual_folder(path: str) -> bool:
    return not set(_TEMPLATE_FOLDERS).isdisjoint(path.split("/")[:-1])


def _names(path: str, folders: frozenset[str]) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[at + 1 :]) for at, part in enumerate(parts[:-1]) if part in folders]


@memoized
def _by_file_name(program: Program) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in program.snapshot.files:
        found.setdefault(path.rpartition("/")[2], []).append(path)
    return found


@memoized
def _folders(program: Program, settings: tuple[str, ...]) -> frozenset[str]:
    """The last name of each folder that these settings give. What lies above it is mostly computed."""
    given = [node for setting in settings for node in _configured(program, setting)]
    return frozenset(filter(None, (_last_folder(program, node) for node in given)))


def _configured(program: Program, setting: str) -> Iterator[ast.expr]:
    for module in source_modules(program, setting) if source_containing(program, setting) else ():
        for node in nodes_near(module, setting):
            values: list[ast.expr | None] = []
            if isinstance(node, ast.Call):
                is_loader = real_name(node) == setting and setting in _LOADERS
                values = [argument(node, *_LOADERS[setting]) if is_loader else argument(node, setting)]
            elif isinstance(node, ast.Dict):
                pairs = zip(node.keys, node.values, strict=True)
                values = [value for key, value in pairs if string_of(key) == setting]
            elif isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign):
                values = [node.value] if setting in map(real_name, targets_of(node)) else []
            yield from (element for value in values for element in elements(program, value))


def _last_folder(program: Program, node: ast.expr, depth: int = 4) -> str:
    origin = sources_of(program, node)[0]
    if depth and isinstance(origin, ast.BinOp):
        return _last_folder(program, origin.right, depth - 1)
    if depth and isinstance(origin, ast.Call) and origin.args:
        return _last_folder(program, origin.args[-1], depth - 1)
    last = re.split(r"[/\\]", text(program, origin).rstrip("/"))[-1]
    return "" if HOLE in last else last
