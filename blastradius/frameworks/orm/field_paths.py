"""The one resolver of paths such as `author__name` and `author.name`, from model to model."""

import ast
from typing import Literal, NamedTuple

from blastradius.frameworks.members import lacks
from blastradius.frameworks.orm.attributes import (
    is_added_by_queries,
    is_implicit_field,
    is_supplied,
    key_behind,
    may_come_from_a_library,
)
from blastradius.frameworks.orm.library_bases import is_fully_known, is_library_field, is_user_model
from blastradius.frameworks.orm.models import Model, model_of
from blastradius.frameworks.orm.reverse import has_computed_reverses, reverse_named
from blastradius.model.grades import CONFIDENCES, Confidence
from blastradius.semantic.definitions import declared_value
from blastradius.semantic.inference.values import Instance
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import Span, span_of, text_of
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import string_of
from blastradius.syntax.qualified import qualified_name, real_name
from blastradius.syntax.symbols import Symbol

# A `lookup` and a `join` (`select_related`) name fields, as a query does. The others name attributes:
# those of a row, those that `prefetch_related` follows, or those that a constructor takes.
Mode = Literal["lookup", "join", "attribute", "prefetch", "keyword"]
Problem = Literal["missing", "no-relation", "no-lookup"]

LOOKUPS = frozenset(
    "exact iexact contains icontains in gt gte lt lte startswith istartswith endswith iendswith range isnull "
    "regex iregex date year iso_year month day week week_day iso_week_day quarter time hour minute second "
    "search unaccent trigram_similar trigram_word_similar trigram_strict_word_similar "
    # An aggregate without a keyword is named like `book__count`.
    "count sum avg min max stddev variance".split()
)
_SCALARS = "Char Text Slug Email URL Integer Boolean Float Decimal Date DateTime Time UUID".split()


class FieldPath(NamedTuple):
    # The string, the keyword, or the name of a declared field that stands for the model's own.
    node: ast.AST
    model: Model
    names: tuple[str, ...]
    mode: Mode
    kind: Literal["passed", "queried", "listed"]
    # That the code fails without the field. If only `possible`, it matters only that it once named one.
    confidence: Confidence = "certain"
    # Where the first name starts in the string, and what parts the names.
    offset: int = 0
    separator: str = "__"
    # Whether the rows are sure to be of this very model, and to carry no annotations from elsewhere.
    is_bare: bool = False
    # Whether the library passes over a name that it does not know.
    is_ignored: bool = False

    def span_at(self, position: int) -> Span | None:
        """Where one of the names is written; None if the string is not written in one plain piece."""
        span, text = span_of(self.node), string_of(self.node)
        if text is not None and (text_of(self.node)[1:-1] != text or span.line != span.end_line):
            return None
        before = sum(len(name) + len(self.separator) for name in self.names[:position])
        column = span.column + (text is not None) + self.offset + before
        return Span(span.path, span.line, column, span.line, column + len(self.names[position]))


class Hop(NamedTuple):
    """One name of a path, and the model that it is asked of."""

    model: Model
    name: str
    # What declares it; None if a library does, or nothing.
    symbol: Symbol | None = None
    leads_to: Model | None = None
    problem: Problem | None = None


class Fault(NamedTuple):
    path: FieldPath
    position: int
    hop: Hop
    confidence: Confidence


def follow(path: FieldPath) -> list[Hop]:
    """A hop for each name, up to the first that fails or that leads where we cannot see."""
    hops: list[Hop] = []
    for name in path.names:
        last = hops[-1] if hops else None
        model = last.leads_to if last else path.model
        if last and model is None:
            is_wrong = path.mode == "lookup" and not last.problem and _refuses_lookup(last, name)
            return [*hops, Hop(last.model, name, problem="no-lookup")] if is_wrong else hops
        assert model is not None
        hop = _field(model, name) if path.mode in ("lookup", "join") else _attribute(model, name, path.mode)
        if last and hop.problem and path.mode == "lookup" and _is_lookup(model.program, name):
            break
        if path.mode in ("join", "prefetch") and _cannot_be_followed(hop, path.mode):
            hop = hop._replace(problem="no-relation", leads_to=None)
        hops.append(hop)
    return hops


def fault_in(path: FieldPath) -> Fault | None:
    """Where the path leads nowhere."""
    hops = follow(path)
    if not hops or not hops[-1].problem:
        return None
    hop, is_first = hops[-1], len(hops) == 1
    model, name, program = hop.model, hop.name, hop.model.program
    doubts = [path.confidence]
    if hop.problem == "no-lookup":
        doubts.append("likely")
    elif is_first and not path.is_bare and _a_subclass_has(path):
        return None
    if hop.problem == "missing":
        may_be_annotated = path.mode in ("attribute", "prefetch") or (is_first and not path.is_bare)
        if may_be_annotated and is_added_by_queries(model, name):
            if path.mode in ("attribute", "prefetch"):
                return None
            doubts.append("possible")
        if path.mode in ("attribute", "prefetch") and not lacks(program, Instance(model.symbol), name):
            doubts.append("possible")
        if not is_fully_known(model) or model.is_abstract:
            doubts.append("possible")
        elif is_user_model(model) or has_computed_reverses(model):
            doubts.append("likely")
    return Fault(path, len(hops) - 1, hop, max(doubts, key=CONFIDENCES.index))


def _field(model: Model, name: str) -> Hop:
    column = model.columns.get(name) or key_behind(model, name)
    if column:
        relation = model.relations.get(column.name)
        return Hop(model, name, column.symbol, model.target(relation) if relation else None)
    if is_implicit_field(model, name) or is_library_field(model, name):
        return Hop(model, name)
    member = model.program.classes.lookup(model.symbol, name)
    # `GenericRelation`, `TaggableManager` and whatever a helper makes may all be fields.
    if member and member.kind == "variable" and not isinstance(declared_value(member), ast.Constant):
        return Hop(model, name, member)
    if reverse := reverse_named(model, name, in_query=True):
        return Hop(model, name, reverse.symbol, None if reverse.source.is_abstract else reverse.source)
    return Hop(model, name, problem=None if may_come_from_a_library(model, name) else "missing")


def _attribute(model: Model, name: str, mode: Mode) -> Hop:
    classes = model.program.classes
    if relation := model.relations.get(name):
        is_followed = relation.kind == model.orm.row_relation or mode == "prefetch"
        return Hop(model, name, relation.symbol, model.target(relation) if is_followed else None)
    if classes.has(model.symbol, name) or classes.lookup(model.symbol, "__getattr__") or name[:2] == "__":
        return Hop(model, name, classes.lookup(model.symbol, name))
    if key := key_behind(model, name):
        return Hop(model, name, key.symbol)
    if reverse := reverse_named(model, name, in_query=False):
        is_followed = (reverse.is_single or mode == "prefetch") and not reverse.source.is_abstract
        return Hop(model, name, reverse.symbol, reverse.source if is_followed else None)
    is_there = is_supplied(model, name) or may_come_from_a_library(model, name)
    return Hop(model, name, problem=None if is_there else "missing")


def _cannot_be_followed(hop: Hop, mode: Mode) -> bool:
    column, relation = hop.model.columns.get(hop.name), hop.model.relations.get(hop.name)
    if relation:
        return mode == "join" and relation.kind == "many-to-many"
    if column:
        return qualified_name(column.call).startswith("django.")
    reverse = reverse_named(hop.model, hop.name, in_query=True) if mode == "join" and hop.leads_to else None
    return bool(reverse and reverse.target and not reverse.is_single)


def _is_lookup(program: Program, name: str) -> bool:
    if name in LOOKUPS:
        return True
    files = program.files
    registering = files.containing("register_lookup") | files.containing("lookup_name")
    spellings = (name, name.capitalize())  # `register_lookup(Length)` adds `length`
    contexts = (WordContext.AFTER_QUOTE, WordContext.IMPORTED, WordContext.AFTER_DOT)
    return any(registering & files.containing(spelling, *contexts) for spelling in spellings)


def _refuses_lookup(hop: Hop, name: str) -> bool:
    """Only of Django's own scalar fields do we know all lookups."""
    column = hop.model.columns.get(hop.name)
    if not column or not qualified_name(column.call).startswith("django.db."):
        return False
    kind = real_name(column.call).removesuffix("Field")
    return (kind in _SCALARS or kind.endswith("Integer")) and not _is_lookup(hop.model.program, name)


def _a_subclass_has(path: FieldPath) -> bool:
    program = path.model.program
    below = (model_of(program, cls) for cls in program.classes.subclasses(path.model.symbol))
    first = path._replace(names=path.names[:1])
    return any(model and not follow(first._replace(model=model))[0].problem for model in below)
