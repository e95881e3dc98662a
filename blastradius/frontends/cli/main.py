"""The entry point: loads the command that was asked for, and turns failures into exit status 2."""

import errno
import gc
import os
import sys

from blastradius.frontends.cli.outlets import abandon, complain, write_result
from blastradius.model.errors import BlastradiusError
from blastradius.model.version import VERSION

CANNOT_RUN = 2
INTERRUPTED = 130

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def main() -> None:
    try:
        _run(sys.argv[1:])
    except KeyboardInterrupt:  # typer handles those that come once it is imported
        sys.exit(INTERRUPTED)
    except Exception as error:
        _explain(error)
        sys.exit(CANNOT_RUN)
    finally:
        gc.freeze()  # spares the exit a last collection of the syntax trees


def _run(arguments: list[str]) -> None:
    # These two are answered before typer is imported, which takes most of the start-up.
    if arguments == ["--version"]:
        write_result(f"blastradius {VERSION}\n".encode())
        return
    if arguments in (["--help"], ["-h"]):
        from blastradius.frontends.cli.overview import OVERVIEW

        write_result(OVERVIEW.encode())
        return

    # Syntax trees live to the end of a run, so collecting as often as usual only costs time.
    gc.set_threshold(500_000, 1, 2)
    from blastradius.frontends.cli.app import build_app

    build_app(arguments[0] if arguments else "")(arguments, prog_name="blastradius")


def _explain(error: Exception) -> None:
    if isinstance(error, BlastradiusError):
        complain(f"error: {error}")
    elif isinstance(error, OSError) and error.errno in _NO_ROOM:  # typer writes its help by itself
        abandon(sys.stdout)
        complain(f"error: cannot write {error.filename or 'the output'}: {error.strerror}. Free some space.")
    elif os.environ.get("BLASTRADIUS_DEBUG"):
        raise error
    else:
        complain(
            f"internal error: {type(error).__name__}: {error}",
            "This is a bug in blastradius and says nothing about the patch. "
            "Run again with BLASTRADIUS_DEBUG=1 and report the traceback.",
        )
