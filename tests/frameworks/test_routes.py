from blastradius.frameworks.web.routes import all_routes
from tests.cases import program


def listed(text):
    return sorted((it.label, it.name, it.handler.qualname) for it in all_routes(program(text)))


def test_flask_blueprints_nest_and_registration_replaces_a_prefix():
    assert listed("""
        -- parts.py --
        import flask
        from flask.views import MethodView
        outer = flask.Blueprint("outer", __name__, url_prefix="/unused")
        inner = flask.Blueprint("inner", __name__, url_prefix="/in/")
        outer.register_blueprint(inner)
        class Thing(MethodView):
            def get(self, id): ...
            def put(self, id): ...
        inner.add_url_rule("/<int:id>", view_func=Thing.as_view("thing"))
        -- plugin.py --
        def install(target):
            @target.route("/ping", methods=["post"], endpoint="pong")
            def ping(): ...
        -- main.py --
        from flask import Flask as Server
        import parts, plugin
        def make():
            server = Server(__name__)
            for part in (parts.outer,):
                server.register_blueprint(part, url_prefix="/out")
            plugin.install(server)
            return server
        """) == [
        ("GET /out/in/<int:id>", "outer.inner.thing", "Thing.get"),
        ("POST /ping", "pong", "install.ping"),
        ("PUT /out/in/<int:id>", "outer.inner.thing", "Thing.put"),
    ]


def test_fastapi_prefixes_add_up_at_every_place_of_a_router():
    assert listed("""
        -- main.py --
        from fastapi import APIRouter, FastAPI
        class Settings:
            root: str = "/api"
        settings = Settings()
        router = APIRouter(prefix="/cats")
        def feed(): ...
        router.add_api_route("/{id}", feed, methods=["PUT", "PATCH"])
        app = FastAPI()
        inner = FastAPI()
        inner.include_router(router, prefix="/v1")
        inner.include_router(router, prefix=f"{settings.root}/v2")
        app.mount("/zoo", inner)
        """) == [
        ("PUT|PATCH /zoo/api/v2/cats/{id}", "feed", "feed"),
        ("PUT|PATCH /zoo/v1/cats/{id}", "feed", "feed"),
    ]


def test_django_tables_namespaces_and_routers():
    assert listed(r"""
        -- site/urls.py --
        from django.urls import include, path
        urlpatterns = [path("blog/", include("blog.urls"))]
        -- blog/__init__.py --
        -- blog/views.py --
        from django.views.generic import DeleteView
        from rest_framework import decorators, mixins, viewsets
        def edit(request, pk):
            if request.method == "POST": ...
        class Remove(DeleteView): ...
        class Tags(mixins.CreateModelMixin, viewsets.GenericViewSet):
            @decorators.action(detail=True, methods=["put"])
            def merge_into(self, request, pk): ...
        -- blog/urls.py --
        from django.urls import include, path, re_path
        from rest_framework.routers import SimpleRouter
        from . import views
        app_name = "blog"
        router = SimpleRouter(trailing_slash=False)
        router.register(r"tags", views.Tags, basename="tag")
        one = [path("remove/", views.Remove.as_view(), name="remove")]
        urlpatterns = [
            re_path(r"^(?P<pk>\d+)/edit\.html$", views.edit, name="edit"),
            path("<slug:slug>/", include(one)),
        ] + router.urls
        """) == [
        ("GET /blog/<slug:slug>/remove/", "blog:remove", "Remove"),
        ("GET|POST /blog/<int:pk>/edit.html", "blog:edit", "edit"),
        ("POST /blog/<slug:slug>/remove/", "blog:remove", "Remove"),
        ("POST /blog/tags", "blog:tag-list", "Tags"),
        ("PUT /blog/tags/<pk>/merge_into", "blog:tag-merge-into", "Tags.merge_into"),
    ]


def test_look_alikes_tests_and_a_frameworks_own_source_declare_nothing():
    assert not listed("""
        -- app.py --
        import flask
        from unittest import mock
        @mock.patch("os.getcwd")
        def dry_run(): ...
        -- tests/test_app.py --
        import flask
        app = flask.Flask(__name__)
        @app.get("/")
        def index(): ...
        -- django/urls/conf.py --
        -- django/contrib/urls.py --
        from django.urls import path
        def view(request): ...
        urlpatterns = [path("", view)]
        """)
