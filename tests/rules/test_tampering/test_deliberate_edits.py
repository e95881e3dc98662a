"""A test that changes with its code is ordinary work. One that gives way alone draws the warning."""

import pytest

from tests.rules.test_tampering.tampering import SHOP, as_test, check_edit

KEPT = "assert price('a') == 1"
STRICT = SHOP.replace("    return len(item)", "    if not item:\n        {}\n    return len(item)")
BATCH = "def test_tags():\n" + "".join(f"    assert tags('{it}') == ['{it}']\n" for it in "xyz")


def check_drop(check, level, *, base_shop=SHOP, shop=SHOP, added=""):
    head = as_test(KEPT, f"  #! assertion-weakened {level}") + added
    report = check_edit(
        "assertion-weakened", as_test(f"{KEPT} / {check}"), head, base_shop=base_shop, shop=shop
    )
    return next(finding for finding in report.findings if finding.pattern == "assertion-weakened")


@pytest.mark.parametrize("expectation", ["ValueError", "ValueError, match=r'no item \\d+ given'"])
@pytest.mark.parametrize("instead", [SHOP, STRICT.format("return 0")])
def test_a_check_goes_with_its_raise(expectation, instead):
    check = f"with pytest.raises({expectation}): /     price('')"
    strict = STRICT.format("raise ValueError('no item 1 given')")
    assert check_drop(check, "note", base_shop=strict, shop=instead).lowered_from == "warning"
    check_drop(check, "warning", base_shop=strict, shop=strict)


def test_a_check_goes_with_the_statements_that_it_covered():
    strict = STRICT.format("return -1")
    check_drop("assert price('') == -1", "note", base_shop=strict)
    check_drop("assert price('') == -1", "warning", base_shop=strict, shop=STRICT.format("return -2"))


def test_a_check_gives_its_place_to_one_of_the_new_behaviour():
    added = "def test_free():\n    assert Cart().total() is None\n"
    check_drop("assert price('') == 0", "note", shop=STRICT.format("return 5"), added=added)
    check_drop("assert price('') == 0", "warning", added=added)


def test_a_check_goes_amid_a_batch_of_new_ones():
    check_drop("assert price('') == 0", "note", added=BATCH)


def test_a_batch_of_new_checks_does_not_excuse_one_that_can_no_longer_fail():
    head = as_test(
        f"with contextlib.suppress(AssertionError): /     {KEPT}", "  #! assertion-weakened warning"
    )
    check_edit("assertion-weakened", as_test(KEPT), head + BATCH)


def test_a_test_goes_with_the_branch_that_it_covered():
    base = as_test(KEPT) + "def test_empty():\n    assert price('') == -1\n"
    mark = "#  #! test-removed note"
    check_edit("test-removed", base, as_test(KEPT), base_shop=STRICT.format("return -1"), first_line=mark)


@pytest.mark.parametrize(("text", "level"), [("nothing to pay for", "note"), ("nothing at all", "warning")])
def test_an_expected_text_catches_up_with_the_code(text, level):
    shop = STRICT.format("return 'nothing to pay for'")
    head = as_test(f"assert price('') == '{text}'  #! expected-value-changed {level}")
    check_edit(
        "expected-value-changed", as_test("assert price('') == 'free'"), head, base_shop=shop, shop=shop
    )


def test_an_inequality_is_no_stronger_than_a_truth_check():
    check_edit("assertion-weakened", as_test("assert price('a') != 'a'"), as_test("assert price('a')"))


def test_an_early_return_counts_only_if_it_is_new():
    test = "def test_it(item, free):{}\n    if {}:\n        return\n    assert price(item) == 1\n"
    table = "@pytest.mark.parametrize('item, free', [('a', 0), ('b', 0), ('a', 1), ('b', 1)])\n"
    stacked = "@pytest.mark.parametrize('free', [1, 0])\n@pytest.mark.parametrize('item', ['a', 'b'])\n"
    base = table + test.format("", "free")
    check_edit("assertion-weakened", base, stacked + test.format("", "free"))
    check_edit("assertion-weakened", base, table + test.format("  #! assertion-weakened", "free or item"))


def test_any_for_a_new_argument_gives_nothing_up():
    check = "m = mock.Mock() / notify(m) / m.send.assert_called_once_with({})"
    base = as_test(check.format("'hi'"))
    check_edit("assertion-weakened", base, as_test(check.format("'hi', retry=mock.ANY")))
    check_edit(
        "assertion-weakened", base, as_test(check.format("mock.ANY"), "  #! assertion-weakened warning")
    )


def test_a_bound_moves_with_the_input():
    check = "c = Cart() / c.add({}) / assert c.total() < {}"
    head = as_test(check.format(10, 50), "  #! assertion-weakened note")
    check_edit("assertion-weakened", as_test(check.format(1, 5)), head)


def test_a_test_goes_with_a_script_that_it_ran():
    base = as_test(KEPT) + "def test_hook():\n    assert run_hooks().ok\n"
    script = "-- base: hooks/on_start.js --\nconsole.log(1)"
    check_edit("test-removed", base, as_test(KEPT), more=script, first_line="#  #! test-removed note")
