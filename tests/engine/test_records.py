"""What a report holds of each change, so that a saved one can be shown without the repository."""

from tests.cases import analyze, analyze_files


def by_name(records):
    return {record.id.partition("::")[2]: record for record in records}


def test_a_change_has_the_diff_of_its_own_lines():
    base = "import os\n\nclass Cart(A):\n    def total(self):\n        return 1\n\ndef old():\n    pass\n"
    head = base.replace("(A)", "(B)").replace("1", "2").replace("def old():\n    pass", "NEW = [\n    1,\n]")
    changes = by_name(analyze_files({"a.py": base}, {"a.py": head}).changes)
    assert {name: change.diff for name, change in changes.items()} == {
        "Cart": ("@@ -3 +3 @@", "-class Cart(A):", "+class Cart(B):"),
        "Cart.total": ("@@ -4 +4 @@", "     def total(self):", "-        return 1", "+        return 2"),
        "old": ("@@ -7 +0 @@", "-def old():", "-    pass"),
        "NEW": ("@@ -0 +7 @@", "+NEW = [", "+    1,", "+]"),
    }


def test_a_long_diff_says_where_it_is_cut():
    sides = {"a.py": ""}, {"a.py": "def f():\n" + "    print()\n" * 100}
    assert by_name(analyze_files(*sides).changes)["f"].diff[-1].startswith("\\ 22 more lines")
    assert len(by_name(analyze_files(*sides, unbounded=True).changes)["f"].diff) == 102


def test_a_huge_table_is_not_compared():
    sides = ({"a.py": "TABLE = [\n" + f"    {n},\n" * 2000 + "]\n"} for n in (1, 2))
    assert analyze_files(*sides).changes[0].diff == ("\\ 2,002 lines, which --all compares",)


def test_a_caller_of_two_changes_has_two_edges_and_changes_have_theirs():
    lib = "def net():\n    return {}\n\ndef gross():\n    return net() * {}\n"
    use = {
        "use.py": "from lib import gross, net\n\ndef tax():\n    whole = gross()\n    return whole - net()\n"
    }
    report = analyze_files({"lib.py": lib.format(1, 2), **use}, {"lib.py": lib.format(3, 4), **use})
    assert {(edge.caller, edge.callee, edge.line, edge.source.strip()) for edge in report.edges} == {
        ("lib.py::gross", "lib.py::net", 5, "return net() * 4"),
        ("use.py::tax", "lib.py::gross", 4, "whole = gross()"),
        ("use.py::tax", "lib.py::net", 5, "return whole - net()"),
    }


def test_a_change_counts_all_of_its_tests_and_names_the_nearest():
    tests = "from lib import f\n" + "".join(f"def test_{n}():\n    assert f()\n" for n in range(7))
    sides = ({"lib.py": f"def f():\n    return {n}\n", "test_lib.py": tests} for n in (1, 2))
    (change,) = analyze_files(*sides).changes
    assert (change.test_count, len(change.existing_tests), change.all_tests_seen) == (7, 5, True)


def test_a_finding_holds_every_line_of_its_call():
    use = {"use.py": "from lib import f\n\nf(\n    1,\n    old=2,\n)\n"}
    report = analyze_files({"lib.py": "def f(a, old): ...\n", **use}, {"lib.py": "def f(a): ...\n", **use})
    (finding,) = report.findings
    assert "    old=2," in (finding.source, *finding.more_source)


def test_url_tables_are_known_as_such():
    report = analyze("""
-- base: shop/views.py --
def cart(request):
    return 1
-- head: shop/views.py --
def cart(request):
    return 2
-- shop/urls.py --
from django.urls import include, path
from shop import views
own = [path("cart/", views.cart)]
urlpatterns = [path("shop/", include(own))]
-- shop/old.py --
from shop.views import cart
def basket(request):
    return cart(request)
""")
    tables = {name: one.is_route_table for name, one in by_name(report.impacted).items()}
    assert tables == {"own": True, "urlpatterns": True, "basket": False}
