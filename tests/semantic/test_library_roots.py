"""A program whose imports go on into read-only library trees."""

import ast

import pytest

from blastradius.diff.impact.patch_impact import impact_of
from blastradius.diff.patch import Patch
from blastradius.model.settings import Settings
from blastradius.semantic.loader import Loader
from blastradius.semantic.program import Program
from blastradius.storage.cache.store import Cache
from blastradius.syntax.ancestry import nodes_in
from tests.cases import snapshot

STUBS = {
    "kit/__init__.pyi": "from .forms import Form as Form",
    "kit/forms.pyi": "from core import Base\nclass Form(Base): ...",
}
INSTALLED = {
    "core.py": "class Base:\n def save(self): self.check()\n def check(self): ...\n"
    "def run(job): job()\nBase().save()",
    "kit/__init__.py": "",
    "kit/hidden.py": "def go(): ...",
    "shop/__init__.py": "",
    "shop/extra.py": "def go(): ...",
    "spaced/inner.py": "def go(): ...",
}
PROJECT = {
    "shop/__init__.py": "",
    "shop/forms.py": "import kit\nclass Order(kit.Form):\n def check(self): return 1\n"
    "def submit(): Order().save()",
    "shop/jobs.py": "from core import run\ndef nightly(): ...\ndef start(): run(nightly)",
}


def programs(*projects):
    loader, libraries = Loader(Cache.open("tests", enabled=False)), [snapshot(STUBS), snapshot(INSTALLED)]
    return Program.of([*map(snapshot, projects)], Settings(), loader, libraries=libraries)


def test_a_class_inherits_across_roots():
    (program,) = programs(PROJECT)
    lineage = program.classes.lineage(program.symbol("shop/forms.py::Order"))
    assert [program.dotted_name(cls) for cls in lineage] == [
        "shop.forms.Order",
        "kit.forms.Form",
        "core.Base",
    ]
    assert not program.names.own_imports


@pytest.mark.parametrize(
    ("module", "callees"),
    [("spaced.inner", ["../site-packages1/spaced/inner.py::go"]), ("kit.hidden", []), ("shop.extra", [])],
)
def test_the_first_root_that_has_a_package_answers_for_all_of_it(module, callees):
    (program,) = programs({**PROJECT, "main.py": f"from {module} import go\ngo()"})
    (call,) = nodes_in(program.module("main.py").scope, ast.Call)
    assert [callee.symbol.id for callee in program.callees(call)] == callees


@pytest.mark.parametrize(
    ("symbol", "user"),
    [("../site-packages1/core.py::Base.save", "submit"), ("shop/jobs.py::nightly", "start")],
)
def test_users_are_searched_for_in_the_project_alone(symbol, user):
    (program,) = programs(PROJECT)
    assert [use.user.name for use in program.uses(program.symbol(symbol))] == [user]


def test_changes_and_impact_stay_in_the_project():
    edited = {**PROJECT, "shop/forms.py": PROJECT["shop/forms.py"].replace("return 1", "return 2")}
    patch = Patch(*programs(PROJECT, edited), ["shop/forms.py"])
    assert [symbol.id for symbol in impact_of(patch).walk.reached] == ["shop/forms.py::Order.check"]
