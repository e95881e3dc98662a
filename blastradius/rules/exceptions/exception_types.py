"""A function raises another type, and a caller still waits for the old one."""

import ast
from collections.abc import Hashable, Iterator

from blastradius.diff.patch import Patch
from blastradius.diff.symbol_change import SymbolChange
from blastradius.frameworks.web.routes import routes_of
from blastradius.frameworks.web.statuses import status_of
from blastradius.rules.exceptions.idleness import is_idle
from blastradius.rules.exceptions.propagation import arrivals
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.semantic.exceptions import (
    Catcher,
    Error,
    builtin_error,
    catcher_of,
    catchers_around,
    class_error,
    errors_named,
    escaping,
    raised_at,
    stopper,
)
from blastradius.semantic.word_search import (
    calls_named,
    source_containing,
    source_modules,
)
from blastradius.syntax.ancestry import ancestors, module_of, nodes_in, parent, statement_of, symbol_of
from blastradius.syntax.edited_code import calls_among
from blastradius.syntax.flow import assigned_expressions, conditions_at
from blastradius.syntax.qualified import qualified_name, real_name
from blastradius.syntax.structure import structure_key
from blastradius.syntax.symbols import Symbol

_IMPLIED_BY_CALL = {
    "builtins.int": "ValueError",
    "builtins.float": "ValueError",
    "builtins.open": "FileNotFoundError",
    "builtins.next": "StopIteration",
    "builtins.getattr": "AttributeError",
}
# In statements: a test, a message and the `raise`. A longer helper has failures of its own.
_LONGEST_RAISER = 3
# Methods of an application or a blueprint.
_REGISTER = (
    "errorhandler app_errorhandler register_error_handler exception_handler add_exception_handler".split()
)


@detector("exception-changed")
def exception_changed(patch: Patch) -> Iterator[Evidence]:
    told: set[ast.AST] = set()
    for change in patch.source_changes:
        for function, old, new in _replacements(patch, change):
            for node, confidence in arrivals(patch, function, new):
                catcher = next(
                    (
                        near
                        for near in catchers_around(patch.head, node)
                        if _waits_for(patch, near, function, old)
                    ),
                    None,
                ) or _registered_handler(patch, node, old, new)
                if catcher and catcher.node not in told and not catcher.catches(new):
                    if stopper(patch.head, node, new) or _is_kept_apart(patch, function, catcher.node, old):
                        continue
                    if _made_the_same(patch, function, catcher, new):
                        continue
                    told.add(catcher.node)
                    was = f"where it raised {old.name}" if old.name != new.name else "with other base classes"
                    caught = ", ".join(catcher.names)
                    message = f"{function.name}() now raises {new.name} {was}; this catches only {caught}"
                    yield Evidence(catcher.node, message, change.symbol, confidence)


def _registered_handler(patch: Patch, node: ast.AST, old: Error, new: Error) -> Catcher | None:
    """For a call in a route: the application's handler of the old error, if the new one has none."""
    program = patch.head
    if not source_containing(program, *_REGISTER) or "HTTPException" in new.family:
        return None
    if stopper(program, node, old) or not routes_of(program, symbol_of(node)):
        return None
    calls = [
        call for module in source_modules(program, *_REGISTER) for call in calls_named(module, *_REGISTER)
    ]
    handlers = [Catcher(call, tuple(errors_named(program, call.args[0]))) for call in calls if call.args]
    narrow = [handler for handler in handlers if not handler.is_broad]
    if any(catcher.catches(new) for catcher in narrow):
        return None
    return next((catcher for catcher in narrow if catcher.catches(old)), None)


def _waits_for(patch: Patch, catcher: Catcher, function: Symbol, old: Error) -> bool:
    """A `raise` gives exactly its class, and a handler that translates takes the subclasses too."""
    handlers = [catcher_of(patch.head, handler) for handler in nodes_in(function, ast.ExceptHandler)]
    is_translated = any(handler and old in handler.errors for handler in handlers)
    return catcher.overlaps(old) if is_translated else catcher.catches(old)


def _made_the_same(patch: Patch, function: Symbol, catcher: Catcher, new: Error) -> bool:
    """Whether all that the handler does is raise the new error, or answer with the status of that."""
    program, body = patch.head, getattr(catcher.node, "body", [])
    if not body or not all(map(is_idle, body[:-1])):
        return False
    last = body[-1]
    made = last.exc if isinstance(last, ast.Raise) else getattr(last, "value", None)
    raises = [raised.statement.exc for raised in escaping(program, function) if raised.error == new]
    statuses = {status_of(program, raised) for raised in raises if raised}
    if made is None or statuses != {status_of(program, made)}:
        return False
    is_same_class = any(raised.error.name in new.family for raised in raised_at(program, last))
    return is_same_class or None not in statuses


def _is_kept_apart(patch: Patch, function: Symbol, catcher: ast.AST, old: Error) -> bool:
    """Whether it waits for a failure that still has the old type: a test's, or one that the patch wrote."""
    is_aimed = patch.head.layout.is_test(module_of(catcher).path) or not patch.counterpart_node(catcher)
    return is_aimed and any(raised.error == old for raised in escaping(patch.head, function))


def _replacements(patch: Patch, change: SymbolChange) -> Iterator[tuple[Symbol, Error, Error]]:
    """Each function with an error that it gave up and the one that took its place."""
    base, head = change.base, change.head
    if not base or not head:
        return
    if head.kind == base.kind == "class" and change.heads_changed:
        yield from _rebased(patch, base, head)
    elif head.function and base.function and _may_raise_otherwise(patch, change):
        before, after = escaping(patch.base, base, 1), escaping(patch.head, head, 1)
        was, now = [raised.error.name for raised in before], [raised.error.name for raised in after]
        gained = [raised for raised in after if now.count(raised.error.name) > was.count(raised.error.name)]
        lost = [raised for raised in before if was.count(raised.error.name) > now.count(raised.error.name)]
        for raised in lost:
            if symbol_of(raised.statement) is base and raised.error.name not in now and not gained:
                yield from ((head, raised.error, new) for new in _untranslated(patch, head, raised.statement))
        for new in (raised for raised in gained if _is_written_for(patch, head, raised.statement)):
            olds = [
                raised.error
                for raised in lost
                if not patch.counterpart_node(raised.statement) or raised.error.name not in now
            ]
            olds += _implied(patch, base, new.statement)
            yield from (
                (head, old, new.error) for old in dict.fromkeys(olds) if old.name not in new.error.family
            )


def _untranslated(patch: Patch, function: Symbol, statement: ast.Raise) -> list[Error]:
    """What the handler around this old `raise` caught, if the function no longer catches that."""
    for _, above in ancestors(statement):
        if isinstance(above, ast.ExceptHandler) and above.type and not _has_handler(function, above.type):
            is_kept = all(map(patch.counterpart_node, getattr(parent(above), "body", ())))
            return errors_named(patch.base, above.type)[:1] if is_kept else []
    return []


def _has_handler(function: Symbol, caught: ast.expr) -> bool:
    return structure_key(caught) in [structure_key(own.type) for own in nodes_in(function, ast.ExceptHandler)]


def _is_written_for(patch: Patch, function: Symbol, statement: ast.Raise) -> bool:
    """Whether the `raise` is the function's own, a new helper's, or that of a helper that only raises.

    What an older callee changed is told there.
    """
    holder = symbol_of(statement)
    if change := patch.change_of(holder):
        return holder is function or not change.base
    return not nodes_in(holder, ast.Return) and len(nodes_in(holder, ast.stmt)) <= _LONGEST_RAISER


def _may_raise_otherwise(patch: Patch, change: SymbolChange) -> bool:
    """A cheap test: a `raise` or handler was edited, or a function of the patch is newly called."""
    if any(isinstance(node, ast.Raise | ast.ExceptHandler) for node in (*change.added, *change.dropped)):
        return True
    fresh = {edit.symbol.name for edit in patch.source_changes if edit.kind == "added"}
    return any(real_name(call) in fresh for call in calls_among(change.added))


def _implied(patch: Patch, base: Symbol, statement: ast.Raise) -> list[Error]:
    """The errors that the old code raised without a `raise`, and that this one now stands in for."""
    for _, above in ancestors(statement):
        if isinstance(above, ast.ExceptHandler) and above.type:
            found = [] if _has_handler(base, above.type) else errors_named(patch.head, above.type)
            return _implied_by_calls(base) if any(error.name == "Exception" for error in found) else found
    tests = [test for test, _ in conditions_at(statement)][:1]
    names = [name for test in tests for name in ast.walk(test) if isinstance(name, ast.Name)]
    tests += [expression for name in names for expression in assigned_expressions(name)]
    asked = {structure_key(node) for test in tests for node in ast.walk(test)}
    for item in nodes_in(base, ast.Subscript):
        is_key_asked = structure_key(item.slice) in asked or isinstance(item.slice, ast.Constant)
        if is_key_asked and structure_key(item.value) in asked and not isinstance(item.ctx, ast.Store):
            return [builtin_error("KeyError"), builtin_error("IndexError")]
    return _implied_by_calls(base, asked)


def _implied_by_calls(base: Symbol, asked: set[Hashable] | None = None) -> list[Error]:
    return [
        builtin_error(error)
        for call in nodes_in(base, ast.Call)
        if call.args and (asked is None or structure_key(call.args[0]) in asked)
        if (error := _IMPLIED_BY_CALL.get(qualified_name(call)))
    ]


def _rebased(patch: Patch, base: Symbol, head: Symbol) -> Iterator[tuple[Symbol, Error, Error]]:
    """An exception class that lost an ancestor slips past the handlers for that ancestor."""
    old, new = class_error(patch.base, base), class_error(patch.head, head)
    if any(name.endswith(("Error", "Exception")) for name in old.family - new.family - {old.name}):
        raises = [use for use in patch.head.uses(head) if isinstance(statement_of(use.node), ast.Raise)]
        yield from dict.fromkeys((use.user, old, new) for use in raises if use.user.function)
