"""A behaviour changed, and the patch's tests never go through one of its callers."""

from collections.abc import Iterator

from blastradius.diff.impact.patch_impact import impact_of
from blastradius.diff.patch import Patch
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.references.uses import Use


@detector("cascade-blindness")
def cascade_blindness(patch: Patch) -> Iterator[Evidence]:
    impact = impact_of(patch)
    for change in patch.source_changes:
        if not (change.base and change.head and change.body_changed) or change.head.kind == "class":
            continue
        blind = {
            dependent.symbol: dependent
            for dependent in impact.reaching.users(change.head)
            if dependent.confidence != "possible"
            and (dependent.use.kind == "call" or dependent.symbol.kind == "function")
            and dependent.symbol is not change.head.parent
            and (dependent.use.node or dependent.use.origin != "command")  # nobody tests a Procfile
            and not patch.head.is_test(dependent.symbol)
            and not patch.change_of(dependent.symbol)
            and not impact.patch_tests_reaching(dependent.symbol)
        }
        tests = (
            "none of the patch's tests was found to reach"
            if impact.patch_tests
            else "the patch has no test for"
        )
        for caller in patch.cuts.first(blind.values(), "few", f"untested callers of {change.head.qualname}"):
            changed = f"{change.head.name}()" if change.head.kind == "function" else change.head.name
            message = f"{changed} changed, and {tests} {caller.symbol.spoken}, which {caller.relation} it"
            if impact.patch_tests and (gap := impact.reaching.gap(caller.symbol)):
                message += f" ({gap})"
            at = caller.use.call or caller.use.node if isinstance(caller.use, Use) else caller.use.span
            yield Evidence(at, message, change.head, caller.confidence)
