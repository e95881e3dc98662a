import pytest

from tests.cases import check
from tests.web_apps import cases

ADDED_FLASK = """
## a route that moved is not new
@bp.post("/a")
@login_required
def a(): ...
#> then
@bp.post("/b")
@login_required
def a(): ...
## registered by a call
@login_required
def a(): ...  #! write-endpoint-added
def b(): ...
bp.add_url_rule("/a", "a", a, methods=["PATCH"])
bp.add_url_rule("/b", "b", b)
"""

ADDED_DJANGO = """
## an old view gets a URL
@login_required
def a(request):
    Pitch.objects.create()
#> then
@login_required
def a(request):  #! write-endpoint-added
    Pitch.objects.create()
urlpatterns += [path("a/", a)]
## a view class gains a method
class A(LoginRequiredMixin, View):
    def get(self, request): ...
urlpatterns += [path("a/", A.as_view())]
#> then
class A(LoginRequiredMixin, View):
    def get(self, request): ...
    def delete(self, request): ...  #! write-endpoint-added
urlpatterns += [path("a/", A.as_view())]
## a viewset is told once
class A(viewsets.ModelViewSet):  #! write-endpoint-added
    queryset = Pitch.objects.all()
    permission_classes = [permissions.IsAdminUser]
router.register("a", A)
"""

REPEATED_FLASK = """
## creations
@bp.post("/a")
@login_required
def a():  #! idempotency-missing
    if not Genre.query.get(request.json["genre"]):
        abort(404)
    db.session.add(Review(text=""))
@bp.post("/b")
@login_required
def b():
    db.session.add(Genre(name=request.json["name"]))
@bp.post("/c")
@login_required
def c():
    if Review.query.filter_by(user_id=current_user.id).first() is not None:
        abort(409)
    db.session.add(Review())
@bp.post("/d")
@login_required
def d():
    review = Review.query.filter_by(user_id=current_user.id).first()
    if review is None:
        db.session.add(Review())
## SQL text
@bp.post("/a")
@login_required
def a():  #! idempotency-missing
    conn.execute("INSERT INTO carts (note) VALUES (?)", ("",))
@bp.post("/b")
@login_required
def b():
    conn.execute("INSERT INTO carts (note) VALUES (?) ON CONFLICT DO NOTHING", ("",))
## a key in a header
SEEN = {}
from bank import gateway
@bp.post("/a")
@login_required
def a():
    SEEN.setdefault(request.headers["Idempotency-Key"], gateway.refund(1))
@bp.post("/b")
@login_required
def b():
    if request.json["ref"] in SEEN:
        return ""
    SEEN[request.json["ref"]] = gateway.refund(1)
@bp.post("/c")
@login_required
def c():  #! idempotency-missing
    gateway.refund(1)
"""

REPEATED_DJANGO = """
## a state stops the repeat
@staff_member_required
def a(request, pk):
    match = Match.objects.get(pk=pk)
    if match.state == "announced":
        return HttpResponse(status=409)
    send_mail("", "", "", [])
    match.state = "announced"
    match.save()
@login_required
@require_POST
def b(request):  #! idempotency-missing
    send_mail("", "", "", [])
urlpatterns += [path("a/<pk>", a), path("b/", b)]
## generic views
class A(LoginRequiredMixin, generic.CreateView):  #! idempotency-missing
    form_class = TeamForm
class B(LoginRequiredMixin, generic.CreateView):
    model = Pitch
urlpatterns += [path("a/", A.as_view()), path("b/", B.as_view())]
"""


@pytest.mark.parametrize("case", cases(flask=ADDED_FLASK, django=ADDED_DJANGO))
def test_write_endpoint_added(case):
    check("write-endpoint-added", case)


@pytest.mark.parametrize("case", cases(flask=REPEATED_FLASK, django=REPEATED_DJANGO))
def test_idempotency_missing(case):
    check("idempotency-missing", case)
