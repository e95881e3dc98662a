"""A test as the steps that it takes and the checks that it makes, for each of its cases, helpers included."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple

from blastradius.rules.test_tampering.assertions import Claim, asserted, claimed_by, is_assertion, is_standard
from blastradius.rules.test_tampering.conditions import truth_of
from blastradius.rules.test_tampering.normalize import Terms, may_be_altered
from blastradius.rules.test_tampering.rows import Row, loop_rows, parameter_rows
from blastradius.rules.test_tampering.skips import catches_failures, ends_test, mark_effect
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import chunk_of, module_of, parent, symbol_of
from blastradius.syntax.handlers import handler_of
from blastradius.syntax.nodes import DefinitionNode, FunctionNode, blocks, dotted, is_prose, unawaited
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.signatures import RECEIVER, Arguments, Signature
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

_DEEPEST_HELPER = 2
_STATEMENTS_PER_CASE = 20
PASSED_OVER = "is passed over for one of its cases"


class Setting(NamedTuple):
    """What surrounds a statement."""

    terms: Terms
    row: Row | None = None
    conditions: tuple[ast.expr, ...] = ()
    # Why a failure here would not fail the test.
    muted: str = ""
    # Under a loop or a parametrization whose cases are not written out.
    repeated: bool = False
    helpers: tuple[Symbol, ...] = ()


class Check:
    def __init__(self, node: ast.AST, claim: Claim, setting: Setting, steps_before: int) -> None:
        self.node = node
        self.claim = claim
        self.key = claim.key
        self.setting = setting
        self.steps_before = steps_before


class Script:
    def __init__(self, program: Program, test: Symbol) -> None:
        self.test = test
        self.checks: list[Check] = []
        # What the test does besides checking, as terms, with the case that does it.
        self.steps: list[tuple[ast.AST, Row | None]] = []
        self.rows: list[Row] = []
        self.has_unseen_rows = False
        # The conditions, as written, on which the test or one of its cases ends early.
        self.early_exits: set[Hashable] = set()
        self._program = program
        self._room = _STATEMENTS_PER_CASE * program.cuts.limits.many
        if function := test.function:
            rows, self.has_unseen_rows = parameter_rows(test)
            self._each_row(rows, function.body, Setting(Terms(), repeated=self.has_unseen_rows))
        if not self.is_whole:
            program.cuts.record(f"cases of {test.id}")

    @property
    def is_whole(self) -> bool:
        return self._room > 0

    def steps_before(self, check: Check) -> int:
        """A digest of the steps that have run when the check is made."""
        return self._step_digests[check]

    @cached_property
    def _step_digests(self) -> dict[Check, int]:
        latest: dict[Row | None, int] = {None: 0}
        digests, done = {}, 0
        for check in sorted(self.checks, key=lambda check: check.steps_before):
            for step, row in self.steps[done : check.steps_before]:
                latest[row] = hash((latest.get(row, latest[None]), structure_key(step)))
            digests[check], done = latest.get(check.setting.row, latest[None]), check.steps_before
        return digests

    def newly_skipped_rows(self, old: Script) -> list[Row]:
        ran = {row.key for row in old.rows if not mark_effect(row.marks)}
        ran_alone = {check.key for check in old.checks} if not old.rows else set()
        formerly_run = {check.setting.row for check in self.checks if check.key in ran_alone}
        return [
            row for row in self.rows if mark_effect(row.marks) and (row.key in ran or row in formerly_run)
        ]

    def _each_row(self, rows: list[Row], body: list[ast.stmt], setting: Setting) -> None:
        self.rows += rows if not setting.helpers else []
        for row in rows:
            self._block(body, setting._replace(terms=setting.terms.with_given(row.given), row=row))
        if not rows:
            self._block(body, setting)

    def _block(self, body: list[ast.stmt], setting: Setting) -> None:
        for statement in body:
            self._room -= 1
            if self._room <= 0:
                return
            self._statement(statement, setting)
            if isinstance(statement, ast.If) and (
                ends_test(statement.body[-1]) or isinstance(statement.body[-1], ast.Continue)
            ):
                test = setting.terms.of(statement.test)
                self.early_exits.add(structure_key(statement.test))
                muted = setting.muted or (PASSED_OVER if setting.row and truth_of(test) else "")
                setting = setting._replace(
                    conditions=(*setting.conditions, ast.UnaryOp(ast.Not(), test)), muted=muted
                )
            elif isinstance(statement, ast.Continue | ast.Break) or (
                setting.helpers and ends_test(statement)
            ):
                setting = setting._replace(muted="is never reached")

    def _statement(self, node: ast.stmt, setting: Setting) -> None:
        terms = setting.terms
        if isinstance(node, ast.Assert):
            # `assert False` in a branch or a `try` is part of the check that the whole statement makes.
            if not (_fails(node) and isinstance(parent(node), ast.If | ast.Try)):
                self._add(node, asserted(terms.of(node.test)), setting)
        elif isinstance(node, ast.If):
            self._branch(node, setting)
        elif isinstance(node, ast.With | ast.AsyncWith):
            self._with(node, setting)
        elif isinstance(node, ast.Try):
            self._try(node, setting)
        elif isinstance(node, ast.For | ast.AsyncFor):
            self._loop(node, setting)
        elif isinstance(node, DefinitionNode):
            is_unused = len(chunk_of(node).named[node.name]) == 1 and not node.decorator_list
            is_dead = is_unused and isinstance(node, FunctionNode) and symbol_of(node).kind == "function"
            muted = "is in a function that nothing calls" if is_dead else setting.muted
            self._block(node.body, setting._replace(muted=muted))
        elif inner := list(blocks(node)):
            for block in inner:
                self._block(block, setting._replace(repeated=True))
        elif not is_prose(node) and not isinstance(node, ast.Import | ast.ImportFrom):
            self._simple(node, setting)

    def _simple(self, node: ast.stmt, setting: Setting) -> None:
        value = getattr(node, "value", None)
        call = unawaited(value)
        if isinstance(call, ast.Call):
            if self._enter_helper(call, setting) and isinstance(node, ast.Expr):
                return
            if is_assertion(call) and isinstance(term := setting.terms.of(call), ast.Call):
                self._add(node, claimed_by(term), setting)
                return
        if not _is_written_out(node):
            self.steps.append((setting.terms.copy(node), setting.row))

    def _branch(self, node: ast.If, setting: Setting) -> None:
        test = setting.terms.of(node.test)
        if any(map(_fails, node.body)) or any(map(_fails, node.orelse)):
            self._add(node, asserted(test, holds=not any(map(_fails, node.body))), setting)
        truth = truth_of(test)
        for block, outcome in ((node.body, True), (node.orelse, False)):
            condition = test if outcome else ast.UnaryOp(ast.Not(), test)
            inner = setting._replace(conditions=(*setting.conditions, condition))
            # A case may well take one branch only.
            is_dead = truth is (not outcome) and not setting.terms.given
            self._block(block, inner._replace(muted="is in a branch that never runs") if is_dead else inner)

    def _with(self, node: ast.With | ast.AsyncWith, setting: Setting) -> None:
        inner = setting
        for item in node.items:
            term = setting.terms.of(item.context_expr)
            if not isinstance(term, ast.Call):
                continue
            handler = handler_of(term)
            if "warns" in real_name(term).lower():  # what it holds lives only as long as the deprecation
                inner = inner._replace(conditions=(*inner.conditions, ast.Constant("deprecated")))
            if is_assertion(term):
                self._add(node, claimed_by(term, self._action(node.body, setting)), setting)
                only_asserts = all(isinstance(statement, ast.Assert) for statement in node.body)
                if handler and "AssertionError" in handler.names and only_asserts:
                    inner = inner._replace(muted="is expected to fail")
            elif catches_failures(term):
                inner = inner._replace(muted="has its failure suppressed")
            elif not refers_to(term, "unittest.TestCase.subTest", ".subTest"):
                self.steps.append((term, setting.row))
        self._block(node.body, inner)

    def _try(self, node: ast.Try, setting: Setting) -> None:
        inner = setting
        for handler in node.handlers:
            if any(map(_fails, (*node.body, *node.orelse))) and handler.type and not _can_fail(handler):
                action = self._action([step for step in node.body if not _fails(step)], setting)
                self._add(node, [Claim("raises", action, setting.terms.of(handler.type))], setting)
            elif catches_failures(handler) and not _can_fail(handler):
                inner = setting._replace(muted="has its failure caught")
        self._block(node.body, inner)
        for block in list(blocks(node))[1:]:
            self._block(block, setting)

    def _loop(self, node: ast.For | ast.AsyncFor, setting: Setting) -> None:
        rows = loop_rows(node, setting.terms) if setting.row is None else None
        if rows == []:
            setting = setting._replace(muted="is in a loop over nothing")
        elif rows is None:
            self.has_unseen_rows = True
            self.steps.append((setting.terms.of(node.iter), setting.row))
            setting = setting._replace(repeated=True)
        self._each_row(rows or [], node.body, setting)
        self._block(node.orelse, setting)

    def _enter_helper(self, call: ast.Call, setting: Setting) -> bool:
        is_too_deep = len(setting.helpers) >= _DEEPEST_HELPER
        helper = None if is_too_deep or is_standard(call) else _helper(self._program, call)
        function = helper.function if helper and helper not in setting.helpers else None
        if helper is None or function is None:
            return False
        signature, arguments = Signature.of(function), Arguments.of(call)
        takes_self = helper.is_method and "staticmethod" not in helper.decorators
        passed = {param.name: param.default for param in signature.params}
        passed |= signature.bind(arguments.after(RECEIVER) if takes_self else arguments).given
        params = [node for node in ast.iter_child_nodes(function.args) if isinstance(node, ast.arg)]
        terms = setting.terms.with_given(
            {param: setting.terms.of(value) for param in params if (value := passed[param.arg])}
        )
        before = len(self.checks)
        self._block(function.body, setting._replace(terms=terms, helpers=(*setting.helpers, helper)))
        return len(self.checks) > before and not function.args.vararg and not function.args.kwarg

    def _action(self, body: list[ast.stmt], setting: Setting) -> ast.expr:
        """The code that is expected to raise or warn: the end of the block."""
        last = body[-1] if body else ast.Pass()
        if isinstance(last, ast.With | ast.AsyncWith) and not isinstance(last.body[-1], ast.Pass | ast.Raise):
            return self._action(last.body, setting)
        if isinstance(last, ast.Expr) or (
            isinstance(last, ast.Assign) and isinstance(last.targets[0], ast.Name)
        ):
            return setting.terms.of(last.value)
        others = getattr(parent(last), "items", [])[1:] if body else []
        return ast.Tuple(setting.terms.copy([*others, *body[-1:]]))

    def _add(self, node: ast.AST, claims: list[Claim], setting: Setting) -> None:
        self.checks += [Check(node, claim, setting, len(self.steps)) for claim in claims]


@memoized
def script_of(program: Program, test: Symbol) -> Script:
    return Script(program, test)


def _helper(program: Program, call: ast.Call) -> Symbol | None:
    """The function of the test suite that the call runs, if it may hold assertions."""
    found, name = None, real_name(call)
    if dotted(call.func) == f"self.{name}" and (owner := symbol_of(call).owner):
        found = program.classes.lookup(owner, name)
    elif isinstance(call.func, ast.Name):
        found = symbol_of(call).member(call.func.id) or module_of(call).symbol(call.func.id)
    if name.lstrip("_").startswith(("assert", "check", "verify", "expect")) and (
        not found or found.kind == "import"
    ):
        found = next(iter(program.named(call.func)), None)
    if found is None or found.kind != "function" or found.is_local or not program.is_test(found):
        return None
    text = "".join(found.module.lines[found.line : found.end_line])
    words = [*found.module.spellings("assert", "raises", "check"), "fail("]
    return found if is_assertion(call) or any(word in text for word in words) else None


def _is_written_out(node: ast.stmt) -> bool:
    """Whether the statement only names a value, which the terms that use the name then hold."""
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
    if isinstance(node, ast.AugAssign) or not isinstance(target, ast.Name):
        return False
    return len(chunk_of(node).named[target.id]) > 1 and not may_be_altered(target)


def _fails(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assert):
        return isinstance(node.test, ast.Constant) and not node.test.value
    if isinstance(node, ast.Raise):
        return refers_to(node.exc, "builtins.AssertionError")
    return isinstance(node, ast.Expr) and refers_to(node.value, "pytest.fail", ".fail")


def _can_fail(handler: ast.ExceptHandler) -> bool:
    """Whether the handler can still fail the test, at once or by keeping the error for later."""
    return any(
        isinstance(node, ast.Raise)
        or (isinstance(node, ast.stmt) and _fails(node))
        or refers_to(node, ".append", "time.sleep", "asyncio.sleep", ".sleep")
        for node in ast.walk(handler)
    )
