"""The signatures that a call site must fit in one revision."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.frameworks.records import Record, record_of
from blastradius.model.grades import Confidence
from blastradius.rules.contracts.call_sites import Site
from blastradius.semantic.definitions import decorators_of
from blastradius.semantic.inference.attributes import is_task
from blastradius.semantic.inference.decorators import BINDS_A_TASK
from blastradius.semantic.inference.values import ClassValue, Instance
from blastradius.semantic.names import live_bindings
from blastradius.semantic.program import Callee, Program
from blastradius.semantic.references.links import CONSTRUCTORS
from blastradius.syntax.nodes import FunctionNode, argument, is_true
from blastradius.syntax.signatures import RECEIVER, Arguments, Bound, Kind, Param, Signature
from blastradius.syntax.symbols import Symbol

_DISPATCHERS = {"overload", "singledispatch", "singledispatchmethod"}
_UNTOLD = (None,)
_OF_OBJECT = Signature((Param("self", Kind.POSITIONAL_ONLY),))


class Target(NamedTuple):
    """Something that a site runs. The signature and the arguments are without `self` or `cls`."""

    symbol: Symbol
    signature: Signature
    arguments: Arguments
    confidence: Confidence = "certain"
    # False under a decorator or metaclass that may change the arguments, and where nothing checks them.
    is_direct: bool = True
    receiver: Instance | ClassValue | None = None
    record: Record | None = None

    @property
    def bound(self) -> Bound:
        return self.signature.bind(self.arguments)

    @property
    def name(self) -> str:
        symbol = self.symbol
        return f"{symbol.owner.name if symbol.owner and symbol.name in CONSTRUCTORS else symbol.name}()"


def targets_at(program: Program, site: Site) -> list[Target]:
    """What the site resolves to, overrides aside."""
    callees = program.callees(ast.Call(site.callee, [], []))
    if site.starts_a_task:
        callees = [callee for callee in callees if is_task(callee.symbol)]
    if not callees:
        variables = [symbol for symbol in program.named(site.callee) if symbol.kind == "variable"]
        return [target for cls in variables for target in constructors_of(program, cls, site.arguments)]
    each = []
    for callee in callees:
        callee = callee._replace(arguments=site.arguments.after(callee.arguments))
        if callee.receiver and site.calls_up:
            callee = callee._replace(receiver=callee.receiver._replace(exact=True))  # no override can step in
        is_built = callee.symbol.kind == "class" or (
            callee.symbol.name in CONSTRUCTORS and getattr(site.callee, "attr", "") not in CONSTRUCTORS
        )
        if is_built and isinstance(callee.receiver, ClassValue):
            each.append(_constructors(program, callee, callee.receiver.symbol))
        else:
            each.append(function_targets(program, callee))
    found = [one if all(each) else one._replace(confidence="likely") for several in each for one in several]
    # `__new__` and `__init__` both run, so the one that fails speaks for the class.
    failing = {one.receiver for one in found if one.symbol.name in CONSTRUCTORS and not one.bound.fits}
    pairs = {target.receiver for target in found if target.symbol.name == "__new__"} & failing
    return [target for target in found if target.receiver not in pairs or not target.bound.fits]


def function_targets(program: Program, callee: Callee) -> list[Target]:
    """One for each `def` that may be in force, as under `if` and `else`."""
    symbol, arguments = callee.symbol, callee.arguments
    is_direct = not _DISPATCHERS & {*symbol.decorators} and program.keeps_signature(symbol)
    if _is_bound_task(symbol):
        arguments, is_direct = arguments.after(RECEIVER), len(symbol.decorators) == 1
    written = [binding.node for binding in live_bindings(symbol)]
    return [
        Target(
            symbol, *_visible(Signature.of(node), arguments), callee.confidence, is_direct, callee.receiver
        )
        for node in written
        if isinstance(node, FunctionNode) and not symbol.is_property
    ]


def overriding(program: Program, target: Target) -> Iterator[Target | None]:
    """What a subclass would run in the target's place; None where that cannot be told."""
    receiver, name = target.receiver, target.symbol.name
    if receiver is None or receiver.exact:
        return
    if isinstance(receiver, ClassValue) and (target.symbol.kind == "class" or name in CONSTRUCTORS):
        for cls in program.classes.subclasses(receiver.symbol):
            yield from constructors_of(program, cls, target.arguments) or _UNTOLD
        return
    for method in program.classes.overrides(target.symbol):
        if method.owner and program.classes.is_subclass(method.owner, receiver.symbol):
            yield from method_targets(program, method, target.arguments) or _UNTOLD


def method_targets(program: Program, method: Symbol, arguments: Arguments) -> list[Target]:
    """For a call on an instance, or of a plain function."""
    is_bound = method.owner is not None and "staticmethod" not in method.decorators
    passed = arguments.after(RECEIVER) if is_bound else arguments
    return function_targets(program, Callee(method, "certain", passed))


def constructors_of(program: Program, cls: Symbol, arguments: Arguments) -> list[Target]:
    if cls.kind == "variable":
        record = record_of(program, cls) if len(cls.bindings) == 1 else None
        return [Target(cls, record.signature, arguments, record=record)] if record else []
    methods = [definition for name in CONSTRUCTORS if (definition := program.classes.lookup(cls, name))]
    callees = [
        Callee(method, "certain", arguments.after(RECEIVER), ClassValue(cls)) for method in methods or [cls]
    ]
    return [target for callee in callees for target in _constructors(program, callee, cls)]


def _constructors(program: Program, callee: Callee, cls: Symbol) -> list[Target]:
    if any(
        base.startswith("enum.") or base.endswith("Choices") for base in program.classes.outside_bases(cls)
    ):
        return []  # the call looks a member up; the constructor only made the members
    record, classes = record_of(program, cls), program.classes
    is_direct = _is_built_plainly(program, cls)
    _, confidence, arguments, receiver = callee
    if record and record.is_plain:
        arguments, is_direct = record.for_fields(_without_first(arguments)), is_direct and record.is_enforced
        return [Target(cls, record.signature, arguments, confidence, is_direct, receiver, record)]
    if callee.symbol is not cls:
        is_direct &= not (record and callee.symbol.owner is not cls and cls.decorators)
        found = function_targets(program, callee)
        return [target._replace(is_direct=target.is_direct and is_direct) for target in found]
    is_decorated = any(base.decorators for base in classes.lineage(cls))
    if record or is_decorated or not is_direct or classes.outside_bases(cls) or classes.is_protocol(cls):
        return []
    return [Target(cls, *_visible(_OF_OBJECT, arguments), confidence, True, receiver)]


def _without_first(arguments: Arguments) -> Arguments:
    unpacks_at = arguments.unpacks_at and arguments.unpacks_at - 1
    return arguments._replace(positional=arguments.positional[1:], unpacks_at=unpacks_at)


def _is_built_plainly(program: Program, cls: Symbol) -> bool:
    metaclass = program.classes.metaclass(cls)
    if isinstance(metaclass, Symbol):
        if program.classes.lookup(metaclass, "__call__"):
            return False
    elif metaclass not in (None, "abc.ABCMeta"):
        return False
    is_only_a_record = len(cls.decorators) == 1 and record_of(program, cls) is not None
    return is_only_a_record or program.keeps_signature(cls)


def _visible(signature: Signature, arguments: Arguments) -> tuple[Signature, Arguments]:
    while arguments.positional[:1] == (None,) and signature.params:
        first = signature.params[0]
        if first.takes_position:
            signature = Signature(signature.params[1:])
        elif first.kind is not Kind.REST:
            break
        arguments = _without_first(arguments)
    return signature, arguments


def _is_bound_task(symbol: Symbol) -> bool:
    written = decorators_of(symbol) if is_task(symbol) else ()
    return any(
        isinstance(node, ast.Call) and is_true(argument(node, option))
        for node in written
        for option in BINDS_A_TASK
    )
