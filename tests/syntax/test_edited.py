import random

import pytest

from blastradius.syntax.facts.edited import extract_edited
from blastradius.syntax.facts.extraction import extract

SOURCE = '''\
import os

def plain(a):
    """One.

    def not_a_function():
    """
    return a

@first
@second(1,
        2)
async def decorated(a,
                    b):
    await a
    # a comment

def importing():
    from json import loads
    return loads

def publishing():
    global shared
    shared = 1

class Outer:
    size = 1

    def storing(self):
        self.held = 1
        return self

    @staticmethod
    def static(self):
        self.not_held = 1
        return self

    def plain(self):
        x = 1
        return x

    class Inner:
        def plain(self):
            x = 1
            return x

def nesting():
    def inner():
        return 1
    return inner

def plain(a):
    x = 1
    return x
'''
INSERTED = [
    *('"""', "'''", "x = (", ")", "\\", "", "# note", "\f", "if os:", "try:", "except: pass", "@added"),
    *("class Other:", "def other(self):", "self.new = 1", "import sys", "pass", "y = 2", 'print "old"'),
]


def edited(chance, lines):
    lines = list(lines)
    for _ in range(chance.randint(1, 3)):
        at, other = chance.randrange(len(lines)), chance.randrange(len(lines))
        match chance.choice(["insert", "insert", "around", "delete", "replace", "copy"]):
            case "insert":
                lines.insert(at, "    " * chance.randrange(3) + chance.choice(INSERTED))
            case "around":
                lines.insert(max(at, other), "'''")
                lines.insert(min(at, other), "    " * chance.randrange(3) + "'''")
            case "delete":
                del lines[at]
            case "replace":
                heads = [number for number, line in enumerate(lines) if line.startswith("class ")]
                lines[chance.choice(heads or [at])] = chance.choice(
                    ["def Outer(self):", "if os:", "class Z:"]
                )
            case "copy":
                lines[at:at] = lines[other : other + 4]
    return lines


@pytest.mark.parametrize("seed", range(2))
def test_an_outline_does_not_depend_on_the_version_that_was_seen_before(seed):
    chance, readable = random.Random(seed), 0
    for _ in range(150):
        versions = [SOURCE.split("\n"), edited(chance, SOURCE.split("\n"))]
        for before, after in (versions, reversed(versions)):
            content, earlier = "\n".join(after).encode(), extract("\n".join(before).encode())
            assert extract_edited(content, before, earlier).encode() == extract(content).encode()
        readable += not extract("\n".join(versions[1]).encode()).problem
    assert readable > 30
