"""The keywords and strings by which queries and constructors name fields."""

import ast
import re

from blastradius.frameworks.orm.attributes import ANNOTATING
from blastradius.frameworks.orm.django import is_django_itself
from blastradius.frameworks.orm.field_paths import FieldPath, Mode
from blastradius.frameworks.orm.models import Model
from blastradius.frameworks.orm.queries import (
    FACTORIES,
    FETCH_BY_MODEL,
    chain_of,
    model_class,
    queried,
    row_of,
)
from blastradius.model.grades import Confidence
from blastradius.semantic.definitions import declared_value
from blastradius.semantic.inference.values import ClassValue
from blastradius.semantic.program import SHALLOW, Program
from blastradius.syntax.ancestry import ancestors, chunk_of, parent
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.flow import assigned_expressions
from blastradius.syntax.nodes import start, string_of
from blastradius.syntax.qualified import key_of, keys_in, match, real_name, refers_to
from blastradius.syntax.scopes import local_bindings

_CREATE = FACTORIES | {".create", ".acreate"}
_FETCH_OR_CREATE = keys_in("", "get_or_create update_or_create aget_or_create aupdate_or_create")
_BY_KEYWORD = FETCH_BY_MODEL | _FETCH_OR_CREATE | keys_in("", "filter exclude get aget update aupdate")
_BY_KEYWORD_IN_SESSION = keys_in("", "filter_by values")
_BY_STRING = keys_in("", "order_by values values_list only defer distinct latest earliest alatest aearliest")
_BY_STRING |= keys_in("", "select_related prefetch_related")
_BY_FIRST_STRING = keys_in("", "dates datetimes")
_BY_LIST = keys_in("", "bulk_update abulk_update bulk_create abulk_create in_bulk")
_OF_ALL_ARGUMENTS = keys_in("django", "Coalesce Concat Greatest Least NullIf SearchVector")
_EXPRESSIONS = _OF_ALL_ARGUMENTS | keys_in(
    "django",
    "F Count Sum Avg Min Max StdDev Variance Lower Upper Length Cast Abs Round Floor Ceil Substr Trim "
    "Collate Prefetch FilteredRelation ArrayAgg StringAgg Trunc TruncDate TruncHour TruncDay TruncWeek "
    "TruncMonth TruncYear Extract ExtractYear ExtractMonth ExtractDay ExtractWeekDay",
)
_CONDITIONS = keys_in("django", "Q When")
_TAKE_EXPRESSIONS = _BY_KEYWORD | _BY_STRING | keys_in("", "annotate aggregate aaggregate alias")
_AROUND_EXPRESSIONS = _EXPRESSIONS | _CONDITIONS | keys_in("django", "Case ExpressionWrapper Func Window")
_AROUND_EXPRESSIONS |= {"functools.reduce", ".asc", ".desc"}
_KEEP_THE_MODEL = _TAKE_EXPRESSIONS | keys_in("", "all none using reverse select_for_update query where")
_MODES: dict[str, Mode] = {"select_related": "join", "prefetch_related": "prefetch", "Prefetch": "prefetch"}
_OPTIONS = ("defaults", "create_defaults", "through_defaults", "then", "output_field")
_MANAGERS = ("Manager", "QuerySet", "BaseUserManager")
_PATH = re.compile(r"-?\w+")


def path_in_query(program: Program, node: ast.AST) -> FieldPath | None:
    """The path that a keyword or a string is to a query, a constructor or `save`."""
    if isinstance(node, ast.keyword):
        call = parent(node)
        return _keyword(program, node, call, node.arg) if node.arg and isinstance(call, ast.Call) else None
    text = string_of(node)
    if not text or not _PATH.fullmatch(text):
        return None
    child, above = next(
        pair
        for pair in ancestors(node)
        if not isinstance(pair[1], ast.List | ast.Tuple | ast.Set | ast.Starred)
    )
    if isinstance(above, ast.Dict):
        return _dict_key(program, node, above, text) if node in above.keys else None
    call = parent(above) if isinstance(above, ast.keyword) else above
    if not isinstance(call, ast.Call):
        return None
    if isinstance(above, ast.keyword):
        return _in_option(program, node, call, above.arg or "", text)
    is_first = call.args[:1] == [child]
    if key := key_of(call, _EXPRESSIONS):
        return _in_expression(program, node, call, text) if is_first or key in _OF_ALL_ARGUMENTS else None
    if key_of(call, _BY_STRING) or key_of(call, _BY_FIRST_STRING if is_first else _BY_LIST):
        return _in_query(program, node, call, text, _MODES.get(real_name(call), "lookup"))
    return None


def is_in_expression(node: ast.AST) -> bool:
    """Whether the keyword or string names a field for a `Q`, an `F` or a function of the database."""
    call = parent(node)
    if not isinstance(call, ast.Call):
        return False
    if isinstance(node, ast.keyword):
        return bool(node.arg and key_of(call, _CONDITIONS)) and not _is_option(node.arg or "")
    return call.args[:1] == [node] and bool(key_of(call, _EXPRESSIONS))


def _is_option(keyword: str) -> bool:
    return keyword in _OPTIONS or keyword in ("_connector", "_negated")


def _keyword(program: Program, node: ast.AST, call: ast.Call, text: str) -> FieldPath | None:
    if _is_option(text):
        return None
    if key_of(call, _CONDITIONS):
        return _in_expression(program, node, call, text)
    if key := key_of(call, _CREATE):
        is_option = key in FACTORIES and (text[0] == "_" or text == "make_m2m")
        path = None if is_option else _in_query(program, node, call, text, "keyword")
        return path and _passed(path)
    if key_of(call, _BY_KEYWORD | _BY_KEYWORD_IN_SESSION):
        return _in_query(program, node, call, text, "lookup")
    model = model_class(program, call.func)
    if model is None or model.is_plain_record:
        return None
    return _passed(
        FieldPath(node, model, (text,), "keyword", "passed", is_bare=_is_exact(program, call.func))
    )


def _passed(path: FieldPath) -> FieldPath:
    """A written constructor may take anything."""
    own = path.model.program.classes.lookup(path.model.symbol, "__init__")
    if own and not is_django_itself(own.path):
        path = path._replace(confidence="possible")
    elif not path.model.orm.checks_keywords and path.confidence == "certain":
        path = path._replace(confidence="likely")
    return path._replace(kind="passed")


def _dict_key(program: Program, node: ast.AST, display: ast.Dict, text: str) -> FieldPath | None:
    holder = parent(display)
    call = parent(holder) if isinstance(holder, ast.keyword) else holder
    if not isinstance(call, ast.Call):
        return None
    if not isinstance(holder, ast.keyword):
        is_update = refers_to(call, ".update", ".values")
        path = _in_query(program, node, call, text, "lookup", by_keyword=True) if is_update else None
        return path if path and path.model.orm.has_session else None
    if holder.arg is None:
        return _keyword(program, node, call, text)
    is_defaults = holder.arg in ("defaults", "create_defaults") and key_of(call, _FETCH_OR_CREATE)
    return _in_query(program, node, call, text, "keyword") if is_defaults else None


def _in_option(program: Program, node: ast.AST, call: ast.Call, option: str, text: str) -> FieldPath | None:
    if option in ("fields", "update_fields", "unique_fields", "field_name") and key_of(call, _BY_LIST):
        return _in_query(program, node, call, text, "lookup")
    if option == "update_fields" and isinstance(call.func, ast.Attribute):
        model = row_of(program, call.func.value)
        return FieldPath(node, model, (text,), "lookup", "queried") if model else None
    return None


def _in_expression(program: Program, node: ast.AST, expression: ast.Call, text: str) -> FieldPath | None:
    """`Q`, `F` and aggregates mean the model of the query that they end up in."""
    known = match(expression, _CONDITIONS | _EXPRESSIONS)
    is_sure = known is not None and known.confidence == "certain"
    mode = _MODES.get(real_name(expression), "lookup")
    found: list[FieldPath | None] = []
    places: list[ast.AST] = [expression]
    for place in places:
        for child, above in ancestors(place):
            if isinstance(above, ast.Call) and child is not above.func:
                if key_of(above, _TAKE_EXPRESSIONS):
                    found.append(_in_query(program, node, above, text, mode, in_expression=True))
                    break
                if not key_of(above, _AROUND_EXPRESSIONS):
                    break  # a helper may use it for any model
            elif isinstance(above, ast.Assign | ast.AugAssign):
                target = above.targets[0] if isinstance(above, ast.Assign) else above.target
                if isinstance(target, ast.Attribute) and (row := row_of(program, target.value)):
                    return FieldPath(node, row, tuple(text.split("__")), "lookup", "queried", "possible")
                later = chunk_of(node).named.get(getattr(target, "id", ""), ())
                is_sure &= isinstance(target, ast.Name) and len(local_bindings(target)) == 1
                places += [name for name in later if name not in places and start(name) > start(target)]
    first = found[0] if found else None
    if first is None or any(other is None or other.model is not first.model for other in found):
        return None
    return first if is_sure or first.confidence == "possible" else first._replace(confidence="likely")


def _in_query(
    program: Program,
    node: ast.AST,
    call: ast.Call,
    text: str,
    mode: Mode,
    in_expression: bool = False,
    by_keyword: bool = False,
) -> FieldPath | None:
    model = queried(program, call)
    if model is None:
        return None
    chain, name = chain_of(call), text.lstrip("-")
    if model.orm.has_session:
        is_joined = any(refers_to(step, ".join", ".outerjoin", ".select_from") for step in chain)
        if is_joined or not (by_keyword or mode == "keyword" or key_of(call, _BY_KEYWORD_IN_SESSION)):
            return None
        mode = "keyword"
    elif isinstance(node, ast.keyword) and not in_expression and key_of(call, _BY_KEYWORD_IN_SESSION):
        return None  # it makes a new name
    added = [option.arg for step in chain if real_name(step) in ANNOTATING for option in step.keywords]
    is_added = any(f"{name}__".startswith(f"{new}__") for new in added if new)
    if (is_added and not model.orm.has_session) or _holds_other_models(program, chain, model):
        return None
    confidence, is_bare = _sureness(program, model, chain)
    if None in added or any(refers_to(step, ".extra", ".union", ".raw") for step in chain):
        confidence = "possible"
    offset = len(text) - len(name)
    return FieldPath(
        node, model, tuple(name.split("__")), mode, "queried", confidence, offset, is_bare=is_bare
    )


def _holds_other_models(program: Program, chain: list[ast.Call], model: Model) -> bool:
    """Whether a variable on the way may as well hold a query of another model."""
    receivers = [getattr(step.func, "value", None) for step in chain]
    values = [
        value for name in receivers if isinstance(name, ast.Name) for value in assigned_expressions(name)
    ]
    return any(queried(program, value) not in (None, model) for value in values)


def _sureness(program: Program, model: Model, chain: list[ast.Call]) -> tuple[Confidence, bool]:
    """How sure the model is, and whether nothing but the chain itself has shaped the query."""
    first = chain[-1]
    root = getattr(first.func, "value", None)
    if isinstance(root, ast.Attribute) and root.attr in ("objects", "query"):
        root = root.value
    elif first.args and not key_of(first, _TAKE_EXPRESSIONS - FETCH_BY_MODEL):
        root = first.args[0]
    if root and sum(isinstance(value, ClassValue) for value in program.values(root, SHALLOW + 3)) > 1:
        return "possible", False
    manager = declared_value(program.classes.lookup(model.symbol, "objects"))
    if manager is not None and _is_overridden(program, real_name(chain[0])):
        return "possible", False
    is_plain = all(key_of(step, _KEEP_THE_MODEL | _CREATE | _BY_LIST) for step in chain[:-1] or chain)
    if not is_plain or model_class(program, root) is not model:
        return "likely", False
    if manager is None:
        return "certain", _is_exact(program, root)
    # A library's manager may annotate.
    made_by = [node for node in ast.walk(manager) if isinstance(node, ast.Name)]
    own = [cls for name in made_by for cls in program.named(name) if cls.kind == "class"]
    outside = [name for node in made_by for name in program.outside_names(node)]
    outside += [base for cls in own for base in program.classes.outside_bases(cls)]
    return "certain" if all(name.startswith("django.") for name in outside) else "likely", False


def _is_exact(program: Program, node: ast.expr | None) -> bool:
    values = program.values(node, SHALLOW + 1) if node else ()
    return len(values) == 1 and isinstance(values[0], ClassValue) and values[0].exact


def _is_overridden(program: Program, method: str) -> bool:
    """Whether a manager of the project has its own version, which may take other names."""
    return any(
        namesake.owner and program.classes.inherits(namesake.owner, *_MANAGERS)
        for path in program.files.containing(method, WordContext.DEFINED) & _manager_files(program)
        for namesake in program.files.module(path).named(method)
    )


def _manager_files(program: Program) -> set[str]:
    paths = (program.files.containing(base, WordContext.INHERITED) for base in _MANAGERS)
    return {path for several in paths for path in several if not is_django_itself(path)}
