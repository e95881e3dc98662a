import pytest

from tests.cases import check
from tests.web_apps import cases

FLASK = """
## a decorator that guards nothing
def timed(view):
    @wraps(view)
    def run(*args, **kwargs):
        return view(*args, **kwargs)
    return run
@bp.post("/banner")
@timed
def banner():  #! auth-check-missing
    return ""
## a guard under any name
def vetted(view):
    @wraps(view)
    def run(*args, **kwargs):
        if g.member is None:
            return redirect(url_for("auth.login"))
        return view(*args, **kwargs)
    return run
@bp.post("/banner")
@vetted
def banner():
    return ""
## a guard above the route wraps nothing
@login_required
@bp.post("/banner")
def banner():  #! auth-check-missing
    return ""
## inline check
@bp.post("/banner")
def banner():
    if "uid" not in session:
        return jsonify(error="no"), 401
    return ""
## check in a helper
def _who():
    if request.headers.get("X-Key") != os.environ["KEY"]:
        abort(403)
@bp.post("/banner")
def banner():
    _who()
    return ""
## a refusal that is not about the caller
@bp.post("/banner")
def banner():  #! auth-check-missing
    if os.path.exists("frozen"):
        abort(403)
    return ""
## members are sent away, not strangers
@bp.post("/banner")
def banner():  #! auth-check-missing
    if current_user.is_authenticated:
        return redirect("/")
## hook of the blueprint
admin = Blueprint("admin", __name__)
@admin.before_request
@login_required
def everything():
    pass
@admin.post("/banner")
def banner():
    return ""
## hook of another blueprint
admin = Blueprint("admin", __name__)
@admin.before_request
def everything():
    if not current_user.is_authenticated:
        abort(401)
@bp.post("/banner")
def banner():  #! auth-check-missing
    return ""
## hook for other paths
@bp.before_app_request
def gate():
    if request.path.startswith("/admin") and not current_user.is_authenticated:
        abort(401)
@bp.post("/banner")
def banner():  #! auth-check-missing
    return ""
## hook that only loads the user
@bp.before_app_request
def load_logged_in_user():
    g.user = session.get("uid")
@bp.post("/banner")
def banner():  #! auth-check-missing
    return ""
## hook removed
@bp.before_request
def gate():
    if not g.user:
        abort(401)
@bp.post("/banner")
def banner():
    return ""
#> then
@bp.post("/banner")
def banner():  #! auth-check-missing
    return ""
## guard moved to a hook
@bp.post("/banner")
@login_required
def banner():
    return ""
#> then
@bp.before_request
def gate():
    if not g.user:
        abort(401)
@bp.post("/banner")
def banner():
    return ""
## guard lost while the owner check stays
@bp.delete("/reviews/<int:id>")
@login_required
def drop(id):
    if db.session.get(Review, id).user_id != current_user.id:
        abort(403)
#> then
@bp.delete("/reviews/<int:id>")
def drop(id):  #! auth-check-missing
    if db.session.get(Review, id).user_id != current_user.id:
        abort(403)
## open before, and renamed
@bp.post("/banner")
def banner():
    return ""
#> then
@bp.post("/banner")
def set_banner():
    return "", 200
## method views
class Open(MethodView):
    def get(self):
        return ""
    def post(self):  #! auth-check-missing
        return ""
class Shut(MethodView):
    decorators = [login_required]
    def post(self):
        return ""
bp.add_url_rule("/open", view_func=Open.as_view("open"))
bp.add_url_rule("/shut", view_func=Shut.as_view("shut"))
## optional token
from flask_jwt_extended import jwt_required
@bp.post("/banner")
@jwt_required(optional=True)
def banner():  #! auth-check-missing
    return ""
## signed and unsigned callbacks
import hmac
@bp.post("/hooks/bank")
def bank():
    if not hmac.compare_digest(request.headers["X-Mac"], hmac.new(b"k", request.data).hexdigest()):
        abort(400)
@bp.post("/hooks/post")
def parcels():  #! auth-check-missing
    return ""
## public by design
@bp.post("/password/forgot")
def forgot(): ...
@bp.post("/reset/<token>")
def reset(token): ...
@bp.post("/auth/register")
def register(): ...
@bp.post("/sessions")
def open_session():
    User.query.first().check_password(request.json["password"])
## only named like a public route
@bp.post("/courses/<int:course_id>/register")
def register(course_id): ...  #! auth-check-missing
@bp.post("/devices/register")
def register_device(): ...  #! auth-check-missing
@bp.delete("/tokens/<int:id>")
def revoke_token(id): ...  #! auth-check-missing
## a GET that writes
@bp.get("/purge")
def purge():  #! auth-check-missing
    Genre.query.delete()
    db.session.commit()
@bp.get("/genres")
def genres():
    return Genre.query.all()
## a read route starts to take POST
@bp.route("/banner")
def banner(): ...
#> then
@bp.route("/banner", methods=["GET", "POST"])
def banner(): ...  #! auth-check-missing
"""

FASTAPI = """
## what we cannot read may be a guard
import gatehouse
from slowapi import limiter
from starlette.authentication import requires
def visitor(x_pass: str = Header()):
    return gatehouse.verify_id_token(x_pass)
@router.post("/a")
@requires("member")
def a(request: Request): ...
@router.post("/b")
def b(who=Depends(gatehouse.Turnstile())): ...  #! auth-check-missing note
@router.post("/c")
def c(who=Depends(visitor)): ...  #! auth-check-missing note
@router.post("/d")
@limiter.limit("1/minute")
def d(): ...  #! auth-check-missing warning
## a guard gives way to an unknown one, and one that guarded routes have too is none
from gatehouse import policy, sparkle
@router.post("/a")
def a(who: Caller): ...
#> then
from gatehouse import policy, sparkle
@router.post("/a")
@policy("a")
def a(): ...  #! auth-check-missing note
@router.post("/b")
@sparkle
def b(who: Caller): ...
@router.post("/c")
@sparkle
def c(): ...  #! auth-check-missing warning
## only the database
@router.post("/water")
def water(db: Db): ...  #! auth-check-missing
## an alias, and a dependency of a dependency
@router.post("/water")
def water(who: Caller): ...
@router.post("/feed", dependencies=[Depends(boss)])
def feed(): ...
## guard on the inclusion
inner = APIRouter()
@inner.post("/water")
def water(): ...
router.include_router(inner, dependencies=[Depends(boss)])
## guard dropped from the inclusion
inner = APIRouter()
@inner.post("/water")
def water(): ...
router.include_router(inner, dependencies=[Depends(boss)])
#> then
inner = APIRouter()
@inner.post("/water")
def water(): ...  #! auth-check-missing
router.include_router(inner)
## a mounted application inherits no dependencies
from fastapi import FastAPI
outer = FastAPI(dependencies=[Depends(boss)])
inner = APIRouter()
@inner.post("/water")
def water(): ...
outer.include_router(inner)
#> then
from fastapi import FastAPI
outer = FastAPI(dependencies=[Depends(boss)])
inner = APIRouter()
@inner.post("/water")
def water(): ...  #! auth-check-missing
outer.mount("/inner", inner)
## a mounted application keeps its own dependencies
from fastapi import FastAPI
inner = FastAPI(dependencies=[Depends(boss)])
@inner.post("/water")
def water(): ...
router.mount("/inner", inner)
## a plain Starlette route solves no dependencies
inner = APIRouter(dependencies=[Depends(boss)])
def water(request): ...
inner.add_api_route("/water", water, methods=["POST"])
#> then
inner = APIRouter(dependencies=[Depends(boss)])
def water(request): ...  #! auth-check-missing
inner.add_route("/water", water, methods=["POST"])
## an optional user
def get_current_user_or_none(token: str = Header("")):
    if not token:
        return None
    return token
@router.post("/water")
def water(user=Depends(get_current_user_or_none)): ...  #! auth-check-missing
## a callable class
class Needs:
    def __init__(self, level): ...
    def __call__(self, request: Request):
        if request.state.role != "x":
            raise HTTPException(403)
@router.post("/water", dependencies=[Depends(Needs(3))])
def water(): ...
## middleware
from api.main import app
@app.middleware("http")
async def gate(request, call_next):
    if request.url.path.startswith("/v1/open"):
        return await call_next(request)
    if "authorization" not in request.headers:
        return JSONResponse({}, status_code=401)
    return await call_next(request)
@router.post("/water")
def water(): ...
@router.post("/open/feed")
def feed(): ...  #! auth-check-missing
## a refusal becomes a condition
@router.post("/water")
def water(user: Caller):
    if not user.is_superuser:
        raise HTTPException(403)
    print("wet")
#> then
@router.post("/water")
def water(user: Caller):
    if user.is_superuser:
        print("wet")
## role lost, login kept
@router.post("/water", dependencies=[Depends(boss)])
def water(user: Caller): ...
#> then
@router.post("/water")
def water(user: Caller): ...  #! auth-check-missing
"""

DJANGO = """
## a mixin of an unknown library may be a guard
from tenants.mixins import InsidersMixin
class A(InsidersMixin, View):
    def post(self, request): ...  #! auth-check-missing note
urlpatterns += [path("a/", A.as_view())]
## function views
@csrf_exempt
def a(request):  #! auth-check-missing
    if request.method == "POST":
        return HttpResponse()
@require_POST
def b(request): ...
@require_POST
def c(request):
    if not request.user.is_authenticated:
        return redirect("/")
def d(request):
    return HttpResponse()
urlpatterns += [path("a/", a), path("b/", login_required(b)), path("c/", c), path("d/", d)]
## class views
class A(View):
    def post(self, request): ...  #! auth-check-missing
class B(LoginRequiredMixin, View):
    def post(self, request): ...
@method_decorator(login_required, name="dispatch")
class C(View):
    def post(self, request): ...
@method_decorator(login_required, name="get")
class D(View):
    def get(self, request): ...
    def post(self, request): ...  #! auth-check-missing
class E(generic.CreateView):  #! auth-check-missing
    model = Pitch
urlpatterns += [path("a/", A.as_view()), path("b/", B.as_view()), path("c/", C.as_view())]
urlpatterns += [path("d/", D.as_view()), path("e/", E.as_view())]
## a guarded callee, and a view that Django guards
from django.contrib.auth.views import PasswordChangeView
@login_required
def create(request): ...
@require_POST
def a(request):
    return create(request)
class B(PasswordChangeView): ...
urlpatterns += [path("a/", a), path("b/", B.as_view())]
## an old entry whose view can now be resolved
import vendor
@require_POST
def a(request): ...
urlpatterns += [path("a/", vendor.a)]
#> then
@require_POST
def a(request): ...
urlpatterns += [path("a/", a)]
## mixin dropped
class A(LoginRequiredMixin, View):
    def post(self, request): ...
urlpatterns += [path("a/", A.as_view())]
#> then
class A(View):
    def post(self, request): ...  #! auth-check-missing
urlpatterns += [path("a/", A.as_view())]
## wrapper dropped from the table
@require_POST
def a(request): ...
urlpatterns += [path("a/", login_required(a))]
#> then
@require_POST
def a(request): ...  #! auth-check-missing
urlpatterns += [path("a/", a)]
## middleware
@require_POST
def a(request): ...
urlpatterns += [path("a/", a)]
-- site/more.py --
MIDDLEWARE = ["django.contrib.auth.middleware.LoginRequiredMiddleware"]
## viewsets
class Open(viewsets.ModelViewSet):  #! auth-check-missing
    queryset = Pitch.objects.all()
class Read(viewsets.ReadOnlyModelViewSet):
    queryset = Pitch.objects.all()
class Shut(viewsets.ModelViewSet):
    queryset = Pitch.objects.all()
    permission_classes = (permissions.IsAuthenticatedOrReadOnly,)
    @action(detail=True, methods=["post"], permission_classes=[permissions.AllowAny])
    def mow(self, request, pk): ...  #! auth-check-missing
router.register("open", Open)
router.register("read", Read)
router.register("shut", Shut)
## default permission, and an opt-out
@api_view(["POST"])
def a(request): ...
@api_view(["POST"])
@permission_classes([])
def b(request): ...  #! auth-check-missing
urlpatterns += [path("a/", a), path("b/", b)]
-- site/more.py --
REST_FRAMEWORK = {"DEFAULT_PERMISSION_CLASSES": ("rest_framework.permissions.IsAuthenticated",)}
## the guards setting
from sso import badge
@badge
@require_POST
def a(request): ...
urlpatterns += [path("a/", a)]
-- blastradius.toml --
guards = ["sso.badge"]
"""


@pytest.mark.parametrize("case", cases(flask=FLASK, fastapi=FASTAPI, django=DJANGO))
def test_auth_check_missing(case):
    check("auth-check-missing", case)


PERMISSIONS = """
-- club/access.py --
from rest_framework.permissions import AllowAny, BasePermission, IsAdminUser, IsAuthenticated
class IsOwner(BasePermission):
    def has_object_permission(self, request, view, obj):
        return obj.owner == request.user
class SignedInOwner(IsOwner, IsAuthenticated): ...
class Member(IsAuthenticated):
    def has_object_permission(self, request, view, obj):
        return request.user in obj.members
class Anyone(IsAuthenticated):
    def has_permission(self, request, view):
        return True
class IsAnonymous(BasePermission):
    def has_permission(self, request, view):
        return request.user.is_anonymous
Lenient = IsAuthenticated | AllowAny
-- club/urls.py --
from django.urls import path
from club.views import Notes
urlpatterns = [path("notes/<pk>/", Notes.as_view())]
"""
VIEW = """
-- {side}: club/views.py --
from rest_framework import generics
from club.access import *
class Notes(generics.{base}APIView):{mark}
    permission_classes = [{permissions}]
    {body}
"""


@pytest.mark.parametrize(
    ("base", "permissions", "body", "is_open"),
    [
        ("Create", "IsOwner", "", True),
        ("Create", "Member", "", False),
        ("Create", "SignedInOwner", "", False),
        ("Create", "Anyone", "", True),
        ("Destroy", "IsOwner", "", False),
        ("Destroy", "IsOwner", "def get_object(self): return Note.objects.get()", True),
        ("Destroy", "IsOwner", "def get_object(self): return super().get_object()", False),
        ("Create", "IsOwner", "def perform_create(self, s): self.check_object_permissions(1, s)", False),
        ("Create", "IsAuthenticated | AllowAny", "", True),
        ("Create", "Lenient", "", True),
        ("Create", "IsAdminUser | IsOwner", "", True),
        ("Destroy", "IsAdminUser | IsOwner", "", False),
        ("Create", "IsAuthenticated | IsAdminUser", "", False),
        ("Create", "IsAuthenticated & AllowAny", "", False),
        ("Create", "~IsAuthenticated", "", True),
        ("Create", "~IsAnonymous", "", False),
        ("Create", "~(IsAnonymous | IsAdminUser)", "", False),
        ("Create", "~(IsAnonymous & IsAdminUser)", "", True),
    ],
)
def test_permissions_count_only_where_they_can_refuse(base, permissions, body, is_open):
    mark = "  #! auth-check-missing" * is_open
    before = VIEW.format(side="base", base=base, mark="", permissions="IsAuthenticated", body=body)
    after = VIEW.format(side="head", base=base, mark=mark, permissions=permissions, body=body)
    check("auth-check-missing", PERMISSIONS + before + after)


@pytest.mark.parametrize(
    ("was", "now", "is_weaker"),
    [("IsAdminUser", "IsAuthenticated", True), ("IsAuthenticated", "IsAdminUser", False)],
)
def test_a_login_does_not_replace_a_role(was, now, is_weaker):
    mark = "  #! auth-check-missing" * is_weaker
    before = VIEW.format(side="base", base="Create", mark="", permissions=was, body="")
    after = VIEW.format(side="head", base="Create", mark=mark, permissions=now, body="")
    check("auth-check-missing", PERMISSIONS + before + after)


def test_application_without_guards_and_routes_of_tests_are_left_alone():
    check(
        "auth-check-missing",
        """
        -- app.py --
        from flask import Flask
        app = Flask(__name__)
        @app.post("/a")
        def a(): ...
        -- head: more.py --
        from app import app
        @app.post("/b")
        def b(): ...
        -- head: tests/test_app.py --
        from flask_login import login_required
        from app import app
        @app.post("/c")
        @login_required
        def c(): ...
        """,
    )
