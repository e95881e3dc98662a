from blastradius.frameworks.orm.models import model_of
from tests.cases import program


def models(text, *ids):
    head = program(text)
    return [model_of(head, head.symbol(it)) for it in ids]


def is_nullable(model, column):
    return model.orm.stored(model.program, column).nullable


def test_django_model_with_abstract_base_custom_field_and_keys():
    stamped, order, line, form = models(
        """
        -- shop/models.py --
        from django import forms
        from django.db import models
        class Money(models.DecimalField): ...
        class Stamped(models.Model):
            created = models.DateTimeField(null=True)
            class Meta:
                abstract = True
        class Order(Stamped):
            code = models.CharField(unique=True, db_column="ref")
            total = Money()
            objects = models.Manager()
        class Line(models.Model):
            order = models.ForeignKey("shop.Order", models.CASCADE, related_name="lines")
            sku = models.CharField()
            class Meta:
                unique_together = [("order", "sku")]
        class OrderForm(forms.ModelForm):
            code = forms.CharField()
        """,
        *(f"shop/models.py::{it}" for it in ("Stamped", "Order", "Line", "OrderForm")),
    )
    assert form is None and stamped.is_abstract and order.is_migrated
    assert order.table == "shop_order"
    assert {name: it.db_name for name, it in order.own_columns.items()} == {
        "created": "created",
        "code": "ref",
        "total": "total",
    }
    assert order.referrers == [(line, line.relations["order"])]
    assert line.relations["order"].on_delete == "CASCADE"
    assert (order.unique_sets, line.unique_sets) == ([("code",)], [("order", "sku")])


def test_sqlalchemy_models_with_a_mixin():
    mixin, course, lesson = models(
        """
        -- app/models.py --
        from sqlalchemy import Column, ForeignKey, Integer, UniqueConstraint
        from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship
        class Base(DeclarativeBase): ...
        class Keyed:
            id = Column(Integer, primary_key=True)
        class Course(Keyed, Base):
            __tablename__ = "courses"
            title: Mapped[str]
            blurb: Mapped[str | None] = mapped_column("about")
            lessons: Mapped[list["Lesson"]] = relationship(cascade="all, delete-orphan")
        class Lesson(Keyed, Base):
            __tablename__ = "lessons"
            __table_args__ = (UniqueConstraint("course_id", "rank"),)
            course_id = Column(ForeignKey("courses.id", ondelete="set null"))
        """,
        *(f"app/models.py::{it}" for it in ("Keyed", "Course", "Lesson")),
    )
    assert mixin.is_abstract
    assert [(it.db_name, is_nullable(course, it)) for it in course.columns.values()] == [
        ("id", False),
        ("title", False),
        ("about", True),
    ]
    assert course.relations["lessons"].deletes_related
    assert course.target(course.relations["lessons"]) is lesson
    assert [(model, it.on_delete) for model, it in course.referrers] == [(lesson, "SET_NULL")]
    assert lesson.unique_sets == [("id",), ("course_id", "rank")]


def test_flask_sqlalchemy_and_sqlmodel_name_their_tables():
    entry, shape, item = models(
        """
        -- blog.py --
        from flask_sqlalchemy import SQLAlchemy
        store = SQLAlchemy()
        class BlogEntry(store.Model):
            id = store.Column(store.Integer, primary_key=True)
        -- items.py --
        from sqlmodel import Field, SQLModel
        class ItemBase(SQLModel):
            title: str | None = None
        class StockItem(ItemBase, table=True):
            entry_id: int = Field(foreign_key="blog_entry.id", ondelete="CASCADE")
        """,
        "blog.py::BlogEntry",
        "items.py::ItemBase",
        "items.py::StockItem",
    )
    assert (entry.table, shape.table, item.table) == ("blog_entry", None, "stockitem")
    assert {name: is_nullable(item, it) for name, it in item.columns.items()} == {
        "title": True,
        "entry_id": False,
    }
    assert item.target(item.relations["entry_id"]) is entry


def test_declarations_behind_aliases():
    (line,) = models(
        """
        -- models.py --
        from sqlalchemy import Column as Col, ForeignKey as Key
        from sqlalchemy.orm import Mapped as M, relationship as link
        class Line:
            __tablename__ = "line"
            note: M[str]
            order_id = Col(Key("order.id", ondelete="CASCADE"))
            parts = link("Part", cascade="all")
        """,
        "models.py::Line",
    )
    assert list(line.columns) == ["note", "order_id"]
    assert line.relations["order_id"].on_delete == "CASCADE" and line.relations["parts"].deletes_related
