"""Whether a module or a class is sure not to have a member."""

from __future__ import annotations

import ast
import builtins
import enum
import re
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import TYPE_CHECKING

from blastradius.frameworks.records import record_of
from blastradius.model.grades import Confidence
from blastradius.model.limits import NEAREST_SUBCLASS_FILES
from blastradius.semantic.classes import UNSEEN
from blastradius.semantic.definitions import decorated_source_of, source_of
from blastradius.semantic.inference.values import UNKNOWN, ClassValue, Instance, ModuleValue
from blastradius.semantic.library_roots import is_library
from blastradius.semantic.memo import memoized
from blastradius.semantic.plain_files import file_texts
from blastradius.semantic.program import SHALLOW, Program
from blastradius.semantic.word_search import calls_named
from blastradius.syntax.ancestry import call_of, module_of, nodes_in, parent, text_of
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.nodes import argument, last_name, passed_values, string_of
from blastradius.syntax.qualified import real_name
from blastradius.syntax.symbols import Symbol

if TYPE_CHECKING:
    from blastradius.frameworks.orm.models import Model

Holder = ModuleValue | ClassValue | Instance

_OF_EVERY_MODULE = {*dir(ModuleType), "__file__", "__path__", "__spec__", "__name__", "__package__"}
_OF_EVERY_MODULE |= {"__loader__", "__builtins__", "__cached__", "__annotations__"}
_OF_A_MODEL = (
    r"(sql)?model_|parse_|schema|update_|from_orm|_|(dict|json|copy|construct|validate|fields|metadata)$"
)
_HOOKS = ("__getattr__", "__getattribute__")
_SETS_BY_NAME = r"\bsetattr\(|__dict__|__setattr__\(|\bvars\(|\blocals\(\)"
_READS_ANOTHER = r"\bvars\((?!self\b|cls\b)\w+\)(?![.\[])"


def lacks(program: Program, holder: Holder, name: str) -> Confidence | None:
    """`certain` if nothing can supply it, and `likely` if only a base class from outside could."""
    if isinstance(holder, ModuleValue):
        is_missing = _module_lacks(program, holder, name)
        return "certain" if is_missing and not _is_assigned(program, holder, name) else None
    if name.startswith("__"):  # Python supplies the special ones, and renames the private ones
        return None
    found = set()
    for cls in _family(program, holder):
        found.add(_class_lacks(program, cls, name))
        if None in found:
            return None
    found.add(_in_spite_of_assignments(program, holder, name))
    return None if None in found else "likely" if "likely" in found else "certain"


def supplies(program: Program, cls: Symbol, name: str) -> bool:
    """Like `Classes.has`, but for `self.name += 1`, which needs the attribute to be there already."""
    lineage = program.classes.lineage(cls)
    return any(base.member(name) for base in lineage) or any(
        not isinstance(parent(node), ast.AugAssign)
        for base in lineage
        for line in base.stores.get(name, ())
        for node in base.module.chunk_at(line).named.get(name, ())
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    )


def is_meant_to_be_extended(cls: Symbol) -> bool:
    """Whether its name says that subclasses, which we may not see, complete it."""
    return re.search("Mixin|Base|Abstract", cls.name) is not None


def is_known_model(program: Program, cls: Symbol) -> bool:
    """Whether it is an ORM's model whose bases we all know, so that even a `likely` lack is worth a word."""
    return _known_model(program, cls) is not None


def _model(program: Program, cls: Symbol) -> Model | None:
    if all(base.partition(".")[0] in sys.stdlib_module_names for base in program.classes.outside_bases(cls)):
        return None
    from blastradius.frameworks.orm.models import model_of

    return model_of(program, cls)


def _known_model(program: Program, cls: Symbol) -> Model | None:
    if (model := _model(program, cls)) is None:
        return None
    from blastradius.frameworks.orm.library_bases import is_fully_known

    return model if is_fully_known(model) and not model.is_abstract else None


def _orm_may_supply(model: Model, name: str) -> bool:
    from blastradius.frameworks.orm.attributes import (
        is_added_by_queries,
        is_supplied,
        may_come_from_a_library,
    )

    return (
        is_supplied(model, name) or may_come_from_a_library(model, name) or is_added_by_queries(model, name)
    )


def _model_lacks(model: Model, name: str) -> Confidence:
    from blastradius.frameworks.orm.library_bases import is_user_model
    from blastradius.frameworks.orm.reverse import has_computed_reverses

    program = model.program
    # On a row, `setattr` with a computed name nearly always sets a column.
    is_filled = any(_may_set(program, base, name) for base in program.classes.lineage(model.symbol))
    return "likely" if is_filled or is_user_model(model) or has_computed_reverses(model) else "certain"


def _in_spite_of_assignments(program: Program, holder: ClassValue | Instance, name: str) -> Confidence | None:
    if not is_known_model(program, holder.symbol):
        return None if _is_assigned(program, holder, name) else "certain"
    from blastradius.frameworks.orm.reverse import model_classes

    cls, related = holder.symbol, program.classes.is_subclass
    naming = program.files.containing(cls.name)
    is_a_column_elsewhere = any(other.member(name) for other in model_classes(program, cls.path))
    found: Confidence = "certain"
    for receiver in assigned_on(program, name):
        values = program.values(receiver, SHALLOW + 1)
        classes = [value.symbol for value in values if isinstance(value, Instance | ClassValue)]
        if any(related(other, cls) or related(cls, other) for other in classes):
            return None
        if UNKNOWN in values or not classes:
            is_named_so = cls.name.lower() in last_name(receiver).replace("_", "").lower()
            if is_named_so or module_of(receiver).path in naming or not is_a_column_elsewhere:
                return None
            found = "likely"  # it is probably a row of the model that has such a column
    return found


def _family(program: Program, holder: ClassValue | Instance) -> Iterator[Symbol]:
    """The near subclasses come first, since one of them usually has the member."""
    yield holder.symbol
    for most_files in () if holder.exact else (NEAREST_SUBCLASS_FILES, None):
        yield from program.classes.subclasses(holder.symbol, most_files)


def _module_lacks(program: Program, holder: ModuleValue, name: str) -> bool:
    if name in _OF_EVERY_MODULE or program.names.member(holder, name):
        return False
    module = program.module(holder.path)
    if module is None:
        return True
    # An import that fails is that file's fault, and not the fault of those that import from it.
    if module.symbol(name) or program.names.has_unwritten_names(holder) or holder.path.endswith(".pyi"):
        return False
    if _is_filled_by_a_helper(program, module.scope, r"(?i)module|__name__"):
        return False
    return not any(isinstance(mention, ast.Global | ast.NamedExpr) for mention in module.mentions(name))


@memoized
def _class_lacks(program: Program, cls: Symbol, name: str) -> Confidence | None:
    classes = program.classes
    if (
        supplies(program, cls, name)
        or hasattr(type, name)
        or any(classes.lookup(cls, hook) for hook in _HOOKS)
    ):
        return None
    record, metaclass = record_of(program, cls), classes.metaclass(cls)
    if isinstance(metaclass, Symbol) and any(classes.has(metaclass, word) for word in (name, *_HOOKS)):
        return None
    if (model := _model(program, cls)) and _orm_may_supply(model, name):
        return None
    if model and is_known_model(program, cls):
        return _model_lacks(model, name)
    if (record and record.extra == "allow") or any(
        _may_set(program, base, name) for base in classes.lineage(cls)
    ):
        return None
    outside = [_outside_has(base, name, record is not None) for base in classes.outside_bases(cls)]
    if any(outside):
        return None
    is_decorated = any(
        len(base.decorators) > (record is not None)
        and not {*base.decorators} <= {"final", "total_ordering", "unique"}
        for base in classes.lineage(cls)
    )
    is_open = None in outside or is_decorated or metaclass not in (None, "abc.ABCMeta")
    return "likely" if is_open else "certain"


def _outside_has(base: str, name: str, is_record: bool) -> bool | None:
    """None if the base is not one that we know."""
    package, last = base.partition(".")[0], base.rpartition(".")[2]
    if package == "builtins":
        return hasattr(getattr(builtins, last, None), name)
    if package == "enum":
        return name in ("name", "value") or name[0] == "_" or hasattr(getattr(enum, last, None), name)
    if not is_record or base == UNSEEN:
        return None
    if last in ("NamedTuple", "TypedDict"):
        return name[0] == "_" or hasattr(tuple if last == "NamedTuple" else dict, name)
    return bool(re.match(_OF_A_MODEL, name)) if last in ("BaseModel", "BaseSettings", "SQLModel") else None


@memoized
def _may_set(program: Program, cls: Symbol, name: str) -> bool:
    source = decorated_source_of(cls)
    if is_library(cls.path):  # whose classes are long, and often look into the options that they are given
        source = re.sub(_READS_ANOTHER, "", source)
    if f"setattr({cls.name}," in cls.module.text or re.search(_SETS_BY_NAME, source):
        return True
    if (hook := cls.member("__init_subclass__")) and _is_filled_by_a_helper(program, hook, r"\Acls\Z"):
        return True
    slots = nodes_in(listing, ast.Constant) if (listing := cls.member("__slots__")) else []
    return _is_filled_from_outside(program, cls) or any(name in (string_of(slot) or "") for slot in slots)


@memoized
def _is_filled_by_a_helper(program: Program, code: Symbol, itself: str) -> bool:
    """Whether the code hands an argument that is spelled like `itself` to a function that sets by name."""
    return any(
        callee.symbol.function and re.search(_SETS_BY_NAME, source_of(callee.symbol))
        for call in nodes_in(code, ast.Call)
        if isinstance(parent(call), ast.Expr)
        and any(
            re.search(itself, spelled(one)) for one in passed_values(call) for spelled in (text_of, real_name)
        )
        for callee in program.callees(call, SHALLOW)
    )


@memoized
def _is_filled_from_outside(program: Program, cls: Symbol) -> bool:
    """Whether a function that names the class sets attributes by computed names on it or an instance."""
    paths = program.files.containing(cls.name) & program.files.containing("setattr")
    for module in program.files.modules(sorted(paths)):
        for number in set(module.chunks_with("setattr")).intersection(module.chunks_with(cls.name)):
            calls = filter(None, map(call_of, module.chunk(number).named.get("setattr", ())))
            for call in (node for node in calls if len(node.args) == 3 and string_of(node.args[1]) is None):
                values = program.values(call.args[0], SHALLOW)
                if any(isinstance(value, Instance | ClassValue) and value.symbol is cls for value in values):
                    return True
    return False


def _is_assigned(program: Program, holder: Holder, name: str) -> bool:
    """Whether code outside the holder may give it the attribute."""
    for receiver in assigned_on(program, name):
        values = program.values(receiver, SHALLOW + 1)
        if isinstance(holder, ModuleValue):
            if holder in values and not program.layout.is_test(module_of(receiver).path):
                return True
            continue
        classes = [value.symbol for value in values if isinstance(value, Instance | ClassValue)]
        related = program.classes.is_subclass
        if UNKNOWN in values or any(
            related(cls, holder.symbol) or related(holder.symbol, cls) for cls in classes
        ):
            return True
    return False


@memoized
def assigned_on(program: Program, name: str) -> list[ast.expr]:
    """Every `x` of an `x.name = ...` or a `setattr(x, "name", ...)`."""
    paths = sorted(program.files.containing(name, WordContext.AFTER_DOT, WordContext.AFTER_QUOTE))
    if name.isascii():  # which reads the same in any encoding, so that only files that assign it are parsed
        paths = [path for path, text in file_texts(program, paths).items() if _may_assign(text, name)]
    found = []
    for module in program.files.modules(paths):
        for node in module.mentions(name, "."):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                found += [] if isinstance(parent(node), ast.AugAssign) else [node.value]
        for call in calls_named(module, "setattr"):
            if len(call.args) == 3 and string_of(call.args[1]) == name:
                # pytest's `setattr` adds an attribute only where it is told not to raise.
                found += call.args[:1] if isinstance(call.func, ast.Name) or argument(call, "raising") else []
    return found


def _may_assign(text: str, name: str) -> bool:
    # Apart, each pattern starts with fixed text, which is searched for far faster.
    patterns = rf"\.{re.escape(name)}\b[^\n(]*(?<![=!<>+-])=(?!=)", rf"setattr\([^\n]*\b{re.escape(name)}\b"
    return any(re.search(pattern, text) for pattern in patterns)
