"""Each limit of the searches for references is said aloud, and is lifted with the others."""

import pytest

from blastradius.model.limits import UNLIMITED, Limits
from tests.cases import analyze_files, programs, snapshot

LIMITS = pytest.mark.parametrize(("limits", "is_cut"), [(Limits(), True), (UNLIMITED, False)])


@LIMITS
def test_subclasses(limits, is_cut):
    files = {f"kind{number}.py": "from base import Base\nclass Kind(Base): ..." for number in range(12)}
    (program,) = programs(snapshot({**files, "base.py": "class Base: ..."}), limits=limits)
    found = program.subclasses_within(program.symbol("base.py::Base"), "few")
    assert (len(found), found.is_cut, bool(program.cuts.made)) == (8 if is_cut else 12, is_cut, is_cut)


@LIMITS
def test_a_function_that_is_kept_under_a_common_name(limits, is_cut):
    files = {f"user{number}.py": "import hooks\nhooks.handler()" for number in range(12)}
    (program,) = programs(snapshot({**files, "hooks.py": "def log(): ...\nhandler = log"}), limits=limits)
    calls = [use for use in program.uses(program.symbol("hooks.py::log")) if use.call]
    assert (len(calls), bool(program.cuts.made)) == (0 if is_cut else 12, is_cut)


@pytest.mark.parametrize("unbounded", [False, True])
def test_the_walk_says_that_it_left_out_requests(unbounded):
    view = "from flask import Flask\napp = Flask(__name__)\n@app.route('/cart')\ndef cart(): return {}"
    tests = {f"tests/test_{number}.py": "def test_it(client): client.get('/cart')" for number in range(9)}
    base, head = ({**tests, "app.py": view.format(result)} for result in ("'a'", "'b'"))
    report = analyze_files(base, head, unbounded=unbounded)
    is_said = any("only the nearest users of cart" in notice.message for notice in report.notices)
    assert (len(report.tests), is_said) == ((9, False) if unbounded else (6, True))


def test_namesakes_in_unrelated_files_neither_hide_a_call_nor_count_as_a_cut():
    decoys = {f"other{number}.py": "def go(job): job.handler()" for number in range(12)}
    files = {"hooks.py": "def log(): ...\nhandler = log", "user.py": "import hooks\nhooks.handler()"}
    (program,) = programs(snapshot({**decoys, **files}))
    assert [use.user.path for use in program.uses(program.symbol("hooks.py::log")) if use.call] == ["user.py"]
    assert not program.cuts.made
