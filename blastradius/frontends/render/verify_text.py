"""A verification for a terminal or a pipe."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import get_args

from blastradius.execution.verify.gap import Gap
from blastradius.execution.verify.verdicts import Result, Verdict
from blastradius.execution.verify.verification import Verification
from blastradius.frontends.render.terminal import Page, Style
from blastradius.frontends.render.wording import listed, name_of
from blastradius.model.report import Notice
from blastradius.model.text import count

_STYLES: dict[Verdict, Style] = {"regression": "error", "proves-change": "good", "passes-both": "dim"}
_ORDER = get_args(Verdict)
_INDENT = " " * 17
_MOST_ROWS = 12
_MORE = "--format json lists all"


def render(verification: Verification, colour: bool) -> str:
    page = Page(colour, full=False)
    results = verification.results
    page.line(
        (
            "bold",
            f"{count(len(results), 'test')} on both sides: {tally(result.verdict for result in results)}.",
        )
    )
    current = [result for result in results if result.tests_from == "head"]
    if current:
        page.line()
        _results(page, current)
    if verification.base_tests_run:
        _base_tests(page, verification)
    if verification.gap is not None:
        _gap(page, verification.gap)
    write_notices(page, verification.notices)
    return page.text()


def tally(given: Iterable[Verdict]) -> str:
    verdicts = Counter(given)
    return listed([f"{verdicts[base]:,} {base}" for base in _ORDER if verdicts[base]]) or "no verdict"


def verdict_row(page: Page, verdict: Verdict, test: str, *details: str) -> None:
    page.line((_STYLES.get(verdict, "warning"), f"  {verdict:<15}"), test)
    for detail in filter(None, details):
        page.paragraph(("", _INDENT), detail, "dim")


def write_notices(page: Page, notices: Sequence[Notice]) -> None:
    for notice in notices:
        page.line()
        page.paragraph(("warning", "note: "), notice.message)


def _results(page: Page, results: Sequence[Result]) -> None:
    for verdict in _ORDER:
        alike = [result for result in results if result.verdict == verdict]
        for result in alike[:_MOST_ROWS]:
            side = {"regression": "on head: ", "fails-both": "on head: ", "proves-change": "on base: "}
            verdict_row(page, verdict, result.test, side.get(verdict, "") + result.reason)
        if alike[_MOST_ROWS:]:
            page.line(("dim", f"{_INDENT}and {len(alike) - _MOST_ROWS:,} more ({_MORE})"))


def _base_tests(page: Page, verification: Verification) -> None:
    old = [result for result in verification.results if result.tests_from == "base"]
    page.heading("The base's tests against head", f"{verification.base_tests_run:,} run")
    _results(page, old)
    if any(result.verdict == "regression" for result in old):
        page.line(
            "  The patch's tests pass only in their edited form. If that is meant, use --no-base-tests."
        )
    elif not old:
        page.line("  The patch's edits to test code hide no failure.")


def _gap(page: Page, gap: Gap) -> None:
    executed = sum(len(change.executed) for change in gap.changes)
    lines = executed + sum(len(change.missed) for change in gap.changes)
    reached = sum(caller.executed for caller in gap.callers)
    page.heading(
        "The gap",
        f"the patch's own tests executed {executed:,} of {count(lines, 'changed line')} "
        f"and {reached:,} of {count(len(gap.callers), 'impacted caller')}",
    )
    rows = [(change.id, _ranges(change.missed), "changed") for change in gap.changes if change.missed]
    rows += [(caller.id, str(caller.line), "impacted") for caller in gap.callers if not caller.executed]
    for symbol, where, role in rows[:_MOST_ROWS]:
        place = f"{symbol.partition('::')[0]}:{where}"
        page.line(
            ("warning", "  not executed   "), ("place", place), f"  {name_of(symbol)}", ("dim", f" ({role})")
        )
    if rows[_MOST_ROWS:]:
        page.line(("dim", f"{_INDENT}and {len(rows) - _MOST_ROWS:,} more ({_MORE})"))


def _ranges(lines: Sequence[int]) -> str:
    runs = ([line for _, line in run] for _, run in groupby(enumerate(lines), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
