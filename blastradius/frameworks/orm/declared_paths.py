"""The paths that classes declare: a model's options, admin classes, forms, serializers, filters, tables."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.frameworks.orm.field_paths import FieldPath, Mode
from blastradius.frameworks.orm.models import Model, model_of
from blastradius.frameworks.orm.queries import configured_by, queried
from blastradius.frameworks.orm.query_paths import is_in_expression
from blastradius.model.grades import Confidence
from blastradius.semantic.definitions import classes_named, declared_value
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import class_setting
from blastradius.syntax.ancestry import ancestors, holder_of, parent, symbol_of
from blastradius.syntax.nodes import argument, is_true, string_of
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.symbols import Symbol


class _Option(NamedTuple):
    mode: Mode
    confidence: Confidence = "certain"
    # Whether it may name a member of the declaring class instead.
    takes_own: bool = False


def _options(names: str, option: _Option) -> dict[str, _Option]:
    return dict.fromkeys(names.split(), option)


_FIELD, _SHOWN = _Option("lookup"), _Option("attribute", takes_own=True)
# The library passes over a name that it does not know.
_IGNORED = _Option("attribute", "possible", takes_own=True)
_OPTIONS: dict[str, dict[str, _Option]] = {
    "model": _options(
        "ordering unique_together index_together get_latest_by order_with_respect_to indexes constraints "
        "USERNAME_FIELD REQUIRED_FIELDS",
        _FIELD,
    ),
    "admin": {
        **_options("list_display list_display_links readonly_fields fields fieldsets", _SHOWN),
        **_options("search_fields list_filter ordering date_hierarchy list_editable fk_name", _FIELD),
        **_options("raw_id_fields autocomplete_fields filter_horizontal filter_vertical", _FIELD),
        **_options("radio_fields prepopulated_fields", _FIELD),
        "list_select_related": _Option("join"),
        "exclude": _IGNORED,
    },
    "form": {
        "fields": _Option("lookup", takes_own=True),
        **_options("exclude widgets labels help_texts error_messages field_classes", _IGNORED),
    },
    "serializer": {
        **_options("fields exclude", _SHOWN),
        **_options("read_only_fields extra_kwargs", _IGNORED),
    },
    "filters": {"fields": _Option("lookup", takes_own=True), "exclude": _IGNORED},
    "table": {"fields": _Option("attribute", "likely", takes_own=True)},
    "view": {
        **_options("fields search_fields filterset_fields ordering lookup_field slug_field", _FIELD),
        **_options("ordering_fields date_field", _Option("lookup", "likely")),
    },
}
_KINDS = {
    "admin": "ModelAdmin TabularInline StackedInline InlineModelAdmin GenericTabularInline UserAdmin",
    "form": "ModelForm UserCreationForm UserChangeForm",
    "serializer": "ModelSerializer HyperlinkedModelSerializer",
    "filters": "FilterSet",
    "table": "Table",
    "view": "ModelViewSet ReadOnlyModelViewSet GenericViewSet GenericAPIView ListAPIView ListCreateAPIView "
    "RetrieveAPIView RetrieveUpdateAPIView RetrieveUpdateDestroyAPIView UpdateAPIView DestroyAPIView "
    "ListView DetailView CreateView UpdateView DeleteView",
}
_LIBRARIES = ("django.", "rest_framework.", "django_filters.", "django_tables2.")
# A class that has one of these decides for itself which names are valid.
_HOOKS = "get_form get_fields get_field_names build_field build_unknown_field get_extra_kwargs __getattr__"
_KEYED_BY_FIELD = ("radio_fields", "prepopulated_fields", "fields", "filterset_fields", "extra_kwargs")
_KEYED_BY_FIELD_IN_FORMS = ("widgets", "labels", "help_texts", "error_messages", "field_classes")
_PATH = re.compile(r"([-^=@$]?)(\w+(?:\.\w+)*)")
_OF_A_RELATIONSHIP = "order_by primaryjoin secondaryjoin foreign_keys remote_side".split()


def declared_paths(program: Program, node: ast.AST) -> list[FieldPath]:
    """The paths that a string, a keyword or a declared field's name is to the class around it."""
    above = parent(node)
    if (isinstance(above, ast.Call) and refers_to(above, "django_tables2.A", "django_tables2.Accessor")) or (
        isinstance(above, ast.Tuple | ast.List) and isinstance(parent(above), ast.keyword)
    ):
        above = parent(above)
    call = parent(above) if isinstance(above, ast.keyword) else None
    if isinstance(above, ast.keyword) and isinstance(call, ast.Call) and string_of(node):
        if above.arg in _OF_A_RELATIONSHIP and refers_to(call, "sqlalchemy.relationship", ".relationship"):
            return [*_in_relationship(program, node)]
        if path := _in_argument(program, node, call, above.arg or ""):
            return [path]
    holder = holder_of(node)
    if holder.kind != "variable" or holder.owner is None:
        return []
    if isinstance(node, ast.Name):
        path = _implied_by_name(program, holder) if holder.node is node else None
    else:
        path = _in_option(program, node, holder)
    return [path] if path else []


@memoized
def _kind(program: Program, cls: Symbol) -> str:
    if model_of(program, cls):
        return "model"
    kinds = (kind for kind, bases in _KINDS.items() if program.classes.inherits(cls, *bases.split()))
    return next(kinds, "")


def _path(node: ast.AST, model: Model | None, mode: Mode, confidence: Confidence) -> FieldPath | None:
    text = getattr(node, "arg", None) or getattr(node, "id", None) or string_of(node) or ""
    written = _PATH.fullmatch(text)
    if model is None or written is None or text == "__all__":
        return None
    separator = "." if "." in text else "__"
    if separator == "." and mode != "attribute":
        return None
    names = (written[2],) if written[2].startswith("__") else tuple(written[2].split(separator))
    return FieldPath(node, model, names, mode, "listed", confidence, len(written[1]), separator)


def _in_option(program: Program, node: ast.AST, holder: Symbol) -> FieldPath | None:
    assert holder.owner is not None
    is_meta = holder.owner.name == "Meta" and holder.owner.owner is not None
    cls = (is_meta and holder.owner.owner) or holder.owner
    if not any(holder.name in options for options in _OPTIONS.values()) or not _is_entry(node, holder.name):
        return None
    kind = _kind(program, cls)
    if kind and is_meta == (kind in ("admin", "view") or holder.name.isupper()):
        return None
    option = _OPTIONS[kind].get(holder.name) if kind else _of_any_kind(holder.name)
    path = option and _path(node, configured_by(program, cls), option.mode, option.confidence)
    if not option or not path:
        return None
    if option.takes_own and _declares(program, cls, kind, "__".join(path.names)):
        return None
    path = path._replace(is_ignored=option is _IGNORED)
    if kind == "admin" and path.mode == "attribute" and len(path.names) > 1:
        path = path._replace(mode="lookup")
    if kind == "model":
        return path._replace(is_bare=not path.model.is_abstract)
    if option.takes_own and _may_know_other_names(program, cls):
        return path._replace(confidence="possible")
    # A view may fetch other rows than its class says.
    is_unsure = (
        kind == "view" and path.confidence == "certain" and program.classes.lookup(cls, "get_queryset")
    )
    return path._replace(confidence="likely") if is_unsure else path


def _of_any_kind(name: str) -> _Option | None:
    """A class of a library that we do not know, such as a resource, mostly borrows the usual options."""
    return _IGNORED if name in ("fields", "list_display", "search_fields", "read_only_fields") else None


def _is_entry(node: ast.AST, option: str) -> bool:
    """Whether the node stands where the option has names of fields, and not labels or settings."""
    if option in ("indexes", "constraints", "ordering") and is_in_expression(node):
        return True
    steps = [pair for pair in ancestors(node) if not isinstance(pair[1], ast.Starred | ast.BinOp)]
    steps = steps[: next(at for at, (_, above) in enumerate(steps) if isinstance(above, ast.stmt))]
    if isinstance(node, ast.keyword):
        return False
    others = [pair for pair in steps if not isinstance(pair[1], ast.List | ast.Tuple | ast.Set)]
    if option in ("indexes", "constraints"):
        return bool(others) and getattr(others[0][1], "arg", None) in ("fields", "include")
    if not others:
        is_choice = option in ("list_filter", "ordering_fields") and len(steps) > 1
        return option != "fieldsets" and not (is_choice and getattr(steps[0][1], "elts", [])[0] is not node)
    child, display = others[0]
    if len(others) > 1 or not isinstance(display, ast.Dict):
        return False
    if child in display.keys:
        return option in (*_KEYED_BY_FIELD, *_KEYED_BY_FIELD_IN_FORMS)
    key = next(key for key, value in zip(display.keys, display.values, strict=True) if value is child)
    return option == "prepopulated_fields" or (option == "fieldsets" and string_of(key) == "fields")


def _declares(program: Program, cls: Symbol, kind: str, name: str) -> bool:
    classes = program.classes
    if classes.has(cls, name) or (kind == "admin" and name == "action_checkbox"):
        return True
    if kind == "table":
        return classes.has(cls, f"render_{name}")
    if kind == "serializer":
        meta = classes.lookup(cls, "Meta")
        extras = class_setting(program, meta, "extra_kwargs") if meta and meta.kind == "class" else None
        redirected = [
            string_of(key)
            for key, value in zip(getattr(extras, "keys", ()), getattr(extras, "values", ()), strict=True)
            if "source" in ast.unparse(value)
        ]
        return name in ("url", *redirected)
    form = class_setting(program, cls, "form") if kind == "admin" else None
    forms = classes_named(program, form) if form else []
    return bool(form and not forms) or any(
        classes.has(own, name) or _may_know_other_names(program, own) for own in forms
    )


def _may_know_other_names(program: Program, cls: Symbol) -> bool:
    classes = program.classes
    outside = classes.outside_bases(cls)
    if any(not base.startswith(_LIBRARIES) or base.startswith("django.contrib.auth") for base in outside):
        return True
    return any(base.member(hook) for base in classes.lineage(cls) for hook in _HOOKS.split())


def _in_argument(program: Program, node: ast.AST, call: ast.Call, keyword: str) -> FieldPath | None:
    if keyword in ("to_field_name", "slug_field"):
        rows = argument(call, "queryset", 0)
        is_the_librarys = any(name.startswith(_LIBRARIES) for name in program.outside_names(call.func))
        model = queried(program, rows) if rows else None
        mode: Mode = "lookup" if keyword == "to_field_name" else "attribute"
        return _path(node, model, mode, "certain" if is_the_librarys else "likely")
    holder = holder_of(node)
    cls = holder.owner
    if cls is None:
        return None
    if keyword == "ordering" and refers_to(call, "django.display") and _kind(program, cls) == "admin":
        return _path(node, configured_by(program, cls), "lookup", "certain")
    if keyword not in ("source", "field_name", "accessor", "order_by", "back_populates", "to_field"):
        return None
    if declared_value(holder) is not call:
        return None
    kind, model = _kind(program, cls), configured_by(program, cls)
    if model and kind == "model" and keyword in ("back_populates", "to_field"):
        relation = model.relations.get(holder.name)
        target = model.target(relation) if relation else None
        return _path(node, target, "keyword" if model.orm.has_session else "lookup", "certain")
    if (kind, keyword) == ("serializer", "source"):
        path = _path(node, model, "attribute", _how_surely_read(program, cls, call))
        return path if path and (path.separator == "." or len(path.names) == 1) else None
    if (kind, keyword) == ("filters", "field_name") and argument(call, "method") is None:
        return _path(node, model, "lookup", "likely" if program.named(call.func) else "certain")
    if kind == "table" and keyword in ("accessor", "order_by"):
        is_own = program.classes.has(cls, f"order_{holder.name}") and keyword == "order_by"
        return (
            None
            if is_own
            else _path(node, model, "attribute" if keyword == "accessor" else "lookup", "likely")
        )
    return None


def _how_surely_read(program: Program, cls: Symbol, field: ast.Call) -> Confidence:
    """A serializer leaves out an optional field that it cannot read, and may be given anything to show."""
    if is_true(argument(field, "write_only")) or real_name(field) == "HiddenField":
        return "possible"
    is_optional = any(argument(field, name) for name in ("read_only", "required", "default", "allow_null"))
    is_custom = program.named(field.func) or program.classes.lookup(cls, "to_representation")
    return "likely" if is_optional or is_custom or real_name(field) == "ReadOnlyField" else "certain"


def _implied_by_name(program: Program, field: Symbol) -> FieldPath | None:
    """A declared field, filter or column that says nothing else stands for the model's of its own name."""
    call, cls = declared_value(field), field.owner
    if not isinstance(call, ast.Call) or cls is None or field.node is None:
        return None
    kind, made = _kind(program, cls), real_name(call)
    said = {option.arg for option in call.keywords}
    if said & {None, "source", "field_name", "method", "accessor", "write_only", "empty_values"}:
        return None
    if kind == "filters" and made.endswith("Filter") and made != "OrderingFilter" and not call.args:
        confidence: Confidence = "possible" if program.named(call.func) else "likely"
        return _path(field.node, configured_by(program, cls), "lookup", confidence)
    is_read = kind == "serializer" and not made.endswith(("MethodField", "IdentityField", "HiddenField"))
    if is_read or (kind == "table" and made != "TemplateColumn"):
        return _path(field.node, configured_by(program, cls), "attribute", "possible")
    return None


def _in_relationship(program: Program, node: ast.AST) -> Iterator[FieldPath]:
    """Each `Order.total` in a string that SQLAlchemy evaluates."""
    model = model_of(program, symbol_of(node))
    for named in re.finditer(r"(?<![\w.'\"])([A-Z]\w*)\.(\w+)", string_of(node) or "") if model else ():
        if model and (other := model.neighbour(named[1])):
            yield FieldPath(
                node, other, (named[2],), "keyword", "listed", offset=named.start(2), is_bare=True
            )
