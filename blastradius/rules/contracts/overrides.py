"""A base class asks something new of its subclasses, and one of them did not follow."""

import ast
from collections.abc import Iterator

from blastradius.diff.contracts import SignatureDiff, call_style, misfit
from blastradius.diff.patch import Patch
from blastradius.model.grades import Level
from blastradius.model.text import quoted
from blastradius.rules.contracts.call_search import contract_diffs, usual_arguments
from blastradius.rules.contracts.call_sites import Site, site_of
from blastradius.rules.contracts.callables import method_targets, targets_at
from blastradius.rules.contracts.replacements import Replacement
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.abstract_methods import (
    enforces,
    is_abstract,
    is_required,
    names_abc,
    open_duties,
)
from blastradius.semantic.expected_errors import expects, is_excused
from blastradius.semantic.fixtures import is_fixture
from blastradius.semantic.inference.exclusion import is_excluded
from blastradius.semantic.inference.values import Instance
from blastradius.semantic.program import SHALLOW, Program
from blastradius.semantic.reachability import is_unconditional
from blastradius.semantic.references.links import CONSTRUCTORS
from blastradius.syntax.ancestry import call_of, module_of, nodes_in, symbol_of
from blastradius.syntax.nodes import last_name
from blastradius.syntax.signatures import Arguments, Signature
from blastradius.syntax.symbols import Symbol


@detector("override-mismatch")
def override_mismatch(patch: Patch) -> Iterator[Evidence]:
    demanding: dict[Symbol, None] = {}
    for change in patch.changes:
        old, new = change.base, change.head
        if old and new and old.is_method and new.is_method and new.name not in CONSTRUCTORS:
            # pytest gives each fixture the arguments that it asks for.
            if change.heads_changed and old.name == new.name and not is_fixture(new):
                yield from _stale_overrides(patch, old, new)
            elif old.name != new.name:
                yield from _orphans(patch, old, new)
        if new and new.owner and is_required(new):
            demanding[new.owner] = None
        elif new and new.kind == "class" and change.heads_changed and getattr(new.node, "bases", None):
            demanding[new] = None
        elif old and old.is_method and old.owner and change.kind != "modified":
            demanding.update(dict.fromkeys(filter(None, [patch.counterpart(old.owner)])))
    lacking = [cls for cls in demanding if cls.kind == "class" and _new_duties(patch, cls)]
    family = [cls for base in lacking for cls in (base, *patch.head.classes.subclasses(base))]
    for cls in dict.fromkeys(family):
        yield from _unimplemented(patch, cls)


def _stale_overrides(patch: Patch, old: Symbol, new: Symbol) -> Iterator[Evidence]:
    diffs = contract_diffs(patch, Replacement(old, new))
    is_restyled = _way(old) != _way(new)
    if not is_restyled and not any(diff.may_break_calls or diff.added for diff in diffs):
        return
    unrelated = _implementations(patch, old, new)
    for override in (*patch.head.classes.overrides(new), *unrelated):
        earlier = patch.counterpart(override)
        if not override.function or (not patch.head.keeps_signature(override) and not override.is_property):
            continue
        if is_restyled and _way(override) == _way(old):
            level: Level = "warning" if _returns_a_call(override) else "error"
            fault = f"is {call_style(new)} now, and this override is still {call_style(override)}"
        elif diffs and (found := _misfit(patch, diffs[0], new, override, earlier)):
            level, fault = found[0], f"changed its signature, and this override {found[1]}"
        else:
            continue
        level = "warning" if level == "error" and override in unrelated else level
        yield Evidence(override, f"{new.qualname} {fault}", new, at_most=level)


def _implementations(patch: Patch, old: Symbol, new: Symbol) -> list[Symbol]:
    """The method in classes that fitted its Protocol, parameter names included, without inheriting it."""
    classes, protocol = patch.head.classes, new.owner
    if not (protocol and old.owner and old.function and classes.is_protocol(protocol)) or new.is_special:
        return []
    names = Signature.of(old.function).positional
    asked = [member.name for member in old.owner.members if member.function]
    if len(names) + len(asked) < 3:  # a lone `close(self)` fits too much
        return []
    return [
        definition
        for definition in patch.head.files.definitions(new.name)
        if definition.owner
        and not patch.head.is_test(definition)
        and not classes.is_protocol(definition.owner)
        if not classes.is_subclass(definition.owner, protocol)
        and all(classes.has(definition.owner, name) for name in asked)
        if (was := patch.counterpart(definition))
        and was.function
        and Signature.of(was.function).positional == names
    ]


def _orphans(patch: Patch, old: Symbol, new: Symbol) -> Iterator[Evidence]:
    """Overrides of a renamed method, which now override nothing and which nothing calls."""
    for override in filter(None, map(patch.counterpart, patch.base.classes.overrides(old))):
        cls, classes = override.owner, patch.head.classes
        is_left = cls and override.name == old.name and classes.lookup(cls, new.name) is new
        if is_left and not classes.overridden(override):
            if not any(use.confidence != "possible" for use in patch.head.uses(override)):
                message = f"{old.qualname} was renamed to '{new.name}', so this override is no longer called"
                yield Evidence(override, message, new, at_most="warning")


def _misfit(
    patch: Patch, diff: SignatureDiff, base: Symbol, override: Symbol, earlier: Symbol | None
) -> tuple[Level, str] | None:
    """An error where the repository has a call that fails, a warning where every call would."""

    def fault(arguments: Arguments) -> str:
        failing = [one for one in method_targets(patch.head, override, arguments) if not one.bound.fits]
        return misfit(failing[0].signature, failing[0].bound) if failing else ""

    def fitted(arguments: Arguments) -> bool:
        return not earlier or all(one.bound.fits for one in method_targets(patch.base, earlier, arguments))

    least, *others = usual_arguments(diff.new)
    if not fitted(usual_arguments(diff.old)[0]):
        return None
    own = [target.signature.positional for target in method_targets(patch.head, override, Arguments())]
    is_swapped = bool(diff.moved) and diff.old.positional in own
    if not is_swapped and not any(map(fault, (least, *others))):
        return None
    for (_, call, arguments, _), is_sure in _calls_reaching(patch.head, base, override):
        is_new = not diff.old.bind(arguments).fits or fitted(arguments)
        if diff.new.bind(arguments).fits and fault(arguments) and is_new:
            place = f"{module_of(call).path}:{call.lineno}"
            return "error" if is_sure else "warning", f"{fault(arguments)} (the call is at {place})"
    if fault(least):
        return "warning", fault(least)
    if is_swapped:
        return "warning", f"still takes {quoted(diff.old.positional)} in the old order"
    pairs = zip(others, usual_arguments(diff.old)[1:], strict=True)
    return next((("note", fault(now)) for now, before in pairs if fault(now) and fitted(before)), None)


def _calls_reaching(program: Program, base: Symbol, override: Symbol) -> Iterator[tuple[Site, bool]]:
    subclass = override.owner or override
    for use in program.uses(base):
        site = site_of(use.node) if use.confidence != "possible" else None
        if site is None or site.calls_up or is_excused(program, site.call):
            continue
        asked = getattr(site.callee, "value", None)
        if asked and is_excluded(program.inference, asked, Instance(subclass), SHALLOW + 1):
            continue
        receivers = [one.receiver for one in targets_at(program, site) if one.symbol is base and one.receiver]
        if any(receiver.is_self for receiver in receivers) and is_replaced(program, use.user, subclass):
            continue
        open_classes = [receiver.symbol for receiver in receivers if not receiver.exact]
        if not receivers or any(program.classes.is_subclass(subclass, cls) for cls in open_classes):
            yield site, use.confidence == "certain" and site.is_proved(program)


def is_replaced(program: Program, method: Symbol, subclass: Symbol) -> bool:
    """Whether the subclass runs an override of the method instead, which never calls up to it."""
    found = program.classes.lookup(subclass, method.name) if method.is_method else None
    if found is None or found is method:
        return False
    return all(attribute.attr != method.name for attribute in nodes_in(found, ast.Attribute))


def _way(method: Symbol) -> tuple[bool, bool]:
    return method.is_property, isinstance(method.node, ast.AsyncFunctionDef)


def _returns_a_call(method: Symbol) -> bool:
    """Its result may be the coroutine of the method that it calls."""
    last = method.function.body[-1] if method.function else None
    return isinstance(last, ast.Return) and last_name(last.value) == method.name


def _new_duties(patch: Patch, cls: Symbol) -> list[Symbol]:
    duties, earlier = open_duties(patch.head, cls), patch.counterpart(cls)
    before = {duty.name for duty in open_duties(patch.base, earlier)} if duties and earlier else set()
    return [duty for duty in duties if duty.name not in before]


def _unimplemented(patch: Patch, cls: Symbol) -> Iterator[Evidence]:
    head, earlier = patch.head, patch.counterpart(cls)
    duties = _new_duties(patch, cls)
    if not duties or any(duty.owner is cls for duty in duties):
        return
    is_enforced = any(is_abstract(duty) for duty in duties) and enforces(head, cls)
    was_abstract = earlier is None or any(map(is_abstract, open_duties(patch.base, earlier)))
    if not is_enforced and (
        was_abstract or not any(earlier and _is_called_anew(patch, duty, earlier) for duty in duties)
    ):
        return
    built = [use.node for use in head.uses(cls, lambda node: call_of(node) is not None) if use.call]
    is_built = any(not expects(patch.head, node, "TypeError") for node in built)
    if was_abstract and not any(not patch.origins(call_of(node) or node) for node in built):
        return
    is_a_base = names_abc(cls) or cls.name.startswith(("Abstract", "Base")) or head.classes.subclasses(cls)
    if not is_built and (is_a_base or built):
        return
    effect = "so it cannot be instantiated" if is_enforced else "which its base class now calls"
    message = f"{cls.name} does not implement {quoted(duty.name for duty in duties)}, {effect}"
    # A test's stand-in implements only what that test reaches.
    is_partial = head.is_test(cls) and not is_enforced
    level: Level = "error" if is_enforced else "warning"
    yield Evidence(cls, message, duties[0], at_most=level, often_unwanted=is_partial)


def _is_called_anew(patch: Patch, duty: Symbol, earlier: Symbol) -> bool:
    """Whether a method that the base's class already inherited now goes through it, whatever its input."""
    was_inherited = duty.owner and patch.counterpart(duty.owner) in patch.base.classes.lineage(earlier)
    return bool(was_inherited) and any(
        symbol_of(node).owner is duty.owner
        and patch.counterpart(symbol_of(node))
        and is_unconditional(node)
        and not expects(patch.head, node, "NotImplementedError")
        for node in duty.module.mentions(duty.name, ".")
        if isinstance(node, ast.Attribute)
    )
