"""What a declared type, or a field of a schema, form or serializer, lets through."""

from __future__ import annotations

import ast

from blastradius.semantic.definitions import declaration, decorators_of
from blastradius.semantic.inference.values import Instance
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.nodes import string_of
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.symbols import Symbol

_CLOSED_TYPES = tuple(
    "builtins.int builtins.float builtins.bool decimal.Decimal uuid.UUID datetime.date datetime.datetime "
    "datetime.time typing.Literal pydantic.UUID4 pydantic.conint pydantic.PositiveInt "
    "pydantic.NonNegativeInt pydantic.IPvAnyAddress fastapi.BackgroundTasks fastapi.Response".split()
)
_TEXT_RULES = ("pattern", "regex", "validators", "choices", "enum")
_LIMITS = (*_TEXT_RULES, "gt", "ge", "lt", "le", "min_length", "max_length", "min_value", "max_value")
_TEXT_FIELDS = ("CharField", "FileField", "JSONField", "ListField", "URLField", "EmailField")
CLEANED = ("validated_data", "cleaned_data")


def is_free_text(program: Program, annotation: ast.expr | None, default: ast.expr | None = None) -> bool:
    """Whether any text at all can arrive in a parameter or field that is declared so."""
    if has_limits(program, annotation, default, _TEXT_RULES):
        return False
    for node in _spelled(program, annotation):
        named = program.named(node) if isinstance(node, ast.Name | ast.Attribute) else []
        enums = [
            symbol
            for symbol in named
            if symbol.kind == "class" and program.classes.inherits(symbol, "Enum", "StrEnum", "IntEnum")
        ]
        if refers_to(node, *_CLOSED_TYPES) or enums:
            return any(refers_to(inner, "builtins.str") for inner in _spelled(program, annotation))
    return True


def has_limits(
    program: Program, annotation: ast.expr | None, default: ast.expr | None, rules: tuple[str, ...] = _LIMITS
) -> bool:
    """Whether the declaration sets one of the rules, or names a validator."""
    nodes = [*_spelled(program, annotation), *_spelled(program, default)]
    if any(isinstance(node, ast.keyword) and node.arg in rules for node in nodes):
        return True
    kinds = ("Positive", "NonNegative", "Literal") if rules is _LIMITS else ()
    return any(real_name(node).startswith(kinds) or real_name(node).endswith("Validator") for node in nodes)


def is_constrained(program: Program, holder: ast.expr, name: str, as_text: bool = False) -> bool:
    """Whether a schema limits the value of this field; with `as_text`, so far that it is no free text."""
    source = sources_of(program, holder)[0]
    is_cleaned = isinstance(source, ast.Attribute) and source.attr in CLEANED
    values = program.values(source.value if is_cleaned and isinstance(source, ast.Attribute) else holder, 5)
    for cls in (operand.symbol for operand in values if isinstance(operand, Instance)):
        if _has_validator(program, cls, name):
            return True
        if field := program.classes.lookup(cls, name):
            value, annotation = declaration(field)
            if not as_text:
                return has_limits(program, annotation, value)
            if is_cleaned:
                return real_name(value) not in _TEXT_FIELDS or has_limits(program, None, value, _TEXT_RULES)
            return not is_free_text(program, annotation, value)
    return is_cleaned


def _has_validator(program: Program, cls: Symbol, name: str) -> bool:
    for method in (
        member for above in program.classes.lineage(cls) for member in above.members if member.is_method
    ):
        if method.name in (f"validate_{name}", f"clean_{name}") or "model_validator" in method.decorators:
            return True
        if any(name in map(string_of, getattr(decorator, "args", ())) for decorator in decorators_of(method)):
            return True
    return False


def _spelled(program: Program, node: ast.expr | None) -> list[ast.AST]:
    return [inner for written in (sources_of(program, node) if node else ()) for inner in ast.walk(written)]
