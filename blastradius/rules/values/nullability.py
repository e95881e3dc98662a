"""Whether a call or an attribute of the project may give None, and where that would fail."""

import ast

from blastradius.model.grades import Confidence
from blastradius.rules.values.field_checks import is_known_set
from blastradius.rules.values.made_arguments import passes_validation
from blastradius.semantic.definitions import declared_value, own_attributes
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.inference.attributes import queues
from blastradius.semantic.inference.nullness import admits_none, is_nullable_column
from blastradius.semantic.inference.values import ClassValue, Instance, is_informative
from blastradius.semantic.program import SHALLOW, Callee, Program
from blastradius.semantic.shapes.checks import is_guarded, is_looked_up_first
from blastradius.semantic.shapes.faults import failure
from blastradius.semantic.shapes.results import ResultUse, result_uses
from blastradius.semantic.shapes.returns import keeps_result, result_shapes, returned_shapes
from blastradius.semantic.shapes.shape import Shape
from blastradius.semantic.word_search import only_method_named
from blastradius.syntax.ancestry import parent, symbol_of
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.flow import is_parameter
from blastradius.syntax.nodes import FunctionNode, dotted, is_none
from blastradius.syntax.signatures import RECEIVER, Arguments
from blastradius.syntax.symbols import Symbol

_INFERENCE_DEPTH = SHALLOW + 1
# In statements. Running off the end is a way to say "not found" in a short function, where one sees it. The
# last loop or `if` of a longer one mostly rests on what came before, and its author knows that it returns.
_LONGEST_SEARCH = 6
_LONGEST_CHOICE = 3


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
            function, is_awaited = callee.symbol, isinstance(parent(value), ast.Await)
            if isinstance(function.node, ast.AsyncFunctionDef) == is_awaited and _is_plain(function):
                shapes = [] if queues(value, function) else result_shapes(program, callee)
                if _means_none(program, function, shapes) and not passes_validation(program, callee, shapes):
                    return function, callee.confidence
        return None
    if any(isinstance(operand, ClassValue) for operand in program.values(value.value, _INFERENCE_DEPTH)):
        return None  # on a model's class, a field stands for its column
    members = program.named(value, _INFERENCE_DEPTH) or _stored_fields(program, value)
    confidence: Confidence = "certain" if members else "likely"
    for member in members or _of_namesake_class(program, value) or _only_field_named(program, value):
        if member.is_property and _means_none(program, member, returned_shapes(program, member)):
            return member, confidence
        if (
            member.kind != "function"
            and not _is_narrowed(program, member, value)
            and _is_optional_field(program, member, value)
            and not is_known_set(program, value)
        ):
            return member, confidence
    return None


def _by_name(program: Program, call: ast.Call) -> list[Callee]:
    """An injected collaborator has no type that we can see, but only one method may have this name."""
    method = call.func
    if not isinstance(method, ast.Attribute) or "_" not in method.attr.strip("_"):
        return []
    is_known = is_informative(program.values(method.value, _INFERENCE_DEPTH))
    found = None if is_known else only_method_named(program, method.attr)
    return [Callee(found, "possible", Arguments.of(call).after(RECEIVER))] if found else []


def _of_namesake_class(program: Program, value: ast.Attribute) -> list[Symbol]:
    """An untyped parameter `order` is taken for the project's only class `Order`."""
    if not is_parameter(value.value) or is_informative(program.values(value.value, _INFERENCE_DEPTH)):
        return []
    name = dotted(value.value).title().replace("_", "")
    classes = program.files.definitions(name) if program.is_rare_name(name) else []
    return [symbol for cls in classes[:1] if (symbol := cls.member(value.attr)) and not program.is_test(cls)]


def _only_field_named(program: Program, value: ast.Attribute) -> list[Symbol]:
    """For an object of unknown class: the one field of this name, if its own file tests it before use."""
    name = value.attr
    if "_" not in name.strip("_") or is_informative(program.values(value.value, _INFERENCE_DEPTH)):
        return []
    fields = [
        symbol
        for module in program.files.modules(sorted(program.files.containing(name, WordContext.BARE)))
        for symbol in module.named(name)
        if symbol.owner
    ]
    if len(fields) != 1 or not is_none(declared_value(fields[0])):
        return []
    reads = [node for node in fields[0].module.mentions(name, ".") if isinstance(node, ast.Attribute)]
    is_tested = any(use.how in ("tested", "compared") for read in reads for use in result_uses(read))
    return fields if is_tested else []


def _is_plain(function: Symbol) -> bool:
    """Overloads tie the result to the arguments, and a decorator may replace it."""
    return len(function.bindings) == 1 and not function.is_special and keeps_result(function)


def _means_none(program: Program, function: Symbol, shapes: list[Shape]) -> bool:
    nones = [shape.node for shape in shapes if shape.kind == "none"]
    if not nones or len(nones) == len(returned_shapes(program, function)):
        return False  # what gives nothing but None is a hook for subclasses
    node = function.function
    if node and node.returns:
        return admits_none(program.inference, node.returns)
    # Ignore an implicit None from a nested callee.
    is_written = any(not isinstance(none, FunctionNode) for none in nones)
    return is_written or (node is not None and node in nones and _ends_as_search(node.body))


def _ends_as_search(body: list[ast.stmt]) -> bool:
    """A chain of `if` and `elif` is usually exhaustive; a short search that finds nothing is not."""
    last = body[-1]
    if isinstance(last, ast.If):
        return not last.orelse and len(body) <= _LONGEST_CHOICE
    return (
        len(body) <= _LONGEST_SEARCH
        if isinstance(last, ast.For | ast.AsyncFor)
        else isinstance(last, ast.Try)
    )


def _stored_fields(program: Program, value: ast.Attribute) -> list[Symbol]:
    """The classes whose methods assign the attribute, where no class body declares it."""
    receivers = [
        one.symbol for one in program.values(value.value, _INFERENCE_DEPTH) if isinstance(one, Instance)
    ]
    return [cls for own in receivers for cls in program.classes.lineage(own) if value.attr in cls.stores]


def _is_narrowed(program: Program, member: Symbol, value: ast.Attribute) -> bool:
    """Whether a subclass sets the field itself, and so may promise more than the base class declares."""
    storing, declaring = _stored_fields(program, value), member.owner or member
    return any(cls is not declaring and program.classes.is_subclass(cls, declaring) for cls in storing)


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
            return admits_none(program.inference, statement.annotation)
        if isinstance(statement, ast.Assign) and isinstance(column := statement.value, ast.Call):
            return is_nullable_column(column)
        if isinstance(statement, ast.Assign) and is_none(statement.value) and member.kind == "class":
            return _is_checked_by_peers(program, member, value)
    return False


def _is_checked_by_peers(program: Program, cls: Symbol, value: ast.Attribute) -> bool:
    """For `self.name = None`: whether other methods rely on the attribute, and each of them checks first."""
    relying = [
        read
        for read in own_attributes(cls, value.attr)
        if isinstance(read.ctx, ast.Load) and symbol_of(read) is not symbol_of(value)
        if any(failure(program, use, Shape("none", read), 0) for use in result_uses(read))
    ]
    return bool(relying) and not any(first_unguarded(program, read) for read in relying)
