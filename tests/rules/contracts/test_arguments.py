import pytest

from tests.cases import analyze_files
from tests.rules.edited import check_edit

# Old parameters, new parameters, the call's arguments, and the finding.
CONTRACTS = [
    ("a", "a, b", "1", "required-param-added error"),
    ("a, b=1", "a, b", "1", "required-param-added error"),
    ("a", "a, *, b", "*items", "required-param-added error"),
    ("a, b", "a, x, b", "1, 2", "required-param-added error"),
    ("a", "x, a", "a=1", "required-param-added error"),
    ("a", "a, b", "**{'a': 1}", "required-param-added error"),
    ("a", "a, b", "*items", ""),
    ("a", "a, b", "1, **named", ""),
    ("a", "a, b=1", "1", ""),
    ("a, b", "a, b, c=1", "1", ""),
    ("a, to", "a, recipient", "1, to=2", "params-renamed error"),
    ("a, to, **more", "a, recipient, **more", "1, to=2", "params-renamed error"),
    ("a, to=0, **more", "a, recipient=0, **more", "1, to=2", "params-renamed warning"),
    ("a, timeout=1", "a, *, timeout_ms=1000", "1, timeout=2", "params-renamed error"),
    ("a, to", "a, recipient", "1, 2", ""),
    ("a, /", "b, /", "1", ""),
    ("a, loud=False", "a, timeout=30", "1, loud=True", "param-removed error"),
    ("a, b", "a", "1, 2", "param-removed error"),
    ("a, b", "b", "1, b=2", "param-removed error"),
    ("a, **more", "a", "1, b=2", "param-removed error"),
    ("*parts", "first", "1, 2", "param-removed error"),
    ("a, b=1", "a, **more", "1, b=2", ""),
    ("a, b=1", "a, *, b=1", "1, 2", "param-kind-changed error"),
    ("a, b", "a, /, b", "a=1, b=2", "param-kind-changed error"),
    ("a, b", "b, a", "x, y", "param-order-changed warning"),
    ("a, b=1", "a, x=0, b=1", "1, 2", "param-order-changed warning"),
    ("a, b", "b, a", "a=1, b=2", ""),
    ("a, b", "b, a", "b, a", ""),
    ("a, b", "b, a", "0, 0", ""),
    ("a, b=1", "a, b=2", "1", "default-changed note"),
    ("a, b=1", "a, b=2", "1, 5", ""),
    ("a, b=3600", "a, b=60 * 60", "1", ""),
]
SPELLINGS = [
    ("from shop.tax import rate", "rate"),
    ("from shop.tax import rate as levy", "levy"),
    ("from shop import rate", "rate"),
    ("import shop as s", "s.rate"),
]


@pytest.mark.parametrize(("statement", "callee"), SPELLINGS)
@pytest.mark.parametrize(("old", "new", "arguments", "finding"), CONTRACTS)
def test_a_contract_change_behind_every_spelling(old, new, arguments, finding, statement, callee):
    files = {
        "shop/__init__.py": "from .tax import rate\n",
        "cart.py": f"{statement}\ndef total(a, b, x, y, items, named):\n    return {callee}({arguments})\n",
    }
    report = analyze_files(*({**files, "shop/tax.py": f"def rate({it}): ...\n"} for it in (old, new)))
    found = [f"{it.pattern} {it.level}" for it in report.findings if it.path == "cart.py"]
    assert found == [finding] * bool(finding)


CALLERS = {
    "dotted import": "import shop.tax\nshop.tax.rate(1) @",
    "module alias": "import shop.tax as t\nt.rate(1) @",
    "star through a chain with a cycle": "from shop.api import *\nrate(1) @",
    "import in a function": "def f():\n    from shop import tax\n    return tax.rate(1) @",
    "import in try": "try:\n    from shop.tax import rate\nfinally:\n    pass\n[rate(n) for n in ()] @",
    "lambda as a default": "from shop.tax import rate\ndef f(g=lambda: rate(1)): ... @",
    "variable": "from shop.tax import rate\ndef f():\n    g = rate\n    return g(1) @",
    "own callback": "from shop.tax import rate\ndef run(g):\n    return g(1) @\nrun(rate)",
    "partial": "from functools import partial\nfrom shop.tax import rate\ng = partial(rate, 1)\ng() @",
    "completed partial": "from functools import partial\nfrom shop.tax import rate\npartial(rate, 1)(2)",
    "pool": "from shop.tax import rate\ndef f(p):\n    p.submit(rate, 1) @\n    p.submit(rate, 1, 2)",
    "thread": "from threading import Thread\nfrom shop.tax import rate\nThread(target=rate, args=(1,)) @",
    "key": "from shop.tax import rate\nsorted([], key=rate) @",
    "map": "from shop.tax import rate\nmap(rate, [1]) @\nmap(rate, [1], [2])",
    "own submit": "from shop.tax import rate\ndef submit(g, a):\n    return g(a, 2)\nsubmit(rate, 1)",
    "getattr": "from shop import tax\ngetattr(tax, 'rate')(1) @",
    "local dict": "from shop.tax import rate\ndef f():\n    named = {'a': 1}\n    rate(**named) @",
    "filled dict": "from shop.tax import rate\ndef f():\n    d = {'a': 1}\n    d['b'] = 2\n    rate(**d)",
    "namesake": "def rate(a): ...\nrate(1)",
    "shadowed": "from shop.tax import rate\ndef f(rate):\n    return rate(1)",
    "raises": "import pytest\nfrom shop.tax import rate\nwith pytest.raises(TypeError):\n    rate(1)",
    "other error": "import pytest\nfrom shop.tax import rate\nwith pytest.raises(KeyError):\n    rate(1) @",
    "assertRaises": "from shop.tax import rate\ndef f(t):\n    t.assertRaises(TypeError, lambda: rate(1))",
    "nested": "from shop.tax import rate\ndef f(t):\n    def g(): rate(1)\n    t.raises(TypeError, g)",
    "handler": "from shop.tax import rate\ntry:\n    rate(1)\nexcept (OSError, TypeError):\n    rate(1, 2)",
    "catch-all": "from shop.tax import rate\ntry:\n    rate(1) @\nexcept Exception:\n    raise",
    "suppress": "import contextlib as c\nfrom shop.tax import rate\nwith c.suppress(TypeError):\n    rate(1)",
}


@pytest.mark.parametrize("name", CALLERS)
def test_every_way_to_reach_a_function(name):
    caller = CALLERS[name].replace("@", " #! required-param-added")
    library = """
-- shop/__init__.py --
from .api import *
-- shop/api.py --
from shop import *
from .tax import *
-- shop/tax.py --
<def rate(a): ...
>def rate(a, b): ...
"""
    check_edit("required-param-added", f"{library}-- cart.py --\n{caller}\n")


@pytest.mark.parametrize(
    "start",
    [b"\xef\xbb\xbf", b"# coding: latin-1\n# \xe9\n", b"# \xc3\xa9\r\n"],
    ids=["bom", "coding", "crlf"],
)
def test_a_caller_in_any_encoding_is_read_and_a_broken_file_is_listed(start):
    files = {
        "cart.py": start + b"from tax import rate\nrate(1)\n",
        "old.py": "from tax import rate\nrate(1\n",
    }
    report = analyze_files(*({**files, "tax.py": f"def rate({it}): ...\n"} for it in ("a", "a, b")))
    assert [it.path for it in report.findings if it.level == "error"] == ["cart.py"]
    assert [it.path for it in report.skipped] == ["old.py"]


def test_the_search_for_broken_calls_has_no_bound():
    files = {f"user{number}.py": f"from tax import rate\nrate({number})\n" for number in range(300)}
    report = analyze_files(*({**files, "tax.py": f"def rate({it}): ...\n"} for it in ("a", "a, b")))
    assert sum(it.pattern == "required-param-added" for it in report.findings) == 300


def test_notes_that_rest_on_a_shared_name_are_bounded_and_the_cut_is_said():
    library = "class Job:\n    def get(self{}): ...\nclass Race:\n    def get(self): ...\n"
    user = "def f(thing):\n" + "    thing.get()\n" * 25
    report = analyze_files(*({"use.py": user, "m.py": library.format(it)} for it in ("", ", a")))
    assert [it.level for it in report.findings if it.pattern == "required-param-added"] == ["note"] * 8
    assert any("calls that may mean Job.get" in it.message for it in report.notices)


def test_a_call_that_only_a_type_checker_is_to_refuse_is_no_finding():
    check_edit(
        "param-kind-changed",
        """
        -- m.py --
        <def put(item): ...
        >def put(item, /): ...
        -- tests/test_types.py --
        from m import put
        def refused():
            put(item=1)  # type: ignore
        def helper():
            put(item=2)  # type: ignore  #! param-kind-changed error
        def test_put():
            helper()
            put(item=3)  # type: ignore  #! param-kind-changed error
        """,
    )
