"""A result changed its layout, and a caller still takes it apart the old way."""

from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.model.text import clipped
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.values.changed_results import stale_callers
from blastradius.syntax.ancestry import text_of


@detector("return-shape-changed")
def return_shape_changed(patch: Patch) -> Iterator[Evidence]:
    from blastradius.rules.values.broken_uses import action, place_of

    for caller in stale_callers(patch):
        if caller.is_widening:
            continue
        misfit, use = caller.misfit, caller.misfit.use
        old, new = misfit.old, misfit.new
        now = "a dict without that key" if misfit.error == "KeyError" else new.described()
        if new.kind == "unknown":
            now = f"`{clipped(text_of(new.node), 60)}`"
        before = (
            "" if old.kind == "unknown" or old.described() == new.described() else f", not {old.described()}"
        )
        subject = (
            f"a part of what {caller.source} returns is now"
            if misfit.is_nested
            else f"{caller.source} now returns"
        )
        outcome = f"which raises {misfit.error}" if misfit.error else f"but {misfit.misread}"
        sometimes = "" if misfit.is_total else " on some paths"
        message = f"{subject} {now}{before}{sometimes}; this code {action(use)}, {outcome}"
        is_proof = misfit.error and misfit.is_total and use.is_sole and not misfit.rests_on_declaration
        yield Evidence(
            place_of(use), message, caller.cause, caller.confidence, "error" if is_proof else "warning"
        )
