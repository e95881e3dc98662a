"""Which files are Python, which are tests, and which file an import names."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from posixpath import basename, dirname, join

from blastradius.model.globs import path_matches
from blastradius.model.settings import Settings
from blastradius.semantic.inference.values import ModuleValue
from blastradius.semantic.library_roots import LibraryRoots, is_library
from blastradius.semantic.pytest_settings import PytestSettings, matches_name, matches_path
from blastradius.storage.snapshot.installed import InstalledFiles
from blastradius.storage.snapshot.tree import Snapshot
from blastradius.syntax.symbols import Symbol

PYTHON_SUFFIXES = (".py", ".pyi", ".ipynb")
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "manage.py")
# Projects keep such a tool's files in a plain folder of its name, and the installed package wins over it.
_LIBRARIES_WITH_FOLDERS = {"alembic", "airflow", "ansible", "celery", "docker", "gunicorn", "locust", "redis"}
_LIBRARY_FOLDERS = {"lib", "libs", "libraries", "packages", "shared", "common", "vendor"}
_VENDORED = {"site-packages", "node_modules", ".venv", ".tox", ".nox", ".ipynb_checkpoints"}
_TEST_FILE = re.compile(r"test_.*\.py|.*_tests?\.py|tests\.py|conftest\.py")


def python_files(files: Mapping[str, str], settings: Settings) -> dict[str, str]:
    """The blob id of each Python file that is neither installed nor excluded, by path."""
    found = {path: blob for path, blob in files.items() if path.endswith(PYTHON_SUFFIXES)}
    joined = "/".join(["", *found])
    if any(f"/{folder}/" in joined for folder in _VENDORED):
        found = {path: blob for path, blob in found.items() if _VENDORED.isdisjoint(path.split("/"))}
    if any(holder.exclude for holder in settings.everywhere()):
        found = {path: blob for path, blob in found.items() if not settings.excludes(path)}
    return found


class Layout:
    def __init__(
        self,
        files: Mapping[str, str],
        settings: Settings,
        snapshot: Snapshot,
        libraries: LibraryRoots | None = None,
    ) -> None:
        self._files = files
        self._settings = settings
        self._snapshot = snapshot
        trees = libraries.by_folder if libraries else {}
        self._libraries = {folder: Layout(tree.files, Settings(), tree) for folder, tree in trees.items()}
        self.pytest = PytestSettings(snapshot)
        # The base's, for a head: it still knows whose a deleted module was.
        self.earlier: Layout | None = None
        self._children: dict[str, frozenset[str]] = {}
        self._found: dict[tuple[str, str], tuple[ModuleValue, ...]] = {}
        self._at: dict[str, ModuleValue | None] = {}
        self._containing: dict[str, list[str]] = {}
        self._is_test: dict[str, bool] = {}
        self._is_project_root = cache(self._looks_like_project_root)
        self._is_collected = cache(self._looks_collected)
        self._has_nearer = cache(self._finds_nearer)
        self._is_required_instead = cache(self._requires_namesake)
        self._root_above = cache(self._find_root_above)

    def is_test(self, path: str) -> bool:
        """The one definition of test code: tests, fixtures and their helpers."""
        if path not in self._is_test:
            *folders, name = path.split("/")
            self._is_test[path] = (
                _TEST_FILE.fullmatch(name) is not None
                or "tests" in folders
                or "testsuite" in folders
                or path_matches(path, self._settings.at(path).test_paths)
                # Inside a package, `test` and `testing` usually ship helpers to users, as `django.test` does.
                or any(
                    folder in ("test", "testing") and not self.is_package("/".join(folders[:depth]))
                    for depth, folder in enumerate(folders)
                )
            )
        return self._is_test[path]

    def is_test_file(self, path: str) -> bool:
        """Whether a runner collects the file: pytest by its settings, or unittest as `test*.py`."""
        return self._is_collected(path)

    def _looks_collected(self, path: str) -> bool:
        name = basename(path)
        if not name.endswith(".py") or name in ("conftest.py", "__init__.py"):
            return False
        if name.startswith(("test_", "tests")) and self.is_test(path):
            return True
        settings = map(self.pytest.collection_in, (dirname(path), ""))
        return any(matches_path(path, setting.python_files) for setting in settings)

    def is_test_name(self, name: str, path: str) -> bool:
        """Whether unittest, or pytest by its settings, takes a function of this name there for a test."""
        return name.startswith("test") or matches_name(
            name, self.pytest.collection_in(dirname(path)).python_functions
        )

    def is_test_function(self, symbol: Symbol) -> bool:
        """Whether it is a function of the test code that is named as a test."""
        path = symbol.path
        return symbol.kind == "function" and self.is_test(path) and self.is_test_name(symbol.name, path)

    def is_package(self, folder: str) -> bool:
        return f"{folder}/__init__.py".lstrip("/") in self._files

    def root_of(self, path: str) -> str:
        """The folder that must be on `sys.path` for the file to be imported."""
        for root in sorted((*self._libraries, *self._settings.at(path).import_roots), key=len, reverse=True):
            if not root or path.startswith(f"{root}/"):
                return root
        return self._root_above(dirname(path))

    def _find_root_above(self, start: str) -> str:
        folders = _folders_above(join(start, "_"))
        project = next((folder for folder in folders if self._is_project_root(folder)), "")
        packages = [folder for folder in folders if len(folder) > len(project) and self.is_package(folder)]
        return dirname(packages[-1]) if packages else project

    def project_of(self, path: str) -> str:
        """The nearest folder above the file that has a project's own files, or else the root."""
        for folder in _folders_above(path):
            if any(join(folder, name) in self._files for name in _PROJECT_FILES):
                return folder
        return ""

    def packages_in(self, folder: str) -> set[str]:
        """The names of the packages directly in the folder, tests aside."""
        names = self._children_of(folder)
        return {name for name in names if self.is_package(join(folder, name)) and not name.startswith("test")}

    def are_apart(self, one: str, other: str) -> bool:
        """Whether two files belong to services that cannot run as one program, as a library can."""
        projects = [self.project_of(path) or self.root_of(path) for path in (one, other)]
        if _holds(projects[0], projects[1]) or _holds(projects[1], projects[0]):
            return False
        if all(join(project, "manage.py") in self._files for project in projects):
            return True
        return not self.packages_in(self.root_of(one)).isdisjoint(self.packages_in(self.root_of(other)))

    def module_name(self, path: str) -> str:
        root = self.root_of(path)
        relative = path[len(root) + 1 :] if root else path
        return relative.rpartition(".")[0].removesuffix("/__init__").replace("/", ".")

    def find(self, name: str, importer: str) -> tuple[ModuleValue, ...]:
        """What an import means, in the first root that has its package; several if that is ambiguous."""
        key = name, dirname(importer)
        if key not in self._found:
            is_own = name.startswith(".") or not is_library(importer)
            found = self._find(name, key[1]) if is_own else ()
            self._found[key] = found or self._in_libraries(name, importer)
        return self._found[key]

    def is_first_party(self, name: str, importer: str) -> bool:
        """Whether the import names a package of the project, and not one of a library."""
        if name.startswith("."):
            return not is_library(importer)
        return any(not is_library(module.stem) for module in self.find(name.partition(".")[0], importer))

    def at(self, stem: str) -> ModuleValue | None:
        """The module or package whose path, without a suffix, is this."""
        for folder, library in self._libraries.items():
            if stem.startswith(f"{folder}/"):
                return library.at(stem)
        if stem not in self._at:
            forms = join(stem, "__init__.py"), f"{stem}.py", join(stem, "__init__.pyi"), f"{stem}.pyi"
            if path := next((form for form in forms if form in self._files), None):
                self._at[stem] = ModuleValue.of(path)
            else:
                self._at[stem] = ModuleValue("", stem, is_package=True) if self._has_folder(stem) else None
        return self._at[stem]

    def has_namesake(self, top_level: str) -> bool:
        """Whether some file or folder could be this module under an import root that we did not find."""
        is_known = top_level in sys.stdlib_module_names or top_level in _LIBRARIES_WITH_FOLDERS
        return not is_known and bool(self._holders(top_level))

    def _find(self, name: str, folder: str) -> tuple[ModuleValue, ...]:
        relative = name.lstrip(".").replace(".", "/")
        if name.startswith("."):
            for _ in range(len(name) - len(name.lstrip(".")) - 1):
                folder = dirname(folder)
            found = self.at(join(folder, relative) if relative else folder)
            return (found,) if found else ()
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names and top != "test":
            return ()
        if top in _LIBRARIES_WITH_FOLDERS and not any(
            self.is_package(join(holder, top)) for holder in self._holders(top)
        ):
            return ()
        around = _folders_above(join(folder, "_"))
        near = [above for above in around if not self.is_package(above) or self._is_project_root(above)]
        for root in (*self._settings.at(join(folder, "_")).import_roots, *near):
            found = self.at(join(root, relative))
            if (
                found
                and not self._is_foreign(root, top, folder)
                and (found.path or not self._elsewhere(relative, folder))
            ):
                return (found,)
        return self._elsewhere(relative, folder)

    def _in_libraries(self, name: str, importer: str) -> tuple[ModuleValue, ...]:
        top, dot, _ = name.partition(".")
        if not self._libraries or not top or (dot and self.is_first_party(name, importer)):
            return ()
        root = next((folder for folder in self._libraries if self.at(join(folder, top))), None)
        found = self.at(join(root, *name.split("."))) if root else None
        return (found,) if found else ()

    def _elsewhere(self, relative: str, folder: str) -> tuple[ModuleValue, ...]:
        """Modules under roots that do not hold the importer, such as `src/` for a test."""
        top = relative.partition("/")[0]
        scored = []
        for root in self._holders(top):
            found = self.at(join(root, relative))
            is_root = self._is_project_root(root)
            if not found or not (is_root or (self.is_package(join(root, top)) and not self.is_package(root))):
                continue
            is_fixture = self.is_test(join(root, "_")) and not self.is_test(join(folder, "_"))
            if not is_fixture and not self._is_foreign(root, top, folder):
                scored.append(((bool(found.path), shared_depth(root, folder), is_root), found))
        best = max((score for score, _ in scored), default=None)
        return tuple(found for score, found in scored if score == best)

    def _is_foreign(self, root: str, top: str, folder: str) -> bool:
        """Whether `top` under this root is another service's, for importers in the folder."""
        if self._has_nearer(root, top, folder) or self._is_required_instead(root, top):
            return True
        # A patch may delete its own copy in favour of a library, but hardly of the service next door.
        is_library = (
            not root or not _LIBRARY_FOLDERS.isdisjoint(root.split("/")) or top in root.replace("-", "_")
        )
        earlier = None if is_library or _holds(root, folder) else self.earlier
        return earlier is not None and earlier._has_nearer(root, top, folder)

    def _requires_namesake(self, root: str, top: str) -> bool:
        """Whether `top` is only a part of a package, whose project depends on a library of that name."""
        if not root or not self.is_package(root):
            return False
        name = re.escape(top)
        required = rf"""(?im)(?:^|["'])(?:python-{name}\b|(?:py)?{name} *[<>=~]=? *\d)""".encode()
        paths = [join(dirname(root), file) for file in (*_PROJECT_FILES, "requirements.txt")]
        return any(
            re.search(required, self._snapshot.read(path)) for path in paths if path in self._snapshot.files
        )

    def _finds_nearer(self, root: str, top: str, folder: str) -> bool:
        """Whether a root that is nearer to the folder has a `top` of its own, which hides this root's."""
        if len(self._holders(top)) < 2 or not self.at(join(root, top)):
            return False
        for above in _folders_above(join(folder, "_")):
            owns = above, join(above, "src"), join(above, "lib")
            if root in owns:
                break
            if any(self._hides(own, root, top) for own in owns):
                return True
        return False

    def _hides(self, own: str, root: str, top: str) -> bool:
        mine, theirs = join(own, top), join(root, top)
        if (self.is_package(own) and not self._is_project_root(own)) or not self.at(mine):
            return False
        if self.is_test(join(mine, "_")) and not self.is_test(join(theirs, "_")):
            return False  # tests often mirror the package's name
        starts = [
            path for stem in (mine, theirs) if (path := join(stem, "__init__.py")) in self._snapshot.files
        ]
        if any(re.search(rb"extend_path|declare_namespace", self._snapshot.read(path)) for path in starts):
            return False
        if self.is_package(mine) and self._is_project_root(own):
            return True
        if f"{mine}.py" in self._files and f"{theirs}.py" in self._files:
            return True
        # The portions of one namespace package have no module in common.
        return any(
            name.endswith(".py") and name != "__init__.py" and not _TEST_FILE.fullmatch(name)
            for layout in filter(None, (self, self.earlier))
            for name in layout._children_of(mine) & layout._children_of(theirs)
        )

    def _children_of(self, folder: str) -> frozenset[str]:
        if folder not in self._children:
            start = re.escape(join("/", folder, ""))
            self._children[folder] = frozenset(re.findall(f"\0{start}([^/\0]+)", self._listing))
        return self._children[folder]

    def _looks_like_project_root(self, folder: str) -> bool:
        if not folder or (basename(folder) in ("src", "lib") and not self.is_package(folder)):
            return True
        if self.is_package(folder):
            return join(folder, "manage.py") in self._files or join(folder, "pyproject.toml") in self._files
        return any(join(folder, name) in self._files for name in _PROJECT_FILES)

    @cached_property
    def _listing(self) -> str:
        """Every importable path behind a NUL and a slash. Searching it beats building tables."""
        return "\0/" + "\0/".join([path for path in self._files if path.endswith((".py", ".pyi"))]) + "\0"

    @cached_property
    def _names(self) -> set[str]:
        """Of all folders and modules. Most imports name a library, which this rules out without a search."""
        return set(self._listing.replace(".pyi\0", "").replace(".py\0", "").split("/"))

    def _has_folder(self, folder: str) -> bool:
        if isinstance(self._files, InstalledFiles):  # which is never listed whole
            return self._files.has_folder(folder)
        return not folder or (basename(folder) in self._names and f"\0/{folder}/" in self._listing)

    def _holders(self, name: str) -> list[str]:
        """The folders that hold a module or package of this name."""
        if name not in self._names:
            return []
        if name not in self._containing:
            listing, found = self._listing, set()
            for match in re.finditer(rf"/{re.escape(name)}(?:/|\.pyi?\0)", listing):
                found.add(listing[listing.rfind("\0", 0, match.start()) + 2 : match.start()])
            self._containing[name] = sorted(found)
        return self._containing[name]


def stem_of(path: str) -> str:
    """The last part of the module's name."""
    return path.rpartition(".")[0].removesuffix("/__init__").rpartition("/")[2]


def nearest_first(paths: Iterable[str], near: str) -> list[str]:
    """The file `near` itself, then the paths that share most folders with it."""
    return sorted(paths, key=lambda path: (-shared_depth(path, near), path))


def shared_depth(first: str, second: str) -> int:
    """How many leading parts two paths have in common."""
    depth = 0
    for one, other in zip(first.split("/"), second.split("/"), strict=False):
        if one != other or not one:
            break
        depth += 1
    return depth


def _holds(folder: str, path: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


def _folders_above(path: str) -> list[str]:
    """Innermost first, down to the repository's root."""
    folders = []
    while path.strip("/"):
        path = dirname(path)
        folders.append(path)
    return folders
