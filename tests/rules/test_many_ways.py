"""Code in which millions of ways lead to one expression. Followed one by one, they would take hours."""

import pytest

from tests.cases import analyze_files

APP = "from flask import Flask, request\napp = Flask('shop')\n"
ROUTE = "@app.post('/orders')\ndef create(cursor, flag):\n"


@pytest.mark.parametrize("step", ["sql = sql", "sql = sql + sql", "for sql in [sql]: pass"])
def test_a_variable_that_many_branches_assign(step):
    branches = "".join(f"        if flag == {n}:\n            {step}\n" for n in range(30))
    handler = (
        f"    sql = request.json\n    while flag:\n{branches}    cursor.execute(sql)\n    return sql, sql\n"
    )
    report = analyze_files({"app.py": APP}, {"app.py": APP + ROUTE + handler})
    assert report.is_complete and [it.label for it in report.entry_points] == ["POST /orders"]


def test_a_parameter_that_layers_of_callers_hand_down():
    calls = "".join(f"    if flag == {n}:\n        read(row, flag)\n" for n in range(30))
    template = (
        "def read(row, flag):\n" + calls + "    return row[{!r}]\ndef main():\n    read(dict(a=1), 0)\n"
    )
    report = analyze_files({"lib.py": template.format("a")}, {"lib.py": template.format("b")})
    assert report.is_complete and [it.id for it in report.impacted] == ["lib.py::main"]


def test_a_long_module_that_loses_a_name_with_many_namesakes():
    module = "# a long preamble\n" * 100_000
    files = {
        "app.py": "import lib\nfrom other import helper\n" + "helper()\n" * 3000,
        "other.py": "helper = dict\n",
    }
    report = analyze_files({**files, "lib.py": module + "def helper(): ...\n"}, {**files, "lib.py": module})
    assert report.is_complete and not report.has_findings("warning")
