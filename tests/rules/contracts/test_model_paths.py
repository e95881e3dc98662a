"""Field paths in queries and declarative classes."""

import json

import pytest

from blastradius.frameworks.references.providers import references_to
from tests.cases import Case, analyze, analyze_files, check, program
from tests.frameworks.test_model_attributes import DJANGO_SETUP, run_beside

MODELS = """\
from django.contrib.auth.models import AbstractUser
from django.db import models
class Member(AbstractUser): pass
class Maker(models.Model):
    title = models.CharField(max_length=9)
class Item(models.Model):
    label = models.CharField(max_length=9, choices=[("a", "A")])
    data = models.JSONField()
    maker = models.ForeignKey(Maker, models.CASCADE, related_name="items")
    fans = models.ManyToManyField(Member)
    def headline(self): ...
class Stock(models.Model):
    item = models.OneToOneField(Item, models.CASCADE)
"""
IMPORTS = """\
from django import forms
from django.contrib import admin
from django.db.models import Count, F, Prefetch, Q
from rest_framework import serializers
from shop.models import Item, Maker, Stock
"""
QUERIES = """\
Item.objects.filter(maker__title__icontains="a", maker_id=1, pk__gt=0, data__any__key=1)
Item.objects.filter(maker__name="a")
Item.objects.filter(maker__isnull=True, fans__email="a", stock__item__label="a")
Item.objects.filter(label__icontans="a")
Item.objects.filter(headline="a")
Maker.objects.filter(Q(items__label="a") | ~Q(title=F("items__label")))
Maker.objects.filter(Q(item__label="a"))
Maker.objects.exclude(title=F("name"))
Maker.objects.annotate(size=Count("items")).filter(size__gt=1).order_by("-size", "?")
Maker.objects.annotate(Count("items")).order_by("items__count")
Maker.objects.filter(size=1)
Maker.objects.annotate(total=Count("item_set"))
Maker.objects.order_by("-created")
Maker.objects.values("title", name=F("title")).filter(name="a")
Maker.objects.values_list("items__price")
Item.objects.select_related("maker", "stock")
Item.objects.select_related("fans")
Item.objects.select_related("label")
Maker.objects.select_related("items")
Item.objects.only("caption")
Item(label="a", maker_id=1, pk=2)
Item(caption="a")
Item(pk=1).save(update_fields=["caption"])
""".splitlines()
CLASSES = """\
class C(admin.ModelAdmin): list_display = ["__str__", "headline", "maker__title", "get_label_display"]
class C(admin.ModelAdmin): list_display = ["heading"]
class C(admin.ModelAdmin): list_filter = ["maker__title", ("stock", admin.EmptyFieldListFilter)]
class C(admin.ModelAdmin): list_filter = ["store"]
class C(admin.ModelAdmin): ordering = ["-headline"]
class C(admin.ModelAdmin): readonly_fields = ["caption"]
class C(admin.ModelAdmin): raw_id_fields = ["brand"]
class C(forms.ModelForm):|    x = forms.CharField()|    class Meta: model = Item; fields = ["label", "x"]
class C(forms.ModelForm):|    class Meta: model = Item; fields = ["headline"]
class C(serializers.ModelSerializer):|    class Meta: model = Item; fields = ["id", "headline", "maker_id"]
class C(serializers.ModelSerializer):|    class Meta: model = Item; fields = ["caption"]
""".splitlines()
TRIAL = """
from django.core.exceptions import FieldDoesNotExist, FieldError, ImproperlyConfigured
def fails(code):
    try:
        if not code.startswith("class"):
            result = eval(code)
            str(getattr(result, "query", ""))
            return False
        exec(code, globals())
        if issubclass(C, admin.ModelAdmin):
            return bool(C(Item, admin.AdminSite()).check())
        return not C().fields
    except (FieldDoesNotExist, FieldError, ImproperlyConfigured, TypeError, ValueError):
        return True
"""


def test_we_report_exactly_what_django_refuses(tmp_path):
    classes = [code.replace("|", "\n").replace("): ", "):\n    ") for code in CLASSES]
    classes = [code.replace("Meta: ", "Meta:\n        ").replace("; ", "\n        ") for code in classes]
    script = (
        f"{DJANGO_SETUP}{IMPORTS}{TRIAL}print(json.dumps([*map(fails, {json.dumps(QUERIES + classes)})]))"
    )
    fails = run_beside(tmp_path, MODELS, script)
    sources = [f"def run():\n    return {code}" for code in QUERIES]
    sources += [f"@admin.register(Item)\n{code}" if "ModelAdmin" in code else code for code in classes]
    base = {"shop/__init__.py": "", "shop/models.py": MODELS}
    head = {**base, **{f"shop/use{at}.py": f"{IMPORTS}{code}\n" for at, code in enumerate(sources)}}
    findings = analyze_files(base, head, hears_witness=False).findings
    flagged = {finding.path for finding in findings if finding.pattern == "unresolved-name"}
    ours = [code for at, code in enumerate(sources) if f"shop/use{at}.py" in flagged]
    assert ours == [code for code, has_failed in zip(sources, fails, strict=True) if has_failed]


def changed(old, new, uses):
    sides = f"-- base: shop/models.py --\n{MODELS}-- head: shop/models.py --\n{MODELS.replace(old, new)}"
    return f"-- shop/__init__.py --\n{sides}-- shop/uses.py --\n{uses}"


LABEL_USES = """\
import django_filters
import django_tables2 as tables
from django import forms
from django.contrib import admin
from rest_framework import serializers
from shop.models import Item, Maker, Stock
def find(item: Item):
    Maker.objects.order_by("-items__label")  #! field-removed error
    Stock.objects.filter(item__label__in=[])  #! field-removed error
    return item.get_label_display()  #! field-removed error
@admin.register(Stock)
class StockAdmin(admin.ModelAdmin):
    search_fields = ["^item__label"]  #! field-removed error
class StockForm(forms.Form):
    item = forms.ModelChoiceField(Item.objects.all(), to_field_name="label")  #! field-removed error
class StockSerializer(serializers.ModelSerializer):
    text = serializers.CharField(source="item.label")  #! field-removed error
    class Meta:
        model = Stock
class StockFilters(django_filters.FilterSet):
    text = django_filters.CharFilter(field_name="item__label")  #! field-removed error
    other = django_filters.CharFilter(field_name="label", method="search")
    class Meta:
        model = Stock
    def search(self, queryset, name, value):
        return queryset.filter(item__label=value)  #! field-removed warning
class StockTable(tables.Table):
    text = tables.Column(accessor="item__label")  #! field-removed warning
    class Meta:
        model = Stock
"""


@pytest.mark.parametrize(
    ("pattern", "old", "new", "uses"),
    [
        ("field-removed", "label =", "caption =", LABEL_USES),
        (
            "field-removed",
            '"items"',
            '"products"',
            "from shop.models import Maker\n"
            "def find(maker: Maker):\n"
            "    Maker.objects.prefetch_related('items__fans')  #! field-removed error\n"
            "    return maker.items.all()  #! field-removed error\n",
        ),
        (
            "field-removed",
            "ForeignKey(Maker,",
            "ForeignKey(Member,",
            "from shop.models import Item\n"
            "def find():\n"
            "    Item.objects.filter(maker__pk=1, maker__never=1)\n"
            "    return Item.objects.filter(maker__title='a')  #! field-removed warning\n",
        ),
        (
            "symbol-removed",
            "def headline",
            "def heading",
            "from django.contrib import admin\n"
            "from shop.models import Item\n"
            "@admin.register(Item)\n"
            "class ItemAdmin(admin.ModelAdmin):\n"
            "    list_display = ['label', 'headline']  #! symbol-removed error\n",
        ),
    ],
    ids=["field", "related name", "other target", "method"],
)
def test_a_definition_moves_and_its_uses_stay(pattern, old, new, uses):
    check(pattern, changed(old, new, uses))


def test_an_admin_class_lists_its_own_renamed_method():
    admin = (
        "from django.contrib import admin\nfrom shop.models import Item\n@admin.register(Item)\n"
        "class ItemAdmin(admin.ModelAdmin):\n    list_display = ['shout']{}\n    def {}(self, item): ...\n"
    )
    old, new = admin.format("", "shout"), admin.format("  #! symbol-removed error", "yell")
    check(
        "symbol-removed",
        f"-- shop/models.py --\n{MODELS}-- base: shop/admin.py --\n{old}-- head: shop/admin.py --\n{new}",
    )


def test_doubt_and_old_faults_are_quiet():
    uses = """\
from django.db.models import Count, Q
from shop.models import Item, Maker
def old():
    return Item.objects.filter(never=1{})
"""
    new = """\
def counted():
    return Maker.objects.annotate(size=Count("items"))
def others(extra, helper):
    counted().order_by("size")
    Maker.objects.annotate(**extra).order_by("anything")
    Maker.objects.filter(helper(Q(label="a")))
    for model in (Item, Maker):
        if hasattr(model, "title"):
            model.objects.filter(title="a")
"""
    check(
        "unresolved-name",
        f"-- shop/models.py --\n{MODELS}-- base: shop/uses.py --\n{uses.format('')}"
        f"-- head: shop/uses.py --\n{uses.format(', pk=1')}{new}",
    )


def test_related_rows_are_not_rows_of_their_owner():
    check(
        "unresolved-name",
        f"-- shop/models.py --\n{MODELS}-- head: shop/uses.py --\n"
        "from django.db.models import Max\nfrom shop.models import Maker\n"
        "def labels(maker: Maker):\n"
        "    latest = Maker.objects.aggregate(last=Max('title')).get('last')\n"
        "    return latest.upper(), [item.label for item in maker.items.all()]\n",
    )


def test_sqlalchemy_relationships():
    models = """\
from sqlalchemy import Column, Integer
from sqlalchemy.orm import declarative_base, relationship
Base = declarative_base()
class Team(Base):
    __tablename__ = "teams"
    players = relationship(
        "Player",
        back_populates="team",{mark}
        order_by="Player.rank",{mark}
    )
class Player(Base):
    __tablename__ = "players"
    {rank} = Column(Integer)
    {team} = relationship("Team", back_populates="players")
"""
    base = models.format(mark="", rank="rank", team="team")
    head = models.format(mark="  #! field-removed error", rank="seed", team="club")
    check("field-removed", f"-- base: crew.py --\n{base}-- head: crew.py --\n{head}")


def test_a_certain_rename_is_finished_in_every_path():
    text = changed("label =", "caption =", LABEL_USES)
    case = Case(text)
    lines = case.head["shop/uses.py"].split("\n")
    for finding in analyze(text, hears_witness=False).findings:
        for edit in finding.edits:
            line = lines[edit.line - 1]
            lines[edit.line - 1] = line[: edit.column - 1] + edit.new_text + line[edit.end_column - 1 :]
    expected = case.head["shop/uses.py"].replace("label", "caption").replace('"caption", m', '"label", m')
    assert "\n".join(lines) == expected


def test_a_rename_with_two_candidates_is_left_alone():
    twins = "title = models.CharField(max_length=9)"
    uses = "from shop.models import Maker\ndef find():\n    return Maker.objects.order_by('title')\n"
    text = changed(twins, f"{twins.replace('title', 'name')}\n    {twins.replace('title', 'brand')}", uses)
    findings = analyze(text, hears_witness=False).findings
    assert [finding.edits for finding in findings if finding.pattern == "field-removed"] == [()]


def test_the_paths_are_references_of_the_field():
    head = program(changed("", "", LABEL_USES))
    found = references_to(head, head.symbol("shop/models.py::Item.label")).found
    marked = [line for _, _, line, _ in Case(changed("", "", LABEL_USES)).marks if line != 10]
    assert sorted(use.span.line for use in found if use.origin == "orm") == marked


def test_a_declared_field_names_a_model_or_a_method_that_is_not_there():
    check(
        "symbol-removed",
        """
        -- base: shop/models/makers.py --
        from django.db import models
        class Maker(models.Model): pass
        -- head: shop/models/makers.py --
        from django.db import models
        class Brand(models.Model): pass
        -- shop/models/items.py --
        from django.db import models
        class Item(models.Model):
            maker = models.ForeignKey("shop.Maker", models.CASCADE)  #! symbol-removed warning
            group = models.ForeignKey("auth.Group", models.CASCADE)
        -- base: shop/api.py --
        from rest_framework import serializers
        class Price(serializers.Serializer):
            net = serializers.SerializerMethodField()
            def get_net(self, item): ...
        -- head: shop/api.py --
        from rest_framework import serializers
        class Price(serializers.Serializer):
            net = serializers.SerializerMethodField()  #! symbol-removed error
            tax = serializers.SerializerMethodField("taxed")  #! unresolved-name error
            gross = serializers.SerializerMethodField()
            def get_gross(self, item): ...
        """,
    )
