"""What is done with the value of an expression, such as a call's result, followed through variables."""

import ast
from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from blastradius.syntax.ancestry import chunk_of, module_of, parent, symbol_of
from blastradius.syntax.flow import reaching
from blastradius.syntax.nodes import ORDERINGS, Comprehension, start
from blastradius.syntax.scopes import local_bindings

How = Literal[
    "dropped",  # a statement of its own, or assigned to a local variable that nothing reads
    "awaited",
    "attribute",  # value.name
    "item",  # value[key]
    "unpacked",  # a, b = value
    "iterated",  # for, a comprehension, `yield from`, *value
    "entered",  # with value
    "called",  # value()
    "operand",  # arithmetic, or <, <=, >, >=
    "searched",  # something in value
    "compared",  # ==, !=, is, is not, value in something
    "tested",  # for truth
    "spread",  # **value
    "formatted",  # f"{value}"
    "returned",
    "passed",  # as an argument; `by` is the call
    "stored",  # in an attribute, an item, a display or a variable that other files can read
    "other",
]
_BY_PARENT: dict[type, How] = {
    ast.Expr: "dropped",
    ast.Await: "awaited",
    ast.Attribute: "attribute",
    ast.Starred: "iterated",
    ast.YieldFrom: "iterated",
    ast.withitem: "entered",
    ast.BinOp: "operand",
    ast.AugAssign: "operand",
    ast.FormattedValue: "formatted",
    ast.Return: "returned",
    ast.BoolOp: "tested",
    **dict.fromkeys((ast.Tuple, ast.List, ast.Set, *get_args(Comprehension)), "stored"),
}


class ResultUse(NamedTuple):
    how: How
    # What holds the value here: the expression itself, or a variable.
    node: ast.expr
    # What consumes it. For `unpacked` and `stored` by assignment, the target.
    by: ast.AST
    # Whether `node` can hold nothing but this value.
    is_sole: bool = True
    # The expressions that held it on its way here; a check of one covers this use.
    copied_from: tuple[ast.expr, ...] = ()


def result_uses(value: ast.expr, through_await: bool = False) -> list[ResultUse]:
    """Every use in the order of the text. With `through_await`, those of the awaited value instead."""
    return sorted(_Follower(through_await).value(value, True), key=lambda use: start(use.node))


def variable_uses(binding: ast.AST) -> list[ResultUse]:
    """Likewise for the value that a parameter, or a target of a loop or assignment, is given."""
    return sorted(_Follower(through_await=False).target(binding, None, True), key=lambda use: start(use.node))


class _Follower:
    def __init__(self, through_await: bool) -> None:
        self._through_await = through_await
        self._seen: set[ast.AST] = set()

    def value(self, node: ast.expr, is_sole: bool) -> Iterator[ResultUse]:
        above = parent(node)
        if above is None or node in self._seen:
            return
        self._seen.add(node)
        if isinstance(above, ast.Await) and self._through_await:
            yield from self.value(above, is_sole)
        elif isinstance(above, ast.NamedExpr):
            yield from (usage for usage in self.target(above.target, node, is_sole) if usage.how != "dropped")
            yield from self.value(above, is_sole)
        elif targets := _targets(node, above):
            for target in targets:
                for use in self.target(target, node, is_sole):
                    yield use._replace(copied_from=(node, *use.copied_from))
        elif (isinstance(above, ast.IfExp) and node is not above.test) or (
            isinstance(above, ast.BoolOp) and node is above.values[-1]
        ):
            for use in self.value(above, False):
                yield use._replace(copied_from=(node, *use.copied_from))
        else:
            how, by = _consumption(node, above)
            yield ResultUse(how, node, by, is_sole)

    def target(self, target: ast.AST, value: ast.expr | None, is_sole: bool) -> Iterator[ResultUse]:
        holder = value or target
        if isinstance(target, ast.Name | ast.arg):
            reads = list(_reads(target))
            for read, is_only_source in reads:
                if isinstance(read.ctx, ast.Load):
                    yield from self.value(read, is_sole and is_only_source)
                else:
                    yield ResultUse("operand", read, parent(read) or read, is_sole and is_only_source)
            if value and not _is_local(target):
                yield ResultUse("stored", value, target, is_sole)
            elif value and not reads:
                yield ResultUse("dropped", value, target, is_sole)
        elif isinstance(holder, ast.expr):
            is_unpacked = isinstance(target, ast.Tuple | ast.List)
            yield ResultUse("unpacked" if is_unpacked else "stored", holder, target, is_sole)


def is_read(node: ast.Name | ast.Attribute | ast.Subscript) -> bool:
    """The target of `+=` is read too."""
    return isinstance(node.ctx, ast.Load) or isinstance(parent(node), ast.AugAssign)


def _targets(node: ast.expr, above: ast.AST) -> list[ast.expr]:
    """What the value is assigned to, also as one side of `a, b = x, y`."""
    if isinstance(above, ast.Assign | ast.AnnAssign) and node is above.value:
        return above.targets if isinstance(above, ast.Assign) else [above.target]
    statement = parent(above)
    if isinstance(above, ast.Tuple) and isinstance(statement, ast.Assign) and above is statement.value:
        names = getattr(statement.targets[0], "elts", [])
        is_plain = not any(isinstance(part, ast.Starred) for part in (*names, *above.elts))
        if is_plain and len(statement.targets) == 1 and len(names) == len(above.elts):
            return [names[above.elts.index(node)]]
    return []


def _is_local(binding: ast.Name | ast.arg) -> bool:
    if isinstance(binding, ast.arg):
        return True
    spelled = chunk_of(binding).named[binding.id]
    return symbol_of(binding).kind == "function" and ast.Global not in map(type, spelled)


def _reads(binding: ast.Name | ast.arg) -> Iterator[tuple[ast.Name, bool]]:
    """The reads that can see this binding, each with whether it can see no other."""
    name = binding.id if isinstance(binding, ast.Name) else binding.arg
    around = symbol_of(binding)
    variable = around.member(name) if around.kind == "module" else None
    is_constant = variable is not None and len(variable.bindings) == 1
    for node in module_of(binding).mentions(name) if is_constant else chunk_of(binding).named.get(name, ()):
        if not isinstance(node, ast.Name) or node is binding:
            continue
        if is_read(node):
            bindings = local_bindings(node)
            if binding in bindings and binding in (sources := reaching(node)):
                yield node, len(sources) == 1
            elif is_constant and not bindings:
                yield node, True


def _consumption(node: ast.expr, above: ast.AST) -> tuple[How, ast.AST]:
    if isinstance(above, ast.keyword):
        return "passed" if above.arg else "spread", parent(above) or above
    if isinstance(above, ast.Call):
        return "called" if node is above.func else "passed", above
    if isinstance(above, ast.Subscript):
        return "item" if node is above.value else "other", above
    if isinstance(above, ast.Compare):
        position = [above.left, *above.comparators].index(node)
        if any(isinstance(sign, ORDERINGS) for sign in above.ops[max(0, position - 1) : position + 1]):
            return "operand", above
        is_searched = position and isinstance(above.ops[position - 1], ast.In | ast.NotIn)
        return "searched" if is_searched else "compared", above
    if isinstance(above, ast.UnaryOp):
        return "tested" if isinstance(above.op, ast.Not) else "operand", above
    if isinstance(above, ast.For | ast.AsyncFor | ast.comprehension):
        return "iterated" if node is above.iter else "tested", above
    if isinstance(above, ast.Dict):
        is_spread = node in above.values and above.keys[above.values.index(node)] is None
        return "spread" if is_spread else "stored", above
    if isinstance(above, ast.Lambda) and node is above.body:
        return "returned", above
    return "tested" if node is getattr(above, "test", None) else _BY_PARENT.get(type(above), "other"), above
