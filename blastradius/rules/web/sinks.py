"""Request data that reaches SQL text, a shell or a file path without being checked."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from blastradius.frameworks.web.request_data import RequestFlow, Source, Trace, overlap, request_flow
from blastradius.frameworks.web.route_record import Route
from blastradius.frameworks.web.supported import FRAMEWORKS
from blastradius.semantic.call_tree import Frame, calls_in
from blastradius.semantic.constants import text
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import sources_of
from blastradius.syntax.ancestry import nodes_in, parent
from blastradius.syntax.nodes import argument, dotted, string_of
from blastradius.syntax.qualified import match, real_name, refers_to
from blastradius.syntax.vocabulary import words_of

_RUN_SQL = tuple(
    ".execute .executemany .executescript .exec_driver_sql .raw "
    "django.RawSQL pandas.read_sql pandas.read_sql_query".split()
)
_MAY_RUN_SQL = (
    ".exec",
    ".fetch",
    ".fetchrow",
    ".fetchval",
    ".fetch_all",
    ".fetch_one",
    ".scalar",
    ".scalars",
)
_CLAUSES = (".filter", ".where", ".order_by", ".having", ".from_statement")
_SHELLS = (
    "os.system",
    "os.popen",
    "subprocess.getoutput",
    "subprocess.getstatusoutput",
    "asyncio.create_subprocess_shell",
)
_PROCESSES = tuple(f"subprocess.{name}" for name in ("run", "call", "check_call", "check_output", "Popen"))
_OPENERS = ("builtins.open", "io.open", "aiofiles.open", "codecs.open")
_FILE_RESPONSES = tuple(key for framework in FRAMEWORKS for key in framework.file_responses)
_ON_FILES = tuple(
    "os.remove os.unlink os.rmdir os.rename os.replace os.makedirs os.mkdir os.listdir "
    "shutil.rmtree shutil.copy shutil.copyfile shutil.copy2 shutil.move".split()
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
                    source
                    for source in sorted(flow.sources(frame, given, kind))
                    if not _is_checked(flow, source, kind)
                ]
                found += [Sink(call, kind, open_ones[0])] if open_ones else []
    return found


@memoized
def _sinks_of(program: Program, call: ast.Call) -> list[tuple[Trace, ast.expr]]:
    return list(_sinks(program, call))


def _sinks(program: Program, call: ast.Call) -> Iterator[tuple[Trace, ast.expr]]:
    first = call.args[0] if call.args else None
    is_clause = refers_to(call, "sqlalchemy.text", ".text") and refers_to(parent(call), *_CLAUSES)
    if first and (
        is_clause
        or refers_to(call, *_RUN_SQL)
        or (refers_to(call, *_MAY_RUN_SQL) and " " in text(program, first))
    ):
        yield "sql", first
    elif refers_to(call, ".extra"):
        yield from (("sql", keyword.value) for keyword in call.keywords if keyword.arg in ("where", "select"))
    elif _is_surely(call, _SHELLS) or _is_surely(call, _PROCESSES):
        yield from (("shell", command) for command in _shell_commands(program, call))
    else:
        yield from (("path", path) for path in _paths(call))


def _is_surely(call: ast.Call, keys: tuple[str, ...]) -> bool:
    """Names such as `run`, `copy` and `FileResponse` mean other things in other libraries."""
    found = match(call, keys)
    return found is not None and found.confidence == "certain"


def _shell_commands(program: Program, call: ast.Call) -> list[ast.expr]:
    if not (command := argument(call, "args", 0)):
        return []
    if refers_to(call, *_SHELLS) or text(program, argument(call, "shell")) == "True":
        return [command]
    words = getattr(sources_of(program, command)[0], "elts", [])
    is_shell = len(words) > 2 and (string_of(words[0]) or "").endswith("sh") and string_of(words[1]) == "-c"
    return [words[2]] if is_shell else []


def _paths(call: ast.Call) -> list[ast.expr]:
    if _is_surely(call, _ON_FILES):
        return call.args[:2]
    if _is_surely(call, _FILE_RESPONSES) or refers_to(call, *_OPENERS):
        return list(filter(None, [argument(call, "path", 0)]))
    if refers_to(call, ".save"):  # an upload's; a storage checks the name that it is given
        return call.args if len(call.args) == 1 and "storage" not in dotted(call.func) else []
    return [call.func.value] if isinstance(call.func, ast.Attribute) and call.func.attr in _OF_PATHS else []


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
            if isinstance(right, ast.Attribute) and right.attr == "parents":
                yield right.value
            elif (written := string_of(left)) is None:
                yield left
            elif not written.replace("_", "").isalnum():  # `".." in name`, not `"name" in data`
                yield right
        elif isinstance(test.ops[0], ast.Eq | ast.NotEq):
            if string_of(right):
                yield left
            elif kind == "path" and {real_name(left), real_name(right)} & {
                "parent",
                "name",
                "basename",
                "dirname",
            }:
                yield from (node for node in ast.walk(test) if isinstance(node, ast.Name))
    for call in nodes_in(frame.function, ast.Call):
        name = real_name(call)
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
        if isinstance(difference.op, ast.Sub) and refers_to(difference.left, "builtins.set", ".keys"):
            yield difference.left
