"""The special methods that syntax and built-in functions call without naming them."""

import ast
from collections.abc import Iterator

from blastradius.syntax.nodes import dotted

BINARY: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.MatMult: "matmul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.BitAnd: "and",
}
_ITERATION = ("iter", "next")
_TRUTH = ("bool", "len")
_UNARY: dict[type, tuple[str, ...]] = {
    ast.USub: ("neg",),
    ast.UAdd: ("pos",),
    ast.Invert: ("invert",),
    ast.Not: _TRUTH,
}
_COMPARISONS: dict[type, tuple[str, ...]] = {
    ast.Eq: ("eq",),
    ast.NotEq: ("ne", "eq"),
    ast.Lt: ("lt",),
    ast.LtE: ("le",),
    ast.Gt: ("gt",),
    ast.GtE: ("ge",),
}
_ITEMS: dict[type, tuple[str, ...]] = {
    ast.Load: ("getitem", "missing"),
    ast.Store: ("setitem",),
    ast.Del: ("delitem",),
}
_ATTRIBUTES: dict[type, tuple[str, ...]] = {
    ast.Load: ("getattr", "getattribute"),
    ast.Store: ("setattr",),
    ast.Del: ("delattr",),
}
_BUILTINS = {
    **{
        name: (name,) for name in "len repr hash int float complex abs round next reversed format dir".split()
    },
    **dict.fromkeys(
        "iter list tuple set frozenset sorted sum any all min max enumerate zip".split(), _ITERATION
    ),
    **dict.fromkeys(("str", "print"), ("str",)),
    **dict.fromkeys(("copy", "copy.copy"), ("copy",)),
    **dict.fromkeys(("deepcopy", "copy.deepcopy"), ("deepcopy",)),
    "bytes": ("bytes",),
    "bool": _TRUTH,
}


def implicit_calls(node: ast.AST) -> Iterator[tuple[ast.expr, tuple[str, ...]]]:
    """Each operand of the node, with the special methods (`len` for `__len__`) that may be called on it."""
    if isinstance(node, ast.Call):
        yield node.func, ("call",)
        if node.args and dotted(node.func) in _BUILTINS:
            yield node.args[0], _BUILTINS[dotted(node.func)]
    elif isinstance(node, ast.Attribute):
        yield node.value, _ATTRIBUTES[type(node.ctx)]
    elif isinstance(node, ast.Subscript):
        yield node.value, _ITEMS[type(node.ctx)]
    elif isinstance(node, ast.BinOp):
        yield node.left, (BINARY[type(node.op)],)
        yield node.right, (f"r{BINARY[type(node.op)]}",)
    elif isinstance(node, ast.AugAssign):
        yield node.target, (f"i{BINARY[type(node.op)]}", BINARY[type(node.op)])
    elif isinstance(node, ast.UnaryOp):
        yield node.operand, _UNARY[type(node.op)]
    elif isinstance(node, ast.Compare):
        for left, operator, right in zip(
            [node.left, *node.comparators], node.ops, node.comparators, strict=False
        ):
            if isinstance(operator, ast.In | ast.NotIn):
                yield right, ("contains",)
            else:
                yield left, _COMPARISONS.get(type(operator), ())
    elif isinstance(node, ast.For | ast.AsyncFor | ast.comprehension):
        is_async = isinstance(node, ast.AsyncFor) or getattr(node, "is_async", False)
        yield node.iter, ("aiter", "anext") if is_async else _ITERATION
    elif isinstance(node, ast.Starred | ast.YieldFrom):
        yield node.value, _ITERATION
    elif isinstance(node, ast.With | ast.AsyncWith):
        for item in node.items:
            yield item.context_expr, ("enter", "exit") if isinstance(node, ast.With) else ("aenter", "aexit")
    elif isinstance(node, ast.Await):
        yield node.value, ("await",)
    elif isinstance(node, ast.FormattedValue):
        yield node.value, ("repr",) if node.conversion == ord("r") else ("format", "str")
    elif isinstance(node, ast.If | ast.While | ast.IfExp | ast.Assert):
        yield node.test, _TRUTH
    elif isinstance(node, ast.BoolOp):
        yield from ((operand, _TRUTH) for operand in node.values)
