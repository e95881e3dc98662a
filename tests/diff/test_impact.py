from tests.cases import analyze

CHANGE = """
-- base: core.py --
def step(n):
    return n
-- head: core.py --
def step(n):
    if n > 9:
        return 0
    return n
"""
LADDER = (
    CHANGE
    + """
-- solver.py --
from core import step
def _invert(n):
    return step(n)
def solve(n):
    return _invert(n)
-- tests/test_solver.py --
from solver import solve
def test_old():
    assert solve(1) == 1
"""
)
NEW_TEST = "-- head: tests/test_new.py --\nfrom {0} import {1}\ndef test_new():\n    assert {1}(10) == 0\n"


def test_each_impacted_symbol_has_its_way_to_the_change():
    report = analyze(LADDER)
    assert [(it.distance, it.confidence, it.via) for it in report.impacted] == [
        (1, "certain", ("solver.py::_invert", "core.py::step")),
        (2, "certain", ("solver.py::solve", "solver.py::_invert", "core.py::step")),
    ]
    assert report.tests == ("tests/test_solver.py::test_old",)


def test_caller_that_the_patch_tests_miss_makes_a_cascade():
    report = analyze(LADDER + NEW_TEST.format("core", "step"))
    assert report.change_types[0] == "cascade"
    assert report.impacted[0].patch_tests == ()


def test_caller_that_the_patch_tests_reach_says_so():
    report = analyze(LADDER + NEW_TEST.format("solver", "solve"))
    assert "cascade-blindness" not in [it.pattern for it in report.findings]
    assert report.impacted[0].patch_tests == ("tests/test_new.py::test_new",)


def test_target_is_enough_to_write_the_test():
    targets = {it.id: it for it in analyze(LADDER).targets}
    assert next(iter(targets)) == "core.py::step"
    target = targets["solver.py::_invert"]
    assert "calls step" in target.reason
    assert target.reach == "from solver import _invert; _invert(n), or through solve"
    assert "`if n > 9:`" in target.check
    assert target.existing_tests == ("tests/test_solver.py::test_old",)
    assert not any(it.startswith("tests/") for it in targets)


def test_impact_crosses_a_callback_but_not_to_the_other_users_of_its_runner():
    report = analyze(
        CHANGE
        + "-- app.py --\nfrom core import step\ndef apply(f):\n    return f(1)\n"
        + "def ours():\n    return apply(step)\ndef theirs():\n    return apply(abs)\n"
    )
    assert {it.id for it in report.impacted} == {"app.py::ours", "app.py::apply"}


def test_impact_crosses_a_constant_and_a_decorator():
    report = analyze(
        CHANGE
        + "-- app.py --\nfrom core import step\nFIRST = step(1)\ndef show():\n    return FIRST\n"
        + "@step\ndef wrapped(): ...\n"
    )
    assert {it.id for it in report.impacted} == {"app.py::<module>", "app.py::show", "app.py::wrapped"}


def test_hub_is_cut_aloud_and_all_lifts_the_cut():
    callers = "".join(
        f"-- user{n}.py --\nfrom core import step\ndef use():\n    step(1)\n" for n in range(130)
    )
    bounded, whole = analyze(CHANGE + callers), analyze(CHANGE + callers, unbounded=True)
    assert 0 < len(bounded.impacted) < len(whole.impacted) == 130
    assert any(it.kind == "cut" and "--all" in it.message and "step" in it.message for it in bounded.notices)


def test_imports_that_do_not_resolve_are_said_aloud():
    report = analyze("""
        -- base: deep/down/shop/tax.py --
        def rate(): return 1
        -- head: deep/down/shop/tax.py --
        def rate(): return 2
        -- main.py --
        from shop.tax import rate
        rate()
    """)
    assert any(it.kind == "blind-spot" and "import-roots" in it.message for it in report.notices)


def test_callees_overrides_and_readers_of_changed_state_are_targets():
    template = """
def render(value, strict=False): ...
class Query:
    def group(self):
        {}
    def ordered(self):
        return self.grouping
    def unrelated(self): ...
"""
    report = analyze(
        "-- base: q.py --"
        + template.format("render(1)")
        + "-- head: q.py --"
        + template.format("self.grouping = render(1, True)")
        + "-- sub.py --\nfrom q import Query\nclass Sub(Query):\n    def group(self): ...\n"
    )
    reasons = {it.id.partition("::")[2]: it.reason for it in report.targets}
    assert set(reasons) == {"Query.group", "render", "Query.ordered", "Sub.group"}
    assert "other arguments" in reasons["render"] and ".grouping" in reasons["Query.ordered"]
