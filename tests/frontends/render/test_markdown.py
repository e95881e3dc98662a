import re

import pytest

from blastradius.frontends.render import markdown_report
from blastradius.frontends.render.formats import render
from blastradius.frontends.render.mermaid import diagram
from blastradius.frontends.render.safe_markdown import prose
from tests.frontends.render import reports
from tests.frontends.render.reports import BASE, HEAD, finding, ordinary

FILES = "https://forge.example/o/r/blob"


def test_findings_link_to_the_side_that_they_are_on():
    shown = markdown_report.body(reports.with_everything(), FILES)
    assert f"({FILES}/{HEAD}/shop/cart.py#L22) in `Cart.total`, **outside the diff**" in shown
    assert f"({FILES}/{BASE}/shop/cart.py#L22) (in the base)" in shown
    assert "- [ ] `Cart.total`" in shown
    assert shown.index("```mermaid") < shown.index("<details>") < shown.index("cascade-blindness")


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
    assert "30 more not shown" in shown
    assert "not shown" not in render(reports.forty_places(), "markdown", full=True)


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
