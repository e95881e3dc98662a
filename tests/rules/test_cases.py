"""Each file in `contracts/` holds the cases of one family, and is named after the pattern that it watches."""

from pathlib import Path

import pytest

from tests.rules.edited import check_edit, named_cases

CASES = [
    pytest.param(file.stem, text, id=f"{file.stem}: {name}")
    for file in sorted((Path(__file__).parent / "cases").glob("*.txt"))
    for name, text in named_cases(file.read_text(encoding="utf-8")).items()
]


@pytest.mark.parametrize(("pattern", "text"), CASES)
def test_case(pattern, text):
    check_edit(pattern, text)
