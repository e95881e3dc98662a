"""Finds `CREATE TABLE` and `ALTER TABLE` in SQL files and in strings, and what they say about a table."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from blastradius.frameworks.orm.protocol import Step, StepKind
from blastradius.semantic.constants import HOLE, text
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_text
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import nodes_near, source_containing
from blastradius.syntax.ancestry import module_of, parent
from blastradius.syntax.nodes import string_of

if TYPE_CHECKING:
    from blastradius.frameworks.orm.sql import TableStatement

# Only cuts the statements out, so that the parser is spared a dump's data and all else that cannot matter.
_STATEMENT = re.compile(
    r"""--[^\n]*|/\*.*?(?:\*/|\Z)|\b((?:create\s+(?:\w+\s+)?table\s+(?:if\s+not\s+exists\s+)?[^\s(;]+\s*\("""
    r"""|alter\s+table\s+(?:[^\s;]+\s+){1,4}?(?:add|drop|rename)\s(?!constraint\s+\S+\s+to\b))"""
    r"""(?:--[^\n]*|'[^']*'|[^;])*+)""",
    re.IGNORECASE | re.DOTALL,
)


class Reference(NamedTuple):
    """A foreign key in SQL text."""

    child: str
    parent: str
    on_delete: str
    path: str
    line: int


def references_in(program: Program, path: str, *words: str) -> Iterator[Reference]:
    """The foreign keys that the file declares, in the statements that have these words."""
    for first_line, statement in _parsed(program, path, _statements_in(program, path), "references", *words):
        lines = file_text(program, path).lower().split("\n")
        for key in statement.keys:
            # A string that is joined from several has more lines in the file than in its value.
            later = range(first_line + key.line - 1, len(lines) + 1)
            line = next(
                (n for n in later if "references" in lines[n - 1] and key.parent in lines[n - 1]), first_line
            )
            yield Reference(statement.table, key.parent, key.on_delete, path, line)


@memoized
def sql_references(program: Program, table: str) -> list[Reference]:
    """The keys from and to the table: the last word on each pair of tables."""
    found = [key for path in _schema_files(program) for key in references_in(program, path, table)]
    return list({key[:2]: key for key in found if table in key[:2]}.values())


@memoized
def table_statements(program: Program, table: str) -> list[TableStatement]:
    """Those that make or change the table."""
    return [
        statement
        for path in _schema_files(program)
        for _, statement in _parsed(program, path, _statements_in(program, path), table)
        if statement.table == table
    ]


def column_steps(program: Program, call: ast.Call, sql: ast.expr) -> Iterator[Step]:
    """The columns that the `ALTER TABLE` text within `sql` adds, drops or renames."""
    found = [statement for node in ast.walk(sql) for statement in _in_string(program, node)]
    for _, statement in _parsed(program, module_of(call).path, found, "alter", "column"):
        for column in statement.columns:
            kind: StepKind = "drop" if column.is_dropped else "rename" if column.new_name else "add"
            lacks_value = column.forbids_null and not column.is_filled
            if HOLE not in statement.table + column.name:
                yield Step(
                    kind,
                    call,
                    statement.table,
                    column.name,
                    column.new_name,
                    lacks_value,
                    has_default=column.is_filled,
                )


def _parsed(
    program: Program, path: str, statements: list[tuple[int, str]], *words: str
) -> Iterator[tuple[int, TableStatement]]:
    for line, written in statements:
        if all(re.search(rf"(?i)\b{re.escape(word)}\b", written) for word in words):
            from blastradius.frameworks.orm.sql import table_statement

            if statement := table_statement(written):
                yield line, statement
            elif HOLE not in written:
                program.unparsed.add(path)


@memoized
def _schema_files(program: Program) -> list[str]:
    scripts = [
        path for path in program.snapshot.files if path.endswith(".sql") and not program.layout.is_test(path)
    ]
    code = source_containing(program, "TABLE", "table") & source_containing(
        program, "CREATE", "create", "ALTER", "alter"
    )
    program.files.read_ahead(code)
    return sorted([*scripts, *code])


@memoized
def _statements_in(program: Program, path: str) -> list[tuple[int, str]]:
    module = program.module(path)
    if module is None:
        return _in_text(file_text(program, path), 1)
    words = ("TABLE", "table") if re.search(r"(?i)(?:create|alter)\s+(?:\w+\s+)?table\b", module.text) else ()
    nodes = dict.fromkeys(node for word in words for node in nodes_near(module, word))
    return sorted(statement for node in nodes for statement in _in_string(program, node))


def _in_string(program: Program, node: ast.AST) -> list[tuple[int, str]]:
    if not isinstance(node, ast.Constant | ast.JoinedStr) or isinstance(
        parent(node), ast.Expr | ast.JoinedStr
    ):
        return []
    written = text(program, node) if isinstance(node, ast.JoinedStr) else string_of(node) or ""
    return _in_text(re.sub(r"%(\(\w+\))?s|\{\w*\}", HOLE, written), node.lineno)


def _in_text(sql: str, line: int) -> list[tuple[int, str]]:
    found, position = [], 0
    for statement in _STATEMENT.finditer(sql):
        line, position = line + sql.count("\n", position, statement.start()), statement.start()
        found += [(line, statement[1])] if statement[1] else []
    return found
