"""Fixes that reached only one copy of some code."""

from tests.diff_cases import cases, check_diff


@cases("""
== a sibling override
-- a.py
  class Base: ...
  class Csv(Base):
      def name(self, title):
          stem = title.strip().lower()
-         stem = stem.replace(" ", "_")
+         stem = stem.replace(" ", "_").replace("/", "_")
          return stem + ".csv"
  class Json(Base):
      def name(self, title):
          stem = title.strip().lower()
          stem = stem.replace(" ", "_")  #!
          return stem + ".json"
== a near-copy with other variables
-- a.py
  def order_pages(orders, size):
      found = []
-     for start in range(0, len(orders) - 1, size):
+     for start in range(0, len(orders), size):
          found.append(orders[start : start + size])
      return found
-- b.py
  def user_pages(users, step):
      pages = []
      for at in range(0, len(users) - 1, step):  #!
          pages.append(users[at : at + step])
      return pages
== a guard is added to the sync twin only
-- a.py
  class Store:
      def mean(self, key):
          rows = self.db.load(key)
+         if not rows:
+             return 0
          return sum(rows) / len(rows)
      async def amean(self, key):
          rows = await self.db.aload(key)
          return sum(rows) / len(rows)  #!
== a rename, a message or a new style is no fix
-- a.py
  def one(rows):
-     found = [it.name for it in rows if it.live]
-     return sorted(found, key=str.lower)
+     names = [it.name for it in rows if it.live]
+     return sorted(names, key=str.lower)
  def two(rows):
      if not rows.live:
-         raise ValueError("no rows at all")
+         raise ValueError("there are no rows")
-     return "%s-%s" % (rows.first.name, rows.last.name)
+     return f"{rows.first.name}-{rows.last.name}"
-- b.py
  def one(rows):
      found = [it.name for it in rows if it.live]
      return sorted(found, key=str.lower)
  def two(rows):
      if not rows.live:
          raise ValueError("no rows at all")
      return "%s-%s" % (rows.first.name, rows.last.name)
== a new sibling need not have the new branch
-- a.py
  class Index:
      name = ""
      def reduce(self, other):
          if other.name == self.name and other.removes:
              return []
+         if other.renames:
+             return [other]
          return [self, other, other.label]
+ class Check:
+     name = ""
+     def reduce(self, other):
+         if other.name == self.name and other.removes:
+             return []
+         return [self, other, other.label]
== siblings that differ by design
-- a.py
  class Gold:
      def rate(self):
-         return 0.1
+         return 0.2
  class Silver:
      def rate(self):
          return 0.1
== two overrides with little else in common, and a new helper
-- a.py
+ def safe(name):
+     return name.strip("./")
  class Store:
      def path(self, name): ...
  class Disk(Store):
      root = ""
      def path(self, name):
-         full = "/".join([self.root, name.lower()])
+         full = "/".join([self.root, safe(name.lower())])
          return full
  class Bucket(Store):
      prefix = host = ""
      def path(self, name):
          key = "/".join([self.prefix, name.lower()])  #!
          return "https://" + self.host + key
== code moves into a helper
-- a.py
+ def clean(name):
+     return name.strip().lower()
  def key(name, rows):
-     name = name.strip().lower()
+     name = clean(name)
      return sorted(it for it in rows if it.name == name)
-- b.py
  def key(name, rows):
      name = name.strip().lower()
      return sorted(it for it in rows if it.name == name)
== a comparison is fixed in one of two methods
-- a.py
  def can_edit(user, doc):
      if user.is_admin:
          return True
-     return doc.expires > now() and doc.owner == user
+     return doc.expires >= now() and doc.owner == user
  def can_delete(user, doc):
      if user.is_admin:
          return True
      return doc.expires > now() and doc.owner == user  #!
== a keyword is added in the sync twin
-- a.py
  class C:
      def fetch(self, p):
-         r = self.http.get(self.base + p)
+         r = self.http.get(self.base + p, timeout=5)
          return r.json()
  class AC:
      async def fetch(self, p):
          r = await self.http.get(self.base + p)  #!
          return r.json()
== a loop becomes a comprehension
-- a.py
  def total(rows, rate):
-     out = []
-     for row in rows:
-         out.append(row.net * rate)
+     out = [row.net * rate for row in rows]
      return round(sum(out), 2)
-- b.py
  async def total(rows, rate):
      out = []
      for row in rows:
          out.append(row.net * rate)
      return round(sum(out), 2)
== a loop becomes a sum
-- a.py
  def total(rows, rate):
-     out = 0
-     for row in rows:
-         out += row.net * rate
+     out = sum(row.net * rate for row in rows)
      return round(out, 2)
-- b.py
  async def total(rows, rate):
      out = 0
      for row in rows:
          out += row.net * rate
      return round(out, 2)
== two conditions are joined
-- a.py
  def total(rows, rate):
-     if rate is not None:
-         if len(rows) > 0:
-             return rows[0].net * rate
+     if rate is not None and len(rows) > 0:
+         return rows[0].net * rate
      return round(sum(rows), 2)
-- b.py
  async def total(rows, rate):
      if rate is not None:
          if len(rows) > 0:
              return rows[0].net * rate
      return round(sum(rows), 2)
== special methods of unrelated classes share an idiom
-- a.py
  class Word:
      def __hash__(self):
          known = self._hash
          if known is None:
-             self._hash = known = hash((self.group, frozenset(tuple(self))))
+             self._hash = known = hash((self.group, tuple(self)))
          return known
-- b.py
  class Sum:
      def __hash__(self):
          known = self._hash
          if known is None:
              self._hash = known = hash((self.ring, frozenset(self.items())))
          return known
== the sibling tests for another class
-- a.py
  class Step:
      def merge(self, other): ...
  class Alter(Step):
      def merge(self, other):
-         if isinstance(other, Remove) and self.is_same(other):
+         if isinstance(other, (Alter, Remove)) and self.is_same(other):
              return [other]
          return super().merge(other)
  class Remove(Step):
      def merge(self, other):
          if isinstance(other, Step) and self.is_same(other):
              return []
          return super().merge(other)
== one-line flags of one class
-- a.py
  class Features:
      @property
      def has_ordering(self):
-         return not self.server.is_fork and self.server.version >= (8, 0, 1) and self.engine.is_modern
+         return not self.server.is_fork and self.server.version >= (8, 0, 4) and self.engine.is_modern
      @property
      def has_locking(self):
          return not self.server.is_fork and self.server.version >= (8, 0, 1) and self.engine.is_modern
== the twin's line lacks the call whose arguments were fixed
-- a.py
  class Job:
      def run(self, pool, path): ...
  class Read(Job):
      def run(self, pool, path):
-         return pool.submit(lambda: path.read_text()).result(timeout=self.limit)
+         return pool.submit(lambda: path.read_text("utf-8")).result(timeout=self.limit)
  class Size(Job):
      def run(self, pool, path):
          return pool.submit(lambda: path.stat()).result(timeout=self.limit)
== a guard for a field that the twin does not read
-- a.py
  def remind_overdue(loans, today, post):
      for loan in loans.open().order_by("id"):
+         if not loan.due_at:
+             continue
          weeks, _ = divmod((today - loan.due_at).days, 7)
          post.send(loan.reader.address, loan.title, weeks)
  def remind_taken(loans, today, post):
      for loan in loans.open().order_by("id"):
          weeks, _ = divmod((today - loan.taken_at).days, 7)
          post.send(loan.reader.address, loan.title, weeks)
== the old lines move into an inner function
-- a.py
  def names(client, query):
-     found = client.search(query.text, **query.filters)
-     return [row.name for row in found.page(1)]
+     def ask():
+         found = client.search(query.text, **query.filters)
+         return [row.name for row in found.page(1)]
+     return ask() or ask()
== one override is rewritten, and a function of another name gains a step
-- a.py
  class Source:
      def query(self, kind, name): ...
  class Shop(Source):
      def query(self, kind, name):
-         words = name.strip() if kind == "all" else f"{kind}:{name}"
-         words += self.suffix
+         if kind == "all":
+             words = name.strip().lower()
+         else:
+             words = f"{name} {kind}"
          return words, self.filters.get(kind), self.limit
  class Archive(Source):
      def query(self, kind, name):
          words = name.strip() if kind == "all" else f"{kind}:{name}"  #! note
          words += self.suffix
          return words, self.filters.get(kind), self.limit
  def lend(desk, book, reader):
      entry = desk.ledger.open(book.number, reader.number)
      entry.stamp(desk.clock.now(), desk.clerk.name)
+     desk.bell.ring()
      return desk.ledger.close(entry, reader.card.code)
  def renew(desk, book, reader):
      entry = desk.ledger.open(book.number, reader.number)
      entry.stamp(desk.clock.now(), desk.clerk.name)
      return desk.ledger.close(entry, reader.card.code)  #! note
== one copy of a class gains a feature
-- a.py
  class Meter:
      def start(self, source):
          self.source, self.readings = source.open(self.name), []
+         self.alarms = set()
          return self.source.first(self.unit)
-- b.py
  class Meter:
      def start(self, source):
          self.source, self.readings = source.open(self.name), []
          return self.source.first(self.unit)  #! note
== a step for one model, and a guard for any
-- a.py
  from store import Album, Genre, db
  def drop_album(key):
      row = db.session.query(Album).filter_by(id=key).first()
+     row.tracks.clear()
      db.session.delete(row)
      db.session.commit()
      return {"dropped": key, "left": db.session.count()}
  def drop_genre(key):
      row = db.session.query(Genre).filter_by(id=key).first()
      db.session.delete(row)
      db.session.commit()
      return {"dropped": key, "left": db.session.count()}
  class Albums:
      def rename(self, key, name):
          row = db.session.get(Album, key)
+         if row is None:
+             raise LookupError(key)
          row.name = name.strip()
          return row.name
  class Genres:
      def rename(self, key, name):
          row = db.session.get(Genre, key)
          row.name = name.strip()  #!
          return row.name
""")
def test_sibling_not_updated(case):
    check_diff("sibling-not-updated", case)
