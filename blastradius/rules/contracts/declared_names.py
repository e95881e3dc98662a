"""A declared field names a model or a method that the patch removes, or that was never there."""

from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.orm.migration_paths import may_be_migration
from blastradius.frameworks.orm.named_targets import dangling_name
from blastradius.rules.contracts.lost_names import lost_names
from blastradius.rules.shared.evidence import Evidence
from blastradius.semantic.memo import memoized
from blastradius.syntax.ancestry import holder_of
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.symbols import Symbol


@memoized
def dangling_declarations(patch: Patch) -> list[tuple[str, Evidence]]:
    """Each with its pattern."""
    found = []
    removed = {lost.name: lost for lost in lost_names(patch) if lost.symbol.kind in ("function", "class")}
    for field in dict.fromkeys(_fields_at_stake(patch)):
        dangling = None if may_be_migration(field.path) else dangling_name(patch.head, field)
        earlier = patch.counterpart(field) if dangling else None
        before = dangling_name(patch.base, earlier) if earlier else None
        if dangling is None or (before and before.name == dangling.name):
            continue
        what = (
            "there is no model" if dangling.is_model else f"{field.qualname.rpartition('.')[0]} has no method"
        )
        lost = removed.get(dangling.name)
        message = f"'{field.name}' needs '{dangling.name}', and {what} of that name{' any more' * bool(lost)}"
        evidence = Evidence(dangling.node, message, lost.cause if lost else field, dangling.confidence)
        found.append(("symbol-removed" if lost else "unresolved-name", evidence))
    return found


def _fields_at_stake(patch: Patch) -> Iterator[Symbol]:
    head = patch.head
    yield from (change.head for change in patch.changes if change.head and change.head.kind == "variable")
    for lost in lost_names(patch):
        if lost.cls and lost.symbol.kind == "function":
            yield from lost.cls.members if head.classes.outside_bases(lost.cls) else ()
        elif lost.symbol.kind == "class" and not head.files.containing(lost.name, WordContext.DEFINED):
            paths = head.files.containing(lost.name, WordContext.AFTER_QUOTE, WordContext.AFTER_DOT)
            for module in head.files.modules(sorted(path for path in paths if not may_be_migration(path))):
                chunks = map(module.chunk, module.chunks_with(lost.name, ".\"'"))
                yield from (holder_of(string) for chunk in chunks for string in chunk.strings)
