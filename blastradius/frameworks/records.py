"""Classes with a constructor made from fields: dataclasses, attrs, pydantic, NamedTuple, TypedDict."""

import ast
from typing import Literal, NamedTuple

from blastradius.semantic.definitions import declared_value, decorators_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.nodes import string_of, uncalled
from blastradius.syntax.qualified import is_name_of, keys_in, refers_to
from blastradius.syntax.signatures import Arguments, Kind, Param, Signature
from blastradius.syntax.symbols import Symbol

Style = Literal["dataclass", "attrs", "pydantic", "namedtuple", "typeddict"]

_MODELS = ("pydantic.BaseModel", "pydantic.BaseSettings", "pydantic_settings.BaseSettings")
_BY_BASE: dict[str, Style] = {
    **dict.fromkeys((*_MODELS, "sqlmodel.SQLModel", "ninja.Schema"), "pydantic"),
    **dict.fromkeys(("typing.NamedTuple", "typing_extensions.NamedTuple"), "namedtuple"),
    **dict.fromkeys(("typing.TypedDict", "typing_extensions.TypedDict"), "typeddict"),
}
_BY_DECORATOR: dict[str, Style] = {"dataclasses.dataclass": "dataclass", "pydantic.dataclass": "pydantic"}
_BY_DECORATOR |= dict.fromkeys(keys_in("attr", "s attrs define frozen mutable dataclass"), "attrs")
_BY_DECORATOR |= dict.fromkeys(keys_in("attrs", "define frozen mutable"), "attrs")
# The default of a field that gets its value in some way that is not written beside it.
SUPPLIED = ast.Constant(...)


class Field(NamedTuple):
    symbol: Symbol
    # The constructor's parameter; None for a field that it does not take.
    param: Param | None
    # Its key in the serialized record, if that is not its name.
    dumped_as: str = ""
    # False if a part of its declaration is computed.
    is_readable: bool = True
    # Whether the constructor also finds it under other keywords than its parameter's.
    has_other_names: bool = False


class Record(NamedTuple):
    style: Style
    # Inherited ones too, by name and in the constructor's order.
    fields: dict[str, Field]
    # False if the constructor takes or finds values in ways that the fields do not tell.
    is_plain: bool
    # Whether a field that a construction leaves out can still come from elsewhere, such as the environment.
    fills_gaps: bool = False
    # What the constructor does with a keyword that it does not know.
    extra: Literal["forbid", "ignore", "allow"] = "forbid"
    is_settings: bool = False

    @property
    def signature(self) -> Signature:
        params = [field.param for field in self.fields.values() if field.param]
        if self.fills_gaps:
            params = [parameter._replace(default=parameter.default or SUPPLIED) for parameter in params]
        params.sort(key=lambda parameter: parameter.kind is Kind.KEYWORD_ONLY)
        if self.style == "typeddict":
            params.insert(0, Param("mapping", Kind.REST))
        if self.extra != "forbid":
            params.append(Param("extra", Kind.REST_KEYWORDS))
        return Signature(tuple(params))

    @property
    def errors(self) -> tuple[str, ...]:
        """What a construction that does not fit raises."""
        return ("ValidationError", "ValueError") if self.style == "pydantic" else ("TypeError",)

    @property
    def is_enforced(self) -> bool:
        """False for a TypedDict, which is a plain dict once the program runs."""
        return self.style != "typeddict"

    def for_fields(self, arguments: Arguments) -> Arguments:
        """The arguments of a construction, as they reach the fields."""
        if self.style == "typeddict" and arguments.positional:
            return arguments._replace(unpacks_keywords=True)
        if not self.is_settings:
            return arguments
        # Settings take options such as `_env_file`, and the names of their fields in either case.
        names = [param.name for param in self.signature.params]
        folded = {name.lower(): name for name in names}
        return Arguments(
            keywords=tuple(
                (name if name in names else folded.get(name.lower(), name), value)
                for name, value in arguments.keywords
                if not name.startswith("_")
            ),
            unpacks_keywords=arguments.unpacks_keywords,
        )


class Decoration(NamedTuple):
    style: Style
    node: ast.expr


@memoized
def record_of(program: Program, cls: Symbol) -> Record | None:
    """The class as a record; None for any other symbol."""
    if not isinstance(cls.node, ast.ClassDef):
        return _made_by_call(cls) if cls.kind == "variable" else None
    styles = [*map(style_of_base, program.classes.outside_bases(cls))]
    styles += [found.style for base in program.classes.lineage(cls) if (found := decoration(program, base))]
    if (style := next(filter(None, styles), None)) is None:
        return None
    from blastradius.frameworks.record_classes import read_record

    return read_record(program, cls, style)


def style_of_base(name: str) -> Style | None:
    """The kind of record that a library's base class makes."""
    return _style(name, _BY_BASE)


@memoized
def decoration(program: Program, cls: Symbol) -> Decoration | None:
    """The decorator that makes this very class a record."""
    for decorator in decorators_of(cls) if cls.decorators else ():
        for name in program.outside_names(uncalled(decorator)):
            if style := _style(name, _BY_DECORATOR):
                return Decoration(style, decorator)
    return None


def _style(name: str, table: dict[str, Style]) -> Style | None:
    return next((style for key, style in table.items() if is_name_of(name, key)), None)


def _made_by_call(variable: Symbol) -> Record | None:
    """`Point = namedtuple("Point", "x y")`, unless it has defaults."""
    call = declared_value(variable)
    if not isinstance(call, ast.Call) or call.keywords or len(call.args) != 2:
        return None
    if not refers_to(call, "collections.namedtuple"):
        return None
    parts = [string_of(element) for element in getattr(call.args[1], "elts", call.args[1:])]
    if None in parts or f"{variable.name}.__new__" in variable.module.text:
        return None
    names = " ".join(filter(None, parts)).replace(",", " ").split()
    return Record("namedtuple", {name: Field(variable, Param(name)) for name in names}, True)
