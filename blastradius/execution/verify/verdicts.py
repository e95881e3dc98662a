"""Runs tests on both sides and says what each of them proves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from blastradius.execution.verify.guest.selectors import selects
from blastradius.execution.verify.run_environment import Event, RunEnvironment
from blastradius.execution.verify.runs import Outcome, Outcomes, Run, Status, run_tests
from blastradius.model.progress import Progress
from blastradius.model.report import Side

Verdict = Literal["regression", "proves-change", "flaky", "fails-both", "inconclusive", "passes-both"]

REPEATS = 2


@dataclass(frozen=True)
class Result:
    """`tests_from` is the side whose text of the test ran on both."""

    test: str
    on_base: Status
    on_head: Status
    verdict: Verdict
    reason: str = ""
    tests_from: Side = "head"


def judge(
    environment: RunEnvironment,
    selectors: Sequence[str],
    on_head: Run,
    repeats: int,
    progress: Progress,
) -> list[Result]:
    """Runs head's text of the tests on both sides. `on_head` is the first run."""
    if not selectors:
        return []
    head = run_tests(environment, _shown(on_head, progress), selectors)
    return _compared(environment, selectors, head, "head", repeats, progress)


def judge_base_tests(
    environment: RunEnvironment, selectors: Sequence[str], repeats: int, progress: Progress
) -> tuple[int, list[Result]]:
    """How many tests of the base passed on either side, and those of them that passed on base alone."""
    if not selectors:
        return 0, []
    head = run_tests(environment, _shown(Run("head", "base"), progress), selectors)
    if all(head.of(test).status == "passed" for test in _tests_in(selectors, head)):
        return len(head.tests), []  # whatever base says, they hide no failure
    results = _compared(environment, selectors, head, "base", repeats, progress)
    passed = [result for result in results if "passed" in (result.on_base, result.on_head)]
    return len(passed), [it for it in passed if it.on_base == "passed" and it.verdict != "passes-both"]


def _compared(
    environment: RunEnvironment,
    selectors: Sequence[str],
    head: Outcomes,
    tests_from: Side,
    repeats: int,
    progress: Progress,
) -> list[Result]:
    base = run_tests(environment, _shown(Run("base", tests_from), progress), selectors)
    results = {
        test: _result(test, base.of(test), head.of(test), tests_from)
        for test in _tests_in(selectors, head, base)
    }
    for repeat in range(1, repeats + 1):
        # Each side gets to run twice in a row, or a test that alternates would look consistent.
        sides: tuple[Side, Side] = ("base", "head") if repeat % 2 else ("head", "base")
        for side in sides:
            differing = [
                result for result in results.values() if result.verdict in ("regression", "proves-change")
            ]
            if differing:
                run = _shown(Run(side, tests_from, hash_seed=repeat), progress)
                again = run_tests(environment, run, [result.test for result in differing])
                results.update(
                    (result.test, _reconsidered(result, side, again.of(result.test))) for result in differing
                )
    return list(results.values())


def _tests_in(selectors: Sequence[str], *sides: Outcomes) -> list[str]:
    """Every test that either side listed, and whatever was asked for and yielded none."""
    tests = dict.fromkeys(test for side in sides for test in side.tests)
    unreached = [node for side in sides for node in side.unreached]
    for node in [
        *(test for test in unreached if any(selects(wanted, test) for wanted in selectors)),
        *selectors,
    ]:
        if not any(selects(node, test) for test in tests):
            tests[node] = None
    return list(tests)


def _result(test: str, base: Outcome, head: Outcome, tests_from: Side) -> Result:
    verdict: Verdict
    # An old test may import what the patch removed on purpose; a test that head still has may not.
    broken = ("failed", "error", "import-error") if tests_from == "head" else ("failed", "error")
    if base.status == "passed" and head.status in broken:
        verdict, reason = "regression", head.detail
    elif (base.status, head.status) == ("failed", "passed"):
        verdict, reason = "proves-change", base.detail
    elif base.status == head.status == "passed":
        verdict, reason = "passes-both", ""
    elif base.status == head.status == "failed":
        verdict, reason = "fails-both", head.detail
    else:
        verdict, reason = "inconclusive", _why_inconclusive(base, head)
    return Result(test, base.status, head.status, verdict, reason, tests_from)


def _why_inconclusive(base: Outcome, head: Outcome) -> str:
    sides = {"both sides": head} if base == head else {"base": base, "head": head}
    return "; ".join(
        f"{outcome.status.replace('-', ' ')} on {side}" + (f": {outcome.detail}" if outcome.detail else "")
        for side, outcome in sides.items()
        if outcome.status != "passed"
    )


def _reconsidered(result: Result, side: Side, again: Outcome) -> Result:
    first = result.on_base if side == "base" else result.on_head
    if again.status == first:
        return result
    return replace(result, verdict="flaky", reason=f"on {side}: first {first}, then {again.status}")


def _shown(run: Run, progress: Progress) -> Run:
    done = total = 0

    def listen(event: Event) -> None:
        nonlocal done, total
        if event["event"] == "collected":
            total = done + len(event["tests"])
        done += event["event"] == "ended"
        progress(f"Running tests on {run.side}", done, total)
        run.listener(event)

    return replace(run, listener=listen)
