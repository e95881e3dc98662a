"""Two small sites, and patches to them that are written as replacements."""

from tests.cases import Case

DJANGO = Case("""
    -- settings.py --
    SECRET_KEY = "test"
    ALLOWED_HOSTS = ["testserver"]
    ROOT_URLCONF = "port.urls"
    STATIC_URL = "/static/"
    INSTALLED_APPS = ["django.contrib.staticfiles", "port"]
    TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True,
                  "OPTIONS": {"context_processors": ["port.everywhere.weather"]}}]
    -- port/__init__.py --
    -- port/everywhere.py --
    def weather(request):
        return {"wind": 3}
    -- port/models.py --
    from django.db import models
    class Dock(models.Model):
        title = models.CharField(max_length=9)
    class Ship(models.Model):
        dock = models.ForeignKey(Dock, models.CASCADE, related_name="moored")
        tonnage = models.IntegerField(default=5)
        def call_sign(self):
            return "X"
    -- port/views.py --
    from django.shortcuts import redirect, render
    from django.views.generic import DetailView
    from port.models import Dock, Ship
    def fleet(request):
        context = {"ships": [Ship(dock=Dock(title="East"))]}
        context["motto"] = "Ahoy"
        context["storm"] = True
        return render(request, "port/fleet.html", context)
    def berth(request, number):
        return redirect("fleet")
    def legacy(request):
        return redirect("/berths/%d/" % 1)
    class DockPage(DetailView):
        model = Dock
    -- port/urls.py --
    from django.urls import path
    from port import views
    urlpatterns = [
        path("", views.fleet, name="fleet"),
        path("berths/<int:number>/", views.berth, name="berth"),
        path("docks/<int:pk>/", views.DockPage.as_view(), name="dock"),
    ]
    -- port/templatetags/__init__.py --
    -- port/templatetags/sea.py --
    from django import template
    register = template.Library()
    @register.filter
    def knots(speed):
        return speed
    @register.simple_tag(takes_context=True)
    def flag(context, colour="red"):
        return colour
    -- port/static/port/map.js --
    draw();
    -- port/templates/port/base.html --
    <main>{% block body %}{% endblock %}</main>
    -- port/templates/port/fleet.html --
    {% extends "port/base.html" %}
    {% load static sea %}
    {% block body %}
    <script src="{% static 'port/map.js' %}"></script>
    {{ motto }}
    {{ wind|knots }}
    {% flag colour="blue" %}
    {% if storm %}Stay in{% endif %}
    {% for ship in ships %}
    {% include "port/row.html" with vessel=ship %}
    {% endfor %}
    <a href="{% url 'berth' number=1 %}">
    <a href="/docks/{{ wind }}/">
    <hr>
    {% endblock %}
    -- port/templates/port/row.html --
    {{ vessel.call_sign }}
    {% with home=vessel.dock %}{{ home.title }}{% endwith %}
    {{ vessel.tonnage }}
    <br>
    -- port/templates/port/dock_detail.html --
    {% for boat in dock.moored.all %}
    {{ boat.tonnage }}
    {% endfor %}
    -- tests/test_pages.py --
    def test_fleet(client):
        client.get("/")
    def test_dock(client):
        client.get("/docks/1/")
""").head

FLASK = Case("""
    -- crew.py --
    class Sailor:
        def __init__(self):
            self.rank = "mate"
        def salute(self):
            return "o7"
    -- app.py --
    from flask import Flask, render_template
    from crew import Sailor
    app = Flask(__name__, template_folder="pages")
    @app.template_filter("shout")
    def loud(text):
        return text
    @app.context_processor
    def everywhere():
        return dict(tide="low")
    @app.get("/")
    def roster():
        return render_template("roster.html", sailors=[Sailor()], watch="dog")
    @app.get("/cabins/<int:number>")
    def cabin(number):
        return ""
    -- static/deck.css --
    a {}
    -- pages/parts.html --
    {% macro badge(text) %}{{ text }}{% endmacro %}
    -- pages/roster.html --
    {% from "parts.html" import badge %}
    <link href="{{ url_for('static', filename='deck.css') }}">
    {% for sailor in sailors|list %}
    {{ badge(sailor.salute()) }}
    {% set same = sailor %}{{ same.rank }}
    {% endfor %}
    {{ watch|shout }}
    {{ tide }}
    <a href="{{ url_for('cabin', number=1) }}">
    <hr>
""").head


def path_in(site, name):
    (path,) = [path for path in site if path.endswith(name)]
    return path


def edited(site, *edits):
    """Each edit is a file, a text and its replacement; or a file and its new name, which may be None."""
    files = dict(site)
    for name, *change in edits:
        path = path_in(files, name)
        if len(change) == 2:
            assert change[0] in files[path]
            files[path] = files[path].replace(*change)
        elif (text := files.pop(path)) is not None and change[0]:
            files[path.removesuffix(name) + change[0]] = text
    return files
