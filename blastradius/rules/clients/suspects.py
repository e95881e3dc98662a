"""The scripts that a patch may have put at odds with a route. None is parsed to find them."""

import re
from collections import Counter

from blastradius.diff.patch import Patch
from blastradius.frameworks.clients.script_files import (
    MODULES,
    importers,
    is_script,
    is_written_script,
    script_texts,
    scripts_spelling,
)
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.routes import routes_of
from blastradius.rules.shared.route_changes import former_routes, route_changes
from blastradius.semantic.definitions import decorated_source_of
from blastradius.semantic.plain_files import file_texts
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import search_files, source_modules
from blastradius.syntax.symbols import Symbol

_MOST_NESTING = 3


def suspect_scripts(patch: Patch) -> dict[str, bool]:
    """By path, whether a route that the script may use has changed. Otherwise only the script has."""
    head = patch.head
    paths = [path for path in patch.changed_paths if path in head.snapshot.files and is_script(head, path)]
    texts = {path: text for path, text in file_texts(head, paths).items() if is_written_script(path, text)}
    # What a module exports may be a part of the URL, or of the request, that another one sends.
    shared = [path for path, text in texts.items() if path.endswith(MODULES) and _exports_url(text)]
    edited = [*texts, *importers(head, shared)]
    exposed = _exposed(patch) if patch.source_changes else set()
    near = patch.changed_paths[0] if patch.changed_paths else ""
    kept = search_files(head, {*edited, *exposed}, near, "many", "scripts that may use a changed route")
    return {path: path in exposed for path in kept}


def _exports_url(text: str) -> bool:
    return "export" in text and bool(re.search(r"""baseURL|["'`]/|\$\{\w+\}/""", text))


def _exposed(patch: Patch) -> set[str]:
    head = patch.head
    moved = [old for old in former_routes(patch) if not _stays(patch, old)]
    changed = {change.new for change in route_changes(patch) if change.old}
    owners = {
        _top(change.head or change.symbol) for change in patch.source_changes if _is_field(change.symbol)
    }
    if not (moved or changed or owners) or not script_texts(head):
        return set()
    found = _scripts_near(head, moved)
    classes = [cls for owner in owners if (cls := head.symbol(owner.id)) and _may_be_schema(head, cls)]
    changed |= _routes_naming(head, classes)
    if near := _scripts_near(head, [*changed]):
        lost, texts = _lost_words(patch), script_texts(head)
        # Any key of an answer can go with its class, and a body can need a key that no script spells.
        senders = _scripts_near(
            head, [route for route in changed if route.has_write_method or route.takes_any_method]
        )
        is_retyped = any(word[0].isupper() or word.endswith("exclude") for word in lost)
        found |= {
            path
            for path in near
            if is_retyped or path in senders or not lost.isdisjoint(re.findall(r"\w+", texts[path]))
        }
    return found


def _scripts_near(program: Program, routes: list[Route]) -> set[str]:
    spelling = {path for route in routes for path in scripts_spelling(program, route)}
    return {*spelling, *importers(program, spelling)}


def _stays(patch: Patch, old: Route) -> bool:
    same = patch.counterpart(old.view or old.handler)
    address = old.path, old.methods, old.takes_any_method
    return any(
        (route.path, route.methods, route.takes_any_method) == address
        for route in (routes_of(patch.head, same) if same else ())
    )


def _lost_words(patch: Patch) -> set[str]:
    """The words that a changed definition has less often than before."""
    lost: set[str] = set()
    for change in patch.source_changes:
        before, now = (
            Counter(re.findall(r"\w+", decorated_source_of(side)) if side else ())
            for side in (change.base, change.head)
        )
        lost.update(before - now)
    return lost


def _is_field(symbol: Symbol) -> bool:
    return symbol.kind == "class" or (symbol.kind == "variable" and symbol.owner is not None)


def _top(symbol: Symbol) -> Symbol:
    return _top(symbol.parent) if symbol.parent and symbol.parent.kind == "class" else symbol


def _may_be_schema(program: Program, cls: Symbol) -> bool:
    from blastradius.frameworks.clients.serializers import is_serializer
    from blastradius.frameworks.records import record_of

    return cls.kind == "class" and (is_serializer(program, cls) or record_of(program, cls) is not None)


def _routes_naming(program: Program, schemas: list[Symbol]) -> set[Route]:
    """The routes whose view names one of the classes, or a class that inherits from or nests one."""
    routes: set[Route] = set()
    seen = set(schemas)
    for _ in range(_MOST_NESTING + 1):
        names = sorted({schema.name for schema in schemas})
        spells = re.compile(rf"\b(?:{'|'.join(names)})\b").search
        users = [
            member
            for module in (source_modules(program, *names) if names else ())
            for member in module.scope.members
            if member.kind in ("function", "class")
            and member not in seen
            and spells(decorated_source_of(member))
        ]
        seen.update(users)
        routes.update(route for user in users for route in routes_of(program, user))
        schemas = [user for user in users if _may_be_schema(program, user)]
    return routes
