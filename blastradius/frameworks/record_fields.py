"""The fields that the body of one record class declares."""

import ast

from blastradius.frameworks.annotations import Annotation, read_annotation
from blastradius.frameworks.records import SUPPLIED, Field, Style, decoration
from blastradius.semantic.constants import NOT_CONSTANT, constant, string_value
from blastradius.semantic.definitions import declaration, declared_value, decorators_of, functions_named
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import nodes_in
from blastradius.syntax.flow import conditions_at, is_for_type_checkers
from blastradius.syntax.nodes import argument, dotted, is_none
from blastradius.syntax.qualified import keys_in, real_name, refers_to
from blastradius.syntax.signatures import Kind, Param
from blastradius.syntax.symbols import Symbol

_OF_PYDANTIC = ("pydantic.Field", "sqlmodel.Field")
_DECLARES_A_FIELD = ("dataclasses.field", *_OF_PYDANTIC, *keys_in("attrs", "field ib attrib"))
_SHAPES_A_PARAMETER = ("alias", "validation_alias", "init", "kw_only")
_NO_DEFAULT = ("dataclasses.MISSING", "attrs.NOTHING", "pydantic_core.PydanticUndefined")


@memoized
def own_fields(program: Program, cls: Symbol, style: Style) -> dict[str, Field | None]:
    """By name; None where the body says that the name is no field, whatever it is in a base."""
    decorator = found.node if (found := decoration(program, cls)) else None
    is_model = style == "pydantic" and decorator is None
    by_keyword = is_model or style == "typeddict" or flag(program, decorator, "kw_only")
    members = [member for member in cls.members if _is_assigned_for_real(member)]
    only_declared = style == "attrs" and _takes_only_declared(program, decorator, members)
    fields: dict[str, Field | None] = {}
    for member in members:
        value, written = declaration(member)
        annotation = read_annotation(program, written) if written else None
        if member.kind != "variable":  # a method or a property that takes the place of the default
            fields[member.name] = Field(member, Param(member.name, default=SUPPLIED), is_readable=False)
        elif annotation and refers_to(annotation.type, "dataclasses.KW_ONLY"):
            by_keyword = True
        elif annotation and "typing.ClassVar" in annotation.qualifiers:
            fields[member.name] = None
        elif is_model and (member.name.startswith("_") or member.name == "model_config"):
            continue
        elif _declares_a_field(value) if only_declared else annotation:
            fields[member.name] = _field(program, member, annotation, style, bool(by_keyword))
        elif style == "attrs" and value and _may_hide_a_field(program, value):
            fields[member.name] = Field(member, None, is_readable=False)
    return fields


def flag(program: Program, call: ast.AST | None, keyword: str) -> bool | None:
    """What a call or a class's head says under the keyword; None if nothing that we can read."""
    given = next((passed.value for passed in getattr(call, "keywords", ()) if passed.arg == keyword), None)
    value = constant(program, given)
    return None if value is NOT_CONSTANT or value is None else bool(value)


def hides_flags(program: Program, call: ast.AST | None, *keywords: str) -> bool:
    """Whether one of the keywords is computed, or may be in a `**`."""
    return any(
        passed.arg is None or (passed.arg in keywords and constant(program, passed.value) is NOT_CONSTANT)
        for passed in getattr(call, "keywords", ())
    )


def _is_assigned_for_real(member: Symbol) -> bool:
    nodes = [binding.node for binding in member.bindings if binding.kind == "variable"]
    return any(node and not is_for_type_checkers(node) for node in nodes)


def _takes_only_declared(program: Program, decorator: ast.expr | None, members: list[Symbol]) -> bool:
    """Whether attrs passes over a name that is only annotated."""
    if (by_annotation := flag(program, decorator, "auto_attribs")) is not None:
        return not by_annotation
    return refers_to(decorator, "attrs.s", "attrs.attrs") or any(
        _declares_a_field(value) and annotation is None for value, annotation in map(declaration, members)
    )


def _field(
    program: Program, member: Symbol, annotation: Annotation | None, style: Style, by_keyword: bool
) -> Field:
    assert member.owner and member.node
    default, written = declaration(member)
    is_model = style == "pydantic" and decoration(program, member.owner) is None
    parts = [*annotation.extras] if annotation and style == "pydantic" else []
    values = sources_of(program, default) if default else []
    calls = [part for part in (*parts, *values) if isinstance(part, ast.Call) and _declares_a_field(part)]
    is_readable = len(member.bindings) == 1 and not any(conditions_at(member.node))
    is_readable &= not any(_may_hide_a_field(program, part) for part in (*parts, *values))
    if any(value in calls for value in values) or (style == "pydantic" and _is_ellipsis(default)):
        default, is_readable = None, is_readable and len(values) == 1
    name = member.name.lstrip("_") if style == "attrs" else member.name
    field, is_taken = Field(member, None), True
    for call in calls:
        default = _default_in(call, style) or default
        is_readable &= not hides_flags(program, call, "alias", "init", "kw_only")
        alias = string_value(program, argument(call, "alias"))
        if (read_as := argument(call, "validation_alias")) and is_none(read_as):
            read_as = None
        if read_as and not string_value(program, read_as):
            field = field._replace(has_other_names=True)
        name = string_value(program, read_as) or alias or name
        dumped_as = string_value(program, argument(call, "serialization_alias")) or alias or field.dumped_as
        field = field._replace(dumped_as=dumped_as if style == "pydantic" else "")
        if not is_model and refers_to(call, *_OF_PYDANTIC):  # versions differ in how these two reach it
            is_readable &= not (by_keyword or argument(call, "init"))
        if not is_model:  # to a pydantic model they mean nothing
            is_taken &= flag(program, call, "init") is not False
            by_keyword = by_keyword if (own := flag(program, call, "kw_only")) is None else own
    if default is None and _is_supplied(program, member, annotation, style):
        default = SUPPLIED
    param = Param(name, Kind.KEYWORD_ONLY if by_keyword else Kind.ORDINARY, default, written)
    return field._replace(param=param if is_taken else None, is_readable=is_readable)


def _default_in(call: ast.Call, style: Style) -> ast.expr | None:
    given = argument(call, "default", 0)
    if given is None or refers_to(given, *_NO_DEFAULT) or (style == "pydantic" and _is_ellipsis(given)):
        return argument(call, "default_factory") or argument(call, "factory")
    return given


def _may_hide_a_field(program: Program, value: ast.expr) -> bool:
    """Whether it calls a helper that may declare the field in its place."""
    if not isinstance(value, ast.Call) or _declares_a_field(value):
        return False
    if any(keyword.arg in _SHAPES_A_PARAMETER for keyword in value.keywords):
        return True
    helpers = functions_named(program, value.func)
    inside = [node for helper in helpers for node in nodes_in(helper, ast.Call)]
    inside += [node for made in sources_of(program, value.func) for node in getattr(made, "args", ())]
    return any(real_name(node).lower().endswith("field") or _declares_a_field(node) for node in inside)


def _is_supplied(program: Program, member: Symbol, annotation: Annotation | None, style: Style) -> bool:
    """Whether a field may be left out although no default stands beside it."""
    assert member.owner
    if style == "typeddict":
        marks = annotation.qualifiers if annotation else frozenset()
        is_total = flag(program, member.owner.node, "total") is not False
        return "typing.NotRequired" in marks or not (is_total or "typing.Required" in marks)
    if style == "attrs":
        decorators = [node for method in member.owner.members for node in decorators_of(method)]
        return f"{member.name}.default" in map(dotted, (*decorators, *nodes_in(member.owner, ast.Attribute)))
    return style != "namedtuple" and declared_value(member) is None and has_class_value(program, member)


def has_class_value(program: Program, member: Symbol, cls: Symbol | None = None) -> bool:
    """Whether a base leaves a class attribute of the name, which dataclasses and pydantic take as default."""
    for base in program.classes.lineage(cls or member.owner or member):
        if (other := base.member(member.name)) is None or other is member:
            continue
        value, annotation = declaration(other)
        made_by = decoration(program, base)
        is_class_variable = (
            annotation and "typing.ClassVar" in read_annotation(program, annotation).qualifiers
        )
        if other.kind != "variable" or (value and (is_class_variable or not annotation)):
            return True
        if made_by and flag(program, made_by.node, "slots"):
            return False
        if made_by and isinstance(value, ast.Call) and refers_to(value, "dataclasses.field"):
            value = argument(value, "default")
        if value and (made_by or not program.classes.inherits(base, "BaseModel", "BaseSettings", "SQLModel")):
            return True
    return False


def _declares_a_field(call: ast.AST | None) -> bool:
    return refers_to(call, *_DECLARES_A_FIELD)


def _is_ellipsis(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is ...
