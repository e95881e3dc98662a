"""Modules that no test can load: scripts, commands and plug-ins whose name nothing else spells."""

import re
from posixpath import basename, dirname, join

from blastradius.frameworks.references.packaging import CONFIGURATION_FILES, PACKAGING_FILES
from blastradius.semantic.layout import stem_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_texts, paths_named
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import source_containing
from blastradius.syntax.symbols import Module

# Frameworks load every file of these folders, and files of their own naming beside an application's.
_LOADED_FOLDERS = {"migrations", "versions", "templatetags", "dags", "spiders"}
_OF_AN_APPLICATION = ("apps.py", "models.py", "models/__init__.py")
_LISTS_MODULES = ("iter_modules", "walk_packages", "find_modules", "autodiscover_modules")
_LISTS_FILES = ("listdir", "scandir", "iterdir", "glob", "rglob", "walk")
_IMPORTS_BY_NAME = ("import_module", "__import__", "spec_from_file_location", "run_path")


@memoized
def is_never_loaded(program: Program, path: str) -> bool:
    files, name, folder = program.files, stem_of(path), dirname(path)
    if path.endswith("__.py") or not name.isidentifier() or files.containing(name) - {path}:
        return False
    if _LOADED_FOLDERS & {*folder.split("/")} or any(join(folder, it) in files for it in _OF_AN_APPLICATION):
        return False
    return not _discovers_modules(program) and name not in _configured_words(program)


@memoized
def _configured_words(program: Program) -> set[str]:
    """Packaging names a module by its dotted path, and the settings of hidden tools load none."""
    paths = [path for path in paths_named(program, CONFIGURATION_FILES) if not re.match(r"\.\w+/", path)]
    return {
        word
        for path, text in file_texts(program, paths).items()
        for word in re.findall(r"""[."'/](\w+)""" if basename(path) in PACKAGING_FILES else r"\w+", text)
    }


@memoized
def _discovers_modules(program: Program) -> bool:
    def chunks(module: Module, words: tuple[str, ...]) -> set[int]:
        return {number for word in words for number in module.chunks_with(word)}

    paths = source_containing(program, *_IMPORTS_BY_NAME) & source_containing(program, *_LISTS_FILES)
    return bool(source_containing(program, *_LISTS_MODULES)) or any(
        chunks(module, _IMPORTS_BY_NAME) & chunks(module, _LISTS_FILES)
        for module in program.files.modules(sorted(paths))
    )
