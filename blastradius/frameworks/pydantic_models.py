"""What a pydantic model's configuration and validators do to its constructor."""

import ast

from blastradius.frameworks.record_fields import flag
from blastradius.frameworks.records import SUPPLIED, Field, Record, decoration
from blastradius.semantic.constants import NOT_CONSTANT, constant, string_value
from blastradius.semantic.definitions import declaration, declared_value, decorators_of
from blastradius.semantic.inference.nullness import admits_none
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.nodes import argument, string_of
from blastradius.syntax.qualified import qualified_name, real_name, refers_to
from blastradius.syntax.signatures import Kind, Param
from blastradius.syntax.symbols import Symbol

_BY_NAME = ("populate_by_name", "allow_population_by_field_name", "validate_by_name")
# The key of any part that is computed.
_UNREADABLE = "?"
_OPTIONS = (*_BY_NAME, "validate_by_alias", "alias_generator", "fields", "extra", "table", _UNREADABLE)

# The options that concern the constructor. A value that is computed is `NOT_CONSTANT`.
Configuration = dict[str, object]


def configured(program: Program, cls: Symbol, record: Record) -> Record:
    """The record, with what it makes of missing and unknown keywords."""
    config = _configuration(program, cls)
    extra = config.get("extra") or "ignore"
    if (
        _UNREADABLE in config
        or extra is NOT_CONSTANT
        or not all(f.is_readable for f in record.fields.values())
    ):
        return record._replace(is_plain=False, fills_gaps=True, extra="allow")
    lineage = program.classes.lineage(cls)
    has_aliases = any(field.param and field.param.name != name for name, field in record.fields.items())
    takes_other_keys = (
        any(field.has_other_names for field in record.fields.values())
        or any(config.get(option, False) not in (False, None) for option in ("alias_generator", "fields"))
        or (has_aliases and any(config.get(option, False) is not False for option in _BY_NAME))
        or (has_aliases and config.get("validate_by_alias", True) is not True)
        or any(_rewrites_input(program, member) for owner in lineage for member in owner.members)
    )
    is_settings = program.classes.inherits(cls, "BaseSettings")
    is_table = "table" in config  # SQLModel does not validate these
    return record._replace(
        fields=record.fields | _of_first_version(program, cls, record),
        fills_gaps=is_settings or is_table or takes_other_keys,
        extra="allow"
        if takes_other_keys or extra == "allow"
        else "forbid"
        if extra == "forbid"
        else "ignore",
        is_settings=is_settings,
    )


def _of_first_version(program: Program, cls: Symbol, record: Record) -> dict[str, Field]:
    """In pydantic 1, a field that may be None need not be given, and a value alone declares a field."""
    found = {
        name: field._replace(param=param._replace(default=SUPPLIED))
        for name, field in record.fields.items()
        if (param := field.param) and not param.default
        if admits_none(program.inference, param.annotation) or refers_to(param.annotation, "typing.Any")
    }
    for owner in reversed(program.classes.lineage(cls)):
        for member in owner.members:
            value, annotation = declaration(member)
            if value and not annotation and member.name[0] != "_" and member.name != "model_config":
                found[member.name] = Field(member, Param(member.name, Kind.KEYWORD_ONLY, value))
    return found if found and _is_first_version(program, cls) else {}


def _is_first_version(program: Program, cls: Symbol) -> bool:
    from blastradius.semantic.packages.requirements import is_held_below

    is_named = any(".v1." in base for base in program.classes.outside_bases(cls))
    return is_named or is_held_below(program, "pydantic", 2)


@memoized
def _configuration(program: Program, cls: Symbol) -> Configuration:
    found: Configuration = {}
    for base in program.classes.bases(cls):
        if isinstance(base, Symbol):
            theirs = _configuration(program, base) if base in program.classes.lineage(cls)[1:] else {}
        else:
            theirs = {"extra": "forbid"} if base.endswith(".BaseSettings") else {}
        # Of two bases, pydantic 1 prefers the first, and pydantic 2 the last.
        found = theirs | found if found and _is_first_version(program, cls) else found | theirs
    made_by = decoration(program, cls)
    if made_by and isinstance(made_by.node, ast.Call) and (passed := argument(made_by.node, "config")):
        found = {}
    else:
        passed = declared_value(cls.member("model_config") or cls.member("__pydantic_config__"))
    written = _options_in(program, passed) if passed else {}
    if inner := cls.member("Config"):
        written |= _options_of_class(program, inner)
    written |= {keyword.arg or _UNREADABLE: keyword.value for keyword in getattr(cls.node, "keywords", ())}
    return found | {key: _value(program, node) for key, node in written.items() if key in _OPTIONS}


def _value(program: Program, node: ast.expr | None) -> object:
    return real_name(node) if ".Extra." in qualified_name(node) else constant(program, node)


def _options_of_class(program: Program, config: Symbol) -> dict[str, ast.expr | None]:
    outside = [base for base in program.classes.outside_bases(config) if not base.startswith("pydantic.")]
    if config.kind != "class" or outside:
        return {_UNREADABLE: None}
    lineage = reversed(program.classes.lineage(config))
    return {member.name: declared_value(member) for owner in lineage for member in owner.members}


def _options_in(program: Program, value: ast.expr) -> dict[str, ast.expr | None]:
    written, *others = sources_of(program, value)
    if others:
        return {_UNREADABLE: None}
    if isinstance(written, ast.Call) and not written.args and real_name(written).lower().endswith("dict"):
        return {keyword.arg or _UNREADABLE: keyword.value for keyword in written.keywords}
    if isinstance(written, ast.Dict):
        return {
            string_of(key) or _UNREADABLE: node
            for key, node in zip(written.keys, written.values, strict=True)
        }
    return {_UNREADABLE: None}


def _rewrites_input(program: Program, member: Symbol) -> bool:
    """Whether it is a validator that sees the keywords first, as a decorated method or as an assigned one."""
    if member.name in ("settings_customise_sources", "__get_pydantic_core_schema__"):
        return True
    calls = [*decorators_of(member), getattr(declared_value(member), "func", None)]
    return any(
        flag(program, call, "pre") or string_value(program, argument(call, "mode")) not in ("after", "")
        for call in calls
        if isinstance(call, ast.Call) and real_name(call) in ("model_validator", "root_validator")
    )
