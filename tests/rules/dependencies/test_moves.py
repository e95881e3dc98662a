"""Which pins a patch moves, in each format, and which releases stand for a range."""

import json

import pytest

from tests.cases import analyze_files

USER = {"a.py": "import kit\n"}
FORMATS = {
    "requirements.txt": "Kit[fast]==VERSION ; python_version > '3'  # pinned\n",
    "requirements/prod.in": "--index-url https://index.invalid\nkit==VERSION \\\n  --hash=sha256:00\n",
    "requirements/prod/web.txt": "kit==VERSION \\",
    "constraints.txt": "kit===VERSION\r\n",
    "pyproject.toml": '[project]\nversion = "VERSION"\ndependencies = [\n  "kit==VERSION",\n]\n',
    "backend/pyproject.toml": '[tool.poetry.group.dev.dependencies]\nkit = {version = "VERSION"}\n',
    "setup.cfg": "[options]\ninstall_requires =\n  kit==VERSION\n",
    "setup.py": 'setup(install_requires=["kit==VERSION"])\n',
    "Pipfile": '[packages]\nkit = "==VERSION"\n',
    "Pipfile.lock": json.dumps({"_meta": {}, "default": {"kit": {"version": "==VERSION"}}}, indent=1),
    "uv.lock": '[[package]]\nname = "shop"\nversion = "VERSION"\nsource = { editable = "." }\n'
    '[[package]]\nname = "kit"\nversion = "VERSION"\nwheels = [{ url = "u", hash = "sha256:00" }]\n',
    "poetry.lock": '[[package]]\nname = "kit"\nversion = "VERSION"\n'
    '[package.source]\ntype = "legacy"\nurl = "https://index.invalid"\n',
    "pdm.lock": '[[package]]\nname = "kit"\nversion = "VERSION"\ndependencies = ["wire>=1"]\n',
    "pylock.dev.toml": '[[packages]]\nname = "kit"\nversion = "VERSION"\n'
    '[[packages.wheels]]\nhashes = {sha256 = "00"}\n',
}


def moves(base, head, **options):
    return analyze_files(USER | base, USER | head, hears_witness=False, **options).dependencies


@pytest.mark.parametrize("path", FORMATS)
def test_each_format(path):
    base, head = ({path: FORMATS[path].replace("VERSION", version)} for version in ("1.0", "2.0"))
    (moved,) = moves(base, head)
    assert (moved.package, moved.old, moved.new, moved.users) == ("kit", "1.0", "2.0", ("a.py:1",))
    assert moved.path == path and "kit" in head[path].split("\n")[moved.line - 1].lower()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_included_file_of_any_name_as_windows_saves_it(encoding):
    lists = {"requirements.txt": "-r deps/all.txt\n", "deps/all.txt": "-c pins.txt\n-r ../requirements.txt\n"}
    base, head = ({**lists, "deps/pins.txt": f"kit=={it}\r\n".encode(encoding)} for it in ("1.0", "2.0"))
    assert [(it.path, it.old, it.new) for it in moves(base, head)] == [("deps/pins.txt", "1.0", "2.0")]


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("requirements.txt", "wire==1\r\nkit==0.5; python_version < '3'\r\nkit==VERSION\r\n", 3),
        ("pyproject.toml", '[project]\nkeywords = ["kit"]\ndependencies = ["kit==VERSION"]\n', 3),
        ("uv.lock", '[[package]]\nname = "kit"\nversion = "0.5"\n' + FORMATS["pdm.lock"], 5),
        ("Pipfile.lock", FORMATS["Pipfile.lock"], 4),
    ],
)
def test_the_line_is_that_of_the_version_that_moved(path, text, line):
    base, head = ({path: text.replace("VERSION", it).encode("utf-16")} for it in ("1.0", "2.0"))
    assert [(it.old, it.new, it.line) for it in moves(base, head)] == [("1.0", "2.0", line)]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("requirements.txt", "git+https://me@forge.invalid/team/kit.git@fix/2"),
        ("requirements.txt", "-e git+git@forge.invalid:team/all.git#subdirectory=lib&egg=kit[fast]"),
        ("requirements.txt", "https://forge.invalid/team/kit/archive/main.zip"),
        ("requirements.txt", "wheels/kit-2.0-py3-none-any.whl ; python_version > '3'"),
        ("requirements.txt", "-e .\n-e ../kit[fast]"),
        ("uv.lock", '[[package]]\nname = "kit"\nversion = "2.0"\nsource = { editable = "../kit" }\n'),
    ],
)
def test_a_package_that_now_comes_from_an_address_is_unchecked_and_not_dropped(path, text):
    report = analyze_files(USER | {"requirements.txt": "kit==1.0\n"}, USER | {path: text})
    assert not report.findings
    assert [(it.package, it.new, it.checked) for it in report.dependencies] == [
        ("kit", "a URL or path", "none")
    ]


def test_a_member_of_the_workspace_is_not_looked_for_in_the_index():
    lock = '[[package]]\nname = "kit"\nversion = "%d"\nsource = { editable = "libs/kit" }\n'
    assert not moves(*({"uv.lock": lock % it, "requirements.in": f"kit>={it}\n"} for it in (1, 2)))


def test_a_range_that_moves_around_the_locked_version_moves_nothing():
    lock = {"uv.lock": FORMATS["uv.lock"].replace("VERSION", "2.3")}
    assert not moves(*({**lock, "requirements.in": f"kit>={floor}\n"} for floor in (1, 2)))


def test_a_pin_is_followed_into_another_format():
    head = {"uv.lock": FORMATS["uv.lock"].replace("VERSION", "2.0")}
    assert [(it.old, it.new) for it in moves({"requirements.txt": "kit==1.0\n"}, head)] == [("1.0", "2.0")]


def test_a_lock_file_that_does_not_parse_is_said_aloud():
    base = {"uv.lock": FORMATS["uv.lock"].replace("VERSION", "1.0")}
    report = analyze_files(USER | base, USER | {"uv.lock": "<<<<<<< HEAD\n"})
    assert not report.findings and any("uv.lock" in notice.message for notice in report.notices)


@pytest.mark.parametrize(
    ("old", "new", "releases"),
    [
        (">=1.0,<2", ">=1.0,<3", ("1.5", "2.5")),
        ("^1.0", "^2.0", ("1.5", "2.5")),
        ("~1.0", "~2.0", ("1.0", "2.0")),
        (">=1.0", ">=2.0", ("1.0", "2.0")),
        ("^1.0", "^1.5", ("1.0", "1.5")),
        ("*", ">=2.0", ("1.5", "2.0")),
        ("1.0", "*", ("1.0", "3.0")),
    ],
)
def test_the_releases_that_stand_for_a_range(old, new, releases):
    wheels = {f"kit=={version}/kit.py": "" for version in ("1.0", "1.5", "2.0", "2.5", "3.0")}
    base, head = ({"pyproject.toml": f'[tool.poetry.dependencies]\nkit = "{it}"\n'} for it in (old, new))
    (moved,) = moves(base, head, wheels=wheels)
    assert (moved.old_release, moved.new_release) == releases


def test_a_transitive_pin_that_nothing_imports_is_not_fetched_and_not_called_safe():
    base, head = ({"requirements.txt": f"kit==1.0\nwire=={it}\n"} for it in ("1.0", "2.0"))
    (moved,) = moves(base, head, wheels={"wire==1.0/wire.py": "", "wire==2.0/wire.py": ""})
    assert (moved.checked, moved.new_release) == ("unused", "")


def test_a_namesake_elsewhere_in_the_package_is_no_new_home():
    shim = "import datetime\ndef __getattr__(name):\n    if name == 'utc':\n        return datetime.UTC\n"
    wheels = {"kit==1.0/kit/zones.py": shim + "    raise AttributeError(name)\n", "kit==2.0/kit/zones.py": ""}
    wheels |= {f"kit=={version}/kit/filters.py": "def utc(value): ...\n" for version in ("1.0", "2.0")}
    base, head = (
        {"requirements.txt": f"kit=={version}\n", "a.py": "from kit.zones import utc\n"}
        for version in ("1.0", "2.0")
    )
    (finding,) = analyze_files(base, head, wheels).findings
    assert (finding.message, finding.edits) == ("kit 1.0 → 2.0: kit.zones.utc is gone", ())


def test_a_base_class_that_cannot_be_had_is_said_aloud():
    wheels = {
        "kit==1.0/kit.py": "class Request:\n    is_xhr = False\n",
        "kit==2.0/METADATA": "Requires-Dist: wire",
    }
    wheels["kit==2.0/kit.py"] = "import wire\nclass Request(wire.Message): ...\n"
    base, head = (
        {"requirements.txt": f"kit=={version}\n", "a.py": "import kit\nkit.Request().is_xhr\n"}
        for version in ("1.0", "2.0")
    )
    report = analyze_files(base, head, wheels)
    assert not report.has_findings("error")
    assert any("takes from wire was not checked" in notice.message for notice in report.notices)
