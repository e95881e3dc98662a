"""The patterns by id. An entry's file is parsed only when the entry is asked for."""

from dataclasses import replace
from functools import cache

from blastradius.model.errors import BlastradiusError
from blastradius.rules.catalog import plugins
from blastradius.rules.catalog.record import Entry, entry_from
from blastradius.rules.catalog.shipped import shipped_ids, shipped_table
from blastradius.rules.catalog.spelling import did_you_mean
from blastradius.rules.catalog.track_records import track_record

__all__ = ["Entry", "entries", "entry", "ids"]


def ids() -> tuple[str, ...]:
    return (*shipped_ids(), *plugins.installed())


@cache
def entry(id: str) -> Entry:
    if id in shipped_ids():
        shipped = entry_from(id, shipped_table(id))
        return replace(shipped, track_record=track_record(id, shipped.level))
    if id in plugins.installed():
        return plugins.installed()[id].entry
    raise BlastradiusError(
        plugins.failures().get(id)
        or f"there is no pattern {id!r}.{did_you_mean(id, ids())} `blastradius catalog list` shows them all."
    )


def entries() -> tuple[Entry, ...]:
    return tuple(map(entry, ids()))
