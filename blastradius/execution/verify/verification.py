"""The `verify` command's work: choose tests, judge them, and measure the gap."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from blastradius.diff.patch import Patch
from blastradius.engine.selection.select import select_tests
from blastradius.execution.verify.choice import edited_base_tests, named_tests, own_tests, without_covered
from blastradius.execution.verify.gap import Gap, GapMeter
from blastradius.execution.verify.run_environment import RunEnvironment
from blastradius.execution.verify.runs import Run
from blastradius.execution.verify.verdicts import REPEATS, Result, judge, judge_base_tests
from blastradius.model.progress import Progress, silent
from blastradius.model.report import SCHEMA_VERSION, Notice, Report, Revision

_MOST_REACHED_TESTS = 200


@dataclass(frozen=True)
class Request:
    """`scope` is own, near or all, and says which tests run unless `tests` names them."""

    tests: Sequence[str] = ()
    scope: str = "near"
    base_tests: bool = True
    repeats: int = REPEATS


@dataclass(frozen=True)
class Verification:
    """Field names are those of the JSON. `gap` is null where the patch's own tests were not run."""

    schema_version: int
    base: Revision
    head: Revision
    results: tuple[Result, ...]
    base_tests_run: int
    gap: Gap | None
    notices: tuple[Notice, ...]

    @property
    def has_regression(self) -> bool:
        return any(result.verdict == "regression" for result in self.results)

    @property
    def ran_anything(self) -> bool:
        statuses = {status for result in self.results for status in (result.on_base, result.on_head)}
        return bool(self.base_tests_run or statuses & {"passed", "failed"})


def verify(
    environment: RunEnvironment, report: Report, patch: Patch, request: Request, progress: Progress = silent
) -> Verification:
    notices = [notice for notice in report.notices if notice.kind == "failure"]
    notices += [
        Notice("blind-spot", f"the submodule {path} is not in the scratch copies; --copy {path} brings it")
        for path in environment.revisions.snapshots["head"].submodules
        if path not in environment.brought
    ]
    if request.tests:
        named = list(dict.fromkeys(named_tests(environment, test) for test in request.tests))
        results = judge(environment, named, Run("head"), request.repeats, progress)
        return Verification(SCHEMA_VERSION, report.base, report.head, tuple(results), 0, None, tuple(notices))

    own = own_tests(report, environment.revisions)
    reached = [] if request.scope == "own" else without_covered(list(report.tests), own)
    # A change to data or to settings calls nothing, so only the complete selection sees its tests.
    if request.scope == "all" or (request.scope == "near" and not report.tests and not own):
        reached = without_covered(list(select_tests(patch).tests), own)
    if request.scope == "near" and len(reached) > _MOST_REACHED_TESTS:
        message = (
            f"{len(reached):,} other tests reach the change, and the nearest {_MOST_REACHED_TESTS} were run; "
            "--select all runs every one"
        )
        notices.append(Notice("cut", message))
        del reached[_MOST_REACHED_TESTS:]
    meter = GapMeter(report, environment.revisions)
    first = Run("head", plugins=meter.plugin(own) if own else {}, listener=meter.take)
    results = judge(environment, [*own, *reached], first, request.repeats, progress)

    edited = edited_base_tests(report, environment.revisions, reached) if request.base_tests else []
    known = [result.test for result in results if result.verdict == "regression"]
    ran, old = judge_base_tests(environment, without_covered(edited, known), request.repeats, progress)
    results += [result for result in old if result.test not in known]
    gap = meter.gap() if own else None
    return Verification(SCHEMA_VERSION, report.base, report.head, tuple(results), ran, gap, tuple(notices))
