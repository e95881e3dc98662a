"""What a function tells the rest of the system: its events and its cache invalidations."""

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from blastradius.semantic.inference.values import Instance
from blastradius.semantic.program import SHALLOW, Program
from blastradius.syntax.ancestry import parent
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Symbol


class Signal(NamedTuple):
    # The event, task or cache, as far as the code spells it.
    subject: str
    node: ast.AST
    # For a cache: the constant text of the key.
    key: str = ""


Finder = Callable[[Program, ast.AST], Signal | None]


def signals_in(program: Program, function: Symbol, find: Finder) -> list[Signal]:
    """In the function's text, its nested functions included."""
    return [signal for node in _nodes(function) if (signal := find(program, node))]


def signals_reached(program: Program, function: Symbol, find: Finder, depth: int = 4) -> list[Signal]:
    """Also in what it calls, hands over as a callback, or is decorated with."""
    from blastradius.semantic.call_tree import frames_from

    handed = [
        symbol
        for node in _nodes(function)
        if isinstance(node, ast.Name | ast.Attribute) and not isinstance(parent(node), ast.Attribute)
        for symbol in program.named(node)
        if symbol.kind == "function" and symbol is not function
    ]
    reached = [
        frame.function
        for start in (function, *dict.fromkeys(handed))
        for frame in frames_from(program, start, depth)
    ]
    return [signal for callee in dict.fromkeys(reached) for signal in signals_in(program, callee, find)]


def kinds_of(program: Program, node: ast.expr) -> list[str]:
    """The expression's own name, and the names of the classes that it may be an instance of."""
    classes = [
        value.symbol.name
        for value in program.inference.evaluate(node, SHALLOW + 1)
        if isinstance(value, Instance)
    ]
    return [real_name(node), *classes, *program.outside_names(node)]


def _nodes(function: Symbol) -> Iterator[ast.AST]:
    return ast.walk(function.function) if function.function else iter(())
