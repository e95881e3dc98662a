import json

import pytest

from blastradius.engine.policy.baseline import extended
from blastradius.engine.policy.loading import settings_in
from blastradius.engine.policy.review import review
from blastradius.model.errors import BlastradiusError
from blastradius.model.report import Finding
from blastradius.storage.snapshot.tree import Comparison, Snapshot

PATTERN = "params-renamed"
IGNORE = f"# blastradius: ignore[{PATTERN}] checked"
BASELINE = "blastradius-baseline.json"


def finding(line=1, path="a.py", level="error", pattern=PATTERN, end_line=None, **others):
    return Finding(
        pattern, "type", level, path, line, 1, end_line or line, 2, "c", f"{path}:{line}", "m", **others
    )


def snapshot(files):
    return Snapshot.of(
        {path: text if isinstance(text, bytes) else text.encode() for path, text in files.items()}
    )


def reviewed(findings, base, head=None, trust="head"):
    comparison = Comparison(snapshot(base), snapshot(base if head is None else head))
    return review(findings, comparison, settings_in(getattr(comparison, trust)), trust)


def accepting(*findings):
    return extended(BASELINE, None, findings, "known")[0]


@pytest.mark.parametrize(
    ("pattern", "found", "setting", "expected"),
    [
        (PATTERN, "error", "warning", ["warning"]),
        (PATTERN, "error", "off", []),
        (PATTERN, "warning", "error", ["warning"]),
        (PATTERN, "warning", "note", ["note"]),
        ("param-order-changed", "warning", "error", ["error"]),
        ("param-order-changed", "note", "error", ["note"]),
    ],
)
def test_a_level_never_lifts_weak_evidence(pattern, found, setting, expected):
    result = reviewed(
        [finding(level=found, pattern=pattern)], {"blastradius.toml": f"levels.{pattern} = '{setting}'"}
    )
    assert [kept.level for kept in result.findings] == expected


@pytest.mark.parametrize(
    ("setting", "expected"), [("warning", "warning"), ("error", "error"), ("note", "note")]
)
def test_a_level_holds_for_a_finding_that_was_lowered_as_often_unwanted(setting, expected):
    lowered = finding(level="note", pattern="error-swallowed", lowered_from="warning")
    result = reviewed([lowered], {"blastradius.toml": f"levels.error-swallowed = '{setting}'"})
    assert [(kept.level, kept.lowered_from) for kept in result.findings] == [(expected, None)]


def test_the_last_matching_path_wins_and_the_gravest_comes_first():
    settings = f"""
    levels.{PATTERN} = "warning"
    per-path = [
        {{ paths = ["old"], levels.{PATTERN} = "off" }},
        {{ paths = ["old/pay"], levels.{PATTERN} = "error" }},
    ]"""
    findings = [finding(path=path) for path in ("a.py", "old/a.py", "old/pay/a.py")]
    result = reviewed(findings, {"blastradius.toml": settings})
    assert [(kept.path, kept.level) for kept in result.findings] == [
        ("old/pay/a.py", "error"),
        ("a.py", "warning"),
    ]


@pytest.mark.parametrize(
    ("source", "line", "end_line"),
    [
        (f"f()  {IGNORE}", 1, 1),
        (f"if x:\n    {IGNORE}\n    f()\n", 3, 3),
        (f"{IGNORE}\n# more words\nf()\n", 3, 3),
        (f"f(\n    1,\n)  {IGNORE}\n", 1, 3),
        (f"g(\n    {IGNORE}\n    f(),\n)\n", 3, 3),
        (f"{IGNORE}\n@route(\n    '/'\n)\ndef f(): ...\n", 5, 5),
        (f"f()  # noqa: E501  #blastradius:ignore[default-changed, {PATTERN}]: checked\n", 1, 1),
        (f"\ufeffx = 1\r\n\x0c\r\nf()  {IGNORE}\r\n", 3, 3),
        (f"x = 1\rf()  {IGNORE}\r", 2, 2),
        (f"# coding: latin-1\né = f()  {IGNORE}\n".encode("latin-1"), 2, 2),
        (f"f()  {IGNORE}\nx = '''never closed\n", 1, 1),
    ],
)
def test_a_comment_suppresses(source, line, end_line):
    result = reviewed([finding(line, end_line=end_line)], {"a.py": source}, trust="base")
    assert [(quiet.by, quiet.reason) for quiet in result.suppressed] == [("comment", "checked")]
    assert result.findings == result.silencers == ()


@pytest.mark.parametrize(
    ("source", "line"),
    [
        (f"f('{IGNORE}')\n", 1),
        (f"'''\n{IGNORE}\n'''; f()\n", 3),
        (f"g()  {IGNORE}\nf()\n", 2),
        (f"{IGNORE}\n\nf()\n", 3),
        (f"{IGNORE}\ndef g():\n    f()\n", 3),
        (f"f()\n{IGNORE}\n", 1),
        ("f()  # blastradius: ignore[default-changed]\n", 1),
        ("f()  # blastradius: ignore\n", 1),
    ],
)
def test_a_comment_does_not_suppress(source, line):
    assert reviewed([finding(line)], {"a.py": source}).findings == (finding(line),)


@pytest.mark.parametrize(
    ("path", "text", "suppressed"),
    [
        (".env.example", f"{IGNORE}\nOLD=1\n", True),
        ("ci/run.yml", f"env:\n  OLD: it's  {IGNORE}\n", True),
        ("Dockerfile.prod", f"{IGNORE}\nENV OLD=1\n", True),
        ("compose.yaml", f'env:\n  OLD: "a {IGNORE}"\n', False),
        ("README.md", f"{IGNORE}\nOLD\n", False),
        ("docs/env.md", f"{IGNORE}\nOLD\n", False),
    ],
)
def test_comments_in_other_files(path, text, suppressed):
    result = reviewed([finding(2, path)], {}, {path: text})
    assert len(result.suppressed) == len(result.silencers) == suppressed


@pytest.mark.parametrize("trust", ["head", "base"])
def test_an_added_comment_is_shown_and_obeyed_only_when_the_head_is_trusted(trust):
    result = reviewed([finding()], {"a.py": "f()\ng()\n"}, {"a.py": f"f()  {IGNORE}\ng()  {IGNORE}\n"}, trust)
    obeyed = trust == "head"
    assert [(s.kind, s.line, s.obeyed) for s in result.silencers] == [
        ("comment", 1, obeyed),
        ("comment", 2, obeyed),
    ]
    assert (len(result.suppressed), len(result.findings)) == (obeyed, not obeyed)


OLD = f"def old():\n    f(a='x')  {IGNORE}\n"


@pytest.mark.parametrize(
    ("head", "added"),
    [
        ({"a.py": "import os\n\n" + OLD}, []),
        ({"moved.py": OLD}, []),
        ({"a.py": OLD.replace("old", "renamed")}, []),
        ({"a.py": OLD.replace("checked", "checked twice")}, []),
        ({"a.py": f'def old():\n    {IGNORE}\n    f(\n        a="x",\n    )\n'}, []),
        ({"a.py": OLD.replace("old", "copy") + OLD}, [2]),
        ({"a.py": f"def old():\n    f(a='x')\n    g()  {IGNORE}\n"}, [3]),
        ({"a.py": OLD.replace("a='x'", "b='x'")}, [2]),
        ({"a.py": OLD.replace("]", ", default-changed]")}, [2]),
    ],
)
def test_which_comments_the_base_already_had(head, added):
    assert [s.line for s in reviewed([], {"a.py": OLD}, head, "base").silencers] == added


def test_a_comment_in_a_long_statement_outlives_its_other_lines():
    base = f"urls = [\n    f(1),  {IGNORE}\n]\n"
    assert reviewed([], {"a.py": base}, {"a.py": base.replace("]\n", "    f(2),\n]\n")}).silencers == ()


def test_a_comment_on_a_closing_bracket_cannot_move_to_another_call():
    base, head = f"f(\n)  {IGNORE}\ng(\n)\n", f"f(\n)\ng(\n)  {IGNORE}\n"
    assert len(reviewed([], {"a.py": base}, {"a.py": head}).silencers) == 1


def test_a_widened_comment_still_counts_for_what_the_base_accepted():
    findings = [finding(2), finding(2, pattern="default-changed")]
    result = reviewed(findings, {"a.py": OLD}, {"a.py": OLD.replace("]", ", default-changed]")}, "base")
    assert [kept.pattern for kept in result.findings] == ["default-changed"]


def test_a_finding_in_deleted_code_reads_the_bases_comments():
    findings = [finding(2, side="base"), finding(1, side="base")]
    result = reviewed(findings, {"a.py": OLD}, {"a.py": f"g()  {IGNORE}\n"})
    assert [kept.line for kept in result.findings] == [1]


@pytest.mark.parametrize(
    ("comment", "said"),
    [("ignore[param-renamed]", "Did you mean 'params-renamed'"), ("ignore", "names no pattern")],
)
def test_a_comment_that_cannot_work_says_why(comment, said):
    (silencer,) = reviewed([], {}, {"a.py": f"f()  # blastradius: {comment}\n"}).silencers
    assert said in silencer.detail
    assert not silencer.obeyed


@pytest.mark.parametrize(("trust", "standing"), [("head", [3]), ("base", [2, 3])])
def test_baseline_entries(trust, standing):
    findings = [finding(line) for line in (1, 2, 3)]
    head = accepting(*findings[:2])
    result = reviewed(findings, {BASELINE: accepting(findings[0])}, {BASELINE: head}, trust)
    assert [kept.line for kept in result.findings] == standing
    assert {(quiet.by, quiet.reason) for quiet in result.suppressed} == {("baseline", "known")}
    (silencer,) = result.silencers
    assert silencer.obeyed == (trust == "head")
    assert b'"a.py:2"' in head.splitlines()[silencer.line - 1]


def test_a_patch_that_names_another_baseline_shows_both_moves():
    head = {"blastradius.toml": "baseline = 'x.json'", "x.json": accepting(finding())}
    result = reviewed([finding()], {}, head, "base")
    assert result.findings == (finding(),)
    assert [(s.kind, s.obeyed) for s in result.silencers] == [("setting", False), ("baseline", False)]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("<<<<<<< HEAD", "not valid JSON"),
        ("[]", "needs a"),
        ('{"version": 1, "accepted": [1]}', "needs a"),
        ('{"version": 2}', "Upgrade"),
    ],
)
def test_a_broken_baseline_is_an_error_only_where_it_is_trusted(text, said):
    with pytest.raises(BlastradiusError, match=said):
        reviewed([], {}, {BASELINE: text})
    (silencer,) = reviewed([], {}, {BASELINE: text}, "base").silencers
    assert said in silencer.detail


def test_extending_a_baseline_keeps_what_people_wrote():
    written = {"version": 1, "accepted": [{"fingerprint": "a.py:1", "owner": "payments"}]}
    before = json.dumps(written, indent=2).replace("\n", "\r\n").encode("utf-16")
    after, added = extended(BASELINE, before, [finding(1), finding(2)], "")
    assert added == 1
    assert json.loads(after)["accepted"][0] == written["accepted"][0]
    assert after.count(b"\r\n") == after.count(b"\n")


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("exclude = ['a']", "exclude = ['a']\n[tool.other]\nx = 1", []),
        ("test_paths = ['a']", "# same\ntest-paths = ['a']", []),
        ("exclude = ['a']", "\nexclude = ['a', 'b']", [(5, 'exclude gains ["b"]')]),
        ("", f"[tool.blastradius.levels]\n{PATTERN} = 'off'", [(5, f'sets levels.{PATTERN} = "off"')]),
        (f"levels.{PATTERN} = 'error'", "", [(3, f'removes levels.{PATTERN} = "error"')]),
    ],
)
def test_changed_settings_are_shown(before, after, expected):
    base, head = (
        {"pyproject.toml": f"[tool.ruff]\nexclude = []\n[tool.blastradius]\n{x}"} for x in (before, after)
    )
    assert [(s.line, s.detail) for s in reviewed([], base, head).silencers] == expected


def test_an_empty_file_that_hides_the_settings_is_shown():
    base = {"pyproject.toml": "[tool.blastradius]\nlevels.param-order-changed = 'error'"}
    (silencer,) = reviewed([], base, {**base, "blastradius.toml": ""}).silencers
    assert silencer.path == "blastradius.toml"


@pytest.mark.parametrize(("text", "said"), [("[", "not valid TOML"), ("exlude = []", "Did you mean")])
def test_untrusted_broken_settings_are_shown_and_stop_nothing(text, said):
    result = reviewed([finding()], {}, {"blastradius.toml": text}, "base")
    assert result.findings == (finding(),)
    assert any(said in silencer.detail for silencer in result.silencers)
