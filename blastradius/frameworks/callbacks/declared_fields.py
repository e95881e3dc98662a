"""Fields that a class declares for a library: how a user gets at one, and what it then gives."""

import ast
import re
from typing import NamedTuple

from blastradius.frameworks.callbacks import class_hooks
from blastradius.frameworks.callbacks.class_hooks import Hook, filled_in, is_based_on
from blastradius.frameworks.web.routes import has_routes
from blastradius.semantic.definitions import declared_value
from blastradius.semantic.program import Program
from blastradius.syntax.nodes import argument, is_true, last_name, string_of
from blastradius.syntax.symbols import Symbol

_FIELD_CLASS = re.compile(r"(Field|Filter|Serializer|Key)$")
_INPUT = Hook(r"graphene\..*InputObjectType", "", "a GraphQL operation that takes `{cls}`")
_KINDS = (
    (class_hooks.FORM, "`{field}` accepted, and in `cleaned_data`"),
    (class_hooks.FILTER_SET, "only the rows that match the parameter `{field}`"),
    (class_hooks.SERIALIZER, "`{field}` in the data"),
    (class_hooks.MODEL._replace(trigger="`{cls}(...).save()`"), "`{field}` stored, and read back"),
    (_INPUT, "`{field}` accepted"),
    (class_hooks.MUTATION, "`{field}` in the answer"),
    (class_hooks.RESOLVER, "`{field}` in the answer"),
)


class DeclaredField(NamedTuple):
    cls: Symbol
    hook: Hook
    # `{field}` is its name.
    outcome: str
    # Whether it is `Meta.fields`, which declares several by their names.
    is_list: bool


def declared_field(program: Program, variable: Symbol) -> DeclaredField | None:
    """The variable as a field of a form, a filter set, a serializer, a model or a GraphQL type."""
    cls = variable.owner if variable.kind == "variable" and has_routes(program) else None
    value = declared_value(variable) if cls else None
    is_list = bool(cls and cls.name == "Meta" and variable.name == "fields")
    cls = cls.owner if cls and is_list else cls
    if not cls or not (isinstance(value, ast.List | ast.Tuple) if is_list else isinstance(value, ast.Call)):
        return None
    for hook, outcome in _KINDS:
        if is_based_on(program, cls, hook.base):
            if isinstance(value, ast.Call):
                if not (_FIELD_CLASS.search(last_name(value)) or hook.base.startswith("graphene")):
                    return None
                outcome = _qualified(outcome, value)
            return DeclaredField(cls, filled_in(hook, cls, variable.name), outcome, is_list)
    return None


def _qualified(outcome: str, call: ast.Call) -> str:
    if is_true(argument(call, "write_only")):
        return f"no {outcome}"
    if last_name(call) == "ManyToManyField" and "stored" in outcome:
        return "a row that is then added to `{field}` read back from it"
    column = string_of(argument(call, "field_name")) or ""
    return f"{outcome} in `{column}`" if column.isidentifier() else outcome
