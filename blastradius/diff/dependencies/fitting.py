"""What becomes of one call in one view: it fits, it does not, it raises or it warns."""

import ast
import re
from typing import NamedTuple

from blastradius.diff.contracts import brief, misfit
from blastradius.diff.dependencies.dead_ends import (
    DEPRECATION,
    left_over,
    refusal_of,
    takes_one_key,
    warns_of_deprecation,
)
from blastradius.diff.dependencies.view import View
from blastradius.frameworks.records import record_of
from blastradius.model.text import quoted
from blastradius.semantic.definitions import decorated_source_of, decorators_of
from blastradius.semantic.inference.decorators import passes_arguments_on
from blastradius.semantic.inference.values import ClassValue, Function, Super
from blastradius.semantic.program import Callee
from blastradius.syntax.ancestry import ancestors, chunk_of, parent
from blastradius.syntax.nodes import (
    FunctionNode,
    uncalled,
)
from blastradius.syntax.qualified import real_name
from blastradius.syntax.signatures import Arguments, Kind, Param, Signature
from blastradius.syntax.symbols import Symbol

_DEEPEST_FORWARD = 6
_SELF = Param("self", Kind.POSITIONAL_ONLY)


class Fit(NamedTuple):
    # The function that has the last word, which may be one that the callee hands its keywords to.
    function: Symbol
    # Why the call fails, to follow the callee's name. Empty if it does not.
    fault: str = ""
    unexpected: tuple[str, ...] = ()
    is_deprecated: bool = False
    # Where the arguments bind: the statement that is sure to raise for them.
    refusal: ast.stmt | None = None

    @property
    def failure(self) -> str:
        return self.fault or (f"fails at `{brief(self.refusal)}`" if self.refusal else "")


def signatures_of(view: View, symbol: Symbol) -> list[Signature]:
    """Each form in which it can be called; none where that cannot be read."""
    if symbol.kind == "class":
        record, classes = record_of(view.program, symbol), view.program.classes
        if record and record.is_plain and record.is_enforced:
            return [Signature((_SELF, *record.signature.params))]
        is_bare = not classes.outside_bases(symbol) and not any(
            it.decorators for it in classes.lineage(symbol)
        )
        return [Signature((_SELF,))] if is_bare and not classes.metaclass(symbol) else []
    if any(binding.kind != "function" for binding in symbol.bindings):
        return []
    bodies = [binding for binding in symbol.bindings if "overload" not in binding.decorators]
    nodes = [binding.node for binding in bodies or symbol.bindings]
    return [Signature.of(node) for node in nodes if isinstance(node, FunctionNode)]


def fit_of(view: View, callee: Callee, depth: int = 0) -> Fit:
    symbol, arguments = _constructor(view, callee), callee.arguments
    signatures = signatures_of(view, symbol)
    # A decorator that spells a keyword takes care of it, as those that rename or retire one do.
    written = " ".join(map(ast.unparse, wrappers_of(symbol)))
    code = " ".join(map(decorated_source_of, wrapping_code(view, symbol))) if arguments.keywords else ""
    handled = [
        name for name, _ in arguments.keywords if re.search(rf"\b{name}\b", written) or is_key(code, name)
    ]
    arguments = arguments._replace(keywords=tuple(it for it in arguments.keywords if it[0] not in handled))
    arguments = arguments._replace(unpacks_keywords=arguments.unpacks_keywords or bool(handled))
    is_marked = any(_marks_all(decorator) for decorator in decorators_of(symbol))
    fit = Fit(symbol, is_deprecated=is_marked or bool(handled and DEPRECATION.search(written)))
    bounds = [signature.bind(arguments) for signature in signatures]
    if bounds and not any(bound.fits for bound in bounds):
        return fit._replace(fault=misfit(signatures[0], bounds[0]), unexpected=bounds[0].unexpected)
    if symbol.function is None or len(signatures) != 1:
        return fit
    if refusal := refusal_of(view.program, callee._replace(symbol=symbol, arguments=arguments)):
        return fit._replace(refusal=refusal)
    if warns_of_deprecation(view.program, symbol, arguments):
        fit = fit._replace(is_deprecated=True)
    rest = left_over(symbol, arguments)
    if rest and depth < _DEEPEST_FORWARD and (onward := _forwarded(view, callee, symbol, rest)):
        inner = fit_of(view, onward, depth + 1)
        if unknown := tuple(name for name in inner.unexpected if name in rest):
            return Fit(inner.function, f"takes no keyword {quoted(unknown)}", unknown)
    return fit


def wrappers_of(symbol: Symbol) -> list[ast.expr]:
    """Its decorators, and for a constructor those of its class."""
    owner = symbol.owner if symbol.name == "__init__" else None
    return [*decorators_of(symbol), *decorators_of(owner)]


def wrapping_code(view: View, symbol: Symbol) -> list[Symbol]:
    """The definitions of those of its decorators that may change the arguments."""
    inference = view.program.inference
    changing = [it for it in wrappers_of(symbol) if not passes_arguments_on(inference, it)]
    return [definition for it in changing for definition in view.program.named(uncalled(it))]


def is_key(code: str, name: str) -> bool:
    """Whether the code looks the name up, as in `options.pop("size")` or `{"size": "width"}`."""
    return re.search(rf"""(?:pop\(|get\(|\[)["']{name}["']|["']{name}["'](?::| in )""", code) is not None


def _constructor(view: View, callee: Callee) -> Symbol:
    """A record's constructor is made from its fields, though a base class has a written one."""
    receiver = callee.receiver
    if isinstance(receiver, ClassValue) and callee.symbol.name == "__init__":
        for cls in view.program.classes.lineage(receiver.symbol):
            if cls is callee.symbol.owner:
                break
            if cls.decorators:
                return receiver.symbol
    return callee.symbol


def _marks_all(decorator: ast.expr) -> bool:
    name = real_name(decorator).lower()
    return "deprecat" in name and not re.search("arg|param|kw|option|alias|positional", name)


def _forwarded(view: View, callee: Callee, function: Symbol, names: list[str]) -> Callee | None:
    """The one call to which the function hands its `**kwargs`, if it may not take the names out first."""
    node = function.function
    if node is None or node.args.kwarg is None:
        return None
    uses = [use for use in chunk_of(node).named[node.args.kwarg.arg] if isinstance(use, ast.Name)]
    spread = [
        use for use in uses if isinstance(parent(use), ast.keyword) and not getattr(parent(use), "arg", "")
    ]
    if len(spread) != 1 or not all(takes_one_key(use) for use in uses if use is not spread[0]):
        return None
    call = next(above for _, above in ancestors(spread[0]) if isinstance(above, ast.Call))
    values = view.program.values(call.func)
    if isinstance(call.func, ast.Attribute) and callee.receiver:
        # `super()` goes on along the bases of the class that is really being used.
        for above in view.program.values(call.func.value):
            if isinstance(above, Super):
                found = view.program.classes.lookup(callee.receiver.symbol, call.func.attr, above.after)
                is_hidden = found is None or view.program.classes.may_be_shadowed(
                    callee.receiver.symbol, found
                )
                values = () if found is None or is_hidden else (Function(found, above.receiver),)
    passed = Arguments((), tuple((name, None) for name in names), unpacks_at=0, unpacks_keywords=True)
    onward = view.program.callees_of(values[0], passed) if len(values) == 1 else []
    if len(onward) != 1 or not view.program.keeps_signature(onward[0].symbol):
        return None
    return (
        onward[0]._replace(receiver=callee.receiver)
        if real_name(getattr(call.func, "value", None)) == "super"
        else onward[0]
    )
