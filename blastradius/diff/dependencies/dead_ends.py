"""Whether a library's function is sure to raise, or to warn, for the arguments of one call."""

import ast
import re
from collections.abc import Iterator
from itertools import takewhile

from blastradius.semantic.definitions import decorated_source_of
from blastradius.semantic.inference.dead_ends import callees_by_name
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Callee, Program
from blastradius.semantic.reachability import given_by, is_unconditional, outcome_for
from blastradius.syntax.ancestry import ancestors, chunk_of, is_within, nodes_in, parent, text_of
from blastradius.syntax.flow import assigned_expressions, can_finish, conditions_at, is_reachable
from blastradius.syntax.nodes import dotted, is_none, is_prose, outcome_of, start, string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.signatures import Arguments, Signature
from blastradius.syntax.symbols import Symbol

DEPRECATION = re.compile(r"(?i)deprecat|RemovedIn|FutureWarning")
_RETIREMENT = re.compile(r"(?i)remov|deprecat|no longer|supported|renamed|instead|NotImplemented|moved")
_DEEPEST_HELPER = 2


def refusal_of(program: Program, callee: Callee) -> ast.stmt | None:
    """The statement that is sure to raise."""
    for statement in _dead_ends(program, callee.symbol):
        is_left = isinstance(statement, ast.Raise) and _is_left_to_subclasses(statement, callee)
        if not is_left and _always_runs(statement, callee.symbol, callee.arguments):
            return statement
    return None


def warns_of_deprecation(program: Program, function: Symbol, arguments: Arguments) -> bool:
    return any(_always_runs(call, function, arguments) for call in _warnings(program, function))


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
    return [step for step in steps if _only_raises(program, step, _DEEPEST_HELPER)]


def _only_raises(program: Program, step: ast.stmt, depth: int) -> bool:
    """By itself, or through helpers that only word the message."""
    if not can_finish([step], program.flow(step)):
        return True
    call = step.value if isinstance(step, ast.Expr) and depth else None
    helpers = callees_by_name(program.inference.plain, call.func) if isinstance(call, ast.Call) else []
    return bool(helpers) and all(
        helper.function
        and not (helper.owner or helper.decorators or nodes_in(helper, ast.Return, ast.Yield))
        and any(_only_raises(program, inner, depth - 1) for inner in helper.function.body)
        for helper in helpers
    )


@memoized
def _warnings(program: Program, function: Symbol) -> list[ast.Call]:
    is_spoken_of = DEPRECATION.search(decorated_source_of(function))
    return [call for call in nodes_in(function, ast.Call) if warns(call)] if is_spoken_of else []


def warns(call: ast.Call) -> bool:
    name = real_name(call).lower()
    is_warning = ("warn" in name or "deprecat" in name) and "filter" not in name
    return is_warning and bool(DEPRECATION.search(ast.unparse(call)))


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
        return True if left_over(function, arguments) and all(map(takes_one_key, uses)) else None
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


def left_over(function: Symbol, arguments: Arguments) -> list[str]:
    """The keywords that land in its `**kwargs`, and that its own code does not ask for."""
    signature = Signature.of(function.function) if function.function else Signature(())
    rest = [name for name, _ in arguments.keywords if not signature.get(name)]
    return [name for name in rest if not re.search(rf"""["']{name}["']""", decorated_source_of(function))]


def takes_one_key(use: ast.Name) -> bool:
    """As in `kwargs.pop("size", 1)`, `kwargs["size"] = 1` or `"size" in kwargs`."""
    above = parent(use)
    if isinstance(above, ast.Attribute) and isinstance(call := parent(above), ast.Call):
        return all(isinstance(key, ast.Constant) for key in call.args[:1]) and above.attr not in (
            "items",
            "keys",
        )
    return isinstance(above, ast.Compare) or isinstance(getattr(above, "slice", None), ast.Constant)
