"""A lookup, an admin list, a serializer's source or the like names what its model does not have."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.rules.contracts.lost_names import lost_names
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.memo import memoized
from blastradius.syntax.ancestry import holder_of
from blastradius.syntax.nodes import string_of
from blastradius.syntax.symbols import Symbol

_ORM_WORDS = ("django", "rest_framework", "sqlalchemy", "sqlmodel", "flask_sqlalchemy")
_LONGEST_PATH = 200


@detector("field-removed")
def field_removed(patch: Patch) -> Iterator[Evidence]:
    return (evidence for pattern, evidence in stale_uses(patch) if pattern == "field-removed")


@detector("symbol-removed")
def symbol_removed(patch: Patch) -> Iterator[Evidence]:
    found = [*stale_uses(patch), *_in_declarations(patch)]
    return (evidence for pattern, evidence in found if pattern == "symbol-removed")


@detector("unresolved-name")
def unresolved_name(patch: Patch) -> Iterator[Evidence]:
    new = patch.new_nodes(ast.keyword, ast.Constant, ast.Name) if _has_an_orm(patch) else ()
    if nodes := [node for _, node in new if _may_be_a_path(node)]:
        from blastradius.rules.contracts.model_names import unresolved_paths

        yield from unresolved_paths(patch, nodes)
    yield from (evidence for pattern, evidence in _in_declarations(patch) if pattern == "unresolved-name")


def stale_uses(patch: Patch) -> list[tuple[str, Evidence]]:
    """What `stale_on_models` finds, without loading it for a patch that takes nothing from a class."""
    if not _has_an_orm(patch):
        return []
    is_touched = any(_may_lose_a_name(change.base or change.symbol, change.kind) for change in patch.changes)
    if not is_touched and not any(lost.cls for lost in lost_names(patch)):
        return []
    from blastradius.rules.contracts.model_names import stale_on_models

    return stale_on_models(patch)


def _in_declarations(patch: Patch) -> list[tuple[str, Evidence]]:
    declares = any(change.symbol.kind == "variable" and change.symbol.owner for change in patch.changes)
    if not _has_an_orm(patch) or not (declares or lost_names(patch)):
        return []
    from blastradius.rules.contracts.declared_names import dangling_declarations

    return dangling_declarations(patch)


@memoized
def _has_an_orm(patch: Patch) -> bool:
    return bool(patch.changes) and any(map(patch.head.files.containing, _ORM_WORDS))


def _may_lose_a_name(symbol: Symbol, change: str) -> bool:
    if symbol.kind == "class":
        return change in ("removed", "renamed")
    is_member = symbol.kind == "variable" and symbol.owner is not None
    return is_member and (change != "added" or symbol.name == "default_related_name")


def _may_be_a_path(node: ast.AST) -> bool:
    if isinstance(node, ast.Name):
        return isinstance(node.ctx, ast.Store) and holder_of(node).kind == "variable"
    return isinstance(node, ast.keyword) or 0 < len(string_of(node) or "") < _LONGEST_PATH
