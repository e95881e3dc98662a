"""Words and edits for a call that does not fit, shared by the patterns for parameters and for fields."""

import ast

from blastradius.model.grades import Level
from blastradius.model.report import Edit
from blastradius.rules.contracts.call_faults import CallFault
from blastradius.rules.shared.evidence import Evidence, edit
from blastradius.rules.shared.wording import quoted
from blastradius.syntax.ancestry import parent, span_of
from blastradius.syntax.signatures import Bound, Signature
from blastradius.syntax.structure import structure_key


def evidence_of(fault: CallFault, message: str) -> Evidence:
    call = fault.call
    at_most: Level = "error" if call.is_sure else "warning"
    return Evidence(call.site.call, message, call.new.symbol, call.new.confidence, at_most)


def misfit(signature: Signature, faults: Bound) -> str:
    """Why arguments do not fit, to follow the callee's name."""
    if faults.unexpected:
        return f"takes no keyword {quoted(faults.unexpected)}"
    if faults.repeated:
        return f"gets {quoted(faults.repeated)} both by position and by keyword"
    if faults.missing:
        return f"requires {quoted(faults.missing)}, which the call does not pass"
    most = len(signature.positional)
    return f"takes {most} positional argument{'s' * (most != 1)}, and the call passes {most + faults.surplus}"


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
            span = span_of(keyword)
            span = span._replace(end_line=span.line, end_column=span.column + len(before.name))
            found.append(edit(span, before.name, after.name))
    return tuple(found)
