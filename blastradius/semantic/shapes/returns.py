"""The shapes that a function can return or an expression can have, None among them.

What a plain expression is, what a call runs, where None comes from and which check excludes it are the
evaluator's answers. The way through variables and returns is walked here, since a shape depends on what the
evaluator's shared answers leave out: the arguments of one call, and the keys that are added on the way.
"""

import ast
from collections.abc import Iterable

from blastradius.semantic.constants import Given
from blastradius.semantic.definitions import declared_value, own_attributes
from blastradius.semantic.inference.attributes import queues
from blastradius.semantic.inference.decorators import KEEP_THE_RESULT
from blastradius.semantic.inference.narrowing import mentions, unchecked_bindings
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import SHALLOW, Callee, Program
from blastradius.semantic.reachability import given_by, may_run, outcome_for
from blastradius.semantic.shapes.checks import is_checked, is_looked_up_first, is_shape_checked
from blastradius.semantic.shapes.container_edits import edited
from blastradius.semantic.shapes.results import result_uses, variable_uses
from blastradius.semantic.shapes.shape import (
    EVIDENT,
    Shape,
    declared_shapes,
    has_none,
    is_arithmetic,
    library_shapes,
    shape_of,
    without_none,
)
from blastradius.semantic.sources import passed_for
from blastradius.syntax.ancestry import in_annotation, is_generator, is_within, nodes_in, parent, symbol_of
from blastradius.syntax.flow import conditions_at, is_parameter, leads_to, reaching
from blastradius.syntax.flow_graph import Point
from blastradius.syntax.nodes import FunctionNode, dotted, is_none, is_prose, string_of
from blastradius.syntax.qualified import qualified_name, refers_to
from blastradius.syntax.scopes import local_bindings
from blastradius.syntax.signatures import Arguments
from blastradius.syntax.symbols import Symbol

_DEPTH = 6
_KEEP_THE_VALUE = {*KEEP_THE_RESULT, "property", "cached_property"} - {
    "contextmanager",
    "asynccontextmanager",
}


def returned_shapes(program: Program, function: Symbol, arguments: Arguments | None = None) -> list[Shape]:
    """What the body gives back, once awaited; with `arguments`, without what those rule out."""
    return _returned(program, function, arguments, _DEPTH)


def result_shapes(program: Program, callee: Callee) -> list[Shape]:
    """What one call gives back, without a None that its caller has ruled out."""
    found = returned_shapes(program, callee.symbol, callee.arguments)
    return [shape for shape in found if not _is_ruled_out(shape, callee)]


def shapes_of(program: Program, node: ast.expr, asks_callers: bool = False) -> list[Shape]:
    """With `asks_callers`, a parameter stands for what the nearest callers outside tests pass."""
    return _Reader(program, {}, asks_callers).shapes(node, _DEPTH + 2 * asks_callers)


def keeps_result(function: Symbol) -> bool:
    """Whether callers surely get what the body returns, whatever decorates it."""
    return _KEEP_THE_VALUE.issuperset(function.decorators)


def is_stub(function: Symbol) -> bool:
    """Whether the body holds nothing but prose and `raise`."""
    body = function.function.body if function.function else []
    return all(is_prose(statement) or isinstance(statement, ast.Raise) for statement in body)


@memoized
def _returned(program: Program, function: Symbol, arguments: Arguments | None, depth: int) -> list[Shape]:
    node = function.function
    if node is None:
        return []
    if is_generator(function):
        values = tuple(yielded.value for yielded in nodes_in(function, ast.Yield) if yielded.value)
        is_whole = not nodes_in(function, ast.YieldFrom)
        return [Shape("iterator", node, elements=values if is_whole else ())]
    given = given_by(function, arguments)
    reader, found = _Reader(program, given, False), []
    for statement in nodes_in(function, ast.Return):
        if is_within(statement, node) and may_run(statement, given):  # not a property's setter
            found += reader.shapes(statement.value, depth) if statement.value else [Shape("none", statement)]
    if is_stub(function):
        found = [Shape("unknown", node)]
    elif _runs_off_its_end(program, node, given):
        found.append(Shape("none", node))
    if node.returns and any(shape.kind == "unknown" for shape in found):
        declared = declared_shapes(program, node.returns)
        # Where the body shows when it gives None, that says more than the annotation.
        general = _returned(program, function, None, depth) if arguments else []
        if has_none(shape for shape in general if not in_annotation(shape.node)):
            declared = without_none(declared)
        found = [shape for shape in found if shape.kind != "unknown"] + declared
    return found


def _runs_off_its_end(program: Program, function: FunctionNode, given: Given) -> bool:
    """A `match` is taken to cover everything."""

    def is_not_taken(point: Point) -> bool:
        if point.kind == "condition" and isinstance(point.node, ast.expr):
            return bool(given) and outcome_for(point.node, given) not in (None, point.outcome)
        return isinstance(point.node, ast.Match)

    return leads_to(program.flow(function.body[0]).end, is_not_taken)


class _Reader:
    def __init__(self, program: Program, given: Given, asks_callers: bool) -> None:
        self._program = program
        self._given = given
        self._asks_callers = asks_callers
        self._known: dict[tuple[ast.expr, int], list[Shape]] = {}

    def shapes(self, node: ast.expr, depth: int) -> list[Shape]:
        if (node, depth) not in self._known:  # many ways lead to one expression
            self._known[node, depth] = [Shape("unknown", node)]  # unpacking costs no depth, and may go round
            self._known[node, depth] = self._shapes(node, depth)
        return self._known[node, depth]

    def _shapes(self, node: ast.expr, depth: int) -> list[Shape]:
        found = self._read(node, depth - 1) if depth > 0 else []
        if has_none(found) and not isinstance(node, ast.Constant):
            if is_checked(self._program, node) or is_looked_up_first(node):
                found = without_none(found)
        return list({(shape.kind, shape.node): shape for shape in found}.values()) or [Shape("unknown", node)]

    def _all(self, nodes: Iterable[ast.expr], depth: int) -> list[Shape]:
        return [shape for node in nodes for shape in self.shapes(node, depth)]

    def _read(self, node: ast.expr, depth: int) -> list[Shape]:
        if in_annotation(node):
            return declared_shapes(self._program, node)
        if isinstance(node, EVIDENT):
            return [shape_of(value, node) for value in self._program.values(node, 0)]
        match node:
            case ast.Await(value) | ast.NamedExpr(value=value):
                return self.shapes(value, depth + 1)
            case ast.IfExp(_, body, orelse):
                return self._all([side for side in (body, orelse) if may_run(side, self._given)], depth)
            case ast.BoolOp(ast.Or(), [*earlier, last]):
                return without_none(self._all(earlier, depth)) + self.shapes(last, depth)
            case ast.Dict(keys, values):
                return [self._dict(node, zip(keys, values, strict=True), depth)]
            case ast.BinOp(left, ast.BitOr(), ast.Dict() as right):
                return [self._dict(node, [(None, left), (None, right)], depth)]
            case ast.BinOp() if is_arithmetic(node):
                return [Shape("number", node)]
            case ast.Call():
                return self._call(node, depth)
            case ast.Subscript(value, ast.Constant(str(key))):
                parts = [(shape.keys or {}).get(key) for shape in self.shapes(value, depth)]
                return self._all(filter(None, parts), depth) if all(parts) else []
            case ast.Name() if local_bindings(node):
                return self._variable(node, reaching(node), depth)
        return self._member(node, depth) if isinstance(node, ast.Name | ast.Attribute) else []

    def _dict(
        self, node: ast.expr, entries: Iterable[tuple[ast.expr | str | None, ast.expr]], depth: int
    ) -> Shape:
        keys: dict[str, ast.expr | None] = {}
        for key, value in entries:
            if key is None:
                spread = [shape.keys for shape in self.shapes(value, depth)]
                if None in spread:
                    return Shape("dict", node)
                keys.update(entry for known in spread for entry in (known or {}).items())
            elif (name := key if isinstance(key, str) else string_of(key)) is None:
                return Shape("dict", node)
            else:
                keys[name] = value
        return Shape("dict", node, keys=keys)

    def _call(self, call: ast.Call, depth: int) -> list[Shape]:
        if refers_to(call, "builtins.dict"):
            return [self._keyword_dict(call, depth)]
        if call.args and qualified_name(call) in ("copy.copy", "copy.deepcopy"):
            return without_none(self.shapes(call.args[0], depth))
        if isinstance(call.func, ast.Attribute) and call.func.attr == "copy" and not call.args:
            return without_none(self.shapes(call.func.value, depth))
        callees = self._program.callees(call, SHALLOW)
        if not callees:
            return library_shapes(self._program, call)
        return [shape for callee in callees for shape in self._result(call, callee, depth)]

    def _keyword_dict(self, call: ast.Call, depth: int) -> Shape:
        keywords = [(keyword.arg, keyword.value) for keyword in call.keywords]
        return self._dict(call, [*((None, arg) for arg in call.args), *keywords], depth)

    def _result(self, call: ast.Call, callee: Callee, depth: int) -> list[Shape]:
        symbol, classes = callee.symbol, self._program.classes
        if callee.receiver and (symbol.kind == "class" or symbol.name == "__init__"):
            cls = callee.receiver.symbol
            if classes.inherits(cls, "TypedDict"):
                return [self._keyword_dict(call, depth)]
            if classes.inherits(cls, "NamedTuple"):
                fields = [parent(member.node) for member in cls.members if member.node]
                items = tuple(field.annotation for field in fields if isinstance(field, ast.AnnAssign))
                return [Shape("tuple", call, items or None, cls=cls)]
            return [Shape("unknown" if classes.lookup(cls, "__new__") else "instance", call, cls=cls)]
        is_pending = isinstance(symbol.node, ast.AsyncFunctionDef) and not isinstance(parent(call), ast.Await)
        is_replaced = not keeps_result(symbol) or queues(call, symbol) or len(symbol.bindings) > 1
        if is_pending or symbol.is_special or is_replaced:
            return [Shape("unknown", call)]
        found = _returned(self._program, symbol, callee.arguments, depth - 1)
        if symbol.is_method and not without_none(found):  # a hook for subclasses
            return [Shape("unknown", call)]
        return [shape for shape in found if not (_is_ruled_out(shape, callee) or _ends_type_dispatch(shape))]

    def _variable(self, node: ast.Name, bindings: list[ast.AST], depth: int) -> list[Shape]:
        found = []
        for binding in bindings:
            shapes = self._bound(node, binding, depth) or [Shape("unknown", node)]
            is_filled = any(shape.kind in ("dict", "list", "set") for shape in shapes)
            if has_none(shapes) and binding not in unchecked_bindings(self._program.inference.plain, node):
                shapes = without_none(shapes)
            uses = variable_uses(binding) if is_filled else []
            found += [edited(self._program, shape, uses, node) for shape in shapes]
        is_mixed = len({shape.kind for shape in without_none(found)}) > 1
        # A binding may be the checked place too, as in `if not isinstance(x, list): x = [x]`.
        places = (place for place in (node, *bindings) if isinstance(place, ast.Name))
        return [] if is_mixed and any(map(is_shape_checked, places)) else found

    def _bound(self, node: ast.Name, binding: ast.AST, depth: int) -> list[Shape]:
        above = parent(binding)
        if isinstance(above, ast.Assign | ast.AnnAssign | ast.NamedExpr) and above.value:
            return self.shapes(above.value, depth) if may_run(above, self._given) else []
        if isinstance(above, ast.Tuple) and isinstance(statement := parent(above), ast.Assign):
            return self._unpacked(above, binding, statement.value, depth)
        if isinstance(above, ast.For | ast.comprehension):
            collections = self.shapes(above.iter, depth)
            if all(collection.elements for collection in collections):
                return without_none(
                    self._all([part for whole in collections for part in whole.elements], depth)
                )
        if isinstance(binding, ast.arg) and self._asks_callers:
            return self._all(passed_for(self._program, binding), depth - 1)
        passed = self._given.get(node.id) if is_parameter(node) else None
        return self.shapes(passed, depth) if isinstance(passed, ast.Constant) else []

    def _unpacked(self, names: ast.Tuple, binding: ast.AST, value: ast.expr, depth: int) -> list[Shape]:
        """Without None: whether one item is set usually hangs on another, as in `result, error`."""
        rows = [shape.items or () for shape in without_none(self.shapes(value, depth + 1))]
        position = next(number for number, name in enumerate(names.elts) if name is binding)
        is_plain = not any(isinstance(name, ast.Starred) for name in names.elts)
        if not is_plain or any(len(row) != len(names.elts) for row in rows):
            return []
        return without_none(self._all([row[position] for row in rows], depth + 1))

    def _member(self, node: ast.Name | ast.Attribute, depth: int) -> list[Shape]:
        """A constant that is a dict, or a dict that the class keeps in an attribute."""
        owner = symbol_of(node).owner
        if isinstance(node, ast.Attribute) and dotted(node.value) == "self" and owner and self._asks_callers:
            return self._kept(owner, node, depth)
        found = []
        for symbol in self._program.named(node, 1):
            value = declared_value(symbol)
            if symbol.node and isinstance(value, ast.Dict) and value.keys and not symbol.owner:
                uses = variable_uses(symbol.node)
                shapes = self.shapes(value, depth) if len(symbol.bindings) == 1 else []
                found += [edited(self._program, shape, uses) for shape in shapes]
        return found

    def _kept(self, owner: Symbol, node: ast.Attribute, depth: int) -> list[Shape]:
        places = own_attributes(owner, node.attr)
        values = [getattr(parent(own), "value", None) for own in places if isinstance(own.ctx, ast.Store)]
        uses = [use for place in places if isinstance(place.ctx, ast.Load) for use in result_uses(place)]
        return [edited(self._program, shape, uses) for shape in self._all(filter(None, values), depth)]


def _is_ruled_out(shape: Shape, callee: Callee) -> bool:
    """Whether this None only answers an argument of None, or one that the caller has tested."""
    is_own = shape.kind == "none" and symbol_of(shape.node) is callee.symbol
    given = given_by(callee.symbol, callee.arguments) if is_own else {}
    for test, outcome in conditions_at(shape.node) if given else ():
        names = [node for node in ast.walk(test) if isinstance(node, ast.Name) and node.id != "len"]
        passed = given.get(names[0].id) if len(names) == 1 and is_parameter(names[0]) else None
        if passed is None or isinstance(passed, ast.Constant):
            continue
        if isinstance(test, ast.Compare) and is_none(test.comparators[0]) and test.left is names[0]:
            if outcome == isinstance(test.ops[0], ast.Is):
                return True
        elif any(mentions(asked, passed) for asked, _ in conditions_at(passed)):
            return True
    return False


def _ends_type_dispatch(shape: Shape) -> bool:
    """Whether this is the None after an `if` and `elif` for each type that the function takes."""
    last = shape.node.body[-1] if shape.kind == "none" and isinstance(shape.node, FunctionNode) else None
    tests = []
    while isinstance(last, ast.If):
        tests.append(qualified_name(last.test))
        last = last.orelse[0] if last.orelse else None
    return len(tests) > 1 and {*tests} <= {"builtins.isinstance", "builtins.hasattr"}
