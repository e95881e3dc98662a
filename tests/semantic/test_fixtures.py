from tests.cases import Case, analyze
from tests.rules.edited import expanded

SHADOWED = """
-- kitchen.py --
class Oven:
<    def heat(self): ...
>    def heat(self, degrees): ...
class Grill:
    def heat(self): ...
-- conftest.py --
import pytest
from kitchen import Oven
@pytest.fixture
def oven():
    return Oven()
-- tests/outdoors.py --
import pytest
from kitchen import Grill
each_grill = pytest.mark.parametrize(("fuel", "oven"), [("gas", Grill())])
class Outdoors:
    @pytest.fixture(name="oven")
    def grill(self):
        return Grill()
-- tests/test_marked.py --
import pytest
from kitchen import Grill
pytestmark = [pytest.mark.parametrize("oven", [Grill()])]
def test_whole_file(oven):
    oven.heat()
-- tests/test_generated.py --
from kitchen import Grill
def pytest_generate_tests(metafunc):
    metafunc.parametrize("oven", [Grill()])
def test_generated(oven):
    oven.heat()
-- tests/test_heat.py --
from unittest import mock
import pytest
from kitchen import Grill
from tests.outdoors import Outdoors, each_grill
class TestGarden(Outdoors):
    def test_inherited(self, oven):
        oven.heat()
    class TestInner:
        def test_nested(self, oven):
            oven.heat()
@pytest.mark.parametrize("fuel, oven", [("gas", Grill())])
class TestFuels:
    def test_marked_class(self, fuel, oven):
        oven.heat()
@each_grill
def test_named_mark(fuel, oven):
    oven.heat()
@mock.patch("kitchen.Grill")
def test_patched(oven):
    oven.heat()
def test_default(oven=Grill()):
    oven.heat()
@mock.patch("kitchen.Grill")
def test_after_the_mock(grill, oven):
    oven.heat()  #! required-param-added
@pytest.mark.parametrize("fuel, oven", [("gas", 1)], indirect=["oven"])
def test_indirect(fuel, oven):
    oven.heat()  #! required-param-added
"""


def test_only_a_test_that_gets_the_fixture_calls_its_class():
    text = expanded(SHADOWED)
    findings = analyze(text, hears_witness=False).findings
    found = [(finding.pattern, finding.path, finding.line) for finding in findings if finding.level != "note"]
    assert found == [mark[:3] for mark in Case(text).marks]
