"""Whether code expects a failure, so that the failure is no fault."""

import ast
import builtins

from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import ancestors, call_of, chunk_of, is_within, module_of, scope_of
from blastradius.syntax.flow import conditions_at
from blastradius.syntax.handlers import CATCH_ALL, Handler, handler_of, handlers_around
from blastradius.syntax.nodes import FunctionNode, argument, string_of
from blastradius.syntax.qualified import real_name, refers_to

# In lower case, since projects that wrap pytest's and unittest's marks vary the capitals.
_EXPECTED_TO_FAIL = ("xfail", "expectedfailure")


def expects(program: Program | None, node: ast.AST, *errors: str) -> bool:
    """Whether one of these errors, by its undotted name, is awaited where the node runs.

    That is so under `raises` or `assertRaises`, in a test marked to fail, and under a handler or `suppress`
    for that very error. A handler for everything expects nothing in particular.
    """
    resolve = program.outside_names if program else None
    own = handler_of(node, resolve)  # `assertRaises(Error, function)` makes the call itself
    handlers = (*handlers_around(node, resolve), *filter(None, [own]))
    if any(_expects_exception(handler, errors) for handler in handlers):
        return True
    for child, above in ancestors(node):
        if isinstance(above, FunctionNode) and child in above.body:
            return _is_run_expecting(program, above, errors)
    return False


def is_excused(program: Program, call: ast.Call, *errors: str) -> bool:
    """Whether the code is ready for the call not to fit the function that it names."""
    return expects(program, call, "TypeError", *errors) or _has_asked_for_keyword(call) or _is_patched(call)


def expects_missing(program: Program, node: ast.AST, name: str) -> bool:
    """Whether the code is ready for an attribute of this name not to be there."""
    return expects(program, node, "AttributeError") or _is_probed(node, name)


def has_type_ignore(node: ast.expr) -> bool:
    """Whether the author has overruled a type checker on this line."""
    return any(mark in module_of(node).lines[node.lineno - 1] for mark in ("type: ignore", "pyright: ignore"))


def _expects_exception(handler: Handler, errors: tuple[str, ...]) -> bool:
    # In a test, a variable may hold any error, as under `parametrize`.
    is_open = any(name in CATCH_ALL or not name[:1].isupper() for name in handler.names)
    return (is_open and handler.is_expectation) or any(
        _covers(name, error) for name in handler.names for error in errors
    )


def _is_run_expecting(program: Program | None, function: FunctionNode, errors: tuple[str, ...]) -> bool:
    """Whether it is marked to fail or, if nested, is defined, called or handed over awaiting the error."""
    if any(real_name(decorator).lower() in _EXPECTED_TO_FAIL for decorator in function.decorator_list):
        return True
    around = scope_of(function)
    if not isinstance(around, FunctionNode):
        return False
    if any(
        handler.is_expectation and _expects_exception(handler, errors)
        for handler in handlers_around(function, program.outside_names if program else None)
    ):
        return True
    return _is_run_expecting(program, around, errors) or any(
        type(mention) is ast.Name
        and scope_of(mention) is around
        and not is_within(mention, function)
        and expects(program, mention, *errors)
        for mention in chunk_of(function).named.get(function.name, ())
    )


def _covers(name: str, error: str) -> bool:
    family = getattr(getattr(builtins, error, None), "__mro__", ())
    return name == error or (name not in CATCH_ALL and any(base.__name__ == name for base in family))


def _has_asked_for_keyword(call: ast.Call) -> bool:
    """Whether it runs only after a look at the callee's signature for a keyword that it passes."""
    for test, outcome in conditions_at(call):
        parts = [part for part in ast.walk(test) if outcome and isinstance(part, ast.expr)]
        is_about_callee = any(real_name(part) == real_name(call) and not call_of(part) for part in parts)
        if is_about_callee and {string_of(part) or "" for part in parts} & {
            keyword.arg for keyword in call.keywords
        }:
            return True
    return False


def _is_patched(call: ast.Call) -> bool:
    """Whether a `patch.object` around it replaces the constructor that it would run."""
    around = [above for _, above in ancestors(call)]
    patches = [item.context_expr for above in around for item in getattr(above, "items", ())]
    patches += [decorator for above in around for decorator in getattr(above, "decorator_list", ())]
    return any(
        refers_to(patch, ".object")  # of `mock.patch`, or of pytest-mock's `mocker.patch`
        and real_name(argument(patch, "target", 0)) == real_name(call)
        and string_of(argument(patch, "attribute", 1)) in ("__init__", "__new__")
        for patch in patches
        if isinstance(patch, ast.Call)
    )


def _is_probed(node: ast.AST, name: str) -> bool:
    """Whether the node runs only after `hasattr` or `getattr` has found an attribute of this name."""
    return any(
        isinstance(inner, ast.Call)
        and refers_to(inner, "builtins.hasattr", "builtins.getattr")
        and string_of(argument(inner, "name", 1)) == name
        for test, outcome in conditions_at(node)
        if outcome or isinstance(test, ast.Compare)
        for inner in ast.walk(test)
    )
