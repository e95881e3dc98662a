"""Runs tests on one side. A test that stops its process gets an outcome, and the others still run."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from posixpath import dirname
from typing import Literal

from blastradius.execution.verify.child import StoppedError, TimedOutError
from blastradius.execution.verify.guest.selectors import selects
from blastradius.execution.verify.run_environment import Event, Guest, RunEnvironment
from blastradius.execution.verify.runner_choice import Runner, RunnerChoice
from blastradius.model.report import Side

Status = Literal[
    "passed", "failed", "error", "import-error", "skipped", "timed-out", "aborted", "not-collected"
]

# Importing a project takes its time, however short the limit for one test is.
_LEAST_SECONDS_TO_IMPORT = 15


@dataclass(frozen=True)
class Outcome:
    status: Status
    detail: str = ""


@dataclass
class Outcomes:
    """`unreached` holds the folders, files and classes whose tests could not even be listed."""

    tests: dict[str, Outcome] = field(default_factory=dict)
    unreached: dict[str, Outcome] = field(default_factory=dict)
    # When the first test began.
    started: float = inf

    def of(self, test: str) -> Outcome:
        above = (outcome for node, outcome in self.unreached.items() if selects(node, test))
        return self.tests.get(test) or next(above, Outcome("not-collected", "the runner found no such test"))


@dataclass(frozen=True)
class Run:
    """`plugins` joins the guest's job, and `listener` gets every event that the guest sends."""

    side: Side
    tests_from: Side = "head"
    hash_seed: int = 0
    plugins: Mapping[str, object] = field(default_factory=dict)
    options: tuple[str, ...] = ()
    listener: Callable[[Event], None] = lambda _: None
    # For all tests together. It counts from the first, since creating a test database can take any time.
    seconds: float = inf


def file_of(selector: str) -> str:
    return selector.partition("::")[0]


def run_tests(environment: RunEnvironment, run: Run, selectors: Sequence[str]) -> Outcomes:
    outcomes = Outcomes()
    root = environment.copy_of(run.side, run.tests_from)
    choice = RunnerChoice(environment.shown(run.side, run.tests_from), environment.revisions.layout)
    present = [selector for selector in selectors if (root / file_of(selector)).exists()]
    pending = list(choice.groups(present, environment.revisions.project_of).items())
    while pending and time.monotonic() < outcomes.started + run.seconds:
        runner, wanted = pending.pop(0)
        again = _Session(environment, run, outcomes, wanted).attempt(root, runner, choice)
        pending[:0] = [(runner, batch) for batch in again if batch]
    return outcomes


class _Session:
    """One process of a runner."""

    def __init__(self, environment: RunEnvironment, run: Run, outcomes: Outcomes, wanted: list[str]) -> None:
        self._environment = environment
        self._run = run
        self._outcomes = outcomes
        self._wanted = wanted
        self._collecting = self._running = ""
        self._collected: list[str] | None = None

    def attempt(self, root: Path, runner: Runner, choice: RunnerChoice) -> list[list[str]]:
        """Runs as far as it gets, and returns the groups of selectors that need a process of their own."""
        files = dict.fromkeys(map(file_of, self._wanted))
        ignored = [f"--ignore={root / node}" for node in self._outcomes.unreached if "::" not in node]
        job = {
            "arguments": [*self._run.options, *ignored, *(str(root / file) for file in files)],
            "runner": runner.kind,
            "files": [
                path
                for file in files
                for path in choice.files_of(file)
                if path not in self._outcomes.unreached
            ],
            "tests": self._wanted,
            "done": list(self._outcomes.tests),
            **self._run.plugins,
        }
        done_before = len(self._outcomes.tests)
        with self._environment.start(self._run.side, runner.folder, job, self._run.hash_seed) as guest:
            stop = self._follow(guest)
        if self._running:
            self._outcomes.tests[self._running] = stop
        if self._collected is None:
            return self._after_failed_start(stop, runner)
        left = [test for test in self._collected if test not in self._outcomes.tests]
        if len(self._outcomes.tests) > done_before:
            return [left]
        self._outcomes.tests.update(dict.fromkeys(left, stop))
        return []

    def _follow(self, guest: Guest) -> Outcome:
        """Takes events until the process is over, and returns the outcome of whatever it left unfinished."""
        try:
            while (event := guest.receive(self._deadline()))["event"] != "finished":
                guest.allow_more_output()
                self._take(event)
                self._run.listener(event)
        except TimedOutError:
            return Outcome("timed-out", f"no result within {self._seconds():g} s; --timeout allows more")
        except StoppedError as error:
            return Outcome("aborted", str(error))
        ended = f"the runner ended early, with status {event['status']}"
        if self._collected is not None or not event["status"]:
            return Outcome("aborted", ended)
        # A conftest, the settings, a system check or a migration failed.
        complaint = self._environment.without_scratch(guest.complaint()) or ended
        is_import = complaint.startswith(("ImportError", "ModuleNotFoundError"))
        return Outcome("import-error" if is_import else "error", complaint)

    def _seconds(self) -> float:
        return max(self._environment.isolation.seconds, 0 if self._running else _LEAST_SECONDS_TO_IMPORT)

    def _deadline(self) -> float:
        return min(time.monotonic() + self._seconds(), self._outcomes.started + self._run.seconds)

    def _take(self, event: Event) -> None:
        match event["event"]:
            case "collecting":
                self._collecting = event["node"]
            case "uncollected":
                self._outcomes.unreached[event["node"]] = self._outcome_in(event)
            case "collected":
                self._collected = event["tests"]
            case "started":
                self._running = event["test"]
                self._outcomes.started = min(self._outcomes.started, time.monotonic())
            case "ended":
                self._running = ""
                self._outcomes.tests[event["test"]] = self._outcome_in(event)

    def _outcome_in(self, event: Event) -> Outcome:
        return Outcome(event["status"], self._environment.without_scratch(event["detail"]))

    def _after_failed_start(self, stop: Outcome, runner: Runner) -> list[list[str]]:
        """Blames the file that was being imported; failing that, tries each folder with its own conftest."""
        if self._collecting and self._collecting not in self._outcomes.unreached:
            self._outcomes.unreached[self._collecting] = stop
            return [[test for test in self._wanted if file_of(test) != self._collecting]]
        by_folder = defaultdict(list)
        for selector in self._wanted:
            by_folder[dirname(file_of(selector))].append(selector)
        if len(by_folder) > 1 and runner.kind != "django" and stop.status != "timed-out":
            return list(by_folder.values())
        self._outcomes.unreached.update(dict.fromkeys(map(file_of, self._wanted), stop))
        return []
