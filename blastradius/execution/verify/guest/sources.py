"""Writes a live value as the Python source that builds it again."""

from __future__ import annotations

import enum
import inspect
import keyword
import math
import re
import sys
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from types import BuiltinFunctionType, FunctionType, SimpleNamespace
from typing import Any

_MOST_PARTS = 200
_DEEPEST = 12
_LONGEST_TEXT = 2000
_OF_TIME = re.compile(r"\b(datetime|zoneinfo)\.(\w+)")
_Parameter = inspect.Parameter


class UnwritableError(Exception):
    """No source is known that would build this value."""


class Writer:
    """`imports` maps each name that the source uses to its statement; `setup` must run before the source."""

    def __init__(self, sorts_keys: bool = False) -> None:
        self.imports: dict[str, str] = {}
        self.setup: list[str] = []
        self._sorts_keys = sorts_keys
        self._variables: set[str] = set()
        self._parts = self._depth = 0

    def source(self, value: Any) -> str:
        self._parts += 1
        self._depth += 1
        try:
            if self._parts > _MOST_PARTS or self._depth > _DEEPEST:
                raise UnwritableError
            return self._plain(value) or self._named(value) or self._built(value)
        finally:
            self._depth -= 1

    def variable(self, value: Any) -> str:
        """A name that holds the value."""
        source = self.source(value)
        return source if source in self._variables else self._assigned(type(value), source)

    def name_of(self, definition: Any) -> str:
        """A class or function, imported from the shortest path that offers it."""
        module, qualname = definition.__module__ or "", str(definition.__qualname__)
        top, *rest = qualname.split(".")
        parts = module.split(".")
        if parts[-1].startswith(("test_", "conftest")) or "tests" in parts or module == "unittest.mock":
            raise UnwritableError
        for depth in range(1, len(parts) + 1):
            home = ".".join(parts[:depth])
            found = vars(sys.modules[home]).get(top) if home in sys.modules else None
            for name in rest:
                found = getattr(found, name, None)
            if found is definition:
                return qualname if home == "builtins" else self.imported(home, top) + qualname[len(top) :]
        raise UnwritableError

    def imported(self, module: str, name: str) -> str:
        statement = f"from {module} import {name}"
        if self.imports.setdefault(name, statement) != statement or name in self._variables:
            raise UnwritableError
        return name

    def arguments(self, parameters: Iterable[_Parameter], values: Mapping[str, Any]) -> str:
        """As a person would pass them: by position where required, by keyword where not the default."""
        listed = [param for param in parameters if param.name in values]
        by_position = any(param.kind == param.VAR_POSITIONAL and values[param.name] for param in listed)
        written = []
        for parameter in listed:
            value = values[parameter.name]
            is_required = parameter.default is parameter.empty
            if parameter.kind == parameter.VAR_POSITIONAL:
                written += [self.source(item) for item in value]
            elif parameter.kind == parameter.VAR_KEYWORD:
                written += self._keywords(value)
            elif parameter.kind == parameter.POSITIONAL_ONLY or (
                parameter.kind != parameter.KEYWORD_ONLY and (is_required or by_position)
            ):
                written.append(self.source(value))
            elif is_required:
                written += self._keywords({parameter.name: value})
            elif not _is_same(value, parameter.default):
                with suppress(UnwritableError):
                    written += self._keywords({parameter.name: value})
        return ", ".join(written)

    def _keywords(self, values: Mapping[str, Any]) -> list[str]:
        if not all(map(_is_name, values)):
            raise UnwritableError
        return [f"{name}={self.source(value)}" for name, value in values.items()]

    def _plain(self, value: Any) -> str:
        kind = type(value)
        if kind is float and not math.isfinite(value):
            return f"float({str(value)!r})"
        if value is None or kind in (bool, int, float, complex, str, bytes, range):
            if len(repr(value)) > _LONGEST_TEXT:
                raise UnwritableError
            return repr(value)
        if kind is dict:
            pairs = [f"{self.source(key)}: {self.source(item)}" for key, item in value.items()]
            return "{" + ", ".join(sorted(pairs) if self._sorts_keys else pairs) + "}"
        if kind in (set, frozenset):
            members = "{" + ", ".join(sorted(map(self.source, value))) + "}" if value else ""
            return members if kind is set and members else f"{kind.__name__}({members})"
        if kind in (list, tuple):
            items = ", ".join(map(self.source, value))
            return f"[{items}]" if kind is list else f"({items}{',' if len(value) == 1 else ''})"
        return ""

    def _named(self, value: Any) -> str:
        kind = type(value)
        if isinstance(value, enum.Enum):
            is_member = _is_name(value.name or "")  # a combination of flags is not
            return self.name_of(kind) + (f".{value.name}" if is_member else f"({self.source(value.value)})")
        if isinstance(value, (type, FunctionType, BuiltinFunctionType)):
            return self.name_of(value)
        if kind.__module__ == "datetime":
            zone = getattr(value, "tzinfo", None)
            if zone is not None and type(zone).__module__ not in ("datetime", "zoneinfo"):
                raise UnwritableError  # its repr is no source
            return _OF_TIME.sub(lambda found: self.imported(found[1], found[2]), repr(value))
        if kind.__module__.startswith("pathlib"):
            return f"{self.imported('pathlib', 'Path')}({str(value)!r})"
        if kind.__module__ in ("decimal", "fractions", "uuid"):
            return f"{self.name_of(kind)}({str(value)!r})"
        if kind is SimpleNamespace:
            return f"{self.imported('types', 'SimpleNamespace')}({', '.join(self._keywords(vars(value)))})"
        if kind is OrderedDict:
            return f"{self.name_of(kind)}({self.source(list(value.items()))})"
        return (
            self.source(dict(value)) if kind.__module__ == "collections" and isinstance(value, dict) else ""
        )

    def _built(self, value: Any) -> str:
        """Through its constructor, then with the public attributes that the constructor does not take."""
        kind = type(value)
        if kind.__module__ == "builtins" or kind.__module__.startswith("_"):
            raise UnwritableError
        name = self.name_of(kind)
        if hasattr(kind, "__getnewargs_ex__") or hasattr(kind, "__getnewargs__"):
            has_keywords = hasattr(kind, "__getnewargs_ex__")
            positional, named = value.__getnewargs_ex__() if has_keywords else (value.__getnewargs__(), {})
            return f"{name}({', '.join([*map(self.source, positional), *self._keywords(named)])})"
        parameters = list(inspect.signature(kind).parameters.values())
        state = public_state(value)
        values = _constructor_values(value, parameters, state)
        source = f"{name}({self.arguments(parameters, values)})"
        later = {}
        for attribute, item in state.items():
            with suppress(UnwritableError):
                later[attribute] = self.source(item)
        if not later:
            return source
        variable = self._assigned(kind, source)
        self.setup += [f"{variable}.{attribute} = {item}" for attribute, item in later.items()]
        return variable

    def _assigned(self, kind: type, source: str) -> str:
        name = variable_for(kind.__name__)
        while name in self._variables or name in self.imports:
            name = f"other_{name}"
        self._variables.add(name)
        self.setup.append(f"{name} = {source}")
        return name


def _is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)


def variable_for(class_name: str) -> str:
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", class_name.strip("_")).lower()
    is_taken = (
        name in (class_name, "result") or keyword.iskeyword(name) or name in vars(sys.modules["builtins"])
    )
    return f"the_{name}" if is_taken else name


def public_state(value: Any) -> dict[str, Any]:
    slots = [slot for kind in type(value).__mro__ for slot in vars(kind).get("__slots__", ())]
    names = [*getattr(value, "__dict__", ()), *slots]
    return {
        name: getattr(value, name)
        for name in names
        if _is_name(name) and name[0] != "_" and hasattr(value, name)
    }


def _constructor_values(value: Any, parameters: list[_Parameter], state: dict[str, Any]) -> dict[str, Any]:
    """Each parameter takes the attribute of its name. What is used is removed from `state`."""
    values = {}
    for parameter in parameters:
        attribute = next(
            (name for name in (parameter.name, f"_{parameter.name}") if hasattr(value, name)), None
        )
        if attribute and not inspect.ismethod(getattr(value, attribute)):
            values[parameter.name] = getattr(value, attribute)
            state.pop(attribute, None)
        elif parameter.kind == parameter.VAR_KEYWORD:
            values[parameter.name] = {name: item for name, item in state.items() if item is not None}
            state.clear()
        elif parameter.default is parameter.empty and parameter.kind != parameter.VAR_POSITIONAL:
            raise UnwritableError
    return values


def _is_same(value: Any, default: Any) -> bool:
    is_simple = type(value) is type(default) and type(value) in (int, float, str, bytes)
    return value is default or (is_simple and value == default)
