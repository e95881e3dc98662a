"""Searches that are narrowed where many files have a word still find what matters."""

from tests.cases import check


def test_a_removed_module_whose_name_many_packages_use():
    apps = "".join(
        f"-- app{it}/__init__.py --\n-- app{it}/models.py --\n-- app{it}/views.py --\nfrom . import models\n"
        for it in range(50)
    )
    shop = """\
-- shop/__init__.py --
-- base: shop/models.py --
class Order: ...
-- shop/api/__init__.py --
from ..models import Order  #! symbol-removed error
-- main.py --
from shop import models  #! symbol-removed error
"""
    check("symbol-removed", apps + shop)


def test_an_attribute_that_many_files_read_and_one_assigns():
    readers = "".join(f"-- reader{it}.py --\ndef show(it): return it.colour, it.size\n" for it in range(30))
    shop = """\
-- shop.py --
class Order: ...
-- setup_order.py --
def paint(order): order.colour = "red"
-- head: main.py --
from shop import Order
Order().colour
Order().size  #! unresolved-name
"""
    check("unresolved-name", readers + shop)


def test_mocks_of_a_method_that_many_tests_call():
    callers = "".join(f"-- tests/test_{it}.py --\ndef test_it(client): client.get('/')\n" for it in range(30))
    shop = """\
-- base: shop.py --
class Store:
    def get(self, key): return {"id": key}
-- head: shop.py --
class Store:
    def get(self, key): return [key]
-- tests/test_store.py --
from unittest import mock
from shop import Store
def test_by_path():
    with mock.patch("shop.Store.get", return_value={"id": 1}):  #! stale-mock
        pass
def test_by_object():
    with mock.patch.object(Store, "get", return_value={"id": 1}):  #! stale-mock
        pass
def test_by_assignment():
    Store.get = lambda self, key: {"id": key}  #! stale-mock
def test_by_result(store: Store):
    store.get.return_value = {"id": 1}  #! stale-mock
"""
    check("stale-mock", callers + shop)


def test_an_operator_in_a_large_project():
    others = "".join(f"-- other{it}.py --\n" for it in range(320))
    shop = """\
-- base: shop.py --
class Store:
    def __getitem__(self, key): return {"id": key}
-- head: shop.py --
class Store:
    def __getitem__(self, key): return {"id": key} if key else None
-- main.py --
from shop import Store
def show(key):
    return Store().__getitem__(key)["id"]  #! return-widened
"""
    check("return-widened", others + shop)
