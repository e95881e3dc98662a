"""The report as Markdown, for a pull-request comment or a job summary."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from blastradius.frontends.render import wording
from blastradius.frontends.render.entries import entries_of, one_of_each_pattern_first, own_words, remedies
from blastradius.frontends.render.faults import Fault, signature_diff
from blastradius.frontends.render.mermaid import diagram
from blastradius.frontends.render.safe_markdown import Permalinks, code, code_block, prose
from blastradius.frontends.render.safe_text import without_log_commands
from blastradius.frontends.render.wording import listed, name_of
from blastradius.model.report import Change, Finding, Impacted, Report, Target
from blastradius.model.text import count

# GitHub refuses a comment of more than 65,536 characters. This leaves room for a marker.
MAX_BYTES = 65_000

# Each list's length is multiplied by the first of these at which the whole fits.
_SCALES = (1.0, 0.6, 0.3, 0.15, 0.1)
_SEE_ALL = "`blastradius analyze --all` shows everything"

Item = TypeVar("Item")


def render(report: Report, *, full: bool = False) -> str:
    return f"### {title(report)}\n\n" + body(report, max_bytes=None if full else MAX_BYTES)


def title(report: Report) -> str:
    """It holds no text from the repository."""
    if report.has_findings():
        mark = "❌"
    else:
        doubtful = report.has_findings("warning") or not report.is_complete or report.skipped
        mark = "⚠️" if doubtful or report.silencers else "✅"
    return f"{mark} blastradius: {wording.verdict(report)}"


def body(report: Report, files_url: str = "", max_bytes: int | None = MAX_BYTES) -> str:
    """All that follows the title. To fit, it drops the lowest ranks first, and says so."""
    links = Permalinks(report, files_url)
    if max_bytes is None:
        return _joined(_Writer(report, links, None).sections())
    for scale in _SCALES:
        sections = _Writer(report, links, scale).sections()
        if len((text := _joined(sections)).encode()) <= max_bytes:
            return text
    while sections and len(text.encode()) > max_bytes:
        sections.pop()
        text = _joined([*sections, [f"… The rest is not shown, for lack of room; {_SEE_ALL}."]])
    return text


def _joined(sections: list[list[str]]) -> str:
    return without_log_commands("\n\n".join("\n".join(lines) for lines in sections if lines)) + "\n"


class _Writer:
    """Each method gives lines. Repository text enters them only through `safe_markdown`."""

    def __init__(self, report: Report, links: Permalinks, scale: float | None) -> None:
        self.report = report
        self.links = links
        self.scale = scale
        self.told: set[str] = set()

    def sections(self) -> list[list[str]]:
        report = self.report
        faults = entries_of(report)
        grave = [fault for fault in faults if fault.level != "note"]
        notes = [fault for fault in faults if fault.level == "note"]
        in_full = grave[: self._limit(8)]
        changes = sorted(report.changes, key=lambda change: change.is_test)
        return [
            self._summary(),
            *map(self._fault, in_full),
            _headed("More errors and warnings", self._list(grave[len(in_full) :], 30, self._brief)),
            self._silencers(),
            self._graph(),
            _headed("What to test", self._list(report.targets, 5, self._target)),
            self._caveats(),
            self._folded(count(sum(len(note.places) for note in notes), "note"), notes, 20, self._brief),
            self._folded(count(len(changes), "changed symbol"), changes, 20, self._change),
            self._folded(count(len(report.impacted), "impacted symbol"), report.impacted, 30, self._impacted),
            self._folded(
                f"{count(len(report.tests), 'test')} found to reach the change",
                report.tests,
                20,
                lambda test: [f"- {code(test)}"],
            ),
            self._folded(
                wording.suppressed_sentence(report),
                report.suppressed,
                20,
                lambda one: [f"- {self._at(one.finding)} {code(one.finding.pattern)} {prose(one.reason)}"],
            ),
        ]

    def _limit(self, most: int) -> int | None:
        return None if self.scale is None else max(round(most * self.scale), 1)

    def _list(self, items: Sequence[Item], most: int, write: Callable[[Item], list[str]]) -> list[str]:
        shown = items[: self._limit(most)]
        cut = (
            [f"- … {len(items) - len(shown):,} more not shown; {_SEE_ALL}"] if len(shown) < len(items) else []
        )
        return [line for item in shown for line in write(item)] + cut

    def _folded(
        self, summary: str, items: Sequence[Item], most: int, write: Callable[[Item], list[str]]
    ) -> list[str]:
        lines = self._list(items, most, write)
        return [f"<details><summary>{summary}</summary>", "", *lines, "", "</details>"] if lines else []

    def _at(self, finding: Finding) -> str:
        return self.links.to(finding.path, finding.line, finding.side)

    def _summary(self) -> list[str]:
        report = self.report
        types = f" Change type: {listed([code(name) for name in report.change_types], 8)}."
        entries = prose(wording.entry_sentence(report, self._limit(6)))
        line = f"{code(wording.comparison(report))}: {wording.extent(report)}."
        return [f"{line}{types if report.change_types else ''} {entries}".rstrip()]

    def _fault(self, fault: Fault) -> list[str]:
        lines = [f"#### {fault.level.capitalize()}: {prose(fault.message)}", ""]
        patterns = listed([*map(code, dict.fromkeys(place.pattern for place in fault.places))])
        about = f"{patterns} at {count(len(fault.places), 'place')}."
        if change := fault.telling_change:
            lines.append(f"{about} Cause: {self._named(change)}.")
            diff = [f"{sign} {signature}" for sign, signature in signature_diff(change)]
            lines += ["", *code_block("diff", diff)] if diff and change.id not in self.told else []
            self.told.add(change.id)
        else:
            lines.append(about)
        # A reviewer sees the diff anyway; what lies outside it is what they would miss.
        places = one_of_each_pattern_first(
            sorted(fault.places, key=lambda place: place.path in self.report.changed_files)
        )
        lines += ["", *self._list(places, 10, lambda place: self._place(place, fault, place in places[:3]))]
        if remedy := remedies(fault):
            lines += ["", f"**Fix:** {prose(remedy)}"]
        return lines

    def _place(self, place: Finding, fault: Fault, with_source: bool) -> list[str]:
        line = f"- {self._at(place)}"
        if name_of(place.symbol) not in ("", place.path):
            line += f" in {code(name_of(place.symbol))}"
        if place.path not in self.report.changed_files:
            line += ", **outside the diff**"
        if place.confidence != "certain":
            line += f", a {place.confidence} link"
        if words := own_words(place, fault):
            line += f": {prose(words)}"
        source = place.source.strip() if with_source else ""
        return [line, *(code_block("python", [source], "  ") if source else [])]

    def _brief(self, fault: Fault) -> list[str]:
        places = listed([self._at(place) for place in fault.places], self._limit(3))
        return [f"- **{fault.level}** {prose(fault.message)} ({code(fault.pattern)}) at {places}"]

    def _silencers(self) -> list[str]:
        lines = self._list(
            sorted(self.report.silencers, key=lambda silencer: not silencer.obeyed),
            20,
            lambda one: [f"- {self.links.to(one.path, one.line)}: {prose(wording.silencer_sentence(one))}"],
        )
        return _headed(wording.SILENCERS, lines)

    def _graph(self) -> list[str]:
        graph = diagram(self.report)
        return _headed("Blast radius", ["```mermaid", graph, "```"] if graph else [])

    def _target(self, target: Target) -> list[str]:
        rows = wording.target_rows(target, self._limit(2))
        aside = "" if rows else f": {prose(wording.target_line(target))}"
        return [
            f"- [ ] {code(name_of(target.id))} at {self.links.to(target.path, target.line)}{aside}",
            *(f"  - {label.capitalize()}: {prose(text)}" for label, text in rows if text),
        ]

    def _caveats(self) -> list[str]:
        rows = wording.caveats(self.report, self._limit(5))
        return _headed(
            "What the analysis left out", [f"- **{label}:** {prose(text)}" for label, text in rows]
        )

    def _named(self, change: Change) -> str:
        place = self.links.to(change.path, change.line, "base" if change.kind == "removed" else "head")
        return f"{code(name_of(change.id))} at {place}: {prose(wording.what_changed(change))}"

    def _change(self, change: Change) -> list[str]:
        return [f"- {self._named(change)}"]

    def _impacted(self, impacted: Impacted) -> list[str]:
        place = self.links.to(impacted.path, impacted.use_line or impacted.line)
        way = " → ".join(code(name_of(id)) for id in impacted.via[1:9])
        doubt = f" ({impacted.confidence})" if impacted.confidence != "certain" else ""
        link = f"{prose(impacted.relation)} {way}{doubt}"
        tests = wording.tests_reaching(impacted)
        return [f"- {code(name_of(impacted.id))} at {place} {link}" + (f"; {prose(tests)}" if tests else "")]


def _headed(heading: str, lines: list[str]) -> list[str]:
    return [f"#### {heading}", "", *lines] if lines else []
