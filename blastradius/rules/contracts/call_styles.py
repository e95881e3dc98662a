"""A function is run or read in another way now, and a use kept to the old one."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from blastradius.diff.patch import Patch
from blastradius.model.grades import Level
from blastradius.model.report import Edit
from blastradius.rules.contracts.awaiting import added_await
from blastradius.rules.contracts.call_results import (
    OFFERS,
    Demand,
    Style,
    demands_on,
    is_proved,
    shows_its_style,
    style_of,
)
from blastradius.rules.contracts.call_sites import site_of
from blastradius.rules.contracts.callables import method_targets
from blastradius.rules.contracts.replacements import Replacement, replacements
from blastradius.rules.shared.evidence import Evidence, detector, edit
from blastradius.semantic.definitions import returned_values
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.inference.attributes import TASK_CALLS
from blastradius.semantic.inference.values import ClassValue, Function, Instance, Literal, Partial, Value
from blastradius.semantic.program import SHALLOW
from blastradius.semantic.references.uses import Use
from blastradius.semantic.shapes.results import ResultUse
from blastradius.semantic.shapes.returns import returned_shapes
from blastradius.syntax.ancestry import call_of, nodes_in, span_of, statement_of, symbol_of, text_of
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.nodes import last_name
from blastradius.syntax.qualified import keys_in, refers_to
from blastradius.syntax.scopes import block_of
from blastradius.syntax.signatures import Arguments
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

_VERBS: dict[Demand, str] = {
    "await": "awaits the result",
    "iter": "iterates over the result",
    "next": "asks the result for its next item",
    "aiter": "iterates over the result with 'async for'",
    "with": "enters the result with 'with'",
    "async with": "enters the result with 'async with'",
    "value": "uses the result as a plain value",
    "glance": "uses the result as a plain value",
    "effect": "drops the result, so that the body never runs",
    "unknown": "hands the result on as it did before",
}
# Libraries that call a function and cannot wait for it.
_CANNOT_AWAIT = {
    *keys_in("builtins", "sorted min max filter"),
    *keys_in("", "submit run_in_executor sort on_commit call_soon call_later Process"),
    *("threading.Thread", "threading.Timer", "multiprocessing.Process", "asyncio.to_thread"),
    *("starlette.run_in_threadpool", "django.db.transaction.on_commit", "asgiref.sync_to_async"),
}
_OF_MOCKS = ("assert_", "return_value", "side_effect", "call_", "called", "cache_")
_AWAITABLE = {
    *keys_in(
        "asyncio", "Future Task create_task ensure_future gather wait_for to_thread sleep wrap_future shield"
    ),
    *keys_in("", "create_task run_in_executor create_future"),
    *(key for module in ("typing", "collections.abc") for key in keys_in(module, "Awaitable Coroutine")),
}


@detector("call-style-changed")
def call_style_changed(patch: Patch) -> Iterator[Evidence]:
    kept = [pair for pair in replacements(patch) if pair.old.kind != "class" and pair.new.kind == "function"]
    for replaced in (*kept, *_former_attributes(patch)):
        old, new = replaced
        if _is_read(old) != new.is_property:
            judge = _as_property if new.is_property else _as_method
        elif style_of(old) != style_of(new) and not new.is_special and "fixture" not in new.decorators:
            judge = _by_result
        else:
            continue
        is_plain = shows_its_style(old) and shows_its_style(new)
        if not is_plain and judge is _by_result and old.decorators != new.decorators:
            continue
        for use in patch.head.uses(new):
            evidence = judge(patch, replaced, use) if isinstance(use.node, ast.expr) else None
            if not evidence or expects(patch.head, use.node, "TypeError", "AttributeError"):
                continue
            if not _is_through_changed_base(patch, use):
                is_kept = any(_is_like(override, old) for override in patch.head.classes.overrides(new))
                yield evidence if is_plain and not is_kept else evidence._replace(at_most="warning")


def _former_attributes(patch: Patch) -> Iterator[Replacement]:
    """New methods under a name that their class used to assign to `self`, paired with that class."""
    for method in (change.head for change in patch.changes if change.head and not change.base):
        cls = patch.counterpart(method.owner) if method.is_method and method.owner else None
        if cls and method.owner and method.name in {*cls.stores} - {*method.owner.stores}:
            yield Replacement(cls, method)


def _is_read(member: Symbol) -> bool:
    return member.is_property or member.kind != "function"


def _is_like(method: Symbol, other: Symbol) -> bool:
    return _is_read(method) == _is_read(other) and style_of(method) == style_of(other)


def _is_through_changed_base(patch: Patch, use: Use) -> bool:
    """Then the use is judged against the base's method, and not once more for each override."""
    named = patch.head.named(use.node) if isinstance(use.node, ast.Attribute) else []
    earlier = {symbol: patch.counterpart(symbol) for symbol in named if use.target not in named}
    return any(before and not _is_like(symbol, before) for symbol, before in earlier.items())


def _by_result(patch: Patch, replaced: Replacement, use: Use) -> Evidence | None:
    was, now = style_of(replaced.old), style_of(replaced.new)
    change = f"{replaced.new.name}() now gives {_a(now)}, not {_a(was)}"
    site = site_of(use.node)
    if site and site.through:
        if now == "coroutine" and refers_to(site.through, *_CANNOT_AWAIT):
            message = f"{change}, and {last_name(site.through)}() does not await it"
            return Evidence(site.call, message, replaced.new, use.confidence, "warning")
        return None
    value = use.node if replaced.new.is_property else use.call
    is_queued = getattr(use.node, "attr", "") in {*TASK_CALLS} - {replaced.new.name}
    if is_queued or not isinstance(value, ast.expr):
        return None
    demands = demands_on(value)
    asked = [demand for demand, _ in demands]
    origins = patch.origins(value)
    if now == "coroutine" and ("await" in asked or not origins):
        return None  # new code that forgets to await has a pattern of its own
    if now == "generator" and was == "value" and _runs_twice(demands):
        message = f"{change}; this code goes through it twice"
        return Evidence(value, message, replaced.new, use.confidence, "warning")
    level: Level | None
    for demand, result in sorted(demands, key=lambda pair: pair[0] in ("glance", "unknown")):
        if demand == "unknown":
            level = "warning" if now == "coroutine" and _is_handed_on_unawaited(patch, result) else None
        elif demand in OFFERS[now] or (was != "value" and demand not in OFFERS[was]):
            level = None
        else:
            level = _level_for_value(patch, replaced, demand) if now == "value" else "error"
        if level:
            if not result.is_sole or demand == "glance" or not is_proved(patch.head, result):
                level = "warning"
            edits = added_await(use.call) if now == "coroutine" and was == "value" and use.call else ()
            message = f"{change}; this code {_VERBS[demand]}"
            return Evidence(value, message, replaced.new, use.confidence, level, edits=edits)
    return None


def _a(style: Style) -> str:
    return {"value": "its result at once"}.get(style, f"{'an' if style[0] == 'a' else 'a'} {style}")


def _runs_twice(demands: list[tuple[Demand, ResultUse]]) -> bool:
    loops = [use for demand, use in demands if demand == "iter" and use.is_sole]
    blocks = [block_of(statement_of(use.node)) for use in loops]
    return any(first is second for first, second in pairwise(blocks))


def _is_handed_on_unawaited(patch: Patch, result: ResultUse) -> bool:
    """Whether unchanged code gives the coroutine to something that took a finished value before."""
    if not patch.counterpart_node(statement_of(result.node)) or result.how in ("attribute", "other"):
        return False
    user = symbol_of(result.node)
    if result.how == "returned" and not isinstance(user.node, ast.AsyncFunctionDef):
        calls = [use.call for use in patch.head.uses(user) if use.call and use.confidence != "possible"]
        is_direct = isinstance(result.by, ast.Return)
        return is_direct and not any(demand == "await" for call in calls for demand, _ in demands_on(call))
    change = patch.change_of(user)
    if change and any(isinstance(node, ast.Await) for node in nodes_among(change.added)):
        return result.how == "returned"
    takers = patch.head.named(result.by.func) if isinstance(result.by, ast.Call) else []
    is_ready = any(word in last_name(result.by).lower() for word in ("await", "async", "coro", "run", "task"))
    return not is_ready and not any(taker.function and nodes_in(taker, ast.Await) for taker in takers)


def _level_for_value(patch: Patch, replaced: Replacement, demand: Demand) -> Level | None:
    """A plain function can still return something to await, to enter or to step through."""
    head, (old, new) = patch.head, replaced
    if not {shape.kind for shape in returned_shapes(head, new)} & {"unknown", "instance", "iterator"}:
        return "error"
    if demand != "await":
        return None
    results, declared = returned_values(new), new.function.returns if new.function else None
    awaited = {structure_key(node.value) for node in nodes_in(old, ast.Await)}
    callees = [callee for call in results if isinstance(call, ast.Call) for callee in head.callees(call)]
    may_be_awaited = (
        any(refers_to(node, *_AWAITABLE) or structure_key(node) in awaited for node in (*results, declared))
        or any(style_of(callee.symbol) == "coroutine" for callee in callees)
        or any(one.receiver and head.classes.lookup(one.receiver.symbol, "__await__") for one in callees)
    )
    return None if may_be_awaited else "error" if declared or _returns_the_same(replaced) else "warning"


def _as_property(patch: Patch, replaced: Replacement, use: Use) -> Evidence | None:
    call, new = call_of(use.node), replaced.new
    site = site_of(use.node)
    if site is None or (call and call_of(call)):
        return None
    values = patch.head.inference.returns(new, SHALLOW)
    if any(_is_callable(patch, value) for value in values):
        return None
    is_known = all(shape.kind != "unknown" for shape in returned_shapes(patch.head, new))
    level: Level = "error" if call and (is_known or _returns_the_same(replaced)) else "warning"
    edits: tuple[Edit, ...] = ()
    if call and not call.args and not call.keywords and level == "error":
        edits = (edit(span_of(call), text_of(call), text_of(call.func)),)
    message = f"'{new.name}' is a property now; this code still calls it"
    return Evidence(site.call, message, new, use.confidence, level, edits=edits)


def _as_method(patch: Patch, replaced: Replacement, use: Use) -> Evidence | None:
    node, new = use.node, replaced.new
    if not isinstance(node, ast.Attribute) or use.kind != "reference" or site_of(node):
        return None
    demands = demands_on(node)
    if any(result.how == "called" for _, result in demands):
        return None
    asked = {demand for demand, result in demands if not last_name(result.by).startswith(_OF_MOCKS)}
    is_unchanged = patch.counterpart_node(statement_of(node)) is not None
    if not asked or (asked == {"unknown"} and not is_unchanged):
        return None
    level: Level = "warning" if asked <= {"unknown", "glance", "effect"} else "error"
    takes_nothing = all(target.bound.fits for target in method_targets(patch.head, new, Arguments()))
    is_mechanical = takes_nothing and style_of(new) == style_of(replaced.old)
    edits = (edit(span_of(node), text_of(node), f"{text_of(node)}()"),) if is_mechanical else ()
    message = f"'{new.name}' is a method now; this code gets the method itself, and not its result"
    return Evidence(node, message, new, use.confidence, level, edits=edits)


def _is_callable(patch: Patch, value: Value) -> bool:
    if isinstance(value, Instance):
        return patch.head.classes.lookup(value.symbol, "__call__") is not None
    return isinstance(value, Function | ClassValue | Partial) or (
        isinstance(value, Literal) and isinstance(value.node, ast.Lambda)
    )


def _returns_the_same(replaced: Replacement) -> bool:
    before, after = ({*map(structure_key, returned_values(function))} for function in replaced)
    return after <= before
