"""Strings that a template compares with, and that Python code has replaced by others."""

import ast
import re
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.frameworks.templates.index import paths_spelling, template_at
from blastradius.rules.shared.evidence import Evidence
from blastradius.rules.shared.spelling import is_spelled
from blastradius.rules.templates.faults import Fault, Loss, evidence_of, only_one
from blastradius.semantic.constants import HOLE
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.nodes import string_of


def broken(patch: Patch) -> Iterator[Evidence]:
    """`{% if order.state == "sent" %}`, where a file that knows of a `state` now has another word."""
    head, found = patch.head, dict[object, Evidence]()
    for change in patch.source_changes:
        if not (change.base and change.head):
            continue
        before, now = _words_in(change.dropped), _words_in(change.added)
        lost, gained = before - now, now - before
        if len(lost) != len(gained):
            continue
        for value in sorted(word for word in lost if not is_spelled(head, word)):
            comparison = re.compile(rf"""(\w+) *[=!]= *["']({re.escape(value)})["']""")
            for path in paths_spelling(head, [f'"{value}"', f"'{value}'"]):
                template = template_at(head, path)
                for match in comparison.finditer(template.text):
                    is_code = template.markup[match.start() : match.start() + 1] == HOLE
                    if is_code and re.search(rf"\b{match[1]}\b", change.head.module.text):
                        message = f"no code has '{value}' as a value of '{match[1]}' any more"
                        fault = Fault(template.word(match.start(2), value), message, "warning")
                        found.setdefault(
                            fault.word, evidence_of(fault, Loss(change.symbol, only_one(gained)))
                        )
    return iter(found.values())


def _words_in(clauses: list[ast.AST]) -> set[str]:
    strings = (string_of(node) or "" for node in nodes_among(clauses))
    return {string for string in strings if re.fullmatch(r"\w[-\w]+", string)}
