"""A test's stand-in still imitates the function as it was before the patch."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from blastradius.diff.contracts import SignatureDiff, misfit
from blastradius.diff.patch import Patch
from blastradius.model.text import quoted
from blastradius.rules.contracts.call_results import style_of
from blastradius.rules.contracts.call_search import contract_diffs, usual_arguments
from blastradius.rules.contracts.call_sites import site_of
from blastradius.rules.contracts.replacements import Replacement
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.definitions import returned_values
from blastradius.semantic.shapes.results import result_uses
from blastradius.semantic.shapes.returns import keeps_result, returned_shapes, shapes_of
from blastradius.semantic.shapes.shape import Shape
from blastradius.syntax.ancestry import defined_by
from blastradius.syntax.nodes import string_of
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.signatures import Arguments, Signature
from blastradius.syntax.symbols import Symbol

if TYPE_CHECKING:
    from blastradius.rules.contracts.mocks import Fake, StandIn


@detector("stale-mock")
def stale_mock(patch: Patch) -> Iterator[Evidence]:
    for change in patch.source_changes:
        old, new = change.base, change.head
        if not (old and new and old.function and new.function) or new.is_local or new.is_special:
            continue
        diffs = contract_diffs(patch, Replacement(old, new)) if change.heads_changed else []
        diff = next((one for one in diffs if one.may_break_calls or one.added), None)
        edits = (*change.added, *change.dropped)
        may_reshape = any(isinstance(node, ast.Return | ast.Assign) for node in edits)
        lost = _lost_shapes(patch, old, new) if may_reshape else []
        if diff or lost or style_of(old) != style_of(new):
            from blastradius.rules.contracts.mocks import stand_ins

            found: dict[ast.AST, Evidence] = {}
            for stand_in in stand_ins(patch.head, new):
                for at, fault in _faults(patch, Replacement(old, new), diff, lost, stand_in):
                    found.setdefault(at, Evidence(at, f"{new.name}() changed, and {fault}", new))
            yield from found.values()


def _faults(
    patch: Patch, replaced: Replacement, diff: SignatureDiff | None, lost: list[Shape], stand_in: StandIn
) -> Iterator[tuple[ast.AST, str]]:
    was_async, is_async = (style_of(symbol) == "coroutine" for symbol in replaced)
    for fake in stand_in.fakes:
        results = _results(fake)
        if diff and (fault := _misfit(patch, replaced.new, diff, fake)):
            yield fake.node, f"this stand-in {fault}"
        elif fake.is_direct and isinstance(fake.node, ast.AsyncFunctionDef) == was_async != is_async:
            if was_async or not any(
                isinstance(node, ast.Call) and patch.head.named(node.func) for node in results
            ):
                yield fake.node, f"this stand-in is {'still' if was_async else 'not'} a coroutine function"
        elif old_shape := _old_shape(patch, replaced.new, results, lost):
            yield fake.node, f"this stand-in still returns {old_shape}"
    for result in stand_in.results:
        if old_shape := _old_shape(patch, replaced.new, [result], lost):
            yield result, f"this mock still returns {old_shape}"
    if (
        stand_in.made
        and refers_to(stand_in.made, "unittest.mock.AsyncMock", ".AsyncMock") == was_async != is_async
    ):
        yield stand_in.made, f"this mock's result {'must still' if was_async else 'cannot'} be awaited"
    for check in stand_in.checks if diff else ():
        arguments = Arguments.of(check)
        if diff and diff.old.bind(arguments).fits and not diff.new.bind(arguments).fits:
            yield check, "this assertion still expects a call with the old arguments"


def _misfit(patch: Patch, function: Symbol, diff: SignatureDiff, fake: Fake) -> str:
    signature = Signature.of(fake.node)
    if fake.takes_receiver and signature.positional:
        signature = Signature(signature.params[1:])
    if not signature.bind(usual_arguments(diff.old)[0]).fits:
        return ""
    for arguments in (*_real_calls(patch, function, diff), usual_arguments(diff.new)[0]):
        if not (bound := signature.bind(arguments)).fits:
            return misfit(signature, bound)
    is_swapped = bool(diff.moved) and signature.positional == diff.old.positional
    return "still takes its parameters in the old order" if is_swapped else ""


def _real_calls(patch: Patch, function: Symbol, diff: SignatureDiff) -> Iterator[Arguments]:
    """The calls that the project makes and that only the new signature allows.

    Where a function also keeps a call of the old form, a test may well take that way.
    """
    uses = [use for use in patch.head.uses(function) if not patch.head.is_test(use.user)]
    calls = [(use.user, site.arguments) for use in uses if (site := site_of(use.node))]
    keeping = {user for user, arguments in calls if diff.old.bind(arguments).fits}
    return (arguments for user, arguments in calls if user not in keeping and diff.new.bind(arguments).fits)


def _results(fake: Fake) -> list[ast.expr]:
    if isinstance(fake.node, ast.Lambda):
        return [fake.node.body]
    return returned_values(defined_by(fake.node))


def _lost_shapes(patch: Patch, old: Symbol, new: Symbol) -> list[Shape]:
    """The forms that the function could return and surely cannot any more."""
    if not keeps_result(new) or not _may_be_replaced(patch, new):
        return []
    now = returned_shapes(patch.head, new)
    if any(shape.kind == "unknown" for shape in now):
        return []
    return [
        shape
        for shape in returned_shapes(patch.base, old)
        if shape.kind not in ("unknown", "none") and not any(_may_be(shape, other) for other in now)
    ]


def _may_be_replaced(patch: Patch, function: Symbol) -> bool:
    return any(map(patch.head.layout.is_test, patch.head.files.containing(function.name)))


def _may_be(old: Shape, new: Shape) -> bool:
    if {old.kind, new.kind} <= {"list", "iterator", "set"} or {old.kind, new.kind} <= {"bool", "number"}:
        return True  # most callers cannot tell these apart
    if old.kind != new.kind:
        return False
    if old.keys is not None and new.keys is not None:
        return old.keys.keys() == new.keys.keys()
    return old.items is None or new.items is None or len(old.items) == len(new.items)


def _old_shape(patch: Patch, function: Symbol, results: list[ast.expr], lost: list[Shape]) -> str:
    for given in (shape for result in results if lost for shape in shapes_of(patch.head, result)):
        now = [shape.keys for shape in returned_shapes(patch.head, function) if shape.keys is not None]
        for old in (shape for shape in lost if shape.kind == given.kind):
            if not now or old.keys is None or given.keys is None:
                if old.keys is not None or _may_be(old, given):
                    return "" if now and old.kind == "dict" else given.described()
            # A mock often leaves out the keys that its test does not need.
            elif gone := [key for key in given.keys if key in old.keys and key not in chain(*now)]:
                return f"a dict with the key {quoted(gone)}"
            elif needed := [
                key for key in _keys_read(patch, function) if key not in (*old.keys, *given.keys)
            ]:
                return f"a dict without the key {quoted(needed)}, which callers read"
    return ""


def _keys_read(patch: Patch, function: Symbol) -> list[str]:
    calls = [use.call for use in patch.head.uses(function) if use.call and not patch.head.is_test(use.user)]
    reads = [use.by for call in calls for use in result_uses(call, through_await=True) if use.how == "item"]
    return list(dict.fromkeys(filter(None, (string_of(getattr(read, "slice", None)) for read in reads))))
