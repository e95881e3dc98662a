"""What a new test takes over from an existing one: its class, decorators, fixtures and helpers."""

from __future__ import annotations

import ast
import copy
import textwrap
from collections.abc import Iterable
from posixpath import dirname
from types import MappingProxyType
from typing import NamedTuple

from blastradius.execution.synth.borrowing import SuiteFile, is_fixture, names_in, parameters_in
from blastradius.execution.synth.placement import Placement
from blastradius.execution.synth.probes import FUTURE, Imports
from blastradius.syntax.nodes import FunctionNode


class Surroundings(NamedTuple):
    """The fields are those of a draft."""

    imports: Imports = MappingProxyType({})
    header: str = "def {name}():"
    helpers: tuple[str, ...] = ()
    owner: str = ""


def surroundings_of(
    file: SuiteFile, owner: ast.ClassDef | None, test: ast.FunctionDef, placement: Placement
) -> Surroundings:
    bare = owner and _without_tests(file, owner)
    parts: list[ast.AST] = [test, *(ast.walk(bare) if bare else ())]
    helpers, imports = _needed(file, parameters_in(test).union(*map(names_in, parts)), placement)
    imports |= {name: line for step in test.body for name, line in file.imports_in(step)}
    decorators = [f"@{ast.unparse(decorator)}" for decorator in test.decorator_list]
    header = "\n".join([*decorators, f"def {{name}}({ast.unparse(test.args)}):"])
    return Surroundings(imports, header, helpers, _text_of(file, bare) if bare else "")


def nested(statements: Iterable[str]) -> tuple[str, ...]:
    """What follows the head of a `with` goes inside it."""
    body, indent = [], ""
    for statement in statements:
        body.append(textwrap.indent(statement, indent))
        indent += "    " * statement.endswith(":")
    return tuple(body)


def _without_tests(file: SuiteFile, owner: ast.ClassDef) -> ast.ClassDef:
    bare = copy.copy(owner)
    bare.body = [step for step in owner.body if not file.is_test(step)]
    return bare


def _text_of(file: SuiteFile, cls: ast.ClassDef) -> str:
    """Its members keep the layout that the project gave them."""
    head = copy.copy(cls)
    head.body = []
    members = "\n\n".join(map(file.text_of, cls.body)) or f'"""Prepared like {cls.name}."""'
    return f"{ast.unparse(head)}\n{textwrap.indent(members, '    ')}"


def _needed(file: SuiteFile, names: set[str], placement: Placement) -> tuple[tuple[str, ...], dict[str, str]]:
    """The definitions that a test needs from its file, and from conftest files that ours will not see."""
    helpers: list[str] = []
    imports: dict[str, str] = {}
    for source in (file, *placement.unseen_conftests(dirname(file.path))):
        automatic = [step for step in source.body if is_fixture(step) and "autouse=True" in ast.unparse(step)]
        names |= {"pytestmark", *(step.name for step in automatic if isinstance(step, FunctionNode))}
        borrowed = source.needed_by(names)
        texts = [
            _text_of(source, _without_tests(source, step))  # or they would run a second time
            if isinstance(step, ast.ClassDef) and any(map(source.is_test, step.body))
            else source.text_of(step)
            for step in borrowed.statements
        ]
        helpers[:0] = [text for text in texts if text not in placement.prelude_lines]
        imports = borrowed.imports | imports | ({FUTURE: FUTURE} if FUTURE in source.text else {})
        names |= {name for step in borrowed.statements for name in names_in(step)}
    return tuple(helpers), imports
