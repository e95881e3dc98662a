"""The impact in the text report: each change, and under it the tree of what uses it."""

from blastradius.frontends.render import wording
from blastradius.frontends.render.faults import moves_contract
from blastradius.frontends.render.impact_tree import ImpactTree, Node, without_route_tables, worth_a_line
from blastradius.frontends.render.merged_lines import place_name
from blastradius.frontends.render.reaching_tests import tests_of
from blastradius.frontends.render.terminal import WIDTH, Page, Style
from blastradius.frontends.render.wording import SEE_ALL, listed, name_of
from blastradius.model.report import Change, Impacted, Report
from blastradius.model.text import count


def write_impact(page: Page, report: Report, most_nodes: int | None, most_others: int | None) -> None:
    impacted = without_route_tables(report.impacted)
    tree = ImpactTree(report, impacted if page.full else worth_a_line(report))
    shown = tree.best(most_nodes)
    roots = [root for root in tree.roots if root in shown]
    drawn = {root.id for root in roots}
    others = [one for one in report.changes if one.id not in drawn and (page.full or not one.is_test)]
    if not roots and not others:
        return
    page.heading("Impact", "each change, then what uses it" if roots else "")
    for root in roots:
        if root.change:
            _write_change(page, root.change, "  │  ")
        else:
            page.line("  ", ("bold", name_of(root.id)))
        _write_branches(page, report, root, shown, "  ")
    telling = others if page.full or not roots else list(filter(moves_contract, others))
    for change in telling[:most_others]:
        _write_change(page, change, "     ")
    hidden = {
        "more change": len(others) - len(telling[:most_others]),
        "more impacted symbol": len(impacted) - sum(bool(node.impacted) for node in shown),
    }
    if numbers := listed([count(number, noun) for noun, number in hidden.items() if number]):
        page.line(("dim", f"  … {numbers} ({SEE_ALL})"))


def _write_change(page: Page, change: Change, stem_below: str) -> None:
    name = "top level" if change.symbol_kind == "module" else name_of(change.id)
    start: list[tuple[Style, str]] = [("", "  "), ("bold", name)]
    summary = wording.what_changed(change, page.limit(3))
    write_row(page, start, f"{change.path}:{change.line}", ("", summary), stem_below)


def _write_branches(page: Page, report: Report, node: Node, shown: set[Node], stem: str) -> None:
    children = [child for child in node.children if child in shown]
    for child in children:
        fork, onward = ("└─ ", "   ") if child is children[-1] else ("├─ ", "│  ")
        start: list[tuple[Style, str]] = [("dim", stem + fork), ("", name_of(child.id))]
        if entries := listed([wording.entry_name(entry) for entry in child.entry_points], 1):
            start.append(("bold", f" ← {entries}"))
        if impacted := child.impacted:
            place = place_name(report, impacted.path, impacted.use_line or impacted.line)
            stem_below = stem + onward + ("│  " if shown.intersection(child.children) else "   ")
            write_row(page, start, place, ("dim", _aside(impacted, node.impacted)), stem_below)
        else:
            page.line(*start)
        _write_branches(page, report, child, shown, stem + onward)


def write_row(
    page: Page, start: list[tuple[Style, str]], place: str, aside: tuple[Style, str], stem_below: str
) -> None:
    """An aside that does not fit goes below, since a line that the terminal wraps breaks the tree."""
    is_file = place.rpartition(":")[0] == start[-1][1]  # which its place names already
    row = start[:-1] if is_file else [*start, ("", "  ")]
    row.append(("place", place))
    if not aside[1] or sum(len(text) for _, text in row) + 2 + len(aside[1]) <= WIDTH:
        page.line(*row, "  ", aside)
    else:
        page.line(*row)
        page.paragraph(("dim", stem_below), aside[1], aside[0], most=1)


def _aside(impacted: Impacted, used: Impacted | None) -> str:
    """Only what differs from the symbol that it uses: the same words on every line would hide the shape."""
    parts = [f"{impacted.relation} it"] if impacted.relation != "calls" else []
    if impacted.confidence != (used.confidence if used else "certain"):
        parts.append(impacted.confidence)
    if used is None or _kind_of_tests(used) != _kind_of_tests(impacted):
        parts.append(tests_of(impacted).sentence)
    return ", ".join(filter(None, parts))


def _kind_of_tests(impacted: Impacted) -> str:
    return "patch" if impacted.patch_tests else "existing" if impacted.existing_tests else "none"
