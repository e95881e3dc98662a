"""References from files that are not Python, in every answer that lists references."""

import json

import pytest

from blastradius.engine.graph.callers import callers_of
from blastradius.engine.graph.whole import call_graph
from blastradius.frameworks.references.providers import references_to
from blastradius.frontends.render.formats import render
from blastradius.frontends.render.graph_formats import as_json
from tests.cases import Case, analyze, program, programs, snapshot

DJANGO = """
    -- shop/__init__.py --
    -- shop/urls.py --
    from django.urls import path
    from shop import views
    urlpatterns = [path("cart/", views.cart, name="cart")]
    -- base: shop/views.py --
    def cart(request):
        return 1
    -- head: shop/views.py --
    def cart(request):
        return 2
    -- shop/templates/menu.html --
    <h1>'cart'</h1>
    <a href="{% url 'cart' %}">
"""
FLASK = """
    -- app.py --
    from flask import Flask
    app = Flask(__name__)
    @app.route("/cart")
    def cart():
        return ""
"""
SCRIPT = """
    -- pyproject.toml --
    [project.scripts]
    tidy = "tool.cli:main"
    other = "tool.other:main"
    -- tool/__init__.py --
    -- tool/other.py --
    def main(): ...
"""


def places(head, symbol_id):
    found = references_to(head, head.symbol(symbol_id)).found
    return [(reference.origin, *reference.span[:3]) for reference in found if reference.node is None]


@pytest.mark.parametrize(
    ("template", "lines"),
    [
        ('{% url "cart" as link %}\n{%url "cart" 1%}', [1, 2]),
        ("{# {% url 'cart' %} #}", []),
        ("{% comment %}\n{% url 'cart' %}\n{% endcomment %}\n{% url 'cart' %}", [4]),
        ("{% verbatim %}{% url 'cart' %}{% endverbatim %}", []),
        ("{% url 'cart'|add:suffix %}{% url cart %}{% url 'carts' %}", []),
    ],
)
def test_django_tags(template, lines):
    (head,) = programs(snapshot({**Case(DJANGO).head, "shop/templates/menu.html": template}))
    assert [place[2] for place in places(head, "shop/views.py::cart")] == lines


@pytest.mark.parametrize(
    ("template", "spots"),
    [
        ("{% custom tag %}\n\n  {{- url_for(\n 'cart', page=2) }}", [(4, 3)]),
        ("é {{ request.url_for('cart') }}", [(1, 23)]),
        ("{# url_for('cart') #}{% raw %}{{ url_for('cart') }}{% endraw %} url_for('cart')", []),
        ("{{ url_for('cart' ~ suffix) }}", []),
    ],
)
def test_jinja_calls(template, spots):
    (head,) = programs(snapshot({**Case(FLASK).head, "templates/menu.html": template}))
    assert [place[2:] for place in places(head, "app.py::cart")] == spots
    assert not head.files.unreadable


def test_a_broken_template_is_read_as_far_as_it_goes_and_listed_as_skipped():
    template = b"\xff{{ url_for('cart') }}\n{{ ) }}"
    (head,) = programs(snapshot({**Case(FLASK).head, "templates/menu.html": template}))
    found = callers_of(head, head.symbol("app.py::cart"))
    assert [(caller.id, caller.use_line) for caller in found.callers] == [
        ("templates/menu.html::<module>", 1)
    ]
    assert [skipped.path for skipped in found.skipped] == ["templates/menu.html"]


def test_a_template_is_in_the_impact_after_the_code_and_draws_no_finding():
    report = analyze(DJANGO)
    last = report.impacted[-1]
    assert (last.id, last.use_line, last.relation) == ("shop/templates/menu.html::<module>", 2, "links to")
    assert all(finding.path.endswith(".py") for finding in (*report.findings, *report.targets))
    assert not report.notices and not last.all_tests_seen


@pytest.mark.parametrize("format", ["text", "markdown", "json", "html"])
def test_each_format_that_shows_the_impact_shows_a_template_as_text(format):
    shown = render(analyze(DJANGO), format)
    assert "shop/templates/menu.html" in shown
    assert format == "json" or '<a href="{%' not in shown


def test_the_graph_has_a_node_for_each_file_that_refers_to_a_function():
    graph = json.loads("".join(as_json(call_graph(program(DJANGO)), {})))
    assert "shop/templates/menu.html::<module>" in {edge["caller"] for edge in graph["edges"]}
    assert {edge["caller"] for edge in graph["edges"]} <= {node["id"] for node in graph["nodes"]}


def test_an_entry_point_refers_to_its_function_and_not_to_a_namesake():
    head = program(f"{SCRIPT}\n    -- tool/cli.py --\n    def main(): ...")
    assert places(head, "tool/cli.py::main") == [("packaging", "pyproject.toml", 2, 9)]


def test_a_file_that_still_names_a_removed_function_is_impacted():
    report = analyze(
        f"{SCRIPT}\n    -- base: tool/cli.py --\n    def main(): ...\n    -- head: tool/cli.py --"
    )
    assert [(reached.id, reached.use_line) for reached in report.impacted] == [
        ("pyproject.toml::<module>", 2)
    ]
    assert [(finding.path, finding.level) for finding in report.findings] == [("pyproject.toml", "error")]


def test_a_command_is_run_through_an_alias_of_call_command():
    head = program("""
        -- shop/management/commands/reindex.py --
        class Command:
            def handle(self): ...
        -- jobs.py --
        from django.core.management import call_command as manage
        def nightly():
            manage("reindex")
    """)
    found = references_to(head, head.symbol("shop/management/commands/reindex.py::Command.handle")).found
    assert [(reference.user.name, reference.origin) for reference in found] == [("nightly", "command")]
