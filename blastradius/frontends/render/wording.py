"""The sentences that every format shares. They hold repository text as it is: callers escape them."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from blastradius.frontends.render.dependencies import unchecked_sentence
from blastradius.frontends.render.reaching_tests import tally_of_patch
from blastradius.model.grades import LEVELS
from blastradius.model.report import (
    UNTESTED,
    Change,
    EntryPoint,
    Finding,
    Installed,
    Report,
    Revision,
    Silencer,
    Target,
)
from blastradius.model.text import count

SEE_ALL = "--all shows everything"
SILENCERS = "This patch changes what its own review reports"
FIRST_TARGETS = 3
LEFT_OUT = "What the analysis left out"


def listed(items: Sequence[str], most: int | None = None) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    shown = list(items[:most])
    if len(shown) < len(items):
        shown.append(f"{len(items) - len(shown):,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def name_of(symbol_id: str) -> str:
    """What people call a symbol or a test: its qualified name, or the file for module-level code."""
    path, _, name = symbol_id.partition("::")
    return path if name in ("", "<module>") else name


def place_of(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}" + (" (in the base)" if finding.side == "base" else "")


def verdict(report: Report) -> str:
    """The first line of every report."""
    levels = Counter(finding.level for finding in report.findings)
    found = listed([count(levels[level], level) for level in LEVELS if levels[level]])
    if not report.is_complete:
        return f"The analysis is incomplete: {found or 'no findings'} so far, and more may be hidden."
    unread = f" {count(len(report.skipped), 'file')} could not be read." if report.skipped else ""
    unread += unchecked_sentence(report)
    if levels["error"]:
        files = {finding.path for finding in report.findings if finding.level == "error"}
        untouched = len(files.difference(report.changed_files))
        outside = f", {untouched:,} of them" if untouched < len(files) else ""
        outside = f"{outside} outside the diff" if untouched else ""
        return f"{found}: this patch breaks code in {count(len(files), 'file')}{outside}.{unread}"
    if levels["warning"]:
        return f"{found}: this patch needs a look.{unread}"
    if levels["note"]:
        return f"No errors or warnings; {found}.{unread}"
    if report.changed_files or report.changes or report.skipped:
        accepted = f" but the {len(report.suppressed):,} accepted" if report.suppressed else ""
        return f"No findings{accepted}.{unread}"
    if report.head.label == "index":
        return "Nothing is staged, so nothing was checked."
    return "Nothing changed, so nothing was checked."


def mood(report: Report) -> Literal["error", "warning", "good"]:
    """The verdict's colour."""
    if report.has_findings() or not report.is_complete:
        return "error"
    return "warning" if report.has_findings("warning") or report.silencers or has_gaps(report) else "good"


def has_gaps(report: Report) -> bool:
    """Whether something went unchecked, so that no finding is no good news."""
    is_blind = any(notice.kind == "blind-spot" for notice in report.notices)
    return is_blind or bool(report.skipped or unchecked_sentence(report))


def comparison(report: Report) -> str:
    return f"{_revision(report.base)} → {_revision(report.head)}"


def environment_sentence(installed: Installed) -> str:
    return f"environment: {environment(installed)}"


def environment(installed: Installed) -> str:
    """Which packages the code was held against."""
    python = f"Python {installed.python}, " if installed.python else ""
    return f"{python}{count(installed.distributions, 'package')} (digest {installed.digest})"


def extent(report: Report) -> str:
    """How much changed, and how far that reaches."""
    in_tests = sum(change.is_test for change in report.changes)
    parts = [f"{count(len(report.changed_files), 'file')} changed"]
    if report.changes:
        symbols = count(len(report.changes), "symbol")
        share = "all" if in_tests == len(report.changes) else f"{in_tests:,}"
        parts.append(f"{symbols} ({share} in tests)" if in_tests else symbols)
    elif report.changed_files:
        parts.append("no Python symbol differs")
    if report.impacted:
        parts.append(f"{len(report.impacted):,} impacted")
    if report.tests:
        parts.append(f"reached by {tally_of_patch(report)}")
    return ", ".join(parts)


def entry_name(entry: EntryPoint) -> str:
    return f"`{entry.label}`" if entry.kind == "route" else f"the `{entry.label}` {entry.kind}"


def entry_points(report: Report) -> list[EntryPoint]:
    """One of each name: a signal has many receivers."""
    named: dict[str, EntryPoint] = {}
    for entry in report.entry_points:
        named.setdefault(entry_name(entry), entry)
    return list(named.values())


def what_changed(change: Change, most: int | None = 3) -> str:
    if change.kind in ("renamed", "moved") and change.old_id:
        old = name_of(change.old_id) if change.kind == "renamed" else change.old_id.partition("::")[0]
        details = [text for text in change.differences if not text.startswith(change.kind)]
        return "; ".join([f"{change.kind} from {old}", *details[:most]])
    hidden = len(change.differences) - len(change.differences[:most])
    return "; ".join([*change.differences[:most], *([f"{hidden} more"] if hidden else [])]) or change.kind


def target_rows(target: Target, most: int | None) -> list[tuple[str, str]]:
    """The labelled lines under a target; none where it has nothing specific, or is the patch's tests' job."""
    if not target.way_in:  # a report that an earlier release saved
        return [
            ("why", target.reason),
            ("reach", target.reach),
            ("check", target.check),
            ("tests", listed(target.existing_tests, most) or "none listed"),
        ]
    is_covered = target.patch_tests and UNTESTED.isdisjoint(target.patterns)
    if not target.recipes and (not target.cases or (is_covered and most)):
        return []
    rows = [("why", target.reason)] if target.recipes else []
    rows += [("run", target.way_in), *(("check", recipe) for recipe in target.recipes)]
    rows += [
        ("check", f"{case.condition}: expect {case.outcome}".removeprefix(": "))
        for case in target.cases[:most]
    ]
    if target.test_to_copy:
        return [*rows, ("copy", f"`{target.test_to_copy}`, {target_tests(target)}")]
    return [*rows, ("add to", f"`{target.test_file}`; {target_tests(target)}")]


def untold_rows(report: Report, target: Target, most: int | None) -> list[tuple[str, str]]:
    """The target's rows, without a reason that would repeat an error or a warning."""
    told = {finding.pattern for finding in report.findings if finding.level != "note"}
    return [
        (label, text)
        for label, text in target_rows(target, most)
        if text and (label != "why" or told.isdisjoint(target.patterns))
    ]


def target_tests(target: Target) -> str:
    """Whether the test to copy reaches the target, and if not, how sure it is that none does."""
    if target.existing_tests:
        is_one = target.test_to_copy in target.existing_tests
        return "which reaches it" if is_one else "though only tests elsewhere were found to reach it"
    return f"tests unknown: {target.tests_unknown}" if target.tests_unknown else "no test found"


def target_line(target: Target) -> str:
    """For a target without rows."""
    if target.patch_tests:
        return f"reached by the patch's test {target.patch_tests[0].rpartition('::')[2]}"
    return target.reason


def silencer_sentence(silencer: Silencer) -> str:
    what = {"comment": "a suppression", "baseline": "a baseline entry", "setting": "a setting"}[silencer.kind]
    return f"{what}, {'obeyed' if silencer.obeyed else 'not obeyed'}: {silencer.detail}"


def suppressed_sentence(report: Report) -> str:
    sources = Counter(suppressed.by for suppressed in report.suppressed)
    names = {"comment": "by a comment", "baseline": "by the baseline"}
    return listed([f"{count(number, 'finding')} silenced {names[by]}" for by, number in sources.items()])


def caveats(report: Report, most: int | None = None) -> list[tuple[str, str]]:
    """What the analysis could not see or left out, as (label, sentence). Each kind is always named."""
    said: dict[str, list[str]] = {label: [] for label in ("failure", "skipped", "blind spot", "cut", "info")}
    for notice in report.notices:
        said[notice.kind.replace("-", " ")].append(notice.message)
    said["skipped"] = [f"{skipped.path}: {skipped.reason}" for skipped in report.skipped]
    rows = []
    for label, sentences in said.items():
        shown = sentences if most is None or len(sentences) <= most + 1 else sentences[:most]
        rows += [(label, sentence) for sentence in shown]
        if len(shown) < len(sentences):
            rows.append((label, f"and {len(sentences) - len(shown):,} more ({SEE_ALL})"))
    return rows


def _revision(revision: Revision) -> str:
    label = re.sub(r"\b([0-9a-f]{7})[0-9a-f]{33,57}\b", r"\1", revision.label)
    commit = (revision.commit or "")[:7]
    return label if commit in label else f"{label} ({commit})"
