"""Django and Flask settings, which code reads by name and not through an import."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.rules.config.drift import Drift, fate, renames
from blastradius.semantic.definitions import source_of
from blastradius.semantic.layout import stem_of
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import nodes_near
from blastradius.syntax.ancestry import ancestors, module_of, parent, symbol_of
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.flow import conditions_at
from blastradius.syntax.nodes import dotted, last_name, string_of
from blastradius.syntax.symbols import Module

_MOST_FILES = 60
# Django and Flask have defaults for the settings that start so.
_BUILT_IN = tuple(
    """
    ABSOLUTE_URL ADMINS ALLOWED_HOSTS APPEND_SLASH APPLICATION_ROOT AUTH_ AUTHENTICATION_ CACHE_MIDDLEWARE
    CACHES CSRF_ DATA_UPLOAD DATABASE_ROUTERS DATABASES DATE_ DATETIME_ DEBUG DECIMAL_ DEFAULT_AUTO
    DEFAULT_CHARSET DEFAULT_FILE DEFAULT_FROM DISALLOWED_ EMAIL_BACKEND EMAIL_HOST EMAIL_PORT EMAIL_S
    EMAIL_TIMEOUT EMAIL_USE FILE_UPLOAD FIRST_DAY FIXTURE_ FORCE_ FORM_ FORMAT_ IGNORABLE_ INSTALLED_
    INTERNAL_ LANGUAGE LOCALE_ LOGGING LOGIN_REDIRECT LOGIN_URL LOGOUT_ MANAGERS MAX_CONTENT MEDIA_ROOT
    MEDIA_URL MESSAGE_ MIDDLEWARE MIGRATION_ MONTH_ NUMBER_ PASSWORD_HASHERS PASSWORD_RESET_TIMEOUT
    PERMANENT_ PREFERRED_URL PREPEND_ ROOT_URLCONF SECRET_KEY SECURE_ SERVER_ SESSION_ SETTINGS_ SHORT_DATE
    SIGNING_ SILENCED_ STATIC STORAGES TASKS TEMPLATES TEST_RUNNER TESTING THOUSAND_ TIME_ USE_I18N USE_TZ
    USE_X WSGI_ X_FRAME YEAR_
    """.split()
)


def after_removals(patch: Patch) -> Iterator[Drift]:
    for old, new in patch.changed_modules:
        if old is None or patch.base.layout.is_test(old.path):
            continue
        before, after = _defined_in(old), _defined_in(new) if new else {}
        renamed = renames(before, after)
        for name in (it for it in before if it not in after and not it.startswith(_BUILT_IN)):
            yield from _stale_places(patch, name, renamed.get(name), old)


def after_new_reads(patch: Patch) -> Iterator[Drift]:
    head = patch.head
    for change in patch.source_changes:
        for node in (inner for inner in nodes_among(change.added) if isinstance(inner, ast.Attribute)):
            name, path = node.attr, change.symbol.path
            if not _is_read(node) or name.startswith(_BUILT_IN) or _is_guarded(node):
                continue
            sites = [it for it in head.files.blobs if it.endswith(("manage.py", "settings.py"))]
            is_site = not all(map(head.layout.is_test, sites))
            was_read = any(_is_read(spelling) for spelling in _spellings(patch.base, name, path))
            was_defined = any(name in _defined_in(module) for module in _containing(patch.base, name, path))
            is_defined = any(module.named(name) for module in _containing(head, name, path))
            if is_site and not (was_read or was_defined or is_defined):
                yield Drift(
                    node, name, f"the setting {name} is now required, and no settings file defines it"
                )


def _stale_places(patch: Patch, name: str, successor: str | None, home: Module) -> Iterator[Drift]:
    head, what = patch.head, f"the setting {fate(name, successor)}"
    others = [
        (path, found[name])
        for path in _containing(head, name, home.path)
        if not head.layout.is_test(path.path) and name in (found := _defined_in(path))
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
        if successor not in _defined_in(module):
            yield Drift(node, name, f"{what}, and this file still overrides it")
    for node in _spellings(head, name, home.path):
        is_fallback = (
            successor and successor in source_of(symbol_of(node)) and symbol_of(node).kind == "function"
        )
        if (
            _is_read(node)
            and not is_fallback
            and not _is_guarded(node)
            and (successor or _is_insistent(node))
        ):
            yield Drift(node, name, f"{what}, and this code still reads it")
        elif (
            isinstance(node, ast.keyword)
            and last_name(parent(node)).endswith("settings")
            and successor
            and patch.counterpart_node(parent(node) or node)
        ):
            yield Drift(node, name, f"{what}, and this test still overrides it")


def _defined_in(module: Module) -> dict[str, ast.AST]:
    found: dict[str, ast.AST] = {}
    if "settings" in module.path or "config" in module.path or "Config" in module.text:
        for symbol in module.symbols_of_kind("variable"):
            is_setting = (
                "config" in symbol.owner.name.lower()
                if symbol.owner
                else "settings" in module.path or "config" in module.path
            )
            if is_setting and symbol.name.isupper() and not symbol.is_local and symbol.node:
                found.setdefault(symbol.name, symbol.node)
    for use in module.mentions("config"):
        above = parent(use)
        call = parent(above) if isinstance(above, ast.Attribute) else None
        if isinstance(above, ast.Subscript) and isinstance(above.ctx, ast.Store):
            found.setdefault(string_of(above.slice) or "", above)
        elif isinstance(call, ast.Call) and last_name(call) in ("from_mapping", "update", "setdefault"):
            keys = [key for passed in call.args[:1] for key in getattr(passed, "keys", [passed]) if key]
            found.update(
                {keyword.arg or "": keyword for keyword in call.keywords}
                | {string_of(key) or "": key for key in keys}
            )
    return {name: node for name, node in found.items() if name.isupper()}


def _containing(program: Program, name: str, path: str) -> list[Module]:
    """The files that have the name, but for those of another service than the path's."""
    paths = [
        other for other in sorted(program.files.containing(name)) if not program.layout.are_apart(other, path)
    ]
    return program.files.modules(paths[:_MOST_FILES])


def _spellings(program: Program, name: str, path: str) -> Iterator[ast.AST]:
    for module in _containing(program, name, path):
        for node in nodes_near(module, name):
            if name in (string_of(node), getattr(node, "attr", None), getattr(node, "arg", None)):
                yield node


def _is_read(node: ast.AST) -> bool:
    above = parent(node)
    if isinstance(node, ast.Attribute):
        return node.attr.isupper() and isinstance(node.ctx, ast.Load) and _is_django_settings(node.value)
    if isinstance(above, ast.Subscript):
        return last_name(above.value) == "config" and isinstance(above.ctx, ast.Load)
    if not isinstance(above, ast.Call) or not string_of(node):
        return False
    if last_name(above) == "getattr":
        return _is_django_settings(above.args[0])
    return dotted(above.func).endswith("config.get") and above.args[:1] == [node]


def _is_django_settings(node: ast.expr) -> bool:
    imported = module_of(node).named(node.id) if isinstance(node, ast.Name) else []
    return any(binding.detail == "django.conf:settings" for symbol in imported for binding in symbol.bindings)


def _is_insistent(read: ast.AST) -> bool:
    """Whether the read has no default to fall back on."""
    call = parent(read)
    return (
        isinstance(read, ast.Attribute)
        or not isinstance(call, ast.Call)
        or (last_name(call) == "getattr" and len(call.args) == 2)
    )


def _is_guarded(read: ast.AST) -> bool:
    asks = any(
        last_name(node) in ("hasattr", "getattr", "is_overridden")
        for test, _ in conditions_at(read)
        for node in ast.walk(test)
    )
    expects = [
        node
        for _, node in ancestors(read)
        if isinstance(node, ast.Try)
        or any("aises" in last_name(item.context_expr) for item in getattr(node, "items", ()))
    ]
    return asks or bool(expects)
