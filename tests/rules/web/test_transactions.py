import pytest

from tests.cases import check
from tests.web_apps import cases

FLASK = """
## one commit, or two
@bp.post("/a")
@login_required
def a():
    db.session.add(Genre())
    db.session.flush()
    db.session.add(Review())
    db.session.commit()
@bp.post("/b")
@login_required
def b():  #! transaction-missing
    db.session.add(Genre())
    db.session.commit()
    db.session.add(Review())
    db.session.commit()
@bp.post("/c")
@login_required
def c():  #! transaction-missing
    for name in request.json:
        db.session.add(Genre(name=name))
        db.session.commit()
## a connection as a context manager
def note(text):
    with conn:
        conn.execute("INSERT INTO carts (note) VALUES (?)", (text,))
@bp.post("/a")
@login_required
def a():
    with conn:
        conn.execute("DELETE FROM carts")
        conn.execute("INSERT INTO carts (note) VALUES ('')")
@bp.post("/b")
@login_required
def b():  #! transaction-missing
    note("x")
    note("y")
## a connection that commits by itself
import sqlite3
auto = sqlite3.connect("x", isolation_level=None)
@bp.post("/a")
@login_required
def a():  #! transaction-missing
    auto.execute("DELETE FROM logs")
    auto.execute("INSERT INTO logs VALUES (1)")
@bp.post("/b")
@login_required
def b():
    auto.execute("BEGIN")
    auto.execute("DELETE FROM logs")
    auto.execute("INSERT INTO logs VALUES (1)")
    auto.execute("COMMIT")
## a helper that runs and commits SQL
def run_sql(statement):
    conn.execute(statement)
    conn.commit()
@bp.post("/a")
@login_required
def a():
    run_sql("DELETE FROM logs")
@bp.post("/b")
@login_required
def b():  #! transaction-missing
    run_sql("DELETE FROM logs")
    run_sql("DELETE FROM carts")
## a helper that is told not to commit
def keep(row, commit=True):
    db.session.add(row)
    if commit:
        db.session.commit()
@bp.post("/a")
@login_required
def a():
    keep(Genre(), commit=False)
    keep(Review())
## a page whose helper makes default rows
def defaults():
    for name in ("a", "b"):
        db.session.add(Genre(name=name))
        db.session.commit()
def genres():
    return Genre.query.all() or defaults()
@bp.get("/a")
def a():  #! transaction-missing note  #! auth-check-missing note
    return genres()
## a second commit with nothing to store
def store(row):
    db.session.add(row)
    db.session.commit()
@bp.post("/a")
@login_required
def a():
    names = []
    store(Genre())
    names.append("x")
    db.session.commit()
"""

FASTAPI = """
## a repository that commits
class Plants:
    def __init__(self, db):
        self.db = db
    def put(self, plant):
        self.db.add(plant)
        self.db.commit()
@router.post("/a")
def a(who: Caller, db: Db):  #! transaction-missing
    plants = Plants(db)
    plants.put(Plant())
    plants.put(Plant())
@router.post("/b")
async def b(who: Caller, db: Db):
    async with db.begin():
        db.add(Plant())
        db.add(Plant())
"""

DJANGO = """
## branches that exclude each other
@login_required
def a(request):
    if request.POST["x"]:
        Pitch.objects.create()
        return HttpResponse()
    try:
        Pitch.objects.update(name="")
    except ValueError:
        Pitch.objects.create()
urlpatterns += [path("a/", a)]
## a write outside the block
@login_required
def a(request):  #! transaction-missing
    with transaction.atomic():
        team = Team.objects.create()
    team.match_set.create()
urlpatterns += [path("a/", a)]
## an atomic service, and its decorator dropped
@transaction.atomic
def found(user):
    Match.objects.create(team=Team.objects.create(captain=user))
@login_required
def a(request):
    found(request.user)
urlpatterns += [path("a/", a)]
#> then
def found(user):
    Match.objects.create(team=Team.objects.create(captain=user))
@login_required
def a(request):  #! transaction-missing
    found(request.user)
urlpatterns += [path("a/", a)]
## atomic requests
@login_required
def a(request):
    Match.objects.create(team=Team.objects.create())
@login_required
@transaction.non_atomic_requests
def b(request):  #! transaction-missing
    Match.objects.create(team=Team.objects.create())
urlpatterns += [path("a/", a), path("b/", b)]
-- site/more.py --
DATABASES = {"default": {"ATOMIC_REQUESTS": True}}
## look-alikes of a second write
@login_required
def a(request):
    team = TeamForm(request.POST).save(commit=False)
    team.save()
    request.session.save()
    teams = list(Team.objects.all())
    teams.remove(team)
    context = {}
    context.update(a=1)
@login_required
def b(request):
    pitch, _ = Pitch.objects.get_or_create(name="x")
    pitch.save()
urlpatterns += [path("a/", a), path("b/", b)]
## hooks of class views
class A(LoginRequiredMixin, generic.CreateView):  #! transaction-missing
    model = Team
    def form_valid(self, form):
        response = super().form_valid(form)
        Match.objects.create(team=self.object)
        return response
@method_decorator(transaction.atomic, name="dispatch")
class B(LoginRequiredMixin, View):
    def post(self, request):
        Match.objects.create(team=Team.objects.create())
urlpatterns += [path("a/", A.as_view()), path("b/", B.as_view())]
## the base had the fault
@login_required
def a(request):
    Match.objects.create(team=Team.objects.create())
urlpatterns += [path("a/", a)]
#> then
@login_required
def a(request):
    team = Team.objects.create()
    Match.objects.create(team=team)
urlpatterns += [path("a/", a)]
## a statement that is only built
@login_required
def a(request):
    with request.engine.connect() as link:
        for table in request.tables:
            link.execute(table.delete())
urlpatterns += [path("a/", a)]
## the application does without transactions, but this route had one
def pair():
    Match.objects.create(team=Team.objects.create())
def a(request):
    pair()
def b(request):
    pair()
@transaction.atomic
def c(request):
    pair()
urlpatterns += [path("a/", a), path("b/", b), path("c/", c)]
#> then
def pair():
    Match.objects.create(team=Team.objects.create())
def a(request):
    pair()
def b(request):
    pair()
def c(request):  #! transaction-missing warning
    pair()
@login_required
def d(request):  #! transaction-missing note
    pair()
urlpatterns += [path("a/", a), path("b/", b), path("c/", c), path("d/", d)]
## the write_calls setting
import ledger
@login_required
def a(request):  #! transaction-missing
    ledger.book(1)
    ledger.book(-1)
urlpatterns += [path("a/", a)]
-- blastradius.toml --
write_calls = ["ledger.book"]
"""


@pytest.mark.parametrize("case", cases(flask=FLASK, fastapi=FASTAPI, django=DJANGO))
def test_transaction_missing(case):
    check("transaction-missing", case)
