from tests.cases import analyze
from tests.rules.edited import expanded

API = """\
-- api.py --
from flask import Flask
app = Flask(__name__)
<@app.get("/pond/depth")
>@app.get("/pond/{path}")
def depth():
<    return {{"feet": 1}}
>    return {{"{key}": 2}}
-- static/pond.js --
"""


def report_on(script, path="depth", key="feet"):
    return analyze(expanded(API.format(path=path, key=key) + script), hears_witness=False)


def edited(line, report):
    ((edit,),) = [finding.edits for finding in report.findings]
    assert line[edit.column - 1 : edit.end_column - 1] == edit.old_text
    return line[: edit.column - 1] + edit.new_text + line[edit.end_column - 1 :]


def test_a_request_is_an_impacted_caller_when_nothing_is_broken():
    report = report_on('fetch("/pond/depth")\n')
    assert not report.findings
    assert any("static/pond.js" in impacted.id for impacted in report.impacted)


def test_the_edit_renames_a_key_and_keeps_its_variable():
    line = '$.getJSON("/pond/depth?é", ({ feet }) => feet)'
    assert edited(line, report_on(line + "\n", key="metres")) == line.replace("{ feet }", "{ metres: feet }")


def test_the_edit_renames_a_segment():
    line = "fetch(`/pond/depth?at=${depth}`)"
    assert edited(line, report_on(line + "\n", path="level")) == "fetch(`/pond/level?at=${depth}`)"


def test_a_script_that_does_not_parse_is_listed_and_read_in_part():
    report = report_on('fetch("/pond/depth")\nfunction ( {\n', path="level")
    assert [skipped.path for skipped in report.skipped] == ["static/pond.js"]
    assert [finding.line for finding in report.findings] == [1]


def test_constants_and_functions_that_refer_to_themselves_end():
    script = (
        "const a = b + a, b = a + b\nconst f = (x) => f(x + x)\nfetch(a); fetch(f(a)); f('/pond/depth')\n"
    )
    assert not report_on(script, path="level").findings


def test_a_script_that_is_nested_too_deeply_is_listed():
    report = report_on('fetch("/pond/depth")\n' + ".then((r) => r)\n" * 1500, path="level")
    assert [skipped.path for skipped in report.skipped] == ["static/pond.js"]


def test_a_member_comes_through_re_exports_and_the_last_spread_wins():
    script = """\
import { urls } from "./all.js"
fetch(urls.depth)
fetch(urls.other)
fetch("/pond/depth")
-- static/all.js --
export * from "./unrelated.js"
export { known as urls } from "./parts.js"
-- static/unrelated.js --
export const colour = "/pond/depth"
-- static/parts.js --
export * from "./urls.js"
-- static/urls.js --
const late = { other: "https://example.com/" }
export const known = { depth: "", ...{ depth: "/pond/depth" }, other: "/pond/depth", ...late }
"""
    assert [finding.line for finding in report_on(script, path="level").findings] == [2, 4]
