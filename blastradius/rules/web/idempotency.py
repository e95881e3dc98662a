"""What a route would do a second time if the same request came again."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from blastradius.frameworks.orm.models import Model
from blastradius.frameworks.orm.sql_schema import table_statements
from blastradius.frameworks.orm.writes import Write, sql_text, write_of
from blastradius.frameworks.web.request_data import RequestFlow, request_flow
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.statuses import aborts
from blastradius.frameworks.web.views import view_decorators
from blastradius.rules.web.route_effects import is_shared_store, is_write, outside_effect, view_model
from blastradius.semantic.call_tree import calls_in
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import is_within, nodes_in
from blastradius.syntax.flow import can_finish
from blastradius.syntax.nodes import is_none, last_name, string_of
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.symbols import Symbol
from blastradius.syntax.vocabulary import words_in

_KEYS = frozenset("idempotency idempotent idempotence dedupe dedup deduplicate nonce".split())


def repeated_effect(program: Program, route: Route) -> str | None:
    """Such as `create another Order`; None where a key or a check stops the repeat."""
    if not is_write(program, route):
        return None
    flow = request_flow(program, route)
    effects = list(_effects(flow))
    if route.handler.kind == "class" and route.view and _is_generic_creation(program, route):
        model = view_model(program, route.view)
        effects.append(
            (
                None,
                "" if model and _is_unique(model) else f"create another {model.name if model else 'record'}",
            )
        )
    # A second row that the database refuses ends the request, and so stops whatever comes after it.
    if not effects or not effects[0][1]:
        return None
    functions = dict.fromkeys(frame.function for frame in flow.frames)
    around = [*view_decorators(program, route), *route.framework.dependencies(program, route)]
    if words_in(around) & _KEYS or any(_names_a_key(program, function) for function in functions):
        return None
    stored = {name for function in functions for name in _stored_states(function)}
    calls = [call for call, _ in effects if call]
    return (
        None
        if any(_stops_repeats(program, function, calls, stored) for function in functions)
        else effects[0][1]
    )


@memoized
def _names_a_key(program: Program, function: Symbol) -> bool:
    return bool(function.node and words_in([function.node]) & _KEYS)


def _is_generic_creation(program: Program, route: Route) -> bool:
    assert route.view is not None
    return route.action == "create" or program.classes.inherits(route.view, "CreateView")


def _effects(flow: RequestFlow) -> Iterator[tuple[ast.Call | None, str]]:
    program = flow.program
    for frame in flow.frames:
        for call in calls_in(program, frame.function):
            write = write_of(program, call)
            if write and write.kind == "create":
                model = write.model or (flow.route.view and view_model(program, flow.route.view))
                is_unique = _is_unique(model) if model else _has_unique_column(program, write)
                yield call, "" if is_unique else f"create another {model.name if model else 'row'}"
            elif effect := outside_effect(program, call):
                yield call, f"{effect} again through {last_name(call)}()"
            elif isinstance(call.func, ast.Attribute) and call.func.attr == "append":
                if is_shared_store(program, call.func.value):
                    yield call, f"add to {last_name(call.func.value)} again"


def _is_unique(model: Model) -> bool:
    """Whether the database refuses a second row with the same data. A generated value never collides."""
    for names in model.unique_sets:
        columns = [model.columns[name] for name in names if name in model.columns]
        generated = [
            column
            for column in columns
            if column.option("default") or column.option("default_factory") or column.name == "id"
        ]
        if not generated:
            return True
    return False


def _has_unique_column(program: Program, write: Write) -> bool:
    statements = table_statements(program, write.table) if write.style == "sql" and write.table else []
    unique_sets = [names for statement in statements for names in statement.unique_sets if names != {"id"}]
    if not unique_sets:
        return False
    from blastradius.frameworks.orm.sql import inserted_columns

    listed = inserted_columns(sql_text(program, write.call.args[0]))
    return not listed or any(names & listed for names in unique_sets)


def _stops_repeats(program: Program, function: Symbol, effects: list[ast.Call], stored: set[str]) -> bool:
    """Whether the function asks if the thing is there already, or reads a state that the route then sets."""
    if any(
        "integrity" in words_in([handler.type])
        for handler in nodes_in(function, ast.ExceptHandler)
        if handler.type
    ):
        return True
    for branch in nodes_in(function, ast.If):
        holds_effect = any(is_within(call, statement) for call in effects for statement in branch.body)
        ends = not can_finish(branch.body) or aborts(branch.body[-1])
        if not (ends or holds_effect or branch.orelse):
            continue
        read = {getattr(node, "attr", None) or string_of(node) for node in ast.walk(branch.test)}
        if read & stored or "created" in words_in([branch.test]):
            return True
        if _tests_presence(program, branch.test) == (not holds_effect):
            return True
    return False


def _stored_states(function: Symbol) -> Iterator[str]:
    for statement in nodes_in(function, ast.Assign) if function.name != "__init__" else ():
        for target in statement.targets:
            name = (
                target.attr
                if isinstance(target, ast.Attribute)
                else string_of(getattr(target, "slice", None))
            )
            yield from [name] if name else []


def _tests_presence(program: Program, test: ast.expr) -> bool | None:
    """True for a test that something is stored already, False for its opposite, None for any other."""
    if isinstance(test, ast.UnaryOp):
        inner = _tests_presence(program, test.operand)
        return None if inner is None else not inner
    if isinstance(test, ast.Compare):
        operator, right = test.ops[0], test.comparators[0]
        if isinstance(operator, ast.In | ast.NotIn):
            is_seen = is_shared_store(program, right) or refers_to(
                sources_of(program, right)[0], "builtins.set"
            )
            return isinstance(operator, ast.In) if is_seen else None
        inner = _tests_presence(program, test.left) if is_none(right) else None
        return None if inner is None else isinstance(operator, ast.IsNot | ast.NotEq)
    fetched = [origin for origin in sources_of(program, test) if isinstance(origin, ast.Call)]
    asks = {
        "exists",
        "first",
        "count",
        "fetchone",
        "scalar",
        "one",
        "get",
        "find",
        "filter",
        "already",
        "any",
    }
    return (
        True
        if any(words_in([call.func]) & asks and "request" not in words_in([call.func]) for call in fetched)
        else None
    )
