"""`--fetch`, through pip and an index on loopback."""

import io
import random
import tarfile

import pytest

import blastradius
from blastradius.engine.workspace import Workspace
from blastradius.storage.packages import pip, release
from blastradius.storage.snapshot.selection import ChangeSpec
from tests.index import Index
from tests.support import install

OLD = {
    "kit/__init__.py": """
        from kit.text import squeeze
        def send(body, verify=True): ...
        def total(items): return sum(items)
        def untouched(): ...
    """,
    "kit/text.py": "def squeeze(text): ...",
}
NEW = {
    "kit/__init__.py": """
        def send(body, verify_tls=True): ...
        def total(items): return round(sum(items))
        def untouched(): ...
    """,
    "kit/strings.py": "def squeeze(text): ...",
}
BROKEN = """
    import kit
    from kit import squeeze

    def notify(text):
        kit.send(squeeze(text), verify=False)
"""
CLEAN = {
    "shop.py": """
        import kit
        from flask import Flask
        app = Flask(__name__)

        @app.get("/sum")
        def show_sum():
            return str(price())

        def price():
            return kit.total([1.5])
    """,
    "idle.py": "import kit\ndef idle():\n    return kit.untouched()\n",
    "tests/test_shop.py": "from shop import price\ndef test_price():\n    assert price()\n",
    "tests/test_idle.py": "from idle import idle\ndef test_idle():\n    assert not idle()\n",
}


def bump(repo, files, old="kit==1.0\n", new="kit==2.0\n"):
    repo.commit({"requirements.txt": old + "flask==3.0\n", **files})
    repo.write({"requirements.txt": new + "flask==3.0\n"})


@pytest.fixture
def hashes(index):
    return index.publish("kit", "1.0", OLD), index.publish("kit", "2.0", NEW)


def test_breaks_are_shown_with_both_definitions_and_fixed_without_the_network(repo, index, hashes):
    bump(repo, {"a.py": BROKEN}, *(f"kit=={n}.0 \\\n    --hash={it}\n" for n, it in enumerate(hashes, 1)))
    done = repo.run("analyze", "--fetch")
    assert done.returncode == 1
    assert "kit 1.0 → 2.0: kit.squeeze is gone (import it from kit.strings)" in done.stdout
    assert "- send(body, verify=True)" in done.stdout and "+ send(body, verify_tls=True)" in done.stdout

    index.requests.clear()
    assert "Accepted" in repo.run("baseline", "--fetch").stdout
    repo.write({"blastradius-baseline.json": None})
    assert repo.run("fix", "--fetch").returncode == 0
    assert not index.requests
    fixed = (repo.path / "a.py").read_text()
    assert "from kit.strings import squeeze" in fixed and "verify_tls=False" in fixed


def test_a_clean_bump_says_what_was_checked_and_has_a_radius(repo, hashes):
    bump(repo, CLEAN)
    report = repo.json("analyze", "--fetch")
    assert [(it["id"], it["distance"]) for it in report["impacted"]] == [
        ("shop.py::price", 1),
        ("shop.py::show_sum", 2),
    ]
    assert [entry["label"] for entry in report["entry_points"]] == ["GET /sum"]
    assert (report["targets"][0]["id"], report["tests"]) == (
        "shop.py::price",
        ["tests/test_shop.py::test_price"],
    )
    comment = repo.run("comment", "--fetch", "--dry-run").stdout
    assert "We use 2 names of this package. None broke, and 1 changed inside." in comment
    assert [test.partition("::")[0] for test in repo.json("tests", "--fetch")["tests"]] == [
        "tests/test_shop.py"
    ]
    assert "every test is selected" in repo.run("tests").stderr


@pytest.mark.parametrize(
    "files",
    [
        {"shop.py": "from kit import *\ndef price():\n    return total([1.5])\n"},
        {"shop.py": "from sums import total\ndef price(): total([])\n", "sums.py": "from kit import total\n"},
        {"uv.lock": "<<<<<<< HEAD\n"},
    ],
)
def test_every_test_is_selected_where_the_imports_or_the_pins_do_not_tell_all(repo, hashes, files):
    bump(repo, CLEAN | files)
    repo.write({path: f"{text}=======\n" for path, text in files.items() if path.endswith(".lock")})
    assert "every test is selected" in repo.run("tests", "--fetch").stderr


def test_without_the_flag_nothing_is_asked_and_nothing_reads_as_safe(repo, index, hashes):
    bump(repo, {"a.py": BROKEN})
    text, comment = repo.run("analyze").stdout, repo.run("comment", "--dry-run").stdout
    assert not index.requests
    assert "1 moved pin went unchecked" in text and "--fetch" in text and "a.py:1" in text
    assert "⚠️" in comment and "clean" not in comment


@pytest.mark.parametrize(("version", "files", "found"), [("2.0", NEW, [2, 5]), ("1.0", OLD, [])])
def test_the_installed_release_is_checked_if_it_is_the_new_one(repo, tmp_path, version, files, found):
    info = {"METADATA": f"Version: {version}\n", "RECORD": "".join(f"{path},,\n" for path in files)}
    files = files | {f"kit-{version}.dist-info/{name}": text for name, text in info.items()}
    bump(repo, {"a.py": BROKEN})
    report = blastradius.analyze(repo=repo.path, python=install(tmp_path / "env", files))
    assert [it.line for it in report.findings if it.pattern == "dependency-break"] == found
    assert report.dependencies[0].checked == ("new" if found else "none")


def test_a_range_says_which_releases_stand_for_it(repo, index, hashes):
    index.publish("kit", "1.7", OLD)
    bump(repo, {"a.py": BROKEN}, "kit>=1,<2\n", "kit>=1,<3\n")
    (moved,) = blastradius.analyze(repo=repo.path, fetch=True).dependencies
    assert moved.summary.startswith("1.7 is the newest release of <2,>=1, and 2.0 is the newest release of")


def test_the_repository_cannot_choose_the_index_or_run_anything(repo, index, tmp_path):
    marker, other = tmp_path / "ran", Index(tmp_path / "other")
    trap = f"open({str(marker)!r}, 'w')\n"
    index.publish("kit", "1.0", OLD | {"../escaped.py": trap, "kit.pth": f"import os; {trap}"})
    index.publish("kit", "2.0", NEW | {"kit/text.py": trap}, "cp27-cp27m-win32")
    options = f"--index-url {other.url}\n--extra-index-url {other.url}\n"
    config = f"[global]\nindex-url = {other.url}\n"
    bump(
        repo,
        {"a.py": BROKEN, "pip.py": trap, "pip.conf": config},
        options + "kit==1.0\n",
        options + "kit==2.0\n",
    )
    report = repo.json("analyze", "--fetch")
    other.close()
    assert [finding["level"] for finding in report["findings"]] == ["error", "error"]
    assert not other.requests and not marker.exists() and not [*tmp_path.parent.rglob("escaped.py")]


def with_source_only(index, monkeypatch):
    with tarfile.open(index.place("kit", "kit-2.0.tar.gz"), "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("kit-2.0/setup.py"), io.BytesIO())
    return "kit==2.0\n", "has no wheel of kit==2.0"


def with_another_hash(index, monkeypatch):
    index.publish("kit", "2.0", NEW)
    return f"kit==2.0 --hash=sha256:{'0' * 64}\n", "is not among those that the project pins"


def with_the_index_down(index, monkeypatch):
    index.close()
    return "kit==2.0\n", "could not be reached"


def with_a_wheel_past_the_limit(index, monkeypatch):
    index.publish("kit", "2.0", {"kit/data.bin": random.Random(0).randbytes(2 * 2**20).hex()})
    monkeypatch.setattr(pip, "MAX_WHEEL_BYTES", 2**20)
    return "kit==2.0\n", "larger than 1 MiB"


def with_sources_past_the_limit(index, monkeypatch):
    index.publish("kit", "2.0", {"kit.py": "#" * 3 * 2**20})
    monkeypatch.setattr(release, "MAX_RELEASE_BYTES", 2**20)
    return "kit==2.0\n", "more than 1 MiB of Python"


def with_an_address(index, monkeypatch):
    return f"kit @ {index.url.replace('//', '//me:secret@')}kit.whl\n", "pinned to a URL or path"


@pytest.mark.parametrize(
    "obstacle",
    [
        with_source_only,
        with_another_hash,
        with_the_index_down,
        with_a_wheel_past_the_limit,
        with_sources_past_the_limit,
        with_an_address,
    ],
)
def test_a_package_that_cannot_be_had_is_named_as_unchecked(repo, index, monkeypatch, obstacle):
    pin, reason = obstacle(index, monkeypatch)
    bump(repo, {"a.py": BROKEN}, f"kit @ {index.url}old.whl\n", pin)
    report = blastradius.analyze(repo=repo.path, fetch=True)
    (moved,) = report.dependencies
    assert (moved.checked, moved.users) == ("none", ("a.py:1",)) and reason in moved.summary
    assert any(notice.kind == "blind-spot" and "kit" in notice.message for notice in report.notices)
    assert "secret" not in repr(report) and not any(path.endswith(".gz") for path in index.requests)


def test_a_workspace_that_is_kept_asks_again_after_a_failure(repo, index):
    bump(repo, {"a.py": BROKEN}, f"kit @ {index.url}old.whl\n")
    with Workspace(repo.path, fetch=True) as workspace:
        comparison = workspace.compare(ChangeSpec(None, False, None, None))
        assert workspace.analyze(comparison).dependencies[0].checked == "none"
        index.publish("kit", "2.0", NEW)
        assert workspace.analyze(comparison).dependencies[0].checked == "new"
