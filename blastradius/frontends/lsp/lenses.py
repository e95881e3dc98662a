"""Above each changed function or template: its callers, and the tests that reach it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from lsprotocol import types

from blastradius.diff.impact.patch_impact import impact_of
from blastradius.diff.patch import Patch
from blastradius.frameworks.templates.locations import is_template
from blastradius.frontends.lsp.places import Places
from blastradius.frontends.render.safe_text import plain
from blastradius.frontends.render.wording import name_of
from blastradius.model.text import count
from blastradius.syntax.symbols import Symbol

SHOW = "blastradius.show"


@dataclass(frozen=True)
class Lens:
    """`destinations` are where a click can lead, by their labels."""

    key: str
    range: types.Range
    title: str
    destinations: dict[str, tuple[str, int]]

    def shown(self) -> types.CodeLens:
        return types.CodeLens(self.range, types.Command(title=self.title, command=SHOW, arguments=[self.key]))


def lenses_of(patch: Patch, places: Places) -> dict[str, list[Lens]]:
    """By path. The walk is bounded, so a count that it may have cut says so."""
    impact = impact_of(patch)
    found: dict[str, list[Lens]] = defaultdict(list)
    for symbol in filter(impact.walk.reached.__contains__, _changed(patch)):
        dependents = [
            dependent
            for dependent in impact.dependents_of(symbol)
            if not patch.head.is_test(dependent.symbol)
        ]
        firm = {
            dependent.symbol: dependent.use.span.line
            for dependent in dependents
            if dependent.confidence != "possible"
        }
        every = firm | {
            dependent.symbol: dependent.use.span.line
            for dependent in dependents
            if dependent.symbol not in firm
        }
        tests = {test: test.line for test in impact.tests_reaching(symbol)}
        is_partial = symbol in impact.walk.partly_searched
        callers = _counted(len(firm), "caller", is_partial)
        if possible := len(every) - len(firm):
            callers += f", {possible:,} possible"
        reaching = _counted(len(tests), "test", is_partial or impact.walk.is_cut)
        where = places.line(symbol.path, symbol.line).range
        found[symbol.path] += [
            Lens(f"callers of {symbol.id}", where, callers, _destinations(every)),
            Lens(f"tests of {symbol.id}", where, reaching, _destinations(tests)),
        ]
    return dict(found)


def _changed(patch: Patch) -> Iterator[Symbol]:
    for change in patch.source_changes:
        if change.head and change.head.kind == "function":
            yield change.head
    for path in patch.changed_paths:
        if path in patch.head.snapshot.files and is_template(patch.head, path):
            yield patch.head.files.any_file(path).scope


def _counted(number: int, noun: str, is_partial: bool) -> str:
    if not number:
        return f"no {noun} found nearby" if is_partial else f"no {noun} found"
    return f"at least {count(number, noun)}" if is_partial else count(number, noun)


def _destinations(lines: dict[Symbol, int]) -> dict[str, tuple[str, int]]:
    return {
        plain(f"{name_of(symbol.id)} ({symbol.path}:{line})"): (symbol.path, line)
        for symbol, line in lines.items()
    }
