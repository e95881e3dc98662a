"""The control flow of one function, as points that lead back to its start. `flow` asks the questions."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from blastradius.syntax.ancestry import parent
from blastradius.syntax.nodes import Comprehension, FunctionNode, unawaited
from blastradius.syntax.qualified import match, refers_to

if TYPE_CHECKING:
    from blastradius.syntax.chunks import Chunk

# `("x",)`, `("x", ".y")` or `("x", "['k']")`.
Place = tuple[str, ...]
# `update` is `+=`, and `call` a call that is a statement. `skip` is a way that the author may know not
# to be taken: a loop that never runs or is never broken out of, or a `match` without a fitting case.
# `raise` leads into a handler.
Kind = Literal["start", "join", "bind", "update", "delete", "condition", "call", "match", "skip", "raise"]

NEVER_RETURN = (
    "sys.exit os._exit os.abort builtins.exit builtins.quit typing.assert_never pytest.skip pytest.fail "
    "pytest.xfail pytest.exit flask.abort werkzeug.abort flask_restful.abort six.reraise .skipTest"
).split()
_SWALLOW = (
    "contextlib.suppress",
    "pytest.raises",
    ".assertRaises",
    ".assertRaisesRegex",
    ".assertRaisesMessage",
)
_BRANCHING = {ast.BoolOp, ast.IfExp, ast.NamedExpr, ast.Lambda, *Comprehension.__args__}


class Point:
    """A moment of a run. `node` is the binding, test or call that it follows."""

    __slots__ = ("before", "conditions", "kind", "last_condition", "node", "outcome", "place")

    def __init__(
        self,
        kind: Kind,
        before: list[Point],
        node: ast.AST | None = None,
        place: Place = (),
        outcome: bool = True,
    ) -> None:
        self.kind, self.before, self.node, self.place, self.outcome = kind, before, node, place, outcome
        shared = before[0].last_condition if before else None
        for other in before[1:]:
            shared = _shared_condition(shared, other.last_condition)
        # The nearest condition on every way here, and how many there are.
        self.last_condition: Point | None = self if kind == "condition" else shared
        self.conditions: int = (shared.conditions if shared else 0) + (kind == "condition")


UNREACHABLE = Point("start", [])


def place_of(node: ast.AST | None) -> Place | None:
    """The place that an expression spells, if it is one."""
    steps = []
    while not isinstance(node, ast.Name):
        if isinstance(node, ast.Attribute):
            steps.append(f".{node.attr}")
        elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant | ast.Name):
            steps.append(f"[{ast.unparse(node.slice)}]")
        else:
            return place_of(node.target) if isinstance(node, ast.NamedExpr) and not steps else None
        node = node.value
    return node.id, *reversed(steps)


class FlowGraph:
    """Built in one pass. A lambda or a class body is read where it stands, and leaves no binding behind."""

    def __init__(self, chunk: Chunk, function: FunctionNode | None, dead_ends: frozenset[ast.Call]) -> None:
        # Calls that end a block. If one never returns, the graph is another.
        self.final_calls: list[ast.Call] = []
        # What `flow.bindings_at` has worked out.
        self.answers: dict[Place, dict[Point, set[ast.AST]]] = {}
        self._dead_ends = dead_ends
        self._at: dict[ast.AST, Point] = {}
        self._after: dict[ast.AST, Point] = {}
        self._start = self._now = Point("start", [])
        self._breaks: list[Point] = []
        self._continues: list[Point] = []
        self._may_raise: list[Point] = []
        self._is_in_finally = False
        self._branching: set[ast.AST] = set()
        for node in chunk.nodes:
            above = node if type(node) in _BRANCHING else None
            while above is not None and above not in self._branching:
                self._branching.add(above)
                above = parent(above)
        if function:
            self._parameters(function.args)
        self._block(function.body if function else chunk.statements)
        # Where the body runs off its end.
        self.end = self._now

    def point_at(self, node: ast.AST) -> Point:
        """The moment before the node runs."""
        above: ast.AST | None = node
        while above is not None and above not in self._at:
            above = parent(above)
        return self._start if above is None else self._at[above]

    def point_after(self, statement: ast.stmt) -> Point:
        """The moment at which the next statement would start."""
        return self._after.get(statement, self._start)

    def _step(
        self, kind: Kind, node: ast.AST | None = None, place: Place = (), outcome: bool = True
    ) -> Point:
        """A point behind the present one."""
        return self._now if self._now is UNREACHABLE else Point(kind, [self._now], node, place, outcome)

    def _block(self, block: list[ast.stmt]) -> None:
        for statement in block:
            self._at[statement] = self._now
            if not isinstance(statement, ast.Assign) or not isinstance(statement.value, ast.Constant):
                self._may_raise.append(self._now)
            getattr(self, f"_{type(statement).__name__}", self._plain)(statement)
            self._after[statement] = self._now
        last = unawaited(block[-1].value) if block and isinstance(block[-1], ast.Expr) else None
        if isinstance(last, ast.Call) and self._now is not UNREACHABLE:
            self.final_calls.append(last)

    def _branch(self, first: Point, block: list[ast.stmt]) -> Point:
        self._now = first
        self._block(block)
        return self._now

    def _plain(self, node: ast.AST) -> None:
        self._values(ast.iter_child_nodes(node))

    def _values(self, nodes: Iterable[ast.AST | None]) -> None:
        for node in nodes:
            if node is None or not node._fields:
                continue
            self._at[node] = self._now
            if node not in self._branching:
                continue
            if isinstance(node, ast.BoolOp):
                self._now = _joined(self._test(node))
            elif isinstance(node, Comprehension):
                self._comprehension(node)
            else:
                getattr(self, f"_{type(node).__name__}", self._plain)(node)

    def _test(self, test: ast.expr) -> tuple[Point, Point]:
        """The points at which it has come out true, and false."""
        self._at[test] = self._now
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            return self._test(test.operand)[::-1]
        if isinstance(test, ast.BoolOp):
            is_and, cut_short = isinstance(test.op, ast.And), []
            for operand in test.values:
                self._now, stopped = self._test(operand)[:: 1 if is_and else -1]
                cut_short.append(stopped)
            through, self._now = self._now, _joined(cut_short)
            stopped = self._step("condition", test, outcome=not is_and)
            return (through, stopped) if is_and else (stopped, through)
        self._values([test])
        true, false = self._step("condition", test), self._step("condition", test, outcome=False)
        if isinstance(test, ast.Constant):
            return (true, UNREACHABLE) if test.value else (UNREACHABLE, false)
        return true, false

    def _bind(self, target: ast.AST | None, kind: Kind = "bind", name: str | None = None) -> None:
        if isinstance(target, ast.Tuple | ast.List | ast.Starred):
            for element in getattr(target, "elts", None) or [getattr(target, "value", None)]:
                self._bind(element, kind)
        elif target is not None:
            self._values([] if name else [target])
            if place := (name,) if name else place_of(target):
                self._now = self._step(kind, target, place)

    def _parameters(self, arguments: ast.arguments) -> None:
        for node in ast.iter_child_nodes(arguments):
            if isinstance(node, ast.arg):
                self._bind(node, name=node.arg)

    def _IfExp(self, node: ast.IfExp) -> None:
        ends = []
        for point, value in zip(self._test(node.test), (node.body, node.orelse), strict=True):
            self._now = point
            self._values([value])
            ends.append(self._now)
        self._now = _joined(ends)

    def _NamedExpr(self, node: ast.NamedExpr) -> None:
        self._values([node.value])
        self._bind(node.target)

    def _Lambda(self, node: ast.Lambda) -> None:
        self._values([*node.args.defaults, *node.args.kw_defaults])
        outside = self._now
        self._parameters(node.args)
        self._values([node.body])
        self._now = outside

    def _comprehension(self, node: Comprehension) -> None:
        self._values([node.generators[0].iter])
        outside = self._now
        for generator in node.generators:
            self._values([] if generator is node.generators[0] else [generator.iter])
            self._bind(generator.target)
            for condition in generator.ifs:
                self._now = self._test(condition)[0]
        self._values([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt])
        self._now = outside
        for inner in ast.walk(node):
            if isinstance(inner, ast.NamedExpr):
                self._now = _joined(
                    [self._step("skip"), self._step("bind", inner.target, (inner.target.id,))]
                )

    def _Expr(self, statement: ast.Expr) -> None:
        self._values([call := unawaited(statement.value)])
        if isinstance(call, ast.Call):
            ending = match(call, NEVER_RETURN)
            is_dead_end = call in self._dead_ends or (ending and ending.confidence == "certain")
            self._now = UNREACHABLE if is_dead_end else self._step("call", call)

    def _Assign(self, statement: ast.Assign) -> None:
        self._values([statement.value])
        for target in statement.targets:
            self._bind(target)

    def _AnnAssign(self, statement: ast.AnnAssign) -> None:
        self._values([statement.value])
        self._bind(statement.target if statement.value else None)

    def _AugAssign(self, statement: ast.AugAssign) -> None:
        self._values([statement.value])
        self._bind(statement.target, "update")

    def _TypeAlias(self, statement: ast.stmt) -> None:
        self._bind(vars(statement)["name"])

    def _Delete(self, statement: ast.Delete) -> None:
        for target in statement.targets:
            self._bind(target, "delete")

    def _Import(self, statement: ast.Import | ast.ImportFrom) -> None:
        for alias in statement.names:
            self._bind(alias, name=alias.asname or alias.name.partition(".")[0])

    def _FunctionDef(self, statement: FunctionNode) -> None:
        self._values([*statement.decorator_list, *statement.args.defaults, *statement.args.kw_defaults])
        self._bind(statement, name=statement.name)

    def _ClassDef(self, statement: ast.ClassDef) -> None:
        self._values([*statement.decorator_list, *statement.bases, *statement.keywords])
        outside = self._now
        self._block(statement.body)
        self._now = outside
        self._bind(statement, name=statement.name)

    def _Return(self, statement: ast.stmt) -> None:
        self._plain(statement)
        self._now = UNREACHABLE

    def _Break(self, statement: ast.stmt) -> None:
        (self._breaks if isinstance(statement, ast.Break) else self._continues).append(self._now)
        self._now = UNREACHABLE

    def _Assert(self, statement: ast.Assert) -> None:
        passed, self._now = self._test(statement.test)
        self._values([statement.msg])
        self._now = passed

    def _If(self, statement: ast.If) -> None:
        true, false = self._test(statement.test)
        self._now = _joined([self._branch(true, statement.body), self._branch(false, statement.orelse)])

    def _While(self, loop: ast.While | ast.For | ast.AsyncFor) -> None:
        outer = self._breaks, self._continues
        self._breaks, self._continues = [], []
        self._values([] if isinstance(loop, ast.While) else [loop.iter])
        unentered = self._step("skip", loop)
        head = self._now = self._step("join")
        self._may_raise.append(head)
        if isinstance(loop, ast.While):
            self._now, done = self._test(loop.test)
        else:
            self._bind(loop.target)
        self._block(loop.body)
        again = [point for point in (self._now, *self._continues) if point is not UNREACHABLE]
        head.before += again
        if not isinstance(loop, ast.While):
            is_endless = refers_to(loop.iter, "itertools.count", "itertools.cycle")
            done = UNREACHABLE if is_endless else _joined([unentered, *again])
        breaks, (self._breaks, self._continues) = self._breaks, outer
        if breaks:
            self._now = done
            done = self._step("skip", loop)
        self._now = _joined([self._branch(done, loop.orelse), *breaks])

    def _With(self, statement: ast.With | ast.AsyncWith) -> None:
        for item in statement.items:
            self._values([item.context_expr])
            self._bind(item.optional_vars)
        first = len(self._may_raise)
        self._block(statement.body)
        if any(refers_to(item.context_expr, *_SWALLOW) for item in statement.items):
            self._now = _joined([self._now, self._raised_since(first, statement)])

    def _Try(self, statement: ast.Try | ast.TryStar) -> None:
        first, entry = len(self._may_raise), self._now
        self._block(statement.body)
        if len(self._may_raise) == first:
            self._may_raise.append(entry)
        raised = self._raised_since(first, statement)
        ends = [self._branch(self._now, statement.orelse)]
        for handler in statement.handlers:
            self._at[handler] = self._now = raised
            self._values([handler.type])
            self._bind(handler if handler.name else None, name=handler.name)
            self._block(handler.body)
            self._bind(handler if handler.name else None, "delete", handler.name)
            ends.append(self._now)
        self._now = _joined(ends)
        if statement.finalbody:
            self._finally(statement.finalbody, self._raised_since(first, statement))

    def _finally(self, block: list[ast.stmt], interrupted: Point) -> None:
        """Read twice, since only the normal way goes on behind it; but not twice again inside itself."""
        normal, is_nested, self._is_in_finally = self._now, self._is_in_finally, True
        end = None if is_nested else self._branch(normal, block)
        self._branch(_joined([normal, interrupted]), block)
        self._now = normal if normal is UNREACHABLE else end or self._now
        self._is_in_finally = is_nested

    def _raised_since(self, first: int, statement: ast.stmt) -> Point:
        point = _joined(self._may_raise[first:])
        return point if point is UNREACHABLE else Point("raise", [point], statement)

    def _Match(self, statement: ast.Match) -> None:
        self._values([statement.subject])
        unmatched, ends = self._step("match", statement.subject), []
        for case in statement.cases:
            self._at[case] = self._now = unmatched
            for pattern in ast.walk(case.pattern):
                name = getattr(pattern, "name", None) or getattr(pattern, "rest", None)
                self._bind(pattern if name else None, name=name)
            ends.append(self._branch(self._test(case.guard)[0] if case.guard else self._now, case.body))
            if isinstance(case.pattern, ast.MatchAs) and not case.pattern.pattern and not case.guard:
                unmatched = UNREACHABLE
        self._now = unmatched
        self._now = _joined([*ends, self._step("skip", statement)])

    _ImportFrom, _AsyncFunctionDef, _Raise, _Continue = _Import, _FunctionDef, _Return, _Break
    _For, _AsyncFor, _AsyncWith, _TryStar = _While, _While, _With, _Try


def _joined(points: Iterable[Point]) -> Point:
    live = [point for point in dict.fromkeys(points) if point is not UNREACHABLE]
    return Point("join", live) if len(live) > 1 else next(iter(live), UNREACHABLE)


def _shared_condition(first: Point | None, second: Point | None) -> Point | None:
    while first and second and first is not second:
        if first.conditions < second.conditions:
            first, second = second, first
        first = first.before[0].last_condition
    return first and second
