"""Whether one expression refers to one symbol, and how surely."""

import ast
from typing import NamedTuple

from blastradius.model.grades import Confidence
from blastradius.model.limits import NEAREST_SUBCLASS_FILES
from blastradius.semantic.inference import libraries
from blastradius.semantic.inference.calls import held_arguments
from blastradius.semantic.inference.evaluator import Inference
from blastradius.semantic.inference.exclusion import is_excluded
from blastradius.semantic.inference.values import (
    GUESS,
    NONE,
    UNKNOWN,
    ClassValue,
    Container,
    External,
    Function,
    Instance,
    ModuleValue,
    Partial,
    Prefixed,
    Super,
    Value,
)
from blastradius.semantic.names import Referents
from blastradius.semantic.references import receiver_guessing
from blastradius.semantic.references.receivers import Receiver, Receivers
from blastradius.syntax.ancestry import module_of
from blastradius.syntax.signatures import RECEIVER, Arguments
from blastradius.syntax.symbols import Binding, Symbol

CONSTRUCTORS = ("__init__", "__new__")
OWN_CLASS = ("cls", "__class__", "type")  # how a method names the class that it runs on
_COMMON_PREFIXES = ("get_", "set_", "is_", "has_", "to_", "as_", "_get_")


class Link(NamedTuple):
    confidence: Confidence
    # What a call through this expression passes before its own arguments.
    held: Arguments = Arguments()


class Links:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._classes = inference.classes
        self._receivers = inference.shared(Receivers)
        self._judged: dict[tuple[Receiver, Symbol], tuple[Link | None, bool]] = {}

    def by_name(self, node: ast.AST, target: Symbol, depth: int) -> Link | None:
        """For a name, attribute, import or dotted string that spells the target's name or an alias."""
        inference = self._inference
        if isinstance(node, ast.Attribute):
            return self.as_member(node.value, node.attr, target, depth)
        if isinstance(node, ast.alias):
            return _among(inference.named_by(node), target)
        if isinstance(node, ast.Name):
            return _among(inference.referents(node), target)
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return self.by_path(node.value, module_of(node).path, target)
        return None

    def by_path(self, text: str, importer: str, target: Symbol) -> Link | None:
        """For `shop.tax.rate` or `shop.cli:main`, written in the file `importer`."""
        found, rest = self._inference.names.dotted_path(text, importer)
        if len(rest) == 1 and isinstance(found[0], Binding) and found[0].kind == "class":
            return Link("certain") if self._classes.lookup(found[0].symbol, rest[0]) is target else None
        return None if rest else _among(found, target)

    def as_member(self, node: ast.expr, name: str, target: Symbol, depth: int) -> Link | None:
        """For `node.name`. What callers pass is asked only if it can still change the answer."""
        for inference in (self._inference.plain, self._inference):
            receiver = self._receivers.at(inference, node, name, depth)
            if (judged := self._judged.get((receiver, target))) is None:
                judged = self._judged[receiver, target] = self._judge(receiver, target)
            link, is_final = judged
            if is_final:
                break
        if link and link.confidence != "certain" and target.owner and self._receivers.is_tested(node):
            return None if is_excluded(self._inference, node, Instance(target.owner), depth) else link
        return link

    def _judge(self, receiver: Receiver, target: Symbol) -> tuple[Link | None, bool]:
        """The link, and whether it would stand if more were known of the receiver."""
        name, values, hints = receiver.member, receiver.values, receiver.hints
        if found := _combined([self.on_receiver(value, name, target) for value in values]):
            return found, True
        owner = target.owner if name == target.name and not target.is_special else None
        if owner is None:
            is_in_module = name == target.name and hints and receiver_guessing.names_module(hints, target)
            return Link("possible") if is_in_module else None, True
        held = held_arguments(Function(target, Instance(owner)))
        if (
            hints
            and not any(isinstance(it, Instance) and self._classes.has(it.symbol, name) for it in values)
            and receiver_guessing.suggest(self._inference, hints, target)
        ):
            return Link("likely", held), receiver_guessing.is_rare(self._inference.files, name)
        may_be = any(self._may_be(value, owner) for value in values)
        return Link("possible", held) if may_be else None, hints is None

    def by_value(self, node: ast.expr, target: Symbol, depth: int) -> Link | None:
        """For an expression that is called: whether calling its value runs the target."""
        values = self._inference.plain.values(node, depth)
        if UNKNOWN in values:
            values = self._inference.values(node, depth)
        link = _combined([self._runs(value, target) for value in values if value is not NONE])
        built = target.owner if target.name in CONSTRUCTORS else None
        if link and link.confidence != "certain" and built:
            return None if is_excluded(self._inference, node, ClassValue(built, exact=False), depth) else link
        return link

    def on_receiver(self, receiver: Value, name: str, target: Symbol) -> Link | None:
        if isinstance(receiver, ModuleValue):
            return _among(self._inference.names.member(receiver, name), target)
        owner, classes = target.owner, self._classes
        if owner is None or name != target.name or not isinstance(receiver, Instance | ClassValue | Super):
            return None
        after = receiver.after if isinstance(receiver, Super) else None
        holder = receiver.receiver if isinstance(receiver, Super) else receiver
        cls, held = holder.symbol, held_arguments(Function(target, holder))
        found = classes.lookup(cls, name, after)
        if found is target:
            return Link("likely" if classes.may_be_shadowed(cls, target) and not after else "certain", held)
        if isinstance(holder, ClassValue) and found is None and classes.metaclass(cls) is owner:
            return Link("certain", RECEIVER)
        if holder.exact:
            return None
        if not after and (classes.is_subclass(owner, cls) or self._implements(owner, cls)):
            return Link("likely", held)
        if classes.is_subclass(cls, owner) or classes.is_subclass(owner, cls):
            return None
        # A third class may join the two: as a mixin's host, or by putting the target's class first.
        is_mixed_in = len(classes.lineage(owner)) == 1 and not target.is_special
        joined = cls if found is None or after else owner if is_mixed_in else None
        for subclass in classes.subclasses(joined, NEAREST_SUBCLASS_FILES) if joined else ():
            if classes.is_subclass(subclass, cls) and classes.lookup(subclass, name, after) is target:
                return Link("likely", held)
        return None

    def _runs(self, value: Value, target: Symbol) -> Link | None:
        if isinstance(value, Partial):
            inner = self._runs(value.target, target)
            return inner and Link(inner.confidence, Arguments.of(value.call, skip=1).after(inner.held))
        if isinstance(value, Function):
            if value.symbol is target:
                return Link("certain", held_arguments(value))
            inner = value.receiver and self.on_receiver(value.receiver, value.symbol.name, target)
            return inner and Link("likely", inner.held)
        if isinstance(value, Prefixed) and target.name.startswith(value.prefix):
            if value.receiver is UNKNOWN and target.owner:
                return Link("possible", RECEIVER) if value.prefix not in _COMMON_PREFIXES else None
            inner = self.on_receiver(value.receiver, target.name, target)
            return inner and Link("likely", inner.held)
        if isinstance(value, ClassValue):
            if value.symbol is target:
                return Link("certain", RECEIVER)
            inner = self.on_receiver(value, target.name, target) if target.name in CONSTRUCTORS else None
            return inner and Link(inner.confidence, RECEIVER)
        if isinstance(value, Instance) and target.name == "__call__":
            return self.on_receiver(value, target.name, target)
        return None

    def _implements(self, cls: Symbol, protocol: Symbol) -> bool:
        if not self._classes.is_protocol(protocol):
            return False
        return all(self._classes.has(cls, member.name) for member in protocol.members)

    def _may_be(self, value: Value, cls: Symbol) -> bool:
        """Whether a value that is not known to be of the class can be so all the same."""
        if isinstance(value, Container):
            return any(self._classes.lookup(cls, name) for name in ("__getitem__", "__iter__"))
        if not isinstance(value, External):
            return value is UNKNOWN or value is GUESS
        if libraries.may_be_ours(value):
            return True
        if libraries.is_signal(value):
            return False
        # An annotation names a class from outside, and ours is built on one of that package.
        package = value.name.partition(".")[0]
        bases = (
            self._classes.outside_bases(cls) if package != "builtins" and value.name.endswith("()") else []
        )
        return any(base.partition(".")[0] == package for base in bases)


def _among(referents: Referents, target: Symbol) -> Link | None:
    hits = [isinstance(referent, Binding) and referent.symbol is target for referent in referents]
    return Link("certain" if all(hits) else "likely") if any(hits) else None


def _combined(links: list[Link | None]) -> Link | None:
    """Certain only if every value that the expression can have leads to the target."""
    found = [link for link in links if link]
    if not found:
        return None
    if len(found) == len(links) and all(link == found[0] for link in found):
        return found[0]
    firm = [link for link in found if link.confidence != "possible"]
    return Link("likely", firm[0].held) if firm else found[0]
