"""A local variable, or an attribute during construction, is read before it has a value."""

import ast
from collections.abc import Iterator
from typing import Literal

from blastradius.diff.patch import Patch
from blastradius.rules.broken_code.edited import edited_chunks, may_be_data, runnable_changes, was_faulty
from blastradius.rules.broken_code.unset_attributes import early_attribute_reads
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.program import Program
from blastradius.semantic.shapes.results import is_read
from blastradius.syntax.ancestry import (
    ancestors,
    chunk_of,
    holder_of,
    in_annotation,
    is_within,
    parent,
    scope_of,
)
from blastradius.syntax.chunks import Chunk
from blastradius.syntax.flow import (
    UNBOUND,
    Blocked,
    bindings_at,
    can_finish,
    conditions_at,
    contradicting,
    is_for_type_checkers,
)
from blastradius.syntax.flow_graph import FlowGraph, Point
from blastradius.syntax.nodes import FunctionNode, dotted, start, string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.scopes import binding_scope, block_of, local_bindings
from blastradius.syntax.vocabulary import words_of

Extent = Literal["always", "sometimes"]
_OF_FAILURE = frozenset("raise error fail abort exit invalid reject die throw unreachable".split())
_LOOPS = ast.For | ast.AsyncFor | ast.While


@detector("unbound-local")
def unbound_local(patch: Patch) -> Iterator[Evidence]:
    for _, module in runnable_changes(patch):
        told = set()
        for node in (read for chunk in edited_chunks(patch, module) for read in _local_reads(chunk)):
            extent = _fault(patch.head, node)
            if extent is None or (scope_of(node), node.id) in told:
                continue
            told.add((scope_of(node), node.id))
            if was_faulty(patch, node, node.id, lambda old: _fault(patch.base, old)) or may_be_data(
                patch.head, module.path
            ):
                continue
            yield Evidence(
                node,
                _message(node, extent),
                holder_of(node),
                at_most="error" if extent == "always" else "warning",
            )
        yield from early_attribute_reads(patch, module)


def _local_reads(chunk: Chunk) -> list[ast.Name]:
    """Not those of parameters that nothing deletes, which are most."""
    reads = []
    for mentions in chunk.named.values():
        kinds = {
            type(getattr(mention, "ctx", mention))
            for mention in mentions
            if not isinstance(mention, ast.Attribute)
        }
        if kinds - {ast.Load, ast.arg}:
            reads += [mention for mention in mentions if isinstance(mention, ast.Name) and is_read(mention)]
    return sorted(reads, key=start)


def _fault(program: Program, node: ast.AST) -> Extent | None:
    if (
        not isinstance(node, ast.Name)
        or not is_read(node)
        or UNBOUND not in bindings_at(node)
        or in_annotation(node)
    ):
        return None
    function = next(
        (above for _, above in ancestors(node) if isinstance(above, FunctionNode | ast.ClassDef)), None
    )
    bindings = local_bindings(node) or [node] * _is_only_updated(node)
    if (
        not bindings
        or not isinstance(function, FunctionNode)
        or any(binding_scope(binding) is not function for binding in bindings)
    ):
        return None
    flow = program.flow(node)
    reaching = [
        binding
        for binding in bindings_at(node, flow=flow)
        if binding is UNBOUND or not isinstance(parent(binding), ast.AugAssign)
    ]
    if UNBOUND not in reaching or is_for_type_checkers(node) or expects(program, node, "UnboundLocalError"):
        return None
    if any(string_of(part) == node.id for test, _ in conditions_at(node) for part in ast.walk(test)):
        return None  # as in `if "name" in locals()`
    if reaching == [UNBOUND]:  # a proof must not rest on a guess about calls that never return
        is_proved = all(
            binding is UNBOUND or isinstance(parent(binding), ast.AugAssign) for binding in bindings_at(node)
        )
        return "always" if is_proved else "sometimes"
    bound = [binding for binding in reaching if binding is not UNBOUND]
    # Separate statements that each set it on some way are meant to complement each other.
    if len({_fork_of(binding, node) for binding in bound}) > 1 or any(
        _may_go_together(binding, node) for binding in bound
    ):
        return None
    return "sometimes" if UNBOUND in bindings_at(node, _improbable(node, reaching, flow), flow) else None


def _is_only_updated(node: ast.Name) -> bool:
    """`count += 1` makes `count` local, also where nothing else in the function binds it."""
    is_declared = any(
        isinstance(mention, ast.Global | ast.Nonlocal) for mention in chunk_of(node).named[node.id]
    )
    return not isinstance(node.ctx, ast.Load) and not is_declared


def _fork_of(binding: ast.AST, use: ast.Name) -> ast.AST:
    """The outermost statement around the binding that does not hold the use."""
    around_use = {above for _, above in ancestors(use)}
    return next((child for child, above in ancestors(binding) if above in around_use), binding)


def _may_go_together(binding: ast.AST, use: ast.Name) -> bool:
    """Whether the author may know that the binding has run whenever the use does."""
    around_use = {above for _, above in ancestors(use)}
    apart = [(child, above) for child, above in ancestors(binding) if above not in around_use]
    if any(isinstance(above, _LOOPS) for _, above in apart):
        return True  # a search that is sure to find something
    guards = [
        test for test, _ in conditions_at(use) if test not in {shared for shared, _ in conditions_at(binding)}
    ]
    if guards and any(isinstance(above, _LOOPS) for above in around_use):
        return True  # an earlier turn of the loop may have left it, as in a parser with states
    # A test of what decided the binding, or of a flag that was set beside it.
    related = {
        name
        for _, above in apart
        if isinstance(above, ast.If | ast.Try | ast.Match)
        for name in _words(above)
    }
    return any(_spelled(part) in related for test in guards for part in ast.walk(test))


def _words(fork: ast.If | ast.Try | ast.Match) -> set[str]:
    """What the statement tests and what its branches assign or fill."""
    tests = [
        inner
        for test in filter(None, [getattr(fork, "test", None), getattr(fork, "subject", None)])
        for inner in ast.walk(test)
    ]
    assigned = [node for node in ast.walk(fork) if isinstance(getattr(node, "ctx", None), ast.Store)]
    filled = [
        getattr(node.value.func, "value", node)
        for node in ast.walk(fork)
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    ]
    return {_spelled(node) for node in (*tests, *assigned, *filled)} - {"", "self", "cls"}


def _spelled(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _improbable(use: ast.Name, bindings: list[ast.AST], flow: FlowGraph) -> Blocked:
    contradicts = contradicting(use, flow)

    def is_improbable(point: Point) -> bool:
        if point.kind == "raise":  # inside the statement, the handler may know which of its lines raised
            return (
                not isinstance(point.node, ast.Try)
                or is_within(use, point.node)
                or not _fails_at_binding(point.node, bindings)
            )
        if point.kind == "call":
            return _may_give_up(point.node)
        if point.outcome and real_name(point.node) == "TYPE_CHECKING":
            return True
        return point.kind == "skip" or contradicts(point) or _ends_a_choice(point)

    return is_improbable


def _may_give_up(call: ast.AST | None) -> bool:
    """A call that is named for failure may never return, unless it only logs."""
    receiver = words_of(dotted(getattr(getattr(call, "func", None), "value", None)))
    return not _OF_FAILURE.isdisjoint(words_of(real_name(call))) and receiver.isdisjoint(
        ("log", "logger", "logging", "io")
    )


def _fails_at_binding(attempt: ast.Try, bindings: list[ast.AST]) -> bool:
    """A handler is for the lines behind an opening assignment, and a missing module ends its feature."""
    opens = len(attempt.body) > 1 and any(
        parent(binding) is attempt.body[0] for binding in bindings if binding is not UNBOUND
    )
    may_leave = any(
        isinstance(node, ast.Raise | ast.Return)
        for handler in attempt.handlers
        if can_finish(handler.body)
        for node in ast.walk(handler)
    )
    return (
        bool(attempt.handlers)
        and not may_leave
        and not opens
        and not any(isinstance(binding, ast.alias) for binding in bindings)
    )


def _ends_a_choice(point: Point) -> bool:
    """Whether this is the way past the last test of an `if` and `elif`, which usually cover every case."""
    if point.kind != "condition" or point.node is None:
        return False
    outcome, test = point.outcome, point.node
    while isinstance(above := parent(test), ast.UnaryOp):
        outcome, test = not outcome, above
    if outcome or not isinstance(above, ast.If) or above.orelse:
        return False
    if block_of(above) == [above] == getattr(parent(above), "orelse", None):
        return True
    # The same without `elif`: the statement before tests the same thing.
    block = block_of(above)
    earlier = block[block.index(above) - 1] if block[0] is not above else None
    return isinstance(earlier, ast.If) and not {*map(_spelled, ast.walk(earlier.test))}.isdisjoint(
        {*map(_spelled, ast.walk(test))} - {"", "self"}
    )


def _message(node: ast.Name, extent: Extent) -> str:
    lines = sorted({start(binding)[0] for binding in bindings_at(node) if binding is not UNBOUND})
    if extent == "sometimes":
        return f"'{node.id}' is set only on some ways to this line, as at line {lines[0]}"
    is_shadowing = chunk_of(node).module.symbol(node.id) is not None
    return f"'{node.id}' has no value here" + (
        ": assigning it in this function hides the module's" if is_shadowing else ""
    )
