"""How each library puts a record's constructor together from the class and its bases."""

import ast

from blastradius.frameworks.record_fields import flag, has_class_value, hides_flags, own_fields
from blastradius.frameworks.records import SUPPLIED, Field, Record, Style, decoration, style_of_base
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.inference.decorators import passes_arguments_on
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.nodes import argument
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.signatures import Kind
from blastradius.syntax.symbols import Symbol

_DECORATOR_OPTIONS = (
    "init",
    "kw_only",
    "auto_attribs",
    "these",
    "field_transformer",
    "collect_by_mro",
    "total",
)
_REWRITES_FIELDS = ("model_fields", "__fields__", "__pydantic_fields__", "__annotations__", "dataclass")
_CLASS_HOOKS = ("__init_subclass__", "__pydantic_init_subclass__")

# None for a name that a nearer class has made a class variable.
Fields = dict[str, Field | None]


def read_record(program: Program, cls: Symbol, style: Style) -> Record:
    """The record that the class is."""
    classes = program.classes
    lineage, outside = classes.lineage(cls), classes.outside_bases(cls)
    is_decorated = not any(map(style_of_base, outside))
    maker = next(base for base in lineage if decoration(program, base)) if is_decorated else cls
    fields = {name: field for name, field in _fields(program, maker, style).items() if field}
    made_by = decoration(program, maker)
    # A decorator writes `__init__` into its class, above those of the bases.
    nearer = lineage[: lineage.index(maker) + 1] if is_decorated else lineage
    is_plain = (
        all(map(style_of_base, outside))
        and all(field.is_readable for field in fields.values())
        # A metaclass of the project's may make, drop or default any field.
        and not isinstance(classes.metaclass(cls), Symbol)
        and not any(base.member("__init__") for base in nearer)
        and not (made_by and flag(program, made_by.node, "init") is False)
        and all(_is_readable(program, base, style, base is cls) for base in lineage)
    )
    record = Record(style, fields, is_plain)
    if style != "pydantic":
        return record
    from blastradius.frameworks.pydantic_models import configured

    return configured(program, cls, record)


def _is_readable(program: Program, cls: Symbol, style: Style, is_called: bool) -> bool:
    made_by = decoration(program, cls)
    if made_by and made_by.style != style and (made_by.style, style) != ("dataclass", "pydantic"):
        return False
    if cls.member("__new__") or hides_flags(
        program, made_by.node if made_by else cls.node, *_DECORATOR_OPTIONS
    ):
        return False
    if made_by and isinstance(made_by.node, ast.Call) and argument(made_by.node, "these"):
        return False
    hooks = [hook for name in _CLASS_HOOKS if (hook := cls.member(name))]
    texts = ["\n".join(cls.module.lines[hook.line - 1 : hook.end_line]) for hook in hooks]
    if any(word in text for text in texts for word in _REWRITES_FIELDS):
        return False
    if f"{cls.name}.model_fields[" in cls.module.text and "model_rebuild" in cls.module.text:
        return False
    # What an unknown decorator does to the called class itself is the caller's to judge.
    others = (
        [] if is_called else [node for node in decorators_of(cls) if not made_by or node is not made_by.node]
    )
    return all(
        not program.named(getattr(node, "func", node)) and passes_arguments_on(program.inference, node)
        for node in others
    )


@memoized
def _fields(program: Program, cls: Symbol, style: Style) -> Fields:
    lineage = program.classes.lineage(cls)
    if style == "namedtuple":  # a subclass adds none
        direct = [
            base for base in lineage if any(_is_library_base(above) for above in program.classes.bases(base))
        ]
        return own_fields(program, direct[0], style) if direct else {}
    if style == "attrs":
        return _of_attrs(program, cls)
    if decoration(program, cls):
        # Each base is asked for all that it has, inherited fields included.
        above = [maker for base in reversed(lineage[1:]) if (maker := _maker(program, base))]
    else:
        above = [
            base for base in program.classes.bases(cls) if base in lineage[1:] and isinstance(base, Symbol)
        ]
    fields: Fields = {}
    for base in above if style != "pydantic" or decoration(program, cls) else reversed(above):
        fields |= _fields(program, base, style)
    own = own_fields(program, cls, style)
    if style == "pydantic" and not decoration(program, cls):
        fields = {name: _as_inherited(program, cls, name, field) for name, field in fields.items()}
    return fields | own


def _is_library_base(base: Symbol | str) -> bool:
    return isinstance(base, str) and style_of_base(base) is not None


def _maker(program: Program, cls: Symbol) -> Symbol | None:
    return next((base for base in program.classes.lineage(cls) if decoration(program, base)), None)


def _as_inherited(program: Program, cls: Symbol, name: str, field: Field | None) -> Field | None:
    """Between unrelated bases that declare one name, pydantic's versions choose differently."""
    classes = program.classes
    owners = [base for base in classes.lineage(cls)[1:] if name in own_fields(program, base, "pydantic")]
    if field is None:
        return None
    if not all(classes.is_subclass(owners[0], other) for other in owners):
        return field._replace(is_readable=False)
    if field.param and has_class_value(program, field.symbol, cls):
        return field._replace(param=field.param._replace(default=field.param.default or SUPPLIED))
    return field


def _of_attrs(program: Program, cls: Symbol) -> Fields:
    """A field that is declared again moves to its new place."""
    made_by = decoration(program, cls)
    decorator = made_by.node if made_by else None
    is_classic = refers_to(decorator, "attrs.s", "attrs.attrs", "attrs.dataclass")
    makers = [maker for base in program.classes.lineage(cls)[1:] if (maker := _maker(program, base))]
    inherited: Fields = {}
    if is_classic and not flag(program, decorator, "collect_by_mro"):
        for base in makers:
            for name, field in _fields(program, base, "attrs").items():
                inherited.setdefault(name, field)
    else:
        for base in reversed(makers):
            theirs = {
                name: field
                for name, field in _fields(program, base, "attrs").items()
                if field and field.symbol.owner is base
            }
            inherited = {name: field for name, field in inherited.items() if name not in theirs} | theirs
    own = {name: field for name, field in own_fields(program, cls, "attrs").items() if field}
    fields = {name: field for name, field in inherited.items() if name not in own} | own
    if is_classic and flag(program, decorator, "kw_only"):
        return {name: field and _by_keyword(field) for name, field in fields.items()}
    return fields


def _by_keyword(field: Field) -> Field:
    return field._replace(param=field.param and field.param._replace(kind=Kind.KEYWORD_ONLY))
