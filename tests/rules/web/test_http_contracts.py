import pytest

from tests.cases import check
from tests.web_apps import cases

MOVED_FLASK = """
## a slash that is not strict, or whose redirect is followed
@bp.get("/a")
def a(): ...
@bp.get("/b")
def b(): ...
#> then
@bp.get("/a/", strict_slashes=False)
def a(): ...
@bp.get("/b/")
def b(): ...
-- tests/test_a.py --
def test_a(client):
    client.get("/shop/a")
    client.get("/shop/b", follow_redirects=True)
    client.get("/shop/b")  #! route-changed
## no slash of the application is strict
@bp.post("/a/")
def a(): ...
#> then
@bp.post("/a")
def a(): ...
-- shop/urls.py --
def relax(app):
    app.url_map.strict_slashes = False
-- tests/test_a.py --
def test_a(client):
    client.post("/shop/a/")
## path
@bp.get("/genres/<int:id>")
def genre(id): ...
#> then
@bp.get("/kinds/<int:id>")
def genre(id): ...
-- tests/test_a.py --
URL = "/shop/genres/"
def test_a(client, id):
    client.get(f"/shop/genres/{id}?x=1")  #! route-changed
def test_b(client):
    client.get(URL + "3")  #! route-changed
def test_c(client):
    assert client.get("/shop/genres/3").status_code == 404
-- sdk.py --
import os, requests
BASE = os.environ["SHOP"]
def fetch(id, cache):
    requests.get(f"{BASE}/shop/genres/{id}")  #! route-changed
    requests.get("http://localhost:5000/shop/genres/%d" % id)  #! route-changed
    requests.get(f"https://music.example.org/shop/genres/{id}")
## method
@bp.route("/a", methods=["GET", "POST"])
def a(): ...
#> then
@bp.route("/a", methods=["GET", "PUT"])
def a(): ...
-- tests/test_a.py --
def test_a(client):
    client.get("/shop/a")
    client.post("/shop/a")  #! route-changed
## old path kept as an alias
@bp.get("/a")
def a(): ...
#> then
@bp.get("/a")
@bp.get("/b")
def a(): ...
-- tests/test_a.py --
def test_a(client):
    client.get("/shop/a")
## endpoint renamed
@bp.get("/a")
def first(): ...
@bp.get("/b")
def b():
    return redirect(url_for(".first"))
#> then
@bp.get("/a")
def second(): ...
@bp.get("/b")
def b():
    return redirect(url_for(".first"))  #! route-changed
-- shop/templates/base.html --
<a href="{{ url_for('shop.first') }}">  #! route-changed
<a href="{{ url_for('shop.b') }}">
## parameter renamed
@bp.get("/a/<id>")
def a(**kwargs): ...
#> then
@bp.get("/a/<key>")
def a(**kwargs): ...
-- shop/links.py --
from flask import url_for
def link():
    return url_for("shop.a", id=1)  #! route-changed
-- tests/test_a.py --
def test_a(client):
    client.get("/shop/a/1")
"""

MOVED_FASTAPI = """
## prefix
inner = APIRouter(prefix="/beds")
@inner.get("/{id}")
def bed(id: int): ...
router.include_router(inner)
#> then
inner = APIRouter(prefix="/plots")
@inner.get("/{id}")
def bed(id: int): ...
router.include_router(inner)
-- sdk.py --
import httpx
class Garden:
    def __init__(self):
        self._http = httpx.Client(base_url="http://garden/v1")
    def bed(self, id):
        return self._http.get(f"/beds/{id}")  #! route-changed
## removed
@router.delete("/beds")
def clear(who: Caller): ...
#> then
-- tests/test_a.py --
async def test_a(ac):
    await ac.delete("/v1/beds")  #! route-changed
    await ac.request("DELETE", "/v1/never")
"""

MOVED_DJANGO = r"""
## regular expressions with optional parts and alternatives
def a(request, **kwargs): ...
urlpatterns += [path("a/<int:pk>", a), path("b/old/b", a), path("c/c", a), path("d/", a), path("e", a)]
#> then
from django.urls import re_path
def a(request, **kwargs): ...
urlpatterns += [
    re_path(r"^a/(?P<pk>[0-9]+)(?:\.json)?/?$", a),
    re_path(r"^b/(?:old/)?b$", a),
    re_path(r"^c/s$|^c/c$", a),
    re_path(r"^d", a),
    re_path(r"^f/?$", a),
]
-- club/tests.py --
def test_a(client):
    client.get("/a/1")
    client.get("/b/old/b")
    client.get("/c/c")
    client.get("/d/")
    client.get("/e")  #! route-changed
## the application's namespace beside the instance's
def a(request): ...
urlpatterns += [path("", include(([path("a/", a, name="a")], "club"), namespace="us"))]
#> then
def a(request): ...
urlpatterns += [path("", include(([path("a/", a, name="a")], "club"), namespace="eu"))]
-- club/tests.py --
from django.urls import reverse
def test_a():
    reverse("club:a")
    reverse("us:a")  #! route-changed
-- club/templates/a.html --
{% url 'club:a' %}
## a method moves to the action's mapping, which shares its permissions
class A(viewsets.ViewSet):
    @action(["put", "post", "delete"], False, permission_classes=[permissions.IsAdminUser])
    def pin(self, request): ...
router.register("a", A, "a")
#> then
class A(viewsets.ViewSet):
    @action(["post"], False, permission_classes=[permissions.IsAdminUser])
    def pin(self, request): ...
    @pin.mapping.delete
    def unpin(self, request): ...
router.register("a", A, "a")
-- club/tests.py --
def test_a(client):
    client.delete("/api/a/pin/")
    client.put("/api/a/pin/")  #! route-changed
## name and path
def a(request): ...
urlpatterns += [path("a/<int:pk>/", a, name="old-name"), path("b/", a, name="b")]
#> then
def a(request): ...
urlpatterns += [path("a/<int:pk>/", a, name="new-name"), path("c/", a, name="b")]
-- club/tests.py --
from django.test import TestCase
from django.urls import reverse
class T(TestCase):
    def test_a(self):
        url = reverse("old-name", args=[1])  #! route-changed
        self.client.get(url)
        self.client.get("/a/1/")
        self.client.get(reverse("b"))
        self.client.get("/b/")  #! route-changed
-- club/templates/a.html --
{% url 'old-name' 1 %}  #! route-changed
## a namespace around the entries above it only
def a(request): ...
urlpatterns += [path("a/", a, name="a")]
#> then
def a(request): ...
urlpatterns = [path("", include((urlpatterns, "club")))]
urlpatterns += [path("a/", a, name="a")]
-- club/tests.py --
from django.urls import reverse
def test_a():
    reverse("a")
## router prefix
class A(viewsets.ReadOnlyModelViewSet):
    queryset = Pitch.objects.all()
router.register("pitches", A)
#> then
class A(viewsets.ReadOnlyModelViewSet):
    queryset = Pitch.objects.all()
router.register("grounds", A)
-- club/tests.py --
from django.urls import reverse
def test_a(client):
    client.get("/api/pitches/3/")  #! route-changed
    client.get(reverse("pitch-list"))
"""

STATUS_FLASK = """
## success and error
@bp.route("/a", methods=["GET", "POST"])
def a():
    if request.method == "POST":
        if not request.json:
            abort(400)
        return jsonify(ok=1)
    return ""
#> then
@bp.route("/a", methods=["GET", "POST"])
def a():
    if request.method == "POST":
        if not request.json:
            abort(422)
        return jsonify(ok=1), 201
    return ""
-- tests/test_a.py --
from http import HTTPStatus
def test_a(client):
    response = client.post("/shop/a", json={"a": 1})
    assert response.status_code == HTTPStatus.OK  #! status-code-changed
    assert response.status_code in (200, 201)
    response = client.get("/shop/a")
    assert response.status_code == 200
    assert 400 == client.post("/shop/a").status_code  #! status-code-changed
## the old code is still possible
@bp.get("/a")
def a():
    return ""
#> then
@bp.get("/a")
def a():
    if request.args:
        return "", 202
    return ""
-- tests/test_a.py --
def test_a(client):
    assert client.get("/shop/a").status_code == 200
## every branch answers or aborts
@bp.get("/a")
def a():
    return ""
#> then
@bp.get("/a")
def a():
    if request.args:
        return "", 202
    else:
        abort(400)
-- tests/test_a.py --
def test_a(client):
    assert client.get("/shop/a").status_code == 200  #! status-code-changed
## a client branches on it
@bp.get("/a")
def a():
    return {}, 404
#> then
@bp.get("/a")
def a():
    return {}, 410
-- sdk.py --
import requests
def exists(base):
    code = requests.get(f"{base}/shop/a").status_code
    return code != 404  #! status-code-changed
"""

STATUS_DJANGO = """
## the flags of a redirect
def a(request):
    return HttpResponse(status=301)
def b(request):
    return HttpResponse(status=308)
def c(request):
    return redirect("/theme/")
urlpatterns += [path("a/", a), path("b/", b), path("c/", c)]
#> then
def a(request):
    return redirect("/theme/", permanent=request.is_secure())
def b(request):
    return redirect("/theme/", permanent=True, preserve_request=True)
def c(request):
    return redirect("/theme/", permanent=True)
urlpatterns += [path("a/", a), path("b/", b), path("c/", c)]
-- club/tests.py --
def test_a(client):
    assert client.get("/a/").status_code == 301
    assert client.get("/b/").status_code == 308
    assert client.get("/c/").status_code == 302  #! status-code-changed
## the first authenticator decides between 401 and 403
class A(generics.GenericAPIView):
    def get(self, request):
        raise PermissionDenied
class B(generics.GenericAPIView):
    def get(self, request):
        raise PermissionDenied
class C(generics.GenericAPIView):
    def get(self, request):
        return Response(status=403) if request.user.is_anonymous else Response()
urlpatterns += [path("a/", A.as_view()), path("b/", B.as_view()), path("c/", C.as_view())]
#> then
from rest_framework import authentication, exceptions
class A(generics.GenericAPIView):
    def get(self, request):
        raise exceptions.AuthenticationFailed
class B(generics.GenericAPIView):
    authentication_classes = [authentication.TokenAuthentication]
    def get(self, request):
        raise exceptions.NotAuthenticated
class C(generics.GenericAPIView):
    permission_classes = [permissions.IsAuthenticated]
    def get(self, request):
        return Response()
urlpatterns += [path("a/", A.as_view()), path("b/", B.as_view()), path("c/", C.as_view())]
-- club/tests.py --
def test_a(client):
    assert client.get("/a/").status_code == 403
    assert client.get("/b/").status_code == 403  #! status-code-changed
    assert client.get("/c/").status_code == 403
## through reverse and a helper
@api_view(["GET"])
def a(request):
    return Response(status=status.HTTP_204_NO_CONTENT)
urlpatterns += [path("a/", a, name="a")]
#> then
@api_view(["GET"])
def a(request):
    return Response({})
urlpatterns += [path("a/", a, name="a")]
-- club/tests.py --
from django.test import TestCase
from django.urls import reverse
class T(TestCase):
    def setUp(self):
        self.url = reverse("a")
    def fetch(self):
        return self.client.get(self.url)
    def test_a(self):
        self.assertEqual(self.fetch().status_code, 204)  #! status-code-changed
## a page becomes a redirect
def a(request):
    return HttpResponse()
urlpatterns += [path("a/", a)]
#> then
def a(request):
    return redirect("/theme/")
urlpatterns += [path("a/", a)]
-- club/tests.py --
def test_a(client):
    assert client.get("/a/").status_code == 200  #! status-code-changed
    assert client.get("/a/", follow=True).status_code == 200
"""


@pytest.mark.parametrize("case", cases(flask=MOVED_FLASK, fastapi=MOVED_FASTAPI, django=MOVED_DJANGO))
def test_route_changed(case):
    check("route-changed", case)


@pytest.mark.parametrize("case", cases(flask=STATUS_FLASK, django=STATUS_DJANGO))
def test_status_code_changed(case):
    check("status-code-changed", case)


def test_error_shape_unchecked():
    check(
        "error-shape-unchecked",
        """
        -- base: feed.py --
        import requests
        def old(url):
            return requests.get(url).json()["a"]
        -- head: feed.py --
        import aiohttp, httpx, requests
        def old(url):
            return requests.get(url, timeout=1).json()["a"]
        def through_a_variable(url):
            body = requests.post(url).json()
            first = body.get("a")  #! error-shape-unchecked
            return first, body["b"]
        async def with_a_client(url):
            async with httpx.AsyncClient() as client:
                response = await client.get(url)
            return response.json()["a"]  #! error-shape-unchecked
        async def with_a_session(url):
            async with aiohttp.ClientSession() as session, session.get(url) as response:
                return (await response.json())["a"]  #! error-shape-unchecked
        class Feed:
            def __init__(self):
                self.session = requests.Session()
            def _get(self, url):
                response = self.session.get(url)
                response.raise_for_status()
                return response
            def checked_by_a_helper(self):
                return self._get("/a").json()["a"]
            def unchecked(self):
                return self.session.get("/a").json()["a"]  #! error-shape-unchecked
        def branches(url):
            response = requests.get(url)
            return response.json()["a"] if response.ok else None
        def whole(url):
            return requests.get(url).json()
        -- head: tests/test_feed.py --
        import requests
        def test_a(url):
            assert requests.get(url).json()["a"]
        """,
    )
