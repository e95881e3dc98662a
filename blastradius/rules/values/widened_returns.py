"""A result gained None or another type, and a caller uses it as before."""

from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.values.changed_results import stale_callers


@detector("return-widened")
def return_widened(patch: Patch) -> Iterator[Evidence]:
    from blastradius.rules.values.broken_uses import action, is_caught, place_of

    for caller in stale_callers(patch):
        if caller.is_widening:
            misfit = caller.misfit
            gained = f"{misfit.new.described()}{' inside its result' if misfit.is_nested else ''}"
            message = (
                f"{caller.source} can now return {gained}; this code {action(misfit.use)} without a check"
            )
            # Which override a call runs is often settled elsewhere, and then a handler has little to catch.
            is_remote = caller.confidence != "certain" and is_caught(misfit.use)
            yield Evidence(
                place_of(misfit.use), message, caller.cause, caller.confidence, often_unwanted=is_remote
            )
