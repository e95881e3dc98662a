import pytest

from blastradius.rules.broken_code.witness import hearing
from blastradius.rules.catalog import entries
from blastradius.rules.registry import built_in
from tests.cases import check


@pytest.mark.parametrize("pattern", entries.ids())
def test_firing_example(pattern):
    example = entries.entry(pattern).firing
    assert f"#! {pattern}" in example
    check(pattern, example)


@pytest.mark.parametrize("pattern", entries.ids())
def test_quiet_example(pattern):
    example = entries.entry(pattern).quiet
    assert "#! " not in example
    check(pattern, example)


def test_entries_and_detectors_match_one_to_one():
    assert sorted(entries.ids()) == sorted([*built_in(), *hearing.PATTERNS])
