"""The view of a patch that plug-ins get. Its public names are a promise; what they wrap is not."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from functools import cached_property, partial

from blastradius.diff import patch as internal
from blastradius.diff.symbol_change import SymbolChange
from blastradius.model.grades import CONFIDENCES, Confidence
from blastradius.model.report import ChangeKind, Side
from blastradius.rules.shared.evidence import Detector, Evidence
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import module_of, statement_of
from blastradius.syntax.symbols import Symbol


class Definition:
    """A function, class or variable in one revision."""

    def __init__(self, program: Program, symbol: Symbol) -> None:
        self._symbol = symbol
        self.id: str = symbol.id
        self.name: str = symbol.name
        self.path: str = symbol.path
        self.kind: str = symbol.kind
        self.is_test: bool = program.is_test(symbol)

    @property
    def node(self) -> ast.stmt | None:
        """The statement that defines it; None for a module. A class's members are not under its node."""
        return statement_of(self._symbol.node) if self._symbol.node else None


class CallSite:
    def __init__(self, node: ast.Call, caller: Definition, confidence: Confidence) -> None:
        self.node = node
        self.caller = caller
        self.confidence = confidence


class Change:
    def __init__(self, patch: internal.Patch, change: SymbolChange) -> None:
        self._patch = patch
        self._symbol = change.symbol
        self.kind: ChangeKind = change.kind
        self.old = Definition(patch.base, change.base) if change.base else None
        self.new = Definition(patch.head, change.head) if change.head else None

    def call_sites(self) -> list[CallSite]:
        """The calls of the new definition, anywhere in the head."""
        program = self._patch.head
        uses = program.uses(self._symbol) if self.new else []
        return [CallSite(use.call, Definition(program, use.user), use.confidence) for use in uses if use.call]


class Patch:
    def __init__(self, patch: internal.Patch) -> None:
        self._patch = patch

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        return tuple(Change(self._patch, change) for change in self._patch.changes)


class Finding:
    """What `finding` makes and `detect` yields."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence


def finding(at: ast.AST, message: str, cause: Change, confidence: Confidence = "certain") -> Finding:
    """`at` is a node of either revision, reached through a `Definition` or a `CallSite`."""
    if not hasattr(at, "lineno") or not hasattr(at, "_chunk"):
        raise TypeError("a finding must point at a statement or expression that came from the patch")
    if confidence not in CONFIDENCES:
        raise ValueError(f"confidence must be one of {', '.join(CONFIDENCES)}")
    side: Side = "head" if cause._patch.is_in_head(module_of(at)) else "base"
    return Finding(Evidence(at, str(message), cause._symbol, confidence, side=side))


def as_detector(detect: Callable[[Patch], Iterable[Finding] | None]) -> Detector:
    return partial(_run, detect)


def _run(detect: Callable[[Patch], Iterable[Finding] | None], patch: internal.Patch) -> list[Evidence]:
    with redirect_stdout(sys.stderr):  # standard output holds the result alone
        try:
            found = list(detect(Patch(patch)) or ())
        except SystemExit as error:
            raise RuntimeError("the plug-in tried to exit") from error
    if not all(isinstance(other, Finding) for other in found):
        raise TypeError("detect must yield what blastradius.plugin.finding returns")
    return [other._evidence for other in found]
