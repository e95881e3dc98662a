"""Infers a receiver's class from how it is named and used, where no assignment or annotation tells."""

import ast
import re
from functools import lru_cache
from typing import NamedTuple

from blastradius.semantic.classes import Classes
from blastradius.semantic.files import Files
from blastradius.semantic.inference.evaluator import Inference
from blastradius.semantic.layout import stem_of
from blastradius.syntax.ancestry import call_of, chunk_of, module_of, parent, symbol_of
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import dotted, last_name
from blastradius.syntax.symbols import Module, Symbol

_OF_FILES = "read write close flush seek tell readline open name".split()
_OF_PATTERNS_AND_OTHERS = "match search sub group groups start end run send load save".split()
# Objects from outside have these so often that the name says next to nothing.
COMMON_NAMES = frozenset(_OF_FILES + _OF_PATTERNS_AND_OTHERS).union(*map(dir, (str, bytes, list, dict, set)))
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


class Hints(NamedTuple):
    """What the spelling of `receiver.member` says. Places with equal hints get equal guesses."""

    name: str
    is_call: bool
    is_member_called: bool
    # The other attributes that are asked of it.
    telling: frozenset[str]
    # A visitor's method is named after the class of its parameter.
    visited: tuple[str, ...] | None
    # The file, where its imports matter.
    module: Module | None


def hints_of(files: Files, receiver: ast.expr, member: str) -> Hints:
    around = _words(symbol_of(receiver).name) if isinstance(receiver, ast.Name) else ()
    return Hints(
        last_name(receiver),
        isinstance(receiver, ast.Call),
        bool(call_of(parent(receiver) or receiver)),
        frozenset(_other_attributes(receiver) - {member} - COMMON_NAMES),
        around[1:] if around[:1] == ("visit",) else None,
        module_of(receiver) if is_rare(files, member) else None,
    )


def suggest(inference: Inference, hints: Hints, member: Symbol) -> bool:
    """Whether anything beside the member's name points to its class: the receiver's own name, the other
    attributes that are asked of it, or an import of the one file that defines such a member."""
    owner, classes, telling = member.owner, inference.classes, hints.telling
    assert owner is not None
    if member.is_property and hints.is_member_called and not is_rare(inference.files, member.name):
        return False  # what is called is rather a method of the same name
    matching = [name for name in telling if classes.has(owner, name)]
    if len(matching) * 2 >= len(telling) and _is_named_after(classes, hints, member):
        return True
    if len(matching) > (member.name in COMMON_NAMES) and len(matching) * 3 >= len(telling) * 2:
        return True
    if not hints.module or member.path not in inference.files.containing(member.name, WordContext.DEFINED):
        return False
    is_compound = len(_words(member.name)) > 1 or member.name.startswith("_")
    return is_compound and _imports_from(hints.module, member)


def _is_named_after(classes: Classes, hints: Hints, member: Symbol) -> bool:
    assert member.owner is not None
    words = () if hints.is_call else _words(hints.name)
    if hints.visited == _words(member.owner.name):
        return True
    for cls in classes.lineage(member.owner) if words else ():
        name = _words(cls.name)
        is_alike = "".join(words) == "".join(name) or (
            words[-1:] == name[-1:] and member.name not in COMMON_NAMES
        )
        if is_alike and classes.lookup(cls, member.name):
            return True
    return False


def _imports_from(module: Module, member: Symbol) -> bool:
    stem = stem_of(member.path)
    return module is member.module or any(
        stem in re.split("[.:]", source) for source in module.outline.imports
    )


def is_rare(files: Files, name: str) -> bool:
    """Whether at most one file defines the name, and built-in objects do not have it."""
    return name not in COMMON_NAMES and len(files.containing(name, WordContext.DEFINED)) <= 1


def names_module(hints: Hints, member: Symbol) -> bool:
    """Whether the receiver is named like the module that defines the member, or like any module."""
    return member.parent is member.module.scope and bool(
        {stem_of(member.path), "module", "mod"} & {hints.name, *_words(hints.name)}
    )


@lru_cache(8192)
def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


def _other_attributes(receiver: ast.expr) -> set[str]:
    written = dotted(receiver)
    twins = chunk_of(receiver).named.get(last_name(receiver), ()) if written else ()
    return {
        above.attr
        for twin in twins
        if isinstance(above := parent(twin), ast.Attribute) and isinstance(above.ctx, ast.Load)
        if dotted(twin) == written
    }
