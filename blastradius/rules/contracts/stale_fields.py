"""Fields that records and models lost or gained, and the dicts and calls that spell fields out."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.diff.patch import Patch
from blastradius.frameworks.orm.models import model_of
from blastradius.frameworks.records import Record, record_of, style_of_base
from blastradius.rules.contracts.lost_names import Lost
from blastradius.rules.contracts.replacements import replacements
from blastradius.semantic.inference.values import ClassValue, Instance
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.word_search import nodes_near
from blastradius.syntax.ancestry import parent, symbol_of
from blastradius.syntax.nodes import argument, string_of
from blastradius.syntax.qualified import keys_in, refers_to
from blastradius.syntax.symbols import Symbol

_COPY_WITH = ("dataclasses.replace", "copy.replace", "attrs.evolve")
_VALIDATORS = keys_in("pydantic", "validator field_validator field_serializer")


class RecordChange(NamedTuple):
    # The head's class.
    cls: Symbol
    old: Record
    new: Record


@memoized
def record_changes(patch: Patch) -> list[RecordChange]:
    """The records whose fields may differ, and their subclasses."""
    found = []
    for replaced in replacements(patch):
        if replaced.new.kind == "class" and record_of(patch.head, replaced.new):
            for cls in (replaced.new, *patch.head.classes.subclasses(replaced.new)):
                earlier = patch.counterpart(cls)
                old, new = earlier and record_of(patch.base, earlier), record_of(patch.head, cls)
                found += [RecordChange(cls, old, new)] if old and new else []
    return list({change.cls: change for change in found}.values())


def was_column(patch: Patch, lost: Lost) -> bool:
    cls = _earlier_class(patch, lost)
    model = model_of(patch.base, cls) if cls else None
    if model is None or model.is_plain_record:
        return False
    return lost.name in model.columns or lost.name in model.relations


def was_field(patch: Patch, lost: Lost) -> bool:
    cls = _earlier_class(patch, lost)
    record = record_of(patch.base, cls) if cls else None
    return (record is not None and lost.name in record.fields) or was_column(patch, lost)


def has_new_library_base(patch: Patch, cls: Symbol) -> bool:
    """Whether the head's class gained a base from outside, which may declare what the class gave up."""
    earlier = patch.counterpart(cls)
    had = patch.base.classes.outside_bases(earlier) if earlier else []
    return any(base not in had and not style_of_base(base) for base in patch.head.classes.outside_bases(cls))


def other_mentions(program: Program, cls: Symbol, name: str) -> Iterator[tuple[ast.AST, bool]]:
    """What names a field beside reads and constructor calls, each with whether it fails without the field."""
    paths = program.files.containing(name)
    for module in program.files.modules(sorted(paths)):
        for node in nodes_near(module, name):
            for subject, fails in _subject_of(node, name):
                values = program.values(subject) if isinstance(subject, ast.expr) else [ClassValue(subject)]
                classes = [value.symbol for value in values if isinstance(value, Instance | ClassValue)]
                ours = [symbol for symbol in classes if program.classes.is_subclass(symbol, cls)]
                if ours and not any(program.classes.has(symbol, name) for symbol in classes):
                    yield node, fails and len(ours) == len(values)


def _earlier_class(patch: Patch, lost: Lost) -> Symbol | None:
    return patch.counterpart(lost.cls) if lost.cls and lost.symbol.kind == "variable" else None


def _subject_of(node: ast.AST, name: str) -> Iterator[tuple[ast.expr | Symbol, bool]]:
    above = parent(node)
    if isinstance(node, ast.keyword) and node.arg == name and isinstance(above, ast.Call):
        if refers_to(above, *_COPY_WITH) and above.args:
            yield above.args[0], True
        elif isinstance(above.func, ast.Attribute) and above.func.attr == "_replace":
            yield above.func.value, True
    elif isinstance(node, ast.MatchClass) and name in node.kwd_attrs:
        yield node.cls, False
    elif isinstance(node, ast.Attribute) and node.attr == name and isinstance(node.ctx, ast.Store):
        yield node.value, False
    elif string_of(node) == name:
        yield from _subject_of_string(node, above)


def _subject_of_string(node: ast.AST, above: ast.AST | None) -> Iterator[tuple[ast.expr | Symbol, bool]]:
    if isinstance(above, ast.Subscript):
        yield above.value, False  # nothing keeps a dict from holding the key all the same
    elif isinstance(above, ast.Call) and refers_to(above, *_VALIDATORS):
        if argument(above, "check_fields") is None:
            yield symbol_of(node), True
    elif isinstance(above, ast.Call) and isinstance(above.func, ast.Attribute) and above.func.attr == "get":
        if above.args[0] is node:
            yield above.func.value, False
    elif isinstance(above, ast.Dict) and node in above.keys and (update := parent(above)):
        method = getattr(parent(update), "func", None)
        if getattr(update, "arg", "") == "update" and isinstance(method, ast.Attribute):
            yield method.value, False
