import re
from dataclasses import replace

import pytest

from blastradius.frontends.render import markdown_report
from blastradius.frontends.render.formats import render
from blastradius.frontends.render.mermaid import diagram
from blastradius.frontends.render.safe_markdown import prose
from blastradius.model.report import Edge
from tests.frontends.render import reports
from tests.frontends.render.reports import BASE, HEAD, finding, ordinary

FILES = "https://forge.example/o/r/blob"


def test_findings_link_to_the_side_that_they_are_on():
    shown = markdown_report.body(reports.with_everything(), FILES)
    assert f"({FILES}/{HEAD}/shop/cart.py#L22) in `Cart.total`, **outside the diff**" in shown
    assert f"({FILES}/{BASE}/shop/cart.py#L22) (in the base)" in shown
    assert "- [ ] `Cart.total`" in shown
    assert f"[`POST /orders`]({FILES}/{HEAD}/shop/views.py#L20)" in shown


def in_view(markdown):
    return re.sub(r"(?s)<details>.*?</details>", "", markdown)


def test_causes_entry_points_and_targets_are_in_view_and_the_rest_is_folded():
    shown = render(reports.with_everything(), "markdown")
    parts = [
        "2 errors",
        "legacy/old.py",
        "now requires",
        "not obeyed",
        "1 changed inside.",
        "The change reaches",
        "- [ ] `Cart",
    ]
    assert sorted(parts, key=in_view(shown).index) == parts
    for folded in "```mermaid", "cascade-blindness", "test_checkout", "the walk stopped", "by a comment":
        assert folded in shown and folded not in in_view(shown)


def test_any_patch_fits_one_screen():
    shown = in_view(render(replace(reports.huge(), skipped=(), silencers=()), "markdown"))
    assert len([line for line in shown.splitlines() if line]) <= 22
    assert shown.count("- [ ]") == 3


def test_a_target_does_not_repeat_its_error():
    target = replace(ordinary().targets[0], reason=f"error at line 22: {finding().message}")
    for format in "text", "markdown":
        assert render(ordinary(targets=(target,)), format).count("now requires") == 1


def test_the_graph_has_every_edge_among_its_symbols():
    second = Edge(reports.CHECKOUT, reports.RATE, "calls", "certain", 21)
    assert diagram(ordinary(edges=(second,))).count("\nn0 --> ") == 2


def test_places_outside_the_diff_come_first():
    shown = render(ordinary(findings=(finding(path="shop/tax.py", line=90), finding())), "markdown")
    assert shown.index("shop/cart.py:22") < shown.index("shop/tax.py:90")


def test_paths_are_encoded_and_cannot_leave_the_repository():
    places = finding(path="a b/(é).py"), finding(path="../../../other/x.py")
    shown = markdown_report.body(ordinary(findings=places), FILES)
    assert f"{HEAD}/a%20b/%28%C3%A9%29.py#L22" in shown
    assert "- `../../../other/x.py:22`" in shown


def test_forty_places_read_as_one_cause():
    shown = render(reports.forty_places(), "markdown")
    assert shown.count("now requires") == 1
    assert "at 40 places" in shown
    assert "37 more places" in shown
    assert (in_view(shown).count("shop/m"), shown.count("shop/m")) == (3, 40)
    assert "not shown" not in render(reports.huge(6, 60), "markdown", full=True)


@pytest.mark.parametrize("max_bytes", [65_000, 20_000, 8_000])
def test_the_lowest_ranks_are_cut_to_fit(max_bytes):
    shown = markdown_report.body(reports.huge(), FILES, max_bytes)
    assert len(shown.encode()) <= max_bytes
    assert "#### Error" in shown
    assert "changed_0" in shown
    assert "more not shown" in shown
    assert shown.count("<details>") == shown.count("</details>")


def test_the_graph_stays_within_what_gitlab_draws():
    long_names = [reports.impacted(f"a.py::{'<_>' * 30}{n}", reports.RATE) for n in range(40)]
    for report in reports.huge(), ordinary(impacted=tuple(long_names)):
        assert len(diagram(report)) < 2000
        assert len(re.findall("-->", diagram(report))) > 3
    assert "mermaid" not in render(reports.clean(), "markdown")


def test_a_revision_keeps_its_exclamation_mark_inside_the_code_span():
    assert prose("give a range such as HEAD^!") == "give a range such as `HEAD^!`"


@pytest.mark.parametrize(
    ("sentence", "written"),
    [
        ("when `a` (was `a == b`): stop", "when `a` (was `a == b`): stop"),
        ("and 2 more (--all shows them)", "and 2 more (`--all` shows them)"),
        ("GET|POST /a/<b> is open", "`GET|POST /a/<b>` is open"),
        ("no key 'due on day'; see rate()'s result", "no key `'due on day'`; see `rate()`'s result"),
        ('expect "no such_row" (3+ tests)', 'expect "no `such_row`" (3+ tests)'),
    ],
)
def test_a_code_span_holds_the_code_and_none_of_the_sentence(sentence, written):
    assert prose(sentence) == written


def test_the_graph_tells_long_paths_apart_and_colours_templates():
    layout, page = (f"{'folder/' * 9}{name}.html" for name in ("layout", "page"))
    including = reports.impacted(f"{page}::<module>", f"{layout}::<module>")
    drawn = diagram(ordinary(impacted=(including,), findings=(finding(path=page, symbol=""),)))
    for part in '/layout.html"]', '/page.html"]', "class n0 changed", "class n1 error":
        assert part in drawn
