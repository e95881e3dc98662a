import pytest

from tests.cases import check

DRIFT, CONFLICT, UNSAFE = "  #! migration-drift", "  #! migration-conflict error", "  #! unsafe-migration"
TITLE = "title = models.CharField(max_length=80)"
NOTE = "note = models.TextField(null=True)"


def django_migration(name, needs, *operations, side="head: ", mark="", more=""):
    listed = "".join(
        f"        migrations.{it.replace('  #!', ',  #!') if '#!' in it else it + ','}\n" for it in operations
    )
    return (
        f"-- {side}blog/migrations/{name}.py --\nfrom django.db import migrations, models\n"
        f"class Migration(migrations.Migration):\n    dependencies = {[('blog', it) for it in needs]}{mark}\n"
        f"    {more}\n    operations = [\n{listed}    ]\n"
    )


INITIAL = django_migration(
    "0001",
    [],
    "CreateModel('Post', [('title', models.CharField()), ('note', models.TextField(null=True))])",
    side="",
)


def django_models(*lines, mark="", after=""):
    def text(body, mark=""):
        return f"from django.db import models\nclass Post(models.Model):{mark}\n    " + "\n    ".join(body)

    return (
        f"-- base: blog/models.py --\n{text([TITLE, NOTE])}\n"
        f"-- head: blog/models.py --\n{text(lines, mark)}\n{after}\n"
    )


@pytest.mark.parametrize(
    "lines",
    [
        [TITLE],
        [TITLE.replace("title", "headline"), NOTE],
        [TITLE.replace("80", "200"), NOTE],
        [TITLE.replace("80", "80, unique=True"), NOTE],
        [TITLE, "note = models.IntegerField(null=True)"],
        [TITLE, NOTE, "related = models.ManyToManyField('self')"],
        [TITLE, NOTE, "class Meta: db_table = 'posts'"],
    ],
)
def test_django_drift(lines):
    check("migration-drift", INITIAL + django_models(*lines, mark=DRIFT))


def test_django_new_model_needs_a_migration_only_in_an_app_that_has_some():
    added = "class Tag(models.Model):{}\n    " + TITLE
    check("migration-drift", INITIAL + django_models(TITLE, NOTE, after=added.format(DRIFT)))
    check("migration-drift", django_models(TITLE, NOTE, after=added.format("")))


@pytest.mark.parametrize(
    "text",
    [
        django_models(TITLE.replace("80", "80, help_text='Short'"), NOTE, "objects = models.Manager()"),
        django_models(TITLE, NOTE, after="class Draft(Post):\n    class Meta:\n        proxy = True"),
        django_models(
            TITLE, NOTE, after="class View(models.Model):\n    class Meta:\n        managed = False"
        ),
        f"-- base: blog/models.py --\nfrom django.db import models\nclass Post(models.Model):\n    {TITLE}\n"
        "-- head: blog/models.py --\nfrom django.db import models\n"
        f"class Titled(models.Model):\n    {TITLE}\n    class Meta:\n        abstract = True\n"
        f"class Post(Titled):\n    {NOTE}\n",
    ],
)
def test_django_changes_that_need_no_new_migration(text):
    check("migration-drift", INITIAL + text)


SECOND = django_migration("0002", ["0001"], side="")


@pytest.mark.parametrize(
    "added",
    [
        django_migration("0003", ["0002_gone"], mark=CONFLICT),
        django_migration("0002_b", ["0001"], mark=CONFLICT) + django_migration("0003_b", ["0002_b"]),
        django_migration("0003_a", ["0002"]) + django_migration("0003_b", ["0002"], mark=CONFLICT),
        django_migration("0003", ["0002"], side="base: ")
        + django_migration("0004", ["0003"], side="", mark=CONFLICT),
        django_migration("0002_b", ["0001"]) + django_migration("0003_merge", ["0002", "0002_b"]),
        django_migration("0001_squashed", [], more="replaces = [('blog', '0001'), ('blog', '0002')]")
        + django_migration("0003", ["0002"]),
        django_migration("0003", ["0002"]).replace("[(", "[('auth', '0012_names'), ("),
    ],
)
def test_django_history(added):
    check("migration-conflict", INITIAL + SECOND + added)


@pytest.mark.parametrize(
    ("lines", "operations"),
    [
        ([TITLE, NOTE], [f"RemoveField('post', 'note'){UNSAFE}"]),
        ([TITLE, NOTE], [f"RenameField('post', 'note', 'remark'){UNSAFE}"]),
        ([TITLE, NOTE], [f"DeleteModel('Post'){UNSAFE}"]),
        ([TITLE], ["RemoveField('post', 'note')"]),
        ([TITLE, "note = models.TextField()"], [f"AlterField('post', 'note', models.TextField()){UNSAFE}"]),
        (
            [TITLE, "note = models.TextField()"],
            ["RunPython(print)", "AlterField('post', 'note', models.TextField())"],
        ),
        ([TITLE, NOTE], [f"AlterField('post', 'note', models.TextField(blank=True)){UNSAFE}"]),
        ([TITLE, NOTE], [f"AlterField('post', 'note', models.DateField(auto_now=True)){UNSAFE}"]),
        ([TITLE, NOTE], ["AlterField('post', 'note', models.TextField(blank=True, default=''))"]),
        ([TITLE, NOTE], ["AlterField('post', 'title', models.CharField(blank=True))"]),
        ([TITLE, NOTE], ["AlterField('post', 'title', models.CharField(max_length=80))"]),
        (
            [TITLE, NOTE, "tag = models.CharField(blank=True)"],
            ["AddField('post', 'tag', models.CharField(blank=True))"],
        ),
        ([TITLE, NOTE], ["CreateModel('Tag', [])", "AddField('tag', 'rank', models.IntegerField())"]),
    ],
)
def test_django_operations(lines, operations):
    check(
        "unsafe-migration", INITIAL + django_models(*lines) + django_migration("0002", ["0001"], *operations)
    )


def revision(name, parent, *lines, side="head: ", mark=""):
    return (
        f"-- {side}migrations/versions/{name}.py --\nimport sqlalchemy as sa\nfrom alembic import op\n"
        f"revision: str = {name!r}\ndown_revision = {parent!r}{mark}\ndef upgrade():\n    "
        + "\n    ".join(lines or ["pass"])
        + "\n"
    )


FIRST = revision("a1", None, "op.create_table('user', sa.Column('id'), sa.Column('nick'))", side="")
NICK = "nick = db.Column(db.String(20))"


def flask_models(*lines, mark=""):
    def text(body, mark=""):
        start = f"from flask_sqlalchemy import SQLAlchemy\ndb = SQLAlchemy()\nclass User(db.Model):{mark}"
        return "\n    ".join([start, "id = db.Column(db.Integer, primary_key=True)", *body])

    return f"-- base: app/models.py --\n{text([NICK])}\n-- head: app/models.py --\n{text(lines, mark)}\n"


@pytest.mark.parametrize(
    "text",
    [
        flask_models(NICK, "age = db.Column(db.Integer)", mark=DRIFT),
        flask_models(NICK.replace("20", "80"), mark=DRIFT),
        flask_models(NICK.replace("(20)", "(20), nullable=False"), mark=DRIFT),
        flask_models("handle = db.Column('nick', db.String(20), default='anon')"),
        flask_models(
            "from sqlalchemy.orm import Mapped, mapped_column",
            "nick: Mapped[str | None] = mapped_column(db.String(20))",
        ),
        flask_models(NICK, "age = db.Column(db.Integer)")
        + revision("b2", "a1", "op.execute('ALTER TABLE user ADD COLUMN age INT')"),
        flask_models(NICK, "age = db.Column(db.Integer)")
        + revision(
            "b2", "a1", "with op.batch_alter_table('user') as it:", "    it.add_column(sa.Column('age'))"
        ),
    ],
)
def test_alembic_drift(text):
    check("migration-drift", FIRST + text)


@pytest.mark.parametrize(
    "added",
    [
        revision("c3", "a1", mark=CONFLICT),
        revision("c3", None, mark=CONFLICT),
        revision("c3", "zz", mark=CONFLICT),
        revision("c3", "b2"),
        revision("c3", "a1") + revision("d4", ("b2", "c3")),
    ],
)
def test_alembic_history(added):
    check("migration-conflict", FIRST + revision("b2", "a1", side="") + added)


AGE, TIGHTEN = "op.add_column('user', sa.Column('age'))", "op.alter_column('user', 'age', nullable=False)"


@pytest.mark.parametrize(
    "lines",
    [
        [f"op.drop_column('user', 'nick'){UNSAFE}"],
        [f"op.alter_column('user', 'nick', new_column_name='handle'){UNSAFE}"],
        [
            "with op.batch_alter_table('user') as it:",
            f"    it.add_column(sa.Column('age', nullable=False)){UNSAFE}",
        ],
        [AGE, TIGHTEN + UNSAFE],
        [AGE, "op.execute('UPDATE user SET age = 0')", TIGHTEN],
        ["op.drop_column('user', 'nick')", "op.add_column('user', sa.Column('nick'))"],
    ],
)
def test_alembic_operations(lines):
    check("unsafe-migration", FIRST + flask_models(NICK) + revision("b2", "a1", *lines))


def test_a_model_that_a_migration_declares_for_itself_needs_no_migration():
    stand_in = (
        "from sqlalchemy.orm import declarative_base\nBase = declarative_base()\n"
        "class Team(Base):\n    __tablename__ = 'team'\n    id = sa.Column(sa.Integer, primary_key=True)\n"
    )
    check("migration-drift", FIRST + revision("b2", "a1") + stand_in)


def test_dropped_column_in_sql_text():
    query = "-- report.py --\ndef nicks(db):\n    return db.execute('SELECT nick FROM user')\n"
    check("unsafe-migration", FIRST + query + revision("b2", "a1", f"op.drop_column('user', 'nick'){UNSAFE}"))
