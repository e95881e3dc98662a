"""Where a node stands: its parent, statement, scope, symbol and span."""

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from blastradius.syntax.chunks import Chunk
from blastradius.syntax.nodes import Comprehension, DefinitionNode, end, start, targets_of
from blastradius.syntax.symbols import Module, Symbol

N = TypeVar("N", bound=ast.AST)
_DEFINITIONS = {ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef}
_COMPREHENSIONS = {ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp}


class Span(NamedTuple):
    """Lines and columns count from 1, columns in code points; `end_column` is exclusive."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int


def parent(node: ast.AST) -> ast.AST | None:
    """The node directly above; None at the top of a chunk."""
    linked: Any = node
    above: ast.AST | None = linked._parent
    return above


def chunk_of(node: ast.AST) -> Chunk:
    """The chunk that the node was parsed in."""
    linked: Any = node
    chunk: Chunk = linked._chunk
    return chunk


def module_of(node: ast.AST) -> Module:
    """The file that the node is in."""
    return chunk_of(node).module


def ancestors(node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Each (child, parent) pair on the way up to the top of the chunk."""
    while (above := parent(node)) is not None:
        yield node, above
        node = above


def is_within(node: ast.AST, outer: ast.AST) -> bool:
    """Whether the node is `outer` or lies below it."""
    return node is outer or any(above is outer for _, above in ancestors(node))


def statement_of(node: ast.AST) -> ast.stmt:
    """The innermost statement that holds the node, or the node itself."""
    while not isinstance(node, ast.stmt):
        above = parent(node)
        assert above is not None
        node = above
    return node


def call_of(node: ast.AST) -> ast.Call | None:
    """The call in which this node is what is being called."""
    above = parent(node)
    return above if isinstance(above, ast.Call) and above.func is node else None


def decorated_by(node: ast.AST) -> DefinitionNode | None:
    """The definition that this node is a decorator of."""
    above = parent(node)
    return above if isinstance(above, DefinitionNode) and node in above.decorator_list else None


def scope_of(node: ast.AST) -> ast.AST | None:
    """The function, lambda, class or comprehension in which the node runs; None for the chunk's own scope."""
    child: Any = node
    if type(node) is ast.arg:
        return parent(child._parent)
    passed, scope = [], None
    while (above := child._parent) is not None:
        if "_scope" in child.__dict__:
            scope = child._scope
            break
        passed.append(child)
        kind = type(above)
        if kind is ast.comprehension and child is above.iter and above is above._parent.generators[0]:
            above = above._parent  # the first iterable is evaluated outside the comprehension
        elif (
            kind in _COMPREHENSIONS
            or (kind in _DEFINITIONS and isinstance(child, ast.stmt))
            or (kind is ast.Lambda and child is above.body)
        ):
            scope = above
            break
        child = above
    for below in passed:  # so that a deep expression is climbed once
        below._scope = scope
    found: ast.AST | None = scope
    return found


def symbol_of(node: ast.AST) -> Symbol:
    """The function, class body or module whose code this node is."""
    scope = scope_of(node)
    while isinstance(scope, ast.Lambda | Comprehension):
        scope = scope_of(scope)
    return defined_by(scope) if isinstance(scope, DefinitionNode) else chunk_of(node).scope


def defined_by(definition: DefinitionNode) -> Symbol:
    """The symbol of a `def` or `class` statement."""
    known = vars(definition)
    if "_symbol" not in known:
        around = symbol_of(definition)
        known["_symbol"] = around.member(definition.name) or around
    symbol: Symbol = known["_symbol"]
    return symbol


def holder_of(node: ast.AST) -> Symbol:
    """The symbol that the node is a part of: like `symbol_of`, but a decorator or default belongs to its
    definition, and the value of a constant or field to that constant or field."""
    statement = statement_of(node)
    if isinstance(statement, DefinitionNode):
        return defined_by(statement)
    around = symbol_of(statement)
    if around.kind != "function" and isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        for target in targets_of(statement):
            if isinstance(target, ast.Name):
                return around.member(target.id) or around
    return around


def chunks_of(symbol: Symbol) -> list[Chunk]:
    """The chunks that hold the symbol's own code."""
    module = symbol.module
    if symbol.kind not in ("module", "class"):
        return list(dict.fromkeys(module.chunk_at(binding.line) for binding in symbol.bindings))
    outline, scope = module.outline, symbol.qualname if symbol.main else ""
    own = [
        module.chunk(number)
        for number, holder in enumerate(outline.chunk_scopes)
        if holder == scope and number not in module.function_chunks
    ]
    return list(dict.fromkeys([*(module.chunk_at(binding.line) for binding in symbol.bindings), *own]))


def nodes_in(symbol: Symbol, *kinds: type[N]) -> list[N]:
    """The nodes of these kinds in the symbol's own code, in the order of the text.

    Lambdas and comprehensions are included; nested functions and classes are symbols of their own.
    """
    belongs_to = holder_of if symbol.kind == "variable" else symbol_of
    found = [node for chunk in chunks_of(symbol) for node in chunk.nodes if isinstance(node, kinds)]
    return sorted([node for node in found if belongs_to(node) is symbol], key=start)


def is_generator(function: Symbol) -> bool:
    """Whether the function's own code yields."""
    node = function.function
    return node is not None and any(
        type(part) in (ast.Yield, ast.YieldFrom) and scope_of(part) is node for part in chunk_of(node).nodes
    )


def in_annotation(node: ast.AST) -> bool:
    """Whether the node is part of a type annotation."""
    for child, above in ancestors(node):
        if child is getattr(above, "annotation", None) or child is getattr(above, "returns", None):
            return True
        if isinstance(above, ast.stmt):
            break
    return False


def span_of(node: ast.AST) -> Span:
    """The node's span; for a definition or another compound statement, that of its first line."""
    module = module_of(node)
    (line, offset), (end_line, end_offset) = start(node), end(node)
    if isinstance(node, ast.stmt | ast.ExceptHandler) and hasattr(node, "body"):
        end_line, end_offset = line, len(module.parsable_lines[line - 1].rstrip().encode())
    return Span(
        module.path, line, _column(module, line, offset), end_line, _column(module, end_line, end_offset)
    )


def _column(module: Module, line: int, byte_offset: int) -> int:
    text = module.parsable_lines[line - 1]
    return len(text.encode()[:byte_offset].decode(errors="ignore")) + 1


def text_of(node: ast.AST) -> str:
    """The source of an expression or a simple statement, as it is written."""
    span = span_of(node)
    lines = module_of(node).lines[span.line - 1 : span.end_line]
    lines[-1] = lines[-1][: span.end_column - 1]
    return "\n".join(lines)[span.column - 1 :]
