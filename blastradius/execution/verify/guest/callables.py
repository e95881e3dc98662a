"""How a function of the project is called from outside, and what its annotations ask for."""

from __future__ import annotations

import collections.abc
import enum
import inspect
import typing
from contextlib import suppress
from typing import Any

from .sources import UnwritableError, Writer, variable_for

_DEEPEST = 4
_SCALARS = ("int", "float", "bool", "str", "bytes", "Decimal", "date", "datetime", "timedelta")
_UNKNOWN = {"kind": "unknown"}


class Callee:
    """`form` is function, method, classmethod, property or constructor. A static method is a function."""

    def __init__(self, module: Any, qualname: str) -> None:
        *self.owners, self.name = qualname.split(".")
        self.module = module
        self.owner = module
        for owner in self.owners:
            self.owner = getattr(self.owner, owner)
            if not isinstance(self.owner, type):
                raise UnwritableError  # a nested function
        if self.name.startswith("__") and not self.name.endswith("__") and self.owners:
            self.name = f"_{self.owners[-1].lstrip('_')}{self.name}"
        found = inspect.getattr_static(self.owner, self.name)
        self.form = self._form_of(found)
        if self.form == "property":
            found = getattr(found, "fget", None) or found.func
        self.function = inspect.unwrap(getattr(found, "__func__", found))
        parameters = list(inspect.signature(self.function).parameters.values())
        has_receiver = self.form != "function" and parameters[0].kind != parameters[0].VAR_POSITIONAL
        self.receiver = parameters[0].name if has_receiver else ""
        self.parameters = parameters[has_receiver:]

    def _form_of(self, found: Any) -> str:
        if not self.owners or isinstance(found, type):
            return "function"
        if self.name in ("__init__", "__new__"):
            return "constructor"
        if isinstance(found, (staticmethod, classmethod)):
            return "function" if isinstance(found, staticmethod) else "classmethod"
        return "property" if hasattr(found, "fget") or "cached_property" in type(found).__name__ else "method"

    def prefix(self, writer: Writer, receiver: str = "") -> str:
        """The source up to the opening bracket."""
        if not self.owners:
            return writer.imported(self.module.__name__, self.name)
        owner = receiver or writer.name_of(self.owner)
        return owner if self.form == "constructor" else f"{owner}.{self.name}"

    def call(self, writer: Writer, values: dict[str, Any]) -> str:
        receiver = ""
        if self.form in ("method", "property"):
            receiver = writer.variable(values[self.receiver])
        elif self.form == "classmethod":
            receiver = writer.source(values[self.receiver])
        prefix = self.prefix(writer, receiver)
        return prefix if self.form == "property" else f"{prefix}({writer.arguments(self.parameters, values)})"

    def described(self) -> dict[str, Any]:
        writer = Writer()
        needs_object = self.form in ("method", "property")
        variable = variable_for(self.owners[-1]) if needs_object else ""
        return {
            "prefix": self.prefix(writer, variable),
            "is_called": self.form != "property",
            "variable": variable,
            "receiver": _shape(self.owner, writer, 0) if needs_object else None,
            "parameters": _parameters(self.function, self.parameters, writer, 0),
            "imports": writer.imports,
        }


def _parameters(owner: Any, parameters: list[inspect.Parameter], writer: Writer, depth: int) -> list[Any]:
    described = []
    for parameter in parameters:
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            is_required = parameter.default is parameter.empty
            hint = _evaluated(parameter.annotation, owner)
            if hint is parameter.empty and not is_required and parameter.default is not None:
                hint = type(parameter.default)
            described.append(
                {
                    "name": parameter.name,
                    "required": is_required,
                    "positional": is_required and parameter.kind != parameter.KEYWORD_ONLY,
                    "shape": _shape(hint, writer, depth),
                }
            )
    return described


def _evaluated(annotation: Any, owner: Any) -> Any:
    annotation = getattr(annotation, "__forward_arg__", annotation)
    if not isinstance(annotation, str):
        return annotation
    try:
        return eval(annotation, dict(vars(inspect.getmodule(owner))))
    except Exception:  # a name imported only for type checkers, or syntax newer than this Python
        return inspect.Parameter.empty


def _shape(hint: Any, writer: Writer, depth: int) -> dict[str, Any]:
    if depth < _DEEPEST and hint not in (inspect.Parameter.empty, Any, object):
        with suppress(UnwritableError, TypeError, ValueError, AttributeError):
            return _known_shape(getattr(hint, "__supertype__", hint), writer, depth + 1)
    return _UNKNOWN


def _known_shape(hint: Any, writer: Writer, depth: int) -> dict[str, Any]:
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if hasattr(hint, "__metadata__"):
        return _shape(hint.__origin__, writer, depth)
    if hint is None or hint is type(None):
        return {"kind": "choice", "sources": ["None"]}
    if origin is typing.Literal or isinstance(hint, enum.EnumMeta):
        return {"kind": "choice", "sources": [writer.source(argument) for argument in arguments or hint]}
    parts = [_shape(argument, writer, depth) for argument in arguments if argument is not ...]
    if origin is typing.Union or origin.__name__ == "UnionType":
        return {"kind": "union", "of": parts}
    if origin.__name__ in _SCALARS:
        return {"kind": writer.name_of(origin)}
    if hasattr(origin, "__total__"):
        keys = typing.get_type_hints(origin).items()
        return {"kind": "keys", "keys": {key: _shape(item, writer, depth) for key, item in keys}}
    if origin.__module__ in ("builtins", "collections", "collections.abc"):
        if issubclass(origin, collections.abc.Mapping):
            return {"kind": "dict", "of": parts if len(parts) == 2 else [{"kind": "str"}, _UNKNOWN]}
        if origin is tuple and arguments and ... not in arguments:
            return {"kind": "tuple", "of": parts}
        if issubclass(origin, collections.abc.Iterable):
            kind = origin.__name__ if origin in (set, frozenset, tuple) else ""
            return {"kind": "list", "of": parts[:1] or [_UNKNOWN], "wrapper": kind}
        return _UNKNOWN
    parameters = list(inspect.signature(origin).parameters.values())
    name = writer.name_of(origin)
    return {"kind": "object", "name": name, "parameters": _parameters(origin, parameters, writer, depth)}
