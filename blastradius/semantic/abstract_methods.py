"""Methods that a base class leaves to its subclasses: abstract ones, and those that only refuse to run."""

import ast

from blastradius.semantic.definitions import decorated_source_of
from blastradius.semantic.program import Program
from blastradius.syntax.nodes import is_prose
from blastradius.syntax.qualified import refers_to
from blastradius.syntax.symbols import Symbol


def open_duties(program: Program, cls: Symbol) -> list[Symbol]:
    """The abstract methods that the class leaves open. Where Python enforces some, only those."""
    classes = program.classes
    names = dict.fromkeys(
        member.name
        for ancestor in classes.lineage(cls)
        if "abstract" in ancestor.module.text or "NotImplementedError" in ancestor.module.text
        for member in ancestor.members
        if member.kind == "function" and is_required(member)
    )
    found = [symbol for name in names if (symbol := classes.lookup(cls, name)) and is_required(symbol)]
    found = [definition for definition in found if not classes.may_be_shadowed(cls, definition)]
    return [definition for definition in found if is_abstract(definition)] or found


def is_abstract(method: Symbol) -> bool:
    return any(decorator.startswith("abstract") for decorator in method.decorators)


def is_required(method: Symbol) -> bool:
    if is_abstract(method):
        return True
    if "NotImplementedError" not in decorated_source_of(method) or not method.function:
        return False
    body = [statement for statement in method.function.body if not is_prose(statement)]
    return len(body) == 1 and isinstance(body[0], ast.Raise)


def enforces(program: Program, cls: Symbol) -> bool:
    metaclass = program.classes.metaclass(cls)
    is_own = isinstance(metaclass, Symbol) and program.classes.inherits(metaclass, "ABCMeta")
    is_named = is_own or metaclass == "abc.ABCMeta"
    return is_named or program.classes.inherits(cls, "ABC", "Protocol", "BaseModel")


def names_abc(cls: Symbol) -> bool:
    """Whether the class's own head says that it is abstract."""
    keywords = [keyword.value for keyword in getattr(cls.node, "keywords", ())]
    written = [*getattr(cls.node, "bases", ()), *keywords]
    return any(refers_to(node, "abc.ABC", "abc.ABCMeta", "typing.Protocol") for node in written)
