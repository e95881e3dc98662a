"""The pins that people write: in requirements files, pyproject.toml, Pipfile, setup.cfg and setup.py."""

import ast
import configparser
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from posixpath import basename

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from blastradius.semantic.packages.listings import is_plain_list, listing_text, logical_lines
from blastradius.semantic.packages.pin import Pin
from blastradius.semantic.plain_files import uncommented_lines
from blastradius.semantic.program import Program
from blastradius.semantic.sources import elements
from blastradius.semantic.word_search import nodes_near
from blastradius.syntax.nodes import string_of

_OF_SETUPTOOLS = ("install_requires", "extras_require", "tests_require")
_ELSEWHERE = ("git", "url", "path", "file", "rev", "ref", "tag", "branch")
_HASH = re.compile(r"--hash[=\s]+(\w+:\w+)")
_BY_ADDRESS = re.compile(r"(?:-e\s*|--editable[=\s]+)?((?:git\+git@|[\w+]+:/|(?!-)[\w.-]*/)[^\s;]{1,999}).*")
# What follows a project's name in an address: a commit, a forge's archive, a file's version, or extras.
_AFTER_NAME = re.compile(
    r"(?:\.git)?(?:@[^:]*|/(?:archive|tarball|zipball)/.*|-\d[^/]*\.(?:whl|gz|zip)|\[.*|/)?$"
)
_POETRY_CLAUSE = re.compile(r"(\^|~(?!=)|[<>=!~]*)\s*(\d[\w.*+!-]*)")


def declared_pins(program: Program, path: str) -> Iterator[Pin]:
    """All that are spelled out, optional ones and those for development too."""
    for line in _lines(program, path):
        written = re.split(r"\s--\w", line.strip())[0]
        if found := _BY_ADDRESS.fullmatch(written):
            written = f"{_name_in(found[1])} @ file:{found[1]}"
        with suppress(InvalidRequirement, RecursionError):  # an option of pip's, or the project itself
            asked = Requirement(written)
            # `===` takes any text, which must not reach pip.
            allowed = SpecifierSet(str(asked.specifier).replace("===", "=="))
            hashes = frozenset(_HASH.findall(line))
            yield Pin(canonicalize_name(asked.name), allowed, path, hashes, asked.url or "")


def _name_in(address: str) -> str:
    """Without an `egg`, pip would build the package to learn its name. Its folder or file mostly has it."""
    if egg := re.search(r"[#&]egg=([\w.-]+)", address):
        return egg[1]
    path = re.sub(r"^[\w+]+://[^/]*|^git\+git@[^:]*:|[#?].*", "", address)
    return basename(_AFTER_NAME.sub("", path))


def _lines(program: Program, path: str) -> Iterable[str]:
    if is_plain_list(path):
        return logical_lines(program, path)
    name = basename(path)
    if name == "setup.py":
        return _in_setup_script(program, path)
    text = listing_text(program, path)
    if name == "setup.cfg":
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(text)
        lists = [it[key] for it in parser.values() for key in it if _is_listed(it.name, key)]
        return uncommented_lines("\n".join(lists))
    table = tomllib.loads(text)
    if name == "Pipfile":
        return _in_toml([table[key] for key in table if key.endswith("packages")], True)
    return _in_toml([table], False)


def _is_listed(section: str, key: str) -> bool:
    return section == "options.extras_require" or (section == "options" and key in _OF_SETUPTOOLS)


def _in_setup_script(program: Program, path: str) -> Iterator[str]:
    module = program.module(path)
    for node in (node for word in _OF_SETUPTOOLS for node in nodes_near(module, word)) if module else ():
        if isinstance(node, ast.keyword) and node.arg in _OF_SETUPTOOLS:
            lists = [part for whole in elements(program, node.value) for part in _values(whole)]
            yield from (string_of(item) or "" for part in lists for item in elements(program, part))


def _values(node: ast.expr) -> list[ast.expr]:
    return node.values if isinstance(node, ast.Dict) else [node]


def _in_toml(tables: Iterable[object], is_listing: bool) -> Iterator[str]:
    """The standard and each tool keep theirs under some key that speaks of dependencies."""
    for key, value in (item for table in tables if isinstance(table, dict) for item in table.items()):
        items = value if isinstance(value, list) else [value]
        lists = is_listing or "dependenc" in key
        if key in ("dynamic", "python", "include-group"):
            continue
        if lists and isinstance(value, list):
            yield from (item for item in items if isinstance(item, str))
            items = [item for item in items if isinstance(item, dict) and "version" in item]
        if is_listing:
            yield from (key + _as_requirement(item) for item in items)
        else:
            yield from _in_toml(items, lists)


def _as_requirement(asked: object) -> str:
    """What follows the name, for the `name = "^1.2"` of Poetry and the `name = "==1.2"` of a Pipfile."""
    table = asked if isinstance(asked, dict) else {"version": asked}
    if address := [str(table[key]) for key in _ELSEWHERE if key in table]:
        return f" @ file:{'#'.join(address).replace(' ', '')}"
    # Of alternatives, an installer takes the last.
    written = str(table.get("version", "")).rpartition("|")[2]
    return ",".join(_as_clauses(*clause) for clause in _POETRY_CLAUSE.findall(written))


def _as_clauses(sign: str, version: str) -> str:
    if sign not in ("^", "~"):
        return f"{sign if sign.strip('=') else '=='}{version}"
    numbers = [int(part[:9]) for part in re.findall(r"(?:^|\.)(\d+)", version)]
    first_nonzero = next((place for place, number in enumerate(numbers) if number), len(numbers) - 1)
    place = first_nonzero if sign == "^" else min(1, len(numbers) - 1)
    ceiling = ".".join(map(str, [*numbers[:place], numbers[place] + 1]))
    return f">={version.removesuffix('.*')},<{ceiling}"
