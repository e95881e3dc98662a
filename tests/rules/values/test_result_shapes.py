"""Results whose layout changed."""

from tests.diff_cases import cases, check_diff


@cases("""
== a key is renamed in a dict that is filled step by step
-- a.py
  def summary(rows):
      found = {"count": len(rows)}
-     found["sum"] = sum(rows)
+     found["total"] = sum(rows)
      return found
  def show(rows):
      it = summary(rows)
      print(it["count"])
      return it["sum"]  #! error
  def careful(rows):
      it = summary(rows)
      return it["sum"] if "sum" in it else 0
  def filled(rows):
      it = summary(rows)
      it["sum"] = 1
      return it["sum"]
== a dict becomes a dataclass
-- a.py
  from dataclasses import dataclass
  @dataclass
  class Quote:
      net: int
  class Pricer:
      async def quote(self, n):
-         return {"net": n}
+         return Quote(n)
  async def total(pricer: Pricer):
      quote = await pricer.quote(1)
      return quote["net"]  #!
== a tuple becomes a named tuple
-- a.py
  from typing import NamedTuple
  class Pair(NamedTuple):
      a: int
      b: int
  def pair():
-     return 1, 2
+     return Pair(1, 2)
  def use():
      a, b = pair()
      return pair()[1]
== a tuple becomes a dict of the same length
-- a.py
  def pair(a, b):
-     return a, b
+     return {"a": a, "b": b}
  def use():
      a, b = pair(1, 2)  #! warning
      return pair(1, 2)[0]  #! error
== items change places
-- a.py
  def size(w, h):
-     return w, h
+     return h, w
  def stale():
      w, h = size(1, 2)  #! warning
  def followed():
-     w, h = size(1, 2)
+     h, w = size(1, 2)
== a list gains an envelope
-- a.py
  def search(db):
      rows = db.all()
-     return rows
+     return {"items": rows, "total": len(rows)}
  def names(db):
      return [it.name for it in search(db)]  #!
== a flag gains a reason
-- a.py
  def is_valid(n):
-     return n != 0
+     return n != 0, "zero"
  def use(n):
      if is_valid(n):  #! warning
          return 1
== a list becomes a generator expression
-- a.py
  def evens(ns):
-     return [n for n in ns if n]
+     return (n for n in ns if n)
  def use(ns):
      for n in evens(ns):
          print(n)
      return len(evens(ns))  #! error
== the rows of a list grow
-- a.py
  def rows(users):
      found = []
      for it in users:
-         found.append((it.id, it.name))
+         found.append((it.id, it.name, it.mail))
      return found
  def use(users):
      for key, name in rows(users):  #! error
          print(key, name)
== a nested key is renamed behind a wrapper
-- a.py
  def load():
-     return {"db": {"host": "x"}}
+     return {"db": {"server": "x"}}
-- b.py
  from a import load
  def settings():
      return load()
  def host():
      return settings()["db"]["host"]  #! error
== a single value becomes a tuple
-- a.py
  def make(db):
      user = db.create()
-     return user
+     return user, True
  def use(db):
      user = make(db)
      return user.email  #!
== the failure is expected, or the longer shape needs an argument
-- a.py
- def pair():
+ def pair(full=False):
+     if full:
+         return 1, 2, 3
      return 1, 2
  def use():
      a, b = pair()
  def grown():
-     return 1, 2
+     return 1, 2, 3
  def ready():
      try:
          a, b = grown()
      except ValueError:
          a, b, c = grown()
== a hook that we cannot read may add the key
-- a.py
  def info(hook):
-     found = {"a": 1}
+     found = {"b": 1}
+     hook(found)
      return found
  def use(hook):
      return info(hook)["a"]
== the project's own Set is no built-in set
-- a.py
  class Set:
      top = 1
  def solve(solver) -> Set:
-     return solver.run()
+     return solver.run(fast=True)
- def guess(solver):
+ def guess(solver) -> Set:
+     print(solver)
      return solve(solver)
  def use(solver):
      return guess(solver).top
== keys that come from elsewhere prove nothing
-- a.py
  def info(extra):
-     return {"a": 1}
+     return {"b": 1, **extra}
  def use():
      return info({"a": 1})["a"]
== a Flask route renames a key
-- app.py
  from flask import Flask, jsonify
  app = Flask(__name__)
  @app.get("/users/<int:n>")
  def user(n):
      if not n:
          return jsonify(error="no"), 404
-     return jsonify({"id": n, "name": "x"})
+     return jsonify({"id": n, "full_name": "x"})
-- tests/test_app.py
  def test_user(client):
      body = client.get("/users/1").get_json()
      assert body["id"] == 1
      assert body["name"] == "x"  #!
  def test_missing(client):
      assert client.get("/users/0").get_json()["error"] == "no"
== a FastAPI route wraps its list
-- app.py
  from fastapi import FastAPI
  app = FastAPI()
  @app.get("/items")
  async def items():
-     return [{"id": 1}]
+     return {"items": [{"id": 1}], "next": None}
-- client.py
  import httpx
  def first(base):
      response = httpx.get(f"{base}/items")
      return response.json()[0]  #!
== a response model renames a field
-- app.py
  from fastapi import FastAPI
  from pydantic import BaseModel
  app = FastAPI()
  class Out(BaseModel):
      id: int
-     name: str
+     title: str
  @app.get("/item", response_model=Out)
  def item(db):
      return db.item()
-- tests/test_app.py
  def test_item(client):
      assert client.get("/item").json()["name"]  #!
== a Django view answers through a helper
-- shop/views.py
  from django.http import JsonResponse
  def as_json(order):
-     return {"total": order.total}
+     return {"cents": order.total}
  def detail(request):
      return JsonResponse(as_json(request.order))
-- shop/urls.py
  from django.urls import path
  from shop import views
  urlpatterns = [path("order/", views.detail)]
-- tests/test_views.py
  def test_detail(client):
      assert client.get("/order/").json()["total"] == 1  #!
== an injected collaborator of unknown type
-- a.py
  class Geo:
      def locate_address(self, a):
-         return a.lat, a.lon
+         return a.lat, a.lon, a.precision
-- b.py
  class Router:
      def __init__(self, geo):
          self.geo = geo
      def go(self, a):
          lat, lon = self.geo.locate_address(a)  #!
== a dict comprehension becomes a list
-- a.py
  def by_name(rows):
-     return {r.name: r for r in rows}
+     return sorted(rows)
  def use(rows):
      for k, v in by_name(rows).items():  #!
          pass
== a list becomes a dict by key
-- a.py
  def rows(rs):
-     return [r for r in rs]
+     return {r.id: r for r in rs}
  def use(rs):
      return [r.name for r in rows(rs)]  #!
== a list becomes a set
-- a.py
  def tags(t):
-     return t.split(",")
+     return set(t.split(","))
  def use(t):
      return tags(t)[0]  #!
== the rows of a comprehension rename a key
-- a.py
  def report(rs):
-     return [{"name": r.name, "total": r.t} for r in rs]
+     return [{"name": r.name, "total_cents": r.t} for r in rs]
  def use(rs):
      return sum(row["total"] for row in report(rs))  #!
  def first(rs):
      rows = report(rs)
      return rows[0]["total"]  #!
  def ordered(rs):
      for n, row in enumerate(sorted(report(rs), key=str)):
          print(row["total"])  #!
== a generator yields more
-- a.py
  def walk(rs):
      for r in rs:
-         yield r.a, r.b
+         yield r.a, r.b, r.c
  def use(rs):
      for a, b in walk(rs):  #!
          pass
== the result is spread into a call
-- a.py
  def size():
-     return 1, 2
+     return 1, 2, 3
  def area(w, h):
      return w * h
  def use():
      return area(*size())  #!
== a key is added
-- a.py
  def load():
-     return {"host": 1}
+     return {"host": 1, "port": 2}
  def use():
      for k, v in load().items():
          print(load()["host"], len(load()))
== a route nests its answer
-- app.py
  from flask import Blueprint, Flask, jsonify
  app = Flask(__name__)
  @app.route("/orders", methods=["POST"])
  def create():
      body = {"id": 1}
-     return jsonify(body), 201
+     return jsonify({"data": body}), 201
-- sdk.py
  import requests
  class Api:
      def __init__(self, base):
          self.base = base
      def create(self):
          r = requests.post(f"{self.base}/orders", json={})
          r.raise_for_status()
          return r.json()["id"]  #!
== a route answers with a list of models
-- a.py
  from fastapi import FastAPI
  from pydantic import BaseModel
  app = FastAPI()
  class Out(BaseModel):
      id: int
-     name: str
+     title: str
  @app.get("/all", response_model=list[Out])
  def everything():
      return load()
  @app.get("/some")
  def some() -> list[Out]:
      return load()
-- tests/test_a.py
  def test_lists(client):
      assert client.get("/all").json()[0]["id"]
      assert client.get("/all").json()[0]["name"]  #!
      assert [it["name"] for it in client.get("/some").json()]  #!
""")
def test_return_shape_changed(case):
    check_diff("return-shape-changed", case)


@cases("""
== a look-up and a call that refuses None
-- a.py
  from copy import deepcopy as clone
  from json import loads as parse
  from os import getenv as env
  def text(key):
-     return key
+     return clone(key) if key else env("TEXT")
  def read(key):
      return parse(text(key))  #!
== the project's own namesake takes None
-- a.py
  from os import getenv as env
  def Path(name): ...
  def text(key):
-     return key
+     return env(key)
  def read(key):
      return Path(text(key))
""")
def test_library_knowledge_goes_by_qualified_names(case):
    check_diff("return-widened", case)
