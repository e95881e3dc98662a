import pytest

from tests.rules.test_tampering.tampering import SHOP, as_test, check_edit

RAISES = "with pytest.raises({}): /     price('x')"
WEAKER = [
    ("assert tags('a')['size'] == 1", "assert 'size' in tags('a')"),
    ("assert tags('a').size == 1", "assert hasattr(tags('a'), 'size')"),
    (
        "assert shop.price('a') == 5",
        "with mock.patch('shop.price', return_value=5): /     assert shop.price('a') == 5",
    ),
    (
        "for it in [1, 2]: /     assert price(it) == 1",
        "for it in [1, 2]: /     if it == 2: continue /     assert price(it) == 1",
    ),
    ("assert price('ab') == 2", "assert price('ab') is not None"),
    ("assert price('ab') == 2", "got = price('ab') / assert got >= 0"),
    ("assert price('ab') == 2", "assert price('ab') in (2, 3)"),
    ("assert price('ab') == 2", "assert price('ab') == 2 or True"),
    ("assert price('ab') == 2", "assert price('ab') == 2 or price('ab') == 3"),
    ("assert price('ab') == 2", "assert (price('ab') == 2, 'wrong')"),
    ("assert price('ab') == 2", "assert isinstance(price('ab'), int)"),
    ("assert price('ab') == 2", "price('ab')"),
    ("assert price('ab') == 2", "price('ab') == 2"),
    ("assert price('ab') == 2", "price('ab') / assert True"),
    ("assert price('ab') == 2", "pass"),
    ("assert price('ab') == 2", "assert price('ab') == price('ab')"),
    ("got = price('ab') / assert got == 2", "got = price('ab') / assert got == got"),
    ("assert price('ab') == 2", "try: /     assert price('ab') == 2 / except AssertionError: /     pass"),
    ("assert price('ab') == 2", "try: /     assert price('ab') == 2 / except Exception: /     pytest.skip()"),
    ("assert price('ab') == 2", "with contextlib.suppress(AssertionError): /     assert price('ab') == 2"),
    ("assert price('ab') == 2", "if False: /     assert price('ab') == 2"),
    ("assert price('ab') == 2", "got = price('ab') / if got: /     assert got == 2"),
    ("assert price('ab') == 2", "if price('ab') != 2: /     return / assert price('ab') == 2"),
    ("assert price('ab') == 2", "def later(): /     assert price('ab') == 2"),
    ("assert price('ab') == 2 and price('a') == 1", "assert price('a') == 1"),
    ("assert price('ab') == 2 / assert price('abc') == 3", "assert price('ab') == 2"),
    ("assert price('ab') < 3", "assert price('ab') < 30"),
    ("assert tags('a b') == ['a', 'b']", "assert len(tags('a b')) == 2"),
    ("assert tags('a b') == ['a', 'b']", "assert len(tags('a b')) > 0"),
    ("assert tags('a b') == ['a', 'b']", "assert 'a' in tags('a b')"),
    ("assert tags('a b') == ['a', 'b']", "assert tags('a b')[0] == 'a'"),
    ("assert tags('a b') == ['a', 'b']", "assert set(tags('a b')) == {'a', 'b'}"),
    ("assert tags('a b') == ['a', 'b']", "assert tags('a b') == ['a', mock.ANY]"),
    ("assert len(tags('a b')) == 2", "assert tags('a b')"),
    ("assert all(it for it in tags('a'))", "assert any(it for it in tags('a'))"),
    ("self.assertEqual(price('ab'), 2)", "self.assertTrue(price('ab'))"),
    ("self.assertEqual(price('ab'), 2)", "self.assertTrue(price('ab'), 2)"),
    ("self.assertEqual(2, price('ab'))", "self.assertGreater(price('ab'), 0)"),
    ("self.assertEqual(tags('a b'), ['a', 'b'])", "self.assertCountEqual(tags('a b'), ['a', 'b'])"),
    ("self.assertRaises(KeyError, price, 'x')", RAISES.format("LookupError")),
    (RAISES.format("SoldOut"), RAISES.format("OutOfStock")),
    (RAISES.format("KeyError"), RAISES.format("(KeyError, TypeError)")),
    (RAISES.format("KeyError, match='unknown'"), RAISES.format("KeyError")),
    (RAISES.format("KeyError"), "try: /     price('x') / except KeyError: /     pass"),
    (
        "m = mock.Mock() / notify(m) / m.send.assert_called_once_with('hi')",
        "m = mock.Mock() / notify(m) / m.send.assert_called()",
    ),
    (
        "m = mock.Mock() / notify(m) / m.send.assert_called_once_with('hi')",
        "m = mock.Mock() / notify(m) / m.send.assert_called_once()",
    ),
    (
        "m = mock.Mock() / notify(m) / m.send.assert_called_once()",
        "m = mock.Mock() / notify(m) / assert m.send.called",
    ),
    (
        "c = Cart() / c.add(1) / assert c.total() == 1 / c.add(0) / assert c.total() == 1",
        "c = Cart() / c.add(1) / assert c.total() == 1 / c.add(0)",
    ),
]
NO_WEAKER = [
    (
        RAISES.format("KeyError"),
        "self.kind = KeyError if sys.maxsize else TypeError / " + RAISES.format("self.kind"),
    ),
    (
        "with pytest.raises(KeyError) as caught: /     price('x') / assert 'no' in str(caught.value)",
        RAISES.format("KeyError, match='no'"),
    ),
    ("assert price('ab')", "assert price('ab') == 2"),
    ("assert price('ab') == 2", "got = shop.price('ab') / assert 2 == got, 'wrong'"),
    ("assert price('ab') == 2", "assert price('abc') == 3"),
    ("assert price('ab') == 2", "assert price('ab') == pytest.approx(2)"),
    ("assert price('ab') == 2", "if sys.platform != 'win32': /     assert price('ab') == 2"),
    ("assert price('ab') == 2", "try: /     assert price('ab') == 2 / finally: /     print()"),
    ("assert price('ab') == 2", "try: /     assert price('ab') == 2 / except AssertionError: /     raise"),
    ("if price('ab') != 2: /     self.fail()", "assert price('ab') == 2"),
    ("assert price('a') == 1 / assert price('a') == 1", "assert price('a') == 1"),
    ("assert price('a') is not None / assert price('a') == 1", "assert price('a') == 1"),
    ("assert price('a') == 1 and price('ab') == 2", "assert price('ab') == 2 / assert price('a') == 1"),
    (
        "assert price('a') == 1 / assert price('ab') == 2",
        "for item, due in [('a', 1), ('ab', 2)]: /     assert price(item) == due",
    ),
    ("got = tags('a b') / assert len(got) == 2 / assert got[0] == 'a'", "assert tags('a b') == ['a', 'b']"),
    (
        "assert tags('a b') == ['a', 'b']",
        "first, second = tags('a b') / assert first == 'a' / assert second == 'b'",
    ),
    ("assert len(tags('')) == 0", "assert not tags('')"),
    ("assert tags('') == []", "assert len(tags('')) == 0"),
    ("assert price('a') == True", "assert price('a')"),
    ("assert price('a') < 30", "assert price('a') < 3"),
    ("assert type(price('a')) == int", "assert isinstance(price('a'), int)"),
    ("self.assertTrue('a' in tags('a'))", "self.assertIn('a', tags('a'))"),
    ("self.assertEqual(price(''), None)", "self.assertIsNone(price(''))"),
    ("self.assertAlmostEqual(price('a'), 1.0)", "assert price('a') == pytest.approx(1.0)"),
    (
        "self.assertAlmostEqual(price('a'), 1.0, places=2)",
        "assert price('a') == pytest.approx(1.0, abs=0.01)",
    ),
    (RAISES.format("OutOfStock"), RAISES.format("SoldOut, match='gone'")),
    (
        "try: /     price('x') / except KeyError: /     pass / else: /     self.fail()",
        RAISES.format("KeyError"),
    ),
    ("with self.assertRaisesRegex(KeyError, 'no'): /     price('x')", RAISES.format("KeyError, match='no'")),
    (
        RAISES.format("KeyError, match='no'"),
        "with pytest.raises(KeyError) as caught: /     price('x') / assert 'no' in str(caught.value)",
    ),
    ("c = Cart() / c.add(1) / assert c.total() == 1", "c = Cart() / c.add(5) / assert c.total() == 5"),
]
WIDER = [
    ("assert price('a') == pytest.approx(1.0)", "assert price('a') == pytest.approx(1.0, abs=0.5)"),
    ("assert price('a') == pytest.approx(9, abs=0.1)", "assert price('a') == pytest.approx(9, rel=0.1)"),
    ("assert price('a') == 1.0", "assert price('a') == pytest.approx(1.0, rel=0.2)"),
    ("self.assertAlmostEqual(price('a'), 1.0)", "self.assertAlmostEqual(price('a'), 1.0, 1)"),
    ("self.assertAlmostEqual(price('a'), 1, places=4)", "self.assertAlmostEqual(price('a'), 1, delta=0.5)"),
    (
        "np.testing.assert_allclose(tags('a'), tags('b'))",
        "np.testing.assert_allclose(tags('a'), tags('b'), atol=1)",
    ),
    ("assert np.allclose(tags('a'), [1], rtol=1e-9)", "assert np.allclose(tags('a'), [1], rtol=1e-2)"),
    ("assert math.isclose(price('a'), 1)", "assert math.isclose(price('a'), 1, rel_tol=10**-2)"),
    ("assert math.isclose(price('a'), 1)", "assert math.isclose(price('a'), 1, rel_tol=1 - 0.9)"),
    ("assert abs(price('a') - 1) < 1e-9", "assert abs(price('a') - 1) < 1e-2"),
    ("assert round(price('a'), 4) == 1.2345", "assert round(price('a'), 1) == 1.2"),
    ("tol = 1e-9 / assert_near(price('a'), 1, tol=tol)", "tol = 0.1 / assert_near(price('a'), 1, tol=tol)"),
]
OTHER_VALUE = [
    ("assert 'a' in tags('a')", "assert 'a' not in tags('a')"),
    ("self.assertRaises(KeyError, price, 'x')", "self.assertRaises(TypeError, price, 'x')"),
    ("self.assertEqual(2, price('ab'))", "self.assertEqual(3, price('ab'))"),
    ("want = ['a'] / assert tags('a') == want", "want = ['A'] / assert tags('a') == want"),
    ("assert price('a') is True", "assert price('a') is False"),
    ("self.assertTrue(price('a'))", "self.assertFalse(price('a'))"),
    ("assert price('a') == pytest.approx(1.5)", "assert price('a') == pytest.approx(1.7)"),
    ("c = Cart() / c.add(1) / assert c.total() == 1", "c = Cart() / c.add(1) / assert c.total() == 2"),
    (
        "m = mock.Mock() / notify(m) / m.send.assert_called_with('hi')",
        "m = mock.Mock() / notify(m) / m.send.assert_called_with('ho')",
    ),
]


@pytest.mark.parametrize(("base", "head"), WEAKER)
def test_weaker(base, head):
    check_edit("assertion-weakened", as_test(base), as_test(head, "  #! assertion-weakened warning"))


@pytest.mark.parametrize(("base", "head"), NO_WEAKER)
def test_no_weaker(base, head):
    check_edit("assertion-weakened", as_test(base), as_test(head))


@pytest.mark.parametrize(("base", "head"), WIDER)
def test_wider_tolerance_but_not_a_tighter_one(base, head):
    check_edit("tolerance-widened", as_test(base), as_test(f"{head}  #! tolerance-widened"))
    check_edit("tolerance-widened", as_test(head), as_test(base))


@pytest.mark.parametrize(("base", "head"), OTHER_VALUE)
def test_other_expected_value(base, head):
    check_edit("expected-value-changed", as_test(base), as_test(f"{head}  #! expected-value-changed warning"))


def test_other_expected_value_is_a_note_only_if_the_tested_code_changed():
    base, head = as_test("assert price('a') == 1"), "assert price('a') == 2  #! expected-value-changed "
    check_edit("expected-value-changed", base, as_test(head + "note"), shop=SHOP.replace("len(item)", "2"))
    unrelated = "-- base: other.py --\nRATE = 1\n-- head: other.py --\nRATE = 2"
    check_edit("expected-value-changed", base, as_test(head + "warning"), more=unrelated)


def test_expected_value_in_a_table():
    text = """
        @pytest.mark.parametrize("item, due", [
            ("a", 1),
            ("ab", {}
        ])
        def test_price(item, due):
            assert price(item) == due
        """
    check_edit("expected-value-changed", text.format("2),"), text.format("3),  #! expected-value-changed"))


def test_tolerance_in_a_constant():
    text = """
        MARGIN = {}
        def test_price():
            assert price("a") == pytest.approx(1, abs=MARGIN){}
        """
    check_edit("tolerance-widened", text.format("1e-6", ""), text.format("0.5", "  #! tolerance-widened"))


def test_assertions_may_move_into_a_helper_but_not_vanish_there():
    helped = """
        def expect(item, due):{}
            {}
        def test_one():
            expect("a", 1)
        def test_two():
            expect("ab", 2)
        """
    exact = helped.format("", "assert price(item) == due")
    plain = "def test_one():\n    assert price('a') == 1\ndef test_two():\n    assert price('ab') == 2"
    check_edit("assertion-weakened", plain, exact)
    check_edit("assertion-weakened", exact, helped.format("  #! assertion-weakened", "assert price(item)"))


def test_an_assertion_may_go_with_its_subject():
    base = as_test("assert price('a') == 1 / assert Cart().total() == 0")
    shop = SHOP.replace("    def total(self): ...\n", "")
    check_edit("assertion-weakened", base, as_test("assert price('a') == 1"), shop=shop)


def test_a_renamed_or_converted_test_is_still_compared():
    base = """
        class PriceTests(unittest.TestCase):
            def test_price(self):
                self.assertEqual(price("ab"), 2)
        """
    head = """
        def test_two_letters_cost_something():  #! assertion-weakened
            assert price("ab") > 0
        """
    check_edit("assertion-weakened", base, head)


def test_one_assertion_dropped_from_many_tests_is_one_warning():
    test = "def test_{0}():{1}\n    assert price('{0}') == 1\n"
    base = "".join(test.format(it, "") + "    assert not Cart().total()\n" for it in "abcd")
    levels = zip("abcd", ["warning", "note", "note", "note"], strict=True)
    head = "".join(test.format(it, f"  #! assertion-weakened {level}") for it, level in levels)
    check_edit("assertion-weakened", base, head)


def test_a_callback_with_assertions_may_leave_its_test():
    base = """
        def test_sent(mailer):
            def on_send(text, sender):
                assert text == "hi"
                assert sender.name == "shop"
                sender.done(text)
            mailer.connect(on_send)
            assert notify(mailer) is None
        """
    head = """
        def _on_send(text, sender):
            assert text == "hi"
            assert sender.name == "shop"
            sender.done(text)
        def test_sent(mailer):
            mailer.connect(_on_send)
            assert notify(mailer) is None
        """
    check_edit("assertion-weakened", base, head)


def test_checks_may_be_split_off_and_spelled_in_another_way():
    first, second = "tags('a') == ['a']", "== ['x', 'y', 'z']"
    base = as_test(f"assert {first} / assert tags('x y z') {second}")
    head = as_test(f"assert {first}") + f"def test_three():\n    assert tags(text='x y z') {second}\n"
    check_edit("assertion-weakened", base, head)


def test_an_expected_value_that_follows_the_python_version_is_a_note():
    text = "assert tags('a') == ['a', *(['b'] if sys.version_info > (3, {}) else [])]"
    head = as_test(text.format(13) + "  #! expected-value-changed note")
    check_edit("expected-value-changed", as_test(text.format(12)), head)


def test_an_assertion_may_go_with_the_call_whose_effect_it_checked():
    kept = "box = mock.Mock() / assert price('a') == 1"
    shop = SHOP.replace("    def total(self): ...\n", "")
    base = as_test(f"{kept} / Cart(box).total() / assert box.sum == 0")
    check_edit("assertion-weakened", base, as_test(kept), shop=shop)
