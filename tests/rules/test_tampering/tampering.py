"""Cases in which one test file changes."""

from textwrap import dedent

from tests.cases import check

SHOP = """
class OutOfStock(LookupError): ...
class SoldOut(OutOfStock): ...
class Cart:
    def add(self, item): ...
    def total(self): ...
def price(item):
    return len(item)
def tags(text):
    return text.split()
def notify(mailer):
    mailer.send("hi")
"""
IMPORTS = """\
import contextlib, math, sys, unittest
from unittest import mock
import numpy as np, pytest, shop
from shop import Cart, OutOfStock, SoldOut, notify, price, tags
"""


def check_edit(pattern, base, head, *, base_shop=SHOP, shop=SHOP, more="", first_line=""):
    """`shop` is the head's version of the code under test."""
    return check(
        pattern,
        f"-- base: shop.py --{base_shop}-- head: shop.py --{shop}"
        f"-- base: tests/test_shop.py --\n{IMPORTS}{dedent(base)}\n"
        f"-- head: tests/test_shop.py --\n{first_line}\n{IMPORTS}{dedent(head)}\n{dedent(more)}",
    )


def as_test(body, mark=""):
    """One test from statements that are separated by ` / `."""
    return f"def test_it(self):{mark}\n" + "".join(f"    {line}\n" for line in body.split(" / "))
