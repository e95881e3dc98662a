"""Paths and accessors that lead nowhere on a model, because of this patch."""

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.frameworks.orm.attributes import is_added_by_queries, is_attached, may_come_from_a_library
from blastradius.frameworks.orm.column_uses import ColumnUse, column_uses, nodes_spelling, paths_at
from blastradius.frameworks.orm.field_paths import LOOKUPS, Fault, fault_in
from blastradius.frameworks.orm.library_bases import is_fully_known, may_inherit_fields
from blastradius.frameworks.orm.migration_paths import may_be_migration
from blastradius.frameworks.orm.models import Model, model_of
from blastradius.frameworks.orm.reverse import Reverse, has_computed_reverses, reverses_from
from blastradius.model.grades import Confidence
from blastradius.model.report import Edit
from blastradius.rules.contracts.lost_names import Lost, lost_names
from blastradius.rules.contracts.stale_fields import has_new_library_base
from blastradius.rules.shared.evidence import Evidence, edit
from blastradius.rules.shared.misspellings import correction
from blastradius.semantic.definitions import declared_value
from blastradius.semantic.expected_errors import expects, expects_missing
from blastradius.semantic.memo import memoized
from blastradius.syntax.ancestry import Span, holder_of, module_of, span_of
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import string_of
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

_REFUSALS = ("TypeError", "FieldError", "InvalidRequestError", "FieldDoesNotExist", "ValueError")
_VERBS = {"passed": "passes", "read": "reads", "written": "sets", "queried": "queries", "listed": "lists"}


class _Gone(NamedTuple):
    """A name that a model of the head had in the base."""

    cls: Symbol
    name: str
    cause: Symbol | str
    # What it is called now, if that is certain.
    successor: str = ""
    pattern: str = "field-removed"
    # Whether it may live on under another name, certain or not.
    is_renamed: bool = False


@memoized
def stale_on_models(patch: Patch) -> list[tuple[str, Evidence]]:
    """Each use that stayed when a model, or a class that lists its fields, lost a name; with its pattern."""
    found: dict[object, tuple[str, Evidence]] = {}
    for gone in dict.fromkeys([*_lost_members(patch), *_lost_with_relations(patch)]):
        for node, evidence in _stale_uses(patch, gone):
            found.setdefault((node, gone.name), (gone.pattern, evidence))
    for lost in lost_names(patch):
        pattern = "symbol-removed" if lost.symbol.kind == "function" else "field-removed"
        for evidence in _in_own_lists(patch, lost):
            found.setdefault((evidence.at, lost.name), (pattern, evidence))
    return list(found.values())


def unresolved_paths(patch: Patch, nodes: list[ast.AST]) -> Iterator[Evidence]:
    """The paths among new nodes that name what the model does not have."""
    for node in nodes:
        paths = [] if may_be_migration(module_of(node).path) else paths_at(patch.head, node)
        for fault in filter(None, map(fault_in, paths)):
            if fault.confidence == "possible" or not _is_news(patch, fault):
                continue
            if any(evidence.at is node for _, evidence in stale_on_models(patch)):
                continue
            model = fault.hop.model
            known = LOOKUPS if fault.hop.problem == "no-lookup" else [*model.columns, *model.relations]
            hint = "" if fault.hop.problem == "no-relation" else correction(node, fault.hop.name, known)[0]
            yield Evidence(node, _describe(fault) + hint, model.symbol, fault.confidence)


def _describe(fault: Fault) -> str:
    model, name = fault.hop.model.name, fault.hop.name
    if fault.hop.problem == "no-relation":
        step = "select_related" if fault.path.mode == "join" else "prefetch_related"
        return f"{model}.{name} is no relation that {step} can follow"
    if fault.hop.problem == "no-lookup":
        return f"{model}.{fault.path.names[fault.position - 1]} is no relation, and has no lookup '{name}'"
    return f"{model} has no {'field ' * (fault.path.mode in ('lookup', 'join'))}'{name}'"


def _lost_members(patch: Patch) -> Iterator[_Gone]:
    for lost in lost_names(patch):
        earlier = lost.cls and patch.counterpart(lost.cls)
        old = model_of(patch.base, earlier) if earlier else None
        if lost.cls is None or old is None or old.is_plain_record:
            continue
        new_name = _new_name(patch, lost)
        if lost.name not in old.columns and lost.name not in old.relations:
            if lost.symbol.kind != "class":
                yield _Gone(lost.cls, lost.name, lost.cause, new_name, "symbol-removed")
            continue
        is_renamed = (change := patch.change_of(lost.symbol)) is not None and change.kind == "renamed"
        forms = ["{}", *(["{}_id"] if lost.name in old.relations and not old.orm.has_session else [])]
        if (column := old.columns.get(lost.name)) and column.option("choices"):
            forms.append("get_{}_display")
        for form in forms:
            gone = _Gone(lost.cls, form.format(lost.name), lost.cause, new_name and form.format(new_name))
            yield gone._replace(is_renamed=is_renamed)


def _new_name(patch: Patch, lost: Lost) -> str:
    """Only if no other member that came or went could be taken for the same rename."""
    change = patch.change_of(lost.symbol)
    if not change or change.kind != "renamed" or not change.head or change.head.name == lost.name:
        return ""
    shapes = {_shape(lost.symbol), _shape(change.head)}
    rivals = [
        other
        for other in patch.changes
        if other is not change and other.kind in ("added", "removed", "renamed")
        if other.symbol.kind == "variable" and other.symbol.owner in (lost.symbol.owner, change.head.owner)
    ]
    return "" if any(_shape(other.symbol) in shapes for other in rivals) else change.head.name


def _shape(member: Symbol) -> object:
    value = declared_value(member) if member.kind == "variable" else None
    return structure_key(value) if value else member


def _lost_with_relations(patch: Patch) -> Iterator[_Gone]:
    """The names at the far end of a relation that changed, and the fields that now lead elsewhere."""
    for old in _changed_models(patch):
        cls = patch.counterpart(old.symbol)
        new = model_of(patch.head, cls) if cls else None
        now = reverses_from(patch.head, new) if new else []
        for reverse in reverses_from(patch.base, old):
            target = reverse.target and patch.counterpart(reverse.target.symbol)
            twin = patch.counterpart(reverse.symbol)
            kept = next((other for other in now if other.symbol is twin), None)
            is_same_target = kept and kept.target and kept.target.symbol is target
            for name, successor in zip(
                _names(reverse), _names(kept if is_same_target else None), strict=True
            ):
                if target and name and name != successor and not old.is_abstract:
                    yield _Gone(target, name, twin or reverse.symbol, successor)
        for name, relation in old.relations.items() if new else ():
            assert new is not None
            before, member = old.target(relation), new.columns.get(name)
            after = new.target(new.relations[name]) if name in new.relations else None
            is_redirected = before and patch.counterpart(before.symbol) is not (after and after.symbol)
            if member and (is_redirected or relation.kind != getattr(new.relations.get(name), "kind", "")):
                yield _Gone(new.symbol, name, member.symbol)
                yield _Gone(new.symbol, f"{name}_id", member.symbol)


def _names(reverse: Reverse | None) -> tuple[str, str]:
    return (reverse.accessor, reverse.query_name) if reverse else ("", "")


def _changed_models(patch: Patch) -> list[Model]:
    classes: list[Symbol | None] = []
    for change in patch.changes:
        if change.base and change.base.kind == "class" and change.kind in ("removed", "renamed"):
            classes.append(change.base)
        elif change.symbol.kind == "variable" and (owner := change.symbol.owner):
            owner = (owner.name == "Meta" and owner.owner) or owner
            classes.append(owner if change.symbol is change.base else patch.counterpart(owner))
    models = [model for cls in dict.fromkeys(classes) if cls and (model := model_of(patch.base, cls))]
    for model in [model for model in models if model.is_abstract]:
        if any(patch.change_of(relation.symbol) for relation in model.relations.values()):
            below = patch.base.classes.subclasses(model.symbol)
            models += filter(None, (model_of(patch.base, cls) for cls in below))
    return list(dict.fromkeys(models))


def _stale_uses(patch: Patch, gone: _Gone) -> Iterator[tuple[ast.AST, Evidence]]:
    model, name = model_of(patch.head, gone.cls), gone.name
    uses = column_uses(patch.head, gone.cls, name)
    found = [(use, evidence) for use in uses if model and (evidence := _stale(patch, gone, model, use))]
    if not found or not model or is_attached(model, name):
        return
    earlier = patch.counterpart(gone.cls)
    old = model_of(patch.base, earlier) if earlier else None

    def is_newly(test: Callable[[Model, str], bool]) -> bool:
        return old is not None and test(model, name) and not test(old, name)

    # What came just as the field went is likely to have taken its place.
    is_replaced = has_new_library_base(patch, gone.cls) or is_newly(may_come_from_a_library)
    is_annotated = is_newly(is_added_by_queries)
    is_open = not is_fully_known(model) or has_computed_reverses(model)
    for use, evidence in found:
        is_doubtful = is_replaced or (is_annotated and use.kind != "passed")
        if (is_open or is_doubtful) and evidence.confidence == "certain":
            evidence = evidence._replace(confidence="likely")
        yield use.node, evidence._replace(often_unwanted=is_doubtful or _is_left_over(patch, gone, use))


def _is_left_over(patch: Patch, gone: _Gone, use: ColumnUse) -> bool:
    """Whether the use does nothing and need do nothing, since the field has no successor."""
    is_set_up = use.kind == "written" and patch.head.layout.is_test(module_of(use.node).path)
    return (use.is_ignored or is_set_up) and not gone.is_renamed


def _stale(patch: Patch, gone: _Gone, model: Model, use: ColumnUse) -> Evidence | None:
    head, node = patch.head, use.node
    message = f"{gone.cls.name} no longer has '{gone.name}'; this code still {_VERBS[use.kind]} it"
    confidence: Confidence = "likely" if may_inherit_fields(model) else use.confidence
    if use.path is None:
        is_told_elsewhere = gone.pattern == "symbol-removed" or gone.name in model.columns
        if is_told_elsewhere or expects_missing(head, node, gone.name) or expects(head, node, *_REFUSALS[:3]):
            return None
        whole = span_of(node)
        span = whole._replace(line=whole.end_line, column=whole.end_column - len(gone.name))
        return Evidence(node, message, gone.cause, confidence, edits=_renaming(gone, span))
    fault = fault_in(use.path)
    if fault is None or not _is_news(patch, fault):
        return None
    if fault.hop.name != gone.name or fault.hop.problem != "missing":
        message = f"{gone.cls.name}.{gone.name} has changed: {_describe(fault)}"
        return (
            None if fault.confidence == "possible" else Evidence(node, message, gone.cause, fault.confidence)
        )
    if confidence == "possible" or (fault.confidence != "certain" and is_fully_known(model)):
        confidence = "likely"
    # The name of a declared field is also a key of the output, which is not ours to change.
    place = None if isinstance(node, ast.Name) else use.path.span_at(fault.position)
    return Evidence(node, message, gone.cause, confidence, edits=_renaming(gone, place))


def _renaming(gone: _Gone, span: Span | None) -> tuple[Edit, ...]:
    return (edit(span, gone.name, gone.successor),) if span and gone.successor else ()


def _in_own_lists(patch: Patch, lost: Lost) -> Iterator[Evidence]:
    """An admin class's method or a serializer's field went, and the class's own options still name it."""
    head, cls = patch.head, lost.cls
    if cls is None or not head.classes.outside_bases(cls) or model_of(head, cls):
        return
    quoting = head.files.containing(lost.name, WordContext.AFTER_QUOTE)
    gone = _Gone(cls, lost.name, lost.cause, _new_name(patch, lost))
    for own in (cls, *head.classes.subclasses(cls)) if quoting else ():
        for node in nodes_spelling(own.module, lost.name) if own.path in quoting else ():
            is_inside = holder_of(node).qualname.startswith(f"{own.qualname}.")
            paths = paths_at(head, node) if is_inside and string_of(node) == lost.name else []
            for fault in filter(None, map(fault_in, paths)):
                if fault.path.kind == "listed" and fault.confidence != "possible" and _is_news(patch, fault):
                    message = (
                        f"{own.name} no longer has '{lost.name}', nor has its model; this still lists it"
                    )
                    edits = _renaming(gone, fault.path.span_at(0))
                    yield Evidence(node, message, lost.cause, fault.confidence, edits=edits)


def _is_news(patch: Patch, fault: Fault) -> bool:
    """Whether nothing expects the fault, and the base did not have it here or in code that moved here."""
    node, name = fault.path.node, fault.hop.name
    if expects(patch.head, node, *_REFUSALS):
        return False
    module = module_of(node)
    if patch.base.module(module.path) is module:
        earlier = [node]
    else:
        before = patch.counterpart(holder_of(node))
        earlier = [
            other
            for old, _ in patch.changed_modules
            if old and name in old.text
            for other in nodes_spelling(old, name)
            if holder_of(other) is before or patch.change_of(holder_of(other))
        ]
    paths = (path for other in earlier if type(other) is type(node) for path in paths_at(patch.base, other))
    return not any(
        old and old.path.names == fault.path.names and old.hop.name == name for old in map(fault_in, paths)
    )
