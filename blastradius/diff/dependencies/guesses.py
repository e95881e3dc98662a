"""Breaks of an attribute whose holder is not known in both releases. None of them is a proof."""

import ast
import builtins
import re

from blastradius.diff.dependencies.verdict import Verdict
from blastradius.diff.dependencies.view import Views
from blastradius.frameworks.members import assigned_on
from blastradius.semantic.inference.values import (
    External,
    Values,
)
from blastradius.semantic.library_roots import is_library
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import call_of, module_of
from blastradius.syntax.facts.words import WordContext

_PLAIN_RESULT = re.compile(r"builtins\.(str|bytes|int|float|bool)\(\)")


def plain_kind(values: Values) -> str:
    """`str` for what can only be text, and so on."""
    found = (
        _PLAIN_RESULT.fullmatch(values[0].name)
        if len(values) == 1 and isinstance(values[0], External)
        else None
    )
    return found[1] if found else ""


def on_plain_result(views: Views, node: ast.Attribute, receivers: list[Values]) -> Verdict | None:
    """A function that now says it returns text or a number, which lacks the attribute."""
    kind = plain_kind(receivers[1])
    if not kind or receivers[0] == receivers[1] or not views.old:
        return None
    source, *others = sources_of(views.new.program, node.value)
    if others or hasattr(getattr(builtins, kind), node.attr) or not isinstance(source, ast.Call):
        return None
    callees = views.new.program.callees(source)
    if len(callees) != 1 or not is_library((new := callees[0].symbol).path):
        return None
    text = f"returns {kind} now, which has no '{node.attr}'"
    return Verdict("broken", new.path, f"{new.qualname}()", text, views.old.counterpart(new), new, False)


def by_name_alone(views: Views, node: ast.Attribute) -> Verdict | None:
    """A method that is called on something unknown, and whose telling name only a public class had."""
    name = node.attr
    is_telling = "_" in name.strip("_") or len(name) > 6
    verdict = lost_with_its_name(views, name) if is_telling and call_of(node) else None
    if verdict is None or not (verdict.old and verdict.old.function) or verdict.name.startswith("_"):
        return None
    top = views.new.program.layout.module_name(verdict.path).partition(".")[0]
    is_imported = any(re.split("[.:]", source)[0] == top for source in module_of(node).outline.imports)
    return verdict._replace(text="is gone, and this looks like a call of it") if is_imported else None


def lost_with_its_name(views: Views, name: str) -> Verdict | None:
    """A member of some class, whose name neither the new release nor the project has."""
    program = views.new.program
    if not views.old or program.files.containing(name, WordContext.DEFINED) or views.new.holding(name):
        return None
    members = [symbol for symbol in views.old.definitions(name) if symbol.owner]
    old = min(members, key=lambda it: (it.qualname.startswith("_"), not it.function), default=None)
    if old is None or assigned_on(program, name):
        return None
    return Verdict("broken", old.path, old.qualname, "is gone", old, is_proved=False)
