"""Looks for inputs on which the two sides of one target differ, guided by the lines that each input runs."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from blastradius.execution.synth.drawing import Drawer
from blastradius.execution.synth.edits import Editor
from blastradius.execution.synth.interleaving import in_turn
from blastradius.execution.synth.mutation import Mutator
from blastradius.execution.synth.prober import Prober
from blastradius.execution.synth.probes import Difference, Observation, Place, Probe
from blastradius.execution.synth.seed_values import SeedValues
from blastradius.execution.synth.shrinking import shrink
from blastradius.execution.synth.targets import SynthTarget
from blastradius.model.text import count
from blastradius.syntax.nodes import is_prose

SECONDS_FOR_A_SEED = 4.0
_SECONDS_OTHERWISE = 1.5
_SECONDS_TO_PREPARE = 0.1
_URGENCY = 10
_DRAWN = 25
_MOST_AT_EDGES = 100
_MOST_FINDS = 3
_UNKNOWN_KEYWORD = re.compile(r"unexpected keyword argument '(\w+)'")
_KINDS = ("regression", "fix", "value-changed")


@dataclass(frozen=True)
class Sides:
    """`twin` is head again, in another process with another hash seed.

    `touched` holds every line of the changed functions, or is None if more than their bodies changed.
    `searched` holds the lines of those changed functions that have a search of their own.
    """

    base: Prober
    head: Prober
    twin: Prober
    changed: frozenset[Place]
    touched: frozenset[Place] | None
    searched: frozenset[Place]
    # Targets share the tests' expressions, and so many of their variants too.
    observed: dict[object, Observation] = field(default_factory=dict)


class Search:
    def __init__(
        self, target: SynthTarget, seeds: list[Probe], seed_values: SeedValues, sides: Sides
    ) -> None:
        self.target = target
        self._seconds = 0.0
        self._saw_noise = False
        self._seeds_left = len(seeds)
        self.is_over = False
        self._sides = sides
        self._traced = sorted({target.symbol.path, *(path for path, _ in sides.changed)})
        self._wanted = sides.changed & {(target.symbol.path, line) for line in _statement_lines(target)}
        self._pending = self._probes(seeds, seed_values)
        self._tried: set[Probe] = set()
        self._paths: set[object] = set()
        self._covered: set[Place] = set()
        self._corpus: dict[Probe, int] = {}
        self._finds: dict[tuple[str, str], list[Difference]] = {}
        self._unfit: Counter[str] = Counter()
        self._compared = self._reached = self._stale = 0

    def step(self) -> None:
        probe = next(self._pending, None)
        self._seeds_left -= 1
        if probe:
            self._try_once(probe)
        self.is_over = probe is None

    @property
    def spent(self) -> float:
        """How much of its share of the time it has had. A central target's seeds come cheap."""
        is_urgent = self.target.is_central and self._seeds_left > 0
        return (self._seconds + _SECONDS_TO_PREPARE) / (self.target.weight * (_URGENCY if is_urgent else 1))

    @property
    def has_finds(self) -> bool:
        return bool(self._finds)

    def finds(self) -> list[list[Difference]]:
        """For each way in which the sides differ, the best few inputs."""
        groups = (sorted(group, key=self._merit, reverse=True)[:3] for group in self._finds.values())
        return sorted(groups, key=lambda group: (_KINDS.index(group[0].kind), group[0].probe.is_varied))[
            :_MOST_FINDS
        ]

    def shrunk(self, found: Difference, deadline: float) -> Difference:
        """The same changed lines must run, or a rich input would decay into a degenerate one."""
        needed = found.head.lines & self._sides.changed

        def retry(probe: Probe) -> Difference | None:
            head = self._observe_head(probe)
            if head.ending != found.head.ending or needed - head.lines or not self._enters(head):
                return None
            again = self._difference(probe, self._observe_base(probe), head)
            return again if again and _places(again) == _places(found) else None

        return shrink(found, retry, deadline)

    def why_nothing(self) -> str:
        if self._finds or self._saw_noise:
            return "the sides differ, but the result depends on time, chance, addresses or the order of a set"
        if self._compared:
            reach = f" ({self._reached:,} ran a changed line)" if self._sides.changed else ""
            cut = "" if self.is_over else " before the time ran out"
            return f"no difference on {count(self._compared, 'input')}{reach}{cut}"
        if self.target.change and self.target.change.kind != "modified":
            return "base has nothing of this name to compare it with"
        if self.target.symbol.kind in ("class", "variable"):
            return "it is no function, so it is tried only through the code that uses it"
        if self._unfit:
            return f"no input could be built ({self._unfit.most_common(1)[0][0]})"
        return "no input could be built" if self.is_over else "the time ran out; --budget allows more"

    def _probes(self, seeds: list[Probe], seed_values: SeedValues) -> Iterator[Probe]:
        yield from seeds
        options: list[tuple[str, str]] = []
        imports: dict[str, str] = {}
        described = self._sides.head.describe(self.target) if self._may_exist_on_base() else {}
        if "callee" in described:
            sites = seed_values.call_sites(self.target)
            drawer = Drawer(self.target, described["callee"], seed_values)
            options, imports = drawer.options(), drawer.imports
            yield from (probe for site in sites[:10] for probe in drawer.probes(1, site, "call-site"))
            yield from drawer.probes(_DRAWN, {}, "annotations")
        elif "unfit" in described:
            self._unfit[described["unfit"]] += 1
        if not (self.target.is_central or self.target.distance or self._reached or self._finds):
            return  # a callee or a sibling of the change, from which no input leads there
        mutator = Mutator(seed_values.literals_for(self.target), options, imports)
        edges = in_turn(map(mutator.at_edges, self._best()[:4]))
        yield from islice(edges, _MOST_AT_EDGES // (2 if self._is_satisfied() else 1))
        while self._corpus and self._stale < self._patience():
            self._stale += 1
            yield mutator.at_random(self._best())

    def _may_exist_on_base(self) -> bool:
        """A new method may take the place of an inherited one."""
        is_new = self.target.change is not None and self.target.change.kind != "modified"
        return self.target.symbol.function is not None and (self.target.symbol.is_method or not is_new)

    def _best(self) -> list[Probe]:
        return sorted(
            self._corpus, key=lambda probe: (-self._corpus[probe], probe.origin == "annotations", probe.size)
        )

    def _try_once(self, probe: Probe) -> None:
        if probe not in self._tried:
            self._tried.add(probe)
            self._try(probe)

    def _try(self, probe: Probe) -> None:
        head = self._observe_head(probe)
        if head.unfit or not self._enters(head):
            self._unfit[head.unfit or "the tests' expressions do not arrive here"] += 1
            return
        touched = self._sides.touched
        base = self._observe_base(probe) if touched is None or head.raised or head.lines & touched else head
        if base.unfit:
            self._unfit[f"on base, {base.unfit}"] += 1
            if unknown := _UNKNOWN_KEYWORD.search(base.unfit):  # a parameter or field that the patch adds
                self._try_once(Editor(probe).without_keyword(unknown[1]))
        else:
            self._note(probe, base, head)

    def _note(self, probe: Probe, base: Observation, head: Observation) -> None:
        """An input that takes a new path joins the corpus, and buys the search more patience."""
        found = self._difference(probe, base, head)
        runs_change = bool(head.lines & self._sides.changed)
        self._compared += 1
        self._reached += runs_change
        watched = self.target.places | (self._sides.touched or self._sides.changed)
        path = head.lines & watched, head.ending, base.ending, probe.is_direct
        is_varied_elsewhere = not self.target.symbol.function and head.lines & self._sides.searched
        if (path not in self._paths or not probe.is_varied) and not is_varied_elsewhere:
            self._corpus[probe] = (0 if head.raised else 2) + runs_change + 2 * bool(found)
        if path not in self._paths and not self._is_satisfied():
            self._stale = 0
        self._paths.add(path)
        self._covered |= head.lines
        if found:
            self._stale = self._stale if found.signature in self._finds else 0
            self._finds.setdefault(found.signature, []).append(found)

    def _difference(self, probe: Probe, base: Observation, head: Observation) -> Difference | None:
        """What differs between two runs of head is noise, and must not crowd out a real difference."""
        found = Difference.of(probe, base, head)
        if found is None or not found.differing_views:
            return found
        twin = self._observe(self._sides.twin, probe, [])
        steady = {view: seen for view, seen in head.views.items() if twin.literal(view) == seen[0]}
        found = Difference.of(probe, base, replace(head, views=steady))
        self._saw_noise |= found is None
        return found

    def _patience(self) -> int:
        """How many random variants in a row may bring nothing new."""
        if self._is_satisfied():
            return 20
        if self.target.faults or self._wanted - self._covered:
            return 500
        return 150 if self.target.change else 50

    def _is_satisfied(self) -> bool:
        """Where the analysis points at a fault, only a failure is what we came for."""
        return any(not self.target.faults or find[0].kind == "regression" for find in self._finds.values())

    def _enters(self, head: Observation) -> bool:
        fails_to_import = head.raised is not None and head.raised.on_import
        return not self.target.symbol.function or fails_to_import or bool(head.lines & self.target.places)

    def _observe_head(self, probe: Probe) -> Observation:
        return self._observe(self._sides.head, probe, self._traced)

    def _observe_base(self, probe: Probe) -> Observation:
        return self._observe(self._sides.base, probe, [])

    def _observe(self, prober: Prober, probe: Probe, traced: list[str]) -> Observation:
        is_real = self.target.is_central and not probe.is_varied and probe.origin != "annotations"
        shared = prober, probe.identity, *traced
        if shared in self._sides.observed:
            return self._sides.observed[shared]
        seen = prober.observe(
            self.target, probe, SECONDS_FOR_A_SEED if is_real else _SECONDS_OTHERWISE, traced
        )
        self._seconds += seen.seconds
        # A call that does not bind is a misfit for its callee, and a fault of every other target.
        if not (seen.raised.message if seen.raised else seen.unfit).startswith("TypeError"):
            self._sides.observed[shared] = seen
        return seen

    def _merit(self, found: Difference) -> tuple[object, ...]:
        """A call of the target itself, with arguments that someone wrote, that runs much of the change."""
        probe = found.probe
        realism = 0 if probe.origin == "annotations" else 1 if probe.is_varied else 2
        return probe.is_direct, realism, len(found.head.lines & self._sides.changed), -probe.size


def _statement_lines(target: SynthTarget) -> Iterator[int]:
    for statement in target.symbol.function.body if target.symbol.function else ():
        yield from (
            node.lineno for node in ast.walk(statement) if isinstance(node, ast.stmt) and not is_prose(node)
        )


def _places(found: Difference) -> tuple[object, ...]:
    """How each side ends and, if it fails, where."""
    return *found.signature, *(
        observation.raised and observation.raised.frames[-1:] for observation in (found.base, found.head)
    )
