"""How far apart two numbers may be, in the words of pytest, unittest, math and numpy."""

import ast
from typing import NamedTuple

from blastradius.rules.test_tampering.normalize import plain_number
from blastradius.syntax.nodes import argument
from blastradius.syntax.qualified import real_name, refers_to

_RELATIVE = ("rel", "rtol", "rel_tol", "relative_tolerance")
_ABSOLUTE = ("abs", "atol", "abs_tol", "delta", "tol", "tolerance", "eps", "epsilon")
_DIGITS = ("places", "decimal", "decimals", "ndigits", "significant")
KEYWORDS = (*_RELATIVE, *_ABSOLUTE, *_DIGITS)

# By the last name, which math, numpy, torch, jax and others share.
# For each function: the tolerances that it takes by position, and its default relative and absolute one.
_STYLES: dict[str, tuple[tuple[str, ...], float, float]] = {
    "approx": (("rel", "abs"), 1e-6, 1e-12),
    "isclose": (("rtol", "atol"), 1e-9, 0),
    "allclose": (("rtol", "atol"), 1e-5, 1e-8),
    "assert_allclose": (("rtol", "atol"), 1e-7, 0),
    "assert_close": ((), 1.3e-6, 1e-5),
    "assert_frame_equal": ((), 1e-5, 1e-8),
    "assert_series_equal": ((), 1e-5, 1e-8),
    "assertAlmostEqual": (("places",), 0, 0.5e-7),
    "assertAlmostEquals": (("places",), 0, 0.5e-7),
    "assert_almost_equal": (("decimal",), 0, 0.5e-7),
    "assert_array_almost_equal": (("decimal",), 0, 0.5e-6),
    "assert_approx_equal": (("significant",), 0, 0.5e-7),
}
# `places=2` allows 0.005, and whoever converts it writes `abs=0.01`.
_SLACK_OF_A_CONVERSION = 2.01


class Tolerance(NamedTuple):
    style: str
    relative: float
    absolute: float
    # As the test spells it; empty for the defaults.
    written: str

    def __str__(self) -> str:
        return self.written or f"the default of {self.style}"


def is_approximate(call: ast.AST | None) -> bool:
    return isinstance(call, ast.Call) and real_name(call) in _STYLES


def tolerance_in(call: ast.Call, operands: int = 2) -> Tolerance | None:
    """For a term. None if the call states none and has no default, or if one is computed."""
    style = real_name(call)
    by_position, relative, absolute = _STYLES.get(style, ((), 0, 0))
    positions = {name: operands + at for at, name in enumerate(by_position)}
    stated = {name: passed for name in KEYWORDS if (passed := argument(call, name, positions.get(name)))}
    if style == "approx" and "abs" in stated:
        relative = 0
    for name, passed in stated.items():
        if (number := _amount(passed)) is None:
            return None
        if name in _RELATIVE:
            relative = number
        else:
            absolute = of_digits(number) if name in _DIGITS else number
    written = ", ".join(f"{name}={ast.unparse(passed)}" for name, passed in stated.items())
    return Tolerance(style, relative, absolute, written) if stated or style in _STYLES else None


def of_digits(digits: float) -> float:
    return float(0.5 * 10 ** -max(-300, min(300, digits)))


def is_wider(old: Tolerance | None, new: Tolerance | None, expected: ast.expr | None) -> bool:
    """None stands for exact equality. A library's default only absorbs rounding errors."""
    is_conversion = old is None or (new is not None and old.style != new.style)
    if new is None or (is_conversion and not new.written):
        return False
    size = plain_number(expected)
    if old is None:
        return max(new.relative, new.absolute) > 1e-6
    slack = _SLACK_OF_A_CONVERSION if is_conversion else 1.000001
    scale = 1.0 if size is None else abs(size)
    before, after = (max(tolerance.absolute, tolerance.relative * scale) for tolerance in (old, new))
    if size is None and not is_conversion and new.relative >= old.relative and new.absolute >= old.absolute:
        return new.relative > old.relative or new.absolute > max(old.absolute, 1e-8) or after > before
    return after > before * slack


def _amount(passed: ast.expr) -> float | None:
    if (
        isinstance(passed, ast.Call)
        and refers_to(passed, "datetime.timedelta", ".timedelta")
        and len(passed.keywords) == 1
    ):
        seconds = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1, "milliseconds": 1e-3}
        number, unit = plain_number(passed.keywords[0].value), seconds.get(passed.keywords[0].arg or "")
        return number * unit if number is not None and unit else None
    return plain_number(passed)
