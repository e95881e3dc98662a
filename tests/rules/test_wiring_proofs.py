"""The cases' faults are real: on the framework itself, the base does what is asked and the head does not.

No script is run. Its proof is the request that it sends, and the field that it reads from the answer.
"""

import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from tests.cases import Case
from tests.rules.edited import expanded, named_cases

# Takes each revision in turn, so that a framework is imported only once, and prints which checks hold.
RUNNER = """
import builtins, os, sys
setup, checks, *folders = sys.argv[1:]
for folder in folders:
    sys.path.insert(0, folder)
    names = {"builtins": builtins}
    exec(setup, names)
    for check in checks.split("\\n"):
        try:
            print("holds" if eval(check, names) else "fails")
        except (KeyError, TypeError, AttributeError):
            print("fails")
    sys.path.remove(folder)
    for name in os.listdir(folder):
        sys.modules.pop(name.removesuffix(".py"), None)
"""
DJANGO = """
import django
from django.conf import settings
from django.test import Client
from django.urls import clear_url_caches
if not settings.configured:
    anonymous = {"DEFAULT_AUTHENTICATION_CLASSES": [], "UNAUTHENTICATED_USER": None}
    settings.configure(SECRET_KEY="test", ALLOWED_HOSTS=["*"], ROOT_URLCONF="urls", REST_FRAMEWORK=anonymous)
    django.setup()
clear_url_caches()
client = Client()
from unittest.mock import MagicMock
from types import SimpleNamespace
"""
FLASK = """
from api import app
client = app.test_client()
"""
FASTAPI = """
from fastapi.testclient import TestClient
from api import app
client = TestClient(app)
"""
# By the case's name: what sets the application up, and what holds before the patch and not after it.
CALLBACKS = {
    "aiohttp": (
        """
        import asyncio, app
        from aiohttp import web
        from aiohttp.test_utils import make_mocked_request
        async def get(path):
            site = web.Application()
            site.add_routes(app.routes)
            found = await site.router.resolve(make_mocked_request("GET", path))
            return await found.handler(make_mocked_request("GET", path, match_info=found))
        """,
        'asyncio.run(get("/items/7")) == "7"',
    ),
    "generic views and view sets": (
        DJANGO
        + dedent("""
        import urls, views
        from django.http import HttpResponse
        from django.test import RequestFactory
        from django.urls import resolve
        urls.urlpatterns += urls.router.urls
        views.Item.queryset = MagicMock()
        views.Item.render_to_response = lambda view, context: HttpResponse()
        views.Orders.finalize_response = lambda view, request, response, **values: response
        def get(path):
            found = resolve(path)
            return found.func(RequestFactory().get(path), **found.kwargs)
        """),
        'get("/items/7/").status_code == 200',
        'get("/orders/7/") == 1',
    ),
    "parsed options as keywords": (
        "import sys, tool; sys.argv[1:] = []; tool.print = lambda size: None",
        "tool.main() is None",
    ),
    "a test runner's flags": (
        "from click.testing import CliRunner; from cli import export",
        'CliRunner().invoke(export, ["--tags", "a"]).exit_code == 0',
    ),
}
CLIENTS = {
    "wrapper with a base, an interceptor and a second file that reads a nested field": (
        FASTAPI + 'builtins.load = lambda: {"items": [{"id": 1, "name": "Bea", "label": "Bea"}]}',
        'client.put("/v1/north/bees/1/feed").status_code == 200',
        'client.get("/v1/north/bees").json()["items"][0]["name"]',
    ),
    "a function around fetch, and a body that misses a field": (
        FASTAPI,
        'client.post("/api/orders", json={"jars": 1}).status_code == 200',
    ),
    "a model that the handler dumps, and a wrapper that is a class": (
        FASTAPI,
        '"kilos" in client.get("/api/harvest").json()',
    ),
    "a serializer and the script of a template": (
        DJANGO
        + dedent("""
        import views
        settings.ROOT_URLCONF = "views"
        views.Jars.queryset = [SimpleNamespace(grams=1, weight=1)]
        views.Jars.perform_create = lambda view, serializer: None
        """),
        'client.get("/jars/").json()[0]["grams"]',
        'client.post("/jars/", {"grams": 1}).status_code == 201',
    ),
    "a general route takes over, and files that are not ours": (
        FLASK,
        'app.url_map.bind("").match("/keepers/me")[0] == "me"',
    ),
    "below a computed root, with JSON that the view writes itself": (
        DJANGO + 'import json; builtins.root = lambda: "hive/"',
        'json.loads(client.get("/hive/frames/").content)["count"]',
    ),
    "the address comes from an attribute of the page": (
        DJANGO + "builtins.load = lambda: [SimpleNamespace(warm=True)]",
        'client.get("/status/").json()["rows"][0]["warm"]',
    ),
    "a form's key, an awaited generic call and a changed base": (
        FLASK,
        'client.post("/v1/sell", data={"jars": 2}).json["price"]',
    ),
}
PROOFS = [
    pytest.param(pattern, name, setup, checks, id=name)
    for pattern, proofs in {"callback-mismatch": CALLBACKS, "client-contract-broken": CLIENTS}.items()
    for name, (setup, *checks) in proofs.items()
]


def case_named(pattern, name):
    text = (Path(__file__).parent / "cases" / f"{pattern}.txt").read_text(encoding="utf-8")
    return Case(expanded(named_cases(text)[name]))


def outcomes(folder, revisions, setup, checks):
    for number, files in enumerate(revisions):
        for path, text in files.items():
            (file := folder / str(number) / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
    folders = [str(folder / str(number)) for number in range(len(revisions))]
    command = [sys.executable, "-c", RUNNER, dedent(setup), "\n".join(checks), *folders]
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout.split()


@pytest.mark.parametrize(("pattern", "name", "setup", "checks"), PROOFS)
def test_the_base_works_and_the_head_fails(tmp_path, pattern, name, setup, checks):
    case = case_named(pattern, name)
    expected = ["holds"] * len(checks) + ["fails"] * len(checks)
    assert outcomes(tmp_path, [case.base, case.head], setup, checks) == expected


def test_the_new_requests_of_a_script_fail_where_they_are_marked(tmp_path):
    marked = [
        'client.get("/hive/1").status_code == 200',
        'client.delete("/hives/1").status_code == 200',
        'client.get("/hives/1").json["queen"]["aeg"]',
        'client.post("/hives/add", json={"frame": 1}).status_code == 200',
    ]
    unmarked = ['client.get("/hives/1?full=1").json', 'client.post("/hives/add", json={"frames": 1}).json']
    head = case_named("client-contract-broken", "only the script changes").head
    assert outcomes(tmp_path, [head], FLASK, [*marked, *unmarked]) == ["fails"] * 4 + ["holds"] * 2
