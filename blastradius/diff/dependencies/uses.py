"""Holds one node of the project against both releases."""

import ast
from collections.abc import Sequence

from blastradius.diff.dependencies.attributes import is_supplied, judge_attribute
from blastradius.diff.dependencies.calls import judge_call
from blastradius.diff.dependencies.module_members import look_up, of_module
from blastradius.diff.dependencies.names import compared, judge_dotted, with_new_home
from blastradius.diff.dependencies.verdict import Verdict
from blastradius.diff.dependencies.view import View, Views
from blastradius.semantic.inference.values import (
    UNKNOWN,
    ModuleValue,
)
from blastradius.semantic.library_roots import is_library
from blastradius.syntax.ancestry import module_of, parent
from blastradius.syntax.nodes import import_source
from blastradius.syntax.symbols import Symbol


def judge(views: Views, node: ast.AST, asks_callers: bool) -> Verdict | None:
    """None if it is no use of a library in view. `asks_callers` lets a parameter be what they pass."""
    if isinstance(node, ast.alias):
        return _import(views, node)
    if isinstance(node, ast.Attribute):
        return judge_attribute(views, node, asks_callers)
    return _name(views, node) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) else None


def judge_path(views: Views, parts: Sequence[str], modules: int, importer: str) -> Verdict | None:
    """`judge_dotted`, with the new home of a name that is gone."""
    verdict = judge_dotted(views, parts, modules, importer)
    if verdict and verdict.outcome == "broken" and views.old and verdict.name.count(".") == len(parts) - 1:
        return with_new_home(views, verdict, look_up(views.old, parts, modules, importer).member)
    return verdict


def _import(views: Views, alias: ast.alias) -> Verdict | None:
    statement, importer = parent(alias), module_of(alias).path
    source = import_source(statement) if isinstance(statement, ast.ImportFrom) else alias.name
    parts = source.split(".")
    if source.startswith(".") or views.new.program.layout.is_first_party(source, importer):
        return None
    named = [alias.name] if isinstance(statement, ast.ImportFrom) and alias.name != "*" else []
    verdict = judge_path(views, [*parts, *named], len(parts), importer)
    if verdict is None or verdict.outcome not in ("broken", "deprecated"):
        return None
    if named and verdict.name == f"{source}.{alias.name}" and is_supplied(views.new, alias, alias.name, True):
        return None
    if named and views.old and verdict.name != f"{source}.{alias.name}":  # the whole module went
        before = look_up(views.old, [*parts, *named], len(parts), importer).member
        moved = with_new_home(views, verdict._replace(name=alias.name), before)
        return verdict._replace(new_home=moved.new_home)
    return verdict


def _name(views: Views, node: ast.Name) -> Verdict | None:
    before, after = (view.program.values(node) if view else () for view in views)
    if verdict := judge_call(views, node, before, after):
        return verdict
    old, new = (_library_symbol(view, node) for view in views)
    if views.old and old and not new and not module_of(node).symbol(node.id):  # it came by `import *`
        if after == (UNKNOWN,) and not views.new.holding(node.id):
            return Verdict("broken", old.path, node.id, "is gone", old, raises="NameError")
    if new is None:
        return None
    holder = ModuleValue.of(new.path)
    earlier = of_module(views.old, ModuleValue.of(old.path), old.name) if views.old and old else None
    return compared(views, earlier, of_module(views.new, holder, new.name), new.path, new.name)


def _library_symbol(view: View | None, node: ast.Name) -> Symbol | None:
    named = view.program.named(node) if view else []
    return next((symbol for symbol in reversed(named) if is_library(symbol.path)), None)
