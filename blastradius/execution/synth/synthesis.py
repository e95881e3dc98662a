"""The `synth` command's work: draft tests by every strategy, verify them, and write those that hold."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from blastradius.execution.synth.differential import Differential
from blastradius.execution.synth.drafts import Draft, Strategy, Untested
from blastradius.execution.synth.drawing import confine_hypothesis
from blastradius.execution.synth.endpoints import endpoint_drafts, endpoints_among
from blastradius.execution.synth.generator import RejectedError, generate
from blastradius.execution.synth.migrations import migration_drafts
from blastradius.execution.synth.placement import Placement
from blastradius.execution.synth.probes import Kind, Origin
from blastradius.execution.synth.prompt import prompt_for
from blastradius.execution.synth.recording import record
from blastradius.execution.synth.targets import SynthTarget, targets_for
from blastradius.execution.synth.trial import Trial, without_place
from blastradius.execution.synth.variants.search import variant_drafts
from blastradius.execution.synth.writing import Sheet, node_of, sheets_of
from blastradius.execution.verify.guest.selectors import selects
from blastradius.execution.verify.run_environment import RunEnvironment
from blastradius.execution.verify.runs import Status
from blastradius.execution.verify.verdicts import Result, Verdict
from blastradius.model.errors import BlastradiusError
from blastradius.model.progress import Progress
from blastradius.model.report import SCHEMA_VERSION, Notice, Report, Revision
from blastradius.semantic.program import Program

_MOST_TARGETS = 20
_MOST_GENERATED = 8
_RECORDING_SHARE = 0.35
# Of the time that is left after the recording.
_VARIANTS_SHARE = 0.6


@dataclass(frozen=True)
class Written:
    """A test that was kept. `example` is the call that it makes, and `origin` where that came from."""

    test: str
    target: str
    strategy: Strategy
    on_base: Status
    on_head: Status
    verdict: Verdict
    about: str = ""
    kind: Kind | None = None
    origin: Origin | None = None
    example: str = ""


@dataclass(frozen=True)
class Synthesis:
    """Field names are those of the JSON."""

    schema_version: int
    base: Revision
    head: Revision
    files: tuple[str, ...]
    results: tuple[Written, ...]
    untested: tuple[Untested, ...]
    notices: tuple[Notice, ...]


class Synthesizer:
    def __init__(
        self,
        environment: RunEnvironment,
        report: Report,
        program: Program,
        out: Path,
        repeats: int,
        progress: Progress,
    ):
        if any(path.exists() and not path.is_dir() for path in (out, *out.parents)):
            raise BlastradiusError(f"{out} is not a folder. Give --out a folder; it need not exist yet.")
        self._environment = environment
        self._report = report
        self._program = program
        self._progress = progress
        self._placement = Placement(environment, out)
        for file in self._placement.missing_packages():
            if (module := file.parent.with_name(f"{file.parent.name}.py")).exists():
                raise BlastradiusError(
                    f"a package {file.parent.name} would hide {module}. Give --out a folder of another name."
                )
        self._trial = Trial(environment, self._placement, repeats, progress)
        self._files: dict[str, str] = {}
        self._written: list[Written] = []
        self._untested: list[Untested] = []
        self._notices = [notice for notice in report.notices if notice.kind == "failure"]

    def run(self, seconds: float, generator: Sequence[str] = ()) -> Synthesis:
        """`seconds` bounds the search for inputs; verifying the tests comes on top."""
        report, targets = self._report, targets_for(self._report, self._program, self._environment.revisions)
        if targets[_MOST_TARGETS:]:
            message = f"the best {_MOST_TARGETS} of {len(targets):,} targets and near callers were tried"
            self._notices.append(Notice("cut", message))
        del targets[_MOST_TARGETS:]
        if targets:
            self._keep(sheets_of(self._drafts(targets, seconds), self._placement))
        tested = {written.target for written in self._written}
        for target in sorted(targets, key=lambda target: target.id in tested)[
            : _MOST_GENERATED if generator else 0
        ]:
            self._generate(list(generator), target)
        self._save()
        test_folder = self._environment.revisions.test_folder
        if self._files and self._placement.unseen_conftests(test_folder):
            message = (
                f"{test_folder}/conftest.py does not apply in {self._placement.out}, so the files carry "
                f"copies of what they need from it; with --out {test_folder} they would share it"
            )
            self._notices.append(Notice("info", message))
        files = tuple(map(self._placement.shown, self._files))
        results, untested, notices = tuple(self._written), tuple(self._untested), tuple(self._notices)
        return Synthesis(SCHEMA_VERSION, report.base, report.head, files, results, untested, notices)

    def _drafts(self, targets: list[SynthTarget], seconds: float) -> list[Draft]:
        deadline = time.monotonic() + seconds
        confine_hypothesis(self._environment.scratch)
        self._progress("Recording the arguments of tests", 0, 1)
        recording = record(self._environment, self._report, targets, seconds * _RECORDING_SHARE)
        if recording.failure:
            message = (
                f"the project's tests do not load on head ({recording.failure}), so they gave no inputs. "
                "Unless the patch is the cause, give --python the interpreter that has the project's "
                "dependencies, and check --env and --copy."
            )
            self._notices.append(Notice("blind-spot", message))
        endpoints = endpoints_among(targets, self._program)
        drafts = migration_drafts(targets, self._program)
        served = {endpoint.target.id for endpoint in endpoints} | {draft.target.id for draft in drafts}
        comparable = [target for target in targets if target.id not in served]
        left = max(deadline - time.monotonic(), seconds * (1 - _RECORDING_SHARE))
        drafts += variant_drafts(
            self._environment, self._placement, targets, recording, left * _VARIANTS_SHARE, self._progress
        )
        deadline = max(deadline, time.monotonic() + left * (1 - _VARIANTS_SHARE))
        differential = Differential(self._environment, self._report, self._placement, self._progress)
        for found, untested in (
            differential.drafts(comparable, self._program, recording, deadline),
            endpoint_drafts(endpoints, self._program, recording, self._trial),
        ):
            drafts += found
            self._untested += untested
        varied = {draft.target.id for draft in drafts if draft.strategy == "differential"} - served
        self._untested = [untested for untested in self._untested if untested.target not in varied]
        return drafts

    def _keep(self, sheets: list[Sheet]) -> None:
        verdicts = self._trial.verdicts({sheet.name: self._trial.text_of(sheet, {}) for sheet in sheets})
        for sheet in sheets:
            kept = {}
            for draft in sheet.drafts:
                result = self._result_of(draft, sheet, verdicts[sheet.name])
                if result.verdict in draft.accepted:
                    kept[node_of(draft)] = result
                    written = self._entry(sheet.name, result, draft.target, draft.strategy)
                    self._written.append(
                        replace(
                            written,
                            about=draft.about,
                            kind=draft.kind,
                            origin=draft.origin,
                            example=draft.example,
                        )
                    )
                else:
                    reason = draft.doubt or without_place(result.reason, self._trial.path_of(sheet.name))
                    why = f"{draft.name} was dropped as {result.verdict}: {reason}"
                    self._untested.append(Untested(draft.target.id, why.rstrip(": ")))
            if kept:
                drafts = tuple(draft for draft in sheet.drafts if node_of(draft) in kept)
                self._files[sheet.name] = self._trial.text_of(Sheet(sheet.name, drafts), kept)

    def _result_of(self, draft: Draft, sheet: Sheet, results: list[Result]) -> Result:
        """Of a parametrized test's cases, the gravest."""
        node = f"{self._trial.path_of(sheet.name)}::{node_of(draft)}"
        cases = [result for result in results if selects(node, result.test) or selects(result.test, node)]
        missing = Result(
            node, "not-collected", "not-collected", "inconclusive", "the runner did not collect it"
        )
        return min(
            cases,
            key=lambda case: (case.verdict in draft.accepted, case.on_head == "passed"),
            default=missing,
        )

    def _generate(self, command: list[str], target: SynthTarget) -> None:
        prompt = prompt_for(target, self._report, self._program, self._environment.revisions, self._placement)
        try:
            generated = generate(command, prompt, target, self._trial)
        except RejectedError as error:
            self._untested.append(Untested(target.id, str(error)))
            return
        self._files[generated.name] = generated.text
        self._written += [
            self._entry(generated.name, result, target, "generator") for result in generated.results
        ]
        self._untested = [untested for untested in self._untested if untested.target != target.id]

    def _entry(self, name: str, result: Result, target: SynthTarget, strategy: Strategy) -> Written:
        test = f"{self._placement.shown(name)}::{result.test.partition('::')[2]}"
        return Written(test, target.id, strategy, result.on_base, result.on_head, result.verdict)

    def _save(self) -> None:
        out = self._placement.out
        try:
            for name, text in self._files.items():
                out.mkdir(parents=True, exist_ok=True)
                with open(out / name, "x", encoding="utf-8") as file:
                    file.write(text)
            for package in self._placement.missing_packages() if self._files else ():
                package.touch()
        except OSError as error:
            raise BlastradiusError(f"cannot write into {out}: {error}. Give --out another folder.") from error
