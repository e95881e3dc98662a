"""Selection in a Django site, where the framework and not the tests' imports decides what runs."""

import pytest

from blastradius.diff.patch import Patch
from blastradius.engine.selection.select import select_tests
from blastradius.storage.snapshot.tree import Comparison
from tests.cases import Case, programs, snapshot

SITE = """
-- manage.py --
-- shop/__init__.py --
-- shop/settings.py --
INSTALLED_APPS = ["shop"]
MIDDLEWARE = ["shop.middleware.timed"]
ROOT_URLCONF = "shop.urls"
-- shop/middleware.py --
def timed(get_response):
    return 'middleware'
-- shop/urls.py --
from django.urls import path
from shop import views
urlpatterns = [path("cart/", views.cart), path("help/", views.faq), path("pay/", views.pay)]
urlpatterns += [path("terms/", views.Terms.as_view())]
-- shop/guards.py --
def guarded(view):
    def wrapper(request):
        print('guard')
        return view(request)
    return wrapper
-- shop/views.py --
from django.shortcuts import redirect, render
from django.views import View
from shop.guards import guarded
from shop.models import Item
@guarded
def cart(request):
    return render(request, "cart.html", {"owner": Item.objects.get().owner, "title": 'cart view'})
@guarded
def faq(request):
    return 'faq view'
class Terms(View):
    def get(self, request):
        return 'terms page'
def pay(request):
    return redirect("/cart/")
-- shop/models.py --
from django.db import models
class Owner(models.Model):
    name = models.TextField()
    def greeting(self):
        return 'greeting'
    def initials(self):
        return 'initials'
    def save(self):
        return 'saved'
class Item(models.Model):
    owner = models.ForeignKey(Owner, models.CASCADE)
-- shop/admin.py --
from django.contrib import admin
from shop.models import Owner
@admin.register(Owner)
class OwnerAdmin(admin.ModelAdmin):
    list_display = ["initials"]
    def get_queryset(self, request):
        return 'admin rows'
-- shop/mail.py --
from django.template.loader import render_to_string
from shop.queue import app
@app.task
def remind():
    return 'reminded'
def send(kind):
    return render_to_string(f"mails/{kind}.html")
-- shop/queue.py --
from celery import Celery
app = Celery()
-- shop/templatetags/money.py --
from django import template
register = template.Library()
@register.filter
def euros(cents):
    return 'in euros'
@register.filter
def shout(text):
    return 'shouted'
-- shop/templates/cart.html --
{{ owner.greeting }}
-- shop/templates/mails/paid.html --
{% load money %}{{ total|euros }} thanks
-- shop/templates/404.html --
{% load money %}{{ title|shout }}
-- shop/management/commands/sweep.py --
from django.core.management import BaseCommand
print('loading')
class Command(BaseCommand):
    def handle(self): ...
-- tests/test_site.py --
from django.core.management import call_command
from django.test import TestCase
from shop import mail
from shop.models import Owner
class Site(TestCase):
    def get(self):
        return self.client.get("/help/")
    def test_faq(self):
        self.get()
    def test_cart(self):
        self.client.get("/cart/")
    def test_options(self):
        self.client.options("/cart/")
    def test_redirect(self):
        self.assertRedirects(self.client.post("/pay/"), "/cart/")
    def test_follow(self):
        self.client.post("/pay/", follow=True)
    def test_admin(self):
        self.client.get("/admin/shop/owner/")
    def test_terms(self):
        self.client.get("/terms/")
    def test_task(self):
        mail.remind.delay()
    def test_mail(self):
        mail.send("paid")
    def test_owner(self):
        Owner.objects.create()
    def test_command(self):
        call_command("sweep")
-- tests/test_apart.py --
def test_apart(table):
    assert not table.get("a")
"""
UNPLACED = "test_follow test_admin"
CART = f"test_cart test_options test_redirect {UNPLACED}"
EVERYTHING = {"tests/test_site.py", "tests/test_apart.py"}


def after_editing(words, files=SITE):
    base = Case(files).base
    (path,) = [path for path, text in base.items() if words in text]
    head = {**base, path: base[path].replace(words, f"{words} anew")}
    comparison = Comparison(snapshot(base), snapshot(head))
    return select_tests(Patch(*programs(comparison.base, comparison.head), comparison.changed_paths()))


@pytest.mark.parametrize(
    ("words", "tests"),
    [
        ("cart view", CART),
        ("'greeting", CART),
        ("terms page", f"test_terms {UNPLACED}"),
        ("'reminded", "test_task"),
        ("admin rows", UNPLACED),
        ("'initials", UNPLACED),
        ("in euros", "test_mail"),
        ("thanks", "test_mail"),
        ("'loading", "test_command"),
    ],
)
def test_change_selects_the_tests_that_can_run_it(words, tests):
    found = {test.rpartition("::")[2] for test in after_editing(words).tests}
    assert found == {*tests.split()}


def test_helper_of_a_test_class_leads_to_no_namesake():
    assert after_editing("faq view").tests == ("tests/test_site.py::Site",)


@pytest.mark.parametrize(("words", "loaded"), [("'middleware", "shop/settings.py"), ("shouted", "404.html")])
def test_what_the_framework_loads_selects_everything_and_says_why(words, loaded):
    found = after_editing(words)
    assert set(found.tests) == EVERYTHING and loaded in found.widened[0]


def test_method_that_the_orm_calls_selects_whoever_uses_the_model():
    found = after_editing("'saved").tests
    assert {"tests/test_site.py", "tests/test_site.py::Site::test_owner"} & {*found}


def test_wrapper_that_is_also_kept_in_a_table_leads_to_the_table():
    files = """
-- jobs.py --
JOBS = []
def job(function):
    def run():
        return function()
    JOBS.append(run)
    return run
@job
def sweep():
    return 'swept'
def once():
    return sweep()
def run_all():
    return [it() for it in JOBS]
-- test_jobs.py --
import jobs
def test_all():
    jobs.run_all()
"""
    (found,) = after_editing("'swept", files).tests
    assert found.startswith("test_jobs.py")


def test_plug_in_selects_the_tests_that_load_plug_ins_by_name():
    files = """
-- plugs/__init__.py --
-- plugs/tidy.py --
def start():
    return 'tidied'
-- core.py --
from importlib import import_module
def load(name, hook):
    return getattr(import_module(f"plugs.{name}"), hook)()
def other(): ...
-- test_core.py --
import core
from plugs.tidy import start
def test_start():
    start()
def test_load(name, hook):
    core.load(name, hook)
def test_other():
    core.other()
"""
    assert after_editing("'tidied", files).tests == ("test_core.py::test_start", "test_core.py::test_load")


def test_method_of_a_visitor_is_run_by_more_than_its_written_callers():
    files = """
-- walk.py --
from typing import Callable
class Visitor:
    def method_for(self, node) -> Callable:
        return getattr(self, f"visit_{node}")
    def visit(self, node):
        return self.method_for(node)()
class Printer(Visitor):
    def visit_leaf(self):
        return 'a leaf'
-- test_walk.py --
from walk import Printer
def test_direct():
    Printer().visit_leaf()
def test_walk(node):
    Printer().visit(node)
"""
    assert "test_walk.py::test_walk" in after_editing("a leaf", files).tests
