"""With `--fetch`: the code that a bump can affect, in place of every test for a changed lock file."""

import ast
import re
from typing import NamedTuple

from blastradius.diff.dependencies.bumps import Bump
from blastradius.diff.dependencies.gate import bumps_in
from blastradius.diff.dependencies.spellings import spellings_in
from blastradius.diff.dependencies.view import View
from blastradius.diff.patch import Patch
from blastradius.semantic.definitions import decorated_source_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.packages.listings import is_lock, is_plain_list, listings
from blastradius.semantic.plain_files import file_text
from blastradius.semantic.program import Program
from blastradius.storage.snapshot.installed import ANY_MODULE
from blastradius.syntax.ancestry import holder_of
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.symbols import Module, Symbol


class Bumped(NamedTuple):
    # The changed files whose whole effect is accounted for by `users`.
    paths: list[str]
    users: list[Symbol]


def traced_bumps(patch: Patch) -> Bumped:
    """Nothing is traced unless each moved package was compared, and is one that the project imports."""
    bumps = bumps_in(patch)
    if not bumps or not all(
        bump.views and bump.views.old and _is_only_imported(patch, bump) for bump in bumps
    ):
        return Bumped([], [])
    paths = [path for path in patch.changed_paths if path in listings(patch.head)]
    users = [holder_of(use.node) for bump in bumps for use in bump.uses if use.verdict.outcome != "same"]
    users += [user for bump in bumps for user in _users_of_touched(bump)]
    return Bumped(
        [path for path in paths if _moves_only_pins(patch, path, bumps)], list(dict.fromkeys(users))
    )


def _is_only_imported(patch: Patch, bump: Bump) -> bool:
    """One that a string names, as an app or a plug-in, is run by a framework."""
    named = (
        patch.head.files.containing(top, WordContext.AFTER_QUOTE) - {"setup.py"} for top in bump.top_levels
    )
    return (
        bool(bump.importers)
        and not any(named)
        and not any(_hides_uses(patch, bump, it) for it in bump.importers)
    )


def _hides_uses(patch: Patch, bump: Bump, importer: Module) -> bool:
    """Whether the package's names get further than the file's imports spell: by `*`, or to other files."""
    if any(source.partition(".")[0] in bump.top_levels for source in importer.outline.star_imports):
        return True
    imports = [it for it in importer.scope.members if it.kind == "import"]
    taken = {it.name for it in imports if it.main and re.split("[.:]", it.main.detail)[0] in bump.top_levels}
    return not taken.isdisjoint(_taken_from(patch.head).get(importer.path, ()))


@memoized
def _taken_from(program: Program) -> dict[str, set[str]]:
    """By file, the names that the project's other files import from it."""
    found: dict[str, set[str]] = {}
    for module in program.files.modules(program.files.blobs):
        for source, _, name in (it.partition(":") for it in module.outline.imports):
            for origin in program.layout.find(source, module.path) if name else ():
                found.setdefault(origin.path, set()).add(name)
    return found


def _moves_only_pins(patch: Patch, path: str, bumps: list[Bump]) -> bool:
    if is_lock(path) or is_plain_list(path):
        return path not in patch.base.unparsed | patch.head.unparsed
    before, after = (set(file_text(side, path).split("\n")) for side in (patch.base, patch.head))
    lines = [re.sub(r"[-_.]+", "-", line.lower()) for line in before ^ after]
    return all(any(bump.move.package in line for bump in bumps) for line in lines)


def _users_of_touched(bump: Bump) -> list[Symbol]:
    assert bump.views and bump.views.old
    touched = _touched_names(bump.views.old, bump.views.new)
    found = []
    for module in bump.importers:
        for spelling in spellings_in(module, bump.top_levels):
            if touched is None or not touched.isdisjoint(spelling.parts):
                mentions = module.mentions(spelling.words[-1])
                found += [holder_of(node) for node in mentions if not isinstance(node, ast.alias)]
    return found


def _touched_names(old: View, new: View) -> set[str] | None:
    """The definitions that differ, and by their words all that lead to one. None where no source tells."""
    is_compiled = any(
        content == ANY_MODULE or (path.endswith(".pyi") and path[:-1] not in new.sources)
        for path, content in new.sources.items()
    )
    if is_compiled or old.sources == new.sources:
        return None
    before, after = (
        {
            (path, name): text
            for path in view.sources
            for name, text in _pieces(view.program.files.module(path))
        }
        for view in (old, new)
    )
    touched = {
        name
        for path, name in before.keys() | after.keys()
        if before.get((path, name)) != after.get((path, name))
    }
    users: dict[str, set[str]] = {}
    for (_, name), text in after.items():
        for word in set(re.findall(r"\w+", text)):
            users.setdefault(word, set()).add(name)
    pending = list(touched)
    for name in pending:
        pending += users.get(name, set()) - touched
        touched |= users.get(name, set())
    return None if "" in touched else touched


def _pieces(module: Module) -> list[tuple[str, str]]:
    """The text of each name at the top of the file, and under "" that of the code which binds no name."""
    named = [symbol for symbol in module.scope.members if not symbol.is_special]
    taken = {
        line
        for symbol in module.scope.members
        for it in symbol.bindings
        for line in range(it.line, it.end_line + 1)
    }
    loose = [
        text
        for line, text in enumerate(module.lines, 1)
        if line not in taken and re.match(r"\s*[\w.]+[(\[]", text)
    ]
    texts = [
        (it.name, it.main.detail if it.kind == "import" and it.main else decorated_source_of(it))
        for it in named
    ]
    return [*texts, *([("", "\n".join(loose))] if loose else [])]
