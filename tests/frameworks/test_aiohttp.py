import re
import runpy

import pytest

from blastradius.frameworks.web.routes import all_routes
from tests.cases import check, program

EVERY_KIND = r"""
from aiohttp import hdrs, web
from aiohttp.web import delete as removal
routes = web.RouteTableDef()
@routes.get("/", name="home")
async def home(request): ...
@routes.route("PUT", r"/cats/{id:\d{1,3}}")
async def rename(request): ...
@routes.view("/cats/{id}/toys", name="toys")
class Toys(web.View):
    async def get(self): ...
    async def post(self): ...
async def feed(request): ...
class Keeper:
    async def wash(self, request): ...
def listed():
    return [web.post("/food", feed), removal("/food/{tail:.*}", handler=feed), web.view("/toys", Toys)]
def install(target):
    router = target.router
    router.add_patch("/bath", Keeper().wash, name="bath")
    target.router.add_route(hdrs.METH_POST, "/bowl", feed)
    target.router.add_route("GET", "/only", Toys)
    resource = target.router.add_resource("/basket", name="basket")
    resource.add_route("PUT", feed)
def make_inner():
    inner = web.Application()
    inner.add_routes(listed())
    return inner
def make():
    outer = web.Application()
    outer.router.add_routes(routes)
    middle = web.Application()
    install(middle)
    middle.add_subapp("/inner/", make_inner())
    outer.add_subapp("/zoo", middle)
    return outer
"""


def test_the_route_table_is_the_one_that_aiohttp_builds(tmp_path):
    (tmp_path / "main.py").write_text(EVERY_KIND)
    real = []
    for route in runpy.run_path(tmp_path / "main.py")["make"]().router.routes():
        path, name, handler = route.resource.canonical, route.name or "", route.handler
        if isinstance(handler, type):
            verbs = [verb for verb in ("get", "post") if route.method in ("*", verb.upper())]
            real += [(verb.upper(), path, name, getattr(handler, verb).__qualname__) for verb in verbs]
        elif route.method != "HEAD":
            real.append((route.method, path, name, handler.__qualname__))
    read = [
        (*route.methods, re.sub(r":\w+}", "}", route.path), route.name, route.handler.qualname)
        for route in all_routes(program(f"-- main.py --\n{EVERY_KIND}"))
    ]
    assert len(real) == 12
    assert sorted(read) == sorted(real)


def test_a_project_that_uses_only_the_client_has_no_routes():
    assert not all_routes(
        program("""
        -- main.py --
        import aiohttp
        def setup(app, handler):
            app.router.add_get("/", setup)
        """)
    )


APP = """
import sqlite3
from aiohttp import web as server
routes = server.RouteTableDef()
db = sqlite3.connect("notes.db")
db.execute("CREATE TABLE notes (id INTEGER, owner_id INTEGER, body TEXT)")
def members_only(handler):
    async def run(request):
        if request.get("user") is None:
            raise server.HTTPUnauthorized()
        return await handler(request)
    return run
@server.middleware
async def staff_area(request, handler):
    if not request.path.startswith("/staff"):
        return await handler(request)
    if not request["user"].is_admin:
        return server.json_response({}, status=403)
    return await handler(request)
@server.middleware
async def token_check(request, handler):
    if "Authorization" not in request.headers:
        raise server.HTTPUnauthorized()
    return await handler(request)
@routes.post("/ping")
@members_only
async def ping(request):
    return server.Response()
app = server.Application(middlewares=[staff_area])
app.add_routes(routes)
api = server.Application()
api.middlewares.append(token_check)
app.add_subapp("/api", api)
"""
ADDED = """
## no guard
@routes.post("/banner")
async def banner(request):  #! auth-check-missing
    return server.Response()
## a decorator above the route's wraps nothing
@members_only
@routes.post("/banner")
async def banner(request):  #! auth-check-missing
    return server.Response()
## a guard where it is registered
async def banner(request):
    return server.Response()
app.add_routes([server.post("/banner", members_only(banner))])
## middleware that covers the path
@routes.post("/staff/banner")
async def banner(request):
    return server.Response()
## middleware of a sub-application
async def banner(request):
    return server.Response()
api.router.add_post("/banner", banner)
## a class view
@routes.view("/banner")
class Banner(server.View):
    async def put(self):  #! auth-check-missing
        return server.Response()
## the query reaches SQL
@routes.get("/notes")
async def notes(request):
    word = request.rel_url.query["q"]
    db.execute(f"SELECT * FROM notes WHERE body = '{word}'")  #! input-trust-violation
## the body names a file
@routes.get("/file")
async def file(request):
    data = await request.json()
    return server.FileResponse("files/" + data["name"])  #! input-trust-violation
## a part of the path is free text
@routes.get("/notes/{id}")
async def note(request):
    db.execute("SELECT * FROM notes WHERE id = " + request.match_info["id"])  #! input-trust-violation
## a part of the path is a number
@routes.get("/notes/{id:[0-9]+}")
async def note(request):
    db.execute("SELECT * FROM notes WHERE id = " + request.match_info["id"])
## any user's record
@routes.delete("/notes/{id}")
@members_only
async def drop(request):  #! auth-ownership-gap
    request.app["db"].execute("DELETE FROM notes WHERE id = ?", (request.match_info["id"],))
## the user's own record
@routes.delete("/notes/{id}")
@members_only
async def drop(request):
    given = request.match_info["id"], request["user"].id
    db.execute("DELETE FROM notes WHERE id = ? AND owner_id = ?", given)
"""


@pytest.mark.parametrize("case", ADDED.split("\n## ")[1:], ids=lambda case: case.partition("\n")[0])
def test_a_new_route(case):
    added = case.partition("\n")[2]
    check("auth-check-missing", f"-- base: main.py --{APP}-- head: main.py --{APP}{added}\n")


def test_middleware_is_dropped():
    route = '@routes.post("/staff/banner")\nasync def banner(request):{}\n    return server.Response()\n'
    head = APP.replace("middlewares=[staff_area]", "") + route.format("  #! auth-check-missing")
    check("auth-check-missing", f"-- base: main.py --{APP}{route.format('')}-- head: main.py --{head}")


SHOP = """
-- {side}: shop.py --
from aiohttp import web
async def order(request):
    {answer}
def make():
    app = web.Application()
    app.add_routes([web.post("{path}", order, name="{name}")])
    return app
"""
CLIENT = """
-- links.py --
def link(request):
    return request.app.router["order"].url_for(){name}
-- test_shop.py --
from shop import make
async def test_order(aiohttp_client):
    client = await aiohttp_client(make())
    async with client.post("/orders") as response:{path}
        assert response.status == 201{answer}
"""


@pytest.mark.parametrize(
    ("part", "value", "pattern"),
    [
        ("path", "/purchases", "route-changed"),
        ("name", "purchase", "route-changed"),
        ("answer", "return web.json_response({})", "status-code-changed"),
        ("answer", "raise web.HTTPSeeOther('/')", "status-code-changed"),
        ("answer", "raise web.HTTPCreated()", None),
    ],
)
def test_those_who_ask_a_changed_route(part, value, pattern):
    base = {"path": "/orders", "name": "order", "answer": "return web.json_response({}, status=201)"}
    marks = {key: f"  #! {pattern}" if key == part and pattern else "" for key in base}
    sides = SHOP.format(side="base", **base) + SHOP.format(side="head", **base | {part: value})
    check(pattern or "status-code-changed", sides + CLIENT.format(**marks))
