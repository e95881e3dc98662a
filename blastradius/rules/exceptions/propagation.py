"""The way that an exception takes from a function up through its callers."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.model.grades import Confidence, weakest
from blastradius.semantic.exceptions import Error, stopper
from blastradius.syntax.symbols import Symbol

_LEVELS = 3


def arrivals(patch: Patch, function: Symbol, error: Error) -> Iterator[tuple[ast.AST, Confidence]]:
    """The calls in the head at which the function's error turns up, nearest first."""
    program = patch.head
    pending: list[tuple[Symbol, Confidence, int]] = [(function, "certain", 1)]
    for callee, sureness, level in pending:
        for use in program.uses_within(callee, "few" if level > 1 else "many", in_tests=True):
            if use.confidence == "possible" and not program.is_rare_name(callee.name):
                continue
            if use.kind == "call" or (use.kind == "reference" and program.is_test(use.user)):
                confidence = weakest(sureness, use.confidence)
                yield use.node, confidence
                goes_on = use.user.function and not program.is_test(use.user) and level < _LEVELS
                is_known = any(use.user is known for known, _, _ in pending)
                if goes_on and not is_known and not stopper(program, use.node, error):
                    pending.append((use.user, confidence, level + 1))
                    pending[:] = program.cuts.first(pending, "few", f"callers above {function.qualname}")
