"""Classes with a constructor made from fields: dataclasses, attrs, pydantic, NamedTuple, TypedDict."""

from __future__ import annotations

import ast
from typing import Literal, NamedTuple

from blastradius.semantic.definitions import declared_value, decorators_of
from blastradius.semantic.inference.nullness import admits_none
from blastradius.semantic.inference.type_hints import unquoted
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import nodes_in, parent
from blastradius.syntax.nodes import argument, last_name, string_of, uncalled, unsubscripted
from blastradius.syntax.qualified import real_name
from blastradius.syntax.signatures import Kind, Param, Signature
from blastradius.syntax.symbols import Symbol

Style = Literal["dataclass", "attrs", "pydantic", "namedtuple", "typeddict"]

_BY_BASE: dict[str, Style] = {
    "BaseModel": "pydantic",
    "BaseSettings": "pydantic",
    "SQLModel": "pydantic",
    "Schema": "pydantic",
    "NamedTuple": "namedtuple",
    "TypedDict": "typeddict",
}
_PACKAGES = ("pydantic", "pydantic_settings", "sqlmodel", "ninja", "typing", "typing_extensions")
_ATTRS_DECORATORS = ("s", "attrs", "define", "frozen", "mutable", "dataclass")
_DECLARES_A_FIELD = ("field", "Field", "ib", "attrib")
_SUPPLIED = ast.Constant(...)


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
    known = [it for it in outside if it.partition(".")[0] in _PACKAGES and it.rpartition(".")[2] in _BY_BASE]
    decorated = {base: found for base in lineage if (found := _decoration(program, base))}
    style = (
        _BY_BASE[known[0].rpartition(".")[2]] if known else next((it[0] for it in decorated.values()), None)
    )
    if style is None:
        return None
    declaring = list(decorated) if not known else lineage
    if style == "namedtuple":
        declaring = [base for base in lineage if known[0] in program.classes.bases(base)]
    fields: dict[str, Field] = {}
    for owner in reversed(declaring):
        fields.update(_own_fields(owner, style, decorated[owner][1] if owner in decorated else None))
    is_plain = outside == known and not _has_own_constructor(lineage, declaring, style)
    if style != "pydantic":
        made = next((it[1] for it in decorated.values()), None)
        return Record(style, fields, is_plain and _flag(made, "init") is not False)
    return _as_model(program, cls, Record(style, fields, is_plain))


def _made_by_call(variable: Symbol) -> Record | None:
    """`Point = namedtuple("Point", "x y")`, unless it has defaults."""
    call = declared_value(variable)
    if (
        not isinstance(call, ast.Call)
        or last_name(call) != "namedtuple"
        or call.keywords
        or len(call.args) != 2
    ):
        return None
    parts = [string_of(element) for element in getattr(call.args[1], "elts", call.args[1:])]
    if None in parts or f"{variable.name}.__new__" in variable.module.text:
        return None
    names = " ".join(filter(None, parts)).replace(",", " ").split()
    return Record("namedtuple", {name: Field(variable, Param(name)) for name in names}, True)


def _as_model(program: Program, cls: Symbol, record: Record) -> Record:
    lineage = program.classes.lineage(cls)
    config = {name: value for base in reversed(lineage) for name, value in _configuration(base).items()}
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


def _configuration(cls: Symbol) -> dict[str, ast.expr]:
    found = {keyword.arg: keyword.value for keyword in getattr(cls.node, "keywords", ()) if keyword.arg}
    inner = cls.member("Config")
    found.update(
        {
            member.name: value
            for member in (inner.members if inner else ())
            if (value := declared_value(member))
        }
    )
    written = declared_value(cls.member("model_config"))
    if isinstance(written, ast.Call):
        found.update({keyword.arg: keyword.value for keyword in written.keywords if keyword.arg})
    elif isinstance(written, ast.Dict):
        found.update(
            {string_of(key) or "": node for key, node in zip(written.keys, written.values, strict=True)}
        )
    return found


def _rewrites_input(member: Symbol) -> bool:
    if not {"model_validator", "root_validator"} & {*member.decorators}:
        return False
    calls = [decorator for decorator in decorators_of(member) if isinstance(decorator, ast.Call)]
    return any(
        _flag(call, "pre") or string_of(argument(call, "mode")) in ("before", "wrap") for call in calls
    )


def _has_own_constructor(lineage: list[Symbol], declaring: list[Symbol], style: Style) -> bool:
    is_made_per_class = style in ("dataclass", "attrs")
    nearer = lineage[: lineage.index(declaring[0]) + 1] if is_made_per_class else lineage
    return any(definition.member("__init__") for definition in nearer) or any(
        cls.member("__new__") for cls in lineage
    )


def _decoration(program: Program, cls: Symbol) -> tuple[Style, ast.expr] | None:
    for decorator in decorators_of(cls) if cls.decorators else ():
        for name in program.outside_names(uncalled(decorator)):
            package, last = name.partition(".")[0], name.rpartition(".")[2]
            if package in ("attr", "attrs") and last in _ATTRS_DECORATORS:
                return "attrs", decorator
            if package == "dataclasses" and last == "dataclass":
                return "dataclass", decorator
            if package == "pydantic" and last == "dataclass":
                return "pydantic", decorator
    return None


def _own_fields(cls: Symbol, style: Style, decorator: ast.expr | None) -> dict[str, Field]:
    by_keyword = (style in ("pydantic", "typeddict") and not decorator) or _flag(decorator, "kw_only")
    statements = {
        definition: parent(definition.node)
        for definition in cls.members
        if definition.kind == "variable" and definition.node
    }
    declared = {step for step in statements if last_name(declared_value(step)) in _DECLARES_A_FIELD}
    only_declared = style == "attrs" and (
        (last_name(decorator) in ("s", "attrs") and not _flag(decorator, "auto_attribs"))
        or any(not isinstance(statements[definition], ast.AnnAssign) for definition in declared)
    )
    fields = {}
    for member, statement in statements.items():
        annotation = unquoted(statement.annotation) if isinstance(statement, ast.AnnAssign) else None
        wrapper = last_name(unsubscripted(annotation))
        if wrapper == "KW_ONLY":
            by_keyword = True
        elif (member in declared if only_declared else annotation) and wrapper != "ClassVar":
            if style != "pydantic" or not (member.name.startswith("_") or member.name == "model_config"):
                fields[member.name] = Field(member, _param(member, annotation, style, bool(by_keyword)))
    return fields


def _param(member: Symbol, annotation: ast.expr | None, style: Style, by_keyword: bool) -> Param | None:
    name, default = member.name.lstrip("_") if style == "attrs" else member.name, declared_value(member)
    inside = list(ast.walk(annotation)) if annotation else []
    calls = [
        node
        for node in (*inside, default)
        if isinstance(node, ast.Call) and last_name(node) in _DECLARES_A_FIELD
    ]
    if default in calls or (style == "pydantic" and _is_ellipsis(default)):
        default = None
    for call in calls:
        if _flag(call, "init") is False:
            return None
        given = argument(call, "default", 0) or argument(call, "default_factory") or argument(call, "factory")
        is_unseen = any(keyword.arg in (None, "validation_alias") for keyword in call.keywords)
        default = _SUPPLIED if is_unseen else default if given is None or _is_ellipsis(given) else given
        name = string_of(argument(call, "alias")) or name
        by_keyword = by_keyword if _flag(call, "kw_only") is None else bool(_flag(call, "kw_only"))
    if default is None and _is_optional(member, {last_name(node) for node in inside}, style):
        default = _SUPPLIED
    return Param(name, Kind.KEYWORD_ONLY if by_keyword else Kind.ORDINARY, default, annotation)


def _is_optional(member: Symbol, in_annotation: set[str], style: Style) -> bool:
    owner = member.owner
    assert owner is not None
    if style == "typeddict":
        is_total = _flag(owner.node, "total") is not False
        return "NotRequired" in in_annotation or not (is_total or "Required" in in_annotation)
    return style == "attrs" and any(
        attribute.attr == "default" and last_name(attribute.value) == member.name
        for attribute in nodes_in(owner, ast.Attribute)
    )


def _flag(call: ast.AST | None, keyword: str) -> bool | None:
    given = next((it.value for it in getattr(call, "keywords", ()) if it.arg == keyword), None)
    return bool(given.value) if isinstance(given, ast.Constant) else None


def _is_ellipsis(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is ...
