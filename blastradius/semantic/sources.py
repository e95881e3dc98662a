"""The way back from a name to the expressions that it was given."""

import ast

from blastradius.semantic.definitions import functions_named, results, values_given
from blastradius.semantic.inference.arguments import passed_in
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import parent, symbol_of
from blastradius.syntax.flow import reaching
from blastradius.syntax.nodes import dotted, end, start, targets_of
from blastradius.syntax.scopes import local_bindings
from blastradius.syntax.symbols import Symbol

_DEPTH = 6


def sources_of(program: Program, node: ast.expr, across: bool = False, depth: int = _DEPTH) -> list[ast.expr]:
    """Follows variables, constants, fields and fixtures; with `across`, also results and arguments."""
    return _sources_of(program, node, across, depth)


@memoized
def _sources_of(program: Program, node: ast.expr, across: bool, depth: int) -> list[ast.expr]:
    if depth > 0 and (steps := _steps_back(program, node, across, depth)):
        return list(
            dict.fromkeys(origin for step in steps for origin in sources_of(program, step, across, depth - 1))
        )
    return [node]


def elements(program: Program, node: ast.expr | None, depth: int = _DEPTH) -> list[ast.expr]:
    """The items of a list that may be named, added up or unpacked. A part that is no display stays whole."""
    return _elements(program, node, depth) if node and depth else []


@memoized
def _elements(program: Program, node: ast.expr, depth: int) -> list[ast.expr]:
    found: list[ast.expr] = []
    for origin in sources_of(program, node):
        if isinstance(origin, ast.List | ast.Tuple | ast.Set):
            for item in origin.elts:
                found += elements(program, item.value, depth - 1) if isinstance(item, ast.Starred) else [item]
        elif isinstance(origin, ast.BinOp) and isinstance(origin.op, ast.Add):
            found += elements(program, origin.left, depth - 1) + elements(program, origin.right, depth - 1)
        else:
            found.append(origin)
    return list(dict.fromkeys(found))


def passed_for(program: Program, param: ast.arg) -> list[ast.expr]:
    """What the nearest callers outside the tests pass for the parameter."""
    return passed_in(program.uses_within(symbol_of(param), "few"), param)


def class_setting(program: Program, cls: Symbol | None, name: str) -> ast.expr | None:
    """What the class, or the nearest base that says so, assigns to the name."""
    member = program.classes.lookup(cls, name) if cls else None
    return next(reversed(values_given(member)), None) if member else None


def _steps_back(program: Program, node: ast.expr, across: bool, depth: int) -> list[ast.expr]:
    if isinstance(node, ast.Await | ast.NamedExpr):
        return [node.value]
    if isinstance(node, ast.IfExp):
        return [node.body, node.orelse]
    if isinstance(node, ast.Call):
        functions = functions_named(program, node.func) if across else []
        return [result for function in functions for result in results(function)]
    if isinstance(node, ast.Name):
        bindings = [binding for binding in local_bindings(node) if not isinstance(binding, ast.alias)]
        if bindings:
            given = [_given_to(program, inner, across, depth) for inner in reaching(node)]
            return [expression for several in given for expression in several] if all(given) else []
    if not isinstance(node, ast.Name | ast.Attribute):
        return []
    variables = [symbol for symbol in program.named(node, 3) if symbol.kind == "variable"]
    given_once = [value for variable in variables for value in _values_at(variable, node)]
    looped = [
        value
        for variable in variables
        if variable.node
        for value in _looped_over(program, variable.node, depth)
    ]
    return given_once or looped or _stored_on_self(program, node)


def _values_at(variable: Symbol, use: ast.expr) -> list[ast.expr]:
    """While a module loads, its variable has only what was assigned above, since the last plain `=`."""
    values = values_given(variable)
    if len(values) < 2 or symbol_of(use) is not variable.parent:
        return values
    earlier = [value for value in values if end(value) <= start(use)]
    fresh = [
        at
        for at, node in enumerate(earlier)
        if type(given := parent(node)) is ast.Assign and not parent(given)
    ]
    return earlier[max(fresh, default=0) :]


def _given_to(program: Program, binding: ast.AST, across: bool, depth: int) -> list[ast.expr]:
    above = parent(binding)
    if isinstance(above, ast.Assign | ast.AnnAssign | ast.NamedExpr):
        return [above.value] if above.value else []
    if isinstance(above, ast.withitem):
        return [above.context_expr]
    if not isinstance(binding, ast.arg):
        return _looped_over(program, binding, depth)
    function = symbol_of(binding)
    if fixture := program.fixtures.requested(function, binding.arg):
        return results(fixture)
    return passed_for(program, binding) if across else []


def _looped_over(program: Program, binding: ast.AST, depth: int) -> list[ast.expr]:
    loop = parent(binding)
    displays = sources_of(program, loop.iter, depth=min(depth - 1, 2)) if isinstance(loop, ast.For) else []
    return [
        item for display in displays if isinstance(display, ast.List | ast.Tuple) for item in display.elts
    ]


def _stored_on_self(program: Program, node: ast.expr) -> list[ast.expr]:
    owner = symbol_of(node).owner
    if not owner or not isinstance(node, ast.Attribute) or dotted(node.value) not in ("self", "cls"):
        return []
    return [
        statement.value
        for cls in program.classes.lineage(owner)
        for line in cls.stores.get(node.attr, ())
        for spelled in cls.module.chunk_at(line).named.get(node.attr, ())
        if isinstance(statement := parent(spelled), ast.Assign | ast.AnnAssign)
        and statement.value
        and any(spelled is target for target in targets_of(statement))
    ]
