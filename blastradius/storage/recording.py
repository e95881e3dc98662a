"""The file that `record` writes: which test ran which function and read which file.

It is gzipped JSON with paths relative to the repository. A set of tests is a bit mask over `tests`, and
the file holds each distinct set once.
"""

from __future__ import annotations

import gzip
import json
import os
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from blastradius.model.errors import BlastradiusError
from blastradius.storage.snapshot.listing import stays_inside

DEFAULT_NAME = "blastradius-recording.json.gz"
# Among `Trace.imports` and `Recording.askers`: the runner or another library, not a file of the project.
OUTSIDE = ""

_FORMAT, _VERSION = "blastradius-recording", 1
_MOST_BYTES = 2**29
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_AGAIN = "Make a new one with `blastradius record`."


class Trace(NamedTuple):
    """The tests during which something happened, and the files during whose import it did."""

    tests: int = 0
    imports: tuple[str, ...] = ()


@dataclass(frozen=True)
class Recording:
    commit: str | None
    # The blob id of each file as it was recorded, which tells what changed since.
    files: Mapping[str, str]
    tests: tuple[str, ...]
    # Tests that failed, were skipped or did not run to their end, so that they may reach more than was seen.
    partial: int
    # Tests that run Python in another process.
    spawning: int
    # Every function of every module that was loaded, by symbol id.
    functions: Mapping[str, Trace]
    # For a function that keeps a result for later calls, the tests in which it stored one.
    fills: Mapping[str, int]
    # Templates and data files.
    data: Mapping[str, Trace]
    # For a module or a data file, the symbols that had it loaded.
    askers: Mapping[str, tuple[str, ...]]

    def named(self, tests: int) -> list[str]:
        return [test for test, bit in zip(self.tests, reversed(f"{tests:b}"), strict=False) if bit == "1"]


def write_recording(recording: Recording, file: Path) -> None:
    """An earlier recording stays whole until the new one is."""
    sets: dict[int, int] = {}

    def number(tests: int) -> int:
        return sets.setdefault(tests, len(sets))

    def traces(table: Mapping[str, Trace]) -> dict[str, object]:
        return {key: [number(trace.tests), *trace.imports] for key, trace in sorted(table.items())}

    document = {
        "format": _FORMAT,
        "version": _VERSION,
        "commit": recording.commit,
        "files": dict(recording.files),
        "tests": recording.tests,
        "partial": number(recording.partial),
        "spawning": number(recording.spawning),
        "functions": traces(recording.functions),
        "fills": {key: number(tests) for key, tests in sorted(recording.fills.items())},
        "data": traces(recording.data),
        "askers": dict(sorted(recording.askers.items())),
        "sets": [f"{tests:x}" for tests in sets],
    }
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        draft.write_bytes(gzip.compress(json.dumps(document, separators=(",", ":")).encode(), mtime=0))
        draft.replace(file)
    except OSError as error:
        raise BlastradiusError(
            f"cannot write {file}: {error.strerror}. Give --output another file."
        ) from error
    finally:
        draft.unlink(missing_ok=True)


def read_recording(file: Path) -> Recording:
    not_ours = BlastradiusError(
        f"{file} is not a recording. Give --recording what `blastradius record` wrote."
    )
    try:
        with gzip.open(file) as stream:
            text = stream.read(_MOST_BYTES)
        document = json.loads(text)
    except gzip.BadGzipFile as error:
        raise not_ours if str(error).startswith("Not a gzip") else _damaged(file) from error
    except OSError as error:
        raise BlastradiusError(f"cannot read the recording {file}: {error.strerror}. {_AGAIN}") from error
    except (EOFError, zlib.error) as error:
        raise _damaged(file) from error
    except (ValueError, RecursionError) as error:
        raise not_ours from error
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise not_ours
    if document.get("version") != _VERSION:
        raise BlastradiusError(
            f"{file} is in a format that this blastradius does not read. Upgrade, or record again."
        )
    try:
        return _decoded(document)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise _damaged(file) from error


def _damaged(file: Path) -> BlastradiusError:
    return BlastradiusError(f"the recording {file} is damaged or cut short. {_AGAIN}")


def _decoded(document: dict[str, Any]) -> Recording:
    tests = _texts(document["tests"])
    sets = [int(digits, 16) for digits in document["sets"]]
    commit, files = document["commit"], document["files"]
    is_sound = (
        all(_OBJECT_ID.fullmatch(name) for name in (*files.values(), *([] if commit is None else [commit])))
        and all(stays_inside(path.partition("::")[0]) for path in (*files, *tests))
        and not any(members >> len(tests) for members in sets)
    )
    if not is_sound:
        raise ValueError

    def traces(table: dict[str, Any]) -> dict[str, Trace]:
        return {key: Trace(sets[number], _texts(imports)) for key, (number, *imports) in table.items()}

    return Recording(
        commit,
        files,
        tests,
        sets[document["partial"]],
        sets[document["spawning"]],
        traces(document["functions"]),
        {key: sets[number] for key, number in document["fills"].items()},
        traces(document["data"]),
        {path: _texts(askers) for path, askers in document["askers"].items()},
    )


def _texts(values: object) -> tuple[str, ...]:
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise TypeError
    return tuple(values)
