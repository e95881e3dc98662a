"""Whether code expects a failure, so that the failure is no fault."""

from __future__ import annotations

import ast
import builtins

from blastradius.syntax.ancestry import ancestors, call_of, chunk_of, is_within, module_of, scope_of
from blastradius.syntax.flow import conditions_at
from blastradius.syntax.nodes import FunctionNode, argument, class_names, last_name, string_of

CATCH_ALL = ("Exception", "BaseException")
_EXPECTED_TO_FAIL = ("xfail", "XFAIL", "expectedFailure")


def expects(node: ast.AST, *errors: str) -> bool:
    """Whether one of these errors, by its undotted name, is awaited where the node runs.

    That is so under `raises` or `assertRaises`, in a test marked to fail, and under a handler or `suppress`
    for that very error. A handler for everything expects nothing in particular.
    """
    runs_here = True
    for child, above in [*ancestors(node), (node, node)]:
        if isinstance(above, ast.Try | ast.TryStar) and runs_here and child in above.body:
            if any(_names_one_of(handler.type, errors) for handler in above.handlers):
                return True
        elif isinstance(above, ast.With | ast.AsyncWith) and child in above.body:
            if any(_expects_exception(item.context_expr, errors) for item in above.items):
                return True
        elif isinstance(above, ast.Call) and _expects_exception(above, errors):
            return True
        elif isinstance(above, FunctionNode) and child in above.body:
            if any(last_name(decorator) in _EXPECTED_TO_FAIL for decorator in above.decorator_list):
                return True
            if _is_run_expecting(above, errors):
                return True
            runs_here = False
    return False


def is_excused(call: ast.Call, *errors: str) -> bool:
    """Whether the code is ready for the call not to fit the function that it names."""
    return expects(call, "TypeError", *errors) or _has_asked_for_keyword(call) or _is_patched(call)


def expects_missing(node: ast.AST, name: str) -> bool:
    """Whether the code is ready for an attribute of this name not to be there."""
    return expects(node, "AttributeError") or _is_probed(node, name)


def has_type_ignore(node: ast.expr) -> bool:
    """Whether the author has overruled a type checker on this line."""
    return any(it in module_of(node).lines[node.lineno - 1] for it in ("type: ignore", "pyright: ignore"))


def is_expectation(call: ast.Call) -> bool:
    return last_name(call).lower().replace("_", "").startswith(("raises", "assertraises"))


def _expects_exception(call: ast.expr, errors: tuple[str, ...]) -> bool:
    if not isinstance(call, ast.Call):
        return False
    if last_name(call) == "suppress":
        return any(_names_one_of(arg, errors) for arg in call.args)
    if not is_expectation(call):
        return False
    awaited = argument(call, "expected_exception", 0)
    # A variable, as in a parametrized test, may hold any error.
    is_open = awaited is None or any(
        name in CATCH_ALL or not name[:1].isupper() for name in class_names(awaited)
    )
    return is_open or _names_one_of(awaited, errors)


def _is_run_expecting(function: FunctionNode, errors: tuple[str, ...]) -> bool:
    """For a nested function: whether the code around it calls it, or hands it over, awaiting the error."""
    around = scope_of(function)
    if not isinstance(around, FunctionNode):
        return False
    mentions = chunk_of(function).named.get(function.name, ())
    return any(
        type(mention) is ast.Name
        and scope_of(mention) is around
        and not is_within(mention, function)
        and expects(mention, *errors)
        for mention in mentions
    )


def _names_one_of(caught: ast.expr | None, errors: tuple[str, ...]) -> bool:
    return caught is not None and any(
        _covers(name, error) for name in class_names(caught) for error in errors
    )


def _covers(name: str, error: str) -> bool:
    family = getattr(getattr(builtins, error, None), "__mro__", ())
    return name == error or (name not in CATCH_ALL and any(it.__name__ == name for it in family))


def _has_asked_for_keyword(call: ast.Call) -> bool:
    """Whether it runs only after a look at the callee's signature for a keyword that it passes."""
    for test, outcome in conditions_at(call):
        parts = list(ast.walk(test)) if outcome else []
        is_about_callee = any(last_name(part) == last_name(call) and not call_of(part) for part in parts)
        if is_about_callee and {string_of(part) or "" for part in parts} & {
            keyword.arg for keyword in call.keywords
        }:
            return True
    return False


def _is_patched(call: ast.Call) -> bool:
    """Whether a `patch.object` around it replaces the constructor that it would run."""
    around = [above for _, above in ancestors(call)]
    patches = [it.context_expr for above in around for it in getattr(above, "items", ())]
    patches += [decorator for above in around for decorator in getattr(above, "decorator_list", ())]
    return any(
        last_name(patch) == "object"
        and last_name(argument(patch, "target", 0)) == last_name(call)
        and string_of(argument(patch, "attribute", 1)) in ("__init__", "__new__")
        for patch in patches
        if isinstance(patch, ast.Call)
    )


def _is_probed(node: ast.AST, name: str) -> bool:
    """Whether the node runs only after `hasattr` or `getattr` has found an attribute of this name."""
    return any(
        isinstance(inner, ast.Call)
        and last_name(inner) in ("hasattr", "getattr")
        and string_of(argument(inner, "name", 1)) == name
        for test, outcome in conditions_at(node)
        if outcome or isinstance(test, ast.Compare)
        for inner in ast.walk(test)
    )
