"""Syntax that is newer or older than the host's."""

import ast
import re

import pytest

from blastradius.syntax.ancestry import span_of, text_of
from blastradius.syntax.facts.extraction import extract
from tests.syntax.agreement import disagreements, module_of

# Each call of `hit` must be found, with its argument, where it is written.
NEWER = [
    "def f[T](x: T = hit(1)): return hit(2)",
    "async def f[\n    T: (int, str),  # (why)\n    *Ts,\n    **P = ...,\n](x=hit(1)): hit(2)",
    "class A[T = int]: x = hit(1)",
    "class A[\n    T,\n](hit(1)):\n    def m[U](self): hit(2)",
    "type X = hit(1)",
    "class A:\n    type X[\n  T] = hit(1); y = hit(2)",
    "if x: type Größe[Ü] = hit(1)",
    'x = f"{d["k"]} {hit(1)}"',
    'x = f"{hit(1):{d["w"]}>{hit(2)}} {"\\n".join(hit(3))!r} {hit(4)=}".upper(); hit(5)',
    'x = f"{\n    hit(1)  # comment\n}{hit(2)}" + hit(3)',
    'x = f"{f"{f"{hit(1)}"}"} é {hit(2)}"',
    'x = ("a"\n     f"{d["\'"]}{hit(1)}"\n     f"{(hit(2), 1)}"), hit(3)',
    'x = f"""{"""a""" + hit(1)}"""',
    'x = f"""\n{"""a""" + hit(1)}\n"""',
    'x = f"{d["("]}{hit(1)}"',
    'x = t"a {hit(1)!r:>{hit(2)}} b", t"", rt"\\d{hit(3)}"',
    'x = (t"a{hit(1)}"\n  t"b" T"{hit(2)}")',
    'x = t"""\n  {hit(1)}\n  {hit(2)}"""',
    'def f():\n    return t"{(yield hit(1))}{hit(2), 3}"',
    "try: pass\nexcept A, B:\n    hit(1)",
    "try: pass\nexcept A, b.B, C: hit(1)",
    "try: pass\nexcept* A, B:hit(1)",
    "\f\ndef f[T](): hit(1)\n\f\n\fdef g[T](): hit(2)",
    "def f[T]():\n\tif x:\n\t\treturn f'{d['k']}', hit(1)",
    "lazy import a; hit(1)\nif x: lazy from.b import c; hit(2)\nlazy = hit(3)\nlazy \\\n  import d",
    "x = [*hit(1) for a in hit(2)], {*a.b for a in c}, f(*hit(3) for a in b), [*a, hit(4)]",
    "x = {**hit(1) for a, b in c}, {\n  **{**a for a in hit(2)}\n  for b in c}, hit(3)",
    "def f[T](): return{**hit(1) for a in b}, '[*a for a in b]', hit(2)",
    "match x:\n    case +1 | [\n  +2.5, -1+2j]: hit(1)",
]
OLDER = [
    'print "a", hit(1)',
    'if x: print"%s" % hit(1); print hit(2),',
    'print >>out, hit(1)\nprint "print x"',
    "exec hit(1) in scope",
    "try: pass\nexcept (A, B), error:\n    hit(1)\nexcept C, e: hit(2)\nprint x",
    'raise Error, "a %s" % (\n    hit(1))  # why',
    "x = `hit(1)` <> hit(2)",
    "x = 0777, 10L, 0xFFL, 1e-05, 0.05, 00, hit(1)",
    "x = ur'\\d', hit(1)\nur'''doc\n'''; hit(2)",
    "def f(async=False): return g(async=async), x.async, hit(1)",
]


@pytest.mark.parametrize("source", NEWER + OLDER)
def test_calls_stay_where_they_are_written(source):
    content = f"{source}\n".encode()
    module = module_of(content)
    assert not module.outline.problem
    calls = [
        node
        for chunk in module.chunks()
        for node in chunk.nodes
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "hit"
    ]
    written = [
        (number, found.start() + 1, found[0])
        for number, line in enumerate(source.split("\n"), 1)
        for found in re.finditer(r"hit\(\d\)", line)
    ]
    assert sorted((span_of(it).line, span_of(it).column, text_of(it)) for it in calls) == written
    assert not disagreements(content)


@pytest.mark.parametrize("source", OLDER)
def test_python_2_is_said_aloud(source):
    assert "Python 2" in extract(source.encode()).caveat


def test_old_spellings_keep_their_meaning():
    tree = ast.parse(extract(b"try: f(0777, async=1)\nexcept Error, e:\n    pass\n").rewritten)
    assert ast.unparse(tree) == "try:\n    f(511, async=1)\nexcept Error as e:\n    pass"


def test_several_exceptions_without_parentheses_are_all_caught():
    module = module_of(b"try: pass\nexcept KeyError, OSError:\n    pass\n")
    assert ast.unparse(module.chunk(0).statements[0].handlers[0].type) == "(KeyError, OSError)"


def test_type_parameters_are_remembered():
    outline = extract(b"x = 1\n@decorated\nclass A[T: int, *Ts]:\n    y: T\ntype B[U] = U\nz: T\n")
    assert [line for line in range(1, 7) if outline.is_type_parameter("T", line)] == [3, 4]
    assert outline.is_type_parameter("U", 5) and outline.type_parameters_at(3) == "T:int,*Ts"
    assert "B" in outline.bindings


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (b"x = 1\ndef f(:\n", "syntax error at line 2"),
        (b"def f[T](): pass\n\n\n\nx = = 1\ny = 2\n", "syntax error at line 5"),
        (b'x = f"{a}" +\n', "syntax error at line 1"),
        (b"x = 1\n<<<<<<< HEAD\ny = 1\n=======\ny = 2\n>>>>>>> other\n", "conflict markers at line 2"),
        (b'"""Never closed.\ndef f():\n    """Use `g`.\n    """\n', "syntax error at line 4"),
        (b"def f(a, (b, c)): pass\n", "Python 2"),
        (b"print 'a'\nf = lambda (a, b): a\n", "Python 2"),
        (b"if x:\n        a\n\tb\n", "Python 2"),
        ("x = 1\n".encode("utf-16"), "UTF-16"),
        ("x = 1\n".encode("utf-16-be"), "UTF-16"),
        (b"x = 1\ny = '\0'\n", "null byte at line 2"),
        (b"x = 1\n\ny = '\xe9'\n", "line 3 is not valid utf-8"),
        (b"# coding: nonsense\n", "unknown encoding"),
        (b"# coding: hex\n", "cannot be decoded"),
    ],
)
def test_what_cannot_be_read_names_its_cause(source, reason):
    problem = extract(source).problem
    assert reason in problem and ("Python 2" in problem) == (reason == "Python 2")
