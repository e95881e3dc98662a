"""One file's JavaScript or TypeScript as a tree-sitter tree, with its calls and variables."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from tree_sitter import Language, Node, Parser

from blastradius.frameworks.clients.script_files import PAGES, is_written_script
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_text
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import Span

FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "method_definition")
# Nodes whose value is that of their first child.
TRANSPARENT = (
    "parenthesized_expression",
    "await_expression",
    "as_expression",
    "satisfies_expression",
    "non_null_expression",
)
TEMPLATE_TAG = r"\{\{[^{}]*\}\}|\{%(?:[^%{]|%(?!\})|\{(?!%))*%\}|\{#(?:[^#{]|#(?!\}))*#\}"
# tree-sitter finds a node's parent from the root down, so each step up costs as much as the tree is deep.
_DEEPEST = 200
_BLOCKS = (*FUNCTIONS, "statement_block", "for_statement", "for_in_statement", "catch_clause")
_NAMES = (
    "identifier",
    "type_identifier",
    "shorthand_property_identifier",
    "shorthand_property_identifier_pattern",
)
_PATTERNS = ("object_pattern", "array_pattern", "rest_pattern", "formal_parameters")
_IMPORTS = ("import_clause", "namespace_import", "import_specifier")
# The field in which a node declares a name, or holds a pattern that does.
_DECLARING = {
    "variable_declarator": "name",
    "function_declaration": "name",
    "class_declaration": "name",
    "arrow_function": "parameter",
    "catch_clause": "parameter",
    "for_in_statement": "left",
    "pair_pattern": "value",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
    "required_parameter": "pattern",
    "optional_parameter": "pattern",
}


class Script:
    """Offsets in the tree are those of the file, since what is no script is blanked and not cut out."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.source = text.encode()
        self.is_template = path.endswith(PAGES) and not path.endswith((".vue", ".svelte"))
        is_typed = path.endswith(".ts") or (path.endswith(PAGES) and re.search(r"lang=.ts", text))
        code = _scripts_of_page(self.source, self.is_template) if path.endswith(PAGES) else self.source
        language = "tsx" if path.endswith(".tsx") else "typescript" if is_typed else "javascript"
        self.root = _parser(language).parse(code).root_node
        self.calls: list[Node] = []
        # By the text of their left side.
        self.assignments: dict[str, list[Node]] = {}
        self._names: dict[str, list[Node]] = {}
        self._variables: dict[str, dict[Node, Node | None]] = {}
        self._uses: dict[Node, list[Node]] = {}
        for node in descendants(self.root):
            if node.type in _NAMES:
                self._names.setdefault(self.text(node), []).append(node)
            elif node.type == "call_expression" and not node.has_error:
                self.calls.append(node)
            elif node.type == "assignment_expression":
                self.assignments.setdefault(self.text(field(node, "left")), []).append(node)

    def text(self, node: Node | None) -> str:
        """The node as it is written."""
        return self.source[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def key(self, node: Node | None) -> str:
        """A property's name, with or without quotes."""
        return self.text(node).strip("\"'")

    def span(self, node: Node) -> Span:
        """Where the node stands in the file."""
        (line, offset), (end_line, end_offset) = node.start_point, node.end_point
        before = self.source[node.start_byte - offset : node.start_byte]
        within = self.source[node.end_byte - end_offset : node.end_byte]
        column, end_column = (len(part.decode(errors="replace")) + 1 for part in (before, within))
        return Span(self.path, line + 1, column, end_line + 1, end_column)

    def declaration(self, name: Node) -> Node | None:
        """The name that declares this one; None for a global from elsewhere."""
        return self._declarations(self.text(name)).get(name)

    def uses(self, declared: Node) -> list[Node]:
        """The other mentions of a variable."""
        self._declarations(self.text(declared))
        return self._uses.get(declared, [])

    def _declarations(self, word: str) -> dict[Node, Node | None]:
        if word not in self._variables:
            names = self._names.get(word, [])
            scopes = {_scope(name): name for name in reversed(names) if _declares(name)}
            self._variables[word] = {
                name: next((scopes[above] for above in ancestors(name) if above in scopes), None)
                for name in (names if scopes else ())
            }
            for name, declared in self._variables[word].items():
                if declared and declared != name:
                    self._uses.setdefault(declared, []).append(name)
        return self._variables[word]


@memoized
def script_at(program: Program, path: str) -> Script | None:
    """The parsed file. One with a syntax error is read as far as it can be, and noted as skipped."""
    text = file_text(program, path)
    if not is_written_script(path, text):
        return None
    script = Script(path, text)
    if _is_too_deep(script.root):
        program.files.unreadable[path] = f"the script is nested more than {_DEEPEST} levels deep"
        return None
    if script.root.has_error:
        faults = (node for node in descendants(script.root) if node.is_error or node.is_missing)
        line = script.span(next(faults, script.root)).line
        program.files.unreadable[path] = f"the script does not parse near line {line}, so it was read in part"
    return script


def field(node: Node | None, name: str) -> Node | None:
    """The node's child of this role."""
    return node.child_by_field_name(name) if node else None


def parts(node: Node | None) -> list[Node]:
    """The node's children, without punctuation and comments."""
    return [child for child in node.named_children if child.type != "comment"] if node else []


def kind(node: Node | None) -> str:
    """The node's type; empty if there is no node."""
    return node.type if node else ""


def unwrapped(node: Node) -> Node:
    """The expression without brackets, `await` and type assertions."""
    while node.type in TRANSPARENT and parts(node):
        node = parts(node)[0]
    return node


def parameters(function: Node) -> list[Node]:
    """The names or patterns that take a function's arguments."""
    only = field(function, "parameter")
    written = [only] if only else parts(field(function, "parameters"))
    return [field(node, "pattern") or field(node, "left") or node for node in written]


def ancestors(node: Node) -> Iterator[Node]:
    """From the parent outward."""
    while above := node.parent:
        yield (node := above)


def descendants(node: Node) -> Iterator[Node]:
    """The node and all below it, in the order of the text."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.named_children)


def _is_too_deep(root: Node) -> bool:
    level = [root]
    for _ in range(_DEEPEST):
        level = [child for node in level for child in node.named_children]
    return bool(level)


def _declares(name: Node) -> bool:
    above = name.parent
    if kind(above) in (*_PATTERNS, *_IMPORTS):
        return field(above, "alias") in (None, name)
    return kind(above) in _DECLARING and field(above, _DECLARING[kind(above)]) == name


def _scope(declared: Node) -> Node:
    above = list(ancestors(declared))
    if above[0].type == "function_declaration":
        del above[0]
    is_var = len(above) > 1 and above[1].type == "variable_declaration"
    return next((node for node in above if node.type in (FUNCTIONS if is_var else _BLOCKS)), above[-1])


def _scripts_of_page(page: bytes, is_template: bool) -> bytes:
    code = bytearray(_blanked(page))
    comments = rb"<!--.*?(?:-->|\Z)|\{%\s*comment\b.*?(?:endcomment|\Z)"
    for element in re.finditer(comments + rb"|<script\b([^<>]*)>(.*?)(?:</script|\Z)", page, re.S):
        media = re.search(rb"\btype=[\"']([^\"']+)", element[1] or b"")
        if element[2] and (not media or media[1].endswith((b"script", b"module", b"babel"))):
            code[element.start(2) : element.end(2)] = _without_tags(element[2]) if is_template else element[2]
            if element.end(2) < len(code):
                code[element.end(2)] = ord(";")
    return bytes(code)


def _without_tags(code: bytes) -> bytes:
    """A tag that prints becomes a name. Of an `if`, only the first branch stays."""
    other_branch = rb"\{%-?\s*el(?:se|if)\b(?:(?!\{%-?\s*(?:if|for|el)).)*?\{%-?\s*end(?:if|for)\s*-?%\}"
    code = re.sub(other_branch, lambda branch: _blanked(branch[0]), code, flags=re.S)
    silent = rb"\{#|\{%-?\s*(?:if|el|end|for|with|set|load|block\b|include|autoescape|verbatim|raw)"
    return re.sub(
        TEMPLATE_TAG.encode(),
        lambda tag: _blanked(tag[0]) if re.match(silent, tag[0]) else re.sub(rb"[^\n]", b"_", tag[0]),
        code,
    )


def _blanked(text: bytes) -> bytes:
    return b"\n".join(b" " * len(line) for line in text.split(b"\n"))


@cache
def _parser(language: str) -> Parser:
    if language == "javascript":
        import tree_sitter_javascript

        return Parser(Language(tree_sitter_javascript.language()))
    import tree_sitter_typescript as typed

    return Parser(Language(typed.language_tsx() if language == "tsx" else typed.language_typescript()))
