"""The tools that only read. Each docstring is the description that the agent sees."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from textwrap import indent

from blastradius.engine.fixing.advice import how_to_get
from blastradius.engine.graph.callers import callers_named
from blastradius.engine.selection.select import select_tests
from blastradius.engine.workspace import Workspace
from blastradius.frontends.mcp.answer import Answer, bounded
from blastradius.frontends.render import dependencies, wording
from blastradius.frontends.render.faults import faults_of, signature_diff
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Impacted, Report, Target
from blastradius.model.text import count
from blastradius.rules.catalog import entries
from blastradius.semantic.layout import PYTHON_SUFFIXES
from blastradius.storage.snapshot.selection import ChangeSpec
from blastradius.storage.snapshot.tree import Comparison

_DEEPEST = 5


class Questions:
    def __init__(self, workspace: Callable[[], Workspace]) -> None:
        self._workspace = workspace

    def analyze_change(self, change: str = "", staged: bool = False, diff: str = "", offset: int = 0) -> str:
        """Find the callers that a change to Python code breaks. Call it after editing and before finishing.

        Without arguments it compares HEAD with the working tree. `change` is as for git diff: REV, A..B or
        A...B. `staged` reads the index. `diff` is the text of a patch, tried in memory on HEAD.
        It also reads templates, scripts, configuration and moved pins.
        An error is proved; a warning needs a look.
        """
        workspace, spec = self._workspace(), ChangeSpec(change or None, staged, diff.encode() or None)
        comparison = workspace.compare(spec)
        report = workspace.analyze(comparison)
        opening = [wording.verdict(report), f"{wording.comparison(report)}: {wording.extent(report)}"]
        if report.environment:
            opening.append(wording.environment_sentence(report.environment))
        if report.findings and _is_elsewhere(workspace, spec, comparison, report):
            opening.append(
                "The working tree does not hold this change as it was analyzed, so a fix below may break it. "
                f"Before you make one, {how_to_get(spec, comparison.head)}."
            )
        answer = Answer(*opening)
        answer.page("findings", list(_finding_rows(report)), offset)
        answer.aside("changed", (f"{change.id}: {wording.what_changed(change)}" for change in report.changes))
        answer.aside("dependencies", _dependency_lines(report))
        answer.aside(
            "templates, scripts and configuration reached",
            (_use(user) for user in report.impacted if not user.path.endswith(PYTHON_SUFFIXES)),
        )
        answer.aside("entry points reached", map(wording.entry_name, report.entry_points))
        answer.aside(
            "silenced",
            filter(
                None, [wording.suppressed_sentence(report), *map(wording.silencer_sentence, report.silencers)]
            ),
        )
        answer.aside("limits of this answer", _limits(report))
        return answer.text()

    def list_callers(self, symbol: str, depth: int = 1, rev: str = "", offset: int = 0) -> str:
        """List who uses a function, class, constant, template or route, nearest first.

        Tests, templates, scripts and configuration are among the users. `symbol` is an id
        (shop/tax.py::rate), a dotted name, FILE:LINE, a template's name, a URL name or a route's path.
        `depth` (1 to 5) follows the callers' callers. `rev` reads a revision in place of the working tree.
        """
        if not 1 <= depth <= _DEEPEST:
            raise BlastradiusError(f"depth must be from 1 to {_DEEPEST}, not {depth}.")
        workspace = self._workspace()
        program = workspace.program(workspace.snapshot(rev))
        found = callers_named(program, symbol, workspace.repository.prefix, depth)
        unseen = "no caller found; a framework, a template or code elsewhere may still call it"
        answer = Answer(found.symbol if found.callers else f"{found.symbol}: {unseen}")
        answer.page("callers", [[_use(caller)] for caller in found.callers], offset)
        answer.aside("entry points reached", map(wording.entry_name, found.entry_points))
        answer.aside("limits of this answer", _limits(Report(skipped=found.skipped, notices=found.notices)))
        return answer.text()

    def get_targets(self, change: str = "", staged: bool = False, offset: int = 0) -> str:
        """Say which tests to write for a change: which symbols, best first, how to run each, what to expect
        in each case, which test to copy and which file to add to.

        `change` and `staged` are as for analyze_change.
        """
        report = self._report(ChangeSpec(change or None, staged))
        answer = Answer(f"{wording.comparison(report)}: {count(len(report.targets), 'target')}")
        answer.page("targets", list(map(_target_row, report.targets)), offset)
        answer.aside("limits of this answer", _limits(report))
        return answer.text()

    def select_tests(
        self, change: str = "", staged: bool = False, quick: bool = False, offset: int = 0
    ) -> str:
        """List the existing tests that a change can affect, as pytest arguments, nearest first. Runs none.

        `change` and `staged` are as for analyze_change. `quick` lists only the nearest, and may miss some.
        """
        workspace = self._workspace()
        comparison = workspace.compare(ChangeSpec(change or None, staged))
        selection = select_tests(workspace.patch(comparison), quick)
        nothing = "No test found for this change. A runner that is given no arguments runs everything."
        answer = Answer("Paths are relative to the top of the repository." if selection.tests else nothing)
        rows = [[test if test[:1].isalnum() else f"./{test}"] for test in selection.tests]
        answer.page("tests", rows, offset)
        notices = (notice.message for notice in comparison.notices)
        answer.aside("limits of this answer", [*selection.widened, *notices])
        return answer.text()

    def explain_pattern(self, pattern: str = "") -> str:
        """Explain a finding's pattern, such as required-param-added: when it fires, why, and what to do.

        Without `pattern` it lists them all.
        """
        if not pattern:
            return bounded(
                "\n".join(f"{entry.id} ({entry.level}): {entry.title}" for entry in entries.entries())
            )
        entry = entries.entry(pattern)
        prose = [f"{heading}: {text}" for heading, text in entry.explanation().items()]
        examples = [f"{heading}:\n{indent(text, '    ')}" for heading, text in entry.examples().items()]
        title = f"{entry.id} ({entry.change_type}, {entry.level}): {entry.title}"
        return "\n".join([title, *prose, *examples])

    def _report(self, spec: ChangeSpec) -> Report:
        workspace = self._workspace()
        return workspace.analyze(workspace.compare(spec))


def _is_elsewhere(workspace: Workspace, spec: ChangeSpec, comparison: Comparison, report: Report) -> bool:
    """Whether the working tree differs from the head in a file that changed or holds a finding."""
    if spec == ChangeSpec() or not workspace.repository.has_work_tree:
        return False
    present, analyzed = workspace.snapshot(None).files, comparison.head.files
    paths = {*report.changed_files, *(finding.path for finding in report.findings)}
    return any(present.get(path) != analyzed.get(path) for path in paths)


def _finding_rows(report: Report) -> Iterator[list[str]]:
    """The places of one fault follow each other, and only the first tells of the cause and the remedy."""
    for fault in faults_of(report):
        for place in fault.places:
            row = [f"{place.level} {wording.place_of(place)} [{place.pattern}] {place.message}"]
            row.append(place.source.strip() and f"code: {place.source.strip()}")
            if place is fault.places[0]:
                signatures = signature_diff(fault.change) if fault.change else []
                row.append(f"cause: {fault.cause}")
                row += [f"{'was' if sign == '-' else 'now'}: {text}" for sign, text in signatures]
                row.append(fault.remedy and f"fix: {fault.remedy}")
            yield row


def _use(user: Impacted) -> str:
    return (
        f"{user.id} line {user.use_line} {user.relation} {wording.name_of(user.via[1])} ({user.confidence})"
    )


def _target_row(target: Target) -> list[str]:
    checks = [text for label, text in wording.target_rows(target, None) if label == "check"]
    return [
        f"{target.id} line {target.line}",
        f"why: {target.reason}",
        f"run: {target.way_in}",
        target.reach and f"reach: {target.reach}",
        *(f"check: {check}" for check in checks or [target.check]),
        f"existing tests: {wording.listed(target.existing_tests, 3) or wording.target_tests(target)}",
        target.test_to_copy and f"copy: {target.test_to_copy}",
        target.test_file and f"add to: {target.test_file}",
    ]


def _dependency_lines(report: Report) -> Iterator[str]:
    """No tool takes the flag that allows downloads, so the agent hears whose it is."""
    for moved, label, sentence in dependencies.dependency_rows(report):
        line = f"{label} ({moved.path}:{moved.line}): {sentence}"
        yield line.replace("--fetch", "a server that the user starts with --fetch")
    yield from filter(None, [dependencies.unused_sentence(report)])


def _limits(report: Report) -> Iterator[str]:
    """The command line's way to lift a cut is named as such, since no tool takes that flag."""
    for label, sentence in wording.caveats(report, most=2):
        yield f"{label}: {sentence}".replace("--all", "`blastradius analyze --all`")
