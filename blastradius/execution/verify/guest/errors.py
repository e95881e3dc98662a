"""What an exception says of a test, whichever runner caught it."""

from __future__ import annotations

import traceback

from .own_copy import OwnCopy

LONGEST_MESSAGE = 300


def first_line_of(error: BaseException) -> str:
    try:
        text = str(error).strip().partition("\n")[0][:LONGEST_MESSAGE]
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def frames_in(error: BaseException, copy: OwnCopy) -> list[tuple[str, int]]:
    """The project's part of the traceback, outermost first."""
    frames = traceback.walk_tb(error.__traceback__)
    places = [(copy.relative(frame.f_code.co_filename), line) for frame, line in frames]
    return [(path, line) for path, line in places if path]


def described(error: BaseException, copy: OwnCopy) -> str:
    places = [f" at {path}:{line}" for path, line in frames_in(error, copy)]
    return first_line_of(error) + "".join(places[-1:])


def status_of(error: BaseException, phase: str) -> str:
    if isinstance(error, MemoryError) or (isinstance(error, SystemExit) and not error.code):
        return "aborted"
    if isinstance(error, ImportError):
        return "import-error"
    return "failed" if phase == "call" else "error"
