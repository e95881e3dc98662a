"""The first probes of a target: what tests pass to it, and the expressions of the tests that arrive there."""

from __future__ import annotations

from blastradius.execution.synth.interleaving import in_turn
from blastradius.execution.synth.placement import Placement
from blastradius.execution.synth.probes import Place, Probe
from blastradius.execution.synth.recording import Recording
from blastradius.execution.synth.targets import SynthTarget

_MOST_OF_A_SORT = 30


def seeds_of(
    target: SynthTarget, recording: Recording, placement: Placement, edited: set[Place]
) -> list[Probe]:
    """`edited` holds the lines of the patch's tests. Calls during which a changed line ran come first."""
    if target.symbol.kind == "module":
        imports = {"import_module": "from importlib import import_module"}
        return [Probe(f"import_module({target.module!r}).__name__", imports=imports, origin="call-site")]
    calls, visits = recording.probes[target.id], recording.visits[target.id]
    direct = sorted(calls, key=lambda call: (call.origin != "patch-test", not calls[call], call.size))
    places = sorted(visits, key=lambda visit: (visit not in edited, not visits[visit]))
    if target.change:  # the recording may have run out of time before it came to them
        places = sorted(dict.fromkeys([*places, *sorted(edited)]), key=lambda place: place not in edited)
    borrowed = (
        probe
        for path, line in places[: _MOST_OF_A_SORT * 2]
        for probe in placement.suite_file(path).probes_at(
            line, "patch-test" if (path, line) in edited else "existing-test"
        )
    )
    sorts = direct, list(dict.fromkeys(borrowed))
    return list(dict.fromkeys(in_turn(probes[:_MOST_OF_A_SORT] for probes in sorts)))
