"""Limits and the tests at their edges."""

from tests.cases import analyze_files
from tests.diff_cases import cases, check_diff


@cases("""
== a constant moves
-- a.py
- MOST = 10
+ MOST = 20
  def fits(name):
      return len(name) <= MOST  #!
-- tests/test_a.py
  from a import fits
  def test_fits():
      assert fits("a" * 10)
== the edge is in a parameter list, a length or a constant
-- a.py
  MOST = 20
  def fits(name, age, size):
-     return True
+     return len(name) <= 3 and age >= 18 and size < MOST
-- tests/test_a.py
+ import pytest
+ from a import MOST, fits
+ @pytest.mark.parametrize("age", [17, 18])
+ def test_fits(age):
+     assert fits("abc", age, MOST - 10) is (age == 18)
== an operator changes between two variables
-- a.py
  def allowed(amount, balance):
-     return amount < balance
+     return amount <= balance  #!
-- tests/test_a.py
  from a import allowed
  def test_allowed():
      assert allowed(5, 100)
== the limit appears only as an expected value
-- a.py
  def share(n):
-     return n
+     return min(n, 50)  #!
-- tests/test_a.py
+ from a import share
+ def test_share():
+     assert share(900) == 50
== the same edge in other words
-- a.py
+ ADULT = 18
  def allowed(age):
-     return age >= 18
+     return ADULT <= age
== a new comparison of two variables in tested code
-- a.py
  def take(stock, wanted):
+     if wanted > stock:  #!
+         return 0
      return wanted
-- tests/test_a.py
+ from a import take
+ def test_too_many():
+     assert take(3, 90) == 0
""")
def test_boundary_untested(case):
    check_diff("boundary-untested", case)


def test_the_limit_is_the_written_number_and_not_the_fields_default():
    code = "class Pet:\n    age = 1\n    def is_old(self):\n        return self.age {} 3\n"
    base, head = ({"pet.py": code.format(sign)} for sign in (">=", ">"))
    said = [it.message for it in analyze_files(base, head).findings if it.pattern == "boundary-untested"]
    assert said == ["no test was found that uses a value at the limit 3"]
