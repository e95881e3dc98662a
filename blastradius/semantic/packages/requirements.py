"""What a project asks of the packages that it installs."""

import configparser
import re

from packaging.utils import canonicalize_name
from packaging.version import Version

from blastradius.model.limits import MAX_FILE_BYTES
from blastradius.semantic.memo import memoized
from blastradius.semantic.packages.declarations import declared_pins
from blastradius.semantic.packages.listings import is_lock, listing_text, listings
from blastradius.semantic.packages.locks import locked_pins
from blastradius.semantic.packages.pin import Pin
from blastradius.semantic.program import Program

# What the parsers raise for bad text, and what reading a table of another shape does.
_MALFORMED = (ValueError, configparser.Error, RecursionError, AttributeError, KeyError, TypeError)


@memoized
def pins_in(program: Program, path: str) -> list[Pin]:
    """Of one of the `listings`. One that does not parse has none, and is in `program.unparsed`."""
    try:
        if len(program.snapshot.read(path)) <= MAX_FILE_BYTES:
            return list((locked_pins if is_lock(path) else declared_pins)(program, path))
    except _MALFORMED:
        pass
    program.unparsed.add(path)
    return []


def requirements(program: Program) -> list[Pin]:
    """All that people wrote down. Lock files, which are long, are not read."""
    return [pin for path in listings(program) if not is_lock(path) for pin in pins_in(program, path)]


def requirements_on(program: Program, package: str) -> list[Pin]:
    """What the project asks of the package, wherever it does."""
    return [pin for pin in requirements(program) if pin.package == canonicalize_name(package)]


def is_held_below(program: Program, package: str, major: int) -> bool:
    """Whether some requirement rules out this major version of the package and all later ones."""
    bounds = [
        (clause.operator, Version(clause.version.removesuffix(".*")))
        for pin in requirements_on(program, package)
        for clause in pin.allowed
        if clause.operator in ("<", "<=", "==", "~=")
    ]
    return any(bound.major < major or (sign, bound) == ("<", Version(str(major))) for sign, bound in bounds)


def line_of(program: Program, pin: Pin) -> int:
    """The first line of its file that has the package with this version, or else at all."""
    name = "[-_.]+".join(pin.package.split("-"))
    if is_lock(pin.path):
        pattern = rf'(?:^name = "|^[ \t]*"(?=[\w.-]+": \{{)){name}"(.*\n.*)'
    else:
        pattern = rf"""(?:^[ \t]*|["'/]|egg=){name}(?![\w.-])(.*)"""
    text = listing_text(program, pin.path)
    version = str(pin.version or pin.floor or "")
    found = min(re.finditer(f"(?im){pattern}", text), key=lambda it: version not in it[1], default=None)
    return text.count("\n", 0, found.start()) + 1 if found else 1
