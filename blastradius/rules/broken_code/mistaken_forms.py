"""New code that Python accepts, and that cannot do what it was written for."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.rules.broken_code.edited import may_be_data
from blastradius.rules.broken_code.format_strings import format_fault
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.expected_errors import expects, expects_missing
from blastradius.semantic.inference.values import Instance
from blastradius.semantic.program import SHALLOW, Program
from blastradius.semantic.shapes.returns import shapes_of
from blastradius.syntax.ancestry import ancestors, chunk_of, holder_of, parent
from blastradius.syntax.flow import can_finish, conditions_at, reaching
from blastradius.syntax.nodes import blocks, dotted, last_name
from blastradius.syntax.qualified import qualified_name, refers_to
from blastradius.syntax.symbols import Symbol

_KINDS = (ast.BinOp, ast.Call, ast.Attribute, ast.Subscript, ast.BoolOp)


@detector("unsupported-operation")
def mistaken_form(patch: Patch) -> Iterator[Evidence]:
    head = patch.head
    for change, node in patch.new_nodes(*_KINDS):
        message = "" if head.is_test(change.symbol) else _fault_of(head, node)
        if not message or any(_fault_of(patch.base, earlier) for earlier in patch.origins(node)):
            continue
        is_expected = expects(head, node, "TypeError", "KeyError", "RuntimeError")
        if not is_expected and not may_be_data(head, change.symbol.path):
            yield Evidence(node, message, holder_of(node), at_most="warning", gives_way=True)


def _fault_of(program: Program, node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        faults = (find(program, node) for find in (_uncalled, _read_only, _message_of_error, _not_a_row))
        return next(filter(None, faults), "")
    if isinstance(node, ast.BoolOp):
        is_caught = getattr(parent(node), "type", None) is node
        return "this catches only one of the classes; several go in a tuple" if is_caught else ""
    return format_fault(program, node) or _unraised(program, node) or _shrinks_its_loop(program, node)


def _uncalled(program: Program, node: ast.Attribute) -> str:
    """`if order.is_paid:`, for a method."""
    test: ast.AST = node
    while isinstance(above := parent(test), ast.BoolOp | ast.UnaryOp):
        test = above
    method = _member(program, node) if getattr(above, "test", None) is test else None
    if not method or not method.owner or {*method.decorators} - {"classmethod", "staticmethod"}:
        return ""
    family = [*program.classes.lineage(method.owner), *program.classes.subclasses(method.owner)]
    others = [other for cls in family if (other := cls.member(node.attr))]
    if any(node.attr in cls.stores for cls in family) or any(
        not other.function or other.is_property for other in others
    ):
        return ""
    return f"{method.qualname} is a method and is not called, so it always counts as true"


def _read_only(program: Program, node: ast.Attribute) -> str:
    member, classes = _member(program, node) if isinstance(node.ctx, ast.Store) else None, program.classes
    if not member or not member.owner or member.decorators != ["property"] or classes.overrides(member):
        return ""
    holders = program.values(node.value, SHALLOW)
    if not all(
        isinstance(one, Instance) and not classes.lookup(one.symbol, "__setattr__") for one in holders
    ):
        return ""
    is_expected = expects_missing(program, node, node.attr)
    return "" if is_expected else f"{member.qualname} is a property without a setter, and cannot be assigned"


def _member(program: Program, node: ast.Attribute) -> Symbol | None:
    """The one `def` that the attribute stands for."""
    members = program.named(node, SHALLOW)
    return members[0] if len(members) == 1 and members[0].function and len(members[0].bindings) == 1 else None


def _message_of_error(program: Program, node: ast.Attribute) -> str:
    """Python 2's `error.message`, in a handler of a built-in class."""
    caught = node.value
    if node.attr != "message" or not isinstance(caught, ast.Name) or not isinstance(node.ctx, ast.Load):
        return ""
    classes = [qualified_name(getattr(binding, "type", None)) for binding in reaching(caught)]
    if len(classes) != 1 or not classes[0].startswith("builtins.") or any(conditions_at(node)):
        return ""
    message = (
        f"{classes[0].removeprefix('builtins.')} has no attribute 'message', so the handler itself fails"
    )
    return "" if expects_missing(program, node, node.attr) else message


def _not_a_row(program: Program, node: ast.Attribute) -> str:
    if "objects" not in chunk_of(node).named or not isinstance(node.ctx, ast.Load):
        return ""
    from blastradius.frameworks.orm.query_results import taken_for_a_row

    given = taken_for_a_row(program, node)
    return given and f"this is {given}, and only a row has the field '{node.attr}'"


def _unraised(program: Program, node: ast.AST) -> str:
    name = last_name(node)
    if not isinstance(node, ast.Call) or not isinstance(parent(node), ast.Expr) or not name[:1].isupper():
        return ""
    if own := program.named(node.func):
        names = program.classes.outside_bases(own[0]) if own[0].kind == "class" else []
    else:  # a library's method may be spelled like a class, as `window.ShowError`
        names = program.outside_names(node.func) if isinstance(node.func, ast.Name) else []
    is_exception = any(base.endswith(("Error", "Exception")) for base in names)
    return f"this {name} is made and never raised" if is_exception else ""


def _shrinks_its_loop(program: Program, node: ast.AST) -> str:
    """`del table[key]` or `table.pop(key)`, in a loop over the table's own keys that then goes on."""
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Del):
        table, key = dotted(node.value), dotted(node.slice)
    elif isinstance(node, ast.Call) and refers_to(node, ".pop") and node.args:
        table, key = dotted(getattr(node.func, "value", None)), dotted(node.args[0])
    else:
        return ""
    for child, loop in ancestors(node) if table and key else ():
        block = next((own for own in blocks(loop) if child in own), []) if isinstance(loop, ast.stmt) else []
        if not can_finish(block) and not isinstance(block[-1], ast.Continue):
            break
        if isinstance(loop, ast.For) and key == dotted(getattr(loop.target, "elts", [loop.target])[0]):
            walked = loop.iter
            if isinstance(walked, ast.Call) and isinstance(view := walked.func, ast.Attribute):
                walked = view.value if view.attr in ("items", "keys") else walked
            if dotted(walked) == table and all(shape.kind == "dict" for shape in shapes_of(program, walked)):
                return f"{table} loses a key while the loop walks it, which raises RuntimeError"
    return ""
