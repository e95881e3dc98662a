"""The files that list packages. This is asked of every patch, so it loads no parser."""

import json
import re
from collections.abc import Iterator
from posixpath import basename, dirname, join, normpath

from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import uncommented_lines
from blastradius.semantic.program import Program

_LOCKS = r"(?:uv|poetry|pdm|Pipfile)\.lock|pylock(?:\.[^./]+)?\.toml"
_PROJECTS = r"pyproject\.toml|setup\.(?:cfg|py)|Pipfile"
_LISTS = r"(?:[^/]*(?i:requirements|constraints)[^/]*|requirements/(?:[^/]+/)?[^/]*)\.(?:txt|in|pip|lock)"
_LISTING = re.compile(rf"(?:.*/)?(?:{_LOCKS}|{_PROJECTS}|{_LISTS})")
_SUFFIXES = (".txt", ".in", ".pip", ".lock", ".toml", ".cfg", "setup.py", "Pipfile")
_INCLUDE = re.compile(r"\s*(?:-[rc]\s*|--(?:requirement|constraint)[\s=]+)[\"']?(.+?)[\"']?\s*")


def may_list_packages(path: str) -> bool:
    """By its name alone, which is all that an included file tells."""
    return path.endswith(_SUFFIXES)


def is_lock(path: str) -> bool:
    return re.fullmatch(_LOCKS, basename(path)) is not None


def is_plain_list(path: str) -> bool:
    """Whether a listing is in pip's own format."""
    return not re.fullmatch(f"{_LOCKS}|{_PROJECTS}", basename(path))


@memoized
def listings(program: Program) -> dict[str, str]:
    """Each such file, and the folder of the project that it speaks for."""
    files = program.snapshot.files
    paths = [path for path in files if path.endswith(_SUFFIXES) and _LISTING.fullmatch(path)]
    homes = {path: re.sub(r"(?:^|/)requirements$", "", dirname(path)) for path in paths}
    for path in paths:
        for included in _includes(program, path) if is_plain_list(path) else ():
            if included in files and included not in homes:
                homes[included] = homes[path]
                paths.append(included)
    return homes


def listing_text(program: Program, path: str) -> str:
    """Windows shells save `pip freeze` as UTF-16, which pip reads too."""
    content = program.snapshot.read(path)
    return re.sub(r"\r\n?", "\n", content.decode(json.detect_encoding(content), "replace"))


def logical_lines(program: Program, path: str) -> list[str]:
    """Of a plain list: without comments, and with continued lines joined."""
    lines = uncommented_lines(listing_text(program, path))
    return "".join(f"{line}\n" for line in lines).replace("\\\n", " ").split("\n")


def _includes(program: Program, path: str) -> Iterator[str]:
    for found in filter(None, map(_INCLUDE.fullmatch, logical_lines(program, path))):
        yield normpath(join(dirname(path), found[1]))
