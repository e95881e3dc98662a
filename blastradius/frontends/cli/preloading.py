"""Imports the analysis while git lists the revisions. Each takes about a sixth of a typical run."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module


@contextmanager
def importing_analysis() -> Iterator[None]:
    sys.setswitchinterval(0.0005)  # git's answers would otherwise each wait 5 ms for their turn
    thread = threading.Thread(target=_import, daemon=True)
    thread.start()
    try:
        yield
    finally:
        thread.join()


def _import() -> None:
    with suppress(Exception):  # the run imports them again, and reports what fails
        import_module("blastradius.engine.workspace")
        import_module("blastradius.rules.registry").built_in()
