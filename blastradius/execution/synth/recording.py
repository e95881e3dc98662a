"""Runs the tests that reach the targets, to see what they pass and from where."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import ceil

from blastradius.execution.synth.probes import Origin, Place, Probe
from blastradius.execution.synth.targets import SynthTarget
from blastradius.execution.verify.choice import edited_base_tests, own_tests
from blastradius.execution.verify.revisions import Revisions
from blastradius.execution.verify.run_environment import Event, RunEnvironment
from blastradius.execution.verify.runs import Outcomes, Run, file_of, run_tests
from blastradius.model.report import Report, Side
from blastradius.syntax.vocabulary import snake_case

_MOST_FILES = 8
_MOST_GUESSED = 3
_MOST_TESTS = 80
_TESTS_PER_TARGET = 8
_BASE_SHARE = 0.3


@dataclass
class Recording:
    """By target, each with whether a changed line ran during the call. Visits are lines of head's tests."""

    probes: dict[str, dict[Probe, bool]] = field(default_factory=lambda: defaultdict(dict))
    visits: dict[str, dict[Place, bool]] = field(default_factory=lambda: defaultdict(dict))
    # The visits to any target, with the test that made them.
    tests: dict[tuple[str, Place], bool] = field(default_factory=dict)
    # Why none of head's tests could even be loaded.
    failure: str = ""


def changed_lines(report: Report, in_tests: bool) -> set[Place]:
    changes = (change for change in report.changes if change.is_test == in_tests and change.kind != "removed")
    return {(change.path, line) for change in changes for line in change.changed_lines}


def record(
    environment: RunEnvironment, report: Report, targets: list[SynthTarget], seconds: float
) -> Recording:
    recording = Recording()
    qualnames, changed = defaultdict(list), defaultdict(list)
    for target in targets:
        qualnames[target.symbol.path].append(target.symbol.qualname)
    for path, line in changed_lines(report, in_tests=False):
        changed[path].append(line)
    edited = changed_lines(report, in_tests=True)

    def run(side: Side, tests: list[str], share: float) -> Outcomes:
        def listen(event: Event) -> None:
            if event["event"] == "call":
                place = tuple(event["place"]) if side == "head" and event["place"] else None
                _note(recording, event, place, "patch-test" if place in edited else "existing-test")

        watched = {"targets": qualnames, "changed": changed if side == "head" else {}}
        plugins = {"recording": watched, "in_order_asked": True}
        return run_tests(
            environment,
            Run(side, side, 0, plugins, ("--assert=plain",), listen, seconds * share),
            _first_few(tests),
        )

    own = own_tests(report, environment.revisions)
    nearest_first = sorted(targets, key=lambda target: -target.weight)
    existing = [
        test
        for target in nearest_first
        for test in target.existing_tests[: ceil(_TESTS_PER_TARGET * target.weight)]
    ]
    guessed = _files_named_like(targets, environment.revisions)
    on_head = run("head", [*own, *existing, *guessed, *report.tests], 1 - _BASE_SHARE)
    failures = (outcome.detail for outcome in on_head.unreached.values() if outcome.status != "skipped")
    recording.failure = "" if on_head.tests else next(failures, "")
    # What the patch took out of its tests may be the very input that it breaks.
    if any(_loses_lines(environment.revisions, path) for path in environment.revisions.changed_test_paths):
        run("base", edited_base_tests(report, environment.revisions, list(report.tests)), _BASE_SHARE)
    return recording


def _files_named_like(targets: list[SynthTarget], revisions: Revisions) -> list[str]:
    """Test files with a set-up, by the rare words that their paths share with the changed symbols.

    The analysis names only the nearest tests, and none that arrive through a plug-in or a registry.
    """
    head = revisions.snapshots["head"]
    words = {path: _words_in(path) for path in head.files if revisions.layout.is_test_file(path)}
    counts = Counter(word for found in words.values() for word in found)
    wanted = {word for target in targets if target.change for word in _words_in(target.id)}
    scores = {path: sum(1 / counts[word] for word in found & wanted) for path, found in words.items()}
    best = sorted(filter(scores.get, scores), key=lambda path: -scores[path])[:_MOST_GUESSED]
    return [path for path in best if re.search(rb"def test\w*\(\s*\w", head.read(path))]


def _words_in(name: str) -> set[str]:
    return {*re.findall(r"[a-z]{3,}", snake_case(name))} - {"test", "tests"}


def _loses_lines(revisions: Revisions, path: str) -> bool:
    """Whether a line went away, imports aside, or a test may have been switched off."""
    before, after = (
        {line for line in text.splitlines() if "import " not in line} for text in revisions.texts_of(path)
    )
    return bool(before - after) or any("skip" in line for line in after - before)


def _note(recording: Recording, event: Event, place: Place | None, origin: Origin) -> None:
    target_id, reaches, written = event["target"], event["reaches"], event["probe"]
    if place:
        recording.visits[target_id][place] = reaches or recording.visits[target_id].get(place, False)
        recording.tests[event["test"], place] = reaches or recording.tests.get((event["test"], place), False)
    if written:
        variables = tuple(sorted(written["variables"].items()))
        probe = Probe(written["call"], tuple(written["setup"]), variables, written["imports"], origin)
        recording.probes[target_id].setdefault(probe, reaches)


def _first_few(tests: Iterable[str]) -> list[str]:
    unique = list(dict.fromkeys(tests))
    files = list(dict.fromkeys(map(file_of, unique)))[:_MOST_FILES]
    return [test for test in unique if file_of(test) in files][:_MOST_TESTS]
