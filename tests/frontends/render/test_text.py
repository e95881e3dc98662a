import re
import subprocess
import sys
from dataclasses import replace

import pytest

from blastradius.frontends.render.formats import FORMATS, render
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Change, MergedLines, Notice, Report, Revision
from tests.frontends.render import reports
from tests.frontends.render.reports import RATE, finding, impacted, ordinary


def text(report, **options):
    return render(report, "text", **options)


def test_the_verdict_leads_then_causes_entry_points_targets_and_the_rest():
    shown = text(ordinary())
    assert shown.startswith("1 error and 1 note: this patch breaks code in 1 file outside the diff.\n")
    parts = [
        "shop/cart.py:22:22",
        'return net * tax.rate("book")',
        "- def rate(kind)",
        "+ def rate(kind, region)",
        "Pass the new argument",
        "The change reaches\n  `POST /orders`  shop/views.py:20\n  the `sync` command",
        "Run Cart.total without mocking",
        "cascade-blindness",
        "reached by the patch's test test_checkout",
        "likely, no test found",
    ]
    assert sorted(parts, key=shown.index) == parts


def test_forty_places_read_as_one_cause():
    shown = text(reports.forty_places())
    assert shown.count("now requires 'region'") == shown.count("+ def rate(kind, region)") == 1
    assert "40 places in 8 files" in shown
    assert text(reports.forty_places(), full=True).count('tax.rate("book")') == 40


def test_a_cause_of_two_patterns_shows_its_signature_once():
    shown = text(ordinary(findings=(finding(), finding(pattern="param-removed", line=40))))
    assert "param-removed" in shown
    assert shown.count("+ def rate(kind, region)") == 1


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_findings_of_one_cause_are_one_entry_whatever_their_pattern_and_level(format):
    mock = finding(
        pattern="stale-mock", level="warning", line=40, message="the fake is stale", remedy="Mend it."
    )
    shown = render(ordinary(findings=(finding(), finding(line=30), finding(line=31), mock)), format)
    assert shown.count("4 places") == 1
    assert "warning: the fake is stale" in shown
    assert "give the parameter a default. Mend it." in " ".join(shown.split())


def unguarded(number, detail="its peers have one"):
    view = f"shop/views.py::view_{number}"
    message = f"POST /things/{number} has no guard, but {detail}"
    return finding(pattern="auth-check-missing", level="warning", symbol=view, cause=view, message=message)


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_one_remark_is_not_made_of_thirty_routes(format):
    shown = render(ordinary(findings=tuple(map(unguarded, range(30)))), format, full=True)
    assert shown.count("has no guard") == 1
    assert "30 places" in shown
    assert all(f"/things/{number}" in shown for number in range(30))


def test_different_remarks_stay_apart_until_they_are_a_series():
    findings = tuple(unguarded(number, f"{number} peers have one") for number in range(4))
    assert text(ordinary(findings=findings[:2])).count("[auth-check-missing]") == 2
    shown = text(ordinary(findings=findings))
    assert shown.count("[auth-check-missing]") == 1
    assert shown.count("peers have one") == 4


def test_a_renamed_cause_is_found_by_its_old_id():
    renamed = replace(ordinary().changes[0], id="shop/tax.py::levy", kind="renamed", old_id=RATE)
    assert "+ def rate(kind, region)" in text(ordinary(changes=(renamed,)))


def test_any_patch_fits_two_screens_and_says_what_was_cut():
    shown = text(reports.huge())
    assert len(shown.splitlines()) <= 110
    assert shown.splitlines()[4].startswith("error")
    for cut in "more errors", "more notes", "more impacted symbols", "--all", "skipped", "blind spot":
        assert cut in shown
    everything = text(reports.huge(), full=True)
    assert "--all" not in everything
    assert all(f"Service{n}.method_{n} " in everything for n in range(500))


def test_a_cut_tree_keeps_the_whole_way_up_from_the_best_caller():
    way = [RATE, "a.py::first", "a.py::second", "a.py::top"]
    direct = [impacted(f"b.py::caller_{n}", RATE) for n in range(50)]
    above = [impacted(*reversed(way[:length])) for length in (2, 3, 4)]
    shown = text(ordinary(impacted=(above[0], *direct, *above[1:])))
    assert re.search(r"─ first.*\n.*─ second.*\n.*─ top.*\n.*─ caller_0 ", shown)
    assert "caller_49" not in shown


def test_long_names_do_not_push_the_tree_past_the_width():
    caller = impacted(f"{'folder/' * 5}a.py::{'Long' * 10}", RATE, patch_tests=(f"t.py::T::test{'_x' * 20}",))
    shown = text(ordinary(impacted=(caller,)))
    assert max(map(len, shown.splitlines())) <= 110
    assert f"reached by the patch's test test{'_x' * 20}" in shown


@pytest.mark.parametrize("before", ["\t\tx = ", '    "税率" + ', "y = " + "a + " * 200])
def test_carets_stand_under_the_call(before):
    place = finding(source=f"{before}rate(1) + 2", column=len(before) + 1, end_column=len(before) + 8)
    source, carets = (row for row in text(ordinary(findings=(place,))).splitlines() if row[9:10] == "│")
    assert carets.count("^") == len("rate(1)")
    assert source.replace("税率", "wide").index("rate(1)") == carets.index("^")


def test_long_signatures_are_shown_where_they_differ():
    start = "def rate(" + "".join(f"parameter_{n}, " for n in range(30))
    change = replace(ordinary().changes[0], old_signature=f"{start}old)", new_signature=f"{start}new)")
    assert re.search(r"- ….*old\)\n +\+ ….*new\)", text(ordinary(changes=(change,))))


def test_colour_adds_nothing_but_colour():
    coloured = text(reports.with_everything(), colour=True)
    assert "\x1b[1;31m" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == text(reports.with_everything())


@pytest.mark.parametrize("format", sorted(set(FORMATS) - {"json"}))
def test_every_format_shows_a_silencer_and_a_failure(format):
    report = replace(reports.with_everything(), findings=(), notices=(Notice("failure", "a detector broke"),))
    shown = render(report, format)
    assert "a detector broke" in shown
    assert "not obeyed" in shown


@pytest.mark.parametrize(
    ("report", "verdict"),
    [
        (reports.clean(), "No findings."),
        (Report(head=Revision("index")), "Nothing is staged"),
        (Report(), "Nothing changed"),
        (replace(reports.clean(), notices=(Notice("failure", "x"),)), "The analysis is incomplete"),
        (replace(reports.with_everything(), findings=()), "No findings but the 1 accepted. 1 file could not"),
        (ordinary(findings=(finding(level="warning"),)), "1 warning: this patch needs a look."),
    ],
)
def test_an_empty_answer_says_why_it_is_empty(report, verdict):
    assert text(report).startswith(verdict)


def test_an_unknown_format_names_the_known_ones():
    with pytest.raises(BlastradiusError, match="sarif"):
        render(Report(), "xml")


def test_text_and_json_import_nothing_heavy():
    script = (
        "import sys; from blastradius.frontends.render.formats import render, Report;"
        "render(Report(), 'text'); render(Report(), 'json'); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "blastradius.frontends.render.text_report" in loaded
    assert not {"jinja2", "rich", "httpx"}.intersection(loaded.split())


def test_a_changed_file_is_not_named_twice_on_its_line():
    added = Change("new.py::<module>", "added", "new.py", 1, 3, "module")
    assert "  top level  new.py:1  added" in text(Report(changed_files=("new.py",), changes=(added,)))


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_a_url_table_is_no_caller(format):
    table = impacted("shop/urls.py::urlpatterns", reports.CHECKOUT, RATE, is_route_table=True)
    root = impacted("site/urls.py::routes", *table.via)
    shown = render(ordinary(impacted=(*ordinary().impacted, table, root)), format, full=True)
    assert "urls.py" not in shown and "urlpatterns" not in shown


def test_the_tree_ends_at_entry_points_and_leaves_namesakes_to_all():
    menu = impacted("menu.html::<module>", reports.CHECKOUT, reports.TOTAL, RATE)
    namesake = impacted("bank.py::interest", RATE, confidence="possible")
    report = ordinary(impacted=(*ordinary().impacted, menu, namesake))
    assert "menu.html" not in text(report) and "interest" not in text(report)
    assert "2 more impacted symbols" in text(report)
    assert text(report, full=True).count("menu.html") == text(report, full=True).count("interest") == 1
    assert "interest" in text(ordinary(impacted=(namesake,)))


@pytest.mark.parametrize(("all_seen", "tally"), [(True, "12 tests"), (False, "12+ tests")])
def test_a_number_of_tests_says_whether_there_may_be_more(all_seen, tally):
    tests = tuple(f"t.py::test_{n}" for n in range(12))
    caller = impacted(reports.TOTAL, RATE, existing_tests=tests[:5], test_count=12, all_tests_seen=all_seen)
    change = replace(ordinary().changes[0], all_tests_seen=all_seen)
    shown = text(ordinary(changes=(change,), impacted=(caller,), tests=tests))
    assert f"impacted, reached by {tally}\n" in shown
    assert f"reached by test_0 ({tally})" in shown


def test_a_call_that_spans_lines_is_shown_at_the_argument_that_is_wrong():
    arguments = [f"        a{n}={n}," for n in range(6)]
    place = finding(source="    rate(", column=5, end_line=29, more_source=(*arguments, "    )"))
    report = ordinary(findings=(replace(place, message="rate() no longer takes 'a4'"),))
    rows = [row[11:] for row in text(report).splitlines() if row[9:10] == "│"]
    assert rows == ["rate(", "    …", "    a4=4,", "    ^^", "    …"]
    assert "`rate( … a4=4, …`" in render(report, "markdown")


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_the_way_to_an_error_leads_a_cut_tree(format):
    harmless = [impacted(f"b.py::caller_{n}", "b.py::other") for n in range(50)]
    shown = render(ordinary(impacted=(*harmless, *ordinary().impacted)), format)
    assert re.search(r'─ Cart.total |n1\["Cart.total"\]', shown)


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_a_note_says_when_only_a_name_links_it_to_its_cause(format):
    guess = finding(level="note", confidence="possible")
    assert "only its name links this to rate" in " ".join(render(ordinary(findings=(guess,)), format).split())
    assert "only its name" not in render(ordinary(), format)


def test_a_long_caveat_keeps_its_remedy():
    assert "the remedy" in text(ordinary(notices=(Notice("cut", f"for {'a-pattern, ' * 35}the remedy"),)))


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_every_line_that_only_the_target_has_is_marked(format):
    lines = (MergedLines(path, 1, 99, "base", path, 101) for path in ("shop/cart.py", "shop/views.py"))
    shown = render(ordinary(merged_lines=tuple(lines)), format)
    places = re.findall(r"shop/(?:cart|views).py:(\d+)(.*)", shown)
    assert len(places) > 3
    assert all(int(line) > 100 and "in the base" in rest for line, rest in places)
