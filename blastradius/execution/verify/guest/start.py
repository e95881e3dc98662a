"""Sets the limits and the import path, and runs pytest with the plug-ins that the job asks for."""

from __future__ import annotations

import os
import resource
import sys
from contextlib import suppress
from typing import Any

from .channel import Channel
from .own_copy import OwnCopy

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


def _plugins(channel: Channel, copy: OwnCopy, job: dict[str, Any]) -> list[object]:
    if "probes" in job:
        from .probing import Prober

        return [Prober(channel, copy, **job["probes"])]
    from .outcomes import Outcomes

    plugins: list[object] = [Outcomes(channel, copy, job["tests"], job["done"], "in_order_asked" in job)]
    if "coverage" in job:
        from .coverage import Coverage

        plugins.append(Coverage(channel, copy, **job["coverage"]))
    if "recording" in job:
        from .recorder import Recorder

        plugins.append(Recorder(channel, copy, **job["recording"]))
    return plugins
