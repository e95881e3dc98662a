"""Small changes to a scene, the most promising first."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from blastradius.execution.synth.borrowing import bound_by, holds
from blastradius.execution.synth.edits import Editor, Literal, expression
from blastradius.execution.synth.interleaving import in_turn
from blastradius.execution.synth.probes import Probe
from blastradius.execution.synth.targets import SynthTarget
from blastradius.execution.verify.guest.rehearsal import ENTER
from blastradius.execution.verify.revisions import Revisions
from blastradius.semantic.definitions import source_of

_MOST_HINTS = 6
_MOST_WORDS = 40
# Markup, wildcards, quotes, brackets and letters beyond ASCII in one text, so that one run tries them all.
_ODD = "<b>É & 'x' *_%\"\\ [i] (1)"
_LONG = 300
# Without these a variant would reach what the test keeps it from.
_SHIELDS = re.compile(rf"patch|setattr|{ENTER}")


class Settable(NamedTuple):
    """An attribute of an object that the test has. `source` is `...` if its value is no literal."""

    holder: str
    name: str
    source: str
    save: str


class Hints:
    """Names and literals: of the conditions around the change, of its lines, and of its functions."""

    def __init__(self, revisions: Revisions, targets: list[SynthTarget], telling: list[str]) -> None:
        conditions = [condition for target in targets for condition in _conditions_in(target)]
        edited = "\n".join([*conditions, *_edited_lines(revisions)])
        functions = [source_of(target.symbol) for target in targets if target.symbol.function]
        text = "\n".join([edited, *functions])
        quoted = (
            found[1] or found[2] for found in re.finditer(r""""([^"\n]{1,60})"|'([^'\n]{1,60})'""", text)
        )
        self.texts = list(dict.fromkeys([*telling, *quoted]))
        self.numbers = list(dict.fromkeys(map(int, re.findall(r"(?<![\w.])\d{1,12}\b", edited))))
        self.words = list(
            dict.fromkeys(re.findall(r"""[."']([A-Za-z]\w*)\b(?!\()(?<!\Wid)(?<!\Wpk)""", text))
        )[:_MOST_WORDS]
        self.names = list(dict.fromkeys(re.findall(r"\w+", text)))

    def values_for(self, value: Literal) -> list[object]:
        texts, numbers = self.texts[:_MOST_HINTS], self.numbers[:_MOST_HINTS]
        if isinstance(value, bool):
            return [not value, None]
        if value is None:
            return [_ODD, 1, *texts, "", *numbers]
        if isinstance(value, int | float):
            return [0, *(number + step for number in numbers for step in (1, 0)), -1, None, 2**63, "x"]
        if isinstance(value, bytes):
            return [value + _ODD.encode(), b"", value + b"\xff\x00", value + b"a" * _LONG]
        joined = (value.replace(" ", f" {text}", 1) if " " in value else value + text for text in texts)
        odd = [
            f"{value}{_ODD}",
            "",
            None,
            value + "a" * _LONG,
            value.swapcase(),
            f" {value}\n",
            1,
            [value],
            value[:-1],
        ]
        return [*in_turn([odd, texts, joined])]


def variations(probe: Probe, settable: list[Settable], hints: Hints) -> Iterator[Probe]:
    editor, shields = Editor(probe), [line for line in probe.setup if _SHIELDS.search(line)]
    literals = (
        [(slot, expression(repr(value))) for value in hints.values_for(ast.literal_eval(slot.node))]
        for slot in reversed(editor.literals)
    )
    removable = [
        slot for slot in editor.slots if slot.is_removable and slot.field != "args" and not _binds(slot.node)
    ]
    kinds = (
        in_turn([_settings(probe, attribute, hints) for attribute in settable]),
        (editor.replaced(*change) for change in in_turn(literals)),
        chain(map(editor.replaced, removable), _with_new_keys(editor, hints)),
    )
    return (varied for varied in in_turn(kinds) if all(line in varied.setup for line in shields))


def _binds(node: ast.AST) -> bool:
    return isinstance(node, ast.stmt) and bool(bound_by(node))


def _settings(probe: Probe, attribute: Settable, hints: Hints) -> Iterator[Probe]:
    holder, name, source, save = attribute
    for value in [None] if source == "..." else hints.values_for(ast.literal_eval(expression(source))):
        setting = [f"{holder}.{name} = {value!r}", *([f"{holder}.{save}()"] if save else [])]
        yield replace(probe, setup=(*probe.setup, *setting), is_varied=True)


def _with_new_keys(editor: Editor, hints: Hints) -> Iterator[Probe]:
    for value in (_ODD, 1, None):
        for key in filter(str.isidentifier, hints.texts[:_MOST_HINTS]):
            for slot in editor.slots:
                if isinstance(slot.node, ast.Dict) and repr(key) not in ast.unparse(slot.node):
                    keys, values = (
                        [*slot.node.keys, ast.Constant(key)],
                        [*slot.node.values, ast.Constant(value)],
                    )
                    yield editor.replaced(slot, ast.Dict(keys, values))


def _conditions_in(target: SynthTarget) -> Iterator[str]:
    for node in ast.walk(target.symbol.function) if target.symbol.function else ():
        if isinstance(node, ast.If) and any(holds(node, line) for _, line in target.changed_places):
            yield ast.unparse(node.test)


def _edited_lines(revisions: Revisions) -> Iterator[str]:
    for path in revisions.changed_sources:
        before, after = (text.split("\n") for text in revisions.texts_of(path))
        for lines, others in ((after, {*before}), (before, {*after})):
            yield from (line for line in lines if line not in others)
