"""Writes to standard output and standard error, either of which may be full or closed."""

import os
import sys

from blastradius.model.errors import BlastradiusError

TYPE_CHECKING = False  # importing `typing` would double the time of `--version`
if TYPE_CHECKING:
    from typing import TextIO


def write_result(content: bytes) -> None:
    """Write all of it to standard output, or say why that cannot be done."""
    try:
        rest = memoryview(content)
        while rest:  # an unbuffered stream takes what fits, and fails only at the next write
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # a reader such as `head` has seen enough; the exit status still counts
        abandon(sys.stdout)
    except OSError as error:
        abandon(sys.stdout)
        raise BlastradiusError(
            f"cannot write to standard output: {error.strerror}. Free some space, or send it elsewhere."
        ) from error


def complain(*lines: str) -> None:
    """Say something on standard error. Messages quote the repository, so each is made one inert line."""
    from blastradius.frontends.render.safe_text import plain

    try:
        print("blastradius:", "\n".join(map(plain, lines)), file=sys.stderr)
    except OSError:  # only the exit status is left to speak
        abandon(sys.stderr)


def abandon(stream: "TextIO") -> None:
    """Drop what the stream still holds. Python would fail on it again at exit, and change the status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
