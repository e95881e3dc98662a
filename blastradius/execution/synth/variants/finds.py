"""Writes a variant on which the sides differ as a test like the one that it came from."""

from __future__ import annotations

import re
from typing import NamedTuple

from blastradius.execution.synth.cases import without_pytest
from blastradius.execution.synth.drafts import Draft
from blastradius.execution.synth.pinning import about, name_of
from blastradius.execution.synth.placement import Placement
from blastradius.execution.synth.probes import Difference, Kind
from blastradius.execution.synth.surroundings import nested
from blastradius.execution.synth.targets import SynthTarget
from blastradius.execution.synth.variants.checks import Check
from blastradius.execution.synth.variants.exploration import Take
from blastradius.execution.synth.variants.scenes import as_written
from blastradius.model.report import Side


class Find(NamedTuple):
    """`side` is the one whose outcome the test expects. Any of the `checks` tells it from the other's."""

    target: SynthTarget
    take: Take
    difference: Difference
    kind: Kind
    side: Side
    checks: tuple[Check, ...]

    @property
    def sort(self) -> tuple[str, Kind]:
        return self.target.id, self.kind


def draft_of(find: Find, placement: Placement) -> Draft:
    scene, probe, check = find.take.scene, find.take.probe, next(iter(find.checks), None)
    expected = find.difference.base if find.side == "base" else find.difference.head
    around = scene.surroundings(placement)
    imports = {"pytest": "import pytest", **probe.imports}
    if expected.raised:
        imports |= expected.raised.imports
        closing = [f"with pytest.raises({expected.raised.name}):", probe.call]
    else:
        imports |= expected.views[check.view][1] if check else {}
        rest = [*find.take.after, check.statement] if check else []
        is_read = scene.bound != "result" or re.search(r"(?<![\w.])result\b", "\n".join(rest))
        closing = [f"{scene.bound} = {probe.call}" if is_read else probe.call, *rest]
    if placement.runner.kind != "pytest":
        closing = [*map(without_pytest, closing)]
    origin = f"{'A variant of' if probe.is_varied else 'Like'} {scene.test.partition('[')[0]}."
    return Draft(
        find.target,
        "differential",
        name_of(find.target, find.kind, find.side),
        f"{origin} {_about(find, check)}",
        nested([*map(as_written, probe.setup), *closing]),
        ("regression",) if find.side == "base" else ("proves-change",),
        {**imports, **around.imports},
        around.header,
        around.helpers,
        around.owner,
        kind=find.kind,
        origin=probe.origin,
        example=probe.call,
    )


def _about(find: Find, check: Check | None) -> str:
    if check and check.operator != "==" and find.kind == "value-changed":
        return f"The text of {check.view} changed. Confirm which is meant."
    return about(find.difference, find.kind, check.view if check else "")
