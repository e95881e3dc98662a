"""A temporary folder that does not outlive an interrupted command."""

import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NoReturn


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder that is removed on Ctrl-C and on a request to terminate as well."""
    names = ("SIGINT", "SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    before = {
        number: signal.getsignal(number) for number in numbers if signal.getsignal(number) != signal.SIG_IGN
    }

    def ignore_signals() -> None:
        for number in before:
            signal.signal(number, signal.SIG_IGN)

    def unwind(number: int, _: object) -> NoReturn:
        ignore_signals()  # a second Ctrl-C must not cut the clean-up short
        raise SystemExit(128 + number)

    with ExitStack() as stack:
        for number, handler in before.items():
            stack.callback(signal.signal, number, handler)
            signal.signal(number, unwind)
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="blastradius-"))
        stack.callback(ignore_signals)
        yield Path(folder).resolve()
