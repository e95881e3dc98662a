"""The cases of a test: the rows of its parametrization, or of a table that it loops over."""

import ast
from collections.abc import Sequence

from blastradius.rules.test_tampering.normalize import Terms
from blastradius.semantic.definitions import decorators_of, values_given
from blastradius.semantic.fixtures import fixture_option
from blastradius.syntax.ancestry import module_of
from blastradius.syntax.flow import assigned_expressions
from blastradius.syntax.nodes import argument, string_of
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol


class Row:
    def __init__(self, names: Sequence[ast.AST | None], term: ast.expr, written: ast.AST | None) -> None:
        # None where the table is computed from others.
        self.node = written
        self.marks: ast.expr | None = None
        values = getattr(term, "elts", []) if len(names) != 1 else [term]
        if isinstance(term, ast.Call) and refers_to(term, "pytest.param", "parameterized.param"):
            values, self.marks = term.args, argument(term, "marks")
        self.values: list[ast.expr] = values or [term]
        self.key = frozenset(map(structure_key, self.values))
        fits = len(values) == len(names)
        self.given = {name: value for name, value in zip(names, values, strict=False) if name and fits}

    def __str__(self) -> str:
        return ast.unparse(ast.Tuple(self.values) if len(self.values) > 1 else self.values[0])


def parameter_rows(test: Symbol) -> tuple[list[Row], bool]:
    """The rows of each table in turn, and whether there are more that we cannot read."""
    function = test.function
    assert function is not None
    parameters = {
        param.arg: param for param in (*function.args.args, *function.args.kwonlyargs) if param.arg != "self"
    }
    above = decorators_of(test.owner)
    tables: list[tuple[Sequence[ast.AST | None], ast.expr | None]] = []
    for decorator in (*function.decorator_list, *above):
        if isinstance(decorator, ast.Call) and refers_to(
            decorator, "pytest.mark.parametrize", ".parametrize"
        ):
            written = argument(decorator, "argnames", 0)
            listed = [string_of(name) or "" for name in getattr(written, "elts", [written])]
            names = ",".join(listed).replace(",", " ").split() or [""]
            bound = [None if argument(decorator, "indirect") else parameters.get(name) for name in names]
            tables.append((bound, argument(decorator, "argvalues", 1)))
        elif (
            isinstance(decorator, ast.Call)
            and refers_to(decorator, "parameterized.expand", ".expand")
            and decorator.args
        ):
            tables.append((list(parameters.values()), decorator.args[0]))
        elif refers_to(decorator, "hypothesis.given"):
            tables.append(([], None))
    for name in parameters if "params=" in test.module.text else ():
        fixture = test.module.symbol(name)
        if fixture and (values := fixture_option(fixture, "params")):
            tables.append(([None], values))
    read = [_rows(names, table, Terms()) if table else None for names, table in tables]
    return [row for rows in read for row in rows or ()], None in read


def loop_rows(loop: ast.For | ast.AsyncFor, terms: Terms) -> list[Row] | None:
    """None unless the loop runs over a table that is written out."""
    return _rows(getattr(loop.target, "elts", [loop.target]), loop.iter, terms)


def _rows(names: Sequence[ast.AST | None], table: ast.expr, terms: Terms) -> list[Row] | None:
    term = terms.of(table)
    if isinstance(term, ast.Call) and isinstance(term.func, ast.Attribute) and term.func.attr == "items":
        pairs = term.func.value
        if isinstance(pairs, ast.Dict) and all(pairs.keys):
            items = zip(filter(None, pairs.keys), pairs.values, strict=True)
            return [Row(names, ast.Tuple(list(item)), None) for item in items]
    if not isinstance(term, ast.List | ast.Tuple) or any(
        isinstance(element, ast.Starred) for element in term.elts
    ):
        return None
    written = _display(table)
    places = written if len(written) == len(term.elts) else [None] * len(term.elts)
    return [Row(names, value, place) for value, place in zip(term.elts, places, strict=True)]


def _display(table: ast.expr) -> Sequence[ast.AST | None]:
    if isinstance(table, ast.Name):
        variable = module_of(table).symbol(table.id)
        values = assigned_expressions(table) or (values_given(variable) if variable else [])
        return getattr(values[0], "elts", []) if len(values) == 1 else []
    return getattr(table, "elts", [])
