"""Seeded damage to our own source: extraction never crashes, and chunks and words agree with the file."""

import random
from pathlib import Path

import pytest

import blastradius
from tests.syntax.agreement import disagreements

AWKWARD = [
    "class A: x = 1; y = 2\nz = 3; w = 4\n",
    "x = (1,\n 2); y = (3,\n 4)\n",
    "class A(\n    B,  # type: ignore\n    C,\n):\n    x = 1\n",
    '"""A class method (see below"""\nclass Real(Base): pass\n',
    "class A(f(lambda: 1), B): pass\n",
    "def \\\n f(): pass\nclass \\\n A \\\n (B): pass\n",
    "x = a. b\ny = a.\\\n  c\nz = (a.  # why\n  d)\n",
    "class A:\n  @(\n    wrap\n  )\n  def f(self): pass\n  @\\\n  wrap\n  def g(self): pass\n",
    "@(\n  wrap\n)\nclass A:\n    x = 1\n",
    "x = 1 \\\n\ny = 2\n",
    "x = 1; \\\ny = 2\nclass A: \\\n  z = 1\n",
    "class A:\n\tclass B:\n\t\tx = 1\n\f\n\ty = 2\n",
    "class A:\n    x = 1;\n    y = 'é'; z = 2\n",
    "class A(B if 0 else\n  'ééééééé'): x = 1\n",
    "from a import (b,  # (c)\n  d)\nimport e.\\\n  f\n",
    "x = f'''\n  {a.b}\n{c}'''\n",
]
INSERTS = [*"\n\t\f ;:\\#'\"()[]{},.@é\0\r", "\\\n", "\n\n", "; pass", "class A:", "'''", "print ", "0777"]


@pytest.mark.parametrize("source", AWKWARD)
def test_awkward_layouts(source):
    compile(source, "<awkward>", "exec")
    assert not disagreements(source.encode())


def damaged(chance, text):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(text) + 1)
        text = text[:at] + chance.choice(["", *INSERTS]) + text[at + chance.choice([0, 0, 1, 5]) :]
    return text


@pytest.mark.parametrize("seed", range(3))
def test_damaged_layouts(seed):
    chance = random.Random(seed)
    for _ in range(700):
        text = damaged(chance, "".join(chance.sample(AWKWARD, 2)))
        assert not disagreements(text.encode()), text


def test_our_own_source():
    for file in (Path(blastradius.__file__).parent / "syntax/facts").glob("*.py"):
        assert not disagreements(file.read_bytes()), file
