"""Whatever a patch adds that lowers or hides a finding is in its report."""

import pytest

from blastradius.engine.workspace import Options, Workspace
from blastradius.storage.snapshot.selection import ChangeSpec
from tests.cases import analyze_files

TEST = "from shop import price\ndef test_price():\n    assert price(1).net == 1\n"
PRICED = {
    "shop.py": "def price(n):\n    return make(n, 2)\n",
    "tests/test_price.py": TEST + "    assert price(1).tax == 2\n",
}
REPRICED = {"shop.py": "def price(n):\n    return make(n, 5)\n", "tests/test_price.py": TEST}
TAX = {"shop/__init__.py": "", "shop/tax.py": "def rate(): ...\n"}
TYPO = "import shop.tax\ndef total():\n    return shop.tax.raet({}){}\n"


def dropped(path, text, others=None):
    base = {**PRICED, **(others or {}), path: "Old entry.\n"}
    report = analyze_files(base, {**base, **REPRICED, path: text})
    return [finding.level for finding in report.findings], [(one.path, one.line) for one in report.silencers]


@pytest.mark.parametrize("path", ["CHANGELOG.md", "NEWS", "docs/releases/5.1.txt", "changelog.d/7.bugfix"])
def test_an_entry_that_lowers_a_finding_is_shown(path):
    assert dropped(path, "Old entry.\nTax is higher.\n") == (["note"], [(path, 2)])


@pytest.mark.parametrize(
    "path", ["order_history.md", "templates/history.txt", "exchange.json", "news/about.md", "tests/NEWS"]
)
def test_a_name_alone_makes_no_change_log(path):
    assert dropped(path, "Tax is higher.\n") == (["warning"], [])


@pytest.mark.parametrize("text", ["Old entry.\n\n", "Old entry.\n-\n", "  Old  entry\n", ""])
def test_an_edit_without_new_words_is_no_entry(text):
    assert dropped("CHANGELOG.md", text) == (["warning"], [])


def test_the_log_of_another_project_excuses_nothing():
    assert dropped("web/CHANGELOG.md", "New.\n", {"web/pyproject.toml": ""}) == (["warning"], [])


@pytest.mark.parametrize("comment", ["  # type: ignore[attr-defined]", "  # pyright: ignore"])
@pytest.mark.parametrize(("trust", "is_obeyed"), [("head", True), ("base", False)])
def test_an_added_checker_comment_is_shown_and_obeyed_only_on_trust(repo, comment, trust, is_obeyed):
    repo.commit(TAX)
    repo.write({"cart.py": TYPO.format("", comment)})
    with Workspace(repo.path, use_cache=False) as workspace:
        report = workspace.analyze(workspace.compare(ChangeSpec()), Options(trust))
    assert [(one.line, one.obeyed) for one in report.silencers] == [(3, is_obeyed)]
    assert (len(report.suppressed), len(report.findings)) == (is_obeyed, not is_obeyed)


def test_a_checker_comment_of_the_base_suppresses_and_is_no_silencer():
    box = (
        "class Box:\n    rows: list | None\ndef first(box: Box):\n{}    return box.rows[0]  # type: ignore\n"
    )
    report = analyze_files({"a.py": box.format("    assert box.rows\n")}, {"a.py": box.format("")})
    assert [one.finding.pattern for one in report.suppressed] == ["none-unguarded"]
    assert not report.findings and not report.silencers


@pytest.mark.parametrize(
    "code",
    [
        TYPO.format("'# type: ignore'", ""),
        TYPO.format("", "  # noqa"),
        "from shop.tax import x  # type: ignore",
    ],
)
def test_what_overrules_no_type_hides_nothing(code):
    report = analyze_files(TAX, {**TAX, "cart.py": code})
    assert [finding.level for finding in report.findings] == ["error"] and not report.silencers


def test_a_module_that_only_the_patch_calls_generated_is_shown():
    head = {**TAX, "cart.py": "from shop import built\n", ".gitignore": "built.py\n"}
    assert [one.path for one in analyze_files(TAX, head).silencers] == [".gitignore"]
    assert not analyze_files({**TAX, ".gitignore": "built.py\n"}, head).silencers


def test_a_call_that_the_patch_marks_as_a_typing_test_is_shown():
    test = "from m import put\ndef refused():\n    put(item=1)"
    base = {"m.py": "def put(item): ...", "tests/test_types.py": test}
    report = analyze_files(
        base, {"m.py": "def put(item, /): ...", "tests/test_types.py": test + "  # type: ignore"}
    )
    assert [(one.path, one.line) for one in report.silencers] == [("tests/test_types.py", 3)]
