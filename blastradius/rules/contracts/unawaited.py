"""New code calls a coroutine function, and nothing ever runs the coroutine."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.rules.contracts.awaiting import added_await
from blastradius.rules.contracts.call_results import (
    demand_on_items,
    demands_on,
    is_proved,
    shows_its_style,
    style_of,
)
from blastradius.rules.contracts.call_sites import Site, sites_in
from blastradius.rules.contracts.callables import Target, overriding, targets_at
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.expected_errors import expects
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import parent
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import uncalled
from blastradius.syntax.qualified import real_name, refers_to

_FROM_OUTSIDE = ("asyncio.sleep", "asyncio.wait", "asyncio.wait_for", "asyncio.to_thread", "anyio.sleep")


@detector("unawaited-coroutine")
def unawaited_coroutine(patch: Patch) -> Iterator[Evidence]:
    head = patch.head
    for _, call in patch.new_nodes(ast.Call):
        site = _site(call)
        if not _may_be_async(head, site) or not (fate := _fate(site)):
            continue
        targets = _coroutines(head, site)
        outside = [name for name in head.outside_names(site.callee) if name in _FROM_OUTSIDE]
        if not (targets or outside):
            continue
        # What the base did not await either is an old fault, or follows from a change of the callee.
        if expects(patch.head, call, "RuntimeWarning", "TypeError") or any(
            _fate(_site(origin)) for origin in patch.origins(call)
        ):
            continue
        others = [other for target in targets for other in overriding(head, target)]
        is_sure = all(other and style_of(other.symbol) == "coroutine" for other in others)
        is_sure &= bool(site.through) or any(is_proved(head, use) for _, use in demands_on(call))
        name = targets[0].name if targets else f"{outside[0]}()"
        yield Evidence(
            call,
            f"{name} gives a coroutine that is {fate}, so its body never runs",
            targets[0].symbol if targets else outside[0],
            targets[0].confidence if targets else "certain",
            "error" if is_sure else "warning",
            edits=() if site.through else added_await(call),
        )


def _site(call: ast.Call) -> Site:
    return sites_in(call)[-1 if refers_to(call, "builtins.map") else 0]


def _may_be_async(program: Program, site: Site) -> bool:
    """A cheap test, mostly by spelling."""
    name, files = real_name(site.callee), program.files
    if isinstance(parent(site.call), ast.Await) or not name:
        return False
    if any(word.endswith(f".{name}") for word in _FROM_OUTSIDE):
        return True
    if isinstance(site.callee, ast.Name):
        return any(isinstance(symbol.node, ast.AsyncFunctionDef) for symbol in program.named(site.callee))
    return not files.containing(name, WordContext.DEFINED).isdisjoint(files.containing("async"))


def _coroutines(program: Program, site: Site) -> list[Target]:
    targets = targets_at(program, site)
    are_all = all(style_of(target.symbol) == "coroutine" for target in targets)
    # A decorator that hands every argument on, and is itself asynchronous or does not wait, changes nothing.
    return targets if are_all and all(_stays_a_coroutine(program, target) for target in targets) else []


def _stays_a_coroutine(program: Program, target: Target) -> bool:
    if shows_its_style(target.symbol):
        return True
    written = decorators_of(target.symbol)
    own = [symbol for node in written for symbol in program.named(uncalled(node))]
    inner = [part for outer in own for part in outer.module.symbols() if part.id.startswith(f"{outer.id}.")]
    wrappers = [symbol for symbol in inner if symbol.function and symbol.function.args.vararg]
    return len(own) == len(written) <= len(wrappers) and {*map(style_of, wrappers)} <= {"coroutine"}


def _fate(site: Site) -> str:
    if site.through:
        return "thrown away" if demand_on_items(site.call) == "effect" else ""
    demands = {asked for asked, use in demands_on(site.call) if use.is_sole or asked in ("await", "unknown")}
    above = parent(site.call)
    if isinstance(above, ast.IfExp | ast.BoolOp) and isinstance(parent(above), ast.Expr):
        demands = {"effect"}
    if not demands or demands & {"await", "unknown"}:
        return ""
    return "thrown away" if demands == {"effect"} else "used as if it were the result"
