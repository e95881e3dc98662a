import pytest

from tests.cases import analyze, analyze_files

CALLER = "from lib import *\n\ndef caller():\n    return f(1)\n"


def changes(base, head):
    report = analyze_files({"lib.py": base, "app.py": CALLER}, {"lib.py": head, "app.py": CALLER})
    return [(it.id.removeprefix("lib.py::"), it.kind, *it.differences) for it in report.changes], report


@pytest.mark.parametrize(
    ("base", "head"),
    [
        ("def f(a):\n    return a+1\n", "def f(\n    a,\n):\n    # more\n    return (a + 1)\n"),
        ("def f(a):\n    'Old.'\n    return 'x'\n", 'def f(a):\n    """New."""\n    return "x"\n'),
        ("class A:\n    pass\n", "'Module.'\nclass A:\n    'Class.'\n"),
        ("def f(a=3600): ...\nN = 1024\n", "def f(a=60 * 60): ...\nN = 2**10\n"),
        ("def f(a): ...\ndef g(): ...\n", "def g(): ...\ndef f(a): ...\n"),
        ("import os, sys\ndef f(a): ...\n", "import os\nimport sys\ndef f(a): ...\n"),
    ],
)
def test_same_behaviour_is_no_change_and_reaches_nobody(base, head):
    found, report = changes(base, head)
    assert (found, report.impacted, report.targets, report.change_types) == ([], (), (), ())


@pytest.mark.parametrize(
    ("base", "head", "expected"),
    [
        (
            "def f(a): return 1\ndef g(): ...",
            "def f(a): return 2\ndef g(): ...",
            ("f", "modified", "body changed"),
        ),
        ("def f(a): ...", "def f(b): ...", ("f", "modified", "'a' renamed to 'b'")),
        ("def f(a): ...", "def f(a, b): ...", ("f", "modified", "'b' is now required")),
        ("def f(a): ...", "def f(a: int): ...", ("f", "modified", "annotations changed")),
        ("def f(a): ...", "@cache\ndef f(a): ...", ("f", "modified", "@cache added")),
        (
            "@dataclass\nclass A:\n x: int\n y: int",
            "@dataclass\nclass A:\n y: int\n x: int",
            ("A", "modified", "fields reordered"),
        ),
        ("X = 1", "X = True", ("X", "modified", "value changed")),
        ("class A:\n    x = 1", "class A:\n    x = 1\n    y: int", ("A.y", "added")),
        ("class A:\n    def m(self): ...\n    x = 1", "class A:\n    x = 1", ("A.m", "removed")),
        ("class A: ...", "class A(dict): ...", ("A", "modified", "bases changed")),
        ("def g(a):\n    return a * 2", "def h(a):\n    return a * 2", ("h", "renamed")),
        ("print(1)", "print(2)", ("<module>", "modified", "import-time code changed")),
        (
            "def g():\n    def h(): return 1",
            "def g():\n    def h(): return 2",
            ("g.h", "modified", "body changed"),
        ),
        (
            "def g():\n    if a:\n        b()\n    c()",
            "def g():\n    if a:\n        b()\n        c()",
            ("g", "modified", "body changed"),
        ),
    ],
)
def test_only_the_changed_symbol_is_reported(base, head, expected):
    assert changes(base, head)[0] == [expected]


def test_annotations_alone_reach_nobody():
    assert changes("def f(a): ...", "def f(a: int) -> None: ...")[1].impacted == ()


def test_function_is_paired_across_a_move_with_an_edit():
    report = analyze("""
        -- base: old.py --
        KEPT = 1
        def slug(title):
            title = title.strip()
            return title.lower()
        -- head: old.py --
        KEPT = 1
        -- head: new.py --
        def slug(title):
            title = title.strip()
            return title.casefold()
    """)
    (moved,) = [it for it in report.changes if it.symbol_kind == "function"]
    assert (moved.id, moved.kind, moved.old_id, moved.changed_lines) == (
        "new.py::slug",
        "moved",
        "old.py::slug",
        (3,),
    )


def test_members_follow_their_renamed_class():
    found, _ = changes(
        "class A:\n    def m(self): return 1\n    x = 1", "class B:\n    def m(self): return 1\n    x = 1"
    )
    assert found == [("B", "renamed")]


def test_private_namesake_is_not_paired_with_a_public_function():
    found, _ = changes(
        "def f(a): ...\nclass _A:\n    def f(self): ...", "def f(a): ...\nclass _A:\n    def f(self, b): ..."
    )
    assert [it[0] for it in found] == ["_A.f"]


def test_symbols_of_a_file_that_does_not_parse_are_not_removed():
    found, report = changes("def f(a): ...", "def f(a:\n")
    assert (found, [finding.pattern for finding in report.findings]) == ([], ["syntax-error"])
    assert [(it.path, it.reason.startswith("syntax error")) for it in report.skipped] == [("lib.py", True)]


def test_swapped_import_reaches_its_users():
    report = analyze("""
        -- base: app.py --
        from math import floor as whole
        def price(x):
            return whole(x)
        -- head: app.py --
        from math import ceil as whole
        def price(x):
            return whole(x)
    """)
    assert [it.id for it in report.impacted] == ["app.py::price"]


def test_statements_of_a_module_that_only_swap_places_are_a_change():
    found, _ = changes("connect()\nmigrate()\n", "migrate()\nconnect()\n")
    assert found == [("<module>", "modified", "import-time code changed")]


def test_a_function_replaced_by_an_import_is_modified():
    report = analyze("-- base: a.py --\ndef escape(text): ...\n-- head: a.py --\n\nfrom html import escape")
    assert [(change.kind, change.line, change.differences) for change in report.changes] == [
        ("modified", 2, ("replaced by an import of escape from html",))
    ]
