"""New code reads the fields of an HTTP response, whatever its status was."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.web.requests import Request, is_outside_request, requests_behind
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.definitions import source_of
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import call_of, module_of, nodes_in, parent, symbol_of
from blastradius.syntax.nodes import start, string_of
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.symbols import Symbol

_ABOUT_STATUS = frozenset(
    "raise_for_status status_code status ok is_success is_error is_client_error is_server_error".split()
)


@detector("error-shape-unchecked")
def error_shape_unchecked(patch: Patch) -> Iterator[Evidence]:
    for change in patch.source_changes:
        function = change.head
        if not function or function.kind != "function" or not change.body_changed:
            continue
        if "json" not in source_of(function):
            continue
        before = [read for read, _ in _unchecked_reads(patch.base, change.base)] if change.base else []
        found = list(_unchecked_reads(patch.head, function))
        for read, key in found if len(found) > len(before) else ():
            if not any(_was_unchecked(patch, origin) for origin in patch.origins(read)):
                message = f"{key} is read from a response whose status was not checked"
                yield Evidence(read, message, function)


def _was_unchecked(patch: Patch, read: ast.expr) -> bool:
    return any(read is node for node, _ in _unchecked_reads(patch.base, symbol_of(read)))


def _unchecked_reads(program: Program, function: Symbol) -> Iterator[tuple[ast.expr, str]]:
    """The first read of a field of each response."""
    reads = [
        (subscript, subscript.value, subscript.slice)
        for subscript in nodes_in(function, ast.Subscript)
        if isinstance(subscript.ctx, ast.Load)
    ]
    gets = [
        (call, call.func.value, call.args[0])
        for call in nodes_in(function, ast.Call)
        if isinstance(call.func, ast.Attribute) and call.func.attr == "get" and call.args
    ]
    seen: set[Request] = set()
    for read, holder, key in sorted([*reads, *gets], key=lambda entry: start(entry[0])):
        response = _response_behind(program, holder)
        for request in requests_behind(program, response) if response else ():
            if request not in seen and is_outside_request(program, request):
                seen.add(request)
                is_handled = expects(program, read, "KeyError") or string_of(key) in (
                    "error",
                    "errors",
                    "ok",
                    "success",
                )
                if not is_handled and not _is_checked(program, request, function):
                    yield read, f"'{string_of(key)}'" if string_of(key) else "a field"


def _response_behind(program: Program, body: ast.expr) -> ast.expr | None:
    parsed = sources_of(program, body)[0]
    if not isinstance(parsed, ast.Call):
        return None
    source = parsed.args[0] if refers_to(parsed, "json.loads", ".loads") and parsed.args else parsed.func
    return (
        source.value
        if isinstance(source, ast.Attribute) and source.attr in ("json", "text", "content")
        else None
    )


def _is_checked(program: Program, request: Request, reader: Symbol) -> bool:
    text = module_of(request.call).text
    if "raise_for_status=True" in text or ("hooks" in text and "raise_for_status" in text):
        return True
    for function in dict.fromkeys([reader, symbol_of(request.call)]):
        for name in nodes_in(function, ast.Name):
            above = parent(name)
            is_looked_at = (
                above.attr in _ABOUT_STATUS
                if isinstance(above, ast.Attribute)
                else isinstance(above, ast.If | ast.IfExp | ast.UnaryOp | ast.Assert | ast.BoolOp | ast.Call)
            )
            if is_looked_at and not call_of(name) and request in requests_behind(program, name):
                return True
    return False
