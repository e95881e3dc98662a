"""One step outward: the symbols whose behaviour depends directly on a given one."""

import ast
from typing import NamedTuple

from blastradius.frameworks.references.providers import references_to
from blastradius.frameworks.templates.locations import is_template
from blastradius.model.grades import CONFIDENCES, Confidence
from blastradius.semantic.inference.values import Parameter
from blastradius.semantic.program import Program
from blastradius.semantic.references.reference import Reference, TextReference
from blastradius.semantic.references.uses import Budget, Use
from blastradius.syntax.ancestry import decorated_by, holder_of, parent
from blastradius.syntax.symbols import Symbol

_VERBS = {
    "call": "calls",
    "reference": "refers to",
    "string": "names",
    "inherit": "inherits from",
    "fixture": "requests",
    "link": "links to",
    "annotation": "is annotated with",
}


class Dependent(NamedTuple):
    symbol: Symbol
    relation: str
    use: Reference
    # The constant or field that takes the result, where the dependent is a module or a class body.
    carrier: Symbol | None = None
    # It only runs what it is handed; its other callers hand it something else.
    is_go_between: bool = False

    @property
    def confidence(self) -> Confidence:
        return self.use.confidence


class Step(NamedTuple):
    dependents: list[Dependent]
    unsearched: int
    cost: int


def step_from(program: Program, symbol: Symbol, budget: Budget) -> Step:
    """Each dependent once, by its surest use."""
    if symbol.kind == "module" and is_template(program, symbol.path):
        return _step_from_template(program, symbol, budget)
    with program.cuts.withheld() as cuts:
        uses, unsearched, cost = references_to(program, symbol, budget)
    best: dict[tuple[Symbol, Symbol | None], Dependent] = {}
    for use in sorted(uses, key=lambda use: (CONFIDENCES.index(use.confidence), use.kind != "call")):
        if (dependent := _dependent(program, use)) and dependent.symbol is not symbol:
            best.setdefault((dependent.symbol, dependent.carrier), dependent)
    return Step(list(best.values()), unsearched + len(cuts), cost)


def _step_from_template(program: Program, template: Symbol, budget: Budget) -> Step:
    """The templates that load it, and the code that renders it or any of those."""
    from blastradius.frameworks.templates.index import inclusions_of
    from blastradius.frameworks.templates.reach import reach_of

    reach = reach_of(program, template.path, budget.source_files)
    found: dict[Symbol, Dependent] = {}
    for render in reach.renders:
        use = Use(template, render.node, "string", "likely", origin="template")
        found.setdefault(render.user, Dependent(render.user, "renders", use))
    for inclusion in inclusions_of(program, template.path):
        span = inclusion.name.span
        holder = program.files.any_file(span.path).scope
        reference = TextReference(template, holder, span, "reference", "likely", "template")
        found.setdefault(holder, Dependent(holder, f"{inclusion.kind.removesuffix('s')}s", reference))
    return Step(list(found.values()), reach.unsearched, len(reach.renders))


def _dependent(program: Program, use: Reference) -> Dependent | None:
    if not isinstance(use, Use):
        return Dependent(use.user, _VERBS[use.kind], use) if use.kind in _VERBS else None
    holder, user = holder_of(use.node), use.user
    if use.kind not in _VERBS or (use.kind == "annotation" and not _reads_annotations(holder)):
        return None
    relation = "reads" if use.target.kind == "variable" or use.target.is_property else _VERBS[use.kind]
    above = parent(use.node)
    if decorated_by(use.node) or (above and use.call and decorated_by(above)):
        return Dependent(holder, "is decorated by", use)
    if holder.kind == "variable" and use.kind == "call":
        return Dependent(user, relation, use, carrier=holder)
    is_handed = (
        use.flowed
        and isinstance(use.node, ast.Name)
        and any(isinstance(value, Parameter) for value in program.inference.evaluate(use.node, 1))
    )
    return Dependent(holder, relation, use, is_go_between=is_handed)


def _reads_annotations(holder: Symbol) -> bool:
    """Whether a framework may act on the annotation, as on a handler's parameter or a model's field."""
    if holder.kind == "variable":
        return holder.owner is not None
    return any(name in ("get", "post", "put", "patch", "delete", "api_route") for name in holder.decorators)
