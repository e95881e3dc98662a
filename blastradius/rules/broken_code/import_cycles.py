"""After the patch, importing a module reaches a name that an unfinished module has not defined yet."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.model.grades import Level
from blastradius.rules.broken_code.edited import edited_chunks, runnable_changes
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.import_order import Failure, Run, cycle_through, loads_of, packages_above
from blastradius.semantic.inference.values import ModuleValue
from blastradius.semantic.layout import stem_of
from blastradius.semantic.lazy_annotations import is_lazy_annotation
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import search_files
from blastradius.syntax.ancestry import Span
from blastradius.syntax.flow import runs_on_import
from blastradius.syntax.symbols import Module


@detector("import-cycle")
def import_cycle(patch: Patch) -> Iterator[Evidence]:
    head, judged = patch.head, set[str]()
    for before, module in runnable_changes(patch):
        if module.path in judged or not _may_close_a_cycle(patch, before, module):
            continue
        cycle = cycle_through(head, module.path)
        judged |= cycle
        told: set[str | None] = set()
        for first, failure, level in _new_failures(patch, cycle):
            # One import that closes the circle makes many lines fail.
            culprit = next((place for place in reversed(failure.stack) if _is_edited(patch, *place)), None)
            if (file := culprit and culprit[0]) not in told and (culprit or not told):
                told.add(file)
                yield _evidence(patch, first, failure, culprit or failure.stack[-1], level)


def _may_close_a_cycle(patch: Patch, before: Module | None, module: Module) -> bool:
    """Whether its imports differ, a definition sank below one, or it newly reads from a module on import."""
    if before is None:
        return not patch.head.layout.is_test(module.path) and bool(loads_of(patch.head, module.path))
    now, then = loads_of(patch.head, module.path), loads_of(patch.base, module.path)
    remaining = iter([load[1:] for load in then])
    if not all(load[1:] in remaining for load in now):
        return not patch.head.layout.is_test(module.path)
    if not now:
        return False
    early = {symbol.name for symbol in before.scope.members if symbol.bindings[0].line < then[-1].line}
    if any(
        symbol.name in early and symbol.bindings[0].line > now[-1].line for symbol in module.scope.members
    ):
        return True
    return any(
        isinstance(node, ast.Attribute)
        and runs_on_import(node)
        and not is_lazy_annotation(patch.head, node)
        and not _was_read(before, node)
        and any(isinstance(value, ModuleValue) for value in patch.head.values(node.value, 1))
        for chunk in edited_chunks(patch, module)
        for node in chunk.nodes
    ) or "__future__:annotations" in {*before.outline.imports} - {*module.outline.imports}


def _was_read(before: Module, node: ast.Attribute) -> bool:
    return any(
        isinstance(old, ast.Attribute) and runs_on_import(old) for old in before.mentions(node.attr, ".")
    )


def _new_failures(patch: Patch, cycle: set[str]) -> list[tuple[str, Failure, Level]]:
    """What a real start of the program runs into, each with the file that is imported first."""
    head, runs = patch.head, _runs(patch.head, cycle)
    found = {first: _unknown_before(patch, first, run.failures, "error") for first, run in runs.items()}
    if all(run.failures for run in runs.values()):
        return [new for several in found.values() for new in several]
    outcomes = {}
    for first in _starts_above(head, {first for first in found if found[first]}, cycle):
        failures = [failure for failure in Run(head, first).failures if failure.path in cycle]
        if not failures or first not in patch.base.files or not Run(patch.base, first).failures:
            if failures and _is_script(head.files.module(first)):
                return [(first, failure, "error") for failure in failures]
            outcomes[first] = failures
    # A framework may load a file that nothing imports, but perhaps only after others that work.
    starts = [first for first in outcomes if not head.layout.is_test(first)] or list(outcomes)
    is_likely = starts and all(outcomes[first] for first in starts)
    return [(starts[0], failure, "warning") for failure in outcomes[starts[0]]] if is_likely else []


def _unknown_before(
    patch: Patch, first: str, failures: list[Failure], level: Level
) -> list[tuple[str, Failure, Level]]:
    """Where the base fails too, the project may not really start there, so nothing is proved."""
    old = Run(patch.base, first).failures if failures and first in patch.base.files else []
    known = {(failure.stack[-1][0], failure.name) for failure in old}
    return [
        (first, failure, "warning" if old else level)
        for failure in failures
        if (failure.stack[-1][0], failure.name) not in known
    ]


def _runs(program: Program, cycle: set[str]) -> dict[str, Run]:
    """What comes of importing each member first. One that its own package loads adds nothing."""
    runs: dict[str, Run] = {}
    for first in sorted(cycle, key=lambda path: (path.count("/"), not path.endswith("__init__.py"), path)):
        above = [runs[path] for path in packages_above(program, ModuleValue.of(first).stem) if path in runs]
        if not any(run.failures or first in run.started for run in above):
            runs[first] = Run(program, first, cycle)
    return runs


def _starts_above(program: Program, failing: set[str], cycle: set[str]) -> Iterator[str]:
    """The scripts, and the files that nothing imports, from which imports lead into the cycle."""
    for path in (pending := sorted(cycle) if failing else []):
        mentioning = program.files.containing(stem_of(path))
        nearest = search_files(program, mentioning, path, "many", f"importers of {path}")
        importers = [
            other
            for other in nearest
            if other != path and any(path in load.paths for load in loads_of(program, other))
        ]
        if not importers or _is_script(program.files.module(path)):
            yield path
        pending += [importer for importer in importers if importer not in pending]


def _is_script(module: Module) -> bool:
    return module.path.endswith("__main__.py") or bool(module.chunks_with("__main__", "\"'"))


def _evidence(patch: Patch, first: str, failure: Failure, place: tuple[str, int], level: Level) -> Evidence:
    head = patch.head
    paths = [path for path, _ in failure.stack]
    circle = failure.stack[paths.index(failure.path) :]
    path, line = place
    names = [head.layout.module_name(member) for member, _ in (*circle, circle[0])]
    message = (
        f"importing {head.layout.module_name(first)} fails: {names[-2]} needs '{failure.name}' "
        f"from {names[0]}, which has not defined it yet ({' -> '.join(names)})"
    )
    module = head.files.module(path)
    text = module.lines[line - 1]
    span = Span(path, line, len(text) - len(text.lstrip()) + 1, line, len(text.rstrip()) + 1)
    return Evidence(span, message, module.scope, at_most=level)


def _is_edited(patch: Patch, path: str, line: int) -> bool:
    chunks = edited_chunks(patch, patch.head.files.module(path)) if path in patch.changed_paths else []
    return any(chunk.first_line <= line <= chunk.last_line for chunk in chunks)
