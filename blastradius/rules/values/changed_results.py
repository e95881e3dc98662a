"""The functions and routes whose results a patch reshapes, and the callers that this leaves behind."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.diff.contracts import call_style
from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.frameworks.web.route_record import ROUTE_DECORATORS
from blastradius.frameworks.web.routes import routes_of
from blastradius.model.grades import Confidence, weakest
from blastradius.rules.values.incompatible_uses import Misfit, misfits, novel_shapes
from blastradius.rules.values.made_arguments import passes_validation
from blastradius.semantic.definitions import own_attributes
from blastradius.semantic.inference.attributes import queues
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Callee
from blastradius.semantic.references.uses import Use
from blastradius.semantic.shapes.checks import is_looked_up_first
from blastradius.semantic.shapes.results import ResultUse, result_uses, variable_uses
from blastradius.semantic.shapes.returns import is_stub, keeps_result, result_shapes, returned_shapes
from blastradius.semantic.shapes.shape import CONTAINERS, Shape, has_none, without_none
from blastradius.syntax.ancestry import (
    call_of,
    holder_of,
    in_annotation,
    nodes_in,
    parent,
    statement_of,
    symbol_of,
)
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.flow import conditions_at, is_parameter
from blastradius.syntax.nodes import dotted
from blastradius.syntax.qualified import real_name
from blastradius.syntax.signatures import Arguments
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

_WRAPPERS = 3
_FILL = ("append", "update", "pop", "setdefault")
_IDLE = ("dropped", "compared", "other")


class StaleCaller(NamedTuple):
    misfit: Misfit
    cause: Symbol
    # What the caller sees: `name()`, or a route's label.
    source: str
    confidence: Confidence

    @property
    def is_widening(self) -> bool:
        """Whether the result gained a type, as against changing its layout."""
        old, new = self.misfit.old, self.misfit.new
        if new.kind == "none" or not self.misfit.error:
            return new.kind in ("none", "str")
        if not self.misfit.is_total:
            return new.kind != old.kind or new.kind == "instance"
        return not self.misfit.is_nested and old.kind not in CONTAINERS and new.kind not in CONTAINERS


@memoized
def stale_callers(patch: Patch) -> list[StaleCaller]:
    found: dict[ast.AST, StaleCaller] = {}
    for change in patch.changes:
        for caller in _callers_of(patch, change):
            found.setdefault(caller.misfit.use.node, caller)
    return list(found.values())


def _callers_of(patch: Patch, change: SymbolChange) -> Iterator[StaleCaller]:
    base, head = change.base, change.head
    if base and base.kind == "variable" and base.owner and (not head or head.name != base.name):
        if model := patch.counterpart(base.owner):
            yield from _clients_of_model(patch, model)
    if not (base and head and base.function and head.function) or call_style(base) != call_style(head):
        return
    if change.heads_changed:
        yield from _clients(patch, base, head, head)
    if not _touches_result(change) or is_stub(base) or is_stub(head):
        return
    pending: list[tuple[Symbol, Symbol, Confidence, int]] = [(base, head, "certain", 0)]
    for old, new, confidence, distance in pending:
        if len(new.bindings) > 1 and "register" in new.decorators:
            continue  # one of several implementations under one name: we cannot tell which a call gets
        yield from _clients(patch, old, new, head)
        uses = _uses_at_risk(patch, old, new)
        if uses and (not keeps_result(new) or patch.head.classes.overrides(new)):
            confidence = weakest(confidence, "likely")
        for use in uses:
            if use.kind != "call" or (use.confidence == "possible" and not patch.head.is_rare_name(new.name)):
                continue
            if use.call and queues(use.call, new):
                continue
            sureness = weakest(confidence, use.confidence)
            source = new.name if new.is_property else f"{new.name}()"
            yield from (StaleCaller(misfit, head, source, sureness) for misfit in _at_call(patch, old, use))
            before = patch.counterpart(use.user) if use.user.function and _is_handed_on(use) else None
            if before and distance < _WRAPPERS and all(use.user is not known[1] for known in pending):
                pending.append((before, use.user, sureness, distance + 1))
                pending[:] = patch.cuts.first(
                    pending, "some", f"functions that hand on {head.name}()'s result"
                )


def _touches_result(change: SymbolChange) -> bool:
    """A cheap test: whether the edit is near anything that is returned."""
    assert change.base and change.head and change.base.function and change.head.function
    answers = [node for side in (change.base, change.head) for node in nodes_in(side, ast.Return, ast.Yield)]
    names = {node.id for answer in answers for node in ast.walk(answer) if isinstance(node, ast.Name)}
    edits = nodes_among((*change.added, *change.dropped))
    was, now = change.base.function.returns, change.head.function.returns
    if was and structure_key(was) != structure_key(now):  # a first annotation only says what was so already
        return True
    # A branch or a `raise` matters only where the function may run off its end.
    is_open = not isinstance(change.head.function.body[-1], ast.Return)
    return bool(answers) and any(
        _shapes_result(edit, names) or (is_open and isinstance(edit, ast.Raise | ast.If)) for edit in edits
    )


def _shapes_result(node: ast.AST, returned: set[str]) -> bool:
    if isinstance(node, ast.Name):
        above = parent(node)
        is_filled = isinstance(above, ast.Subscript) or getattr(above, "attr", "") in _FILL
        return node.id in returned and (is_filled or isinstance(node.ctx, ast.Store))
    return isinstance(node, ast.Return | ast.Yield)


def _uses_at_risk(patch: Patch, old: Symbol, new: Symbol) -> list[Use]:
    """All of them where every shape is new, which can prove an error; otherwise the nearest."""
    was, now = returned_shapes(patch.base, old), returned_shapes(patch.head, new)
    novel = novel_shapes(patch, was, now)
    is_widened = _gives_none_unasked(now) and not _gives_none_unasked(was)
    if not (novel or is_widened) or old.decorators != new.decorators:
        return []
    is_replaced = novel and all(shape in novel or shape.kind == "none" for shape in now)
    files, limits = patch.head.files, patch.cuts.limits
    if new.is_special:
        # Any file may hold an operator, and a shape that is only declared is not worth reading them all.
        is_proof = is_replaced and not any(in_annotation(shape.node) for shape in novel)
        searches_all = is_proof or len(files.blobs) <= limits.many
    else:
        searches_all = is_replaced or len(files.containing(new.name)) <= limits.some
    return patch.head.uses(new, _may_matter) if searches_all else patch.head.uses_within(new, "some")


def _gives_none_unasked(shapes: list[Shape]) -> bool:
    """Whether there is a None that does not take a flag, a default or None among the arguments."""
    return any(
        not any(_is_asked_for(*known) for known in conditions_at(shape.node))
        for shape in shapes
        if shape.kind == "none"
    )


def _is_asked_for(test: ast.expr, outcome: bool) -> bool:
    if isinstance(test, ast.Compare):
        return isinstance(test.ops[0], ast.Is | ast.IsNot) and is_parameter(test.left) and outcome
    return outcome and is_parameter(test)


def _may_matter(node: ast.AST) -> bool:
    value = call_of(node) or node
    return isinstance(value, ast.expr) and any(use.how not in _IDLE for use in result_uses(value, True))


def _is_handed_on(use: Use) -> bool:
    value = use.call or use.node
    uses = result_uses(value, True) if isinstance(value, ast.expr) else []
    names = [name for one in uses if one.how == "unpacked" for name in getattr(one.by, "elts", ())]
    uses += [one for name in names for one in variable_uses(name) if one.how == "stored"]
    return any(isinstance(statement_of(one.node), ast.Return) and one.how != "attribute" for one in uses)


def _at_call(patch: Patch, old: Symbol, use: Use) -> Iterator[Misfit]:
    value, new, arguments = use.call or use.node, use.target, use.arguments
    is_pending = isinstance(new.node, ast.AsyncFunctionDef) and call_style(new) != "an async generator"
    if not isinstance(value, ast.expr) or (is_pending and not isinstance(parent(value), ast.Await)):
        return
    if not (use.call or new.is_property) or any("contextmanager" in name for name in new.decorators):
        return
    callee = Callee(new, use.confidence, arguments or Arguments(unpacks_at=0, unpacks_keywords=True))
    before, after = result_shapes(patch.base, callee._replace(symbol=old)), result_shapes(patch.head, callee)
    if has_none(after) and passes_validation(patch.head, callee, after):
        after = without_none(after)
    # A test knows its input, and so does a caller that has just asked about it.
    knows_input = patch.head.is_test(use.user) or is_looked_up_first(value)
    uses = result_uses(value, True)
    if has_none(after):
        uses += _uses_once_kept(uses)
    for misfit in misfits(patch, [*uses, *_uses_as_element(value)], before, after):
        if misfit.is_total or not knows_input:
            yield misfit


def _uses_as_element(value: ast.expr) -> list[ResultUse]:
    """Those in loops over a comprehension of such values, if nothing else is done with the list."""
    collected = parent(value)
    if not isinstance(collected, ast.ListComp | ast.GeneratorExp):
        return []
    if any(generator.ifs for generator in collected.generators):
        return []
    uses = result_uses(collected)
    loops = [use.by for use in uses if use.is_sole and isinstance(use.by, ast.For | ast.comprehension)]
    return [use for loop in loops for use in variable_uses(loop.target)] if len(loops) == len(uses) else []


def _uses_once_kept(uses: list[ResultUse]) -> list[ResultUse]:
    """Those of an attribute of `self` that gets no other value, unless some method looks at it first."""
    kept = next((use.by for use in uses if use.how == "stored" and isinstance(use.by, ast.Attribute)), None)
    owner = symbol_of(kept).owner if kept and dotted(kept.value) == "self" else None
    if not (kept and owner):
        return []
    others = [attribute for attribute in own_attributes(owner, kept.attr) if attribute is not kept]
    if not all(isinstance(other.ctx, ast.Load) for other in others):
        return []
    later = [use._replace(is_sole=False) for other in others for use in result_uses(other)]
    return [] if any(use.how in ("tested", "compared") for use in (*uses, *later)) else later


def _clients(patch: Patch, old: Symbol, new: Symbol, cause: Symbol) -> Iterator[StaleCaller]:
    if not _may_answer_json(new):
        return
    from blastradius.frameworks.web.json_responses import answer_reads, answer_shapes

    for was, route in zip(routes_of(patch.base, old), routes_of(patch.head, new), strict=False):
        before, after = answer_shapes(patch.base, was), answer_shapes(patch.head, route)
        if novel_shapes(patch, before, after):
            for read in answer_reads(patch.head, route):
                found = misfits(patch, result_uses(read, True), before, after)
                yield from (
                    StaleCaller(misfit, cause, route.label, "certain") for misfit in found if misfit.is_total
                )


def _may_answer_json(function: Symbol) -> bool:
    return not ROUTE_DECORATORS.isdisjoint((function.name, *function.decorators)) or any(
        real_name(call).endswith(("Response", "jsonify")) for call in nodes_in(function, ast.Call)
    )


def _clients_of_model(patch: Patch, model: Symbol) -> Iterator[StaleCaller]:
    if patch.head.classes.inherits(model, "BaseModel", "SQLModel"):
        for handler in dict.fromkeys(holder_of(use.node) for use in patch.head.uses(model)):
            if handler.function and (before := patch.counterpart(handler)):
                yield from _clients(patch, before, handler, model)
