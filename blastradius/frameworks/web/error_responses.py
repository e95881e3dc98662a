"""HTTP error responses, in the spellings of the supported frameworks."""

from __future__ import annotations

import ast

from blastradius.frameworks.web.statuses import STATUS_POSITION, spelled_code
from blastradius.syntax.nodes import argument, last_name

_CLASSES = {"BadRequest": 400, "Forbidden": 403, "NotFound": 404, "NotAllowed": 405, "Gone": 410}
_CLASSES |= {"ServerError": 500, "Http404": 404, "PermissionDenied": 403, "Conflict": 409}


def error_status(answer: ast.AST | None) -> int | None:
    """The status, if it is 400 or more, of a response, an `abort`, an HTTP exception or `body, status`."""
    written: ast.expr | None = None
    name = last_name(answer)
    if name.removeprefix("HttpResponse") in _CLASSES:
        return _CLASSES[name.removeprefix("HttpResponse")]
    if isinstance(answer, ast.Tuple) and len(answer.elts) in (2, 3):
        written = answer.elts[1]
    elif isinstance(answer, ast.Call):
        written = argument(answer, "status") or argument(answer, "status_code", STATUS_POSITION.get(name))
    status = spelled_code(written)
    return status if status and 400 <= status < 600 else None
