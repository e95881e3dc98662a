"""A call leaves out an argument whose default has another value now."""

import ast
from collections.abc import Iterator

from blastradius.diff.contracts import brief
from blastradius.diff.patch import Patch
from blastradius.rules.contracts.call_search import contract_diffs
from blastradius.rules.contracts.call_sites import site_of, sites_in
from blastradius.rules.contracts.callables import targets_at
from blastradius.rules.contracts.replacements import Replacement, replacements
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.definitions import declared_value
from blastradius.semantic.program import SHALLOW, Program
from blastradius.syntax.ancestry import holder_of, parent
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.nodes import is_none
from blastradius.syntax.signatures import Param
from blastradius.syntax.structure import structure_key


@detector("default-changed")
def default_changed(patch: Patch) -> Iterator[Evidence]:
    for replaced in dict.fromkeys([*replacements(patch), *_reading_changed_constants(patch)]):
        kept = [pair for diff in contract_diffs(patch, replaced) for pair in diff.kept]
        changed = [(old, new) for old, new in kept if _has_other_value(patch, replaced, old, new)]
        found = list(_relying_calls(patch, replaced, changed)) if changed else []
        yield from patch.cuts.first(found, "few", f"calls that rely on a default of {replaced.new.name}")


def _relying_calls(
    patch: Patch, replaced: Replacement, changed: list[tuple[Param, Param]]
) -> Iterator[Evidence]:
    uses = patch.head.uses_within(replaced.new, "some", in_tests=True)
    for use in sorted(uses, key=lambda use: patch.head.is_test(use.user)):
        site = site_of(use.node) if use.confidence != "possible" else None
        if site is None or not patch.origins(site.call):
            continue
        for target in targets_at(patch.head, site)[:1]:
            arguments, bound = target.arguments, target.bound
            if not bound.fits or arguments.unpacks_keywords or arguments.unpacks_at is not None:
                continue
            sites = [origin for call in patch.origins(site.call) for origin in sites_in(call)]
            earlier = [ran.signature for origin in sites for ran in targets_at(patch.base, origin)]
            for old, new in changed:
                if new.name not in bound.given and any(old in signature.params for signature in earlier):
                    values = f"from {brief(_value(patch.base, old))} to {brief(_value(patch.head, new))}"
                    message = (
                        f"this call relies on {target.name}'s default for '{new.name}', changed {values}"
                    )
                    yield Evidence(site.call, message, replaced.new, use.confidence)
                    break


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
