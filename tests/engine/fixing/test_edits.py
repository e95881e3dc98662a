import os
import stat

import pytest

from blastradius.engine.fixing.plan import plan_edits
from blastradius.engine.fixing.rounds import fix_in_memory
from blastradius.engine.fixing.writing import Rewrite, write_files
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Edit, Finding, Report
from blastradius.storage.snapshot.tree import Comparison, Snapshot


def edit(line, column, old, new, path="a.py"):
    *above, last = old.split("\n")
    return Edit(path, line, column, line + len(above), (1 if above else column) + len(last), old, new)


def finding(*edits):
    return Finding("pattern", "type", "error", "a.py", 1, 1, 1, 1, "cause", repr(edits), "m", edits=edits)


def planned(content, *findings, working=None):
    return plan_edits(findings, Snapshot.of({"a.py": content}), {"a.py": working or content}.get)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("cookie", "encoding"), [("", "utf-8"), ("", "utf-8-sig"), ("coding: latin-1", "latin-1")]
)
def test_every_other_byte_is_kept(cookie, encoding, line_end):
    def saved(call):
        return f"# {cookie}\n\x0c\né =\t{call}  # é".replace("\n", line_end).encode(encoding)

    plan = planned(saved("f(\n a)"), finding(edit(3, 5, "f(\n a)", "g(\n a,\n b)")))
    assert plan.contents == {"a.py": saved("g(\n a,\n b)")}


def test_mixed_line_ends_and_a_mark_before_the_first_line():
    plan = planned(
        "\ufeffa\r\nb\n".encode(), finding(edit(1, 1, "a", "c\nd")), finding(edit(2, 1, "b", "e\nf"))
    )
    assert plan.contents == {"a.py": "\ufeffc\r\nd\r\ne\nf\n".encode()}


def test_edits_on_one_line_and_the_same_edit_twice():
    first, second = edit(1, 3, "a", "alpha"), edit(1, 8, "b", "beta")
    plan = planned(b"f(a=1, b=2)", finding(second), finding(first), finding(first, second))
    assert (plan.contents, len(plan.fixed)) == ({"a.py": b"f(alpha=1, beta=2)"}, 3)


@pytest.mark.parametrize("working", [b"\nf(size=1)\n", b"f(size_bytes=1)\n", b"#"])
def test_a_line_that_moved_on_is_left(working):
    plan = planned(b"f(size=1)\n", finding(edit(1, 3, "size", "size_bytes")), working=working)
    assert plan.contents == {}
    assert "differs" in next(iter(plan.left.values()))


def test_work_on_other_lines_is_kept():
    plan = planned(b"f(a=1)\n", finding(edit(1, 3, "a", "b")), working=b"f(a=1)\nmine()\n")
    assert plan.contents == {"a.py": b"f(b=1)\nmine()\n"}


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        ([edit(3, 5, "f", "f(")], "valid Python"),
        ([edit(3, 5, "f", "await f")], "valid Python"),
        ([edit(3, 7, "a", "b")], "valid Python"),
        ([edit(3, 7, "a", "größe")], "cannot be written in ascii"),
        ([edit(3, 7, "a", "c"), edit(1, 1, "x", "y", "gone.py")], "not in the working tree"),
        ([edit(30, 1, "a", "c")], "differs"),
    ],
)
def test_a_bad_edit_costs_only_its_own_finding(bad, said):
    source = b"# coding: ascii\ndef g():\n    f(a=1, b=2)\nold()\n"
    plan = planned(source, finding(*bad), finding(edit(4, 1, "old", "new")))
    assert plan.contents == {"a.py": source.replace(b"old", b"new")}
    assert said in plan.left[finding(*bad)]


@pytest.mark.parametrize(
    "rest", ["type Pair[T] = tuple[T, T]", "x = " + " + ".join(["1"] * 1500)], ids=["new", "deep"]
)
def test_new_syntax_and_deep_expressions_are_no_obstacle(rest):
    plan = planned(f"old()\n{rest}\n".encode(), finding(edit(1, 1, "old", "new")))
    assert plan.contents == {"a.py": f"new()\n{rest}\n".encode()}


def test_overlapping_edits_land_in_turn():
    def analyze(comparison):
        line = comparison.head.read("a.py").decode()
        cures = [edit(1, 1, line, line.replace(name, name.upper())) for name in "xyz" if name in line]
        return Report(findings=tuple(map(finding, cures)))

    files = {"a.py": b"f(x, y, z)"}
    outcome = fix_in_memory(Comparison(Snapshot.of({}), Snapshot.of(files)), analyze, files.get)
    assert outcome.rewrites == (Rewrite("a.py", b"f(x, y, z)", b"f(X, Y, Z)"),)
    assert (len(outcome.fixed), outcome.report.findings) == (3, ())


def test_writing_keeps_the_mode_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "a.py").write_bytes(b"old")
    (tmp_path / "a.py").chmod(0o750)
    write_files(tmp_path, [Rewrite("a.py", b"old", b"new")])
    assert (tmp_path / "a.py").read_bytes() == b"new"
    assert stat.S_IMODE((tmp_path / "a.py").stat().st_mode) == 0o750
    assert os.listdir(tmp_path) == ["a.py"]


@pytest.mark.parametrize(
    ("path", "before", "said"),
    [
        ("link.py", b"theirs", "symlink"),
        ("linked/theirs.py", b"theirs", "symlink"),
        ("../theirs.py", b"theirs", "outside"),
        ("b.py", b"as it was read", "changed while"),
        ("b.py/below.py", None, "Nothing was written"),
    ],
)
def test_one_file_that_cannot_be_written_stops_all(tmp_path, path, before, said):
    root = tmp_path / "root"
    root.mkdir()
    files = [root / "a.py", root / "b.py", tmp_path / "theirs.py"]
    for file in files:
        file.write_text(file.stem)
    (root / "link.py").symlink_to(files[2])
    (root / "linked").symlink_to(tmp_path)
    with pytest.raises(BlastradiusError, match=said):
        write_files(root, [Rewrite("a.py", b"a", b"new"), Rewrite(path, before, b"new")])
    assert [file.read_text() for file in files] == ["a", "b", "theirs"]
    assert sorted(os.listdir(root)) == ["a.py", "b.py", "link.py", "linked"]
