import sys

import pytest

from tests.cases import analyze_files

GOOD = "def rate(kind):\n    return kind\n"
BROKEN = {
    "colon": (b"def rate(kind)\n    return kind\n", 1),
    "conflict": (b"x = 1\n<<<<<<< HEAD\ny = 1\n=======\ny = 2\n>>>>>>> other\n", 2),
    "encoding": (b"x = 1\ny = 2\nname = '\xe9'\n", 3),
    "null byte": (b"x = 1\n\0\n", 2),
    "repeated keyword": (b"def rate(kind):\n    return dict(a=1, a=2)\n", 2),
    "repeated parameter": (b"class A:\n    def rate(self, kind, kind):\n        pass\n", 2),
    "dedented return": (b"def rate(kind):\n    pass\nreturn kind\n", 3),
    "late future import": (b"import os\nfrom __future__ import annotations\n", 2),
    "behind newer syntax": (b"def rate[T](kind): pass\n\n\n\nx = = 1\n", 5),
}


def syntax_errors(base, head):
    findings = analyze_files(base, head).findings
    return [(found.level, found.path, found.line) for found in findings if found.pattern == "syntax-error"]


@pytest.mark.parametrize(("text", "line"), BROKEN.values(), ids=BROKEN)
def test_an_edited_or_new_file_that_python_refuses_is_an_error(text, line):
    with pytest.raises((SyntaxError, ValueError)):
        compile(text, "tax.py", "exec")
    for base in ({"tax.py": GOOD}, {}):
        assert syntax_errors(base, {"tax.py": text}) == [("error", "tax.py", line)]


@pytest.mark.parametrize("text", [text for text, _ in BROKEN.values()], ids=BROKEN)
def test_a_file_that_was_broken_before_is_no_finding(text):
    assert not syntax_errors({"tax.py": text}, {"tax.py": text + b"z = 1\n"})
    assert not syntax_errors({"tax.py": text}, {"shop/rates.py": text})


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="this Python reads them")
def test_newer_syntax_that_cannot_be_read_is_said_to_be_so():
    report = analyze_files({"tax.py": GOOD}, {"tax.py": GOOD + "flat = f'{[*row for row in rows]}'\n"})
    (finding,) = report.findings
    assert finding.level == "warning"
    assert "3.15" in finding.message and "3.15" in report.skipped[0].reason


def test_a_broken_call_among_the_syntax_of_python_315_is_found_and_fixed(repo):
    cart = """
        lazy import tax
        class Row:
            pass
        def total(rows: list[list[str]], tables: list[dict[str, str]]):
            merged = {**table for table in tables}
            words = [*row for row in [[Row()], [Row()]]]
            return [key.upper() + merged[key].upper() for key in merged], words[0], tax.rate(kind="book")
    """
    repo.commit({"tax.py": "def rate(kind):\n    return kind\n"})
    repo.write({"cart.py": cart})
    assert repo.run("analyze", "--fail-on", "warning").returncode == 0
    repo.commit({"tax.py": "def rate(kind):\n    return kind\n"})
    repo.write({"tax.py": "def rate(sort):\n    return sort\n"})
    assert [(one["level"], one["line"]) for one in repo.json("analyze")["findings"]] == [("error", 7)]
    repo.run("fix")
    assert 'tax.rate(sort="book")' in (repo.path / "cart.py").read_text()


@pytest.mark.parametrize(("keyword", "patterns"), [("lazy ", []), ("", ["import-cycle"])])
def test_a_lazy_import_closes_no_cycle(keyword, patterns):
    base = {"a.py": "lazy import json\nfrom b import B\nA = 1\n", "b.py": "B = 1\n"}
    report = analyze_files(base, base | {"b.py": f"{keyword}from a import A\nB = 1\n"}, hears_witness=False)
    assert ([finding.pattern for finding in report.findings], report.skipped) == (patterns, ())


def test_a_fixture_is_a_warning_unless_something_imports_it():
    head = {"tests/samples/unclosed.py": "x = (\n"}
    assert syntax_errors({}, head) == [("warning", "tests/samples/unclosed.py", 1)]
    head["tests/test_x.py"] = "from tests.frontends import unclosed\n"
    assert syntax_errors({}, head) == [("error", "tests/samples/unclosed.py", 1)]


def test_python_2_is_a_warning_only_in_a_file_that_was_python_3():
    assert syntax_errors({"a.py": GOOD}, {"a.py": GOOD + "print 'x'\n"}) == [("warning", "a.py", 3)]
    assert not syntax_errors({}, {"a.py": "print 'x'\n"})


@pytest.mark.parametrize(
    "first_lines", [b"# Ren\xe9\n# -*- coding: latin-1 -*-\n", b"# coding: latin-1, Ren\xe9\n\n"]
)
def test_latin_1_on_or_above_the_coding_line_is_read(first_lines):
    caller = {"cart.py": first_lines + b"from tax import rate\nrate(1)\n"}
    report = analyze_files({"tax.py": GOOD, **caller}, {"tax.py": "def rate(kind, region): ...\n", **caller})
    assert [(found.pattern, found.line) for found in report.findings] == [("required-param-added", 4)]
