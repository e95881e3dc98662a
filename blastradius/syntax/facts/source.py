"""Bytes to text and text to a syntax tree, as Python itself does it."""

import ast
import sys
import threading
import unicodedata
import warnings
from collections.abc import Callable
from io import BytesIO
from tokenize import detect_encoding
from typing import TypeVar

from blastradius.model.limits import MAX_FILE_BYTES, MAX_NESTING
from blastradius.syntax.facts.notebooks import code_cells, is_notebook, laid_out
from blastradius.syntax.facts.outline import UnreadableError, invalid

__all__ = ["TOO_DEEP", "UnreadableError", "decode", "normalized", "on_deep_stack", "parse", "parse_from"]

TOO_DEEP = f"nested more deeply than the limit of {MAX_NESTING:,} levels"
# `ast.unparse` takes up to four frames for each level of a tree.
_FRAMES = 5 * MAX_NESTING
_STACK_BYTES = 255 * 2**20
_Result = TypeVar("_Result")
# Up to about this many, blank lines above a text cost less than renumbering its nodes.
_BLANK_LINES_PER_CHARACTER = 10


def decode(content: bytes) -> str:
    """The source, with every line end as a line feed. For a notebook, its code."""
    if len(content) > MAX_FILE_BYTES:
        raise UnreadableError(f"larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
    if content.startswith((b"\xff\xfe", b"\xfe\xff")) or content[:4].count(0) > 1:
        raise invalid("saved as UTF-16 or UTF-32, which Python cannot read; save it as UTF-8")
    if is_notebook(content):
        return laid_out(code_cells(content))
    if b"\r" in content:  # before the coding line is looked for, which must be one of the first two
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # `detect_encoding` wants the first lines in UTF-8; Python itself takes any bytes around the coding line.
    first_lines = (line.decode(errors="replace").encode() for line in BytesIO(content))
    try:
        return content.decode(detect_encoding(first_lines.__next__)[0])
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        advice = "save the file as UTF-8 or give it a true coding line"
        raise invalid(f"line {line} is not valid {error.encoding}; {advice}", line) from error
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise invalid(f"cannot be decoded: {error}") from error


def normalized(text: str) -> str:
    """The text with names as the parser spells them. Lines stay in place; columns may not."""
    return unicodedata.normalize("NFKC", text)


def parse_from(first_line: int, text: str) -> ast.Module:
    """Parses a part of a file, whose nodes get the file's line numbers."""
    if first_line <= len(text) * _BLANK_LINES_PER_CHARACTER:
        return parse("\n" * (first_line - 1) + text)
    return ast.increment_lineno(parse(text), first_line - 1)


def parse(text: str) -> ast.Module:
    """A syntax error stays attached as the cause."""
    if sys.getrecursionlimit() < _FRAMES:  # or what parses would depend on how deep the caller stands
        sys.setrecursionlimit(_FRAMES)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise invalid(f"holds a null byte at line {line}", line)
    try:
        with warnings.catch_warnings(action="ignore"):
            return on_deep_stack(ast.parse, text) if _may_overflow(text) else ast.parse(text)
    except SyntaxError as error:
        if error.msg.startswith(("too many nested parentheses", "too many levels of indentation")):
            raise UnreadableError(f"nested too deeply for Python's parser at line {error.lineno}") from None
        raise UnreadableError(f"syntax error at line {error.lineno or 1}") from error
    except ValueError as error:
        raise UnreadableError(f"cannot be parsed: {error}") from error
    except RecursionError as error:
        raise UnreadableError(TOO_DEEP) from error
    except MemoryError as error:  # also how the parser says that its own stack is full
        raise UnreadableError("nested too deeply, or too large, for Python's parser") from error


def _may_overflow(text: str) -> bool:
    """Python 3.11 holds a chain of operators against the recursion limit, and not against the real stack."""
    if sys.version_info >= (3, 12) or len(text) < 4 * MAX_NESTING:
        return False
    return sum(map(text.count, "+-*/%@&|^<>.([")) > 2 * MAX_NESTING


def on_deep_stack(read: Callable[[str], _Result], text: str) -> _Result:
    """Native parsers overflow an ordinary stack on deep expressions."""
    from concurrent.futures import ThreadPoolExecutor

    previous = threading.stack_size(_STACK_BYTES)
    try:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(read, text).result()
    finally:
        threading.stack_size(previous)
