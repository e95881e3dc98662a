"""The helpers with which an endpoint test sees what a request stored, for each kind of storage."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from string import Template

from blastradius.execution.synth.probes import Imports
from blastradius.execution.synth.targets import SynthTarget
from blastradius.frameworks.orm.storages import storage_library
from blastradius.semantic.definitions import import_candidates
from blastradius.semantic.program import Program

_TEMPLATES = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class Storage:
    """Every helper defines `stored()` and `row_count()`; that of a database also `writes`."""

    helpers: tuple[str, ...]
    imports: Imports
    is_database: bool


def storage_of(target: SynthTarget, built_in: str, program: Program) -> Storage:
    if library := storage_library(program, built_in):
        text, imports = _template(library)
        return Storage((_read("writes"), text), imports, is_database=True)
    text, imports = _template("memory")
    return Storage(
        (Template(text).substitute(modules=_modules_near(target, program)),), imports, is_database=False
    )


def _read(name: str) -> str:
    return (_TEMPLATES / f"{name}.txt").read_text(encoding="utf-8").strip()


def _template(name: str) -> tuple[str, Imports]:
    imports, _, text = _read(name).partition("\n\n")
    return text, {line.split()[-1]: line for line in imports.split("\n")}


def _modules_near(target: SynthTarget, program: Program) -> list[str]:
    """The handler's module, and those of the project that it imports."""
    paths = [target.symbol.path]
    for candidate in import_candidates(target.symbol.module):
        paths += [value.path for value in program.layout.find(candidate, target.symbol.path) if value.path]
    return sorted({program.layout.module_name(path) for path in paths})
