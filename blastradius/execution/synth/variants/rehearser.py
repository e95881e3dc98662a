"""A long-lived guest on one side that plays scenes inside their tests."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from blastradius.execution.synth.placement import Placement
from blastradius.execution.synth.prober import Prober
from blastradius.execution.synth.probes import Observation, Probe
from blastradius.execution.synth.search import SECONDS_FOR_A_SEED
from blastradius.execution.synth.variants.scenes import Scene
from blastradius.execution.verify.child import StoppedError
from blastradius.execution.verify.run_environment import Event, RunEnvironment
from blastradius.execution.verify.runner_choice import Runner
from blastradius.model.report import Side

# Seeds 0 to 2 are those of the verification.
_HASH_SEED_ELSEWHERE = 3


class Stage(NamedTuple):
    """The test files and their runner, the files to trace, and the names that the change uses."""

    runner: Runner
    files: Sequence[str]
    traced: Sequence[str]
    names: Sequence[str]


class Rehearser(Prober):
    def __init__(
        self,
        environment: RunEnvironment,
        placement: Placement,
        stage: Stage,
        side: Side,
        is_elsewhere: bool = False,
    ) -> None:
        super().__init__(environment, placement, side, _HASH_SEED_ELSEWHERE * is_elsewhere)
        self._stage = stage
        self._is_elsewhere = is_elsewhere

    def play(self, scene: Scene, probe: Probe, words: Sequence[str] = ()) -> tuple[Observation, Event]:
        """The answer also has the test's `parameters`, and as `settable` the attributes among `words`."""
        request = {
            "test": scene.test,
            "imports": probe.import_lines,
            "setup": probe.setup,
            "call": f"{scene.bound} = {probe.call}",
            "after": scene.after,
            "asked": scene.asked,
            "roots": scene.roots,
            "spelled": [*self._stage.names, *re.findall(r"(\w+)\.objects", scene.file.text)],
            "words": words,
            "traced": self._stage.traced if self.side == "head" else [],
        }
        answer = self._ask(request, SECONDS_FOR_A_SEED)
        return self._observation(answer), answer

    def close(self) -> None:
        """The runner gets to end by itself, so that it removes its test database."""
        if self._guest and not self._failure:
            with suppress(StoppedError):
                self._guest.send(None)
                self._guest.receive(self._deadline(0))
        super().close()

    def _job(self, root: Path) -> tuple[str, dict[str, object]]:
        runner, files = self._stage.runner, [str(root / file) for file in self._stage.files]
        rehearsal = {"is_elsewhere": self._is_elsewhere}
        return runner.folder, {"arguments": files, "runner": runner.kind, "rehearsal": rehearsal}
