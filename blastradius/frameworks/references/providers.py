"""The one answer to "who refers to this?", and the list of those who contribute to it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from blastradius.frameworks.references import clients, dispatch, indirect, model_fields, packaging, templates
from blastradius.semantic.program import Program
from blastradius.semantic.references.reference import Reference
from blastradius.semantic.references.uses import UNBOUNDED, Budget
from blastradius.syntax.symbols import Symbol

# It is asked about every symbol that a walk meets, so it first rules out what it can without reading a file.
Provider = Callable[[Program, Symbol, Budget], Iterable[Reference]]

PROVIDERS: tuple[Provider, ...] = (
    dispatch.route_requests,
    indirect.roundabout_requests,
    indirect.views_called,
    indirect.built_with_hooks,
    clients.client_requests,
    dispatch.command_invocations,
    dispatch.command_lines,
    dispatch.signal_sends,
    dispatch.hook_calls,
    dispatch.tasks_sent_by_name,
    model_fields.field_paths,
    packaging.dotted_paths,
    templates.url_links,
    templates.tag_uses,
    templates.member_reads,
)


class References(NamedTuple):
    """`unsearched` and `cost` are those of the search through Python code: see `Found`."""

    found: list[Reference]
    unsearched: int
    cost: int


def references_to(program: Program, symbol: Symbol, budget: Budget = UNBOUNDED) -> References:
    """The names and dotted strings in Python code that refer to the symbol, then what each provider finds."""
    uses, unsearched, cost = program.search(symbol, budget)
    provided = [reference for provider in PROVIDERS for reference in provider(program, symbol, budget)]
    return References([*uses, *provided], unsearched, cost)
