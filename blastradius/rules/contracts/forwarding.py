"""Follows arguments through a wrapper that hands its `*args` and `**kwargs` on untouched."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.rules.contracts.call_sites import Site, site_of
from blastradius.rules.contracts.callables import targets_at
from blastradius.semantic.program import Program
from blastradius.semantic.reachability import is_unconditional
from blastradius.syntax.ancestry import chunk_of, is_within, scope_of, symbol_of
from blastradius.syntax.nodes import dotted
from blastradius.syntax.signatures import Arguments


class Forwarded(NamedTuple):
    # The call of the wrapper, and what the call inside the wrapper then passes.
    outer: Site
    arguments: Arguments
    is_sure: bool


def forwarded_to(program: Program, inner: Site) -> Iterator[Forwarded]:
    """Each call of the function around the site, if that is such a wrapper."""
    wrapper = symbol_of(inner.call)
    node = wrapper.function
    if node is None or scope_of(inner.call) is not node or inner.through:
        return
    starred = [(arg.value, node.args.vararg) for arg in inner.call.args if isinstance(arg, ast.Starred)]
    spread = [(keyword.value, node.args.kwarg) for keyword in inner.call.keywords if keyword.arg is None]
    if not (starred or spread) or not all(_is_untouched(node, *pair) for pair in starred + spread):
        return
    own, at, is_always = inner.arguments, inner.arguments.unpacks_at or 0, is_unconditional(inner.call)
    sites = (site_of(use.node) for use in program.uses(wrapper) if use.confidence != "possible")
    for outer in filter(None, sites):
        for target in targets_at(program, outer):
            passed, bound = target.arguments, target.bound
            if target.symbol is wrapper and target.is_direct and bound.fits and passed.unpacks_at is None:
                rest = passed.positional[len(target.signature.positional) :] if starred else ()
                more = [keyword for keyword in passed.keywords if spread and keyword[0] not in bound.given]
                arguments = Arguments(
                    (*own.positional[:at], *rest, *own.positional[at:]),
                    (*own.keywords, *more),
                    unpacks_keywords=bool(spread) and passed.unpacks_keywords,
                )
                yield Forwarded(outer, arguments, is_always and target.confidence == "certain")


def _is_untouched(function: ast.AST, passed: ast.expr, param: ast.arg | None) -> bool:
    if param is None or dotted(passed) != param.arg:
        return False
    spelled = chunk_of(passed).named[param.arg]
    return all(node in (param, passed) or not is_within(node, function) for node in spelled)
