"""A small site whose Python is used by a template, a script and a Procfile."""

APP = """\
from flask import Flask, jsonify, render_template

app = Flask(__name__)


class Plant:
    age = 1

    def price(self):
        return 5


@app.get("/plants")
def plants():
    return jsonify({"name": "fern"})


@app.get("/plant")
def show():
    return render_template("plant.html", plant=Plant())
"""
PAGE = """<p>{{ plant.price() }}</p>\n<a href="{{ url_for('plants') }}">All</a>\n"""
SCRIPT = 'fetch("/plants").then((answer) => answer.json()).then((plant) => show(plant.name));\n'
SITE = {
    "app.py": APP,
    "templates/plant.html": PAGE,
    "static/plants.js": SCRIPT,
    "Procfile": "web: gunicorn app:app\n",
    "tests/test_app.py": "from app import Plant\n\ndef test_price():\n    assert Plant().price() == 5\n",
}
