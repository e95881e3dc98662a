"""A record or a model gained or lost a field, and code that spells its fields out did not follow."""

import ast
from collections.abc import Iterator

from blastradius.diff.contracts import SignatureDiff
from blastradius.diff.patch import Patch
from blastradius.model.grades import Level
from blastradius.model.text import quoted
from blastradius.rules.contracts.call_faults import call_faults
from blastradius.rules.contracts.call_messages import evidence_of, renamed_keywords
from blastradius.rules.contracts.lost_names import Lost, lost_names, stale_references
from blastradius.rules.contracts.replacements import replacements
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.shared.wording import pronoun
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.memo import memoized
from blastradius.syntax.ancestry import module_of

_REFUSALS = ("TypeError", "FieldError", "InvalidRequestError", "KeyError", "ValueError", "ValidationError")


@detector("required-field-added")
def required_field_added(patch: Patch) -> Iterator[Evidence]:
    for fault in call_faults(patch):
        if fault.pattern == "required-field-added":
            yield evidence_of(fault, _now_requires(fault.call.new.symbol.name, fault.names, "call"))
    yield from (evidence for pattern, evidence in _in_payloads(patch) if pattern == "required-field-added")


@detector("field-removed")
def field_removed(patch: Patch) -> Iterator[Evidence]:
    yield from (evidence for pattern, evidence in _in_payloads(patch) if pattern == "field-removed")
    fields = [name for name in lost_names(patch) if name.cls and name.symbol.kind == "variable"]
    columns = []
    if fields:
        from blastradius.rules.contracts.stale_fields import has_new_library_base, was_column, was_field

        columns = [field for field in fields if was_column(patch, field)]
        for lost in (field for field in fields if was_field(patch, field) and field not in columns):
            is_doubtful = lost.cls is not None and has_new_library_base(patch, lost.cls)
            yield from (use._replace(often_unwanted=is_doubtful) for use in _field_uses(patch, lost))
    for fault in call_faults(patch):
        cls = fault.call.new.symbol
        is_told = any(
            column.name in fault.names and column.cls in patch.head.classes.lineage(cls) for column in columns
        )
        if fault.pattern == "field-removed" and not is_told:
            effect = ", and the value is dropped in silence" if fault.call.faults.fits else ""
            message = f"{cls.name} no longer has {quoted(fault.names)}; this call still passes it{effect}"
            evidence = evidence_of(fault, message)._replace(edits=renamed_keywords(fault))
            # In a test, a value that nothing wants any more does no harm.
            is_left_over = fault.call.faults.fits and not evidence.edits and _is_in_test(patch, evidence)
            yield evidence._replace(often_unwanted=is_left_over)


def _is_in_test(patch: Patch, evidence: Evidence) -> bool:
    return isinstance(evidence.at, ast.AST) and patch.head.layout.is_test(module_of(evidence.at).path)


def _now_requires(name: str, fields: list[str], what: str) -> str:
    return f"{name} now requires {quoted(fields)}; this {what} leaves {pronoun(fields)} out"


def _still(lost: Lost, verb: str) -> str:
    return f"{lost.cls.name if lost.cls else ''} no longer has '{lost.name}'; this code still {verb} it"


def _field_uses(patch: Patch, lost: Lost) -> Iterator[Evidence]:
    from blastradius.rules.contracts.relocations import edits_for
    from blastradius.rules.contracts.stale_fields import other_mentions

    assert lost.cls is not None
    for stale in stale_references(patch):
        if stale.lost == lost:
            edits = edits_for(patch, stale)
            yield Evidence(stale.node, _still(lost, "reads"), lost.cause, stale.confidence, edits=edits)
    for node, fails in other_mentions(patch.head, lost.cls, lost.name):
        if not expects(patch.head, node, *_REFUSALS):
            yield Evidence(node, _still(lost, "names"), lost.cause, "certain" if fails else "likely")


@memoized
def _in_payloads(patch: Patch) -> list[tuple[str, Evidence]]:
    if not any(replacement.new.kind == "class" for replacement in replacements(patch)):
        return []
    from blastradius.rules.contracts.stale_fields import record_changes

    found: dict[ast.AST, tuple[str, Evidence]] = {}
    for cls, old, new in record_changes(patch):
        diff = SignatureDiff.between(old.signature, new.signature)
        if not new.is_plain or not (diff.newly_required or diff.renamed or diff.removed):
            continue
        from blastradius.rules.contracts.payloads import payloads_for

        for at, entries, route in payloads_for(patch.head, cls):
            bound = new.signature.bind(new.for_fields(entries))
            what = f"request to {route}" if route else "dict"
            renamed = [name for name, _ in entries.keywords if name in diff.renamed]
            gone = renamed + [key for key in bound.unexpected if key in old.fields and key not in renamed]
            missing = [key for key in bound.missing if key in diff.newly_required]
            if expects(patch.head, at, *new.errors) or not (gone or missing):
                continue
            level: Level = "error" if new.is_enforced else "warning"
            if gone:
                message = f"{cls.name} no longer has {quoted(gone)}; this {what} still holds it"
                evidence = Evidence(at, message, cls, "likely" if bound.fits else "certain", level)
                found.setdefault(at, ("field-removed", evidence))
            else:
                evidence = Evidence(at, _now_requires(cls.name, missing, what), cls, at_most=level)
                found.setdefault(at, ("required-field-added", evidence))
    return list(found.values())
