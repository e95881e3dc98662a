"""The keys that Python code hands to a template."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from blastradius.frameworks.templates.renders import Render, context_position, generic_model
from blastradius.frameworks.web.django import dict_entries, setting
from blastradius.semantic.definitions import functions_named, results
from blastradius.semantic.inference.values import ANYTHING, Container, Instance, Values
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import class_setting, elements, sources_of
from blastradius.semantic.word_search import nodes_near, source_containing, source_modules
from blastradius.syntax.ancestry import call_of, decorated_by, nodes_in, parent, symbol_of
from blastradius.syntax.nodes import argument, is_none, string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.scopes import local_bindings
from blastradius.syntax.symbols import Binding, Symbol

_DEPTH = 5
_CONTEXT_METHODS = ("get_context_data", "get_extra_context", "get_context")
# What the engines, the frameworks, their context processors and their generic views supply.
_ALWAYS_THERE = frozenset(
    "request user perms messages DEFAULT_MESSAGE_LEVELS csrf_token csrf_input csp_nonce debug sql_queries "
    "LANGUAGES LANGUAGE_CODE LANGUAGE_BIDI MEDIA_URL STATIC_URL TIME_ZONE block forloop view "
    "config session g current_user loop self super caller varargs kwargs range dict lipsum cycler joiner "
    "namespace url_for get_flashed_messages _ gettext ngettext".split()
)
_GENERIC_VIEWS = ("ListView", "DetailView", "FormView", "CreateView", "UpdateView", "DeleteView")
_GENERIC_KEYS = ("object", "object_list", "page_obj", "paginator", "is_paginated", "form")
_GLOBAL_DECORATORS = ("context_processor", "app_context_processor")
_GLOBAL_WORDS = (*_GLOBAL_DECORATORS, "jinja_env", "Jinja2Templates", "Environment", "add_template_global")


class Context(NamedTuple):
    # Each key with the expressions that it is given, or with what the framework puts there.
    entries: dict[str, list[ast.expr | Values]]
    # Whether it may hold further keys.
    is_open: bool = False


_UNKNOWN = Context({}, True)


def merged(contexts: Iterable[Context]) -> Context:
    """All the keys of several contexts."""
    entries: dict[str, list[ast.expr | Values]] = {}
    is_open = False
    for context in contexts:
        is_open |= context.is_open
        for key, given in context.entries.items():
            entries[key] = list(dict.fromkeys([*entries.get(key, ()), *given]))
    return Context(entries, is_open)


@memoized
def context_of(program: Program, render: Render) -> Context:
    """What the template is given there, beside what every template gets."""
    if render.view:
        return _of_view(program, render.view)
    if render.call is None:
        return _UNKNOWN
    call, name = render.call, real_name(render.call)
    if function := decorated_by(call):
        decorated = symbol_of(function.body[0])
        return merged(_of_dict(program, result, _DEPTH) for result in results(decorated))
    if name in ("get_template", "select_template"):
        return merged([_of_arguments(program, use, _DEPTH) for use in _render_calls(call)] or [_UNKNOWN])
    if name == "as_view":
        return merged([_UNKNOWN, _of_dict(program, argument(call, "extra_context"), _DEPTH)])
    return _of_call(program, call)


def is_global(program: Program, key: str, path: str) -> bool:
    """Whether the engine or a context processor gives the key to every template."""
    return key in _ALWAYS_THERE or key in global_context(program, path).entries


def may_be_generic(program: Program, key: str) -> bool:
    """Whether one of Django's generic views may give the key, which then no code of the project spells."""
    if not source_containing(program, *_GENERIC_VIEWS):
        return False
    stem = key.removesuffix("_list")
    return key in _GENERIC_KEYS or bool(source_containing(program, stem.capitalize()))


@memoized
def global_context(program: Program, path: str) -> Context:
    """What the project's context processors and Jinja's globals supply to the template at this path."""
    found = []
    for value in setting(program, "TEMPLATES", path):
        for listed in dict_entries(value, "context_processors"):
            found += [
                _of_processor(program, string_of(name) or "", path) for name in elements(program, listed)
            ]
    for module in source_modules(program, *_GLOBAL_WORDS, "context_processors"):
        for function in module.symbols_of_kind("function"):
            if not {*function.decorators}.isdisjoint(_GLOBAL_DECORATORS):
                found += [_of_dict(program, result, _DEPTH) for result in results(function)]
        for node in nodes_near(module, "globals"):
            if isinstance(node, ast.Attribute) and node.attr == "globals":
                found.append(_added_at(program, node, _DEPTH))
        for node in (
            node for word in (*_GLOBAL_DECORATORS, "add_template_global") for node in module.mentions(word)
        ):
            found += [_UNKNOWN] if call_of(node) else []
        if "context_processors=" in module.text or 'context_processors"]' in module.text.replace("'", '"'):
            found.append(_UNKNOWN)
    # The settings that list them may be out of sight.
    for module in program.files.modules(
        other for other in program.files.blobs if other.endswith("context_processors.py")
    ):
        returned = [result for function in module.symbols_of_kind("function") for result in results(function)]
        found += [Context(_of_dict(program, result, _DEPTH).entries) for result in returned]
    return merged(found)


def _of_processor(program: Program, name: str, path: str) -> Context:
    if name.startswith("django."):
        return Context({})
    found, rest = program.names.dotted_path(name, path)
    if rest or not found or not isinstance(found[0], Binding):
        return _UNKNOWN
    return merged(_of_dict(program, result, _DEPTH) for result in results(found[0].symbol))


def _render_calls(loading: ast.Call) -> list[ast.Call]:
    """The `.render(...)` of a template that was loaded, at once or through a variable."""
    above = parent(loading)
    uses: list[ast.expr] = [loading]
    if isinstance(above, ast.Assign) and isinstance(above.targets[0], ast.Name):
        uses = [name for name in nodes_in(symbol_of(loading), ast.Name) if name.id == above.targets[0].id]
    methods = [
        node for node in map(parent, uses) if isinstance(node, ast.Attribute) and node.attr == "render"
    ]
    return [call for method in methods if (call := call_of(method))]


def _of_call(program: Program, call: ast.Call) -> Context:
    at = context_position(call)
    if at is None:  # a wrapper of the project's own
        given = [_of_dict(program, node, _DEPTH) for node in call.args if string_of(node) is None]
        return merged([_UNKNOWN, _of_keywords(program, call, _DEPTH), *given])
    if real_name(call) in ("render_template", "stream_template") and len(call.args) == 1:
        return _of_keywords(program, call, _DEPTH)
    is_hidden = any(isinstance(node, ast.Starred) for node in call.args) or len(call.args) > at + 1
    context = _of_dict(program, argument(call, "context", at), _DEPTH)
    return merged([context, _UNKNOWN]) if is_hidden and not context.entries else context


def _of_view(program: Program, view: Symbol) -> Context:
    found = [_UNKNOWN, _of_dict(program, class_setting(program, view, "extra_context"), _DEPTH)]
    for cls in program.classes.lineage(view):
        for method in filter(None, map(cls.member, _CONTEXT_METHODS)):
            found += [_of_dict(program, result, _DEPTH) for result in results(method)]
    for method in (member for member in view.members if member.kind == "function"):
        for call in nodes_in(method, ast.Call):
            if context_position(call) is not None and "template_name" in map(real_name, call.args):
                found.append(_of_call(program, call))
            elif real_name(call) == "render_to_response":
                found.append(_of_arguments(program, call, _DEPTH))
    return merged([_of_generic_view(program, view), *found])


def _of_generic_view(program: Program, view: Symbol) -> Context:
    is_list = program.classes.inherits(view, "ListView")
    is_single = program.classes.inherits(view, "DetailView", "UpdateView", "DeleteView")
    chosen = string_of(class_setting(program, view, "context_object_name"))
    model = generic_model(program, view) if is_list or is_single else None
    if model is None:
        return Context({chosen: [ANYTHING]} if chosen else {})
    row: Values = (Instance(model[1]),)
    value: Values = (Container("list", (row,)),) if is_list else row
    suffix = "_list" if is_list else ""
    keys = [f"object{suffix}", chosen or model[1].name.lower() + suffix, *["page_obj"] * is_list]
    return Context({key: [value] for key in keys})


def _of_keywords(program: Program, call: ast.Call, depth: int) -> Context:
    return merged(
        Context({given.arg: [given.value]}) if given.arg else _of_dict(program, given.value, depth - 1)
        for given in call.keywords
    )


def _of_arguments(program: Program, call: ast.Call, depth: int) -> Context:
    """What `dict` would make of the call's arguments."""
    first = [_of_dict(program, node, depth - 1) for node in call.args[:1]]
    return merged([*first, _of_keywords(program, call, depth)])


@memoized
def _of_dict(program: Program, node: ast.expr | None, depth: int) -> Context:
    if node is None or is_none(node):
        return Context({})
    if depth <= 0:
        return _UNKNOWN
    return merged(_parts(program, node, depth))


def _parts(program: Program, node: ast.expr, depth: int) -> Iterator[Context]:
    if isinstance(node, ast.Dict):
        for key, value in zip(node.keys, node.values, strict=True):
            yield _entry(key, value) if key else _of_dict(program, value, depth - 1)
    elif isinstance(node, ast.BinOp):
        yield from (_of_dict(program, side, depth - 1) for side in (node.left, node.right))
    elif isinstance(node, ast.Call) and real_name(node) in ("dict", "Context"):
        yield _of_arguments(program, node, depth)
    elif isinstance(node, ast.Call):
        returned = [
            result for function in functions_named(program, node.func) for result in results(function)
        ]
        yield from (_of_dict(program, result, depth - 1) for result in returned)
        if not returned or real_name(node) in _CONTEXT_METHODS:
            yield merged([_UNKNOWN, _of_keywords(program, node, depth)])
    elif isinstance(node, ast.Name) and local_bindings(node):
        for use in (name for name in nodes_in(symbol_of(node), ast.Name) if name.id == node.id):
            yield Context({}) if use is node else _added_at(program, use, depth)
        if not all(isinstance(binding, ast.Name) for binding in local_bindings(node)):
            yield _UNKNOWN
    else:
        origins = [origin for origin in sources_of(program, node) if origin is not node]
        yield from (_of_dict(program, origin, depth - 1) for origin in origins)
        yield Context({}, not isinstance(node, ast.IfExp))  # what is shared may be filled anywhere


def _added_at(program: Program, use: ast.expr, depth: int) -> Context:
    """What one mention of a dictionary may put into it."""
    above = parent(use)
    if isinstance(getattr(use, "ctx", None), ast.Store):
        is_plain = isinstance(above, ast.Assign | ast.AnnAssign | ast.AugAssign)
        return _of_dict(program, getattr(above, "value", None), depth - 1) if is_plain else _UNKNOWN
    if isinstance(above, ast.Subscript) and isinstance(above.ctx, ast.Store):
        statement = parent(above)
        return _entry(above.slice, statement.value if isinstance(statement, ast.Assign) else ANYTHING)
    if isinstance(above, ast.Attribute) and (call := call_of(above)):
        if above.attr == "update":
            return _of_arguments(program, call, depth)
        return _entry(call.args[0], ANYTHING) if above.attr == "setdefault" and call.args else Context({})
    taker = parent(above) if isinstance(above, ast.keyword) and above.arg else above
    return Context({}, isinstance(taker, ast.Call) and context_position(taker) is None)


def _entry(key: ast.expr, value: ast.expr | Values) -> Context:
    name = string_of(key)
    return Context({name: [value]}) if name and re.fullmatch(r"\w+", name) else Context({}, name is None)
