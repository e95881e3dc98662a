"""Exceptions that changed, that are swallowed, or that no test expects."""

from tests.diff_cases import cases, check_diff


@cases("""
== an implicit KeyError is wrapped, two calls below the handler
-- a.py
  class Missing(Exception): ...
  def find(rows, key):
-     return rows[key]
+     try:
+         return rows[key]
+     except KeyError:
+         raise Missing(key) from None
  def name(rows):
      return find(rows, 1).name
  def show(rows):
      try:
          return name(rows)
      except LookupError:  #!
          return ""
  def both(rows):
      try:
          return name(rows)
      except KeyError:
          return ""
      except Missing:
          return ""
== a guard stands in for the index
-- a.py
  from contextlib import suppress
  def find(rows, key):
+     if key not in rows:
+         raise ValueError(key)
      return rows[key]
  def show(rows):
      with suppress(KeyError):  #!
          return find(rows, 1)
== a test waits for the old type
-- a.py
  def check(n):
      if n is None:
-         raise ValueError(n)
+         raise TypeError(n)
-- tests/test_a.py
  import pytest
  from a import check
  def test_none():
      with pytest.raises(ValueError):  #!
          check(None)
== the class loses its base
-- a.py
- class Bad(ValueError): ...
+ class Bad(Exception): ...
  def check(n):
      raise Bad(n)
  def old(n):
      try:
          check(n)
      except ValueError:  #!
          return 0
  def exact(n):
      try:
          check(n)
      except Bad:
          return 0
== an unrelated error is added
-- a.py
  def check(n):
+     if n is None:
+         raise TypeError(n)
      if not n:
          raise ValueError(n)
  def use(n):
      try:
          check(n)
      except ValueError:
          return 0
== a library's error is translated
-- a.py
  import requests
  class Down(Exception): ...
  class Api:
      def fetch(self):
-         return requests.get("x")
+         try:
+             return requests.get("x")
+         except requests.RequestException as error:
+             raise Down from error
  def use(api: Api):
      try:
          api.fetch()
      except requests.Timeout:  #!
          return 0
== the class is renamed, with an alias
-- a.py
- class Old(Exception): ...
+ class New(Exception): ...
+ Old = New
  def check():
-     raise Old
+     raise New
  def use():
      try:
          check()
      except Old:
          return 0
== a newly called function has errors of its own
-- a.py
  def lookup(rows):
      if not rows:
          raise ValueError
      return rows[0]
  def check(rows):
-     if rows is None:
-         raise KeyError
+     print(lookup(rows))
  def use(rows):
      try:
          check(rows)
      except KeyError:
          return 0
== a method through self, with a tuple
-- a.py
  class Gone(RuntimeError): ...
  class S:
      def read(self, p):
          if not p.exists():
-             raise FileNotFoundError(p)
+             raise Gone(p)
      def safe(self, p):
          try:
              return self.read(p)
          except (OSError, ValueError):  #!
              return None
== an old handler raises another type
-- a.py
  class A(Exception): ...
  class B(Exception): ...
  def get(n):
      try:
          return int(n)
      except ValueError as e:
-         raise A from e
+         raise B from e
  def use(n):
      try:
          return get(n)
      except A:  #!
          return None
== a translation is removed
-- a.py
  class A(Exception): ...
  def get(n):
-     try:
-         return int(n)
-     except ValueError as e:
-         raise A from e
+     return int(n)
  def use(n):
      try:
          return get(n)
      except A:  #!
          return None
== the application has registered a handler for the old error only
-- a.py
  from flask import Flask
  app = Flask(__name__)
  class Missing(Exception): ...
  class Gone(Exception): ...
  class Busy(Exception): ...
  class Locked(Exception): ...
  def find(key):
-     raise Missing(key)
+     raise Gone(key)
  def lock(key):
-     raise Busy(key)
+     raise Locked(key)
  @app.errorhandler(Missing)  #!
  def missing(error):
      return "", 404
  @app.errorhandler(Busy)
  @app.errorhandler(Locked)
  def busy(error):
      return "", 409
  @app.get("/<key>")
  def show(key):
      lock(key)
      return find(key)
== the callee now raises what the handlers made of the old error
-- a.py
  from fastapi import HTTPException
  from fastapi.responses import JSONResponse
  class Gone(Exception): ...
  def find(key):
-     raise KeyError(key)
+     raise HTTPException(404)
  def load(key):
-     raise KeyError(key)
+     raise Gone(key)
  def same(key, log):
      try:
          return load(key)
      except KeyError as error:
          log.info("gone")
          raise Gone(key) from error
  def answered(key):
      try:
          return find(key)
      except KeyError:
          return JSONResponse({}, status_code=404)
  def other_status(key):
      try:
          return find(key)
      except KeyError:  #!
          raise HTTPException(400)
  def cleans_up(key, lock):
      try:
          return load(key)
      except KeyError:  #!
          lock.release()
          raise Gone(key)
""")
def test_exception_changed(case):
    check_diff("exception-changed", case)


@cases("""
== a handler is widened
-- a.py
  def load(path):
      try:
          return parse(open(path))
-     except FileNotFoundError:
+     except Exception:  #! warning
          return {}
== a handler loses its raise
-- a.py
  def save(db, log):
      try:
          db.commit()
      except OSError:  #! warning
          log.exception("failed")
-         raise
== suppress hides the project's own error
-- a.py
  import contextlib
  class Full(Exception): ...
  def reserve(n):
      raise Full
  def order(n):
-     reserve(n)
+     with contextlib.suppress(Full):  #! warning
+         reserve(n)
== a harmless case is a note
-- a.py
  import os
  def clean(path):
-     os.remove(path)
+     try:
+         os.remove(path)
+     except FileNotFoundError:  #! note
+         pass
== the error is passed on, or the guarded code is new
-- a.py
  def run(job, errors):
-     job.start()
+     try:
+         job.start()
+     except Exception as error:
+         errors.append(error)
+     try:
+         job.measure()
+     except Exception:
+         pass
== a guarded and an unguarded call are merged
-- a.py
  def run(jobs, one):
-     if one:
-         return start(one)
      for job in jobs:
          try:
-             start(job)
+             start(job, 1)
          except ValueError:
              continue
== a handler is narrowed
-- a.py
  def run(job):
      try:
          job.start()
-     except Exception:
+     except OSError:
          pass
== the last attempt raises
-- a.py
  def run(job):
-     return job.start()
+     for _ in range(3):
+         try:
+             return job.start()
+         except Exception:
+             continue
+     raise RuntimeError
== a caller still waits
-- a.py
  def number(text):
-     return int(text)
+     try:
+         return int(text)
+     except ValueError:  #! warning
+         return 0
  def ask(text):
      try:
          return number(text)
      except ValueError:
          return "again"
== the call moves into a helper that hides its failure
-- a.py
+ def try_send(mailer, text):
+     try:
+         mailer.send(text)
+     except Exception:  #! warning
+         return None
  def notify(mailer):
-     mailer.send("hello")
+     try_send(mailer, "hello")
== the failure is recorded or reported
-- a.py
  def run(job):
-     job.start()
+     try:
+         job.start()
+     except Exception:
+         job.state = "broken"
  def answer(job):
-     job.start()
+     try:
+         job.start()
+     except Exception:
+         return {"error": "try later"}
== a handler is widened by a project error
-- a.py
  class Denied(Exception): ...
  def load(n):
      raise Denied
  def get(n):
      try:
          return load(n)
-     except KeyError:
+     except (KeyError, Denied):  #! warning
          return None
== a batch logs and goes on
-- a.py
  import logging
  async def run(jobs):
      for j in jobs:
-         await j.go()
+         try:
+             await j.go()
+         except Exception as e:  #! note
+             logging.warning(f"failed {e}")
+             continue
== an edit under an old handler, of a call that also stands outside it
-- a.py
  def validate(rule):
      if rule.is_plain:
          raise ValueError(rule.message())
      try:
          if rule.check():
-             raise ValueError(rule.message())
+             raise ValueError(rule.message(), rule.code)
      except KeyError:
          pass
== a job logs the project's own error, and a plain function does
-- a.py
  from celery import shared_task
  class Down(Exception): ...
  def push():
      raise Down
  @shared_task
  def nightly(log):
-     push()
+     try:
+         push()
+     except Down:  #! note
+         log.exception("no push")
  def confirm(log):
-     push()
+     try:
+         push()
+     except Down:  #! warning
+         log.exception("no push")
== a handler takes in the error that replaces the one it caught
-- a.py
  class Stop(Exception): ...
  def step():
-     raise KeyError
+     raise Stop
  def run():
      try:
          step()
-     except KeyError:
+     except (KeyError, Stop):
          pass
== a look-up is made optional
-- a.py
  def banner(session):
      name = ""
-     name = session.viewer().name
+     try:
+         name = session.viewer().name
+     except Exception:  #! note
+         pass
      return name
== the caller's handler is for a missing attribute of its own
-- a.py
  def code(table, name):
      try:
          return table.find(name).code
-     except KeyError:
+     except (KeyError, AttributeError):  #! note
          return name
  def codes(table, page):
      try:
          return code(table, page.meta.language)
      except AttributeError:
          return ""
== a comment explains the silence, and a directive does not
-- a.py
  def close(socket, pool):
-     socket.shutdown()
-     pool.drain()
+     try:
+         socket.shutdown()
+     except Exception:  #! note
+         pass  # the peer may have gone
+     pool.lock()
+     try:
+         pool.drain()
+     except Exception:  #! warning
+         pass  # nosec B110
== a second attempt can fail as the first did
-- a.py
  import json, json5
  def decode(text):
-     return json.loads(text)
+     try:
+         return json.loads(text)
+     except ValueError:
+         return json5.parse(text)
  def number(text):
-     return int(text)
+     try:
+         return int(text)
+     except ValueError:
+         pass
+     return int(text, 16)
  def ask(text):
      try:
          return decode(text), number(text)
      except ValueError:
          return "again"
== what moves under a handler cannot fail
-- a.py
  def ports(words, log):
      for word in words:
-         word = word.lower()
          try:
+             word = word.lower()
              yield int(word)
          except ValueError:
              pass
  def store(row, log):
      log.info("storing %s", row.title())
+     try:
+         row.preview()
+         log.info("previewed %s", row.title())
+     except Exception:
+         pass
== the caller of a new helper raises when that gives nothing
-- a.py
+ def attempt(client, host):
+     try:
+         return client.connect(host)
+     except Exception:
+         return None
  def reach(client, host):
-     return client.connect(host)
+     link = attempt(client, host) or attempt(client, "spare")
+     if link is None:
+         raise OSError(host)
+     return link
""")
def test_error_swallowed(case):
    check_diff("error-swallowed", case)


@cases("""
== an older test is for an older error
-- a.py
  def pay(n):
      if not n:
          raise ValueError("nothing")
+     if n == 13:
+         raise ValueError("unlucky")  #!
-- tests/test_a.py
  import pytest
  from a import pay
  def test_nothing():
      with pytest.raises(ValueError):
          pay(0)
== the arguments or the message tell two errors apart
-- a.py
  def pay(n, card):
+     if n == 0:
+         raise ValueError("nothing to pay")
+     if n == 13:
+         raise ValueError("unlucky number")  #!
+     if card.lost:
+         raise KeyError("lost card")
+     if card.old:
+         raise KeyError("old plastic")  #!
      return n
-- tests/test_a.py
+ import pytest
+ from a import pay
+ def test_nothing():
+     with pytest.raises(ValueError):
+         pay(0, None)
+ def test_lost(card, n):
+     with pytest.raises(KeyError, match="lost"):
+         pay(n, card)
== error responses
-- app.py
  from flask import Flask, abort
  app = Flask(__name__)
  @app.get("/item/<name>")
  def item(name):
+     if name == "a":
+         abort(404)
+     if name == "b":
+         return {"error": "no"}, 409  #!
      return {}
-- tests/test_app.py
+ def test_missing(client):
+     assert client.get("/item/a").status_code == 404
== a status in other spellings
-- app.py
  from flask import Flask, abort
  app = Flask(__name__)
  @app.get("/item/<name>")
  def item(name):
+     if name == "a":
+         abort(404)
+     if name == "b":
+         abort(409)
      return {}
-- tests/test_app.py
+ import httpx
+ from http import HTTPStatus
+ def test_refused(client):
+     assert client.get("/item/a").status_code == httpx.codes.NOT_FOUND
+     assert client.get("/item/b").status_code == HTTPStatus.CONFLICT.value
== a reworded or abstract raise is no new path
-- a.py
  def pay(n):
      if not n:
-         raise ValueError("nothing")
+         raise ValueError("nothing to pay")
+ def hook():
+     raise NotImplementedError
""")
def test_error_path_untested(case):
    check_diff("error-path-untested", case)
