"""Who uses a symbol, and how surely. A line that ends in `# CONFIDENCE` is a call of `lib.py`'s target."""

import re

import pytest

from tests.cases import program

FUNCTION = "-- pkg/__init__.py --\n-- pkg/lib.py --\ndef work(x=1): ...\n"
SERVICE = """
-- pkg/__init__.py --
-- pkg/lib.py --
class Service:
    def run(self): ...

class Unrelated:
    def run(self): ...

-- app.py --
import typing as t
from pkg.lib import Service, Unrelated
"""


def assert_calls(text, target):
    head = program(text)
    found = {
        (use.user.path, use.node.lineno): use.confidence
        for use in head.uses(head.symbol(target))
        if use.kind == "call"
    }
    marked = {
        (path, number): mark[1]
        for path in head.files.blobs
        for number, line in enumerate(head.module(path).lines, 1)
        if (mark := re.search(r"# (certain|likely|possible)$", line))
    }
    assert marked, "a case must expect something"
    assert found == marked


IMPORTS = {
    "from": "-- app.py --\nfrom pkg.lib import work\nwork()  # certain",
    "from as": "-- app.py --\nfrom pkg.lib import work as toil\ntoil()  # certain",
    "module": "-- app.py --\nimport pkg.lib\npkg.lib.work()  # certain",
    "module as": "-- app.py --\nimport pkg.lib as m\nm.work()  # certain",
    "from package": "-- app.py --\nfrom pkg import lib as m\nm.work()  # certain",
    "relative": "-- pkg/sub/app.py --\nfrom ..lib import work\nwork()  # certain",
    "relative module": "-- pkg/app.py --\nfrom . import lib\nlib.work()  # certain",
    "star": "-- app.py --\nfrom pkg.lib import *\nwork()  # certain",
    "in a function": "-- app.py --\ndef f():\n    from pkg.lib import work as w\n    return w()  # certain",
    "in a comprehension": "-- app.py --\nfrom pkg.lib import work\nX = [work(n) for n in (1,)]  # certain",
    "with a fallback": "-- app.py --\ntry:\n    from fast import work\nexcept ImportError:\n"
    "    from pkg.lib import work\nwork()  # likely",
    "chain of re-exports": "-- pkg/a.py --\nfrom .lib import work as first\n-- pkg/b.py --\n"
    "from .a import first as second\n-- app.py --\nfrom pkg import b\nb.second()  # certain",
    "cycle of stars": "-- pkg/a.py --\nfrom .b import *\nfrom .lib import *\n-- pkg/b.py --\n"
    "from .a import *\n"
    "work()  # certain\nmissing()",
    "submodule beside a star": "-- other/__init__.py --\nfrom . import lib\n"
    "-- other/lib.py --\ndef work(): ...\n"
    "-- pkg/__init__.py --\nfrom other import *\n-- app.py --\nfrom pkg import lib\nlib.work()  # certain",
    "assigned alias": "-- app.py --\nfrom pkg import lib\ntoil = lib.work\ntoil()  # certain",
    "shadowed": "-- app.py --\nfrom pkg.lib import work\ndef f(work):\n    work()\ndef g():\n"
    "    work()  # certain",
    "namesake": "-- other.py --\ndef work(): ...\nwork()\n-- app.py --\nfrom pkg.lib import work\n"
    "work()  # certain",
    "hidden by __all__": "-- pkg/a.py --\nfrom .lib import work\n__all__ = []\nwork()  # certain\n"
    "-- app.py --\nfrom pkg.a import *\nwork()",
    "partial": "-- app.py --\nfrom functools import partial\nfrom pkg.lib import work\n"
    "once = partial(work, 1)\nonce()  # certain",
    "table": "-- app.py --\nfrom pkg.lib import work\nJOBS = {'a': work, 'b': print}\n"
    "def f(key):\n    JOBS[key]()  # likely",
    "callback": "-- app.py --\nfrom pkg.lib import work\ndef twice(job):\n    job()  # likely\ntwice(work)",
    "getattr": "-- app.py --\nfrom pkg import lib\ngetattr(lib, 'work')()  # certain",
}


@pytest.mark.parametrize("case", IMPORTS.values(), ids=IMPORTS)
def test_ways_to_reach_a_function(case):
    assert_calls(FUNCTION + case, "pkg/lib.py::work")


RECEIVERS = {
    "constructed": "Service().run()  # certain\nUnrelated().run()",
    "local": "def f():\n    s = Unrelated()\n    s.run()\n    s = Service()\n    s.run()  # certain",
    "either branch": "def f(c):\n    s = Service()\n    if c:\n        s = Unrelated()\n"
    "    s.run()  # likely",
    "annotated": "def f(s: Service, u: Unrelated):\n    s.run()  # certain\n    u.run()",
    "quoted optional": "def f(s: 't.Optional[Service]'):\n    s.run()  # certain",
    "union": "def f(s: Service | Unrelated):\n    s.run()  # likely",
    "alias": "Maybe = Service | None\ndef f(s: Maybe):\n    s.run()  # certain",
    "list": "def f(many: list[Service]):\n    for s in many:\n        s.run()  # certain",
    "dict": "def f(d: dict[Unrelated, Service]):\n    for u, s in d.items():\n        u.run()\n"
    "        s.run()  # certain",
    "tuple": "def pair():\n    return Unrelated(), Service()\nu, s = pair()\nu.run()\ns.run()  # certain",
    "type variable": "T = t.TypeVar('T')\ndef make(kind: type[T]) -> T: ...\nmake(Service).run()  # certain\n"
    "make(Unrelated).run()",
    "generic": "T = t.TypeVar('T')\nclass Box(t.Generic[T]):\n    def get(self) -> T: ...\n"
    "def f(a: Box[Service], b: Box[Unrelated]):\n    a.get().run()  # certain\n    b.get().run()",
    "Self": "class Base:\n    def copy(self) -> t.Self: ...\nclass Both(Base, Service): ...\n"
    "Both().copy().run()  # certain",
    "protocol": "class Runs(t.Protocol):\n    def run(self): ...\ndef f(r: Runs):\n    r.run()  # likely",
    "factory": "def make():\n    return Service()\nmake().run()  # certain",
    "identity": "def same(x):\n    return x\nsame(Service()).run()  # certain\nsame(Unrelated()).run()",
    "attribute of a base": "class A:\n    def __init__(self):\n        self.s = Service()\nclass B(A):\n"
    "    def f(self):\n        self.s.run()  # certain",
    "argument": "def f(x):\n    x.run()  # likely\nf(Service())",
    "injected": "class A:\n    def __init__(self, x):\n        self.x = x\n    def f(self):\n"
    "        self.x.run()  # likely\nA(Service())",
    "with": "class Open:\n    def __enter__(self):\n        return Service()\nwith Open() as s:\n"
    "    s.run()  # certain",
    "isinstance": "def f(x):\n    if isinstance(x, Unrelated):\n        return x.run()\n"
    "    assert isinstance(x, Service)\n    x.run()  # certain",
    "class attribute": "class A:\n    kind = Service\n    def f(self):\n        self.kind().run()  # certain",
    "property": "class A:\n    @property\n    def s(self):\n        return Service()\nA().s.run()  # certain",
    "proxy": "class Lazy:\n    def __init__(self):\n        self.target = Service()\n"
    "    def __getattr__(self, name):\n        return getattr(self.target, name)\nLazy().run()  # likely",
    "super": "class Child(Service):\n    def run(self):\n        super().run()  # certain\nChild().run()",
    "cls": "class Child(Service):\n    @classmethod\n    def f(cls, it):\n        cls.run(it)  # certain",
    "C3": "class Left(Service): ...\nclass Right(Service):\n    def run(self): ...\n"
    "class Low(Left, Right): ...\n"
    "Low().run()\nLeft().run()  # certain",
    "mixin": "class Mixin:\n    def f(self):\n        self.run()  # likely\nclass Host(Mixin, Service): ...",
    "name alone": "def f(x):\n    x.run()  # possible",
    "named after its class": "def f(service):\n    service.run()  # likely",
    "from the standard library": "import subprocess\nsubprocess.run()\nService.run(Service())  # certain",
    "loop that feeds itself": "def f(s: Service):\n    while s:\n        s.run()  # likely\n"
    "        s = s.next",
}


@pytest.mark.parametrize("case", RECEIVERS.values(), ids=RECEIVERS)
def test_receivers(case):
    assert_calls(SERVICE + case, "pkg/lib.py::Service.run")


UNNAMED = {
    "A.__init__": "class A:\n    def __init__(self): ...\n    @classmethod\n    def new(cls):\n"
    "        return cls()  # certain\nclass B(A): ...\nclass C(A):\n    def __init__(self):\n"
    "        super().__init__()  # certain\nB()  # certain\nC()",
    "B.step": "class A:\n    def step(self): ...\n    def f(self):\n        self.step()  # likely\n"
    "class B(A):\n    def step(self): ...\nA().step()",
    "A.size": "class A:\n    @property\n    def size(self): ...\nA().size  # certain",
    "A.__add__": "class A:\n    def __add__(self, other): ...\nA() + 1  # certain\n1 + 2",
    "A.__exit__": "class A:\n    def __exit__(self, *e): ...\nwith A():  # certain\n    pass",
    "A.__iter__": "class A:\n    def __iter__(self): ...\n[x for x in A()]  # certain",
    "A.__call__": "class A:\n    def __call__(self): ...\na = A()\na()  # certain",
    "A.__get__": "class A:\n    def __get__(self, *a): ...\nclass B:\n    x = A()\nB().x  # certain",
    "A.__init_subclass__": "class A:\n    def __init_subclass__(cls): ...\nclass B(A): ...  # certain",
    "Meta.__new__": "class Meta(type):\n    def __new__(*a): ...\nclass B(metaclass=Meta): ...  # certain",
    "deco": "def deco(f):\n    return f\n@deco  # certain\ndef g(): ...",
    "V.visit_Add": "class Base:\n    def visit(self, n):\n        getattr(self, f'visit_{n}')()  # likely\n"
    "class V(Base):\n    def visit_Add(self): ...",
    "plugin": "ALL = []\ndef register(f):\n    ALL.append(f)\n    return f\n@register\ndef plugin(): ...\n"
    "def main():\n    for each in ALL:\n        each()  # likely",
    "_show_int": "from functools import singledispatch\n@singledispatch\ndef show(x): ...\n@show.register\n"
    "def _show_int(x: int): ...\nshow(1)  # likely",
}


@pytest.mark.parametrize(("target", "case"), UNNAMED.items(), ids=UNNAMED)
def test_calls_that_do_not_name_their_callee(target, case):
    assert_calls(f"-- app.py --\n{case}", f"app.py::{target}")


def test_stub_gives_the_return_type():
    stubbed = "from pkg.fast import make\nmake().run()  # certain\n-- pkg/fast.py --\ndef make():\n"
    stub = "    return eval('x')\n"
    stub += "-- pkg/fast.pyi --\nfrom pkg.lib import Service\ndef make() -> Service: ..."
    assert_calls(SERVICE + stubbed + stub, "pkg/lib.py::Service.run")


def test_fixture_gives_the_type_of_a_parameter():
    tests = (
        "-- tests/conftest.py --\nimport pytest\nfrom pkg.lib import Service\n@pytest.fixture\ndef it():\n"
        "    yield Service()\n-- tests/test_it.py --\ndef test_runs(it):\n    it.run()  # likely"
    )
    assert_calls(SERVICE + tests, "pkg/lib.py::Service.run")


def test_function_that_is_only_handed_on_is_a_reference():
    head = program(
        FUNCTION + "-- app.py --\nfrom pkg.lib import work\nsorted([], key=work)\nJOB = 'pkg.lib.work'"
    )
    assert [use.kind for use in head.uses(head.symbol("pkg/lib.py::work"))] == [
        "import",
        "reference",
        "string",
    ]


LAYOUTS = {
    "src": ("src/shop/tax.py", "-- src/shop/__init__.py --\n-- tests/test_tax.py --\n", "certain"),
    "backend": ("backend/shop/tax.py", "-- backend/shop/__init__.py --\n-- scripts/run.py --\n", "certain"),
    "workspace": ("packages/a/src/shop/tax.py", "-- packages/b/src/cart/main.py --\n", "certain"),
    "no __init__": ("shop/tax.py", "-- main.py --\n", "certain"),
    "repeated name": (
        "shop/shop/tax.py",
        "-- shop/shop/__init__.py --\n-- shop/shop/cart.py --\n",
        "certain",
    ),
    "own root first": ("a/shop/tax.py", "-- b/shop/tax.py --\ndef rate(): ...\n-- a/main.py --\n", "certain"),
    "ambiguous": ("a/src/shop/tax.py", "-- b/src/shop/tax.py --\ndef rate(): ...\n-- main.py --\n", "likely"),
    "by setting": (
        "x/y/shop/tax.py",
        '-- blastradius.toml --\nimport-roots = ["x/y"]\n-- main.py --\n',
        "certain",
    ),
}


@pytest.mark.parametrize(("home", "importer", "confidence"), LAYOUTS.values(), ids=LAYOUTS)
def test_import_roots(home, importer, confidence):
    text = f"-- {home} --\ndef rate(): ...\n{importer}from shop.tax import rate\nrate()  # {confidence}"
    assert_calls(text, f"{home}::rate")


@pytest.mark.parametrize(
    ("path", "is_test"),
    [
        ("tests/helpers.py", True),
        ("app/tests.py", True),
        ("conftest.py", True),
        ("testing/util.py", True),
        ("latest/util.py", False),
        ("pkg/contest.py", False),
        ("pkg/test/client.py", False),
    ],
)
def test_what_is_test_code(path, is_test):
    assert program(FUNCTION).layout.is_test(path) is is_test


def test_plain_folder_named_after_a_tool_does_not_hide_the_tool():
    head = program("-- alembic/env.py --\n-- alembic/versions/a.py --\nfrom alembic import op\nop")
    (statement,) = head.module("alembic/versions/a.py").chunk_at(2).statements
    assert head.outside_names(statement.value) == ["alembic.op"]


def test_metaclass_is_called_by_every_subclass_however_many():
    heirs = "".join(
        f"-- use{n}.py --\nfrom app import Base\nclass C(Base): ...  # certain\n" for n in range(40)
    )
    text = "-- app.py --\nimport abc\nclass Meta(abc.ABCMeta):\n    def __init__(*a): ...\n"
    text += "class Base(metaclass=Meta): ...  # certain\n"
    assert_calls(text + heirs, "app.py::Meta.__init__")


@pytest.mark.parametrize(
    ("fork", "confidence"),
    [
        (
            "if a:\n        it = Service()\n    elif b:\n        return\n    else:\n        it = Service()",
            "certain",
        ),
        ("try:\n        it = Service()\n    except OSError:\n        it = Service()", "certain"),
        ("if a:\n        it = Service()\n    elif b:\n        it = Service()", "likely"),
        ("try:\n        it = Service()\n    except OSError:\n        pass", "likely"),
        ("for _ in a:\n        it = Service()", "likely"),
    ],
)
def test_value_that_every_branch_replaces_is_gone(fork, confidence):
    code = f"def use(a, b):\n    it = Unrelated()\n    {fork}\n    it.run()  # {confidence}\n"
    assert_calls(SERVICE + code, "pkg/lib.py::Service.run")


def test_name_of_a_receiver_does_not_make_a_called_method_a_property():
    text = """
-- bound.py --
class BoundWidget:
    @property
    def label_id(self): ...
-- widgets.py --
class Widget:
    def label_id(self, base): ...
-- app.py --
def use(widget):
    widget.label_id("x")  # possible
def read(widget):
    return widget.label_id  # likely
"""
    assert_calls(text, "bound.py::BoundWidget.label_id")
