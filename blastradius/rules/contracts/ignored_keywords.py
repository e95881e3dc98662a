"""A keyword ends up in a `**kwargs` from which nothing reads it, so the call runs and the option is lost."""

import ast
from collections.abc import Iterator

from blastradius.diff.patch import Patch
from blastradius.rules.shared.evidence import Evidence, detector
from blastradius.rules.shared.misspellings import correction
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import SHALLOW, Program
from blastradius.semantic.shapes.results import ResultUse, variable_uses
from blastradius.syntax.ancestry import call_of, chunk_of, parent
from blastradius.syntax.nodes import dotted, string_of
from blastradius.syntax.signatures import Signature
from blastradius.syntax.symbols import Symbol

_WRAPPERS = 5


@detector("call-mismatch")
def keyword_never_read(patch: Patch) -> Iterator[Evidence]:
    """A function that reads none of its extra keywords takes them on purpose, as a hook does."""
    head = patch.head
    for change, keyword in patch.new_nodes(ast.keyword):
        call = parent(keyword)
        if not keyword.arg or not isinstance(call, ast.Call) or head.is_test(change.symbol):
            continue
        callee = _only_callee(head, call)
        read = _keys_read(head, callee, _WRAPPERS) if callee else None
        if not callee or not read or keyword.arg in (*read, *_named(callee)) or patch.origins(keyword):
            continue
        if not _was_heeded(patch, callee, keyword.arg, unknown=False):
            hint, edits = correction(keyword, keyword.arg, sorted({*read, *_named(callee)}))
            message = f"{callee.name}() takes '{keyword.arg}' among its other keywords, and never reads it"
            yield Evidence(keyword, message + hint, callee, at_most="warning", edits=edits, gives_way=True)


@detector("param-removed")
def keyword_no_longer_read(patch: Patch) -> Iterator[Evidence]:
    head = patch.head
    for change in patch.source_changes:
        if not (change.base and change.head and change.changes_behaviour):
            continue
        now = _keys_read(head, change.head, _WRAPPERS)
        was = _keys_read(patch.base, change.base, _WRAPPERS) if now else None
        if not now or (was is not None and was <= now):
            continue
        for function, keyword in _unread_keywords(head, change.head):
            if _was_heeded(patch, function, keyword.arg or "", unknown=True):
                message = f"{change.head.name}() no longer reads '{keyword.arg}'; this call passes it in vain"
                yield Evidence(keyword, message, change.head, at_most="warning", gives_way=True)


def _unread_keywords(program: Program, function: Symbol) -> Iterator[tuple[Symbol, ast.keyword]]:
    """In the calls of the function, and of the wrappers that hand their keywords on to it."""
    pending = [function]
    for callee in pending:
        if not (read := _keys_read(program, callee, _WRAPPERS)):
            continue
        for use in program.uses_within(callee, "some"):
            for keyword in use.call.keywords if use.call and use.confidence == "certain" else ():
                if keyword.arg is None and use.user not in pending:
                    pending.append(use.user)
                elif keyword.arg not in (None, *read, *_named(callee)):
                    yield callee, keyword


def _was_heeded(patch: Patch, function: Symbol, name: str, unknown: bool) -> bool:
    earlier = patch.counterpart(function)
    read = _keys_read(patch.base, earlier, _WRAPPERS) if earlier else frozenset()
    return unknown if read is None else name in read


def _named(function: Symbol) -> list[str]:
    params = Signature.of(function.function).params if function.function else ()
    return [param.name for param in params if param.takes_keyword]


def _only_callee(program: Program, call: ast.Call) -> Symbol | None:
    callees = program.callees(call, SHALLOW)
    return callees[0].symbol if len(callees) == 1 and callees[0].confidence == "certain" else None


@memoized
def _keys_read(program: Program, function: Symbol, depth: int) -> frozenset[str] | None:
    """What it and those that it hands them to take from its `**kwargs`; None if that may be anything."""
    node = function.function
    # A decorator sees the keywords too, as a task's hooks do.
    is_wrapped = {*function.decorators} - {"classmethod", "staticmethod"}
    if node is None or not depth or len(function.bindings) > 1 or is_wrapped:
        return None
    if node.args.kwarg is None or "locals" in chunk_of(node).named:
        return None
    found: set[str] = set()
    for use in variable_uses(node.args.kwarg):
        keys = _keys_of(program, use, depth) if use.is_sole else None
        if keys is None:
            return None
        found |= keys
    return None if function.owner and found and program.classes.overrides(function) else frozenset(found)


def _keys_of(program: Program, use: ResultUse, depth: int) -> set[str] | None:
    by, call = use.by, call_of(use.by)
    if use.how == "spread" and isinstance(by, ast.Call):
        callee = _only_callee(program, by)
        rest = _keys_read(program, callee, depth - 1) if callee else None
        return None if callee is None or rest is None else {*rest, *_named(callee)}
    key: ast.AST | None = None
    if isinstance(by, ast.Subscript) and use.how == "item":
        key = by.slice
    elif isinstance(by, ast.Compare) and use.how == "searched":
        key = by.left
    elif call and call.args and dotted(by).rpartition(".")[2] in ("get", "pop", "setdefault"):
        key = call.args[0]
    name = string_of(key)
    return None if name is None else {name}
