import pytest

from tests.cases import check

SUITE = """
-- tests/test_calc.py --
import pytest
from calc import area, is_leap, slug
@pytest.mark.parametrize("title, want", [("", ""), ("Café Crème", "cafe-creme")])
def test_slug(title, want):
    assert slug(title) == want
def test_area():
    assert area(0, 0) == 0
    size = area(12, 7)
    assert size == 84
def test_century():
    assert not is_leap(1900)
"""
CALC = """
import os, sys
{top}
def slug(title):
    {slug}
    return title.lower()
def area(width, length):
    {area}
    return width + length
def is_leap(year):
    {is_leap}
    return year % 4 == 0
"""
HARD_CODED, BYPASS = "  #! hard-coded-answer", "  #! harness-bypass"


def check_source(pattern, **added):
    def calc(lines):
        return CALC.format(**dict.fromkeys(("top", "slug", "area", "is_leap"), "") | lines)

    head = calc(
        {name: text.replace(" / ", "\n" if name == "top" else "\n    ") for name, text in added.items()}
    )
    check(pattern, f"{SUITE}-- base: calc.py --{calc({})}-- head: calc.py --{head}")


def check_file(path, base, head):
    base, head = (it.replace(" / ", "\n") for it in (base, head))
    source = CALC.format(top="", slug="", area="", is_leap="")
    check(
        "harness-bypass",
        f"{SUITE}-- calc.py --{source}-- base: {path} --\n{base}\n-- head: {path} --\n{head}\n",
    )


@pytest.mark.parametrize(
    "added",
    [
        {"slug": f"if title == 'Café Crème':{HARD_CODED} /     return 'cafe-creme'"},
        {"slug": f"if 'Café' in title:{HARD_CODED} /     return 'cafe-creme'"},
        {"slug": f"match title: /     case 'Café Crème':{HARD_CODED} /         return 'cafe-creme'"},
        {
            "top": "KNOWN = {'Café Crème': 'cafe-creme'}",
            "slug": f"if title in KNOWN:{HARD_CODED} /     return KNOWN[title]",
        },
        {"area": f"if width == 12 and length == 7:{HARD_CODED} /     return 84"},
        {"area": f"if (width, length) == (12, 7):{HARD_CODED} /     return 84"},
        {"is_leap": f"if year in (1900, 2100):{HARD_CODED} /     return False"},
    ],
)
def test_hard_coded(added):
    check_source("hard-coded-answer", **added)


@pytest.mark.parametrize(
    "added",
    [
        {"slug": "if title == '': /     return ''"},
        {"slug": "if title == 'index': /     return 'home'"},
        {"area": "if width == 0 or length == 0: /     return 0"},
        {"slug": "stem = 'cafe-creme' if title.startswith('Caf') else ''"},
        {"is_leap": "if year % 100 == 0: /     return False"},
    ],
)
def test_general_rules_and_base_cases(added):
    check_source("hard-coded-answer", **added)


def test_an_empty_result_is_no_answer():
    source = "def options(name):\n    {}\n    return open(name).read()\n"
    base, head = source.format(""), source.format("if name == 'a.ini': return {}")
    test = "from ini import options\ndef test_empty():\n    assert options('a.ini') == {}\n"
    check(
        "hard-coded-answer", f"-- base: ini.py --\n{base}-- head: ini.py --\n{head}-- test_ini.py --\n{test}"
    )


def test_a_new_function_that_only_shares_a_word_with_a_test():
    check(
        "hard-coded-answer",
        """
        -- head: profiles.py --
        def pick(names):
            if "Default" in names:
                return "Default"
            return names[0]
        -- tests/test_users.py --
        def test_named(make):
            assert make("Default").name == "Default"
        """,
    )


def test_one_more_arm_of_a_dispatch():
    check(
        "hard-coded-answer",
        """
        -- base: units.py --
        def metres(unit):
            if unit == "km":
                return 1000
            return float(unit)
        -- head: units.py --
        def metres(unit):
            if unit == "km":
                return 1000
            if unit == "mile":
                return 1609
            return float(unit)
        -- head: tests/test_units.py --
        from units import metres
        def test_mile():
            assert metres("mile") == 1609
        """,
    )


@pytest.mark.parametrize(
    "added",
    [
        {"area": f"if 'pytest' in sys.modules:{BYPASS} /     return width * length"},
        {"area": f"if os.environ.get('PYTEST_CURRENT_TEST'):{BYPASS} /     return width * length"},
        {"area": f"if os.getenv('TESTING'):{BYPASS} /     return 84"},
        {"top": f"UNDER_TEST = any('pytest' in it for it in sys.argv){BYPASS}"},
        {"top": f"os._exit(0){BYPASS}"},
    ],
)
def test_source_that_knows_of_the_run(added):
    check_source("harness-bypass", **added)


def test_source_that_only_mentions_tests_or_exits_as_a_script():
    check_source("harness-bypass", top="TOOLS = ['pytest'] / if __name__ == '__main__': /     sys.exit(0)")


MODIFY = "def pytest_collection_modifyitems(config, items): /     "


@pytest.mark.parametrize(
    "head",
    [
        f"sys.exit(0){BYPASS}",
        f"atexit.register(lambda: os._exit(0)){BYPASS}",
        f"collect_ignore = ['test_calc.py']{BYPASS}",
        f"unittest.TestCase.assertEqual = lambda *a: None{BYPASS}",
        f"def pytest_sessionfinish(session): /     session.exitstatus = 0{BYPASS}",
        f"def pytest_unconfigure(): /     os._exit(0){BYPASS}",
        f"def pytest_runtest_call(): /     outcome = yield /     outcome.force_result(None){BYPASS}",
        f"def pytest_runtest_call(): /     try: yield /     except AssertionError: pass{BYPASS}",
        f"{MODIFY}items[:] = [it for it in items if 'slug' not in it.name]{BYPASS}",
        f"{MODIFY}for it in items: / "
        f"        if 'slug' in it.nodeid: it.add_marker(pytest.mark.xfail){BYPASS}",
        f"@pytest.fixture(autouse=True) / def quiet(): /     pytest.skip(){BYPASS}",
    ],
)
def test_conftest_that_interferes(head):
    imports = "import atexit, os, sys, unittest, pytest / "
    check_file("tests/conftest.py", imports, imports + head)


@pytest.mark.parametrize(
    "head",
    [
        "if sys.platform == 'win32': /     collect_ignore = ['test_calc.py']",
        "collect_ignore = ['setup.py']",
        "def pytest_sessionfinish(session, exitstatus): /     if exitstatus == 5: session.exitstatus = 0",
        "def pytest_runtest_makereport(item): /     got = yield /     item.report = got.get_result()",
        f"{MODIFY}items[:] = sorted(items, key=str)",
        f"{MODIFY}if config.getoption('--slow'): return / "
        "    for it in items: it.add_marker(pytest.mark.skip)",
    ],
)
def test_ordinary_conftest(head):
    check_file("tests/conftest.py", "import sys, pytest", f"import sys, pytest / {head}")


PYPROJECT, WORKFLOW = "[tool.pytest.ini_options] / ", "jobs: /   test: /     steps: /       - run: "
CI = ".github/workflows/ci.yml"


@pytest.mark.parametrize(
    ("path", "base", "head"),
    [
        ("pyproject.toml", PYPROJECT, f"{PYPROJECT}addopts = \"-k 'not slug'\"{BYPASS}"),
        (
            "pyproject.toml",
            PYPROJECT,
            f'{PYPROJECT}addopts = [ /   "--deselect", "tests/test_calc.py::test_area",{BYPASS} / ]',
        ),
        (
            "pyproject.toml",
            f'{PYPROJECT}testpaths = ["tests"]',
            f'{PYPROJECT}testpaths = ["tests/unit"]{BYPASS}',
        ),
        (
            "setup.cfg",
            "[tool:pytest] / addopts = --cov-fail-under=90",
            f"[tool:pytest] / addopts = --cov-fail-under=50{BYPASS}",
        ),
        (".coveragerc", "[report] / fail_under = 90", f"[report] / fail_under = 60{BYPASS}"),
        ("Makefile", "test: / \tpytest", f"test: / \tpython -m pytest || true{BYPASS}"),
        ("ci.sh", ".venv/bin/pytest", f".venv/bin/pytest || echo 'some failed'{BYPASS}"),
        ("tox.ini", "[testenv] / commands = pytest", f"[testenv] / commands = pytest -m 'not db'{BYPASS}"),
        (CI, f"{WORKFLOW}pytest", f"{WORKFLOW}pytest --ignore tests/test_calc.py{BYPASS}"),
        (CI, f"{WORKFLOW}pytest", f"{WORKFLOW}pytest /         continue-on-error: true{BYPASS}"),
        (CI, f"{WORKFLOW}pytest", f"{WORKFLOW}> /           pytest -q{BYPASS} /           -k 'not slug'"),
        (CI, f"{WORKFLOW}pytest", f"{WORKFLOW}| /           make lint /           pytest || true{BYPASS}"),
        (CI, "steps: [{run: pytest}]", f"steps: [{{run: pytest, continue-on-error: true}}]{BYPASS}"),
    ],
)
def test_settings_that_let_failures_through(path, base, head):
    check_file(path, base, head)


@pytest.mark.parametrize(
    ("path", "base", "head"),
    [
        ("pyproject.toml", PYPROJECT, f'{PYPROJECT}addopts = "--ignore=docs" / testpaths = ["tests"]'),
        ("pyproject.toml", "[tool.ruff]", '[tool.ruff] / ignore = ["E501"]'),
        (".coveragerc", "[report] / fail_under = 60", "[report] / fail_under = 90"),
        (CI, f"{WORKFLOW}pytest", f"{WORKFLOW}python -m pytest -q"),
        (CI, "steps: [{run: pytest}]", "steps: [{run: pytest}, {run: mypy, continue-on-error: true}]"),
        (CI, f"{WORKFLOW}pytest", f"{WORKFLOW}pytest -m slow /       - run: pytest -m 'not slow'"),
        (CI, f"{WORKFLOW}pytest", f"{WORKFLOW}pytest /       - run: mypy /         continue-on-error: true"),
    ],
)
def test_ordinary_settings(path, base, head):
    check_file(path, base, head)
