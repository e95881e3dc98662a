import subprocess
import sys

import pytest

from blastradius.diff.patch import Patch
from blastradius.engine.selection.select import select_tests
from blastradius.storage.snapshot.tree import Comparison
from tests.cases import Case, programs, snapshot

PROJECT = """
-- shop/__init__.py --
-- shop/tax.py --
def rate():
    return 1
def unrelated():
    return 2
-- shop/cart.py --
from shop.tax import rate
def total():
    return rate()
-- tests/test_cart.py --
from shop.cart import total
def test_total():
    assert total()
def test_nothing():
    assert 1 + 1 == 2
-- tests/test_tax.py --
from shop import tax
def test_rate():
    assert tax.rate()
def test_unrelated():
    assert tax.unrelated()
"""
BY_CALLS = ["tests/test_tax.py::test_rate", "tests/test_cart.py::test_total"]
FIXTURE = "-- tests/sub/conftest.py --\nimport pytest\n@pytest.fixture{}\ndef db():\n    return 'old'\n"
USERS = """
-- tests/sub/test_users.py --
import pytest
@pytest.fixture
def user(db): ...
def test_direct(db): ...
def test_indirect(user): ...
@pytest.mark.usefixtures("db")
def test_marked(): ...
def test_without(): ...
"""


def selection(extra, path, old, new, quick=False):
    base = Case(PROJECT + extra).base
    assert old in base.get(path, "")
    comparison = Comparison(snapshot(base), snapshot({**base, path: base.get(path, "").replace(old, new, 1)}))
    return select_tests(Patch(*programs(comparison.base, comparison.head), comparison.changed_paths()), quick)


def after_rate_changed(extra="", quick=False):
    return list(selection(extra, "shop/tax.py", "return 1", "return 3", quick).tests)


@pytest.mark.parametrize("quick", [False, True])
def test_nearest_tests_come_first(quick):
    assert after_rate_changed(quick=quick) == BY_CALLS


def test_changed_test_is_selected_alone():
    assert selection("", "tests/test_cart.py", "== 2", "> 1").tests == ("tests/test_cart.py::test_nothing",)


def test_changed_fixture_selects_its_users():
    found = selection(FIXTURE.format("") + USERS, "tests/sub/conftest.py", "old", "new").tests
    assert {it.rpartition("::")[2] for it in found} == {"test_direct", "test_indirect", "test_marked"}


def test_autouse_fixture_selects_its_folder():
    found = selection(FIXTURE.format("(autouse=True)") + USERS, "tests/sub/conftest.py", "old", "new").tests
    assert found == ("tests/sub/test_users.py",)


def test_unused_new_function_in_conftest_selects_nothing():
    assert not selection(
        FIXTURE.format("") + USERS, "tests/sub/conftest.py", "@", "def spare(): ...\n@"
    ).tests


def test_set_up_and_inherited_tests():
    extra = """
-- tests/test_classes.py --
import unittest
from shop.tax import rate
class Checks:
    def test_shared(self):
        rate()
class First(Checks, unittest.TestCase):
    def test_own(self): ...
class Prepared(unittest.TestCase):
    def setUp(self):
        rate()
    def test_any(self): ...
"""
    found = set(after_rate_changed(extra)) - set(BY_CALLS)
    assert found == {"tests/test_classes.py::First::test_shared", "tests/test_classes.py::Prepared"}


def test_collection_settings_are_honoured():
    extra = (
        "-- pytest.ini --\n[pytest]\npython_files = test_*.py spec_*.py\npython_functions = test it_\n"
        "-- tests/spec_tax.py --\nfrom shop.tax import rate\ndef it_works():\n    rate()\n"
    )
    assert "tests/spec_tax.py::it_works" in after_rate_changed(extra)


def test_import_time_code_selects_the_importers_and_says_why():
    found = selection(
        "-- tests/test_apart.py --\ndef test_apart(): ...", "shop/cart.py", "def", "print(1)\ndef"
    )
    assert found.tests == ("tests/test_cart.py",)
    assert "shop/cart.py is imported" in found.widened[0]


def test_function_that_only_importlib_finds_selects_those_who_name_its_module():
    extra = (
        "-- shop/plugin.py --\ndef hook():\n    return 'old'\n-- tests/test_plugin.py --\nimport importlib\n"
        "def test_hook(name):\n    getattr(importlib.import_module('shop.plugin'), name)()\n"
    )
    assert selection(extra, "shop/plugin.py", "old", "new").tests == ("tests/test_plugin.py",)


def test_function_that_only_a_registry_calls_selects_the_tests_of_its_runner():
    extra = (
        "-- shop/steps.py --\nSTEPS = []\ndef step(f):\n    STEPS.append(f)\n    return f\n"
        "@step\ndef first():\n    return 'old'\ndef run():\n    return [it() for it in STEPS]\n"
        "-- tests/test_steps.py --\nfrom shop.steps import run\ndef test_run():\n    run()\n"
    )
    (found,) = selection(extra, "shop/steps.py", "old", "new").tests
    assert found.startswith("tests/test_steps.py")


def test_override_is_run_only_by_tests_that_can_make_its_class():
    extra = """
-- shop/pay.py --
class Card:
    def fee(self):
        return 'old'
class Cash:
    def fee(self): ...
def charge(method):
    return method.fee()
-- tests/test_pay.py --
from shop.pay import Card, Cash, charge
def test_card():
    charge(Card())
def test_cash():
    charge(Cash())
"""
    assert selection(extra, "shop/pay.py", "old", "new").tests == ("tests/test_pay.py::test_card",)


@pytest.mark.parametrize("path", ["shop/rates.json", "shop/mail.html", "schema.sql", "uv.lock", "pytest.ini"])
def test_what_calls_cannot_trace_selects_everything_and_says_why(path):
    found = selection("", path, "", "x")
    assert found.tests == (".",) and path in found.widened[0]


def test_prose_selects_nothing():
    assert selection("", "README.md", "", "Hello").tests == ()


def test_documented_pipeline_runs_the_selection_and_nothing_when_it_is_empty(repo):
    repo.commit(Case(PROJECT).base)
    pipeline = (
        "python -m blastradius tests -o ../selected.txt && "
        "if [ -s ../selected.txt ]; then python -m pytest -q @../selected.txt; fi"
    )
    command = ["sh", "-c", pipeline.replace("python", f"{sys.executable} -B")]
    idle = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
    assert (idle.returncode, idle.stdout) == (0, "") and "no test found" in idle.stderr
    repo.write({"shop/tax.py": "def rate():\n    return 0\ndef unrelated():\n    return 2\n"})
    busy = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
    assert busy.returncode == 1 and "2 failed in" in busy.stdout
    assert repo.json("tests", "--runner", "django")["tests"][0] == "tests.test_tax.test_rate"


@pytest.mark.parametrize("name", ["pytest.toml", ".pytest.toml"])
def test_settings_in_toml_decide_which_files_are_tests(name):
    extra = (
        f"-- {name} --\n[pytest]\npython_files = ['check_*.py']\n"
        "-- checks/check_tax.py --\nfrom shop.tax import rate\ndef test_it():\n    rate()\n"
    )
    assert after_rate_changed(extra) == ["checks/check_tax.py::test_it"]


def test_everything_means_the_testpaths():
    extra = "-- pytest.ini --\n[pytest]\ntestpaths = te*s absent\n"
    assert selection(extra, "uv.lock", "", "x").tests == ("tests",)


def test_well_known_decorators_and_bases_keep_the_node():
    extra = """
-- tests/test_marked.py --
import pytest
from unittest.mock import patch
from django.test import TestCase, override_settings
from shop.tax import rate
slow = pytest.mark.slow
@slow
@pytest.mark.parametrize("number", [1])
def test_marked(number):
    rate()
@override_settings(DEBUG=True)
class Web(TestCase):
    @patch("os.getcwd")
    @patch.object(pytest, "main")
    def test_patched(self, *mocks):
        rate()
"""
    found = set(after_rate_changed(extra)) - set(BY_CALLS)
    assert found == {"tests/test_marked.py::test_marked", "tests/test_marked.py::Web::test_patched"}


def test_newly_imported_test_is_selected_beside_another_edit():
    extra = "-- tests/shared.py --\ndef test_shared(): ...\n"
    added = "from tests.shared import test_shared\ndef test_new(): ...\ndef test_total"
    assert selection(extra, "tests/test_cart.py", "def test_total", added).tests == ("tests/test_cart.py",)


def test_changed_prose_that_is_a_doctest_is_selected():
    extra = "-- pytest.ini --\n[pytest]\naddopts = --doctest-glob=*.md\n-- README.md --\n>>> 1 + 1\n2\n"
    assert selection(extra, "README.md", "2", "3").tests == ("README.md",)


def test_fixture_of_a_scenario_step_selects_the_scenarios():
    extra = """
-- tests/bdd/conftest.py --
import pytest
from shop.tax import rate
@pytest.fixture
def current():
    return rate()
-- tests/bdd/test_direct.py --
def test_direct(current): ...
-- tests/bdd/test_features.py --
from pytest_bdd import scenarios, then
scenarios("rate.feature")
@then("the rate is one")
def is_one(current): ...
"""
    assert "tests/bdd/test_features.py" in after_rate_changed(extra)


def test_collector_of_a_library_selects_its_folder_and_says_why():
    extra = "-- docs/conftest.py --\nfrom sybil import Sybil\npytest_collect_file = Sybil([]).pytest()\n"
    found = selection(extra, "shop/tax.py", "return 1", "return 3")
    assert found.tests == (*BY_CALLS, "docs") and "collector" in found.widened[0]


@pytest.mark.parametrize(("library", "word"), [("click", "sync"), ("typer", "sync-command")])
def test_command_is_invoked_by_the_name_that_its_library_gives(library, word):
    extra = f"""
-- shop/cli.py --
import {library}
cli = {library}.{"Group" if library == "click" else "Typer"}()
@cli.command()
def sync_command():
    return 'old'
@cli.command()
def other(): ...
-- tests/test_cli.py --
from shop.cli import cli
def test_sync(runner):
    runner.invoke(cli, ["{word}"])
"""
    assert selection(extra, "shop/cli.py", "old", "new", True).tests == ("tests/test_cli.py::test_sync",)


def test_view_under_a_computed_prefix_keeps_its_tests():
    extra = """
-- shop/urls.py --
import os
from django.urls import path
from shop import views
prefix = os.environ["PREFIX"]
urlpatterns = [path(prefix, views.index), path(f"{prefix}carts/<int:cart>/<item>/", views.item)]
-- shop/views.py --
def index(request):
    return 'all'
def item(request, cart, item):
    return 'one'
-- tests/test_views.py --
def test_index(client):
    client.get("/")
def test_item(client):
    client.get("/carts/1/tea/")
"""
    assert selection(extra, "shop/views.py", "one", "1").tests == ("tests/test_views.py::test_item",)
    assert selection(extra, "shop/views.py", "all", "*").tests == ("tests/test_views.py::test_index",)


def test_deleted_files_select_what_they_served_and_are_not_named():
    extra = (
        "-- base: tests/test_gone.py --\ndef test_gone(): ...\n-- base: shop/old.py --\ndef old(): ...\n"
        "-- tests/test_old.txt --\n>>> from shop.old import old\n"
        "-- base: tests/sub/conftest.py --\nimport os\nos.environ['A'] = '1'\n"
        "-- tests/sub/test_sub.txt --\n>>> 1\n"
    )
    case = Case(PROJECT + extra)
    comparison = Comparison(snapshot(case.base), snapshot(case.head))
    found = select_tests(Patch(*programs(comparison.base, comparison.head), comparison.changed_paths()))
    assert set(found.tests) == {"tests/test_old.txt", "tests/sub"}
