"""Changed files that are not Python: which tests they can affect, as far as that can be told."""

import re
from posixpath import basename, dirname

from blastradius.engine.selection import doctests, suite
from blastradius.engine.selection.scope import is_under
from blastradius.frameworks.templates.locations import is_template
from blastradius.model.globs import path_matches
from blastradius.semantic.program import Program
from blastradius.storage.recording import DEFAULT_NAME
from blastradius.syntax.symbols import Symbol

_PROSE = ("*.md", "*.rst", "LICENSE*", "AUTHORS*", "CHANGE*", "NOTICE*", "CODEOWNERS", "./docs", "./doc")
_TOOLING = (
    ".github",
    ".gitlab-ci.yml",
    ".git*",
    ".editorconfig",
    ".pre-commit-config.yaml",
    ".readthedocs.y*ml",
)
_OUR_OWN = ("blastradius.toml", "blastradius-baseline.json", DEFAULT_NAME)


def affects_nothing(program: Program, path: str) -> bool:
    """Prose and repository tooling, unless a test could read the file."""
    if program.layout.is_test(path) or not path_matches(path, (*_PROSE, *_TOOLING, *_OUR_OWN)):
        return False
    if _reading(program, path):
        return False
    in_package = program.layout.is_package(dirname(path)) and bool(dirname(path))
    return not in_package and not any(map(program.layout.is_test, _naming(program, path)))


def tests_near(program: Program, path: str) -> list[str]:
    """For test data: the tests in the nearest folder above that has any, and all that name the file."""
    naming = [test for other in _naming(program, path) for test in suite.run_with(program, other)]
    if not program.layout.is_test(path):
        reading = _reading(program, path) if path_matches(path, _PROSE) else []
        return reading and [*reading, *naming]
    folder = dirname(path)
    while folder and not suite.tests_in(program, folder):
        folder = dirname(folder)
    return [*naming, *suite.tests_in(program, folder)]


def views_of_template(program: Program, path: str) -> list[Symbol]:
    """All the code that renders the template; none if it is no template, or may also be rendered unseen."""
    if not is_template(program, path):
        return []
    from blastradius.frameworks.templates.reach import renderers

    found = renderers(program, path)
    return found if all(user.path in program.files for user in found) else []


def _reading(program: Program, path: str) -> list[str]:
    """The tests that may be made from the file."""
    folders = [folder for folder in suite.collector_folders(program) if is_under(path, folder)]
    return [*doctests.running(program, path), *folders]


def _naming(program: Program, path: str) -> list[str]:
    name = basename(path)
    words = re.findall(r"\w+", name)
    holding = frozenset.intersection(*map(program.files.containing, words)) if words else frozenset()
    return [module.path for module in program.files.modules(sorted(holding)) if name in module.text]
