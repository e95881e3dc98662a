"""The packages that a project installs, by its requirements files, pyproject.toml, setup.cfg and setup.py."""

import ast
import configparser
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from posixpath import basename

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_text, uncommented_lines
from blastradius.semantic.program import Program
from blastradius.semantic.sources import elements
from blastradius.semantic.word_search import nodes_near
from blastradius.syntax.nodes import string_of

_LISTS = re.compile(r"(.*/)?([^/]*requirements[^/]*|requirements/[^/]*)\.(txt|in|pip|lock)")
_OF_SETUPTOOLS = ("install_requires", "extras_require", "tests_require")


def requirements_on(program: Program, package: str) -> list[Requirement]:
    """What the project asks of the package, wherever it does."""
    wanted = canonicalize_name(package)
    return [asked for asked in requirements(program) if canonicalize_name(asked.name) == wanted]


def is_held_below(program: Program, package: str, major: int) -> bool:
    """Whether some requirement rules out this major version of the package and all later ones."""
    bounds = [
        (clause.operator, Version(clause.version.removesuffix(".*")))
        for asked in requirements_on(program, package)
        for clause in asked.specifier
        if clause.operator in ("<", "<=", "==", "~=")
    ]
    return any(bound.major < major or (sign, bound) == ("<", Version(str(major))) for sign, bound in bounds)


@memoized
def requirements(program: Program) -> list[Requirement]:
    """All that are spelled out, optional ones and those for development too."""
    found = []
    for path in program.snapshot.files:
        try:
            lines = [line for text in _written_in(program, path) for line in uncommented_lines(text)]
        except (tomllib.TOMLDecodeError, configparser.Error, RecursionError):
            program.unparsed.add(path)
            continue
        for line in lines:
            with suppress(InvalidRequirement, RecursionError):  # an option of pip's, or a path
                found.append(Requirement(line.partition(" --")[0].strip(" \\")))
    return found


def _written_in(program: Program, path: str) -> Iterator[str]:
    name = basename(path)
    if name == "pyproject.toml":
        yield from _in_toml(tomllib.loads(file_text(program, path)), False)
    elif name == "setup.cfg":
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(file_text(program, path))
        for section in parser.values():
            yield from (text for key, text in section.items() if _is_listed(section.name, key))
    elif name == "setup.py" and (module := program.module(path)):
        for node in (node for word in _OF_SETUPTOOLS for node in nodes_near(module, word)):
            if isinstance(node, ast.keyword) and node.arg in _OF_SETUPTOOLS:
                lists = [part for whole in elements(program, node.value) for part in _values(whole)]
                yield from (string_of(item) or "" for part in lists for item in elements(program, part))
    elif "requirements" in path and _LISTS.fullmatch(path):
        yield file_text(program, path)


def _is_listed(section: str, key: str) -> bool:
    return section == "options.extras_require" or (section == "options" and key in _OF_SETUPTOOLS)


def _values(node: ast.expr) -> list[ast.expr]:
    return node.values if isinstance(node, ast.Dict) else [node]


def _in_toml(value: object, is_listing: bool) -> Iterator[str]:
    """The standard and each tool keep theirs under some key that speaks of dependencies."""
    if isinstance(value, list) and is_listing:
        yield from (item for item in value if isinstance(item, str))
    for key, inner in value.items() if isinstance(value, dict) else ():
        if is_listing and isinstance(inner, str | dict):
            # Poetry's `name = "^1.2"`, of which the major version is kept.
            version = str(inner.get("version", "") if isinstance(inner, dict) else inner)
            yield key + re.sub(r"^[\^~]?(\d+).*", r"==\1.*", version.strip("*"))
        else:
            yield from _in_toml(inner, is_listing or "dependenc" in key)
