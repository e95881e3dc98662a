"""Classes with a constructor made from fields: dataclasses, attrs, pydantic, NamedTuple, TypedDict."""

import ast
from typing import Literal, NamedTuple

from blastradius.semantic.constants import constant
from blastradius.semantic.definitions import declared_value, decorators_of
from blastradius.semantic.inference.nullness import admits_none
from blastradius.semantic.inference.type_hints import unquoted
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import nodes_in, parent
from blastradius.syntax.flow import is_for_type_checkers
from blastradius.syntax.nodes import argument, dotted, string_of, uncalled
from blastradius.syntax.qualified import is_name_of, key_of, keys_in, real_name, refers_to
from blastradius.syntax.signatures import Kind, Param, Signature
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
_DECLARES_A_FIELD = (
    "dataclasses.field",
    "pydantic.Field",
    "sqlmodel.Field",
    *keys_in("attrs", "field ib attrib"),
)
_SUPPLIED = ast.Constant(...)
# Stands for an alias or a configuration that is computed.
_UNREADABLE = "?"


class Field(NamedTuple):
    symbol: Symbol
    # The constructor's parameter; None for a field that it does not take.
    param: Param | None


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

    @property
    def signature(self) -> Signature:
        params = [field.param for field in self.fields.values() if field.param]
        if self.fills_gaps:
            params = [parameter._replace(default=parameter.default or _SUPPLIED) for parameter in params]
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


@memoized
def record_of(program: Program, cls: Symbol) -> Record | None:
    if not isinstance(cls.node, ast.ClassDef):
        return _made_by_call(cls) if cls.kind == "variable" else None
    lineage = program.classes.lineage(cls)
    outside = program.classes.outside_bases(cls)
    known = [base for base in outside if _style(base, _BY_BASE)]
    decorated = {base: found for base in lineage if (found := _decoration(program, base))}
    nearest = next(iter(decorated.values()), (None, None))
    style = _style(known[0], _BY_BASE) if known else nearest[0]
    if style is None:
        return None
    declaring = list(decorated) if not known else lineage
    if style == "namedtuple":
        declaring = [base for base in lineage if known[0] in program.classes.bases(base)]
    fields: dict[str, Field] = {}
    for owner in reversed(declaring):
        own = _own_fields(program, owner, style, decorated[owner][1] if owner in decorated else None)
        for name in own.keys() & fields.keys() if style == "attrs" else ():
            del fields[name]  # attrs moves a redefined field to its new place
        fields.update(own)
    # A metaclass of the project's may make, drop or default any field.
    is_plain = outside == known and not isinstance(program.classes.metaclass(cls), Symbol)
    is_plain = is_plain and not _has_own_constructor(lineage, declaring, style)
    if style != "pydantic":
        return Record(style, fields, is_plain and _flag(nearest[1], "init") is not False)
    return _as_model(program, cls, Record(style, fields, is_plain))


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


def _as_model(program: Program, cls: Symbol, record: Record) -> Record:
    lineage = program.classes.lineage(cls)
    config = {
        name: value for base in reversed(lineage) for name, value in _configuration(program, base).items()
    }
    if _UNREADABLE in config or any(
        field.param and field.param.name == _UNREADABLE for field in record.fields.values()
    ):
        return record._replace(is_plain=False, fills_gaps=True, extra="allow")
    is_settings = program.classes.inherits(cls, "BaseSettings")
    is_table = "table" in config  # SQLModel does not validate these
    rewrites_input = any(_rewrites_input(member) for owner in lineage for member in owner.members)
    has_aliases = "alias_generator" in config or (
        bool({"populate_by_name", "allow_population_by_field_name", "validate_by_name"} & {*config})
        and any(field.param and field.param.name != name for name, field in record.fields.items())
    )
    extra = string_of(config.get("extra")) or real_name(config.get("extra"))
    if extra == "allow" or rewrites_input or has_aliases:
        record = record._replace(extra="allow")
    elif extra != "forbid":
        record = record._replace(extra="ignore")
    for name, (symbol, param) in record.fields.items():
        # In pydantic 1, a field that may be None need not be given.
        if param and not param.default and admits_none(program.inference, param.annotation):
            if _is_first_pydantic(program, cls):
                record.fields[name] = Field(symbol, param._replace(default=_SUPPLIED))
    return record._replace(fills_gaps=is_settings or is_table or rewrites_input or has_aliases)


def _is_first_pydantic(program: Program, cls: Symbol) -> bool:
    from blastradius.semantic.requirements import is_held_below

    is_named = any(".v1." in base for base in program.classes.outside_bases(cls))
    return is_named or is_held_below(program, "pydantic", 2)


def _configuration(program: Program, cls: Symbol) -> dict[str, ast.expr]:
    found = {keyword.arg: keyword.value for keyword in getattr(cls.node, "keywords", ()) if keyword.arg}
    if inner := cls.member("Config"):
        found |= {member.name: value for member in inner.members if (value := declared_value(member))}
    value = declared_value(cls.member("model_config"))
    for written in sources_of(program, value) if value else ():
        if isinstance(written, ast.Call) and not written.args and real_name(written).lower().endswith("dict"):
            found |= {keyword.arg or _UNREADABLE: keyword.value for keyword in written.keywords}
        elif isinstance(written, ast.Dict):
            pairs = zip(written.keys, written.values, strict=True)
            found |= {string_of(key) or _UNREADABLE: node for key, node in pairs}
        else:
            found[_UNREADABLE] = written
    return found


def _rewrites_input(member: Symbol) -> bool:
    if not {"model_validator", "root_validator"} & {*member.decorators}:
        return False
    calls = [decorator for decorator in decorators_of(member) if isinstance(decorator, ast.Call)]
    return any(_flag(one, "pre") or string_of(argument(one, "mode")) in ("before", "wrap") for one in calls)


def _has_own_constructor(lineage: list[Symbol], declaring: list[Symbol], style: Style) -> bool:
    is_made_per_class = style in ("dataclass", "attrs")
    nearer = lineage[: lineage.index(declaring[0]) + 1] if is_made_per_class else lineage
    return any(cls.member("__init__") for cls in nearer) or any(cls.member("__new__") for cls in lineage)


def _decoration(program: Program, cls: Symbol) -> tuple[Style, ast.expr] | None:
    for decorator in decorators_of(cls) if cls.decorators else ():
        for name in program.outside_names(uncalled(decorator)):
            if style := _style(name, _BY_DECORATOR):
                return style, decorator
    return None


def _style(name: str, table: dict[str, Style]) -> Style | None:
    return next((style for key, style in table.items() if is_name_of(name, key)), None)


def _own_fields(program: Program, cls: Symbol, style: Style, decorator: ast.expr | None) -> dict[str, Field]:
    by_keyword = (style in ("pydantic", "typeddict") and not decorator) or _flag(decorator, "kw_only")
    statements = {
        own: parent(own.node)
        for own in cls.members
        if own.kind == "variable" and own.node and not is_for_type_checkers(own.node)
    }
    declared = {member for member in statements if _declares_a_field(declared_value(member))}
    only_declared = style == "attrs" and (
        (refers_to(decorator, "attrs.s", "attrs.attrs") and not _flag(decorator, "auto_attribs"))
        or any(not isinstance(statements[definition], ast.AnnAssign) for definition in declared)
    )
    fields = {}
    for member, statement in statements.items():
        annotation = unquoted(statement.annotation) if isinstance(statement, ast.AnnAssign) else None
        is_field = member in declared if only_declared else annotation
        if refers_to(annotation, "dataclasses.KW_ONLY"):
            by_keyword = True
        elif is_field and not refers_to(annotation, "typing.ClassVar"):
            if style != "pydantic" or not (member.name.startswith("_") or member.name == "model_config"):
                fields[member.name] = Field(
                    member, _param(program, member, annotation, style, bool(by_keyword))
                )
    return fields


def _param(
    program: Program, member: Symbol, annotation: ast.expr | None, style: Style, by_keyword: bool
) -> Param | None:
    name, default = member.name.lstrip("_") if style == "attrs" else member.name, declared_value(member)
    # An alias such as `Port = Annotated[int, Field(default=80)]` says as much as the annotation itself.
    spelled_out = sources_of(program, annotation) if annotation and style == "pydantic" else [annotation]
    inside = [node for written in spelled_out if written for node in ast.walk(written)]
    calls = [node for node in (*inside, default) if isinstance(node, ast.Call) and _declares_a_field(node)]
    if default in calls or (style == "pydantic" and _is_ellipsis(default)):
        default = None
    for call in calls:
        if _flag(call, "init") is False:
            return None
        given = argument(call, "default", 0) or argument(call, "default_factory") or argument(call, "factory")
        is_unseen = any(keyword.arg in (None, "validation_alias") for keyword in call.keywords)
        default = _SUPPLIED if is_unseen else default if given is None or _is_ellipsis(given) else given
        if alias := argument(call, "alias"):
            name = text if isinstance(text := constant(program, alias), str) else _UNREADABLE
        by_keyword = by_keyword if _flag(call, "kw_only") is None else bool(_flag(call, "kw_only"))
    if default is None and (_is_optional(member, inside, style) or _inherits_default(program, member, style)):
        default = _SUPPLIED
    return Param(name, Kind.KEYWORD_ONLY if by_keyword else Kind.ORDINARY, default, annotation)


def _inherits_default(program: Program, member: Symbol, style: Style) -> bool:
    """A dataclass looks a default up as a class attribute, and so finds that of a base."""
    values = (
        map(declared_value, program.classes.overridden(member))
        if style == "dataclass" and not declared_value(member)
        else ()
    )
    return any(
        value
        and (not _declares_a_field(value) or (isinstance(value, ast.Call) and argument(value, "default")))
        for value in values
    )


def _declares_a_field(call: ast.expr | None) -> bool:
    return refers_to(call, *_DECLARES_A_FIELD)


def _is_optional(member: Symbol, annotation: list[ast.AST], style: Style) -> bool:
    owner = member.owner
    assert owner is not None
    if style == "typeddict":
        is_total = _flag(owner.node, "total") is not False
        marks = {key_of(node, ("typing.NotRequired", "typing.Required")) for node in annotation}
        return "typing.NotRequired" in marks or not (is_total or "typing.Required" in marks)
    return style == "attrs" and any(
        attribute.attr == "default" and dotted(attribute.value) == member.name
        for attribute in nodes_in(owner, ast.Attribute)
    )


def _flag(call: ast.AST | None, keyword: str) -> bool | None:
    given = next((passed.value for passed in getattr(call, "keywords", ()) if passed.arg == keyword), None)
    return bool(given.value) if isinstance(given, ast.Constant) else None


def _is_ellipsis(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is ...
