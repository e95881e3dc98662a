"""Seeded pairs of declarations are compiled by the real ORMs. A migration is due where their SQL differs.

`COLUMN_SEEDS=2000 pytest tests/frameworks/test_column_changes.py` tries more of them.
"""

import os
import random
import re
from typing import NamedTuple

import pytest

from tests.cases import analyze_files
from tests.frameworks.test_model_attributes import DJANGO_SETUP, run_beside

SEEDS = int(os.environ.get("COLUMN_SEEDS", "150"))


class Library(NamedTuple):
    head: str
    # A model by its number, with one declaration of `x`.
    model: str
    # Each is a slot with its choices. Those after a `?` are computed, and the product may decline to judge.
    choices: dict[str, list[str]]
    # Defines `sql`, which gives the table of a model.
    script: str
    migration: dict[str, str]


SQLALCHEMY = Library(
    """\
import datetime, decimal, functools
from typing import Annotated, Optional
import sqlalchemy as sa
from sqlalchemy import Column, Integer, String, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, Mapped, deferred, mapped_column
class Base(DeclarativeBase): pass
NO = False
SIZE = 9
NAME = "x"
OPTIONS = {"nullable": False}
Short = String(9)
short = Annotated[str, mapped_column(String(9))]
code = Annotated[str, mapped_column(String(9), unique=True)]
loose = Annotated[int, mapped_column(nullable=True)]
Maybe = Optional[int]
class Trimmed(TypeDecorator): impl = String
class Code(TypeDecorator): impl = String(9)
class Flags(TypeDecorator):
    impl = Integer
    def __init__(self, *names): super().__init__()
class Native(TypeDecorator):
    impl = String
    def load_dialect_impl(self, dialect): return Integer()
def computed(value): return value
def counter(): return Column(Integer, nullable=False)
required = functools.partial(Column, nullable=False)
""",
    """\
class M{number}(Base):
    __tablename__ = "t{number}"
    id = Column(Integer, primary_key=True)
    {line}
""",
    {
        "LINE": [
            *["x = Column(TYPE, OPTION)", "x: Mapped[HINT] = mapped_column(OPTION)"] * 2,
            "x: Mapped[HINT]",
            "x: 'Mapped[int]'",
            "x: Mapped[HINT] = mapped_column(TYPE, OPTION)",
            "x: Mapped[HINT] = Column(TYPE)",
            "x = mapped_column(TYPE, OPTION)",
            "x = deferred(Column(TYPE))",
            "y = Column(NAME, TYPE)",
            "?x = counter()",
            "?x = required(TYPE)",
        ],
        "TYPE": [
            *"Integer sa.INT sa.BigInteger String String(9) String(length=SIZE) sa.Unicode(9)".split(),
            *"sa.VARCHAR(20) Short sa.Text sa.UnicodeText Trimmed(9) Trimmed Code Flags('a')".split(),
            *"sa.Numeric(9,2) sa.Numeric(precision=9,scale=3) sa.DateTime sa.TIMESTAMP".split(),
            *"?Native ?computed(Integer) ?String(computed(9)) ?Short.with_variant(Integer,'mysql')".split(),
        ],
        "HINT": [
            *"int str Optional[str] int|None 'int|None' Maybe short code loose Optional[short]".split(),
            "datetime.datetime",
            "Annotated[short, 1]",
        ],
        "OPTION": [
            *["", "", "nullable=False", "nullable=True", "nullable=NO", "unique=True", "doc='a remark'"],
            *["?**OPTIONS", "?nullable=computed(False)"],
        ],
    },
    """
import shop.models
from sqlalchemy.dialects import postgresql
from sqlalchemy.schema import CreateTable
def sql(model):
    return str(CreateTable(model.__table__).compile(dialect=postgresql.dialect())).partition("(")[2]
""",
    {"migrations/versions/a.py": "revision = 'a'\ndown_revision = None\n"},
)
DJANGO = Library(
    """\
from django.contrib.auth.models import AbstractUser
from django.db import models
class Member(AbstractUser): pass
YES = True
SIZE = 254
OPTIONS = {"null": True}
class Code(models.CharField):
    def __init__(self, **options): super().__init__(**{"max_length": 50, "null": True, **options})
def computed(value): return value
def counter(): return models.IntegerField()
""",
    """\
class M{number}(models.Model):
    {line}
""",
    {
        "LINE": [
            *["x = models.TYPE OPTION)"] * 6,
            "x = models.TYPE OPTION); id = models.AutoField(primary_key=True)",
            "?x = Code(OPTION)",
            "?x = counter()",
        ],
        "TYPE": [
            *"CharField(max_length=50, CharField(max_length=SIZE, CharField(max_length=100,".split(),
            *"EmailField( SlugField( URLField(max_length=50, FileField( TextField( IntegerField(".split(),
            *"TextField(max_length=9, DecimalField(max_digits=9,decimal_places=2, BooleanField(".split(),
            "ForeignKey(Member, models.CASCADE, related_name='+',",
            "OneToOneField('shop.Member', models.PROTECT, related_name='+',",
            "?CharField(max_length=computed(50),",
        ],
        "OPTION": [
            *["", "", "null=True", "null=YES", "unique=True", "blank=True", "db_column='x'", "db_column='y'"],
            *["?**OPTIONS", "?null=computed(True)"],
        ],
    },
    f"""{DJANGO_SETUP}
import shop.models
from django.db import connection
def sql(model):
    return connection.schema_editor(collect_sql=True).table_sql(model)[0].partition("(")[2]
""",
    {"shop/migrations/0001.py": "class Migration:\n    operations = []\n"},
)


def declaration(chance, choices):
    line = "LINE"
    while slot := re.search("|".join(choices), line.replace("OPTIONS", "options")):
        line = line[: slot.start()] + chance.choice(choices[slot[0]]) + line[slot.end() :]
    return line


def source(library, lines):
    models = (library.model.format(number=at, line=line.replace("?", "")) for at, line in enumerate(lines))
    return library.head + "".join(models)


@pytest.mark.parametrize("library", [DJANGO, SQLALCHEMY], ids=["django", "sqlalchemy"])
def test_a_migration_is_due_where_the_table_differs(tmp_path, library):
    chance = random.Random(0)
    lines = [declaration(chance, library.choices) for _ in range(SEEDS)]
    listing = f"[sql(getattr(shop.models, f'M{{at}}')) for at in range({SEEDS})]"
    tables = run_beside(tmp_path, source(library, lines), f"{library.script}\nprint(json.dumps({listing}))")
    sql = dict(zip(lines, tables, strict=True))
    # Next to each other in this order are the same table, or one that differs a little.
    lines.sort(key=sql.get)
    pairs = [*zip(lines, lines[1:] + lines[:1], strict=True)]
    base, head = ({"shop/models.py": source(library, side)} for side in zip(*pairs, strict=True))
    report = analyze_files(base | library.migration, head | library.migration, hears_witness=False)
    drifts = [finding.message for finding in report.findings if finding.pattern == "migration-drift"]
    reported = {pairs[int(message.split()[0][1:])] for message in drifts}
    differing = {(old, new) for old, new in pairs if sql[old] != sql[new]}
    assert sorted(reported - differing) == []
    assert sorted(pair for pair in differing - reported if "?" not in "".join(pair)) == []
