"""Whether a call or an attribute of the project may give None, and where that would fail."""

from __future__ import annotations

import ast

from blastradius.model.grades import Confidence
from blastradius.rules.values.field_checks import is_known_set
from blastradius.semantic.definitions import own_attributes
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.inference.values import ClassValue, Instance, is_informative
from blastradius.semantic.program import SHALLOW, Callee, Program
from blastradius.semantic.shapes.checks import is_guarded, is_looked_up_first
from blastradius.semantic.shapes.faults import failure
from blastradius.semantic.shapes.results import ResultUse, result_uses
from blastradius.semantic.shapes.returns import is_ruled_out, keeps_result, returned_shapes
from blastradius.semantic.shapes.shape import Shape, declared_shapes
from blastradius.semantic.word_search import only_method_named
from blastradius.syntax.ancestry import chunk_of, parent, symbol_of
from blastradius.syntax.flow import is_parameter
from blastradius.syntax.nodes import FunctionNode, argument, dotted, is_none, start
from blastradius.syntax.signatures import RECEIVER, Arguments
from blastradius.syntax.symbols import Symbol

_INFERENCE_DEPTH = SHALLOW + 1
# In statements. The loop that ends a longer function is an algorithm, which knows that it gets there.
_LONGEST_SEARCH = 6


def first_unguarded(program: Program, value: ast.expr) -> ResultUse | None:
    """The first use of the value that None would break, unless a check comes before it."""
    none = Shape("none", value)
    for use in result_uses(value, through_await=True):
        if error := failure(program, use, none, depth=0 if isinstance(value, ast.Attribute) else 1):
            if expects(program, use.node, error):
                return None
            if not is_guarded(program, use):
                return None if is_looked_up_first(value) else use
    return None


def source_of_none(program: Program, value: ast.Call | ast.Attribute) -> tuple[Symbol, Confidence] | None:
    """The function, property or field through which the expression may be None."""
    if isinstance(value, ast.Call):
        for callee in program.callees(value, _INFERENCE_DEPTH) or _by_name(program, value):
            is_awaited = isinstance(parent(value), ast.Await)
            if isinstance(callee.symbol.node, ast.AsyncFunctionDef) == is_awaited and _is_plain(
                callee.symbol
            ):
                shapes = returned_shapes(program, callee.symbol, callee.arguments)
                if _has_none(
                    program, callee.symbol, [shape for shape in shapes if not is_ruled_out(shape, callee)]
                ):
                    return callee.symbol, callee.confidence
        return None
    if any(isinstance(operand, ClassValue) for operand in program.values(value.value, _INFERENCE_DEPTH)):
        return None  # on a model's class, a field stands for its column
    members = program.named(value, _INFERENCE_DEPTH) or _stored_fields(program, value)
    confidence: Confidence = "certain" if members else "likely"
    for member in members or _of_namesake_class(program, value):
        if member.is_property and _has_none(program, member, returned_shapes(program, member)):
            return member, confidence
        if (
            member.kind != "function"
            and not _is_narrowed(program, member, value)
            and _is_optional_field(program, member, value)
            and not _was_set(value)
            and not is_known_set(program, value)
        ):
            return member, confidence
    return None


def _by_name(program: Program, call: ast.Call) -> list[Callee]:
    """An injected collaborator has no type that we can see, but only one method may have this name."""
    method = call.func
    if not isinstance(method, ast.Attribute) or "_" not in method.attr.strip("_"):
        return []
    if not program.is_rare_name(method.attr) or is_informative(
        program.values(method.value, _INFERENCE_DEPTH)
    ):
        return []
    found = only_method_named(program, method.attr)
    return [Callee(found, "possible", Arguments.of(call).after(RECEIVER))] if found else []


def _of_namesake_class(program: Program, value: ast.Attribute) -> list[Symbol]:
    """An untyped parameter `order` is taken for the project's only class `Order`."""
    if not is_parameter(value.value) or is_informative(program.values(value.value, _INFERENCE_DEPTH)):
        return []
    name = dotted(value.value).title().replace("_", "")
    classes = program.files.definitions(name) if program.is_rare_name(name) else []
    return [symbol for cls in classes[:1] if (symbol := cls.member(value.attr)) and not program.is_test(cls)]


def _is_plain(function: Symbol) -> bool:
    """Overloads tie the result to the arguments, and a decorator may replace it."""
    return len(function.bindings) == 1 and not function.is_special and keeps_result(function)


def _has_none(program: Program, function: Symbol, shapes: list[Shape]) -> bool:
    nones = [shape for shape in shapes if shape.kind == "none"]
    if not nones or len(nones) == len(returned_shapes(program, function)):
        return False  # what gives nothing but None is a hook for subclasses
    annotation = function.function.returns if function.function else None
    if annotation:
        return any(shape.kind == "none" for shape in declared_shapes(program, annotation))
    # Ignore an implicit None from a nested callee.
    return any(
        _is_meant(none)
        for none in nones
        if none.node is function.node or not isinstance(none.node, FunctionNode)
    )


def _is_meant(none: Shape) -> bool:
    """A chain of `if` without `else` is usually exhaustive; a short search that finds nothing is not."""
    if isinstance(none.node, FunctionNode):
        last = none.node.body[-1]
        if isinstance(last, ast.For | ast.AsyncFor):
            return len(none.node.body) <= _LONGEST_SEARCH
        return isinstance(last, ast.Try) or (
            isinstance(last, ast.If) and not last.orelse and len(none.node.body) <= 3
        )
    return True


def _stored_fields(program: Program, value: ast.Attribute) -> list[Symbol]:
    """The classes whose methods assign the attribute, where no class body declares it."""
    receivers = [
        operand.symbol
        for operand in program.values(value.value, _INFERENCE_DEPTH)
        if isinstance(operand, Instance)
    ]
    return [
        cls for receiver in receivers for cls in program.classes.lineage(receiver) if value.attr in cls.stores
    ]


def _is_narrowed(program: Program, member: Symbol, value: ast.Attribute) -> bool:
    """Whether a subclass sets the field itself, and so may promise more than the base class declares."""
    storing = _stored_fields(program, value)
    declaring = member.owner or member
    return any(
        symbol is not declaring and program.classes.is_subclass(symbol, declaring) for symbol in storing
    )


def _is_optional_field(program: Program, member: Symbol, value: ast.Attribute) -> bool:
    if member.kind == "class":
        lines = member.stores.get(value.attr, ())
        targets = [
            node for line in lines[:1] for node in member.module.chunk_at(line).named.get(value.attr, ())
        ]
        statements = [parent(target) for target in targets if isinstance(target, ast.Attribute)]
    else:
        statements = [parent(member.node)] if member.node and member.owner else []
    for statement in statements:
        if isinstance(statement, ast.AnnAssign):
            return any(shape.kind == "none" for shape in declared_shapes(program, statement.annotation))
        if isinstance(statement, ast.Assign) and isinstance(column := statement.value, ast.Call):
            return getattr(argument(column, "null") or argument(column, "nullable"), "value", None) is True
        if isinstance(statement, ast.Assign) and is_none(statement.value) and member.kind == "class":
            return _is_checked_by_peers(program, member, value)
    return False


def _is_checked_by_peers(program: Program, cls: Symbol, value: ast.Attribute) -> bool:
    """For `self.name = None`: whether other methods rely on the attribute, and each of them checks first."""
    reads = [
        attribute
        for attribute in own_attributes(cls, value.attr)
        if isinstance(attribute.ctx, ast.Load) and symbol_of(attribute) is not symbol_of(value)
    ]
    relying = [
        read
        for read in reads
        if any(failure(program, use, Shape("none", read), 0) for use in result_uses(read))
    ]
    return bool(relying) and not any(first_unguarded(program, attribute) for attribute in relying)


def _was_set(value: ast.Attribute) -> bool:
    """Whether the function itself has assigned the attribute, or already relied on it."""
    return any(
        dotted(node) == dotted(value) and start(node) < start(value)
        for node in chunk_of(value).named.get(value.attr, ())
        if isinstance(getattr(node, "ctx", None), ast.Store) or isinstance(parent(node), ast.Attribute)
    )
