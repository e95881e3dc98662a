"""The edit that adds a missing `await`."""

import ast

from blastradius.model.report import Edit
from blastradius.rules.shared.evidence import edit
from blastradius.rules.shared.rewrites import awaited
from blastradius.syntax.ancestry import parent, scope_of, span_of, text_of


def added_await(call: ast.Call) -> tuple[Edit, ...]:
    """Nothing where `await` is not allowed, or would turn a generator into an asynchronous one."""
    scope = scope_of(call)
    while isinstance(scope, ast.ListComp | ast.SetComp | ast.DictComp):
        scope = scope_of(scope)
    if not isinstance(scope, ast.AsyncFunctionDef):
        return ()
    above = parent(call)
    leads = call is getattr(above, "func", None) or (
        isinstance(above, ast.Attribute | ast.Subscript) and call is above.value
    )
    return (edit(span_of(call), text_of(call), awaited(text_of(call), leads)),)
