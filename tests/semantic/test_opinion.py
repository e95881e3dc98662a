import ast
import os
import signal
from contextlib import closing

from blastradius.semantic.deep import opinion as opinion_module
from blastradius.semantic.deep.opinion import JediOpinion
from tests.cases import program

PROJECT = """
-- src/shop/__init__.py --
-- src/shop/cart.py --
import logging

class Cart:
    def __init__(self):
        self.hook = print
    @staticmethod
    def total(): ...

class Log(logging.Handler):
    def flush(self): ...
-- src/shop/app.py --
import logging, typing
from shop.cart import Cart

def run(unknown, table: 'typing.Mapping'):
    table.get(1)
    "é", Cart().total()
    "text".upper()
    unknown.mystery()
    Cart().hook()
    logging.Handler().flush()
"""


def attributes(project):
    nodes = [node for chunk in project.module("src/shop/app.py").chunks() for node in chunk.nodes]
    return {node.attr: node for node in nodes if isinstance(node, ast.Attribute)}


def test_answers_and_their_bound():
    project = program(PROJECT)
    named = attributes(project)
    with closing(JediOpinion(project, most_questions=6)) as opinion:
        assert opinion.definitions(named["total"]) == [project.symbol("src/shop/cart.py::Cart.total")]
        assert opinion.definitions(named["upper"]) == []
        assert opinion.definitions(named["mystery"]) is None
        assert opinion.definitions(named["get"]) is None  # any class of ours may be a mapping
        assert opinion.definitions(named["hook"]) is None
        assert opinion.definitions(named["flush"]) is None  # a class of ours overrides it
        assert (opinion.asked, opinion.unanswered) == (6, 0)
        assert opinion.definitions(named["Handler"]) is None
        assert opinion.definitions(named["upper"]) == []
        assert (opinion.asked, opinion.unanswered) == (6, 1)


def test_a_crash_costs_one_answer_and_nothing_is_left_behind(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    project = program(PROJECT)
    named = attributes(project)
    with closing(JediOpinion(project)) as opinion:
        assert not list(tmp_path.iterdir())
        opinion.definitions(named["mystery"])
        os.kill(opinion._worker._process.pid, signal.SIGTERM)
        assert opinion.definitions(named["upper"]) is None
        assert opinion.definitions(named["total"])
        assert opinion.unanswered == 1
    assert not list(tmp_path.iterdir())


def test_a_worker_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr(opinion_module, "_HUNG_AFTER_SECONDS", 0.001)
    project = program(PROJECT)
    with closing(JediOpinion(project)) as opinion:
        assert [opinion.definitions(node) for node in attributes(project).values()] == [None] * 7
        assert (opinion.asked, opinion.unanswered) == (3, 7)


def test_deep_confirms_or_drops_a_guess_only_where_jedi_is_sure(repo):
    caller = """
        import heapq, os, store

        stores = []
        stores.append("")

        def inside():
            return heapq.heappop([store.Store()]).strip()

        def outside():
            return os.listdir(".")[0].strip()

        def filled_elsewhere():
            for it in stores:
                it.strip()
    """
    repo.commit({"store.py": "class Store:\n    def strip(self): ...\n", "app.py": caller})

    def callers(*flags):
        edges = repo.json("graph", *flags)["edges"]
        return {edge["caller"].removeprefix("app.py::"): edge["confidence"] for edge in edges}

    assert callers() == dict.fromkeys(["inside", "outside", "filled_elsewhere"], "possible")
    assert callers("--deep") == {"inside": "likely", "filled_elsewhere": "possible"}
