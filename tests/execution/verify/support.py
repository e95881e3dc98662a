"""A small project with a fix, and ways to read what `verify` says of it."""

import os
import shutil
import subprocess

import pytest

# Plug-ins that happen to be installed here would double the time of each run.
SHALLOW = ("--env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
CHANGE = "HEAD~1..HEAD"

BEFORE = {"calc/__init__.py": "", "calc/core.py": "def half(n):\n    return n // 2\n"}
FIX = {"calc/core.py": "def half(n):\n    return n / 2\n"}
PROOF = {"tests/test_half.py": "from calc.core import half\n\ndef test_odd():\n    assert half(3) == 1.5\n"}


def commit_fix(repo, files=PROOF):
    repo.commit(BEFORE)
    repo.commit({**FIX, **files})


def by_name(verification, tests_from="head"):
    results = (it for it in verification["results"] if it["tests_from"] == tests_from)
    return {result["test"].rpartition("::")[2]: result for result in results}


def verdicts(verification, tests_from="head"):
    return {name: result["verdict"] for name, result in by_name(verification, tests_from).items()}


def oldest_python():
    """Python 3.8 with pytest: BLASTRADIUS_TEST_PYTHON, or python3.8 on the PATH."""
    python = os.environ.get("BLASTRADIUS_TEST_PYTHON") or shutil.which("python3.8")
    if not python or subprocess.run([python, "-c", "import pytest"], capture_output=True).returncode:
        pytest.skip("needs Python 3.8 with pytest: set BLASTRADIUS_TEST_PYTHON")
    return python


# A Django site below the repository's root, whose tests pass only under its own runner.
SITE = {
    "site/manage.py": """
        import os
        import sys

        if __name__ == "__main__":
            os.environ.setdefault("DJANGO_SETTINGS_MODULE", "conf.settings")
            from django.core.management import execute_from_command_line

            execute_from_command_line(sys.argv)
    """,
    "site/conf/__init__.py": "",
    "site/conf/settings.py": """
        SECRET_KEY = "secret"
        INSTALLED_APPS = ["shop"]
        ROOT_URLCONF = "conf.urls"
        DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "/nowhere/live.db"}}
        TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
        TEST_RUNNER = "conf.runner.Runner"
    """,
    "site/conf/runner.py": """
        from django.conf import settings
        from django.test.runner import DiscoverRunner

        class Runner(DiscoverRunner):
            def __init__(self, **options):
                settings.CURRENCY = "EUR"
                super().__init__(**{**options, "parallel": 2, "failfast": True})
    """,
    "site/conf/urls.py": """
        from django.urls import path
        from shop import views

        urlpatterns = [path("items/", views.items)]
    """,
    "site/shop/__init__.py": "",
    "site/shop/models.py": """
        from django.db import models

        class Item(models.Model):
            price = models.IntegerField()

            @classmethod
            def stock(cls):
                cls.objects.create(price=4)

        def half(n):
            return n // 2
    """,
    "site/shop/views.py": """
        from django.shortcuts import render
        from shop.models import Item

        def items(request):
            return render(request, "items.html", {"count": Item.objects.count()})
    """,
    "site/shop/templates/frame.html": "<p>{% block body %}{% endblock %}</p>",
    "site/shop/templates/items.html": "{% extends 'frame.html' %}{% block body %}{{ count }}{% endblock %}",
    "site/shop/tests.py": """
        from django.conf import settings
        from django.test import SimpleTestCase, TestCase
        from shop.models import Item, half

        class Pages(TestCase):
            @classmethod
            def setUpTestData(cls):
                Item.stock()

            def test_page(self):
                self.assertContains(self.client.get("/items/"), "1")

            def test_page_again(self):
                self.assertContains(self.client.get("/items/"), "1")

        class Prices(SimpleTestCase):
            def test_even(self):
                self.assertEqual((half(4), settings.CURRENCY), (2, "EUR"))
    """,
}
