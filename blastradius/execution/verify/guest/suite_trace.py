"""Measures a whole suite with coverage.py, with a context for each test, shared set-up and import.

Each process leaves a data file and a file of events in the job's folder, and keeps both up to date, so
that a crash loses one test only.
"""

from __future__ import annotations

import json
import os
import sys
import sysconfig
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from importlib.util import find_spec
from types import FrameType
from typing import Any

from .imports import after_import, around_imports

JOB_VARIABLE = "BLASTRADIUS_RECORD_JOB"
_STANDARD_LIBRARY = (sysconfig.get_path("stdlib") + os.sep, "<frozen ", os.path.dirname(__file__) + os.sep)
_SPAWNS = {"subprocess.Popen": 1, "os.posix_spawn": 1, "os.system": 0}
_SLOW = "blastradius: install `coverage` for {}; without its C part, recording is several times slower"


@lru_cache(maxsize=None)
def this_process() -> SuiteTrace:
    with open(os.environ[JOB_VARIABLE], encoding="utf-8") as file:
        return SuiteTrace(json.load(file))


class SuiteTrace:
    """A context is `test:ID`, `shared:KEY` or `import:PATH`. The empty one is the runner's own work."""

    def __init__(self, job: dict[str, Any]) -> None:
        self.job = job
        self.root: str = job["root"]
        self._files = frozenset(job["files"])
        self._contexts = [""]
        self._noted: set[tuple[Any, ...]] = set()
        # Bound now, since a test may replace them with mocks.
        self._dumps, self._getpid, self._write, self._getcwd = json.dumps, os.getpid, os.write, os.getcwd
        self._owner, self._thread = os.getpid(), threading.get_ident()
        stem = os.path.join(job["results"], str(self._owner))
        self._events = os.open(f"{stem}.events", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        try:
            self._coverage = _started_coverage(f"{stem}.lines", self.root, job["spare"])
        except (ImportError, SyntaxError) as error:
            self.note("no-coverage", str(error))
            raise SystemExit(1) from None
        self._tracer = sys.gettrace()
        sys.addaudithook(self._audit)
        around_imports(self._importing)
        after_import("django.template.context", self._watch_templates)

    def note(self, *event: Any) -> None:
        if event not in self._noted and self._getpid() == self._owner:
            self._noted.add(event)
            self._write(self._events, self._dumps(event).encode() + b"\n")

    def relative(self, file: str) -> str | None:
        """The path in the repository, if it is one of the project's files."""
        path = file[len(self.root) + 1 :].replace(os.sep, "/")
        return path if path in self._files and file.startswith(self.root + os.sep) else None

    @contextmanager
    def within(self, context: str) -> Iterator[None]:
        if (self._getpid(), threading.get_ident()) != (self._owner, self._thread):
            yield
            return
        self._contexts.append(self._contexts[-1])
        self.switch(context)
        try:
            yield
        finally:
            self.switch(self._contexts[-2])
            self._contexts.pop()

    def switch(self, context: str) -> None:
        if self._getpid() != self._owner:
            return
        if sys.gettrace() is not self._tracer:  # a debugger, a profiler or a stack overflow took it away
            for interrupted in self._contexts[1:] or self._contexts:
                self.note("untraced", interrupted)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self._coverage.stop()
                self._coverage.start()
            self._tracer = sys.gettrace()
        self._contexts[-1] = context
        self._coverage.switch_context(context)

    @contextmanager
    def _importing(self, spec: Any) -> Iterator[None]:
        path = self.relative(os.path.abspath(spec.origin)) if spec.has_location else None
        if path is None:
            yield
            return
        self.note("loaded", path, *self._asker())
        with self.within(f"import:{path}"):
            yield

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            with suppress(Exception):  # a descriptor, or a mock in the way: the test must not notice
                self._note_opening(os.fsdecode(arguments[0]))
        elif event == "os.fork" or event in _SPAWNS:
            with suppress(Exception):
                if event == "os.fork" or self._starts_python(arguments[_SPAWNS[event]]):
                    self.note("spawned", self._contexts[-1])

    def _note_opening(self, file: str) -> None:
        path = self.relative(os.path.normpath(os.path.join(self._getcwd(), file)))
        if path and not path.endswith(".py"):
            self.note("opened", path, self._contexts[-1], *self._asker())

    def _starts_python(self, command: Any) -> bool:
        """Whether the command names an interpreter, a script of the environment or a file of the project."""
        parts = command if isinstance(command, (list, tuple)) else [command]
        words = [word for part in parts for word in os.fsdecode(part).split()]
        return any(
            os.path.basename(word).startswith(("python", "pypy"))
            or os.path.basename(word) in self.job["scripts"]
            or word.endswith((".py", ".sh"))
            for word in words
        )

    def _asker(self) -> tuple[str, int]:
        """The project's line that asks for a file. There is none if a library stands in between."""
        frame: FrameType | None = sys._getframe()
        while frame:
            file = frame.f_code.co_filename
            if path := self.relative(file):
                return path, frame.f_lineno
            if not file.startswith(_STANDARD_LIBRARY) or "-packages" in file:
                break
            frame = frame.f_back
        return "", 0

    def _watch_templates(self, module: Any) -> None:
        """Django opens a template once and keeps it. Jinja's are code, which coverage.py sees by itself."""
        push_state = module.RenderContext.push_state

        def push_noted(context: Any, template: Any, *more: Any, **options: Any) -> Any:
            name = getattr(getattr(template, "origin", None), "name", "")
            if path := self.relative(os.path.abspath(str(name))):
                self.note("rendered", path, self._contexts[-1])
            return push_state(context, template, *more, **options)

        module.RenderContext.push_state = push_noted


def _started_coverage(data_file: str, root: str, spare: str) -> Any:
    if find_spec("coverage") is None:
        sys.path.append(spare)
    import coverage

    if coverage.version_info < (5,):
        raise ImportError(f"version {coverage.__version__} has no contexts")
    # The default core of newer Pythons reports a line once, whichever tests run it again.
    is_compiled = find_spec("coverage.tracer") is not None
    os.environ["COVERAGE_CORE"] = "ctrace" if is_compiled else "pytrace"
    if not is_compiled:
        print(_SLOW.format(sys.executable), file=sys.stderr)
    has_greenlets = is_compiled and find_spec("greenlet")
    concurrency = ["thread", "greenlet"] if has_greenlets and coverage.version_info >= (6, 2) else None
    measuring = coverage.Coverage(data_file, config_file=False, source=[root], concurrency=concurrency)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        measuring.start()
    del os.environ["COVERAGE_CORE"]
    return measuring
