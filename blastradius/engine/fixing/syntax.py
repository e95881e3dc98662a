"""Checks that edited source is still Python, without running it."""

import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

_STACK_BYTES = 255 * 2**20  # libcst's native parser overflows an ordinary stack on deep expressions


def breaks_syntax(before: str, after: str) -> bool:
    """libcst knows newer syntax than this Python; the compiler knows `await` outside `async def`."""
    previous = threading.stack_size(_STACK_BYTES)
    try:
        with ThreadPoolExecutor(1) as pool:
            if not pool.submit(_parses, after).result():
                return True
    finally:
        threading.stack_size(previous)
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
