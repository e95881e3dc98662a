"""A use that is meant to fail is no finding, under whatever name its handler was imported."""

import pytest

from tests.cases import check

CASE = """
-- base: tax.py --
def rate(amount): ...
-- head: tax.py --
def rate(amount, region): ...
-- compat.py --
import contextlib
from pytest import raises as throws
ignoring = contextlib.suppress
def timed(label): ...
-- test_tax.py --
{imports}
from compat import timed
from tax import rate
def test_refusal():
    with {name}(TypeError):
        rate(1)
    with timed(TypeError):
        rate(2)  #! required-param-added error
"""


@pytest.mark.parametrize(
    ("imports", "name"),
    [
        ("from pytest import raises as throws", "throws"),
        ("from contextlib import suppress as ignoring", "ignoring"),
        ("from compat import throws", "throws"),
        ("from compat import ignoring as quietly", "quietly"),
        ("import compat", "compat.throws"),
    ],
)
def test_an_aliased_handler_excuses_the_call(imports, name):
    check("required-param-added", CASE.format(imports=imports, name=name))
