"""What a bump does to a call."""

import ast

from blastradius.diff.contracts import SignatureDiff, brief
from blastradius.diff.dependencies.dead_ends import left_over
from blastradius.diff.dependencies.fitting import (
    Fit,
    fit_of,
    is_key,
    signatures_of,
    wrappers_of,
    wrapping_code,
)
from blastradius.diff.dependencies.verdict import Verdict
from blastradius.diff.dependencies.view import View, Views
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.inference.values import (
    ClassValue,
    Function,
    Instance,
    Values,
    is_informative,
)
from blastradius.semantic.library_roots import is_library
from blastradius.semantic.program import Callee
from blastradius.syntax.ancestry import call_of, decorated_by, parent
from blastradius.syntax.qualified import real_name
from blastradius.syntax.signatures import Arguments
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

# Where a call's coroutine is neither awaited nor handed on.
_NEEDS_THE_RESULT = ast.Expr | ast.Attribute | ast.Subscript | ast.BinOp | ast.Compare | ast.For


def judge_call(views: Views, node: ast.expr, before: Values, after: Values) -> Verdict | None:
    """What the call of this node does otherwise than before; None if it is no call or nothing tells."""
    call = call_of(node)
    if call is None and decorated_by(node) is None:
        return None
    arguments = Arguments.of(call) if call else Arguments((None,))
    fits = [(callee, fit_of(views.new, callee)) for callee in _callees(views.new, after, arguments)]
    were = _earlier_fits(views.old, before, arguments) if views.old and fits else []
    if not fits or any(fit.fault for fit in were):
        return None
    if any(fit.refusal for fit in were):
        fits = [(callee, fit._replace(refusal=None)) for callee, fit in fits]
    # One class may have both `__new__` and `__init__`, where several values are alternatives.
    failing = [(callee, fit) for callee, fit in fits if fit.failure]
    is_one = sum(is_informative((value,)) for value in after) == 1
    if failing and (is_one or len(failing) == len(fits)):
        callee, fit = failing[0]
        return _misfit(views, _about(views, callee, fit, were), callee, fit, len(after) == 1 and bool(were))
    callee, fit = fits[0]
    verdict = _about(views, callee, fit, were)
    if fit.is_deprecated and not any(it.is_deprecated for it in were):
        return verdict._replace(
            outcome="deprecated", text=f"is deprecated{' now' * bool(were)}, as called here"
        )
    return _restyled(views, verdict, node, callee) if were else None


def _earlier_fits(view: View, values: Values, arguments: Arguments) -> list[Fit]:
    return [fit_of(view, callee) for value in values for callee in view.program.callees_of(value, arguments)]


def _about(views: Views, callee: Callee, fit: Fit, were: list[Fit]) -> Verdict:
    """A verdict with the callee's name and both its definitions, and as yet without words."""
    symbol, new = callee.symbol, fit.function
    is_built = isinstance(callee.receiver, ClassValue) and (symbol.is_special or symbol.kind == "class")
    name = callee.receiver.symbol.name if callee.receiver and is_built else symbol.qualname
    earlier = sorted((it.function for it in were), key=lambda function: function.name != new.name)
    old = views.old.counterpart(new) if views.old and new is not symbol else None
    return Verdict("broken", new.path, f"{name}()", old=old or next(iter(earlier), None), new=new)


def _callees(view: View, values: Values, arguments: Arguments) -> list[Callee]:
    program = view.program
    found = [callee for value in values for callee in program.callees_of(value, arguments)]
    is_foreign = [is_library(callee.symbol.path) and not _is_intercepted(view, callee) for callee in found]
    is_other = any(
        is_informative((it,)) and not isinstance(it, Function | ClassValue | Instance) for it in values
    )
    return found if all(is_foreign) and not is_other else []


def _is_intercepted(view: View, callee: Callee) -> bool:
    """Whether a metaclass, or a base that we cannot read, may take the call first."""
    receiver, classes = callee.receiver, view.program.classes
    if not isinstance(receiver, ClassValue) or callee.symbol.name not in ("__init__", "__new__"):
        return False
    metaclass = classes.metaclass(receiver.symbol)
    has_call = isinstance(metaclass, Symbol) and classes.lookup(metaclass, "__call__")
    return bool(has_call) or classes.may_be_shadowed(receiver.symbol, callee.symbol)


def _misfit(views: Views, verdict: Verdict, callee: Callee, fit: Fit, is_only_value: bool) -> Verdict | None:
    old, new = verdict.old, fit.function
    is_plain = new.kind == "class" or views.new.program.keeps_signature(new)
    known = {structure_key(decorator) for decorator in decorators_of(old)}
    if not is_plain and any(structure_key(decorator) not in known for decorator in decorators_of(new)):
        return verdict._replace(
            outcome="deprecated", text=f"{fit.failure}, unless its new decorator allows for it"
        )
    if _is_replaced(views.new, new) or _override_takes(views.new, callee):
        return None
    diff = _signature_diff(views, verdict)
    passed = dict(callee.arguments.keywords)
    renamed = [
        (before.name, after.name)
        for before, after in (diff.kept if diff else ())
        if before.name in fit.unexpected and after.name not in passed and after.takes_keyword
        if structure_key(before.default) == structure_key(after.default)
    ]
    raises = real_name(getattr(fit.refusal, "exc", None)) or "TypeError"
    is_clear = (is_plain or bool(fit.unexpected)) and not _may_be_translated(views.new, verdict, fit)
    is_proved = is_only_value and callee.confidence == "certain" and is_clear
    return verdict._replace(text=fit.failure, is_proved=is_proved, raises=raises, renamed=tuple(renamed))


def _may_be_translated(view: View, verdict: Verdict, fit: Fit) -> bool:
    """Whether a decorator that changes arguments is new, or has the keyword in a table beside it."""
    code = wrapping_code(view, fit.function)
    known = {real_name(it) for it in wrappers_of(verdict.old)} if verdict.old else set()
    return any(
        it.name not in known or any(is_key(it.module.text, name) for name in fit.unexpected) for it in code
    )


def _is_replaced(view: View, method: Symbol) -> bool:
    """As by `Client.send = shim(Client.send)`."""
    owner = method.owner
    pattern = rf"^[ \t]*{owner.name}\.{method.name} *=(?!=)" if owner else ""
    return bool(pattern) and any(view.modules_matching(method.name, pattern))


def _override_takes(view: View, callee: Callee) -> bool:
    """Whether the receiver may be of a subclass whose own method takes the call."""
    program, name = view.program, callee.symbol.name
    if callee.receiver is None or callee.receiver.exact or callee.symbol.is_special:
        return False
    others = [*view.definitions(name), *program.files.definitions(name)]
    return any(
        other is not callee.symbol
        and other.owner
        and program.classes.is_subclass(other.owner, callee.receiver.symbol)
        and not fit_of(view, callee._replace(symbol=other)).failure
        for other in others
    )


def _restyled(views: Views, verdict: Verdict, node: ast.expr, callee: Callee) -> Verdict | None:
    """A call that still binds, but no longer runs the function or gives it other values."""
    old, new, call = verdict.old, verdict.new, call_of(node)
    assert old and new
    is_async = [isinstance(symbol.node, ast.AsyncFunctionDef) for symbol in (old, new)]
    is_plain = not old.decorators and not new.decorators
    if call and is_plain and is_async == [False, True] and isinstance(parent(call), _NEEDS_THE_RESULT):
        return verdict._replace(
            text="is a coroutine function now, and this call is not awaited", is_proved=False
        )
    if (diff := _signature_diff(views, verdict)) is None:
        return None
    for name in left_over(new, callee.arguments):
        if diff.old.get(name) and not views.new.holding(name):
            text = f"has no parameter '{name}' any more, and nothing in the package reads it"
            return verdict._replace(text=text, is_proved=False)
    was, now = diff.old.bind(callee.arguments), diff.new.bind(callee.arguments)
    for before, after in zip(
        was.by_position[bool(callee.receiver) :], now.by_position[bool(callee.receiver) :], strict=False
    ):
        if before != after and diff.new.get(before) and new.name == old.name:
            return verdict._replace(
                text=f"takes as '{after}' what this call passes for '{before}'", is_proved=False
            )
    for before_param, param in diff.changed_defaults:
        is_literal = all(isinstance(it.default, ast.Constant) for it in (before_param, param))
        if param.name not in now.given and is_literal and not callee.arguments.unpacks_keywords:
            text = f"has {param.name}={brief(param.default)} by default, not {brief(before_param.default)}"
            return verdict._replace(outcome="new default", text=text)
    return None


def _signature_diff(views: Views, verdict: Verdict) -> SignatureDiff | None:
    if not (views.old and verdict.old and verdict.new):
        return None
    before, after = signatures_of(views.old, verdict.old), signatures_of(views.new, verdict.new)
    return SignatureDiff.between(before[0], after[0]) if len(before) == len(after) == 1 else None
