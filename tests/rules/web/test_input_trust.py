import pytest

from tests.cases import check
from tests.web_apps import cases

FLASK = """
## ways to build SQL
@bp.get("/a")
def a():
    query = "SELECT * FROM carts"
    query += " ORDER BY " + request.args.get("sort", "id")
    conn.execute(query)  #! input-trust-violation
    db.session.execute(text("SELECT '%s'" % request.form["q"].strip()))  #! input-trust-violation
    parts = []
    for key, value in request.get_json().items():
        parts.append(f"{key} = ?")
    conn.execute("SELECT 1 WHERE {}".format(" AND ".join(parts)), [1])  #! input-trust-violation
## safe ways to build SQL
ORDERS = {"new": "id DESC"}
@bp.get("/a/<int:id>")
def a(id):
    conn.execute(f"SELECT * FROM carts WHERE id = {id} LIMIT {int(request.args['n'])}")
    conn.execute(f"SELECT 1 LIMIT {request.args.get('m', type=int)}")
    conn.execute(f"SELECT 1 ORDER BY {ORDERS[request.args['sort']]} {ORDERS.get(request.args['by'])}")
    conn.execute("SELECT 1 " + ("DESC" if request.args["down"] else "ASC"))
    ids = request.json["ids"]
    conn.execute(f"SELECT 1 WHERE id IN ({','.join('?' for _ in ids)}, {'?,' * len(ids)})", ids)
    db.session.execute(text("SELECT :q").bindparams(q=request.args["q"]))
## to be there is no check, and neither is a check of another field
@bp.get("/a")
def a():
    data = request.json
    if "q" not in data or not data["q"] or data["by"] not in ("a", "b"):
        abort(400)
    conn.execute(f"SELECT {data['by']}")
    conn.execute(f"SELECT {data['q']}")  #! input-trust-violation
## shells
@bp.get("/a/<host>")
def a(host):
    os.system("ping " + host)  #! input-trust-violation
    subprocess.run(f"ping {host}", shell=True)  #! input-trust-violation
    subprocess.run(["sh", "-c", f"ping {host}"])  #! input-trust-violation
    subprocess.run(["ping", host])
    subprocess.run(f"ping {shlex.quote(host)}", shell=True)
## paths
ROOT = Path("files")
@bp.get("/a/<path:name>")
def a(name):
    (ROOT / name).write_text(request.json["body"])  #! input-trust-violation
    upload = request.files["file"]
    upload.save(os.path.join("files", upload.filename))  #! input-trust-violation
    open(ROOT / Path(name).name).write(name)
    open(ROOT / os.path.basename(name))
    return send_file(f"files/{name}")  #! input-trust-violation
@bp.get("/b/<path:name>")
def b(name):
    target = (ROOT / name).resolve()
    if not target.is_relative_to(ROOT):
        abort(400)
    target.unlink()
@bp.get("/c/<name>")
def c(name):
    if not re.fullmatch("[a-z]+", name):
        abort(400)
    open(name)
## check dropped
@bp.get("/a/<name>")
def a(name):
    if not name.isalnum():
        abort(400)
    open(name)
#> then
@bp.get("/a/<name>")
def a(name):
    open(name)  #! input-trust-violation
## the base had the fault
@bp.get("/a/<name>")
def a(name):
    open(name)
#> then
def load(name):
    open("files/" + name)
@bp.get("/a/<name>")
def a(name):
    load(name)
## a service stops binding
def find(word):
    conn.execute("SELECT ?", (word,))
@bp.get("/a/<word>")
def a(word):
    find(word)
#> then
def find(word):
    conn.execute(f"SELECT '{word}'")  #! input-trust-violation
@bp.get("/a/<word>")
def a(word):
    find(word)
## a new validation that old callers get around
def rate(stars):
    db.session.add(Review(votes=stars))
@bp.post("/a")
def a():
    rate(request.json["stars"])
@bp.post("/b")
def b():
    rate(request.form["stars"])
def load(rows):
    for row in rows:
        rate(int(row["stars"]))
    rate(3)
#> then
def rate(stars):
    db.session.add(Review(votes=stars))
@bp.post("/a")
def a():
    stars = request.json["stars"]
    if not 1 <= stars <= 5:
        return {"error": "range"}, 400
    rate(stars)
@bp.post("/b")
def b():
    rate(request.form["stars"])  #! input-trust-violation
def load(rows):
    for row in rows:
        rate(int(row["stars"]))  #! input-trust-violation
    rate(3)
## a validation that moves into the service
def rate(stars):
    db.session.add(Review(votes=stars))
@bp.post("/a")
def a():
    if request.json["stars"] > 5:
        abort(400)
    rate(request.json["stars"])
#> then
def rate(stars):
    if stars > 5:
        raise ValueError
    db.session.add(Review(votes=stars))
@bp.post("/a")
def a():
    rate(request.json["stars"])
## a validation that both callers share
def rate(stars):
    db.session.add(Review(votes=stars))
def sane(stars):
    if stars > 5:
        abort(400)
    return stars
@bp.post("/a")
@login_required
def a():
    rate(sane(request.json["stars"]))
@bp.post("/b")
@login_required
def b():
    sane(request.form["stars"])
    rate(request.form["stars"])
## a text that the other caller puts together
def post(words):
    db.session.add(Review(text=words))
def greet(name):
    post("Hello, {}".format(name))
@bp.post("/a")
@login_required
def a():
    if not request.form["words"]:
        abort(400)
    post(request.form["words"])
@bp.post("/b")
@login_required
def b():
    line = "Seen by " + request.form["name"]
    post(line)
## a test of one field among many that share a variable
def label(words):
    db.session.add(Review(text=words))
@bp.post("/a")
@login_required
def a():
    if len(request.json["ids"]) > 9:
        abort(400)
    edits = {"ids": request.json["ids"], "value": request.json["title"] or request.json["note"]}
    label(edits[request.method])
@bp.post("/b")
@login_required
def b():
    label(request.json["words"])  #! input-trust-violation note
## a helper that skips some keys of the whole form
def label(words):
    db.session.add(Review(text=words))
def extras(form):
    for key in form:
        if not key.startswith("x-"):
            continue
        print(key)
@bp.post("/a")
@login_required
def a():
    extras(request.form)
    label(request.form["words"])
@bp.post("/b")
@login_required
def b():
    label(request.json["words"])  #! input-trust-violation note
## a generic function that is aimed at two models
def store(model, values):
    db.session.add(model(**values))
@bp.post("/a")
@login_required
def a():
    if request.json["votes"] > 5:
        abort(400)
    store(Review, request.json)
@bp.post("/b")
@login_required
def b():
    store(Genre, request.json)
@bp.post("/c")
@login_required
def c():
    store(Review, request.json)  #! input-trust-violation
"""

FASTAPI = """
## types
class Sort(str, enum.Enum):
    name = "name"
class Search(BaseModel):
    word: str
    limit: int
    by: Literal["a", "b"]
@router.get("/a")
def a(db: Db, search: Search, sort: Sort, n: int, tag: Annotated[str, Query(pattern="^a$")]):
    db.execute(text(f"SELECT {search.limit} {search.by} {sort.value} {n} {tag}"))
    db.execute(text(f"SELECT {search.word}"))  #! input-trust-violation
@router.get("/b")
async def b(file: UploadFile, request: Request):
    open(f"files/{file.filename}", "wb")  #! input-trust-violation
    body = await request.json()
    return FileResponse(body["path"])  #! input-trust-violation
## a validation that moves into the schema
class Feed(BaseModel):
    grams: int
def feed(db, grams):
    db.add(Plant(name=grams))
@router.post("/a")
def a(db: Db, body: Feed):
    if body.grams < 1:
        raise HTTPException(400)
    feed(db, body.grams)
#> then
class Feed(BaseModel):
    grams: int = Field(gt=0)
def feed(db, grams):
    db.add(Plant(name=grams))
@router.post("/a")
def a(db: Db, body: Feed):
    feed(db, body.grams)
## a validation that is dropped
def feed(db, grams):
    db.add(Plant(name=grams))
@router.post("/a")
def a(db: Db, grams: int):
    if grams < 1:
        raise HTTPException(400)
    feed(db, grams)
#> then
def feed(db, grams):
    db.add(Plant(name=grams))
@router.post("/a")
def a(db: Db, grams: int):
    feed(db, grams)  #! input-trust-violation
"""

DJANGO = """
## raw queries
def a(request, name, number):
    Team.objects.raw(f"SELECT * FROM t WHERE n = '{name}'")  #! input-trust-violation
    Team.objects.raw(f"SELECT * FROM t WHERE n = %s AND m = {number}", [name])
    with connection.cursor() as cursor:
        cursor.execute("SELECT " + request.GET["q"])  #! input-trust-violation
        cursor.execute(f"SELECT {request.user.id}")
urlpatterns += [path("a/<name>/<int:number>", a)]
"""


@pytest.mark.parametrize("case", cases(flask=FLASK, fastapi=FASTAPI, django=DJANGO))
def test_input_trust_violation(case):
    check("input-trust-violation", case)


def test_routes_and_sinks_are_known_behind_aliases():
    check(
        "input-trust-violation",
        """
        -- base: urls.py --
        urlpatterns = []
        -- head: urls.py --
        from subprocess import getoutput as output_of
        from django.urls import re_path as path
        from rest_framework.decorators import api_view as endpoint
        @endpoint(["GET"])
        def ping(request):
            return output_of("ping " + request.query_params["host"])  #! input-trust-violation
        urlpatterns = [path("^ping$", ping)]
        """,
    )
