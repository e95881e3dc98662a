"""What calling a function hands back (a value, a coroutine, a generator ...) and what callers ask of that."""

import ast
from typing import Literal

from blastradius.rules.contracts.call_sites import is_surely
from blastradius.semantic.inference.decorators import KEEP_THE_RESULT
from blastradius.semantic.program import Program
from blastradius.semantic.shapes.results import ResultUse, result_uses
from blastradius.syntax.ancestry import is_generator, parent
from blastradius.syntax.qualified import key_of, keys_in, refers_to
from blastradius.syntax.symbols import Symbol

Style = Literal[
    "value", "coroutine", "generator", "async generator", "context manager", "async context manager"
]
# `value` raises on anything but a real value; `glance` only gives a wrong answer.
Demand = Literal[
    "await", "iter", "next", "aiter", "with", "async with", "value", "glance", "effect", "unknown"
]

OFFERS: dict[Style, tuple[Demand, ...]] = {
    "value": ("iter", "with", "value", "glance", "effect"),
    "coroutine": ("await",),
    "generator": ("iter", "next"),
    "async generator": ("aiter",),
    "context manager": ("with",),
    "async context manager": ("async with",),
}
_RUN_A_COROUTINE = keys_in(
    "asyncio", "run wait create_task ensure_future gather wait_for shield as_completed"
)
_RUN_A_COROUTINE |= {"asyncio.run_coroutine_threadsafe", ".create_task", ".run_until_complete", ".gather"}
_COPY = keys_in("builtins", "list tuple set")
_BY_CALLEE: dict[str, Demand] = {
    **dict.fromkeys(_RUN_A_COROUTINE, "await"),
    **dict.fromkeys(keys_in("builtins", "frozenset dict sorted sum any all enumerate zip iter"), "iter"),
    **dict.fromkeys((*_COPY, ".join", ".extend"), "iter"),
    **dict.fromkeys(keys_in("builtins", "len reversed int float round abs"), "value"),
    **dict.fromkeys(("json.dumps", ".dumps", "flask.jsonify"), "value"),
    **dict.fromkeys(keys_in("builtins", "str print bool format"), "glance"),
    **dict.fromkeys(keys_in("", "format assertEqual assertTrue assertFalse assertIn"), "glance"),
    "builtins.next": "next",
    "builtins.anext": "aiter",
}
_OF_SUSPENDED_CODE = ("send", "throw", "close", "asend", "athrow", "aclose")
_KEEP_THE_STYLE = (KEEP_THE_RESULT - {"fixture"}) | {"property", "cached_property"}
_BY_HOW: dict[str, Demand] = {
    **dict.fromkeys(("item", "called", "operand", "spread"), "value"),
    **dict.fromkeys(("compared", "tested", "formatted"), "glance"),
    **dict.fromkeys(("unpacked", "searched"), "iter"),
    "awaited": "await",
    "dropped": "effect",
}


def style_of(function: Symbol) -> Style:
    is_async = isinstance(function.node, ast.AsyncFunctionDef)
    if {"contextmanager", "asynccontextmanager"} & {*function.decorators}:
        return "async context manager" if is_async else "context manager"
    if is_generator(function):
        return "async generator" if is_async else "generator"
    return "coroutine" if is_async else "value"


def shows_its_style(function: Symbol) -> bool:
    """False under a decorator that may run or wrap what the body gives."""
    return _KEEP_THE_STYLE.issuperset(function.decorators)


def demands_on(value: ast.expr) -> list[tuple[Demand, ResultUse]]:
    """What each use asks of the value. Items of a list that is thrown away are thrown away too."""
    found: list[tuple[Demand, ResultUse]] = []
    for use in result_uses(value):
        if use.how == "stored" and isinstance(use.by, ast.expr) and use.by is parent(use.node):
            found.append((demand_on_items(use.by), use))
        else:
            found.append((_demand(use), use))
    return found


def demand_on_items(collection: ast.expr) -> Demand:
    for use in result_uses(collection):
        by = parent(use.by) if isinstance(use.by, ast.Starred) else use.by
        if isinstance(by, ast.Call) and refers_to(by, *_RUN_A_COROUTINE):
            return "await"
        if isinstance(by, ast.Call) and use.how == "passed" and refers_to(by, *_COPY):
            return demand_on_items(by)
        if use.how != "dropped":
            return "unknown"
    return "effect"


def is_proved(program: Program, use: ResultUse) -> bool:
    """False if the use's demand rests on the spelling of the function that gets the value."""
    return use.how != "passed" or is_surely(program, getattr(use.by, "func", use.node), _BY_CALLEE)


def _demand(use: ResultUse) -> Demand:
    by = use.by
    if use.how == "iterated":
        return "aiter" if isinstance(by, ast.AsyncFor) or getattr(by, "is_async", False) else "iter"
    if use.how == "entered":
        return "async with" if isinstance(parent(by), ast.AsyncWith) else "with"
    if isinstance(by, ast.Attribute) and use.how == "attribute":
        is_its_own = by.attr in _OF_SUSPENDED_CODE or by.attr.startswith(("__", "cr_", "gi_"))
        return "unknown" if is_its_own else "value"
    if use.how == "passed":
        return _BY_CALLEE.get(key_of(by, _BY_CALLEE), "unknown")
    return _BY_HOW.get(use.how, "unknown")
