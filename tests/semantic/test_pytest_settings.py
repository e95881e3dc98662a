import pytest

from tests.cases import check, program

SETTINGS = "-- pytest.ini --\n[pytest]\npython_files = test_*.py spec_*.py\npython_functions = check_*\n"
BROKEN_CALL_ON_A_FIXTURE = """
-- base: carts.py --
class Cart:
    def add(self, item): ...
-- head: carts.py --
class Cart:
    def add(self, item, count): ...
-- tests/conftest.py --
from pytest import fixture
from carts import Cart

@fixture
def made():
    return Cart()
-- tests/test_carts.py --
def {name}(made):
    made.add("tea")  #! required-param-added warning
"""


@pytest.mark.parametrize("name", ["test_add", "check_add"])
def test_a_test_gets_its_fixtures_under_any_name_that_is_collected(name):
    check("required-param-added", SETTINGS + BROKEN_CALL_ON_A_FIXTURE.format(name=name))


def test_the_nearest_settings_say_what_a_test_is():
    layout = program(SETTINGS + "-- other/pytest.ini --\n").layout
    assert layout.is_test_name("check_add", "tests/test_carts.py")
    assert not layout.is_test_name("check_add", "other/tests/test_carts.py")
    assert layout.is_test_file("tests/spec_carts.py")
    assert not layout.is_test_file("tests/helpers.py")


def test_a_plugins_fixture_is_found_among_many_namesakes():
    namesakes = "".join(f"-- a{number}.py --\n# no fixture\ndef made(): ...\n" for number in range(20))
    case = BROKEN_CALL_ON_A_FIXTURE.format(name="test_add").replace("tests/conftest.py", "plugin.py")
    check("required-param-added", namesakes + case)
