"""What becomes of one call in one view: it fits, it does not, it raises or it warns."""

import ast
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from blastradius.diff.contracts import brief, misfit
from blastradius.diff.dependencies.view import View
from blastradius.frameworks.records import record_of
from blastradius.model.text import quoted
from blastradius.semantic.definitions import decorated_source_of, decorators_of
from blastradius.semantic.inference.values import ClassValue, Function, Super
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Callee, Program
from blastradius.semantic.reachability import given_by, is_unconditional, outcome_for
from blastradius.syntax.ancestry import ancestors, chunk_of, is_within, nodes_in, parent, text_of
from blastradius.syntax.flow import assigned_expressions, can_finish, conditions_at, is_reachable
from blastradius.syntax.nodes import FunctionNode, dotted, is_none, is_prose, outcome_of, start, string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.signatures import Arguments, Kind, Param, Signature
from blastradius.syntax.symbols import Symbol

_DEPRECATION = re.compile(r"(?i)deprecat|RemovedIn|FutureWarning")
_RETIREMENT = re.compile(r"(?i)remov|deprecat|no longer|supported|renamed|instead|NotImplemented|moved")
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
    written = " ".join(map(ast.unparse, decorators_of(symbol)))
    handled = [name for name, _ in arguments.keywords if re.search(rf"\b{name}\b", written)]
    arguments = arguments._replace(keywords=tuple(it for it in arguments.keywords if it[0] not in handled))
    arguments = arguments._replace(unpacks_keywords=arguments.unpacks_keywords or bool(handled))
    is_marked = any(_marks_all(decorator) for decorator in decorators_of(symbol))
    fit = Fit(symbol, is_deprecated=is_marked or bool(handled and _DEPRECATION.search(written)))
    bounds = [signature.bind(arguments) for signature in signatures]
    if bounds and not any(bound.fits for bound in bounds):
        return fit._replace(fault=misfit(signatures[0], bounds[0]), unexpected=bounds[0].unexpected)
    if symbol.function is None or len(signatures) != 1:
        return fit
    if refusal := _refusal(view, callee._replace(symbol=symbol, arguments=arguments)):
        return fit._replace(refusal=refusal)
    if any(_always_runs(call, symbol, arguments) for call in _warnings(view.program, symbol)):
        fit = fit._replace(is_deprecated=True)
    rest = left_over(symbol, arguments)
    if rest and depth < _DEEPEST_FORWARD and (onward := _forwarded(view, callee, symbol, rest)):
        inner = fit_of(view, onward, depth + 1)
        if unknown := tuple(name for name in inner.unexpected if name in rest):
            return Fit(inner.function, f"takes no keyword {quoted(unknown)}", unknown)
    return fit


def left_over(function: Symbol, arguments: Arguments) -> list[str]:
    """The keywords that land in its `**kwargs`, and that its own code does not ask for."""
    signature = Signature.of(function.function) if function.function else Signature(())
    rest = [name for name, _ in arguments.keywords if not signature.get(name)]
    return [name for name in rest if not re.search(rf"""["']{name}["']""", decorated_source_of(function))]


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


def _refusal(view: View, callee: Callee) -> ast.stmt | None:
    for statement in _dead_ends(view.program, callee.symbol):
        is_left = isinstance(statement, ast.Raise) and _is_left_to_subclasses(statement, callee)
        if not is_left and _always_runs(statement, callee.symbol, callee.arguments):
            return statement
    return None


@memoized
def _dead_ends(program: Program, function: Symbol) -> list[ast.stmt]:
    """A function that always raises counts only if it speaks of removal: for `abort`, that is its job."""
    source = decorated_source_of(function)
    if "raise" not in source and not _RETIREMENT.search(source):
        return []
    steps = [step for step in nodes_in(function, ast.Raise, ast.Expr, ast.Assign) if not is_prose(step)]
    speaks_of_it = any(_RETIREMENT.search(text_of(step)) for step in steps)
    if not speaks_of_it or function.name.startswith("deprecat"):
        return [step for step in steps if isinstance(step, ast.Raise) and not is_unconditional(step)]
    return [step for step in steps if not can_finish([step], program.flow(step))]


@memoized
def _warnings(program: Program, function: Symbol) -> list[ast.Call]:
    is_spoken_of = _DEPRECATION.search(decorated_source_of(function))
    return [call for call in nodes_in(function, ast.Call) if _warns(call)] if is_spoken_of else []


def _marks_all(decorator: ast.expr) -> bool:
    name = real_name(decorator).lower()
    return "deprecat" in name and not re.search("arg|param|kw|option|alias|positional", name)


def _warns(call: ast.Call) -> bool:
    name = real_name(call).lower()
    return ("warn" in name or "deprecat" in name) and bool(_DEPRECATION.search(ast.unparse(call)))


def _always_runs(node: ast.AST, function: Symbol, arguments: Arguments) -> bool:
    """Whether these arguments decide every test on the way to the node, and nothing returns before it."""
    around = [above for _, above in ancestors(node) if isinstance(above, ast.stmt) and hasattr(above, "body")]
    blocks = [*takewhile(lambda block: block is not function.node, around)]
    if not is_reachable(node) or not all(isinstance(block, ast.If) for block in blocks):
        return False
    given = given_by(function, arguments)

    def decided(test: ast.expr) -> bool | None:
        def of_operand(operand: ast.expr) -> bool | None:
            by_value = outcome_for(operand, given)
            return _by_rest_keywords(operand, function, arguments) if by_value is None else by_value

        return outcome_of(test, of_operand)

    if not all(decided(test) is outcome for test, outcome in _tests_of(node, blocks)):
        return False
    earlier = [exit for exit in nodes_in(function, ast.Return, ast.Yield) if start(exit) < start(node)]
    return all(
        any(decided(test) is (not outcome) for test, outcome in conditions_at(exit)) for exit in earlier
    )


def _by_rest_keywords(test: ast.expr, function: Symbol, arguments: Arguments) -> bool | None:
    """The outcome of `kwargs`, of `"size" in kwargs`, and of `kwargs.pop("size", None) is not None`."""
    rest = function.function and function.function.args.kwarg
    if rest and dotted(test) == rest.arg:
        uses = [
            use
            for use in chunk_of(test).named[rest.arg]
            if isinstance(use, ast.Name) and start(use) < start(test)
        ]
        return True if left_over(function, arguments) and all(map(_takes_one_key, uses)) else None
    if not rest or not isinstance(test, ast.Compare) or arguments.unpacks_keywords:
        return None
    passed = {name for name, value in arguments.keywords if not is_none(value)}
    operator, right = test.ops[0], test.comparators[0]
    if (
        isinstance(operator, ast.In | ast.NotIn)
        and dotted(right) == rest.arg
        and (key := string_of(test.left))
    ):
        return True if key in passed and isinstance(operator, ast.In) else None
    sources = assigned_expressions(test.left) if isinstance(test.left, ast.Name) else [test.left]
    if len(sources) != 1 or not isinstance(taken := sources[0], ast.Call) or not taken.args:
        return None
    is_taken = (
        dotted(taken.func) in (f"{rest.arg}.pop", f"{rest.arg}.get") and string_of(taken.args[0]) in passed
    )
    return True if is_taken and isinstance(operator, ast.IsNot) and is_none(right) else None


def _tests_of(node: ast.AST, blocks: list[ast.stmt]) -> Iterator[tuple[ast.expr, bool]]:
    for block in blocks:
        if isinstance(block, ast.If):
            yield block.test, any(is_within(node, statement) for statement in block.body)


def _is_left_to_subclasses(refusal: ast.Raise, callee: Callee) -> bool:
    is_open = callee.receiver is not None and not callee.receiver.exact
    return refusal.exc is None or (is_open and real_name(refusal.exc) == "NotImplementedError")


def _forwarded(view: View, callee: Callee, function: Symbol, names: list[str]) -> Callee | None:
    """The one call to which the function hands its `**kwargs`, if it may not take the names out first."""
    node = function.function
    if node is None or node.args.kwarg is None:
        return None
    uses = [use for use in chunk_of(node).named[node.args.kwarg.arg] if isinstance(use, ast.Name)]
    spread = [
        use for use in uses if isinstance(parent(use), ast.keyword) and not getattr(parent(use), "arg", "")
    ]
    if len(spread) != 1 or not all(_takes_one_key(use) for use in uses if use is not spread[0]):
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


def _takes_one_key(use: ast.Name) -> bool:
    """As in `kwargs.pop("size", 1)`, `kwargs["size"] = 1` or `"size" in kwargs`."""
    above = parent(use)
    if isinstance(above, ast.Attribute) and isinstance(call := parent(above), ast.Call):
        return all(isinstance(key, ast.Constant) for key in call.args[:1]) and above.attr not in (
            "items",
            "keys",
        )
    return isinstance(above, ast.Compare) or isinstance(getattr(above, "slice", None), ast.Constant)
