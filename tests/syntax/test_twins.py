"""However a file is saved, `analyze` says what it says about its clean twin."""

import json

import pytest

from tests.cases import analyze_files

BEFORE = "def find(key):\n    return key\n"
AFTER = "def find(key, scope):\n    return key, scope\n"
CALLER = "# a comment\n\nimport lib\n\nclass User:\n    def use(self):\n        return 'é', lib.find(1)\n"

FORMS = {
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "coding line": lambda text: text.replace("# a comment", "# coding: latin-1").encode(
        "latin-1" if "comment" in text else "ascii"
    ),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "CR and a late mention of a coding": lambda text: f"{text}# coding: latin-1\n".replace(
        "\n", "\r"
    ).encode(),
    "form feeds": lambda text: text.replace("\n\n", "\n\f\n").encode(),
    "separators in a comment": lambda text: text.replace("a comment", "a\u2028b\x85c\x1cd\ve").encode(),
    "no final line end": lambda text: text.rstrip().encode(),
    "non-ASCII names": lambda text: text.replace("find", "größ").replace("User", "用户").encode(),
    "equivalent names": lambda text: text.replace(".find", ".\uff46ind").encode(),
    "newer syntax": lambda text: (
        text.replace("class User", "class User[T]").replace("d(k", "d[T](k").encode()
    ),
    "Python 2": lambda text: text.replace("import lib", "import lib; print 1").encode(),
}


def places(report):
    return [
        (it.pattern, it.level, it.path, it.line, it.column, it.end_column)
        for it in report.findings
        if it.level != "note"
    ]


def broken(caller, form=str.encode, path="app.py"):
    return analyze_files({"lib.py": form(BEFORE), path: caller}, {"lib.py": form(AFTER), path: caller})


@pytest.mark.parametrize("form", FORMS)
def test_the_same_finding_at_the_same_place(form):
    report = broken(FORMS[form](CALLER), FORMS[form])
    assert places(report) == [("required-param-added", "error", "app.py", 7, 21, 32)]


def test_a_tab_is_one_column():
    assert places(broken(CALLER.replace("    ", "\t")))[0][3:] == (7, 15, 26)


@pytest.mark.parametrize("form", ["byte order mark", "coding line", "CRLF", "CR", "form feeds"])
def test_saving_in_another_form_is_no_change(form):
    assert not analyze_files({"app.py": CALLER}, {"app.py": FORMS[form](CALLER)}).changes


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('def f(d): return f"a{d["k"]}"', 'def f(d): return f"b{d["k"]}"'),
        ('def f(d): return f"{"\\n".join(d)}!"', 'def f(d): return f"{"\\n".join(d)}?"'),
        ('def f(d): return t"{d!r}"', 'def f(d): return t"{d!s}"'),
        ('def f(d): return f"{d}"', 'def f(d): return t"{d}"'),
        ("def f[T: int](d: T): return d", "def f[T: str](d: T): return d"),
    ],
)
def test_an_edit_that_only_newer_syntax_can_spell_is_a_change(before, after):
    assert [it.id for it in analyze_files({"a.py": before}, {"a.py": after}).changes] == ["a.py::f"]


def test_a_type_parameter_is_not_the_global_that_it_replaces():
    before = 'from typing import TypeVar\nT = TypeVar("T")\ndef first(items: list[T]) -> T: return items[0]\n'
    after = "def first[T](items: list[T]) -> T: return items[0]\n"
    assert not places(analyze_files({"a.py": before}, {"a.py": after}))


def test_a_patch_that_brings_python_2_does_not_read_as_clean():
    report = analyze_files({"a.py": "print('a')\n"}, {"a.py": "print 'a'\n"})
    assert "Python 2" in str((report.skipped, report.notices))


def notebook(*cells, output="", indent=1, language="python"):
    outputs = [{"data": {"application/json": {"source": ["lib.find(0)"]}}, "text": output.splitlines(True)}]
    written = [{"cell_type": "markdown", "source": ["lib.find(0)"]}]
    written += [{"cell_type": "code", "outputs": outputs, "source": it.splitlines(True)} for it in cells]
    metadata = {"kernelspec": {"language": language}}
    return json.dumps({"cells": written, "metadata": metadata, "nbformat": 4}, indent=indent)


@pytest.mark.parametrize(
    "cells",
    [
        ["lib.find(1)"],
        ["%matplotlib inline\n!echo it's \\\n  (long\nfiles = !ls\nlib.find?\nlib.find(1)"],
        ["for x in y:\n    !echo $x\n    lib.find(1)\n"],
        ["%timeit -n 10 lib.find(1)"],
        ["%%time\nlib.find(1)", "%%bash\nlib.find(2)"],
        ["def broken(:\n  '''", "", "await lib.find(1)"],
        ["x = ('é%s'\n%y)\nlib.find(1)"],
        ['%time x\nf"{d["k"]}"\nlib.find(1)'],
    ],
)
@pytest.mark.parametrize("form", ["CRLF", "byte order mark"])
def test_a_notebook_is_a_caller_at_the_line_of_its_file(cells, form):
    text = notebook("import lib", *cells)
    line = text.count("\n", 0, text.index("lib.find(1)")) + 1
    report = broken(FORMS[form](text), path="study.ipynb")
    assert [it[:4] for it in places(report)] == [("required-param-added", "error", "study.ipynb", line)]
    assert ("left out" in str((report.skipped, report.notices))) == ("broken" in text)


def test_a_notebook_on_one_line_is_read_and_one_in_another_language_is_not():
    assert places(broken(notebook("import lib", "x = 1\nlib.find(1)", indent=None), path="study.ipynb"))
    assert not places(broken(notebook("import lib", "lib.find(1)", language="R"), path="study.ipynb"))


def test_outputs_are_no_change():
    cells = "class A:\n    x = '''\n    '''", "%time print(A)", "def f(): return 1"
    report = analyze_files({"a.ipynb": notebook(*cells)}, {"a.ipynb": notebook(*cells, output="1\n2\n")})
    assert not report.changes and not report.findings and not report.skipped


def test_a_damaged_notebook_is_skipped():
    text = notebook("import lib", "lib.find(1)").replace('    "lib.find(1)', '<<<<<<< HEAD\n"lib.find(1)')
    assert "conflict markers" in broken(text, path="study.ipynb").skipped[0].reason


def test_no_edit_reaches_a_notebook(repo):
    text = notebook("import lib", "lib.find(key=1)")
    repo.commit({"lib.py": BEFORE, "study.ipynb": text.encode(), "app.py": "import lib\nlib.find(key=1)\n"})
    repo.write({"lib.py": BEFORE.replace("key", "name")})
    edited = {it["path"]: bool(it.get("edits")) for it in repo.json("analyze")["findings"]}
    assert edited == {"app.py": True, "study.ipynb": False}
    repo.run("fix")
    assert "name=1" in (repo.path / "app.py").read_text()
    assert (repo.path / "study.ipynb").read_text() == text
