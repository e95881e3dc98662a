"""What `CREATE TABLE` text, in SQL files or in strings, says about tables and their foreign keys."""

import re
from typing import NamedTuple

from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_texts
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_containing

_MOST_SCHEMA_FILES = 20
TABLE_NAME = r"[\"`]?(?:\w+\.)?(\w+)[\"`]?"
_SCHEMA = (
    rf"\b(?:create|alter)\s+table\s+(?:if\s+not\s+exists\s+)?{TABLE_NAME}"
    rf"|\breferences\s+{TABLE_NAME}\s*(?:\([^)]*\))?(?:[^,;]*?\bon\s+delete\s+(set\s+\w+|\w+))?"
)
_MOST_SCRIPTS = 40


class Reference(NamedTuple):
    """A foreign key in SQL text."""

    child: str
    parent: str
    on_delete: str
    path: str
    line: int


def references_in(path: str, text: str) -> list[Reference]:
    found, child = [], ""
    for match in re.finditer(_SCHEMA, text, re.IGNORECASE):
        child = (match[1] or child).lower()
        if match[2] and child:
            rule, line = "_".join((match[3] or "").upper().split()), text.count("\n", 0, match.start()) + 1
            found.append(Reference(child, match[2].lower(), rule, path, line))
    return found


@memoized
def sql_references(program: Program) -> list[Reference]:
    """The last word on each pair of tables."""
    paths = program.files.containing("REFERENCES") | (
        program.files.containing("references") & program.files.containing("table")
    )
    every = sorted([*paths, *(file for file in program.snapshot.files if file.endswith(".sql"))])
    wanted = [file for file in every if not program.layout.is_test(file)][:_MOST_SCHEMA_FILES]
    found = [
        reference
        for path, text in file_texts(program, wanted).items()
        for reference in references_in(path, text)
    ]
    return list({reference[:2]: reference for reference in found}.values())


@memoized
def table_definition(program: Program, table: str) -> str:
    """The text of the table's `CREATE TABLE`, from the project's code or its SQL files."""
    scripts = [path for path in program.snapshot.files if path.endswith(".sql")][:_MOST_SCRIPTS]
    texts = [
        module.text
        for module in program.files.modules(
            sorted(source_containing(program, table) & source_containing(program, "TABLE", "table"))
        )
    ]
    texts += file_texts(program, scripts).values()
    opening = rf"(?is)create\s+table\s+(?:if\s+not\s+exists\s+)?\W?{re.escape(table)}\W?[\s\"']*"
    definition = opening + r"\(((?:[^()]|\([^()]*\))*)\)"
    return next((found[1] for text in texts if (found := re.search(definition, text))), "")
