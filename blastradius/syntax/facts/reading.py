"""Gets a tree out of source that the host's parser refuses as it is, or names the cause."""

import ast
import atexit
import re
import sys
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from blastradius.model.limits import MAX_NEWER_SYNTAX_BYTES
from blastradius.syntax.facts.bulk import check_density
from blastradius.syntax.facts.isolated import Isolated, WorkerLost
from blastradius.syntax.facts.notebooks import Cell, code_cells, is_notebook, laid_out, without_magics
from blastradius.syntax.facts.outline import Refusal, TypeParameters, UnreadableError, invalid
from blastradius.syntax.facts.source import decode, parse
from blastradius.syntax.facts.splices import spliced

_HUNG_AFTER_SECONDS = 120
_CONFLICT = r"(?m)^(?:<{7}|>{7})(?: |$)"
_NEWER_STATEMENT = (
    r"(?m)\b(?:def|class)[ \t]+\w+[ \t]*\[|(?:^|[;:])[ \t]*+type[ \t]+\w+[ \t]*[=\[]"
    r"|^[ \t]*except\b(?:[^(:#,\n]|\([^)]*\))*+,"
)
_TOO_NEW = r"^[ \t]*lazy[ \t]+(?:import|from)\b|[(\[{][ \t]*\*.*\bfor\b.*\bin\b"
_INTERPOLATED = r"""(?i)\b(?:r?t|tr)['"]|\b(?:r?f|fr)['"].*\{"""
_LONG_INTERPOLATED = r"""(?i)\b(?:r?f|fr)(\"\"\"|''')(?:(?!\1)[\s\S])*?\{[^{}]*\1"""


class Reading(NamedTuple):
    """See the fields of `Outline`. `text` is what `tree` was parsed from."""

    tree: ast.Module
    text: str
    is_rewritten: bool = False
    type_parameters: tuple[TypeParameters, ...] = ()
    caveat: str = ""
    refusal: Refusal | None = None


def read(content: bytes) -> Reading:
    """Parses Python of any version that we know, or a notebook. Raises `UnreadableError`."""
    text = decode(content)
    if is_notebook(content):
        check_density(text.encode())
        return _read_notebook(code_cells(content))
    check_density(content)
    return _read_text(text)


def _read_text(text: str) -> Reading:
    try:
        return Reading(parse(text), text)
    except UnreadableError as error:
        if not isinstance(error.__cause__, SyntaxError):
            raise
        return _read_refused(text, error.__cause__)


def _read_refused(text: str, refusal: SyntaxError) -> Reading:
    from blastradius.syntax.facts.python2 import python2_splices  # their patterns take a while to compile
    from blastradius.syntax.facts.python315 import python315_splices

    line = refusal.lineno or 1
    place = line, refusal.offset or 1
    reason = f"syntax error at line {line}"
    if conflict := re.search(_CONFLICT, text):
        line = _line_at(text, conflict.start())
        raise invalid(f"merge conflict markers at line {line}", line)
    if splices := python315_splices(text):
        return _with_lazy_imports(_read_text(spliced(text, splices)), text)
    # Before libcst, because `except Error, name:` is valid again since 3.14, with another meaning.
    if splices := python2_splices(text):
        older = spliced(text, splices)
        try:
            caveat = f"read as Python 2: line {line} is not Python 3"
            return Reading(parse(older), older, True, (), caveat, (*place, refusal.msg, False))
        except UnreadableError as error:
            line_start = sum(len(part) + 1 for part in text.split("\n")[: line - 1])
            line_end = f"{text}\n".find("\n", line_start)
            if any(line_start <= splice.start < line_end for splice in splices):
                reason = f"Python 2 that cannot be read: {error}"
    elif isinstance(refusal, TabError):
        reason = f"tabs and spaces are mixed at line {line}, as only Python 2 allows"
    complaint = refusal.msg
    if _may_be_newer(text, refusal):
        newer = _read_newer(text, place)
        if isinstance(newer, Reading):
            return newer
        if "Python 2" not in reason and newer > line + 1:  # the host stopped at what is only new to it
            reason, place, complaint = f"syntax error at line {newer}", (newer, 1), "invalid syntax"
    if _is_too_new(text, place[0], complaint):
        reason = f"line {place[0]} looks like Python 3.15; to read it, install blastradius on that version"
        raise UnreadableError(reason, (*place, reason, False))
    raise UnreadableError(reason, (*place, complaint, "Python 2" not in reason))


def _with_lazy_imports(reading: Reading, written: str) -> Reading:
    """Marks them as the parser of 3.15 does."""
    lines = written.split("\n")
    for node in ast.walk(reading.tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            vars(node)["is_lazy"] = b"lazy" in lines[node.lineno - 1].encode()[: node.col_offset].split()[-1:]
    return reading._replace(is_rewritten=True)


def _is_too_new(text: str, line: int, complaint: str) -> bool:
    """What the rewrite missed, as in the field of an f-string. Only a host of 3.15 or later reads it."""
    if sys.version_info >= (3, 15):
        return False
    refused = "".join(text.split("\n")[line - 1 : line])
    return bool(re.search(_TOO_NEW, refused)) or "unpacking cannot be used in" in complaint


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _may_be_newer(text: str, refusal: SyntaxError) -> bool:
    """A cheap guess that spares a plain syntax error the start of libcst."""
    first = refusal.lineno or 1
    refused = "\n".join(text.split("\n")[first - 1 : max(first, refusal.end_lineno or 0)])
    return bool(
        "f-string" in refusal.msg
        or re.search(_INTERPOLATED, refused)
        or re.search(_NEWER_STATEMENT, text)
        or re.search(_LONG_INTERPOLATED, text)
    )


def _read_newer(text: str, refused_at: tuple[int, int]) -> Reading | int:
    """The reading, or the line of a syntax error."""
    if len(text) > MAX_NEWER_SYNTAX_BYTES:
        reason = (
            f"has a syntax error or newer syntax, which is read up to {MAX_NEWER_SYNTAX_BYTES // 2**20} MiB"
        )
        raise UnreadableError(reason, (*refused_at, reason, False))
    try:
        answer: tuple[str, list[TypeParameters]] | int = _rewriter()(text)
    except WorkerLost as error:
        reason = "has a syntax error, or newer syntax on which libcst failed"
        raise UnreadableError(reason, (*refused_at, reason, False)) from error
    if isinstance(answer, int):
        return answer
    older, type_parameters = answer
    try:
        return Reading(parse(older), older, True, tuple(type_parameters))
    except UnreadableError as error:
        if not isinstance(error.__cause__, SyntaxError):
            raise
        return error.__cause__.lineno or 0


@cache
def _rewriter() -> Isolated:
    worker = Isolated("blastradius.syntax.facts.newer_syntax", "rewrite", _HUNG_AFTER_SECONDS)
    atexit.register(worker.close)
    return worker


def _read_notebook(cells: list[Cell]) -> Reading:
    kept, lost = [], []
    type_parameters: list[TypeParameters] = []
    for cell in cells:
        if reading := _read_cell(cell):
            kept.append(Cell(cell.first_line, reading.text.split("\n")[:-1]))
            above = cell.first_line - 1
            type_parameters += [
                (parameter[0] + above, parameter[1] + above, *parameter[2:])
                for parameter in reading.type_parameters
            ]
        else:
            kept.append(Cell(cell.first_line, [""] * len(cell.lines)))
            lost.append(str(cell.first_line))
    text = laid_out(kept)
    caveat = f"cells that are not valid Python were left out, at line {', '.join(lost[:10])}" if lost else ""
    return Reading(parse(text), text, text != laid_out(cells), tuple(type_parameters), caveat)


def _read_cell(cell: Cell) -> Reading | None:
    written, plain = ("\n".join([*lines, ""]) for lines in (cell.lines, without_magics(cell.lines)))
    with suppress(UnreadableError):  # what looks like a magic may be a part of a string or an expression
        return Reading(parse(written), written)
    with suppress(UnreadableError):
        return _read_text(plain)
    return None
