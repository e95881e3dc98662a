"""What the report knows of the tests that reach a symbol. A test that arrives may never take the branch."""

from dataclasses import dataclass

from blastradius.model.report import Change, Impacted, Report, Target
from blastradius.model.text import count

# A report of the first release named this many tests at most, and did not count them.
_ONCE_NAMED = 5


@dataclass(frozen=True)
class Tests:
    """`number` were found. Unless `is_whole` there may be more, and `doubt` may say why."""

    nearest: tuple[str, ...]
    patch: tuple[str, ...]
    number: int
    is_whole: bool
    doubt: str = ""

    @property
    def tally(self) -> str:
        if self.number:
            return _tally(self.number, self.is_whole)
        return "no test found" if self.is_whole else "tests not searched"

    @property
    def sentence(self) -> str:
        """Names one test; empty where nothing is known."""
        if not self.number:
            return self.tally if self.is_whole else ""
        name = (self.patch or self.nearest or ("a test",))[0].rpartition("::")[2]
        whose = "the patch's test " if self.patch else ""
        return f"reached by {whose}{name}" + (f" ({self.tally})" if self.number > 1 else "")


def tests_of(record: Change | Impacted | Target) -> Tests:
    nearest, patch = record.existing_tests, record.patch_tests
    named = len({*nearest, *patch})
    if isinstance(record, Target):
        is_whole = bool(record.way_in) and not named and not record.tests_unknown
        return Tests(nearest, patch, named, is_whole, record.tests_unknown)
    is_counted = bool(record.test_count) or named < _ONCE_NAMED
    return Tests(nearest, patch, max(record.test_count, named), record.all_tests_seen and is_counted)


def tally_of_patch(report: Report) -> str:
    """How many tests reach any of the changes."""
    changes = [change for change in report.changes if not change.is_test and change.kind != "removed"]
    seen = [change.all_tests_seen for change in changes] + [one.all_tests_seen for one in report.impacted]
    return _tally(len(report.tests), bool(seen) and all(seen))


def _tally(number: int, is_whole: bool) -> str:
    return count(number, "test") if is_whole else f"{number:,}+ tests"
