"""The patch that the stored baseline is about. Do not edit it: the fingerprints depend on it."""

_APP = """
from flask import Flask
from flask_login import login_required

from shop.cart import total

app = Flask(__name__)
orders = []

@app.post("/orders")
@login_required
def order():
    orders.append(total())
    return "ok"
"""

BASE = {
    "src/shop/__init__.py": "",
    "src/shop/tax.py": "def rate(kind):\n    return 19\n\ndef label(code):\n    return code\n",
    "src/shop/cart.py": """
        from shop.tax import label, rate

        def total():
            return rate("book") + rate("book")

        def caption():
            return label(code="de")
        """,
    "src/shop/app.py": _APP,
    "src/shop/export.py": "from shop.tax import rate\n\ndef row():\n    return rate(1)\n",
    "src/legacy/till.py": "from shop.tax import rate\n\ndef ring():\n    return rate(2)\n",
    "vendor/copy.py": "from shop.tax import rate\n\nrate(3)\n",
    "checks/test_cart.py": """
        from shop.cart import caption, total

        def test_total():
            assert total() == 38

        def test_caption():
            assert caption() == "de"
        """,
}

HEAD = {
    "src/shop/tax.py": "def rate(kind, region):\n    return 19\n\ndef label(country):\n    return country\n",
    "src/shop/app.py": _APP + '\n@app.post("/reset")\ndef reset():\n    orders.clear()\n    return "ok"\n',
    "src/shop/export.py": """
        from shop.tax import rate

        def row():
            return rate(1)  # blastradius: ignore[required-param-added] never exported
        """,
    "src/shop/draft.py": "def (",
    "checks/test_cart.py": "from shop.cart import total\n\ndef test_total():\n    assert total() == 38\n",
}
