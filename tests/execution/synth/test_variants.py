"""Code that needs a database or fixtures is tested through variants of the tests that reach it."""

from tests.execution.synth.support import pytest_outcomes, synthesize, written_for
from tests.execution.verify.support import SITE

VIEWS = """
    from django.http import HttpResponse
    from shop.models import Item

    def items(request):
        item = Item.objects.get()
        if item.price == 1234:
            return HttpResponse("sold out")
        return HttpResponse("on sale")
"""
BASE_CASE = """
    from django.test import TestCase
    from shop.models import Item

    class ShopCase(TestCase):
        def setUp(self):
            self.item = Item.objects.create(price=4)
"""
PAGES = """
    from shop.cases import ShopCase

    class Pages(ShopCase):
        def test_page(self):
            self.assertContains(self.client.get("/items/"), "on sale")
"""


def test_a_view_is_tried_with_other_rows_than_the_base_class_makes(repo, tmp_path):
    database = tmp_path / "test.db"
    settings = SITE["site/conf/settings.py"].replace(
        'live.db"', f'live.db", "TEST": {{"NAME": "{database}"}}'
    )
    shop = {"site/shop/views.py": VIEWS, "site/shop/cases.py": BASE_CASE, "site/shop/tests.py": PAGES}
    repo.commit(SITE | shop | {"site/conf/settings.py": settings})
    repo.commit({"site/shop/views.py": VIEWS.replace('"sold out"', '"sold out", status=410')})
    done = synthesize(repo, out="site/shop/checks")
    assert [it["verdict"] for it in written_for(done, "items")] == ["proves-change"]
    text = (repo.path / done["files"][0]).read_text()
    assert "class Pages(ShopCase):" in text and "pytest" not in text
    assert "self.item.price = 1234" in text and "self.assertEqual(result.status_code, 410)" in text
    assert not database.exists()


MAILER = """
    import socket
    from datetime import date

    def deliver(text):
        raise SystemExit("a real message was sent")

    def greet(book, name):
        deliver("Hello " + book.lookup(name))

    def sign(book):
        return book.lookup("me")
"""
MAILER_TESTS = """
    from __future__ import annotations
    from typing import TYPE_CHECKING
    from unittest.mock import patch
    import pytest
    from plugs import mailer

    if TYPE_CHECKING:
        from pathlib import Path

    class Book:
        def __init__(self, title):
            self.lookup = lambda name: title + name

    @pytest.fixture
    def book(tmp_path: Path, title):
        return Book(title)

    @pytest.mark.parametrize(("title", "name", "expected"), [("Dr ", "Ann", "Hello Dr Ann")])
    def test_greet(book, name, expected):
        with patch("plugs.mailer.deliver") as deliver:
            mailer.greet(book, name)
        deliver.assert_called_once_with(expected)

    @pytest.mark.parametrize("title", [""])
    def test_sign(book):
        assert mailer.sign(book)
"""


def test_a_variant_keeps_fixtures_and_mocks_and_pins_no_date_or_host(repo):
    repo.commit({"plugs/mailer/__init__.py": MAILER, "tests/test_mailer.py": MAILER_TESTS})
    fixed = MAILER.replace("lookup(name))", "lookup(name).replace('<', '&lt;'))")
    repo.commit(
        {"plugs/mailer/__init__.py": fixed.replace('"me"', "f'{date.today()} {socket.gethostname()}'")}
    )
    done = synthesize(repo)
    (greeting,) = written_for(done, "greet")
    assert greeting["verdict"] == "proves-change" and not written_for(done, "sign")
    text = (repo.path / done["files"][0]).read_text()
    assert 'with patch("plugs.mailer.deliver") as deliver:' in text and "deliver.call_args" in text
    assert pytest_outcomes(repo.path, *done["files"]) == {"test_greet_has_a_new_result": "PASSED"}
