"""The ranked, bounded walk from some symbols out to everything that depends on them."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import count
from math import log2

from blastradius.diff.impact.dependents import Dependent, Step, step_from
from blastradius.frameworks.testing.collection import looks_like_test
from blastradius.model.grades import CONFIDENCES, Confidence, weakest
from blastradius.model.limits import EVERYWHERE, NO_LIMIT, Bounds
from blastradius.semantic.program import Program
from blastradius.semantic.references.uses import Budget
from blastradius.syntax.chunks import Chunk
from blastradius.syntax.symbols import Symbol

_WORTH = {"certain": 1.0, "likely": 0.7, "possible": 0.5}
_BY_COMMON_NAME = 0.15
_FADING = 0.7
_HANDING_ON = 0.6
# A template or a setting that names a symbol does not compute with its result.
_IN_TEXT = 0.1


def without_bounds(depth: int) -> Bounds:
    """For a walk that finds everything within so many steps."""
    return Bounds(depth, NO_LIMIT, NO_LIMIT, EVERYWHERE, EVERYWHERE, asks_callers=True)


@dataclass
class Reached:
    symbol: Symbol
    score: float
    distance: int = 0
    confidence: Confidence = "certain"
    # The next symbol on the way to the change, and how this one depends on it.
    toward: Reached | None = None
    link: Dependent | None = None
    dependents: list[Dependent] = field(default_factory=list)
    # Whether `dependents` is known to be complete.
    is_searched: bool = False

    @property
    def via(self) -> list[Symbol]:
        way: list[Reached] = [self]
        while way[-1].toward:
            way.append(way[-1].toward)
        return [reached.symbol for reached in way]


class Walk:
    def __init__(self, program: Program, bounds: Bounds, always: Iterable[Chunk] = ()) -> None:
        self.program = program
        self.reached: dict[Symbol, Reached] = {}
        # Starting symbols whose direct users were not all searched for, with the number of files left out.
        self.partly_searched: dict[Symbol, int] = {}
        self.is_cut = False
        self._bounds = bounds
        self._always = tuple(always)
        self._queue: list[tuple[float, int, Symbol, Reached]] = []
        self._order = count()

    def run(self, starts: Iterable[tuple[Symbol, float, Callable[[Budget], Step] | None]]) -> None:
        """Each start has a weight, and may bring its own way to find its direct dependents."""
        bounds, ordered = self._bounds, sorted(starts, key=lambda start: -start[1])
        for symbol, weight, _ in ordered:
            self.reached[symbol] = Reached(symbol, weight)
        left, first = bounds.first_chunks, Budget(*bounds.first_step, self._always)
        further = Budget(*bounds.further_step, self._always, asks_callers=bounds.asks_callers)
        for number, (symbol, _, own_step) in enumerate(ordered):
            if left <= 0:
                self.partly_searched[symbol] = 0
                continue
            is_tight = left < (len(ordered) - number) * bounds.further_step.source_chunks * 2
            budget = further if is_tight else first
            step = own_step(budget) if own_step else step_from(self.program, symbol, budget)
            left -= step.cost
            if step.unsearched:
                self.partly_searched[symbol] = step.unsearched
            self._take(self.reached[symbol], step)
        self._go_further(further)

    def _go_further(self, budget: Budget) -> None:
        left, searched = self._bounds.further_chunks, set[Symbol]()
        while self._queue:
            _, _, subject, reached = heapq.heappop(self._queue)
            if subject in searched or self.reached[reached.symbol] is not reached:
                continue
            if left <= 0 or reached.distance >= self._bounds.depth:
                self.is_cut = True
                continue
            searched.add(subject)
            step = step_from(self.program, subject, budget)
            left -= max(step.cost, 1)
            self.is_cut |= bool(step.unsearched)
            self._take(reached, step)

    def _take(self, source: Reached, step: Step) -> None:
        source.is_searched = not step.unsearched
        source.dependents += step.dependents
        # One of forty callers tells less than the only one.
        in_code = [dependent.symbol for dependent in step.dependents if dependent.use.node]
        crowd = 1 + log2(1 + sum(not self.program.is_test(symbol) for symbol in in_code)) / 4
        for dependent in step.dependents:
            symbol, worth = dependent.symbol, self._worth(dependent)
            if worth == _BY_COMMON_NAME and source.distance:
                continue
            # A namesake that calls it only hands the work on; the result matters to those above.
            hands_on = symbol.name == source.symbol.name and symbol.owner is not None
            score = source.score * _FADING * worth / crowd * (_HANDING_ON if hands_on else 1)
            confidence = weakest(source.confidence, dependent.confidence)
            new = Reached(symbol, score, source.distance + 1, confidence, source, dependent)
            known = self.reached.get(symbol)
            if known is None or _standing(new) < _standing(known):
                if known:
                    new.dependents, new.is_searched = known.dependents, known.is_searched
                self.reached[symbol] = known = new
            elif not dependent.carrier:
                continue
            known.is_searched |= symbol.path not in self.program.files  # no provider refers to such a file
            is_dead_end = worth in (_BY_COMMON_NAME, _IN_TEXT) or dependent.is_go_between
            if not is_dead_end and not looks_like_test(self.program, symbol):
                heapq.heappush(self._queue, (-score, next(self._order), dependent.carrier or symbol, known))

    def is_by_common_name(self, dependent: Dependent) -> bool:
        return self._worth(dependent) == _BY_COMMON_NAME

    def _worth(self, dependent: Dependent) -> float:
        """A name alone says much if it is rare, or long enough that its namesakes are one interface."""
        if dependent.use.node is None:
            return _IN_TEXT
        if dependent.confidence != "possible":
            return _WORTH[dependent.confidence]
        target = dependent.use.target
        seams = target.name.strip("_").count("_")
        # Only functions and classes count as namesakes, so every field's name looks rare.
        is_telling = seams > 1 or (
            (seams or target.kind != "variable") and self.program.is_rare_name(target.name)
        )
        return _WORTH["possible"] if is_telling else _BY_COMMON_NAME


def _standing(reached: Reached) -> tuple[bool, int, int]:
    return reached.confidence == "possible", reached.distance, CONFIDENCES.index(reached.confidence)
