"""Flask with sqlite3 and FastAPI with SQLAlchemy are covered by the samples."""

from textwrap import dedent

from tests.execution.synth.support import assert_verdicts_hold, pytest_outcomes, synthesize
from tests.execution.verify.support import CHANGE, SHALLOW


def verdicts(synthesis):
    endpoint_tests = (it for it in synthesis["results"] if it["strategy"] == "endpoint")
    return {it["test"].rpartition("::")[2]: it["verdict"] for it in endpoint_tests}


def commit_additions(repo, files, additions):
    repo.commit(files)
    repo.commit({path: dedent(files[path]) + dedent(text) for path, text in additions.items()})


CLUB = {
    "club/__init__.py": "",
    "club/settings.py": """
        SECRET_KEY = "for tests"
        ROOT_URLCONF = "club.urls"
        SHIPPED = ["auth", "contenttypes", "sessions"]
        INSTALLED_APPS = [*(f"django.contrib.{app}" for app in SHIPPED), "club"]
        MIDDLEWARE = [
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
        MIGRATION_MODULES = dict.fromkeys(SHIPPED)
    """,
    "club/models.py": """
        from django.db import models

        class Entry(models.Model):
            text = models.TextField()
    """,
    "club/views.py": """
        from django.contrib.auth.decorators import login_required
        from django.db import transaction
        from django.http import HttpResponse
        from django.views.decorators.http import require_POST

        from club.models import Entry

        @login_required
        @require_POST
        def note(request):
            Entry.objects.create(text=request.POST["text"])
            return HttpResponse(status=201)
    """,
    "club/urls.py": """
        from django.urls import path

        from club import views

        urlpatterns = [path("note/", views.note)]
    """,
    "tests/conftest.py": """
        import os

        import django
        import pytest
        from django.test.utils import setup_databases, setup_test_environment

        os.environ["DJANGO_SETTINGS_MODULE"] = "club.settings"
        django.setup()

        @pytest.fixture(scope="session", autouse=True)
        def database():
            setup_test_environment()
            setup_databases(0, False, serialized_aliases=[])
    """,
    "tests/test_club.py": """
        from django.contrib.auth.models import User
        from django.test import TestCase

        class ClubTests(TestCase):
            def setUp(self):
                self.client.force_login(User.objects.create(username="member"))

            def test_note(self):
                self.assertEqual(self.client.post("/note/", {"text": "hi"}).status_code, 201)
    """,
}


def test_django_routes_are_told_apart_by_what_they_do(repo, tmp_path):
    views = """
        @require_POST
        def careless(request):
            Entry.objects.create(text="debit")
            Entry.objects.create(text="credit")
            return HttpResponse(status=201)

        @login_required
        @require_POST
        def careful(request):
            with transaction.atomic():
                Entry.objects.get_or_create(text=request.POST["first"])
                Entry.objects.get_or_create(text="second")
            return HttpResponse(status=201)
    """
    urls = 'urlpatterns += [path("careless/", views.careless), path("careful/", views.careful)]\n'
    commit_additions(repo, CLUB, {"club/views.py": views, "club/urls.py": urls})
    # No conftest applies out there, so the file has to carry Django's set-up itself.
    synthesis = synthesize(repo, out=tmp_path / "elsewhere")
    assert verdicts(synthesis) == {
        "test_careless_needs_credentials": "regression",
        "test_careless_writes_once_if_repeated": "regression",
        "test_careless_is_all_or_nothing": "regression",
        "test_careful_needs_credentials": "passes-both",
        "test_careful_writes_once_if_repeated": "passes-both",
        "test_careful_is_all_or_nothing": "passes-both",
    }
    assert_verdicts_hold(synthesis, pytest_outcomes(repo.path, tmp_path / "elsewhere"))
    midway = f"{synthesis['files'][0]}::ClubTests::test_careless_is_all_or_nothing"
    (result,) = repo.json("verify", CHANGE, "--test", midway, "--repeat", 0, *SHALLOW)["results"]
    assert result["reason"].startswith(
        "AssertionError"
    )  # for the row that stayed, not for the test's transaction


def test_a_handler_under_two_prefixes_is_tested_once_in_the_projects_layout(repo):
    app = """
        from flask import Flask

        app = Flask(__name__)
        notes = []

        @app.post("/v1/notes")
        @app.post("/v2/notes")
        def add():
            if len(notes) < 1:
                notes.append("note")
            return "", 201
    """
    test = """
        from board import app, notes

        class TestBoard:
            def setup_method(self):
                notes.clear()
                self.client = app.test_client(
                    use_cookies=False,
                )

            def test_add(self):
                assert self.client.post("/v1/notes").status_code == 201
    """
    repo.commit({"board.py": app, "tests/test_board.py": test})
    repo.commit({"board.py": app.replace("len(notes) < 1", "not notes")})
    done = synthesize(repo)
    (result,) = done["results"]
    assert "POST /v1/notes" in result["about"]
    assert "app.test_client(\n            use_cookies=False,\n" in (repo.path / done["files"][0]).read_text()


def test_a_flask_project_without_tests_and_with_a_connection_of_its_own(repo):
    app = """
        import sqlite3

        from flask import Flask, request

        app = Flask(__name__)
        db = sqlite3.connect(":memory:", isolation_level=None)
        db.execute("CREATE TABLE ledger (amount)")
    """
    route = """
        @app.post("/transfers")
        def transfer():
            for amount in (-request.json["amount"], request.json["amount"]):
                db.execute("INSERT INTO ledger VALUES (?)", (amount,))
            return "", 201
    """
    commit_additions(repo, {"bank.py": app}, {"bank.py": route})
    synthesis = synthesize(repo)
    assert verdicts(synthesis) == {
        "test_transfer_writes_once_if_repeated": "regression",
        "test_transfer_is_all_or_nothing": "regression",
    }
    assert "public by design" in synthesis["untested"][0]["reason"]


def test_a_fastapi_project_that_keeps_its_data_in_memory(repo):
    app = """
        from fastapi import FastAPI
        from pydantic import BaseModel

        app = FastAPI()
        ORDERS = []

        class Order(BaseModel):
            sku: str
            quantity: int
    """
    routes = """
        @app.post("/orders")
        def place(order: Order):
            ORDERS.append(order)

        @app.post("/quotes")
        def quote(order: Order):
            return order.quantity * 3
    """
    commit_additions(repo, {"shop.py": app}, {"shop.py": routes})
    synthesis = synthesize(repo)
    assert verdicts(synthesis) == {"test_place_writes_once_if_repeated": "regression"}
    assert any("POST /quotes was seen to write" in it["reason"] for it in synthesis["untested"])


def test_a_starlette_project_gets_no_import_of_fastapi(repo):
    app = """
        from starlette.applications import Starlette
        from starlette.responses import Response

        app = Starlette()
        ORDERS = []
    """
    routes = """
        async def place(request):
            ORDERS.append(1)
            return Response()

        app.add_route("/orders", place, methods=["POST"])
    """
    commit_additions(repo, {"shop.py": app}, {"shop.py": routes})
    synthesis = synthesize(repo)
    assert verdicts(synthesis) == {"test_place_writes_once_if_repeated": "regression"}
    assert not any("fastapi" in (repo.path / file).read_text() for file in synthesis["files"])
