"""Which model a query, a row or a configuring class is about."""

import ast

from blastradius.frameworks.orm.django import is_django_itself
from blastradius.frameworks.orm.models import Model, model_of
from blastradius.frameworks.orm.reverse import reverse_named
from blastradius.semantic.definitions import declared_value, decorators_of, returned_values
from blastradius.semantic.inference.values import ClassValue, External, Instance
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import first_in_code, source_containing
from blastradius.syntax.ancestry import parent, symbol_of
from blastradius.syntax.flow import assigned_expressions
from blastradius.syntax.nodes import dotted
from blastradius.syntax.qualified import key_of, keys_in, real_name, refers_to
from blastradius.syntax.scopes import local_bindings
from blastradius.syntax.symbols import Symbol

_INFERENCE_DEPTH = 5
_DEEPEST = 14
_SHARED_FROM = 5
FETCH_BY_MODEL = keys_in("django", "get_object_or_404 aget_object_or_404 get_list_or_404")
FETCH_BY_MODEL |= {"rest_framework.get_object_or_404"}
STATEMENTS = keys_in("sqlalchemy", "update insert delete") | keys_in("", "update insert delete")
FACTORIES = keys_in("model_bakery", "make prepare") | keys_in("", "make prepare")
_TAKE_A_QUERY = FETCH_BY_MODEL | keys_in("", "exec execute scalars scalar") | {"builtins.list"}
_TAKE_A_MODEL = _TAKE_A_QUERY | STATEMENTS | FACTORIES | {"sqlalchemy.select", ".select", ".query", ".get"}
_ONE_ROW = keys_in("", "get aget create acreate first last latest earliest one one_or_none get_or_404")
_ONE_ROW |= keys_in("", "first_or_404 scalar scalar_one scalar_one_or_none") | {"django.get_object_or_404"}


def model_class(program: Program, node: ast.expr | None) -> Model | None:
    """The model that the expression names."""
    values = program.values(node, _INFERENCE_DEPTH) if isinstance(node, ast.Name | ast.Attribute) else ()
    return _first(program, [value.symbol for value in values if isinstance(value, ClassValue)])


def queried(program: Program, node: ast.expr, depth: int = _DEEPEST) -> Model | None:
    """The model behind a manager, a queryset, a reverse accessor or a `select()`."""
    if isinstance(node, ast.Await | ast.Subscript):
        return queried(program, node.value, depth)
    if depth == 0:
        return None
    found = None
    if isinstance(node, ast.Call):
        found = _queried_by_call(program, node, depth - 1)
    elif isinstance(node, ast.Attribute):
        found = _queried_by_attribute(program, node, depth - 1)
    elif isinstance(node, ast.Name):
        models = (queried(program, value, depth // 2) for value in assigned_expressions(node))
        found = next(filter(None, models), None) or _handed_to_a_hook(program, node)
    if found or isinstance(node, ast.Attribute):
        return found
    values = program.values(node, _INFERENCE_DEPTH)
    managers = [
        value.symbol for value in values if isinstance(value, Instance) and _is_manager(program, value.symbol)
    ]
    subjects = [
        value.subject
        for value in values
        if isinstance(value, External) and value.subject and _is_query(value)
    ]
    return _managed_by(program, managers[0]) if managers else _first(program, subjects)


def row_of(program: Program, node: ast.expr, depth: int = _DEEPEST) -> Model | None:
    """The model that the expression is an instance of, also through relations."""
    values = program.values(node, _INFERENCE_DEPTH)
    found = _first(program, [value.symbol for value in values if isinstance(value, Instance)])
    if found or depth == 0:
        return found
    if isinstance(node, ast.Await):
        return row_of(program, node.value, depth - 1)
    if isinstance(node, ast.Attribute) and (holder := row_of(program, node.value, depth - 1)):
        relation = holder.relations.get(node.attr)
        is_one = relation and relation.kind == holder.orm.row_relation
        return holder.target(relation) if relation and is_one else None
    if isinstance(node, ast.Call) and refers_to(node, ".get_object"):
        return _configured_around(program, node)
    if isinstance(node, ast.Call) and key_of(node, _ONE_ROW) and not _projects(node):
        return queried(program, node, depth - 1)
    if isinstance(node, ast.Name) and len(bindings := local_bindings(node)) == 1:
        binding = parent(bindings[0])
        if isinstance(binding, ast.For | ast.AsyncFor | ast.comprehension) and not _projects(binding.iter):
            return queried(program, binding.iter, depth // 2)
        if isinstance(binding, ast.Assign):
            return row_of(program, binding.value, depth // 2)
    return None


def related(model: Model, name: str) -> Model | None:
    """Where an attribute leads from the model, forward or in reverse."""
    if name in model.relations:
        return model.target(model.relations[name])
    reverse = None if model.program.classes.has(model.symbol, name) else reverse_named(model, name, False)
    return reverse.source if reverse and not reverse.source.is_abstract else None


def configured_by(program: Program, cls: Symbol) -> Model | None:
    """The model of a form, serializer, admin class, generic view or factory; for a model, itself."""
    if own := model_of(program, cls):
        return own
    meta = program.classes.lookup(cls, "Meta")
    for holder, name in ((meta, "model"), (cls, "model"), (cls, "queryset")):
        member = program.classes.lookup(holder, name) if holder and holder.kind == "class" else None
        if value := declared_value(member):
            return queried(program, value) if name == "queryset" else model_class(program, value)
    calls = [*decorators_of(cls), *map(parent, cls.module.mentions(cls.name))]
    for call in calls:
        if isinstance(call, ast.Call) and refers_to(call, "django.register", ".register") and call.args:
            return model_class(program, call.args[0])
    return None


def chain_of(node: ast.expr) -> list[ast.Call]:
    """The calls that build a query, last first, followed through local variables."""
    calls: list[ast.Call] = []
    pending = [node]
    for step in pending:
        if isinstance(step, ast.Call):
            calls.append(step)
        following = assigned_expressions(step) if isinstance(step, ast.Name) else []
        if isinstance(step, ast.Call | ast.Attribute | ast.Await | ast.Subscript):
            following = [step.func if isinstance(step, ast.Call) else step.value]
        pending += [expression for expression in following if expression not in pending]
    return calls


def _queried_by_call(program: Program, call: ast.Call, depth: int) -> Model | None:
    if call.args and (key := key_of(call, _TAKE_A_MODEL)):
        first = call.args[0]
        if model := model_class(program, first):
            return model
        if key in _TAKE_A_QUERY:
            return queried(program, first, depth)
    if not isinstance(call.func, ast.Attribute):
        return None
    if call.func.attr == "get_queryset" and (model := _configured_around(program, call)):
        return model
    receiver = call.func.value
    if call.func.attr in ("join", "outerjoin") or (
        key_of(receiver, _ONE_ROW) and isinstance(receiver, ast.Call)
    ):
        return None
    model = queried(program, receiver, depth)
    if model is None and isinstance(receiver, ast.Name) and not program.outside_names(receiver):
        return _returned_by_all(program, call.func.attr, depth // 4)
    # A method of the model itself may return anything.
    own = program.classes.lookup(model.symbol, call.func.attr) if model else None
    return None if own and own.kind == "function" and not is_django_itself(own.path) else model


def _returned_by_all(program: Program, method: str, depth: int) -> Model | None:
    """The model that a method with a telling name gives a query of, whichever model it is called on."""
    is_telling = depth > 0 and "_" in method.strip("_") and program.is_rare_name(method)
    namesakes = program.files.definitions(method) if is_telling else []
    if not all(namesake.owner and model_of(program, namesake.owner) for namesake in namesakes):
        return None
    results = [value for namesake in namesakes for value in returned_values(namesake)]
    if not all(isinstance(value, ast.Call) and refers_to(value, ".filter", ".all") for value in results):
        return None
    models = {queried(program, value, depth + 1) for value in results}
    return models.pop() if len(models) == 1 else None


def _queried_by_attribute(program: Program, node: ast.Attribute, depth: int) -> Model | None:
    if model := model_class(program, node.value):
        member = program.classes.lookup(model.symbol, node.attr)
        is_manager = real_name(declared_value(member)).endswith(("Manager", "_manager"))
        return model if is_manager or node.attr in ("objects", "query", "_default_manager") else None
    if node.attr == "queryset" and dotted(node.value) in ("self", "cls"):
        return _configured_around(program, node)
    holder = row_of(program, node.value, depth // 2)
    relation = holder.relations.get(node.attr) if holder else None
    return (
        related(holder, node.attr) if holder and not (relation and relation.kind == "foreign-key") else None
    )


def _configured_around(program: Program, node: ast.expr) -> Model | None:
    cls = symbol_of(node).owner
    if cls is None:
        return None
    return _managed_by(program, cls) if _is_manager(program, cls) else configured_by(program, cls)


def _handed_to_a_hook(program: Program, name: ast.Name) -> Model | None:
    """A filter set's methods and an admin class's actions are given a queryset of the class's model."""
    method = symbol_of(name)
    cls, parameters = method.owner, method.function.args.args if method.function else []
    if cls is None or not any(binding in parameters for binding in local_bindings(name)):
        return None
    position = [parameter.arg for parameter in parameters].index(name.id)
    is_filter = position == 1 and len(parameters) == 4 and program.classes.inherits(cls, "FilterSet")
    is_action = name.id == "queryset" and program.classes.inherits(cls, "ModelAdmin")
    return configured_by(program, cls) if is_filter or is_action else None


def _is_manager(program: Program, cls: Symbol) -> bool:
    return program.classes.inherits(cls, "Manager", "QuerySet", "BaseUserManager")


@memoized
def _managed_by(program: Program, manager: Symbol) -> Model | None:
    """The one model that uses the manager or queryset class. One that many files name serves many."""
    paths = first_in_code(
        program, sorted(source_containing(program, manager.name)), _SHARED_FROM, manager.name
    )
    others = program.files.modules(paths) if len(paths) < _SHARED_FROM else []
    mentions = [
        node for module in dict.fromkeys([manager.module, *others]) for node in module.mentions(manager.name)
    ]
    users = dict.fromkeys(symbol_of(mention) for mention in mentions)
    models = [model for user in users if (model := model_of(program, user))]
    return models[0] if len(models) == 1 else None


def _is_query(value: External) -> bool:
    return any(step in value.name for step in (".objects", ".query", "select()"))


def _projects(query: ast.expr) -> bool:
    return any(refers_to(call, ".values", ".values_list", ".with_entities") for call in chain_of(query))


def _first(program: Program, classes: list[Symbol]) -> Model | None:
    return next(filter(None, (model_of(program, cls) for cls in classes)), None)
