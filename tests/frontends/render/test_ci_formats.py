import json
import re
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest

from blastradius.frontends.render.formats import render
from blastradius.model.report import Report
from tests.frontends.render import reports
from tests.frontends.render.reports import finding, ordinary
from tests.frontends.render.tools import tool


def sarif_run(report):
    (run,) = json.loads(render(report, "sarif"))["runs"]
    return run


def spot(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


@pytest.mark.parametrize(
    "report",
    [
        Report(),
        reports.with_everything(),
        reports.forty_places(),
        reports.hostile(" ".join(reports.PAYLOADS)),
        ordinary(findings=(finding(line=0, column=0, end_line=0, end_column=0),)),
    ],
)
def test_sarif_fits_the_oasis_schema(report):
    schema = json.loads(Path(tool("SARIF_SCHEMA")).read_bytes())
    jsonschema.validators.validator_for(schema)(schema).validate(json.loads(render(report, "sarif")))


def test_sarif_tells_a_cause_once_on_a_line_of_the_diff():
    run = sarif_run(reports.forty_places())
    (result,) = run["results"]
    assert spot(result["locations"][0]) == ("shop/tax.py", 5)
    assert len(result["relatedLocations"]) == 40
    for related in result["relatedLocations"]:
        assert "[{}:{}]({})".format(*spot(related), related["id"]) in result["message"]["text"]
    assert run["columnKind"] == "unicodeCodePoints"
    assert list(result["partialFingerprints"]) == ["blastradius/v1"]


def test_sarif_anchors_a_pure_deletion_at_the_caller():
    removed = replace(ordinary().changes[0], kind="removed", changed_lines=())
    report = ordinary(changes=(removed,), findings=(finding(path="my shop/é.py"),))
    assert spot(sarif_run(report)["results"][0]["locations"][0]) == ("my%20shop/%C3%A9.py", 22)


def test_sarif_keeps_to_the_limits_and_describes_unknown_patterns():
    places = [finding(pattern="from-the-future", line=n, level="note") for n in range(1, 150)]
    run = sarif_run(ordinary(findings=(*places, finding(pattern="from-the-future"))))
    ((result,), (rule,)) = run["results"], run["tool"]["driver"]["rules"]
    assert (result["level"], len(result["relatedLocations"])) == ("error", 100)
    assert "50 more" in result["message"]["text"]
    assert all(rule[part]["text"] for part in ("shortDescription", "fullDescription", "help"))


def test_annotations_follow_the_runners_grammar():
    lines = render(reports.with_everything(), "github").splitlines()
    assert lines[0].startswith("::error file=shop/cart.py,line=22,endLine=22,col=22,endColumn=38,title=")
    assert "%0A+ def rate(kind, region)%0A" in lines[0]
    assert lines[1].startswith("::error file=shop/cart.py,line=30,endLine=31,title=")
    assert any(line.startswith("::notice file=shop/cli.py") for line in lines)
    odd = render(ordinary(findings=(finding(path="a,b:c%.py", message="100%0A" + "x" * 5000),)), "github")
    assert odd.startswith("::error file=a%2Cb%3Ac%25.py,")
    assert "::100%250A" in odd
    assert "x" * 4096 not in odd


def test_forty_places_do_not_crowd_out_another_cause():
    forty = reports.forty_places().findings
    shown = render(ordinary(findings=(*forty, finding(cause="b.py::other", path="last.py"))), "github")
    assert len(re.findall("^::error", shown, re.MULTILINE)) == 10
    assert "file=last.py" in shown
    assert "31 more not annotated" in shown


def test_code_quality_has_an_entry_for_each_place():
    assert json.loads(render(reports.clean(), "gitlab")) == []
    entries = json.loads(render(reports.with_everything(), "gitlab"))
    assert entries[0] == {
        "description": finding().message,
        "check_name": "required-param-added",
        "fingerprint": "f0",
        "severity": "major",
        "location": {"path": "shop/cart.py", "lines": {"begin": 22}},
    }
    assert [entry["severity"] for entry in entries] == ["major", "major", "minor", "info", "minor"]
    assert len({entry["fingerprint"] for entry in entries}) == 5
