"""A delete that no longer takes the dependent rows with it."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.definitions import source_of
from blastradius.syntax.edited_code import head_text
from blastradius.syntax.nodes import is_prose
from blastradius.syntax.vocabulary import DELETING_WORDS

_DELETING = (*DELETING_WORDS, "del ", ".pop(")


@detector("delete-not-cascaded")
def uncascaded_deletes(patch: Patch) -> Iterator[Evidence]:
    changes = patch.source_changes
    rules = [change for change in changes if change.base and _mentions(change.dropped, "cascade")]
    schemas = [
        path for path in patch.changed_paths if path.endswith(".sql") and not patch.head.layout.is_test(path)
    ]
    deleters = [
        change for change in changes if change.head and change.head.function and _may_delete_otherwise(change)
    ]
    if not (rules or schemas or deleters):
        return
    from blastradius.rules.database import orphans

    yield from orphans.by_dropped_rules(patch) if rules else ()
    yield from orphans.by_changed_sql(patch, sorted({*schemas, *(rule.symbol.path for rule in rules)}))
    for change in deleters:
        yield from orphans.by_changed_code(patch, change)


def _may_delete_otherwise(change: SymbolChange) -> bool:
    is_named_so = any(name in change.symbol.name.lower() for name in _DELETING)
    lost_one = _mentions(change.dropped, *_DELETING) or (is_named_so and bool(change.dropped))
    if lost_one and (is_named_so or _mentions(change.dropped, "delete")):
        return True
    return _mentions(change.added, "delete") or _lost_a_call_beside_a_delete(change)


def _lost_a_call_beside_a_delete(change: SymbolChange) -> bool:
    """The clean-up may have been a helper of any name."""
    if not any(isinstance(node, ast.Expr) and not is_prose(node) for node in change.dropped):
        return False
    source = source_of(change.symbol).lower()
    return "delete(" in source or "delete from" in source


def _mentions(clauses: list[ast.AST], *words: str) -> bool:
    return any(word in text for text in (head_text(clause).lower() for clause in clauses) for word in words)
