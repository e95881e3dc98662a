from blastradius.frameworks.orm.column_uses import column_uses
from blastradius.syntax.ancestry import span_of
from tests.cases import Case, program


def check_uses(text, model, name):
    """Each marked line has a use of the marked kind, and no other line has one."""
    head = program(text)
    uses = column_uses(head, head.symbol(model), name)
    assert sorted((it.kind, *span_of(it.node)[:2]) for it in uses) == sorted(
        it[:3] for it in Case(text).marks
    )


def test_django():
    check_uses(
        """
        -- shop/models.py --
        from django.db import models
        class Shelf(models.Model):
            title = models.CharField()
        class BookQuerySet(models.QuerySet):
            def titled(self):
                return self.exclude(title="")  #! queried
        class Book(models.Model):
            shelf = models.ForeignKey(Shelf, models.CASCADE, related_name="books")
            objects = BookQuerySet.as_manager()
            class Meta:
                ordering = ["-title"]  #! listed
            def __str__(self):
                return self.title  #! read
        class Loan(models.Model):
            book = models.ForeignKey("Book", models.PROTECT)
        -- shop/loans.py --
        from shop.models import Loan
        def late():
            return Loan.objects.filter(book__title__startswith="A")  #! queried
        def label(loan: Loan):
            return loan.book.title  #! read
        -- shop/views.py --
        from django.db.models import F, Q
        from django.shortcuts import get_object_or_404
        from shop.models import Book, Shelf
        def many(shelf: Shelf, text):
            Book(title=text)  #! passed
            Book.objects.create(title=text)  #! passed
            Book.objects.get_or_create(pk=1, defaults={"title": text})  #! queried
            wanted = Q(title__icontains=text) | Q(pk=1)  #! queried
            books = Book.objects.filter(wanted)
            books.order_by("-title")  #! queried
            books.annotate(copy=F("title"))  #! queried
            books.annotate(title=F("pk")).filter(title=1)
            shelf.books.values_list("title")  #! queried
            Shelf.objects.filter(books__title=text)  #! queried
            Shelf.objects.filter(title=text).order_by("title")
            books.values("shelf__title")
            return {"title": shelf.title}
        def rename(pk):
            book = get_object_or_404(Book, title=pk)  #! queried
            book.title = "x"  #! written
            book.save(update_fields=["title"])  #! queried
        -- shop/admin.py --
        from django import forms
        from django.contrib import admin
        from shop.models import Book, Shelf
        @admin.register(Book)
        class BookAdmin(admin.ModelAdmin):
            search_fields = ("^title",)  #! listed
            fieldsets = [("Main", {"fields": ["title"]})]  #! listed
        class ShelfAdmin(admin.ModelAdmin):
            list_display = ["title"]
        admin.site.register(Shelf, ShelfAdmin)
        class BookForm(forms.ModelForm):
            class Meta:
                model = Book
                fields = ["title"]  #! listed
        class OwnForm(forms.ModelForm):
            title = forms.CharField()
            class Meta:
                model = Book
                fields = ["title"]
        """,
        "shop/models.py::Book",
        "title",
    )


def test_sqlalchemy():
    check_uses(
        """
        -- app.py --
        from sqlalchemy import Column, Integer, select, update
        from db import Base
        class User(Base):
            __tablename__ = "users"
            id = Column(Integer, primary_key=True)
        def many(session, other):
            session.add(User(nick="a"))  #! passed
            session.execute(select(User).where(User.nick == "a"))  #! read
            session.query(User).filter_by(nick="a")  #! queried
            session.execute(update(User).values(nick="a"))  #! queried
            return session.get(User, 1).nick, other.nick  #! read
        """,
        "app.py::User",
        "nick",
    )


def test_a_property_serves_attributes_but_not_queries():
    check_uses(
        """
        -- crm/models.py --
        from django.db import models
        class Person(models.Model):
            @property
            def name(self): ...
        def find(person: Person):
            return Person.objects.filter(name=person.name)  #! queried
        """,
        "crm/models.py::Person",
        "name",
    )
