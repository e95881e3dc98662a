"""Which library classes stand behind a class or a call."""

import ast

from blastradius.semantic.inference.values import ClassValue, External
from blastradius.semantic.program import SHALLOW, Program
from blastradius.syntax.symbols import Symbol


def dotted_origins(program: Program, called: ast.expr) -> list[str]:
    """The dotted names of what is called and, for a class of the repository, of its ancestors."""
    found: list[str] = []
    for value in program.values(called, SHALLOW + 1):
        if isinstance(value, External):
            found.append(value.name)
        elif isinstance(value, ClassValue):
            found += ancestry(program, value.symbol)
    return found


def ancestry(program: Program, cls: Symbol) -> list[str]:
    """The dotted names of the class and its ancestors."""
    return [
        base if isinstance(base, str) else program.dotted_name(base) for base in program.classes.order(cls)
    ]
