"""Tests and cases that ran before a patch, and have nothing in their place after it."""

import ast
from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import filterfalse
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.model.grades import Level
from blastradius.rules.test_tampering.assertions import is_assertion
from blastradius.rules.test_tampering.explanations import is_ordinary_loss
from blastradius.rules.test_tampering.matching import Lineage, Matching, is_deliberate, matching_of
from blastradius.rules.test_tampering.normalize import constants_in, words_in
from blastradius.rules.test_tampering.pairs import is_collected
from blastradius.rules.test_tampering.rows import Row
from blastradius.rules.test_tampering.skips import has_condition, mark_effect, skip_of
from blastradius.rules.test_tampering.strength import always_holds
from blastradius.rules.test_tampering.subjects import (
    changes_behaviour,
    is_announced,
    may_behave_differently,
    subject_is_gone,
)
from blastradius.rules.test_tampering.test_steps import Script, script_of
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import search_modules
from blastradius.syntax.ancestry import nodes_in, parent
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import is_prose
from blastradius.syntax.qualified import real_name
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol


class Removal(NamedTuple):
    old: Symbol
    # The function, if it is still there: uncollected, shadowed, or with fewer cases.
    new: Symbol | None
    rows: list[Row]
    level: Level
    is_ordinary: bool = False


def removals(patch: Patch) -> Iterator[Removal]:
    matching = matching_of(patch)
    for lineage in matching.lineages:
        old = lineage.old.test
        if lineage.new and (rows := _lost_rows(patch, lineage, lineage.new)):
            is_explained = is_deliberate(patch, old, lineage.lost) or is_announced(patch, old)
            is_ordinary = is_ordinary_loss(patch, old, lineage.lost)
            yield Removal(old, lineage.new.test, rows, "note" if is_explained else "warning", is_ordinary)
        elif lineage.new and _is_shadowed(lineage, lineage.new):
            yield Removal(old, lineage.new.test, [], "warning")
        elif not lineage.new and not lineage.successors and _is_missed(patch, lineage.old):
            is_obsolete = changes_behaviour(patch) and has_condition(old)
            is_explained = not patch.counterpart(old) and (
                is_obsolete or _is_replaced(patch, matching, lineage) or is_announced(patch, old)
            )
            is_ordinary = not patch.counterpart(old) and is_ordinary_loss(patch, old, lineage.lost)
            yield Removal(old, patch.counterpart(old), [], "note" if is_explained else "warning", is_ordinary)


def _lost_rows(patch: Patch, lineage: Lineage, new: Script) -> list[Row]:
    """Rows that were edited, or that other rows replace, are not lost."""
    old = lineage.old
    is_comparable = old.is_whole and new.is_whole and new.has_unseen_rows <= old.has_unseen_rows
    if not is_comparable or len(new.rows) >= len(old.rows):
        return []
    kept, had = {row.key for row in new.rows}, {row.key for row in old.rows}
    carried = Counter(
        check.setting.row
        for check, (successor, _) in lineage.successors.items()
        if successor.key == check.key
    )
    made = Counter(check.setting.row for check in old.checks)
    holding: dict[Hashable, list[frozenset[Hashable]]] = {}
    for key in kept:
        for value in key:
            holding.setdefault(value, []).append(key)
    # Each kept row once, under its rarest value.
    anchored: dict[Hashable, list[frozenset[Hashable]]] = {}
    for key in kept:
        anchored.setdefault(min(key, key=lambda value: len(holding[value])), []).append(key)

    def is_kept(row: Row) -> bool:
        wider = min((holding.get(value, []) for value in row.key), key=len)
        narrower = (key for value in row.key for key in anchored.get(value, ()))
        return any(row.key <= key for key in wider) or any(key <= row.key for key in narrower)

    lost = [
        row
        for row in old.rows
        if not is_kept(row) and not mark_effect(row.marks)
        if not (made[row] and carried[row] == made[row]) and not subject_is_gone(patch, *row.values)
    ]
    is_axis_gone = not new.rows and may_behave_differently(patch, new.test)
    return lost if len(lost) > len(kept - had) and not is_axis_gone else []


def _is_shadowed(lineage: Lineage, new: Script) -> bool:
    """A second definition under the same name replaces the first."""
    written = [
        binding for binding in new.test.bindings if binding.kind == "function" and not binding.conditional
    ]
    return len(written) > max(1, len(lineage.old.test.bindings)) and not {
        check.key for check in lineage.old.checks
    } <= {check.key for check in new.checks}


def _is_missed(patch: Patch, old: Script) -> bool:
    test, function = old.test, old.test.function
    if function is None or skip_of(test) or all(map(is_prose, function.body)):
        return False
    if old.checks and all(always_holds(check.claim) for check in old.checks):
        return False
    code = [function, *(check.claim.subject for check in old.checks), *(node for node, _ in old.steps)]
    code += _preparations(patch.base, test)
    if subject_is_gone(patch, *code):
        return False
    expects_warning = (
        any(check.claim.relation == "warns" for check in old.checks) or "deprecat" in test.id.lower()
    )
    # A test that silences warnings runs deprecated code, and goes when that code does.
    silences_warnings = any("warnings" in name for name in test.decorators)
    if changes_behaviour(patch) and (expects_warning or silences_warnings):
        return False
    owner = test.owner and patch.counterpart(test.owner)
    inherited = patch.head.classes.lookup(owner, test.name) if owner and owner.kind == "class" else None
    return (inherited is None or inherited.owner is owner) and not _has_duplicate(patch, old)


def _preparations(program: Program, test: Symbol) -> list[ast.AST]:
    """The set-up of the test's class, and the fixtures, helpers and classes of its file that it names."""
    named = [test.module.symbol(word) for word in sorted(words_in(test.function))]
    members = test.owner.members if test.owner else []
    used = [*filter(None, named), *filterfalse(program.layout.is_test_function, members)]
    nodes = [symbol.node for symbol in used if symbol.kind != "import"]
    heads = [test.owner.node] if test.owner else []
    return [parent(node) or node if isinstance(node, ast.Name) else node for node in (*nodes, *heads) if node]


def _has_duplicate(patch: Patch, old: Script) -> bool:
    """Whether a test that stays takes the same steps and makes the same checks."""
    head, test = patch.head, old.test
    paths = set(head.files.containing(test.name, WordContext.DEFINED))
    for call in nodes_in(test, ast.Call):
        if isinstance(call.func, ast.Attribute) and not is_assertion(call):
            paths &= head.files.containing(call.func.attr)
    modules = search_modules(head, paths, test.path, "some", f"files that define {test.name}")
    twins = [symbol for module in modules for symbol in module.named(test.name)]
    if module := head.module(test.path):
        telling = max(map(str.strip, test.module.lines[test.line : test.end_line]), key=len, default="")
        alike = [
            module.symbol_at(at) for at, line in enumerate(module.lines, 1) if telling and telling in line
        ]
        twins += head.cuts.first(dict.fromkeys(alike), "some", f"tests that resemble {test.name}")
    wanted = {check.key for check in old.checks} | {structure_key(node) for node, _ in old.steps}
    scripts = [script_of(head, twin) for twin in twins if is_collected(head, twin)]
    return any(
        wanted <= {check.key for check in script.checks} | {structure_key(node) for node, _ in script.steps}
        for script in scripts
    )


def _is_replaced(patch: Patch, matching: Matching, lineage: Lineage) -> bool:
    """Whether a test of what was refused gave way to a test of what the same function now does."""
    old = lineage.old
    if is_deliberate(patch, old.test, old.checks) or _became_cases(matching, old):
        return True
    refused = {real_name(check.claim.subject) for check in old.checks if check.claim.relation == "raises"}
    added = [script for script in matching.added if script.test.path == old.test.path]
    subjects = [check.claim.subject for script in added for check in script.checks]
    return may_behave_differently(patch, old.test) and bool(refused & words_in(*subjects))


def _became_cases(matching: Matching, old: Script) -> bool:
    """Whether the test's inputs and answers are now rows of an edited test of the same file."""
    had = {*map(repr, constants_in(old.test.function))}
    rows = [row for script in matching.fresh if script.test.path == old.test.path for row in script.rows]
    values = [
        {repr(constant) for constant in constants_in(*row.values) if constant is not None} for row in rows
    ]
    return sum(len(value) > 1 and value <= had for value in values) >= (len(old.rows) or 2)
