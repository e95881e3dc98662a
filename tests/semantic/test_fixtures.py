from tests.cases import Case, analyze
from tests.rules.edited import expanded

SHADOWED = """
-- oven.py --
class Oven:
<    def heat(self): ...
>    def heat(self, degrees): ...
class Grill:
    def heat(self): ...
-- conftest.py --
import pytest
from oven import Oven
@pytest.fixture
def stove():
    return Oven()
-- tests/outdoors.py --
import pytest
from oven import Grill
each_grill = pytest.mark.parametrize(("fuel", "stove"), [("gas", Grill())])
class Outdoors:
    @pytest.fixture(name="stove")
    def grill(self):
        return Grill()
-- tests/test_marked.py --
import pytest
from oven import Grill
pytestmark = [pytest.mark.parametrize("stove", [Grill()])]
def test_whole_file(stove):
    stove.heat()
-- tests/test_generated.py --
from oven import Grill
def pytest_generate_tests(metafunc):
    metafunc.parametrize("stove", [Grill()])
def test_generated(stove):
    stove.heat()
-- tests/test_heat.py --
from unittest import mock
import pytest
from oven import Grill
from tests.outdoors import Outdoors, each_grill
class TestGarden(Outdoors):
    def test_inherited(self, stove):
        stove.heat()
    class TestInner:
        def test_nested(self, stove):
            stove.heat()
@pytest.mark.parametrize("fuel, stove", [("gas", Grill())])
class TestFuels:
    def test_marked_class(self, fuel, stove):
        stove.heat()
@each_grill
def test_named_mark(fuel, stove):
    stove.heat()
@mock.patch("oven.Grill")
def test_patched(stove):
    stove.heat()
def test_default(stove=Grill()):
    stove.heat()
@mock.patch("oven.Grill")
def test_after_the_mock(grill, stove):
    stove.heat()  #! required-param-added
@pytest.mark.parametrize("fuel, stove", [("gas", 1)], indirect=["stove"])
def test_indirect(fuel, stove):
    stove.heat()  #! required-param-added
"""


def test_only_a_test_that_gets_the_fixture_calls_its_class():
    text = expanded(SHADOWED)
    findings = analyze(text, hears_witness=False).findings
    found = [(finding.pattern, finding.path, finding.line) for finding in findings if finding.level != "note"]
    assert found == [mark[:3] for mark in Case(text).marks]
