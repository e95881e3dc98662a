"""Turns a difference into a test that asserts only what stays the same from run to run."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from blastradius.execution.synth.drafts import Draft
from blastradius.execution.synth.prober import Prober
from blastradius.execution.synth.probes import Difference, Kind, Observation
from blastradius.execution.synth.search import SECONDS_FOR_A_SEED
from blastradius.execution.synth.targets import SynthTarget
from blastradius.execution.verify.guest.elsewhen import MOMENTS
from blastradius.model.report import Side
from blastradius.model.text import clipped

_RUNS_WITH_CHANCE = 12
_TYPE = "type(result).__name__"
_SHOWN = 60
_ONE_LINE = 100


@dataclass
class Pin:
    """A difference, and the views of the side that the test expects which no repeat has contradicted."""

    target: SynthTarget
    found: Difference
    is_steady: bool = True

    def __post_init__(self) -> None:
        is_fault = self.found.kind == "regression" or (
            self.found.kind == "value-changed" and self.target.faults
        )
        self.side: Side = "base" if is_fault else "head"
        self.expected = self.found.base if is_fault else self.found.head
        self.views = self.found.differing_views or list(self.expected.views)
        self.influences: set[str] = set()

    def repeat(self, prober: Prober, seed: int, is_later: bool = False) -> None:
        again = prober.observe(
            self.target, self.found.probe, 3 * SECONDS_FOR_A_SEED, seed=seed, is_later=is_later
        )
        self.influences |= again.influences
        self.views = [view for view in self.views if again.literal(view) == self.expected.literal(view)]
        if "host" in self.influences:  # it is the same in every repeat
            self.views = [view for view in self.views if view == _TYPE]
        self.is_steady &= again.ending == self.expected.ending and bool(self.views or again.raised)


def settle(pin: Pin, prober: Prober, has_time: Callable[[], bool]) -> None:
    """Repeats the probe with other random numbers, more often if it drew any."""
    for seed in range(1, _RUNS_WITH_CHANCE + 1):
        if seed == 1 or (pin.is_steady and "chance" in pin.influences and (seed < 4 or has_time())):
            pin.repeat(prober, seed)
    for moment in range(1, MOMENTS + 1):  # its outcome may hang on a date that has yet to come
        if pin.is_steady and "clock" in pin.influences:
            pin.repeat(prober, moment, is_later=True)


def draft_of(pin: Pin) -> Draft:
    probe, expected = pin.found.probe, pin.expected
    call = expected.wrapper.format(probe.call)
    imports = {**probe.imports, **expected.wrapper_imports}
    if expected.raised:
        imports |= {"pytest": "import pytest", **expected.raised.imports}
        checks = [_inside([*probe.within, f"pytest.raises({expected.raised.name})"], call)]
    else:
        views = _worth_asserting(pin)
        imports |= {name: line for view in views for name, line in expected.views[view][1].items()}
        first, *others = _checks(call, [(view, expected.views[view][0]) for view in views])
        checks = [_inside(probe.within, first), *others]
    variables = [f"monkeypatch.setenv({name!r}, {value!r})" for name, value in probe.variables]
    fixtures = ["monkeypatch"] * bool(variables) + ["capsys"] * any(
        "capsys" in view for view in pin.views[:1]
    )
    frames = pin.found.head.raised.frames if pin.found.head.raised else ()
    faults = [
        fault
        for fault in pin.target.faults
        if any(p == fault.path and fault.line <= n <= fault.end_line for p, n in frames)
    ]
    return Draft(
        pin.target,
        "contract" if faults and pin.found.kind == "regression" else "differential",
        name_of(pin.target, pin.found.kind, pin.side),
        about(pin.found, pin.found.kind, next(iter(pin.views), "")),
        (*variables, *probe.setup, *checks),
        ("regression",) if pin.side == "base" else ("proves-change",),
        imports,
        f"def {{name}}({', '.join(fixtures)}):",
        kind=pin.found.kind,
        origin=probe.origin,
        example=" ".join(_inside(probe.within, call).split("\n    ")),
    )


def _inside(managers: Sequence[str], statement: str) -> str:
    return f"with {', '.join(managers)}:\n    {statement}" if managers else statement


def _worth_asserting(pin: Pin) -> list[str]:
    """The best view, and the type where `==` would not tell 1 from 1.0 or True."""
    best = pin.views[0]
    is_number = re.fullmatch(r"[-\d.e+]+", pin.expected.literal(best) or "")
    return [best, _TYPE] if best == "result" and is_number and _TYPE in pin.found.differing_views else [best]


def equality(view: str, literal: str) -> str:
    return f"assert {view} {'is' if literal in ('None', 'True', 'False') else '=='} {literal}"


def _checks(call: str, views: list[tuple[str, str]]) -> list[str]:
    asserts = [equality(view, literal) for view, literal in views]
    uses_result = any(re.search(r"(?<![\w.])result\b", view) for view, _ in views)
    is_plain_call = re.fullmatch(r"[\w.]+\(.*\)", call) and not re.search(r"\) (if|or|and) ", call)
    if len(views) == 1 and views[0][0] == "result" and is_plain_call and len(call + asserts[0]) < _ONE_LINE:
        return [asserts[0].replace("result", call, 1)]
    return [f"result = {call}" if uses_result else call, *asserts]


def name_of(target: SynthTarget, kind: Kind, side: Side) -> str:
    endings = {"regression": "still_returns", "fix": "no_longer_raises"}
    return target.test_name(endings.get(kind, "keeps_its_result" if side == "base" else "has_a_new_result"))


def about(found: Difference, kind: Kind, view: str) -> str:
    base, head = (_outcome(observation, view) for observation in (found.base, found.head))
    if kind == "value-changed":
        return f"The result changed from {base} to {head}. Confirm which is meant."
    if kind == "fix":
        return f"A fix: base raised {base}, and head returns."
    return f"A regression: base returned, and head raises {head}."


def _outcome(observation: Observation, view: str) -> str:
    if observation.raised:
        return clipped(observation.raised.message, 2 * _SHOWN).rstrip(".")
    return clipped(observation.literal(view) or "a return", _SHOWN)
