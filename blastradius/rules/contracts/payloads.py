"""The dicts that become a record: typed dict displays, validated input and request bodies."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.frameworks.records import record_of
from blastradius.frameworks.web.requests import requests_to
from blastradius.frameworks.web.routes import routes_of
from blastradius.rules.contracts.call_sites import site_of
from blastradius.rules.contracts.callables import targets_at
from blastradius.semantic.definitions import param_of
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import call_of, chunk_of, defined_by, nodes_in, parent, symbol_of
from blastradius.syntax.nodes import FunctionNode, argument, dotted, last_name
from blastradius.syntax.packed_arguments import entries_of
from blastradius.syntax.qualified import keys_in, refers_to
from blastradius.syntax.signatures import Arguments
from blastradius.syntax.symbols import Symbol

_VALIDATE = ("model_validate", "parse_obj")
_WRAPPERS = keys_in("typing", "Optional Annotated Final")
_COLLECTIONS = keys_in("typing", "List Sequence Iterable") | keys_in("collections.abc", "Sequence Iterable")
_NOT_FROM_THE_BODY = keys_in("fastapi", "Depends Security Query")
_FILL = ("update", "setdefault")
_REFUSALS = ("400", "401", "403", "422")


class Payload(NamedTuple):
    at: ast.AST
    entries: Arguments
    # The route's label, for a request body.
    route: str = ""


def payloads_for(program: Program, cls: Symbol) -> Iterator[Payload]:
    record = record_of(program, cls)
    for use in program.uses(cls) if record and record.style in ("pydantic", "typeddict") else ():
        above = parent(use.node)
        if isinstance(above, ast.Attribute) and above.attr in _VALIDATE and (call := call_of(above)):
            if argument(call, "update") is None:
                yield from _spelled_out(program, argument(call, "obj", 0), False, call)
        elif use.kind == "annotation" and record:
            annotated, is_list = _annotated_with(use.node)
            if record.style == "typeddict":
                for value in _values_for(program, annotated):
                    yield from _spelled_out(program, value, is_list, None)
            elif isinstance(annotated, ast.arg):
                yield from _request_bodies(program, annotated, is_list)


def _annotated_with(node: ast.AST) -> tuple[ast.AST | None, bool]:
    """What the annotation belongs to, and whether it means a list of the class."""
    is_list, above = False, parent(node)
    while isinstance(above, ast.Subscript | ast.Tuple):
        if isinstance(above, ast.Subscript) and not refers_to(above, *_WRAPPERS):
            if is_list or not refers_to(above, "builtins.list", *_COLLECTIONS):
                return None, False
            is_list = True
        above = parent(above)
    if isinstance(above, ast.BinOp) and ast.Constant in (type(above.left), type(above.right)):
        above = parent(above)
    return above, is_list


def _values_for(program: Program, annotated: ast.AST | None) -> Iterator[ast.expr | None]:
    if isinstance(annotated, ast.AnnAssign):
        if not _is_filled_later(annotated.target):
            yield annotated.value
    elif isinstance(annotated, FunctionNode):
        yield from (statement.value for statement in nodes_in(defined_by(annotated), ast.Return))
    elif isinstance(annotated, ast.arg):
        for use in program.uses(symbol_of(annotated)):
            if use.confidence == "certain" and (site := site_of(use.node)):
                yield from (target.bound.given.get(annotated.arg) for target in targets_at(program, site))


def _request_bodies(program: Program, param: ast.arg, is_list: bool) -> Iterator[Payload]:
    handler = symbol_of(param)
    signature = parent(param)
    written = ast.walk(signature) if signature else ()
    # With several models, or `embed`, each is under a key of its own.
    others = [arg for arg in getattr(signature, "args", ()) if arg is not param and _is_body(program, arg)]
    if (
        others
        or any(refers_to(node, "fastapi.Body", "fastapi.Form") for node in written)
        or _is_dependency(param)
    ):
        return
    for route in routes_of(program, handler):
        for request in requests_to(program, route) if route.framework.validates_by_annotation else ():
            if request.is_sent and not _expects_refusal(request.call):
                for payload in _spelled_out(program, argument(request.call, "json"), is_list, request.call):
                    yield payload._replace(route=route.label)


def _is_body(program: Program, param: ast.arg) -> bool:
    named = program.named(param.annotation) if param.annotation else []
    return any(record_of(program, symbol) for symbol in named) and not _is_dependency(param)


def _is_dependency(param: ast.arg) -> bool:
    declared = param_of(param)
    parts = filter(None, [declared.default, declared.annotation] if declared else [])
    return any(refers_to(node, *_NOT_FROM_THE_BODY) for part in parts for node in ast.walk(part))


def _expects_refusal(call: ast.Call) -> bool:
    """Whether the next status that the test looks at says that the request was turned down."""
    checks = [
        node
        for node in chunk_of(call).named.get("status_code", ())
        if getattr(node, "lineno", 0) >= call.lineno
    ]
    compared = ast.walk(parent(checks[0]) or call) if checks else ()
    texts = [str(node.value) if isinstance(node, ast.Constant) else dotted(node) for node in compared]
    return any(code in text or "UNPROCESSABLE" in text for text in texts for code in _REFUSALS)


def _spelled_out(
    program: Program, value: ast.expr | None, is_list: bool, at: ast.AST | None
) -> Iterator[Payload]:
    if value is None or _is_filled_later(value):
        return
    for origin in sources_of(program, value):
        if is_list:
            for item in getattr(origin, "elts", None) or [getattr(origin, "elt", None)]:
                yield from _spelled_out(program, item, False, at)
        elif not (entries := entries_of(origin)).unpacks_keywords:
            yield Payload(at or origin, entries)


def _is_filled_later(node: ast.expr) -> bool:
    for mention in chunk_of(node).named.get(last_name(node), ()) if dotted(node) else ():
        above = parent(mention)
        is_stored = isinstance(above, ast.Subscript) and not isinstance(above.ctx, ast.Load)
        if is_stored or isinstance(above, ast.AugAssign) or getattr(above, "attr", "") in _FILL:
            return True
    return False
