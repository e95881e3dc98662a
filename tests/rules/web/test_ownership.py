import pytest

from tests.cases import check
from tests.web_apps import cases

FLASK = """
## a user handed in by a decorator
def token_required(view):
    @wraps(view)
    def run(*args, **kwargs):
        who = User.query.filter_by(email=request.headers.get("Authorization")).first()
        if who is None:
            return {}, 401
        return view(who, *args, **kwargs)
    return run
@bp.delete("/a/<int:id>")
@token_required
def a(who, id):
    db.session.delete(Review.query.filter_by(id=id, user_id=who.id).one())
@bp.delete("/b/<int:id>")
@token_required
def b(who, id):  #! auth-ownership-gap
    db.session.delete(Review.query.filter_by(id=id).one())
## a helper that gives the user
def me():
    if "uid" not in session:
        abort(401)
    return db.get_or_404(User, session["uid"])
@bp.delete("/a/<int:id>")
def a(id):
    user = me()
    review = db.session.get(Review, id)
    if review not in user.reviews:
        abort(404)
    db.session.delete(review)
@bp.delete("/b/<int:id>")
def b(id):  #! auth-ownership-gap
    me()
    db.session.delete(db.session.get(Review, id))
## a helper that finds the user by a token
TOKENS = {}
def caller():
    name = TOKENS.get(request.headers.get("X-Token"))
    if name is None:
        abort(401)
    return name
@bp.delete("/a/<int:id>")
def a(id):
    db.session.delete(Review.query.filter_by(id=id, user_id=caller()).one())
## a role from a decorator's argument
def needs(level):
    def wrap(view):
        def run(*args, **kwargs):
            if g.user.role != level:
                abort(403)
            return view(*args, **kwargs)
        return run
    return wrap
def staff(view):
    def run(*args, **kwargs):
        if g.user.kind != "admin":
            abort(403)
    return run
@bp.delete("/a/<int:id>")
@login_required
@needs("mod")
def a(id):
    db.session.delete(db.session.get(Review, id))
@bp.delete("/b/<int:id>")
@login_required
@staff
def b(id):
    db.session.delete(db.session.get(Review, id))
## a method of the model judges
@bp.delete("/a/<int:id>")
@login_required
def a(id):
    review = db.session.get(Review, id)
    if not review.editable_by(current_user):
        abort(403)
    db.session.delete(review)
## an SQL lookup before the write
@bp.delete("/a/<int:id>")
@login_required
def a(id):
    row = conn.execute("SELECT * FROM carts WHERE id = ? AND owner_id = ?", (id, g.user)).fetchone()
    if row is None:
        abort(404)
    conn.execute("DELETE FROM carts WHERE id = ?", (id,))
## by id alone, though the user is recorded
@bp.put("/reviews/<int:id>")
@login_required
def edit(id):  #! auth-ownership-gap
    review = Review.query.get_or_404(id)
    review.text = request.json["text"]
    review.edited_by = current_user.id
    db.session.commit()
## tied in the query, in a test, or in a helper
def _mine(id):
    review = db.get_or_404(Review, id)
    if review.user_id != g.user.id:
        abort(403)
    return review
@bp.delete("/a/<int:id>")
@login_required
def a(id):
    Review.query.filter_by(id=id, user_id=current_user.id).delete()
    db.session.commit()
@bp.delete("/b/<int:id>")
@login_required
def b(id):
    review = Review.query.get(id)
    if review.user_id != session["uid"]:
        abort(404)
    db.session.delete(review)
    db.session.commit()
@bp.delete("/c/<int:id>")
@login_required
def c(id):
    db.session.delete(_mine(id))
    db.session.commit()
## id in the body, change in a service
def remove(review_id):
    db.session.delete(db.session.get(Review, review_id))
    db.session.commit()
@bp.post("/reviews/remove")
@login_required
def drop():  #! auth-ownership-gap
    data = request.get_json()
    remove(data["id"])
## nobody's record, a vote, a new record, one's own profile
@bp.delete("/genres/<int:id>")
@login_required
def a(id):
    db.session.delete(Genre.query.get(id))
    db.session.commit()
@bp.post("/reviews/<int:id>/vote")
@login_required
def b(id):
    review = Review.query.get(id)
    review.votes += 1
    db.session.commit()
@bp.post("/reviews/<int:id>/copy")
@login_required
def c(id):
    copy = Review(text=Review.query.get(id).text)
    copy.votes = 0
    db.session.add(copy)
    db.session.commit()
@bp.put("/me")
@login_required
def d():
    user = User.query.get(current_user.id)
    user.email = request.json["email"]
    db.session.commit()
## another user's account
@bp.put("/users/<int:user_id>")
@login_required
def edit(user_id):  #! auth-ownership-gap
    User.query.get(user_id).email = request.json["email"]
    db.session.commit()
## role checked inline
@bp.delete("/reviews/<int:id>")
@login_required
def drop(id):
    if not current_user.is_admin:
        abort(403)
    db.session.delete(Review.query.get(id))
    db.session.commit()
## SQL text
@bp.put("/carts/<int:id>")
@login_required
def a(id):  #! auth-ownership-gap
    with conn:
        conn.execute("UPDATE carts SET note = ? WHERE id = ?", (request.json["note"], id))
@bp.delete("/carts/<int:id>")
@login_required
def b(id):
    with conn:
        conn.execute("DELETE FROM carts WHERE id = ? AND owner_id = ?", (id, g.user["id"]))
## a store in memory
DRAFTS = {1: {"owner": "ada"}}
@bp.delete("/a/<int:id>")
@login_required
def a(id):  #! auth-ownership-gap
    del DRAFTS[id]
@bp.delete("/b/<int:id>")
@login_required
def b(id):
    if DRAFTS[id]["owner"] != session["name"]:
        abort(403)
    DRAFTS.pop(id)
## owner check dropped from a helper
def load(id):
    return Review.query.filter_by(id=id, user_id=current_user.id).one()
@bp.delete("/reviews/<int:id>")
@login_required
def drop(id):
    db.session.delete(load(id))
#> then
def load(id):
    return Review.query.filter_by(id=id).one()
@bp.delete("/reviews/<int:id>")
@login_required
def drop(id):  #! auth-ownership-gap
    db.session.delete(load(id))
## inline owner check dropped
@bp.delete("/reviews/<int:id>")
@login_required
def drop(id):
    review = Review.query.get(id)
    if review.user_id != current_user.id:
        abort(403)
    db.session.delete(review)
#> then
@bp.delete("/reviews/<int:id>")
@login_required
def drop(id):  #! auth-ownership-gap
    review = Review.query.get(id)
    db.session.delete(review)
"""

FASTAPI = """
## a plain token dependency
def check_key(x_api_key: str = Header()):
    if x_api_key != "k":
        raise HTTPException(401)
@router.delete("/a/{id}", dependencies=[Depends(check_key)])
def a(id: int, db: Db):
    db.delete(db.get(Plant, id))
## an injected service
class Garden:
    def __init__(self, db):
        self.db = db
    def uproot(self, id):
        self.db.delete(self.db.get(Plant, id))
        self.db.commit()
    def replant(self):
        self.db.add(Plant())
        self.db.commit()
def garden(db: Db):
    return Garden(db)
@router.delete("/a/{id}")
def a(id: int, who: Caller, g: Garden = Depends(garden)):  #! auth-ownership-gap
    g.uproot(id)
@router.post("/b")
def b(who: Caller, g=Depends(garden)):  #! transaction-missing
    g.replant()
    g.replant()
## statements
@router.delete("/a/{id}")
def a(id: int, who: Caller, db: Db):  #! auth-ownership-gap
    db.exec(delete(Plant).where(Plant.id == id))
@router.delete("/b/{id}")
def b(id: int, who: Caller, db: Db):
    db.exec(delete(Plant).where(Plant.id == id, Plant.owner_id == who.id))
@router.delete("/c/{id}", dependencies=[Depends(boss)])
def c(id: int, db: Db):
    db.delete(db.get(Plant, id))
@router.put("/d/{id}")
async def d(id: int, name: str, who: Caller, db: Db):  #! auth-ownership-gap
    result = await db.execute(select(Plant).where(Plant.id == id))
    plant = result.scalar_one()
    plant.name = name
## records from dependencies
def any_plant(id: int, db: Db):
    return db.get(Plant, id)
def own_plant(who: Caller, plant=Depends(any_plant)):
    if plant.owner_id != who.id:
        raise HTTPException(404)
    return plant
@router.delete("/a/{id}")
def a(who: Caller, db: Db, plant=Depends(any_plant)):  #! auth-ownership-gap
    db.delete(plant)
@router.delete("/b/{id}")
def b(db: Db, plant=Depends(own_plant)):
    db.delete(plant)
## the owner or a superuser, and then nobody is asked
@router.delete("/a/{id}")
def a(id: int, who: Caller, db: Db):
    plant = db.get(Plant, id)
    if not who.is_superuser and plant.owner_id != who.id:
        raise HTTPException(403)
    db.delete(plant)
#> then
@router.delete("/a/{id}")
def a(id: int, who: Caller, db: Db):  #! auth-ownership-gap
    plant = db.get(Plant, id)
    db.delete(plant)
## an owner that the request names
@router.delete("/a/{id}")
def a(id: int, user_id: int, who: Caller, db: Db):  #! auth-ownership-gap
    db.delete(db.query(Plant).filter_by(id=id, owner_id=user_id).one())
"""

DJANGO = """
## json bodies and keyword arguments
import json
class A(LoginRequiredMixin, View):
    def post(self, request, *args, **kwargs):  #! auth-ownership-gap
        Team.objects.get(pk=kwargs["pk"]).delete()
@login_required
def b(request):  #! auth-ownership-gap
    team = Team.objects.filter(id=json.loads(request.body)["id"]).first()
    team.name = ""
    team.save()
@login_required
def c(request, pk):
    team = Team.objects.get(pk=pk)
    if team.captain_id != request.user.id:
        return HttpResponseForbidden()
    team.delete()
urlpatterns += [path("a/<pk>", A.as_view()), path("b", b), path("c/<pk>", c)]
## a check that the record makes through its base class
from django.db import models
class Owned(models.Model):
    user = models.ForeignKey("auth.User", models.CASCADE)
    def raise_unless_own(self, viewer):
        if self.user != viewer:
            raise PermissionDenied
class Kit(Owned):
    def raise_unless_own(self, viewer):
        super().raise_unless_own(viewer)
@login_required
def a(request, pk):
    kit = get_object_or_404(Kit, pk=pk)
    kit.raise_unless_own(request.user)
    kit.delete()
urlpatterns += [path("a/<pk>", a)]
## a viewset whose queryset is the user's
class A(viewsets.ModelViewSet):
    serializer_class = TeamSerializer
    permission_classes = [permissions.IsAuthenticated]
    def get_queryset(self):
        return self.request.user.team_set.all()
    def perform_create(self, serializer):
        serializer.save(captain=self.request.user)
router.register("a", A, basename="a")
## forms, updates and parents
@login_required
def a(request, pk):  #! auth-ownership-gap
    form = TeamForm(request.POST, instance=get_object_or_404(Team, pk=pk))
    if form.is_valid():
        form.save()
@login_required
def b(request, pk):  #! auth-ownership-gap
    Match.objects.filter(pk=pk).update(state="off")
@login_required
def c(request, team, pk):
    team = get_object_or_404(Team, pk=team, captain=request.user)
    team.match_set.get(pk=pk).delete()
@login_required
def d(request, pk):
    request.user.team_set.filter(pk=pk).delete()
@permission_required("club.delete_team")
def e(request, pk):
    Team.objects.get(pk=pk).delete()
@login_required
def f(request, pk):
    team = Team.objects.get(pk=pk)
    if not request.user.has_perm("delete", team):
        raise PermissionDenied
    team.delete()
urlpatterns += [path("a/<pk>", a), path("b/<pk>", b), path("c/<team>/<pk>", c), path("d/<pk>", d)]
urlpatterns += [path("e/<pk>", e), path("f/<pk>", f)]
## generic views
class A(LoginRequiredMixin, generic.DeleteView):  #! auth-ownership-gap
    model = Team
class B(LoginRequiredMixin, generic.UpdateView):
    model = Team
    def get_queryset(self):
        return super().get_queryset().filter(captain=self.request.user)
class C(LoginRequiredMixin, UserPassesTestMixin, generic.DeleteView):
    model = Team
urlpatterns += [path("a/<pk>", A.as_view()), path("b/<pk>", B.as_view()), path("c/<pk>", C.as_view())]
## viewsets
class IsCaptain(permissions.BasePermission):
    def has_object_permission(self, request, view, team):
        return team.captain == request.user
class A(viewsets.ModelViewSet):  #! auth-ownership-gap
    queryset = Team.objects.all()
    permission_classes = [permissions.IsAuthenticated]
    def perform_create(self, serializer):
        serializer.save(captain=self.request.user)
class B(viewsets.ModelViewSet):
    queryset = Team.objects.all()
    permission_classes = [permissions.IsAuthenticated, IsCaptain]
    @action(detail=True, methods=["post"])
    def checked(self, request, pk):
        self.get_object().delete()
    @action(detail=True, methods=["post"])
    def unchecked(self, request, pk):  #! auth-ownership-gap
        Team.objects.get(pk=pk).delete()
router.register("a", A)
router.register("b", B)
## queryset no longer scoped
class A(generics.DestroyAPIView):
    serializer_class = TeamSerializer
    permission_classes = [permissions.IsAuthenticated]
    def get_queryset(self):
        return Team.objects.filter(captain=self.request.user)
urlpatterns += [path("a/<pk>", A.as_view())]
#> then
class A(generics.DestroyAPIView):  #! auth-ownership-gap
    serializer_class = TeamSerializer
    permission_classes = [permissions.IsAuthenticated]
    def get_queryset(self):
        return Team.objects.all()
urlpatterns += [path("a/<pk>", A.as_view())]
## a form that is given the user
@login_required
def a(request):
    form = TeamForm(user=request.user, data=request.POST)
    Team.objects.filter(pk__in=form.cleaned_data["teams"]).delete()
urlpatterns += [path("a/", a)]
## a serializer
@api_view(["PATCH"])
@permission_classes([permissions.IsAuthenticated])
def a(request, pk):  #! auth-ownership-gap
    serializer = TeamSerializer(Team.objects.get(pk=pk), data=request.data)
    serializer.is_valid(raise_exception=True)
    serializer.save()
urlpatterns += [path("a/<pk>", a)]
"""


@pytest.mark.parametrize("case", cases(flask=FLASK, fastapi=FASTAPI, django=DJANGO))
def test_auth_ownership_gap(case):
    check("auth-ownership-gap", case)
