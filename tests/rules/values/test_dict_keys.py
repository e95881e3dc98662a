"""Dicts whose writer and reader disagree on a key."""

import pytest

from tests.cases import analyze_files
from tests.diff_cases import cases, check_diff


@cases("""
== a returned dict is read with get
-- a.py
  def options():
-     return {"timeout": 3}
+     return {"timeout_s": 3}
  def use():
      return options().get("timeout", 30)  #!
  def both():
      found = options()
      return found.get("timeout_s") or found.get("timeout")
== a result is handed on
-- a.py
  def build(n):
-     return dict(user=n, at=0)
+     return dict(actor=n, at=0)
-- b.py
  def render(event):
      return event["user"]  #!
-- c.py
  from a import build
  from b import render
  def run():
      return render(build(1))
== the reader changes its key
-- a.py
  def send():
      return show({"user_id": 1, "plan": 2})
  def show(data):
-     return data.get("user_id")
+     return data.get("uid")  #!
== a new reader guesses a key
-- a.py
  def profile():
      return {"email": "x"}
+ def mail():
+     return profile()["mail_address"]  #!
== a new optional key is no slip
-- a.py
  def send():
      return show({"name": 1})
  def show(data):
+     print(data.get("verbose", False))
      return data["name"]
== a new caller leaves out a key
-- a.py
  def show(data):
      return data["name"], data.get("colour")  #!
+ def send():
+     return show({"title": 1})
== both sides follow
-- a.py
  def send():
-     return show({"a": 1})
+     return show({"b": 1})
  def show(data):
-     return data["a"]
+     return data["b"]
== the dict travels by a queue
-- a.py
  import json
  def send(queue, order):
-     queue.put(json.dumps({"order_id": order.id, "amount": 1}))
+     queue.put(json.dumps({"id": order.id, "amount": 1}))
-- b.py
  import json
  def handle(raw):
      message = json.loads(raw)
      return message["amount"], message["order_id"]  #!
  def other(row):
      return row["order_id"], row["carrier"]
== the dict is a task's argument
-- a.py
  from celery import shared_task
  @shared_task
  def mail(payload):
      return payload["to"]  #!
  def sign_up(user):
-     mail.delay({"to": user.mail})
+     mail.delay({"recipient": user.mail})
== the dict is kept on the instance
-- a.py
  class Meter:
      def __init__(self):
-         self.counts = {"hits": 0}
+         self.counts = {"found": 0}
      def hit(self):
          self.counts["hits"] += 1  #!
== an optional key is dropped
-- a.py
  def send():
-     return show({"name": 1, "colour": "red"})
+     return show({"name": 1})
  def show(data):
      return data["name"], data.get("colour", "red")
== another file adds to a module's dict
-- conf.py
  LIMITS = {"daily": 1}
-- setup_limits.py
  from conf import LIMITS
  LIMITS["hourly"] = 1
-- b.py
+ from conf import LIMITS
+ def limit():
+     return LIMITS["hourly"]
== a constant loses a key
-- conf.py
- LIMITS = {"daily": 1}
+ LIMITS = {"per_day": 1}
-- b.py
  from conf import LIMITS
  def limit():
      return LIMITS["daily"]  #!
== the result is kept on the instance
-- a.py
  def load():
-     return {"host": 1}
+     return {"server": 1}
  class C:
      def __init__(self):
          self.conf = load()
      def host(self):
          return self.conf["host"]  #!
== a list of dicts is handed on
-- a.py
  from b import render
  def run(rs):
      rows = []
      for r in rs:
-         rows.append({"sku": r.sku, "qty": r.n})
+         rows.append({"sku": r.sku, "quantity": r.n})
      return render(rows)
-- b.py
  def render(rows):
      return [(r["sku"], r.get("qty", 0)) for r in rows]  #!
== the dict goes through a second function
-- a.py
  def start(u):
-     return middle({"user": u})
+     return middle({"actor": u})
  def middle(ctx):
      return last(ctx)
  def last(ctx):
      return ctx.get("user")  #!
== a handler on a bus reads one key
-- a.py
  def place(bus, o):
-     bus.publish("placed", {"order_id": o.id})
+     bus.publish("placed", {"id": o.id})
-- b.py
  from bus import subscribe
  @subscribe("placed")
  def on_placed(payload):
      return payload["order_id"]  #!
== the keys are written into a dict that is passed in
-- a.py
  def login(session, u):
-     session["user_id"] = u.id
+     session["uid"] = u.id
-- b.py
  def current(session):
      return session.get("user_id")  #!
== an outside answer has a key of the same name
-- a.py
  def out(u):
-     return {"name": u.name, "id": 1}
+     return {"full_name": u.name, "id": 1}
-- b.py
  import requests
  def repo():
      data = requests.get("https://example.org").json()
      return data["name"], data["id"]
""")
def test_dict_key_mismatch(case):
    check_diff("dict-key-mismatch", case)


@pytest.mark.parametrize("unbounded", [False, True])
def test_each_of_twelve_readers_of_a_renamed_key_is_found(unbounded):
    files = {f"user{n}.py": f"def run{n}(job):\n    return job['tries']\n" for n in range(12)}
    files |= {f"aaa/decoy{n}.py": "LABEL = 'tries'\n" for n in range(50)}
    start = "".join(f"from user{n} import run{n}\n" for n in range(12))
    start += "def start():\n    job = {'KEY': 3}\n" + "".join(f"    run{n}(job)\n" for n in range(12))
    sides = [{**files, "job.py": start.replace("KEY", key)} for key in ("tries", "attempts")]
    report = analyze_files(*sides, unbounded=unbounded)
    assert [finding.pattern for finding in report.findings] == ["dict-key-mismatch"] * 12
    assert not [notice for notice in report.notices if "dict-key-mismatch" in notice.message]


def test_too_many_distant_readers_are_said_and_all_finds_them():
    files = {
        f"user{n}.py": "from cached import cached\ndef run():\n    return cached().get('tries')\n"
        for n in range(45)
    }
    files["cached.py"] = "from job import load\ndef cached():\n    return load()\n"
    sides = [
        {**files, "job.py": f"def load():\n    return {{'{key}': 3}}\n"} for key in ("tries", "attempts")
    ]
    bounded, whole = analyze_files(*sides), analyze_files(*sides, unbounded=True)
    patterns = [[finding.pattern for finding in report.findings] for report in (bounded, whole)]
    assert [found.count("dict-key-mismatch") for found in patterns] == [40, 45]
    assert any("files that read the key 'tries'" in notice.message for notice in bounded.notices)
