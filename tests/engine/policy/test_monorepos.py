"""One service's modules and settings never answer for another's."""

import pytest

from blastradius.engine.workspace import Workspace
from blastradius.storage.snapshot.selection import ChangeSpec
from tests.cases import analyze_files

SERVICE = {
    "app/__init__.py": "",
    "app/tax.py": "def rate(kind):\n    return kind\n",
    "main.py": "from app.tax import rate\nrate(1)\n",
}
BROKEN = {
    f"{name}/app/tax.py": "def rate(kind, region):\n    return kind\n" for name in ("billing", "shipping")
}


def both(files):
    return {f"{name}/{path}": text for name in ("billing", "shipping") for path, text in files.items()}


def without(files, start):
    return {path: text for path, text in files.items() if not path.startswith(start)}


def faulty(report):
    return [finding.path for finding in report.findings if finding.level != "note"]


def analyzed(folder):
    with Workspace(folder, use_cache=False) as workspace:
        return workspace.analyze(workspace.compare(ChangeSpec()))


@pytest.mark.parametrize("deleted", ["billing/app/tax.py", "billing/app/"])
@pytest.mark.parametrize(
    "others",
    [{}, both({"pyproject.toml": ""}), {"blastradius.toml": 'import-roots = ["shipping", "billing"]'}],
)
def test_a_namesake_next_door_does_not_replace_a_deleted_module(deleted, others):
    base = both(SERVICE) | others
    assert faulty(analyze_files(base, without(base, deleted))) == ["billing/main.py"]


def test_a_library_answers_for_all_and_may_replace_a_copy():
    library = {
        "libs/core/pyproject.toml": "",
        **{f"libs/core/{path}": SERVICE[path] for path in list(SERVICE)[:2]},
    }
    services = both({"pyproject.toml": "", "main.py": SERVICE["main.py"]})
    base = library | services
    head = base | {"libs/core/app/tax.py": BROKEN["billing/app/tax.py"]}
    assert faulty(analyze_files(base, head)) == ["billing/main.py", "shipping/main.py"]
    assert faulty(analyze_files(base | both(SERVICE), base)) == []


@pytest.mark.parametrize("start", [None, "__path__ = __import__('pkgutil').extend_path(__path__, __name__)"])
def test_the_portions_of_a_namespace_package_see_each_other(start):
    base = both({"pyproject.toml": "", **({"app/__init__.py": start} if start else {})})
    base |= {"billing/app/cart.py": SERVICE["main.py"], "shipping/app/tax.py": SERVICE["app/tax.py"]}
    head = base | without(BROKEN, "billing")
    assert faulty(analyze_files(base, head)) == ["billing/app/cart.py"]


@pytest.mark.parametrize("setting", ['levels.required-param-added = "off"', 'exclude = ["app"]'])
def test_settings_hold_for_their_folder_from_wherever(repo, setting):
    repo.commit(both(SERVICE) | {"billing/blastradius.toml": setting})
    repo.write(BROKEN)
    for folder in ("", "billing", "shipping"):
        assert faulty(analyzed(repo.path / folder)) == ["shipping/main.py"]


def test_each_service_has_its_own_baseline(repo):
    repo.commit(both(SERVICE | {"blastradius.toml": ""}))
    repo.write(BROKEN)
    assert repo.run("baseline").stdout.count("Accepted") == 2
    assert faulty(analyzed(repo.path)) == []
    (repo.path / "shipping/blastradius-baseline.json").replace(
        repo.path / "billing/blastradius-baseline.json"
    )
    assert faulty(analyzed(repo.path / "billing")) == ["billing/main.py", "shipping/main.py"]


def test_a_faulty_file_of_another_service_is_named_and_stops_nothing(repo):
    repo.commit(both(SERVICE) | {"billing/blastradius.toml": "exlude = []"})
    assert any("billing/blastradius.toml" in notice.message for notice in analyzed(repo.path).notices)


def test_a_django_setting_is_each_site_s_own():
    view = "from django.conf import settings\ndef limit():\n    return settings.CART_LIMIT\n"
    base = both({"manage.py": "", "app/settings.py": "CART_LIMIT = 3\n", "app/views.py": view})
    assert faulty(analyze_files(base, base | {"billing/app/settings.py": ""})) == ["billing/app/views.py"]
