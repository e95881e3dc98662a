"""The places where code passes, reads or names one attribute of a model."""

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Literal, NamedTuple

from blastradius.frameworks.orm.attributes import ANNOTATING, is_supplied
from blastradius.frameworks.orm.declared_paths import declared_paths
from blastradius.frameworks.orm.field_paths import FieldPath, Hop, follow
from blastradius.frameworks.orm.migration_paths import may_be_migration
from blastradius.frameworks.orm.models import Model, model_of
from blastradius.frameworks.orm.queries import configured_by, model_class, row_of
from blastradius.frameworks.orm.query_paths import path_in_query
from blastradius.model.grades import Confidence
from blastradius.semantic.inference.values import GUESS, UNKNOWN, ClassValue, Instance
from blastradius.semantic.layout import nearest_first
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import chunk_of, symbol_of
from blastradius.syntax.nodes import start, string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Module, Symbol

# `listed` is a name in `Meta.fields`, an admin list or the like.
ColumnUseKind = Literal["passed", "read", "written", "queried", "listed"]


class ColumnUse(NamedTuple):
    # The keyword, attribute, string or assigned name.
    node: ast.AST
    kind: ColumnUseKind
    # `certain` if the code is sure to be about this model and to fail without the column.
    confidence: Confidence
    # None for an attribute.
    path: FieldPath | None = None

    @property
    def is_ignored(self) -> bool:
        return self.path is not None and self.path.is_ignored


@memoized
def paths_at(program: Program, node: ast.AST) -> list[FieldPath]:
    """The field paths that a keyword, a string or a class variable's name spells."""
    if path := _factory_field(program, node) if isinstance(node, ast.Name) else path_in_query(program, node):
        return [path]
    return declared_paths(program, node)


@memoized
def column_uses(program: Program, cls: Symbol, name: str) -> list[ColumnUse]:
    """`cls` is a model of this program, which need not have the column any more. Migrations are left out.

    A property that took the column's name serves attributes and constructors, and so only queries count then.
    """
    model = model_of(program, cls)
    if model is None:
        return []
    paths = [path for path in candidate_files(model, name) if name in program.files.module(path).text]
    kept = program.cuts.first(paths, "many", f"files that may use the column {cls.name}.{name}")
    nodes = (node for module in program.files.modules(sorted(kept)) for node in nodes_spelling(module, name))
    return [use for node in nodes for use in uses_at(model, name, node)]


def uses_at(model: Model, name: str, node: ast.AST) -> Iterator[ColumnUse]:
    """How a node that spells the name uses the model's attribute, if it does."""
    if isinstance(node, ast.Attribute):
        yield from filter(None, [_attribute(model, node)])
        return
    for path in paths_at(model.program, node):
        if any(hop.name == name and _is_ours(model, hop) for hop in follow(path)):
            yield ColumnUse(node, path.kind, path.confidence, path)


def candidate_files(model: Model, name: str) -> list[str]:
    """The index has whole words only, so `name__gt` is found through the models that lead to it."""
    program, home = model.program, model.symbol.path
    neighbours = [other for other, _ in model.referrers]
    neighbours += filter(None, map(model.target, model.relations.values()))
    subclasses = program.classes.subclasses(model.symbol)
    naming = {
        path for symbol in (model.symbol, *subclasses) for path in program.files.containing(symbol.name)
    }
    near = {path for neighbour in neighbours for path in program.files.containing(neighbour.name)}
    paths = [
        path
        for path in naming | near | program.files.containing(name)
        if not may_be_migration(path)
        if not program.layout.is_test(home) or path.startswith(model.app_folder)
    ]
    program.files.read_ahead(paths)
    return sorted(nearest_first(paths, home), key=lambda path: path not in naming)


def chunks_spelling(module: Module, name: str) -> list[int]:
    """The chunks, by number, that have the name as a word or as a part of a path."""
    word, ends = _as_part(name), module.outline.chunk_ends
    lines = (at for at, line in enumerate(module.lines, 1) if name in line and word.search(line))
    return [
        number for number in dict.fromkeys(bisect_left(ends, line) for line in lines) if number < len(ends)
    ]


def nodes_spelling(module: Module, name: str, chunks: list[int] | None = None) -> Iterator[ast.AST]:
    """The attributes, keywords, strings and assigned names that spell it, whole or as a part of a path."""
    word = _as_part(name)
    for number in chunks_spelling(module, name) if chunks is None else chunks:
        yield from sorted(
            (node for node in module.chunk(number).nodes if word.search(_text(node))), key=start
        )


def _as_part(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?:\b|(?<=__)){re.escape(name)}(?:\b|__)")


def _text(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return "" if "__" in node.attr else node.attr
    if isinstance(node, ast.Name):
        return node.id if isinstance(node.ctx, ast.Store) else ""
    return (node.arg if isinstance(node, ast.keyword) else string_of(node)) or ""


def _is_ours(model: Model, hop: Hop) -> bool:
    """Whether the name means our column there or nothing, and not what a subclass or the ORM supplies."""
    if not model.program.classes.is_subclass(hop.model.symbol, model.symbol):
        return False
    own = model.columns.get(hop.name) or model.relations.get(hop.name)
    return hop.problem == "missing" or (own is not None and own.symbol is hop.symbol)


def _has_or_lacks(model: Model, holder: Model | None, name: str) -> bool:
    """`_is_ours`, for an attribute of a row."""
    if holder is None:
        return False
    member = model.program.classes.lookup(holder.symbol, name)
    is_missing = member is None and not is_supplied(holder, name)
    return _is_ours(model, Hop(holder, name, member, problem="missing" if is_missing else None))


def _attribute(model: Model, node: ast.Attribute) -> ColumnUse | None:
    program, name = model.program, node.attr
    holder = model_class(program, node.value) or row_of(program, node.value)
    if holder is None or not _has_or_lacks(model, holder, name):
        return None
    if not isinstance(node.ctx, ast.Load):
        return ColumnUse(node, "written", "likely")
    calls = (inner for inner in chunk_of(node).nodes if isinstance(inner, ast.Call))
    annotations = (call for call in calls if real_name(call) in ANNOTATING and not model.orm.has_session)
    if any(keyword.arg == name for call in annotations for keyword in call.keywords):
        return None
    values = [value for value in program.values(node.value) if value is not GUESS]
    classes = [value.symbol for value in values if isinstance(value, Instance | ClassValue)]
    is_sure = (
        classes
        and UNKNOWN not in values
        and all(_has_or_lacks(model, model_of(program, cls), name) for cls in classes)
    )
    is_set = any(name in cls.stores for cls in program.classes.lineage(holder.symbol)) or any(
        isinstance(inner, ast.Attribute) and isinstance(inner.ctx, ast.Store)
        for inner in chunk_of(node).named[name]
    )
    is_dynamic = is_set or program.classes.lookup(holder.symbol, "__getattr__")
    return ColumnUse(node, "read", "certain" if is_sure and not is_dynamic else "likely")


def _factory_field(program: Program, node: ast.Name) -> FieldPath | None:
    cls = symbol_of(node)
    if cls.kind != "class" or not program.classes.inherits(
        cls, "DjangoModelFactory", "SQLAlchemyModelFactory"
    ):
        return None
    model = configured_by(program, cls)
    return FieldPath(node, model, (node.id,), "keyword", "passed", "possible") if model else None
