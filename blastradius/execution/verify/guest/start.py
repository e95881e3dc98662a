"""Sets the limits and the import path, and starts the runner with the observers that the job asks for."""

from __future__ import annotations

import os
import resource
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from .channel import Channel
from .own_copy import OwnCopy
from .tracing import Observer

_LARGEST_FILE = 2**30


def main() -> None:
    channel = Channel()
    job = channel.receive()
    os.environ.update(job["environment"])  # a container does not inherit it
    os.chdir(job["folder"])
    _limit(resource.RLIMIT_DATA, job["memory"])
    _limit(resource.RLIMIT_FSIZE, _LARGEST_FILE)
    _limit(resource.RLIMIT_CORE, 0)
    copy = OwnCopy(job["copy"], job["repository"], job["modules"])
    copy.take_over_imports(job["first_roots"], job["last_roots"])
    runner = job["runner"]
    if runner == "django" or (runner == "unittest" and not find_spec("pytest")):
        status = _run_test_cases(channel, copy, job)
    else:
        try:
            import pytest
        except ImportError as error:
            channel.send("no-pytest", reason=str(error))
            return
        from .plain_session import PlainSession

        channel.send("ready")
        plugins = [PlainSession(), *_plugins(channel, copy, job)]
        status = pytest.main([*PlainSession.OPTIONS, *job["arguments"]], plugins=plugins)
    sys.stdout.flush()
    sys.stderr.flush()
    channel.send("finished", status=int(status))


def _limit(kind: int, most: int) -> None:
    with suppress(ValueError, OSError):  # a lower limit is in force already
        resource.setrlimit(kind, (most, most))


def _run_test_cases(channel: Channel, copy: OwnCopy, job: dict[str, Any]) -> int:
    from . import django_probes
    from .unit_outcomes import UnitOutcomes
    from .unit_runners import Follower, label_of, run_django, run_unittest

    channel.send("ready")
    sys.path.insert(0, job["folder"])
    run = run_django if job["runner"] == "django" else run_unittest
    try:
        if "rehearsal" in job:
            from .rehearsal import Rehearsal, RehearsingFollower

            follower = RehearsingFollower(Rehearsal(channel, copy, **job["rehearsal"]), copy.root)
            return run([label_of(file) for file in job["arguments"]], follower)
        if "probes" not in job:
            outcomes = UnitOutcomes(channel, copy, job, _observers(channel, copy, job))
            return run(outcomes.labels, outcomes)
        if run is run_unittest:
            _prober(channel, copy, job)()
            return 0
        django_probes.work.append(_prober(channel, copy, job))
        return run([django_probes.__name__], Follower())
    except Exception:  # the settings or a database; the last line is what the user is told
        traceback.print_exc()
        return 1


def _plugins(channel: Channel, copy: OwnCopy, job: dict[str, Any]) -> list[object]:
    from .outcomes import InsteadOfTests, Observing, Outcomes, Rehearsing

    if "rehearsal" in job:
        from .rehearsal import Rehearsal

        return [Rehearsing(Rehearsal(channel, copy, **job["rehearsal"]).turns, copy)]
    if "probes" in job:
        return [InsteadOfTests(_prober(channel, copy, job))]
    outcomes = Outcomes(channel, copy, job["tests"], job["done"], "in_order_asked" in job)
    return [outcomes, *(Observing(observer, copy) for observer in _observers(channel, copy, job))]


def _prober(channel: Channel, copy: OwnCopy, job: dict[str, Any]) -> Callable[[], None]:
    from .probing import Prober

    return Prober(channel, copy, **job["probes"]).serve


def _observers(channel: Channel, copy: OwnCopy, job: dict[str, Any]) -> list[Observer]:
    observers: list[Observer] = []
    if "coverage" in job:
        from .coverage import Coverage

        observers.append(Coverage(channel, copy, **job["coverage"]))
    if "recording" in job:
        from .recorder import Recorder

        observers.append(Recorder(channel, copy, **job["recording"]))
    return observers
