"""Checks that edited source is still Python, without running it."""

import warnings

from blastradius.syntax.facts.python315 import python315_splices
from blastradius.syntax.facts.source import on_deep_stack
from blastradius.syntax.facts.splices import spliced


def breaks_syntax(before: str, after: str) -> bool:
    """libcst knows newer syntax than this Python; the compiler knows `await` outside `async def`."""
    before, after = (spliced(text, python315_splices(text)) for text in (before, after))
    if not on_deep_stack(_parses, after):
        return True
    return not _compiles(after) and _compiles(before)


def _parses(source: str) -> bool:
    import libcst

    try:
        libcst.parse_module(source)
    except (libcst.ParserSyntaxError, libcst.CSTValidationError, RecursionError):
        return False
    return True


def _compiles(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "<edited>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
