"""Where a name went, and the edit that sends a stale reference there."""

import ast
import re

from blastradius.diff.patch import Patch
from blastradius.model.report import Edit
from blastradius.rules.contracts.lost_names import Lost, Stale
from blastradius.rules.shared.evidence import edit
from blastradius.rules.shared.rewrites import import_moved
from blastradius.syntax.ancestry import chunk_of, module_of, parent, span_of, text_of
from blastradius.syntax.nodes import import_source, string_of
from blastradius.syntax.symbols import Symbol


def whereabouts(patch: Patch, lost: Lost) -> str:
    new = successor(patch, lost)
    return f" (it is now {patch.head.dotted_name(new)})" if new else ""


def edits_for(patch: Patch, stale: Stale) -> tuple[Edit, ...]:
    node, old, new = stale.node, stale.lost.symbol, successor(patch, stale.lost)
    if new is None or stale.confidence != "certain":
        return ()
    if isinstance(node, ast.alias):
        return _moved_import(patch, node, old, new)
    is_renamed = old.parent is not None and patch.counterpart(old.parent) is new.parent
    if not is_renamed or old.name == new.name:
        return ()
    span = span_of(node)
    if isinstance(node, ast.Constant):
        text = text_of(node)
        mended = re.sub(rf"(?<=[.:'\"]){re.escape(old.name)}(?=['\"]$)", new.name, text)
        return (edit(span, text, mended),) if mended != text and string_of(node) == text[1:-1] else ()
    if isinstance(node, ast.Name) and (module_of(node).path != new.path or new.name in chunk_of(node).named):
        return ()  # the new name may not be in sight here, or may mean something else
    span = span._replace(line=span.end_line, column=span.end_column - len(old.name))
    return (edit(span, old.name, new.name),)


def _moved_import(patch: Patch, alias: ast.alias, old: Symbol, new: Symbol) -> tuple[Edit, ...]:
    statement = parent(alias)
    if (
        not isinstance(statement, ast.ImportFrom)
        or new.owner
        or new.is_local
        or module_of(alias) is new.module
    ):
        return ()
    home, span, text = patch.head.layout.module_name(new.path), span_of(statement), text_of(statement)
    if not any(value.path == new.path for value in patch.head.layout.find(home, span.path)):
        return ()
    written = import_source(statement)
    if old.kind != "module":
        stays = any(value.path == new.path for value in patch.head.layout.find(written, span.path))
        return import_moved(alias, written if stays else home, new.name)
    if not any(value.path == old.path for value in patch.base.layout.find(written, span.path)):
        return import_moved(alias, *home.rsplit(".", 1)) if "." in home else ()
    mended = text.replace(f"from {written} ", f"from {home} ", 1)
    has_all = all(new.module.symbol(name.name) for name in statement.names)
    return (edit(span, text, mended),) if has_all and mended != text else ()


def successor(patch: Patch, lost: Lost) -> Symbol | None:
    """What the lost name was renamed to, or where it moved."""
    change = patch.change_of(lost.symbol) if lost.cause is lost.symbol else None
    return change.head if change and change.kind in ("moved", "renamed") else None
