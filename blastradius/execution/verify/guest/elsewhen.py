"""Moves a probe's process in time and zone, to see whether its outcome holds there."""

from __future__ import annotations

import datetime
import os
import sys
import time
from typing import Any

_AHEAD = datetime.timedelta(days=50 * 365 + 100, hours=7)
# Fourteen and three quarter hours east, so that it is nobody's own zone.
_ZONE = "FAR-14:45"


def move_to_another_zone() -> None:
    os.environ["TZ"] = _ZONE
    time.tzset()


def move_clock_ahead(namespaces: list[dict[str, Any]]) -> None:
    """Replaces the clocks under every name that a module, or one of these namespaces, has for them."""
    seconds, real_time, real_datetime = _AHEAD.total_seconds(), time.time, datetime.datetime

    class SameAsBase(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, cls.__mro__[1])

    class LaterDatetime(datetime.datetime, metaclass=SameAsBase):
        @classmethod
        def now(cls, tz: Any = None) -> Any:
            return real_datetime.now(tz) + _AHEAD

        @classmethod
        def utcnow(cls) -> Any:
            return cls.now(datetime.timezone.utc).replace(tzinfo=None)

    class LaterDate(datetime.date, metaclass=SameAsBase):
        @classmethod
        def today(cls) -> Any:
            return LaterDatetime.now().date()

    later = {
        id(real_time): lambda: real_time() + seconds,
        id(time.time_ns): lambda: int((real_time() + seconds) * 1e9),
        id(real_datetime): LaterDatetime,
        id(datetime.date): LaterDate,
    }
    modules = [
        object.__getattribute__(it, "__dict__")
        for it in list(sys.modules.values())
        if isinstance(it, type(sys))
    ]
    for names in (*modules, *namespaces):
        names.update({name: later[id(value)] for name, value in list(names.items()) if id(value) in later})
