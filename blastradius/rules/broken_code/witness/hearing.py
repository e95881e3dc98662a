"""The type checker's part in an analysis. Its findings belong to several patterns."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial

from blastradius.diff.patch import Patch
from blastradius.rules.shared.evidence import Evidence

# The pattern that has no detector of its own.
PATTERNS = ("library-api-misuse",)


@contextmanager
def witness(patch: Patch) -> Iterator[Callable[[], list[tuple[str, Evidence]]]]:
    """Starts the checker, and gives the function that waits for its vetted findings."""
    if not patch.changed_modules:
        yield list
        return
    from blastradius.rules.broken_code.witness.testimony import Testimony

    with closing(Testimony(patch)) as testimony:

        def findings() -> list[tuple[str, Evidence]]:
            from blastradius.rules.broken_code.witness.vetting import (
                is_library_fault,
                is_worth_asking,
                vetted,
            )

            heard = testimony.heard(partial(is_worth_asking, patch))
            heard += testimony.heard(partial(is_library_fault, patch), sees_libraries=True)
            return list(vetted(patch, heard))

        yield findings
