"""Records that a route changes by an id from the request, without tying them to the user."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from blastradius.frameworks.orm.models import Model
from blastradius.frameworks.orm.queries import queried, row_of
from blastradius.frameworks.orm.sql_schema import table_statements
from blastradius.frameworks.orm.writes import Write, new_record, sql_text, write_of, writes_in
from blastradius.frameworks.web.auth_rejections import refusals_in, tests_in
from blastradius.frameworks.web.guards import guards_of
from blastradius.frameworks.web.request_data import USER, RequestFlow, Sources, overlap, request_flow
from blastradius.frameworks.web.route_record import Route
from blastradius.rules.web.public_routes import is_public_by_design
from blastradius.rules.web.route_effects import is_shared_store, is_write, view_model
from blastradius.semantic.call_tree import Frame, calls_in
from blastradius.semantic.definitions import results
from blastradius.semantic.program import Program
from blastradius.semantic.sources import class_setting
from blastradius.syntax.ancestry import module_of, nodes_in, parent
from blastradius.syntax.nodes import argument, last_name, uncalled
from blastradius.syntax.qualified import real_dotted, real_name, refers_to
from blastradius.syntax.vocabulary import USER_WORDS, words_in, words_of

_OWNERS = frozenset("owner user author creator customer recipient sender tenant member buyer seller".split())
_FIND = frozenset(
    "get aget filter filter_by where get_object_or_404 get_or_404 get_one execute exec scalar exists".split()
)
_JUDGE = frozenset(
    "authorize permission permissions perm can ensure check require assert verify allowed raise deny "
    "guard access".split()
)
_CHOOSE_THE_RECORD = ("get_queryset", "get_object", "filter_queryset", "dispatch")
_THE_USER = ("current_user", "g.user", "request.user", "self.request.user")
_LOOKUP_DEPTH = 12


def unowned_change(program: Program, route: Route) -> str | None:
    """The name of a kind of record that any signed-in user can change through the route."""
    if not is_write(program, route) or is_public_by_design(program, route):
        return None
    guards = [
        guard for guard in guards_of(program, route) if not (guard.is_inline and guard.grounds == "object")
    ]
    grounds = {guard.grounds for guard in guards}
    if "login" not in grounds or "role" in grounds:
        return None
    flow = request_flow(program, route)
    if _changes_views_record(flow):
        return None if "object" in grounds else _unscoped_view(flow)
    if any(guard.grounds == "object" for guard in {*guards} - {*route.framework.permissions(program, route)}):
        return None
    for frame, lookup, name in _changed_records(flow):
        chosen_by = flow.sources(frame, lookup)
        if chosen_by and USER not in chosen_by and not _is_tied(flow, chosen_by):
            return name
    return None


def _refers_to_caller(flow: RequestFlow, model: Model) -> bool:
    """Whether a row has a key to the kind of record that signs in, whatever the project calls that."""
    program = flow.program
    keys = [relation for relation in model.relations.values() if relation.kind == "foreign-key"]
    targets = [model.target(key) for key in keys]
    if any("password" in words_of(name) for target in targets if target for name in target.columns):
        return True
    functions = flow.route.handler.module.symbols_of_kind("function") if keys else []
    names = {key.name for key in keys}
    given = [
        keyword.value for at in functions for keyword in nodes_in(at, ast.keyword) if keyword.arg in names
    ]
    if any(real_dotted(node).removesuffix(".id") in _THE_USER for node in given):
        return True
    for frame in flow.frames if any(targets) else ():
        if frame.caller is None and frame.function is not flow.route.handler:
            if "login" in refusals_in(program, frame.function):
                rows = [row_of(program, result) for result in results(frame.function)]
                if any(row in targets for row in rows if row):
                    return True
    return False


def _is_key(model: Model, column: str) -> bool:
    # `Book.author` may be a name on a cover, or a row of a table of writers.
    if relation := model.relations.get(column):
        target = model.target(relation) if relation.kind == "foreign-key" else None
        return relation.kind == "foreign-key" and (target is None or not column.startswith("author"))
    return column.endswith("_id") or column in ("owner", "user")


def _changes_views_record(flow: RequestFlow) -> bool:
    """Whether the record is the one that a generic view fetches by the id in the path."""
    program, route = flow.program, flow.route
    if route.view is None or program.classes.lookup(route.view, "get_object"):
        return False
    if route.handler.kind == "class":
        is_editing = program.classes.inherits(route.view, "UpdateView", "DeleteView")
        return is_editing or route.action in ("update", "partial_update", "destroy")
    inherited = [
        write
        for write in writes_in(program, route.handler)
        if write.subject is None and write.kind in ("update", "delete")
    ]
    changed = [source for frame, node in _changed(flow) for _, source in _lookups(flow, frame, node)]
    return bool(inherited) or any(refers_to(node, ".get_object") for node in changed)


def _unscoped_view(flow: RequestFlow) -> str | None:
    program, view = flow.program, flow.route.view
    assert view is not None
    hooks = [cls.member(name) for cls in program.classes.lineage(view) for name in _CHOOSE_THE_RECORD]
    tests = [statement.test for frame in flow.frames for statement in nodes_in(frame.function, ast.If)]
    backends = class_setting(program, view, "filter_backends")
    if words_in([*(hook.node for hook in hooks if hook and hook.node), *tests]) & USER_WORDS or words_in(
        [backends] if backends else []
    ) & {*_OWNERS, "permissions"}:
        return None
    if any(
        USER in flow.sources(frame, result)
        for frame in flow.frames
        if frame.function in hooks
        for result in results(frame.function)
    ):
        return None
    model = view_model(program, view)
    return model.name if model and _is_owned(model) else None


def _changed_records(flow: RequestFlow) -> Iterator[tuple[Frame, ast.expr, str]]:
    """Each look-up of something that has an owner and is then changed."""
    program = flow.program
    for frame in flow.frames:
        for write in writes_in(program, frame.function):
            if (
                write.style == "sql"
                and write.kind in ("update", "delete")
                and _is_owned_table(program, write)
            ):
                yield frame, _condition_of(program, write), write.table
    for frame, node in _changed(flow):
        for at, lookup in _lookups(flow, frame, node):
            if model := row_of(program, lookup) or queried(program, lookup):
                yield from (
                    [(at, lookup, model.name)] if _is_owned(model) or _refers_to_caller(flow, model) else []
                )
            elif store := _store_behind(program, lookup):
                if words_in(string for chunk in module_of(lookup).chunks() for string in chunk.strings) & {
                    "owner",
                    "author",
                }:
                    yield at, lookup, last_name(store)


def _changed(flow: RequestFlow) -> Iterator[tuple[Frame, ast.expr]]:
    """What is deleted, overwritten or saved. To count something up, as a vote does, is left out."""
    program = flow.program
    for frame in flow.frames:
        counted = set()
        parts: list[ast.Attribute | ast.Subscript] = [*nodes_in(frame.function, ast.Attribute)]
        parts += nodes_in(frame.function, ast.Subscript)
        for node in parts:
            if isinstance(above := parent(node), ast.AugAssign) and isinstance(above.op, ast.Add):
                counted |= {last_name(node.value)} if above.target is node else set()
            elif not isinstance(node.ctx, ast.Load):
                yield frame, node if is_shared_store(program, node.value) else node.value
        for call in calls_in(program, frame.function):
            write, name = write_of(program, call), real_name(call)
            if write and write.subject and write.kind in ("update", "delete") and write.style != "sql":
                joins = (
                    name in ("add", "remove")
                    and write.style == "direct"
                    and any(USER in flow.sources(frame, arg) for arg in call.args)
                )
                if not joins and last_name(write.subject) not in counted and not _counts_up(call):
                    yield frame, write.subject
            elif name in ("setattr", "populate_obj") and call.args:
                yield frame, call.args[0]
            elif name in ("sqlmodel_update", "update", "pop") and isinstance(call.func, ast.Attribute):
                yield frame, call if is_shared_store(program, call.func.value) else call.func.value


def _counts_up(call: ast.Call) -> bool:
    values = [keyword.value for keyword in call.keywords]
    return bool(values) and all(
        isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add) for value in values
    )


def _lookups(
    flow: RequestFlow, frame: Frame, node: ast.expr, depth: int = _LOOKUP_DEPTH
) -> list[tuple[Frame, ast.expr]]:
    """The queries that fetched the record, through variables, arguments, results and forms."""
    if depth == 0 or (
        isinstance(node, ast.Call) and _wrapped_record(node) is None and new_record(flow.program, node)
    ):
        return []
    steps = flow.steps_back(frame, node)
    if isinstance(node, ast.Await | ast.Attribute):
        steps = [(frame, node.value)]
    elif isinstance(node, ast.Call) and (record := _wrapped_record(node)):
        steps = [(frame, record)]
    if steps:
        return [lookup for step in steps for lookup in _lookups(flow, *step, depth - 1)]
    is_made = refers_to(node, ".create", ".save", ".get_or_create")
    return [(frame, node)] if isinstance(node, ast.Call | ast.Subscript) and not is_made else []


def _wrapped_record(call: ast.Call) -> ast.expr | None:
    return argument(call, "instance", 0 if "serializer" in real_name(call).lower() else None)


def _store_behind(program: Program, lookup: ast.expr) -> ast.expr | None:
    item = uncalled(lookup)
    holder = item.value if isinstance(item, ast.Subscript | ast.Attribute) else None
    return holder if holder and is_shared_store(program, holder) else None


def _is_owned_table(program: Program, write: Write) -> bool:
    statements = table_statements(program, write.table) if write.table else []
    columns = [words_of(column.name) for statement in statements for column in statement.columns]
    return write.table in ("user", "users") or any(
        column & _OWNERS and column - _OWNERS <= {"id"} for column in columns
    )


def _condition_of(program: Program, write: Write) -> ast.expr:
    """The one value that `... WHERE id = ?` is given, where that is plain to see; else the whole call."""
    from blastradius.frameworks.orm.sql import parameters_in_condition

    values = getattr(write.call.args[1], "elts", []) if len(write.call.args) > 1 else []
    is_single = values and parameters_in_condition(sql_text(program, write.call.args[0])) == 1
    return values[-1] if is_single else write.call


def _is_tied(flow: RequestFlow, chosen_by: Sources) -> bool:
    """Whether some test or query has both the user and the record, or its id, in hand."""
    for frame in flow.frames:
        judging: list[ast.AST] = [*tests_in(frame.function), *nodes_in(frame.function, ast.Compare)]
        for call in calls_in(flow.program, frame.function):
            name = real_name(call)
            if name == "check_object_permissions":
                return True
            is_query = name in _FIND and not write_of(flow.program, call)
            judging += [call] if is_query or _may_refuse(flow, frame, call) else []
        for node in judging:
            if USER in (sources := flow.sources(frame, node)) and overlap(chosen_by, sources):
                return True
    return False


def _may_refuse(flow: RequestFlow, frame: Frame, call: ast.Call) -> bool:
    """Whether the call is named like a check and, if its code is ours, refuses more than the anonymous."""
    callees = frame.below.get(call, [])
    inner = (below.function for below in flow.frames if any(above in callees for above in below.upward()))
    return bool(words_of(real_name(call)) & _JUDGE) and (
        not callees or any({*refusals_in(flow.program, function)} - {"login"} for function in inner)
    )


def _is_owned(model: Model, depth: int = 1) -> bool:
    """Whether a row belongs to a user: directly, through its parent, or by being that user."""
    if model.name.endswith("User") or any(
        words_of(column) & _OWNERS for column in model.columns if _is_key(model, column)
    ):
        return True
    keys = [relation for relation in model.relations.values() if relation.kind == "foreign-key"]
    if "user" in words_in(key.points_at for key in keys if key.points_at):
        return True
    parents = [model.target(key) for key in keys]
    return any(
        above and depth >= 0 and above is not model and _is_owned(above, depth - 1) for above in parents
    )
