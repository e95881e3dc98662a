"""The way that an exception takes from a function up through its callers."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.model.grades import Confidence, weakest
from blastradius.model.report import Notice
from blastradius.semantic.exceptions import Error, stopper
from blastradius.semantic.references.uses import Budget
from blastradius.syntax.symbols import Symbol

_LEVELS = 3
_MOST_FUNCTIONS = 8
_DIRECT = Budget(source_files=60, source_chunks=150, test_files=12, test_chunks=40)
_FURTHER = Budget(source_files=6, source_chunks=12, test_files=2, test_chunks=6)


class Arrival(NamedTuple):
    node: ast.AST
    confidence: Confidence


def arrivals(patch: Patch, function: Symbol, error: Error) -> Iterator[Arrival]:
    """The calls in the head at which the function's error turns up, nearest first and bounded."""
    program = patch.head
    pending: list[tuple[Symbol, Confidence, int]] = [(function, "certain", 1)]
    for callee, sureness, level in pending:
        found = program.search(callee, _FURTHER if level > 1 else _DIRECT)
        if found.unsearched and level == 1:
            message = f"{found.unsearched} files were not searched for handlers around {function.name}()"
            if (notice := Notice("cut", message)) not in patch.notices:
                patch.notices.append(notice)
        for use in found.uses:
            if use.confidence == "possible" and not program.is_rare_name(callee.name):
                continue
            if use.kind == "call" or (use.kind == "reference" and program.is_test(use.user)):
                confidence = weakest(sureness, use.confidence)
                yield Arrival(use.node, confidence)
                goes_on = use.user.function and not program.is_test(use.user) and level < _LEVELS
                is_known = any(use.user is it[0] for it in pending) or len(pending) >= _MOST_FUNCTIONS
                if goes_on and not is_known and not stopper(program, use.node, error):
                    pending.append((use.user, confidence, level + 1))
