"""Joins faults into the entries that a person reads: one for each cause, and one for a repeated remark."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import TypeVar

from blastradius.frontends.render.faults import Fault, faults_of
from blastradius.frontends.render.wording import name_of
from blastradius.model.report import Finding, Report

_ROUTE = re.compile(r"\b[A-Z|]+ /\S*")
# From this many on, the remarks of one pattern are one entry even if their details differ.
_SERIES = 4

Patterned = TypeVar("Patterned", Fault, Finding)


def entries_of(report: Report) -> list[Fault]:
    """Gravest first. An entry has the level, pattern and message of its first place."""
    faults = faults_of(report)
    remarks = Counter(key[:2] for key in {_remark_key(fault) for fault in filter(_is_own_cause, faults)})
    entries: dict[Hashable, list[Fault]] = {}
    for fault in faults:
        key: Hashable
        if not _is_own_cause(fault):
            key = (fault.cause, fault.pattern if fault.level == "note" else None, fault.level == "note")
        elif remarks[fault.level, fault.pattern] >= _SERIES:
            key = (fault.level, fault.pattern)
        else:
            key = _remark_key(fault)
        entries.setdefault(key, []).append(fault)
    return list(map(_joined, entries.values()))


def own_words(place: Finding, entry: Fault) -> str:
    """What a place adds to the heading of its entry; empty if nothing."""
    first = entry.places[0]
    if (place.level, place.pattern) != (first.level, first.pattern):
        return f"{place.level}: {place.message} [{place.pattern}]"
    if _remark(place) != _remark(first):
        return place.message
    return "" if place.message == first.message else ", ".join(_ROUTE.findall(place.message))


def doubt(entry: Fault) -> str:
    """For an entry in one line, which has no room to say this of each place."""
    is_guess = all(place.confidence == "possible" for place in entry.places)
    return f"only its name links this to {name_of(entry.cause)}" if is_guess else ""


def remedies(entry: Fault) -> str:
    """The first remedy of each pattern in the entry."""
    by_pattern: dict[str, str] = {}
    for place in entry.places:
        by_pattern.setdefault(place.pattern, place.remedy)
    advice = " ".join(filter(None, dict.fromkeys(by_pattern.values())))
    return advice + (" `blastradius fix` applies the edit." if advice and entry.is_fixable else "")


def one_of_each_pattern_first(items: Sequence[Patterned]) -> list[Patterned]:
    """So that a list which is cut short still shows every pattern."""
    seen: Counter[str] = Counter()
    turns = []
    for item in items:
        turns.append(seen[item.pattern])
        seen[item.pattern] += 1
    return [item for _, item in sorted(zip(turns, items, strict=True), key=lambda pair: pair[0])]


def _joined(faults: list[Fault]) -> Fault:
    change = faults[0].change if len({fault.cause for fault in faults}) == 1 else None
    return replace(
        faults[0], change=change, places=tuple(place for fault in faults for place in fault.places)
    )


def _is_own_cause(fault: Fault) -> bool:
    return all(place.symbol == fault.cause for place in fault.places)


def _remark_key(fault: Fault) -> tuple[str, str, str]:
    return fault.level, fault.pattern, _remark(fault.places[0])


def _remark(place: Finding) -> str:
    """The message without the route or the function that it is about."""
    message, name = _ROUTE.sub("", place.message), name_of(place.symbol)
    return re.sub(rf"(?<![\w']){re.escape(name)}(?![\w'])", "", message) if name else message
