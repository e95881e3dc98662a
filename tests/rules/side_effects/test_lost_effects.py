"""Events and cache invalidations that got lost."""

from tests.diff_cases import cases, check_diff


@cases("""
== a Django signal and a task
-- a.py
  from django.dispatch import Signal
  from celery import shared_task
  paid = Signal()
  @shared_task
  def receipt(n): ...
  def pay(order):  #!
      order.save()
-     paid.send(sender=None, order=order)
  def ship(order):  #!
      order.save()
-     transaction.on_commit(lambda: receipt.delay(order.pk))
  def later(order):
-     receipt.delay(order.pk)
+     from functools import partial
+     transaction.on_commit(partial(receipt.delay, order.pk))
  def at_once(order):
-     receipt.delay(order.pk)
+     receipt(order.pk)
== one of two events on a bus
-- a.py
  class Orders:
      async def place(self, order):  #!
          await self.bus.dispatch(Placed(order))
-         await self.bus.dispatch(Reserved(order))
== a helper is no longer called
-- a.py
  def announce(bus, user):
      bus.emit("joined", user)
  def join(bus, user):  #!
      user.save()
-     announce(bus, user)
== it moves to the caller
-- a.py
  def store(bus, user):
      user.save()
-     bus.emit("joined", user)
  def join(bus, user):
      store(bus, user)
+     bus.emit("joined", user)
== one branch loses it
-- a.py
  def store(bus, user):  #!
      if user.is_new:
          user.create()
          bus.emit("saved", user)
      else:
          user.save()
-         bus.emit("saved", user)
== it is hoisted out of both branches
-- a.py
  def store(bus, user):
      if user.is_new:
          user.create()
-         bus.emit("saved", user)
      else:
          user.save()
-         bus.emit("saved", user)
+     bus.emit("saved", user)
== the signal goes away with its listener
-- a.py
  from blinker import signal
- joined = signal("joined")
  def join(user):
      user.save()
-     joined.send(user)
== a socket is no signal
-- a.py
  def greet(connection):
-     connection.send(b"hi")
+     connection.sendall(b"hi")
== the project names its sender
-- pyproject.toml
  [tool.blastradius]
  event_senders = ["tell_world"]
-- a.py
  from outside import tell_world
  def join(user):  #!
      user.save()
-     tell_world("joined")
== a domain event
-- a.py
  class Order:
      def __init__(self):
          self.events = []
      def pay(self):  #!
          self.paid = True
-         self.events.append(OrderPaid(self))
== a bulk update bypasses post_save
-- a.py
  from django.db import models
  from django.db.models.signals import post_save
  from django.dispatch import receiver
  class Post(models.Model): ...
  @receiver(post_save, sender=Post)
  def reindex(instance, **rest): ...
  def hide():  #!
-     for post in Post.objects.all():
-         post.save()
+     Post.objects.all().update(pk=1)
== get_or_create sends post_save too
-- a.py
  from django.db import models
  from django.db.models.signals import post_save
  from django.dispatch import receiver
  class Post(models.Model): ...
  @receiver(post_save, sender=Post)
  def reindex(instance, **rest): ...
  def load(keys):  #!
-     for key in keys:
-         Post.objects.get_or_create(pk=key)
+     Post.objects.bulk_create([Post(pk=key) for key in keys], ignore_conflicts=True)
== a listener for one sender takes the task over
-- a.py
  from celery import shared_task
  from signals import saved
  @shared_task
  def receipt(n): ...
  def pay(order):
      order.save()
-     receipt.delay(order.pk)
+ @saved.connect_via("order")
+ def after_saving(sender, order):
+     receipt.delay(order.pk)
== a call of a queue is dropped
-- a.py
  from fastapi import BackgroundTasks
  def mail(u): ...
  def signup(u, tasks: BackgroundTasks):  #!
      u.save()
-     tasks.add_task(mail, u)
  def two(u, queue):  #!
      u.save()
-     queue.enqueue("jobs.resize", u.id)
== listeners in a list
-- a.py
  class Stock:
      def take(self, n):  #!
          self.n -= n
-         self._notify("taken", n)
      def _notify(self, name, n):
          for listener in self._listeners:
              listener(name, n)
== a document is published, which is no event
-- a.py
  def render(publisher, text):
      publisher.set_source(text)
-     publisher.publish()
      return publisher.parts
== a signal that was sent by hand comes from the writes themselves
-- a.py
  from django.db.models.signals import post_save
  def fill(Seat, seats):
-     Seat.objects.bulk_create(seats)
      for seat in seats:
-         post_save.send(sender=Seat, instance=seat)
+         Seat.objects.create(row=seat.row)
== a flag is no event's name
-- a.py
  class Run:
      def fail(self, error):
-         self._emit_failure(error, quietly=True)
+         self._emit_failure(error)
""")
def test_event_not_emitted(case):
    check_diff("event-not-emitted", case)


@cases("""
== lru_cache
-- a.py
  from functools import lru_cache
  RATES = {}
  @lru_cache
  def rate(code):
      return RATES[code]
  def set_rate(code, value):  #!
      RATES[code] = value
-     rate.cache_clear()
== one of two keys
-- a.py
  def rename(redis, user):  #!
      user.save()
      redis.delete(f"user:{user.id}")
-     redis.delete("users:all")
== the cache goes away
-- a.py
  def read(cache, db):
-     cache.set("all", db.load())
      return db.load()
  def write(cache, db):
      db.save()
-     cache.delete("all")
== a new method beside careful ones
-- a.py
  class Prices:
      def __init__(self):
          self.rows, self.notes, self._cache = {}, {}, {}
      def get(self, sku):
          return self._cache.setdefault(sku, self.rows[sku])
      def put(self, sku, cents):
          self.rows[sku] = cents
          self._cache.pop(sku, None)
      def remove(self, sku):
          del self.rows[sku]
          self._cache.pop(sku, None)
+     def discount(self, sku):  #!
+         self.rows[sku] -= 1
+     def double(self, sku):
+         self.put(sku, self.rows[sku] * 2)
+     def note(self, sku):
+         self.notes[sku] = 1
== a new Django writer
-- models.py
  from django.db import models
  class Post(models.Model):
      live = models.BooleanField()
  class Visit(models.Model):
      n = models.IntegerField()
-- services.py
  from django.core.cache import cache
  from models import Post, Visit
  def forget(pk):
      cache.delete(f"post:{pk}")
  def publish(pk):
      Post.objects.filter(pk=pk).update(live=True)
      forget(pk)
  def retitle(pk):
      post = Post.objects.get(pk=pk)
      post.save()
      forget(pk)
+ def hide(pk):  #!
+     Post.objects.filter(pk=pk).update(live=False)
+ def count(pk):
+     Visit.objects.filter(pk=pk).update(n=1)
== a new SQL writer
-- a.py
  def rename(db, cache, n):
      db.execute("UPDATE shops SET name = 1")
      cache.invalidate(n)
+ def close(db, n):  #!
+     db.execute("DELETE FROM shops WHERE id = 1")
== the key moves into a helper
-- a.py
+ def key(n):
+     return f"shop:{n}"
  def rename(db, cache, n):
      db.save()
-     cache.delete(f"shop:{n}")
+     cache.delete(key(n))
== a value that is computed once
-- a.py
  class Cart:
      def __init__(self):
          self.items, self._sum = [], None
      def total(self):
          if self._sum is None:
              self._sum = sum(self.items)
          return self._sum
      def add(self, item):  #!
          self.items.append(item)
-         self._sum = None
== a decorator is lost
-- a.py
  from outside import cache
  def busts(function):
      def wrapper(*args):
          function(*args)
          cache.clear()
      return wrapper
- @busts
  def rename(db):  #!
      db.execute("UPDATE shops SET name = 1")
== a new service method beside careful ones
-- a.py
  def rename(repo, cache, n):
      repo.rename(n)
      cache.delete(n)
+ def archive(repo, n):  #!
+     repo.archive(n)
+ def show(repo, n):
+     print(repo.get_name(n))
== the project names its call
-- pyproject.toml
  [tool.blastradius]
  cache_calls = ["cdn.ban"]
-- a.py
  from outside import cdn
  def publish(page):  #!
      page.save()
-     cdn.ban(page.url)
== a new route beside careful ones
-- app.py
  from ext import db, cache
  from m import Item
  def update(n):
      item = db.session.get(Item, n)
      item.name = "x"
      db.session.commit()
      cache.delete(f"item:{n}")
  def remove(n):
      item = db.session.get(Item, n)
      db.session.delete(item)
      db.session.commit()
      cache.delete(f"item:{n}")
+ def archive(n):  #!
+     item = db.session.get(Item, n)
+     item.archived = True
+     db.session.commit()
== a new writer in a new file
-- shop/w.py
  from shop.c import drop_product
  def rename(db, n):
      db.execute("UPDATE products SET name = 1")
      drop_product(n)
-- shop/c.py
  _cache = {}
  def drop_product(n):
      _cache.pop(n, None)
-- shop/bulk.py
+ def reprice(db):  #!
+     db.executemany("UPDATE products SET price = ?", [])
== a cache that was filled on demand goes away altogether
-- a.py
  def price(item):
-     return cache.get_or_set(f"p{item.pk}", item.price)
+     return item.price
  def reprice(item):
      item.save()
-     cache.delete(f"p{item.pk}")
== the peer's invalidation is for its other write
-- a.py
  def rename(db, cache, n):
      db.execute("UPDATE shops SET name = 1")
      db.execute("UPDATE visits SET seen = 1")
      cache.delete(f"shop:{n}")
+ def forget_visit(db, n):
+     db.execute("UPDATE visits SET seen = 0")
+ def close(db, n):  #!
+     db.execute("UPDATE shops SET open = 0")
""")
def test_cache_invalidation_missing(case):
    check_diff("cache-invalidation-missing", case)
