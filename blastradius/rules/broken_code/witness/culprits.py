"""Which of the classes that the checker objects to a value really has, and what such a class allows."""

import ast
import sys

from blastradius.frameworks.members import assigned_on, is_meant_to_be_extended, lacks
from blastradius.model.text import clipped
from blastradius.rules.broken_code.witness.complaints import Complaint, Verdict, with_article
from blastradius.rules.broken_code.wrong_arguments import shape_of_class, written_shape
from blastradius.semantic.definitions import returned_values
from blastradius.semantic.inference.values import ClassValue, Instance
from blastradius.semantic.layout import shared_depth
from blastradius.semantic.program import SHALLOW, Program
from blastradius.semantic.shapes.returns import shapes_of
from blastradius.semantic.sources import passed_for, sources_of
from blastradius.semantic.witness.types import FUNCTION, UNKNOWN
from blastradius.syntax.ancestry import (
    call_of,
    holder_of,
    module_of,
    nodes_in,
    parent,
    symbol_of,
    text_of,
)
from blastradius.syntax.flow import (
    UNBOUND,
    assigned_expressions,
    bindings_at,
    conditions_at,
)
from blastradius.syntax.nodes import dotted, is_none
from blastradius.syntax.qualified import real_name, refers_to
from blastradius.syntax.scopes import local_bindings
from blastradius.syntax.symbols import Binding, Symbol

_BUILTIN = frozenset(
    "str bytes int float bool list tuple dict set frozenset range dict_items dict_keys dict_values "
    "map filter zip Generator Coroutine CoroutineType".split()
)
# Library classes that stand for themselves: no subclass with more attributes comes in their place.
_VALUES = frozenset(
    "datetime date time timedelta Decimal Path UUID Match Pattern type[datetime] type[date]".split()
)
_RETURN_NONE = {*dir(list), "update", "add", "shuffle", "print"}


def value_verdict(program: Program, complaint: Complaint, classes: list[set[str]]) -> Verdict | None:
    """For an attribute, a key or an operation, given every class that each subject can have."""
    if sum(len(whole - {"None"}) > 1 for whole in classes) > 1:
        return None  # the checker objects to some pairs of the operands' classes, and others may fit
    is_near_miss = "Did you mean" in complaint.diagnostic.text.partition("__")[0]
    culprits = []
    for (subject, flawed), whole in zip(complaint.subjects, classes, strict=True):
        culprit = _culprit(program, subject, flawed, whole)
        if not culprit or (not is_near_miss and _may_be_misdeclared(program, subject, culprit)):
            return None
        if _may_be_replaced_by_a_library(program, subject) or _may_be_overloaded(program, subject, culprit):
            return None
        if _is_descriptor(program, subject, culprit):
            return None  # the checker saw only its answer to a class, which is itself
        if culprit.startswith("Coroutine") and any(
            isinstance(source, ast.Call) and program.callees(source, SHALLOW)
            for source in sources_of(program, subject)
        ):
            return None  # our own rules point at the call that lacks its `await`
        if culprit == "None":
            extent = "is" if whole == {"None"} else "may be"
            message = f"{clipped(text_of(subject), 60)} {extent} None here, and is used without a check"
            return Verdict("none-unguarded", message, after_a_change="return-widened")
        culprits.append(culprit)
    if complaint.kind == "key":
        return Verdict("dict-key-mismatch", f"{culprits[0]} declares no key '{complaint.name}'")
    if complaint.kind == "attribute":
        return _attribute_verdict(program, complaint, culprits[0])
    if (
        len(culprits) > len(set(culprits))
        and is_builtin(culprits[0])
        and isinstance(complaint.node, ast.Compare)
    ):
        return None  # only what they hold differs
    for culprit in culprits:
        cls = class_named(program, complaint.node, culprit)
        if cls and call_of(complaint.node) and program.classes.subclasses(cls):
            return None  # annotations often say `Base` where one of its subclasses, as a class, comes
        # Any other name is a protocol or a type variable, which a value with more methods fits too.
        if (
            _may_have_special_methods(program, cls)
            if cls
            else not (is_builtin(culprit) or culprit in {*_VALUES, FUNCTION, "Module"})
        ):
            return None
    return Verdict("unsupported-operation", complaint.wording.format(*map(with_article, culprits)))


def may_lack_attribute(program: Program, complaint: Complaint) -> bool:
    """Whether the complaint would stand for any class that it names. Only then do the types matter."""
    flawed = sorted(complaint.subjects[0][1])
    return "None" in flawed or any(_attribute_verdict(program, complaint, culprit) for culprit in flawed)


def is_builtin(name: str) -> bool:
    """Whether the checker's name for a class is that of a built-in one."""
    return name in _BUILTIN


def names_of(program: Program, cls: Symbol) -> tuple[str, ...]:
    """The attributes that the class and its ancestors spell out."""
    lineage = program.classes.lineage(cls)
    return tuple(name for base in lineage for name in (*base.stores, *(one.name for one in base.members)))


def class_named(program: Program, near: ast.AST, written: str) -> Symbol | None:
    """The project's class of this name: the one that the file knows, or else the nearest."""
    name, module = written.removeprefix("type[").removesuffix("]"), module_of(near)
    if is_builtin(name):
        return None
    known = [found.symbol for found in program.names.global_name(module, name) if isinstance(found, Binding)]
    classes = [symbol for symbol in known or program.files.definitions(name) if symbol.kind == "class"]
    return max(
        classes, key=lambda cls: (not program.is_test(cls), shared_depth(cls.path, module.path)), default=None
    )


def may_be_plain_none(program: Program, subject: ast.expr) -> bool:
    """An attribute or a global that starts as None is set elsewhere, and a method may be a hook."""
    if any(_class_written(program, source) == "None" for source in _local_sources(program, subject)):
        return True
    sources = sources_of(program, subject, depth=1) if isinstance(subject, ast.Name) else [subject]
    calls = [source for source in sources if isinstance(source, ast.Call)]
    if len(calls) != 1 or len(sources) != 1 or holder_of(calls[0]) is not holder_of(subject):
        return False
    callees = [callee.symbol for callee in program.callees(calls[0], SHALLOW)]
    if not callees:
        return real_name(calls[0]) in _RETURN_NONE
    return all(
        callee.function
        and not callee.decorators
        and not callee.owner
        and not any(statement.value for statement in nodes_in(callee, ast.Return))
        for callee in callees
    )


def _attribute_verdict(program: Program, complaint: Complaint, culprit: str) -> Verdict | None:
    message, name = f"{with_article(culprit)} has no attribute '{complaint.name}'", complaint.name
    cls = class_named(program, complaint.node, culprit)
    if cls is None:
        is_open = name.startswith("_") or culprit == FUNCTION or not _is_exact(program, complaint, culprit)
        return None if is_open else Verdict("library-api-misuse", message)
    holder = ClassValue(cls, exact=False) if culprit.startswith("type[") else Instance(cls)
    if is_meant_to_be_extended(cls) or program.classes.is_protocol(cls):
        return None
    is_inferred_by_us = any(
        isinstance(value, Instance | ClassValue)
        for value in program.values(complaint.subjects[0][0], SHALLOW + 1)
    )
    if is_inferred_by_us or lacks(program, holder, name) != "certain":
        return None
    return Verdict("unresolved-name", message, names_of(program, cls), after_a_change="symbol-removed")


def _is_exact(program: Program, complaint: Complaint, culprit: str) -> bool:
    """A library's class may be declared where a subclass comes, or get attributes from the project."""
    if is_builtin(culprit) or culprit in _VALUES:
        return True
    sources = sources_of(program, complaint.subjects[0][0])
    is_built_here = all(isinstance(source, ast.Call) and real_name(source) == culprit for source in sources)
    return is_built_here and not assigned_on(program, complaint.name)


def _culprit(program: Program, subject: ast.expr, flawed: frozenset[str], whole: set[str]) -> str:
    """The class that fails, if the subject can be nothing else or the function itself gives it that class."""
    if UNKNOWN not in whole and (whole - {"None"} or whole) <= flawed:
        name = min(whole - {"None"} or whole)
        return name if name != "None" or may_be_plain_none(program, subject) else ""
    written = [_class_written(program, source) for source in _local_sources(program, subject)]
    return next((name for name in written if name in flawed), "")


def _may_be_misdeclared(program: Program, subject: ast.expr, culprit: str) -> bool:
    """Whether only an annotation of the project gives it this built-in class, and nothing bears that out.

    Nobody checks the annotations of most projects, and `str` or `dict` often stands where an object comes.
    """
    if not is_builtin(culprit):
        return False
    behind: list[ast.expr] = []
    for source in sources_of(program, subject):
        bindings = local_bindings(source) if isinstance(source, ast.Name) else []
        behind += [
            value for param in bindings if isinstance(param, ast.arg) for value in passed_for(program, param)
        ]
        for callee in program.callees(source, SHALLOW) if isinstance(source, ast.Call) else ():
            behind += returned_values(callee.symbol)
    bindings = local_bindings(subject) if isinstance(subject, ast.Name) else []
    if any(
        isinstance(binding, ast.arg) or isinstance(parent(binding), ast.AnnAssign) for binding in bindings
    ):
        behind += assigned_expressions(subject) if isinstance(subject, ast.Name) else []
    for field in (subject, *sources_of(program, subject, depth=1)):
        if isinstance(field, ast.Attribute) and (stored := sources_of(program, field)) != [field]:
            is_default = all(symbol_of(value).kind == "class" or is_none(value) for value in stored)
            if is_default or any(dotted(owner) != "self" for owner in assigned_on(program, field.attr)):
                return True
            behind += stored
    wanted = shape_of_class(culprit, None, subject)
    return any(
        wanted is None or shape.kind not in (wanted.kind, "none")
        for value in behind
        for shape in shapes_of(program, value)
    )


def _may_be_replaced_by_a_library(program: Program, subject: ast.expr) -> bool:
    """For `Item.made`: a library's base class may turn a field into a column, whatever it declares."""
    bases = [
        base
        for source in (subject, *_local_sources(program, subject))
        if isinstance(source, ast.Attribute)
        for holder in program.values(source.value, SHALLOW)
        if isinstance(holder, ClassValue)
        for base in program.classes.outside_bases(holder.symbol)
    ]
    return any(base.partition(".")[0] not in sys.stdlib_module_names for base in bases)


def _may_be_overloaded(program: Program, subject: ast.expr, culprit: str) -> bool:
    """For `term - 1`: where only a subclass has the operator, the checker falls back on the number's."""
    return is_builtin(culprit) and any(
        isinstance(value, Instance) and program.classes.subclasses(value.symbol)
        for source in (subject, *_local_sources(program, subject))
        if isinstance(source, ast.BinOp)
        for operand in (source.left, source.right)
        for value in program.values(operand)
    )


def _is_descriptor(program: Program, subject: ast.expr, culprit: str) -> bool:
    cls = class_named(program, subject, culprit)
    return bool(cls and program.classes.lookup(cls, "__get__"))


def _local_sources(program: Program, subject: ast.expr) -> list[ast.expr]:
    """What the function assigns to the variable, on a way that is likely to be taken."""
    if not isinstance(subject, ast.Name):
        return []
    flow = program.flow(subject)
    bindings = [binding for binding in bindings_at(subject, flow=flow) if binding is not UNBOUND]
    # A placeholder that a loop or a branch replaces is usually replaced in time.
    statements = [parent(bindings[0])] if len(bindings) == 1 else []
    values = [statement.value for statement in statements if isinstance(statement, ast.Assign)]
    tested = {
        part.id for test, _ in conditions_at(subject) for part in ast.walk(test) if isinstance(part, ast.Name)
    }
    forks = [part for value in values if isinstance(value, ast.IfExp) for part in ast.walk(value.test)]
    if any(isinstance(part, ast.Name) and part.id in tested for part in forks):
        return []  # the same question may be asked again
    return [
        source
        for value in values
        for source in ((value.body, value.orelse) if isinstance(value, ast.IfExp) else (value,))
    ]


def _class_written(program: Program, source: ast.expr) -> str:
    is_default = (
        isinstance(source, ast.Call)
        and refers_to(source, "builtins.getattr", "builtins.next")
        and len(source.args) > 1
    )
    shape = written_shape(
        program,
        source.args[-1]
        if is_default and isinstance(source, ast.Call) and is_none(source.args[-1])
        else source,
    )
    return "" if shape is None else "None" if shape.kind == "none" else shape.kind


def _may_have_special_methods(program: Program, cls: Symbol) -> bool:
    """Whether a subclass, a decorator or a metaclass can give the class an operation that it lacks."""
    classes = program.classes
    is_open = classes.metaclass(cls) or classes.outside_bases(cls) or is_meant_to_be_extended(cls)
    is_decorated = any({*base.decorators} - {"dataclass", "final"} for base in classes.lineage(cls))
    return bool(
        is_open
        or classes.is_protocol(cls)
        or is_decorated
        or any(
            member.is_special and member.name != "__init__"
            for subclass in classes.subclasses(cls)
            for member in subclass.members
        )
    )
