"""How a dict or a list looks after the code that holds it has filled it."""

import ast
from collections.abc import Iterable, Iterator

from blastradius.semantic.program import SHALLOW, Program
from blastradius.semantic.shapes.results import ResultUse, variable_uses
from blastradius.semantic.shapes.shape import Shape
from blastradius.syntax.ancestry import call_of, chunk_of, parent, statement_of
from blastradius.syntax.nodes import FunctionNode, end, start, string_of
from blastradius.syntax.qualified import keys_in, refers_to
from blastradius.syntax.signatures import Signature

_ONLY_READ = ["builtins.print", *keys_in("", "debug info warning error append dump"), "json.dump"]
_ONLY_READ += keys_in("logging", "debug info warning error")
_CALLS_DOWN = 2
_Keys = dict[str, ast.expr | None]


def edited(program: Program, shape: Shape, uses: Iterable[ResultUse], at: ast.AST | None = None) -> Shape:
    """The shape with every key or element that the uses may add, less the keys surely removed before `at`."""
    if shape.kind in ("list", "set"):
        calls = [call_of(use.by) for use in uses if getattr(use.by, "attr", "") in ("append", "add")]
        added = [call.args[0] for call in calls if call and call.args]
        return shape._replace(elements=(*shape.elements, *added))
    if shape.keys is None:
        return shape
    keys, own = dict(shape.keys), list(uses)
    is_closed = all(_apply(program, use, keys, at) for use in own) and all(
        _apply(program, use, keys, None) for use in _in_callees(program, own)
    )
    return shape._replace(keys=keys if is_closed else None)


def receiving_parameters(program: Program, use: ResultUse) -> list[ast.arg]:
    """The parameters of project functions that a `passed` value arrives in."""
    found: list[ast.arg] = []
    for callee in (
        program.callees(use.by, SHALLOW) if isinstance(use.by, ast.Call) and use.how == "passed" else ()
    ):
        if node := callee.symbol.function:
            given = Signature.of(node).bind(callee.arguments).given
            params = (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)
            found += [param for param in params if given.get(param.arg) is use.node]
    return found


def _in_callees(program: Program, uses: list[ResultUse]) -> Iterator[ResultUse]:
    """What the functions that get the value do with it, each once."""
    seen: set[ast.arg] = set()
    for _ in range(_CALLS_DOWN):
        passed = [param for use in uses for param in receiving_parameters(program, use)]
        uses = [use for param in dict.fromkeys(passed) if param not in seen for use in variable_uses(param)]
        seen.update(passed)
        yield from uses


def _apply(program: Program, use: ResultUse, keys: _Keys, at: ast.AST | None) -> bool:
    """False if the use can add keys that are not spelled out."""
    by, call = use.by, call_of(use.by)
    method = by.attr if isinstance(by, ast.Attribute) and use.how == "attribute" else ""
    if isinstance(by, ast.Subscript) and use.how == "item":
        if isinstance(by.ctx, ast.Store):
            is_update = isinstance(parent(by), ast.AugAssign)
            return is_update or _add(keys, by.slice, getattr(parent(by), "value", None))
        if isinstance(by.ctx, ast.Del):
            _remove(keys, by.slice, at)
    elif call and call.args and method == "pop":
        _remove(keys, call.args[0], at)
    elif call and call.args and method == "setdefault":
        return _add(keys, call.args[0], None)
    elif method == "update":
        if call is None or any(keyword.arg is None for keyword in call.keywords):
            return False
        keys.update({keyword.arg: None for keyword in call.keywords if keyword.arg})
        return all(_add_all(keys, arg) for arg in call.args)
    elif isinstance(by, ast.AugAssign) and use.node is by.target:
        return _add_all(keys, by.value)
    elif at and isinstance(parent(at), ast.Return) and _escapes(program, use):
        return False
    return True


def _escapes(program: Program, use: ResultUse) -> bool:
    """Whether code that we do not read may fill the dict before it is returned."""
    if use.how == "stored":
        return isinstance(use.by, ast.Attribute)
    is_command = use.how == "passed" and isinstance(parent(use.by), ast.Expr)
    return is_command and not refers_to(use.by, *_ONLY_READ) and not receiving_parameters(program, use)


def _add(keys: _Keys, key: ast.expr | None, value: ast.expr | None) -> bool:
    name = string_of(key)
    if name is not None:
        keys[name] = None if name in keys else value
    return name is not None


def _add_all(keys: _Keys, other: ast.expr) -> bool:
    return isinstance(other, ast.Dict) and all(map(_add, [keys] * len(other.keys), other.keys, other.values))


def _remove(keys: _Keys, key: ast.expr, at: ast.AST | None) -> None:
    statement = statement_of(key)
    is_earlier = at is not None and chunk_of(at) is chunk_of(key) and end(statement) < start(at)
    is_simple = not hasattr(statement, "body") and isinstance(parent(statement), FunctionNode)
    if is_earlier and is_simple:
        keys.pop(string_of(key) or "", None)
