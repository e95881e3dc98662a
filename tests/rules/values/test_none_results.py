"""Results that can newly be None, or of another type."""

from tests.diff_cases import cases, check_diff


@cases("""
== an index becomes get
-- a.py
  USERS = {}
  def find(key):
-     return USERS[key]
+     return USERS.get(key)
  def name(key):
      user = find(key)
      print(user.name)  #!
      return user.mail
  def asked(key):
      return find(key).name if key in USERS else ""
  def replaced(key):
      user = find(key)
      if user is None:
          user = object()
      return user.name
  def aborted(key):
      user = find(key)
      if not user:
          abort(404)
      return user.name
  def logged(key):
      user = find(key)
      if user is None:
          print("missing")
      return user.name  #!
  def flagged(key):
      user = find(key)
      known = user is not None
      if known:
          return user.name
== a raise is dropped from the end
-- a.py
  class Rates:
      def rate(self, rows, code):
          for row in rows:
              if row.code == code:
                  return row.rate
-         raise LookupError(code)
  class Cart:
      def __init__(self):
          self.rates = Rates()
      def total(self, rows):
          return 100 * self.rates.rate(rows, "x")  #!
== None takes an argument
-- a.py
- def find(rows, key):
+ def find(rows, key, missing_ok=False):
      if key not in rows:
+         if missing_ok:
+             return None
          raise KeyError(key)
      return rows[key]
  def strict(rows):
      return find(rows, 1).name
+ def lax(rows):
+     return find(rows, 1, missing_ok=True).name  #!
== a default behind a sentinel
-- a.py
  _UNSET = object()
- def find(rows, key):
+ def find(rows, key, default=_UNSET):
+     if default is not _UNSET and key not in rows:
+         return None
      return rows[key]
  def strict(rows):
      return find(rows, 1).name
== another type
-- a.py
  def tags(text):
+     if "," in text:
+         return text.split(",") + []
+     if not text:
+         return []
      return str(text)
  def upper(text):
      return tags(text).upper()  #!
  def checked(text):
      found = tags(text)
      return found.upper() if isinstance(found, str) else ""
== a query stops raising, behind a wrapper
-- a.py
  def order(session, n):
-     return session.query(1).filter(n).one()
+     return session.query(1).filter(n).first()
  def current(session):
      return order(session, 1)
  def label(it):
      return it.name
  def show(session):
      return label(current(session))  #!
== a property
-- a.py
  class Job:
      done = start = end = 0
      @property
      def seconds(self):
+         if not self.done:
+             return None
          return self.end - self.start
  def slow(job: Job):
      return job.seconds > 60  #!
== only the annotation shows it
-- a.py
- def find(db) -> list[str]:
+ def find(db) -> list[str] | None:
      return db.load()
  def use(db):
      for it in find(db):  #!
          print(it)
== it could be None before
-- a.py
  def find(n):
      if n == 1:
          return None
+     if n == 2:
+         return None
      return "x"
  def use(n):
      return find(n).upper()
== None is formatted, summed, or checked under another name
-- a.py
  def price(rows, key):
-     return rows[key]
+     return rows.get(key)
  def label(rows):
      return f"{price(rows, 1):.2f}"  #!
  def plain(rows):
      return f"{price(rows, 1)}"
  def total(rows, keys):
      return sum(price(rows, it) for it in keys)  #!
  def copied(rows):
      found = price(rows, 1)
      if found is None:
          return 0
      cents = found
      return cents + 1
== a number may now be a word
-- a.py
  def stock(rows):
+     if not rows:
+         return "unknown"
      return len(rows)
  def enough(rows, wanted):
      return stock(rows) >= wanted  #!
== a try returns None
-- a.py
  def parse(t):
-     return int(t)
+     try:
+         return int(t)
+     except ValueError:
+         return None
  def use(t):
      return parse(t) * 60  #!
== a conditional expression
-- a.py
  def mean(xs):
-     return sum(xs) / len(xs)
+     return sum(xs) / len(xs) if xs else None
  def use(xs):
      return round(mean(xs), 2)  #!
  def guarded(xs):
      if not xs:
          return 0
      return round(mean(xs), 2)
== one or many
-- a.py
  def find(rs, n):
      found = [r for r in rs if r.n == n]
-     return found[0]
+     return found[0] if len(found) == 1 else found
  def use(rs):
      return find(rs, 1).name  #!
== None for None
-- a.py
  def slug(t):
+     if t is None:
+         return None
      return t.lower()
  def use(post):
      return slug(post.title).strip()
== the default of a look-up is dropped
-- a.py
  import os
  def region():
-     return os.environ.get("R", "eu")
+     return os.environ.get("R")
  def use():
      return "x-" + region()  #!
== next with a default
-- a.py
  class Repo:
      def get(self, rs):
-         return next(r for r in rs)
+         return next((r for r in rs), None)
  repo = Repo()
-- b.py
  from a import repo
  def use(rs):
      r = repo.get(rs)
      r.done = True  #!
== the result is kept in an attribute
-- a.py
  def port(text):
+     if not text.isdigit():
+         return None
      return int(text)
  class Plain:
      def __init__(self, text):
          self.port = port(text)
      def is_low(self):
          return self.port < 1024  #!
  class Careful:
      def __init__(self, text):
          self.port = port(text)
          if not self.port:
              raise ValueError(text)
      def is_low(self):
          return self.port < 1024
== the result is one side of a double assignment, or an element of a comprehension
-- a.py
  def find(rows, key):
-     return rows[key]
+     return rows.get(key)
  def pair(rows):
      first, count = find(rows, 1), 2
      return count.real, first.name  #!
  def names(rows, keys):
      found = [find(rows, it) for it in keys]
      return [it.name for it in found]  #!
  def known_names(rows, keys):
      found = [find(rows, it) for it in keys]
      return [it.name for it in found if it]
  def all_names(rows, keys):
      found = [find(rows, it) for it in keys]
      return [] if None in found else [it.name for it in found]
== a loop checks the result before its next turn
-- a.py
  class Node:
      last = False
      def step(self):
+         if self.last:
+             return None
          return Node()
  def checked(count):
      node = Node()
      for _ in range(count):
          node = node.step()
          if node is None:
              break
  def unchecked(count):
      node = Node()
      for _ in range(count):
          node = node.step()  #!
== the result comes from a function with a branch for each type
-- a.py
  def text(value):
      if isinstance(value, str):
          return value
      elif isinstance(value, list):
          return "".join(value)
  def title(parts):
-     return "untitled"
+     return text(parts)
  def shout(parts):
      return title(parts).upper()
== a function that always gave several types gains one more
-- a.py
  def option(table, name):
      if table[name] == "list":
          return [name]
+     if table[name] == "int":
+         return 3
      return True
  def paths(table):
      return [it for it in option(table, "paths")]
== a result that we could not read now comes through an old helper
-- a.py
  def shape_of(value):
      return value.shape if hasattr(value, "shape") else ()
  def size(box):
-     return box.shape
+     return shape_of(box)
  def width(box):
      return size(box)[1]
== another type is registered with a generic function
-- a.py
  from functools import singledispatch
  @singledispatch
  def show(value):
      raise TypeError(value)
  @show.register(int)
  def _(value):
      return str(value)
+ @show.register(list)
+ def _(value):
+     print(value)
  def loud():
      return show(1).upper()
== an empty result that is known not to be None
-- a.py
  def lines(text):
+     if text == "-":
+         return None
      return [text]
  def padded(text):
      found = lines(text)
      if found is None:
          pass
      elif not found:
          found.append("")
""")
def test_return_widened(case):
    check_diff("return-widened", case)


@cases("""
== only a test that keeps None away is a check
-- a.py
  import pytest
  ROWS = {}
  def find(key):
-     return ROWS[key]
+     return ROWS.get(key)
  def check_later(row):
      print(row)
  def logged(log):
      row = find(1)
      if row is None:
          log.skip()
      return row["a"]  #!
  def skipped():
      row = find(1)
      if row is None:
          pytest.skip()
      return row["a"]
  def half_guarded(k):
      row = find(1)
      if row is None and k > 3:
          return
      return row["a"]  #!
  def guarded(k):
      row = find(1)
      if row is None or k > 3:
          return
      return row["a"]
  def deferred():
      row = find(1)
      check_later(row)
      return row["a"]  #!
""")
def test_what_only_looks_like_a_check(case):
    check_diff("return-widened", case)
