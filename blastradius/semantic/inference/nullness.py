"""Where None comes from, beside the literal: annotations, nullable columns, and libraries' look-ups.

`narrowing` answers whether a check keeps it away from a use.
"""

import ast

from blastradius.semantic.inference.evaluator import Inference
from blastradius.semantic.inference.type_hints import described
from blastradius.semantic.inference.values import NONE, ClassValue, Container, External, Instance, Literal
from blastradius.syntax.nodes import argument, is_none, is_true, string_of
from blastradius.syntax.qualified import is_name_of, key_of, real_name, refers_to

_DEPTH = 2
# Where each takes the default that it gives if it finds nothing.
_DEFAULT_AT = {"builtins.next": 1, "builtins.getattr": 2, "os.getenv": 1, ".pop": 1, ".get": 1}
_MATCH_OR_NONE = ("re.match", "re.search", "re.fullmatch", "shutil.which")
_ROW_OR_NONE = (".first", ".afirst", ".last", ".one_or_none", ".scalar_one_or_none", ".fetchone")
# An empty one of these fields gives an empty file or manager.
_NEVER_NONE = ("FileField", "ImageField", "ManyToManyField")
# What a receiver of unknown type is called if its `get` sends a request or raises.
_NOT_MAPPINGS = ("client", "session", "http", "requests", "httpx", "api", "objects", "queue", "app")


def admits_none(inference: Inference, annotation: ast.expr | None) -> bool:
    """Whether the annotation allows None, also through an alias."""
    return annotation is not None and NONE in described(inference, annotation, _DEPTH)


def is_nullable_column(column: ast.Call) -> bool:
    """Whether the call that declares a model's field allows NULL in so many words."""
    if real_name(column).endswith(_NEVER_NONE):
        return False
    return is_true(argument(column, "null") or argument(column, "nullable"))


def may_find_nothing(inference: Inference, call: ast.Call) -> bool:
    """Whether a call that runs none of the project's functions is a look-up that may give None."""
    count, func = len(call.args), call.func
    if (key := key_of(call, _DEFAULT_AT)) and count > _DEFAULT_AT[key] and is_none(call.args[-1]):
        return True
    if any(known.endswith(f".{real_name(call)}") for known in _MATCH_OR_NONE):
        names = [value.name for value in inference.values(func, _DEPTH) if isinstance(value, External)]
        return any(is_name_of(name, known) for name in names for known in _MATCH_OR_NONE)
    if call.keywords:
        return False
    if key == ".get" and count == 2:  # an ORM session's look-up by class and key
        return any(isinstance(value, ClassValue) for value in inference.evaluate(call.args[0], 0))
    if key == ".get" and count == 1 and isinstance(func, ast.Attribute):
        if isinstance(both := call.args[0], ast.BinOp) and isinstance(both.op, ast.BitOr | ast.BitAnd):
            if isinstance(both.right, ast.Call):
                return False  # a query's conditions, which no mapping has for a key
        return _is_mapping(inference, func.value) and "/" not in (string_of(call.args[0]) or "")
    is_search = refers_to(call, "os.getenv", ".find_one")
    return count <= 1 if is_search else not count and refers_to(call, *_ROW_OR_NONE)


def _is_mapping(inference: Inference, receiver: ast.expr) -> bool:
    values = inference.evaluate(receiver, _DEPTH)
    if any(isinstance(value, Literal | Container) for value in values):
        return True
    if any(
        isinstance(value, Instance) or (isinstance(value, External) and value.subject) for value in values
    ):
        return False
    return not real_name(receiver).lower().endswith((*_NOT_MAPPINGS, "queryset"))
