"""A target is a test case: the way in, the condition, the outcome, and where to write it."""

import pytest

from blastradius.frontends.render import markdown_report, text_report
from tests.cases import analyze_files

ROUTES = """
from fastapi import Depends, FastAPI, HTTPException
app = FastAPI()
def editor_permission(user):
    if not user.is_admin:
        raise HTTPException(403)
def _price(count):
    {}
    return count * 3
@app.post("/orders"{})
def order(count: int):
    return _price(count)
"""


def first(template, before, after, path="lib.py", **others):
    files = {f"tests/{name}.py": text for name, text in others.items()}
    base, head = (files | {path: template.format(*side)} for side in (before, after))
    return analyze_files(base, head)


@pytest.mark.parametrize(
    ("before", "after", "condition", "outcome"),
    [
        ("pass", "if n < 0: raise ValueError('too low')", "when `n < 0`", '`ValueError` "too low"'),
        ("if n > 3: return 0", "if n >= 3: return 0", "when `n >= 3` (was `n > 3`)", "the result `0`"),
        ("if n: return 1", "if n: return 2", "when `n`", "the result `2`, no longer `1`"),
        ("pass", "box.size = n; box.save()", "", "`box.size` set to `n` and saved"),
        ("total = min(n, 5)", "total = min(n, 9)", "", "with `9` in place of `5`"),
        ("if n is None: raise KeyError", "pass", "when `n is None`", "no longer `KeyError`"),
        ("pass", "if not n: print('no items')", "when `not n`", 'the output "no items"'),
        (
            "box.open()",
            "try: box.open()\n    except OSError: return -1",
            "when `open()` raises `OSError`",
            "the result `-1`",
        ),
    ],
)
def test_edit_gives_a_condition_and_an_outcome(before, after, condition, outcome):
    template = "def fill(box, n):\n    total = 0\n    {}\n    return total\n"
    target = first(template, [before], [after]).targets[0]
    assert target.way_in == "`fill(box, n)`"
    assert target.cases[0].condition == condition and target.cases[0].outcome.endswith(outcome)
    assert outcome in target.check


def test_changed_default_asks_for_a_call_without_the_argument():
    (case,) = first("def page(size={}):\n    return size\n", [10], [20]).targets[0].cases
    assert case.condition == "without `size`" and "`20`" in case.outcome


def test_new_permission_asks_for_a_request_that_is_refused():
    report = first(ROUTES, ["pass", ""], ["pass", ", dependencies=[Depends(editor_permission)]"])
    expected = "`POST /orders` as a user whom `editor_permission` refuses: expect status 403."
    assert report.targets[0].check == expected


def test_private_function_is_tested_through_its_route_and_every_format_says_so():
    old = "def test_order(client):\n    client.post('/orders')\n"
    report = first(ROUTES, ["pass", ""], ["if count > 9: raise HTTPException(422)", ""], test_shop=old)
    target = report.targets[0]
    assert (target.id, target.way_in) == ("lib.py::_price", "`POST /orders`")
    assert (target.test_to_copy, target.test_file) == ("tests/test_shop.py::test_order", "tests/test_shop.py")
    for text in (text_report.render(report), markdown_report.body(report, "", None)):
        assert all(part in text for part in ("POST /orders", "count > 9", "status 422", target.test_to_copy))
        assert text.lower().count("copy") == 1  # the route itself takes one line


def test_untested_function_gets_a_test_of_its_module_to_copy_or_a_new_file():
    edit = ("def rate():\n    return {}\n", [1], [2], "shop/tax.py")
    target = first(*edit, test_tax="def test_other(): ...\n").targets[0]
    assert (target.test_to_copy, target.existing_tests) == ("tests/test_tax.py::test_other", ())
    target = first(*edit, test_cart="def test_other(): ...\n").targets[0]
    assert (target.test_to_copy, target.test_file) == ("", "tests/test_tax.py")


def test_what_the_patch_tests_comes_after_what_it_does_not_and_takes_one_line():
    source = "def big(n):\n    n += {0}\n    n *= {0}\n    return n\ndef small():\n    return {0}\n"
    test = {"test_lib.py": "from lib import big\ndef test_big():\n    assert big(1)\n"}
    report = analyze_files({"lib.py": source.format(1)}, {"lib.py": source.format(2)} | test)
    assert [target.id for target in report.targets] == ["lib.py::small", "lib.py::big"]
    assert "2. big  lib.py:1  reached by the patch's test test_big\n" in text_report.render(report)


def test_shared_wrapper_is_no_target_and_no_untested_caller():
    template = """
def logged(f):
    def wrapper(n):
        return f(n)
    return wrapper
@logged
def half(n):
    return n / {}
"""
    report = first(template, [2], [3])
    assert [target.id for target in report.targets] == ["lib.py::half"] and not report.findings


def test_attribute_that_only_shares_a_name_makes_no_target():
    template = """
class Gate:
    def address(self, request):
        self.tries = {0}
        return request.headers[{0}]
class Letter:
    def sign(self):
        return self.headers, self.tries
"""
    assert [target.id for target in first(template, [1], [2]).targets] == ["lib.py::Gate.address"]


def test_method_of_one_view_is_not_reached_by_the_route_of_its_sibling():
    template = """
from django.urls import path
from django.views import View
class ImportView(View):
    def post(self, request):
        return self._store(request)
    def _store(self, request): ...
class Circuits(ImportView): ...
class Tokens(ImportView):
    def _store(self, request):
        return {}
urlpatterns = [path("circuits/", Circuits.as_view()), path("tokens/", Tokens.as_view())]
"""
    assert first(template, [1], [2]).targets[0].way_in == "`POST /tokens/`"


def test_what_the_patch_tests_comes_after_a_mere_neighbour_too():
    source = "def ship(box):\n    return weigh(box, {})\ndef weigh(box, unit):\n    return box / unit\n"
    test = {"test_lib.py": "from lib import ship\ndef test_ship():\n    assert ship(1)\n"}
    report = analyze_files({"lib.py": source.format(1)}, {"lib.py": source.format(2)} | test)
    assert [target.id for target in report.targets] == ["lib.py::weigh", "lib.py::ship"]
    assert (
        "without mocking" not in report.targets[0].check
    )  # it is called by the change, and does not call it


def test_copies_of_one_edit_make_room_for_another():
    twin = "def {0}(n):\n    n += {{0}}\n    if n > 9: raise ValueError('over {{0}} items')\n"
    source = twin.format("a") + twin.format("b") + "def z():\n    return {0}\n"
    assert [target.id[-1] for target in first(source, [1], [2]).targets] == ["a", "z", "b"]


STORE = """
import os
def erase(path):
    os.remove(path)
def tidy(job, items):
    {}
"""


@pytest.mark.parametrize(
    ("before", "after", "condition", "outcome"),
    [
        ("pass", "erase(job.log)", "", "a file deleted by `erase(job.log)`"),
        (
            "erase(job.log)",
            "if job.is_running: return\n    erase(job.log)",
            "when `job.is_running`",
            "no file deleted by `erase()`",
        ),
        (
            "if job.is_running: return\n    os.remove(job.log)",
            "os.remove(job.log)",
            "when `job.is_running`",
            "the file `job.log` deleted, which was skipped before",
        ),
        (
            "job.size = len(items)",
            "if items: job.size = len(items)",
            "when `not items`",
            "`job.size` left as it was",
        ),
        (
            "if job.old: raise KeyError",
            "if job.old and items: raise KeyError",
            "when `job.old` and `not items`",
            "no `KeyError`",
        ),
        ("if job.old: return 1", "if job.old or items: return 1", "when `items`", "the result `1`"),
        (
            "return [n for n in items]",
            "return [n for n in items if n > 0]",
            "",
            "without the items for which `n <= 0`",
        ),
        (
            "pass",
            "kind = job.get('kind')\n    if kind == 'x': raise KeyError",
            "when `job.get('kind') == 'x'`",
            "`KeyError`",
        ),
        (
            "pass",
            "old = job.size\n    job.grow()\n    if old != job.size: raise KeyError",
            "when `old != job.size`",
            "`KeyError`",
        ),
        (
            "n = min(items)\n    data = {'size': n}\n    return data",
            "n = max(items)\n    data = {'size': n}\n    return data",
            "",
            "`size` in the result computed with `max` in place of `min`",
        ),
        (
            "try: job.run()\n    except OSError: return 0",
            "try: job.run()\n    except (OSError, KeyError): return 0",
            "when `run()` raises `KeyError`",
            "the result `0`",
        ),
    ],
)
def test_edit_is_told_by_what_it_changes_for_the_caller(before, after, condition, outcome):
    case = first(STORE, [before], [after]).targets[0].cases[0]
    assert case.condition == condition and case.outcome.endswith(outcome)


def test_error_that_the_function_catches_itself_is_not_expected():
    body = "try:\n        {}\n        return job.cached\n    except KeyError:\n        return job.load()"
    target = first(STORE, [body.format("pass")], [body.format("if items: raise KeyError")]).targets[0]
    assert "expect `KeyError`" not in target.check


def test_check_that_only_moved_is_not_called_gone():
    check = "if not job: raise KeyError"
    target = first(STORE, [check], [f"look(job)\ndef look(job):\n    {check}"]).targets
    assert not any("no longer" in one.check for one in target)


def test_function_that_is_registered_as_a_command_or_listener_names_it():
    template = """
from app import Subcommand
class Plugin:
    def commands(self):
        self.register_listener("saved", self.sync)
        command = Subcommand("push")
        command.func = self.push
    def push(self):
        self.sync()
    def sync(self):
        return {}
"""
    way = first(template, [1], [2]).targets[0].way_in
    assert way == "`Plugin().sync()`, or the `saved` event or the `push` command above it"


SITE = """
import django_filters
from django import forms
from django.db import models
from django.urls import include, path
from django.views.generic import FormView
class Order(models.Model):
    state = models.CharField(max_length=9)
    tags = models.ManyToManyField("self")
    def close(self, why):
        self.state = why
        self.save()
class OrderForm(forms.Form):
    def clean(self):
        {clean}
class OrderFilter(django_filters.FilterSet):
    {field}
    class Meta:
        fields = [{names}]
class Edit(FormView):
    form_class = OrderForm
    template_name = {page}
def close(request):
    why = "done"
    {choice}
    Order.objects.get().close(why)
prefix = ""
if DEPLOYED:
    prefix = BASE
pages = [path("edit/", Edit.as_view()), path("close/", close)]
urlpatterns = [path(prefix, include(pages))]
"""


@pytest.mark.parametrize(
    ("edit", "check"),
    [
        (
            {"clean": "raise forms.ValidationError({'state': 'is too late'})"},
            "`OrderForm(data).is_valid()`, or `POST /edit/` above it: "
            'expect `forms.ValidationError` for `state` "is too late".',
        ),
        (
            {"field": "status = django_filters.CharFilter(field_name='state')"},
            "`OrderFilter(params, queryset).qs`: "
            "expect only the rows that match the parameter `status` in `state`.",
        ),
        (
            {"page": "'b.html'"},
            "`GET /edit/`: expect `template_name` with `'b.html'` in place of `'a.html'`.",
        ),
        (
            {"names": "'id', 'state'"},
            "`OrderFilter(params, queryset).qs`: expect only the rows that match the parameter `state`.",
        ),
        (
            {"clean": "Order.objects.get().tags.add(1)"},
            "`OrderForm(data).is_valid()`, or `POST /edit/` above it: expect a link between rows added.",
        ),
        (
            {"choice": "if request.GET.get('lost'): why = 'lost'"},
            "`GET /close/` when `request.GET.get('lost')`: "
            "expect `self.state` set to `why` and saved by `close()`, with `why = 'lost'`.",
        ),
    ],
)
def test_web_code_is_entered_as_its_users_enter_it(edit, check):
    parts = {"clean": "pass", "field": "pass", "names": "'id'", "choice": "pass", "page": "'a.html'"}
    report = analyze_files({"lib.py": SITE.format(**parts)}, {"lib.py": SITE.format(**parts | edit)})
    assert report.targets[0].check == check


def test_helper_of_several_mutations_names_them():
    template = """
import graphene
urlpatterns = []
def _clean(name):
    {}
class Rename(graphene.Mutation):
    def mutate(self, info, name):
        _clean(name)
class Create(graphene.Mutation):
    def mutate(self, info, name):
        _clean(name)
"""
    way = first(template, ["pass"], ["if not name: raise ValueError"]).targets[0].way_in
    assert way == "the GraphQL mutation `Rename` or `Create`"


@pytest.mark.parametrize(
    ("base", "field", "check"),
    [
        (
            "models.Model",
            "tags = models.ManyToManyField('self')",
            "`Order(...).save()` (in a subclass): "
            "expect a row that is then added to `tags` read back from it.",
        ),
        (
            "django_filters.FilterSet",
            "state = django_filters.CharFilter()",
            "`Order(params, queryset).qs`: expect only the rows that match the parameter `state`.",
        ),
    ],
)
def test_a_new_field_of_a_class_that_is_marked_abstract(base, field, check):
    imports = "import django_filters\nfrom django.db import models\nurlpatterns = []\n"
    template = f"{imports}class Order({base}):\n    {{}}\n    class Meta:\n        abstract = True\n"
    assert first(template, ["pass"], [field]).targets[0].check == check


def test_a_template_is_called_by_its_path():
    view = "from django.shortcuts import render\ndef page(request):\n    return render(request, 'a.html')\n"
    base, head = ({"views.py": view, "templates/a.html": text} for text in ("old", "new"))
    assert (
        analyze_files(base, head).targets[0].reason.startswith("it renders templates/a.html, which changed")
    )


def test_caught_error_that_is_raised_again_is_not_called_by_its_variable():
    template = "def load(box):\n    try:\n        box.open()\n    except OSError as e:\n        {}\n"
    assert first(template, ["pass"], ["raise e"]).targets[0].cases[0].outcome == "the exception passed on"


@pytest.mark.parametrize(
    ("methods", "other", "checks"),
    [
        ("'GET', 'PUT', 'POST'", "'PATCH'", [("with the method POST", "no longer status 405")]),
        ("'GET'", "'PATCH'", [("with the method PUT", "status 405")]),
        ("'GET'", "'PATCH', 'PUT'", []),
    ],
)
def test_route_that_gains_or_loses_a_method(methods, other, checks):
    template = """
from flask import Flask
app = Flask(__name__)
@app.route("/loans", methods=[{}])
def loans(): ...
@app.route("/loans", methods=[{}])
def renew(): ...
"""
    report = first(template, ["'GET', 'PUT'", "'PATCH'"], [methods, other])
    assert [(case.condition, case.outcome) for target in report.targets for case in target.cases] == checks


def test_test_to_copy_is_the_one_that_spells_the_condition():
    template = "def page(form):\n    if 'leave' in form:\n        return {}\n    return 0\n"
    tests = """
from lib import page
def test_a_page():
    page([])
def test_goes():
    page(["leave"])
def test_z_page():
    page(["stay"])
"""
    assert first(template, [1], [2], test_lib=tests).targets[0].test_to_copy == "tests/test_lib.py::test_goes"


@pytest.mark.parametrize(
    ("existing", "file"),
    [
        (["case/test_case_service", "signal/test_signal_service"], "tests/signal/test_signal_service.py"),
        (["test_signals_service", "test_case_service"], "tests/test_signals_service.py"),
        (["test_other"], "tests/test_signal_service.py"),
    ],
)
def test_new_test_belongs_in_the_file_that_mirrors_the_module(existing, file):
    files = {f"tests/{name}.py": "def test_update(): ...\n" for name in existing}
    files |= {f"shop/{part}/service.py": "def update():\n    return 1\n" for part in ("case", "signal")}
    edited = {"shop/signal/service.py": "def update():\n    return 2\n"}
    assert analyze_files(files, files | edited).targets[0].test_file == file


def test_file_of_a_plugin_is_its_home_even_if_only_a_far_test_reaches_it():
    files = {
        "plugs/radio/__init__.py": "def tune():\n    return 1\n",
        "plugs/radio/play.py": "from plugs.radio import tune\ndef start():\n    return tune()\n",
        "test/plugins/test_radio.py": "from plugs import radio\ndef test_loads():\n    radio, 'tune'\n",
        "test/ui/test_menu.py": "from plugs.radio.play import start\ndef test_opens():\n    start()\n",
    }
    report = analyze_files(files, files | {"plugs/radio/__init__.py": "def tune():\n    return 2\n"})
    assert report.targets[0].test_to_copy == "test/plugins/test_radio.py::test_loads"
    assert "which reaches it" not in " ".join(text_report.render(report).split())


def test_prefix_that_is_usually_empty_is_left_out_of_the_entry_point_too():
    template = """
import os
from django.urls import include, path
prefix = ""
if "ROOT" in os.environ:
    prefix = os.environ["ROOT"]
def ping(request):
    return {}
urlpatterns = [path(prefix, include([path("ping/", ping)]))]
"""
    report = first(template, [1], [2])
    assert [entry.label for entry in report.entry_points] == ["GET /ping/"]
    assert report.targets[0].way_in == "`GET /ping/`"
