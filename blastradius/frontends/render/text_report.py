"""The report for a terminal: verdict, findings, impact and targets, in about two screens."""

from blastradius.frontends.render import wording
from blastradius.frontends.render.entries import entries_of
from blastradius.frontends.render.terminal import Page, Style
from blastradius.frontends.render.text_findings import write_faults
from blastradius.frontends.render.text_impact import write_impact, write_row
from blastradius.frontends.render.wording import SEE_ALL, listed, name_of
from blastradius.model.report import Report, Target


def render(report: Report, *, colour: bool = False, full: bool = False) -> str:
    page = Page(colour, full)
    _write_verdict(page, report)
    write_faults(page, entries_of(report))
    _write_silencers(page, report)
    crowded = len(page.lines) > 30
    write_impact(page, report, page.limit(10 if crowded else 16), page.limit(2 if crowded else 4))
    _write_targets(page, report, page.limit(2 if crowded else 3))
    _write_caveats(page, report)
    return page.text()


def _write_verdict(page: Page, report: Report) -> None:
    style: Style = "warning" if report.has_findings("warning") or report.skipped else "good"
    page.line(
        ("error" if report.has_findings() or not report.is_complete else style, wording.verdict(report))
    )
    types = f", classified as {listed(report.change_types)}" if report.change_types else ""
    page.paragraph(("", ""), wording.comparison(report) + types, "dim")
    page.paragraph(("", ""), wording.extent(report), "dim")
    if report.environment:
        page.paragraph(("", ""), wording.environment_sentence(report.environment), "dim")
    if sentence := wording.entry_sentence(report, page.limit(4)):
        page.paragraph(("", ""), sentence, most=2)


def _write_silencers(page: Page, report: Report) -> None:
    if not report.silencers:
        return
    page.heading(wording.SILENCERS)
    shown = sorted(report.silencers, key=lambda silencer: not silencer.obeyed)[: page.limit(5)]
    for silencer in shown:
        place = f"{silencer.path}:{silencer.line}"
        page.paragraph(("warning", "  ! "), wording.silencer_sentence(silencer), most=2, place=place)
    if hidden := len(report.silencers) - len(shown):
        page.line(("dim", f"  … {hidden:,} more ({SEE_ALL})"))


def _write_targets(page: Page, report: Report, most: int | None) -> None:
    if not report.targets:
        return
    page.heading("What to test")
    for target in report.targets[:most]:
        _write_target(page, target)
    if rest := report.targets[len(report.targets[:most]) :]:
        names = listed([name_of(target.id) for target in rest], 3)
        page.paragraph(("", "  "), f"… then {names} ({SEE_ALL})", "dim", most=2)


def _write_target(page: Page, target: Target) -> None:
    rows, place = wording.target_rows(target, page.limit(2)), f"{target.path}:{target.line}"
    head: list[tuple[Style, str]] = [("", f"  {target.rank}. "), ("bold", name_of(target.id))]
    write_row(page, head, place, ("dim", "" if rows else wording.target_line(target)), "     ")
    for label, text in rows:
        if text:
            page.paragraph(("dim", f"     {label:<7}"), text, most=3 if label == "check" else 2)


def _write_caveats(page: Page, report: Report) -> None:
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
        page.paragraph((styles.get(label, "dim"), f"{label:<12}"), sentence)
