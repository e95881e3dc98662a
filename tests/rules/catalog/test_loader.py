import json
import os
import re
import subprocess
import sys

import pytest

from blastradius.rules.catalog import entries
from blastradius.rules.catalog.reference import reference_page
from tests.support import run

PLUGIN = """
print("loading")
ENTRY = dict(
    title="A print call", change_type="house-style", level="note", fires="New code prints.", why="Noise.",
    remedy="Log it.", test_recipe="Run {caller}.", firing="-- head: a.py --", quiet="-- a.py --",
)
def detect(patch):
    return []
"""
CANARY = "import pathlib; pathlib.Path(__file__).with_name('canary').touch()\n" + PLUGIN


def install(folder, code=PLUGIN, declaration="no-print = house_rules"):
    metadata = folder / "house_rules-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: house-rules\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(f"[blastradius.patterns]\n{declaration}\n")
    if code is not None:
        (folder / "house_rules.py").write_text(code)


def listing(*arguments, path=(), cwd=None):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, path))}
    done = run("catalog", "list", "--format", "json", *arguments, env=environment, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return [pattern["id"] for pattern in json.loads(done.stdout)["patterns"]], done.stderr


def test_list_names_every_pattern():
    assert listing() == (list(entries.ids()), "")
    text = run("catalog", "list").stdout
    assert sorted(re.findall(r"(?m)^  (\S+)", text)) == sorted(entries.ids())


def test_show_explains_one_pattern():
    entry = entries.entry("required-param-added")
    text = run("catalog", "show", entry.id).stdout
    assert entry.title in text
    assert "#! required-param-added" in text
    assert "{caller}" not in text
    assert json.loads(run("catalog", "show", entry.id, "--format", "json").stdout) == vars(entry)


@pytest.mark.parametrize("typo", ["required-params-added", "required_param_added", "required-param"])
def test_a_mistyped_id_gets_a_suggestion(typo):
    done = run("catalog", "show", typo)
    assert (done.returncode, done.stdout) == (2, "")
    assert "Did you mean 'required-param-added'" in done.stderr


def test_an_id_is_not_a_path():
    assert "there is no pattern" in run("catalog", "show", "../pyproject").stderr


def test_the_reference_has_a_section_for_each_pattern():
    assert sorted(re.findall(r"(?m)^### (\S+)$", reference_page())) == sorted(entries.ids())


def test_without_plugins_the_ids_need_no_slow_import():
    script = (
        "import sys; from blastradius.rules.catalog.entries import ids; ids();"
        "print({'importlib.metadata', 'tomllib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_an_installed_package_adds_a_pattern(tmp_path):
    install(tmp_path)
    assert listing(path=[tmp_path]) == ([*entries.ids(), "no-print"], "loading\n")


@pytest.mark.parametrize(
    ("code", "declaration", "said"),
    [
        ("raise RuntimeError('no licence')", "no-print = house_rules", "no licence"),
        ("raise SystemExit(0)", "no-print = house_rules", "SystemExit"),
        (PLUGIN + "del ENTRY['why']", "no-print = house_rules", "needs text for why"),
        (PLUGIN + "ENTRY['level'] = 'fatal'", "no-print = house_rules", "must be one of"),
        (PLUGIN + "del detect", "no-print = house_rules", "detect"),
        (PLUGIN, "required-param-added = house_rules", "another pattern has that id"),
        (PLUGIN, "No Print = house_rules", "lower-case words"),
        (PLUGIN, "no-print", "house_rules"),
        (None, "no-print = house_rules", "not installed"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_broken_plugin_is_reported_and_the_rest_works(tmp_path, code, declaration, said):
    install(tmp_path, code, declaration)
    ids, complaint = listing(path=[tmp_path])
    assert ids == list(entries.ids())
    assert "was not loaded" in complaint
    assert said in complaint


def test_a_repository_cannot_ship_a_plugin(repo):
    install(repo.path / "src", CANARY)
    assert "no-print" not in listing(path=[repo.path / "src"])[0]
    assert not (repo.path / "src/canary").exists()


def test_the_working_directory_cannot_hold_a_plugin(tmp_path):
    install(tmp_path, CANARY)
    assert "no-print" not in listing(path=["."], cwd=tmp_path)[0]
    assert not (tmp_path / "canary").exists()


@pytest.mark.parametrize("from_inside", [True, False])
def test_a_repository_cannot_shadow_an_installed_plugin(repo, tmp_path, from_inside):
    install(tmp_path / "site")
    repo.write({"house_rules.py": CANARY})
    arguments, cwd = ((), repo.path) if from_inside else (("--repo", repo.path), None)
    assert "no-print" in listing(*arguments, path=[repo.path, tmp_path / "site"], cwd=cwd)[0]
    assert not (repo.path / "canary").exists()
