"""A scene is one step of an existing test, with what leads up to it and what the test looks at afterwards."""

from __future__ import annotations

import ast
import copy
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import filterfalse, takewhile

from blastradius.execution.synth.borrowing import (
    SuiteFile,
    bound_by,
    evaluated_in,
    holds,
    is_check,
    names_in,
    parameters_in,
)
from blastradius.execution.synth.placement import Placement
from blastradius.execution.synth.probes import Imports, Probe
from blastradius.execution.synth.surroundings import Surroundings, surroundings_of
from blastradius.execution.verify.guest.rehearsal import ENTER
from blastradius.syntax.nodes import is_prose, last_name

_MOST_ASKED = 6
_RELOADS = re.compile(r"[\w.]+\.(refresh|reload|load)\w*\(\)")
_OPENING = re.compile(rf"(?:(.+?) = )?{ENTER}\((.*)\)", re.S)


@dataclass(frozen=True, eq=False)
class Scene:
    """`probe` is the step as the test takes it, and `bound` the name that its result gets."""

    test: str
    file: SuiteFile
    owner: ast.ClassDef | None
    function: ast.FunctionDef
    probe: Probe
    bound: str
    # The statements that follow before the next assertion, and the expressions of the assertions.
    after: tuple[str, ...]
    asked: tuple[str, ...]
    # The test's variables and fixtures, and the attributes of `self` that it names.
    roots: tuple[str, ...]
    parameters: tuple[tuple[str, str | None], ...] = ()

    @property
    def prepared(self) -> list[str]:
        """The attributes that the set-up of the test's class gives its objects."""
        members = [step for step in self.owner.body if not self.file.is_test(step)] if self.owner else []
        return re.findall(r"self\.\w+\.(\w+) = ", "\n".join(map(ast.unparse, members)))

    def with_parameters(self, sources: Mapping[str, str | None], imports: Imports) -> Scene | None:
        """With this case's parameters as statements, to be varied. None if one cannot be written down."""
        words = {*re.findall(r"\w+", "\n".join([self.probe.code, *self.after, *self.asked]))}
        own = parameters_in(self.function.args)
        if any(source is None and (name in words or name not in own) for name, source in sources.items()):
            return None
        given = [f"{name} = {source}" for name, source in sources.items() if name in own & words]
        probe = replace(self.probe, setup=(*given, *self.probe.setup), imports=imports)
        roots = tuple(root for root in self.roots if root not in sources or root in words)
        return replace(self, probe=probe, roots=roots, parameters=tuple(sources.items()))

    def surroundings(self, placement: Placement) -> Surroundings:
        """Of one case alone. What only its fixtures take is still given as a parameter."""
        function, owner, sources = copy.copy(self.function), copy.copy(self.owner), dict(self.parameters)
        function.decorator_list = [*filterfalse(_gives_parameters, function.decorator_list)]
        if owner:
            owner.decorator_list = [*filterfalse(_gives_parameters, owner.decorator_list)]
        function.args = copy.copy(function.args)
        function.args.args = [arg for arg in function.args.args if arg.arg not in sources]
        function.decorator_list += [
            ast.parse(f"pytest.mark.parametrize({name!r}, [{source}])", mode="eval").body
            for name, source in sources.items()
            if name not in parameters_in(self.function.args)
        ]
        return surroundings_of(self.file, owner, function, placement)


def scene_at(test: str, file: SuiteFile, line: int) -> Scene | None:
    """None unless the test takes fixtures or `self`, and comes to the line without a branch."""
    owner, function = file.function_at(line) or (None, None)
    if not isinstance(function, ast.FunctionDef) or not function.args.args:
        return None
    if test.partition("[")[0] != "::".join([file.path, *([owner.name] if owner else []), function.name]):
        return None  # inherited, so that its class is another than the one it is written in
    lead, step, rest = _split(function.body, line)
    call = next(evaluated_in(step), None)
    # What the test starts by hand, such as a patch, it stops only after its assertions.
    if step is None or call is None or any(".stop()" in ast.unparse(statement) for statement in rest):
        return None
    bound, after = "result", list(takewhile(lambda it: not _checks(it), rest))
    if isinstance(step, ast.Assign):
        call, bound = step.value, ast.unparse(step.targets[0])
    elif _checks(step):
        after = []
    after += [it for it in rest if it not in after and _RELOADS.fullmatch(ast.unparse(it))]
    setup = [statement for statement in lead if not _checks(statement)]
    read = {name for node in (call, *setup) for name in names_in(node)}
    setup[:0] = [it for it in file.body if _is_sample(it) and bound_by(it) & read]  # here they can be varied
    asked = [part for statement in rest if _checks(statement) for part in evaluated_in(statement)]
    return Scene(
        test,
        file,
        owner,
        function,
        Probe(ast.unparse(call), tuple(map(ast.unparse, setup)), origin="existing-test", is_direct=False),
        bound,
        tuple(map(ast.unparse, after)),
        tuple(dict.fromkeys(map(ast.unparse, asked)))[:_MOST_ASKED],
        tuple(dict.fromkeys([bound, *_roots(function, [*after, *setup])])),
    )


def as_written(statement: str) -> str:
    """A statement of a scene as a test has it: one that opens a context manager is the head of a `with`."""
    found = _OPENING.fullmatch(statement)
    return f"with {found[2]}{f' as {found[1]}' if found[1] else ''}:" if found else statement


def _split(block: list[ast.stmt], line: int) -> tuple[list[ast.stmt], ast.stmt | None, list[ast.stmt]]:
    """The statements before the line, the one on it, and those after. A loop is taken for its first turn."""
    for index, statement in enumerate(block):
        if holds(statement, line):
            if not isinstance(statement, ast.With | ast.For) or line < statement.body[0].lineno:
                return block[:index], None if hasattr(statement, "body") else statement, block[index + 1 :]
            lead, step, rest = _split(statement.body, line)
            opening = ast.parse("\n".join(_opening(statement))).body
            return [*block[:index], *opening, *lead], step, [*rest, *block[index + 1 :]]
    return [], None, []


def _opening(statement: ast.With | ast.For) -> Iterator[str]:
    if isinstance(statement, ast.For):
        yield f"{ast.unparse(statement.target)} = next(iter({ast.unparse(statement.iter)}))"
        return
    for item in statement.items:
        if not is_check(item.context_expr):
            target = f"{ast.unparse(item.optional_vars)} = " if item.optional_vars else ""
            yield f"{target}{ENTER}({ast.unparse(item.context_expr)})"


def _checks(statement: ast.stmt) -> bool:
    """Whether it is there to assert something, or does nothing."""
    return is_prose(statement) or any(
        isinstance(node, ast.Assert) or (isinstance(node, ast.Call) and is_check(node))
        for node in ast.walk(statement)
    )


def _is_sample(statement: ast.stmt) -> bool:
    """Whether it gives a name to a literal, also a trimmed or encoded one."""
    return isinstance(statement, ast.Assign) and not names_in(statement.value)


def _roots(function: ast.FunctionDef, statements: list[ast.stmt]) -> Iterator[str]:
    yield from (name for statement in statements for name in sorted(bound_by(statement)))
    yield from (arg.arg for arg in function.args.args if arg.arg not in ("self", "monkeypatch", "request"))
    for node in ast.walk(function):
        is_own = isinstance(node, ast.Attribute) and last_name(node.value) == "self"
        if is_own and not re.search("client|assert", last_name(node)):
            yield ast.unparse(node)


def _gives_parameters(decorator: ast.expr) -> bool:
    return last_name(decorator) == "parametrize" and "indirect" not in ast.unparse(decorator)
