"""`verify` runs tests the project's way: `manage.py test`, or unittest where there is no pytest."""

import subprocess
import sys
from textwrap import dedent

import pytest

from tests.execution.verify.support import BEFORE, CHANGE, FIX, SHALLOW, SITE, by_name, verdicts

HALVED = {"site/shop/models.py": SITE["site/shop/models.py"].replace("// 2", "/ 2")}
CASES = """
    import os
    import unittest
    from django.conf import settings
    from django.test import TestCase
    from shop.models import Item, half

    class Broken(TestCase):
        @classmethod
        def setUpTestData(cls):
            Item.objects.create(price=1 / (half(1) - 0.5))

        def test_one(self): pass
        def test_two(self): pass

    class Halves(TestCase):
        def test_crash(self):
            os._exit(0)

        def test_odd(self):
            Item.stock()
            for n in (2, 3):
                with self.subTest(n):
                    self.assertEqual((half(n), settings.CURRENCY), (n / 2, "EUR"))

        @unittest.skip("not today")
        def test_skipped(self): pass
"""


@pytest.fixture
def bare_python(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    return tmp_path / "bare"


def test_a_django_site_gets_its_settings_runner_and_test_database(repo):
    repo.commit(SITE)
    absent = (
        "from django.test import TestCase\nimport absent\n\nclass A(TestCase):\n    def test_a(self): pass\n"
    )
    repo.commit({**HALVED, "site/shop/test_halves.py": CASES, "site/shop/test_absent.py": absent})
    done = repo.json("verify", CHANGE, "--repeat", "0")
    assert verdicts(done) == {
        "test_odd": "proves-change",
        "test_even": "passes-both",
        "test_one": "regression",
        "test_two": "regression",
        "test_crash": "inconclusive",
        "test_skipped": "inconclusive",
        "test_a": "inconclusive",
    }
    results = by_name(done)
    assert results["test_odd"]["test"] == "site/shop/test_halves.py::Halves::test_odd"
    assert "ZeroDivisionError" in results["test_two"]["reason"] and "absent" in results["test_a"]["reason"]
    assert done["gap"]["changes"] == [{"id": "site/shop/models.py::half", "executed": [11], "missed": []}]


def test_a_new_url_that_the_patch_tests_is_no_gap(repo):
    repo.commit(SITE)
    test = SITE["site/shop/tests.py"].replace('"/items/"', '"/wares/"', 1)
    urls = SITE["site/conf/urls.py"].replace("items)]", "items), path('wares/', views.items)]")
    repo.commit({"site/conf/urls.py": urls, "site/shop/tests.py": test})
    gap = repo.json("verify", CHANGE, "--repeat", 0, "--no-base-tests")["gap"]
    assert [(len(change["executed"]), change["missed"]) for change in gap["changes"]] == [(1, [])]


def test_a_site_that_cannot_start_says_why(repo):
    repo.commit(SITE | {"site/conf/settings.py": "import os\nSECRET_KEY = os.environ['SHOP_SECRET']\n"})
    repo.commit(HALVED)
    done = repo.run("verify", CHANGE, "--test", "site/shop")
    assert done.returncode == 2 and "SHOP_SECRET" in done.stderr


def test_a_patch_that_fails_the_system_checks_is_a_regression(repo):
    repo.commit(SITE)
    models = SITE["site/shop/models.py"].replace("IntegerField()", "IntegerField(db_index='yes')")
    repo.commit({"site/shop/models.py": models})
    done = repo.run("verify", CHANGE, "--test", "site/shop", "--repeat", 0)
    assert done.returncode == 1 and "SystemCheckError" in done.stdout


def test_test_cases_need_no_pytest(repo, bare_python):
    case = """
        import unittest
        from calc.core import half

        class Half(unittest.TestCase):
            def test_odd(self):
                self.assertEqual(half(3), 1.5)
    """
    repo.commit(BEFORE)
    repo.commit({**FIX, "tests/test_half.py": dedent(case)})
    done = repo.json("verify", CHANGE, "--python", bare_python, "--repeat", "0")
    assert verdicts(done) == {"test_odd": "proves-change"}


def test_a_package_without_init_file_hides_no_library(repo):
    plugins = {
        "plugs/random.py": "raise SystemExit('this is a plug-in')\n",
        "plugs/dice/__init__.py": "import random\n\ndef sides():\n    return random.choice([4])\n",
        "tests/test_dice.py": "from plugs.dice import sides\n\ndef test_it():\n    assert sides() == 6\n",
        "tests/test_hidden.py": "import importlib.util\n\ndef test_top():\n"
        "    assert not importlib.util.find_spec('dice')\n",
    }
    repo.commit(plugins)
    repo.commit({"plugs/dice/__init__.py": plugins["plugs/dice/__init__.py"].replace("4", "6")})
    done = repo.json("verify", CHANGE, "--test", "tests", "--repeat", 0, *SHALLOW)
    assert verdicts(done) == {"test_it": "proves-change", "test_top": "passes-both"}
