"""What callers pass for a parameter that has no useful annotation."""

import ast

from blastradius.model.limits import NEAREST_CALLERS
from blastradius.semantic.inference.evaluator import Inference
from blastradius.semantic.inference.substitution import substituted
from blastradius.semantic.inference.values import ANYTHING, GUESS, UNKNOWN, Values, union
from blastradius.semantic.layout import Layout
from blastradius.semantic.references.search import Search
from blastradius.semantic.references.uses import Budget, Use
from blastradius.syntax.ancestry import decorated_by, defined_by, scope_of
from blastradius.syntax.nodes import FunctionNode
from blastradius.syntax.signatures import Signature
from blastradius.syntax.symbols import Symbol

_COST = 3  # asking the callers opens other files, so it takes more depth than any other step


class ArgumentFlow:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._calls: dict[tuple[Symbol, int], list[Use]] = {}

    def passed(self, inference: Inference, parameter: ast.arg, depth: int) -> Values:
        """Always a guess, and never complete: there may be callers that we do not see."""
        node, depth = scope_of(parameter), depth - _COST
        if depth < 0 or not isinstance(node, FunctionNode):
            return ANYTHING
        signature = Signature.of(node)
        param = signature.get(parameter.arg)
        calls = self._calls_of(inference, defined_by(node), depth)
        written = [*filter(None, [param and param.default]), *passed_in(calls, parameter)]
        found = [inference.values(value, depth) for value in written]
        for use in calls:
            is_first = signature.positional[len(use.held.positional) :][:1] == [parameter.arg]
            if is_first and (decorated := decorated_by(use.node)):
                found.append(inference.of_referents(inference.named_by(decorated), depth))
        return union([substituted(inference, union(found), None, depth), [GUESS, UNKNOWN]])

    def _calls_of(self, inference: Inference, function: Symbol, depth: int) -> list[Use]:
        if (function, depth) not in self._calls:
            budget = Budget(*NEAREST_CALLERS, follows_values=function.is_local)
            is_implicit = function.is_special and function.name not in ("__init__", "__new__")
            uses = [] if is_implicit else Search(inference, self._layout, function, budget, depth).run().uses
            firm = [use for use in uses if use.kind == "call" and use.confidence != "possible"]
            self._calls[function, depth] = firm
        return self._calls[function, depth]


def passed_in(uses: list[Use], parameter: ast.arg) -> list[ast.expr]:
    """What the firm calls among the uses of its function write for the parameter."""
    node = scope_of(parameter)
    calls = [use.arguments for use in uses if use.arguments and use.confidence != "possible"]
    bound = map(Signature.of(node).bind, calls) if isinstance(node, FunctionNode) else ()
    return [given for call in bound if (given := call.given.get(parameter.arg))]
