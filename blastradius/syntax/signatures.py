"""Signatures, and binding a call's arguments to one exactly as Python does."""

from __future__ import annotations

import ast
from enum import Enum
from typing import NamedTuple


class Kind(Enum):
    POSITIONAL_ONLY = "positional-only"
    ORDINARY = "positional or keyword"
    REST = "*"
    KEYWORD_ONLY = "keyword-only"
    REST_KEYWORDS = "**"


class Param(NamedTuple):
    name: str
    kind: Kind = Kind.ORDINARY
    default: ast.expr | None = None
    annotation: ast.expr | None = None

    @property
    def is_variadic(self) -> bool:
        return self.kind in (Kind.REST, Kind.REST_KEYWORDS)

    @property
    def is_required(self) -> bool:
        return self.default is None and not self.is_variadic

    @property
    def takes_position(self) -> bool:
        return self.kind in (Kind.POSITIONAL_ONLY, Kind.ORDINARY)

    @property
    def takes_keyword(self) -> bool:
        return self.kind in (Kind.ORDINARY, Kind.KEYWORD_ONLY)


class Arguments(NamedTuple):
    """What a call passes. None stands for an argument that is not written out, such as `self`."""

    positional: tuple[ast.expr | None, ...] = ()
    keywords: tuple[tuple[str, ast.expr | None], ...] = ()
    # Where in `positional` the first `*items` stands; positions from there on are not known.
    unpacks_at: int | None = None
    unpacks_keywords: bool = False

    @classmethod
    def of(cls, call: ast.Call, skip: int = 0) -> Arguments:
        written = call.args[skip:]
        starred = [number for number, node in enumerate(written) if isinstance(node, ast.Starred)]
        return cls(
            tuple(node for node in written if not isinstance(node, ast.Starred)),
            tuple((keyword.arg, keyword.value) for keyword in call.keywords if keyword.arg),
            starred[0] if starred else None,
            any(keyword.arg is None for keyword in call.keywords),
        )

    def after(self, earlier: Arguments) -> Arguments:
        """These arguments, passed to a callable that already holds the earlier ones."""
        unpacks_at = earlier.unpacks_at
        if unpacks_at is None and self.unpacks_at is not None:
            unpacks_at = len(earlier.positional) + self.unpacks_at
        return Arguments(
            earlier.positional + self.positional,
            tuple({**dict(earlier.keywords), **dict(self.keywords)}.items()),
            unpacks_at,
            earlier.unpacks_keywords or self.unpacks_keywords,
        )


RECEIVER = Arguments((None,))


class Bound(NamedTuple):
    """The outcome of binding. A fault is listed only if no content of `*` and `**` could avoid it."""

    given: dict[str, ast.expr | None]
    by_position: tuple[str, ...]
    missing: tuple[str, ...]
    unexpected: tuple[str, ...]
    repeated: tuple[str, ...]
    surplus: int

    @property
    def fits(self) -> bool:
        return not (self.missing or self.unexpected or self.repeated or self.surplus)


class Signature(NamedTuple):
    params: tuple[Param, ...]

    @classmethod
    def of(cls, function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Signature:
        args = function.args
        positional = [(parameter, Kind.POSITIONAL_ONLY) for parameter in args.posonlyargs]
        positional += [(arg, Kind.ORDINARY) for arg in args.args]
        defaults = [None] * (len(positional) - len(args.defaults)) + args.defaults
        found = [
            (parameter, kind, default)
            for (parameter, kind), default in zip(positional, defaults, strict=True)
        ]
        if args.vararg:
            found.append((args.vararg, Kind.REST, None))
        for param, default in zip(args.kwonlyargs, args.kw_defaults, strict=True):
            found.append((param, Kind.KEYWORD_ONLY, default))
        if args.kwarg:
            found.append((args.kwarg, Kind.REST_KEYWORDS, None))
        return cls(
            tuple(
                Param(parameter.arg, kind, default, parameter.annotation)
                for parameter, kind, default in found
            )
        )

    def get(self, name: str) -> Param | None:
        return next((param for param in self.params if param.name == name and not param.is_variadic), None)

    def has(self, kind: Kind) -> bool:
        return any(param.kind is kind for param in self.params)

    @property
    def positional(self) -> list[str]:
        return [param.name for param in self.params if param.takes_position]

    def bind(self, arguments: Arguments) -> Bound:
        slots, count = self.positional, len(arguments.positional)
        placed = arguments.positional[: arguments.unpacks_at]
        given = dict(zip(slots, placed, strict=False))
        by_position, filled = tuple(given), set(slots[:count])
        unexpected, repeated = [], []
        for name, value in arguments.keywords:
            param = self.get(name)
            if param is None or not param.takes_keyword:
                if not self.has(Kind.REST_KEYWORDS):
                    unexpected.append(name)
            elif name in filled:
                repeated.append(name)
            else:
                given[name] = value
        missing = [
            param.name
            for param in self.params
            if param.is_required
            and param.name not in given
            and param.name not in filled
            and not (param.takes_position and arguments.unpacks_at is not None)
            and not (param.takes_keyword and arguments.unpacks_keywords)
        ]
        surplus = 0 if self.has(Kind.REST) else max(0, count - len(slots))
        return Bound(given, by_position, tuple(missing), tuple(unexpected), tuple(repeated), surplus)

    def text(self, annotated: bool = False) -> str:
        parts, previous = [], Kind.ORDINARY
        for param in self.params:
            if previous is Kind.POSITIONAL_ONLY and param.kind is not previous:
                parts.append("/")
            if param.kind is Kind.KEYWORD_ONLY and previous not in (Kind.REST, Kind.KEYWORD_ONLY):
                parts.append("*")
            part = f"{param.kind.value}{param.name}" if param.is_variadic else param.name
            if annotated and param.annotation:
                part += f": {ast.unparse(param.annotation)}"
            if param.default:
                part += (" = " if annotated and param.annotation else "=") + ast.unparse(param.default)
            parts.append(part)
            previous = param.kind
        return f"({', '.join([*parts, '/'] if previous is Kind.POSITIONAL_ONLY else parts)})"
