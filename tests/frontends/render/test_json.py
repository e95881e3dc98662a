import json

import jsonschema
import pytest

from blastradius.frontends.render.json_report import from_json, to_data, to_json
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Report
from tests.frontends.render import reports
from tests.support import run

ALL = [Report(), reports.with_everything(), reports.hostile(" ".join(reports.PAYLOADS))]


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(run("schema").stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize("report", ALL)
def test_a_report_fits_the_schema_and_opens_again(report, validator):
    validator.validate(json.loads(to_json(report)))
    assert from_json(to_json(report)) == report
    assert "\n" not in to_json(report, None)


def test_reports_of_other_releases_open(validator):
    data = to_data(reports.ordinary())
    del data["entry_points"], data["findings"][0]["edits"]
    data["weather"] = data["findings"][0]["weather"] = {"rain": True}
    validator.validate(data)
    assert from_json(json.dumps(data)) == reports.ordinary(entry_points=())


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("line", "22"),
        ("line", True),
        ("line", -1),
        ("column", 10**30),
        ("level", "fatal"),
        ("level", ["error"]),
        ("message", None),
        ("edits", {}),
        ("edits", [[]]),
    ],
)
def test_the_reader_and_the_schema_refuse_the_same_values(field, value, validator):
    data = to_data(reports.ordinary())
    data["findings"][1][field] = value
    assert not validator.is_valid(data)
    with pytest.raises(BlastradiusError, match=rf"findings\[1\]\.{field}"):
        from_json(json.dumps(data))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not JSON"),
        (b"\xff\xff\xff", "not JSON"),
        pytest.param("[" * 100_000, "not JSON", id="deep"),
        ("[]", "must be an object"),
        ("{}", "schema_version must be present"),
        ('{"schema_version": 1}', "findings must be present"),
        ('{"schema_version": 2, "findings": []}', "schema version 2"),
    ],
)
def test_what_is_no_report_never_opens_as_a_clean_one(text, cause):
    with pytest.raises(BlastradiusError, match=cause):
        from_json(text)


def test_a_real_analysis_fits_the_schema(repo, validator):
    repo.commit({"tax.py": "def rate(kind): ...\n", "cart.py": "import tax\ntax.rate(kind=1)\n"})
    repo.write({"tax.py": "def rate(category): ...\n", "broken.py": "def ("})
    data = repo.json("analyze")
    assert data["findings"] and data["skipped"]
    validator.validate(data)
    assert to_data(from_json(json.dumps(data))) == data
