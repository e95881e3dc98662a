"""What a function deletes, and which rows depend on those."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.frameworks.orm.models import Model
from blastradius.frameworks.orm.protocol import Relation
from blastradius.frameworks.orm.queries import model_class, queried, row_of
from blastradius.frameworks.orm.sql_schema import Reference, sql_references
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import SHALLOW, Program
from blastradius.syntax.ancestry import nodes_in, parent
from blastradius.syntax.nodes import dotted, last_name, string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Symbol
from blastradius.syntax.vocabulary import DELETING_WORDS

_DEEPEST = 2
_DELETE = re.compile(r"\bdelete\s+from\s+[\"`]?(?:\w+\.)?(\w+)", re.IGNORECASE)
_NO_RULE = ("", "DO_NOTHING", "NO_ACTION")


class Deletion(NamedTuple):
    # In the function that was asked about: the deleting code, or the call that leads to it.
    node: ast.AST
    # A table or, where none is known, the store or the function as it is written.
    target: str
    is_table: bool
    model: Model | None = None
    # Whether it goes straight to the database, past the ORM's cascades.
    is_bulk: bool = True


@memoized
def deletions_in(program: Program, function: Symbol, depth: int = _DEEPEST) -> list[Deletion]:
    """What the function and its callees delete."""
    nodes = nodes_in(function, ast.Call, ast.Constant, ast.Delete)
    return [deletion for node in nodes for deletion in _deletions(program, node, depth)]


def orphaned_tables(program: Program, deletion: Deletion) -> dict[str, Model | None]:
    """The tables that refer to what is deleted, and that no rule looks after."""
    if model := deletion.model:
        return {
            child.table: child
            for child, key in model.referrers
            if key.kind == "foreign-key" and child is not model and child.table and not has_rule(key)
            if deletion.is_bulk or not (is_cascaded_by_orm(model, child) or _is_released(model, child, key))
            if model.symbol not in program.classes.lineage(child.symbol)
        }
    references = sql_references(program, deletion.target) if deletion.is_table else []
    return {
        reference.child: None
        for reference in references
        if reference.parent == deletion.target != reference.child and not has_rule(reference)
    }


def has_rule(key: Relation | Reference) -> bool:
    """Whether the key says what becomes of its row when the parent goes."""
    return key.on_delete not in _NO_RULE


def is_cascaded(program: Program, deletion: Deletion, child: Deletion) -> bool:
    """Whether a rule deletes the child's rows together with the parent's."""
    if deletion.model:
        keys = [(model, key) for model, key in deletion.model.referrers if model.table == child.target]
        by_orm = not deletion.is_bulk and any(is_cascaded_by_orm(deletion.model, model) for model, _ in keys)
        return by_orm or any(key.on_delete == "CASCADE" or key.kind == "many-to-many" for _, key in keys)
    return any(
        reference[:3] == (child.target, deletion.target, "CASCADE")
        for reference in sql_references(program, child.target)
    )


def is_cascaded_by_orm(model: Model, child: Model) -> bool:
    """Whether the ORM deletes the child's rows with a row of the model."""
    down = any(key.deletes_related for key in model.relations_to(child))
    return down or any(key.dies_with_related for key in child.relations_to(model))


def _is_released(model: Model, child: Model, key: Relation) -> bool:
    """Whether the ORM sets the child's key to NULL, or deletes the child as a link of a many-to-many."""
    down = [one for one in model.relations.values() if one.kind == "relationship"]
    up = [one for _, one in model.referrers if one.kind == "relationship" and one.reverse_name]
    for relation in (one for one in down + up if not one.is_view and not one.is_passive):
        if link := relation.through:
            if {string_of(link), *dotted(link).split(".")} & {child.table, child.name}:
                return True
        elif relation in model.relations_to(child) or relation in child.relations_to(model):
            if child.orm.stored(child.program, child.columns[key.name]).nullable is not False:
                return True
    return False


def _deletions(program: Program, node: ast.AST, depth: int) -> Iterator[Deletion]:
    if isinstance(node, ast.Delete):
        stores = [
            dotted(expression.value) for expression in node.targets if isinstance(expression, ast.Subscript)
        ]
        yield from (Deletion(node, store, False) for store in stores if _is_lasting(store))
    elif isinstance(node, ast.Call):
        yield from _by_call(program, node, depth)
    elif not isinstance(parent(node), ast.Expr):
        yield from (Deletion(node, word.lower(), True) for word in _DELETE.findall(string_of(node) or ""))


def _by_call(program: Program, call: ast.Call, depth: int) -> Iterator[Deletion]:
    name, receiver = real_name(call), getattr(call.func, "value", None)
    if name in ("delete", "adelete") and (subject := call.args[0] if call.args else receiver):
        row = row_of(program, subject)
        model = row or model_class(program, subject) or queried(program, subject)
        if model and model.table:
            yield Deletion(call, model.table, True, model, is_bulk=row is None)
            return
    callees = [callee.symbol for callee in program.callees(call, SHALLOW + 1)] if depth else []
    inner = [
        deletion
        for callee in callees
        if callee.function
        for deletion in deletions_in(program, callee, depth - 1)
    ]
    if inner and _is_lasting(dotted(receiver) or name):
        yield from (deletion._replace(node=call) for deletion in inner)
    elif name == "pop" or any(word in name.lower() for word in DELETING_WORDS):
        words = [
            last_name(part) for part in ast.walk(call.func) if isinstance(part, ast.Name | ast.Attribute)
        ]
        store = ".".join(reversed(words[name in ("pop", "delete") :]))
        if isinstance(parent(call), ast.Expr | ast.Await) and _is_lasting(store):
            yield Deletion(call, store, False)


def _is_lasting(store: str) -> bool:
    """Caches, sessions and files are not rows."""
    return bool(store) and not any(
        word in store.lower() for word in ("cache", "redis", "kwargs", "os.", "cookie")
    )
