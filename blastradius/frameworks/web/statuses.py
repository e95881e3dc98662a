"""HTTP status codes, however they are written."""

from __future__ import annotations

import ast
import re
from http import HTTPStatus

from blastradius.frameworks.web.supported import FLAGGED_STATUSES, STATUS_POSITIONS, STATUSES
from blastradius.semantic.constants import NOT_CONSTANT, constant
from blastradius.semantic.definitions import classes_named
from blastradius.semantic.program import Program
from blastradius.semantic.sources import class_setting, sources_of
from blastradius.syntax.ancestry import ancestors, parent
from blastradius.syntax.nodes import argument, dotted
from blastradius.syntax.qualified import key_of, qualified_name, real_name, refers_to

# A project's own exception may inherit from one of these, or be named after it.
_BY_CLASS_NAME = {key.rpartition(".")[2]: code for key, code in STATUSES.items()}


def code_in(program: Program, node: ast.expr | None) -> int | None:
    """Like `spelled_code`, and also through a variable or a constant."""
    written = sources_of(program, node) if node else []
    return spelled_code(written[0]) if len(written) == 1 else None


def spelled_code(node: ast.AST | None) -> int | None:
    """For `201`, `status.HTTP_201_CREATED` or `HTTPStatus.CREATED`."""
    if isinstance(node, ast.Constant):
        return node.value if type(node.value) is int and 100 <= node.value < 600 else None
    if numbered := re.match(r"HTTP_(\d\d\d)", real_name(node)):
        return int(numbered[1])
    holder, _, name = (qualified_name(node) or dotted(node)).removesuffix(".value").rpartition(".")
    if not holder.endswith(("HTTPStatus", "codes")):
        return None
    member = HTTPStatus.__members__.get(name.upper())
    return member.value if member else None


def status_argument(call: ast.Call) -> ast.expr | None:
    """What the call is given as a status, if it builds a response or an error."""
    name = real_name(call)
    given = argument(call, "status_code", STATUS_POSITIONS.get(key_of(call, STATUS_POSITIONS)))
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
    return _flagged(program, node, _implied(node))


def is_flag_computed(program: Program, call: ast.Call) -> bool:
    """Whether the status of a redirect hangs on a flag whose value is not known."""
    flags = [argument(call, flag) for flag in FLAGGED_STATUSES] if _implied(call) else []
    return any(constant(program, flag) is NOT_CONSTANT for flag in flags if flag)


def aborts(statement: ast.AST) -> bool:
    """Whether the statement ends the request by a call."""
    return refers_to(getattr(statement, "value", None), "flask.abort", ".abort")


def error_status(answer: ast.AST | None) -> int | None:
    """The status, if it is 400 or more, of a response, an `abort`, an HTTP exception or `body, status`."""
    written = status_argument(answer) or argument(answer, "status") if isinstance(answer, ast.Call) else None
    if isinstance(answer, ast.Tuple) and len(answer.elts) in (2, 3):
        written = answer.elts[1]
    # Helpers such as `get_or_404` answer with an error only at times, and forms catch a `ValidationError`.
    name = real_name(answer)
    status = _implied(answer) if name[:1].isupper() and name != "ValidationError" else None
    status = status or spelled_code(written)
    return status if status and status >= 400 else None


def _implied(node: ast.AST | None) -> int | None:
    return STATUSES.get(key_of(node, STATUSES))


def _flagged(program: Program, call: ast.Call, code: int | None) -> int | None:
    for flag, codes in FLAGGED_STATUSES.items():
        if code and (given := argument(call, flag)) and constant(program, given) is True:
            code = codes.get(code, code)
    return code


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
        names = [getattr(base, "name", str(base)).rpartition(".")[2] for base in program.classes.order(cls)]
        if inherited := [_BY_CLASS_NAME[name] for name in names if name in _BY_CLASS_NAME]:
            return inherited[0]
    return _implied(raised)
