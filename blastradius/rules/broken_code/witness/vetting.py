"""Judges the checker's complaints by what we know and it does not."""

import ast
import re
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.frameworks.members import assigned_on
from blastradius.model.grades import Level
from blastradius.rules.broken_code.edited import may_be_data
from blastradius.rules.broken_code.witness.callees import call_verdict
from blastradius.rules.broken_code.witness.complaints import Complaint, Verdict
from blastradius.rules.broken_code.witness.culprits import (
    may_be_plain_none,
    may_lack_attribute,
    value_verdict,
)
from blastradius.rules.broken_code.witness.testimony import Heard, checked_version
from blastradius.rules.shared.evidence import Evidence
from blastradius.rules.shared.misspellings import correction
from blastradius.semantic.expected_errors import expects, expects_missing, is_excused
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.python_versions import STANDARD_MODULES
from blastradius.semantic.shapes.checks import is_shape_checked
from blastradius.semantic.shapes.faults import failure
from blastradius.semantic.shapes.results import result_uses
from blastradius.semantic.shapes.returns import shapes_of
from blastradius.semantic.sources import sources_of
from blastradius.semantic.witness.stubs import standard_names
from blastradius.semantic.witness.types import UNKNOWN, classes_in, split_outside_brackets
from blastradius.syntax.ancestry import (
    ancestors,
    holder_of,
    in_annotation,
    module_of,
    statement_of,
)
from blastradius.syntax.edited_code import nodes_among
from blastradius.syntax.flow import (
    conditions_at,
    is_for_type_checkers,
    is_reachable,
)
from blastradius.syntax.nodes import class_names
from blastradius.syntax.qualified import real_name
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

_WITHOUT_STUBS = ("idlelib", "turtledemo")
_ERRORS = ("TypeError", "AttributeError", "ModuleNotFoundError", "LookupError", "ValueError")
_ABOUT_CALLS = ("call", "argument", "callback")


def is_worth_asking(patch: Patch, complaint: Complaint) -> bool:
    """What can be settled without the subjects' whole types, and without the base."""
    node, head = complaint.node, patch.head
    if complaint.kind == "member" and not _member_verdict(head, complaint):
        return False
    flawed = {cls for _, classes in complaint.subjects for cls in classes}
    if flawed == {"None"} and not any(may_be_plain_none(head, subject) for subject, _ in complaint.subjects):
        return False
    if not _runs_anew(patch, complaint):
        return False
    if "function" in flawed and any(_reads_a_property(head, subject) for subject, _ in complaint.subjects):
        return False
    if complaint.kind in _ABOUT_CALLS and not call_verdict(head, complaint):
        return False
    if complaint.kind == "attribute" and not may_lack_attribute(head, complaint):
        return False
    return not _is_guarded(head, complaint) and not may_be_data(head, module_of(node).path)


def _reads_a_property(program: Program, subject: ast.expr) -> bool:
    """The checker loses a `@property` that stands above a decorator without annotations."""
    sources = [
        node for node in (subject, *sources_of(program, subject, depth=2)) if isinstance(node, ast.Attribute)
    ]
    return any(
        symbol.is_property and symbol.decorators[1:] for node in sources for symbol in program.named(node)
    )


def is_library_fault(patch: Patch, complaint: Complaint) -> bool:
    """The same, for what the checker says once it sees the installed packages."""
    return (
        _runs_anew(patch, complaint)
        and not _is_guarded(patch.head, complaint)
        and not may_be_data(patch.head, module_of(complaint.node).path)
        and _library_verdict(patch, complaint) is not None
    )


def vetted(patch: Patch, heard: list[Heard]) -> Iterator[tuple[str, Evidence]]:
    """The pattern and the evidence of each complaint that stands. A slip that repeats is told once."""
    told = set()
    for complaint, types, sees_libraries in heard:
        node, holder = complaint.node, holder_of(complaint.node)
        if any(
            len(classes_in(written)) < len(split_outside_brackets(written, " | "))
            for written in types
            if "tuple[" in written
        ):
            continue  # of several lengths, one may fit
        classes = [classes_in(written) for written in types]
        if not sees_libraries:
            verdict = _verdict(patch.head, complaint, classes)
        else:
            verdict = _library_verdict(patch, complaint) if _is_of_one_class(classes) else None
        cause = _cause(patch, complaint)
        if verdict is None or cause is None or (holder, verdict.message) in told:
            continue
        told.add((holder, verdict.message))
        suggested = re.findall(r"Did you mean `([a-z]\w*)`", complaint.diagnostic.text)
        hint, edits = correction(node, _spelled(node), [*verdict.known, *suggested])
        pattern, since = verdict.pattern, ""
        if cause is not holder:
            pattern, since = verdict.after_a_change or pattern, f", since the patch changes {cause.qualname}"
        level: Level = "error" if verdict.is_proved else _level(patch.head, complaint)
        yield (
            pattern,
            Evidence(node, verdict.message + since + hint, cause, at_most=level, edits=edits, gives_way=True),
        )


def _verdict(program: Program, complaint: Complaint, classes: list[set[str]]) -> Verdict | None:
    if complaint.kind == "member":
        return _member_verdict(program, complaint)
    if complaint.kind not in _ABOUT_CALLS:
        return value_verdict(program, complaint, classes)
    return call_verdict(program, complaint) if _is_of_one_class(classes) else None


def _is_of_one_class(classes: list[set[str]]) -> bool:
    """A receiver of another class may have another member."""
    return all(len(whole - {"None", UNKNOWN}) == 1 for whole in classes)


@memoized
def _library_verdict(patch: Patch, complaint: Complaint) -> Verdict | None:
    from blastradius.rules.broken_code.witness.library_uses import library_verdict

    return library_verdict(patch, complaint)


def _runs_anew(patch: Patch, complaint: Complaint) -> bool:
    node = complaint.node
    runs = not in_annotation(node) and not is_for_type_checkers(node) and is_reachable(node)
    return runs and _cause(patch, complaint) is not None


def _member_verdict(program: Program, complaint: Complaint) -> Verdict | None:
    """For the standard library, whose stubs leave private names out. Our own rules judge the project's."""
    module, name = complaint.name, _spelled(complaint.node)
    # A stub also leaves out the modules that a module imports.
    is_imported_there = name in STANDARD_MODULES and complaint.diagnostic.kind != "missing-import"
    is_private = name.startswith("_") or "._" in f".{module}" or module.startswith(_WITHOUT_STUBS)
    if is_private or is_imported_there or module.partition(".")[0] not in STANDARD_MODULES:
        return None
    is_relative = getattr(statement_of(complaint.node), "level", 0)
    if is_relative or program.layout.is_first_party(module, module_of(complaint.node).path):
        return None
    python = "Python {}.{}".format(*checked_version(program, module_of(complaint.node).path))
    if complaint.diagnostic.kind == "missing-import":
        return Verdict("library-api-misuse", f"{python} has no module {module}")
    message = f"in {python}, the module {module} has no '{name}'"
    return (
        None
        if assigned_on(program, name)
        else Verdict("library-api-misuse", message, tuple(standard_names(module)))
    )


def _spelled(node: ast.AST) -> str:
    return getattr(node, "attr", None) or getattr(node, "arg", None) or getattr(node, "name", "")


def _is_for_another_setup(clause: ast.AST) -> bool:
    """Whether it handles a failed import, as where an older Python or library has the name elsewhere."""
    names = class_names(clause.type) if isinstance(clause, ast.ExceptHandler) and clause.type else ()
    return not {"ImportError", "ModuleNotFoundError"}.isdisjoint(names)


def _is_guarded(program: Program, complaint: Complaint) -> bool:
    node = complaint.node
    if expects(program, node, *_ERRORS) or (
        isinstance(node, ast.Attribute) and expects_missing(program, node, node.attr)
    ):
        return True
    if isinstance(node, ast.Call) and is_excused(program, node):
        return True
    if isinstance(node, ast.alias) and any(_is_for_another_setup(above) for _, above in ancestors(node)):
        return True
    asked = [part for test, _ in conditions_at(node) for part in ast.walk(test)]
    if any(re.search("(?i)version|platform|py[23]", real_name(part)) for part in asked):
        return True
    # `if token == "(":` makes the checker take a node with its own `__eq__` for a string.
    compared = [
        part.left
        for part in asked
        if isinstance(part, ast.Compare) and isinstance(part.ops[0], ast.Eq | ast.NotEq | ast.In | ast.NotIn)
    ]
    subjects = (
        [node.value] if isinstance(node, ast.Attribute) else [subject for subject, _ in complaint.subjects]
    )
    return any(
        is_shape_checked(subject) or structure_key(subject) in map(structure_key, compared)
        for subject in subjects
    )


def _cause(patch: Patch, complaint: Complaint) -> Symbol | None:
    """The symbol itself for new code. Old code needs a changed symbol that it names."""
    node, holder = complaint.node, holder_of(complaint.node)
    subjects = [
        source
        for subject, _ in complaint.subjects
        for source in (subject, *sources_of(patch.head, subject, depth=2))
    ]
    named = {real_name(part) for root in (node, *subjects) for part in ast.walk(root)} | {
        *complaint.name.split(".")
    }
    change = patch.change_of(holder)
    is_edited = (change and (change.changes_behaviour or change.kind == "added")) or (
        holder.kind == "module" and module_of(node).path in patch.changed_paths
    )
    if is_edited and not patch.counterpart_node(statement_of(node)):
        return holder
    changes = [
        other
        for other in patch.source_changes
        if other.base
        and (other.base.name in named or _sets_one_of(other, holder, named))
        and other is not change
        and (other.head is None or other.kind != "modified" or other.changes_behaviour)
    ]
    return changes[0].symbol if changes else holder if is_edited else None


def _sets_one_of(change: SymbolChange, reader: Symbol, names: set[str]) -> bool:
    """Whether a method of the reader's class gives one of these attributes another value."""
    is_peer = reader.owner is not None and change.symbol.owner is reader.owner
    return is_peer and any(
        isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and node.attr in names
        for node in nodes_among(change.added)
    )


def _level(program: Program, complaint: Complaint) -> Level:
    """An error where our own reading of the value shows the same failure."""
    if complaint.kind not in ("attribute", "operation") or len(complaint.subjects) != 1:
        return "warning"
    subject = complaint.subjects[0][0]
    uses, shapes = result_uses(subject), shapes_of(program, subject)
    is_written = all(not in_annotation(shape.node) and shape.cls is None for shape in shapes)
    return (
        "error"
        if is_written
        and all(failure(program, use, shape, 0) for use in uses[:1] for shape in shapes)
        and uses
        else "warning"
    )
