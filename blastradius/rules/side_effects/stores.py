"""The lasting data that a function changes: tables, models, and collections that outlive the call."""

import ast
from typing import NamedTuple

from blastradius.frameworks.orm.writes import writes_in
from blastradius.rules.side_effects.invalidations import refresh_at
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import call_of, nodes_in
from blastradius.syntax.flow import assigned_expressions
from blastradius.syntax.nodes import dotted, unawaited
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.scopes import local_bindings
from blastradius.syntax.symbols import Symbol

_ADD = frozenset("append add insert create extend".split())
_CHANGE = frozenset("save update delete remove pop put set upsert store clear".split())
_READ = frozenset(
    "get find list load fetch read all count exists search has is by query select filter".split()
)


class Store(NamedTuple):
    # A table, a model, or how the code spells the collection.
    name: str
    # Adding something new cannot make an entry for something old stale.
    only_adds: bool = False

    @property
    def word(self) -> str:
        """One that the text of any writer has."""
        return self.name.rpartition(".")[2]


@memoized
def stores_of(program: Program, function: Symbol) -> list[Store]:
    """What the function's own code changes."""
    writes = [write for write in writes_in(program, function) if write.kind != "commit"]
    found = [
        Store(
            write.model.name if write.model else write.table or _root(write.subject), write.kind == "create"
        )
        for write in writes
    ]
    known = {write.call for write in writes}
    for method in nodes_in(function, ast.Attribute):
        verb, call = method.attr.split("_")[0], call_of(method)
        if call and call not in known and verb in _ADD | _CHANGE:
            found += [] if refresh_at(program, method) else [Store(_root(method.value), verb in _ADD)]
        elif call and call not in known and _is_repository(method.value) and verb not in _READ:
            found.append(Store(_root(method.value)))
    targets: list[ast.Subscript | ast.Attribute] = [
        *nodes_in(function, ast.Subscript),
        *nodes_in(function, ast.Attribute),
    ]
    found += [Store(_root(target.value)) for target in targets if not isinstance(target.ctx, ast.Load)]
    return list(dict.fromkeys(store for store in found if store.name and "cache" not in store.name.lower()))


def _is_repository(node: ast.expr) -> bool:
    return real_name(node).lower().endswith(("repo", "repository", "dao", "store"))


def _root(node: ast.expr | None, depth: int = 2) -> str:
    """`self.rows` for `self.rows[key]`, also through a variable; nothing for what the function builds."""
    while isinstance(node, ast.Subscript):
        node = node.value
    if isinstance(node, ast.Name) and local_bindings(node) and (sources := assigned_expressions(node)):
        source = unawaited(sources[0])
        if isinstance(source, ast.Call):
            is_built = real_name(source)[:1].isupper() or refers_to(
                source, "builtins.dict", "builtins.list", "builtins.set"
            )
            is_by_class = source.args and dotted(source.args[0])[:1].isupper()
            return "" if is_built else dotted(source.args[0] if is_by_class else source.func)
        return _root(source, depth - 1) if depth else ""
    return "" if dotted(node) == "self" else dotted(node)
