"""New code that relies on a value which may be None."""

from tests.cases import analyze_files
from tests.diff_cases import cases, check_diff


@cases("""
== a check is removed
-- a.py
  import re
  def version(text):
      return re.match("v.", text)
  def use(text):
      found = version(text)
-     if not found:
-         return ""
      return found.group(0)  #!
== an optional field
-- a.py
  from dataclasses import dataclass
  from typing import Optional
  @dataclass
  class User:
      name: str
      phone: Optional[str] = None
+ def area(user: User):
+     print(user.name.upper())
+     return user.phone[:3]  #!
+ def checked(user: User):
+     return user.phone and user.phone[:3]
+ def filtered(users: list[User]):
+     return [it.phone.strip() for it in users if it.phone]
+ def assigned(user: User):
+     user.phone = "1"
+     return user.phone.strip()
== a nullable column
-- models.py
  from django.db import models
  class Task(models.Model):
      due = models.DateField(null=True)
      made = models.DateField()
+     def year(self):
+         return self.made.year, self.due.year  #!
== an attribute that starts as None
-- a.py
  class Link:
      def __init__(self):
          self.peer: str | None = None
+     def shout(self):
+         return self.peer.upper()  #!
== checks of many kinds
-- a.py
  async def find(db, key) -> dict | None:
      return await db.load(key)
  def ensure(it):
      if it is None:
          raise LookupError
+ async def bare(db):
+     return (await find(db, 1))["a"]  #!
+ async def asserted(db):
+     it = await find(db, 1)
+     assert it is not None
+     return it["a"]
+ async def helped(db):
+     it = await find(db, 1)
+     ensure(it)
+     return it["a"]
+ async def inverted(db):
+     it = await find(db, 1)
+     if it is None:
+         return it["a"]  #!
+ async def late(db):
+     it = await find(db, 1)
+     name = it["a"]  #!
+     return name if it else ""
+ async def other(db):
+     one, two = 1, 2
+     it = await find(db, one)
+     if not two:
+         return None
+     return it["a"]  #!
+ async def matched(db):
+     match it := await find(db, 1):
+         case None:
+             return ""
+     return it["a"]
+ async def looped(db):
+     while (it := await find(db, 1)) is not None:
+         print(it["a"])
== a default rules None out
-- a.py
  def setting(rows, key, default=None):
      if key in rows:
          return rows[key]
      return default
+ def given(rows):
+     return setting(rows, "a", "").upper()
+ def omitted(rows):
+     return setting(rows, "a").upper()  #!
== the fault was there, and moves
-- a.py
  def find(rows):
      return rows.get("a")
  def use(rows):
-     return find(rows).name
+     name = find(rows).name
+     return name
== a collaborator of unknown type
-- repo.py
  class Users:
      def by_email(self, mail):
          return self.rows.get(mail)
      def __init__(self):
          self.rows = {}
-- service.py
  class Service:
      def __init__(self, users):
          self.users = users
+     def greet(self, mail):
+         return self.users.by_email(mail).name  #!
== a setter's return is not the property's
-- a.py
  class Box:
      @property
      def size(self):
          return [1]
      @size.setter
      def size(self, value):
          return
+     def first(self):
+         return self.size[0]
== the value is replaced, and later filtered
-- a.py
  class Box:
      rows: list | None
+ def names(box: Box, wanted):
+     rows = box.rows
+     if rows is None:
+         rows = []
+     if wanted:
+         rows = [it for it in rows if it in wanted]
+     return [it.name for it in rows]
+ def overruled(box: Box):
+     return box.rows[0]  # type: ignore[index]
== a field on the class is a column
-- a.py
  from sqlmodel import SQLModel
  class Item(SQLModel):
      made: int | None = None
+ def newest():
+     return Item.made.desc()
== a conditional expression supplies a default
-- a.py
  class Box:
      size: int | None
  def find(rows):
      return rows.get("a")
+ def is_small(box: Box):
+     size = box.size if box.size is not None else 0
+     return size < 3
+ def name(rows):
+     found = find(rows)
+     shown = found if found else ""
+     return shown.upper()
== a subclass always sets the field
-- a.py
  class Report:
      place: tuple | None
  class TestReport(Report):
      def __init__(self, place):
          self.place = place
+     def line(self):
+         return self.place[1]
== a pydantic field and a SQLAlchemy column
-- a.py
  from pydantic import BaseModel
  from sqlalchemy.orm import Mapped, DeclarativeBase
  class In(BaseModel):
      note: str | None = None
  class Base(DeclarativeBase): ...
  class U(Base):
      nick: Mapped[str | None]
+ def f(body: In, u: U):
+     print(len(body.note))  #!
+     return u.nick.lower()  #!
== an untyped parameter with an optional field
-- a.py
  from dataclasses import dataclass
  @dataclass
  class Order:
      shipped_at: int | None = None
-- b.py
+ def days(order, now):
+     return now - order.shipped_at  #!
== an attribute starts as None without an annotation
-- a.py
  class Ticket:
      def __init__(self):
          self.assignee = None
      def assign(self, u):
          self.assignee = u
      def label(self):
          return self.assignee.name if self.assignee else ""
+     def mail(self):
+         return self.assignee.mail  #!
== a method sets, requires or tests the field
-- a.py
  class Db:
      conn: str | None = None
      @property
      def is_open(self):
          return self.conn is not None
      def connect(self):
          self.conn = "x"
      def close(self):
          self.conn = None
      def need(self):
          if not self.conn:
              raise OSError
+ def opened(db: Db):
+     db.connect()
+     return db.conn.upper()
+ def needed(db: Db):
+     db.need()
+     return db.conn.upper()
+ def asked(db: Db):
+     return db.is_open and db.conn.upper()
+ def closed(db: Db):
+     db.close()
+     return db.conn.upper()  #!
== the object was built with the field, or selected by it
-- a.py
  from django.db import models
  class Task(models.Model):
      due = models.DateField(null=True)
+ def built(day):
+     task = Task.objects.create(due=day)
+     return task.due.year
+ def selected():
+     tasks = Task.objects.filter(due__isnull=False)
+     return [it.due.year for it in tasks]
+ def excluded():
+     return [it.due.year for it in Task.objects.exclude(due=None)]
+ def undated():
+     return [it.due.year for it in Task.objects.filter(due__isnull=True)]  #!
== a private helper leaves the check to its callers
-- a.py
  class Task:
      due: int | None = None
+ def _late(task: Task):
+     return task.due + 1
+ def _early(task: Task):
+     return task.due - 1  #!
+ def both(task: Task):
+     return _early(task), task.due and _late(task)
== the last loop of a long algorithm is not a search
-- a.py
  def table(size):
      rows = []
      seen = set()
      done = 0
      order = list(range(size))
      order.reverse()
      rows.append(order)
      for it in order:
          seen.add(it)
          if len(seen) + done == size:
              return rows
+ def first(size):
+     return table(size)[0]
== the edited line relied on the value before
-- a.py
  class App:
      prefix: str | None = None
      def route(self):
          print(self.prefix)
-         return self.prefix.rstrip("/") + "/x"
+         return self.prefix + "/x"
""")
def test_none_unguarded(case):
    check_diff("none-unguarded", case)


def test_enough_relying_callers_settle_the_level_without_a_cut():
    user = "from rows import find\ndef name():\n    return find(1).name\n"
    base = {f"user{number}.py": user for number in range(45)}
    base["rows.py"] = "ROWS = {}\ndef find(key):\n    return ROWS.get(key)\n"
    report = analyze_files(base, {**base, "new.py": user.replace(".name", ".title")})
    assert [finding.level for finding in report.findings if finding.pattern == "none-unguarded"] == ["note"]
    assert not [notice for notice in report.notices if "none-unguarded" in notice.message]
