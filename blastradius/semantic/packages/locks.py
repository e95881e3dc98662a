"""The pins of uv.lock, poetry.lock, pdm.lock, pylock.toml and Pipfile.lock."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from blastradius.semantic.packages.listings import listing_text
from blastradius.semantic.packages.pin import Pin
from blastradius.semantic.program import Program

# The keys under which the formats say that a package is a folder of the project, or comes from an address.
_OWN = ("editable", "virtual", "directory")
_ELSEWHERE = ("git", "vcs", "url", "archive", "path", "file", "ref", "revision", "resolved_reference")


def locked_pins(program: Program, path: str) -> Iterator[Pin]:
    text = listing_text(program, path)
    if path.endswith("Pipfile.lock"):
        groups = [group for name, group in json.loads(text).items() if name != "_meta"]
        entries = [{"name": name, **entry} for group in groups for name, entry in group.items()]
        files_apart = {}
    else:
        lock = tomllib.loads(text)
        entries = lock.get("package") or lock.get("packages") or []
        files_apart = lock.get("metadata", {}).get("files", {})  # Poetry before 1.3
    for entry in entries:
        source, package = _source(entry), canonicalize_name(entry["name"], validate=True)
        if any(source.get(key) for key in _OWN) and "git" not in source:
            yield Pin(package, SpecifierSet(), path, origin="a folder")  # its version selects nothing
            continue
        version = str(entry.get("version", "")).lstrip("=")
        yield Pin(
            package,
            SpecifierSet(f"=={Version(version)}" if version else ""),
            path,
            frozenset(_hashes(entry, files_apart.get(entry["name"], []))),
            " ".join(str(source[key]) for key in _ELSEWHERE if key in source),
            tuple(map(_name_in, entry.get("dependencies", ()))),
        )


def _source(entry: dict[str, Any]) -> dict[str, Any]:
    source: dict[str, Any] = entry.get("source", {})
    if source.get("type") == "legacy":  # Poetry's word for another index
        return entry
    return entry | source | ({source["type"]: True} if "type" in source else {})


def _hashes(entry: dict[str, Any], more_files: list[dict[str, Any]]) -> Iterator[str]:
    yield from entry.get("hashes", ())
    for file in (*entry.get("files", ()), *entry.get("wheels", ()), *more_files):
        yield from filter(None, [file.get("hash")])
        yield from (f"{algorithm}:{digest}" for algorithm, digest in file.get("hashes", {}).items())


def _name_in(dependency: str | dict[str, Any]) -> str:
    written = dependency if isinstance(dependency, str) else dependency["name"]
    return canonicalize_name(re.split(r"[^\w.-]", written)[0])
