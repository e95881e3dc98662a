"""What a script's expression stands for: through constants, imports, properties and a call's arguments."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from blastradius.frameworks.clients.parsing import (
    FUNCTIONS,
    TEMPLATE_TAG,
    Script,
    ancestors,
    descendants,
    field,
    kind,
    parameters,
    parts,
    script_at,
    unwrapped,
)
from blastradius.frameworks.clients.script_files import imported_path, script_texts
from blastradius.semantic.constants import HOLE
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program

_DEPTH = 10
_LONGEST_TEXT = 500


class Value(NamedTuple):
    """An expression. Inside a called function, `given` pairs its parameters with the arguments."""

    script: Script
    node: Node
    given: tuple[tuple[Node, Value | None], ...] = ()

    def at(self, node: Node) -> Value:
        return self._replace(node=node)

    def child(self, role: str) -> Value | None:
        return self.at(found) if (found := field(self.node, role)) else None

    @property
    def written(self) -> str:
        return self.script.text(self.node)

    @property
    def arguments(self) -> list[Value]:
        return [self.at(node) for node in parts(field(self.node, "arguments"))]


def resolved(program: Program, value: Value | None, depth: int = _DEPTH) -> Value | None:
    """The expression that the value comes from, as far as one is certain. None for an omitted argument."""
    if value is None:
        return None
    value = value.at(unwrapped(value.node))
    found: Value | None = None
    if depth and value.node.type in ("identifier", "shorthand_property_identifier"):
        declared = value.script.declaration(value.node)
        if declared is None or is_reassigned(program, value.script, declared):
            return value
        if declared in (given := dict(value.given)):
            default = field(declared.parent, "right") or field(declared.parent, "value")
            return resolved(program, given[declared] or (value.at(default) if default else None), depth - 1)
        found = _declared_as(program, value.at(declared), depth)
    elif depth and value.node.type == "member_expression":
        name = value.script.text(field(value.node, "property"))
        found = member(program, value.child("object"), name, depth - 1)
    elif value.node.type == "this":
        holder = next((node for node in ancestors(value.node) if node.type in ("object", "class_body")), None)
        return value.at(holder) if holder else value
    return resolved(program, found, depth - 1) if found else value


def member(program: Program, holder: Value | None, name: str, depth: int = _DEPTH) -> Value | None:
    """What is written for a property of an object, of an instance or of an imported module."""
    holder = resolved(program, holder, depth)
    if holder and holder.node.type == "new_expression":
        holder = resolved(program, holder.child("constructor"), depth)
    if holder and holder.node.type == "class_declaration":
        holder = holder.child("body")
    if holder is None or not depth:
        return None
    script, node = holder.script, holder.node
    if node.type == "program":
        return _exported(program, script, name, depth)
    if node.type not in ("object", "class_body"):
        return None
    written, spreads = _entries(program, script, node)
    entry = written.get(name)
    for spread in reversed(spreads):
        if entry is None or spread.start_byte > entry.start_byte:
            if found := member(program, holder.at(parts(spread)[0]), name, depth // 2):
                return found
    if entry:
        return holder.at(field(entry, "value") or entry)
    stores = script.assignments.get(f"this.{name}", []) if node.type == "class_body" else []
    stores = [store for store in stores if node in ancestors(store)]
    return holder.at(stores[0]).child("right") if len(stores) == 1 else None


@memoized
def _entries(program: Program, script: Script, holder: Node) -> tuple[dict[str, Node], list[Node]]:
    """The last entry of each name, and the spreads. A generated client's class has thousands."""
    entries = parts(holder)
    spreads = [entry for entry in entries if entry.type == "spread_element"]
    return {script.key(key_of(entry)): entry for entry in entries if entry not in spreads}, spreads


def key_of(entry: Node) -> Node:
    """The node that names an entry of an object or a class."""
    return field(entry, "key") or field(entry, "name") or field(entry, "property") or entry


def entered(function: Value, call: Value) -> Value:
    """The function, with the call's arguments for its parameters."""
    arguments = call.arguments
    pairs = [
        (parameter, arguments[at] if at < len(arguments) else None)
        for at, parameter in enumerate(parameters(function.node))
    ]
    is_spread = any(argument.node.type == "spread_element" for argument in arguments)
    return function if is_spread else function._replace(given=(*function.given, *pairs))


def results(function: Node) -> list[Node]:
    """The expressions that a function returns."""
    body = field(function, "body")
    if body is None or body.type != "statement_block":
        return [body] if body else []
    returns = [node for node in descendants(body) if node.type == "return_statement" and parts(node)]
    return [parts(node)[0] for node in returns if function_around(node) == function]


def function_around(node: Node) -> Node | None:
    """The innermost function that holds the node."""
    return next((above for above in ancestors(node) if above.type in FUNCTIONS), None)


def pieces(program: Program, value: Value | None, depth: int = _DEPTH) -> Iterator[tuple[str, Value | None]]:
    """A string's parts in order, each with the expression behind it; `HOLE` for a computed one."""
    value = resolved(program, value) if depth else None
    node_type = value.node.type if value else ""
    if value and node_type in ("string", "template_string"):
        for part in parts(value.node):
            if part.type == "template_substitution":
                yield from pieces(program, value.at(parts(part)[0]) if parts(part) else None, depth // 2)
            else:
                text = value.script.text(part)[:_LONGEST_TEXT]
                yield re.sub(TEMPLATE_TAG, HOLE, text) if value.script.is_template else text, value.at(part)
    elif value and node_type == "binary_expression" and kind(field(value.node, "operator")) == "+":
        yield from pieces(program, value.child("left"), depth - 1)
        yield from pieces(program, value.child("right"), depth // 2)
    elif value and node_type == "call_expression" and (result := only_result(program, value)):
        yield from pieces(program, result, depth // 2)
    else:
        yield HOLE, value


def text_of(program: Program, value: Value | None) -> str:
    """The string, with `HOLE` for each computed part."""
    return re.sub(f"{HOLE}+", HOLE, "".join(text for text, _ in pieces(program, value)))


def only_result(program: Program, call: Value) -> Value | None:
    """What a call gives, if it runs a function of the project that returns in one place."""
    function = resolved(program, call.child("function"))
    returned = results(function.node) if function and function.node.type in FUNCTIONS else []
    return entered(function, call).at(returned[0]) if function and len(returned) == 1 else None


@memoized
def is_reassigned(program: Program, script: Script, declared: Node) -> bool:
    """Whether the variable gets another value after its declaration."""
    return bool(assignments_to(script, declared))


def assignments_to(script: Script, declared: Node) -> list[Node]:
    """The variable's mentions on the left of an assignment. Adding a query to a URL does not count."""
    return [
        use
        for use in script.uses(declared)
        if kind(use.parent).endswith("assignment_expression")
        and field(use.parent, "left") == use
        and not re.match(r"\w+\s*\+=\s*.[?&]", script.text(use.parent))
    ]


def _declared_as(program: Program, declared: Value, depth: int) -> Value | None:
    above = declared.node.parent
    if above is None:
        return None
    if above.type == "variable_declarator":
        return declared.at(above).child("value")
    if above.type in ("function_declaration", "class_declaration"):
        return declared.at(above)
    pattern = above.parent if above.type == "object_assignment_pattern" else above
    if pattern and pattern.type == "object_pattern" and pattern.parent:
        given = dict(declared.given)
        is_declared = pattern.parent.type == "variable_declarator"
        whole = declared.at(pattern.parent).child("value") if is_declared else given.get(pattern)
        default = declared.at(above).child("right") if pattern in given else None
        return member(program, whole, declared.written, depth - 1) or default
    statement = next((node for node in ancestors(declared.node) if node.type == "import_statement"), None)
    path = _imported(program, declared.script, statement)
    module = script_at(program, path) if path else None
    if module is None or above.type == "namespace_import":
        return Value(module, module.root) if module else None
    return _exported(program, module, declared.script.text(field(above, "name")) or "default", depth - 1)


@memoized
def _imported(program: Program, script: Script, statement: Node | None) -> str | None:
    source = field(statement, "source")
    return imported_path(program, script.path, script.key(source)) if source else None


@memoized
def _exported(program: Program, script: Script, name: str, depth: int) -> Value | None:
    own, passed_on = _exports(program, script)
    if depth <= 0 or name in own:
        return Value(script, own[name]) if depth > 0 else None
    for path, names in passed_on:
        if names and name not in names:
            continue
        # A file that neither spells the name nor passes all on need not be parsed.
        wanted, text = names.get(name, name), script_texts(program).get(path, "")
        module = script_at(program, path) if wanted in text or "export *" in text else None
        if module and (found := _exported(program, module, wanted, depth - 1)):
            return found
    return None


@memoized
def _exports(program: Program, script: Script) -> tuple[dict[str, Node], list[tuple[str, dict[str, str]]]]:
    """What the file itself exports; and the files that it passes on, with their names if it lists any."""
    own: dict[str, Node] = {}
    passed_on = []
    for statement in parts(script.root):
        if statement.type != "export_statement":
            continue
        declaration = field(statement, "declaration") or field(statement, "value")
        if declaration and any(child.type == "default" for child in statement.children):
            own.setdefault("default", declaration)
            continue
        named = {
            script.text(field(entry, "alias") or local): local
            for entry in [declaration, *(inner for part in parts(statement) for inner in parts(part))]
            if (local := field(entry, "name"))
        }
        if field(statement, "source") is None:
            own.update((name, local) for name, local in named.items() if name not in own)
        elif (named or not parts(statement)[1:]) and (path := _imported(program, script, statement)):
            passed_on.append((path, {name: script.text(local) for name, local in named.items()}))
    return own, passed_on
