"""In how many separate transactions one run of a route can store its writes."""

from __future__ import annotations

import ast
import re
from itertools import islice
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.frameworks.orm.writes import Write, sql_text, write_of, writes_in, writes_reached
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.statuses import aborts
from blastradius.frameworks.web.supported import FRAMEWORKS
from blastradius.frameworks.web.views import code_of, view_decorators
from blastradius.rules.shared.route_changes import route_changes
from blastradius.rules.web.peers import nearest_routes
from blastradius.rules.web.route_effects import route_writes
from blastradius.semantic.call_tree import Frame, calls_in, frames_from
from blastradius.semantic.constants import text
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.semantic.word_search import modules_serving
from blastradius.syntax.ancestry import module_of, nodes_in, parent, statement_of
from blastradius.syntax.edited_code import calls_among
from blastradius.syntax.nodes import DefinitionNode, argument, dotted, end, targets_of, uncalled
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.symbols import Symbol
from blastradius.syntax.vocabulary import words_in, words_of

_OPENERS = frozenset("atomic begin transaction transactional uow".split())
_CHANGE_RECORDS = ("setattr", "sqlmodel_update", "populate_obj", "flush")
# So many routes that store in parts show a habit, and one may be an oversight.
_A_CUSTOM = 2
_AUTOCOMMIT = r"""isolation_level["']?\s*[=:]\s*(None|["']AUTOCOMMIT)|autocommit\s*[=(]\s*True"""


class _State(NamedTuple):
    # The write that ended each of the first two transactions.
    stored: tuple[ast.AST, ...] = ()
    pending: ast.AST | None = None
    # Inside a transaction that `BEGIN` opened.
    begun: bool = False

    def committed(self, at: ast.AST) -> _State:
        return _State((*self.stored, at)[:2] if self.pending else self.stored)


@memoized
def separate_writes(program: Program, route: Route) -> tuple[ast.AST, ...] | None:
    """Two places at which one request stores something, with no transaction around both."""
    codes = [symbol for symbol in code_of(program, route) if writes_reached(program, symbol)]
    if not codes or _is_atomic(program, route):
        return None
    states = [_Run(program, code).call(frames_from(program, code)[0], _State(), False) for code in codes]
    return next((state.stored for state in states if state and len(state.stored) > 1), None)


def lost_transaction(patch: Patch, old: Route, new: Route) -> bool:
    """Whether the route writes no more than it did, in fewer transaction blocks."""
    sides = (patch.base, old), (patch.head, new)
    wrote, writes = (sum(write.kind != "commit" for _, write in route_writes(*side)) for side in sides)
    return writes <= wrote and _blocks(*sides[1]) < _blocks(*sides[0])


def is_customary(patch: Patch, route: Route) -> bool:
    """Whether the application already does without transactions in the older routes nearby."""
    new = {change.new.place for change in route_changes(patch) if not change.old}
    peers = {peer.place: peer for peer in nearest_routes(patch.head, route) if peer.place not in new}
    peers.pop(route.place, None)
    alike = (peer for peer in peers.values() if separate_writes(patch.head, peer))
    return len([*islice(alike, _A_CUSTOM)]) == _A_CUSTOM


def _blocks(program: Program, route: Route) -> int:
    functions = {frame.function for code in code_of(program, route) for frame in frames_from(program, code)}
    nodes = [item.context_expr for function in functions for item in nodes_in(function, ast.withitem)]
    nodes += [decorator for function in functions for decorator in decorators_of(function)]
    return _is_atomic(program, route) + sum(_opens(program, node) for node in nodes)


class _Run:
    """Follows the branches of the code, and keeps the one that stores most often. None is a dead end."""

    def __init__(self, program: Program, function: Symbol) -> None:
        self._program = program
        storing = [frame for frame in frames_from(program, function) if _may_store(program, frame.function)]
        self._writing = {above for frame in storing for above in frame.upward()}
        self._returned: list[list[_State | None]] = []
        self._called: dict[tuple[Frame, _State, bool], _State | None] = {}

    def call(self, frame: Frame, state: _State, atomic: bool) -> _State | None:
        node = frame.function.function
        if node and (frame, state, atomic) not in self._called:
            opens = any(_opens(self._program, decorator) for decorator in node.decorator_list)
            self._returned.append([])
            fallen_off = self._block(frame, node.body, state, atomic or opens)
            last = _worst([fallen_off, *self._returned.pop()])
            self._called[frame, state, atomic] = (
                last and last.committed(node) if opens and not atomic else last
            )
        return self._called.get((frame, state, atomic), state)

    def _block(
        self, frame: Frame, block: list[ast.stmt], state: _State | None, atomic: bool
    ) -> _State | None:
        for statement in block:
            if state and not isinstance(statement, DefinitionNode):
                state = self._statement(frame, statement, state, atomic)
        return state

    def _statement(self, frame: Frame, statement: ast.stmt, before: _State, atomic: bool) -> _State | None:
        def run(block: list[ast.stmt], start: _State | None) -> _State | None:
            return self._block(frame, block, start, atomic)

        if isinstance(statement, ast.Try):
            # A handler runs because the body failed, so it does not add to what the body stores.
            ends = [
                run(statement.orelse, run(statement.body, before)),
                *(run(handler.body, before) for handler in statement.handlers),
            ]
            return run(statement.finalbody, _worst(ends))
        if isinstance(statement, ast.With | ast.AsyncWith):
            return self._with(frame, statement, before, atomic)
        state = self._calls(frame, statement, before, atomic)
        if isinstance(statement, ast.If):
            return _worst([run(statement.body, state), run(statement.orelse, state)])
        if isinstance(statement, ast.Match):
            return _worst([state, *(run(case.body, state) for case in statement.cases)])
        if isinstance(statement, ast.For | ast.AsyncFor | ast.While):
            once = run(statement.body, state)
            return run(statement.orelse, _worst([state, once, run(statement.body, once)]))
        if isinstance(statement, ast.Return | ast.Break):
            self._returned[-1].append(state)
        if isinstance(statement, ast.Return | ast.Raise | ast.Break | ast.Continue) or aborts(statement):
            return None
        changes = any(isinstance(target, ast.Attribute) for target in targets_of(statement))
        return (
            state._replace(pending=statement)
            if state and changes and frame.function.name != "__init__"
            else state
        )

    def _with(
        self, frame: Frame, node: ast.With | ast.AsyncWith, state: _State, atomic: bool
    ) -> _State | None:
        if not any(_opens(self._program, item.context_expr) for item in node.items):
            return self._block(frame, node.body, state, atomic)
        returned = self._returned[-1]
        earlier = len(returned)
        # A helper that is handed the SQL text runs that write inside its own block.
        keeps_pending = atomic or state.begun or state.pending is frame.call
        last = self._block(frame, node.body, state if keeps_pending else state._replace(pending=None), True)
        if atomic:
            return last
        returned[earlier:] = [left and left.committed(node) for left in returned[earlier:]]
        return last and last.committed(node)

    def _calls(self, frame: Frame, statement: ast.stmt, start: _State, atomic: bool) -> _State | None:
        state: _State | None = start
        for call in sorted(calls_among([statement]), key=end):
            state = state and self._one_call(frame, call, state, atomic)
        return state

    def _one_call(self, frame: Frame, call: ast.Call, state: _State, atomic: bool) -> _State | None:
        program, name = self._program, real_name(call)
        write, below = write_of(program, call), frame.below.get(call, [])
        if below and text(program, argument(call, "commit")) == "False":
            return state._replace(pending=call)
        if write and frame.caller and not state.stored and refers_to(call, ".get_or_create"):
            if len(writes_in(program, frame.function)) == 1:
                return state  # a helper's look-up, whose row is whole and serves the next attempt too
        if write and (
            not below
            or write.style == "sql"
            or not any(writes_reached(program, callee.function) for callee in below)
        ):
            state = self._written(write, state, atomic)
            below = below if write.style == "sql" and not self._is_stored_at_once(write) else []
        command = sql_text(program, call.args[0]).upper() if name == "execute" and call.args else ""
        if command.startswith(("BEGIN", "START TRANSACTION")) or (name == "begin" and not below):
            return state._replace(begun=True)
        if command.startswith("COMMIT"):
            return state.committed(call)
        is_on_relation = name in ("append", "remove") and dotted(call.func).count(".") > 1
        if (name in _CHANGE_RECORDS or is_on_relation) and not write:
            return state._replace(pending=call)
        below = [callee for callee in below if callee in self._writing or (write and write.style == "sql")]
        return _worst([self.call(callee, state, atomic) for callee in below]) if below else state

    def _written(self, write: Write, state: _State, atomic: bool) -> _State:
        if write.kind == "commit":
            return state.committed(write.call)
        if self._completes_upsert(write, state):
            return state
        state = state._replace(pending=write.call)
        return (
            state.committed(write.call)
            if self._is_stored_at_once(write) and not (atomic or state.begun)
            else state
        )

    def _is_stored_at_once(self, write: Write) -> bool:
        path = module_of(write.call).path
        return write.style == "direct" or (write.style == "sql" and _commits_by_itself(self._program, path))

    def _completes_upsert(self, write: Write, state: _State) -> bool:
        """`get_or_create` and then `save` of that record leave nothing that a retry would not mend."""
        if not (
            state.stored
            and isinstance(write.subject, ast.Name)
            and refers_to(state.stored[-1], ".get_or_create")
        ):
            return False
        return write.subject.id in map(dotted, targets_of(statement_of(state.stored[-1])))


@memoized
def _may_store(program: Program, function: Symbol) -> bool:
    changes = (
        attribute for attribute in nodes_in(function, ast.Attribute) if isinstance(attribute.ctx, ast.Store)
    )
    names = map(real_name, calls_in(program, function))
    return (
        bool(writes_in(program, function))
        or any(changes)
        or any(name in ("begin", *_CHANGE_RECORDS) for name in names)
    )


def _worst(states: list[_State | None]) -> _State | None:
    return max(
        filter(None, states), key=lambda state: (len(state.stored), state.pending is not None), default=None
    )


def _opens(program: Program, node: ast.expr) -> bool:
    """Whether the decorator or context manager runs its body in one transaction."""
    named = uncalled(node)
    if refers_to(node, "django.non_atomic_requests"):
        return False
    if refers_to(node, "django.method_decorator"):
        return bool(words_in([node]) & _OPENERS)
    if words_of(real_name(node)) & _OPENERS or words_of(real_name(node)) >= {"unit", "work"}:
        return True
    own = [symbol.node for symbol in program.named(named) if symbol.kind == "function" and symbol.node]
    if words_in(own) & {*_OPENERS, "commit"}:
        return True
    # A DB-API connection commits when its `with` block ends.
    sources = [
        real_name(expression) for expression in (node, *sources_of(program, node, across=True, depth=3))
    ]
    is_connection = any(
        words_of(source) & {"conn", "con", "connection", "connect", "db"} for source in sources
    )
    return is_connection and isinstance(parent(node), ast.withitem) and not refers_to(node, ".cursor")


def _is_atomic(program: Program, route: Route) -> bool:
    decorators = view_decorators(program, route)
    if any(
        _opens(program, decorator)
        for decorator in decorators
        if decorator not in decorators_of(route.handler) or route.view
    ):
        return True
    return route.framework.is_atomic(program, route)


@memoized
def _commits_by_itself(program: Program, path: str) -> bool:
    """Whether SQL text is stored at once, by a framework's habit or because a connection is told to."""
    modules = modules_serving(program, path, "isolation_level", "autocommit")
    is_told = any(re.search(_AUTOCOMMIT, module.text) for module in modules)
    return is_told or any(framework.autocommits(program, path) for framework in FRAMEWORKS)
