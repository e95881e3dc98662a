"""Seeded models are loaded by the real libraries, which must agree with us on every name."""

import json
import random
import re
import subprocess
import sys

import pytest

from blastradius.frameworks.members import lacks
from blastradius.semantic.inference.values import Instance
from tests.cases import check, programs, snapshot

DJANGO_SETUP = """
import django
from django.conf import settings
apps = ["django.contrib.contenttypes", "django.contrib.auth", "shop"]
settings.configure(INSTALLED_APPS=apps, AUTH_USER_MODEL="shop.Member",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}})
django.setup()
"""
NAMES = ["Shelf", "Book", "Loan", "Branch", "Review", "Copy", "Fine", "Hold"]


def django_models(seed):
    chance = random.Random(seed)
    lines = [
        "from django.conf import settings",
        "from django.contrib.auth.models import AbstractUser",
        "from django.db import models",
        "class Member(AbstractUser): pass",
        "class Owned(models.Model):",
        "    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE,",
        "        related_name='%(class)s_own')",
        "    class Meta: abstract = True",
    ]
    for number, name in enumerate(NAMES):
        base = "Shelf" if number == 5 else chance.choice(["models.Model", "Owned"])
        lines.append(f"class {name}({base}):")
        option = chance.choice(
            ["choices=[('a', 'A')]", "primary_key=True", "null=True"][: 1 if number == 5 else 3]
        )
        lines.append(f"    text{number} = models.CharField(max_length=9, {option})")
        for slot, target in enumerate(chance.sample(NAMES[1:5] + NAMES[6:], 3)):
            kind = chance.choice(["ForeignKey", "OneToOneField", "ManyToManyField"])
            back = f"back{number}{slot}"
            naming = ["", f"related_name='{back}'", "related_name='+'", f"related_query_name='{back}'"]
            options = chance.choice(naming if target != name else naming[1:2])
            rule = "" if kind == "ManyToManyField" else "models.CASCADE, "
            lines.append(f"    link{number}{slot} = models.{kind}('{target}', {rule}{options})")
    return "\n".join(lines) + "\n"


def sqlalchemy_models(seed):
    chance = random.Random(seed)
    lines = [
        "from sqlalchemy import Column, ForeignKey, Integer",
        "from sqlalchemy.orm import backref, declarative_base, relationship",
        "class Shared:",
        "    def as_dict(self): ...",
        "Base = declarative_base(cls=Shared)",
    ]
    for number, name in enumerate(NAMES):
        lines += [f"class {name}(Base):", f"    __tablename__ = '{name}'"]
        lines.append("    id = Column(Integer, primary_key=True)")
        for slot, target in enumerate(chance.sample(NAMES[:number], min(number, 2))):
            back = chance.choice(
                ["", f"backref='back{number}{slot}'", f"backref=backref('back{number}{slot}')"]
            )
            lines.append(f"    key{number}{slot} = Column(ForeignKey('{target}.id'))")
            lines.append(f"    link{number}{slot} = relationship('{target}', {back})")
    return "\n".join(lines) + "\n"


def run_beside(folder, source, script):
    """What the script prints as JSON, with the source as `shop.models`."""
    (folder / "shop").mkdir()
    (folder / "shop/__init__.py").write_text("")
    (folder / "shop/models.py").write_text(source)
    command = [sys.executable, "-c", f"import json\n{script}"]
    return json.loads(subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout)


@pytest.mark.parametrize(
    ("source", "setup"),
    [
        (django_models(7), DJANGO_SETUP),
        (sqlalchemy_models(7), "import shop.models, sqlalchemy.orm\nsqlalchemy.orm.configure_mappers()"),
    ],
    ids=["django", "sqlalchemy"],
)
def test_a_model_lacks_what_the_library_does_not_give_it(tmp_path, source, setup):
    classes = [name for name in [*NAMES, "Member"] if f"class {name}(" in source]
    listing = f"{{name: dir(getattr(shop.models, name)()) for name in {classes}}}"
    real = run_beside(tmp_path, source, f"{setup}\nimport shop.models\nprint(json.dumps({listing}))")
    files = {
        "shop/__init__.py": "",
        "shop/models.py": source,
        "settings.py": "AUTH_USER_MODEL = 'shop.Member'",
    }
    [head] = programs(snapshot(files))
    words = {name for names in real.values() for name in names} | {*re.findall(r"back\d+", source)}
    words |= {f"{name}_id" for name in words if name.startswith("link")}
    words |= {f"get_text{number}_display" for number in range(len(NAMES))}
    for name, has in real.items():
        row = Instance(head.symbol(f"shop/models.py::{name}"), exact=True)
        assert [word for word in has if lacks(head, row, word)] == []
        absent = [word for word in sorted(words - {*has}) if not word.startswith("_")]
        missed = [word for word in absent if not lacks(head, row, word)]
        assert [word for word in missed if name != "Member" or not word.endswith("_set")] == []


def test_new_code_reads_what_a_row_does_not_have():
    check(
        "unresolved-name",
        """
        -- shop/models.py --
        from django.db import models
        class Author(models.Model):
            name = models.CharField()
        class Book(models.Model):
            authors = models.ManyToManyField(Author)
        -- shop/reports.py --
        from django.db.models import Count, Prefetch
        from shop.models import Author, Book
        def busy():
            return Author.objects.annotate(works=Count("book"))
        def loaded():
            return Book.objects.prefetch_related(Prefetch("authors", to_attr="writers"))
        -- head: shop/pages.py --
        from shop.models import Author, Book
        def page(book: Book, author: Author):
            print(book.writers, author.works, author.book_set, book.pk)
            print(book.works)  #! unresolved-name warning
            print(Book.author)  #! unresolved-name error
            return book.author  #! unresolved-name warning
        """,
    )


def test_a_field_that_the_orm_still_supplies_is_not_removed():
    check(
        "field-removed",
        """
        -- base: shop/models.py --
        from django.contrib.auth.models import AbstractUser
        from django.db import models
        class User(AbstractUser):
            email = models.EmailField()
        class Tag(models.Model):
            name = models.CharField()
        class Book(models.Model):
            id = models.AutoField(primary_key=True)
            author_id = models.IntegerField()
            tags = models.ManyToManyField(Tag)
        -- head: shop/models.py --
        from django.contrib.auth.models import AbstractUser
        from django.db import models
        class User(AbstractUser):
            pass
        class Tag(models.Model):
            name = models.CharField()
            books = models.ManyToManyField("Book", related_name="tags")
        class Book(models.Model):
            author = models.ForeignKey(User, models.CASCADE)
        -- base: crew.py --
        from sqlalchemy import Column, Integer
        from sqlalchemy.orm import declarative_base, relationship
        Base = declarative_base()
        class Team(Base):
            __tablename__ = "teams"
        class Player(Base):
            __tablename__ = "players"
            team = relationship("Team")
        -- head: crew.py --
        from sqlalchemy import Column, Integer
        from sqlalchemy.orm import declarative_base, relationship
        Base = declarative_base()
        class Team(Base):
            __tablename__ = "teams"
            players = relationship("Player", backref="team")
        class Player(Base):
            __tablename__ = "players"
        -- shop/pages.py --
        from crew import Player
        from shop.models import Book, User
        def page(book: Book, user: User, player: Player):
            Book.objects.filter(id=book.id, author_id=book.author_id, tags__name=book.tags)
            Book.objects.create(author_id=1)
            User.objects.filter(email=user.email)
            User.objects.create(email="")
            return Player(team=player.team)
        """,
    )
