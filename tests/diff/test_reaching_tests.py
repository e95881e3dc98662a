"""A test that arrives is found, and where one could not have been found, the report says why."""

import pytest

from blastradius.frontends.render import text_report
from tests.cases import analyze_files

PROJECT = {
    "shop/__init__.py": "",
    "shop/urls.py": """
from django.urls import path
from shop import views
urlpatterns = [
    path("api/v1/orders/<int:pk>", views.order, name="order"),
    path("api/v1/orders/", views.index),
    path("basket/", views.Basket.as_view()),
]
""",
    "shop/views.py": """
from django import forms
from django.views import View
from shop.tax import rate
class Coupon(forms.Form):
    def clean_code(self):
        return rate()
def order(request, pk):
    return rate()
def index(request):
    return None
class Basket(View):
    def get(self, request):
        return None
    def post(self, request):
        return rate()
""",
    "shop/management/commands/reprice.py": """
from shop.tax import rate
class Command:
    def handle(self):
        rate()
""",
    "shop/tasks.py": """
import click
from celery import shared_task
from shop.tax import rate
@shared_task
def refresh():
    rate()
@click.command()
def show():
    rate()
""",
    "tests/base.py": """
from django.test import TestCase
class Base(TestCase):
    def fetch(self, url):
        return self.client.get(url)
""",
}
TEST = """
from click.testing import CliRunner
from django.core.management import call_command
from django.urls import reverse
from shop import tasks, views
from tests.base import Base
class Tests(Base):
    def send(self, pk, v=1):
        return self.client.post(f"/api/v{{v}}/orders/{{pk}}")
    def test_it(self):
        {}
"""


def rate_after(files):
    base, head = (files | {"shop/tax.py": f"def rate():\n    return {value}\n"} for value in (1, 2))
    report = analyze_files(base, head)
    return next(target for target in report.targets if target.id == "shop/tax.py::rate"), report


@pytest.mark.parametrize(
    ("statement", "arrives"),
    [
        ("self.send(3)", True),
        ("self.fetch('/api/v1/orders/3')", True),
        ("self.fetch(reverse('order', args=[3]))", True),
        ("self.alice.get(reverse('order', args=[3]))", True),
        ("views.Basket.as_view()(self.factory.post(''))", True),
        ("views.Coupon({'code': 1}).is_valid()", True),
        ("call_command('reprice')", True),
        ("CliRunner().invoke(tasks.show)", True),
        ("tasks.refresh.apply()", True),
        ("self.client.get(f'/api/v{self.v}/orders/')", False),
        ("self.assertRedirects(self.response, reverse('order', args=[3]))", False),
        ("views.Basket.as_view()(self.factory.get(''))", False),
        ("views.Coupon()", False),
    ],
)
def test_ways_of_a_test_to_the_change(statement, arrives):
    target, _ = rate_after(PROJECT | {"tests/test_shop.py": TEST.format(statement)})
    assert target.existing_tests == ("tests/test_shop.py::Tests::test_it",) * arrives


def test_what_set_up_calls_is_reached_by_the_tests_of_its_class():
    test = (
        "from shop.tax import rate\nclass TestTax:\n    def setUp(self): rate()\n    def test_it(self): ...\n"
    )
    assert rate_after({"tests/test_a.py": test})[0].existing_tests == ("tests/test_a.py::TestTax::test_it",)


@pytest.mark.parametrize(
    ("user", "why"),
    [
        ("def total():\n    return rate()", ""),
        ("def total(items):\n    return map(rate, items)", "rate is handed on"),
        ("import lib\nclass Job(lib.Task):\n    def on_error(self): rate()", "Job.on_error may be called"),
        ("class Cart:\n    def total(self): rate()\ndef fill(): Cart()", ""),
        ("import lib\nclass Cart:\n    def total(self): rate()\nlib.register(Cart)", "Cart is handed on"),
        (
            "class A:\n    def get(self): rate()\nclass B(A): ...\nBACKENDS = ['shop.cart.B']",
            "A is handed on",
        ),
        ("PREFIX = 'do_'\nclass Shell:\n    def do_sum(self): rate()", "Shell.do_sum may be looked up"),
        ("def f0(): rate()\n" + "".join(f"def f{n + 1}(): f{n}()\n" for n in range(9)), "the search was cut"),
    ],
)
def test_no_test_found_is_said_only_where_nothing_could_hide_one(user, why):
    target, report = rate_after({"shop/cart.py": f"from shop.tax import rate\n{user}\n"})
    assert target.tests_unknown.startswith(why) and bool(target.tests_unknown) == bool(why)
    assert ("; no test found" in text_report.render(report)) == (not why)


@pytest.mark.parametrize(
    ("others", "may_be_run"),
    [
        ({}, False),
        ({"pyproject.toml": "[project.optional-dependencies]\ntax = ['requests']\n"}, False),
        ({"tests/test_a.py": "def test_it(app):\n    app.load('tax')\n"}, True),
        ({"shop/defaults.yaml": "plugins: [tax]\n"}, True),
        ({"shop/apps.py": ""}, True),
        ({"main.py": "import pkgutil\nfound = pkgutil.iter_modules(['shop'])\n"}, True),
    ],
)
def test_no_test_runs_a_module_that_nothing_names(others, may_be_run):
    plugin = "import lib\n@lib.listens\ndef rate():\n    return {}\n"
    report = analyze_files(
        others | {"shop/tax.py": plugin.format(1)}, others | {"shop/tax.py": plugin.format(2)}
    )
    assert bool(report.targets[0].tests_unknown) == may_be_run


def test_request_to_an_unknown_url_is_named():
    files = {path: PROJECT[path] for path in ("shop/urls.py", "shop/__init__.py")}
    files["shop/views.py"] = "from shop.tax import rate\ndef order(request, pk):\n    return rate()\n"
    assert not rate_after(files)[0].tests_unknown
    files["tests/test_pages.py"] = "def test_page(client, page):\n    client.get(page.address)\n"
    assert rate_after(files)[0].tests_unknown == "the URL that tests/test_pages.py:2 requests is not known"
