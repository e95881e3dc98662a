"""The tests to run for a patch."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from blastradius.diff.bodies import Body
from blastradius.diff.impact.dependents import step_from
from blastradius.diff.impact.patch_impact import Impact
from blastradius.diff.impact.walk import without_bounds
from blastradius.diff.patch import Patch
from blastradius.diff.replay import Replay
from blastradius.diff.symbol_change import SymbolChange
from blastradius.engine.selection import arguments, doctests, suite, untraced
from blastradius.engine.selection.closure import Closure
from blastradius.engine.selection.importers import importers
from blastradius.engine.selection.recorded import Recorded
from blastradius.model.text import some
from blastradius.semantic.program import Program
from blastradius.semantic.references.uses import UNBOUNDED
from blastradius.storage.recording import Trace
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Module, Symbol

_QUICK_DEPTH = 3


@dataclass(frozen=True)
class Selection:
    # Node ids, classes, files or folders, as pytest takes them; nearest first.
    tests: tuple[str, ...]
    # Why the selection is wider than the calls alone would make it.
    widened: tuple[str, ...] = ()


def select_tests(patch: Patch, quick: bool = False, for_django: bool = False) -> Selection:
    """The tests that the patch can affect, as arguments for pytest or as labels for `manage.py test`."""
    reached = _nearest(patch) if quick else _replayed(patch, patch.replay) if patch.replay else _safe(patch)
    spell = arguments.for_django if for_django else arguments.for_pytest
    collected = patch.replay.unchanged_tests(patch.head.snapshot.files) if patch.replay else ()
    return Selection(tuple(spell(patch.head, reached.tests, collected)), reached.widened)


def _nearest(patch: Patch) -> Selection:
    impact = Impact(patch, without_bounds(_QUICK_DEPTH))
    doubtful = {symbol for symbol, reached in impact.walk.reached.items() if reached.confidence == "possible"}
    firm = [test for test in impact.tests if test not in doubtful]
    found = [served for test in (*impact.patch_tests, *firm) for served in suite.served_by(patch.head, test)]
    return Selection(tuple(dict.fromkeys(found)))


def _replayed(patch: Patch, replay: Replay) -> Selection:
    """What the recording selects and, of the tests that it cannot speak for, what the calls select."""
    recording, program = replay.recording, patch.head
    seen = _safe(patch, Recorded(program, recording))
    if suite.EVERYTHING in seen.tests or not patch.changed_paths:
        return seen
    stale = _safe(replay.drift, Recorded(replay.drift.head, recording), replay.unseen).tests
    known = {holder for test in recording.tests for holder in (*arguments.holders(test), test)}
    unknown = [path for path in suite.test_files(program) if path not in known]
    static = _safe(patch).tests
    doubtful = [*stale, *unknown, *recording.named(recording.partial)]
    tests = [
        *seen.tests,
        *(test for test in static if test not in known),
        *arguments.common(static, doubtful),
    ]
    reasons = list(seen.widened)
    if stale:
        reasons.append(replay.summary)
    if recording.spawning and (seen.tests or static or patch.changes):
        tests += recording.named(recording.spawning)
        reasons.append("tests that start Python as another process cannot be recorded: they are selected")
    return Selection(tuple(filter(partial(_exists, program), tests)), tuple(reasons))


def _exists(program: Program, test: str) -> bool:
    """False for a recorded test that has since been removed. One that is made as its file loads is kept."""
    path = test.partition("::")[0]
    return path in program.snapshot.files or not (path.endswith(".py") or "::" in test)


def _safe(patch: Patch, recorded: Recorded | None = None, unseen: Sequence[str] = ()) -> Selection:
    """`unseen` are further files that changed, in ways that cannot be told."""
    program = patch.head
    readable = {module.path for pair in patch.changed_modules for module in pair if module}
    whole = [module for path in unseen if (module := program.module(path))]
    others = [path for path in (*patch.changed_paths, *unseen) if path not in readable]
    others = [path for path in others if program.module(path) not in whole]
    closure = Closure(program, recorded)
    if patch.fetcher:
        others = _without_bumps(patch, closure, others)
    replayed = _add_recorded(patch, closure, recorded, others) if recorded else []
    for symbol in (
        symbol for module in whole for symbol in (module.scope, *module.symbols_of_kind("function"))
    ):
        closure.add(symbol)
    others = [
        path
        for path in others
        if not untraced.affects_nothing(program, path) and not (recorded and recorded.explains(path))
    ]
    views = {path: found for path in others if (found := untraced.views_of_template(program, path))}
    others = [path for path in others if path not in views]
    if unplaced := [path for path in others if not untraced.tests_near(program, path)]:
        reason = f"{some(unplaced)} changed, which calls cannot trace: every test is selected"
        return Selection((suite.EVERYTHING,), (reason,))

    for view in (view for found in views.values() for view in found):
        closure.add(view)
    for change in (*patch.test_changes, *patch.source_changes):
        if change.base and change.kind != "modified":
            _add_former_users(patch, closure, change.base)
        if change.head and change.kind == "added":
            closure.add_new(change.head)
        elif change.head and recorded and _is_redefined(change):
            closure.add_redefined(change.head)
        elif change.head:
            closure.add(change.head)
    for base, head in patch.changed_modules:
        if base and head and (_imports_differ(patch, base, head) or _imports_tests(patch, base, head)):
            closure.add(head.scope)
    tests = closure.tests() + [test for path in others for test in untraced.tests_near(program, path)]
    tests += [test for path in sorted(readable) for test in doctests.running(program, path)]
    tests += [*_lost_support(patch), *replayed]
    reasons = closure.reasons
    if others:
        reasons.append(f"{some(others)} changed, which calls cannot trace: the tests near it are selected")
    if readable and (opaque := suite.opaque_folders(program)):
        tests += opaque
        reasons.append("a custom collector makes tests that calls cannot trace: its folder is selected")
    return Selection(tuple(tests), tuple(reasons))


def _without_bumps(patch: Patch, closure: Closure, others: list[str]) -> list[str]:
    from blastradius.engine.selection.bumped import traced_bumps

    paths, users = traced_bumps(patch)
    for user in users:
        closure.add(user)
    return [path for path in others if path not in paths]


def _is_redefined(change: SymbolChange) -> bool:
    is_decorated = any(side and side.decorators for side in (change.base, change.head))
    return change.kind != "modified" or (change.heads_changed and is_decorated)


def _add_recorded(patch: Patch, closure: Closure, recorded: Recorded, others: list[str]) -> list[str]:
    """Adds what read the changed data or ran the removed code, and returns the tests that did."""
    gone = [change.base for change in patch.changes if change.base and change.kind != "modified"]
    traces = [recorded.recording.data.get(path, Trace()) for path in others]
    traces += [recorded.recording.functions.get(symbol.id, Trace()) for symbol in gone]
    askers = [asker for path in others for asker in recorded.askers(path)]
    for symbol in (*askers, *(module for trace in traces for module in recorded.importing(trace))):
        closure.add(symbol)
    tests = [test for trace in traces for test in recorded.tests_of(trace)]
    for base, head in patch.changed_modules:
        if (lone := None if base and head else base or head) and recorded.is_discovered(lone):
            return [*tests, *suite.tests_in(patch.head, suite.EVERYTHING)]
    return tests


def _lost_support(patch: Patch) -> Iterator[str]:
    """The tests under a deleted `conftest.py`, and the doctests that spell a name that is gone."""
    for change in patch.changes:
        gone = change.base if change.kind != "modified" else None
        if gone and gone.kind == "module":
            yield from suite.run_with(patch.head, gone.path)
        if gone:
            yield from doctests.spelling(patch.head, gone)


def _add_former_users(patch: Patch, closure: Closure, gone: Symbol) -> None:
    if gone.kind == "module":
        for path in importers(patch.base, gone.path):
            if path not in patch.changed_paths and (module := patch.head.module(path)):
                closure.add(module.scope)
    for dependent in step_from(patch.base, gone, UNBOUNDED).dependents:
        if still_here := patch.counterpart(dependent.symbol):
            closure.add(still_here)
    for use in patch.base.uses(gone):
        if (
            use.kind == "import"
            and patch.counterpart_node(use.node)
            and (user := patch.counterpart(use.user))
        ):
            closure.add(user)
    if gone.parent and (gone.owner or gone.decorators) and (parent := patch.counterpart(gone.parent)):
        closure.add(parent)  # it may have been called unseen


def _imports_differ(patch: Patch, base: Module, head: Module) -> bool:
    """Whether imports changed in a way that the changed symbols of the file do not account for."""
    if base.outline.imports == head.outline.imports:
        return False
    lost = [
        member for member in base.scope.members if member.kind == "import" and not head.symbol(member.name)
    ]
    if any(head.mentions(symbol.name) or _is_imported_from(patch, base, symbol.name) for symbol in lost):
        return True
    old, new = ([structure_key(node) for node in Body(module.scope).imports] for module in (base, head))
    return old != new and not any(change.symbol.path == head.path for change in patch.changes)


def _imports_tests(patch: Patch, base: Module, head: Module) -> bool:
    """Whether a test file imports something new that it does not use, as it would a test."""
    if not patch.head.layout.is_test_file(head.path):
        return False
    fresh = {*head.outline.imports} - {*base.outline.imports}
    names = [
        member.name
        for member in head.scope.members
        if member.kind == "import" and member.bindings[-1].detail in fresh
    ]
    is_unused = any(all(isinstance(mention, ast.alias) for mention in head.mentions(name)) for name in names)
    return is_unused or base.outline.star_imports != head.outline.star_imports


def _is_imported_from(patch: Patch, module: Module, name: str) -> bool:
    return not patch.head.files.containing(name).isdisjoint(importers(patch.head, module.path))
