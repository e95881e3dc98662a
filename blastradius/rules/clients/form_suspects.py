"""The templates whose forms a patch may have put at odds with Python code. None is parsed to find them."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.frameworks.templates.locations import is_template, templates_named
from blastradius.frameworks.web.routes import routes_of
from blastradius.semantic.definitions import source_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_text
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import search_files
from blastradius.syntax.ancestry import nodes_in, parent, symbol_of
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.nodes import dotted, string_of
from blastradius.syntax.symbols import Symbol

_FIELD_NAME = r"""<(?:input|select|textarea|button)\b[^<>]*?\sname=["']([-\w]+)["']"""
_FORM_DATA = re.compile(r"\.(?:form|POST)\b")


class LostWord(NamedTuple):
    """A string, or a field of a form class, that the patch takes out of `reader`."""

    reader: Symbol
    # What the patch puts in there.
    gained: frozenset[str]
    # The one word that came, if only this one went.
    successor: str
    is_compared: bool


def suspect_templates(patch: Patch) -> list[str]:
    """Those that spell a lost key, whose fields changed, or that lead to a view which needs a new key."""
    head = patch.head
    paths = {path for path in patch.changed_paths if _has_other_fields(patch, path)}
    lost = lost_words(patch)
    demanding = [change.symbol for change in patch.source_changes if _demands_more(change)]
    if lost or demanding:
        from blastradius.frameworks.templates.index import paths_spelling, template_texts

        spellings = [
            f"{name}={quote}{word}{quote}" for word in lost for name in ("name", "value") for quote in "'\""
        ]
        paths.update(paths_spelling(head, spellings))
        pages = {path for view in demanding for path in _pages_near(head, view)}
        paths.update(path for path in pages if "<form" in template_texts(head).get(path, ""))
    paths = {path for path in paths if not head.layout.is_test(path)}
    return (
        search_files(head, paths, min(patch.changed_paths), "some", "templates with forms") if paths else []
    )


@memoized
def lost_words(patch: Patch) -> dict[str, LostWord]:
    """The keys and values that changed code no longer looks for, and the fields that form classes lose."""
    found: dict[str, LostWord] = {}
    declared: dict[Symbol, tuple[set[str], set[str]]] = {}
    for change in patch.source_changes:
        if (form := _form_around(patch, change)) is not None:
            before, now = declared.setdefault(form, (set(), set()))
            before.update(_declared(change.base, change.dropped))
            now.update(_declared(change.head, change.added))
        elif change.base and change.head and change.head.kind == "function":
            dropped, added = dict(_looked_for(change.dropped)), dict(_looked_for(change.added))
            for word in sorted(dropped.keys() - added.keys()):
                found[word] = _loss(change.head, {*dropped}, {*added}, dropped[word])
    for form, (before, now) in declared.items():
        found |= dict.fromkeys(sorted(before - now), _loss(form, before, now, False))
    return found


def _loss(reader: Symbol, before: set[str], now: set[str], is_compared: bool) -> LostWord:
    gained = frozenset(now - before)
    return LostWord(reader, gained, min(gained) if len(gained) == len(before - now) == 1 else "", is_compared)


def _looked_for(clauses: list[ast.AST]) -> Iterator[tuple[str, bool]]:
    """Each word that is looked up in something, or compared with it; and whether it is the latter."""
    for node in nodes_among(clauses):
        if not (isinstance(node, ast.Constant) and re.fullmatch(r"\w[-\w]*", word := string_of(node) or "")):
            continue
        above = parent(node)
        if isinstance(above, ast.Tuple | ast.List | ast.Set) and isinstance(parent(above), ast.Compare):
            yield word, True
        elif isinstance(above, ast.Compare):
            yield word, isinstance(above.ops[0], ast.Eq | ast.NotEq)
        elif isinstance(above, ast.Subscript) and isinstance(above.ctx, ast.Load):
            yield word, False
        elif isinstance(above, ast.Call) and dotted(above.func).endswith((".get", ".getlist", ".pop")):
            yield from [(word, False)] if above.args[:1] == [node] else []
        elif isinstance(above, ast.Call) and above.args[1:2] == [node]:
            if _FORM_DATA.search(source_of(symbol_of(node))):  # as in `read_number(form, "size")`
                yield word, False


def _form_around(patch: Patch, change: SymbolChange) -> Symbol | None:
    """The head's form class that declares, or declared, the changed field or its list of fields."""
    owner = change.symbol.owner if change.symbol.kind == "variable" else None
    if owner and owner.name == "Meta":
        owner = owner.owner if change.symbol.name == "fields" else None
    if not owner or not isinstance(owner.node, ast.ClassDef):
        return None
    if not any(dotted(base).endswith("Form") for base in owner.node.bases):
        return None
    return owner if patch.is_in_head(owner.module) else patch.counterpart(owner)


def _declared(field: Symbol | None, clauses: list[ast.AST]) -> list[str]:
    if field and field.name == "fields":
        return [word for node in nodes_among(clauses) if (word := string_of(node))]
    return [field.name] if field else []


def _demands_more(change: SymbolChange) -> bool:
    function = change.head.function if change.head else None
    if function is None:
        return False
    if change.heads_changed and "Form(" in ast.unparse(function.args):
        return True
    return bool(_demanded(change.added) - _demanded(change.dropped))


def _demanded(clauses: list[ast.AST]) -> set[str | None]:
    return {
        string_of(node.slice)
        for node in nodes_among(clauses)
        if isinstance(node, ast.Subscript) and dotted(node.value).endswith(("request.POST", "request.form"))
    }


def _pages_near(program: Program, view: Symbol) -> Iterator[str]:
    """The templates that link to the view, and those that it or its class names."""
    from blastradius.frameworks.templates.links import addresses_of, links_named

    for route in routes_of(program, view):
        yield from (link.name.span.path for link in (links_named(program, route.name) if route.name else ()))
        yield from (address.span.path for address in addresses_of(program, route))
    for code in view.owner.members if view.owner else [view]:
        names = (string_of(node) or "" for node in nodes_in(code, ast.Constant))
        yield from (path for name in names if "." in name for path in templates_named(program, name))


def _has_other_fields(patch: Patch, path: str) -> bool:
    if path not in patch.head.snapshot.files or not is_template(patch.head, path):
        return False
    before, now = ({*re.findall(_FIELD_NAME, file_text(side, path))} for side in (patch.base, patch.head))
    return before != now
