"""Which of the project's imports lead to which package."""

import re
from collections.abc import Iterable
from itertools import accumulate

from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.python_versions import STANDARD_MODULES
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.symbols import Module

_FILLERS = ("python", "py", "binary", "headless")


def likely_names(package: str) -> set[str]:
    """The names that packages called like this one are imported by, in lower case and without `_`."""
    parts = package.split("-")
    telling = [part for part in parts if part not in _FILLERS] or parts
    forms = {"".join(parts), "".join(telling)}
    forms |= {re.sub(r"^(?:py|django)|py$|\d+$", "", form) for form in forms}
    return {form for form in forms if len(form) > 1}


def is_named_after(package: str, top_level: str) -> bool:
    return _squashed(top_level) in likely_names(package)


def may_provide(package: str, top_level: str) -> bool:
    """Loosely, as `Pillow` resembles `PIL`: for ruling a package in, never for blaming it."""
    name = _squashed(top_level)
    return name in package.replace("-", "") or any(form in name for form in likely_names(package))


@memoized
def installed_names(program: Program, package: str) -> frozenset[str]:
    """Its top-level names, if the environment has it."""
    from blastradius.storage.packages.release import installed_files, top_levels

    installed = program.environment.distributions() if program.environment else []
    return top_levels(path for found in installed if found.name == package for path in installed_files(found))


def outside_imports(program: Program, module: Module) -> set[str]:
    """The top-level names that the file imports from neither the project nor the standard library."""
    tops = {re.split("[.:]", source)[0] for source in module.outline.imports} - {"", "__main__"}
    foreign = tops - STANDARD_MODULES
    return {top for top in foreign if not program.layout.is_first_party(top, module.path)}


def importers_of(program: Program, top_levels: Iterable[str]) -> list[Module]:
    """The files that import any of these from outside; tests last."""
    wanted = set(top_levels)
    paths = {path for top in wanted for path in program.files.containing(top, WordContext.BARE)}
    modules = program.files.modules(sorted(paths, key=lambda path: (program.layout.is_test(path), path)))
    return [module for module in modules if not wanted.isdisjoint(outside_imports(program, module))]


@memoized
def all_outside_imports(program: Program) -> set[str]:
    return {
        top
        for module in program.files.modules(program.files.blobs)
        for top in outside_imports(program, module)
    }


def is_imported(program: Program, package: str) -> bool:
    """By its name alone. In a shared namespace that is further in, as in `google.cloud.storage`."""
    return not likely_names(package).isdisjoint(_imported_names(program))


@memoized
def _imported_names(program: Program) -> set[str]:
    tops = all_outside_imports(program)
    sources = {it for module in program.files.modules(program.files.blobs) for it in module.outline.imports}
    paths = [parts for source in sources if (parts := re.split("[.:]", source))[0] in tops]
    return {_squashed(name) for parts in paths for name in accumulate(parts)}


def _squashed(top_level: str) -> str:
    return top_level.lower().replace("_", "")
