"""Differential and contract tests: search, shrink, repeat, write down."""

from __future__ import annotations

import time
from contextlib import closing

from blastradius.execution.synth.drafts import Draft, Untested
from blastradius.execution.synth.expressions import telling_texts
from blastradius.execution.synth.pinning import Pin, draft_of, settle
from blastradius.execution.synth.placement import Placement
from blastradius.execution.synth.prober import Prober
from blastradius.execution.synth.probes import Difference, Place
from blastradius.execution.synth.recording import Recording, changed_lines
from blastradius.execution.synth.search import Search, Sides
from blastradius.execution.synth.seed_values import SeedValues
from blastradius.execution.synth.seeds import seeds_of
from blastradius.execution.synth.targets import SynthTarget
from blastradius.execution.verify.run_environment import RunEnvironment
from blastradius.model.progress import Progress
from blastradius.model.report import Report, Side
from blastradius.semantic.program import Program

# Shares of the time that is left when the search begins.
_SEARCH_SHARE, _SEARCH_SHARE_AFTER_FIND, _SHRINK_SHARE = 0.8, 0.45, 0.2
_OF_BODIES = ("modified", "added")
# Seeds 0 to 2 are those of the verification.
_TWIN_HASH_SEED, *_HASH_SEEDS = range(3, 10)


class Differential:
    def __init__(
        self, environment: RunEnvironment, report: Report, placement: Placement, progress: Progress
    ) -> None:
        self._environment = environment
        self._report = report
        self._placement = placement
        self._progress = progress
        self._deadline = 0.0

    def drafts(
        self, targets: list[SynthTarget], program: Program, recording: Recording, deadline: float
    ) -> tuple[list[Draft], list[Untested]]:
        self._deadline = deadline
        with (
            closing(self._prober("head")) as head,
            closing(self._prober("base")) as base,
            closing(self._prober("head", _TWIN_HASH_SEED)) as twin,
        ):
            changed = frozenset(changed_lines(self._report, in_tests=False))
            functions = [target for target in targets if target.change and target.symbol.function]
            searched = frozenset(place for target in functions for place in target.places)
            sides = Sides(base, head, twin, changed, self._touched(), searched)
            searches = self._searches(targets, program, recording, sides)
            seconds = max(deadline - time.monotonic(), 0)
            self._take_turns(searches, seconds)
            pins = self._pins(searches, sides, seconds * _SHRINK_SHARE)
        self._vary_hash_seed(pins)
        drafts = [draft_of(pin) for pin in pins if pin.is_steady]
        tested = {draft.target.id for draft in drafts}
        return drafts, [
            Untested(search.target.id, search.why_nothing())
            for search in searches
            if search.target.id not in tested
        ]

    def _prober(self, side: Side, hash_seed: int = 0) -> Prober:
        return Prober(self._environment, self._placement, side, hash_seed)

    def _has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def _touched(self) -> frozenset[Place] | None:
        changes = [change for change in self._report.changes if not change.is_test]
        inherited_before = any(
            change.kind == "added" and change.symbol_kind == "method" for change in changes
        )
        resigned = any(
            change.kind == "modified" and change.old_signature != change.new_signature for change in changes
        )
        if (
            inherited_before
            or resigned
            or not all(
                change.symbol_kind in ("function", "method") and change.kind in _OF_BODIES
                for change in changes
            )
        ):
            return None
        return frozenset(
            (change.path, line) for change in changes for line in range(change.line, change.end_line + 1)
        )

    def _searches(
        self, targets: list[SynthTarget], program: Program, recording: Recording, sides: Sides
    ) -> list[Search]:
        edited = changed_lines(self._report, in_tests=True)
        seed_values = SeedValues(
            program,
            [target.symbol for target in targets if target.change],
            telling_texts(self._environment.revisions),
        )
        seeds = [seeds_of(target, recording, self._placement, edited) for target in targets]
        for target, probes in sorted(zip(targets, seeds, strict=True), key=lambda pair: not pair[0].change):
            for probe in probes:
                seed_values.learn(target, probe)
        return [
            Search(target, probes, seed_values, sides) for target, probes in zip(targets, seeds, strict=True)
        ]

    def _take_turns(self, searches: list[Search], seconds: float) -> None:
        """The search that has had the least of its share goes next."""
        started = time.monotonic()
        while open_ones := [search for search in searches if not search.is_over]:
            share = (
                _SEARCH_SHARE_AFTER_FIND if any(search.has_finds for search in searches) else _SEARCH_SHARE
            )
            if time.monotonic() - started > seconds * share:
                return
            self._progress("Looking for inputs", len(searches) - len(open_ones), len(searches))
            min(open_ones, key=lambda one: one.spent).step()

    def _pins(self, searches: list[Search], sides: Sides, seconds: float) -> list[Pin]:
        groups = [(search, group) for search in searches for group in search.finds()]
        pins: list[Pin] = []
        deadline = time.monotonic() + seconds
        for number, (search, group) in enumerate(groups):
            self._progress("Shrinking inputs", number, len(groups))
            fresh = (
                difference
                for difference in group
                if not any(difference.probe.makes_call_of(pin.found.probe) for pin in pins)
            )
            for found in fresh:
                now = time.monotonic()
                pin = self._settled(search, found, sides, now + (deadline - now) / (len(groups) - number))
                if pin.is_steady:
                    if all(pin.found.probe.identity != other.found.probe.identity for other in pins):
                        pins.append(pin)
                    break
        return pins

    def _settled(self, search: Search, found: Difference, sides: Sides, deadline: float) -> Pin:
        pin = Pin(search.target, search.shrunk(found, deadline))
        settle(pin, sides.base if pin.side == "base" else sides.head, self._has_time)
        return pin

    def _vary_hash_seed(self, pins: list[Pin]) -> None:
        """Each seed costs a new interpreter, so only code that handles sets gets them."""
        for seed in _HASH_SEEDS:
            exposed = [pin for pin in pins if pin.is_steady and "sets" in pin.influences]
            for side in sorted({pin.side for pin in exposed}) if self._has_time() else ():
                with closing(self._prober(side, seed)) as prober:
                    for pin in exposed:
                        if pin.side == side:
                            pin.repeat(prober, seed)
