"""The report for a terminal: verdict, causes, entry points and targets, and then the rest."""

from dataclasses import replace

from blastradius.frontends.render import dependencies, wording
from blastradius.frontends.render.entries import entries_of
from blastradius.frontends.render.merged_lines import place_name
from blastradius.frontends.render.terminal import Page, Style
from blastradius.frontends.render.text_findings import write_faults, write_notes
from blastradius.frontends.render.text_impact import write_impact, write_row
from blastradius.frontends.render.wording import SEE_ALL, listed, name_of
from blastradius.model.report import Report, Target
from blastradius.model.text import count


def render(report: Report, *, colour: bool = False, full: bool = False) -> str:
    page = Page(colour, full)
    _write_verdict(page, report)
    faults = entries_of(report)
    write_faults(page, faults)
    _write_silencers(page, report)
    _write_dependencies(page, report)
    crowded = len(page.lines) > 30
    _write_entry_points(page, report, page.limit(2 if crowded else 4))
    _write_targets(page, report, page.limit(wording.FIRST_TARGETS))
    write_notes(page, faults)
    write_impact(page, report, page.limit(6 if crowded else 10), page.limit(2 if crowded else 4))
    _write_caveats(page, report)
    return page.text()


def _write_verdict(page: Page, report: Report) -> None:
    page.line((wording.mood(report), wording.verdict(report)))
    types = f", classified as {listed(report.change_types)}" if report.change_types else ""
    page.paragraph(("", ""), wording.comparison(report) + types, "dim")
    page.paragraph(("", ""), wording.extent(report), "dim")
    if report.environment:
        page.paragraph(("", ""), wording.environment_sentence(report.environment), "dim")


def _write_silencers(page: Page, report: Report) -> None:
    if not report.silencers:
        return
    page.heading(wording.SILENCERS)
    shown = sorted(report.silencers, key=lambda silencer: not silencer.obeyed)[: page.limit(5)]
    for silencer in shown:
        place = f"{silencer.path}:{silencer.line}"
        page.paragraph(("warning", "  ! "), wording.silencer_sentence(silencer), most=2, place=place)
    _write_rest(page, len(report.silencers) - len(shown))


def _write_dependencies(page: Page, report: Report) -> None:
    if report.dependencies:
        page.heading(dependencies.HEADING)
    rows = dependencies.dependency_rows(report)
    for moved, label, sentence in rows[: page.limit(5)]:
        page.line("  ", ("bold", label), "  ", ("place", place_name(report, moved.path, moved.line)))
        page.paragraph(("", "    "), sentence, most=3)
    _write_rest(page, len(rows) - len(rows[: page.limit(5)]))
    if unused := dependencies.unused_sentence(report):
        page.paragraph(("", "  "), unused, "dim")


def _write_entry_points(page: Page, report: Report, most: int | None) -> None:
    entries = wording.entry_points(report)
    if entries:
        page.heading("The change reaches")
    shown = entries if len(entries[:most]) == len(entries) - 1 else entries[:most]
    for entry in shown:
        place = place_name(report, entry.path, entry.line)
        page.line("  ", wording.entry_name(entry), "  ", ("place", place))
    _write_rest(page, len(entries) - len(shown))


def _write_targets(page: Page, report: Report, most: int | None) -> None:
    if report.targets:
        page.heading("What to test")
    for target in report.targets[:most]:
        _write_target(page, report, target)
    _write_rest(page, len(report.targets) - len(report.targets[:most]))


def _write_target(page: Page, report: Report, target: Target) -> None:
    rows = wording.untold_rows(report, target, page.limit(2))
    place = place_name(report, target.path, target.line)
    head: list[tuple[Style, str]] = [("", f"  {target.rank}. "), ("bold", name_of(target.id))]
    write_row(page, head, place, ("dim", "" if rows else wording.target_line(target)), "     ")
    for label, text in rows:
        page.paragraph(("dim", f"     {label:<7}"), text, most=3 if label == "check" else 2)


def _write_rest(page: Page, hidden: int) -> None:
    if hidden:
        page.line(("dim", f"  … {hidden:,} more ({SEE_ALL})"))


def _write_caveats(page: Page, report: Report) -> None:
    cuts = [notice for notice in report.notices if notice.kind == "cut"]
    if cuts[1:] and not page.full:  # they differ little, and one remedy lifts them all
        merged = replace(cuts[0], message=f"{cuts[0].message} ({count(len(cuts) - 1, 'more cut')})")
        report = replace(report, notices=(*(one for one in report.notices if one.kind != "cut"), merged))
    rows = wording.caveats(report, page.limit(2))
    if report.suppressed:
        rows.append(("accepted", wording.suppressed_sentence(report)))
    for accepted in report.suppressed if page.full else ():
        finding = accepted.finding
        rows.append(("accepted", f"{wording.place_of(finding)}  [{finding.pattern}]  {accepted.reason}"))
    if rows:
        page.line()
    styles: dict[str, Style] = {"failure": "error", "skipped": "warning", "blind spot": "warning"}
    for label, sentence in rows:
        page.paragraph((styles.get(label, "dim"), f"{label:<12}"), sentence, most=6)
