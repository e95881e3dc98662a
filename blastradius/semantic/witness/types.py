"""Asks the checker for the type of an expression, and reads its notation for types."""

import ast
import re
from collections.abc import Sequence

from blastradius.semantic.witness.checker import Diagnostic
from blastradius.semantic.witness.staging import Stage
from blastradius.syntax.ancestry import module_of, span_of

UNKNOWN = "Unknown"
FUNCTION = "function"
_SYNONYMS = {"LiteralString": "str", "NoneType": "None", "Any": UNKNOWN, "object": UNKNOWN, "Never": UNKNOWN}
_SYNONYMS |= {"Overload": FUNCTION, "BoundMethod": FUNCTION, "FunctionType": FUNCTION, "MethodType": FUNCTION}
_REVEALED = re.compile(r"revealed type: tuple\[Literal\[(\d+)\], (.*)\]", re.S)
_TOKEN = re.compile(r"""b?'(?:\\.|[^'\\])*'|[\[\]()]| \| |->|, """)


def with_questions(stage: Stage, subjects: Sequence[ast.expr]) -> Stage:
    """The stage with each subject wrapped, so that the checker tells its type and its number."""
    insertions: dict[str, list[tuple[int, int, int, str]]] = {}
    for number, subject in enumerate(subjects):
        span = span_of(subject)
        size = (span.end_line - span.line) * 10**6 + span.end_column - span.column
        insertions.setdefault(span.path, []).extend(
            [
                (span.line, span.column, -size, f" reveal_type(({number}, ("),
                (span.end_line, span.end_column, -(10**12), ")))[1] "),
            ]
        )
    contents = dict(stage.contents)
    for module in dict.fromkeys(map(module_of, subjects)):
        lines = list(module.lines)
        for line, column, _, text in sorted(insertions[module.path], reverse=True):
            before, after = lines[line - 1][: column - 1], lines[line - 1][column - 1 :]
            lines[line - 1] = before + (text if before.strip() else text.lstrip()) + after
        contents[module.path] = "\n".join(lines).encode(errors="replace")
    return stage._replace(contents=contents)


def answers_in(diagnostics: Sequence[Diagnostic]) -> dict[int, str]:
    """The type of each subject, by its number."""
    found = (_REVEALED.fullmatch(diagnostic.text) for diagnostic in diagnostics)
    return {int(answer[1]): answer[2] for answer in found if answer}


def classes_in(written: str) -> set[str]:
    """The undotted class of each member of a union: `int` and `type[A]` for `Literal[1] | type[a.A]`."""
    is_function = len(split_outside_brackets(written, "->")) > 1
    return {FUNCTION} if is_function else set(map(_class_of, split_outside_brackets(written, " | ")))


def split_outside_brackets(written: str, separator: str) -> list[str]:
    """The separator is `", "`, `" | "` or `"->"`."""
    parts, depth, first = [], 0, 0
    for token in _TOKEN.finditer(written):
        depth += (token[0] in ("[", "(")) - (token[0] in ("]", ")"))
        if not depth and token[0] == separator:
            parts.append(written[first : token.start()])
            first = token.end()
    return [*parts, written[first:]]


def _class_of(member: str) -> str:
    name, _, inside = member.partition("[")
    if name == "Literal":
        kinds = {"'": "str", "b'": "bytes", "True": "bool", "False": "bool", r"-?\d": "int"}
        return next((kind for start, kind in kinds.items() if re.match(start, inside)), inside.split(".")[0])
    if name == "type":
        return f"type[{_class_of(inside[:-1])}]"
    if member.startswith(("(", "[")):
        return FUNCTION
    name = name.removeprefix("Self@").rpartition(".")[2]
    return _SYNONYMS.get(name, name)
