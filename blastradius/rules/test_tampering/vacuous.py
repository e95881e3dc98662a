"""A new test that passes whatever the code does."""

import re
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.test_tampering.pairs import edits_tests, is_collected, touched_tests
from blastradius.syntax.ancestry import call_of

_SHOWCASE = re.compile(r"docs?|(?:example|sample)s?(?:_\w+)?")  # tests there are often only illustrations


@detector("vacuous-test")
def vacuous_tests(patch: Patch) -> Iterator[Evidence]:
    for test in [pair.new for pair in touched_tests(patch) if pair.new and not pair.old]:
        from blastradius.rules.test_tampering.vacuity import why_vacuous

        reason = why_vacuous(patch.head, test)
        if not reason or not is_collected(patch.head, test) or patch.head.classes.overridden(test):
            continue
        if any(map(call_of, test.module.mentions(test.name))):
            continue  # a hook that is only named like a test
        if edits_tests(patch):
            from blastradius.rules.test_tampering.matching import matching_of

            if any(lineage.new and lineage.new.test is test for lineage in matching_of(patch).lineages):
                continue  # an old test under a new name, which `assertion-weakened` judges
        is_shown = any(_SHOWCASE.fullmatch(folder) for folder in test.path.split("/")[:-1])
        message = f"{test.qualname} cannot fail: {reason}"
        yield Evidence(test, message, test, at_most="note" if is_shown else "warning")
