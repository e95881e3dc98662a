import json

import pytest

BASELINE = "blastradius-baseline.json"
CALLER = "from tax import rate\n\n\ndef total():\n    return rate(1)\n"


@pytest.fixture
def broken(repo):
    repo.commit({"tax.py": "def rate(kind):\n    return kind\n", "cart.py": CALLER})
    repo.git("switch", "-qc", "feature")
    repo.commit({"tax.py": "def rate(kind, region):\n    return kind, region\n"})
    return repo


def status(repo, *options):
    return repo.run("analyze", "main...HEAD", *options).returncode


def test_accepting_a_false_alarm_as_the_manual_says(broken):
    assert status(broken) == 1
    assert broken.run("baseline", "main...HEAD", "--reason", "wrapped").returncode == 0
    written = (broken.path / BASELINE).read_bytes()
    assert {entry["reason"] for entry in json.loads(written)["accepted"]} == {"wrapped"}
    assert status(broken) == 0

    broken.commit({"cart.py": "# shifts every line\n" + CALLER})
    assert status(broken) == 0
    report = broken.json("analyze", "main...HEAD", "--trust", "base")
    assert "required-param-added" in {finding["pattern"] for finding in report["findings"]}
    assert {(silencer["kind"], silencer["obeyed"]) for silencer in report["silencers"]} == {
        ("baseline", False)
    }

    broken.git("switch", "-q", "main")
    broken.commit({BASELINE: written})
    broken.git("switch", "-q", "feature")
    broken.git("merge", "-q", "--no-edit", "main")
    assert status(broken, "--trust", "base") == 0


def test_the_configured_file_is_extended_once(broken):
    earlier = {"version": 1, "accepted": [{"fingerprint": "earlier"}]}
    broken.write({"blastradius.toml": "baseline = 'ci/known.json'", "ci/known.json": json.dumps(earlier)})
    assert "in ci/known.json" in broken.run("baseline", "main...HEAD").stdout
    written = (broken.path / "ci/known.json").read_text()
    assert "earlier" in written
    assert "required-param-added" in written
    assert "No new findings" in broken.run("baseline", "main...HEAD").stdout
    assert (broken.path / "ci/known.json").read_text() == written


def test_a_broken_baseline_is_not_overwritten(broken):
    broken.write({BASELINE: "<<<<<<< HEAD"})
    done = broken.run("baseline", "main...HEAD")
    assert (done.returncode, (broken.path / BASELINE).read_text()) == (2, "<<<<<<< HEAD")
    assert "not valid JSON" in done.stderr


def test_the_baseline_is_not_written_through_a_link(broken, tmp_path):
    (broken.path / BASELINE).symlink_to(tmp_path / "canary")
    assert broken.run("baseline", "main...HEAD").returncode == 2
    assert not (tmp_path / "canary").exists()


def test_reasons_in_a_legacy_encoding_are_not_garbled(broken):
    saved = '{"version": 1, "accepted": [{"fingerprint": "0", "reason": "geprüft"}]}'.encode("cp1252")
    broken.write({BASELINE: saved})
    done = broken.run("baseline", "main...HEAD")
    assert done.returncode == 2 and "Save it as UTF-8" in done.stderr
    assert (broken.path / BASELINE).read_bytes() == saved
