"""The flow index, on written cases and against real runs of random functions."""

import ast
import random
import sys
from contextlib import suppress
from itertools import product

import pytest

from blastradius.syntax.ancestry import nodes_in
from blastradius.syntax.flow import UNBOUND, bindings_at, conditions_at, is_reachable
from tests.cases import program


def uses(body):
    """The arguments of each `use(...)` in a function with this body."""
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    text = f"-- a.py --\nimport sys; from contextlib import suppress as ignoring\ndef f(c, d):\n{lines}"
    calls = nodes_in(program(text).symbol("a.py::f"), ast.Call)
    return [call.args[0] for call in calls if getattr(call.func, "id", "") == "use"]


def lines_of(use):
    """The lines of the body whose bindings reach the use, and 0 for none."""
    return [0 if binding is UNBOUND else binding.lineno - 2 for binding in bindings_at(use)]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if c:\n    x = 1\nuse(x)", [0, 2]),
        ("x = 1\ndel x\nuse(x)", [0]),
        ("use(x)\nx = 1", [0]),
        ("x = 1\nx += 1\nuse(x)", [1, 2]),
        ("x = 1\nif c:\n    x = 2\n    sys.exit()\nuse(x)", [1]),
        ("x = 1\nwhile c:\n    use(x)\n    x = 2", [1, 4]),
        ("try:\n    x = c()\nexcept E:\n    use(x)", [0]),
        ("try:\n    x = c()\nfinally:\n    d()\nuse(x)", [2]),
        ("try:\n    c()\nexcept E as x:\n    pass\nuse(x)", [0]),
        ("with ignoring(E):\n    x = c()\nuse(x)", [0, 2]),
        ("with c:\n    x = d()\nuse(x)", [2]),
        ("x = 1\n[x for x in c]\nuse(x)", [1]),
        ("x = 1\nif c and (x := d()):\n    use(x)", [2]),
        ("x = 1\ndef g():\n    pass\nh = lambda: use(x)\nx = 2", [1, 5]),
        ("c.size = 1\nif d:\n    c = d\nuse(c.size)", [1, 3]),
        ("c['a'] = 1\nc['b'] = 2\nuse(c['a'])", [1]),
    ],
)
def test_bindings(body, expected):
    assert lines_of(*uses(body)) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if not c:\n    sys.exit()\nuse(0)", [("c", True)]),
        ("if c:\n    with d:\n        return\nuse(0)", [("c", False)]),
        ("if c or d:\n    return\nuse(0)", [("d", False), ("c", False)]),
        ("if c and d:\n    return\nuse(0)", [("c and d", False)]),
        ("if c:\n    d.skip()\nuse(0)", []),
        ("[use(x) for x in c if x]", [("x", True)]),
        ("while c:\n    if d:\n        break\nuse(0)", []),
    ],
)
def test_conditions(body, expected):
    assert [(ast.unparse(test), outcome) for test, outcome in conditions_at(*uses(body))] == expected


def test_reachability():
    body = "use(0)\nwhile True:\n    if c:\n        return\n        use(1)\nuse(2)"
    assert list(map(is_reachable, uses(body))) == [True, False, False]


def random_block(chance, depth, in_loop=False):
    def inner(loop=in_loop):
        return [f"    {line}" for line in random_block(chance, depth - 1, loop)]

    lines = []
    for _ in range(chance.randint(1, 3)):
        simple = ["x = line()", "use(x)", "use(x)", "risk()", "return"]
        kind = chance.choice(
            [*simple, *["break", "continue"] * in_loop, *["if", "for", "try"] * (2 * (depth > 0))]
        )
        if kind == "if":
            lines += ["if c():", *inner(), "else:", *inner()]
        elif kind == "for":
            lines += ["for _ in d():", *inner(True), "else:", *inner()]
        elif kind == "try":
            lines += ["try:", *inner(), "except KeyError:", *inner(), "finally:", "    use(x)"]
        else:
            lines.append(kind)
    return lines


@pytest.mark.parametrize("seed", range(60))
def test_what_a_run_sees_is_among_the_bindings(seed):
    body = "\n".join(["x = line()", *random_block(random.Random(seed), 3), "use(x)"])
    predicted = {use.lineno - 2: lines_of(use) for use in uses(body)}
    seen = set()
    for choices in product([False, True], repeat=6):
        seen |= run(body, list(choices))
    assert all(bound in predicted[line] for line, bound in seen), body


def run(body, choices):
    """The line of each use that runs, with the line that gave `x` its value."""
    seen = set()

    def choose():
        return bool(choices and choices.pop())

    def line(above=1):
        return sys._getframe(above).f_lineno - 1

    names = {
        "line": line,
        "use": lambda bound: seen.add((line(2), bound)),
        "risk": lambda: {False: 0}[choose()],
    }
    exec("def f(c, d):\n" + "".join(f"    {text}\n" for text in body.split("\n")), names)
    with suppress(KeyError):
        names["f"](choose, lambda: range(choose() + choose()))
    return seen
