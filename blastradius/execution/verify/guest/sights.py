"""All that a test could assert after its statements have run: each expression with its value's source."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sized
from contextlib import suppress
from itertools import islice
from typing import Any

from .sources import public_state
from .views import literal_of

_DEEPEST = 6
_MOST_ITEMS = 4
_MOST_KEYS = 150
_MOST_PER_ROOT = 400
_MOST_ROWS = 12
_SHORT = 120
_PLAIN = (type(None), bool, int, float, str, bytes)
# What matters of an object that has the first of these attributes: a response, a mock, captured logs.
_TELLING = (
    ("status_code", "headers", "content", "data"),
    ("call_count", "call_args.args", "call_args.kwargs"),
    ("record_tuples", "messages"),
)
_SAVES = ("save", "store")


class Sights:
    """`spelled` holds the words of the change and of the test, which say what else is worth a look."""

    def __init__(self, names: dict[str, Any], spelled: list[str]) -> None:
        self._names = names
        self._spelled = frozenset(spelled)
        self._entered: dict[int, Any] = {}

    def of(self, asked: list[str], roots: list[str]) -> dict[str, Any]:
        """Best first. The first root is the step's result. `asked` may change the rest, so it goes last."""
        stored = dict(_stored(self._names, self._spelled))
        found: dict[str, Any] = dict.fromkeys((*asked, roots[0], *stored, *roots), ())
        for root in dict.fromkeys([*roots, *stored, *asked]):
            with suppress(Exception):
                value, is_outcome = eval(root, self._names), root not in roots[1:] or root in asked
                if is_outcome or type(value) not in _PLAIN:
                    found[root] = list(islice(self._views(root, value, 0, is_outcome), _MOST_PER_ROOT))
        return {
            text: (literal, {**imports, **stored.get(root, {})})
            for root, views in found.items()
            for text, (literal, imports) in views
        }

    def _views(self, expression: str, value: Any, depth: int, is_outcome: bool) -> Iterator[tuple[str, Any]]:
        if isinstance(value, bytes):
            with suppress(UnicodeError):
                expression, value = f"{expression}.decode()", value.decode()
        if isinstance(value, str):
            yield expression, (repr(str.__str__(value)), {})
            return
        literal = literal_of(value) if _is_data(value) else None
        if literal and len(literal[0]) < _SHORT:
            yield expression, literal
        is_scalar = literal and not isinstance(value, (dict, list, tuple))
        if not is_scalar and depth < _DEEPEST and id(value) not in self._entered:
            self._entered[id(value)] = value  # kept, or another would get its id
            # What other objects hold is mostly machinery, such as counters and connections.
            is_open = is_outcome and (depth == 0 or expression.endswith("]"))
            with suppress(Exception):
                for part, item in _parts(expression, value, None if is_open else self._spelled):
                    yield from self._views(part, item, depth + 1, is_outcome)


def _is_data(value: Any) -> bool:
    """Rules out early what no literal could stand for, since finding that out is slow."""
    if isinstance(value, (list, tuple, set, dict)):
        items = value.values() if isinstance(value, dict) else value
        return len(value) < _MOST_ROWS + 1 and all(map(_is_data, items))
    return type(value) in _PLAIN or type(value).__module__ in ("datetime", "decimal")


def _parts(expression: str, value: Any, only: frozenset[str] | None) -> Iterator[tuple[str, Any]]:
    for first, *others in _TELLING[::-1] if callable(value) else _TELLING:
        if hasattr(type(value), first) or first in getattr(value, "__dict__", ()):
            for name in (first, *others):
                with suppress(AttributeError):
                    yield f"{expression}.{name}", eval(f"it.{name}", {"it": value})
            return
    if callable(value):
        return
    if hasattr(value, "keys") and hasattr(value, "__getitem__"):
        keys = [key for key in value.keys() if type(key) in (str, int)][:_MOST_KEYS]  # noqa: SIM118
        yield f"sorted({expression}.keys())", sorted(keys, key=str)
        yield from ((f"{expression}[{key!r}]", value[key]) for key in keys if key != "Content-Length")
    elif isinstance(value, Sized):
        yield f"len({expression})", len(value)
        for index in range(min(len(value), _MOST_ITEMS)):
            yield f"{expression}[{index}]", value[index]  # type: ignore[index]
    elif not isinstance(value, Iterator):
        state = public_state(value).items()
        yield from ((f"{expression}.{name}", item) for name, item in state if only is None or name in only)


def _stored(names: dict[str, Any], spelled: frozenset[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Django's outbox, and the columns of the models that are named, with the imports that they need."""
    mail, registry = sys.modules.get("django.core.mail"), sys.modules.get("django.apps")
    if hasattr(mail, "outbox") and names.setdefault("mail", mail) is mail:
        yield "mail.outbox", {"mail": "from django.core import mail"}
    for model in registry.apps.get_models() if registry and registry.apps.ready else ():
        name = model.__name__
        if name in spelled and names.setdefault(name, model) is model:
            imports = {name: f"from {model.__module__} import {name}"}
            yield f"{name}.objects.count()", imports
            yield f"{name}.objects.order_by('pk').values()", imports


def settable_in(names: dict[str, Any], roots: list[str], words: list[str]) -> list[tuple[str, str, str, str]]:
    """Which object has a plain attribute of one of these names, its value, and the method that stores it."""
    attributes = vars(names["self"]) if words and "self" in names else ()
    found = []
    for root in dict.fromkeys([*roots, *(f"self.{name}" for name in attributes if name[0] != "_")]):
        with suppress(Exception):
            holder = eval(root, names)
            save = next((name for name in _SAVES if hasattr(type(holder), name)), "")
            for word in () if callable(holder) or type(holder) in _PLAIN else words:
                with suppress(Exception):
                    literal = not isinstance(getattr(type(holder), word, None), property) and _is_data(
                        value := getattr(holder, word)
                    )
                    if literal:
                        found.append((root, word, repr(value) if type(value) in _PLAIN else "...", save))
    return found
