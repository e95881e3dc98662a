import random

import pytest

from blastradius.engine.graph.callers import callers_named
from blastradius.frameworks.templates.django_reader import read_django
from blastradius.frameworks.templates.jinja_reader import read_jinja
from blastradius.model.errors import BlastradiusError
from tests.cases import analyze_files, programs, snapshot
from tests.rules.templates.sites import DJANGO, FLASK, edited, path_in

PATTERNS = ("template-reference-broken", "route-changed")


def added(text, page="fleet.html"):
    return page, "<br>" if page == "row.html" else "<hr>", text


def found(base, head):
    """Each finding as `FILE:LINE LEVEL`, and the text that its edit writes."""
    report = analyze_files(base, head, hears_witness=False)
    assert report.is_complete and not report.skipped
    return sorted(
        " ".join(
            [
                f"{finding.path.rpartition('/')[2]}:{finding.line}",
                finding.level,
                *(edit.new_text for edit in finding.edits),
            ]
        )
        for finding in report.findings
        if finding.pattern in PATTERNS
    )


DJANGO_BREAKS = {
    "page moves": (("fleet.html", "ships.html"), ["views.py:8 error port/ships.html"]),
    "layout goes": (("base.html", None), ["fleet.html:1 error"]),
    "snippet leaves its folder": (("port/row.html", "row.html"), ["fleet.html:10 error row.html"]),
    "implied page moves": (("dock_detail.html", "dock.html"), ["views.py:14 error"]),
    "new page name": (("views.py", "port/fleet", "port/navy"), ["views.py:8 error"]),
    "new include": (added('{% include "port/nope.html" %}'), ["fleet.html:14 error"]),
    "script moves": (("map.js", "chart.js"), ["fleet.html:4 warning port/chart.js"]),
    "new script": (added('{% static "port/nope.js" %}'), ["fleet.html:14 warning"]),
    "library renamed": (("sea.py", "ocean.py"), ["fleet.html:2 error ocean"]),
    "load dropped": (("fleet.html", "static sea", "static"), ["fleet.html:6 error", "fleet.html:7 error"]),
    "unloaded tag": (added('{% trans "a" %}'), ["fleet.html:14 error"]),
    "filter renamed": (("sea.py", "def knots", "def pace"), ["fleet.html:6 error pace"]),
    "filter needs more": (("sea.py", "(speed)", "(speed, unit)"), ["fleet.html:6 error"]),
    "tag keyword renamed": (("sea.py", "colour", "hue"), ["fleet.html:7 error"]),
    "key renamed": (("views.py", '"motto"', '"slogan"'), ["fleet.html:5 warning slogan"]),
    "tested key renamed": (("views.py", '"storm"', '"gale"'), ["fleet.html:8 warning gale"]),
    "tested key goes": (("views.py", '    context["storm"] = True\n', ""), ["fleet.html:8 note"]),
    "processor key renamed": (
        ("everywhere.py", "wind", "breeze"),
        ["fleet.html:13 warning breeze", "fleet.html:6 warning breeze"],
    ),
    "new key": (added("{{ captain }}"), ["fleet.html:14 warning"]),
    "loop variable renamed": (("fleet.html", "for ship", "for boat"), ["fleet.html:10 warning"]),
    "parameter renamed": (
        ("fleet.html", "vessel=", "boat="),
        ["row.html:1 warning", "row.html:2 warning", "row.html:3 warning"],
    ),
    "method renamed": (("models.py", "call_sign", "signal"), ["row.html:1 warning signal"]),
    "field renamed": (
        ("models.py", "tonnage", "weight"),
        ["dock_detail.html:2 warning weight", "row.html:3 warning weight"],
    ),
    "field behind a relation": (("models.py", "title", "caption"), ["row.html:2 warning caption"]),
    "accessor renamed": (("models.py", "moored", "guests"), ["dock_detail.html:1 warning guests"]),
    "field of another model": (added("{{ vessel.title }}", "row.html"), ["row.html:4 warning"]),
    "untyped slip": (added("{{ request.thing.call_sing }}"), ["fleet.html:14 warning"]),
    "url renamed": (("urls.py", '"berth"', '"quay"'), ["fleet.html:12 warning quay"]),
    "url renamed under a redirect": (("urls.py", '"fleet"', '"home"'), ['views.py:10 warning "home"']),
    "url gains a parameter": (
        ("urls.py", "<int:number>/", "<int:number>/<side>/"),
        ["fleet.html:12 warning", "views.py:12 warning"],
    ),
    "path moves": (("urls.py", "docks/", "piers/"), ["fleet.html:13 warning", "test_pages.py:4 warning"]),
    "new url name": (added("{% url 'harbour' %}"), ["fleet.html:14 warning"]),
    "new url arguments": (added("{% url 'dock' 1 2 %}"), ["fleet.html:14 warning"]),
    "new path": (added('<a href="/docks/1/cranes/">'), ["fleet.html:14 warning"]),
    "new redirect": (
        ("views.py", 'redirect("fleet")', 'redirect("/docks/1/cranes/")'),
        ["views.py:10 warning"],
    ),
    "new name in a redirect": (
        ("views.py", 'redirect("fleet")', 'redirect("flete")'),
        ["views.py:10 warning"],
    ),
}
FLASK_BREAKS = {
    "macros move": (("parts.html", "macros.html"), ["roster.html:1 error macros.html"]),
    "new page name": (("app.py", "roster.html", "list.html"), ["app.py:12 error"]),
    "style goes": (("deck.css", None), ["roster.html:2 warning"]),
    "method renamed": (("crew.py", "salute", "greet"), ["roster.html:4 warning greet"]),
    "attribute renamed": (("crew.py", "rank", "grade"), ["roster.html:5 warning grade"]),
    "key renamed": (("app.py", "watch=", "shift="), ["roster.html:7 warning shift"]),
    "processor key renamed": (("app.py", "tide=", "water="), ["roster.html:8 warning water"]),
    "filter renamed": (("app.py", '"shout"', '"yell"'), ["roster.html:7 error yell"]),
    "filter needs more": (("app.py", "loud(text)", "loud(text, times)"), ["roster.html:7 error"]),
    "endpoint renamed": (("app.py", "def cabin", "def room"), ["roster.html:9 warning room"]),
    "new link lacks a parameter": (
        added("{{ url_for('cabin') }}", "roster.html"),
        ["roster.html:10 warning"],
    ),
    "new endpoint": (added("{{ url_for('galley') }}", "roster.html"), ["roster.html:10 warning"]),
}
QUIET = {
    "what others supply": (
        DJANGO,
        added(
            '{% include "admin/nav.html" %}{% static "admin/a.css" %}{% url "admin:index" %}'
            "{{ wind }}{{ user.x }}"
            '{% if maybe %}{{ maybe.name }}{% endif %}{{ other|default:"-" }}'
            '{% url "nope" as link %}{{ link }}'
            '{% include "./row.html" with vessel=ships.0 %}<a href="/media/a.pdf"><a href="/docks/2/?a=1">'
            "{# {{ nope }} #}{% comment %}{% nope %}{% endcomment %}"
        ),
    ),
    "what the ORM supplies": (
        DJANGO,
        added("{{ vessel.pk }}{{ vessel.dock_id }}{{ vessel.dock.moored.count }}", "row.html"),
    ),
    "a key moves to a helper": (
        DJANGO,
        ("views.py", 'context["motto"] = "Ahoy"', "context.update(common())"),
        ("views.py", "def berth", 'def common():\n    return {"motto": "Ahoy"}\ndef berth'),
    ),
    "a finished rename": (DJANGO, ("models.py", "call_sign", "signal"), ("row.html", "call_sign", "signal")),
    "a list of names": (DJANGO, ("views.py", '"port/fleet.html"', '["port/own.html", "port/fleet.html"]')),
    "a library of another package": (
        DJANGO,
        ("settings.py", '"port"]', '"port", "widgets"]'),
        added('{% load widget_tags %}{% gauge %}{% include "widgets/gauge.html" %}'),
    ),
    "jinja": (
        FLASK,
        added(
            '{% include "nope.html" ignore missing %}{{ maybe if maybe is defined }}'
            "{{ x|default(1) }}{{ tide|upper }}"
            "{{ url_for('security.login') }}{{ url_for('cabin', number=1, page=2) }}"
            "{{ request.args.get('q') }}",
            "roster.html",
        ),
    ),
}


@pytest.mark.parametrize(("edit", "expected"), DJANGO_BREAKS.values(), ids=DJANGO_BREAKS)
def test_django(edit, expected):
    assert found(DJANGO, edited(DJANGO, edit)) == expected


@pytest.mark.parametrize(("edit", "expected"), FLASK_BREAKS.values(), ids=FLASK_BREAKS)
def test_jinja(edit, expected):
    assert found(FLASK, edited(FLASK, edit)) == expected


@pytest.mark.parametrize("case", QUIET.values(), ids=QUIET)
def test_quiet(case):
    assert found(case[0], edited(*case)) == []


def test_a_fault_that_moves_to_another_template_is_not_new():
    fault = '{% include "port/nope.html" %}{{ request.thing.call_sing }}'
    assert found(edited(DJANGO, added(fault)), edited(DJANGO, added(fault, "row.html"))) == []


def test_the_rows_of_a_page_keep_their_class():
    paged = '{"ships": Paginator(Ship.objects.all(), 9).get_page(1)}'
    base = edited(
        DJANGO,
        ("views.py", '{"ships": [Ship(dock=Dock(title="East"))]}', paged),
        ("views.py", "from port", "from django.core.paginator import Paginator\nfrom port"),
    )
    assert found(base, edited(base, added("{{ vessel.title }}", "row.html"))) == ["row.html:4 warning"]


def test_jinja_raises_on_the_call_of_a_method_that_is_gone():
    base = edited(
        FLASK, ("app.py", "watch=", "cook=Sailor(), watch="), added("{{ cook.salute() }}", "roster.html")
    )
    assert "roster.html:10 error greet" in found(base, edited(base, ("crew.py", "salute", "greet")))


def test_a_test_that_expects_the_refusal_through_a_helper_is_quiet():
    asking = 'response = client.get("/docks/1/")\n    assert_status(response, HTTP_404_NOT_FOUND)'
    head = edited(
        DJANGO, ("urls.py", "docks/", "piers/"), ("test_pages.py", 'client.get("/docks/1/")', asking)
    )
    assert found(DJANGO, head) == ["fleet.html:13 warning"]


def test_a_redirect_may_leave_out_an_optional_slash():
    base = edited(
        DJANGO,
        ("urls.py", "import path", "import path, re_path"),
        ("urls.py", 'path("berths/<int:number>/"', 're_path(r"^berths/(?P<number>[0-9]+)/?$"'),
        ("views.py", "%d/", "%d"),
    )
    assert found(base, edited(base, ("urls.py", "^berths", "^quays"))) == ["views.py:12 warning"]


def test_the_keys_of_a_dictionary_are_read_as_attributes():
    base = edited(
        FLASK, ("app.py", "watch=", 'log={"miles": 1}, watch='), added("{{ log.miles }}", "roster.html")
    )
    assert found(base, edited(base, ("app.py", "miles", "leagues"))) == ["roster.html:10 warning leagues"]


def test_any_run_of_tokens_is_read():
    tokens = (
        "%} {{ }} for in if set with as include load from url url_for ( ) [ . | = , 'a' x static is *".split()
    )
    chance = random.Random(1)
    for _ in range(500):
        text = " ".join(["{%", *chance.choices(tokens, k=chance.randint(0, 8)), "%}"])
        for template in (read_django("a.html", text), read_jinja("a.html", text)):
            words = [word for read in template.reads for word in read.words]
            assert all(text[word.span.column - 1 : word.span.end_column - 1] == word.text for word in words)


def test_the_rows_behind_a_relation_are_not_taken_for_its_holder():
    base = edited(
        DJANGO, ("views.py", '[Ship(dock=Dock(title="East"))]', "list(Dock.objects.get().moored.all())")
    )
    assert found(base, edited(base, added("<b>{{ vessel.tonnage }}", "row.html"))) == []


def test_a_changed_snippet_reaches_its_view_and_only_the_tests_of_that():
    report = analyze_files(DJANGO, edited(DJANGO, added("<p>", "row.html")), hears_witness=False)
    assert ("port/views.py::fleet", "renders") in [(found.id, found.relation) for found in report.impacted]
    assert report.tests == ("tests/test_pages.py::test_fleet",)


def test_tests_selects_by_template_and_fix_finishes_renames(repo):
    repo.commit(DJANGO)
    repo.write(edited(DJANGO, added("<p>", "row.html")))
    assert repo.run("tests").stdout.split() == ["tests/test_pages.py::test_fleet"]
    repo.write(edited(DJANGO, ("models.py", "call_sign", "signal"), ("urls.py", '"berth"', '"quay"')))
    assert repo.run("fix").returncode == 0
    assert "{{ vessel.signal }}" in (repo.path / path_in(DJANGO, "row.html")).read_text()
    assert "{% url 'quay' number=1 %}" in (repo.path / path_in(DJANGO, "fleet.html")).read_text()


@pytest.mark.parametrize(
    ("written", "places"),
    [
        ("port/row.html", {"fleet.html:10", "views.py:8"}),
        ("port/templates/port/dock_detail.html", {"views.py:14"}),
        ("fleet", {"urls.py:4", "views.py:10", "test_pages.py:2"}),
        ("dock", {"fleet.html:13", "test_pages.py:4"}),
        ("GET /berths/7/", {"fleet.html:12", "views.py:12"}),
        ("Ship.tonnage", {"row.html:3", "dock_detail.html:2"}),
        ("sea.knots", {"fleet.html:6"}),
    ],
)
def test_callers(written, places):
    (head,) = programs(snapshot(DJANGO))
    callers = callers_named(head, written).callers
    assert {f"{caller.path.rpartition('/')[2]}:{caller.use_line}" for caller in callers} == places


def test_callers_of_no_route_says_what_it_takes():
    with pytest.raises(BlastradiusError, match="a URL name"):
        callers_named(*programs(snapshot(DJANGO)), "/nowhere/")


def test_a_key_that_no_code_gives_any_more_is_missed_wherever_it_went():
    mailing = 'def mail(send):\n    send("alert", {"depth": 1})\ndef berth'
    base = edited(DJANGO, ("views.py", "def berth", mailing))
    base["port/templates/mail/alert-body.html"] = "{% if depth %}Shallow{% endif %}"
    assert found(base, edited(base, ("views.py", '"depth"', '"draught"'))) == [
        "alert-body.html:1 warning draught"
    ]


def test_an_attribute_that_a_view_hangs_on_its_rows_is_followed():
    marking = 'for ship in context["ships"]:\n        ship.lateness = 1\n    context["motto"]'
    base = edited(
        DJANGO, ("views.py", 'context["motto"]', marking), added("{{ request.ship.lateness }}", "row.html")
    )
    assert found(base, edited(base, ("views.py", "lateness", "delay"))) == ["row.html:4 warning delay"]


def test_a_url_name_that_is_kept_for_later_is_a_use():
    base = edited(DJANGO, ("settings.py", "SECRET_KEY", 'LOGIN_URL = "berth"\nLABEL = "berth"\nSECRET_KEY'))
    head = edited(base, ("urls.py", '"berth"', '"quay"'), ("fleet.html", "'berth'", "'quay'"))
    assert found(base, head) == ['settings.py:1 warning "quay"']


@pytest.mark.parametrize("pattern", ["^(?P<tab>near|far)/(?P<page>.*)$", "^dock/(.+)(.json)?$"])
def test_a_regular_expression_answers_only_its_own_words(pattern):
    tabs = f'urlpatterns = [\n    re_path(r"{pattern}", views.legacy),'
    base = edited(
        DJANGO, ("urls.py", "import path", "import path, re_path"), ("urls.py", "urlpatterns = [", tabs)
    )
    assert "fleet.html:13 warning" in found(base, edited(base, ("urls.py", "docks/", "piers/")))


def test_a_path_that_is_put_together_with_percent_is_read():
    prefixed = 'PIER = "docks"\nurlpatterns'
    base = edited(
        DJANGO,
        ("urls.py", "urlpatterns", prefixed),
        ("urls.py", '"docks/<int:pk>/"', '"%s/<int:pk>/" % PIER'),
    )
    assert "fleet.html:13 warning" in found(base, edited(base, ("urls.py", "%s/<int:pk>", "old/%s/<int:pk>")))


def test_the_search_for_a_common_attribute_says_that_it_was_cut():
    base = {**DJANGO, "port/other.py": "class Buoy:\n    def call_sign(self):\n        return 1\n"}
    base |= {f"port/templates/port/{number}.html": "{{ thing.call_sign }}" for number in range(5)}
    report = analyze_files(base, edited(base, ("models.py", '"X"', '"Y"')), hears_witness=False)
    assert any("call_sign; --all" in notice.message for notice in report.notices)


def test_a_value_that_python_no_longer_knows_is_still_compared_with():
    kinds = 'KINDS = [("tug", "Tug"), ("ferry", "Ferry")]\n    kind = CharField(choices=KINDS)\n    tonnage'
    asking = '{% if vessel.kind == "tug" %}{% elif request.GET.tab == "tug" %}{% endif %} == "tug"'
    base = edited(DJANGO, ("models.py", "tonnage", kinds), added(asking, "row.html"))
    head = edited(base, ("models.py", '"tug"', '"towboat"'))
    assert found(base, head) == ["row.html:4 warning towboat"]
    assert found(base, edited(head, ("models.py", '"ferry"', '"tug"'))) == []


def test_a_missing_variable_may_be_passed_to_a_snippet_that_tests_it():
    base = edited(DJANGO, added("{% if quay %}{{ quay.title }}{% endif %}", "row.html"))
    assert found(base, edited(base, ("fleet.html", "vessel=ship", "vessel=ship quay=dock"))) == []
    assert found(base, edited(base, ("fleet.html", "vessel=ship", "vessel=dock"))) == [
        "fleet.html:10 warning"
    ]


def test_a_tested_attribute_that_only_a_sibling_keeps_is_a_note():
    family = "class Hand:\n    pass\nclass Cook(Hand):\n    pot = 1\nclass Sailor(Hand):\n    pot = 2"
    asking = added("{% for one in sailors %}{% if one.pot %}!{% endif %}{% endfor %}", "roster.html")
    base = edited(FLASK, ("crew.py", "class Sailor:", family), asking)
    assert found(base, edited(base, ("crew.py", "    pot = 2\n", ""))) == ["roster.html:10 note"]


def test_a_name_stays_when_a_view_of_a_library_takes_the_route_over():
    imported = "from django.contrib.auth.views import LoginView\nfrom port"
    head = edited(
        DJANGO, ("urls.py", "from port", imported), ("urls.py", "views.berth", "LoginView.as_view()")
    )
    assert found(DJANGO, head) == []
