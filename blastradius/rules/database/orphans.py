"""The ways in which a patch lets rows outlive the row that they belong to."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.frameworks.orm.migration_paths import may_be_migration
from blastradius.frameworks.orm.models import Model, model_of
from blastradius.frameworks.orm.protocol import Relation
from blastradius.frameworks.orm.sql_schema import references_in, sql_references
from blastradius.frameworks.signals import files_hearing_deletes
from blastradius.model.grades import Level
from blastradius.rules.database.deletions import (
    Deletion,
    deletions_in,
    has_rule,
    is_cascaded,
    is_cascaded_by_orm,
    orphaned_tables,
)
from blastradius.rules.database.schema_changes import changed_models
from blastradius.rules.shared.evidence import Evidence
from blastradius.semantic.program import SHALLOW
from blastradius.syntax.ancestry import Span, ancestors, nodes_in, statement_of
from blastradius.syntax.nodes import is_prose, last_name, string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Symbol
from blastradius.syntax.vocabulary import DELETING_WORDS


def by_dropped_rules(patch: Patch) -> Iterator[Evidence]:
    """Models that lost a cascade."""
    reported: set[tuple[Model, Model | None]] = set()
    for old, new in changed_models(patch):
        for before in old.relations.values() if old else ():
            assert old is not None
            after = new.relations.get(before.name)
            other = new.target(after or before) if after else _in_head(patch, old.target(before))
            parent, child = (
                (other, new) if before.kind == "foreign-key" or before.dies_with_related else (new, other)
            )
            what = _lost_rule(before, after, parent, child)
            if (
                what
                and child
                and (child, parent) not in reported
                and not _is_newly_cleaned(patch, child.table)
            ):
                reported.add((child, parent))
                message = f"{new.name}.{before.name} {what}"
                level: Level = "note" if after and has_rule(after) else "warning"
                yield Evidence(after.call if after else new.symbol, message, new.symbol, at_most=level)


def by_changed_sql(patch: Patch, paths: list[str]) -> Iterator[Evidence]:
    """Foreign keys in SQL text that lost a cascade."""
    before, after = (
        [reference for path in paths for reference in references_in(side, path)]
        for side in (patch.base, patch.head)
    )
    cascaded = {reference[:2] for reference in before if reference.on_delete == "CASCADE"} - {
        reference[:2] for reference in after if reference.on_delete == "CASCADE"
    }
    for key in after:
        if key[:2] in cascaded and not _is_newly_cleaned(patch, key.child):
            message = f"deleting from {key.parent} no longer cascades to {key.child}"
            line = Span(key.path, key.line, 1, key.line, 1)
            yield Evidence(line, message, key.path, at_most="note" if has_rule(key) else "warning")


def by_changed_code(patch: Patch, change: SymbolChange) -> Iterator[Evidence]:
    """A function that lost a clean-up, or newly deletes without one."""
    function = change.head
    if function is None or may_be_migration(function.path):
        return
    after = deletions_in(patch.head, function)
    before = deletions_in(patch.base, change.base) if change.base and after else []
    had, has = {old.target for old in before}, {new.target for new in after}
    kept = [new for new in after if new.target in had]
    for gone in (old for old in before if old.target not in has and statement_of(old.node) in change.dropped):
        parents = [new for new in kept if _depends(patch, gone, new, function, len(has) >= len(had))]
        if (
            parents
            and not _is_newly_cleaned(patch, gone.target)
            and not any(is_cascaded(patch.head, new, gone) for new in kept)
        ):
            message = (
                f"{function.name}() still deletes from {parents[-1].target}, but no longer from {gone.target}"
            )
            yield Evidence(parents[-1].node, message, function)
            return
    was_bulk = {old.target for old in before if old.is_bulk}
    for deletion in deletions_in(patch.head, function, 0):
        is_new = deletion.target not in had or (deletion.is_bulk and deletion.target not in was_bulk)
        if is_new and deletion.is_table and not patch.origins(statement_of(deletion.node)):
            known = orphaned_tables(patch.head, deletion)
            if left := [
                table
                for table, model in known.items()
                if not _is_seen_to(patch, function, table, model, deletion)
            ]:
                message = f"deleting from {deletion.target} leaves its rows in {', '.join(left)} behind"
                yield Evidence(deletion.node, message, function)


def _lost_rule(before: Relation, after: Relation | None, parent: Model | None, child: Model | None) -> str:
    if before.kind == "foreign-key":
        if before.on_delete != "CASCADE" or after is None or after.on_delete == "CASCADE":
            return ""
        is_replaced = (
            parent
            and child
            and is_cascaded_by_orm(parent, child)
            and not any(relation.is_passive for relation in parent.relations_to(child))
        )
        return "" if is_replaced else "no longer cascades, so its row outlives the one that it refers to"
    if not (before.deletes_related or before.dies_with_related) or parent is None or child is None:
        return ""
    if before.through:  # neither side of a many-to-many belongs to the other
        return ""
    if is_cascaded_by_orm(parent, child):
        lost_orphans = before.deletes_orphans and after and after.deletes_orphans is False
        return f"lost delete-orphan, so a {child.name} that is taken out of it stays" if lost_orphans else ""
    keys = [relation for relation in child.relations_to(parent) if relation.kind == "foreign-key"]
    if any(key.on_delete == "CASCADE" for key in keys) or (after is None and not keys):
        return ""
    return f"lost its cascade rule, so deleting a {parent.name} leaves its {child.name} rows behind"


def _in_head(patch: Patch, model: Model | None) -> Model | None:
    cls = patch.counterpart(model.symbol) if model else None
    return model_of(patch.head, cls) if cls else None


def _is_newly_cleaned(patch: Patch, target: str | None) -> bool:
    """Whether some function of the patch has taken the clean-up over."""
    for change in patch.source_changes:
        if change.head and change.head.function and change.added:
            before = deletions_in(patch.base, change.base) if change.base else []
            if any(deletion.target == target for deletion in deletions_in(patch.head, change.head)):
                if not any(deletion.target == target for deletion in before):
                    return True
    return False


def _depends(patch: Patch, child: Deletion, parent: Deletion, function: Symbol, is_swapped: bool) -> bool:
    """By a foreign key or, where no schema says, by being cleaned up along with the parent."""
    if child.model:
        keys = parent.model.referrers if parent.model else []
        return any(model.table == child.target for model, _ in keys)
    if child.is_table and sql_references(patch.base, child.target):
        return any(
            reference[:2] == (child.target, parent.target)
            for reference in sql_references(patch.head, child.target)
        )
    if is_swapped or child.is_table:
        return not is_swapped
    is_about_deleting = any(name in function.name.lower() for name in (*DELETING_WORDS, "close_", "drop_"))
    is_still_used = bool(patch.head.files.containing(child.target.rpartition(".")[2]))
    return is_about_deleting and is_still_used and _shares_a_key(child, function)


def _shares_a_key(child: Deletion, function: Symbol) -> bool:
    parameters = {arg.arg for arg in function.function.args.args} - {"self"} if function.function else set()
    around = [
        node for _, node in ancestors(child.node) if isinstance(node, ast.stmt) and not hasattr(node, "name")
    ]
    return any(
        last_name(node) in parameters for statement in (child.node, *around) for node in ast.walk(statement)
    )


def _is_seen_to(patch: Patch, function: Symbol, table: str, child: Model | None, deletion: Deletion) -> bool:
    """Whether the function, a callee or a caller deletes, moves or checks for the dependent rows."""
    head, parent = patch.head, deletion.model
    words = {table, child.name} if child else {table}
    if parent:
        words |= {relation.name for relation in parent.relations_to(child)}
    if child:
        words |= {key.reverse_name or f"{child.name.lower()}_set" for key in child.relations.values()}
        if files_hearing_deletes(head) & head.files.containing(child.name):
            return True
    calls = nodes_in(function, ast.Call)
    callees = [callee.symbol for call in calls for callee in head.callees(call, SHALLOW + 1)]
    if any(_mentions(symbol, table, words) for symbol in (function, *callees)):
        return True
    uses = head.uses_within(function, "some")
    return uses.is_cut or any(_mentions(use.user, table, words) for use in uses if use.kind == "call")


def _mentions(symbol: Symbol, table: str, words: set[str]) -> bool:
    nodes = nodes_in(symbol, ast.Name, ast.Attribute, ast.Constant) if symbol.function else []
    texts = [string_of(node) or "" for node in nodes if not is_prose(statement_of(node))]
    is_in_text = any(table in text.lower().replace("(", " ").split() for text in texts)
    return is_in_text or any(real_name(node) in words for node in nodes)
