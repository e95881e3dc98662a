"""What a test could assert about a value: expressions, each with the literal that it equals, best first."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .sources import Writer, public_state

_DEEPEST = 2
_MOST_ITEMS = 5
_PLAIN_MODULES = ("datetime", "zoneinfo", "decimal", "fractions", "pathlib", "uuid", "collections")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def views_of(expression: str, value: Any, scratch: str, depth: int = 0) -> dict[str, Any]:
    """Maps each expression to (literal, imports). Addresses and scratch paths are left out."""
    views: dict[str, Any] = {}
    exact = _literal(value, scratch)
    if exact:
        views[expression] = exact
    else:
        with suppress(Exception):
            views[f"repr({expression})"] = _literal(repr(value), scratch)
    if isinstance(value, (list, tuple)):  # for when the order turns out to be a set's
        with suppress(Exception):
            views[f"sorted({expression})"] = exact and _literal(sorted(value), scratch)
    if depth < _DEEPEST and (not exact or isinstance(value, dict)):
        with suppress(Exception):
            for part, item in _parts(expression, value):
                views.update(views_of(part, item, scratch, depth + 1))
    if (
        not exact
        and isinstance(value, (str, bytes, list, tuple, set, dict))
        and _is_clean(repr(value), scratch)
    ):
        views[f"len({expression})"] = repr(len(value)), {}
    if depth == 0:
        views[f"type({expression}).__name__"] = repr(type(value).__name__), {}
    return {text: view for text, view in views.items() if view}


def _parts(expression: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        yield from (
            (f"{expression}[{key!r}]", item) for key, item in value.items() if type(key) in (str, int)
        )
    elif isinstance(value, (list, tuple)):
        yield from ((f"{expression}[{index}]", item) for index, item in enumerate(value[:_MOST_ITEMS]))
    elif not callable(value):
        yield from ((f"{expression}.{name}", item) for name, item in public_state(value).items())


def _literal(value: Any, scratch: str) -> tuple[str, dict[str, str]] | None:
    literal = literal_of(value)
    return literal if literal and _is_clean(literal[0], scratch) else None


def literal_of(value: Any) -> tuple[str, dict[str, str]] | None:
    """The source of plain data that equals the value, and the imports that it needs."""
    writer = Writer(sorts_keys=True)
    try:
        source = writer.source(value)
    except Exception:
        return None
    is_plain = not writer.setup and all(line.split()[1] in _PLAIN_MODULES for line in writer.imports.values())
    return (source, writer.imports) if is_plain and "float('nan')" not in source else None


def _is_clean(text: str, scratch: str) -> bool:
    return scratch not in text and not _ADDRESS.search(text)
