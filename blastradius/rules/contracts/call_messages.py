"""Words and edits for a call that does not fit, shared by the patterns for parameters and for fields."""

import ast

from blastradius.model.grades import Level
from blastradius.model.report import Edit
from blastradius.rules.contracts.call_faults import CallFault
from blastradius.rules.shared.evidence import Evidence
from blastradius.rules.shared.rewrites import keyword_renamed
from blastradius.syntax.ancestry import parent
from blastradius.syntax.structure import structure_key


def evidence_of(fault: CallFault, message: str) -> Evidence:
    call = fault.call
    at_most: Level = "error" if call.is_sure else "warning"
    return Evidence(call.site.call, message, call.new.symbol, call.new.confidence, at_most)


def renamed_keywords(fault: CallFault) -> tuple[Edit, ...]:
    """Offered only where the default stayed: with another one, the unit or the meaning may be new too."""
    diff, found = fault.call.diff, []
    passed = dict(fault.call.new.arguments.keywords)
    for before, after in diff.kept if diff else ():
        value = passed.get(before.name) if before.name in fault.names else None
        keyword = parent(value) if value else None
        is_free = after.takes_keyword and after.name not in passed
        is_alike = structure_key(before.default) == structure_key(after.default)
        if isinstance(keyword, ast.keyword) and is_free and is_alike:
            found.append(keyword_renamed(keyword, after.name))
    return tuple(found)
