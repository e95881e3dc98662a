"""What a route changes: rows, stores in memory, and the world outside."""

from __future__ import annotations

import ast

from blastradius.frameworks.orm.models import Model
from blastradius.frameworks.orm.queries import configured_by
from blastradius.frameworks.orm.writes import Write, writes_reached
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.views import code_of
from blastradius.semantic.call_tree import Frame, calls_in, frames_from
from blastradius.semantic.definitions import values_given
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import class_setting
from blastradius.syntax.ancestry import nodes_in
from blastradius.syntax.nodes import dotted
from blastradius.syntax.qualified import real_dotted, real_name, refers_to
from blastradius.syntax.scopes import local_bindings
from blastradius.syntax.symbols import Symbol
from blastradius.syntax.vocabulary import words_of

# The writes that are a route's purpose, in the handler and in what it calls.
_MEANT = ("create", "update", "delete", "commit"), ("update", "delete", "commit")
_PAYING = frozenset("charge refund pay payout transfer capture withdraw debit credit deposit".split())
_SENDING = frozenset("send notify publish enqueue".split())
_READING = frozenset("get is has can find list load format validate check calculate compute build".split())


def route_writes(program: Program, route: Route) -> list[tuple[Frame, Write]]:
    return [found for code in code_of(program, route) for found in writes_reached(program, code)]


def is_write(program: Program, route: Route) -> bool:
    return route.has_write_method or bool(route_writes(program, route))


def writes_in_passing(program: Program, route: Route) -> bool:
    """Whether it is a page to read, whose helpers make a default row or keep books on the way."""
    return not route.has_write_method and not any(
        write.kind in _MEANT[frame.depth] for frame, write in route_writes(program, route) if frame.depth < 2
    )


def view_model(program: Program, view: Symbol) -> Model | None:
    """The model of a generic view, which may be named only by its form or its serializer."""
    described = [class_setting(program, view, name) for name in ("serializer_class", "form_class")]
    classes = [
        view,
        *(symbol for node in described if node for symbol in program.named(node) if symbol.kind == "class"),
    ]
    return next(filter(None, (configured_by(program, cls) for cls in classes)), None)


def outside_effect(program: Program, call: ast.Call) -> str:
    """`charge` or `send` for a call that, by its name, does so; otherwise the empty string."""
    name = real_name(call)
    words = words_of(name)
    if (
        name[:1].isupper()
        or words & _READING
        or name in ("send_file", "send_from_directory", "send_static_file")
    ):
        return ""
    path = words_of(real_dotted(call.func))
    if words & _PAYING or (
        name == "create" and "objects" not in path and path & {"stripe", "charges", "refunds"}
    ):
        return "charge"
    is_posted = name == "post" and any(
        outside.startswith(("requests", "httpx")) for outside in program.outside_names(call.func)
    )
    return "send" if words & _SENDING or is_posted or name in ("delay", "apply_async", "sendmail") else ""


def is_shared_store(program: Program, node: ast.expr) -> bool:
    """Whether the expression is a module's list or dictionary, which outlives the request."""
    if not dotted(node) or (
        isinstance(node, ast.Name) and any(type(binding) is not ast.alias for binding in local_bindings(node))
    ):
        return False
    given = [
        expression
        for symbol in program.named(node)
        if not symbol.owner
        for expression in values_given(symbol)
    ]
    return any(
        isinstance(expression, ast.List | ast.Dict)
        or refers_to(expression, "builtins.dict", "builtins.list", "collections.defaultdict")
        for expression in given
    )


@memoized
def changes_something(program: Program, function: Symbol) -> bool:
    if writes_reached(program, function):
        return True
    for frame in frames_from(program, function):
        stores = [
            subscript.value
            for subscript in nodes_in(frame.function, ast.Subscript)
            if not isinstance(subscript.ctx, ast.Load)
        ]
        calls = calls_in(program, frame.function)
        stores += [
            call.func.value
            for call in calls
            if isinstance(call.func, ast.Attribute) and call.func.attr == "append"
        ]
        if any(is_shared_store(program, store) for store in stores) or any(
            outside_effect(program, call) for call in calls
        ):
            return True
    return False
