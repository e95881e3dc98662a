"""The keys that a serializer of the REST framework gives and takes."""

import ast
from typing import NamedTuple

from blastradius.frameworks.orm.models import model_of
from blastradius.semantic.definitions import classes_named, declared_value
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import class_setting, elements
from blastradius.syntax.nodes import argument, string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Symbol

_BASES = ("Serializer", "ModelSerializer", "HyperlinkedModelSerializer")
_NEVER_REQUIRED = ("Method", "ReadOnly", "Hidden", "Identity", "StringRelated", "Boolean", "Auto")
# The options of a serializer's field, or of a model's, with which a client may leave it out.
_EXCUSES = ("required", "read_only", "default", "blank", "null", "auto_now", "auto_now_add", "editable")


class SerializerField(NamedTuple):
    # None for one that is taken over from the model.
    call: ast.Call | None
    is_required: bool


def is_serializer(program: Program, cls: Symbol) -> bool:
    """Whether the class has no other bases from outside than the framework's serializers."""
    bases = program.classes.outside_bases(cls)
    return bool(bases) and all(
        base.startswith("rest_framework.") and base.rpartition(".")[2] in _BASES for base in bases
    )


@memoized
def serializer_fields(program: Program, cls: Symbol) -> dict[str, SerializerField] | None:
    """By key; None where the class computes its fields."""
    if not is_serializer(program, cls):
        return None
    if any(program.classes.lookup(cls, name) for name in ("__init__", "get_fields", "fields")):
        return None
    declared = {
        member.name: SerializerField(call, _is_required(call))
        for owner in reversed(program.classes.lineage(cls))
        for member in owner.members
        if isinstance(call := declared_value(member), ast.Call)
    }
    meta = program.classes.lookup(cls, "Meta")
    written = class_setting(program, meta, "model")
    if written is None:
        return declared
    owner = next(iter(classes_named(program, written)), None)
    listed = class_setting(program, meta, "fields")
    names = [string_of(element) or "" for element in elements(program, listed)] if listed else []
    if listed is None or string_of(listed) == "__all__":
        model = model_of(program, owner) if owner else None
        if owner is None or model is None or len(program.classes.outside_bases(owner)) != 1:
            return None
        is_whole = program.classes.outside_bases(owner)[0].endswith(".Model")
        left = {string_of(element) for element in elements(program, class_setting(program, meta, "exclude"))}
        every = ["id", "url", *model.columns, *model.relations, *declared]
        names = [name for name in every if name not in left] if is_whole else []
    if not names or "" in names:
        return None
    is_adjusted = any(class_setting(program, meta, option) for option in ("extra_kwargs", "read_only_fields"))
    columns = {} if is_adjusted else {name: class_setting(program, owner, name) for name in names}
    return {
        name: declared.get(name) or SerializerField(None, _is_required(columns.get(name))) for name in names
    }


def _is_required(call: ast.expr | None) -> bool:
    if not isinstance(call, ast.Call) or not real_name(call).endswith(("Field", "Serializer", "ForeignKey")):
        return False
    is_demanded = getattr(argument(call, "required"), "value", None) is True
    return is_demanded or not (
        any(word in real_name(call) for word in _NEVER_REQUIRED)
        or any(keyword.arg in (*_EXCUSES, None) for keyword in call.keywords)
    )
