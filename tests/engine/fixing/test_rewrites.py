import ast
import itertools

import pytest

from blastradius.rules.shared.rewrites import awaited, with_import_moved


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("from a import x", "from b import x"),
        ("from .import x as z", "from b import x as z"),
        ("from a import x as x", "from b import x as x"),
        ("from ..a.c import (\n    x,  # why\n)", "from b import (\n    x,  # why\n)"),
        ("from a import x, y as z", "from b import x\n  from a import y as z"),
        ("from a import y, x as z", "from b import x as z\n  from a import y"),
        ("from a import y, x  # noqa", "from b import x\n  from a import y  # noqa"),
        ("from a import (w, x, y)", "from b import x\n  from a import (w, y)"),
        ("from a import (y, x)", "from b import x\n  from a import (y)"),
        ("from a import y, \\\r\n    x", "from b import x\n  from a import y"),
        ("from a import x, x as z, y", "from b import x\n  from b import x as z\n  from a import y"),
        (
            "from a import (  # all\n    w,  # one\n    x,  # two\n    y,\n)",
            "from b import x  # two\n  from a import (  # all\n    w,  # one\n    y,\n)",
        ),
        ("from a import y as x", None),
        ("from a import *", None),
        ("import x", None),
        ("from a import (x", None),
    ],
)
def test_moving_an_import(statement, expected):
    assert with_import_moved(statement, "  ", "x", "b", "x") == expected


@pytest.mark.parametrize(
    ("statement", "module", "name", "expected"),
    [
        ("from a import x", ".b", "new", "from .b import new as x"),
        ("from a import x as new", "b", "new", "from b import new"),
        ("from a import é, x, y", "a", "new", "from a import é, new as x, y"),
        ("from a import x", "b", "Cart.x", None),
        ("from a import x", "my-scripts.b", "x", None),
    ],
)
def test_a_new_name_keeps_the_local_one(statement, module, name, expected):
    assert with_import_moved(statement, "", "x", module, name) == expected


@pytest.mark.parametrize("indent", ["    ", "    if z: "])
def test_every_layout_keeps_its_names_and_comments(indent):
    gaps = [", ", ",\n  ", ",  # one\n  ", "  # two\n  , ", ",\n  # three\n  "]
    ends = ["", ",\n", "  # four\n"]
    for (first, second), end, name in itertools.product(itertools.product(gaps, repeat=2), ends, "wxy"):
        statement = f"from a import (w{first}x{second}y{end})"
        moved = with_import_moved(statement, indent, name, "b", name)
        block = ast.parse(f"if z:\n{indent}{moved}\n").body[0].body
        imports = block[-1].body if indent.strip() else block
        homes = {alias.name: node.module for node in imports for alias in node.names}
        assert homes == {"w": "a", "x": "a", "y": "a", name: "b"}, moved
        assert moved.count("#") == statement.count("#"), moved


@pytest.mark.parametrize(
    ("expression", "needs_parentheses", "expected"),
    [
        ("db.load(\n  1\n)", False, "await db.load(\n  1\n)"),
        ("load()", True, "(await load())"),
        ("a() if b else c()", False, "await (a() if b else c())"),
        ("db\n  .load()", False, "await (db\n  .load())"),
    ],
)
def test_awaiting(expression, needs_parentheses, expected):
    assert awaited(expression, needs_parentheses) == expected
