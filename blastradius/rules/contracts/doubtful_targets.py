"""Reasons to doubt that a call runs the function which it does not fit."""

import re

from blastradius.diff.patch import Patch
from blastradius.rules.contracts.call_sites import Site
from blastradius.rules.contracts.callables import Target, method_targets
from blastradius.semantic.definitions import decorators_of, source_of
from blastradius.semantic.program import Program
from blastradius.semantic.references.uses import Use
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import uncalled
from blastradius.syntax.signatures import Signature
from blastradius.syntax.symbols import Symbol

# In files. Among so many, what a receiver is called says little about whose method it runs.
_MANY_NAMESAKES = 8


def follows_its_base(patch: Patch, use: Use, resolved: list[Target]) -> bool:
    """An override whose base changed too is judged against that base, and the call against the base alone."""
    changes = [patch.change_of(target.symbol) for target in resolved if target.symbol.name == use.target.name]
    return any(change and change.heads_changed for change in changes)


def only_shares_a_name(patch: Patch, use: Use, resolved: list[Target]) -> bool:
    """For a call through a Protocol: whether a class outside it named none of its parameters alike."""
    classes, owner, old = patch.head.classes, use.target.owner, patch.counterpart(use.target)
    had = {param.name for param in Signature.of(old.function).params} if old and old.function else set()
    for target in resolved:
        protocol = target.symbol.owner
        if owner and protocol and classes.is_protocol(protocol) and not classes.is_subclass(owner, protocol):
            asked = {param.name for param in target.signature.params} - {"self", "cls"}
            return bool(asked) and asked.isdisjoint(had)
    return False


def fits_namesakes(patch: Patch, use: Use, site: Site) -> bool:
    """Whether the receiver is only guessed, many classes have such a method, and the call suits another."""
    head, method = patch.head, use.target
    if use.confidence != "likely" or not method.is_method or method.is_special:
        return False
    if len(head.files.containing(method.name, WordContext.DEFINED)) < _MANY_NAMESAKES:
        return False
    related = {method, *head.classes.overrides(method), *head.classes.overridden(method)}
    return _fits_another(head, method, site, related)


def fits_behind_protocol(patch: Patch, new: Target, site: Site) -> bool:
    """A class may take more than its Protocol says, and the caller may know which class it has."""
    method = new.symbol
    is_sketch = method.owner is not None and patch.head.classes.is_protocol(method.owner)
    return is_sketch and not new.bound.missing and _fits_another(patch.head, method, site, {method})


def may_be_rewrapped(patch: Patch, new: Target) -> bool:
    """Whether a decorator of the receiver's class assigns to the method, as `cls.f = classmethod(cls.f)`."""
    lineage = patch.head.classes.lineage(new.receiver.symbol) if new.receiver else ()
    return any(
        re.search(rf"\.{new.symbol.name} *=(?!=)", source_of(function))
        for cls in lineage
        for decorator in decorators_of(cls)
        for function in patch.head.named(uncalled(decorator))
    )


def _fits_another(head: Program, method: Symbol, site: Site, but: set[Symbol]) -> bool:
    return any(
        target.bound.fits
        for other in head.files.definitions(method.name)
        if other.is_method and other not in but and not head.is_test(other)
        for target in method_targets(head, other, site.arguments)
    )
