"""Request data that reaches SQL text, a shell or a file path without being checked."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.frameworks.web.request_data import RequestFlow, Source, Trace, overlap, request_flow
from blastradius.frameworks.web.route_record import Route
from blastradius.semantic.call_tree import Frame, calls_in
from blastradius.semantic.constants import text
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import nodes_in, parent
from blastradius.syntax.nodes import argument, dotted, last_name, string_of
from blastradius.syntax.vocabulary import words_of

_RUN_SQL = frozenset(
    "execute executemany executescript exec_driver_sql raw RawSQL read_sql read_sql_query".split()
)
_MAY_RUN_SQL = ("exec", "fetch", "fetchrow", "fetchval", "fetch_all", "fetch_one", "scalar", "scalars")
_CLAUSES = ("filter", "where", "order_by", "having", "from_statement")
_SHELLS = ("os.system", "os.popen", "subprocess.getoutput", "subprocess.getstatusoutput")
_PROCESSES = ("run", "call", "check_call", "check_output", "Popen")
_ON_FILES = frozenset(
    "remove unlink rmdir rename replace makedirs mkdir listdir rmtree copy copyfile copy2 move".split()
)
_OF_PATHS = frozenset("write_text write_bytes read_text read_bytes unlink open rmdir mkdir touch".split())
_TESTS_OF_TEXT = frozenset(
    "isdigit isdecimal isnumeric isalnum isalpha isidentifier match fullmatch search is_relative_to "
    "relative_to commonpath commonprefix issubset issuperset".split()
)
_CHECKING = frozenset("validate valid check allowed safe ensure verify".split())


class Sink(NamedTuple):
    call: ast.Call
    kind: Trace
    source: Source


def unchecked_sinks(program: Program, route: Route) -> list[Sink]:
    flow = request_flow(program, route)
    found = []
    for frame in flow.frames:
        for call in calls_in(program, frame.function):
            for kind, given in _sinks_of(program, call) if call not in frame.below else ():
                open_ones = [
                    it for it in sorted(flow.sources(frame, given, kind)) if not _is_checked(flow, it, kind)
                ]
                found += [Sink(call, kind, open_ones[0])] if open_ones else []
    return found


def _sinks_of(program: Program, call: ast.Call) -> Iterator[tuple[Trace, ast.expr]]:
    name, first = last_name(call), call.args[0] if call.args else None
    if (first and (name in _RUN_SQL or (name in _MAY_RUN_SQL and " " in text(program, first)))) or (
        first and name == "text" and last_name(parent(call)) in _CLAUSES
    ):
        yield "sql", first
    elif name == "extra":
        yield from (("sql", keyword.value) for keyword in call.keywords if keyword.arg in ("where", "select"))
    elif name in (*_PROCESSES, "system", "popen", "getoutput", "getstatusoutput", "create_subprocess_shell"):
        yield from (("shell", command) for command in _shell_commands(program, call))
    elif name in ("open", "send_file", "FileResponse", "save") or name in _ON_FILES or name in _OF_PATHS:
        yield from (("path", path) for path in _paths(program, call))


def _shell_commands(program: Program, call: ast.Call) -> list[ast.expr]:
    command = argument(call, "args", 0)
    outside = program.outside_names(call.func)
    if not command or not any(it.startswith(("os.", "subprocess.", "asyncio.")) for it in outside):
        return []
    if (
        outside[0] in _SHELLS
        or last_name(call).endswith("_shell")
        or text(program, argument(call, "shell")) == "True"
    ):
        return [command]
    words = getattr(sources_of(program, command)[0], "elts", [])
    is_shell = len(words) > 2 and (string_of(words[0]) or "").endswith("sh") and string_of(words[1]) == "-c"
    return [words[2]] if is_shell else []


def _paths(program: Program, call: ast.Call) -> list[ast.expr]:
    name, outside = last_name(call), " ".join(program.outside_names(call.func))
    if outside.startswith(("os.", "shutil.")) and "(" not in outside:
        return call.args[:2] if name in _ON_FILES else []
    if name == "FileResponse":
        given = argument(call, "path", 0)
        return [given] if given and not outside.startswith("django") else []
    if name == "send_file" or dotted(call.func) in ("open", "io.open", "aiofiles.open", "codecs.open"):
        return call.args[:1]
    if name == "save":  # an upload's; Django's storages check the name that they are given
        return call.args[:1] if len(call.args) == 1 and "storage" not in dotted(call.func) else []
    is_method = isinstance(call.func, ast.Attribute) and name in _OF_PATHS
    return [call.func.value] if is_method and isinstance(call.func, ast.Attribute) else []


def _is_checked(flow: RequestFlow, source: Source, kind: Trace) -> bool:
    return any(
        overlap([source], flow.sources(frame, node, "value"))
        for frame in flow.frames
        for node in _examined(frame, kind)
    )


def _examined(frame: Frame, kind: Trace) -> Iterator[ast.expr]:
    """What the function holds against a list, a pattern or a folder. A presence test is not validation."""
    for test in nodes_in(frame.function, ast.Compare):
        left, right = test.left, test.comparators[0]
        if isinstance(test.ops[0], ast.In | ast.NotIn):
            if last_name(right) == "parents" and isinstance(right, ast.Attribute):
                yield right.value
            elif (written := string_of(left)) is None:
                yield left
            elif not written.replace("_", "").isalnum():  # `".." in name`, not `"name" in data`
                yield right
        elif isinstance(test.ops[0], ast.Eq | ast.NotEq):
            if string_of(right):
                yield left
            elif kind == "path" and {last_name(left), last_name(right)} & {
                "parent",
                "name",
                "basename",
                "dirname",
            }:
                yield from (node for node in ast.walk(test) if isinstance(node, ast.Name))
    for call in nodes_in(frame.function, ast.Call):
        name = last_name(call)
        is_outside_check = (
            call not in frame.below and words_of(name) & _CHECKING and not name.startswith("check_")
        )
        converts = name in ("int", "UUID", "ip_address") and isinstance(parent(call), ast.Expr)
        if (
            name in _TESTS_OF_TEXT
            or is_outside_check
            or converts
            or (name == "startswith" and kind == "path")
        ):
            yield from call.args
            yield from [call.func.value] if isinstance(call.func, ast.Attribute) else []
    for difference in nodes_in(frame.function, ast.BinOp):  # `set(data) - ALLOWED`
        if isinstance(difference.op, ast.Sub) and last_name(difference.left) in ("set", "keys"):
            yield difference.left
