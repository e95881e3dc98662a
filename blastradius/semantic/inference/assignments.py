"""The value that a parameter, assignment, loop, `with`, `except` or import gives to a name."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from blastradius.semantic.inference import calls, containers, type_hints
from blastradius.semantic.inference.values import (
    ANYTHING,
    UNKNOWN,
    ClassValue,
    Container,
    External,
    Instance,
    Parameter,
    TypeVariable,
    Values,
    guessed,
    is_informative,
    takes_class,
    union,
)
from blastradius.syntax.ancestry import defined_by, parent, scope_of
from blastradius.syntax.nodes import DefinitionNode, FunctionNode
from blastradius.syntax.qualified import real_name

if TYPE_CHECKING:
    from blastradius.semantic.inference.evaluator import Inference


def bound_value(inference: Inference, binding: ast.AST, depth: int) -> Values:
    """What one binding may give to its name."""
    if isinstance(binding, ast.arg):
        return _parameter(inference, binding, depth)
    if isinstance(binding, ast.alias | DefinitionNode):
        return inference.of_referents(inference.named_by(binding), depth)
    if isinstance(binding, ast.ExceptHandler) and binding.type:
        return type_hints.instances_of(inference, binding.type, depth - 1)
    if isinstance(binding, ast.MatchAs) and isinstance(binding.pattern, ast.MatchClass):
        return type_hints.instances_of(inference, binding.pattern.cls, depth - 1)
    return declared(inference, binding, depth) or _assigned(inference, binding, depth) or ANYTHING


def declared(inference: Inference, binding: ast.AST, depth: int) -> Values:
    """What the binding's annotation says, if it has one that says anything."""
    holder = binding if isinstance(binding, ast.arg) else parent(binding)
    annotation = holder.annotation if isinstance(holder, ast.arg | ast.AnnAssign) else None
    found = type_hints.described(inference, annotation, depth) if annotation else ()
    return found if is_informative(found) and not _says_little(found, holder) else ()


def _says_little(described: Values, holder: ast.AST | None) -> bool:
    """`Callable` and `dict[str, Any]` say less than the value that is assigned."""
    if not isinstance(holder, ast.AnnAssign) or holder.value is None:
        return False
    if isinstance(holder.value, ast.Dict | ast.List | ast.Tuple | ast.Set):
        filled = any(isinstance(node, ast.expr) for node in ast.iter_child_nodes(holder.value))
        return filled and not any(_holds_instances(value) for value in described)
    return all(isinstance(value, Container) and value.kind == "callable" for value in described)


def _holds_instances(value: object) -> bool:
    return isinstance(value, Container) and any(isinstance(option, Instance) for option in value.items[-1])


def _parameter(inference: Inference, node: ast.arg, depth: int) -> Values:
    arguments, function = parent(node), scope_of(node)
    assert isinstance(arguments, ast.arguments)
    said = declared(inference, node, depth)
    if node is arguments.vararg:
        return (Container("iterable", (said or ANYTHING,)),)
    if node is arguments.kwarg:
        return (Container("mapping", (ANYTHING, said or ANYTHING)),)
    if not isinstance(function, FunctionNode):
        return ANYTHING
    symbol = defined_by(function)
    is_first = node in (arguments.posonlyargs or arguments.args)[:1]
    if symbol.owner and is_first and "staticmethod" not in map(real_name, function.decorator_list):
        if not takes_class(symbol):
            return (Instance(symbol.owner, is_self=True),)
        return (ClassValue(symbol.owner, exact=False, is_self=True),)
    if said and not any(isinstance(value, Container) and value.kind == "callable" for value in said):
        return _or_passed(said, node)
    if fixture := inference.fixtures.requested(symbol, node.arg):
        return guessed(calls.provided(inference, fixture, depth - 1))
    # Only objects: whether a row's None or literal reaches a line depends on the rest of the row.
    given = union(
        inference.values(value, depth - 1) for value in inference.fixtures.given(symbol).get(node.arg, ())
    )
    if objects := [value for value in given if isinstance(value, Instance | ClassValue | External)]:
        return guessed(value if value in objects else UNKNOWN for value in given)
    return (Parameter(node), *said)


def _or_passed(said: Values, node: ast.arg) -> Values:
    """An unbounded type variable says nothing of the argument."""
    is_open = all(isinstance(value, TypeVariable) and not is_informative(value.bound) for value in said)
    return (Parameter(node),) if is_open else said


def _assigned(inference: Inference, target: ast.AST, depth: int) -> Values:
    above = parent(target)
    if isinstance(above, ast.Assign | ast.NamedExpr | ast.AnnAssign):
        return inference.evaluate(above.value, depth) if above.value else ANYTHING
    if isinstance(above, ast.AugAssign):
        return (External("builtins.list()"),) if isinstance(above.value, ast.List) else (UNKNOWN,)
    if isinstance(above, ast.For | ast.AsyncFor | ast.comprehension):
        left = depth - isinstance(above, ast.comprehension)
        return containers.elements(inference, inference.values(above.iter, left), left)
    if isinstance(above, ast.withitem):
        return union(
            calls.entered(inference, value, depth) for value in inference.values(above.context_expr, depth)
        )
    if isinstance(above, ast.Starred):
        whole = inference.settle(_assigned(inference, parent(above) or above, depth), depth)
        return (Container("iterable", (containers.elements(inference, whole, depth),)),)
    if isinstance(above, ast.Tuple | ast.List) and isinstance(target, ast.expr):
        whole = inference.settle(_assigned(inference, above, depth), depth)
        position = above.elts.index(target)
        if any(isinstance(element, ast.Starred) for element in above.elts[:position]):
            position -= len(above.elts)
        return containers.at_position(inference, whole, position, depth)
    return ANYTHING
