"""Strings and keywords that name a model's field or method, and the accessors that a relation makes."""

import ast
from collections.abc import Iterator

from blastradius.semantic.layout import nearest_first
from blastradius.semantic.program import Program
from blastradius.semantic.references.uses import Budget, Use
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.symbols import Symbol


def field_paths(program: Program, symbol: Symbol, budget: Budget) -> Iterator[Use]:
    """The queries and declarative classes whose paths pass through a member of a model."""
    owner = symbol.owner
    if owner is None or symbol.kind == "class" or symbol.is_special or not _may_be_model(program, owner):
        return
    if symbol.kind == "function" and not program.files.containing(symbol.name, WordContext.AFTER_QUOTE):
        return
    from blastradius.frameworks.orm.column_uses import candidate_files, chunks_spelling, nodes_spelling
    from blastradius.frameworks.orm.migration_paths import may_be_migration
    from blastradius.frameworks.orm.models import model_of
    from blastradius.frameworks.orm.reverse import reverses_from

    if (model := model_of(program, owner)) is None:
        return
    ends = [(model, symbol.name)]
    if symbol.name in model.relations:
        ends.append((model, f"{symbol.name}_id"))
        for reverse in reverses_from(program, model):
            if reverse.symbol is symbol and reverse.target:
                ends += [(reverse.target, name) for name in {reverse.accessor, reverse.query_name} if name]
    seen: set[ast.AST] = set()
    for end, name in sorted(ends, key=lambda pair: pair[1]):
        if budget.is_complete:
            paths = candidate_files(end, name)
        else:
            # A walk stops at the source files that name the model.
            naming = program.files.containing(end.name) & program.files.containing(name)
            wanted = [
                path for path in naming if not may_be_migration(path) and not program.layout.is_test(path)
            ]
            paths = nearest_first(wanted, end.symbol.path)[: budget.source_files]
        room = budget.source_chunks
        for module in program.files.modules(paths):
            chunks = chunks_spelling(module, name)
            if not budget.is_complete:
                chunks = chunks[:room]
                room -= len(chunks)
            for node in nodes_spelling(module, name, chunks):
                if node not in seen and (use := _use(program, symbol, node)):
                    seen.add(node)
                    yield use


def _may_be_model(program: Program, cls: Symbol) -> bool:
    packages = {base.partition(".")[0] for base in program.classes.outside_bases(cls)}
    is_based_so = any(word in package for package in packages for word in ("django", "sql", "mptt", "model"))
    return is_based_so and any(
        word in base.module.text
        for base in program.classes.lineage(cls)
        for word in ("Field(", "olumn(", "Key(")
    )


def _use(program: Program, symbol: Symbol, node: ast.AST) -> Use | None:
    from blastradius.frameworks.orm.column_uses import paths_at
    from blastradius.frameworks.orm.field_paths import FieldPath, follow
    from blastradius.frameworks.orm.queries import row_of

    if isinstance(node, ast.Attribute):
        # The search through Python code finds the member under its own name.
        row = row_of(program, node.value) if node.attr != symbol.name else None
        paths = [FieldPath(node, row, (node.attr,), "attribute", "listed")] if row else []
    else:
        paths = paths_at(program, node)
    for path in paths:
        if any(hop.symbol is symbol for hop in follow(path)):
            confidence = "likely" if path.confidence == "possible" else path.confidence
            return Use(symbol, node, "reference", confidence, origin="orm")
    return None
