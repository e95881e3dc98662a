"""What a bump does to the project's subclasses of a library's classes."""

import ast
from collections.abc import Iterator

from blastradius.diff.contracts import misfit
from blastradius.diff.dependencies.delta import Delta
from blastradius.diff.dependencies.fitting import signatures_of
from blastradius.diff.dependencies.guards import is_guarded
from blastradius.diff.dependencies.verdict import Judged, Verdict
from blastradius.diff.dependencies.view import View
from blastradius.semantic.abstract_methods import enforces, is_abstract, names_abc
from blastradius.semantic.definitions import decorated_source_of
from blastradius.semantic.inference.values import ClassValue, Instance, is_informative
from blastradius.semantic.library_roots import is_library
from blastradius.syntax.ancestry import call_of, module_of, symbol_of
from blastradius.syntax.facts.words import WordContext
from blastradius.syntax.flow import conditions_at
from blastradius.syntax.nodes import last_name, string_of
from blastradius.syntax.signatures import RECEIVER, Arguments, Kind, Signature
from blastradius.syntax.symbols import Symbol


def judge_subclasses(old: View, new: View, delta: Delta, paths: set[str]) -> Iterator[Judged]:
    """`paths` are the files that the pins speak for."""
    files = new.program.files
    for name in sorted(delta.risky | delta.called):
        if name.startswith("__") or paths.isdisjoint(files.containing(name, WordContext.DEFINED)):
            continue
        for method in files.definitions(name):
            if method.is_method and method.path in paths and (verdict := _override(old, new, method)):
                assert method.node is not None
                yield Judged(method.node, verdict)
    for duty in delta.abstract:
        yield from (found for found in _unimplemented(old, new, duty) if found.path in paths)


def _override(old: View, new: View, method: Symbol) -> Verdict | None:
    before, after = (_overridden(view, method) for view in (old, new))
    if before and not after:
        return _orphaned(old, new, method, before)
    if after is None or method.is_property or after.is_property or not method.function:
        return None
    own = Signature.of(method.function)
    if (own.has(Kind.REST) and own.has(Kind.REST_KEYWORDS)) or not new.program.keeps_signature(method):
        return None
    failing = _misfitting_calls(new, method, after, own)
    if not failing or (before and _misfitting_calls(old, method, before, own)):
        return None
    call, arguments, is_sure = max(failing, key=lambda found: found[2])
    place = f"{new.program.layout.module_name(module_of(call).path)}.{symbol_of(call).qualname}"
    text = f"is called by {place}, and this override {misfit(own, own.bind(arguments))}"
    return Verdict("broken", after.path, f"{after.qualname}()", text, before, after, is_sure, "TypeError")


def _overridden(view: View, method: Symbol) -> Symbol | None:
    return next((base for base in view.program.classes.overridden(method) if is_library(base.path)), None)


def _misfitting_calls(
    view: View, method: Symbol, base: Symbol, own: Signature
) -> list[tuple[ast.Call, Arguments, bool]]:
    """The library's calls that may run the override and fail, and whether each is known to get there."""
    assert method.owner is not None
    found, inherited = [], signatures_of(view, base)
    held = Arguments() if "staticmethod" in method.decorators else RECEIVER
    for call in _calls_of(view, method.name):
        arguments = Arguments.of(call).after(held)
        if own.bind(arguments).fits or not any(signature.bind(arguments).fits for signature in inherited):
            continue
        is_sure = _reaches(view, call, method.owner, base)
        if is_sure is not None and not _is_ready(view, call):
            found.append((call, arguments, is_sure))
    return found


def _calls_of(view: View, name: str) -> list[ast.Call]:
    modules = view.modules_matching(name, rf"\.{name}\(")
    named = [node for module in modules for node in module.mentions(name, ".")]
    return [call for node in named if isinstance(node, ast.Attribute) and (call := call_of(node))]


def _reaches(view: View, call: ast.Call, cls: Symbol, base: Symbol) -> bool | None:
    """None if the receiver is something else; False if it only may be an instance of the class."""
    assert isinstance(call.func, ast.Attribute) and base.owner
    classes, values = view.program.classes, view.program.values(call.func.value)
    if not is_informative(values):
        namesakes = [other.owner for other in view.definitions(base.name) if other.is_method and other.owner]
        root = [base, *classes.overridden(base)][-1].owner or base.owner
        if all(classes.is_subclass(other, root) for other in namesakes):
            return True
        return False if last_name(call.func.value).replace("_", "") == root.name.lower() else None
    for value in values:
        if (
            isinstance(value, Instance | ClassValue)
            and not value.exact
            and classes.is_subclass(cls, value.symbol)
        ):
            caller = symbol_of(call)
            own = classes.lookup(cls, caller.name) if value.is_self and caller.is_method else caller
            if own is not caller and own and f".{caller.name}(" not in decorated_source_of(own):
                return None  # the class replaces the caller, and never hands over to it
            return own is caller and not any(conditions_at(call))
    return None


def _is_ready(view: View, call: ast.Call) -> bool:
    """Whether the library allows for overrides in the old form, as it does for a release or two."""
    keywords = {keyword.arg for keyword in call.keywords}
    asked = {string_of(part) for test, _ in conditions_at(call) for part in ast.walk(test)}
    return bool((keywords & asked) - {None}) or is_guarded(view.program, call, "TypeError")


def _orphaned(old: View, new: View, method: Symbol, base: Symbol) -> Verdict | None:
    """A hook that the library called, and whose very name it no longer has."""
    name, classes, cls = method.name, new.program.classes, method.owner
    assert cls is not None
    if new.holding(name) or new.program.files.containing(
        name, WordContext.AFTER_DOT, WordContext.AFTER_QUOTE
    ):
        return None
    has_successor = any(_overridden(new, member) and not _overridden(old, member) for member in cls.members)
    is_heir = any(is_library(above.path) for above in classes.lineage(cls))
    # While both forms work, the new one calls the old. A class that has both was called by the new one.
    callers = [symbol_of(call) for call in _calls_of(old, name)]
    if (
        has_successor
        or not is_heir
        or all(caller.is_method and cls.member(caller.name) for caller in callers)
    ):
        return None
    text = "is gone, so nothing calls this override any more"
    return Verdict("broken", base.path, f"{base.qualname}()", text, base, None, False)


def _unimplemented(old: View, new: View, duty: Symbol) -> Iterator[Judged]:
    classes = new.program.classes
    for cls in classes.subclasses(duty.owner) if duty.owner else ():
        was_abstract = any(is_abstract(member) for member in cls.members) or names_abc(cls)
        earlier = old.program.classes.lookup(cls, duty.name)
        if was_abstract or classes.subclasses(cls) or (earlier and is_abstract(earlier)) or cls.node is None:
            continue
        is_open = classes.lookup(cls, duty.name) is duty and not classes.may_be_shadowed(cls, duty)
        if is_open and enforces(new.program, cls):
            text = f"is abstract now, so {cls.name} cannot be instantiated without it"
            yield Judged(
                cls.node,
                Verdict("broken", duty.path, f"{duty.qualname}()", text, earlier, duty, raises="TypeError"),
            )
