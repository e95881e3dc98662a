"""What real projects bring is analyzed, and what is past a limit is skipped in the same way everywhere."""

import json
import resource
import subprocess
from functools import partial

import pytest

from blastradius.model.limits import MAX_FILE_BYTES, MAX_FILE_MARKS, MAX_NESTING
from blastradius.syntax.facts.extraction import extract
from blastradius.syntax.facts.workers import Workers
from tests.cases import analyze_files
from tests.support import PRODUCT

BEFORE, AFTER = "def rate(a): return a\n", "def rate(a, b): return a\n"
LARGE = {
    "elif": "def f(x):\n    if x: pass\n"
    + "".join(f"    elif x == {number}: return {number}\n" for number in range(600))
    + "    else: return lib.rate(1), EDIT\n",
    "sum": "def f(x):\n    return lib.rate(1)" + " + x" * 2000 + " + EDIT\n",
    "chain": "class Q:\n    def m(self, a): return self\ndef f():\n    return Q().m(lib.rate(1))"
    + ".m(1)" * 500
    + ".m(EDIT)\n",
    "table": "TABLE = [\n" + "".join(f"    {it},\n" for it in range(100_000)) + "    lib.rate(1), EDIT]\n",
}
TOO_MUCH = {
    "deep.py": ("x = a" + " + a" * (MAX_NESTING + 1), "nested"),
    "deeper.py": ("x = a" + ".a" * 50_000, "nested"),
    "prefixes.py": ("x = " + "-" * 50_000 + "a", "nested"),
    "brackets.py": ("x = " + "(" * 201 + ")" * 201, "nested"),
    "blocks.py": ("".join(" " * depth + "if x:\n" for depth in range(101)) + " " * 101 + "pass", "nested"),
    "newer.py": ("type X = a" + " | a" * (MAX_NESTING + 1), "nested"),
    "dense.py": ("x = [" + "1," * 3 * MAX_FILE_MARKS + "]", "limit of 1,000,000"),
    "long.py": ("#" * (MAX_FILE_BYTES + 1), "limit of 8 MiB"),
}


@pytest.mark.parametrize("shape", LARGE)
def test_large_code_is_analyzed(shape):
    text = "import lib\n" + LARGE[shape]
    report = analyze_files(
        {"lib.py": BEFORE, "large.py": text.replace("EDIT", "0")},
        {"lib.py": AFTER, "large.py": text.replace("EDIT", "1")},
    )
    assert report.is_complete and not report.skipped
    errors = [(it.pattern, it.path) for it in report.findings if it.level == "error"]
    assert errors == [("required-param-added", "large.py")]


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def test_past_a_limit_the_file_is_skipped_whatever_the_cache_holds(repo):
    repo.commit({"lib.py": BEFORE, "app.py": "import lib\nlib.rate(1)\n"})
    repo.write({"lib.py": AFTER, **{path: text.encode() for path, (text, _) in TOO_MUCH.items()}})
    command = [*PRODUCT, "analyze", "--format", "json"]
    cold, warm, without = (
        subprocess.run([*command, *flags], cwd=repo.path, capture_output=True, preexec_fn=cap).stdout
        for flags in ([], [], ["--no-cache"])
    )
    assert cold == warm == without
    report = json.loads(cold)
    reasons = {it["path"]: it["reason"] for it in report["skipped"]}
    assert reasons.keys() == TOO_MUCH.keys()
    assert [path for path, (_, cause) in TOO_MUCH.items() if cause not in reasons[path]] == []
    assert [it["path"] for it in report["findings"] if it["level"] == "error"] == ["app.py"]


def test_a_long_chain_is_skipped_on_a_stack_as_small_as_on_windows(repo):
    repo.commit({"lib.py": BEFORE})
    repo.write({"sum.py": "x = a" + " + a" * 30_000})
    small_stack = partial(resource.setrlimit, resource.RLIMIT_STACK, (2_000_000, 2_000_000))
    command = [*PRODUCT, "analyze", "--format", "json"]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, preexec_fn=small_stack)
    assert "nested" in json.loads(done.stdout)["skipped"][0]["reason"]


def test_the_limit_lies_at_the_same_depth_in_a_worker_and_deep_in_the_stack():
    padding = "#" * 100_000
    contents = [f"x = a{'+a' * (MAX_NESTING + it)}{padding}".encode() for it in (-3, -2, -1, 0, 3000)]

    def far_down(frames):
        return far_down(frames - 1) if frames else [extract(it) for it in contents]

    workers = Workers()
    shared_out = workers.extract_all(contents, lambda _: None)
    workers.close()
    outlines = far_down(700)
    assert [it.encode() for it in outlines] == shared_out
    assert [bool(it.problem) for it in outlines] == [False, False, True, True, True]
