"""Whether a decorated function is still called the way its `def` says."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from blastradius.semantic.inference.values import External, Function
from blastradius.syntax.ancestry import chunk_of, is_within, nodes_in, parent
from blastradius.syntax.nodes import dotted, unawaited, uncalled
from blastradius.syntax.qualified import real_name
from blastradius.syntax.signatures import Kind, Signature
from blastradius.syntax.symbols import Symbol

if TYPE_CHECKING:
    from blastradius.semantic.inference.evaluator import Inference

# With these options Celery and Django pass a task a first argument of their own.
BINDS_A_TASK = ("bind", "takes_context")
KEEP_THE_RESULT = frozenset(
    "staticmethod classmethod abstractmethod override final overload cache lru_cache wraps deprecated "
    "no_type_check contextmanager asynccontextmanager atomic fixture".split()
)
# Bare names, since most are methods of an object whose type we cannot see, as in `@app.get`. They are
# trusted only for a decorator that the project does not define: its own are read instead.
_KEEP_THE_SIGNATURE = KEEP_THE_RESULT | frozenset(
    # Registration: the function comes back as it was.
    "route get post put patch delete head options websocket api_route errorhandler exception_handler "
    "before_request after_request teardown_request template_filter receiver connect register listens_for "
    "hookimpl hookspec simple_tag filter action display on_event middleware parametrize skipif xfail "
    # Wrappers that pass every argument on.
    "singledispatch singledispatchmethod retry cached memoize validate_call beartype typechecked jit njit "
    "login_required permission_required user_passes_test csrf_exempt require_POST require_GET never_cache "
    "require_http_methods sensitive_variables override_settings task shared_task actor job db_task "
    "dataclass define frozen total_ordering runtime_checkable".split()
)


def keeps_signature(inference: Inference, symbol: Symbol) -> bool:
    """True if every decorator is known, or can be read, to pass a call's arguments on unchanged."""
    written = getattr(symbol.node, "decorator_list", ())
    return all(passes_arguments_on(inference, decorator) for decorator in written)


def passes_arguments_on(inference: Inference, decorator: ast.expr) -> bool:
    """`keeps_signature` for one decorator."""
    is_factory = isinstance(decorator, ast.Call)
    if isinstance(decorator, ast.Call) and any(keyword.arg in BINDS_A_TASK for keyword in decorator.keywords):
        return False  # the task receives itself, or its context
    values = inference.evaluate(uncalled(decorator), 3)
    own = [value for value in values if isinstance(value, Function)]
    if not own:
        is_mock = any(isinstance(value, External) and "mock" in value.name for value in values)
        # typer's `command` hands the function back, where click's makes an object of it.
        is_typers = any(isinstance(value, External) and value.name.startswith("typer.") for value in values)
        return (real_name(decorator) in _KEEP_THE_SIGNATURE or is_typers) and not is_mock
    if not is_factory:
        return all(_passes_through(function.symbol, function.is_bound) for function in own)
    inner = [_returned_functions(function.symbol) for function in own]
    return all(found and all(_passes_through(symbol, False) for symbol in found) for found in inner)


def _returned_functions(factory: Symbol) -> list[Symbol]:
    returned = [dotted(statement.value) for statement in nodes_in(factory, ast.Return)]
    return [symbol for name in returned if (symbol := factory.member(name)) and symbol.kind == "function"]


def _passes_through(decorator: Symbol, is_bound: bool) -> bool:
    """Whether it returns its argument, or a wrapper that calls it with exactly what the wrapper got."""
    names = Signature.of(decorator.function).positional[is_bound:] if decorator.function else []
    returns = [statement.value for statement in nodes_in(decorator, ast.Return)]
    if not names or not returns or None in returns:
        return False
    for value in filter(None, returns):
        mentioned = [node.id for node in ast.walk(value) if isinstance(node, ast.Name)]
        wrappers = [symbol for name in mentioned if (symbol := decorator.member(name)) and symbol.function]
        is_kept = all(_forwards(wrapper, names[0]) for wrapper in wrappers)
        if not (is_kept if wrappers else dotted(value) == names[0]):
            return False
    return True


def _forwards(wrapper: Symbol, wrapped: str) -> bool:
    node = wrapper.function
    assert node is not None
    signature = Signature.of(node)
    stars = {Kind.REST: "*", Kind.REST_KEYWORDS: "**"}
    expected = [f"{stars.get(param.kind, '')}{param.name}" for param in signature.params]
    named = chunk_of(node).named
    calls = [parent(use) for use in named.get(wrapped, ()) if any(is_within(use, line) for line in node.body)]
    passed = [
        [ast.unparse(argument) for argument in (*call.args, *call.keywords)]
        for call in calls
        if isinstance(call, ast.Call) and dotted(call.func) == wrapped
    ]
    # A wrapper that touches `args` or `kwargs` in any other way may add to them.
    touched = any(
        isinstance(use, ast.Name)
        and is_within(use, node)
        and not isinstance(parent(use), ast.Starred | ast.keyword)
        for param in signature.params
        if param.is_variadic
        for use in named.get(param.name, ())
        if not _only_reads(use)
    )
    takes_all = signature.has(Kind.REST) and signature.has(Kind.REST_KEYWORDS)
    is_exact = takes_all and bool(passed) and all(arguments == expected for arguments in passed)
    return is_exact and not touched and not _has_other_taker(wrapper, wrapped)


def _has_other_taker(wrapper: Symbol, wrapped: str) -> bool:
    """Whether arguments that do not fit the wrapped function may go to another, as an old form's do."""
    results = [unawaited(statement.value) for statement in nodes_in(wrapper, ast.Return)]
    return any(
        isinstance(result, ast.Call)
        and dotted(result.func) != wrapped
        and ast.Starred in map(type, result.args)
        for result in results
    )


def _only_reads(use: ast.AST) -> bool:
    above = parent(use)
    if isinstance(getattr(use, "ctx", None), ast.Store) or isinstance(getattr(above, "ctx", None), ast.Store):
        return False
    return not isinstance(above, ast.Attribute) or above.attr in ("get", "items", "keys", "values")
