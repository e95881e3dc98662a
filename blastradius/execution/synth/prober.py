"""A long-lived guest on one side that answers probes."""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from blastradius.execution.synth.placement import Placement
from blastradius.execution.synth.probes import Observation, Probe, Raised
from blastradius.execution.synth.targets import SynthTarget
from blastradius.execution.verify.child import StoppedError
from blastradius.execution.verify.run_environment import Event, Guest, RunEnvironment
from blastradius.model.report import Side

_SECONDS_TO_IMPORT = 30
_MOST_STARTS = 3


class Prober:
    def __init__(
        self, environment: RunEnvironment, placement: Placement, side: Side, hash_seed: int = 0
    ) -> None:
        self._environment = environment
        self._placement = placement
        self.side: Side = side
        self._hash_seed = hash_seed
        self._guest: Guest | None = None
        self._starts = 0
        self._failure = ""

    def describe(self, target: SynthTarget) -> Event:
        request = {
            "module": target.module,
            "qualname": target.symbol.qualname,
            "imports": [f"import {target.module}"],
        }
        return self._ask(request, _SECONDS_TO_IMPORT)

    def observe(
        self,
        target: SynthTarget,
        probe: Probe,
        seconds: float,
        traced: Sequence[str] = (),
        seed: int = 0,
        is_later: bool = False,
    ) -> Observation:
        """Any `seed` but 0 runs in another time zone, and also reports what influenced the result."""
        request = {
            "name": target.symbol.name,
            "imports": probe.import_lines,
            "within": probe.within,
            "setup": probe.setup,
            "call": probe.call,
            "variables": dict(probe.variables),
            "watched": probe.watched(),
            "traced": list(traced),
            "seed": seed,
            "is_later": is_later,
        }
        return self._observation(self._ask(request, seconds))

    def _observation(self, answer: Event) -> Observation:
        wrapper, wrapper_imports = answer.get("wrapper", ("{}", {}))
        raised = answer.get("raised")
        if raised:
            raised["frames"] = tuple(map(tuple, raised["frames"]))
            raised["message"] = self._environment.without_scratch(raised["message"])
        return Observation(
            self._environment.without_scratch(answer.get("unfit", "")),
            Raised(**raised) if raised else None,
            answer.get("views", {}),
            wrapper,
            wrapper_imports,
            frozenset(map(tuple, answer.get("lines", ()))),
            frozenset(answer.get("influences", ())),
            answer.get("seconds", 0),
        )

    def close(self) -> None:
        if self._guest:
            self._guest.close()
        self._guest = None

    def _ask(self, request: dict[str, Any], seconds: float) -> Event:
        if self._guest is None and self._starts >= _MOST_STARTS:
            return {"unfit": self._failure}
        try:
            guest = self._guest or self._start()
            guest.allow_more_output()
            guest.send({**request, "seconds": seconds})
            return guest.receive(self._deadline(seconds))
        except StoppedError as error:
            self._failure = f"the project does not load on {self.side}: {error}"
            self.close()
            return {"unfit": self._failure}

    def _start(self) -> Guest:
        self._starts += 1
        home, job = self._job(self._environment.copy_of(self.side, "head"))
        guest = self._guest = self._environment.start(self.side, home, job, self._hash_seed)
        if guest.receive(self._deadline(0))["event"] != "listening":
            raise StoppedError(guest.complaint() or "the runner ended early")
        return guest

    def _job(self, root: Path) -> tuple[str, dict[str, object]]:
        """Where the runner starts, and what it is to do."""
        runner, folder = self._placement.runner, self._placement.existing_folder
        home = runner.folder if runner.kind == "django" else self._environment.revisions.project_of(folder)
        probes = {"prelude": self._placement.prelude_lines}
        return home, {"arguments": [str(root / folder)], "runner": runner.kind, "probes": probes}

    def _deadline(self, seconds: float) -> float:
        return time.monotonic() + seconds + max(self._environment.isolation.seconds, _SECONDS_TO_IMPORT)
