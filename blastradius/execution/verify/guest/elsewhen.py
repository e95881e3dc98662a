"""Moves a probe's process in time, zone and host, to see whether its outcome holds there."""

from __future__ import annotations

import datetime
import os
import socket
import sys
import time
from collections.abc import Callable
from typing import Any

_AHEAD = datetime.timedelta(days=50 * 365 + 100, hours=7)
# So many steps from there come to every day of the week, and go round the year and the clock.
MOMENTS = 7
_STEP = datetime.timedelta(days=53, hours=3, minutes=19)
_LONGEST_RUN = 24 * 3600
# Fourteen and three quarter hours east, so that it is nobody's own zone.
_ZONE = "FAR-14:45"


def move_to_another_zone() -> None:
    os.environ["TZ"] = _ZONE
    time.tzset()


def move_to_another_host() -> None:
    os.environ.update(LOGNAME="someone-else", USER="someone-else")
    system, processors = os.uname(), os.cpu_count() or 1
    answers = {
        socket.gethostname: "elsewhere",
        socket.getfqdn: "elsewhere.invalid",
        os.getlogin: "someone-else",
        os.cpu_count: processors + 1,
        os.uname: type(system)((system[0], "elsewhere", *system[2:])),
    }
    _replace({id(real): lambda *_, answer=answer: answer for real, answer in answers.items()}, [])


def move_clock_ahead(namespaces: list[dict[str, Any]], moment: Callable[[], int]) -> None:
    """Replaces the clocks under every name that a module, or one of these namespaces, has for them."""
    real_time, real_datetime, started = time.time, datetime.datetime, time.time()

    def ahead() -> datetime.timedelta:
        """A test that sets the clock itself keeps its date."""
        return (_AHEAD + _STEP * (moment() % MOMENTS)) * (0 <= real_time() - started < _LONGEST_RUN)

    class SameAsBase(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, cls.__mro__[1])

    class LaterDatetime(datetime.datetime, metaclass=SameAsBase):
        @classmethod
        def now(cls, tz: Any = None) -> Any:
            return real_datetime.now(tz) + ahead()

        @classmethod
        def utcnow(cls) -> Any:
            return cls.now(datetime.timezone.utc).replace(tzinfo=None)

    class LaterDate(datetime.date, metaclass=SameAsBase):
        @classmethod
        def today(cls) -> Any:
            return LaterDatetime.now().date()

    later = {
        id(real_time): lambda: real_time() + ahead().total_seconds(),
        id(time.time_ns): lambda: int((real_time() + ahead().total_seconds()) * 1e9),
        id(real_datetime): LaterDatetime,
        id(datetime.date): LaterDate,
    }
    _replace(later, namespaces)


def _replace(by_id: dict[int, Any], namespaces: list[dict[str, Any]]) -> None:
    modules = [
        object.__getattribute__(it, "__dict__")
        for it in list(sys.modules.values())
        if issubclass(type(it), type(sys))  # not isinstance, which a proxy can deceive
    ]
    for names in (*modules, *namespaces):
        names.update({name: by_id[id(value)] for name, value in list(names.items()) if id(value) in by_id})
