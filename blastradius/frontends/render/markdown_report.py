"""The report as Markdown, for a pull-request comment or a job summary: one screen, and the rest folded."""

from dataclasses import dataclass

from blastradius.frontends.render import dependencies, wording
from blastradius.frontends.render.entries import entries_of, one_of_each_pattern_first
from blastradius.frontends.render.faults import moves_contract
from blastradius.frontends.render.impact_tree import without_route_tables
from blastradius.frontends.render.markdown_findings import FindingWriter
from blastradius.frontends.render.markdown_lists import SEE_ALL, Lists
from blastradius.frontends.render.mermaid import diagram
from blastradius.frontends.render.reaching_tests import tests_of
from blastradius.frontends.render.safe_markdown import Permalinks, code, prose
from blastradius.frontends.render.safe_text import without_log_commands
from blastradius.frontends.render.wording import FIRST_TARGETS, listed, name_of
from blastradius.model.grades import LEVELS
from blastradius.model.report import EntryPoint, Impacted, Report, Target
from blastradius.model.text import count

# GitHub refuses a comment of more than 65,536 characters. This leaves room for a marker.
MAX_BYTES = 65_000

# Each list's length is multiplied by the first of these at which the whole fits.
_SCALES = (1.0, 0.6, 0.3, 0.15, 0.1)
_FAULTS_IN_FULL = 2
_FAULTS_IN_VIEW = 5
_ENTRY_POINTS_IN_VIEW = 4
_PINS_IN_VIEW = 4
_SILENCERS_IN_VIEW = 3
_MARKS = {"error": "❌", "warning": "⚠️", "good": "✅"}


@dataclass(frozen=True)
class News:
    """Since the last push: the fingerprints that are `new`, and a label for each that is `gone`."""

    since: str = ""
    new: frozenset[str] = frozenset()
    gone: tuple[str, ...] = ()


def render(report: Report, *, full: bool = False) -> str:
    return f"### {title(report)}\n\n" + body(report, max_bytes=None if full else MAX_BYTES)


def title(report: Report) -> str:
    """It holds no text from the repository."""
    return f"{_MARKS[wording.mood(report)]} blastradius: {wording.verdict(report)}"


def body(
    report: Report, files_url: str = "", max_bytes: int | None = MAX_BYTES, news: News | None = None
) -> str:
    """All that follows the title. To fit, it drops the lowest ranks first, and says so."""
    links = Permalinks(report, files_url)
    if max_bytes is None:
        return _joined(_Writer(links, Lists(None), news).sections())
    for scale in _SCALES:
        sections = _Writer(links, Lists(scale), news).sections()
        if len((text := _joined(sections)).encode()) <= max_bytes:
            return text
    while sections and len(text.encode()) > max_bytes:
        sections.pop()
        text = _joined([*sections, [f"… The rest is not shown, for lack of room; {SEE_ALL}."]])
    return text


def _joined(sections: list[list[str]]) -> str:
    return without_log_commands("\n\n".join("\n".join(lines) for lines in sections if lines)) + "\n"


class _Writer:
    """Each method gives lines. Repository text enters them only through `safe_markdown`."""

    def __init__(self, links: Permalinks, lists: Lists, news: News | None) -> None:
        self.report = links.report
        self.links = links
        self.lists = lists
        self.news = news
        self.findings = FindingWriter(links, lists, news.new if news else frozenset())

    def sections(self) -> list[list[str]]:
        report, lists, findings = self.report, self.lists, self.findings
        faults = sorted(
            entries_of(report), key=lambda fault: (LEVELS.index(fault.level), not findings.is_new(fault))
        )
        grave = [fault for fault in faults if fault.level != "note"]
        notes = one_of_each_pattern_first(faults[len(grave) :])
        brief, rest = grave[_FAULTS_IN_FULL:_FAULTS_IN_VIEW], grave[_FAULTS_IN_VIEW:]
        # These say that the verdict may be wrong. A blind spot gives way to a fault that was seen.
        in_view = ("failure", "skipped") if grave else ("failure", "skipped", "blind spot")
        caveats = wording.caveats(report, lists.limit(5))
        return [
            self._news(),
            _caveats([row for row in wording.caveats(report, lists.limit(2)) if row[0] in in_view]),
            *map(findings.in_full, grave[:_FAULTS_IN_FULL]),
            _headed("Also", [line for one in brief for line in findings.in_brief(one)]),
            lists.folded(count(len(rest), "more cause"), lists.cut(rest, 30, findings.in_brief)),
            self._silencers(),
            self._dependencies(),
            self._entry_points(),
            _headed("What to test", [f"- [ ] {self._target(one)}" for one in report.targets[:FIRST_TARGETS]]),
            lists.folded("More on what to test", lists.cut(self._untold_targets(), 8, lambda lines: lines)),
            lists.folded(
                count(sum(len(note.places) for note in notes), "note"),
                lists.cut(notes, 20, findings.in_brief),
            ),
            self._radius(),
            self._suppressed(),
            lists.folded(wording.LEFT_OUT, _caveats([row for row in caveats if row[0] not in in_view])),
            self._summary(),
        ]

    def _news(self) -> list[str]:
        if not (news := self.news):
            return []
        # A finding also goes when its file, its package or the merge can no longer be read.
        gone = f"{len(news.gone):,} {'no longer found' if wording.has_gaps(self.report) else 'resolved'}"
        labels = listed([code(label) for label in news.gone if label], 3)
        parts = [
            f"{len(news.new):,} new" if news.new else "",
            f"{gone}{f': {labels}' if labels else ''}" if news.gone else "",
        ]
        since = f" ({code(news.since[:7])})" if news.since else ""
        said = "; ".join(filter(None, parts)) or "no error or warning is new, and none was resolved"
        return [f"**Since the last push**{since}: {said}."]

    def _silencers(self) -> list[str]:
        lines = self.lists.cut(
            sorted(self.report.silencers, key=lambda silencer: not silencer.obeyed),
            20,
            lambda one: [f"- {self.links.to(one.path, one.line)}: {prose(wording.silencer_sentence(one))}"],
        )
        return _headed(wording.SILENCERS, Lists.rest_folded("The other silencers", lines, _SILENCERS_IN_VIEW))

    def _dependencies(self) -> list[str]:
        lines = self.lists.cut(
            dependencies.dependency_rows(self.report),
            30,
            lambda row: [f"- {self.links.to(row[0].path, row[0].line, text=row[1])}: {prose(row[2])}"],
        )
        lines += [f"- {prose(unused)}"] if (unused := dependencies.unused_sentence(self.report)) else []
        return _headed(dependencies.HEADING, Lists.rest_folded("The other pins", lines, _PINS_IN_VIEW))

    def _entry_points(self) -> list[str]:
        names = list(map(self._entry_point, wording.entry_points(self.report)))
        return [f"**The change reaches** {listed(names, _ENTRY_POINTS_IN_VIEW)}."] if names else []

    def _entry_point(self, entry: EntryPoint) -> str:
        link = self.links.to(entry.path, entry.line, text=entry.label)
        return link if entry.kind == "route" else f"the {link} {prose(entry.kind)}"

    def _rows(self, target: Target) -> tuple[str, list[tuple[str, str]]]:
        """What to do, in one sentence; and the rows that this leaves."""
        rows = wording.untold_rows(self.report, target, self.lists.limit(3))
        check = next((row for row in rows if row[0] == "check"), None)
        if check is None:
            return wording.target_line(target), rows
        rows.remove(check)
        if target.recipes or not target.way_in:
            return check[1], rows
        return f"run {target.way_in}; {check[1]}", [row for row in rows if row[0] != "run"]

    def _target(self, target: Target) -> str:
        return f"{self.links.named(target.id, target.path, target.line)}: {prose(self._rows(target)[0])}"

    def _untold_targets(self) -> list[list[str]]:
        told = []
        for number, target in enumerate(self.report.targets):
            rows = [f"  - {label.capitalize()}: {prose(text)}" for label, text in self._rows(target)[1]]
            if number >= FIRST_TARGETS:
                told.append([f"- {self._target(target)}", *rows])
            elif rows:
                told.append([f"- {code(name_of(target.id))}", *rows])
        return told

    def _radius(self) -> list[str]:
        report, lists = self.report, self.lists
        graph, impacted = diagram(report), without_route_tables(report.impacted)
        changes = [change for change in report.changes if moves_contract(change) and not change.is_test]
        entries = wording.entry_points(report)[_ENTRY_POINTS_IN_VIEW:]
        parts = [
            ["```mermaid", graph, "```"] if graph else [],
            _headed("More entry points", lists.cut(entries, 30, lambda one: [f"- {self._entry_point(one)}"])),
            _headed(
                "Changed contracts", lists.cut(changes, 20, lambda one: [f"- {self.findings.change(one)}"])
            ),
            _headed("Impacted symbols", lists.cut(impacted, 20, self._impacted)),
            _headed("Tests found to reach it", lists.cut(report.tests, 20, lambda test: [f"- {code(test)}"])),
        ]
        return lists.folded("Blast radius", [line for part in parts if part for line in (*part, "")][:-1])

    def _impacted(self, impacted: Impacted) -> list[str]:
        named = self.links.named(impacted.id, impacted.path, impacted.use_line or impacted.line)
        way = " → ".join(code(name_of(id)) for id in impacted.via[1:9])
        doubt = f" ({impacted.confidence})" if impacted.confidence != "certain" else ""
        tests = tests_of(impacted).sentence
        return [f"- {named} {prose(impacted.relation)} {way}{doubt}{f'; {prose(tests)}' if tests else ''}"]

    def _suppressed(self) -> list[str]:
        lines = self.lists.cut(
            self.report.suppressed,
            20,
            lambda one: [
                f"- {self.findings.at(one.finding)} {code(one.finding.pattern)} {prose(one.reason)}"
            ],
        )
        return self.lists.folded(wording.suppressed_sentence(self.report), lines)

    def _summary(self) -> list[str]:
        report = self.report
        line = f"{code(wording.comparison(report))}: {wording.extent(report)}."
        types = listed([code(name) for name in report.change_types], 8)
        return [f"{line} Change type: {types}." if types else line]


def _caveats(rows: list[tuple[str, str]]) -> list[str]:
    return [f"- **{label}:** {prose(text)}" for label, text in rows]


def _headed(heading: str, lines: list[str]) -> list[str]:
    return [f"#### {heading}", "", *lines] if lines else []
