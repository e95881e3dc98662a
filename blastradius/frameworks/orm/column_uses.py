"""The places where code passes, reads or names one column of a model."""

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Literal, NamedTuple

from blastradius.frameworks.orm.django import is_django_itself
from blastradius.frameworks.orm.migration_paths import may_be_migration
from blastradius.frameworks.orm.models import Model, model_of
from blastradius.frameworks.orm.queries import (
    FACTORIES,
    FETCH_BY_MODEL,
    chain_of,
    configured_by,
    model_class,
    queried,
    related,
    row_of,
)
from blastradius.model.grades import Confidence
from blastradius.semantic.inference.values import GUESS, UNKNOWN, ClassValue, Instance
from blastradius.semantic.layout import nearest_first
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import ancestors, chunk_of, holder_of, parent, symbol_of
from blastradius.syntax.nodes import start, string_of
from blastradius.syntax.qualified import key_of, keys_in, match, refers_to
from blastradius.syntax.symbols import Module, Symbol

# `listed` is a name in `Meta.fields`, an admin list or the like.
ColumnUseKind = Literal["passed", "read", "written", "queried", "listed"]

_CREATE = FACTORIES | {".create", ".acreate"}
_BY_KEYWORD = (
    _CREATE | FETCH_BY_MODEL | keys_in("", "filter exclude get aget update aupdate filter_by values")
)
_BY_KEYWORD |= keys_in("", "get_or_create update_or_create aget_or_create aupdate_or_create")
_BY_STRING = keys_in("", "order_by values values_list only defer distinct latest earliest dates datetimes")
_BY_STRING |= keys_in("", "select_related prefetch_related bulk_update")
_EXPRESSIONS = keys_in("django", "F Count Sum Avg Min Max Lower Upper Length Coalesce Concat Cast Prefetch")
_EXPRESSIONS |= keys_in("django", "Trunc TruncDate TruncDay TruncMonth TruncYear ExtractYear ExtractMonth")
_CONDITIONS = ("django.Q", "django.When")
_TAKE_EXPRESSIONS = _BY_KEYWORD | _BY_STRING | keys_in("", "annotate aggregate alias")
_LISTS = set("fields read_only_fields ordering unique_together indexes constraints get_latest_by".split())
_LISTS |= set("list_display list_display_links list_filter list_editable search_fields fieldsets".split())
_LISTS |= set("readonly_fields date_hierarchy raw_id_fields autocomplete_fields filter_horizontal".split())
_LISTS |= set("filterset_fields ordering_fields lookup_field slug_field list_select_related".split())
_LISTS |= {"USERNAME_FIELD", "REQUIRED_FIELDS"}


class ColumnUse(NamedTuple):
    # The keyword, attribute, string or assigned name.
    node: ast.AST
    kind: ColumnUseKind
    # `certain` if the code is sure to be about this model and to fail without the column.
    confidence: Confidence


@memoized
def column_uses(program: Program, cls: Symbol, name: str) -> list[ColumnUse]:
    """`cls` is a model of this program, which need not have the column any more. Migrations are left out.

    A property that took the column's name serves attributes and constructors, and so only queries count then.
    """
    model = model_of(program, cls)
    if model is None:
        return []
    finder = _Finder(model, name)
    paths = [path for path in _candidate_paths(model, name) if name in program.files.module(path).text]
    kept = program.cuts.first(paths, "many", f"files that may use the column {cls.name}.{name}")
    return [use for module in program.files.modules(sorted(kept)) for use in finder.uses_in(module)]


def _candidate_paths(model: Model, name: str) -> list[str]:
    """The index has whole words only, so `name__gt` is found through the models that lead to it."""
    program, home = model.program, model.symbol.path
    neighbours = [other for other, _ in model.referrers]
    neighbours += filter(None, map(model.target, model.relations.values()))
    subclasses = program.classes.subclasses(model.symbol)
    naming = {
        path for symbol in (model.symbol, *subclasses) for path in program.files.containing(symbol.name)
    }
    near = {path for neighbour in neighbours for path in program.files.containing(neighbour.name)}
    paths = [
        path
        for path in naming | near | program.files.containing(name)
        if not may_be_migration(path)
        if not program.layout.is_test(home) or path.startswith(model.app_folder)
    ]
    program.files.read_ahead(paths)
    return sorted(nearest_first(paths, home), key=lambda path: path not in naming)


class _Finder:
    def __init__(self, model: Model, name: str) -> None:
        self._model, self._program, self._name = model, model.program, name
        self._word = re.compile(rf"(?:\b|(?<=__)){re.escape(name)}(?:\b|__)")

    def uses_in(self, module: Module) -> Iterator[ColumnUse]:
        ends = module.outline.chunk_ends
        lines = [
            at for at, line in enumerate(module.lines, 1) if self._name in line and self._word.search(line)
        ]
        for number in dict.fromkeys(bisect_left(ends, line) for line in lines):
            nodes = module.chunk(number).nodes if number < len(ends) else []
            yield from sorted(filter(None, map(self._use, nodes)), key=lambda use: start(use.node))

    def _use(self, node: ast.AST) -> ColumnUse | None:
        if isinstance(node, ast.Attribute):
            return self._attribute(node) if node.attr == self._name else None
        if isinstance(node, ast.keyword):
            return self._keyword(node) if node.arg and self._name in node.arg.split("__") else None
        if isinstance(node, ast.Name):
            return self._factory_field(node) if node.id == self._name else None
        path = (string_of(node) or "").lstrip("-^=@")
        return self._string(node, path) if self._name in path.split("__") else None

    def _is_ours(self, model: Model | None) -> bool:
        """Whether the name means our column there, and not one that a subclass declares anew."""
        lineage = self._program.classes.lineage(model.symbol) if model else []
        if model is None or self._model.symbol not in lineage:
            return False
        column = model.columns.get(self._name)
        return column is None or column.symbol is self._program.classes.lookup(self._model.symbol, self._name)

    def _is_replaced(self, model: Model) -> bool:
        member = self._program.classes.lookup(model.symbol, self._name)
        return member is not None and self._name not in model.columns and self._name not in model.relations

    def _attribute(self, node: ast.Attribute) -> ColumnUse | None:
        program = self._program
        model = model_class(program, node.value) or row_of(program, node.value)
        if model is None or not self._is_ours(model) or self._is_replaced(model):
            return None
        if not isinstance(node.ctx, ast.Load):
            return ColumnUse(node, "written", "likely")
        nodes = chunk_of(node).nodes
        if any(self._annotates(inner) for inner in nodes if isinstance(inner, ast.Call)):
            return None
        values = [value for value in program.values(node.value) if value is not GUESS]
        classes = [value.symbol for value in values if isinstance(value, Instance | ClassValue)]
        is_sure = (
            classes
            and UNKNOWN not in values
            and all(self._is_ours(model_of(program, cls)) for cls in classes)
        )
        is_set = any(self._name in cls.stores for cls in program.classes.lineage(model.symbol)) or any(
            isinstance(inner, ast.Attribute) and isinstance(inner.ctx, ast.Store)
            for inner in chunk_of(node).named[self._name]
        )
        is_dynamic = is_set or program.classes.lookup(model.symbol, "__getattr__")
        return ColumnUse(node, "read", "certain" if is_sure and not is_dynamic else "likely")

    def _keyword(self, keyword: ast.keyword) -> ColumnUse | None:
        call, path = parent(keyword), keyword.arg or ""
        if not isinstance(call, ast.Call):
            return None
        if key_of(call, _CONDITIONS):
            return self._in_expression(keyword, call, path)
        step = key_of(call, _BY_KEYWORD)
        built = queried(self._program, call) if step in _CREATE else model_class(self._program, call.func)
        if built and path == self._name:
            if not self._is_ours(built) or self._is_replaced(built):
                return None
            # A written constructor may take anything.
            own = self._program.classes.lookup(built.symbol, "__init__")
            is_lenient = not built.orm.checks_keywords or (own and not is_django_itself(own.path))
            return ColumnUse(keyword, "passed", "likely" if is_lenient else "certain")
        takes_columns = step and (step != ".values" or self._model.orm.has_session)
        return self._in_query(keyword, call, path) if takes_columns else None

    def _string(self, node: ast.AST, path: str) -> ColumnUse | None:
        child, above = next(
            ancestor
            for ancestor in ancestors(node)
            if not isinstance(ancestor[1], ast.List | ast.Tuple | ast.Set)
        )
        if isinstance(above, ast.Dict):
            if child in above.keys and isinstance(holder := parent(above), ast.keyword | ast.Call):
                call = holder if isinstance(holder, ast.Call) else parent(holder)
                is_columns = getattr(holder, "arg", None) in ("defaults", "create_defaults", None)
                if isinstance(call, ast.Call) and is_columns and key_of(call, _BY_KEYWORD - {".get"}):
                    return self._in_query(node, call, path)
            is_listed = child in above.values and child is not node
            return self._listed(node, path) if is_listed or child in above.keys else None
        if isinstance(above, ast.keyword) and above.arg == "update_fields":
            saved = getattr(getattr(parent(above), "func", None), "value", None)
            is_ours = saved and path == self._name and self._is_ours(row_of(self._program, saved))
            return ColumnUse(node, "queried", "certain") if is_ours else None
        if isinstance(above, ast.keyword):
            call = parent(above)
            if isinstance(call, ast.Call) and refers_to(call, ".bulk_update"):
                return self._in_query(node, call, path)
            return self._listed(node, path) if above.arg == "fields" else None
        if not isinstance(above, ast.Call):
            return self._listed(node, path)
        if key_of(above, _EXPRESSIONS):
            return self._in_expression(node, above, path)
        return self._in_query(node, above, path) if key_of(above, _BY_STRING) else None

    def _in_expression(self, node: ast.AST, expression: ast.Call, path: str) -> ColumnUse | None:
        use = self._in_query_around(node, expression, path)
        known = match(expression, {*_CONDITIONS, *_EXPRESSIONS})
        return use._replace(confidence="likely") if use and known and known.confidence != "certain" else use

    def _in_query_around(self, node: ast.AST, expression: ast.Call, path: str) -> ColumnUse | None:
        """`Q`, `F` and aggregates mean the model of the query that they end up in."""
        places: list[ast.AST] = [expression]
        for place in places:
            for _, above in ancestors(place):
                if isinstance(above, ast.Call) and key_of(above, _TAKE_EXPRESSIONS):
                    return self._in_query(node, above, path)
                if isinstance(above, ast.Assign | ast.AugAssign):
                    target = above.targets[0] if isinstance(above, ast.Assign) else above.target
                    if isinstance(target, ast.Attribute) and self._reaches(
                        row_of(self._program, target.value), path
                    ):
                        return ColumnUse(node, "queried", "likely")
                    later = chunk_of(node).named.get(getattr(target, "id", ""), ())
                    places += [
                        inner for inner in later if inner not in places and start(inner) > start(target)
                    ]
        return self._listed(node, path)

    def _in_query(self, node: ast.AST, call: ast.Call, path: str) -> ColumnUse | None:
        model = queried(self._program, call)
        chain = chain_of(call)
        if not self._reaches(model, path) or any(map(self._annotates, chain)):
            return None
        assert model is not None
        if model.orm.has_session and self._is_replaced(model):
            return None
        # A queryset that arrives from elsewhere may have been annotated there.
        root = getattr(chain[-1].func, "value", None)
        is_direct = root is None or refers_to(root, ".objects", ".query") or bool(chain[-1].args)
        has_own_manager = self._program.classes.lookup(model.symbol, "objects") is not None
        is_sure = is_direct and not (has_own_manager and self._is_annotated_in(model.symbol.module))
        return ColumnUse(node, "queried", "certain" if is_sure else "likely")

    def _listed(self, node: ast.AST, path: str) -> ColumnUse | None:
        option = holder_of(node)
        cls = option.owner
        if option.kind != "variable" or option.name not in _LISTS or cls is None:
            return None
        cls = cls.owner if cls.name == "Meta" and cls.owner else cls
        model = configured_by(self._program, cls)
        if model is None or not self._reaches(model, path) or self._is_replaced(model):
            return None
        if cls is not model.symbol and self._program.classes.lookup(cls, self._name):
            return None  # a form, serializer or admin class declares it itself
        is_sure = option.name != "read_only_fields" and not self._is_annotated_in(cls.module)
        return ColumnUse(node, "listed", "certain" if is_sure else "likely")

    def _factory_field(self, node: ast.Name) -> ColumnUse | None:
        cls = symbol_of(node)
        if not isinstance(node.ctx, ast.Store) or cls.kind != "class":
            return None
        if not self._program.classes.inherits(cls, "DjangoModelFactory", "SQLAlchemyModelFactory"):
            return None
        model = configured_by(self._program, cls)
        is_stale = model and self._is_ours(model) and not self._is_replaced(model)
        return ColumnUse(node, "passed", "likely") if is_stale else None

    def _reaches(self, model: Model | None, path: str) -> bool:
        for part in path.split("__"):
            if model is None:
                break
            if part == self._name and self._is_ours(model):
                return True
            model = related(model, part, in_lookup=True)
        return False

    def _annotates(self, call: ast.Call) -> bool:
        makes_names = refers_to(call, ".annotate", ".alias") or (
            refers_to(call, ".values") and not self._model.orm.has_session
        )
        return makes_names and any(keyword.arg == self._name for keyword in call.keywords)

    def _is_annotated_in(self, module: Module) -> bool:
        calls = map(parent, module.mentions("annotate"))
        return any(self._annotates(call) for call in calls if isinstance(call, ast.Call))
