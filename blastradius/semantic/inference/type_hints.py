"""The values that a type annotation describes."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from blastradius.semantic.inference.values import (
    ANYTHING,
    NONE,
    UNKNOWN,
    ClassValue,
    Container,
    External,
    Instance,
    Literal,
    Marker,
    ModuleValue,
    TypeVariable,
    Value,
    Values,
    union,
)
from blastradius.syntax.ancestry import chunk_of, holder_of, parent
from blastradius.syntax.facts.source import UnreadableError, parse
from blastradius.syntax.nodes import is_none, string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Binding, Symbol

if TYPE_CHECKING:
    from blastradius.semantic.inference.evaluator import Inference

_TRANSPARENT = {"Annotated", "ClassVar", "Final", "Required", "NotRequired", "ReadOnly", "InitVar", "Mapped"}
_TRANSPARENT |= {"Awaitable"}
_SAY_NOTHING = {"Any", "object", "type", "Type", "TypeAlias", "ModuleType", "Callable", *_TRANSPARENT}
_MAPPINGS = {"dict", "mapping", "mutablemapping", "defaultdict", "ordereddict", "chainmap", "counter"}
_MAPPINGS |= {"weakvaluedictionary", "weakkeydictionary", "mappingproxytype"}
_FIRST_ARGUMENT_IS_YIELDED = {"Generator", "AsyncGenerator", "ContextManager", "AbstractContextManager"}


def described(inference: Inference, node: ast.expr, depth: int) -> Values:
    """What a value with this annotation may be."""
    return inference.once(_described, inference, node, depth)


def instances_of(inference: Inference, classes: ast.expr, depth: int) -> Values:
    """Instances of the class, or of any in a tuple, as `isinstance` and `except` take them."""
    if isinstance(classes, ast.Tuple):
        return union(instances_of(inference, element, depth) for element in classes.elts)
    if isinstance(classes, ast.BinOp):
        return union(instances_of(inference, node, depth) for node in (classes.left, classes.right))
    return union(
        instances_of(inference, value.node, depth - 1)
        if isinstance(value, Literal) and isinstance(value.node, ast.Tuple)
        else [instance_of(value)]
        for value in inference.evaluate(classes, depth)
    )


def instance_of(value: Value) -> Value:
    """What calling this class gives."""
    if isinstance(value, ClassValue):
        return Instance(value.symbol, is_self=value.is_self)
    if isinstance(value, External) and value.name.rpartition(".")[2] not in _SAY_NOTHING:
        return External(f"{value.name}()")
    return value if isinstance(value, Marker) else UNKNOWN


def class_of(value: Value) -> Value:
    """What `type` gives for this value."""
    if isinstance(value, Instance):
        return ClassValue(value.symbol, value.exact, value.is_self)
    if isinstance(value, TypeVariable):
        return TypeVariable(value.name, tuple(map(class_of, value.bound)), is_class=True)
    if isinstance(value, External) and value.name.endswith("()"):
        return External(value.name.removesuffix("()"))
    return value if isinstance(value, Marker) else UNKNOWN


def type_parameters(cls: Symbol) -> list[str]:
    """The names in `class C[T]` or `class C(Generic[T])`, in order."""
    if not isinstance(cls.node, ast.ClassDef):
        return []
    if written := getattr(cls.node, "type_params", None):
        return [param.name for param in written]
    generic = [base for base in cls.node.bases if isinstance(base, ast.Subscript)]
    generic.sort(key=lambda base: real_name(base.value) not in ("Generic", "Protocol"))
    return [
        argument.id
        for base in generic[:1]
        for argument in arguments_of(base)
        if isinstance(argument, ast.Name)
    ]


def arguments_of(generic: ast.Subscript) -> list[ast.expr]:
    """What stands in the brackets of `Generic[A, B]`."""
    return generic.slice.elts if isinstance(generic.slice, ast.Tuple) else [generic.slice]


def unquoted(node: ast.expr) -> ast.expr:
    """The expression inside a quoted annotation; any other node as it is."""
    text = string_of(node)
    if text is None:
        return node
    known = vars(node)
    if "_unquoted" not in known:
        known["_unquoted"] = node
        try:
            (statement,) = parse(f"({text}\n)").body
        except (UnreadableError, ValueError):
            return node
        if isinstance(statement, ast.Expr):
            chunk_of(node).adopt(statement.value, node)
            known["_unquoted"] = statement.value
    inner: ast.expr = known["_unquoted"]
    return inner


def _described(inference: Inference, node: ast.expr, depth: int) -> Values:
    node = unquoted(node)
    if isinstance(node, ast.Constant):
        return (NONE,) if node.value is None else ANYTHING
    if isinstance(node, ast.BinOp):
        return union(described(inference, side, depth) for side in (node.left, node.right))
    if isinstance(node, ast.Subscript):
        return _generic(inference, node, depth)
    if real_name(node) == "Self" and (owner := _class_around(node)):
        return (Instance(owner, is_self=True),)
    # A class from an optional package is often set to None where its import fails.
    for alias in (expression for expression in _aliases(inference, node, depth) if not is_none(expression)):
        return _aliased(inference, alias, depth - 1)
    values = [value for value in inference.evaluate(node, min(depth, 2)) if value is not NONE]
    return union([map(instance_of, values)]) or ANYTHING


def _class_around(node: ast.AST) -> Symbol | None:
    symbol: Symbol | None = holder_of(node)
    while symbol and symbol.kind != "class":
        symbol = symbol.parent
    return symbol


def _aliases(inference: Inference, node: ast.expr, depth: int) -> list[ast.expr]:
    """The right-hand side, if the name is a type alias or a type variable."""
    referents = inference.referents(node) if isinstance(node, ast.Name) else ()
    if isinstance(node, ast.Attribute):
        modules = [
            option
            for option in inference.evaluate(node.value, min(depth, 1))
            if isinstance(option, ModuleValue)
        ]
        referents = inference.names.member(modules[0], node.attr) if modules else ()
    variables = [
        referent.node
        for referent in referents
        if isinstance(referent, Binding) and referent.kind == "variable"
    ]
    return [
        value for variable in variables if variable and (value := getattr(parent(variable), "value", None))
    ]


def _aliased(inference: Inference, value: ast.expr, depth: int) -> Values:
    if not isinstance(value, ast.Call):
        return described(inference, value, depth)
    if real_name(value) == "TypeVar" and value.args:
        bounds = [keyword.value for keyword in value.keywords if keyword.arg == "bound"] or value.args[1:]
        bound = union(described(inference, node, depth) for node in bounds) or ANYTHING
        return (TypeVariable(string_of(value.args[0]) or "", bound),)
    if real_name(value) == "NewType" and len(value.args) == 2:
        return described(inference, value.args[1], depth)
    return union([map(instance_of, inference.evaluate(value, depth))])


def _generic(inference: Inference, node: ast.Subscript, depth: int) -> Values:
    name, written = real_name(node.value), arguments_of(node)
    own = [value for value in inference.evaluate(node.value, min(depth, 2)) if isinstance(value, ClassValue)]
    if name == "Literal" or not written:
        return (External("builtins.str()"),)
    if not own and name in _TRANSPARENT:
        return described(inference, written[0], depth)
    arguments = tuple(described(inference, expression, depth) for expression in written)
    if own:
        return (Instance(own[0].symbol, type_arguments=arguments),)
    if name in ("Optional", "Union"):
        return union([*arguments, [NONE] if name == "Optional" else []])
    if name in ("type", "Type"):
        return union([map(class_of, arguments[0])])
    if name == "Coroutine":
        return arguments[-1]
    if name == "Callable":
        return (Container("callable", arguments[-1:]),)
    if name.lower() == "tuple" and not (isinstance(written[-1], ast.Constant) and written[-1].value is ...):
        return (Container("tuple", arguments),)
    if name.lower() in _MAPPINGS and len(arguments) == 2:
        return (Container("mapping", arguments),)
    if aliases := _aliases(inference, node.value, depth):
        return _aliased(inference, aliases[0], depth - 1)
    is_plain = len(arguments) == 1 or name.lower() == "tuple" or name in _FIRST_ARGUMENT_IS_YIELDED
    return (Container("iterable", arguments[:1]),) if is_plain else described(inference, node.value, depth)
