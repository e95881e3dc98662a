"""Settings that were renamed or removed and are still read, or are read and never defined."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks import settings
from blastradius.rules.config.drift import Drift, fate, renames
from blastradius.semantic.definitions import source_of
from blastradius.semantic.layout import stem_of
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import nodes_near
from blastradius.syntax.ancestry import module_of, parent, symbol_of
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.nodes import string_of
from blastradius.syntax.symbols import Module


def after_removals(patch: Patch) -> Iterator[Drift]:
    """The places that still use a setting which a file lost."""
    for old, new in patch.changed_modules:
        if old is None or patch.base.layout.is_test(old.path):
            continue
        before, after = settings.defined_in(old), settings.defined_in(new) if new else {}
        renamed = renames(before, after)
        for name in (name for name in before if name not in after and not name.startswith(settings.BUILT_IN)):
            yield from _stale_places(patch, name, renamed.get(name), old)


def after_new_reads(patch: Patch) -> Iterator[Drift]:
    """New reads of a setting that neither revision knows."""
    for change in patch.source_changes:
        for node in (inner for inner in nodes_among(change.added) if isinstance(inner, ast.Attribute)):
            name, path = node.attr, change.symbol.path
            if not settings.is_read(node) or name.startswith(settings.BUILT_IN) or settings.is_guarded(node):
                continue
            is_known = any(module.named(name) for module in _containing(patch.head, name, path)) or (
                any(map(settings.is_read, _spellings(patch.base, name, path)))
                or any(name in settings.defined_in(module) for module in _containing(patch.base, name, path))
            )
            if not is_known and settings.has_own_settings(patch.head):
                yield Drift(
                    node, name, f"the setting {name} is now required, and no settings file defines it"
                )


def _stale_places(patch: Patch, name: str, successor: str | None, home: Module) -> Iterator[Drift]:
    head, what = patch.head, f"the setting {fate(name, successor)}"
    others = [
        (module, found[name])
        for module in _containing(head, name, home.path)
        if not head.layout.is_test(module.path) and name in (found := settings.defined_in(module))
    ]
    stem = stem_of(home.path)
    overriding = (
        [(file, node) for file, node in others if f"{stem} import *" in file.text] if successor else []
    )
    defaults = [
        spelling
        for spelling in _spellings(head, name, home.path)
        if spelling in getattr(parent(spelling), "keys", ())
    ]
    if len(others) > len(overriding) or any(
        not head.layout.is_test(module_of(default).path) for default in defaults
    ):
        return
    for module, node in overriding:
        if successor not in settings.defined_in(module):
            yield Drift(node, name, f"{what}, and this file still overrides it")
    for node in _spellings(head, name, home.path):
        is_fallback = (
            successor and successor in source_of(symbol_of(node)) and symbol_of(node).kind == "function"
        )
        if (
            settings.is_read(node)
            and not is_fallback
            and not settings.is_guarded(node)
            and (successor or not settings.has_default(node))
        ):
            yield Drift(node, name, f"{what}, and this code still reads it")
        elif settings.is_overridden(node) and successor and patch.counterpart_node(parent(node) or node):
            yield Drift(node, name, f"{what}, and this test still overrides it")


def _containing(program: Program, name: str, near: str) -> Iterator[Module]:
    """Every file that has the name, but for those of other services. Likely definitions come first."""
    paths = sorted(program.files.containing(name), key=lambda path: ("settings" not in path, path))
    return (program.files.module(path) for path in paths if not program.layout.are_apart(path, near))


def _spellings(program: Program, name: str, path: str) -> Iterator[ast.AST]:
    for module in _containing(program, name, path):
        for node in nodes_near(module, name):
            if name in (string_of(node), getattr(node, "attr", None), getattr(node, "arg", None)):
                yield node
