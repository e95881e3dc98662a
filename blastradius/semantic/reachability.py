"""Which statements can run for the arguments of one call."""

import ast

from blastradius.semantic.constants import Given, truth
from blastradius.syntax.ancestry import chunk_of
from blastradius.syntax.flow import conditions_at, is_parameter
from blastradius.syntax.nodes import dotted
from blastradius.syntax.signatures import Arguments, Signature
from blastradius.syntax.symbols import Symbol


def given_by(function: Symbol, arguments: Arguments | None) -> Given:
    """What each parameter is in a call with these arguments: the argument, or else the default."""
    if arguments is None or function.function is None:
        return {}
    signature = Signature.of(function.function)
    is_spelled_out = arguments.unpacks_at is None and not arguments.unpacks_keywords
    defaults = {param.name: param.default for param in signature.params if is_spelled_out}
    return {name: node for name, node in {**defaults, **signature.bind(arguments).given}.items() if node}


def may_run(node: ast.AST, given: Given) -> bool:
    """Whether no test on the way to the node comes out otherwise for these arguments."""
    return not given or all(
        outcome_for(test, given) in (None, outcome) for test, outcome in conditions_at(node)
    )


def is_unconditional(node: ast.AST) -> bool:
    """Whether no test decides if the node runs."""
    return not any(conditions_at(node))


def outcome_for(test: ast.expr, given: Given) -> bool | None:
    """The outcome of a test, if the literals among the arguments, or a sentinel default, decide it."""
    return truth(test, given, lambda operand: _is_sentinel(operand, given))


def _is_sentinel(test: ast.expr, given: Given) -> bool | None:
    if not isinstance(test, ast.Compare) or not isinstance(test.ops[0], ast.Is | ast.IsNot):
        return None
    default = given.get(dotted(test.left)) if is_parameter(test.left) else None
    # An argument of the same name is the caller's own variable.
    is_default = default is not None and chunk_of(default) is chunk_of(test) and not is_parameter(default)
    is_same = is_default and dotted(default) == dotted(test.comparators[0]) != ""
    return isinstance(test.ops[0], ast.Is) if is_same else None
