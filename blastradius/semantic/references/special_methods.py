"""Finds where operators, statements and class definitions run a special method without naming it."""

import ast
from collections.abc import Iterator
from functools import cache, partial

from blastradius.model.grades import Confidence
from blastradius.semantic.inference.evaluator import Inference
from blastradius.semantic.inference.values import NONE, Instance, Values
from blastradius.semantic.references.candidates import Candidates
from blastradius.semantic.references.links import CONSTRUCTORS, Links
from blastradius.semantic.references.uses import IMPLICIT, Use
from blastradius.syntax.ancestry import parent, statement_of
from blastradius.syntax.chunks import Chunk
from blastradius.syntax.signatures import RECEIVER
from blastradius.syntax.symbols import Module, Symbol

_DEPTH_FOR_OPERANDS = 4  # every operand of a chunk is asked about, so none is followed far
_DESCRIPTOR_CONTEXTS = {"__get__": ast.Load, "__set__": ast.Store, "__delete__": ast.Del}


def implicit_uses(inference: Inference, candidates: Candidates, method: Symbol, depth: int) -> Iterator[Use]:
    """The places that run a special method without naming it."""
    assert method.owner is not None
    if method.name == "__init_subclass__":
        yield from _class_definitions(method, candidates.family(inference.classes, method.owner)[1:])
    elif method.name in (*CONSTRUCTORS, "__prepare__"):
        if inference.classes.is_metaclass(method.owner):
            yield from _class_definitions(method, _made_by(inference, candidates, method.owner))
    elif method.name in _DESCRIPTOR_CONTEXTS:
        yield from _descriptor_uses(inference, candidates, method, depth)
    else:
        yield from _operator_uses(inference, candidates, method, min(depth, _DEPTH_FOR_OPERANDS))


def _class_definitions(method: Symbol, classes: list[Symbol]) -> Iterator[Use]:
    for cls in classes:
        if isinstance(cls.node, ast.ClassDef):
            yield Use(method, [*cls.node.bases, *cls.node.keywords][0], "call", "certain", IMPLICIT)


def _made_by(inference: Inference, candidates: Candidates, metaclass: Symbol) -> list[Symbol]:
    files, classes = inference.files, inference.classes
    direct = [
        cls
        for module in files.modules(sorted(files.containing(metaclass.name) & files.containing("metaclass")))
        for cls in module.symbols_of_kind("class")
        if isinstance(found := classes.metaclass(cls), Symbol) and classes.is_subclass(found, metaclass)
    ]
    return list(dict.fromkeys(symbol for cls in direct for symbol in candidates.family(classes, cls)))


def _operator_uses(inference: Inference, candidates: Candidates, method: Symbol, depth: int) -> Iterator[Use]:
    """Looks in the files that name the class or a subclass: first where they do, then everywhere."""
    owner, links = method.owner, Links(inference)
    assert owner is not None
    names = [cls.name for cls in candidates.family(inference.classes, owner)]
    paths = frozenset([owner.path]).union(*map(inference.files.containing, names))

    def naming(module: Module) -> list[int]:
        own = range(module.chunk_number(owner.line), module.chunk_number(owner.end_line) + 1)
        named = [number for name in names for number in module.chunks_with(name)]
        return list(dict.fromkeys([*(own if module is owner.module else ()), *named]))

    short_name = method.name.strip("_")

    def on_instances(chunk: Chunk) -> Iterator[tuple[ast.expr, Values]]:
        for operand in chunk.operands.get(short_name, ()):
            values = inference.plain.evaluate(operand, depth)
            if Instance in map(type, values):
                yield operand, values

    confidence_for = cache(partial(_confidence, links, method=method))
    nearest = [] if candidates.takes_all else candidates.chunks(paths, naming)
    operands = dict(found for chunk in nearest for found in on_instances(chunk))
    operands.update(candidates.gather(("operand", short_name, depth), paths, _every_chunk, on_instances))
    for operand, values in operands.items():
        if method.name == "__getattr__" and isinstance(access := parent(operand), ast.Attribute):
            values = tuple(value for value in values if _lacks(inference, value, access.attr))
        if confidence := confidence_for(values):
            yield Use(method, operand, "call", confidence, RECEIVER if short_name == "call" else IMPLICIT)


def _every_chunk(module: Module) -> range:
    return range(len(module.outline.chunk_ends))


def _lacks(inference: Inference, value: object, name: str) -> bool:
    return isinstance(value, Instance) and not inference.classes.has(value.symbol, name)


def _confidence(links: Links, values: Values, method: Symbol) -> Confidence | None:
    found = [
        links.on_receiver(value, method.name, method) if isinstance(value, Instance) else None
        for value in values
        if value is not NONE
    ]
    if not any(found):
        return None
    return "certain" if all(link and link.confidence == "certain" for link in found) else "likely"


def _descriptor_uses(
    inference: Inference, candidates: Candidates, method: Symbol, depth: int
) -> Iterator[Use]:
    """Each access to a field whose value is built from the descriptor's class."""
    assert method.owner is not None
    links, name = Links(inference), method.owner.name
    for chunk in candidates.for_global(name, method.path):
        if chunk.scope.kind != "class" or not chunk.named.get(name):
            continue
        statement = statement_of(chunk.named[name][0])
        fields = [
            member
            for member in chunk.scope.members
            if member.node and statement in (member.node, parent(member.node))
        ]
        for field in fields:
            for node in candidates.for_member(field.name):
                is_access = (
                    isinstance(node, ast.Attribute) and type(node.ctx) is _DESCRIPTOR_CONTEXTS[method.name]
                )
                if is_access and (link := links.by_name(node, field, depth)):
                    yield Use(method, node, "call", link.confidence, IMPLICIT)
