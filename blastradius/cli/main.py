"""The entry point: loads the command that was asked for, and turns failures into exit status 2."""

import gc
import os
import sys

from blastradius.version import VERSION

CANNOT_RUN = 2
INTERRUPTED = 130


def main() -> None:
    try:
        _run()
    except KeyboardInterrupt:  # typer handles those that come once it is imported
        sys.exit(INTERRUPTED)


def _run() -> None:
    arguments = sys.argv[1:]
    # These two are answered before typer is imported, which takes most of the start-up.
    if arguments == ["--version"]:
        print(f"blastradius {VERSION}")
        return
    if arguments in (["--help"], ["-h"]):
        from blastradius.cli.overview import OVERVIEW

        print(OVERVIEW, end="")
        return

    # Syntax trees live to the end of a run, so collecting as often as usual only costs time.
    gc.set_threshold(500_000, 1, 2)
    from blastradius.cli.app import build_app
    from blastradius.cli.streams import complain
    from blastradius.model.errors import BlastradiusError

    try:
        build_app(arguments[0] if arguments else "")(arguments, prog_name="blastradius")
    except BlastradiusError as error:
        complain(f"error: {error}")
        sys.exit(CANNOT_RUN)
    except Exception as error:
        if os.environ.get("BLASTRADIUS_DEBUG"):
            raise
        complain(
            f"internal error: {type(error).__name__}: {error}\n"
            "This is a bug in blastradius and says nothing about the patch. "
            "Run again with BLASTRADIUS_DEBUG=1 and report the traceback."
        )
        sys.exit(CANNOT_RUN)
    finally:
        gc.freeze()  # spares the exit a last collection of those trees
