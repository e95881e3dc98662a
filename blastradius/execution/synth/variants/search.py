"""Varies the tests that reach the change until the sides differ.

Only one side is running at any time, since both would claim the same test database.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice

from blastradius.execution.synth.drafts import Draft
from blastradius.execution.synth.expressions import telling_texts
from blastradius.execution.synth.placement import Placement
from blastradius.execution.synth.probes import ACCIDENTS, Difference, Observation, Place
from blastradius.execution.synth.recording import Recording
from blastradius.execution.synth.targets import SynthTarget
from blastradius.execution.synth.variants.checks import describing, telling_apart
from blastradius.execution.synth.variants.exploration import Exploration, Take
from blastradius.execution.synth.variants.finds import Find, draft_of
from blastradius.execution.synth.variants.rehearser import Rehearser, Stage
from blastradius.execution.synth.variants.scenes import Scene, scene_at
from blastradius.execution.synth.variants.variations import Hints
from blastradius.execution.verify.guest.elsewhen import MOMENTS
from blastradius.execution.verify.run_environment import RunEnvironment
from blastradius.execution.verify.runner_choice import RunnerChoice
from blastradius.model.progress import Progress
from blastradius.model.report import Side

_MOST_SCENES = 40
_CASES_OF_A_TEST = 5
_MOST_CHECKS = 12
# For each target and kind of difference, in case the first depends on the date or the host.
_MOST_FINDS = 4
_PATIENCE_AFTER_FIND = 60
_HEAD_SHARE = 0.55


def variant_drafts(
    environment: RunEnvironment,
    placement: Placement,
    targets: list[SynthTarget],
    recording: Recording,
    seconds: float,
    progress: Progress,
) -> list[Draft]:
    changed = [target for target in targets if target.change]
    scenes = _scenes(recording, placement, _tests_of_new_routes(recording, changed))
    if not scenes or not changed:
        return []
    revisions = environment.revisions
    choice = RunnerChoice(revisions.snapshots["head"], revisions.layout)
    runner, files = next(iter(choice.groups([it.file.path for it in scenes], revisions.project_of).items()))
    hints = Hints(revisions, changed, telling_texts(revisions))
    stage = Stage(runner, sorted({*files}), sorted({target.symbol.path for target in changed}), hints.names)
    rehearser = partial(Rehearser, environment, placement, stage)

    with closing(rehearser("head")) as head:
        exploration = Exploration(head, changed, hints)
        steps = exploration.steps([scene for scene in scenes if scene.file.path in files])
        _run(steps, seconds * _HEAD_SHARE, partial(progress, "Varying tests"))
    finds: list[Find] = []
    with closing(rehearser("base")) as base:
        steps = _compare(base, exploration.takes, changed, finds)
        _run(steps, seconds * (1 - _HEAD_SHARE), partial(progress, "Comparing variants"))
    kept: dict[object, Find] = {}
    # That a text is absent may hold merely because it is another in every run.
    finds.sort(key=lambda find: bool(find.checks) and find.checks[0].operator == "not in")
    for side in sorted({find.side for find in finds}):
        with closing(rehearser(side, is_elsewhere=True)) as elsewhere:
            for find in finds:
                is_wanted = find.side == side and find.sort not in kept
                if is_wanted and (steady := _repeated(find, elsewhere, MOMENTS)):
                    kept[find.sort] = steady
    return [draft_of(find, placement) for find in kept.values()]


def _tests_of_new_routes(recording: Recording, targets: list[SynthTarget]) -> set[str]:
    handlers = tuple(f"{target.id}." for target in targets if target.is_new_route)
    visited = (visits for symbol, visits in recording.visits.items() if f"{symbol}.".startswith(handlers))
    places = set[Place]().union(*visited)
    return {test for test, place in recording.tests if place in places}


def _scenes(recording: Recording, placement: Placement, left_out: set[str]) -> list[Scene]:
    """Those that ran a changed line first, and only a few cases of each test."""
    scenes, cases = [], Counter[Place]()
    for test, (path, line) in sorted(recording.tests, key=lambda visit: not recording.tests[visit]):
        cases[path, line] += 1
        is_wanted = test not in left_out and cases[path, line] <= _CASES_OF_A_TEST
        if is_wanted and (scene := scene_at(test, placement.suite_file(path), line)):
            scenes.append(scene)
    return scenes[:_MOST_SCENES]


def _run(steps: Iterator[None], seconds: float, progress: Callable[[int, int], None]) -> None:
    """The time counts from the first step's end, since creating a test database can take any time."""
    next(steps, None)
    started = time.monotonic()
    for _ in steps:
        if (spent := time.monotonic() - started) > seconds:
            return
        progress(int(spent), int(seconds))


def _compare(
    base: Rehearser, takes: list[Take], targets: list[SynthTarget], finds: list[Find]
) -> Iterator[None]:
    """Adds to `finds`, until no new sort has come for a while."""
    stale = 0
    for take in sorted(takes, key=lambda take: (take.probe.is_varied, not take.is_new_path)):
        stale += bool(finds) and take.probe.is_varied and not take.is_new_path
        if stale > _PATIENCE_AFTER_FIND:
            return
        find = _find_in(take, base.play(take.scene, take.probe)[0], targets)
        earlier = sum(other.sort == find.sort for other in finds) if find else 0
        if find and earlier < _MOST_FINDS and (steady := _repeated(find, base)):
            finds.append(steady)
            stale *= bool(earlier)
        yield


def _find_in(take: Take, base: Observation, targets: list[SynthTarget]) -> Find | None:
    head, found = take.head, Difference.of(take.probe, base, take.head)
    if found is None:
        return None
    target = max(targets, key=lambda it: (len(it.changed_places & head.lines), bool(it.places & head.lines)))
    raised_at = head.raised.frames[-1:] if head.raised and head.ending not in ACCIDENTS else ()
    is_meant = any(place in it.changed_places for place in raised_at for it in targets)
    kind = "value-changed" if is_meant else found.kind
    side: Side = "base" if kind == "regression" or (kind == "value-changed" and target.faults) else "head"
    expected, other = (base, head) if side == "base" else (head, base)
    checks = tuple(
        islice(describing(expected) if other.raised else telling_apart(expected, other), _MOST_CHECKS)
    )
    return Find(target, take, found, kind, side, checks) if checks or base.ending != head.ending else None


def _repeated(find: Find, rehearser: Rehearser, times: int = 1) -> Find | None:
    """With the checks that come out the same in further runs on this side."""
    again, found = rehearser.play(find.take.scene, find.take.probe)[0], find.difference
    before = found.base if rehearser.side == "base" else found.head
    checks = tuple(check for check in find.checks if check.holds_for(again) == check.holds_for(before))
    if before.views and rehearser.side != find.side:  # a value that is another each time tells nothing apart
        checks = tuple(
            it for it in checks if it.operator != "==" or again.literal(it.view) == before.literal(it.view)
        )
    is_steady = again.ending == before.ending and (checks or found.base.ending != found.head.ending)
    if not is_steady:
        return None
    find = find._replace(checks=checks)
    return _repeated(find, rehearser, times - 1) if times > 1 else find
