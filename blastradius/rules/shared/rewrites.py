"""Replacement text for suggested edits. libcst is slow to import, so only a moved import loads it."""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING

from blastradius.model.report import Edit
from blastradius.rules.shared.evidence import edit
from blastradius.syntax.ancestry import module_of, parent, span_of, text_of

if TYPE_CHECKING:
    import libcst

_BINDS_TIGHTER_THAN_AWAIT = (ast.Call, ast.Attribute, ast.Subscript, ast.Name)


def awaited(expression: str, needs_parentheses: bool) -> str:
    """`needs_parentheses` is for a result that is called, indexed or asked for an attribute."""
    try:
        is_primary = isinstance(ast.parse(expression, mode="eval").body, _BINDS_TIGHTER_THAN_AWAIT)
    except SyntaxError:  # a chain of calls that spans lines inside the caller's brackets
        is_primary = False
    text = f"await {expression}" if is_primary else f"await ({expression})"
    return f"({text})" if needs_parentheses else text


def with_import_moved(statement: str, indent: str, name: str, new_module: str, new_name: str) -> str | None:
    """The `from` import with `name` taken from its new home, under the same local name.

    `indent` is what stands before the statement on its line. None if the statement does not import
    `name`, or if no import can reach the new home.
    """
    import libcst
    from libcst.metadata import MetadataWrapper, PositionProvider

    statement = re.sub(r"\r\n?", "\n", statement)
    try:
        libcst.parse_statement(f"from {new_module} import {new_name}")
        wrapper = MetadataWrapper(libcst.parse_module(statement))
    except libcst.ParserSyntaxError:
        return None
    match wrapper.module.body:
        case [libcst.SimpleStatementLine(body=[libcst.ImportFrom(names=[*aliases]) as node])]:
            alias = next((alias for alias in aliases if alias.evaluated_name == name), None)
        case _:
            return None
    if alias is None or not new_name.isidentifier():
        return None
    positions = wrapper.resolve(PositionProvider)
    line_starts = [0, *(found.end() for found in re.finditer("\n", statement))]

    def span(first: libcst.CSTNode, last: libcst.CSTNode) -> tuple[int, int]:
        start, end = positions[first].start, positions[last].end
        return line_starts[start.line - 1] + start.column, line_starts[end.line - 1] + end.column

    start, end = span(alias.name, alias.asname.name if alias.asname else alias.name)
    home = [*node.relative, *filter(None, [node.module])]
    home_start, home_end = span(home[0], home[-1])
    local = alias.evaluated_alias or name
    is_plain = local == new_name and alias.evaluated_alias != name  # `x as x` marks a re-export
    imported = new_name if is_plain else f"{new_name} as {local}"
    if len(aliases) == 1 or statement[home_start:home_end] == new_module:
        opening = statement[:home_start].rstrip(" ")
        middle = statement[home_end:start].lstrip(" ")
        return f"{opening} {new_module} {middle}{imported}{statement[end:]}"

    shares_line = bool(indent.strip())
    rest, comment = _without_name(statement[:start], statement[end:], bool(node.lpar), shares_line)
    rest = with_import_moved(rest, indent, name, new_module, new_name) or rest  # imported twice
    # The new import comes first, so that a comment after the statement stays with the old one.
    separator = "; " if shares_line else f"\n{indent}"
    return f"from {new_module} import {imported}{comment}{separator}{rest}"


def _without_name(before: str, after: str, is_bracketed: bool, keep_comment: bool) -> tuple[str, str]:
    """The statement around a name that is cut out, and the comment that the name had to itself."""
    comma = re.match(r"((?:\s|\\\n|#[^\n]*\n)*+), *", after)
    if comma:
        after = (comma[1] if "#" in comma[1] else "") + after[comma.end() :]
    above, newline, line_start = before.rpartition("\n")
    alone = re.match(r"[ \t]*(#.*)?\n", after)
    starts_line = bool(newline) and not line_start.strip(" \t" if comma else " \t,")
    if is_bracketed and starts_line and alone and not (alone[1] and keep_comment):
        return f"{above}\n{after[alone.end() :]}", f"  {alone[1]}" if alone[1] else ""
    if not is_bracketed and not comma:
        return before.rstrip(" \t,\\\n") + after, ""
    if line_start.strip() and (alone or after.lstrip(" ").startswith(")")):
        gap = "  " if after.startswith("#") else ""
        return before.rstrip(" " if comma else " ,") + gap + after, ""
    return before + after, ""


def import_moved(alias: ast.alias, new_module: str, new_name: str) -> tuple[Edit, ...]:
    """The edit that takes one name of a `from` import from another module."""
    statement = parent(alias)
    if not isinstance(statement, ast.ImportFrom):
        return ()
    span, text = span_of(statement), text_of(statement)
    indent = module_of(alias).lines[span.line - 1][: span.column - 1]
    mended = with_import_moved(text, indent, alias.name, new_module, new_name)
    return (edit(span, text, mended),) if mended and mended != text else ()


def keyword_renamed(keyword: ast.keyword, new_name: str) -> Edit:
    span, name = span_of(keyword), keyword.arg or ""
    return edit(span._replace(end_line=span.line, end_column=span.column + len(name)), name, new_name)
