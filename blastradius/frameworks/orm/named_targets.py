"""Declared fields that name something other than a field: a relation's model, or a method of their class."""

import ast
from typing import NamedTuple

from blastradius.frameworks.orm.models import model_of
from blastradius.frameworks.orm.reverse import model_classes
from blastradius.model.grades import Confidence
from blastradius.semantic.definitions import declared_value
from blastradius.semantic.program import Program
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import argument, string_of
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.symbols import Symbol

_LIBRARIES = ("rest_framework.", "django_filters.")


class Dangling(NamedTuple):
    node: ast.expr
    name: str
    is_model: bool
    confidence: Confidence


def dangling_name(program: Program, field: Symbol) -> Dangling | None:
    """The model or method that a class variable names and that is not there."""
    call = declared_value(field) if field.kind == "variable" else None
    if not isinstance(call, ast.Call) or field.owner is None:
        return None
    if refers_to(call, "rest_framework.SerializerMethodField"):
        written = argument(call, "method_name", 0)
        return _method(
            program, field.owner, written or call, string_of(written) if written else f"get_{field.name}"
        )
    if real_name(call).endswith("Filter") and (written := argument(call, "method")):
        return _method(program, field.owner, written, string_of(written))
    return _model(program, field, field.owner)


def _method(program: Program, cls: Symbol, node: ast.expr, name: str | None) -> Dangling | None:
    classes = program.classes
    outside = classes.outside_bases(cls)
    if not name or not outside or not all(base.startswith(_LIBRARIES) for base in outside):
        return None
    if any(classes.has(cls, word) for word in (name, "__getattr__")) or name in ("get_value", "get_fields"):
        return None
    # A mixin counts on the classes that it is mixed into.
    below = classes.subclasses(cls)
    if any(classes.has(subclass, name) for subclass in below):
        return None
    return Dangling(node, name, False, "likely" if classes.metaclass(cls) or cls.decorators else "certain")


def _model(program: Program, field: Symbol, cls: Symbol) -> Dangling | None:
    model = model_of(program, cls)
    relation = model.relations.get(field.name) if model else None
    if model is None or relation is None or relation.points_at is None or model.is_abstract:
        return None
    label, _, name = (string_of(relation.points_at) or "").rpartition(".")
    names_a_column = relation.kind == "foreign-key" and model.orm.has_session
    if names_a_column or not name.isidentifier() or label not in ("", model.app_label, *_apps(program, cls)):
        return None
    known = {other.name.lower() for other in model_classes(program, cls.path)} | {"self"}
    if name.lower() in known or program.files.containing(name, WordContext.DEFINED, WordContext.IMPORTED):
        return None
    return Dangling(relation.points_at, name, True, "likely")  # `type()` or an installed package may make it


def _apps(program: Program, near: Symbol) -> set[str]:
    """The folders that hold a `models` module."""
    homes = {cls.path.partition("/models")[0] for cls in model_classes(program, near.path)}
    return {home.rpartition("/")[2] for home in homes}
