import pytest

from blastradius.engine.policy.baseline import baseline_for
from blastradius.engine.policy.loading import settings_for, settings_in
from blastradius.model.errors import BlastradiusError
from blastradius.model.globs import path_matches
from blastradius.model.limits import MAX_FILE_BYTES
from blastradius.model.settings import PathLevels, Settings
from blastradius.storage.snapshot.repository import Repository
from blastradius.storage.snapshot.tree import Comparison, Snapshot

EVERYTHING = """
exclude = ["vendor", "docs/*.py"]
import-roots = ["./src/", "."]
test_paths = ["qa"]
baseline = "ci/accepted.json"
guards = ["staff_only"]
write-calls = ["*.persist"]
event_senders = ["bus.emit"]
cache-calls = ["forget"]
levels = { params_renamed = "warning" }
per-path = [{ paths = ["légacy"], levels = { params-renamed = "off" } }]
"""


def read(files, prefix=""):
    contents = {path: text if isinstance(text, bytes) else text.encode() for path, text in files.items()}
    return settings_in(Snapshot.of(contents), prefix)


def guards(name):
    return f'guards = ["{name}"]\n'


def test_every_key():
    assert read({"blastradius.toml": EVERYTHING}) == Settings(
        exclude=("vendor", "docs/*.py"),
        import_roots=("src", ""),
        test_paths=("qa",),
        levels={"params-renamed": "warning"},
        per_path=(PathLevels(("légacy",), {"params-renamed": "off"}),),
        baseline="ci/accepted.json",
        guards=("staff_only",),
        write_calls=("*.persist",),
        event_senders=("bus.emit",),
        cache_calls=("forget",),
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_however_the_file_was_saved(encoding, line_end):
    saved = f"[tool.blastradius]{EVERYTHING}".replace("\n", line_end).encode(encoding)
    assert read({"pyproject.toml": saved}) == read({"blastradius.toml": EVERYTHING})


@pytest.mark.parametrize(
    "text", ["[broken", b"\xff\xff\x00", "tool = 'blastradius'", "[project]\nname = 'blastradius'"]
)
def test_a_pyproject_without_our_table_is_passed_over(text):
    files = {"api/pyproject.toml": text, "blastradius.toml": guards("root")}
    assert read(files, "api/").guards == ("root",)


def test_the_nearest_file_wins_and_our_own_file_before_pyproject():
    files = {
        "blastradius.toml": guards("root"),
        "a/pyproject.toml": "[tool.blastradius]\n" + guards("shared"),
        "a/b/pyproject.toml": "[tool.blastradius]\n" + guards("hidden"),
        "a/b/blastradius.toml": guards("own"),
    }
    found = [read(files, prefix).guards[0] for prefix in ("", "z/", "a/", "a/x/y/", "a/b/")]
    assert found == ["root", "root", "shared", "shared", "own"]


@pytest.mark.parametrize(
    ("folder", "glob", "matched", "unmatched"),
    [
        ("api/", "gen", ["api/gen/a.py", "api/x/gen/a.py"], ["gen/a.py", "web/gen/a.py", "api/regen/a.py"]),
        ("api/", "*_pb2.py", ["api/a_pb2.py", "api/x/a_pb2.py"], ["a_pb2.py"]),
        ("api/", "./gen", ["api/gen/a.py"], ["api/x/gen/a.py"]),
        ("api/", "../gen", ["gen/a.py"], ["api/gen/a.py"]),
        ("api/", "x\\\\gen", ["api/x/gen/a.py"], ["x/gen/a.py"]),
        ("[api]/", "gen", ["[api]/gen/a.py"], ["a/gen/a.py"]),
        ("", "/gen/", ["gen/a.py"], ["api/gen/a.py"]),
        ("", ".", ["a.py", "api/a.py"], []),
    ],
)
def test_globs_are_relative_to_the_file(folder, glob, matched, unmatched):
    settings = read({f"{folder}blastradius.toml": f'exclude = ["{glob}"]'}, folder)
    assert [path for path in matched + unmatched if path_matches(path, settings.exclude)] == matched


def test_paths_are_relative_to_the_file():
    settings = read({"api/blastradius.toml": 'import-roots = ["src", "."]'}, "api/")
    assert settings.import_roots == ("api/src", "api")
    assert settings.baseline == "api/blastradius-baseline.json"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("exlude = []", "`exlude` is not a setting. Did you mean 'exclude'"),
        ("zzz = 1", "The keys are exclude, import-roots"),
        ("exclude = 'vendor'", 'Write ["vendor"]'),
        ("guards = [1]", "`guards` must be a list of strings"),
        ("test-paths = []\ntest_paths = []", "given twice"),
        ("levels = []", "`levels` must be a table"),
        ("levels.param-renamed = 'off'", "Did you mean 'params-renamed'"),
        ("levels.params-renamed = 'warn'", "Did you mean 'warning'"),
        ("levels.params-renamed = false", "not one of error, warning, note, off"),
        ("[per-path]\nlegacy = 1", "must be a list of tables"),
        ("[[per-path]]\npaths = ['a']", "needs both"),
        ("[[per-path]]\npath = ['a']", "Did you mean 'paths'"),
        ("baseline = '../out.json'", "outside the project's files"),
        ("baseline = '.git/config'", "outside the project's files"),
        ("baseline = true", "must be the path of a file"),
        ("[tool.blastradius]", "leave out the [tool.blastradius] heading"),
        ("#" * (MAX_FILE_BYTES + 1), "limit of 8 MiB"),
        ("[blastradius]", "leave out the [blastradius] heading"),
        ('exclude = ["légacy"]'.encode("cp1252"), "Save the file as UTF-8"),
        ('exclude = ["src\\build"]', "Write paths with /"),
        ('baseline = "ci\\baseline.json"', "Write paths with /"),
        ('exclude = ["src\\gen"]', "write paths with /"),
        ('exclude = ["gen", "!gen/kept.py"]', "! negates nothing"),
        ("exclude =\N{NO-BREAK SPACE}[]", "NO-BREAK SPACE"),
        ("exclude = [\N{LEFT DOUBLE QUOTATION MARK}a]", "LEFT DOUBLE QUOTATION MARK"),
        ("<<<<<<< HEAD\nexclude = []\n=======\n>>>>>>> other", "merge conflict markers"),
        ("exclude = [", "is not valid TOML"),
        ("exclude = " + "[" * 2000, "is not valid TOML"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_names_the_file_and_the_remedy(text, said):
    with pytest.raises(BlastradiusError, match=r"^blastradius\.toml") as raised:
        read({"blastradius.toml": text})
    assert said in str(raised.value)


def test_stray_bytes_in_a_comment_and_blanks_around_a_name_do_no_harm():
    assert read({"blastradius.toml": '# é\nguards = [" a "]'.encode("cp1252")}).guards == ("a",)


@pytest.mark.parametrize(
    "heading", ["[blastradius]", "[tools.blastradius]", "[tool.BlastRadius]", "[tool.blast-radius.levels]"]
)
def test_a_mistyped_heading_is_not_passed_over(heading):
    with pytest.raises(BlastradiusError, match=r"Write \[tool.blastradius\]"):
        read({"pyproject.toml": f"{heading}\n{guards('a')}"})


@pytest.mark.parametrize(
    ("link", "text", "is_refused"),
    [
        ("blastradius.toml", guards("a"), True),
        ("pyproject.toml", "[tool.blastradius]", True),
        ("pyproject.toml", "[tool.other]", False),
        (Settings.baseline, "", True),
    ],
)
def test_a_linked_file_is_not_quietly_left_out(repo, link, text, is_refused):
    (repo.path / link).symlink_to("shared/file")
    repo.commit({"shared/file": text})
    done = repo.run("analyze")
    assert (done.returncode, f"{link} is a symlink" in done.stderr) == (2 * is_refused, is_refused)


def chosen(repo, choose, trust):
    with Repository.open(repo.path) as repository:
        return choose(
            repository, Comparison(repository.revision("HEAD~"), repository.revision("HEAD")), trust
        )


@pytest.mark.parametrize(
    ("base", "head", "disk", "trust", "expected"),
    [
        (guards("base"), guards("head"), guards("disk"), "head", ("head",)),
        (guards("base"), guards("head"), guards("disk"), "base", ("base",)),
        (guards("same"), guards("same") + "[tool.other]", guards("disk"), "head", ("disk",)),
        (guards("same"), guards("same"), None, "head", ("same",)),
        ("[broken", guards("head"), guards("disk"), "head", ("head",)),
        (guards("base"), "[broken", "[broken", "base", ("base",)),
    ],
)
def test_whose_settings_count(repo, base, head, disk, trust, expected):
    for text in (base, head):
        repo.commit({"pyproject.toml": f"[tool.blastradius]\n{text}"})
    repo.write({"pyproject.toml": disk and f"[tool.blastradius]\n{disk}"})
    assert chosen(repo, settings_for, trust).guards == expected


@pytest.mark.parametrize(
    ("head", "trust", "expected"), [("new", "head", "new"), ("old", "head", "disk"), ("new", "base", "old")]
)
def test_whose_baseline_counts(repo, head, trust, expected):
    def accepting(fingerprint):
        return {Settings.baseline: f'{{"version": 1, "accepted": [{{"fingerprint": "{fingerprint}"}}]}}'}

    def choose(repository, comparison, trust):
        return baseline_for(repository, comparison, Settings(), trust)

    repo.commit(accepting("old"))
    repo.commit(accepting(head))
    repo.write(accepting("disk"))
    assert list(chosen(repo, choose, trust)) == [expected]
