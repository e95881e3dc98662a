"""Takes chunks out of the project's tests, together with the imports and definitions that they need."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from importlib.util import resolve_name

from blastradius.execution.synth.probes import Origin, Probe
from blastradius.semantic.layout import Layout
from blastradius.storage.snapshot.tree import Snapshot
from blastradius.syntax.facts.source import UnreadableError, decode, parse
from blastradius.syntax.nodes import DefinitionNode, FunctionNode, blocks, first_line, last_name, targets_of

_MOST_SETUP = 15


@dataclass
class Borrowed:
    imports: dict[str, str] = field(default_factory=dict)
    statements: list[ast.stmt] = field(default_factory=list)


class SuiteFile:
    """A test module or a conftest. One that cannot be read is empty."""

    def __init__(self, snapshot: Snapshot, path: str, layout: Layout) -> None:
        self.path = path
        self._layout = layout
        try:
            self.text = decode(snapshot.read(path)) if path in snapshot.files else ""
            self.body = parse(self.text).body
        except UnreadableError:
            self.text, self.body = "", []
        self._lines = self.text.split("\n")
        module = layout.module_name(path)
        self._package = module if path.endswith("__init__.py") else module.rpartition(".")[0]

    def is_test(self, node: ast.AST) -> bool:
        """Whether the node is a function that is named as a test."""
        return isinstance(node, FunctionNode) and self._layout.is_test_name(node.name, self.path)

    def text_of(self, statement: ast.stmt) -> str:
        """The statement's lines as written, without their indentation."""
        lines = self._lines[first_line(statement) - 1 : statement.end_lineno]
        indent = lines[0][: statement.col_offset]
        is_alone = not indent.strip() and ";" not in lines[-1][statement.end_col_offset :]
        if not is_alone or (indent and any(quotes in "".join(lines) for quotes in ('"""', "'''"))):
            return ast.unparse(statement)
        return "\n".join(line.removeprefix(indent) for line in lines)

    def function_at(self, line: int) -> tuple[ast.ClassDef | None, FunctionNode] | None:
        for top in self.body:
            owner = top if isinstance(top, ast.ClassDef) else None
            for node in owner.body if owner else [top]:
                if isinstance(node, FunctionNode) and holds(node, line):
                    return owner, node
        return None

    def needed_by(self, names: Iterable[str]) -> Borrowed:
        """The top-level statements that give these names their values."""
        wanted, borrowed = set(names), Borrowed()
        while True:
            found = [step for step in self.body if not _is_import(step) and _touched_by(step) & wanted]
            further = {name for statement in found for name in names_in(statement)} - wanted
            if not further:
                break
            wanted |= further
        borrowed.statements = found
        for statement in self.body:
            borrowed.imports.update(self.imports_in(statement))
        return borrowed

    def imports_in(self, statement: ast.stmt) -> Iterator[tuple[str, str]]:
        for alias in statement.names if isinstance(statement, ast.Import | ast.ImportFrom) else ():
            written = f"import {ast.unparse(alias)}"
            if isinstance(statement, ast.ImportFrom):
                module = "." * statement.level + (statement.module or "")
                if module == "__future__" or statement.level > self._package.count(".") + bool(self._package):
                    continue
                written = f"from {resolve_name(module, self._package)} {written}"
            yield written if alias.name == "*" else alias.asname or alias.name, written

    def probes_at(self, line: int, origin: Origin) -> Iterator[Probe]:
        """The expressions that a test evaluates on this line, each with the statements that prepare it."""
        found = self.function_at(line)
        if found is None:
            return
        *earlier, statement = _statements_up_to(found[1].body, line) or [ast.Pass()]
        managers = list(_managers_around(found[1], statement))
        given = {node.arg for node in ast.walk(found[1].args) if isinstance(node, ast.arg)}
        for expression in evaluated_in(statement):
            wanted, setup = names_in(ast.Tuple([expression, *managers])), list[ast.stmt]()
            for before in reversed(earlier):
                if not _is_import(before) and _touched_by(before) & wanted:
                    setup.insert(0, before)
                    is_replaced = isinstance(before, ast.Assign)
                    wanted = (wanted - bound_by(before) if is_replaced else wanted) | names_in(before)
            borrowed = self.needed_by(wanted)
            setup[:0] = borrowed.statements
            imports = borrowed.imports | {
                name: line for before in earlier for name, line in self.imports_in(before)
            }
            if not wanted & given and len(setup) <= _MOST_SETUP:
                lines, within = tuple(map(ast.unparse, setup)), tuple(map(ast.unparse, managers))
                yield Probe(
                    ast.unparse(expression), lines, (), imports, origin, is_direct=False, within=within
                )


def names_in(node: ast.AST) -> set[str]:
    """The names that it reads. A fixture's parameters count, since they name fixtures."""
    names = {
        inner.id
        for inner in ast.walk(node)
        if isinstance(inner, ast.Name) and isinstance(inner.ctx, ast.Load)
    }
    if isinstance(node, ast.AugAssign):
        return names | bound_by(node)
    return names | parameters_in(node) if is_fixture(node) else names


def parameters_in(node: ast.AST) -> set[str]:
    return {inner.arg for inner in ast.walk(node) if isinstance(inner, ast.arg)}


def is_fixture(node: ast.AST) -> bool:
    return isinstance(node, FunctionNode) and any(
        last_name(decorator) == "fixture" for decorator in node.decorator_list
    )


def _is_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)


def holds(statement: ast.stmt, line: int) -> bool:
    return first_line(statement) <= line <= (statement.end_lineno or 0)


def bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, DefinitionNode):
        return {statement.name}
    return {target.id for target in targets_of(statement) if isinstance(target, ast.Name)}


def _touched_by(statement: ast.stmt) -> set[str]:
    """The names that a statement binds, or whose object it changes, as `cart.add(...)` may."""
    touched = bound_by(statement)
    if isinstance(statement, DefinitionNode):
        return touched
    changed = [statement.value] if isinstance(statement, ast.Expr) else targets_of(statement)
    for node in changed:
        node = node.func if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) else node
        while isinstance(node, ast.Attribute | ast.Subscript):
            node = node.value
        touched |= {node.id} if isinstance(node, ast.Name) else set()
    return touched.union(*(_touched_by(inner) for block in blocks(statement) for inner in block))


def _statements_up_to(block: list[ast.stmt], line: int) -> list[ast.stmt]:
    """What runs before the line, and last the simple statement on it."""
    for index, statement in enumerate(block):
        if holds(statement, line):
            inner = next(
                filter(None, (_statements_up_to(block, line) for block in blocks(statement))), [statement]
            )
            if isinstance(statement, ast.For) and inner != [statement]:
                first = f"{ast.unparse(statement.target)} = next(iter({ast.unparse(statement.iter)}))"
                inner = [*ast.parse(first).body, *inner]
            return [*block[:index], *inner]
    return []


def _managers_around(test: FunctionNode, statement: ast.stmt) -> Iterator[ast.expr]:
    """Those that prepare, not those that check."""
    for node in ast.walk(test):
        if isinstance(node, ast.With) and any(statement in ast.walk(step) for step in node.body):
            yield from (item.context_expr for item in node.items if not is_check(item.context_expr))


def is_check(node: ast.AST) -> bool:
    return last_name(node).startswith(("assert", "raises", "warns", "subTest"))


def evaluated_in(node: ast.AST | None) -> Iterator[ast.expr]:
    """The computations that a statement checks, without the checking."""
    parts: list[ast.expr] = []
    match node:
        case ast.Assert(test=part) | ast.Expr(value=part) | ast.Assign(value=part) | ast.Lambda(body=part):
            parts = [part]
        case ast.Await(value=part) | ast.UnaryOp(op=ast.Not(), operand=part):
            parts = [part]
        case ast.Compare():
            parts = [node.left, *node.comparators]
        case ast.BoolOp():
            parts = node.values
        case ast.Call() if is_check(node):
            parts = node.args
        case ast.Call() | ast.BinOp() | ast.UnaryOp() | ast.Attribute() | ast.Subscript() | ast.ListComp():
            yield node
    for part in parts:
        yield from evaluated_in(part)
