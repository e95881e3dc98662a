"""Plays scenes and their variants on head, and varies most those that run new lines of the change."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from blastradius.execution.synth.probes import Observation, Place, Probe
from blastradius.execution.synth.targets import SynthTarget
from blastradius.execution.synth.variants.rehearser import Rehearser
from blastradius.execution.synth.variants.scenes import Scene
from blastradius.execution.synth.variants.variations import Hints, Settable, variations

# How many variants in a row may run no new line of the change.
_PATIENCE = 600
# The factor in turns for taking a new path, and again for running a new line of the change.
_FAVOUR = 4
_NEAREST_WORDS = 4


class Take(NamedTuple):
    scene: Scene
    probe: Probe
    head: Observation
    # The statements after the step that ran without an error.
    after: tuple[str, ...]
    is_new_path: bool


@dataclass
class _Lead:
    """A scene or a variant that is worth varying. `spent` grows by `cost` with each turn."""

    scene: Scene
    settable: list[Settable]
    pending: Iterator[Probe]
    cost: float
    spent: float


class Exploration:
    def __init__(self, head: Rehearser, targets: list[SynthTarget], hints: Hints) -> None:
        # Those that may have met the change.
        self.takes: list[Take] = []
        self._head = head
        self._hints = hints
        self._changed = {place for target in targets for place in target.changed_places}
        self._touched = {place for target in targets for place in target.places}
        self._new_routes = {place for target in targets if target.is_new_route for place in target.places}
        self._is_of_bodies = all(target.symbol.function for target in targets)
        self._changes_data_in_use = _changes_data_in_use(targets)
        self._leads: list[_Lead] = []
        self._covered: set[Place] = set()
        self._paths: set[frozenset[Place]] = set()
        self._tried: set[object] = set()
        self._stale = 0

    def steps(self, scenes: list[Scene]) -> Iterator[None]:
        for scene in scenes:
            self._open(scene)
            yield
        while self._leads and self._stale < _PATIENCE:
            lead = min(self._leads, key=lambda lead: lead.spent)
            lead.spent += lead.cost
            self._stale += 1
            if probe := next(lead.pending, None):
                head, answer = self._head.play(lead.scene, probe)
                self._note(lead.scene, probe, head, answer.get("done", 0), lead.settable)
                yield
            else:
                self._leads.remove(lead)

    def _open(self, scene: Scene) -> None:
        hinted = self._hints.words
        words = list(dict.fromkeys([*hinted[:_NEAREST_WORDS], *scene.prepared, *hinted]))
        head, answer = self._head.play(scene, scene.probe, words)
        if not head.unfit and (case := scene.with_parameters(answer["parameters"], answer["imports"])):
            named = {*self._hints.names, *(root.rpartition(".")[2] for root in case.roots)}
            settable = [Settable(*it) for it in answer["settable"] if it[0].rpartition(".")[2] in named]
            settable.sort(key=lambda it: words.index(it.name))
            self._note(case, case.probe, head, answer.get("done", 0), settable)

    def _note(
        self, scene: Scene, probe: Probe, head: Observation, done: int, settable: list[Settable]
    ) -> None:
        path = head.lines & self._touched
        # Base answers a new route with 404, which is nothing for a test to keep.
        if head.unfit or path & self._new_routes or (self._is_of_bodies and not path):
            return
        is_new_path, has_new_line = path not in self._paths, bool(path & self._changed - self._covered)
        self.takes.append(Take(scene, probe, head, scene.after[:done], is_new_path))
        is_promising = has_new_line or not probe.is_varied or (is_new_path and not head.raised)
        if is_promising and (path or self._changes_data_in_use):
            cost = (1 if path & self._changed else 2) / _FAVOUR ** (is_new_path + has_new_line)
            spent = min((lead.spent for lead in self._leads), default=0) + cost
            self._leads.append(_Lead(scene, settable, self._untried(probe, path, settable), cost, spent))
        self._stale *= not has_new_line
        self._covered |= path
        self._paths.add(path)

    def _untried(self, probe: Probe, path: frozenset[Place], settable: list[Settable]) -> Iterator[Probe]:
        """Tests that take one path would mostly learn the same from the same variation."""
        for varied in variations(probe, settable, self._hints):
            variation = path, frozenset(probe.setup).symmetric_difference(varied.setup), varied.call
            if variation not in self._tried:
                self._tried.add(variation)
                yield varied


def _changes_data_in_use(targets: list[SynthTarget]) -> bool:
    """Then a step can meet the change without running a line of it. A new class has no users yet."""
    added = (target.symbol for target in targets if target.change and target.change.kind == "added")
    new_classes = [symbol for symbol in added if symbol.kind == "class"]
    return any(
        not symbol.function and symbol not in new_classes and symbol.owner not in new_classes
        for symbol in (target.symbol for target in targets)
    )
