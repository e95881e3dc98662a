"""The flow index: which bindings reach a use, which conditions hold there, and whether it can run.

A *place* is something that can be assigned and tested: `x`, `x.y` or `x["k"]`. A *binding* is the node that
gives a place its value. A *point* is a moment in the run of one function (see `flow_graph`).
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterator

from blastradius.syntax.ancestry import chunk_of, is_within, parent, scope_of
from blastradius.syntax.flow_graph import UNREACHABLE, FlowGraph, Place, Point, place_of
from blastradius.syntax.nodes import Comprehension, FunctionNode, start
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.scopes import binding_scope, local_bindings
from blastradius.syntax.structure import structure_key

# Stands among the bindings for a way on which the function gave the place no value, or deleted it.
UNBOUND = ast.Pass()
Blocked = Callable[[Point], bool]
# The calls, beyond the libraries' well-known ones, that never return. Only the semantic layer can tell.
DeadEnds = frozenset[ast.Call]
_NO_CALLS: DeadEnds = frozenset()
_OPPOSITES: dict[type, type] = {ast.IsNot: ast.Is, ast.NotEq: ast.Eq, ast.NotIn: ast.In}
_PREDICATES = [f"builtins.{name}" for name in ("bool", "isinstance", "hasattr", "len", "type", "callable")]


def flow_around(node: ast.AST, dead_ends: DeadEnds = _NO_CALLS) -> FlowGraph:
    """The graph of the function that runs the node or, outside functions, of its chunk."""
    scope = scope_of(node)
    while scope is not None and not isinstance(scope, FunctionNode):
        scope = scope_of(scope)
    return flow_of(scope, dead_ends) if scope else _graph(node, None, dead_ends)


def flow_of(function: FunctionNode, dead_ends: DeadEnds = _NO_CALLS) -> FlowGraph:
    """The graph of the function's own body."""
    return _graph(function, function, dead_ends)


def conditions_at(node: ast.AST, flow: FlowGraph | None = None) -> Iterator[tuple[ast.expr, bool]]:
    """Each test and outcome on every way to the node, nearest first; `not`, `and`, `or` are taken apart."""
    point = (flow or flow_around(node)).point_at(node).last_condition
    while point:
        assert isinstance(point.node, ast.expr)
        yield point.node, point.outcome
        point = point.before[0].last_condition


def is_for_type_checkers(node: ast.AST) -> bool:
    """Whether the node stands under `if TYPE_CHECKING:`, and so never runs."""
    return any(outcome and real_name(test) == "TYPE_CHECKING" for test, outcome in conditions_at(node))


def runs_on_import(node: ast.AST) -> bool:
    """Whether the node runs while its module loads, and not in a function, lambda or generator."""
    scope = scope_of(node)
    while isinstance(scope, ast.ClassDef | ast.ListComp | ast.SetComp | ast.DictComp):
        scope = scope_of(scope)
    return scope is None


def is_parameter(node: ast.AST) -> bool:
    """Whether the node is a name that still holds what the caller passed."""
    return isinstance(node, ast.Name) and [type(binding) for binding in reaching(node)] == [ast.arg]


def is_reachable(node: ast.AST, flow: FlowGraph | None = None) -> bool:
    """Whether any way leads from the start of its function to the node."""
    return (flow or flow_around(node)).point_at(node) is not UNREACHABLE


def can_finish(block: list[ast.stmt], flow: FlowGraph | None = None) -> bool:
    """Whether control can reach the end of the block."""
    return not block or (flow or flow_around(block[-1])).point_after(block[-1]) is not UNREACHABLE


def bindings_at(
    use: ast.expr, blocked: Blocked | None = None, flow: FlowGraph | None = None
) -> list[ast.AST]:
    """The bindings whose value the place can have here, in the order of the text, and `UNBOUND` first.

    A way that passes a `blocked` point does not count. For `x.y`, a binding of `x` counts too.
    """
    place, flow = place_of(use), flow or flow_around(use)
    if place is None:
        return [UNBOUND]
    point = flow.point_at(use)
    found = _walk_back(point, place, blocked, {} if blocked else flow.answers.setdefault(place, {}))
    if isinstance(use, ast.Name) and (outside := _bound_elsewhere(use)):
        return outside if found else []
    return sorted(found, key=start)


def bindings_of(place: Place, point: Point, blocked: Blocked | None = None) -> set[ast.AST]:
    """Like `bindings_at`, for a place that is not spelled at that point."""
    return _walk_back(point, place, blocked, {})


def reaching(use: ast.Name) -> list[ast.AST]:
    """The bindings of a local variable that reach the use; empty for any other name."""
    bindings = local_bindings(use)
    if len(bindings) < 2:
        return bindings
    return [binding for binding in bindings_at(use) if binding is not UNBOUND] or bindings


def assigned_expressions(use: ast.Name) -> list[ast.expr]:
    """The right-hand sides that a local variable can hold here; empty unless all are plain assignments."""
    statements = [parent(binding) for binding in reaching(use)]
    plain = [
        node.value for node in statements if isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr)
    ]
    return [value for value in plain if value] if len(plain) == len(statements) else []


def is_rebound(place: ast.expr, since: ast.AST, flow: FlowGraph | None = None) -> bool:
    """Whether the place can get a new value between an earlier test or statement and here."""
    flow, key = flow or flow_around(place), place_of(place)
    stops = {flow.point_at(since)}
    found = _walk_back(
        flow.point_at(place), key or (), lambda point: point in stops or point.node is since, {}
    )
    return any(binding is not UNBOUND and not is_within(binding, since) for binding in found)


def contradicting(node: ast.AST, flow: FlowGraph | None = None) -> Blocked:
    """Blocks the ways on which a test came out otherwise than the same test does around the node."""
    flow = flow or flow_around(node)
    known = {_claim(test, outcome): test for test, outcome in conditions_at(node, flow)}

    def contradicts(point: Point) -> bool:
        if point.kind != "condition" or not isinstance(point.node, ast.expr):
            return False
        later = known.get(_claim(point.node, not point.outcome))
        return (
            later is not None
            and later is not point.node
            and not any(
                is_rebound(part, point.node, flow) for part in ast.walk(later) if isinstance(part, ast.Name)
            )
        )

    return contradicts


def tests_behind(flag: ast.expr) -> list[ast.expr]:
    """For a variable that holds the outcome of a test, as `is_known = row is not None`: that test."""
    sources = assigned_expressions(flag) if isinstance(flag, ast.Name) else []
    spelled_out = [
        source.test
        for source in sources
        if isinstance(source, ast.IfExp) and type(getattr(source.body, "value", None)) is bool
    ]
    return spelled_out + [
        source
        for source in sources
        if isinstance(source, ast.Compare | ast.BoolOp | ast.UnaryOp) or refers_to(source, *_PREDICATES)
    ]


def leads_to(point: Point, blocked: Blocked) -> bool:
    """Whether a way from the function's start reaches the point without passing a blocked one."""
    return bool(_walk_back(point, (), blocked, {}))


def calls_before(node: ast.AST) -> list[ast.Call]:
    """The calls, each a statement of its own, that some way to the node passes."""
    points = [flow_around(node).point_at(node)]
    seen = set(points)
    for point in points:
        points += [earlier for earlier in point.before if earlier not in seen]
        seen.update(point.before)
    return [point.node for point in points if point.kind == "call" and isinstance(point.node, ast.Call)]


def _claim(test: ast.expr, outcome: bool) -> Hashable:
    """Equal for `a is b` and for the opposite of `a is not b`."""
    if isinstance(test, ast.Compare) and len(test.ops) == 1:
        operator = type(test.ops[0])
        sides = structure_key(test.left), structure_key(test.comparators[0])
        return sides, _OPPOSITES.get(operator, operator), outcome != (operator in _OPPOSITES)
    return structure_key(test), outcome


def _graph(node: ast.AST, function: FunctionNode | None, dead_ends: DeadEnds) -> FlowGraph:
    chunk = chunk_of(node)
    if (function, dead_ends) not in chunk.flows:
        chunk.flows[function, dead_ends] = FlowGraph(chunk, function, dead_ends)
    return chunk.flows[function, dead_ends]


def _walk_back(
    first: Point, place: Place, blocked: Blocked | None, answers: dict[Point, set[ast.AST]]
) -> set[ast.AST]:
    found: set[ast.AST] = set()
    seen, pending = {first}, [first]
    while pending:
        point = pending.pop()
        if point in answers:
            found |= answers[point]
            continue
        if point is UNREACHABLE or (blocked and blocked(point)):
            continue
        if point.place and point.place == place[: len(point.place)]:
            assert point.node is not None
            found.add(UNBOUND if point.kind == "delete" else point.node)
            if point.kind != "update":
                continue
        elif not point.before:
            found.add(UNBOUND)
        pending += [earlier for earlier in point.before if earlier not in seen]
        seen.update(point.before)
    answers[first] = found
    return found


def _bound_elsewhere(use: ast.Name) -> list[ast.AST]:
    """All bindings of a variable that a closure shares, since that may run at any time."""
    bindings = local_bindings(use)
    if not bindings:
        return []
    first = vars(bindings[0])
    if "_scopes" not in first:  # all uses of the variable ask this
        first["_scopes"] = {binding_scope(binding) for binding in bindings}
    scope = scope_of(use)
    while isinstance(scope, Comprehension) and scope not in first["_scopes"]:
        scope = scope_of(scope)
    return [] if first["_scopes"] == {scope} else bindings
