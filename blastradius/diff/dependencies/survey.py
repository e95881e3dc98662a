"""Finds the uses that a bump may touch, and has each judged.

Every name that the project imports or reads from a module is looked up in both releases, unparsed. Only
what may break is then parsed everywhere; what merely changed, in as many places as a limit allows.
"""

import ast
import re
from collections.abc import Iterator, Set
from functools import cache
from itertools import chain, zip_longest
from typing import NamedTuple

from blastradius.diff.contracts import SignatureDiff
from blastradius.diff.dependencies.delta import Delta, delta_of
from blastradius.diff.dependencies.fitting import signatures_of
from blastradius.diff.dependencies.guards import is_guarded
from blastradius.diff.dependencies.names import judge_dotted
from blastradius.diff.dependencies.overrides import judge_subclasses
from blastradius.diff.dependencies.places import Place, Places, first_places, nodes_at, places_of
from blastradius.diff.dependencies.spellings import spellings_in
from blastradius.diff.dependencies.uses import judge, judge_path
from blastradius.diff.dependencies.verdict import Judged, Verdict
from blastradius.diff.dependencies.view import View, Views
from blastradius.semantic.lazy_annotations import is_lazy_annotation
from blastradius.semantic.packages.import_names import importers_of
from blastradius.syntax.ancestry import parent
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.flow import is_for_type_checkers, is_reachable
from blastradius.syntax.nodes import string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Module, Symbol


class Survey(NamedTuple):
    uses: list[Judged]
    # A verdict for each name that the project spells, whether or not a use of it was parsed.
    names: list[Verdict]


def survey(views: Views, top_levels: Set[str], paths: set[str]) -> Survey:
    """`paths` are the files that the pins speak for."""
    program = views.new.program
    importers = [module for module in importers_of(program, top_levels) if module.path in paths]
    program.files.read_ahead(module.path for module in importers)
    delta = delta_of(views.old, views.new) if views.old else Delta(set(), set(), set(), set(), [])
    names, risky, changed = _spelled(views, delta, importers, top_levels)
    places = Places(program, importers, paths)
    suspect = [places.starred(delta.risky), places.reading(delta.risky), places.passing(delta.keywords)]
    suspect.append(places.calling(_handed_on(views, delta, names), {(it.module, it.word) for it in risky}))
    most = program.cuts.limits.many
    nearest = first_places(program, chain(*suspect), 4 * most, "uses of common names that may be broken")
    # Asking a parameter's callers is the costly step, and goes to the rarest words.
    nodes = {node: rank < most for rank, node in enumerate(nodes_at(nearest))}
    nodes = dict.fromkeys(nodes_at(risky), False) | nodes
    for further in (changed, places.reading(delta.edited - delta.risky), places.everywhere()):
        nearest = first_places(program, further, most // 2, "uses of what merely changed")
        nodes = dict.fromkeys(nodes_at(nearest), False) | nodes
    judged = ((node, judge(views, node, asks_callers)) for node, asks_callers in nodes.items())
    uses = [Judged(node, verdict) for node, verdict in judged if verdict]
    uses += _dotted_strings(views, top_levels, paths)
    uses += judge_subclasses(views.old, views.new, delta, paths) if views.old else ()
    return Survey(list(filter(None, (_as_it_runs(views, use) for use in uses))), names)


def _spelled(
    views: Views, delta: Delta, importers: list[Module], top_levels: Set[str]
) -> tuple[list[Verdict], list[Place], Iterator[Place]]:
    """The verdicts on the spelled names, the places of those that may break, and of those that changed."""
    verdicts: dict[object, Verdict | None] = {}
    risky: list[Place] = []
    changed: dict[str, list[Iterator[Place]]] = {}
    may_break = cache(lambda verdict: _may_break(views, delta, verdict))
    for module in importers:
        for parts, modules, words in dict.fromkeys(spellings_in(module, top_levels)):
            if (parts, modules) not in verdicts:
                verdicts[parts, modules] = judge_dotted(views, parts, modules, module.path)
            if (verdict := verdicts[parts, modules]) is None:
                continue
            word = words[verdict.name.count(".")]
            if may_break(verdict):
                risky += places_of(module, word)
            elif verdict.outcome != "same":
                changed.setdefault(verdict.name, []).append(places_of(module, word))
    each = map(chain.from_iterable, changed.values())
    in_turns = (place for turn in zip_longest(*each) for place in turn if place)
    return list(filter(None, verdicts.values())), risky, in_turns


def _handed_on(views: Views, delta: Delta, verdicts: list[Verdict]) -> Iterator[str]:
    """The names by which a file can call what takes other arguments, without importing the package."""
    program = views.new.program
    for verdict in verdicts:
        if verdict.new and verdict.outcome != "deprecated" and _may_break(views, delta, verdict):
            heirs = program.subclasses_within(verdict.new, "some") if verdict.new.kind == "class" else []
            yield verdict.name.rpartition(".")[2]
            yield from (heir.name for heir in heirs if not heir.member("__init__"))


def _may_break(views: Views, delta: Delta, verdict: Verdict) -> bool:
    if verdict.outcome in ("broken", "deprecated"):
        return True
    if not (views.old and verdict.old and verdict.new):
        return False
    old, new = (
        _called(view, symbol) for view, symbol in ((views.old, verdict.old), (views.new, verdict.new))
    )
    before, after = signatures_of(views.old, old), signatures_of(views.new, new)
    if len(before) != 1 or len(after) != 1:
        return bool(after) and new.name in delta.risky
    diff = SignatureDiff.between(before[0], after[0])
    return diff.may_break_calls or (not new.is_special and new.name in delta.risky)


def _called(view: View, symbol: Symbol) -> Symbol:
    is_plain_class = symbol.kind == "class" and not symbol.decorators
    return (is_plain_class and view.program.classes.lookup(symbol, "__init__")) or symbol


def _dotted_strings(views: Views, top_levels: Set[str], paths: set[str]) -> Iterator[Judged]:
    """Paths that a framework imports, as in settings. Only one that led somewhere before is such a path."""
    files = views.new.program.files
    for top in sorted(top_levels) if views.old else ():
        for module in files.modules(sorted(paths & files.containing(top, WordContext.AFTER_QUOTE))):
            for text in sorted(set(re.findall(rf"""["']({top}(?:[.:]\w+)+)["']""", module.text))):
                parts = re.split("[.:]", text)
                verdict = judge_path(views, parts, 1, module.path)
                if verdict and verdict.outcome == "broken" and verdict.text != "does not exist":
                    strings = [
                        node for number in module.chunks_with(text) for node in module.chunk(number).strings
                    ]
                    found = [
                        node for node in strings if string_of(node) == text and not _names_a_logger(node)
                    ]
                    yield from (Judged(node, verdict._replace(is_proved=False)) for node in found)


def _names_a_logger(node: ast.AST) -> bool:
    above = parent(node)
    return real_name(above) == "getLogger" or (
        isinstance(above, ast.Dict) and "handlers" in ast.unparse(above)
    )


def _as_it_runs(views: Views, use: Judged) -> Judged | None:
    """A use that never runs, or only with a release that it fits, breaks nothing."""
    node, verdict = use
    if verdict.outcome not in ("broken", "deprecated"):
        return use
    if not is_reachable(node) or is_guarded(views.new.program, node, verdict.raises, views.spell):
        return None
    if verdict.outcome == "broken" and (
        is_for_type_checkers(node) or is_lazy_annotation(views.new.program, node)
    ):
        return Judged(
            node, verdict._replace(outcome="changed", text=f"{verdict.text}; only type checkers read this")
        )
    return use
