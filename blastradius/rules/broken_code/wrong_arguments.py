"""A call passes a value on which the callee fails."""

import ast
import re
from collections.abc import Iterator

from blastradius.diff.impact.patch_impact import impact_of
from blastradius.diff.patch import Patch
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.program import SHALLOW, Program
from blastradius.semantic.shapes.checks import is_checked, is_shape_checked
from blastradius.semantic.shapes.faults import failure
from blastradius.semantic.shapes.results import variable_uses
from blastradius.semantic.shapes.returns import shapes_of
from blastradius.semantic.shapes.shape import Kind, Shape
from blastradius.semantic.witness.types import classes_in
from blastradius.syntax.ancestry import scope_of
from blastradius.syntax.flow import assigned_expressions, conditions_at
from blastradius.syntax.handlers import handlers_around
from blastradius.syntax.nodes import Comprehension, passed_values
from blastradius.syntax.signatures import Signature
from blastradius.syntax.symbols import Symbol

_KINDS: dict[str, Kind] = {
    "None": "none",
    "bool": "bool",
    "int": "number",
    "float": "number",
    "str": "str",
    "bytes": "bytes",
    "tuple": "tuple",
    "list": "list",
    "set": "set",
    "dict": "dict",
    "Generator": "iterator",
}
_NUMBERS = {"int", "bool", "float", "complex"}
_CONCRETE = {
    *_KINDS,
    "Sized",
    "Buffer",
    "PathLike",
    "SupportsIndex",
    "Pattern",
    "bytearray",
    "datetime",
    "timedelta",
    "date",
    "tzinfo",
    "Iterable",
} - {"Generator"}


@detector("wrong-argument-type")
def wrong_argument_type(patch: Patch) -> Iterator[Evidence]:
    """For values that are written out at the call. The type checker adds those that it infers."""
    head = patch.head
    calls = [call for change, call in patch.new_nodes(ast.Call) if not head.is_test(change.symbol)]
    for change in patch.source_changes:
        if change.head and change.head.function and change.changes_behaviour:
            uses = [
                getattr(dependent, "use", None) for dependent in impact_of(patch).dependents_of(change.head)
            ]
            calls += [call for use in uses if (call := getattr(use, "call", None))]
    for call in dict.fromkeys(calls):
        for argument, callee, why in _failures(head, call):
            if not any(any(_failures(patch.base, earlier)) for earlier in patch.origins(call)):
                yield Evidence(argument, why, callee, gives_way=True)


def _failures(program: Program, call: ast.Call) -> Iterator[tuple[ast.expr, Symbol, str]]:
    shapes = {value: shape for value in passed_values(call) if (shape := _written(program, value))}
    callees = program.callees(call, SHALLOW) if shapes else []
    if (
        len(callees) != 1
        or callees[0].confidence == "possible"
        or not (function := callees[0].symbol.function)
    ):
        return
    callee = callees[0].symbol
    for parameter, value in Signature.of(function).bind(callees[0].arguments).given.items():
        if value in shapes and (
            why := body_failure(program, callee, parameter, shapes[value], is_declared=False)
        ):
            if not any(handler.is_expectation for handler in handlers_around(call)) and not expects(
                program, call, "TypeError", "AttributeError"
            ):
                yield value, callee, why


def _written(program: Program, value: ast.expr) -> Shape | None:
    sources = assigned_expressions(value) if isinstance(value, ast.Name) else [value]
    shape = written_shape(program, sources[0]) if len(sources) == 1 else None
    return shape if shape and (shape.kind != "none" or sources[0] is value) else None


def written_shape(program: Program, node: ast.expr) -> Shape | None:
    """For a constant, a display or a comprehension."""
    if isinstance(node, ast.Dict):
        return Shape("dict", node)
    is_written = isinstance(
        node, ast.Constant | ast.List | ast.Tuple | ast.Set | ast.JoinedStr | Comprehension
    )
    return shapes_of(program, node)[0] if is_written else None


def shape_of_class(name: str, ours: Symbol | None, node: ast.AST) -> Shape | None:
    """For a class that the type checker names: a built-in one, or one of the project's."""
    if ours and not name.startswith("type["):
        return Shape("instance", node, cls=ours)
    return Shape(_KINDS[name], node) if name in _KINDS else None


def body_failure(
    program: Program, callee: Symbol, parameter: str, shape: Shape, is_declared: bool
) -> str | None:
    """How the callee fails on such a value. Unless an annotation rules the value out, it must always fail."""
    node = callee.function
    params = (
        [param for param in ast.walk(node.args) if isinstance(param, ast.arg) and param.arg == parameter]
        if node
        else []
    )
    for use in variable_uses(params[0]) if params else ():
        error = failure(program, use, shape, 0)
        if error not in ("TypeError", "AttributeError") or not use.is_sole or scope_of(use.node) is not node:
            continue
        is_conditional = any(conditions_at(use.node)) and (not is_declared or shape.kind == "none")
        if (
            is_conditional
            or is_shape_checked(use.node)
            or is_checked(program, use.node)
            or any(handlers_around(use.node))
        ):
            return None
        if not program.keeps_signature(callee) or (
            callee.owner and not callee.is_special and program.classes.overrides(callee)
        ):
            return None
        if shape.cls and program.classes.subclasses(shape.cls):
            return None
        place = f"{callee.path}:{use.node.lineno}"
        name = callee.owner.name if callee.owner and callee.is_special else callee.name
        return f"{name}() gets {shape.described()} for '{parameter}', and raises {error} on it at {place}"
    return None


def clashes(function: str, given: str, declared: str) -> bool:
    """Whether the standard library refuses the class. It never checks what a container holds."""
    if function == "str.join":
        return re.fullmatch(r"\w+\[(?:int|float|bytes)(?:, \w+)*\]", given) is not None
    (name,), wanted = classes_in(given), classes_in(declared)
    owner = function.rpartition(".")[0].rpartition(".")[2]
    is_generic = re.search(
        r"(?i)list|dict|set|deque|queue|mapping|sequence|counter|future|contextvar|logg",
        f"{owner} {function}",
    )
    if (
        is_generic
        or name in wanted
        or name not in {*_KINDS, "Path", "datetime", "date", "timedelta"}
        or not wanted <= _CONCRETE
    ):
        return False
    if "Iterable" in wanted:
        return name in (*_NUMBERS, "None")
    if name in _NUMBERS and wanted & _NUMBERS:
        return False
    containers = {"list", "tuple", "set"}
    # A stub that lists several containers copies an `isinstance`; one container stands for any.
    return (
        name != "None"
        and (name not in containers or len(wanted & containers) != 1)
        and (name != "Path" or owner in ("str", "Pattern", "re"))
    )
