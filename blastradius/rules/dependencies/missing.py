"""Code imports a package that the project no longer lists, or never did."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import islice
from posixpath import basename, dirname
from typing import TYPE_CHECKING

from blastradius.diff.dependencies.gate import bumps_in
from blastradius.diff.patch import Patch
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.packages.import_names import (
    all_outside_imports,
    importers_of,
    installed_names,
    may_provide,
    outside_imports,
)
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import parent
from blastradius.syntax.flow import is_for_type_checkers
from blastradius.syntax.nodes import import_source
from blastradius.syntax.symbols import Module

if TYPE_CHECKING:
    from blastradius.diff.dependencies.bumps import Bump

# The tools that run these bring their own packages.
_RUN_BY_TOOLS = ("setup.py", "conf.py", "noxfile.py", "hatch_build.py")


@detector("dependency-missing")
def dependency_missing(patch: Patch) -> Iterator[Evidence]:
    bumps = bumps_in(patch)
    for bump in bumps:
        if bump.move.new is None:
            yield from _dropped(patch, bump, bumps)
    for base, head in patch.changed_modules:
        if head and (base is None or base.outline.imports != head.outline.imports):
            yield from _never_listed(patch, base, head, bumps)


def _dropped(patch: Patch, bump: Bump, bumps: list[Bump]) -> Iterator[Evidence]:
    package, path = bump.move.package, bump.move.pin.path
    # What went with its whole file may have moved to a format that is not read.
    is_doubtful = path not in patch.head.snapshot.files or _adds_unknown_package(bumps)
    # A line that only holds a package back is mostly there for one that another package brings along.
    operators = {clause.operator for clause in bump.move.pin.allowed}
    is_doubtful |= bool(operators) and operators <= {"<", "<=", "!="}
    if any(package in other.requires for other in bumps if other.move.new):
        return
    imports = (
        (top, node)
        for module in bump.importers
        if basename(module.path) not in _RUN_BY_TOOLS
        for top in sorted(bump.top_levels & outside_imports(patch.head, module))
        if not _is_provided(patch, module, top, bumps)
        for node in _unguarded(patch.head, module, top)
    )
    for top, node in islice(imports, 1 if is_doubtful else None):
        message = f"{package} was dropped from {path}, and this still imports '{top}'"
        yield Evidence(node, message, f"{path}::{package}", at_most="note" if is_doubtful else "warning")


def _never_listed(patch: Patch, base: Module | None, head: Module, bumps: list[Bump]) -> Iterator[Evidence]:
    program = patch.head
    if (
        program.layout.is_test(head.path)
        or basename(head.path) in _RUN_BY_TOOLS
        or head.path.endswith(".ipynb")
    ):
        return
    earlier = outside_imports(patch.base, base) if base else set()
    for top in sorted(outside_imports(program, head) - earlier):
        if program.layout.has_namesake(top) or patch.base.layout.has_namesake(top):
            continue
        if importers_of(patch.base, [top]) or not (listed := _listed(program, head)):
            continue
        if _is_provided(patch, head, top, bumps) or _adds_unknown_package(bumps):
            continue
        # A listed package that no import resembles may be the one, as scikit-learn is for sklearn.
        imported = all_outside_imports(program)
        is_doubtful = any(not any(may_provide(package, it) for it in imported) for package in listed)
        for node in _unguarded(program, head, top)[:1]:
            message = f"'{top}' is imported here for the first time, and no listed package goes by that name"
            yield Evidence(node, message, top, gives_way=True, often_unwanted=is_doubtful)


def _listed(program: Program, module: Module) -> set[str]:
    from blastradius.diff.dependencies.moves import homes_above, pins_at

    return {
        package for home in homes_above(program, dirname(module.path)) for package in pins_at(program, home)
    }


def _is_provided(patch: Patch, module: Module, top: str, bumps: list[Bump]) -> bool:
    return any(top in bump.top_levels for bump in bumps if bump.move.new) or any(
        may_provide(package, top) or top in installed_names(patch.head, package)
        for package in _listed(patch.head, module)
    )


def _adds_unknown_package(bumps: list[Bump]) -> bool:
    return any(bump.move.old is None and not bump.top_levels for bump in bumps)


def _unguarded(program: Program, module: Module, top: str) -> list[ast.AST]:
    """The statements that import it and would fail without it."""
    from blastradius.diff.dependencies.guards import is_guarded

    aliases = [node for number in module.chunks_with(top) for node in module.chunk(number).nodes]
    found: dict[ast.AST, None] = {}
    for alias in (node for node in aliases if isinstance(node, ast.alias)):
        statement = parent(alias) or alias
        source = import_source(statement) if isinstance(statement, ast.ImportFrom) else alias.name
        if source.partition(".")[0] == top and not is_for_type_checkers(alias):
            found |= {} if is_guarded(program, alias, "ImportError") else {statement: None}
    return list(found)
