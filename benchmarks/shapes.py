"""Patches that do one thing many times. Each shape gives the files of one side, for a size."""

from __future__ import annotations

from collections.abc import Callable

Files = dict[str, str]
Shape = Callable[[int, bool], Files]

_FUNCTION = "def f(a):\n    return a\n"
_URLS = "from django.urls import path\nfrom shop import views\n"
_FASTAPI = "from fastapi import Depends, FastAPI\napp = FastAPI()\n"


def _repeated(size: int, template: str, is_head: bool = False) -> str:
    """The template for each number: `#` is the number, and `$` is one more in the head than in the base."""
    return "".join(
        template.replace("#", str(number)).replace("$", str(number + is_head)) for number in range(size)
    )


def _tested(tests: str) -> Files:
    return {"shop/m.py": _FUNCTION, "tests/test_m.py": f"import pytest\nfrom shop.m import f\n{tests}"}


def edited_assertions(size: int, is_head: bool) -> Files:
    return _tested("def test_f():\n" + _repeated(size, "    assert f(#) == $\n", is_head))


def dropped_assertions(size: int, is_head: bool) -> Files:
    kept = "    result = f(#)\n    assert result\n"
    return _tested(
        "def test_f():\n" + _repeated(size, kept if is_head else kept + "    assert result == #\n")
    )


def weakened_assertions(size: int, is_head: bool) -> Files:
    return _tested("def test_f():\n" + _repeated(size, f"    assert f(#) {'>=' if is_head else '=='} #\n"))


def edited_steps(size: int, is_head: bool) -> Files:
    return _tested("def test_f():\n" + _repeated(size, "    print(#)\n    assert f(#) == $\n", is_head))


def edited_tests(size: int, is_head: bool) -> Files:
    return _tested(_repeated(size, "def test_#():\n    assert f(#) == $\n", is_head))


def replaced_tests(size: int, is_head: bool) -> Files:
    new, old = "def test_new_#():\n    assert f(-#) < 1\n", "def test_#():\n    assert f(#) == #\n"
    return _tested(_repeated(size, new if is_head else old))


def edited_rows(size: int, is_head: bool) -> Files:
    rows = _repeated(size // 2, "    (#, -$),\n") if is_head else _repeated(size, "    (#, #),\n")
    return _tested(f'@pytest.mark.parametrize("a, b", [\n{rows}])\ndef test_f(a, b):\n    assert f(a) == b\n')


def moved_routes(size: int, is_head: bool) -> Files:
    client = "from fastapi.testclient import TestClient\nfrom shop.api import app\nclient = TestClient(app)\n"
    return {
        "shop/api.py": _FASTAPI
        + _repeated(size, f'@app.get("/v{1 + is_head}/r#")\ndef r#():\n    return #\n'),
        "tests/test_api.py": client
        + _repeated(size, 'def test_#():\n    assert client.get("/v1/r#").json()\n'),
    }


def new_write_routes(size: int, is_head: bool) -> Files:
    route = '@app.post("/r#/{id}")\ndef r#(id: int, db):\n    db.add(id)\n    db.commit()\n'
    return {"shop/api.py": _FASTAPI + _repeated(size * is_head, route)}


def new_django_routes(size: int, is_head: bool) -> Files:
    count = size * is_head
    entries = _repeated(count, '    path("r#/", views.r#),\n')
    view = "def r#(request):\n    if request.method == 'POST':\n        store(request.POST['a'])\n"
    return {
        "shop/settings.py": 'ROOT_URLCONF = "shop.urls"\n',
        "shop/urls.py": f"{_URLS}urlpatterns = [\n{entries}]\n",
        "shop/views.py": "def store(a):\n    print(a)\n" + _repeated(count, view),
    }


def changed_statuses(size: int, is_head: bool) -> Files:
    route = f'@app.post("/r#")\ndef r#():\n    return "", {200 + is_head}\n'
    test = 'def test_#(client):\n    assert client.post("/r#").status_code == 200\n'
    return {
        "shop/api.py": "from flask import Flask\napp = Flask(__name__)\n" + _repeated(size, route),
        "tests/test_api.py": _repeated(size, test),
    }


def renamed_django_routes(size: int, is_head: bool) -> Files:
    entries = _repeated(size, f'    path("r#/", views.r#, name="{"new" if is_head else "old"}-#"),\n')
    test = 'def test_#(client):\n    assert client.get(reverse("old-#"))\n'
    return {
        "shop/settings.py": 'ROOT_URLCONF = "shop.urls"\n',
        "shop/urls.py": f"{_URLS}urlpatterns = [\n{entries}]\n",
        "shop/views.py": _repeated(size, "def r#(request):\n    return #\n"),
        "tests/test_views.py": "from django.urls import reverse\n" + _repeated(size, test),
    }


def new_model_fields(size: int, is_head: bool) -> Files:
    fields = _repeated(size * is_head, "    f# = models.IntegerField()\n")
    migration = "from django.db import migrations, models\nclass Migration(migrations.Migration):\n"
    files = {
        "shop/models.py": f"from django.db import models\nclass Order(models.Model):\n    pass\n{fields}",
        "shop/migrations/0001_initial.py": migration
        + '    operations = [migrations.CreateModel("Order", [])]\n',
    }
    if is_head:
        steps = _repeated(size, '        migrations.AddField("order", "f#", models.IntegerField()),\n')
        files["shop/migrations/0002_fields.py"] = (
            f'{migration}    dependencies = [("shop", "0001_initial")]\n    operations = [\n{steps}    ]\n'
        )
    return files


def changed_signatures(size: int, is_head: bool) -> Files:
    return {
        "shop/m.py": _repeated(size, f"def f#(a{', b' * is_head}):\n    return a\n"),
        "shop/use.py": "from shop import m\n" + _repeated(size, "def g#():\n    return m.f#(1)\n"),
    }


def renamed_variables(size: int, is_head: bool) -> Files:
    read = f'V# = os.environ["{"NEW" if is_head else "OLD"}_#"]\n'
    return {
        "shop/config.py": "import os\n" + _repeated(size, read),
        ".env.example": _repeated(size, "OLD_#=1\n"),
    }


SHAPES: list[Shape] = [
    edited_assertions,
    dropped_assertions,
    weakened_assertions,
    edited_steps,
    edited_tests,
    replaced_tests,
    edited_rows,
    moved_routes,
    new_write_routes,
    new_django_routes,
    changed_statuses,
    renamed_django_routes,
    new_model_fields,
    changed_signatures,
    renamed_variables,
]
