"""Where a callable gets its arguments: in a written call, or from a library that it is handed to."""

from __future__ import annotations

import ast
from typing import NamedTuple

from blastradius.semantic.program import Program
from blastradius.syntax.ancestry import call_of, chunk_of, parent
from blastradius.syntax.flow import assigned_expressions
from blastradius.syntax.nodes import argument, last_name, string_of
from blastradius.syntax.signatures import Arguments

# `name(..., function, *arguments)`: the function's position, and whether the keywords go to it as well.
_PASS_THE_REST = {
    **dict.fromkeys(("partial", "submit", "to_thread", "add_task", "run_in_threadpool"), (0, True)),
    **dict.fromkeys(("addCleanup", "addClassCleanup", "spawn"), (0, True)),
    **dict.fromkeys(("call_soon", "call_soon_threadsafe", "start_soon", "run_sync"), (0, False)),
    **dict.fromkeys(("run_in_executor", "call_later", "call_at"), (1, False)),
}
# `name(function, args=(...), kwargs={...})`: the function's keyword and position.
_PASS_PACKED = {
    "Thread": ("target", 1),
    "Process": ("target", 1),
    "Timer": ("function", 1),
    "apply_async": ("func", 0),
}
_ADAPTERS = ("sync_to_async", "async_to_sync", "database_sync_to_async")
_TAKE_A_KEY = ("sorted", "min", "max", "sort", "groupby", "nlargest", "nsmallest")
# `name(function, ...)`: how many arguments the function gets.
_PASS_A_FIXED_NUMBER = {"filter": 1, "reduce": 2, "on_commit": 0, "defaultdict": 0, "add_done_callback": 1}
_START_A_TASK = ("apply_async", "apply")


class Site(NamedTuple):
    # The expression whose value is run, and the call that says with what.
    callee: ast.expr
    call: ast.Call
    arguments: Arguments
    # The library function that runs it, if the call does not do so itself.
    through: ast.expr | None = None

    def is_real(self, program: Program) -> bool:
        """False if what looks like a library's `submit` or `map` is the project's own."""
        return self.through is None or not program.named(self.through)


def sites_in(call: ast.Call) -> list[Site]:
    arguments = _with_known_entries(call)
    if isinstance(call.func, ast.Attribute) and call.func.attr == "s":
        arguments = _open_ended(arguments)  # a chain hands a task's signature the previous result
    return [Site(call.func, call, arguments), *_handed_over(call)]


def site_of(node: ast.AST) -> Site | None:
    """The site that runs the value of this node."""
    above = parent(node)
    if isinstance(above, ast.keyword | ast.Attribute):
        above = parent(above)
    if not isinstance(above, ast.Call):
        return None
    calls = filter(None, [above, call_of(above)])
    return next((site for call in calls for site in sites_in(call) if site.callee is node), None)


def _handed_over(call: ast.Call) -> list[Site]:
    func, name = call.func, last_name(call.func)
    found: list[tuple[ast.expr | None, Arguments]] = []
    if isinstance(func, ast.Call):
        is_adapted = name in _ADAPTERS and func.args
        return [Site(func.args[0], call, Arguments.of(call), func.func)] if is_adapted else []
    if name in _PASS_THE_REST:
        position, with_keywords = _PASS_THE_REST[name]
        rest = Arguments.of(call, skip=position + 1)
        rest = rest if with_keywords else rest._replace(keywords=(), unpacks_keywords=False)
        found.append((argument(call, "", position), _open_ended(rest) if name == "partial" else rest))
    if name in _PASS_PACKED:
        keyword, position = _PASS_PACKED[name]
        found.append((argument(call, keyword, position), _packed(call, position + 1 + (keyword == "target"))))
    if name in _START_A_TASK and isinstance(func, ast.Attribute):
        found.append((func.value, _packed(call, 0)))
    if name in _TAKE_A_KEY:
        found.append((argument(call, "key"), Arguments((call,))))
    if name in _PASS_A_FIXED_NUMBER and (name != "filter" or isinstance(func, ast.Name)):
        found.append((argument(call, "", 0), Arguments((call,) * _PASS_A_FIXED_NUMBER[name])))
    if name == "map" and len(call.args) > 1:
        columns = Arguments.of(call, skip=1)._replace(keywords=(), unpacks_keywords=False)
        is_builtin = isinstance(func, ast.Name)  # a pool's third argument may be its chunk size
        found.append(
            (call.args[0], columns if is_builtin or len(call.args) == 2 else _open_ended(Arguments()))
        )
    return [
        Site(node, call, passed, func) for node, passed in found if isinstance(node, ast.Name | ast.Attribute)
    ]


def _with_known_entries(call: ast.Call) -> Arguments:
    """The arguments, with `**options` spelled out if it is a local dict that nothing else touches."""
    found = Arguments.of(call)._replace(unpacks_keywords=False)
    for mapping in (keyword.value for keyword in call.keywords if keyword.arg is None):
        if isinstance(mapping, ast.Name) and len(chunk_of(mapping).named[mapping.id]) == 2:
            mapping = next(iter(assigned_expressions(mapping)), mapping)
        found = entries_of(mapping).after(found)
    return found


def _open_ended(arguments: Arguments) -> Arguments:
    at = len(arguments.positional) if arguments.unpacks_at is None else arguments.unpacks_at
    return arguments._replace(unpacks_at=at, unpacks_keywords=True)


def _packed(call: ast.Call, position: int) -> Arguments:
    items, named = argument(call, "args", position), argument(call, "kwargs", position + 1)
    named = named or argument(call, "kwds")
    found = Arguments()
    if isinstance(items, ast.Tuple | ast.List):
        found = Arguments.of(ast.Call(call.func, items.elts, []))
    elif items:
        found = Arguments(unpacks_at=0)
    if named:
        found = entries_of(named).after(found)
    written = Arguments.of(call)
    return _open_ended(found) if written.unpacks_keywords or written.unpacks_at is not None else found


def entries_of(mapping: ast.expr) -> Arguments:
    """What `**mapping` passes, as far as a dict display or a call of `dict` spells it out."""
    if isinstance(mapping, ast.Call) and last_name(mapping) == "dict" and not mapping.args:
        return Arguments.of(mapping)
    if not isinstance(mapping, ast.Dict):
        return Arguments(unpacks_keywords=True)
    pairs = zip(mapping.keys, mapping.values, strict=True)
    keywords = tuple((name, value) for key, value in pairs if (name := string_of(key)) is not None)
    return Arguments((), keywords, None, len(keywords) < len(mapping.keys))
