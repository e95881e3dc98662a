"""Infers a receiver's class from how it is named and used, where no assignment or annotation tells."""

import ast
import re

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


def suggest(inference: Inference, receiver: ast.expr, member: Symbol) -> bool:
    """Whether anything beside the member's name points to its class: the receiver's own name, the other
    attributes that are asked of it, or an import of the one file that defines such a member."""
    owner, classes = member.owner, inference.classes
    assert owner is not None
    is_called = call_of(parent(receiver) or receiver)
    if member.is_property and is_called and not is_rare(inference.files, member.name):
        return False  # what is called is rather a method of the same name
    telling = _other_attributes(receiver) - {member.name} - COMMON_NAMES
    matching = [name for name in telling if classes.has(owner, name)]
    is_common = member.name in COMMON_NAMES
    if len(matching) * 2 >= len(telling) and _is_named_after(classes, receiver, member):
        return True
    if len(matching) > is_common and len(matching) * 3 >= len(telling) * 2:
        return True
    if is_common or inference.files.containing(member.name, WordContext.DEFINED) != {member.path}:
        return False
    is_compound = len(_words(member.name)) > 1 or member.name.startswith("_")
    return is_compound and _imports_from(module_of(receiver), member)


def _is_named_after(classes: Classes, receiver: ast.expr, member: Symbol) -> bool:
    assert member.owner is not None
    words = _words(last_name(receiver)) if not isinstance(receiver, ast.Call) else []
    # A visitor's method is named after the class of its parameter.
    visited = _words(symbol_of(receiver).name) if isinstance(receiver, ast.Name) else []
    if visited[:1] == ["visit"] and visited[1:] == _words(member.owner.name):
        return True
    for cls in classes.lineage(member.owner) if words else ():
        if classes.lookup(cls, member.name):
            name = _words(cls.name)
            if "".join(words) == "".join(name) or (
                words[-1:] == name[-1:] and member.name not in COMMON_NAMES
            ):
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


def names_module(receiver: ast.expr, member: Symbol) -> bool:
    """Whether the receiver is named like the module that defines the member, or like any module."""
    stem = stem_of(member.path)
    words = _words(last_name(receiver))
    return member.parent is member.module.scope and bool(
        {stem, "module", "mod"} & {last_name(receiver), *words}
    )


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _other_attributes(receiver: ast.expr) -> set[str]:
    written = dotted(receiver)
    twins = chunk_of(receiver).named.get(last_name(receiver), ()) if written else ()
    return {
        above.attr
        for twin in twins
        if isinstance(above := parent(twin), ast.Attribute) and isinstance(above.ctx, ast.Load)
        if dotted(twin) == written
    }
