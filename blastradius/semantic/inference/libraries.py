"""What the built-ins, the standard library and the ORMs give back, as far as it leads to project code."""

from __future__ import annotations

import ast
import sys
from typing import TYPE_CHECKING

from blastradius.semantic.inference import containers, type_hints
from blastradius.semantic.inference.substitution import substituted
from blastradius.semantic.inference.values import (
    ANYTHING,
    UNKNOWN,
    ClassValue,
    Container,
    External,
    Instance,
    Literal,
    Partial,
    Prefixed,
    Super,
    Values,
    guessed,
    is_informative,
    takes_class,
    union,
)
from blastradius.syntax.ancestry import symbol_of
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.flow import assigned_expressions
from blastradius.syntax.nodes import dotted, last_name, string_of
from blastradius.syntax.signatures import Signature
from blastradius.syntax.symbols import Symbol

if TYPE_CHECKING:
    from blastradius.semantic.inference.evaluator import Inference

_LONGEST_NAME = 160
_SAME_AS_ARGUMENT = {"copy.copy", "copy.deepcopy", "dataclasses.replace", "attr.evolve", "attrs.evolve"}
_SAME_AS_ARGUMENT |= {"functools.update_wrapper", "weakref.proxy", "types.MappingProxyType", "builtins.dict"}
_SAME_ELEMENTS = {
    f"builtins.{name}" for name in "list tuple set frozenset sorted reversed iter filter".split()
}
_SAME_ELEMENTS |= {"collections.deque", "itertools.chain", "itertools.cycle", "contextlib.closing"}
_ONE_ELEMENT = {"builtins.next", "builtins.min", "builtins.max", "random.choice"}
_PROPERTIES = {"builtins.property", "functools.cached_property"}
_QUERIES = {"query", "select"}
_FETCH_BY_CLASS = {"get", "get_one", "get_or_404", "get_object_or_404", "aget_object_or_404"}
_FETCH_ONE = {"get", "aget", "create", "acreate", "first", "last", "latest", "earliest", "one", "one_or_none"}
_FETCH_ONE |= {"get_or_404", "first_or_404", "scalar", "scalar_one", "scalar_one_or_none"}
_FETCH_ONE |= {"model_validate", "model_copy", "parse_obj", "_replace"}
_KEEP_ROWS = set("objects query all filter filter_by where exclude order_by select_related distinct".split())
_KEEP_ROWS |= set("prefetch_related select_for_update annotate only defer using limit offset options".split())
_KEEP_ROWS |= {"scalars", "iterator", "join", "unique", "_default_manager"}
_PROJECTIONS = {"aggregate", "aaggregate", "in_bulk", "with_entities", "add_columns", "add_entity"}
# Standard modules whose functions never hand back the project's own objects.
_SELF_CONTAINED = frozenset(
    "re os posixpath json datetime time pathlib logging math hashlib decimal uuid io subprocess shutil "
    "tempfile textwrap string base64 urllib struct sqlite3 argparse".split()
)
# The globals of libraries on which a project keeps objects of its own. Any other global is the library's.
_HOLDERS = frozenset(
    "g request session context ctx state session_state local settings config registry".split()
)
_PLAIN_TYPES = tuple(f"builtins.{name}(" for name in "str bytes int float bool repr len open range".split())


def attribute(value: External, name: str) -> Values:
    """An attribute of an object from outside the project."""
    holder, _, last = value.name.rpartition(".")
    # `order.lines` and `orders.values()` no longer hold orders.
    is_part = holder.endswith("()") and not last.endswith("()") and last not in _KEEP_ROWS
    subject = None if is_part or last.removesuffix("()") in _PROJECTIONS else value.subject
    return (External(f"{value.name}.{name}", subject),) if len(value.name) < _LONGEST_NAME else ANYTHING


def element(value: External) -> Values:
    """What a loop over an object from outside the project yields."""
    if (
        value.subject
        and _last_step(value) in _KEEP_ROWS | _QUERIES | {"exec"}
        and ".values" not in value.name
    ):
        return guessed([Instance(value.subject)])
    return (External("builtins.str()"),) if value.name.startswith("builtins.str(") else ANYTHING


def may_be_ours(value: External) -> bool:
    """Whether an object that came from outside can still be an instance of one of the project's classes."""
    package = value.name.partition(".")[0]
    if package in _SELF_CONTAINED or value.name.startswith(_PLAIN_TYPES) or is_signal(value):
        return False
    maker, called, rest = value.name.partition("()")
    if not called:
        is_held = value.subject or any(
            step in _HOLDERS or step.startswith("current_") for step in maker.split(".")[1:]
        )
        return (
            bool(is_held) and package not in sys.stdlib_module_names and not _last_step(value)[:1].isupper()
        )
    is_display = maker in ("builtins.dict", "builtins.list", "builtins.set")
    is_class = is_display or maker.rpartition(".")[2][:1].isupper()
    return bool(rest) or not is_class


def is_signal(value: External) -> bool:
    """Whether it is a library's signal, whose `connect` and `send` have many namesakes."""
    return "signal" in value.name.lower()


def result(inference: Inference, callee: External, call: ast.Call | None, depth: int) -> Values:
    """What a call of something from outside the project may give."""
    known = call and (
        _standard(inference, callee.name, call, depth) or _fetched(inference, callee, call, depth)
    )
    return known or (External(f"{callee.name}()", callee.subject),)


def presumed_callees(inference: Inference, call: ast.Call, depth: int) -> Values:
    """Whatever is asked to `query` one of SQLAlchemy's models is a session."""
    if not isinstance(call.func, ast.Attribute) or call.func.attr != "query" or len(call.args) != 1:
        return ()
    asked = inference.evaluate(call.args[0], min(depth, 3))
    is_model = all(
        isinstance(value, ClassValue)
        and any("sqlalchemy" in base for base in inference.classes.outside_bases(value.symbol))
        for value in asked
    )
    return (External("sqlalchemy.orm.Session().query"),) if asked and is_model else ()


def current_user(inference: Inference, depth: int) -> Values:
    """Flask-Login's proxy stands for what the project's `user_loader` returns."""
    paths = sorted(inference.files.containing("user_loader", WordContext.AFTER_DOT))
    users = [
        value
        for module in inference.files.modules(paths)
        for function in module.symbols_of_kind("function")
        if "user_loader" in function.decorators
        for value in inference.returns(function, depth)
        if isinstance(value, Instance)
    ]
    return guessed(users) if users else ()


def prefix_of(name: ast.expr, depth: int) -> str:
    """How a computed string is sure to start: `visit_` for `"visit_" + kind`."""
    if isinstance(name, ast.Name) and depth > 0:
        written = assigned_expressions(name)
        return prefix_of(written[0], depth - 1) if len(written) == 1 else ""
    if isinstance(name, ast.JoinedStr) and name.values:
        return string_of(name.values[0]) or ""
    if isinstance(name, ast.BinOp):
        return (string_of(name.left) or prefix_of(name.left, depth)).partition("%")[0]
    if isinstance(name, ast.Call) and isinstance(name.func, ast.Attribute) and name.func.attr == "format":
        return (string_of(name.func.value) or "").partition("{")[0]
    return ""


def _last_step(value: External) -> str:
    return value.name.removesuffix("()").rpartition(".")[2]


def _standard(inference: Inference, name: str, call: ast.Call, depth: int) -> Values:
    arguments = call.args
    if name == "builtins.super":
        return _super(inference, call, depth)
    if not arguments or isinstance(arguments[0], ast.Starred):
        return ()
    if name in ("typing.cast", "typing_extensions.cast") and len(arguments) == 2:
        said = substituted(inference, type_hints.described(inference, arguments[0], depth), None, depth)
        useful = is_informative(said) and not isinstance(said[0], Container)
        return said if useful else inference.evaluate(arguments[1], depth)
    if name == "builtins.getattr" and len(arguments) > 1:
        return _getattr(inference, arguments, depth)
    if name == "builtins.type" and len(arguments) == 1:
        return union([map(type_hints.class_of, inference.values(arguments[0], depth))])
    if name.endswith(".__new__"):
        return union([map(type_hints.instance_of, inference.values(arguments[0], depth))])
    if name in _SAME_AS_ARGUMENT:
        same = inference.evaluate(arguments[0], depth)
        return same if name != "builtins.dict" or all(map(containers.is_mapping, same)) else ()
    if name in ("functools.partial", "builtins.staticmethod"):
        targets = inference.values(arguments[0], depth)
        return tuple(Partial(target, call) if is_informative((target,)) else target for target in targets)
    if name in _PROPERTIES:
        return (Container("property", (inference.evaluate(arguments[0], depth),)),)
    if name == "weakref.ref":
        return (Container("callable", (inference.evaluate(arguments[0], depth),)),)
    return _iterated(inference, name, arguments, depth)


def _iterated(inference: Inference, name: str, arguments: list[ast.expr], depth: int) -> Values:
    def inside(node: ast.expr) -> Values:
        if name == "contextlib.closing":
            return inference.evaluate(node, depth)
        return containers.elements(inference, inference.values(node, depth), depth)

    if name in _SAME_ELEMENTS:
        sources = (
            arguments if name == "itertools.chain" else [arguments[-1 if name.endswith("filter") else 0]]
        )
        return (Container("iterable", (union(map(inside, sources)),)),)
    if name in _ONE_ELEMENT and (len(arguments) == 1 or name == "builtins.next"):
        return inside(arguments[0])
    if name in ("builtins.enumerate", "builtins.zip"):
        columns = (ANYTHING, inside(arguments[0])) if name.endswith("enumerate") else map(inside, arguments)
        return (Container("iterable", ((Container("tuple", tuple(columns)),),)),)
    return ()


def _super(inference: Inference, call: ast.Call, depth: int) -> Values:
    method: Symbol | None = symbol_of(call)
    while method and not method.owner:
        method = method.parent
    if method is None or method.owner is None:
        return ANYTHING
    if not all(_is_first_parameter(method, receiver) for receiver in call.args[1:]):
        return ANYTHING
    named = inference.evaluate(call.args[0], depth)[0] if call.args else None
    after = named.symbol if isinstance(named, ClassValue) else method.owner
    receiver = (ClassValue if takes_class(method) else Instance)(method.owner, False, True)
    return (Super(after, receiver),)


def _is_first_parameter(method: Symbol, node: ast.expr) -> bool:
    params = Signature.of(method.function).params if method.function else ()
    return bool(params) and params[0].name == dotted(node)


def _getattr(inference: Inference, arguments: list[ast.expr], depth: int) -> Values:
    receivers = inference.values(arguments[0], depth)
    default = inference.evaluate(arguments[2], depth) if len(arguments) > 2 else ()
    if prefix := prefix_of(arguments[1], depth):
        return guessed([*(Prefixed(receiver, prefix) for receiver in receivers), *default])
    written = inference.evaluate(arguments[1], depth)
    names = [name for value in written if isinstance(value, Literal) and (name := string_of(value.node))]
    found = [inference.attribute(receiver, name, depth) for receiver in receivers for name in names]
    return union([*found, default, [] if len(names) == len(written) else [UNKNOWN]])


def _fetched(inference: Inference, callee: External, call: ast.Call, depth: int) -> Values:
    """Rows that Django and SQLAlchemy fetch are instances of the model that the query is about."""
    step, subject = _last_step(callee), callee.subject
    if call.args and (step in _QUERIES | _FETCH_BY_CLASS or step in ("exec", "execute", "scalars", "scalar")):
        for value in inference.evaluate(call.args[0], min(depth, 3)):
            if isinstance(value, ClassValue) and step in _FETCH_BY_CLASS:
                return (Instance(value.symbol),)
            if isinstance(value, ClassValue):  # several entities come as tuples
                return (External(f"{callee.name}()", None if call.args[1:] else value.symbol),)
            if isinstance(value, External) and value.subject and last_name(call.args[0]):
                subject = value.subject
    if subject is None:
        return ()
    steps = callee.name.replace("()", "").split(".")
    is_query = step.startswith(("model_", "parse_", "_replace")) or bool(
        {*steps} & {"objects", "execute", "exec", "scalars", "scalar", *_QUERIES}
    )
    if is_query and step in _FETCH_ONE and not any(name.startswith("values") for name in steps):
        return (Instance(subject),)
    if is_query and step in ("get_or_create", "update_or_create"):
        return (Container("tuple", ((Instance(subject),), ANYTHING)),)
    return (External(f"{callee.name}()", subject),)
