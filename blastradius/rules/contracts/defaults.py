"""A call leaves out an argument whose default has another value now."""

import ast
from collections.abc import Iterator

from blastradius.diff.contracts import brief
from blastradius.diff.patch import Patch
from blastradius.model.report import Notice
from blastradius.rules.contracts.call_search import contract_diffs
from blastradius.rules.contracts.call_sites import site_of, sites_in
from blastradius.rules.contracts.callables import Target, targets_at
from blastradius.rules.contracts.replacements import Replacement, replacements
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.definitions import declared_value
from blastradius.semantic.program import SHALLOW, Program
from blastradius.semantic.references.uses import Budget
from blastradius.syntax.ancestry import holder_of, parent
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.nodes import is_none
from blastradius.syntax.signatures import Param
from blastradius.syntax.structure import structure_key

_MOST_PER_CHANGE = 10
_BUDGET = Budget(30, 80, 6, 20)


@detector("default-changed")
def default_changed(patch: Patch) -> Iterator[Evidence]:
    for replaced in dict.fromkeys([*replacements(patch), *_reading_changed_constants(patch)]):
        kept = [pair for diff in contract_diffs(patch, replaced) for pair in diff.kept]
        changed = [(old, new) for old, new in kept if _has_other_value(patch, replaced, old, new)]
        found = list(_relying_calls(patch, replaced, changed)) if changed else []
        if len(found) > _MOST_PER_CHANGE:
            message = (
                f"{len(found) - _MOST_PER_CHANGE} more calls rely on a changed default of {replaced.new.name}"
            )
            patch.notices.append(Notice("cut", message))
        found.sort(
            key=lambda evidence: (
                isinstance(evidence.at, ast.AST) and patch.head.is_test(holder_of(evidence.at))
            )
        )
        yield from found[:_MOST_PER_CHANGE]


def _relying_calls(
    patch: Patch, replaced: Replacement, changed: list[tuple[Param, Param]]
) -> Iterator[Evidence]:
    for use in patch.head.search(replaced.new, _BUDGET).uses:
        site = site_of(use.node) if use.confidence != "possible" else None
        if site is None or not patch.origins(site.call):
            continue
        for target in targets_at(patch.head, site)[:1]:
            arguments, bound = target.arguments, target.bound
            if not bound.fits or arguments.unpacks_keywords or arguments.unpacks_at is not None:
                continue
            earlier = [it.signature for call in patch.origins(site.call) for it in _ran(patch, call)]
            for old, new in changed:
                if new.name not in bound.given and any(old in signature.params for signature in earlier):
                    values = f"from {brief(_value(patch.base, old))} to {brief(_value(patch.head, new))}"
                    message = (
                        f"this call relies on {target.name}'s default for '{new.name}', changed {values}"
                    )
                    yield Evidence(site.call, message, replaced.new, use.confidence)
                    break


def _ran(patch: Patch, call: ast.Call) -> list[Target]:
    return [target for site in sites_in(call) for target in targets_at(patch.base, site)]


def _has_other_value(patch: Patch, replaced: Replacement, old: Param, new: Param) -> bool:
    if not old.default or not new.default:
        return False
    before, after = _value(patch.base, old), _value(patch.head, new)
    if structure_key(before) == structure_key(after):
        return False
    change = patch.change_of(replaced.new)
    restored = {structure_key(node) for node in nodes_among(change.added if change else ())}
    return not (is_none(after) and {structure_key(before), structure_key(old.default)} & restored)


def _value(program: Program, param: Param) -> ast.expr | None:
    """The default, seen through a constant that names it."""
    if isinstance(param.default, ast.Name | ast.Attribute):
        for constant in program.named(param.default, SHALLOW)[:1]:
            if len(constant.bindings) == 1 and not constant.owner and (value := declared_value(constant)):
                return value
    return param.default


def _reading_changed_constants(patch: Patch) -> Iterator[Replacement]:
    for change in patch.source_changes:
        if change.base and change.head and change.head.kind == "variable" and not change.head.owner:
            for node in change.head.module.mentions(change.head.name):
                if isinstance(parent(node), ast.arguments) and (old := patch.counterpart(holder_of(node))):
                    yield Replacement(old, holder_of(node))
