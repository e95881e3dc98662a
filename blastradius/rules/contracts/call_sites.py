"""Where a callable gets its arguments: in a written call, or from a library that it is handed to."""

import ast
from collections.abc import Collection
from typing import NamedTuple

from blastradius.semantic.inference.values import is_informative
from blastradius.semantic.program import SHALLOW, Program
from blastradius.syntax.ancestry import call_of, chunk_of, parent
from blastradius.syntax.flow import assigned_expressions
from blastradius.syntax.nodes import argument
from blastradius.syntax.packed_arguments import entries_of, open_ended, packed
from blastradius.syntax.qualified import is_name_of, key_of, keys_in, match, refers_to
from blastradius.syntax.signatures import Arguments

# `name(..., function, *arguments)`: the function's position, and whether the keywords go to it as well.
_PASS_THE_REST = {
    **dict.fromkeys(("functools.partial", "asyncio.to_thread", "gevent.spawn"), (0, True)),
    **dict.fromkeys(("starlette.run_in_threadpool", "fastapi.run_in_threadpool"), (0, True)),
    **dict.fromkeys(keys_in("", "submit add_task addCleanup addClassCleanup spawn"), (0, True)),
    **dict.fromkeys(keys_in("", "call_soon call_soon_threadsafe start_soon run_sync"), (0, False)),
    **dict.fromkeys(("anyio.run_sync", "trio.run_sync"), (0, False)),
    **dict.fromkeys(keys_in("", "run_in_executor call_later call_at"), (1, False)),
}
# `name(function, args=(...), kwargs={...})`: the function's keyword and position.
_PASS_PACKED = {
    **dict.fromkeys(("threading.Thread", "multiprocessing.Process", ".Process"), ("target", 1)),
    "threading.Timer": ("function", 1),
    ".apply_async": ("func", 0),
}
_ADAPTERS = ("asgiref.sync_to_async", "asgiref.async_to_sync", "channels.database_sync_to_async")
_TAKE_A_KEY = {*keys_in("builtins", "sorted min max"), *keys_in("heapq", "nlargest nsmallest")}
_TAKE_A_KEY |= {".sort", "itertools.groupby"}
# `name(function, ...)`: how many arguments the function gets.
_PASS_A_FIXED_NUMBER = {"builtins.filter": 1, "functools.reduce": 2, ".add_done_callback": 1}
_PASS_A_FIXED_NUMBER |= {"django.db.transaction.on_commit": 0, ".on_commit": 0, "collections.defaultdict": 0}
_START_A_TASK = (".apply_async", ".apply")
_RUNNERS = {*_PASS_THE_REST, *_PASS_PACKED, *_ADAPTERS, *_TAKE_A_KEY, *_PASS_A_FIXED_NUMBER, *_START_A_TASK}
_RUNNERS |= {"builtins.map", ".map"}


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

    @property
    def starts_a_task(self) -> bool:
        """As in `send_mail.apply_async(...)`."""
        return getattr(self.through, "value", None) is self.callee

    @property
    def calls_up(self) -> bool:
        """As in `super().save()`."""
        return refers_to(getattr(self.callee, "value", None), "builtins.super")

    def is_proved(self, program: Program) -> bool:
        """False if only the spelling says that a library runs the callee."""
        return self.through is None or self.starts_a_task or is_surely(program, self.through, _RUNNERS)


def is_surely(program: Program, called: ast.expr, keys: Collection[str]) -> bool:
    """Whether more than its spelling shows that one of these library functions is called."""
    found = match(called, keys)
    if found and found.key.startswith("."):
        return is_informative(program.values(called, SHALLOW))
    return found is not None and (
        found.confidence == "certain"
        or any(is_name_of(name, found.key) for name in program.outside_names(called))
    )


def sites_in(call: ast.Call) -> list[Site]:
    arguments = _with_known_entries(call)
    if isinstance(call.func, ast.Attribute) and call.func.attr == "s":
        arguments = open_ended(arguments)  # a chain hands a task's signature the previous result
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
    func, name = call.func, key_of(call.func, _RUNNERS)
    found: list[tuple[ast.expr | None, Arguments]] = []
    if isinstance(func, ast.Call):
        is_adapted = name in _ADAPTERS and func.args
        return [Site(func.args[0], call, Arguments.of(call), func.func)] if is_adapted else []
    if name in _PASS_THE_REST:
        position, with_keywords = _PASS_THE_REST[name]
        rest = Arguments.of(call, skip=position + 1)
        rest = rest if with_keywords else rest._replace(keywords=(), unpacks_keywords=False)
        found.append(
            (argument(call, "", position), open_ended(rest) if name == "functools.partial" else rest)
        )
    if name in _PASS_PACKED:
        keyword, position = _PASS_PACKED[name]
        found.append((argument(call, keyword, position), packed(call, position + 1 + (keyword == "target"))))
    if name in _START_A_TASK and isinstance(func, ast.Attribute):
        found.append((func.value, packed(call, 0)))
    if name in _TAKE_A_KEY:
        found.append((argument(call, "key"), Arguments((call,))))
    if name in _PASS_A_FIXED_NUMBER:
        found.append((argument(call, "", 0), Arguments((call,) * _PASS_A_FIXED_NUMBER[name])))
    if name.endswith(".map") and len(call.args) > 1:
        columns = Arguments.of(call, skip=1)._replace(keywords=(), unpacks_keywords=False)
        is_open = name == ".map" and len(call.args) > 2  # a pool's third argument may be its chunk size
        found.append((call.args[0], open_ended(Arguments()) if is_open else columns))
    return [Site(run, call, args, func) for run, args in found if isinstance(run, ast.Name | ast.Attribute)]


def _with_known_entries(call: ast.Call) -> Arguments:
    """The arguments, with `**options` spelled out if it is a local dict that nothing else touches."""
    found = Arguments.of(call)._replace(unpacks_keywords=False)
    for mapping in (keyword.value for keyword in call.keywords if keyword.arg is None):
        if isinstance(mapping, ast.Name) and len(chunk_of(mapping).named[mapping.id]) == 2:
            mapping = next(iter(assigned_expressions(mapping)), mapping)
        found = entries_of(mapping).after(found)
    return found
