"""A member that only strings lead to is gone or renamed, and the strings stayed."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.rules.contracts.lost_names import Lost, lost_names
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.definitions import declared_value
from blastradius.semantic.word_search import nodes_near, source_modules
from blastradius.syntax.ancestry import call_of, module_of, parent
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import dotted, string_of
from blastradius.syntax.symbols import Symbol


@detector("symbol-removed")
def spelled_members(patch: Patch) -> Iterator[Evidence]:
    yield from _out_of_dispatch(patch)
    for lost in {lost.name: lost for lost in lost_names(patch)}.values():
        yield from _keys_left(patch, lost)


def _out_of_dispatch(patch: Patch) -> Iterator[Evidence]:
    """A method was found by `getattr(self, f"on_{kind}")`, and its new name does not start so."""
    for change in patch.source_changes:
        old, new = change.base, change.head
        if not (old and new and new.owner and new.is_method) or old.name == new.name:
            continue
        lookups = dict(_computed_lookups(patch, new.owner))
        if patch.head.classes.has(new.owner, old.name) or new.name.startswith(tuple(lookups)):
            continue
        prefix = next((prefix for prefix in lookups if old.name.startswith(prefix)), None)
        if prefix and not patch.head.uses(new):
            place = f"{module_of(lookups[prefix]).path}:{lookups[prefix].lineno}"
            message = (
                f"'{old.name}' is now '{new.name}', which nothing calls; "
                f"the look-up at {place} finds only names that start with '{prefix}'"
            )
            yield Evidence(new, message, old, at_most="warning")


def _computed_lookups(patch: Patch, cls: Symbol) -> Iterator[tuple[str, ast.Call]]:
    from blastradius.semantic.sources import sources_of

    for module in dict.fromkeys(base.module for base in patch.head.classes.lineage(cls)):
        for call in filter(None, map(call_of, module.mentions("getattr"))):
            is_own = len(call.args) > 1 and dotted(call.args[0]) in ("self", "cls")
            for name in sources_of(patch.head, call.args[1]) if is_own else ():
                first = name.values[0] if isinstance(name, ast.JoinedStr) else getattr(name, "left", None)
                if prefix := (string_of(first) or "").partition("%")[0]:
                    yield prefix, call


def _keys_left(patch: Patch, lost: Lost) -> Iterator[Evidence]:
    """Filters, forms and schemas take their input under the names of their declared attributes."""
    head, name, cls = patch.head, lost.name, lost.cls
    if not cls or "_" not in name.strip("_") or not name.islower() or head.is_test(cls):
        return
    if not isinstance(declared_value(lost.symbol), ast.Call | ast.Name) or lost.symbol.kind != "variable":
        return
    from blastradius.rules.contracts.stale_fields import was_field

    if not head.classes.outside_bases(cls) or not head.files.containing(name, WordContext.AFTER_QUOTE):
        return
    modules = [module for module in source_modules(head, name) if "/migrations/" not in module.path]
    if any(module.mentions(name) for module in modules) or was_field(patch, lost):
        return
    nodes = [node for module in modules for node in nodes_near(module, name)]
    strings = [node for node in nodes if string_of(node) == name]
    # Where anything reads the key, or lists the name, it has a meaning of its own.
    if all(string in getattr(parent(string), "keys", ()) and patch.origins(string) for string in strings):
        for string in strings:
            message = (
                f"'{name}' is gone from {cls.name}, and nothing else takes that name; this key still gives it"
            )
            yield Evidence(string, message, lost.cause, at_most="warning", gives_way=True)
