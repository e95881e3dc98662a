"""Calls that never return, as far as it takes other files to tell, and the control flow that follows."""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING

from blastradius.semantic.inference.values import ModuleValue
from blastradius.semantic.names import symbols_among
from blastradius.syntax.ancestry import is_generator, nodes_in, symbol_of
from blastradius.syntax.flow import can_finish, flow_around
from blastradius.syntax.flow_graph import NEVER_RETURN, FlowGraph
from blastradius.syntax.nodes import dotted
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.symbols import Symbol

if TYPE_CHECKING:
    from blastradius.semantic.inference.evaluator import Inference

# Methods of unittest, DRF, argparse and click, whose receivers have no type that we can see.
_BY_CONVENTION = ("self.fail", "parser.error", "parser.exit", "ctx.fail", "ctx.exit", "ctx.abort")


def flow_in(inference: Inference, node: ast.AST) -> FlowGraph:
    """`flow_around`, knowing which of the project's functions never return."""
    plain = flow_around(node)
    if plain not in inference.flows:
        dead_ends = frozenset(call for call in plain.final_calls if _never_returns(inference, call))
        inference.flows[plain] = flow_around(node, dead_ends)
    return inference.flows[plain]


def _never_returns(inference: Inference, call: ast.Call) -> bool:
    if callees := callees_by_name(inference, call.func):
        return all(map(_always_raises, callees))
    name = real_name(call).lstrip("_")
    is_raiser = re.fullmatch(r"raise_(?!for|if|on)\w*(?:error|exception)\w*|raise_\d+", name) is not None
    return is_raiser or dotted(call.func).endswith(_BY_CONVENTION) or refers_to(call, *NEVER_RETURN)


def callees_by_name(inference: Inference, called: ast.expr) -> list[Symbol]:
    """What is called, by names alone: evaluating a receiver would ask about this very flow again."""
    if isinstance(called, ast.Name):
        referents = inference.referents(called)
    elif isinstance(called, ast.Attribute) and isinstance(called.value, ast.Name):
        if called.value.id in ("self", "cls") and (owner := symbol_of(called).owner):
            return [*filter(None, [inference.classes.lookup(owner, called.attr)])]
        modules = [value for value in inference.referents(called.value) if isinstance(value, ModuleValue)]
        referents = tuple(
            member for module in modules for member in inference.names.member(module, called.attr)
        )
    else:
        return []
    return symbols_among(referents)


def _always_raises(callee: Symbol) -> bool:
    function = callee.function
    if function is None:
        return False
    if real_name(function.returns) in ("NoReturn", "Never"):
        return True
    is_abstract = real_name(getattr(function.body[-1], "exc", None)) == "NotImplementedError"
    return not (
        is_abstract or nodes_in(callee, ast.Return) or is_generator(callee) or can_finish(function.body)
    )
