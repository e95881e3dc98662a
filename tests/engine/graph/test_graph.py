import random

import networkx
import pytest

from blastradius.engine.graph.callers import callers_of
from blastradius.engine.graph.whole import call_graph, edges_to
from tests.cases import programs, snapshot
from tests.random_projects import random_project

FILES = {
    "shop/__init__.py": "from shop.tax import rate\n",
    "shop/tax.py": "def rate():\n    return 1\n",
    "shop/cart.py": "import shop\nclass Cart:\n    def total(self):\n        return shop.rate()\n",
    "main.py": "from shop.cart import Cart\nCart().total()\n",
}


@pytest.mark.parametrize("seed", range(12))
def test_lazy_answers_agree_with_the_whole_graph(seed):
    """Each lazy answer comes from a program that has been asked nothing else."""
    tree = snapshot(random_project(random.Random(seed)))
    whole = call_graph(programs(tree)[0])
    assert len({edge.confidence for edge in whole.edges}) > 1
    for node in (it for it in whole.nodes if it.kind == "function"):
        fresh = programs(tree)[0]
        expected = {it for it in whole.edges if it.callee == node.id and it.kind != "override"}
        listed = {it.id for it in callers_of(fresh, fresh.symbol(node.id)).callers}
        assert {it for it in edges_to(fresh, fresh.symbol(node.id)) if it.kind != "override"} == expected
        assert listed >= {it.caller for it in expected if it.kind == "call"} - {node.id}


def test_graph_formats(repo):
    repo.commit(FILES)
    edge = {"caller": "shop/cart.py::Cart.total", "callee": "shop/tax.py::rate", "line": 4}
    assert {**edge, "kind": "call", "confidence": "certain"} in repo.json("graph")["edges"]
    network = networkx.parse_graphml(repo.run("graph", "--format", "graphml", "--rev", "HEAD").stdout)
    assert networkx.has_path(network, "main.py::<module>", "shop/tax.py::rate")
    assert '"shop/cart.py::Cart.total" -> "shop/tax.py::rate"' in repo.run("graph", "--format", "dot").stdout


@pytest.mark.parametrize(
    "symbol", ["shop/tax.py::rate", "shop.tax.rate", "shop.rate", "rate", "shop/tax.py:2"]
)
def test_callers_takes_every_form_of_a_symbol(repo, symbol):
    repo.commit(FILES)
    assert repo.run("callers", symbol, "--depth", "2").stdout.splitlines() == [
        "shop/tax.py::rate",
        "  Cart.total  shop/cart.py:4",
        "    <module>  main.py:2",
    ]


def test_callers_never_calls_a_function_unused(repo):
    repo.commit({"a.py": "def alone(): ...\n"})
    assert "no caller found" in repo.run("callers", "alone").stdout


def test_unknown_symbol_is_refused_with_a_suggestion(repo):
    repo.commit(FILES)
    done = repo.run("callers", "shop/tax.py::rates")
    assert (done.returncode, done.stdout) == (2, "") and "Did you mean rate?" in done.stderr
