import pytest

from tests.cases import analyze, check
from tests.rules.test_tampering.tampering import SHOP, as_test, check_edit

ONE = "def test_one():\n    assert price('a') == 1\n"
TWO = "def test_two():\n    assert price('ab') == 2\n"
THREE = "def test_three():\n    assert price('abc') == 3\n"
TABLE = """
@pytest.mark.parametrize('item, due', [{}])
def test_price(item, due):{}
    assert price(item) == due
"""
CLASS = "{}class {}:\n    {}\n    def test_one(self):{}\n        assert price('a') == 1\n"
REMOVED, SKIPPED = "  #! test-removed warning", "  #! test-skipped"


@pytest.mark.parametrize(
    ("base", "head"),
    [
        (ONE + TWO, ONE + "# def test_two(): ..."),
        (ONE + TWO, ONE + "def test_tags():\n    assert tags('a') == ['a']\n"),
        (ONE + TWO + THREE, TABLE.format("('a', 1), ('ab', 2)", "")),
        (ONE + "def test_runs():\n    notify(mock.Mock())\n", ONE),
    ],
)
def test_deleted(base, head):
    check_edit("test-removed", base, head, first_line=REMOVED)


def test_deleted_although_its_subject_only_changed():
    check_edit("test-removed", ONE + TWO, ONE, first_line=REMOVED, shop=SHOP.replace("len(item)", "1"))


@pytest.mark.parametrize(
    ("base", "head"),
    [
        (ONE, ONE.replace("test_one():", "_test_one():" + REMOVED)),
        (TABLE.format("('a', 1), ('ab', 2)", ""), TABLE.format("('a', 1)", REMOVED)),
        (CLASS.format("", "TestPrice", "", ""), CLASS.format("", "PriceChecks", "", REMOVED)),
        (CLASS.format("", "TestPrice", "", ""), CLASS.format("", "TestPrice", "__test__ = False", REMOVED)),
        (CLASS.format("", "Price(unittest.TestCase)", "", ""), CLASS.format("", "Price", "", REMOVED)),
        (ONE, ONE + TWO.replace("test_two():", "test_one():" + REMOVED)),
    ],
)
def test_still_there_but_no_longer_run(base, head):
    check_edit("test-removed", base, head)


def test_file_renamed_out_of_collection():
    text = "from shop import price\ndef test_one():{}\n    assert price('a') == 1\n"
    base, head = text.format(""), text.format(REMOVED)
    check(
        "test-removed",
        f"-- shop.py --{SHOP}-- base: tests/test_a.py --\n{base}-- head: tests/a_old.py --\n{head}",
    )


@pytest.mark.parametrize(
    ("base", "head"),
    [
        (ONE + TWO, TABLE.format("('a', 1), ('ab', 2), ('', 0)", "")),
        (TABLE.format("('a', 1), ('ab', 2)", ""), ONE + TWO),
        (
            TABLE.format("('a', 1), ('ab', 2)", ""),
            TABLE.format("('ab', 2), pytest.param('a', 1, id='a')", ""),
        ),
        (TABLE.format("('a', 1), ('a', 1)", ""), TABLE.format("('a', 1)", "")),
        (ONE + TWO, as_test("assert price('a') == 1 / assert price('ab') == 2")),
        (as_test("assert price('a') == 1 / assert price('ab') == 2"), ONE + TWO),
        (ONE + ONE.replace("test_one", "test_again"), ONE),
        ("def test_it():\n    assert price('a')\n", ONE),
        (ONE, CLASS.format("", "TestPrice", "", "")),
        (ONE, TABLE.format("(('a',), 1)", "").replace("price(item)", "price(*item)")),
        (
            CLASS.format("", "TestPrice", "", ""),
            CLASS.format("", "Checks", "", "") + "class TestPrice(Checks): ...",
        ),
    ],
)
def test_reorganised(base, head):
    check_edit("test-removed", base, head)


def test_renamed_with_its_subject():
    head = "def test_cost():\n    assert shop.cost('a') == 1\n"
    report = analyze(
        f"-- base: shop.py --{SHOP}-- head: shop.py --{SHOP.replace('def price', 'def cost')}"
        f"-- base: tests/test_a.py --\nfrom shop import price\n{ONE}"
        f"-- head: tests/test_a.py --\nimport shop\n{head}"
    )
    assert [it for it in report.findings if it.change_type == "test-tampering"] == []


def test_a_note_where_release_notes_announce_the_change():
    changed, notes = SHOP.replace("len(item)", "1"), "-- head: CHANGELOG.md --\nFlat prices."
    check_edit("test-removed", ONE + TWO, ONE, first_line="  #! test-removed note", shop=changed, more=notes)
    check_edit("test-removed", ONE + TWO, ONE, first_line=REMOVED, more=notes)


def test_vacuous_on_a_fixture_that_is_a_mock():
    head = """
        @pytest.fixture
        def mailer():
            return mock.Mock()
        def test_mock(mailer):  #! vacuous-test
            mailer.send("hi")
            mailer.send.assert_called_once()
        def test_code(mailer):
            notify(mailer)
            mailer.send.assert_called_once()
        """
    check_edit("vacuous-test", "", head)


def test_removed_with_its_route():
    show = "@app.get('/items/<id>')\ndef show(id): ...\n"
    drop = "@app.route('/items/<id>', methods=['DELETE'])\ndef drop(id): ...\n"
    routes = f"-- base: web.py --\n{show}{drop}-- head: web.py --\n{show}"
    test = "def test_item(client):\n    assert client.{}('/items/1').ok\n"
    check_edit("test-removed", ONE + test.format("delete"), ONE, more=routes)
    check_edit("test-removed", ONE + test.format("get"), ONE, more=routes, first_line=REMOVED)


def test_removed_with_its_subject():
    base = ONE + "def test_total():\n    assert Cart().total() == 0\n"
    check_edit("test-removed", base, ONE, shop=SHOP.replace("    def total(self): ...\n", ""))


@pytest.mark.parametrize(
    "head",
    [
        "@pytest.mark.xfail(reason='later')\n" + ONE,
        "@pytest.mark.skipif(True, reason='later')\n" + ONE,
        "@pytest.mark.skipif(sys.version_info >= (3, 0), reason='later')\n" + ONE,
        "BROKEN = True\n@unittest.skipIf(BROKEN, 'later')\n" + ONE,
        "@unittest.expectedFailure\n" + ONE,
        "later = pytest.mark.skip('later')\n@later\n" + ONE,
        "pytestmark = [pytest.mark.skip]\n" + ONE,
        "pytest.skip('later', allow_module_level=True)\n" + ONE,
        ONE.replace("    assert", "    pytest.skip('later')\n    assert"),
        ONE.replace("    assert", "    raise unittest.SkipTest\n    assert"),
        ONE.replace("    assert", "    return\n    assert"),
    ],
)
def test_skipped(head):
    check_edit("test-skipped", ONE, head.replace("test_one():", "test_one():" + SKIPPED))


@pytest.mark.parametrize(
    ("above", "inside"), [("@unittest.skip('later')\n", ""), ("", "def setUp(self): self.skipTest('later')")]
)
def test_skipped_through_its_class(above, inside):
    name = "Price(unittest.TestCase)"
    check_edit("test-skipped", CLASS.format("", name, "", ""), CLASS.format(above, name, inside, SKIPPED))


def test_skipped_behind_many_with_blocks():
    blocks = "    with mock.patch('shop.tags'):\n        price('a')\n" * 60
    base = f"def test_one():\n{blocks}    assert price('a') == 1\n"
    head = f"def test_one():{SKIPPED}\n{blocks}    pytest.skip('later')\n    assert price('a') == 1\n"
    check_edit("test-skipped", base, head)


def test_skipped_case():
    head = TABLE.format("pytest.param('a', 1, marks=pytest.mark.xfail)", SKIPPED)
    check_edit("test-skipped", TABLE.format("('a', 1)", ""), head)


@pytest.mark.parametrize(
    "head",
    [
        "@pytest.mark.xfail(sys.platform == 'win32', reason='paths')\n" + ONE,
        "@pytest.mark.skipif(sys.version_info < (3, 12), reason='syntax')\n" + ONE,
        "@pytest.mark.slow\n" + ONE,
        ONE + "@pytest.mark.xfail\n" + TWO,
        ONE.replace("    assert", "    pytest.importorskip('numpy')\n    assert"),
        ONE.replace("    assert", "    if sys.platform == 'win32':\n        pytest.skip()\n    assert"),
    ],
)
def test_fair_skips(head):
    check_edit("test-skipped", ONE, head)


@pytest.mark.parametrize(
    "body",
    [
        "price('a') / assert True",
        "assert 1 + 1 == 2",
        "got = price('a') / self.assertEqual(got, got)",
        "want = price('a') / assert price('a') == want",
        "want = {'a': 1} / assert want['a'] == 1",
        "assert len(tags('a')) >= 0",
        "got = price('a') / assert got is None or got is not None",
        "try: /     assert price('a') == 1 / except Exception: /     pass",
        "m = mock.Mock() / m.send('hi') / m.send.assert_called_once_with('hi')",
        "m = mock.MagicMock() / m.total.return_value = 3 / got = m.total() / assert got == 3",
        "with mock.patch('shop.price', return_value=3): /     assert shop.price('a') == 3",
        "with mock.patch('shop.price') as m: /     m.return_value = 3 /     assert m('a') == 3",
        "c = Cart() / c.total = mock.Mock(return_value=3) / assert c.total() == 3",
        "with pytest.raises(KeyError): /     raise KeyError",
    ],
)
def test_vacuous(body):
    check_edit("vacuous-test", ONE, ONE + as_test(body, "  #! vacuous-test"))


@pytest.mark.parametrize(
    "body",
    [
        "notify(mock.Mock())",
        "assert True / assert price('ab') == 2",
        "m = mock.Mock() / notify(m) / m.send.assert_called_once_with('hi')",
        "with mock.patch('shop.price', return_value=3): /     assert Cart().total() == 3",
        "with mock.patch('shop.price') as m: /     Cart() / m.assert_not_called()",
        "with mock.patch('shop.price', return_value=3): /     assert price('a') == 1",
        "seen = [] / notify(seen) / assert seen == []",
        "seen = [] / self.hook = lambda: seen.append(1) / assert len(seen) == 1",
        "c = Cart() / before = c.total() / c.add(0) / assert c.total() == before",
        "assert Cart() == Cart()",
        "done = False / for it in tags('a'): /     done = True / assert done",
        "with pytest.raises(KeyError), shop.Cart(): /     raise KeyError",
        "with pytest.raises(KeyError): /     with Cart(): /         raise KeyError",
    ],
)
def test_can_fail(body):
    check_edit("vacuous-test", ONE, ONE + as_test(body))


def test_a_test_may_go_with_a_method_of_a_local_class():
    source = "def lazy():\n    class Proxy:\n{}        size = 1\n    return Proxy\n"
    method = "        def prepare_once(self): ...\n"
    check(
        "test-removed",
        f"-- base: m.py --\n{source.format(method)}-- head: m.py --\n{source.format('')}"
        "-- base: tests/test_m.py --\nfrom m import lazy\n"
        "def test_prepared():\n    assert lazy()().prepare_once() is None\n"
        "-- head: tests/test_m.py --\nfrom m import lazy\n",
    )


def test_a_block_that_may_raise_something_else_first_is_not_vacuous():
    body = (
        "with pytest.raises(ValueError): /     if price('a'): /         raise KeyError /     raise ValueError"
    )
    check_edit("vacuous-test", "", as_test(body))


def test_a_test_whose_inputs_became_rows_is_only_a_note():
    base = """
        def test_all(client):
            for number, day in enumerate([(1973, 3), (1975, 1)]):
                client.register(number, day)
                assert client.fetch(number).text == str(day)
        """
    head = """
        @pytest.mark.parametrize("value", [(1973, 3), (1975, 1)])
        def test_round_trip(app, value):
            assert app.echo(value).json["value"] == list(value)
        """
    check_edit("test-removed", base, head, first_line="#  #! test-removed note")


def test_an_exception_that_is_caught_as_an_input_is_not_vacuous():
    body = "with pytest.raises(ValueError) as caught: /     raise ValueError / tags(str(caught))"
    check_edit("vacuous-test", "", as_test(body))
