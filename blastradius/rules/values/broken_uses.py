"""Where a finding points, and what it says, when the use of a value does not suit its shape."""

import ast

from blastradius.semantic.shapes.faults import index_of
from blastradius.semantic.shapes.results import ResultUse
from blastradius.syntax.handlers import CATCH_ALL, handlers_around
from blastradius.syntax.nodes import last_name, string_of


def place_of(use: ResultUse) -> ast.AST:
    """What a finding should point at."""
    return use.by if use.how in ("attribute", "item") else use.node


def is_caught(use: ResultUse) -> bool:
    """Whether a handler for every exception stands around it, which is how some code deals with None."""
    return any(not handler.names.isdisjoint(CATCH_ALL) for handler in handlers_around(use.node))


def action(use: ResultUse) -> str:
    """Completes "this code ..."."""
    by = use.by
    if isinstance(by, ast.Attribute) and use.how == "attribute":
        return f"uses its .{by.attr}"
    if isinstance(by, ast.Subscript) and use.how == "item":
        key = string_of(by.slice) or index_of(by.slice)
        return "indexes it" if key is None else f"reads [{key!r}]"
    if isinstance(by, ast.Starred):
        return "spreads it with *"
    if use.how == "unpacked":
        return f"unpacks it into {len(getattr(by, 'elts', ()))} names"
    if use.how == "passed":
        return f"passes it to {last_name(by)}()"
    wording = {
        "iterated": "iterates over it",
        "operand": "computes with it",
        "called": "calls it",
        "formatted": "formats it",
        "stored": "combines it with others",
    }
    return wording.get(use.how, "tests it for truth" if use.how == "tested" else "looks into it")
