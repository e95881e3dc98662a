"""What calling a function hands back (a value, a coroutine, a generator ...) and what callers ask of that."""

from __future__ import annotations

import ast
from typing import Literal

from blastradius.semantic.inference.decorators import KEEP_THE_RESULT
from blastradius.semantic.shapes.results import ResultUse, result_uses
from blastradius.syntax.ancestry import is_generator, parent
from blastradius.syntax.nodes import last_name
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
_RUN_A_COROUTINE = frozenset(
    "run create_task ensure_future gather wait wait_for shield run_until_complete run_coroutine_threadsafe "
    "as_completed".split()
)
_ITERATE = frozenset(
    "list tuple set frozenset dict sorted sum any all enumerate zip join extend iter".split()
)
_NEED_A_VALUE = frozenset("len reversed int float round abs dumps jsonify".split())
_GLANCE = frozenset("str print bool format assertEqual assertTrue assertFalse assertIn".split())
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
        if isinstance(by, ast.Call) and last_name(by) in _RUN_A_COROUTINE:
            return "await"
        is_copied = use.how == "passed" and last_name(by) in ("list", "tuple", "set")
        if is_copied and isinstance(by, ast.Call):
            return demand_on_items(by)
        if use.how != "dropped":
            return "unknown"
    return "effect"


def _demand(use: ResultUse) -> Demand:
    by = use.by
    if use.how == "iterated":
        return "aiter" if isinstance(by, ast.AsyncFor) or getattr(by, "is_async", False) else "iter"
    if use.how == "entered":
        return "async with" if isinstance(parent(by), ast.AsyncWith) else "with"
    if isinstance(by, ast.Attribute) and use.how == "attribute":
        return (
            "unknown"
            if by.attr in _OF_SUSPENDED_CODE or by.attr.startswith(("__", "cr_", "gi_"))
            else "value"
        )
    if use.how != "passed":
        return _BY_HOW.get(use.how, "unknown")
    name = last_name(by)
    if name in _RUN_A_COROUTINE:
        owner = last_name(getattr(getattr(by, "func", None), "value", None))
        return "await" if name not in ("run", "wait") or owner == "asyncio" else "unknown"
    if name in ("next", "anext"):
        return "next" if name == "next" else "aiter"
    return (
        "iter"
        if name in _ITERATE
        else "value"
        if name in _NEED_A_VALUE
        else "glance"
        if name in _GLANCE
        else "unknown"
    )
