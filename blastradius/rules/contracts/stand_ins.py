"""A new call fits one class, and not another that may stand in its place."""

import ast
from collections.abc import Iterator

from blastradius.diff.contracts import misfit
from blastradius.diff.patch import Patch
from blastradius.rules.contracts.callables import Target, constructors_of, method_targets
from blastradius.rules.contracts.overrides import is_replaced
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.expected_errors import is_excused
from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import module_of, symbol_of
from blastradius.syntax.edited_code import calls_among
from blastradius.syntax.flow import conditions_at
from blastradius.syntax.nodes import dotted
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.signatures import Arguments
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol


@detector("override-mismatch")
def sibling_left_behind(patch: Patch) -> Iterator[Evidence]:
    """Plug-ins share a method that their base does not spell out. One changed with the call, and one not."""
    head, told = patch.head, set()
    changed = [
        (change.base, change.head)
        for change in patch.source_changes
        if change.base
        and change.head
        and change.head.is_method
        and change.signatures
        and change.heads_changed
    ]
    for change, call in patch.new_nodes(ast.Call) if changed else ():
        methods = [(old, new) for old, new in changed if new.name == getattr(call.func, "attr", "")]
        if not methods or head.is_test(change.symbol) or head.callees(call) or is_excused(head, call):
            continue
        arguments, callee = Arguments.of(call), structure_key(call.func)
        earlier = [
            Arguments.of(old) for old in calls_among(change.dropped) if structure_key(old.func) == callee
        ]
        for old, new in methods:
            if _failing(head, new, arguments) or not _failing(patch.base, old, arguments):
                continue
            for sibling in _siblings(head, new):
                twin, target = patch.counterpart(sibling), _failing(head, sibling, arguments)
                if twin and target and sibling not in told:
                    if any(not _failing(patch.base, twin, before) for before in earlier):
                        told.add(sibling)
                        message = (
                            f"the call at {module_of(call).path}:{call.lineno} changed with {new.qualname}, "
                            f"and this one, which it may run too, {misfit(target.signature, target.bound)}"
                        )
                        yield Evidence(sibling, message, new, at_most="warning", gives_way=True)


def _failing(program: Program, method: Symbol, arguments: Arguments) -> Target | None:
    targets = method_targets(program, method, arguments)
    return next((target for target in targets if target.is_direct and not target.bound.fits), None)


def _siblings(program: Program, method: Symbol) -> list[Symbol]:
    """The methods of this name in the other subclasses of the nearest base."""
    bases = program.classes.lineage(method.owner)[1:2] if method.owner else []
    family = [cls for base in bases for cls in program.subclasses_within(base, "some")]
    found = [cls.member(method.name) for cls in family if not program.is_test(cls)]
    return [other for other in found if other and other.function and other is not method]


@detector("call-mismatch")
def subclass_built_otherwise(patch: Patch) -> Iterator[Evidence]:
    """`type(self)(...)` also builds each subclass that inherits the method."""
    head = patch.head
    for change, call in patch.new_nodes(ast.Call):
        method = symbol_of(call)
        cls = method.owner if _is_own_class(call.func) and not head.is_test(change.symbol) else None
        if not cls or patch.origins(call) or any(conditions_at(call)) or is_excused(head, call):
            continue
        arguments = Arguments.of(call)
        if not all(own.bound.fits for own in constructors_of(head, cls, arguments)):
            continue
        # `**self` holds the object's own data, and not what a subclass asks for beside it.
        spread = [keyword.value for keyword in call.keywords if keyword.arg is None]
        holds_state = bool(spread) and all(map(_is_of_self, spread))
        arguments = arguments._replace(unpacks_keywords=False) if holds_state else arguments
        for subclass in head.subclasses_within(cls, "some"):
            is_heir = not head.is_test(subclass) and not is_replaced(head, method, subclass)
            for target in constructors_of(head, subclass, arguments)[:1] if is_heir else ():
                if target.is_direct and _asks_for_more(head, target, holds_state):
                    fault = misfit(target.signature, target.bound)
                    message = f"{subclass.name} inherits {method.name}(), and its constructor {fault}"
                    yield Evidence(call, message, target.symbol, at_most="warning", gives_way=True)


def _is_own_class(node: ast.expr) -> bool:
    is_type = isinstance(node, ast.Call) and refers_to(node, "builtins.type")
    return dotted(node) == "self.__class__" or (
        is_type and [*map(dotted, getattr(node, "args", ()))] == ["self"]
    )


def _is_of_self(value: ast.expr) -> bool:
    return {node.id for node in ast.walk(value) if isinstance(node, ast.Name)} - {"vars", "dict"} == {"self"}


def _asks_for_more(program: Program, target: Target, holds_state: bool) -> bool:
    cls = target.symbol.owner
    if not holds_state:
        return not target.bound.fits
    return cls is not None and any(not program.classes.has(cls, name) for name in target.bound.missing)
