"""HTTP status codes, however they are written."""

from __future__ import annotations

import ast
import re

from blastradius.semantic.definitions import classes_named
from blastradius.semantic.program import Program
from blastradius.semantic.sources import class_setting, sources_of
from blastradius.syntax.ancestry import ancestors, parent
from blastradius.syntax.nodes import argument, dotted, last_name

_IMPLIED = {
    301: "HttpResponsePermanentRedirect",
    302: "redirect HttpResponseRedirect redirect_to_login",
    307: "RedirectResponse",
    400: "BadRequest HttpResponseBadRequest ValidationError ParseError",
    401: "Unauthorized NotAuthenticated AuthenticationFailed unauthorized",
    403: "Forbidden HttpResponseForbidden PermissionDenied handle_no_permission permission_denied",
    404: "NotFound Http404 HttpResponseNotFound get_object_or_404 get_list_or_404 get_or_404 first_or_404",
    405: "MethodNotAllowed HttpResponseNotAllowed",
    409: "Conflict",
    410: "Gone HttpResponseGone",
    422: "UnprocessableEntity",
}
_BY_NAME = {name: code for code, names in _IMPLIED.items() for name in names.split()}
STATUS_POSITION = {
    "abort": 0,
    "HTTPException": 0,
    "make_response": 1,
    "Response": 1,
    "JSONResponse": 1,
    "redirect": 1,
}


def code_in(program: Program, node: ast.expr | None) -> int | None:
    """Like `spelled_code`, and also through a variable or a constant."""
    written = sources_of(program, node) if node else []
    return spelled_code(written[0]) if len(written) == 1 else None


def spelled_code(node: ast.AST | None) -> int | None:
    """For `201`, `status.HTTP_201_CREATED` or `HTTPStatus.CREATED`."""
    if isinstance(node, ast.Constant):
        return node.value if type(node.value) is int and 100 <= node.value < 600 else None
    if numbered := re.match(r"HTTP_(\d\d\d)", last_name(node)):
        return int(numbered[1])
    holder, _, name = dotted(node).removesuffix(".value").rpartition(".")
    if not holder.endswith(("HTTPStatus", "codes")):
        return None
    from http import HTTPStatus

    member = HTTPStatus.__members__.get(name.upper())
    return member.value if member else None


def status_argument(call: ast.Call) -> ast.expr | None:
    name = last_name(call)
    given = argument(call, "status_code", STATUS_POSITION.get(name))
    is_response = name.endswith(("Response", "response", "render", "redirect", "abort", "Error", "Exception"))
    return given or (argument(call, "status") or argument(call, "code") if is_response else None)


def status_of(program: Program, node: ast.AST) -> int | None:
    """The status that this very call, raised class or returned pair stands for."""
    if isinstance(node, ast.Tuple) and len(node.elts) > 1:
        return code_in(program, node.elts[1]) if _is_answer(node) else None
    if not isinstance(node, ast.Call | ast.Name | ast.Attribute):
        return None
    if not isinstance(node, ast.Call):
        return _of_class(program, node) if isinstance(parent(node), ast.Raise) else None
    if code := code_in(program, status_argument(node)):
        return code
    if isinstance(parent(node), ast.Raise):
        return _of_class(program, node.func)
    return _BY_NAME.get(last_name(node))


def aborts(statement: ast.AST) -> bool:
    return last_name(getattr(statement, "value", None)) == "abort"


def _is_answer(pair: ast.Tuple) -> bool:
    above = next((node for _, node in ancestors(pair) if not isinstance(node, ast.IfExp)), None)
    return isinstance(above, ast.Return)


def _of_class(program: Program, raised: ast.expr) -> int | None:
    """An exception of the project may inherit its status, and a constant may hold a ready exception."""
    built = sources_of(program, raised)[0]
    if isinstance(built, ast.Call):
        return code_in(program, status_argument(built))
    for cls in classes_named(program, raised):
        for name in ("status_code", "code"):
            if code := code_in(program, class_setting(program, cls, name)):
                return code
        if inherited := [code for name, code in _BY_NAME.items() if program.classes.inherits(cls, name)]:
            return inherited[0]
    return _BY_NAME.get(last_name(raised))
