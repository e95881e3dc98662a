"""The names that a relation gives to the model at its other end."""

import ast
from collections.abc import Iterator
from posixpath import dirname
from typing import NamedTuple

from blastradius.frameworks.orm.migration_paths import is_in_history
from blastradius.frameworks.orm.models import RELATION_WORDS, Model, model_of
from blastradius.semantic.constants import string_value
from blastradius.semantic.definitions import declared_value
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import argument, is_none, is_true
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Symbol


class Reverse(NamedTuple):
    # The model that declares the relation, and its field; for a child table, its class.
    source: Model
    symbol: Symbol
    # None if it is not in the repository, or cannot be told.
    target: Model | None
    # The attribute, and the name in a query. Either is empty if there is none.
    accessor: str
    query_name: str
    is_single: bool = False


@memoized
def reverses_from(program: Program, model: Model) -> list[Reverse]:
    """What the model's relations add to other models."""
    if model.orm.has_session:
        return [
            Reverse(model, relation.symbol, model.target(relation), name, name)
            for relation in model.relations.values()
            if (name := string_value(program, _backref(relation.call)))
        ]
    found = [*_generic_relations(model)]
    for relation in model.relations.values():
        if relation.name not in model.own_columns:
            continue
        written = argument(relation.call, "related_name")
        named = _filled(model, _default_name(model) if written is None or is_none(written) else written)
        is_single, lower = _is_one_to_one(model, relation.call), model.name.lower()
        asked = _filled(model, argument(relation.call, "related_query_name"))
        accessor = named or (lower if is_single else f"{lower}_set")
        names = ("", asked) if named.endswith("+") else (accessor, asked or named or lower)
        found.append(Reverse(model, relation.symbol, model.target(relation), *names, is_single))
    if not is_true(model.meta("proxy")):
        lower = model.name.lower()
        found += [Reverse(model, model.symbol, above, lower, lower, True) for above in parent_tables(model)]
    return found


def parent_tables(model: Model) -> list[Model]:
    """The concrete models that it inherits from."""
    above = (model_of(model.program, cls) for cls in model.program.classes.lineage(model.symbol)[1:])
    return [parent for parent in above if parent and not parent.is_abstract]


def reverse_named(model: Model, name: str, in_query: bool) -> Reverse | None:
    """The relation of another model that gives this one the name."""
    program = model.program
    quoting = program.files.containing(name, WordContext.AFTER_QUOTE)
    by_constant = name.upper()
    for cls in model_classes(program, model.symbol.path):
        is_candidate = cls.name.lower() in name or cls.path in quoting or cls.module.symbol(by_constant)
        source = model_of(program, cls) if is_candidate and _may_give(cls, name) else None
        for reverse in reverses_from(program, source) if source else ():
            if name == (reverse.query_name if in_query else reverse.accessor) and _arrives(reverse, model):
                return reverse
    return None


def has_computed_reverses(model: Model) -> bool:
    """Whether a relation leads here under a name that is not written out."""
    return any(
        written and not is_none(written) and not string_value(model.program, written)
        for _, relation in model.referrers
        for written in (argument(relation.call, "related_name"), _backref(relation.call))
    )


def model_classes(program: Program, near: str) -> list[Symbol]:
    """The classes of the files that may declare models. Of the tests, only those beside the file `near`."""
    return _model_classes(program, dirname(near) if program.layout.is_test(near) else None)


@memoized
def _model_classes(program: Program, test_folder: str | None) -> list[Symbol]:
    files = program.files
    paths = {path for word in (*RELATION_WORDS, "GenericRelation") for path in files.containing(word)}
    paths |= {path for path in files.blobs if "models" in path}
    wanted = [
        path
        for path in sorted(paths)
        if not is_in_history(path) and (not program.layout.is_test(path) or dirname(path) == test_folder)
    ]
    return [cls for module in files.modules(wanted) for cls in module.symbols_of_kind("class")]


def _may_give(cls: Symbol, name: str) -> bool:
    """A test of the text, which spares the parsing of most classes."""
    if cls.name.lower() in name:
        return True
    lines = cls.module.lines[cls.main.line - 1 : cls.end_line] if cls.main else []
    return any(name in line or name.upper() in line for line in lines)


def _arrives(reverse: Reverse, model: Model) -> bool:
    target, lineage = reverse.target, model.program.classes.lineage(model.symbol)
    if target is None or (reverse.source.is_abstract and target is reverse.source):
        return True
    ends = [target, *(parent_tables(target) if is_true(target.meta("proxy")) else ())]
    return any(end.symbol in lineage for end in ends)


def _backref(call: ast.Call) -> ast.expr | None:
    written = argument(call, "backref")
    return argument(written, "name", 0) if isinstance(written, ast.Call) else written


def _default_name(model: Model) -> ast.expr | None:
    above = (model_of(model.program, cls) for cls in model.program.classes.lineage(model.symbol))
    names = (own.meta("default_related_name") for own in above if own and (own is model or own.is_abstract))
    return next(filter(None, names), None)


def _filled(model: Model, written: ast.expr | None) -> str:
    name = string_value(model.program, written) if written else ""
    if "%" in name:
        name = name.replace("%(app_label)s", model.app_label.lower())
        name = name.replace("%(class)s", model.name.lower()).replace("%(model_name)s", model.name.lower())
    return name


def _is_one_to_one(model: Model, call: ast.Call) -> bool:
    program = model.program
    return real_name(call).endswith("OneToOneField") or any(
        program.classes.inherits(cls, "OneToOneField") for cls in program.named(call.func)
    )


def _generic_relations(model: Model) -> Iterator[Reverse]:
    for cls in model.program.classes.lineage(model.symbol):
        for member in cls.members if "related_query_name" in cls.module.text else ():
            call = declared_value(member) if member.kind == "variable" else None
            if isinstance(call, ast.Call) and member.name not in model.relations:
                if name := _filled(model, argument(call, "related_query_name")):
                    yield Reverse(model, member, None, name, name)
